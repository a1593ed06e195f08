/* The product whose rows and terms are lists of offsets. Its tiles are those of multiply.h. */
#ifndef DNNB_KERNELS_LOOPS_INDIRECT_H
#define DNNB_KERNELS_LOOPS_INDIRECT_H

#include "kernels/loops/multiply.h"

/* lanes counts those of the last vector. */
INLINE void store_sums(const indirect_product *block, int64_t in_c, const vec *sums, int vectors, int64_t lanes)
{
#if defined(WORDS_OF_BF16)
    if (block->c_type == DNNB_BF16) {
        UNROLL
        for (int64_t v = 0; v < vectors; v += 2)
            vstore_bytes((stored_half *)block->c + in_c + v * LANES,
                         vbf16_in_order(sums[v], sums[min(v + 1, vectors - 1)]),
                         min(2L * LANES, (vectors - 1 - v) * LANES + lanes) * (int64_t)sizeof(stored_half));
        return;
    }
#endif
    real *c = (real *)block->c + in_c;
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        if (v < vectors - 1 || lanes == LANES)
            vstore(c + v * LANES, sums[v]);
        else
            vstore_n(c + v * LANES, sums[v], lanes);
}

/* height and vectors are constants. */
INLINE void multiply_listed_tile(const indirect_product *block, int64_t row, int64_t column, int height, int vectors,
                                 int64_t lanes)
{
    const offset_pair *rows = block->rows + row;
    const real *a[INDIRECT_TALL], *b = (const real *)block->b + column;
    vec sums[INDIRECT_TALL][NR_VECTORS];
    UNROLL
    for (int i = 0; i < height; i++) {
        a[i] = (const real *)block->a + rows[i].in_a;
        KEEP_IN_REGISTERS(a[i], b);
        const char *c = (const char *)block->c + (rows[i].in_other + column) * dtype_bytes(block->c_type);
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            sums[i][v] = (vec){0};
            __builtin_prefetch(c + v * VEC_BYTES, 1);
        }
    }
    for (const offset_pair *term = block->terms; term < block->terms + block->k; term++)
        add_outer_product(sums, a, term->in_a, b + term->in_other, height, vectors, LANES);

    const int64_t addend_step = block->bias && block->is_bias_by_rows ? 0 : LANES;
    UNROLL
    for (int i = 0; i < height; i++) {
        const int64_t in_c = rows[i].in_other + column, in_bias = addend_step ? column : (row + i) * LANES;
        const real *addend = block->bias ? (const real *)block->bias + in_bias : (const real *)block->c + in_c;
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            sums[i][v] += vload(addend + v * addend_step);
        store_sums(block, in_c, sums[i], vectors, lanes);
    }
}

/* All the rows, for one panel of b. vectors is a constant. */
INLINE void multiply_listed_panel(const indirect_product *given, int64_t column, int vectors, int64_t lanes)
{
    const indirect_product block = *given; /* a copy, which no store can be suspected of changing */
    for (int64_t row = 0, height = 0; row < block.m; row += height) {
        height = vectors == 1 && block.m - row >= INDIRECT_TALL ? INDIRECT_TALL : tile_height(block.m - row, false);
        switch (height) {
        case 1: multiply_listed_tile(&block, row, column, 1, vectors, lanes); break;
        case 2: multiply_listed_tile(&block, row, column, 2, vectors, lanes); break;
        case 3: multiply_listed_tile(&block, row, column, 3, vectors, lanes); break;
        case 4: multiply_listed_tile(&block, row, column, 4, vectors, lanes); break;
        case 5: multiply_listed_tile(&block, row, column, 5, vectors, lanes); break;
        case MR: multiply_listed_tile(&block, row, column, MR, vectors, lanes); break;
        default:
            if (vectors == 1)
                multiply_listed_tile(&block, row, column, INDIRECT_TALL, 1, lanes);
        }
    }
}

/* Within one function, GCC runs out of registers for the rows' addresses, and the tall tile takes 60% longer. */
OUT_OF_LINE void multiply_listed_vector(const indirect_product *block, int64_t column, int64_t lanes)
{
    multiply_listed_panel(block, column, 1, lanes);
}

/* A last panel of one vector would have few sums, so the one before leaves it two. */
static int64_t panel_vectors(int64_t left)
{
    return NR_VECTORS > 2 && left == NR_VECTORS + 1 ? NR_VECTORS - 1 : min(left, NR_VECTORS);
}

static void multiply_indirect(const indirect_product *block)
{
    for (int64_t column = 0, vectors = 0; column < block->n; column += vectors * LANES) {
        vectors = panel_vectors((block->n - column + LANES - 1) / LANES);
        const int64_t lanes = min(block->n - column - (vectors - 1) * LANES, LANES);
        if (vectors == 1)
            multiply_listed_vector(block, column, lanes);
        UNROLL
        for (int width = 2; width <= NR_VECTORS; width++)
            if (vectors == width)
                multiply_listed_panel(block, column, width, lanes);
    }
}

/* height and width are constants. */
INLINE void multiply_listed_dots(const indirect_product *block, int64_t b_stride, int64_t row, int64_t column,
                                 int height, int width)
{
    const offset_pair *rows = block->rows + row;
    const real *a[MR], *b = (const real *)block->b + column * b_stride;
    vec sums[MR][4] = {{{0}}};
    UNROLL
    for (int i = 0; i < height; i++) {
        a[i] = (const real *)block->a + rows[i].in_a;
        KEEP_IN_REGISTERS(a[i], b);
    }
    for (const offset_pair *term = block->terms; term < block->terms + block->k; term++) {
        vec columns[NR_VECTORS];
        UNROLL
        for (int j = 0; j < width; j++)
            columns[j] = vload(b + j * b_stride + term->in_other);
        UNROLL
        for (int i = 0; i < height; i++) {
            const vec words = vload(a[i] + term->in_a);
            UNROLL
            for (int j = 0; j < width; j++)
                sums[i][j] = vaccumulate(words, columns[j], sums[i][j]);
        }
    }
    UNROLL
    for (int i = 0; i < height; i++) {
        real totals[4];
        vsum_four(sums[i], totals);
        UNROLL
        for (int j = 0; j < width; j++)
            ((real *)block->c)[rows[i].in_other + column + j] += totals[j];
    }
}

static void multiply_indirect_dots(const indirect_product *block, int64_t b_stride)
{
    for (int64_t column = 0, columns = 0; column < block->n; column += columns) {
        columns = panel_vectors(block->n - column);
        UNROLL
        for (int width = 1; width <= NR_VECTORS; width++) {
            int64_t row = columns == width ? 0 : block->m;
            for (; row + MR <= block->m; row += MR)
                multiply_listed_dots(block, b_stride, row, column, MR, width);
            for (; row < block->m; row++)
                multiply_listed_dots(block, b_stride, row, column, 1, width);
        }
    }
}

#if defined(WORDS_OF_BF16)
static void pair_up(void *first, const void *second, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES)
        vstore((real *)first + i, vbf16_in_pairs(vload((real *)first + i), vload((const real *)second + i)));
}
#endif

#endif
