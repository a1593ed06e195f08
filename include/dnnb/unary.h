/* Element-wise functions of one tensor. All tensors of a call have one shape, and each has its own floating-point type
   and its own strides. A call may run in place: y = x, dx = dy or dx = x, with the same pointer, type and strides.

   Special values are those of C's functions of the same names. A value is within 4 units in the last place of the work
   type, and a power within 4 + |exponent|. A whole exponent from -16 to 16 is done by multiplying. */
#ifndef DNNB_UNARY_H
#define DNNB_UNARY_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_UNARY_EXP = 0,
    DNNB_UNARY_LOG = 1,
    DNNB_UNARY_SQRT = 2,
    DNNB_UNARY_RSQRT = 3, /* 1 / sqrt(x) */
    DNNB_UNARY_POW = 4,   /* x^exponent, with the exponent rounded to the work type */
    DNNB_UNARY_ABS = 5,   /* its slope at 0 is 0 */
    DNNB_UNARY_SIN = 6,
    DNNB_UNARY_COS = 7,
    DNNB_UNARY_ERF = 8,
    DNNB_UNARY_CLAMP = 9, /* min(max(x, low), high). Its slope is 1 from low to high, both included */
    DNNB_UNARY_ROUND = 10 /* to the nearest whole number, and ties to even. Its slope is 0 */
} dnnb_unary_function;

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 0 */
    double beta_dx;     /* 0 */
    double exponent;    /* finite in f32; 1 */
    double low, high;   /* not NaN; -inf and inf */
    int32_t function;   /* DNNB_UNARY_EXP */
    int32_t from_y;     /* whether backward is given forward's output in the place of x; for exp, sqrt and rsqrt; 0 */
} dnnb_unary_options;

/* clang-format off */
#define DNNB_UNARY_OPTIONS_INIT {sizeof(dnnb_unary_options), 1, 0, 0, 1, -__builtin_inf(), __builtin_inf(), DNNB_UNARY_EXP, 0}
/* clang-format on */

/* y = alpha * function(x) + beta * y */
DNNB_API dnnb_status dnnb_unary_forward(dnnb_stream *stream, const dnnb_unary_options *options, dnnb_input x,
                                        dnnb_output y);

/* dx = alpha * function'(x) * dy + beta_dx * dx. Where clamp or round is flat, and for an exponent of 0, the first term
   is 0 whatever dy holds. An x of NaN gives NaN, except under an exponent of 0 or 1. from_y is refused unless
   alpha is 1. */
DNNB_API dnnb_status dnnb_unary_backward(dnnb_stream *stream, const dnnb_unary_options *options, dnnb_input x,
                                         dnnb_input dy, dnnb_output dx);

DNNB_END_DECLS
#endif
