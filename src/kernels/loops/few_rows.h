/* A few rows times a b of halves or bytes, which is read where it lies and converted in registers. */
#ifndef DNNB_KERNELS_LOOPS_FEW_ROWS_H
#define DNNB_KERNELS_LOOPS_FEW_ROWS_H

#include "kernels/loops/element.h"
#include "kernels/loops/multiply.h"
#if !FLOATING
#include "kernels/loops/pack.h"
#endif

enum { STRIP_VECTORS = 8 };

/* The arguments of multiply_unpacked. */
typedef struct {
    const block_product *block;
    dnnb_dtype b_type;
    int64_t terms;
    update how;
} unpacked_product;

#if !FLOATING
/* A vector of b's words that lacks some columns or some terms. */
OUT_OF_LINE vec read_edge_of_b(const unpacked_product *of, int64_t at, int64_t column)
{
    const block_product *block = of->block;
    const packing job = {.from = {.data = block->b.data,
                                  .rows = block->n,
                                  .columns = of->terms,
                                  .row_stride = 1,
                                  .column_stride = block->b.stride}};
    return of->b_type == DNNB_S8 ? read_partial(&job, DNNB_S8, true, column, at)
                                 : read_partial(&job, DNNB_U8, true, column, at);
}
#endif

/* Word number at of some columns of b, as packing would have made it. */
INLINE vec read_b(const unpacked_product *of, dnnb_dtype type, int64_t at, int64_t column, int64_t lanes, bool is_short)
{
    const block_product *block = of->block;
    const void *first = element_at(type, block->b.data, at * TERMS_PER_WORD * block->b.stride + column);
#if FLOATING
    (void)is_short;
    return get_lanes(type, first, 1, lanes);
#else
    const vec words =
        is_short || lanes < LANES ? read_edge_of_b(of, at, column) : words_of_lines(type, first, block->b.stride);
    return TERMS_PER_WORD == 4 && type != B_TYPE ? words ^ SIGN_BITS : words;
#endif
}

/* Whole words of bf16 are widened with no shuffle, into a vector of the even columns and one of the odd ones. */
INLINE bool splits_columns(dnnb_dtype type, int vectors)
{
    return type == DNNB_BF16 && vectors > 1;
}

INLINE vec read_split_columns(const block_product *block, int64_t term, int64_t column, bool takes_odd)
{
    const vbits pairs = (vbits)vload(element_at(DNNB_BF16, block->b.data, term * block->b.stride + column));
    return (vec)(takes_odd ? pairs & 0xffff0000 : pairs << 16);
}

INLINE void join_columns(vec *sums, int vectors)
{
    UNROLL
    for (int v = 0; v < vectors; v += 2) {
        const vec even = sums[v], odd = sums[v + 1];
        sums[v] = VSHUFFLE(even, odd, ALL_LANES(INTERLEAVED, 0));
        sums[v + 1] = VSHUFFLE(even, odd, ALL_LANES(INTERLEAVED, LANES / 2));
    }
}

/* type and vectors are constants. */
INLINE void multiply_strip(const unpacked_product *of, dnnb_dtype type, int64_t row, int64_t column, int vectors,
                           int64_t lanes)
{
    const block_product *block = of->block;
    const real *a = (const real *)block->a.data + row * block->a.row_stride;
    const int64_t whole_words = FLOATING ? block->k : of->terms / TERMS_PER_WORD;
    vec sums[STRIP_VECTORS];
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        sums[v] = first_sums(&of->how, row);
    for (int64_t at = 0; at < whole_words; at++) {
        const vec factor = vsplat_word(a + at * block->a.column_stride);
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const vec words = splits_columns(type, vectors)
                                  ? read_split_columns(block, at, column + v / 2 * 2 * LANES, v % 2)
                                  : read_b(of, type, at, column + v * LANES, lanes, false);
            sums[v] = vaccumulate(factor, words, sums[v]);
        }
    }
    if (splits_columns(type, vectors))
        join_columns(sums, vectors);
    if (whole_words < block->k) {
        const vec factor = vsplat_word(a + whole_words * block->a.column_stride);
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            sums[v] = vaccumulate(factor, read_b(of, type, whole_words, column + v * LANES, lanes, true), sums[v]);
    }
    const vec alpha = vsplat(of->how.alpha), beta = vsplat(of->how.beta);
    const update_kind kind = of->how.kind == BLEND ? BLEND : SCALE;
    real *c = (real *)block->c.data + row * block->c.stride + column;
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        update_vector(kind, c + v * LANES, c + v * LANES, lanes, sums[v], alpha, beta);
}

/* With so few rows, memory sets the pace, and b is converted again for each of them. */
INLINE void multiply_few_rows(const unpacked_product *of, dnnb_dtype type)
{
    const block_product *block = of->block;
    for (int64_t row = 0; row < block->m; row++) {
        int64_t column = 0;
        for (; column + (int64_t)STRIP_VECTORS * LANES <= block->n; column += (int64_t)STRIP_VECTORS * LANES)
            multiply_strip(of, type, row, column, STRIP_VECTORS, LANES);
        for (; column + 4L * LANES <= block->n; column += 4L * LANES)
            multiply_strip(of, type, row, column, 4, LANES);
        for (; column < block->n; column += LANES)
            multiply_strip(of, type, row, column, 1, min(LANES, block->n - column));
    }
}

static void convert_and_multiply(const unpacked_product *of)
{
#if FLOATING
    if (of->b_type == DNNB_BF16)
        multiply_few_rows(of, DNNB_BF16);
    else
        multiply_few_rows(of, DNNB_F16);
#else
    if (of->b_type == DNNB_S8)
        multiply_few_rows(of, DNNB_S8);
    else
        multiply_few_rows(of, DNNB_U8);
#endif
}

static void multiply_unpacked(const block_product *block, dnnb_dtype b_type, int64_t terms)
{
    convert_and_multiply(&(unpacked_product){block, b_type, terms, update_for(block)});
}

#endif
