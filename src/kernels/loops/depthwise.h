/* Depthwise convolution. A tile of sums stays in registers, and each factor that is loaded serves several of them.
   Where a tile runs past the last pixel, term or output, it repeats that one and drops the sum. */
#ifndef DNNB_KERNELS_LOOPS_DEPTHWISE_H
#define DNNB_KERNELS_LOOPS_DEPTHWISE_H

#include "kernels/vec.h"
#include "support/memory.h"

enum {
    /* The tiles: pixels by vectors of groups, or by outputs; and terms by one vector, or by outputs. */
    TILE_PIXELS = 6,
    TILE_VECTORS = 2,
    TILE_TERMS = 9,
    TILE_OUTPUTS = 4,
    BESIDE_OUTPUTS = 3,
    /* The weights' sums go to memory after this many pixels. More at once would overrun the prefetchers. */
    SUMMED_PIXELS = 16
};

/* Where the block's next pixels lie in its two sides. */
typedef struct {
    int64_t in[SUMMED_PIXELS], out[SUMMED_PIXELS];
    int count;
    int64_t sample, row, pixel; /* the one after them */
} pixel_list;

INLINE bool list_pixels(const depthwise_block *block, int most, pixel_list *list)
{
    for (list->count = 0; list->count < most && list->sample < block->samples; list->count++) {
        const pixel_cube in = block->in, out = block->out;
        list->in[list->count] =
            list->sample * in.sample_stride + list->row * in.row_stride + list->pixel * in.pixel_stride;
        list->out[list->count] =
            list->sample * out.sample_stride + list->row * out.row_stride + list->pixel * out.pixel_stride;
        if (++list->pixel < block->pixels)
            continue;
        list->pixel = 0;
        if (++list->row < block->rows)
            continue;
        list->row = 0;
        list->sample++;
    }
    return list->count > 0;
}

/* The second side of a tile: so many vectors of groups, or so many outputs of one vector. */
typedef struct {
    int count;
    bool is_outputs;
    int64_t group, lanes, output;
} tile_width;

INLINE int64_t offset_along(const depthwise_block *block, tile_width width, int j, int64_t output_stride)
{
    if (width.is_outputs)
        return width.group + min(width.output + j, block->outputs - 1) * output_stride;
    return width.group + (int64_t)j * LANES + width.output * output_stride;
}

INLINE bool is_within(const depthwise_block *block, tile_width width, int j)
{
    return !width.is_outputs || width.output + j < block->outputs;
}

INLINE void sum_pixels(const depthwise_block *block, const pixel_list *list, int pixels, tile_width width)
{
    const real *in[TILE_PIXELS], *weights[TILE_OUTPUTS];
    vec sums[TILE_PIXELS][TILE_OUTPUTS] = {{{0}}};
    UNROLL
    for (int p = 0; p < pixels; p++)
        in[p] = (const real *)block->in.data + list->in[min(p, list->count - 1)] + width.group;
    UNROLL
    for (int j = 0; j < width.count; j++)
        weights[j] = (const real *)block->weights + offset_along(block, width, j, block->output_stride_in_weights);
    for (const depthwise_term *term = block->terms; term < block->terms + block->term_count; term++) {
        UNROLL
        for (int64_t j = 0; j < width.count; j++) {
            const vec weight = vload_some(weights[j] + term->in_weights, width.lanes);
            UNROLL
            for (int p = 0; p < pixels; p++)
                sums[p][j] = vfma(vload_some(in[p] + term->in_pixel + (width.is_outputs ? 0 : j * LANES), width.lanes),
                                  weight, sums[p][j]);
        }
    }
    UNROLL
    for (int p = 0; p < pixels; p++) {
        UNROLL
        for (int j = 0; j < width.count; j++)
            if (p < list->count && is_within(block, width, j))
                vstore_some((real *)block->out.data + list->out[p] +
                                offset_along(block, width, j, block->output_stride),
                            sums[p][j], width.lanes);
    }
}

