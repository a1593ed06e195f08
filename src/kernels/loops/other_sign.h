/* VNNI multiplies unsigned bytes by signed ones. If a has the same sign as b, its top bits are toggled, which adds 128
   to an s8 or takes 128 from a u8. Every sum in a column is then off by what a row of toggled zeros gives, and that is
   taken out again. All of this wraps, so the result is exact. */
#ifndef DNNB_KERNELS_LOOPS_OTHER_SIGN_H
#define DNNB_KERNELS_LOOPS_OTHER_SIGN_H

#include "kernels/loops/dots.h"
#include "kernels/loops/multiply.h"

static void multiply_any_sign(const block_product *block)
{
    enum { MAX_COLUMNS = 1024 };
    static const real toggled_zeros = SIGN_BITS;
    if (!block->is_a_toggled) {
        multiply(block);
        return;
    }
    for (int64_t column = 0; column < block->n; column += MAX_COLUMNS) {
        block_product part = *block;
        part.n = min(MAX_COLUMNS, block->n - column);
        part.b.data = (real *)block->b.data + column / NR * block->b.panel_stride;
        part.c.data = (real *)block->c.data + column;

        _Alignas(vec) real excess[MAX_COLUMNS];
        multiply(&(block_product){
            .m = 1, .n = part.n, .k = part.k, .a = &toggled_zeros, .b = part.b, .c = {excess, 0}, .alpha = 1});
        for (int64_t at = 0; at < part.n; at += LANES)
            vstore(excess + at, -vload_n(excess + at, min(LANES, part.n - at)));
        part.start = excess;
        multiply(&part);
    }
}

static real dot_with_toggled_zeros(const real *b, int64_t words)
{
    vec sums = {0};
    for (int64_t at = 0; at < words; at += LANES)
        sums = vaccumulate(vsplat(SIGN_BITS), vload_n(b + at, min(LANES, words - at)), sums);
    return vreduce(sums, vadd);
}

static void multiply_dots_any_sign(const block_dots *block)
{
    multiply_dots(block);
    for (int64_t column = 0; column < block->n && block->a_type != A_TYPE; column++) {
        const real excess = dot_with_toggled_zeros((const real *)block->b.data + column * block->b.stride,
                                                   ceil_div(block->k, TERMS_PER_WORD));
        real *c = (real *)block->c + column * block->c_column_stride;
        for (int64_t row = 0; row < block->m; row++)
            c[row * block->c_row_stride] -= excess;
    }
}

#endif
