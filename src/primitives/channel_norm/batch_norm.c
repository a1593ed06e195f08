/* The batch normalisation calls, and their checks. */
#include <dnnb/batch_norm.h>

#include "frame/activation.h"
#include "primitives/channel_norm/channel_norm.h"

ASSERT_NO_PADDING(dnnb_batch_norm_options, 9, 2);

static dnnb_status check_options(const dnnb_batch_norm_options *given, channel_norm_problem *problem)
{
    READ_OPTIONS(dnnb_batch_norm_options, options, given, DNNB_BATCH_NORM_OPTIONS_INIT);
    if (!isfinite(options.momentum))
        return FAIL(DNNB_BAD_ARGUMENT, "options.momentum is %g, but must be finite", options.momentum);
    if (options.activation != DNNB_ACTIVATION_NONE && options.activation != DNNB_ACTIVATION_RELU &&
        options.activation != DNNB_ACTIVATION_RELU6 && options.activation != DNNB_ACTIVATION_LEAKY_RELU)
        return FAIL(DNNB_BAD_ARGUMENT, "options.activation is %d, but batch norm fuses only ReLU, ReLU6 and leaky ReLU",
                    options.activation);
    CHECK_FINITE(options.negative_slope, 0); /* or y would not tell backward which piece it is on */
    CHECK_ACTIVATION(options);
    CHECK_FLAG(options.biased);
    problem->is_batch_norm = true;
    problem->epsilon = options.epsilon;
    problem->momentum = options.momentum;
    problem->is_biased = options.biased;
    problem->activation = ACTIVATION_OF(options);
    problem->beta = problem->is_backward ? options.beta_dx : options.beta;
    problem->beta_dresidual = options.beta_dresidual;
    problem->beta_dweight = options.beta_dweight;
    problem->beta_dbias = options.beta_dbias;
    return DNNB_OK;
}

static dnnb_status check_shapes(dnnb_stream *stream, channel_norm_problem *problem)
{
    TRY(dnnb_check_channel_norm(stream, problem));
    problem->groups = problem->x.desc->dims[1];
    const int64_t present = problem->groups ? problem->x.desc->elements / problem->groups : 0, count = problem->count;
    if (problem->stage == FINISH_PART)
        CHECK_RANGE(count, present, INT64_MAX);
    TRY(dnnb_check_measure("moments", problem->moments.desc, 2, (int64_t[]){problem->groups, DNNB_MOMENTS}));
    FIT_SHAPE(stream, problem, mean, 1, &problem->groups);
    FIT_SHAPE(stream, problem, rstd, 1, &problem->groups);
    return DNNB_OK;
}

static argument moments_of(const channel_norm_problem *problem)
{
    const unsigned uses[] = {[WHOLE_NORM] = OPTIONAL, [MEASURE_PART] = WRITTEN, [FINISH_PART] = 0};
    return (argument){"moments", problem->moments, uses[problem->stage]};
}

