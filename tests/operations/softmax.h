/* Softmax calls with their expected results, for tests that choose the tensors themselves. */
#ifndef TESTS_OPERATIONS_SOFTMAX_H
#define TESTS_OPERATIONS_SOFTMAX_H

#include "support/support.h"

test_call softmax_forward_call(dnnb_softmax_options options, tensor *x, tensor *y);
test_call softmax_backward_call(dnnb_softmax_options options, tensor *y, tensor *dy, tensor *dx);

typedef struct {
    dnnb_softmax_options options;
    tensor_shape shape;
} softmax_case;

softmax_case random_softmax(call_size size);

#endif
