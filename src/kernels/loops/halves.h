/* A few rows times a b of halves, which is read where it lies. */
#ifndef DNNB_KERNELS_LOOPS_HALVES_H
#define DNNB_KERNELS_LOOPS_HALVES_H

#include "kernels/loops/element.h"
#include "kernels/loops/multiply.h"

enum { HALF_STRIP = 8 }; /* vectors of sums */

/* type and vectors are constants. */
INLINE void multiply_strip_of_halves(const block_product *block, dnnb_dtype type, const real *a, int64_t column,
                                     real *c, int vectors, int64_t lanes)
{
    vec sums[HALF_STRIP] = {{0}};
    for (int64_t term = 0; term < block->k; term++) {
        const vec factor = vsplat(a[term * block->a_column_stride]);
        const void *b = element_at(type, block->b.data, term * block->b.stride + column);
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            sums[v] = vfma(factor, get_lanes(type, element_at(type, b, v * LANES), 1, lanes), sums[v]);
    }
    const vec alpha = vsplat((real)block->alpha), beta = vsplat((real)block->beta);
    const bool blends = block->beta != 0;
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        real *at = c + column + v * LANES;
        vstore_some(at, blends ? vfma(beta, vload_some(at, lanes), alpha * sums[v]) : alpha * sums[v], lanes);
    }
}

/* With so few rows, memory sets the pace, and b is converted again for each of them. */
INLINE void multiply_halves(const block_product *block, dnnb_dtype type)
{
    for (int64_t row = 0; row < block->m; row++) {
        const real *a = (const real *)block->a + row * block->a_row_stride;
        real *c = (real *)block->c.data + row * block->c.stride;
        int64_t column = 0;
        for (; column + (int64_t)HALF_STRIP * LANES <= block->n; column += (int64_t)HALF_STRIP * LANES)
            multiply_strip_of_halves(block, type, a, column, c, HALF_STRIP, LANES);
        for (; column + 4L * LANES <= block->n; column += 4L * LANES)
            multiply_strip_of_halves(block, type, a, column, c, 4, LANES);
        for (; column < block->n; column += LANES)
            multiply_strip_of_halves(block, type, a, column, c, 1, min(LANES, block->n - column));
    }
}

static void multiply_or_convert(const block_product *block)
{
    if (block->b_halves == DNNB_BF16)
        multiply_halves(block, DNNB_BF16);
    else if (block->b_halves == DNNB_F16)
        multiply_halves(block, DNNB_F16);
    else
        multiply(block);
}

#endif
