/* Packed weights as f32. Their values are made in registers, an input of a panel at a time, and then either stored or
   multiplied by a few rows. */
#ifndef DNNB_KERNELS_LOOPS_WEIGHT_VALUES_H
#define DNNB_KERNELS_LOOPS_WEIGHT_VALUES_H

#include "kernels/loops/weight_panels.h"

/* With more rows, the sums and a group's scales and zero points would not fit the registers. */
enum { WEIGHT_TILE_ROWS = 4 };

/* One panel, and the group that is being read. */
typedef struct {
    const packed_weights *of;
    int64_t output;
    const char *words;
    vec scales[NR_VECTORS], zero_points[NR_VECTORS]; /* for borrowed weights, the offsets */

    /* Where borrowed codes lie: each vector's bytes at the first input, and its nibble in them. */
    const uint8_t *bytes[NR_VECTORS];
    vbits shifts[NR_VECTORS];
    int64_t input_stride;
} panel_reader;

/* Borrowed weights have no spare outputs, so a panel repeats their last vector. */
INLINE int64_t borrowed_output(const panel_reader *panel, int64_t v)
{
    return min(panel->output + v * LANES, panel->of->outputs - LANES);
}

INLINE void open_panel(weight_format format, const packed_weights *of, int64_t output, panel_reader *panel)
{
    *panel = (panel_reader){.of = of, .output = output};
    if (format != WEIGHTS_BORROWED) {
        panel->words = words_at((weights_corner){of, output, 0}, NR);
        return;
    }
    const int64_t half = of->borrowed_width / 2;
    panel->input_stride = half;
    EACH_VECTOR (v) {
        const int64_t at = borrowed_output(panel, v), into_block = at & (2 * half - 1);
        panel->bytes[v] = (const uint8_t *)of->words + (at - into_block) / 2 * of->inputs + (into_block & (half - 1));
        panel->shifts[v] = (vbits){0} + (into_block < half ? 0 : 4);
    }
}

#define ALTERNATE_LANE(lane, first) (2 * (lane) + (first))

INLINE void open_borrowed_group(panel_reader *panel, int64_t group)
{
    enum { GROUPS_AHEAD = 8 }; /* a group's scales are a row of all the outputs away from the next one's */
    const group_values values = panel->of->scales;
    const int64_t row_bytes = 2 * panel->of->outputs * dtype_bytes(values.type);
    EACH_VECTOR (v) {
        const char *from =
            element_at(values.type, (char *)values.data + group * row_bytes, 2 * borrowed_output(panel, v));
        prefetch((uintptr_t)from + (uintptr_t)(GROUPS_AHEAD * row_bytes));
        vec pairs[2];
        read_values(values.type, from, 2, pairs);
        panel->scales[v] = VSHUFFLE(pairs[0], pairs[1], ALL_LANES(ALTERNATE_LANE, 0));
        panel->zero_points[v] = VSHUFFLE(pairs[0], pairs[1], ALL_LANES(ALTERNATE_LANE, 1));
    }
}

INLINE void open_group(weight_format format, panel_reader *panel, int64_t group)
{
    const packed_weights *of = panel->of;
    if (format == WEIGHTS_BORROWED) {
        open_borrowed_group(panel, group);
        return;
    }
    read_group_values(of, of->scales, panel->output, group, panel->scales);
    if (of->zero_points.data) {
        read_group_values(of, of->zero_points, panel->output, group, panel->zero_points);
    } else {
        EACH_VECTOR (v)
            panel->zero_points[v] = vsplat((real)middle_code(format));
    }
}

/* The low four bits of each lane, plus a constant. */
INLINE vec low_nibbles(vbits lanes, real addend)
{
#ifdef vlookup
    return vlookup(vcount(addend), lanes);
#else
    const vec nibbles = __builtin_convertvector((vmask)(lanes & 0xf), vec);
    return addend == 0 ? nibbles : nibbles + addend;
#endif
}

/* One vector of the weights of input number `at` in a row of words. */
INLINE vec read_weights(weight_format format, const panel_reader *panel, int64_t row, int64_t at, int64_t v)
{
    if (format == WEIGHTS_BORROWED) {
        const vbits codes = (vbits)vload_u8(panel->bytes[v] + row * panel->input_stride) >> panel->shifts[v];
        return vfma(low_nibbles(codes, -(real)middle_code(format)), panel->scales[v], panel->zero_points[v]);
    }
    const void *from = panel->words + (row * NR + v * LANES) * word_bytes_of(format);
    if (format == WEIGHTS_F16)
        return vload_f16(from);
    const vec words = vload(from);
    if (!has_codes(format))
        return format == WEIGHTS_BF16 ? bf16_of_pair(words, at) : words;
    const vbits shifted = (vbits)words >> code_shift(at);
    const vec codes =
        format == WEIGHTS_4_BITS ? low_nibbles(shifted, 0) : __builtin_convertvector((vmask)(shifted & 0xff), vec);
    return (codes - panel->zero_points[v]) * panel->scales[v];
}

