/* Leaky ReLU with slopes that are learnt.

   slope broadcasts to x as in NumPy, so one for each channel of [batch, channels, height, width] is [channels, 1, 1].
   Each tensor has its own floating-point type and its own strides. A call may run in place: y = x, dx = dy or dx = x,
   with the same pointer, type and strides.

   An x of one or two dimensions also takes a slope that ends in two more of size 1, such as [1, channels, 1, 1].
   dslope has the shape of slope, and takes extra 1s, as tensor.h says. */
#ifndef DNNB_PRELU_H
#define DNNB_PRELU_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta, beta_dx, beta_dslope; /* 0 */
} dnnb_prelu_options;

/* clang-format off */
#define DNNB_PRELU_OPTIONS_INIT {sizeof(dnnb_prelu_options), 0, 0, 0}
/* clang-format on */

/* y = (x above 0, and otherwise slope * x) + beta * y */
DNNB_API dnnb_status dnnb_prelu_forward(dnnb_stream *stream, const dnnb_prelu_options *options, dnnb_input x,
                                        dnnb_input slope, dnnb_output y);

/* dx     = dy where x is above 0, and otherwise slope * dy
   dslope = the sum of x * dy where x is not above 0

   Each is optional and is blended with its own beta. Without dx, slope's data may be NULL. */
DNNB_API dnnb_status dnnb_prelu_backward(dnnb_stream *stream, const dnnb_prelu_options *options, dnnb_input x,
                                         dnnb_input slope, dnnb_input dy, dnnb_output dx, dnnb_output dslope);

DNNB_END_DECLS
#endif
