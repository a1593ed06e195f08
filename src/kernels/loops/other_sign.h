/* VNNI multiplies unsigned bytes by signed ones. Of two factors with one sign, one has its top bits toggled, which adds
   128 to an s8 or takes 128 from a u8. Every sum is then off by the other factor's product with toggled zeros, and that
   is taken out again. All of this wraps, so the result is exact.

   Outer products toggle b, which is converted on its way anyhow, so a can stay where it lies. Dots toggle a as they
   read it, since that leaves only b's few columns to be summed. */
#ifndef DNNB_KERNELS_LOOPS_OTHER_SIGN_H
#define DNNB_KERNELS_LOOPS_OTHER_SIGN_H

#include "kernels/loops/dots.h"
#include "kernels/loops/few_rows.h"

typedef enum { LINE_OF_A, LINE_OF_B } line_kind;

INLINE vec add_toggled_zeros(line_kind kind, vec words, vec sums)
{
    return kind == LINE_OF_A ? vaccumulate(words, vsplat(SIGN_BITS), sums)
                             : vaccumulate(vsplat(SIGN_BITS), words, sums);
}

INLINE real dot_with_toggled_zeros(line_kind kind, const real *line, int64_t words)
{
    vec sums = {0};
    int64_t at = 0;
    for (; at + LANES <= words; at += LANES)
        sums += add_toggled_zeros(kind, vload(line + at), (vec){0}); /* so that no product waits for the one before */
    if (at < words)
        sums = add_toggled_zeros(kind, vload_n(line + at, words - at), sums);
    return vreduce(sums, vadd);
}

/* What a row's sums must start from. */
INLINE real correction_for(const block_product *block, int64_t row)
{
    const real *a = (const real *)block->a.data + row * block->a.row_stride;
    if (block->a.column_stride == 1)
        return -dot_with_toggled_zeros(LINE_OF_A, a, block->k);
    real correction = 0;
    for (int64_t at = 0; at < block->k; at++)
        correction -= dot_with_toggled_zeros(LINE_OF_A, a + at * block->a.column_stride, 1);
    return correction;
}

INLINE block_product some_rows(const block_product *block, int64_t first, int64_t count)
{
    block_product part = *block;
    part.m = count;
    part.a.data = (const real *)block->a.data + first * block->a.row_stride;
    part.c.data = (real *)block->c.data + first * block->c.stride;
    return part;
}

static void multiply_toggled(const block_product *block)
{
    enum { ROWS_AT_A_TIME = 16 * MR };
    real starts[ROWS_AT_A_TIME];
    update how = update_for(block);
    how.starts = starts;
    for (int64_t first = 0; first < block->m; first += ROWS_AT_A_TIME) {
        const block_product part = some_rows(block, first, min(ROWS_AT_A_TIME, block->m - first));
        for (int64_t row = 0; row < part.m; row++)
            starts[row] = correction_for(&part, row);
        macrokernel(&part, &ONE_PRODUCT, &how);
    }
}

static void multiply_unpacked_any_sign(const block_product *block, dnnb_dtype b_type, int64_t terms)
{
    if (b_type == B_TYPE) {
        multiply_unpacked(block, b_type, terms);
        return;
    }
    for (int64_t row = 0; row < block->m; row++) {
        const block_product part = some_rows(block, row, 1);
        const real start = correction_for(block, row);
        unpacked_product corrected = {&part, b_type, terms, update_for(block)};
        corrected.how.starts = &start;
        convert_and_multiply(&corrected);
    }
}

static void multiply_dots_any_sign(const block_dots *block)
{
    multiply_dots(block);
    for (int64_t column = 0; column < block->n && block->a_type != A_TYPE; column++) {
        const real *b = (const real *)block->b.data + column * block->b.stride;
        const real excess = dot_with_toggled_zeros(LINE_OF_B, b, ceil_div(block->k, TERMS_PER_WORD));
        real *c = (real *)block->c + column * block->c_column_stride;
        for (int64_t row = 0; row < block->m; row++)
            c[row * block->c_row_stride] -= excess;
    }
}

#endif
