/* Depthwise convolution. A tile is one vector of groups of some neighbouring pixels of out, and stays in registers. A
   run of taps slides over its row of inputs, so that each input is loaded once for all those taps. An input in the
   padding is skipped by a branch, and so is never multiplied. */
#ifndef DNNB_KERNELS_LOOPS_DEPTHWISE_H
#define DNNB_KERNELS_LOOPS_DEPTHWISE_H

#include "kernels/loops/element.h"
#include "kernels/pixels.h"
#include "support/memory.h"

enum {
    TILE_PIXELS = VEC_REGISTERS / 2,
    /* The weights' sums go to memory after each tile, so that pass has long tiles even if they do not fit the
       registers. */
    GRADIENT_PIXELS = 16
};

typedef struct {
    dnnb_dtype type;
    int64_t lanes;
    bool is_picking; /* whether the lanes pick their inputs from the first few */
    int64_t in_lanes;
    vmask picks;
    int64_t first, pixels;
    int64_t repeated; /* lanes that the tile before this one had too */
    const void *in;   /* where the row starts */
    void *out;
    real *weights;
    const real *bias;
} pixel_tile;

/* The inputs of one run that a tile meets, numbered from its first pixel. */
typedef struct {
    uint32_t present; /* a bit for each that is not padding */
    int64_t end;
    const char *next;
    int64_t step; /* in bytes */
} input_row;

INLINE input_row inputs_of(const depthwise_block *block, const pixel_tile *tile, const tap_run *run, int64_t most)
{
    const int64_t begin = max(run->inputs.begin - tile->first, 0), end = min(run->inputs.end - tile->first, most);
    if (begin >= end)
        return (input_row){0};
    const int64_t skipped = tile->first + begin - run->inputs.begin;
    return (input_row){.present = (1U << end) - (1U << begin),
                       .end = end,
                       .next = element_at(tile->type, tile->in, run->in_pixel + skipped * block->in.pixel_stride),
                       .step = block->in.pixel_stride * dtype_bytes(tile->type)};
}

INLINE bool has_input(const input_row *row, int64_t number)
{
    return __builtin_expect((row->present & 1U << number) != 0, true);
}

INLINE vec next_input(const pixel_tile *tile, input_row *row)
{
    const vec value = tile->is_picking ? vpermute(vload_n((const real *)row->next, tile->in_lanes), tile->picks)
                                       : get_lanes(tile->type, row->next, 1, tile->lanes);
    row->next += row->step;
    return value;
}

INLINE void *out_pixel(const depthwise_block *block, const pixel_tile *tile, int64_t pixel)
{
    return element_at(tile->type, tile->out, pixel * block->out.pixel_stride);
}

INLINE void add_input(int number, vec input, int taps, const vec *weights, vec *sums)
{
    UNROLL
    for (int k = 0; k < taps; k++)
        if (number - k >= 0 && number - k < TILE_PIXELS)
            sums[number - k] = vfma_in_place(input, weights[k], sums[number - k]);
}

INLINE void add_run(const depthwise_block *block, const pixel_tile *tile, const tap_run *run, int taps, vec *sums)
{
    input_row row = inputs_of(block, tile, run, tile->pixels + taps - 1);
    vec weights[MAX_RUN_TAPS];
    UNROLL
    for (int k = 0; k < taps; k++)
        weights[k] = vload_some(tile->weights + run->in_weights + k * block->tap_stride, tile->lanes);
    UNROLL
    for (int i = 0; i < TILE_PIXELS; i++)
        if (has_input(&row, i))
            add_input(i, next_input(tile, &row), taps, weights, sums);
        else if (i >= row.end)
            return;
    UNROLL
    for (int i = TILE_PIXELS; i < TILE_PIXELS + taps - 1; i++)
        if (has_input(&row, i))
            add_input(i, next_input(tile, &row), taps, weights, sums);
}

/* Moves each value on by one lane within its group. */
INLINE void take_turn(const depthwise_block *block, vec *values, int count)
{
    const signed_word within = (signed_word)block->form.turns - 1;
    const vmask from = (vlanes() & ~within) | ((vlanes() - 1) & within);
    UNROLL
    for (int i = 0; i < count; i++)
        values[i] = vpermute(values[i], from);
}

