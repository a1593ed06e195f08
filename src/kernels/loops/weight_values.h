/* Packed weights as f32. Their values are made in registers, an input of a panel at a time, and then either stored or
   multiplied by a few rows. */
#ifndef DNNB_KERNELS_LOOPS_WEIGHT_VALUES_H
#define DNNB_KERNELS_LOOPS_WEIGHT_VALUES_H

#include "kernels/loops/weight_panels.h"

/* With more rows, the sums and a group's scales and zero points would not fit the registers. */
enum { WEIGHT_TILE_ROWS = 4 };

/* Borrowed weights are fastest in blocks of the usual width, which is PyTorch's on the same instruction set. With
   AVX-512 a block is a panel, so two vectors share each load. Otherwise a panel is one nibble of a block's bytes, which
   whole vectors unpack a step at a time. */
#ifdef vlookup
enum { USUAL_BORROWED_WIDTH = NR, BORROWED_STEP = 4 };
#else
enum { USUAL_BORROWED_WIDTH = 2 * NR, BORROWED_STEP = 8 };
typedef int8_t code_bytes __attribute__((vector_size(VEC_BYTES)));
#endif

/* One panel, and the group that is being read. */
typedef struct {
    const packed_weights *of;
    int64_t output;
    const char *start, *words;                       /* of the panel, and of the group */
    vec scales[NR_VECTORS], zero_points[NR_VECTORS]; /* for borrowed weights, the offsets */

    /* Where borrowed codes lie: each vector's bytes at the group's first input, and its nibble in them. */
    const uint8_t *bytes[NR_VECTORS];
    int shifts[NR_VECTORS];
    int64_t input_stride;
    _Alignas(VEC_BYTES) int8_t step_codes[BORROWED_STEP * NR];
} panel_reader;

/* Borrowed weights have no spare outputs, so a panel repeats their last vector. */
INLINE void open_borrowed_group(panel_reader *panel, int64_t group)
{
    const packed_weights *of = panel->of;
    const int64_t half = of->borrowed_width / 2, pair_bytes = 2 * dtype_bytes(of->scale_type);
    panel->input_stride = half;
    EACH_VECTOR (v) {
        const int64_t output = min(panel->output + v * LANES, of->outputs - LANES),
                      into_block = output & (2 * half - 1);
        const int64_t byte =
            (output - into_block) / 2 * of->inputs + group * of->group * half + (into_block & (half - 1));
        panel->bytes[v] = (const uint8_t *)of->data + byte;
        panel->shifts[v] = into_block < half ? 0 : 4;

        const char *from = (const char *)of->borrowed_scales + (group * of->outputs + output) * pair_bytes;
        prefetch((uintptr_t)from + (uintptr_t)(NR * pair_bytes)); /* the next panel's, as groups lie far apart */
        vec pairs[2];
        read_values(of->scale_type, from, 2, pairs);
        panel->scales[v] = valternate(pairs[0], pairs[1], false);
        panel->zero_points[v] = valternate(pairs[0], pairs[1], true);
    }
}

INLINE void open_group(weight_format format, panel_reader *panel, int64_t group)
{
    const packed_weights *of = panel->of;
    if (format == WEIGHTS_BORROWED) {
        open_borrowed_group(panel, group);
        return;
    }
    const char *head = panel->start + group * of->group_bytes;
    panel->words = head + of->head_bytes;
    if (!has_codes(format))
        return;
    prefetch_head(of, head);
    read_values(of->scale_type, head, NR_VECTORS, panel->scales);
    if (of->zero_point_type) {
        read_values(of->zero_point_type, head + zero_points_offset(of), NR_VECTORS, panel->zero_points);
    } else {
        EACH_VECTOR (v)
            panel->zero_points[v] = vsplat((real)middle_code(format));
    }
}

/* codes - zero_points, exactly. Whole zero points spare the conversion, whose ports the shifts need. */
INLINE vec less_zero_points(vbits codes, vec zero_points, bool are_whole)
{
    const vec rounder = vsplat(0x1p23F);
    if (are_whole)
        return (vec)(codes | (vbits)rounder) - (zero_points + rounder);
    return __builtin_convertvector((vmask)codes, vec) - zero_points;
}

/* An input of the open group. */
typedef struct {
    int64_t row, at; /* its row of words, and its place in a word or a usual step */
    int64_t term;    /* counted from the first input that is read */
    bool is_usual;   /* it is part of a usual step */
} input_place;

