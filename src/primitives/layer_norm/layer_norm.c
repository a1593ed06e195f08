/* The layer normalisation calls, and their checks.

   There is no oneDNN route. Its primitive rounds the mean to f32, and so turns a row of 1e7 and 1e7 + 1 into 0 and 1.41
   instead of -1 and 1. */
#include "primitives/layer_norm/layer_norm.h"
#include "frame/check.h"

ASSERT_NO_PADDING(dnnb_layer_norm_options, 6, 2);

/* The problem has its options and x. */
static dnnb_status check_options(norm_problem *problem)
{
    const dnnb_layer_norm_options options = problem->options;
    TRY(dnnb_check_epsilon(options.epsilon));
    CHECK_FLAG(options.rms);
    return dnnb_check_axis("options.axis", options.axis, "x", problem->x.desc, &problem->axis);
}

#define FIT_ROW_SHAPE(stream, problem, tensor)                                    \
    FIT_SHAPE(stream, problem, tensor, (problem)->x.desc->rank - (problem)->axis, \
              (problem)->x.desc->dims + (problem)->axis)

/* A statistic has x's dimensions before the axis. The run step also takes one that keeps the others with a size of 1,
   as PyTorch's do. */
static dnnb_status fit_statistic(dnnb_stream *stream, const char *name, const dnnb_desc **desc,
                                 const norm_problem *problem)
{
    const dnnb_desc *x = problem->x.desc;
    int64_t dims[DNNB_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = axis < problem->axis ? x->dims[axis] : 1;
    return dnnb_fit_shape(stream, name, desc, *desc && (*desc)->rank == x->rank ? x->rank : problem->axis, dims);
}

static dnnb_status check_statistics(dnnb_stream *stream, dnnb_input mean, dnnb_input rstd, norm_problem *problem)
{
    problem->mean = mean;
    problem->rstd = rstd;
    TRY(fit_statistic(stream, "mean", &problem->mean.desc, problem));
    return fit_statistic(stream, "rstd", &problem->rstd.desc, problem);
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x,
                                 dnnb_input weight, dnnb_input bias, dnnb_output y, dnnb_output mean, dnnb_output rstd,
                                 norm_problem *problem)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(weight, OPTIONAL), ARGUMENT(bias, OPTIONAL),
                    ARGUMENT(y, WRITTEN | IN_PLACE), ARGUMENT(mean, WRITTEN | FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(rstd, WRITTEN | FLOATING_ONLY | OPTIONAL));
    *problem = (norm_problem){.options = options, .x = x, .weight = weight, .bias = bias, .y = y};
    TRY(check_options(problem));
    FIT_ROW_SHAPE(stream, problem, weight);
    FIT_ROW_SHAPE(stream, problem, bias);
    CHECK_SAME_SHAPE(y, x);
    return check_statistics(stream, as_input(mean), as_input(rstd), problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_layer_norm_options *given, dnnb_input x,
                                  dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input dy, dnnb_output dx,
                                  dnnb_output dweight, dnnb_output dbias, norm_problem *problem)
{
    READ_OPTIONS(dnnb_layer_norm_options, options, given, DNNB_LAYER_NORM_OPTIONS_INIT);
    const bool reads_x = dx.desc || dweight.desc;
    const unsigned statistic = FLOATING_ONLY | OPTIONAL | (reads_x ? 0 : UNREAD);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE | (reads_x ? 0 : UNREAD)),
                    ARGUMENT(weight, OPTIONAL | (dx.desc ? 0 : UNREAD)), ARGUMENT(mean, statistic),
                    ARGUMENT(rstd, statistic), ARGUMENT(dy, IN_PLACE | (reads_x || dbias.desc ? 0 : UNREAD)),
                    ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(dweight, GRADIENT | OPTIONAL),
                    ARGUMENT(dbias, GRADIENT | OPTIONAL));
    *problem = (norm_problem){
        .options = options, .x = x, .weight = weight, .dy = dy, .dx = dx, .dweight = dweight, .dbias = dbias};
    TRY(check_options(problem));
    FIT_ROW_SHAPE(stream, problem, weight);
    FIT_ROW_SHAPE(stream, problem, dweight);
    FIT_ROW_SHAPE(stream, problem, dbias);
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    return check_statistics(stream, mean, rstd, problem);
}

dnnb_status dnnb_layer_norm_forward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                    dnnb_input weight, dnnb_input bias, dnnb_output y)
{
    norm_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, weight, bias, y, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT, &problem),
                   dnnb_layer_norm_run_forward(stream, &problem));
}

dnnb_status dnnb_layer_norm_forward_with_stats(dnnb_stream *stream, const dnnb_layer_norm_options *options,
                                               dnnb_input x, dnnb_input weight, dnnb_input bias, dnnb_output y,
                                               dnnb_output mean, dnnb_output rstd)
{
    norm_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, weight, bias, y, mean, rstd, &problem),
                   dnnb_layer_norm_run_forward(stream, &problem));
}

dnnb_status dnnb_layer_norm_backward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                     dnnb_input weight, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                     dnnb_output dbias)
{
    norm_problem problem;
    CHECK_THEN_RUN(
        stream,
        check_backward(stream, options, x, weight, DNNB_NO_INPUT, DNNB_NO_INPUT, dy, dx, dweight, dbias, &problem),
        dnnb_layer_norm_run_backward(stream, &problem));
}

dnnb_status dnnb_layer_norm_backward_with_stats(dnnb_stream *stream, const dnnb_layer_norm_options *options,
                                                dnnb_input x, dnnb_input weight, dnnb_input mean, dnnb_input rstd,
                                                dnnb_input dy, dnnb_output dx, dnnb_output dweight, dnnb_output dbias)
{
    norm_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, weight, mean, rstd, dy, dx, dweight, dbias, &problem),
                   dnnb_layer_norm_run_backward(stream, &problem));
}