INLINE void convolve_tile(const depthwise_block *block, pixel_tile *tile)
{
    const vec bias = tile->bias ? vload_some(tile->bias, tile->lanes) : vsplat(0);
    vec sums[TILE_PIXELS];
    UNROLL
    for (int p = 0; p < TILE_PIXELS; p++)
        sums[p] = bias;
    for (int64_t turn = 0; turn < block->form.turns; turn++, tile->weights += block->output_stride_in_weights) {
        for (const tap_run *run = block->runs; run < block->runs + block->run_count; run++)
            switch (run->taps) {
            case 1: add_run(block, tile, run, 1, sums); break;
            case 2: add_run(block, tile, run, 2, sums); break;
            case 3: add_run(block, tile, run, 3, sums); break;
            case 4: add_run(block, tile, run, 4, sums); break;
            default: add_run(block, tile, run, MAX_RUN_TAPS, sums); break;
            }
        if (block->form.turns > 1)
            take_turn(block, sums, TILE_PIXELS);
    }
    char *out = tile->out;
    int64_t step = block->out.pixel_stride * dtype_bytes(tile->type);
    UNROLL
    for (int p = 0; p < TILE_PIXELS; p++, out += step) {
        if (p == tile->pixels)
            return;
        __asm__("" : "+r"(out), "+r"(step)); /* or GCC keeps every pixel's offset, on the stack */
        put_contiguous(tile->type, out, tile->lanes, sums[p]);
    }
}

/* In a short run each tap has two sums, so that fewer multiply-adds wait for each other. */
INLINE void add_to_weights(const depthwise_block *block, const pixel_tile *tile, const tap_run *run, int taps,
                           const vec *gradients, const vec *last_gradients)
{
    input_row row = inputs_of(block, tile, run, tile->pixels + taps - 1);
    const uint32_t past_the_pixels = row.present >> tile->pixels;
    row.end = min(row.end, tile->pixels);
    row.present &= (1U << tile->pixels) - 1;
    const int chains = taps < MAX_RUN_TAPS ? 2 : 1;
    vec sums[MAX_RUN_TAPS][2] = {{{0}}};
    UNROLL
    for (int i = 0; i < GRADIENT_PIXELS; i++)
        if (has_input(&row, i)) {
            const vec input = next_input(tile, &row);
            UNROLL
            for (int k = 0; k < taps; k++)
                if (k <= i)
                    sums[k][i % chains] = vfma(input, gradients[i - k], sums[k][i % chains]);
        } else if (i >= row.end) {
            break;
        }
    row.present = past_the_pixels;
    UNROLL
    for (int i = 0; i < taps - 1; i++)
        if (has_input(&row, i)) {
            const vec input = next_input(tile, &row);
            UNROLL
            for (int k = i + 1; k < taps; k++)
                if (k - i <= tile->pixels)
                    sums[k][i % chains] = vfma(input, last_gradients[k - i - 1], sums[k][i % chains]);
        }
    UNROLL
    for (int k = 0; k < taps; k++) {
        real *total = tile->weights + run->in_weights + k * block->tap_stride;
        const vec sum = vselect(vfirst(tile->repeated), vsplat(0), chains == 2 ? sums[k][0] + sums[k][1] : sums[k][0]);
        vstore_some(total, vload_some(total, tile->lanes) + sum, tile->lanes);
    }
}

INLINE void correlate_tile(const depthwise_block *block, pixel_tile *tile)
{
    vec gradients[GRADIENT_PIXELS], last_gradients[MAX_RUN_TAPS - 1]; /* the second runs backwards */
    UNROLL
    for (int p = 0; p < GRADIENT_PIXELS; p++)
        gradients[p] = p < tile->pixels ? get_lanes(tile->type, out_pixel(block, tile, p), 1, tile->lanes) : vsplat(0);
    UNROLL
    for (int p = 0; p < MAX_RUN_TAPS - 1; p++)
        last_gradients[p] = get_lanes(tile->type, out_pixel(block, tile, max(tile->pixels - 1 - p, 0)), 1, tile->lanes);
    for (int64_t turn = 0; turn < block->form.turns; turn++, tile->weights += block->output_stride_in_weights) {
        for (const tap_run *run = block->runs; run < block->runs + block->run_count; run++)
            switch (run->taps) {
            case 1: add_to_weights(block, tile, run, 1, gradients, last_gradients); break;
            case 2: add_to_weights(block, tile, run, 2, gradients, last_gradients); break;
            case 3: add_to_weights(block, tile, run, 3, gradients, last_gradients); break;
            case 4: add_to_weights(block, tile, run, 4, gradients, last_gradients); break;
            default: add_to_weights(block, tile, run, MAX_RUN_TAPS, gradients, last_gradients); break;
            }
        if (block->form.turns > 1) {
            take_turn(block, gradients, GRADIENT_PIXELS);
            take_turn(block, last_gradients, MAX_RUN_TAPS - 1);
        }
    }
}

