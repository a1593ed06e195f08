/* Batch normalisation, with a residual and a ReLU fused.

       y = act((x - mean) * rstd * weight + bias + residual) + beta * y,    rstd = 1 / sqrt(variance + epsilon)

   x, residual and y are [batch, channels, ...], and the others [channels]. weight, bias and residual are optional. Each
   tensor has its own floating-point type and its own strides. A call may run in place: y = x, y = residual, dx = x,
   dx = dy or dresidual = dy, with the same pointer, type and strides. Each tensor of [channels] takes extra 1s, as
   tensor.h says. */
#ifndef DNNB_BATCH_NORM_H
#define DNNB_BATCH_NORM_H

#include "activation.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double epsilon;                                           /* finite and not negative; 1e-5 */
    double momentum;                                          /* the batch's share of a running statistic; 0.1 */
    double beta;                                              /* 0 */
    double beta_dx, beta_dresidual, beta_dweight, beta_dbias; /* 0 */
    int32_t activation;    /* none, ReLU, ReLU6 or leaky ReLU; DNNB_ACTIVATION_NONE */
    int32_t biased;        /* whether the running variance is over the count, as in ONNX, and not over one less; 0 */
    double negative_slope; /* of leaky ReLU; not negative; 0 */
} dnnb_batch_norm_options;

/* clang-format off */
#define DNNB_BATCH_NORM_OPTIONS_INIT \
    {sizeof(dnnb_batch_norm_options), 1e-5, 0.1, 0, 0, 0, 0, 0, DNNB_ACTIVATION_NONE, 0, 0}
/* clang-format on */

/* Training: the mean and variance are the batch's. The last four tensors are optional.

       running = momentum * the batch's + (1 - momentum) * running

   An empty batch leaves the running statistics as they are. One value for each channel has no unbiased variance, so it
   is refused if running_variance asks for that. mean and rstd are saved for backward. */
DNNB_API dnnb_status dnnb_batch_norm_forward(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_input x,
                                             dnnb_input weight, dnnb_input bias, dnnb_input residual, dnnb_output y,
                                             dnnb_output running_mean, dnnb_output running_variance, dnnb_output mean,
                                             dnnb_output rstd);

/* Each gradient is optional and is blended with its own beta. y is needed only with an activation, and is forward's
   with a beta of 0. mean and rstd are optional, and are computed again if absent. rstd is used as it is, so save it in
   f32 or better; the rounding of mean costs no accuracy. */
DNNB_API dnnb_status dnnb_batch_norm_backward(dnnb_stream *stream, const dnnb_batch_norm_options *options, dnnb_input x,
                                              dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input y,
                                              dnnb_input dy, dnnb_output dx, dnnb_output dweight, dnnb_output dbias,
                                              dnnb_output dresidual);

/* Inference, or training with frozen statistics: the mean and variance are the running ones. */
DNNB_API dnnb_status dnnb_batch_norm_inference_forward(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                                       dnnb_input x, dnnb_input weight, dnnb_input bias,
                                                       dnnb_input residual, dnnb_input running_mean,
                                                       dnnb_input running_variance, dnnb_output y);

/* Its gradients, for which the statistics are constants. Without dweight, x's data may be NULL. */
DNNB_API dnnb_status dnnb_batch_norm_inference_backward(dnnb_stream *stream, const dnnb_batch_norm_options *options,
                                                        dnnb_input x, dnnb_input weight, dnnb_input running_mean,
                                                        dnnb_input running_variance, dnnb_input y, dnnb_input dy,
                                                        dnnb_output dx, dnnb_output dweight, dnnb_output dbias,
                                                        dnnb_output dresidual);

DNNB_END_DECLS
#endif
