/* Calls of resampling on given tensors, with their expected results. */
#ifndef TESTS_OPERATIONS_RESAMPLE_H
#define TESTS_OPERATIONS_RESAMPLE_H

#include "support/support.h"

test_call resample_forward_call(dnnb_resample_options options, tensor *x, tensor *y);
test_call resample_backward_call(dnnb_resample_options options, tensor *dy, tensor *dx);

#endif