/* A tile's share of the same pixels of a later row, in the order of memory. */
INLINE void prefetch_share(const pixel_tile *tile, const void *row, int64_t offset, int64_t pixel_stride, int64_t group,
                           int64_t groups)
{
    const int64_t bytes = dtype_bytes(tile->type), each = (pixel_stride > groups ? 2 : 1) * tile->pixels * bytes;
    const uintptr_t start = (uintptr_t)row + (uintptr_t)(offset * bytes + group * each);
    for (int64_t byte = 0; byte < each * LANES; byte += CACHE_LINE)
        prefetch(start + (uintptr_t)byte);
}

/* Finds the input of each lane of a tile that starts at this group, and returns the first. */
INLINE int64_t pick_inputs(const depthwise_block *block, int64_t group, pixel_tile *tile)
{
    if (block->form.repeats == 1) { /* the divisions below would take as long as a small window's tile */
        tile->picks = vlanes();
        tile->in_lanes = tile->lanes;
        return group;
    }
    const int64_t turns = block->form.turns, sharing = turns * block->form.repeats, period = min(sharing, LANES);
    const int64_t position = block->first_group % sharing + group, left = min(sharing - position % sharing, LANES);
    const vec lanes = __builtin_convertvector(vlanes() + (signed_word)(period - left), vec);
    const vmask squares = __builtin_convertvector(lanes / (real)period, vmask);
    tile->picks = squares * (signed_word)turns + (vlanes() & (signed_word)(turns - 1));
    tile->in_lanes = ((tile->lanes - 1 + period - left) / period + 1) * turns;
    return position / sharing * turns;
}

/* Some pixels of one row, in all groups. A last vector that would not be whole starts earlier instead. */
INLINE void run_tiles(const depthwise_block *block, bool of_weights, pixel_tile tile)
{
    const void *in = tile.in, *out = tile.out;
    for (int64_t next = 0; next < block->groups; next += LANES) {
        const int64_t group = min(next, block->groups - tile.lanes);
        if (block->fresh_rows > 0)
            prefetch_share(&tile, out, block->out.row_stride, block->groups, next, block->groups);
        for (int64_t row = 0; row < block->fresh_rows; row++)
            prefetch_share(&tile, in,
                           block->last_row + block->in.row_stride - row * block->in_row_step +
                               tile.first * block->in.pixel_stride,
                           block->in.pixel_stride, next, block->groups);
        tile.repeated = next - group;
        tile.in = element_at(tile.type, in, tile.is_picking ? pick_inputs(block, group, &tile) : group);
        for (int64_t output = 0; output < block->outputs; output++) {
            tile.out = element_at(tile.type, out, output * block->output_stride + group);
            tile.weights = (real *)block->weights + output * block->output_stride_in_weights + group;
            tile.bias = block->bias ? (const real *)block->bias + output * block->output_stride_in_bias + group : NULL;
            if (of_weights)
                correlate_tile(block, &tile);
            else
                convolve_tile(block, &tile);
        }
    }
}

/* The last two kinds may have fewer lanes than LANES. */
typedef enum { WHOLE_VECTORS, SHORT_VECTORS, PICKED_VECTORS } vector_kind;

INLINE void run_rows(const depthwise_block *given, bool of_weights, dnnb_dtype type, vector_kind kind)
{
    const depthwise_block block = *given; /* a copy, which no store can be suspected of changing */
    const pixel_cube in = block.in, out = block.out;
    const int64_t each = even_piece(block.pixels, of_weights ? GRADIENT_PIXELS : TILE_PIXELS, 1);
    for (int64_t sample = 0; sample < block.samples; sample++)
        for (int64_t row = 0; row < block.rows; row++)
            for (int64_t first = 0; first < block.pixels; first += each) {
                const int64_t in_out = sample * out.sample_stride + row * out.row_stride + first * out.pixel_stride;
                run_tiles(&block, of_weights,
                          (pixel_tile){.type = type,
                                       .lanes = kind == WHOLE_VECTORS ? LANES : min(block.groups, LANES),
                                       .is_picking = kind == PICKED_VECTORS,
                                       .first = first,
                                       .pixels = min(each, block.pixels - first),
                                       .in = element_at(type, in.data, sample * in.sample_stride + row * in.row_stride),
                                       .out = element_at(type, out.data, in_out)});
            }
}