INLINE void prefetch_words(weight_format format, const panel_reader *panel, int64_t row)
{
    if (format == WEIGHTS_BORROWED) {
        prefetch_ahead(panel->bytes[0] + row * panel->input_stride, 1, WEIGHTS_AHEAD);
        return;
    }
    const int64_t row_bytes = NR * word_bytes_of(format);
    prefetch_ahead(panel->words + row * row_bytes, row_bytes, WEIGHTS_AHEAD);
}

/* What becomes of the values. With a height of 0, they are stored in `to`. Otherwise so many rows of a multiply them.
   The height and the format are constants. */
typedef struct {
    weight_format format;
    int height;
    plane to;
    const real *a[WEIGHT_TILE_ROWS];
    int64_t a_step;
    vec sums[WEIGHT_TILE_ROWS][NR_VECTORS];
} value_use;

/* term counts from the first input that is read. */
INLINE void use_input(value_use *use, const panel_reader *panel, int64_t row, int64_t at, int64_t term)
{
    vec values[NR_VECTORS];
    EACH_VECTOR (v)
        values[v] = read_weights(use->format, panel, row, at, v);
    if (use->height == 0) {
        EACH_VECTOR (v)
            vstore((real *)use->to.data + term * use->to.stride + v * LANES, values[v]);
    }
    UNROLL
    for (int i = 0; i < use->height; i++) {
        const vec factor = vsplat(use->a[i][term * use->a_step]);
        EACH_VECTOR (v)
            use->sums[i][v] = vfma_in_place(factor, values[v], use->sums[i][v]);
    }
}

INLINE void use_panel(value_use *use, weights_corner corner, int64_t terms)
{
    const weight_format format = use->format;
    const int64_t in_word = weights_in_word(format), end = corner.input + terms;
    panel_reader panel;
    open_panel(format, corner.of, corner.output, &panel);
    int64_t group = has_codes(format) ? corner.input / corner.of->group : 0;
    for (int64_t input = corner.input; input < end; group++) {
        const int64_t stop = has_codes(format) ? min(end, (group + 1) * corner.of->group) : end;
        if (has_codes(format))
            open_group(format, &panel, group);
        while (input < stop) {
            const int64_t row = (int64_t)((uint64_t)input / (uint64_t)in_word), at = input - row * in_word;
            if (at > 0 || input + in_word > stop) {
                use_input(use, &panel, row, at, input++ - corner.input);
                continue;
            }
            prefetch_words(format, &panel, row);
            UNROLL
            for (int64_t i = 0; i < in_word; i++)
                use_input(use, &panel, row, i, input - corner.input + i);
            input += in_word;
        }
    }
}

/* Calls the function with the format as a constant first argument. */
#define WITH_FORMAT(format, function, ...)                                 \
    switch (format) {                                                      \
    case WEIGHTS_F32: function(WEIGHTS_F32, __VA_ARGS__); break;           \
    case WEIGHTS_F16: function(WEIGHTS_F16, __VA_ARGS__); break;           \
    case WEIGHTS_BF16: function(WEIGHTS_BF16, __VA_ARGS__); break;         \
    case WEIGHTS_8_BITS: function(WEIGHTS_8_BITS, __VA_ARGS__); break;     \
    case WEIGHTS_4_BITS: function(WEIGHTS_4_BITS, __VA_ARGS__); break;     \
    case WEIGHTS_BORROWED: function(WEIGHTS_BORROWED, __VA_ARGS__); break; \
    }

INLINE void expand_as(weight_format format, weights_corner from, int64_t terms, plane to)
{
    use_panel(&(value_use){.format = format, .to = to}, from, terms);
}

static void expand_weights(weights_corner from, int64_t terms,
                           plane to){WITH_FORMAT(from.of->format, expand_as, from, terms, to)}

/* A tile with fewer rows repeats its last one, and drops the copies. */
INLINE void multiply_tile_as(weight_format format, int height, const block_product *block, weights_corner b,
                             int64_t row, vec (*sums)[NR_VECTORS])
{
    value_use use = {.format = format, .height = height, .a_step = block->a.column_stride};
    UNROLL
    for (int i = 0; i < height; i++)
        use.a[i] = (const real *)block->a.data + min(row + i, block->m - 1) * block->a.row_stride;
    use_panel(&use, b, block->k);
    EACH_SUM (height, NR_VECTORS)
        sums[i][v] = use.sums[i][v];
}

static void multiply_weights(const block_product *block, weights_corner b)
{
    for (int64_t column = 0; column < block->n; column += NR, b.output += NR)
        for (int64_t row = 0; row < block->m; row += WEIGHT_TILE_ROWS) {
            const int64_t height = min(WEIGHT_TILE_ROWS, block->m - row);
            vec sums[WEIGHT_TILE_ROWS][NR_VECTORS];
            if (height == 1)
                WITH_FORMAT(b.of->format, multiply_tile_as, 1, block, b, row, sums)
            else if (height == 2)
                WITH_FORMAT(b.of->format, multiply_tile_as, 2, block, b, row, sums)
            else
                WITH_FORMAT(b.of->format, multiply_tile_as, WEIGHT_TILE_ROWS, block, b, row, sums)
            finish_panel(block, row, column, height, sums[0]);
        }
}

#endif
