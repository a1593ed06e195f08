/* Calls of the linear layer on given tensors, with their expected results. Optional tensors may be NULL. */
#ifndef TESTS_OPERATIONS_LINEAR_H
#define TESTS_OPERATIONS_LINEAR_H

#include "layer.h"

test_call linear_forward_call(dnnb_linear_options options, tensor *x, tensor *w, tensor *bias, tensor *y, tensor *z);
test_call linear_backward_call(dnnb_linear_options options, backward_tensors t);

#endif
