/* The activations, for operations that have one as a step. */
#ifndef DNNB_ACTIVATION_INTERNAL_H
#define DNNB_ACTIVATION_INTERNAL_H

#include <dnnb/activation.h>

#include "primitives/frame/check.h"

#define CHECK_ACTIVATION(value) CHECK_RANGE(value, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_SIGMOID)

/* Forward, out = alpha * act(x) + beta * out. Backward, out = alpha * act'(x) * dy + beta * out. */
typedef struct {
    dnnb_activation activation;
    bool backward;
    dnnb_input x, dy;
    dnnb_output out;
    double alpha, beta;
} activation_problem;

dnnb_status dnnb_run_activation(dnnb_stream *stream, const activation_problem *problem);

#endif