INLINE void sum_terms(const depthwise_block *block, const pixel_list *list, int64_t first, int terms, tile_width width)
{
    const real *in[TILE_TERMS], *out[TILE_OUTPUTS];
    vec sums[TILE_TERMS][TILE_OUTPUTS] = {{{0}}};
    UNROLL
    for (int t = 0; t < terms; t++)
        in[t] =
            (const real *)block->in.data + block->terms[min(first + t, block->term_count - 1)].in_pixel + width.group;
    UNROLL
    for (int j = 0; j < width.count; j++)
        out[j] = (const real *)block->out.data + offset_along(block, width, j, block->output_stride);
    for (int p = 0; p < list->count; p++) {
        UNROLL
        for (int j = 0; j < width.count; j++) {
            const vec gradient = vload_some(out[j] + list->out[p], width.lanes);
            UNROLL
            for (int t = 0; t < terms; t++)
                sums[t][j] = vfma(vload_some(in[t] + list->in[p], width.lanes), gradient, sums[t][j]);
        }
    }
    UNROLL
    for (int t = 0; t < terms; t++) {
        UNROLL
        for (int j = 0; j < width.count; j++)
            if (first + t < block->term_count && is_within(block, width, j)) {
                real *weights = (real *)block->weights + block->terms[first + t].in_weights +
                                offset_along(block, width, j, block->output_stride_in_weights);
                vstore_some(weights, vload_some(weights, width.lanes) + sums[t][j], width.lanes);
            }
    }
}

/* A tile's share of the pixels that come after the list's. */
INLINE void prefetch_share(const depthwise_block *block, pixel_cube side, int64_t first, int64_t pixels,
                           tile_width width)
{
    const int64_t each = side.pixel_stride > block->groups ? 2 * pixels : pixels; /* for each group */
    const uintptr_t start =
        (uintptr_t)side.data + (uintptr_t)((first + pixels * side.pixel_stride + width.group * each) * REAL_BYTES);
    for (int64_t byte = 0; byte < each * width.count * VEC_BYTES; byte += CACHE_LINE)
        prefetch(start + (uintptr_t)byte);
}

/* In the order of memory. One load serves all the taps, so the processor cannot tell where it will go next. */
INLINE void prefetch_next_pixels(const depthwise_block *block, const pixel_list *list, int pixels, tile_width width)
{
    if (block->fresh_rows > 0)
        prefetch_share(block, block->out, list->out[0], pixels, width);
    for (int64_t row = 0; row < block->fresh_rows; row++)
        prefetch_share(block, block->in, list->in[0] + block->last_term - row * block->in_row_step, pixels, width);
}

INLINE void sum_tiles(const depthwise_block *block, const pixel_list *list, bool of_weights, tile_width width)
{
    const int height = width.is_outputs ? BESIDE_OUTPUTS : of_weights ? TILE_TERMS : TILE_PIXELS;
    if (!width.is_outputs)
        prefetch_next_pixels(block, list, of_weights ? SUMMED_PIXELS : TILE_PIXELS, width);
    if (!of_weights)
        sum_pixels(block, list, height, width);
    for (int64_t first = 0; of_weights && first < block->term_count; first += height)
        sum_terms(block, list, first, height, width);
}

INLINE void sum_block(const depthwise_block *given, bool of_weights, bool by_outputs)
{
    const depthwise_block block = *given; /* a copy, which no store can be suspected of changing */
    const int vectors = of_weights || by_outputs ? 1 : TILE_VECTORS, outputs = by_outputs ? TILE_OUTPUTS : 1;
    pixel_list list;
    list.sample = list.row = list.pixel = 0;
    while (list_pixels(&block, of_weights ? SUMMED_PIXELS : by_outputs ? BESIDE_OUTPUTS : TILE_PIXELS, &list))
        for (int64_t output = 0; output < block.outputs; output += outputs) {
            int64_t group = 0;
            for (; group + (int64_t)vectors * LANES <= block.groups; group += (int64_t)vectors * LANES)
                sum_tiles(&block, &list, of_weights, (tile_width){vectors * outputs, by_outputs, group, LANES, output});
            for (; group < block.groups; group += LANES)
                sum_tiles(&block, &list, of_weights,
                          (tile_width){outputs, by_outputs, group, min(LANES, block.groups - group), output});
        }
}

static void depthwise(const depthwise_block *block)
{
    if (block->outputs > TILE_OUTPUTS / 2)
        sum_block(block, false, true);
    else
        sum_block(block, false, false);
}

static void depthwise_weights(const depthwise_block *block)
{
    if (block->outputs > TILE_OUTPUTS / 2)
        sum_block(block, true, true);
    else
        sum_block(block, true, false);
}

#endif
