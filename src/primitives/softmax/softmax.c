/* The softmax calls: their checks, and their tensors as rows. */
#include <dnnb/parts.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "onednn/route.h"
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
    groups->batch.count = 0;
    axes_set_between(&groups->columns, first, end);
    axes_set_between(&groups->rows, 0, first);
    for (int axis = end; axis < rank; axis++)
        axes_append(&groups->rows, axis);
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

    /* Only for a part of each row. Without an out, these are written. */
    dnnb_input peak, sum;
    dnnb_dtype work_type;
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

/* The problem comes with its tensors. */
static dnnb_status check_part(dnnb_stream *stream, const dnnb_softmax_options *given, bool is_measuring,
                              softmax_problem *problem)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    TRY(check_options(options));
    TRY(is_measuring ? dnnb_check_work_type(problem->work_type) : DNNB_OK);
    const bool backward = problem->backward, has_peak = !backward || options.zero_masked_rows;
    const char *first = backward ? "dy" : "x", *result = backward ? "dx" : "y";
    const unsigned measure = is_measuring ? WRITTEN : 0;
    CHECK_ARGUMENTS(
        stream, {first, problem->in[0], IN_PLACE}, {"y", problem->in[1], backward ? IN_PLACE : OPTIONAL},
        {"peak", problem->peak, has_peak ? measure : OPTIONAL | UNREAD}, {"sum", problem->sum, measure},
        {result, as_input(problem->out), is_measuring ? OPTIONAL : (backward ? GRADIENT : WRITTEN) | IN_PLACE});
    const dnnb_desc *shape = problem->in[0].desc;
    TRY(dnnb_check_same_shape("y", problem->in[1].desc, first, shape));
    TRY(dnnb_check_same_shape(result, problem->out.desc, first, shape));
    problem->options = options;
    problem->peak = has_peak ? problem->peak : DNNB_NO_INPUT;
    TRY(group_dimensions(&options, first, shape, &problem->groups));
    TRY(dnnb_check_row_measure("peak", problem->peak.desc, shape, &problem->groups.columns));
    return dnnb_check_row_measure("sum", problem->sum.desc, shape, &problem->groups.columns);
}

static dnnb_status measure_nothing(dnnb_stream *stream, const softmax_problem *problem)
{
    TRY(dnnb_run_fill(stream, dnnb_out(problem->peak.desc, (void *)problem->peak.data), -INFINITY, 0));
    return dnnb_run_fill(stream, dnnb_out(problem->sum.desc, (void *)problem->sum.data), 0, 0);
}

static matrix as_rows(const softmax_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init_strided(out, tensor, tensor.desc->dims, tensor.desc->strides, &problem->groups);
    return view_matrix(out, 0);
}

static dnnb_status run(dnnb_stream *stream, const softmax_problem *problem)
{
    const dnnb_softmax_options *options = &problem->options;
    const dnnb_desc *shape = problem->in[0].desc;
    const bool has_out = problem->out.desc;
    if (shape->elements == 0)
        return has_out ? DNNB_OK : measure_nothing(stream, problem);

    const softmax_rule rule = {.scale = options->scale,
                               .log = problem->log || options->algorithm == DNNB_SOFTMAX_LOG,
                               .zero_masked_rows = options->zero_masked_rows};
    const bool needs_f64 = ANY_IS_F64(shape, problem->in[1].desc, problem->out.desc) ||
                           problem->work_type == DNNB_F64 || !scale_fits_f32(rule.scale);
    row_job job = {.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                   .inputs = problem->backward ? 2 : 1,
                   .alpha = options->alpha,
                   .beta = problem->backward ? options->beta_dx : options->beta,
                   .context = &rule};
    view in[2], out;
    for (int i = 0; i < job.inputs; i++)
        job.in[i] = as_rows(problem, problem->in[i], &in[i]);
    if (has_out)
        job.out = as_rows(problem, as_input(problem->out), &out);
    view of_sum, of_peak;
    row_statistic statistics[2];
    job.statistics = statistics;
    if (problem->sum.desc)
        statistics[job.statistic_count++] = statistic_in(
            problem->sum, problem->groups.rows, problem->backward ? GRADIENT_SUM : EXPONENTIAL_SUM, has_out, &of_sum);
    if (problem->peak.desc)
        statistics[job.statistic_count++] =
            statistic_in(problem->peak, problem->groups.rows, problem->backward ? PEAK_OF_Y : PEAK, has_out, &of_peak);
    if (options->causal) {
        job.queries = shape->dims[shape->rank - 2];
        job.causal_offset = clamp(options->causal_offset, -job.queries, shape->dims[shape->rank - 1]);
    }
    if (problem->backward)
        dnnb_softmax_backward_steps(&job);
    else
        dnnb_softmax_forward_steps(&job);

    bool done = false;
    const plain_softmax plain = {.type = job.kernels->type, .terms = job.in[0].columns->size, .is_causal = job.queries};
    if (job.statistic_count == 0 && dnnb_route_softmax(dnnb_route_of(stream), &plain))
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

dnnb_status dnnb_softmax_measure(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_dtype work_type,
                                 dnnb_input x, dnnb_output peak, dnnb_output sum)
{
    softmax_problem problem = {.in = {x}, .peak = as_input(peak), .sum = as_input(sum), .work_type = work_type};
    CHECK_THEN_RUN(stream, check_part(stream, options, true, &problem), run(stream, &problem));
}

dnnb_status dnnb_softmax_forward_part(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                      dnnb_input peak, dnnb_input sum, dnnb_output y)
{
    softmax_problem problem = {.in = {x}, .out = y, .peak = peak, .sum = sum};
    CHECK_THEN_RUN(stream, check_part(stream, options, false, &problem), run(stream, &problem));
}

dnnb_status dnnb_softmax_backward_measure(dnnb_stream *stream, const dnnb_softmax_options *options,
                                          dnnb_dtype work_type, dnnb_input y, dnnb_input dy, dnnb_output peak,
                                          dnnb_output sum)
{
    softmax_problem problem = {.backward = true,
                               .in = {[INPUT_DY] = dy, [INPUT_Y] = y},
                               .peak = as_input(peak),
                               .sum = as_input(sum),
                               .work_type = work_type};
    CHECK_THEN_RUN(stream, check_part(stream, options, true, &problem), run(stream, &problem));
}

dnnb_status dnnb_softmax_backward_part(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                       dnnb_input dy, dnnb_input peak, dnnb_input sum, dnnb_output dx)
{
    softmax_problem problem = {
        .backward = true, .in = {[INPUT_DY] = dy, [INPUT_Y] = y}, .out = dx, .peak = peak, .sum = sum};
    CHECK_THEN_RUN(stream, check_part(stream, options, false, &problem), run(stream, &problem));
}
