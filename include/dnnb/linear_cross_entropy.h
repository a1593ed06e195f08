/* A linear layer and the cross-entropy of its results in one, which holds the logits of only a few tokens at a time.

   x is [..., in], w is [classes, in], and bias, which is optional, is [classes]. Each has its own floating-point type
   and its own strides. labels, weights, loss and dloss are as in cross_entropy.h. No output may overlap an input.
   w may also be the packed weights of weights.h, which have no dw. w, bias and their gradients take extra 1s, as
   tensor.h says. */
#ifndef DNNB_LINEAR_CROSS_ENTROPY_H
#define DNNB_LINEAR_CROSS_ENTROPY_H

#include "cross_entropy.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double alpha, beta;                  /* 1 and 0 */
    double beta_dx, beta_dw, beta_dbias; /* 0 */
    double label_smoothing;              /* from 0 to 1; 0 */
    int64_t ignore_index;                /* -100 */
    int32_t reduction;                   /* DNNB_REDUCTION_MEAN */
    int32_t chunk_tokens;                /* the most whose logits are held; 0, for 192 or as many as fit in 16 MiB */
} dnnb_linear_cross_entropy_options;

/* clang-format off */
#define DNNB_LINEAR_CROSS_ENTROPY_OPTIONS_INIT \
    {sizeof(dnnb_linear_cross_entropy_options), 1, 0, 0, 0, 0, 0, -100, DNNB_REDUCTION_MEAN, 0}
/* clang-format on */

/* loss = alpha * cross_entropy(x * w' + bias) + beta * loss */
DNNB_API dnnb_status dnnb_linear_cross_entropy_forward(dnnb_stream *stream,
                                                       const dnnb_linear_cross_entropy_options *options, dnnb_input x,
                                                       dnnb_input w, dnnb_input bias, dnnb_input labels,
                                                       dnnb_input weights, dnnb_output loss);

/* Each output is optional and is blended with its own beta. An absent dloss counts as ones. It has to make the logits
   again, and gives the loss for next to nothing, so a training step needs this call alone. */
DNNB_API dnnb_status dnnb_linear_cross_entropy_backward(dnnb_stream *stream,
                                                        const dnnb_linear_cross_entropy_options *options, dnnb_input x,
                                                        dnnb_input w, dnnb_input bias, dnnb_input labels,
                                                        dnnb_input weights, dnnb_input dloss, dnnb_output dx,
                                                        dnnb_output dw, dnnb_output dbias, dnnb_output loss);

DNNB_END_DECLS
#endif