/* A borrowed vector's codes, less the middle one. */
INLINE vec read_borrowed_codes(const panel_reader *panel, input_place input, int64_t v)
{
    const real middle = (real)middle_code(WEIGHTS_BORROWED);
    const uint8_t *from = panel->bytes[v] + input.row * panel->input_stride;
#ifdef vlookup
    if (!input.is_usual)
        return vlookup(vcount(-middle), (vbits)vload_u8(from) >> panel->shifts[v]);
    from = panel->bytes[0] + input.row * NR / 2 + v * LANES % (NR / 2);
    return vlookup(vcount(-middle), (vbits)vload_u8(from) >> v * LANES / (NR / 2) * 4);
#else
    if (!input.is_usual)
        return less_zero_points((vbits)vload_u8(from) >> panel->shifts[v] & 0xf, vsplat(middle), true);
    return __builtin_convertvector(vload_s8(panel->step_codes + input.at * NR + v * LANES), vec);
#endif
}

INLINE vec read_weights(weight_format format, const panel_reader *panel, input_place input, int64_t v)
{
    if (format == WEIGHTS_BORROWED)
        return vfma(read_borrowed_codes(panel, input, v), panel->scales[v], panel->zero_points[v]);
    const void *from = panel->words + (input.row * NR + v * LANES) * word_bytes_of(format);
    if (format == WEIGHTS_F16)
        return vload_f16(from);
    const vec words = vload(from);
    if (!has_codes(format))
        return format == WEIGHTS_BF16 ? bf16_of_pair(words, input.at) : words;
    const vbits codes = (vbits)words >> code_shift(input.at) & ((1U << code_bits(format)) - 1);
    return less_zero_points(codes, panel->zero_points[v], input.is_usual) * panel->scales[v];
}

INLINE bool has_usual_steps(weight_format format, const packed_weights *of)
{
    if (format == WEIGHTS_BORROWED)
        return of->borrowed_width == USUAL_BORROWED_WIDTH;
    return !dtype_is_floating(of->zero_point_type);
}

/* The usual step takes so many inputs, in one or more rows of words. */
INLINE int64_t inputs_in_step(weight_format format)
{
    return format == WEIGHTS_BORROWED ? BORROWED_STEP : weights_in_word(format);
}

INLINE void open_borrowed_step(panel_reader *panel, int64_t row)
{
    const uint8_t *from = panel->bytes[0] + row * (USUAL_BORROWED_WIDTH / 2);
    prefetch_weights(from, BORROWED_STEP * USUAL_BORROWED_WIDTH / 2);
#ifndef vlookup
    UNROLL
    for (size_t at = 0; at < sizeof panel->step_codes; at += VEC_BYTES) {
        const vbits nibbles = (vbits)vload((const real *)(from + at)) >> panel->shifts[0] & 0x0f0f0f0f;
        const code_bytes codes = (code_bytes)nibbles - (int8_t)middle_code(WEIGHTS_BORROWED);
        memcpy(panel->step_codes + at, &codes, VEC_BYTES);
    }
    __asm__("" : "+m"(panel->step_codes)); /* loads widen bytes for less than shuffles do */
#endif
}

