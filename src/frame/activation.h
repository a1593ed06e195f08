/* The activations, for operations that have one as a step. */
#ifndef DNNB_FRAME_ACTIVATION_H
#define DNNB_FRAME_ACTIVATION_H

#include <dnnb/activation.h>

#include "frame/check.h"
#include "kernels/elements.h"
#include "kernels/kernels.h"

static inline activation_rule activation_rule_of(int32_t activation, double negative_slope)
{
    return (activation_rule){(dnnb_activation)activation,
                             activation == DNNB_ACTIVATION_LEAKY_RELU ? negative_slope : 1};
}

/* These two take any options that have an activation and a negative_slope. */
#define ACTIVATION_OF(options) activation_rule_of((options).activation, (options).negative_slope)
#define CHECK_ACTIVATION(options) TRY(dnnb_check_activation((options).activation, (options).negative_slope))

dnnb_status dnnb_check_activation(int32_t activation, double negative_slope);
dnnb_status dnnb_check_activation_parameter(const char *name, double value);
dnnb_status dnnb_check_unscaled_result(bool from_y, double alpha);

/* Forward, out = alpha * act(x) + beta * out. Backward, out = alpha * act'(x) * dy + beta * out. */
typedef struct {
    activation_rule activation;
    bool backward;
    bool from_y; /* x holds act(x) */
    dnnb_input x, dy;
    dnnb_output out;
    double alpha, beta;
} activation_problem;

dnnb_status dnnb_run_activation(dnnb_stream *stream, const activation_problem *problem);

#endif
