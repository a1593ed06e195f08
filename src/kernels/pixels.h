/* The kernels on images. Their vectors run across the channels of a pixel, which are contiguous and, unless
   a type is given, of the work type. Strides count elements. */
#ifndef DNNB_KERNELS_PIXELS_H
#define DNNB_KERNELS_PIXELS_H

#include "kernels/kernels.h"

typedef struct {
    void *data;
    int64_t row_stride, pixel_stride;
} pixel_grid;

typedef struct {
    void *data;
    int64_t sample_stride, row_stride, pixel_stride;
} pixel_cube;

enum { MAX_RUN_TAPS = 5 };

/* Some taps of one input channel that slide over a row of inputs: tap k of pixel p meets input p + k. */
typedef struct {
    int64_t taps;                 /* up to MAX_RUN_TAPS */
    range inputs;                 /* the others are padding */
    int64_t in_pixel, in_weights; /* the offsets of the first of those inputs, and of the first tap */
} tap_run;

/* With turns above 1, which must divide the vector's lanes, each so many neighbouring groups are the channels of a
   square, and w[t][r][k][g] joins input g to the output t before it, counting round. So many repeats of a square
   share their inputs, which in has only once. With either above 1, outputs is 1. */
typedef struct {
    int64_t turns, repeats;
} group_form;

/* A convolution in many groups, which take the place of the channels. For each row, pixel p, output o and group g:

       depthwise            out[p][o][g] = bias[o][g] + sum over runs r and taps k of in[r][p + k][g] * w[o][r][k][g]
       depthwise_weights    w[o][r][k][g] += sum over p of in[r][p + k][g] * out[p][o][g] */
typedef struct {
    int64_t samples, rows, pixels, groups, outputs;
    group_form form;
    int64_t first_group; /* of out, in the whole convolution */
    /* Of in and out: the work type, or for f32 with no repeats and at least a vector of groups, f16 or bf16. */
    dnnb_dtype type;
    pixel_cube in, out;
    const tap_run *runs;
    int64_t run_count;
    void *weights;
    const void *bias; /* or NULL */
    int64_t output_stride, output_stride_in_weights, output_stride_in_bias, tap_stride;

    /* If in and out are far from the core: the offset of the last row of in that a row of out reads, and how many rows
       up to that one no earlier row of out has read. Otherwise no rows. */
    int64_t last_row, fresh_rows, in_row_step;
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

typedef enum {
    POOL_MAX,
    POOL_MAX_OF_MAXIMA, /* x's elements have indices of their own, from an earlier step */
    POOL_AVERAGE,
    POOL_MAX_GRADIENT,
    POOL_AVERAGE_GRADIENT
} pooling_step;

enum { MAX_POOLED_STRIDE = 4 };
enum { POOLED_SAMPLE, POOLED_CHANNEL, POOLED_SPACE, POOLED_AXES = POOLED_SPACE + DNNB_MAX_SPATIAL_RANK };

typedef struct {
    void *data;
    dnnb_dtype type;
    int64_t strides[POOLED_AXES];
} pooled_array;

/* Some outputs and their windows. A gradient is read from y, and goes to x.

   pool        Channels are contiguous. x and y have the work type or, if that is f32, f16 or bf16. Indices may be NULL,
               and are s32, s64 or of the work type. Gradients are added only to the work type.
   pool_rows   x's rows are contiguous. The gradient of an average is added to the work type, from any type.
               With wide windows, forward's x has pool's types, and its results have the work type.
               Otherwise x has the work type, the results have pool's types and contiguous rows, and row_stride is at
               most MAX_POOLED_STRIDE.
   scatter     The gradient of a maximum, straight to its index, with any strides and types in y and the indices. x's
               offsets are from 0 to below 2^31. It has the work type or, if that is f32, may have y's. */
typedef struct {
    int64_t dims[POOLED_AXES];                        /* of y */
    const pooling_span *spans[DNNB_MAX_SPATIAL_RANK]; /* for each of its positions */
    int64_t dilation[DNNB_MAX_SPATIAL_RANK];
    int64_t origin[DNNB_MAX_SPATIAL_RANK], sizes[DNNB_MAX_SPATIAL_RANK]; /* where x lies in the image that is indexed */
    int64_t divisor;                                                     /* in place of the spans' count, unless 0 */
    int64_t x_width, row_stride; /* the second is from one window of a row to the next */
    range whole_windows;         /* the outputs of a row whose taps all lie in x */
    bool has_wide_windows;       /* which have no dilation, and share at most one column with a neighbour */
    bool overwrites;             /* x with gradients, since no two windows share a tap. Otherwise they are added. */
    pooled_array x, y, indices;

    /* Of the work type, and with x's strides. For POOL_MAX_OF_MAXIMA, x's indices. For scatter, room for the unrounded
       sums if it adds to halves, which must start as zeros. For pool_rows's gradient, room for a row and a vector. */
    void *beside_x;
} pooling_block;

struct pixel_kernels {
    void (*depthwise)(const depthwise_block *block);
    void (*depthwise_weights)(const depthwise_block *block);
    void (*winograd)(const winograd_row *row, winograd_step step);
    void (*pool)(const pooling_block *block, pooling_step step);
    void (*pool_rows)(const pooling_block *block, pooling_step step);
    /* order has the axes as they lie in y, outermost first, and starts with those of size 1. */
    void (*scatter)(const pooling_block *block, const int *order);
};

#endif
