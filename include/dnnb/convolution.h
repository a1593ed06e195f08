/* Convolution in 1, 2 or 3 dimensions of space, with its bias and activation fused.

   x is [batch, in, space...], w is [out, in / groups, taps...], bias is [out], and y and z are [batch, out, space...].
   Each tensor has its own floating-point type and its own strides, so channels-last is only a matter of strides. No
   output may overlap an input. bias and dbias take extra 1s, as tensor.h says. Along each dimension of space:

       z[n, o, p] = bias[o] + sum over i and t of w[o, i, t] * x[n, i, p * stride + t * dilation - padding_before]

   where i runs over the channels of o's group. A transposed convolution is the gradient of that sum by x, so its w is
   [in, out / groups, taps...], and each x[n, i, p] * w[i, o, t] is added to z[n, o, p * stride + t * dilation -
   padding_before].

   A term that falls outside x or z is left out, of the sum and of its gradients; it is not a product with zero. So an
   infinity or a NaN reaches only the results that have it in a term, on every route and with every algorithm. */
#ifndef DNNB_CONVOLUTION_H
#define DNNB_CONVOLUTION_H

#include "activation.h"

DNNB_BEGIN_DECLS

/* A direct sum's error is relative to its own terms: zeros, signs and small integers stay exact, and no value reaches a
   result whose formula lacks it.

   Winograd's method trades that for speed on windows of 3 x 3 or more at stride 1. Its error bound is that of a direct
   sum in which every factor is as large as the largest in its tensor, and rounding errors cross between neighbouring
   results. Do not use it where an exact zero or count matters (masks, causal kernels, partial convolutions, flat images
   that are normalized), or beside a huge fill value.

   DNNB_MATH_FAST adds the error that stream.h states to a direct sum. Winograd's transforms magnify that: it is then
   typically 4e-4 of a typical result, and at worst about 2^-5 of the sum of largest factors. */
typedef enum {
    DNNB_CONVOLUTION_AUTO = 0,   /* what the math mode permits: Winograd's method only under DNNB_MATH_FAST */
    DNNB_CONVOLUTION_DIRECT = 1, /* sums of the products as they are written above, in every mode */
    DNNB_CONVOLUTION_WINOGRAD =
        2 /* permits Winograd's method where it applies and is faster; other passes are direct */
} dnnb_convolution_algorithm;

/* Each array starts with the first dimension of space. Entries past the last are ignored. */
typedef struct {
    size_t size;
    int64_t stride[DNNB_MAX_SPATIAL_RANK];         /* 1 */
    int64_t dilation[DNNB_MAX_SPATIAL_RANK];       /* from one tap to the next; 1 */
    int64_t padding_before[DNNB_MAX_SPATIAL_RANK]; /* 0 */
    int64_t padding_after[DNNB_MAX_SPATIAL_RANK];  /* 0 */
    int64_t output_padding[DNNB_MAX_SPATIAL_RANK]; /* lengthens a transposed y; below stride or dilation; 0 */
    int64_t groups;                                /* 1 */
    double beta;                                   /* 0 */
    double beta_dx, beta_dw, beta_dbias;           /* 0 */
    double negative_slope;                         /* of leaky ReLU; 0 */
    int32_t activation;                            /* DNNB_ACTIVATION_NONE */
    int32_t algorithm;                             /* DNNB_CONVOLUTION_AUTO */
    int32_t transposed;
    int32_t reserved;
    double alpha_dw, alpha_dbias; /* scale those gradients before they are blended; 0, which stands for 1 */
} dnnb_convolution_options;

/* clang-format off */
#define DNNB_CONVOLUTION_OPTIONS_INIT \
    {sizeof(dnnb_convolution_options), {1, 1, 1}, {1, 1, 1}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, 1, 0, 0, 0, 0, 0, \
     DNNB_ACTIVATION_NONE, DNNB_CONVOLUTION_AUTO, 0, 0, 0, 0}
/* clang-format on */

/* y = act(z) + beta * y
   bias is optional. So is z, the pre-activation, which backward needs when there is an activation. */
DNNB_API dnnb_status dnnb_convolution_forward(dnnb_stream *stream, const dnnb_convolution_options *options,
                                              dnnb_input x, dnnb_input w, dnnb_input bias, dnnb_output y,
                                              dnnb_output z);

/* The gradients of z, weighted by act'(z) * dy. Each is optional and is blended with its own beta. z may be absent
   without an activation, and for ReLU and ReLU6 a y that had a beta of 0 serves as well. Without dw, x's data may be
   NULL, and without dx, w's. */
DNNB_API dnnb_status dnnb_convolution_backward(dnnb_stream *stream, const dnnb_convolution_options *options,
                                               dnnb_input x, dnnb_input w, dnnb_input z, dnnb_input dy, dnnb_output dx,
                                               dnnb_output dw, dnnb_output dbias);

/* The shape of y. dims has room for x's rank. With span = (taps - 1) * dilation + 1, a size of x becomes

       (size + padding_before + padding_after - span) / stride + 1, rounded down
       (size - 1) * stride + span - padding_before - padding_after + output_padding, if transposed */
DNNB_API dnnb_status dnnb_convolution_output_shape(const dnnb_convolution_options *options, const dnnb_desc *x,
                                                   const dnnb_desc *w, int *rank, int64_t *dims);

DNNB_END_DECLS
#endif
