/* PReLU. y and dx are formulas, and dslope is a job for the row frame, with a row for each slope. */
#include <dnnb/prelu.h>

#include "frame/rows.h"
#include "kernels/reductions.h"
#include "primitives/arithmetic/formula.h"

ASSERT_NO_PADDING(dnnb_prelu_options, 4, 0);

enum { READ = FLOATING_ONLY | IN_PLACE };

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_prelu_options *given, dnnb_input x, dnnb_input slope,
                                 dnnb_output y, elementwise_output *out)
{
    READ_OPTIONS(dnnb_prelu_options, options, given, DNNB_PRELU_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(slope, FLOATING_ONLY),
                    ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE));
    CHECK_BROADCAST(slope, x);
    CHECK_SAME_SHAPE(y, x);
    *out = (elementwise_output){y, 1, options.beta};
    return DNNB_OK;
}

dnnb_status dnnb_prelu_forward(dnnb_stream *stream, const dnnb_prelu_options *options, dnnb_input x, dnnb_input slope,
                               dnnb_output y)
{
    const formula terms = {COMBINE_PRELU, {x, slope}};
    elementwise_output out;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, slope, y, &out),
                   dnnb_evaluate_formula(stream, &terms, out));
}

typedef struct {
    dnnb_input x, slope, dy;
    elementwise_output dx, dslope;
} prelu_gradients;

typedef struct {
    matrix tensor;
    double beta;
} slope_sums;

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->reductions->dot_below_zero(&at->tile, out->per_row[0]);
}

static void finish(const row_job *job, const placed_tile *at, const measures *whole)
{
    const slope_sums *sums = job->context;
    write_by_row(sums->tensor, at->place, whole->per_row[0], 1, sums->beta);
}

static dnnb_status find_dslope(dnnb_stream *stream, const prelu_gradients *problem)
{
    const dnnb_desc *shape = problem->x.desc;
    const dnnb_output dslope = problem->dslope.tensor;
    if (shape->elements == 0)
        return dnnb_run_fill(stream, dslope, 0, problem->dslope.beta);
    const grouping groups = dnnb_group_for_reduction(shape, dslope.desc, false);
    view x, dy, by_row;
    dnnb_view_init(&x, problem->x, shape->rank, shape->dims, &groups);
    dnnb_view_init(&dy, problem->dy, shape->rank, shape->dims, &groups);
    const slope_sums sums = {dnnb_view_by_row(&by_row, as_input(dslope), shape, &groups), problem->dslope.beta};
    const row_job job = {.name = "prelu_backward_rows",
                         .name_across = "prelu_backward_columns",
                         .kernels = dnnb_kernels(ANY_IS_F64(shape, problem->dy.desc, dslope.desc) ? IN_F64 : IN_F32),
                         .cycles_per_term = 0.4,
                         .inputs = 2,
                         .in = {view_matrix(&x, 0), view_matrix(&dy, 0)},
                         .half_planes = TILE_IN_0 | TILE_IN_1,
                         .measure = measure,
                         .merge = dnnb_merge_sums,
                         .finish = finish,
                         .context = &sums};
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

/* dx comes last, since it may take the place of an input. */
static dnnb_status run_backward(dnnb_stream *stream, const prelu_gradients *problem)
{
    if (problem->dslope.tensor.desc)
        TRY(find_dslope(stream, problem));
    const formula terms = {COMBINE_PRELU_GRADIENT, {problem->dy, problem->x, problem->slope}};
    return problem->dx.tensor.desc ? dnnb_evaluate_formula(stream, &terms, problem->dx) : DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_prelu_options *given, dnnb_input x, dnnb_input slope,
                                  dnnb_input dy, dnnb_output dx, dnnb_output dslope, prelu_gradients *problem)
{
    READ_OPTIONS(dnnb_prelu_options, options, given, DNNB_PRELU_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(slope, FLOATING_ONLY | (dx.desc ? 0 : UNREAD)),
                    ARGUMENT(dy, READ), ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE),
                    ARGUMENT(dslope, GRADIENT | OPTIONAL));
    CHECK_BROADCAST(slope, x);
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    CHECK_SAME_SHAPE(dslope, slope);
    *problem = (prelu_gradients){x, slope, dy, {dx, 1, options.beta_dx}, {dslope, 1, options.beta_dslope}};
    return DNNB_OK;
}

dnnb_status dnnb_prelu_backward(dnnb_stream *stream, const dnnb_prelu_options *options, dnnb_input x, dnnb_input slope,
                                dnnb_input dy, dnnb_output dx, dnnb_output dslope)
{
    prelu_gradients problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, slope, dy, dx, dslope, &problem),
                   run_backward(stream, &problem));
}
