/* Rows of int8 blocks times the codes of packed weights, which are read where they lie. For each block of terms,

       totals += (sum(a * codes) - sum(a) * zero point) * scale of a * scale of the codes

   The sums are exact. */
#ifndef DNNB_KERNELS_LOOPS_INT8_MULTIPLY_H
#define DNNB_KERNELS_LOOPS_INT8_MULTIPLY_H

#include "kernels/loops/weight_panels.h"

#ifdef WORDS_OF_INT8_VNNI
#define HAS_VNNI true
#define add_products(codes, a, sums) vdot_u8_s8(codes, a, sums)
#else
/* Without VNNI, products are added in pairs into 16 bits, which hold those of a whole block of nibbles. So the high
   nibbles of 8-bit codes take a second pass. */
#define HAS_VNNI false
#define add_products(codes, a, sums) vdot_pairs_u8_s8(codes, a, sums)
#endif

enum { STEPS_IN_A_BLOCK = TERMS_PER_INT8_SCALE / 4, LOW_NIBBLES = 0x0f0f0f0f };

/* One block of terms of one tile. The format and the height are constants. */
typedef struct {
    weight_format format;
    int height;
    const real *a; /* the block in the tile's first row */
    int64_t a_stride;
    const real *words;
} int8_block;

INLINE vec codes_of_step(const int8_block *block, int64_t step, int64_t v, bool takes_high_nibbles)
{
    const bool has_nibbles = block->format == WEIGHTS_4_BITS;
    const vbits words = (vbits)vload(block->words + (has_nibbles ? step / 2 : step) * NR + v * LANES);
    if (HAS_VNNI && !has_nibbles)
        return (vec)words;
    return (vec)((has_nibbles ? step % 2 : takes_high_nibbles) ? words >> 4 & LOW_NIBBLES : words & LOW_NIBBLES);
}

INLINE void add_block(const int8_block *block, bool takes_high_nibbles, vec (*sums)[NR_VECTORS])
{
    UNROLL
    for (int64_t step = 0; step < STEPS_IN_A_BLOCK; step++) {
        vec codes[NR_VECTORS];
        EACH_VECTOR (v)
            codes[v] = codes_of_step(block, step, v, takes_high_nibbles);
        UNROLL
        for (int i = 0; i < block->height; i++) {
            const vec terms = vsplat_word(block->a + i * block->a_stride + INT8_HEAD_WORDS + step);
            EACH_VECTOR (v)
                sums[i][v] = add_products(codes[v], terms, sums[i][v]);
        }
        __asm__ volatile("" ::: "memory"); /* or the compiler keeps words for the next step, and spills sums */
    }
}

INLINE vec negated_sum_of_row(const int8_block *block, int64_t row)
{
    return vsplat_word(block->a + row * block->a_stride + 1);
}

/* The lanes of the sums are integers. They have the middle code taken off, unless the codes have zero points. */
INLINE void sum_block(const int8_block *block, bool has_zero_points, vec (*sums)[NR_VECTORS])
{
    const word middle = has_zero_points ? 0 : (word)middle_code(block->format);
    const vec ones = (vec)((vbits){0} + 0x00010001), sixteens = (vec)((vbits)ones << 4);
    EACH_SUM (block->height, NR_VECTORS)
        sums[i][v] = HAS_VNNI ? (vec)((vbits)negated_sum_of_row(block, i) * middle) : (vec){0};
    add_block(block, false, sums);
    if (HAS_VNNI)
        return;
    EACH_SUM (block->height, NR_VECTORS)
        sums[i][v] = vdot_s16(sums[i][v], ones, (vec)((vbits)negated_sum_of_row(block, i) * middle));
    if (block->format == WEIGHTS_4_BITS)
        return;
    volatile vec of_low_nibbles[MR][NR_VECTORS];
    EACH_SUM (block->height, NR_VECTORS) {
        of_low_nibbles[i][v] = sums[i][v];
        sums[i][v] = (vec){0};
    }
    add_block(block, true, sums);
    EACH_SUM (block->height, NR_VECTORS)
        sums[i][v] = vdot_s16(sums[i][v], sixteens, of_low_nibbles[i][v]);
}

