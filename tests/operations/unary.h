/* Calls of the element-wise functions on given tensors, with their expected results. */
#ifndef TESTS_OPERATIONS_UNARY_H
#define TESTS_OPERATIONS_UNARY_H

#include "support/support.h"

enum { UNARY_COUNT = DNNB_UNARY_ROUND + 1 };

bool unary_takes_y(int32_t function);
/* Its bound is the one that the public header promises. */
test_call unary_forward_call(dnnb_unary_options options, tensor *x, tensor *y);
test_call unary_backward_call(dnnb_unary_options options, tensor *x, tensor *dy, tensor *dx);

#endif
