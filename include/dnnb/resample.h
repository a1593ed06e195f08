/* Resampling in 1, 2 or 3 dimensions of space.

   x and y are [batch, channels, space...], and y's sizes in space are the caller's choice. Each has its own
   floating-point type and its own strides, and they may not overlap. Along each dimension, output p lies at

       u = (p + 1/2) / scale - 1/2,    or under align_corners,    u = p * (size - 1) / (output_size - 1)

   in x, where a single output under align_corners lies at 0. u is exact unless a scale is given, and then it is f64.
   Positions beyond x take its first or last. A value whose weight is 0 has no effect, even if it is NaN. */
#ifndef DNNB_RESAMPLE_H
#define DNNB_RESAMPLE_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_RESAMPLE_NEAREST = 0,       /* floor(p / scale), or under align_corners floor(u) */
    DNNB_RESAMPLE_NEAREST_EXACT = 1, /* floor(u + 1/2) */
    DNNB_RESAMPLE_LINEAR = 2         /* between floor(u) and the next, with no antialiasing */
} dnnb_resample_mode;

typedef struct {
    size_t size;
    double beta, beta_dx;                /* 0 */
    double scale[DNNB_MAX_SPATIAL_RANK]; /* finite, from the first dimension of space; 0, for output_size / size */
    int32_t mode;                        /* DNNB_RESAMPLE_NEAREST */
    int32_t align_corners;               /* 0 */
} dnnb_resample_options;

/* clang-format off */
#define DNNB_RESAMPLE_OPTIONS_INIT {sizeof(dnnb_resample_options), 0, 0, {0, 0, 0}, DNNB_RESAMPLE_NEAREST, 0}
/* clang-format on */

/* y = resample(x) + beta * y. x may be empty only if y is. */
DNNB_API dnnb_status dnnb_resample_forward(dnnb_stream *stream, const dnnb_resample_options *options, dnnb_input x,
                                           dnnb_output y);

/* dx = the gradient + beta_dx * dx. Its sums are the same on any team. */
DNNB_API dnnb_status dnnb_resample_backward(dnnb_stream *stream, const dnnb_resample_options *options, dnnb_input dy,
                                            dnnb_output dx);

DNNB_END_DECLS
#endif
