/* The losses against targets in one form, with their expected results. */
#ifndef TESTS_OPERATIONS_LOSSES_H
#define TESTS_OPERATIONS_LOSSES_H

#include "support/support.h"

typedef enum { SQUARED_ERROR, BINARY_CROSS_ENTROPY, SOFT_CROSS_ENTROPY, LOSS_KINDS } loss_kind;

typedef struct {
    loss_kind kind;
    dnnb_soft_cross_entropy_options options; /* the other losses take the fields that they have */
    tensor *x, *targets, *weights, *positive_weights, *loss, *dloss, *dx, *dtargets;
} loss_case;

/* These only call the library. */
dnnb_status loss_forward(const loss_case *c, dnnb_stream *stream);
dnnb_status loss_backward(const loss_case *c, dnnb_stream *stream);

test_call loss_forward_call(const loss_case *c);
test_call loss_backward_call(const loss_case *c);

#endif
