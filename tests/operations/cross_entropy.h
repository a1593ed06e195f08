/* Calls of cross-entropy on given tensors, with their expected results. weights and dloss may be NULL. */
#ifndef TESTS_OPERATIONS_CROSS_ENTROPY_H
#define TESTS_OPERATIONS_CROSS_ENTROPY_H

#include "support/support.h"

test_call cross_entropy_forward_call(dnnb_cross_entropy_options options, tensor *logits, tensor *labels,
                                     tensor *weights, tensor *loss);
test_call cross_entropy_backward_call(dnnb_cross_entropy_options options, tensor *logits, tensor *labels,
                                      tensor *weights, tensor *dloss, tensor *dlogits);

#endif
