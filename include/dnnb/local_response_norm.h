/* Local response normalisation, across the channels.

       y = x / (bias + scale / window * sum(x^2))^exponent + beta * y

   The sum is over the channels from c - window / 2 to c + (window - 1) / 2 that exist. All tensors are [batch,
   channels,
   ...], and each has its own floating-point type and its own strides. No output may overlap an input. */
#ifndef DNNB_LOCAL_RESPONSE_NORM_H
#define DNNB_LOCAL_RESPONSE_NORM_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta, beta_dx; /* 0 */
    double scale;         /* the papers' alpha: finite and not negative; 1e-4 */
    double exponent;      /* their beta: finite; 0.75 */
    double bias;          /* their k: finite and not negative; 1 */
    int64_t window;       /* at least 1; 5 */
    int32_t extra_after;  /* whether an even window's extra channel lies after c, as in ONNX and cuDNN; 0 */
    int32_t reserved;
} dnnb_local_response_norm_options;

/* clang-format off */
#define DNNB_LOCAL_RESPONSE_NORM_OPTIONS_INIT {sizeof(dnnb_local_response_norm_options), 0, 0, 1e-4, 0.75, 1, 5, 0, 0}
/* clang-format on */

DNNB_API dnnb_status dnnb_local_response_norm_forward(dnnb_stream *stream,
                                                      const dnnb_local_response_norm_options *options, dnnb_input x,
                                                      dnnb_output y);

/* dx = the gradient + beta_dx * dx */
DNNB_API dnnb_status dnnb_local_response_norm_backward(dnnb_stream *stream,
                                                       const dnnb_local_response_norm_options *options, dnnb_input x,
                                                       dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
