/* Element-wise activations. All tensors of a call have one shape, and each has its own type and strides. A call may
   run in place: y = x, dx = dy or dx = x, with the same pointer, type and strides. NaN gives NaN. */
#ifndef DNNB_ACTIVATION_H
#define DNNB_ACTIVATION_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_ACTIVATION_NONE = 0,      /* x */
    DNNB_ACTIVATION_RELU = 1,      /* max(x, 0) */
    DNNB_ACTIVATION_GELU_ERF = 2,  /* x * (1 + erf(x / sqrt(2))) / 2 */
    DNNB_ACTIVATION_GELU_TANH = 3, /* x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2 */
    DNNB_ACTIVATION_SILU = 4,      /* x * sigmoid(x) */
    DNNB_ACTIVATION_TANH = 5,
    DNNB_ACTIVATION_SIGMOID = 6,       /* 1 / (1 + exp(-x)) */
    DNNB_ACTIVATION_LEAKY_RELU = 7,    /* x above 0, and otherwise options.negative_slope * x */
    DNNB_ACTIVATION_RELU6 = 8,         /* min(max(x, 0), 6) */
    DNNB_ACTIVATION_HARD_SWISH = 9,    /* x * hard_sigmoid(x) */
    DNNB_ACTIVATION_HARD_SIGMOID = 10, /* relu6(x + 3) / 6 */
    DNNB_ACTIVATION_ELU = 11,          /* x above 0, and otherwise elu_alpha * (exp(x) - 1) */
    DNNB_ACTIVATION_SOFTPLUS = 12,     /* log(1 + exp(softplus_beta * x)) / softplus_beta */
    DNNB_ACTIVATION_MISH = 13          /* x * tanh(log(1 + exp(x))) */
} dnnb_activation;

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 0 */
    double beta_dx;     /* 0 */
    int32_t activation; /* DNNB_ACTIVATION_RELU */
    int32_t reserved;
    double negative_slope; /* of leaky ReLU; finite; 0, where PyTorch's default is 0.01 */
    double elu_alpha;      /* finite; 1, which is also what the calls that fuse an activation use */
    double softplus_beta;  /* finite and not 0; 1, as in those calls. -1 gives log-sigmoid */
    int64_t from_y;        /* whether backward is given forward's output in the place of x; 0 */
} dnnb_activation_options;

/* clang-format off */
#define DNNB_ACTIVATION_OPTIONS_INIT {sizeof(dnnb_activation_options), 1, 0, 0, DNNB_ACTIVATION_RELU, 0, 0, 1, 1, 0}
/* clang-format on */

/* y = alpha * act(x) + beta * y */
DNNB_API dnnb_status dnnb_activation_forward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                             dnnb_output y);

/* dx = alpha * act'(x) * dy + beta_dx * dx, where x is the forward input. On a flat piece, such as ReLU's up to 0, the
   first term is 0 whatever dy holds.

   With from_y, x holds act(x), as a forward call in place leaves it. That is refused unless alpha is 1, and where
   act(x) does not determine the slope: for the GELUs, SiLU, hard swish and Mish, and for a negative_slope or an
   elu_alpha below 0. */
DNNB_API dnnb_status dnnb_activation_backward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                              dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
