/* The activation calls, and their checks. */
#include "frame/activation.h"

ASSERT_NO_PADDING(dnnb_activation_options, 8, 2);

static dnnb_status check_options(const dnnb_activation_options *given, dnnb_activation_options *out,
                                 activation_rule *rule)
{
    READ_OPTIONS(dnnb_activation_options, options, given, DNNB_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    TRY(dnnb_check_activation_parameter("options.elu_alpha", options.elu_alpha));
    TRY(dnnb_check_activation_parameter("options.softplus_beta", options.softplus_beta));
    if (options.activation == DNNB_ACTIVATION_SOFTPLUS && options.softplus_beta == 0)
        return FAIL(DNNB_BAD_ARGUMENT, "options.softplus_beta is 0, but softplus divides by it");
    CHECK_RESERVED(options.reserved);
    CHECK_FLAG(options.from_y);
    *out = options;
    *rule = ACTIVATION_OF(options);
    if (rule->kind == DNNB_ACTIVATION_ELU)
        rule->parameter = options.elu_alpha;
    if (rule->kind == DNNB_ACTIVATION_SOFTPLUS)
        rule->parameter = options.softplus_beta;
    return DNNB_OK;
}

static bool result_determines_slope(activation_rule rule)
{
    switch (rule.kind) {
    case DNNB_ACTIVATION_GELU_ERF:
    case DNNB_ACTIVATION_GELU_TANH:
    case DNNB_ACTIVATION_SILU:
    case DNNB_ACTIVATION_HARD_SWISH:
    case DNNB_ACTIVATION_MISH: return false;
    case DNNB_ACTIVATION_LEAKY_RELU:
    case DNNB_ACTIVATION_ELU: return rule.parameter >= 0;
    default: return true;
    }
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x, dnnb_output y,
                                 activation_problem *problem)
{
    dnnb_activation_options options;
    activation_rule rule;
    TRY(check_options(given, &options, &rule));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    *problem = (activation_problem){.activation = rule, .x = x, .out = y, .alpha = options.alpha, .beta = options.beta};
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x,
                                  dnnb_input dy, dnnb_output dx, activation_problem *problem)
{
    dnnb_activation_options options;
    activation_rule rule;
    TRY(check_options(given, &options, &rule));
    TRY(dnnb_check_unscaled_result(options.from_y, options.alpha));
    if (options.from_y && !result_determines_slope(rule))
        return FAIL(
            DNNB_BAD_ARGUMENT,
            "options.from_y is 1, but with these options the result of activation %d does not determine its slope",
            options.activation);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(dy, IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    *problem = (activation_problem){.activation = rule,
                                    .backward = true,
                                    .from_y = options.from_y,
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
