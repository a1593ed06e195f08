/* Winograd's F(4 x 4, 3 x 3), which takes a quarter of the direct sums' multiplications. kernels/loops/winograd.h has
   the transforms. Between them lie 36 products, one for each point:

       forward    Y[tile, out] = X[tile, in] * W[in, out]
       weights    dW[in, out] += X'[in, tile] * dY[tile, out] */
#ifndef DNNB_CONVOLUTION_WINOGRAD_H
#define DNNB_CONVOLUTION_WINOGRAD_H

#include "primitives/convolution/pass.h"

/* 36 matrices, each with a row for each tile. The weights count as tiles too, one for each input channel. */
typedef struct {
    void *data;
    int64_t rows, channels;
    int64_t tile_stride, point_stride;
} points;

/* Each point's matrix lies by itself, an odd number of cache lines from the next. So do its rows, unless they fit
   one panel, which the microkernel reads fastest when it is packed. */
static inline points points_for(const kernel_table *kernels, void *data, int64_t rows, int64_t channels)
{
    const int64_t tile_stride =
        channels <= kernels->nr ? align_up(channels, kernels->lanes) : staggered_stride(kernels, channels);
    return (points){.data = data,
                    .rows = rows,
                    .channels = channels,
                    .tile_stride = tile_stride,
                    .point_stride = staggered_stride(kernels, rows * tile_stride)};
}

/* One step, between some tiles of an image and their points. */
typedef struct {
    const convolution_pass *pass;
    winograd_step step;
    box tiles;
    void *data; /* the points */
} transform;

static inline points points_of(const transform *job)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&job->tiles, dims);
    return points_for(job->pass->kernels, job->data, image_pixels(dims), dims[CHANNEL]);
}

/* winograd_transform.c. One thread runs a transform, with so much scratch. */
int64_t dnnb_transform_bytes(const kernel_table *kernels);
void dnnb_run_transform(const transform *job, char *scratch);

/* What one core would take for the pass. */
double dnnb_winograd_cycles(const convolution_pass *pass);

#endif
