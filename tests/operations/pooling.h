/* Calls of pooling on given tensors, with their expected results. indices may be NULL. */
#ifndef TESTS_OPERATIONS_POOLING_H
#define TESTS_OPERATIONS_POOLING_H

#include "support/support.h"

/* By the header's formula, and not by asking the library. */
tensor_shape pooled_shape(const dnnb_pooling_options *options, tensor_shape x);

test_call pooling_forward_call(dnnb_pooling_options options, tensor *x, tensor *y, tensor *indices);
/* Fills indices with forward's. */
test_call pooling_backward_call(dnnb_pooling_options options, tensor *x, tensor *indices, tensor *dy, tensor *dx);

#endif
