/* Reductions with their expected results, for tests that choose the tensors themselves. */
#ifndef TESTS_OPERATIONS_REDUCE_H
#define TESTS_OPERATIONS_REDUCE_H

#include "support/support.h"

test_call reduce_forward_call(dnnb_reduce_options options, tensor *x, tensor *y, tensor *indices);
/* Fills indices, if there are any, from the reference first. x has no data where the call may do without. */
test_call reduce_backward_call(dnnb_reduce_options options, tensor *x, tensor *indices, tensor *dy, tensor *dx);

#endif
