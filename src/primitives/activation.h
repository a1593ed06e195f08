/* The activations, for operations that have one as a step. */
#ifndef DNNB_ACTIVATION_INTERNAL_H
#define DNNB_ACTIVATION_INTERNAL_H

#include <dnnb/activation.h>

#include "primitives/frame/check.h"

#define CHECK_ACTIVATION(value) CHECK_RANGE(value, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_SIGMOID)

/* out = alpha * act(x) + beta * out, or with dy, alpha * act'(x) * dy + beta * out. */
dnnb_status dnnb_run_activation(dnnb_stream *stream, dnnb_activation kind, dnnb_input x, dnnb_input dy, dnnb_output out,
                                double alpha, double beta);

#endif
