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

/* The rows of a narrow a are contiguous. */
static void multiply_any_sign(const block_product *block)
{
    if (!block->is_b_toggled) {
        multiply_or_convert(block);
        return;
    }
    real starts[MAX_ROWS_FOR_TOGGLED_B];
    for (int64_t row = 0; row < block->m; row++)
        starts[row] = -dot_with_toggled_zeros(LINE_OF_A, (const real *)block->a + row * block->a_row_stride, block->k);
    block_product corrected = *block;
    corrected.starts = starts;
    multiply_or_convert(&corrected);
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