INLINE void open_step(weight_format format, panel_reader *panel, int64_t row)
{
    const int64_t row_bytes = NR * word_bytes_of(format);
    if (format == WEIGHTS_BORROWED)
        open_borrowed_step(panel, row);
    else
        prefetch_weights(panel->words + row * row_bytes, row_bytes);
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

INLINE void use_input(value_use *use, const panel_reader *panel, input_place input)
{
    vec values[NR_VECTORS];
    EACH_VECTOR (v)
        values[v] = read_weights(use->format, panel, input, v);
    if (use->height == 0) {
        EACH_VECTOR (v)
            vstore((real *)use->to.data + input.term * use->to.stride + v * LANES, values[v]);
    }
    /* A single row has too few sums to keep the multipliers busy, so odd inputs take the second row's. */
    const int first = use->height == 1 ? (int)(input.is_usual && input.at % 2) : 0;
    UNROLL
    for (int i = 0; i < use->height; i++) {
        const vec factor = vsplat(use->a[i][input.term * use->a_step]);
        EACH_VECTOR (v)
            use->sums[first + i][v] = vfma_in_place(factor, values[v], use->sums[first + i][v]);
    }
    /* With few registers, a group's values must stay in memory, or the compiler spills the sums. */
    if (use->height * NR_VECTORS >= VEC_REGISTERS / 2 && VEC_REGISTERS < 32 && use->format != WEIGHTS_BORROWED)
        __asm__ volatile("" : : "r"(panel) : "memory");
}

/* Some inputs of one group, counted from its start. Those that are in no usual step go one at a time. */
INLINE void use_group(value_use *use, panel_reader *panel, range inputs, int64_t term)
{
    const int64_t in_word = weights_in_word(use->format), step = inputs_in_step(use->format);
    const int64_t end_of_steps = has_usual_steps(use->format, panel->of) ? inputs.end & -step : 0;
    for (int64_t input = inputs.begin; input < inputs.end;) {
        int64_t row = (int64_t)((uint64_t)input / (uint64_t)in_word);
        if (input >= end_of_steps || input & (step - 1)) {
            use_input(use, panel, (input_place){row, input++ & (in_word - 1), term++, false});
            continue;
        }
        for (; input < end_of_steps; input += step, term += step, row += step / in_word) {
            open_step(use->format, panel, row);
            UNROLL
            for (int64_t i = 0; i < step; i++)
                use_input(use, panel, (input_place){row + i / in_word, i, term + i, true});
        }
    }
}

INLINE void use_panel(value_use *use, weights_corner corner, int64_t terms)
{
    const packed_weights *of = corner.of;
    panel_reader panel = {.of = of, .output = corner.output, .start = group_at(of, corner.output, 0)};
    int64_t group = corner.input / of->group, first = corner.input % of->group;
    for (int64_t term = 0; term < terms; group++, first = 0) {
        const range inputs = {first, min(of->group, first + terms - term)};
        open_group(use->format, &panel, group);
        use_group(use, &panel, inputs, term);
        term += length(inputs);
    }
}

/* Calls the function with the format as a constant first argument. */
#define WITH_FORMAT(format, function, ...)                                     \
    do {                                                                       \
        switch (format) {                                                      \
        case WEIGHTS_F32: function(WEIGHTS_F32, __VA_ARGS__); break;           \
        case WEIGHTS_F16: function(WEIGHTS_F16, __VA_ARGS__); break;           \
        case WEIGHTS_BF16: function(WEIGHTS_BF16, __VA_ARGS__); break;         \
        case WEIGHTS_8_BITS: function(WEIGHTS_8_BITS, __VA_ARGS__); break;     \
        case WEIGHTS_4_BITS: function(WEIGHTS_4_BITS, __VA_ARGS__); break;     \
        case WEIGHTS_BORROWED: function(WEIGHTS_BORROWED, __VA_ARGS__); break; \
        }                                                                      \
    } while (0)

INLINE void expand_as(weight_format format, weights_corner from, int64_t terms, plane to)
{
    use_panel(&(value_use){.format = format, .to = to}, from, terms);
}

static void expand_weights(weights_corner from, int64_t terms, plane to)
{
    WITH_FORMAT(from.of->format, expand_as, from, terms, to);
}

/* A tile with fewer rows repeats its last one, and drops the copies. */
INLINE void multiply_tile_as(weight_format format, int height, const block_product *block, weights_corner b,
                             vec (*sums)[NR_VECTORS])
{
    value_use use = {.format = format, .height = height, .a_step = block->a.column_stride};
    UNROLL
    for (int i = 0; i < height; i++)
        use.a[i] = (const real *)block->a.data + min(i, block->m - 1) * block->a.row_stride;
    use_panel(&use, b, block->k);
    EACH_SUM (height, NR_VECTORS)
        sums[i][v] = height == 1 ? use.sums[0][v] + use.sums[1][v] : use.sums[i][v];
}

/* For up to WEIGHT_TILE_ROWS rows. */
static void multiply_as_read(const block_product *block, weights_corner b)
{
    for (int64_t column = 0; column < block->n; column += NR, b.output += NR) {
        vec sums[WEIGHT_TILE_ROWS][NR_VECTORS];
        if (block->m == 1)
            WITH_FORMAT(b.of->format, multiply_tile_as, 1, block, b, sums);
        else if (block->m == 2)
            WITH_FORMAT(b.of->format, multiply_tile_as, 2, block, b, sums);
        else
            WITH_FORMAT(b.of->format, multiply_tile_as, WEIGHT_TILE_ROWS, block, b, sums);
        finish_panel(block, 0, column, block->m, sums[0]);
    }
}

#endif
