/* The softmax calls: their checks, and their tensors as rows. */
#include <dnnb/softmax.h>

#include "primitives/frame/check.h"
#include "primitives/route.h"
#include "primitives/softmax/softmax.h"

ASSERT_NO_PADDING(dnnb_softmax_options, 6, 6);

static dnnb_status check_options(const dnnb_softmax_options options)
{
    if (!(options.scale > 0 && isfinite(options.scale)))
        return FAIL(DNNB_BAD_ARGUMENT, "options.scale is %g, but must be finite and above 0", options.scale);
    CHECK_RANGE(options.mode, DNNB_SOFTMAX_AXIS, DNNB_SOFTMAX_CHANNEL);
    CHECK_RANGE(options.algorithm, DNNB_SOFTMAX_ACCURATE, DNNB_SOFTMAX_LOG);
    CHECK_FLAG(options.zero_masked_rows);
    CHECK_FLAG(options.causal);
    CHECK_RESERVED(options.reserved);
    return DNNB_OK;
}

/* The dimensions within a row become the columns. Either group may go in any order, so it goes in that of memory. */
static dnnb_status group_dimensions(const dnnb_softmax_options *options, const char *name, const dnnb_desc *desc,
                                    grouping *groups)
{
    const int rank = desc->rank;
    int first = 1;
    if (options->mode == DNNB_SOFTMAX_AXIS)
        TRY(dnnb_check_axis("options.axis", options->axis, name, desc, &first));
    else if (options->mode == DNNB_SOFTMAX_CHANNEL && rank < 2)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but DNNB_SOFTMAX_CHANNEL needs a dimension 1", name, SHAPE(desc));
    first = (int)min(first, rank);
    const int end = options->mode == DNNB_SOFTMAX_INSTANCE ? rank : (int)min(first + 1, rank);
    if (options->causal && (rank < 2 || first != rank - 1))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.causal needs the last of at least two axes, but %s is %s and its rows "
                    "start at axis %d",
                    name, SHAPE(desc), first);
    *groups = (grouping){.rows = axes_outside(first, end, rank), .columns = axes_between(first, end)};
    if (!options->causal)
        dnnb_axes_sort(&groups->rows, desc->strides);
    dnnb_axes_sort(&groups->columns, desc->strides);
    return DNNB_OK;
}

typedef struct {
    dnnb_softmax_options options;
    bool log, backward;
    dnnb_input in[2]; /* numbered as in softmax.h */
    dnnb_output out;
    grouping groups;
} softmax_problem;

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_softmax_options *given, bool log, dnnb_input x,
                                 dnnb_output y, softmax_problem *problem)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    TRY(check_options(options));
    *problem = (softmax_problem){.options = options, .log = log, .in = {[INPUT_X] = x}, .out = y};
    return group_dimensions(&options, "x", x.desc, &problem->groups);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_softmax_options *given, bool log, dnnb_input y,
                                  dnnb_input dy, dnnb_output dx, softmax_problem *problem)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(y, IN_PLACE), ARGUMENT(dy, IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, y);
    CHECK_SAME_SHAPE(dx, y);
    TRY(check_options(options));
    *problem = (softmax_problem){
        .options = options, .log = log, .backward = true, .in = {[INPUT_DY] = dy, [INPUT_Y] = y}, .out = dx};
    return group_dimensions(&options, "y", y.desc, &problem->groups);
}

static matrix as_rows(const softmax_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, tensor.desc->rank, tensor.desc->dims, &problem->groups);
    return view_matrix(out, 0);
}

static dnnb_status run(dnnb_stream *stream, const softmax_problem *problem)
{
    const dnnb_softmax_options *options = &problem->options;
    const dnnb_desc *shape = problem->out.desc;
    if (shape->elements == 0)
        return DNNB_OK;

    const softmax_rule rule = {.scale = options->scale,
                               .log = problem->log || options->algorithm == DNNB_SOFTMAX_LOG,
                               .zero_masked_rows = options->zero_masked_rows};
    const bool needs_f64 = ANY_IS_F64(problem->in[0].desc, problem->in[1].desc, shape) || !scale_fits_f32(rule.scale);
    row_job job = {.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                   .inputs = problem->backward ? 2 : 1,
                   .alpha = options->alpha,
                   .beta = problem->backward ? options->beta_dx : options->beta,
                   .context = &rule};
    view in[2], out;
    for (int i = 0; i < job.inputs; i++)
        job.in[i] = as_rows(problem, problem->in[i], &in[i]);
    job.out = as_rows(problem, as_input(problem->out), &out);
    if (options->causal) {
        job.queries = shape->dims[shape->rank - 2];
        job.causal_offset = clamp(options->causal_offset, -job.queries, shape->dims[shape->rank - 1]);
    }
    if (problem->backward)
        dnnb_softmax_backward_steps(&job);
    else
        dnnb_softmax_forward_steps(&job);

    bool done = false;
    if (dnnb_route_softmax(dnnb_route_of(stream), &job))
        TRY(dnnb_softmax_on_onednn(stream, &job, problem->backward, &done));
    return done ? DNNB_OK : dnnb_run_rows(stream, &job, all_rows(&job));
}

dnnb_status dnnb_softmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x, dnnb_output y)
{
    softmax_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, false, x, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_softmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y, dnnb_input dy,
                                  dnnb_output dx)
{
    softmax_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, false, y, dy, dx, &problem), run(stream, &problem));
}

dnnb_status dnnb_logsoftmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                    dnnb_output y)
{
    softmax_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, true, x, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_logsoftmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                     dnnb_input dy, dnnb_output dx)
{
    softmax_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, true, y, dy, dx, &problem), run(stream, &problem));
}