/* The registers have no room for the totals, and volatile keeps the compiler from spilling the sums in their place. */
INLINE void add_to_totals(const int8_block *block, weights_corner b, int64_t group, bool has_zero_points,
                          vec (*sums)[NR_VECTORS], volatile vec (*totals)[NR_VECTORS])
{
    vec values[NR_VECTORS];
    EACH_SUM (block->height, NR_VECTORS)
        sums[i][v] = __builtin_convertvector((vmask)sums[i][v], vec);
    if (has_zero_points) {
        read_group_values(b.of, b.of->zero_points, b.output, group, values);
        EACH_SUM (block->height, NR_VECTORS)
            sums[i][v] = vfma(__builtin_convertvector((vmask)negated_sum_of_row(block, i), vec), values[v], sums[i][v]);
    }
    read_group_values(b.of, b.of->scales, b.output, group, values);
    EACH_SUM (block->height, NR_VECTORS)
        totals[i][v] = vfma(sums[i][v] * block->a[i * block->a_stride], values[v], totals[i][v]);
}

INLINE void sum_tile(int8_block block, weights_corner b, int64_t blocks, bool has_zero_points,
                     volatile vec (*totals)[NR_VECTORS])
{
    const int64_t words_in_block = TERMS_PER_INT8_SCALE / weights_in_word(block.format) * NR;
    const int64_t blocks_in_group = b.of->group / TERMS_PER_INT8_SCALE, first = b.input / TERMS_PER_INT8_SCALE;
    int64_t group = first / blocks_in_group, left_in_group = blocks_in_group - first % blocks_in_group;
    EACH_SUM (block.height, NR_VECTORS)
        totals[i][v] = (vec){0};
    for (; blocks > 0; blocks--, block.a += INT8_BLOCK_WORDS, block.words += words_in_block) {
        vec sums[MR][NR_VECTORS];
        prefetch_ahead(block.words, words_in_block * REAL_BYTES, WEIGHTS_AHEAD);
        sum_block(&block, has_zero_points, sums);
        add_to_totals(&block, b, group, has_zero_points, sums, totals);
        if (--left_in_group == 0) {
            left_in_group = blocks_in_group;
            group++;
        }
    }
}

INLINE void multiply_tile(int height, const block_product *product, weights_corner b, int64_t row, int64_t column)
{
    int8_block block = {.height = height,
                        .a = (const real *)product->a.data + row * product->a.row_stride,
                        .a_stride = product->a.row_stride,
                        .words = words_at(b, NR)};
    const int64_t blocks = ceil_div(product->k, STEPS_IN_A_BLOCK);
    const bool has_zero_points = b.of->zero_points.data != NULL;
    vec totals[MR][NR_VECTORS];
    if (b.of->format == WEIGHTS_4_BITS) {
        block.format = WEIGHTS_4_BITS;
        sum_tile(block, b, blocks, has_zero_points, totals);
    } else {
        block.format = WEIGHTS_8_BITS;
        sum_tile(block, b, blocks, has_zero_points, totals);
    }
    finish_panel(product, row, column, height, totals[0]);
}

/* Each height is a copy of the loops, so there is none for 3 or 5 rows. 8 rows are two tiles of 4. */
static int tile_height(int64_t rows_left)
{
    if (rows_left >= MR && rows_left != 8)
        return MR;
    return rows_left >= 4 ? 4 : (int)min(rows_left, 2);
}

static void multiply_weights(const block_product *product, weights_corner b)
{
    for (int64_t column = 0; column < product->n; column += NR, b.output += NR)
        for (int64_t row = 0, height = 0; row < product->m; row += height) {
            height = tile_height(product->m - row);
            switch (height) {
            case 1: multiply_tile(1, product, b, row, column); break;
            case 2: multiply_tile(2, product, b, row, column); break;
            case 4: multiply_tile(4, product, b, row, column); break;
            default: multiply_tile(MR, product, b, row, column);
            }
        }
}

#endif
