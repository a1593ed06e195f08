/* PReLU. y is a formula. The gradients are a job for the row frame, in which all of a row has one slope. */
#include <dnnb/prelu.h>

#include "frame/rows.h"
#include "kernels/reductions.h"
#include "primitives/arithmetic/formula.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_prelu_options, 4, 0);

enum { READ = FLOATING_ONLY | IN_PLACE };

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_prelu_options *given, dnnb_input x, dnnb_input slope,
                                 dnnb_output y, formula *terms, elementwise_output *out)
{
    READ_OPTIONS(dnnb_prelu_options, options, given, DNNB_PRELU_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(slope, FLOATING_ONLY),
                    ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE));
    TRY(dnnb_fit_broadcast(stream, &slope.desc, x.desc->rank, x.desc->dims));
    CHECK_BROADCAST(slope, x);
    CHECK_SAME_SHAPE(y, x);
    *terms = (formula){COMBINE_PRELU, {x, slope}};
    *out = (elementwise_output){y, 1, options.beta};
    return DNNB_OK;
}

dnnb_status dnnb_prelu_forward(dnnb_stream *stream, const dnnb_prelu_options *options, dnnb_input x, dnnb_input slope,
                               dnnb_output y)
{
    formula terms;
    elementwise_output out;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, slope, y, &terms, &out),
                   dnnb_evaluate_formula(stream, &terms, out));
}

typedef struct {
    dnnb_input x, slope, dy;
    elementwise_output dx, dslope;
} prelu_gradients;

enum { SUM, SLOPE };

/* A row this long repays its own sum, and a tile can hold it whole. */
enum { MIN_TERMS = 48 };

static void measure(const row_job *job, const placed_tile *at, measures *out)
{
    job->kernels->reductions->prelu_gradients(&at->tile, at->whole && job->out.data ? out->per_row[SLOPE] : NULL,
                                              out->per_row[SUM]);
}

static void finish(const row_job *job, const placed_tile *at, const measures *whole)
{
    row_total unused[MAX_TILE_ROWS];
    if (!at->whole && job->out.data)
        job->kernels->reductions->prelu_gradients(&at->tile, whole->per_row[SLOPE], unused);
}

/* A row has only the innermost dimensions that share a slope. dims gets the shape of the rows' sums. */
static grouping group_into_short_rows(const dnnb_desc *x, const dnnb_desc *slope, int64_t *dims)
{
    const grouping whole = dnnb_group_for_reduction(x, slope, false);
    int first = whole.columns.count;
    for (int64_t terms = 1; first > 0 && terms < MIN_TERMS;)
        terms *= x->dims[whole.columns.at[--first]];
    grouping groups = {.rows = whole.rows};
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = x->dims[axis];
    for (int i = 0; i < whole.columns.count; i++) {
        axes_append(i < first ? &groups.rows : &groups.columns, whole.columns.at[i]);
        if (i >= first)
            dims[whole.columns.at[i]] = 1;
    }
    dnnb_axes_sort(&groups.rows, x->strides);
    return groups;
}

static dnnb_status run_backward(dnnb_stream *stream, const prelu_gradients *problem)
{
    const dnnb_desc *shape = problem->x.desc;
    const dnnb_output dx = problem->dx.tensor, dslope = problem->dslope.tensor;
    if (shape->elements == 0 || (!dx.desc && !dslope.desc))
        return dnnb_run_fill(stream, dslope, 0, problem->dslope.beta);
    int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK] = {0};
    const grouping groups = group_into_short_rows(shape, problem->slope.desc, dims);
    for (int64_t i = groups.rows.count - 1, step = 1; i >= 0; step *= dims[groups.rows.at[i--]])
        strides[groups.rows.at[i]] = step;
    dnnb_desc of_sums;
    void *sums = NULL;
    TRY(dnnb_describe(&of_sums, DNNB_F64, shape->rank, dims, strides));
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, of_sums.span, &sums));

    view x, dy, out, by_row[2];
    dnnb_view_init(&x, problem->x, shape->rank, shape->dims, &groups);
    dnnb_view_init(&dy, problem->dy, shape->rank, shape->dims, &groups);
    const row_statistic statistics[] = {
        {SUM, dnnb_view_by_row(&by_row[SUM], dnnb_in(&of_sums, sums), shape, &groups), false},
        {SLOPE, dnnb_view_by_row(&by_row[SLOPE], problem->slope, shape, &groups), true}};
    const bool needs_f64 =
        ANY_IS_F64(shape, problem->slope.desc, problem->dy.desc, dx.desc, dslope.desc) || !fits_f32(problem->dx.beta);
    row_job job = {.name = "prelu_backward_rows",
                   .name_across = "prelu_backward_columns",
                   .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                   .cycles_per_term = 0.5,
                   .inputs = 2,
                   .in = {view_matrix(&x, 0), view_matrix(&dy, 0)},
                   .alpha = 1,
                   .beta = dx.desc ? problem->dx.beta : 0,
                   .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                   .statistic_count = dx.desc ? 2 : 1,
                   .statistics = statistics,
                   .measure = measure,
                   .merge = dnnb_merge_sums,
                   .finish = finish};
    if (dx.desc) {
        dnnb_view_init(&out, as_input(dx), shape->rank, shape->dims, &groups);
        job.out = view_matrix(&out, 0);
    }
    TRY(dnnb_run_rows(stream, &job, (range){0, x.rows.size}));
    return dslope.desc ? dnnb_run_sum(stream, dnnb_in(&of_sums, sums), dslope, 1, problem->dslope.beta) : DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_prelu_options *given, dnnb_input x, dnnb_input slope,
                                  dnnb_input dy, dnnb_output dx, dnnb_output dslope, prelu_gradients *problem)
{
    READ_OPTIONS(dnnb_prelu_options, options, given, DNNB_PRELU_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(slope, FLOATING_ONLY | (dx.desc ? 0 : UNREAD)),
                    ARGUMENT(dy, READ), ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE),
                    ARGUMENT(dslope, GRADIENT | OPTIONAL));
    TRY(dnnb_fit_broadcast(stream, &slope.desc, x.desc->rank, x.desc->dims));
    CHECK_BROADCAST(slope, x);
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    TRY(dnnb_fit_shape(stream, "dslope", &dslope.desc, slope.desc->rank, slope.desc->dims));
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
