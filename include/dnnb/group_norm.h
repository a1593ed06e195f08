/* Group normalisation. With a group for each channel it is instance normalisation.

   x and y are [batch, channels, ...]. weight and bias are [channels], and optional. Each sample's channels fall into
   groups of equal size, and each group has its own mean and variance. Each tensor has its own floating-point type and
   its own strides. A call may run in place: y = x, dx = x or dx = dy, with the same pointer, type and strides.
   weight, bias, their gradients, mean and rstd take extra 1s, as tensor.h says. */
#ifndef DNNB_GROUP_NORM_H
#define DNNB_GROUP_NORM_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    int64_t groups;                           /* divides the channels; 1 */
    double epsilon;                           /* finite and not negative; 1e-5 */
    double beta;                              /* 0 */
    double beta_dx, beta_dweight, beta_dbias; /* 0 */
} dnnb_group_norm_options;

/* clang-format off */
#define DNNB_GROUP_NORM_OPTIONS_INIT {sizeof(dnnb_group_norm_options), 1, 1e-5, 0, 0, 0, 0}
/* clang-format on */

/* y = (x - mean) * rstd * weight + bias + beta * y,    rstd = 1 / sqrt(variance + epsilon)
   mean and rstd are [batch, groups], and are optional. */
DNNB_API dnnb_status dnnb_group_norm_forward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                             dnnb_input weight, dnnb_input bias, dnnb_output y, dnnb_output mean,
                                             dnnb_output rstd);

/* Each gradient is optional and is blended with its own beta. mean and rstd are forward's, and are computed again if
   absent. rstd is used as it is, so save it in f32 or better; the rounding of mean costs no accuracy. */
DNNB_API dnnb_status dnnb_group_norm_backward(dnnb_stream *stream, const dnnb_group_norm_options *options, dnnb_input x,
                                              dnnb_input weight, dnnb_input mean, dnnb_input rstd, dnnb_input dy,
                                              dnnb_output dx, dnnb_output dweight, dnnb_output dbias);

DNNB_END_DECLS
#endif
