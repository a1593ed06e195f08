/* Logsoftmax and the negative log-likelihood in one step, with PyTorch's meanings.

   logits has a class axis of size C. labels, s32 or s64, has logits' shape without that axis. weights is [C] and
   optional. loss and dloss are scalars, or have labels' shape under DNNB_REDUCTION_NONE. A label that is neither in
   [0, C) nor ignore_index is DNNB_BAD_ARGUMENT. labels, weights, loss and dloss take extra 1s, as tensor.h says. */
#ifndef DNNB_CROSS_ENTROPY_H
#define DNNB_CROSS_ENTROPY_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_REDUCTION_NONE = 0,
    DNNB_REDUCTION_SUM = 1,
    DNNB_REDUCTION_MEAN = 2 /* the sum, over the total weight of the labels that are not ignored */
} dnnb_reduction;

typedef struct {
    size_t size;
    double alpha, beta;     /* 1 and 0 */
    double beta_dlogits;    /* 0 */
    double label_smoothing; /* from 0 to 1; 0 */
    int64_t ignore_index;   /* -100 */
    int32_t axis;           /* the class axis; -1 */
    int32_t reduction;      /* DNNB_REDUCTION_MEAN */
} dnnb_cross_entropy_options;

/* clang-format off */
#define DNNB_CROSS_ENTROPY_OPTIONS_INIT {sizeof(dnnb_cross_entropy_options), 1, 0, 0, 0, -100, -1, DNNB_REDUCTION_MEAN}
/* clang-format on */

/* With p = softmax(logits), e = label_smoothing and w = weights, each row that is not ignored has the loss
       -(1 - e) * w[label] * log(p[label]) - e / C * sum(w * log(p))
   loss = alpha * reduction(those) + beta * loss */
DNNB_API dnnb_status dnnb_cross_entropy_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                                dnnb_input logits, dnnb_input labels, dnnb_input weights,
                                                dnnb_output loss);

/* dlogits = alpha * gradient + beta_dlogits * dlogits
   An absent dloss counts as ones. dlogits may be logits itself, with the same pointer, type and strides. */
DNNB_API dnnb_status dnnb_cross_entropy_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                                 dnnb_input logits, dnnb_input labels, dnnb_input weights,
                                                 dnnb_input dloss, dnnb_output dlogits);

DNNB_END_DECLS
#endif
