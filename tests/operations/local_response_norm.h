/* Calls of local response normalisation on given tensors, with their expected results. */
#ifndef TESTS_OPERATIONS_LOCAL_RESPONSE_NORM_H
#define TESTS_OPERATIONS_LOCAL_RESPONSE_NORM_H

#include "support/support.h"

test_call local_response_norm_forward_call(dnnb_local_response_norm_options options, tensor *x, tensor *y);
test_call local_response_norm_backward_call(dnnb_local_response_norm_options options, tensor *x, tensor *dy,
                                            tensor *dx);

#endif
