/* The group normalisation calls, and their checks. */
#include <dnnb/group_norm.h>

#include "frame/check.h"
#include "primitives/channel_norm/channel_norm.h"

ASSERT_NO_PADDING(dnnb_group_norm_options, 7, 0);

static dnnb_status check_options(const dnnb_group_norm_options *given, channel_norm_problem *problem)
{
    READ_OPTIONS(dnnb_group_norm_options, options, given, DNNB_GROUP_NORM_OPTIONS_INIT);
    CHECK_RANGE(options.groups, 1, INT64_MAX);
    problem->groups = options.groups;
    problem->epsilon = options.epsilon;
    problem->beta = problem->is_backward ? options.beta_dx : options.beta;
    problem->beta_dweight = options.beta_dweight;
    problem->beta_dbias = options.beta_dbias;
    return DNNB_OK;
}

static dnnb_status check_shapes(dnnb_stream *stream, channel_norm_problem *problem)
{
    const dnnb_desc *x = problem->x.desc;
    TRY(dnnb_check_channel_norm(stream, problem));
    if (x->dims[1] % problem->groups != 0)
        return FAIL(DNNB_BAD_SHAPE,
                    "options.groups is %" PRId64 ", which does not divide the %" PRId64 " channels of x, %s",
                    problem->groups, x->dims[1], SHAPE(x));
    const int64_t dims[] = {x->dims[0], problem->groups};
    FIT_SHAPE(stream, problem, mean, 2, dims);
    FIT_SHAPE(stream, problem, rstd, 2, dims);
    return DNNB_OK;
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                 dnnb_input weight, dnnb_input bias, dnnb_output y, dnnb_output mean, dnnb_output rstd,
                                 channel_norm_problem *problem)
{
    *problem = (channel_norm_problem){
        .x = x, .weight = weight, .bias = bias, .out = y, .mean = as_input(mean), .rstd = as_input(rstd)};
    TRY(check_options(options, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY | IN_PLACE), ARGUMENT(weight, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(bias, FLOATING_ONLY | OPTIONAL), ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE),
                    ARGUMENT(mean, WRITTEN | FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(rstd, WRITTEN | FLOATING_ONLY | OPTIONAL));
    return check_shapes(stream, problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                  dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input dy, dnnb_output dx,
                                  dnnb_output dweight, dnnb_output dbias, channel_norm_problem *problem)
{
    *problem = (channel_norm_problem){.is_backward = true,
                                      .x = x,
                                      .weight = weight,
                                      .mean = mean,
                                      .rstd = rstd,
                                      .dy = dy,
                                      .out = dx,
                                      .dweight = dweight,
                                      .dbias = dbias};
    TRY(check_options(options, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, channel_norm_reads_x(problem) ? FLOATING_ONLY | IN_PLACE : UNREAD),
                    ARGUMENT(weight, FLOATING_ONLY | OPTIONAL), ARGUMENT(mean, FLOATING_ONLY | OPTIONAL),
                    ARGUMENT(rstd, FLOATING_ONLY | OPTIONAL), ARGUMENT(dy, FLOATING_ONLY | IN_PLACE),
                    ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(dweight, GRADIENT | OPTIONAL),
                    ARGUMENT(dbias, GRADIENT | OPTIONAL));
    return check_shapes(stream, problem);
}

dnnb_status dnnb_group_norm_forward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                    dnnb_input weight, dnnb_input bias, dnnb_output y, dnnb_output mean,
                                    dnnb_output rstd)
{
    channel_norm_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, weight, bias, y, mean, rstd, &problem),
                   dnnb_run_channel_norm(stream, &problem));
}

dnnb_status dnnb_group_norm_backward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                     dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input dy, dnnb_output dx,
                                     dnnb_output dweight, dnnb_output dbias)
{
    channel_norm_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, weight, mean, rstd, dy, dx, dweight, dbias, &problem),
                   dnnb_run_channel_norm(stream, &problem));
}