/* These three take a problem that has its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                 channel_norm_problem *problem)
{
    TRY(check_options(options, problem));
    const unsigned statistic = FLOATING_ONLY | (problem->is_frozen ? 0 : WRITTEN | OPTIONAL);
    CHECK_ARGUMENTS(
        stream, {"x", problem->x, FLOATING_ONLY | IN_PLACE}, {"weight", problem->weight, FLOATING_ONLY | OPTIONAL},
        {"bias", problem->bias, FLOATING_ONLY | OPTIONAL},
        {"residual", problem->residual, FLOATING_ONLY | OPTIONAL | IN_PLACE},
        {"y", as_input(problem->out), WRITTEN | FLOATING_ONLY | IN_PLACE},
        {"running_mean", problem->running_mean, statistic}, {"running_variance", problem->running_variance, statistic},
        {"mean", problem->mean, statistic | OPTIONAL}, {"rstd", problem->rstd, statistic | OPTIONAL},
        moments_of(problem));
    TRY(check_shapes(stream, problem));
    const dnnb_desc *x = problem->x.desc;
    const bool has_one_value = problem->stage == FINISH_PART ? problem->count == 1 : x->elements == problem->groups;
    if (!problem->is_frozen && problem->running_variance.desc && !problem->is_biased && problem->groups > 0 &&
        has_one_value)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, and one value for each channel has no unbiased running_variance",
                    SHAPE(x));
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                  channel_norm_problem *problem)
{
    TRY(check_options(options, problem));
    const bool reads_y = problem->activation.kind != DNNB_ACTIVATION_NONE;
    const unsigned saved = FLOATING_ONLY | OPTIONAL, running = problem->is_frozen ? FLOATING_ONLY : OPTIONAL;
    CHECK_ARGUMENTS(
        stream, {"x", problem->x, channel_norm_reads_x(problem) ? FLOATING_ONLY | IN_PLACE : UNREAD},
        {"weight", problem->weight, saved}, {"mean", problem->mean, saved}, {"rstd", problem->rstd, saved},
        {"running_mean", problem->running_mean, running}, {"running_variance", problem->running_variance, running},
        {"y", problem->saved_y, reads_y ? FLOATING_ONLY : OPTIONAL | UNREAD},
        {"dy", problem->dy, FLOATING_ONLY | IN_PLACE}, {"dx", as_input(problem->out), GRADIENT | OPTIONAL | IN_PLACE},
        {"dweight", as_input(problem->dweight), GRADIENT | OPTIONAL},
        {"dbias", as_input(problem->dbias), GRADIENT | OPTIONAL},
        {"dresidual", as_input(problem->dresidual), GRADIENT | OPTIONAL | IN_PLACE}, moments_of(problem));
    TRY(check_shapes(stream, problem));
    if (problem->dresidual.data && channel_norm_reads_x(problem) && problem->x.desc->elements > 0 &&
        problem->dresidual.data == problem->x.data)
        return FAIL(DNNB_BAD_LAYOUT, "dresidual is x, but may take the place only of dy");
    if (!reads_y)
        problem->saved_y = DNNB_NO_INPUT;
    return DNNB_OK;
}

static dnnb_status check_measure(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                 channel_norm_problem *problem)
{
    TRY(dnnb_check_work_type(problem->work_type));
    if (problem->is_backward)
        return check_backward(stream, options, problem);
    TRY(check_options(options, problem));
    if (problem->mean.desc || problem->saved_y.desc)
        return FAIL(DNNB_BAD_ARGUMENT, "mean and y are for backward, but dy.desc is NULL");
    CHECK_ARGUMENTS(stream, {"x", problem->x, FLOATING_ONLY}, {"mean", problem->mean, OPTIONAL},
                    {"y", problem->saved_y, OPTIONAL}, {"dy", problem->dy, OPTIONAL}, moments_of(problem));
    return check_shapes(stream, problem);
}

dnnb_status dnnb_batch_norm_forward(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_input x,
                                    dnnb_input weight, dnnb_input bias, dnnb_input residual, dnnb_output y,
                                    dnnb_output running_mean, dnnb_output running_variance, dnnb_output mean,
                                    dnnb_output rstd)
{
    channel_norm_problem problem = {.x = x,
                                    .weight = weight,
                                    .bias = bias,
                                    .residual = residual,
                                    .out = y,
                                    .running_mean = as_input(running_mean),
                                    .running_variance = as_input(running_variance),
                                    .mean = as_input(mean),
                                    .rstd = as_input(rstd)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_backward(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_input x,
                                     dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input y, dnnb_input dy,
                                     dnnb_output dx, dnnb_output dweight, dnnb_output dbias, dnnb_output dresidual)
{
    channel_norm_problem problem = {.is_backward = true,
                                    .x = x,
                                    .weight = weight,
                                    .mean = mean,
                                    .rstd = rstd,
                                    .saved_y = y,
                                    .dy = dy,
                                    .out = dx,
                                    .dweight = dweight,
                                    .dbias = dbias,
                                    .dresidual = dresidual};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_inference_forward(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_input x,
                                              dnnb_input weight, dnnb_input bias, dnnb_input residual,
                                              dnnb_input running_mean, dnnb_input running_variance, dnnb_output y)
{
    channel_norm_problem problem = {.is_frozen = true,
                                    .x = x,
                                    .weight = weight,
                                    .bias = bias,
                                    .residual = residual,
                                    .running_mean = running_mean,
                                    .running_variance = running_variance,
                                    .out = y};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_inference_backward(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                               dnnb_input x, dnnb_input weight, dnnb_input running_mean,
                                               dnnb_input running_variance, dnnb_input y, dnnb_input dy, dnnb_output dx,
                                               dnnb_output dweight, dnnb_output dbias, dnnb_output dresidual)
{
    channel_norm_problem problem = {.is_backward = true,
                                    .is_frozen = true,
                                    .x = x,
                                    .weight = weight,
                                    .running_mean = running_mean,
                                    .running_variance = running_variance,
                                    .saved_y = y,
                                    .dy = dy,
                                    .out = dx,
                                    .dweight = dweight,
                                    .dbias = dbias,
                                    .dresidual = dresidual};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_measure(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_dtype work_type,
                                    dnnb_input x, dnnb_input mean, dnnb_input y, dnnb_input dy, dnnb_output moments)
{
    channel_norm_problem problem = {.stage = MEASURE_PART,
                                    .is_backward = dy.desc,
                                    .work_type = work_type,
                                    .x = x,
                                    .mean = mean,
                                    .saved_y = y,
                                    .dy = dy,
                                    .moments = as_input(moments)};
    CHECK_THEN_RUN(stream, check_measure(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_forward_part(dnnb_stream *stream, const dnnb_batch_norm_options *options, int64_t count,
                                         dnnb_input moments, dnnb_input x, dnnb_input weight, dnnb_input bias,
                                         dnnb_input residual, dnnb_output y, dnnb_output running_mean,
                                         dnnb_output running_variance, dnnb_output mean, dnnb_output rstd)
{
    channel_norm_problem problem = {.stage = FINISH_PART,
                                    .count = count,
                                    .moments = moments,
                                    .x = x,
                                    .weight = weight,
                                    .bias = bias,
                                    .residual = residual,
                                    .out = y,
                                    .running_mean = as_input(running_mean),
                                    .running_variance = as_input(running_variance),
                                    .mean = as_input(mean),
                                    .rstd = as_input(rstd)};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_batch_norm_backward_part(dnnb_stream *stream, const dnnb_batch_norm_options *options, int64_t count,
                                          dnnb_input moments, dnnb_input x, dnnb_input weight, dnnb_input rstd,
                                          dnnb_input y, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                          dnnb_output dbias, dnnb_output dresidual)
{
    channel_norm_problem problem = {.stage = FINISH_PART,
                                    .is_backward = true,
                                    .count = count,
                                    .moments = moments,
                                    .x = x,
                                    .weight = weight,
                                    .rstd = rstd,
                                    .saved_y = y,
                                    .dy = dy,
                                    .out = dx,
                                    .dweight = dweight,
                                    .dbias = dbias,
                                    .dresidual = dresidual};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), dnnb_run_channel_norm(stream, &problem));
}
