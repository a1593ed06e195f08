/* What the kernels on images take. Their vectors run across the channels of a pixel, which are contiguous and of the
   work type. Strides count elements. */
#ifndef DNNB_KERNELS_PIXELS_H
#define DNNB_KERNELS_PIXELS_H

#include <stdbool.h>

#include <dnnb/tensor.h>

typedef struct {
    void *data;
    int64_t row_stride, pixel_stride;
} pixel_grid;

typedef struct {
    void *data;
    int64_t sample_stride, row_stride, pixel_stride;
} pixel_cube;

/* One tap of one input channel, as offsets from a pixel of in and from an output's first weight. */
typedef struct {
    int64_t in_pixel, in_weights;
} depthwise_term;

/* A convolution in many groups, which take the place of the channels. For each pixel p, output o, term t and group g:

       depthwise            out[p][o][g] = sum over t of in[p][t][g] * weights[o][t][g]
       depthwise_weights    weights[o][t][g] += sum over p of in[p][t][g] * out[p][o][g] */
typedef struct {
    int64_t samples, rows, pixels, groups, outputs;
    pixel_cube in, out;
    const depthwise_term *terms;
    int64_t term_count;
    void *weights;
    int64_t output_stride, output_stride_in_weights;

    /* If in and out are far from the core and their pixels lie end to end: the offset from a pixel of in to its last
       term, and how many rows of in, up to that one, no earlier row of out has read. Otherwise no rows. */
    int64_t last_term, fresh_rows, in_row_step;
} depthwise_block;

/* Winograd's F(4 x 4, 3 x 3) takes a tile of pixels to 6 x 6 points, where a convolution is a product of points. */
enum { WINOGRAD_TAPS = 3, WINOGRAD_OUTPUTS = 4, WINOGRAD_SIDE = 6, WINOGRAD_POINTS = WINOGRAD_SIDE * WINOGRAD_SIDE };

typedef enum { WINOGRAD_FROM_X, WINOGRAD_FROM_W, WINOGRAD_FROM_DY, WINOGRAD_TO_Y, WINOGRAD_TO_DW } winograd_step;

/* A row of tiles, which start WINOGRAD_OUTPUTS pixels apart. Both sides have room for whole vectors of channels. */
typedef struct {
    int64_t tiles, channels;
    pixel_grid pixels;
    void *points;
    int64_t tile_stride, point_stride;
} winograd_row;

/* Along one dimension, the taps of a window that fall within the pixels at hand. */
typedef struct {
    int64_t first, taps;
    int64_t counted; /* what an average divides by */
} pooling_span;

typedef enum { POOL_MAX, POOL_AVERAGE, POOL_MAX_GRADIENT, POOL_AVERAGE_GRADIENT } pooling_step;

/* A row of y, whose windows differ only in their last dimension. A gradient is read from y and added to x. */
typedef struct {
    int64_t pixels, channels;
    pooling_span depth, height;
    const pooling_span *width; /* for each pixel */
    int64_t widest;            /* the most taps that one of those has */
    int64_t dilation[DNNB_MAX_SPATIAL_RANK];
    int64_t divisor; /* in place of the spans' count, unless it is 0 */

    void *x;
    int64_t x_strides[DNNB_MAX_SPATIAL_RANK];
    int64_t first_index, index_strides[DNNB_MAX_SPATIAL_RANK]; /* give each of x's pixels its index */
    pixel_grid y, indices;                                     /* indices are of the work type, and may be NULL */
} pooling_row;

#endif
