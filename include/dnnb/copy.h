/* Moving tensors between types, layouts and shapes. Either call may run in place: y = x, with the same pointer, type,
   shape and strides. */
#ifndef DNNB_COPY_H
#define DNNB_COPY_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 0 */
} dnnb_copy_options;

typedef dnnb_copy_options dnnb_sum_options;

/* clang-format off */
#define DNNB_COPY_OPTIONS_INIT {sizeof(dnnb_copy_options), 1, 0}
#define DNNB_SUM_OPTIONS_INIT DNNB_COPY_OPTIONS_INIT
/* clang-format on */

/* y = alpha * x + beta * y, with x broadcast to y's shape as in NumPy: a cast, a transpose, a fill or a bias add.
   beta = 0 never reads y, and alpha = 0 never reads x. An integer y saturates. */
DNNB_API dnnb_status dnnb_copy(dnnb_stream *stream, const dnnb_copy_options *options, dnnb_input x, dnnb_output y);

/* y = alpha * sum(x) + beta * y, summed over the dimensions along which y broadcasts to x: the gradient of dnnb_copy.
   Its arithmetic is that of a product with ones. */
DNNB_API dnnb_status dnnb_sum(dnnb_stream *stream, const dnnb_sum_options *options, dnnb_input x, dnnb_output y);

DNNB_END_DECLS
#endif
