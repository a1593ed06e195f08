/* Gated activations: SwiGLU with SiLU, GeGLU with a GELU, and GLU with the sigmoid.

   All tensors of a call have one shape, and each has its own floating-point type and its own strides. So gate and x can
   be the halves of one linear layer's result. An output may be any input, with the same pointer, type and strides. */
#ifndef DNNB_GATED_ACTIVATION_H
#define DNNB_GATED_ACTIVATION_H

#include "activation.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta;                /* 0 */
    double beta_dgate, beta_dx; /* 0 */
    double negative_slope;      /* of leaky ReLU; 0 */
    int32_t activation;         /* DNNB_ACTIVATION_SILU */
    int32_t reserved;
} dnnb_gated_activation_options;

/* clang-format off */
#define DNNB_GATED_ACTIVATION_OPTIONS_INIT {sizeof(dnnb_gated_activation_options), 0, 0, 0, 0, DNNB_ACTIVATION_SILU, 0}
/* clang-format on */

/* y = act(gate) * x + beta * y */
DNNB_API dnnb_status dnnb_gated_activation_forward(dnnb_stream *stream, const dnnb_gated_activation_options *options,
                                                   dnnb_input gate, dnnb_input x, dnnb_output y);

/* Each gradient is optional and is blended with its own beta. Without dgate, x's data may be NULL. */
DNNB_API dnnb_status dnnb_gated_activation_backward(dnnb_stream *stream, const dnnb_gated_activation_options *options,
                                                    dnnb_input gate, dnnb_input x, dnnb_input dy, dnnb_output dgate,
                                                    dnnb_output dx);

DNNB_END_DECLS
#endif
