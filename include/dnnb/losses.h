/* Losses against targets of the prediction's own shape, with PyTorch's meanings. cross_entropy.h has the one for
   labels.

       loss = alpha * reduction(the losses) + beta * loss

   A mean is over the number of losses, whatever their weights, and is NaN if there are none. loss and dloss are
   scalars, or under DNNB_REDUCTION_NONE have the losses' shape. An absent dloss counts as ones. Each gradient is
   optional, is multiplied by alpha and is blended with its own beta. loss, dloss and the weights of classes take extra
   1s, as tensor.h says.

   Each tensor has its own strides and its own type, which is floating point for all but the targets. dx may be x
   itself, with the same pointer, type and strides. */
#ifndef DNNB_LOSSES_H
#define DNNB_LOSSES_H

#include "cross_entropy.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double alpha, beta;            /* 1 and 0 */
    double beta_dx, beta_dtargets; /* 0 */
    int32_t reduction;             /* DNNB_REDUCTION_MEAN */
    int32_t reserved;
} dnnb_mean_squared_error_options;

typedef dnnb_mean_squared_error_options dnnb_binary_cross_entropy_with_logits_options;

typedef struct {
    size_t size;
    double alpha, beta;            /* 1 and 0 */
    double beta_dx, beta_dtargets; /* 0 */
    double label_smoothing;        /* from 0 to 1; 0 */
    int32_t axis;                  /* the class axis; -1 */
    int32_t reduction;             /* DNNB_REDUCTION_MEAN */
} dnnb_soft_cross_entropy_options;

/* clang-format off */
#define DNNB_MEAN_SQUARED_ERROR_OPTIONS_INIT {sizeof(dnnb_mean_squared_error_options), 1, 0, 0, 0, DNNB_REDUCTION_MEAN, 0}
#define DNNB_BINARY_CROSS_ENTROPY_WITH_LOGITS_OPTIONS_INIT DNNB_MEAN_SQUARED_ERROR_OPTIONS_INIT
#define DNNB_SOFT_CROSS_ENTROPY_OPTIONS_INIT \
    {sizeof(dnnb_soft_cross_entropy_options), 1, 0, 0, 0, 0, -1, DNNB_REDUCTION_MEAN}
/* clang-format on */

/* Each element's loss is (x - targets)^2. */
DNNB_API dnnb_status dnnb_mean_squared_error_forward(dnnb_stream *stream,
                                                     const dnnb_mean_squared_error_options *options, dnnb_input x,
                                                     dnnb_input targets, dnnb_output loss);
DNNB_API dnnb_status dnnb_mean_squared_error_backward(dnnb_stream *stream,
                                                      const dnnb_mean_squared_error_options *options, dnnb_input x,
                                                      dnnb_input targets, dnnb_input dloss, dnnb_output dx,
                                                      dnnb_output dtargets);

/* x holds logits. With t = targets, each element's loss is

       -weights * (positive_weights * t * log(sigmoid(x)) + (1 - t) * log(sigmoid(-x)))

   Both weights are optional, and broadcast to x. Where a logarithm's factor in the brackets is 0, so is its term. */
DNNB_API dnnb_status dnnb_binary_cross_entropy_with_logits_forward(
    dnnb_stream *stream, const dnnb_binary_cross_entropy_with_logits_options *options, dnnb_input x, dnnb_input targets,
    dnnb_input weights, dnnb_input positive_weights, dnnb_output loss);
DNNB_API dnnb_status dnnb_binary_cross_entropy_with_logits_backward(
    dnnb_stream *stream, const dnnb_binary_cross_entropy_with_logits_options *options, dnnb_input x, dnnb_input targets,
    dnnb_input weights, dnnb_input positive_weights, dnnb_input dloss, dnnb_output dx, dnnb_output dtargets);

/* Cross-entropy against probabilities, which need not sum to 1. x holds logits, with a class axis of size C, and the
   losses have its shape without that axis. weights is [C] and optional. With e = label_smoothing, each row's loss is

       -sum(weights * ((1 - e) * targets + e / C) * log(softmax(x)))

   A class whose factor is 0 adds nothing, even if its logit is -inf. */
DNNB_API dnnb_status dnnb_soft_cross_entropy_forward(dnnb_stream *stream,
                                                     const dnnb_soft_cross_entropy_options *options, dnnb_input x,
                                                     dnnb_input targets, dnnb_input weights, dnnb_output loss);
DNNB_API dnnb_status dnnb_soft_cross_entropy_backward(dnnb_stream *stream,
                                                      const dnnb_soft_cross_entropy_options *options, dnnb_input x,
                                                      dnnb_input targets, dnnb_input weights, dnnb_input dloss,
                                                      dnnb_output dx, dnnb_output dtargets);

DNNB_END_DECLS
#endif
