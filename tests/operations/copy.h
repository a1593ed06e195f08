/* Copies with their expected results, for tests that choose the tensors themselves. */
#ifndef TESTS_OPERATIONS_COPY_H
#define TESTS_OPERATIONS_COPY_H

#include "support/support.h"

test_call copy_call(dnnb_copy_options options, tensor *x, tensor *y);

#endif
