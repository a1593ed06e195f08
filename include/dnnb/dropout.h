/* Dropout, which stores no mask: backward makes it again from the same options. random.h has the generator's rules.

   Both tensors of a call have one shape, and each has its own floating-point type and its own strides. A call may run
   in place, with the same pointer, type and strides. */
#ifndef DNNB_DROPOUT_H
#define DNNB_DROPOUT_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double probability;    /* of dropping an element, from 0 to 1; 0.5 */
    uint64_t seed, offset; /* 0 */
    double beta, beta_dx;  /* 0 */
} dnnb_dropout_options;

/* clang-format off */
#define DNNB_DROPOUT_OPTIONS_INIT {sizeof(dnnb_dropout_options), 0.5, 0, 0, 0, 0}
/* clang-format on */

/* y = factor * x + beta * y, where each element's factor is 0 or 1 / (1 - probability). So a NaN or an infinity that is
   dropped gives NaN. */
DNNB_API dnnb_status dnnb_dropout_forward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input x,
                                          dnnb_output y);

/* dx = factor * dy + beta_dx * dx */
DNNB_API dnnb_status dnnb_dropout_backward(dnnb_stream *stream, const dnnb_dropout_options *options, dnnb_input dy,
                                           dnnb_output dx);

DNNB_END_DECLS
#endif
