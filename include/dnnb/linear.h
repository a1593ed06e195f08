/* A fully connected layer with its bias and activation fused.

   x is [..., in], w is [out, in], bias is [out], and y and z are [..., out]. Each tensor has its own type and strides.
   No output may overlap an input. w may also be the packed weights of weights.h, which have no dw. w, bias and their
   gradients take extra 1s, as tensor.h says. */
#ifndef DNNB_LINEAR_H
#define DNNB_LINEAR_H

#include "activation.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta;                         /* 0 */
    double beta_dx, beta_dw, beta_dbias; /* 0 */
    int32_t activation;                  /* DNNB_ACTIVATION_NONE */
    int32_t reserved;
    double negative_slope; /* of leaky ReLU; 0 */
} dnnb_linear_options;

/* clang-format off */
#define DNNB_LINEAR_OPTIONS_INIT {sizeof(dnnb_linear_options), 0, 0, 0, 0, DNNB_ACTIVATION_NONE, 0, 0}
/* clang-format on */

/* z = x * w' + bias
   y = act(z) + beta * y
   bias is optional. So is z, the pre-activation, which backward needs when there is an activation. */
DNNB_API dnnb_status dnnb_linear_forward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x,
                                         dnnb_input w, dnnb_input bias, dnnb_output y, dnnb_output z);

/* With dz = act'(z) * dy:
   dx    = dz * w  + beta_dx * dx
   dw    = dz' * x + beta_dw * dw
   dbias = sum(dz) + beta_dbias * dbias
   Each gradient is optional. z may be absent without an activation, and for ReLU a y that had a beta of 0 serves as
   well. Without dw, x's data may be NULL, and without dx, w's. */
DNNB_API dnnb_status dnnb_linear_backward(dnnb_stream *stream, const dnnb_linear_options *options, dnnb_input x,
                                          dnnb_input w, dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw,
                                          dnnb_output dbias);

DNNB_END_DECLS
#endif
