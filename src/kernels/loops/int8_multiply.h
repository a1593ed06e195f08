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

/* Both are constants. */
typedef struct {
    weight_format format;
    int height;
} tile_kind;

/* One block of terms of one tile. */
typedef struct {
    const real *a[MR]; /* the block in each row */
    const char *head;  /* of its group */
    const real *words;
    bool prefetches;
} int8_block;

INLINE vec codes_of_step(tile_kind tile, const int8_block *block, int64_t step, int64_t v, bool takes_high_nibbles)
{
    const bool has_nibbles = tile.format == WEIGHTS_4_BITS;
    const vbits words = (vbits)vload(block->words + (has_nibbles ? step / 2 : step) * NR + v * LANES);
    if (HAS_VNNI && !has_nibbles)
        return (vec)words;
    return (vec)((has_nibbles ? step % 2 : takes_high_nibbles) ? words >> 4 & LOW_NIBBLES : words & LOW_NIBBLES);
}

INLINE void add_block(tile_kind tile, const int8_block *block, bool takes_high_nibbles, vec (*sums)[NR_VECTORS])
{
    UNROLL
    for (int64_t step = 0; step < STEPS_IN_A_BLOCK; step++) {
        const int64_t step_bytes = (int64_t)NR * code_bits(tile.format) / 2;
        if (block->prefetches && !takes_high_nibbles && step * step_bytes % CACHE_LINE == 0)
            prefetch_weights((const char *)block->words + step * step_bytes, step_bytes);
        vec codes[NR_VECTORS];
        EACH_VECTOR (v)
            codes[v] = codes_of_step(tile, block, step, v, takes_high_nibbles);
        UNROLL
        for (int i = 0; i < tile.height; i++) {
            const vec terms = vsplat_word(block->a[i] + INT8_HEAD_WORDS + step);
            EACH_VECTOR (v)
                sums[i][v] = add_products(codes[v], terms, sums[i][v]);
        }
        __asm__ volatile("" ::: "memory"); /* or the compiler keeps words for the next step, and spills sums */
    }
}

INLINE vec negated_sum_of_row(const int8_block *block, int64_t row)
{
    return vsplat_word(block->a[row] + 1);
}

/* Takes the middle code off, unless the codes have zero points. */
INLINE vec first_sum(tile_kind tile, const int8_block *block, int64_t row, bool has_zero_points)
{
    return (vec)((vbits)negated_sum_of_row(block, row) << (code_bits(tile.format) - 1) & (has_zero_points ? 0 : ~0U));
}

/* The lanes of the sums are integers. */
INLINE void sum_block(tile_kind tile, const int8_block *block, bool has_zero_points, vec (*sums)[NR_VECTORS])
{
    const vec ones = (vec)((vbits){0} + 0x00010001), sixteens = (vec)((vbits)ones << 4);
    EACH_SUM (tile.height, NR_VECTORS)
        sums[i][v] = HAS_VNNI ? first_sum(tile, block, i, has_zero_points) : (vec){0};
    add_block(tile, block, false, sums);
    if (HAS_VNNI)
        return;
    EACH_SUM (tile.height, NR_VECTORS)
        sums[i][v] = vdot_s16(sums[i][v], ones, first_sum(tile, block, i, has_zero_points));
    if (tile.format == WEIGHTS_4_BITS)
        return;
    volatile vec of_low_nibbles[MR][NR_VECTORS];
    EACH_SUM (tile.height, NR_VECTORS) {
        of_low_nibbles[i][v] = sums[i][v];
        sums[i][v] = (vec){0};
    }
    add_block(tile, block, true, sums);
    EACH_SUM (tile.height, NR_VECTORS)
        sums[i][v] = vdot_s16(sums[i][v], sixteens, of_low_nibbles[i][v]);
}

/* The registers have no room for the totals, and volatile keeps the compiler from spilling the sums in their place. */
INLINE void add_to_totals(tile_kind tile, const int8_block *block, const packed_weights *of, vec (*sums)[NR_VECTORS],
                          volatile vec (*totals)[NR_VECTORS])
{
    vec values[NR_VECTORS];
    EACH_SUM (tile.height, NR_VECTORS)
        sums[i][v] = __builtin_convertvector((vmask)sums[i][v], vec);
    if (of->zero_point_type) {
        read_values(of->zero_point_type, block->head + zero_points_offset(of), NR_VECTORS, values);
        EACH_SUM (tile.height, NR_VECTORS)
            sums[i][v] = vfma(__builtin_convertvector((vmask)negated_sum_of_row(block, i), vec), values[v], sums[i][v]);
    }
    read_values(of->scale_type, block->head, NR_VECTORS, values);
    EACH_SUM (tile.height, NR_VECTORS)
        totals[i][v] = vfma(sums[i][v] * block->a[i][0], values[v], totals[i][v]);
}

/* Only a panel's first tile finds it in memory, and prefetches. */
INLINE void sum_tile(tile_kind tile, const block_product *product, weights_corner b, int64_t row,
                     volatile vec (*totals)[NR_VECTORS])
{
    const packed_weights *of = b.of;
    const int64_t words_in_block = TERMS_PER_INT8_SCALE / weights_in_word(tile.format) * NR;
    int8_block block = {.head = group_at(of, b.output, b.input / of->group),
                        .words = (const real *)(const void *)words_at(b),
                        .prefetches = row == 0};
    UNROLL
    for (int i = 0; i < tile.height; i++)
        block.a[i] = (const real *)product->a.data + (row + i) * product->a.row_stride;
    EACH_SUM (tile.height, NR_VECTORS)
        totals[i][v] = (vec){0};
    int64_t left_in_group = of->group - b.input % of->group;
    for (int64_t left = product->k; left > 0; left -= STEPS_IN_A_BLOCK, left_in_group -= TERMS_PER_INT8_SCALE) {
        if (left_in_group == 0) {
            block.head = (const char *)block.words;
            block.words = (const real *)(const void *)(block.head + of->head_bytes);
            left_in_group = of->group;
            if (block.prefetches)
                prefetch_head(of, block.head);
        }
        vec sums[MR][NR_VECTORS];
        sum_block(tile, &block, of->zero_point_type, sums);
        add_to_totals(tile, &block, of, sums, totals);
        block.words += words_in_block;
        UNROLL
        for (int i = 0; i < tile.height; i++) {
            block.a[i] += INT8_BLOCK_WORDS;
            KEEP_IN_REGISTERS(block.a[i], block.words);
        }
    }
}

INLINE void multiply_tile(int height, const block_product *product, weights_corner b, int64_t row, int64_t column)
{
    vec totals[MR][NR_VECTORS];
    if (b.of->format == WEIGHTS_4_BITS)
        sum_tile((tile_kind){WEIGHTS_4_BITS, height}, product, b, row, totals);
    else
        sum_tile((tile_kind){WEIGHTS_8_BITS, height}, product, b, row, totals);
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