/* Short vectors repay code of their own only where a vector has the most lanes, and so is most often short. */
INLINE void run_block(const depthwise_block *block, bool of_weights)
{
    if (CONVERTS_HALVES && block->type == DNNB_BF16)
        run_rows(block, of_weights, DNNB_BF16, WHOLE_VECTORS);
    else if (CONVERTS_HALVES && block->type == DNNB_F16)
        run_rows(block, of_weights, DNNB_F16, WHOLE_VECTORS);
    else if (block->groups >= LANES && block->form.repeats == 1)
        run_rows(block, of_weights, WORK_TYPE, WHOLE_VECTORS);
    else if (VEC_BYTES == CACHE_LINE && WORK_TYPE == DNNB_F32 && !of_weights && block->form.repeats == 1)
        run_rows(block, of_weights, WORK_TYPE, SHORT_VECTORS);
    else
        run_rows(block, of_weights, WORK_TYPE, PICKED_VECTORS);
}

/* Whether each output is its own group's single input times a weight, in whole vectors. Such a block has nothing to
   keep in registers, and is taken in the order of memory. */
INLINE bool only_scales(const depthwise_block *block)
{
    return block->run_count == 1 && block->runs->taps == 1 && length(block->runs->inputs) == block->pixels &&
           block->outputs == 1 && block->form.turns * block->form.repeats == 1 && block->groups >= LANES;
}

INLINE void scale_vector(dnnb_dtype type, const void *in, const real *weights, const real *bias, void *out,
                         int64_t group)
{
    const vec input = get_lanes(type, element_at(type, in, group), 1, LANES);
    const vec sum = vfma(input, vload(weights + group), bias ? vload(bias + group) : vsplat(0));
    put_contiguous(type, element_at(type, out, group), LANES, sum);
}

INLINE void scale_row(const depthwise_block *block, dnnb_dtype type, const real *bias, const void *in, void *out)
{
    const real *weights = (const real *)block->weights + block->runs->in_weights;
    const int64_t last = block->groups - LANES, in_step = block->in.pixel_stride, out_step = block->out.pixel_stride;
    for (int64_t pixel = 0, pixels = block->pixels; pixel < pixels; pixel++) {
        const void *from = element_at(type, in, pixel * in_step);
        void *to = element_at(type, out, pixel * out_step);
        for (int64_t group = 0; group < last; group += LANES)
            scale_vector(type, from, weights, bias, to, group);
        scale_vector(type, from, weights, bias, to, last);
    }
}

INLINE void scale_rows(const depthwise_block *block, dnnb_dtype type)
{
    const pixel_cube in = block->in, out = block->out;
    for (int64_t sample = 0; sample < block->samples; sample++)
        for (int64_t row = 0; row < block->rows; row++) {
            const int64_t in_in = block->runs->in_pixel + sample * in.sample_stride + row * in.row_stride;
            void *to = element_at(type, out.data, sample * out.sample_stride + row * out.row_stride);
            if (block->bias) /* so that each case has its own loop */
                scale_row(block, type, block->bias, element_at(type, in.data, in_in), to);
            else
                scale_row(block, type, NULL, element_at(type, in.data, in_in), to);
        }
}

/* Inlined beside the tiles, its short loop would find its pointers on the stack. */
OUT_OF_LINE void scale_block(const depthwise_block *block)
{
    if (CONVERTS_HALVES && block->type == DNNB_BF16)
        scale_rows(block, DNNB_BF16);
    else if (CONVERTS_HALVES && block->type == DNNB_F16)
        scale_rows(block, DNNB_F16);
    else
        scale_rows(block, WORK_TYPE);
}

static void depthwise(const depthwise_block *block)
{
    if (only_scales(block))
        scale_block(block);
    else
        run_block(block, false);
}

static void depthwise_weights(const depthwise_block *block)
{
    run_block(block, true);
}

#endif
