/* Random calls of the fused loss, for tests that choose the sizes themselves. */
#ifndef TESTS_OPERATIONS_LINEAR_CROSS_ENTROPY_H
#define TESTS_OPERATIONS_LINEAR_CROSS_ENTROPY_H

#include "weights.h"

typedef struct {
    tensor_shape tokens;
    int64_t classes, width;
    const weights_format *format; /* NULL unless the weights are packed */
} loss_sizes;

/* The call is still to be readied. */
test_call random_loss_backward(loss_sizes sizes);

#endif
