/* Reductions over any axes. dnnb_sum, in copy.h, is the plain sum.

   y broadcasts to x as in NumPy, and the dimensions along which it does are reduced. Each tensor has its own strides
   and its own type, which is not s64, except for indices. No output may overlap an input. A NaN among the terms gives
   NaN.

   indices is for a minimum or a maximum, is s32 or s64, and has y's shape. An index is a place among the reduced
   dimensions in row-major order: that of the first of equal values, where a NaN outdoes any number. */
#ifndef DNNB_REDUCE_H
#define DNNB_REDUCE_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

/* Over no terms, these are NaN, inf, -inf, 1 and 0, and an index is -1. */
typedef enum {
    DNNB_REDUCE_OPERATION_MEAN = 0,
    DNNB_REDUCE_OPERATION_MINIMUM = 1,
    DNNB_REDUCE_OPERATION_MAXIMUM = 2,
    DNNB_REDUCE_OPERATION_PRODUCT = 3, /* it overflows or underflows only if the whole product does */
    DNNB_REDUCE_OPERATION_NORM = 4     /* sum(|x|^order)^(1 / order), of which the same holds */
} dnnb_reduce_operation;

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 0 */
    double beta_dx;     /* 0 */
    double order;       /* of a norm: above 0, where inf gives the largest magnitude; 2 */
    int32_t operation;  /* DNNB_REDUCE_OPERATION_MEAN */
    int32_t last_index; /* whether an index is that of the last of equal values; 0 */
} dnnb_reduce_options;

/* clang-format off */
#define DNNB_REDUCE_OPTIONS_INIT {sizeof(dnnb_reduce_options), 1, 0, 0, 2, DNNB_REDUCE_OPERATION_MEAN, 0}
/* clang-format on */

/* y = alpha * reduction(x) + beta * y. Either output may be absent, so indices alone give argmin and argmax. */
DNNB_API dnnb_status dnnb_reduce_forward(dnnb_stream *stream, const dnnb_reduce_options *options, dnnb_input x,
                                         dnnb_output y, dnnb_output indices);

/* dx = alpha * the gradient + beta_dx * dx

   With forward's indices, a minimum's or a maximum's gradient goes to the place that each names, and one that names no
   place is refused. Without them, equal values share it evenly, as they do in a norm of order inf. A norm's slope is 0
   where x is 0, and a product's is NaN where x is infinite. x's data may be NULL with indices, and for a mean. */
DNNB_API dnnb_status dnnb_reduce_backward(dnnb_stream *stream, const dnnb_reduce_options *options, dnnb_input x,
                                          dnnb_input indices, dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
