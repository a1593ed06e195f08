/* Winograd's F(4 x 4, 3 x 3), which takes a quarter of the direct sums' multiplications. kernels/loops/winograd.h has
   the transforms. Between them lie 36 products, one for each point:

       forward    Y[tile, out] = X[tile, in] * W[in, out]
       weights    dW[in, out] += X'[in, tile] * dY[tile, out]

   A larger or a deeper window is cut into subwindows of 3 x 3 taps, and filled up with zeros. Each sees x at its own
   offset, and they are stacked as further input channels. So 5 x 5 takes 9 multiplications in the place of 25. */
#ifndef DNNB_CONVOLUTION_WINOGRAD_H
#define DNNB_CONVOLUTION_WINOGRAD_H

#include <string.h>

#include "kernels/pixels.h"
#include "primitives/convolution/pass.h"

static inline int64_t subwindows_along(const convolution_pass *pass, int axis)
{
    return axis == DEPTH ? pass->w.dims[axis] : ceil_div(pass->w.dims[axis], WINOGRAD_TAPS);
}

static inline int64_t subwindow_count(const convolution_pass *pass)
{
    return subwindows_along(pass, DEPTH) * subwindows_along(pass, HEIGHT) * subwindows_along(pass, WIDTH);
}

static inline int64_t stacked_channels(const convolution_pass *pass)
{
    return subwindow_count(pass) * pass->w.dims[CHANNEL];
}

static inline void count_tiles(const convolution_pass *pass, int64_t *tiles)
{
    memcpy(tiles, pass->y.dims, sizeof pass->y.dims);
    tiles[CHANNEL] = 1;
    tiles[HEIGHT] = ceil_div(tiles[HEIGHT], WINOGRAD_OUTPUTS);
    tiles[WIDTH] = ceil_div(tiles[WIDTH], WINOGRAD_OUTPUTS);
}

static inline int64_t total_tiles(const convolution_pass *pass)
{
    int64_t tiles[IMAGE_AXES];
    count_tiles(pass, tiles);
    return image_pixels(tiles);
}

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

static inline bool is_of_weights(winograd_step step)
{
    return step == WINOGRAD_FROM_W || step == WINOGRAD_TO_DW;
}

static inline points points_of(const transform *job)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&job->tiles, dims);
    const int64_t rows = is_of_weights(job->step) ? stacked_channels(job->pass) : image_pixels(dims);
    const int64_t channels = job->step == WINOGRAD_FROM_X ? stacked_channels(job->pass) : dims[CHANNEL];
    return points_for(job->pass->kernels, job->data, rows, channels);
}

/* winograd_transform.c. One thread runs a transform, with so much scratch. */
int64_t dnnb_transform_bytes(const kernel_table *kernels);
void dnnb_run_transform(const transform *job, char *scratch);

/* winograd_products.c. c = a * b for each point, where the weights pass transposes a. */
typedef struct {
    const microkernel *kernel;
    bool is_forward, adds;
    points a, b, c;

    /* Where the microkernel needs its operands packed. A b that is kept there serves later calls too. */
    char *room;
    bool keeps_b, has_b_already;
} point_products;

const microkernel *dnnb_winograd_microkernel(const convolution_pass *pass);
int64_t dnnb_packed_points_bytes(const microkernel *kernel, block_shape largest, bool keeps_b);
void dnnb_multiply_points(const point_products *job);

/* What one core would take for the pass. */
double dnnb_winograd_cycles(const convolution_pass *pass);

#endif
