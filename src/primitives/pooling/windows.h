/* The windows of one box, as both of pooling's methods hand them to the kernels. */
#ifndef DNNB_POOLING_WINDOWS_H
#define DNNB_POOLING_WINDOWS_H

#include "kernels/pixels.h"
#include "primitives/pooling/pooling.h"

enum {
    /* The kernels keep an index in the work type, and a sum in one running total. */
    MAX_F32_POSITIONS = 1 << 24,
    MAX_F32_AVERAGED = 1 << 10,
    /* A box takes fewer channels than it would like if its windows are so large that they need more than this. */
    MAX_LEAST_BYTES = 1 << 22,
    /* Setting up a row takes about as long as pooling a few pixels. */
    MIN_POOLED_WIDTH = 64
};

/* What the lanes of a vector hold, when windows are walked. */
typedef enum {
    BY_CHANNELS,     /* one tap of several channels */
    BY_WIDE_WINDOWS, /* neighbouring taps of one window */
    BY_NEIGHBOURS    /* one tap of neighbouring windows in a row */
} pooling_method;

/* The boxes have the coordinates of the whole x and y, of which the tensors may be parts. */
typedef struct {
    box outputs, inputs;
    image x, y, indices;
    pooling_method method;
} windows;

/* The windows of a box of the tensor y, or those that reach into a box of the tensor x. They have no images yet. */
windows dnnb_windows_of(const pooling_shape *shape, const box *of_y);
windows dnnb_windows_over(const pooling_shape *shape, const box *of_x);

/* The inputs that some outputs read, as far as the tensor x has them. */
box dnnb_inputs_of(const pooling_shape *shape, box outputs);

/* Where a box of the whole lies in the tensor. */
image dnnb_crop_x(const pooling_shape *shape, image x, box inputs);
image dnnb_crop_y(const pooling_shape *shape, image y, box outputs);

/* The most outputs whose windows reach into a box of these dims. */
void dnnb_most_outputs(const pooling_shape *shape, const int64_t *inputs, int64_t *outputs);

/* The room for the spans of a box of these dims. */
static inline int64_t span_bytes(const int64_t *dims)
{
    return align_up((dims[DEPTH] + dims[HEIGHT] + dims[WIDTH]) * (int64_t)sizeof(pooling_span), CACHE_LINE);
}

/* Lists the spans in that room. An image's groups and channels become one axis. */
pooling_block dnnb_pooling_block(const pooling_problem *problem, const windows *of, pooling_span *spans);
pooled_array dnnb_pooled_array(const image *of);

/* Whether vectors should run along the rows of x, or dx, and not across its channels. */
bool dnnb_has_wide_windows(const kernel_table *kernels, const pooling_shape *shape, const image *x);

/* Vectors across the channels and the samples would then be half empty at best. */
static inline bool has_few_planes(const kernel_table *kernels, const pooling_shape *shape)
{
    return shape->dims[0] * shape->dims[1] <= kernels->lanes / 2;
}

/* walk.c: any pass. */
dnnb_status dnnb_walk_windows(dnnb_stream *stream, const pooling_problem *problem, const kernel_table *kernels);

/* scatter.c: the gradient of a maximum from indices, or of an average along the rows. */
dnnb_status dnnb_scatter_gradient(dnnb_stream *stream, const pooling_problem *problem, const kernel_table *kernels);
/* Whether the first is quicker than walking the windows of so many contiguous channels. */
bool dnnb_scattering_pays(const kernel_table *kernels, const pooling_shape *shape, int64_t channels);
/* For one block, whose x must be such an image. */
bool dnnb_can_scatter_into(const image *dx);
void dnnb_scatter_block(const kernel_table *kernels, const pooling_block *block);

#endif
