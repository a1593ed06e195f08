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
    int64_t truncates;  /* whether a copy into integers rounds towards 0, as a cast in C does, and not to nearest; 0 */
} dnnb_copy_options;

typedef dnnb_copy_options dnnb_sum_options;

/* clang-format off */
#define DNNB_COPY_OPTIONS_INIT {sizeof(dnnb_copy_options), 1, 0, 0}
#define DNNB_SUM_OPTIONS_INIT DNNB_COPY_OPTIONS_INIT
/* clang-format on */

/* y = alpha * x + beta * y, with x broadcast to y's shape as in NumPy: a cast, a transpose, a fill or a bias add.
   beta = 0 never reads y, and alpha = 0 never reads x. An integer y saturates, and takes NaN as 0.

   Either tensor may be s64. A plain copy between integers is exact, and any other of s64 goes through f64. truncates
   needs an integer y and a beta of 0. */
DNNB_API dnnb_status dnnb_copy(dnnb_stream *stream, const dnnb_copy_options *options, dnnb_input x, dnnb_output y);

/* y = alpha * sum(x) + beta * y, summed over the dimensions along which y broadcasts to x: the gradient of dnnb_copy.
   Its arithmetic is that of a product with ones. It takes no s64, and truncates must be 0. */
DNNB_API dnnb_status dnnb_sum(dnnb_stream *stream, const dnnb_sum_options *options, dnnb_input x, dnnb_output y);

DNNB_END_DECLS
#endif
