/* Matmul calls with their expected results, for tests that choose the tensors themselves. */
#ifndef TESTS_OPERATIONS_MATMUL_H
#define TESTS_OPERATIONS_MATMUL_H

#include "support/support.h"

test_call matmul_forward_call(dnnb_matmul_options options, tensor *a, tensor *b, tensor *c);
test_call matmul_backward_call(dnnb_matmul_options options, tensor *a, tensor *b, tensor *dc, tensor *da, tensor *db);

typedef struct {
    dnnb_matmul_options options;
    tensor_shape a, b, c;
} matmul_case;

matmul_case random_matmul(call_size size);

#endif
