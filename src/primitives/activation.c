/* The activation calls, and their checks. */
#include "frame/activation.h"

ASSERT_NO_PADDING(dnnb_activation_options, 5, 2);

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x, dnnb_output y,
                                 activation_problem *problem)
{
    READ_OPTIONS(dnnb_activation_options, options, given, DNNB_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    *problem = (activation_problem){
        .activation = ACTIVATION_OF(options), .x = x, .out = y, .alpha = options.alpha, .beta = options.beta};
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x,
                                  dnnb_input dy, dnnb_output dx, activation_problem *problem)
{
    READ_OPTIONS(dnnb_activation_options, options, given, DNNB_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(dy, IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    *problem = (activation_problem){.activation = ACTIVATION_OF(options),
                                    .backward = true,
                                    .x = x,
                                    .dy = dy,
                                    .out = dx,
                                    .alpha = options.alpha,
                                    .beta = options.beta_dx};
    return DNNB_OK;
}

dnnb_status dnnb_activation_forward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                    dnnb_output y)
{
    activation_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, y, &problem), dnnb_run_activation(stream, &problem));
}

dnnb_status dnnb_activation_backward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                     dnnb_input dy, dnnb_output dx)
{
    activation_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, dy, dx, &problem), dnnb_run_activation(stream, &problem));
}
