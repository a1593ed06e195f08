/* Packs rows of f32 terms as int8 words, LANES blocks of one row at a time. microkernel.h has the format. */
#ifndef DNNB_KERNELS_LOOPS_INT8_PACK_H
#define DNNB_KERNELS_LOOPS_INT8_PACK_H

#include "kernels/loops/scalable.h"

enum { VECTORS_IN_A_BLOCK = TERMS_PER_INT8_SCALE / LANES };

/* Filled up with zeros. */
INLINE void read_block(const real *terms, int64_t count, vec to[VECTORS_IN_A_BLOCK])
{
    UNROLL
    for (int64_t v = 0; v < VECTORS_IN_A_BLOCK; v++) {
        const int64_t left = count - v * LANES;
        to[v] = left >= LANES ? vload(terms + v * LANES) : left > 0 ? vload_n(terms + v * LANES, left) : (vec){0};
    }
}

/* Gives the sum of the rounded terms in a vector's lanes. A block that is left out gets words without meaning, which
   its scale cancels. */
INLINE vec round_block(const vec terms[VECTORS_IN_A_BLOCK], real factor, uint8_t *to)
{
    vec sum = {0};
    UNROLL
    for (int64_t v = 0; v < VECTORS_IN_A_BLOCK; v++) {
        const vec rounded = vfma(terms[v], vsplat(factor), vsplat(ROUNDER));
        const VECTOR_OF(uint8_t) bytes = __builtin_convertvector((vbits)rounded, VECTOR_OF(uint8_t));
        memcpy(to + v * LANES, &bytes, sizeof bytes);
        sum += rounded - ROUNDER;
    }
    return sum;
}

INLINE void pack_blocks(const real *from, int64_t count, real *to)
{
    const int64_t blocks = ceil_div(count, TERMS_PER_INT8_SCALE);
    vec terms[LANES][VECTORS_IN_A_BLOCK], of_blocks[LANES];
    EACH_LANE (block)
        of_blocks[block] = (vec){0};
    for (int64_t block = 0; block < blocks; block++) {
        read_block(from + block * TERMS_PER_INT8_SCALE, count - block * TERMS_PER_INT8_SCALE, terms[block]);
        UNROLL
        for (int v = 0; v < VECTORS_IN_A_BLOCK; v++)
            of_blocks[block] = vmax(of_blocks[block], vmagnitude(terms[block][v]));
    }
    const vec largest = vreduce_each(of_blocks, vlarger), factors = INT8_MAX / within_scalable(largest);
    for (int64_t block = 0; block < blocks; block++)
        of_blocks[block] =
            round_block(terms[block], factors[block], (uint8_t *)(to + block * INT8_BLOCK_WORDS + INT8_HEAD_WORDS));

    const vec sums = vreduce_each(of_blocks, vadd), scales = scales_for(factors, largest, visnan(sums));
    const vmask negated_sums = (vmask)(ROUNDER - sums) - (vmask)vsplat(ROUNDER);
    for (int64_t block = 0; block < blocks; block++) {
        to[block * INT8_BLOCK_WORDS] = scales[block];
        ((stored_s32 *)to)[block * INT8_BLOCK_WORDS + 1] = negated_sums[block];
    }
}

/* Only a is packed, from rows whose terms are contiguous. */
static void pack(const strided_block *from, packing_order order, bool toggle, panels to)
{
    (void)order;
    (void)toggle;
    enum { TERMS = LANES * TERMS_PER_INT8_SCALE, WORDS = LANES * INT8_BLOCK_WORDS };
    for (int64_t row = 0; row < from->rows; row++) {
        const real *terms = (const real *)from->data + row * from->row_stride;
        real *words = (real *)to.data + row * to.stride;
        int64_t piece = 0;
        for (; (piece + 1) * TERMS <= from->columns; piece++)
            pack_blocks(terms + piece * TERMS, TERMS, words + piece * WORDS);
        if (piece * TERMS < from->columns)
            pack_blocks(terms + piece * TERMS, from->columns - piece * TERMS, words + piece * WORDS);
    }
}

#endif
