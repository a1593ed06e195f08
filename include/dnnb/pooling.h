/* Max and average pooling in 1, 2 or 3 dimensions of space.

   x and y are [batch, channels, space...]. Each has its own floating-point type and its own strides, and no output may
   overlap an input. Along each dimension of space, output p takes one of two kinds of window:

       sliding     the positions p * stride + t * dilation - padding_before, for t below window
       adaptive    those from floor(p * size / output_size) up to ceil((p + 1) * size / output_size)

   A dimension whose window is 0 is adaptive, so the default options give global pooling. */
#ifndef DNNB_POOLING_H
#define DNNB_POOLING_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_POOLING_MAX = 0,    /* NaN if the window has one, and -inf if it holds only padding */
    DNNB_POOLING_AVERAGE = 1 /* 0 if the window holds only padding */
} dnnb_pooling_mode;

/* Each array starts with the first dimension of space. Entries past the last are ignored. */
typedef struct {
    size_t size;
    int64_t window[DNNB_MAX_SPATIAL_RANK];         /* the number of taps, or 0 for adaptive; 0 */
    int64_t stride[DNNB_MAX_SPATIAL_RANK];         /* 0, which stands for window */
    int64_t dilation[DNNB_MAX_SPATIAL_RANK];       /* from one tap to the next; 1 */
    int64_t padding_before[DNNB_MAX_SPATIAL_RANK]; /* 0 */
    int64_t padding_after[DNNB_MAX_SPATIAL_RANK];  /* 0 */
    int64_t output_size[DNNB_MAX_SPATIAL_RANK];    /* of an adaptive dimension; 1 */
    int64_t divisor;                               /* of an average's sum; 0, which stands for the number of its taps */
    double beta, beta_dx;                          /* 0 */
    int32_t mode;                                  /* DNNB_POOLING_MAX */
    int32_t count_padding; /* whether an average's taps in the padding count; 1, as in PyTorch, where ONNX has 0 */
    int32_t ceil_mode;     /* keeps a last window that runs past the padding, unless it starts after x; 0 */
    int32_t reserved;
} dnnb_pooling_options;

/* clang-format off */
#define DNNB_POOLING_OPTIONS_INIT \
    {sizeof(dnnb_pooling_options), {0, 0, 0}, {0, 0, 0}, {1, 1, 1}, {0, 0, 0}, {0, 0, 0}, {1, 1, 1}, 0, 0, 0, \
     DNNB_POOLING_MAX, 1, 0, 0}
/* clang-format on */

/* y = pool(x) + beta * y

   indices is optional, for max pooling only, s32 or s64, and has y's shape. It gets the place of each maximum among the
   channel's positions in row-major order: the first of equal ones, the last NaN, or -1 for a window of padding. */
DNNB_API dnnb_status dnnb_pooling_forward(dnnb_stream *stream, const dnnb_pooling_options *options, dnnb_input x,
                                          dnnb_output y, dnnb_output indices);

/* dx = the gradient + beta_dx * dx

   Max pooling takes forward's indices, or without them finds them again in x. Otherwise x's data may be NULL. An index
   that is neither -1 nor a position of x is refused, and one outside its own window gets no gradient. */
DNNB_API dnnb_status dnnb_pooling_backward(dnnb_stream *stream, const dnnb_pooling_options *options, dnnb_input x,
                                           dnnb_input indices, dnnb_input dy, dnnb_output dx);

/* The shape of y. dims has room for x's rank. */
DNNB_API dnnb_status dnnb_pooling_output_shape(const dnnb_pooling_options *options, const dnnb_desc *x, int *rank,
                                               int64_t *dims);

DNNB_END_DECLS
#endif
