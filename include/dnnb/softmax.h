/* Softmax, logsoftmax and their gradients.

   All tensors of a call have one shape, and each has its own type and strides. A row is the set of elements that are
   normalised together. A NaN or +inf makes its whole row NaN, and -inf gives exactly 0 (log: -inf). A call may run in
   place: y = x, dx = dy or dx = y, with the same pointer, type and strides. */
#ifndef DNNB_SOFTMAX_H
#define DNNB_SOFTMAX_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_SOFTMAX_AXIS = 0,     /* along options.axis; a scalar is a row of one */
    DNNB_SOFTMAX_INSTANCE = 1, /* over all dimensions but the first */
    DNNB_SOFTMAX_CHANNEL = 2   /* along dimension 1 */
} dnnb_softmax_mode;

typedef enum {
    DNNB_SOFTMAX_ACCURATE = 0,
    DNNB_SOFTMAX_FAST = 1, /* as ACCURATE; for callers used to cuDNN */
    DNNB_SOFTMAX_LOG = 2
} dnnb_softmax_algorithm;

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 0 */
    double beta_dx;     /* 0 */
    double scale;       /* finite and above 0; 1 */
    int32_t mode, algorithm;
    int32_t axis;             /* -1; negative counts from the end */
    int32_t zero_masked_rows; /* a row of -inf gives 0 (log: -inf), not NaN, and such a y gets a zero gradient */
    /* With causal, element [..., i, j] is masked if j > i + causal_offset: it counts as -inf, is never read, and gets a
       zero gradient. The axis must be the last of at least two. */
    int64_t causal_offset;
    int32_t causal;
    int32_t reserved;
} dnnb_softmax_options;

/* clang-format off */
#define DNNB_SOFTMAX_OPTIONS_INIT \
    {sizeof(dnnb_softmax_options), 1, 0, 0, 1, DNNB_SOFTMAX_AXIS, DNNB_SOFTMAX_ACCURATE, -1, 0, 0, 0, 0}
/* clang-format on */

/* y = alpha * softmax(scale * x) + beta * y */
DNNB_API dnnb_status dnnb_softmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                          dnnb_output y);

/* dx = alpha * scale * y * (dy - sum(y * dy)) + beta_dx * dx
   y is the forward result without alpha and beta. dx is floating point. */
DNNB_API dnnb_status dnnb_softmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                           dnnb_input dy, dnnb_output dx);

/* The same calls with DNNB_SOFTMAX_LOG, whatever options.algorithm says:
   y  = alpha * log(softmax(scale * x)) + beta * y
   dx = alpha * scale * (dy - exp(y) * sum(dy)) + beta_dx * dx */
DNNB_API dnnb_status dnnb_logsoftmax_forward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input x,
                                             dnnb_output y);
DNNB_API dnnb_status dnnb_logsoftmax_backward(dnnb_stream *stream, const dnnb_softmax_options *options, dnnb_input y,
                                              dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
