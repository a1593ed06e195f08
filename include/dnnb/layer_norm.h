/* Layer normalisation and its RMS variant.

   A row is the dimensions of x from options.axis to the last. weight and bias have that shape, and each is optional.
   Each tensor has its own type and strides. A call may run in place: y = x, dx = dy or dx = x, with the same pointer,
   type and strides. weight, bias, their gradients, mean and rstd take extra 1s, as tensor.h says. */
#ifndef DNNB_LAYER_NORM_H
#define DNNB_LAYER_NORM_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double epsilon;                           /* finite and not negative; 1e-5 */
    double beta;                              /* 0 */
    double beta_dx, beta_dweight, beta_dbias; /* 0 */
    int32_t axis;                             /* -1; negative counts from the end */
    int32_t rms;                              /* take the mean as 0 */
} dnnb_layer_norm_options;

/* clang-format off */
#define DNNB_LAYER_NORM_OPTIONS_INIT {sizeof(dnnb_layer_norm_options), 1e-5, 0, 0, 0, 0, -1, 0}
/* clang-format on */

/* y = (x - mean(x)) / sqrt(mean((x - mean(x))^2) + epsilon) * weight + bias + beta * y */
DNNB_API dnnb_status dnnb_layer_norm_forward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                             dnnb_input weight, dnnb_input bias, dnnb_output y);

/* Each gradient is optional and is blended with its own beta. The statistics are computed again from x. */
DNNB_API dnnb_status dnnb_layer_norm_backward(dnnb_stream *stream, const dnnb_layer_norm_options *options, dnnb_input x,
                                              dnnb_input weight, dnnb_input dy, dnnb_output dx, dnnb_output dweight,
                                              dnnb_output dbias);

/* The same pair with saved statistics, as PyTorch's native_layer_norm has them: each row's mean, which is 0 with rms,
   and rstd = 1 / sqrt(mean((x - mean)^2) + epsilon). Each is optional and floating point. It has the dimensions of x
   before options.axis, or x's rank with a size of 1 from there on. */
DNNB_API dnnb_status dnnb_layer_norm_forward_with_stats(dnnb_stream *stream, const dnnb_layer_norm_options *options,
                                                        dnnb_input x, dnnb_input weight, dnnb_input bias, dnnb_output y,
                                                        dnnb_output mean, dnnb_output rstd);

/* mean and rstd are forward's, for the same x and options. rstd is used as it is, so save it in f32 or better. mean
   saves the search for it, and its rounding costs no accuracy. */
DNNB_API dnnb_status dnnb_layer_norm_backward_with_stats(dnnb_stream *stream, const dnnb_layer_norm_options *options,
                                                         dnnb_input x, dnnb_input weight, dnnb_input mean,
                                                         dnnb_input rstd, dnnb_input dy, dnnb_output dx,
                                                         dnnb_output dweight, dnnb_output dbias);

DNNB_END_DECLS
#endif
