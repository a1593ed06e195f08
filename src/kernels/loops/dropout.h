/* Dropout, from 16 random bits for each element. */
#ifndef DNNB_KERNELS_LOOPS_DROPOUT_H
#define DNNB_KERNELS_LOOPS_DROPOUT_H

#include "kernels/elements.h"
#include "kernels/loops/sweep_plan.h"

INLINE vec factor_of(vbits drawn, int32_t threshold, vec scale)
{
    return vselect((vmask)((vmask)drawn >= threshold), scale, vsplat(0));
}

static void dropout_factors(const void *bits, int64_t count, int32_t threshold, double scale, void *out)
{
    for (int64_t at = 0; at < count; at += LANES)
        vstore((real *)out + at, factor_of(vload_u16((const stored_half *)bits + at), threshold, vsplat((real)scale)));
}

/* The next tile arrives while its bits are drawn, which touches no memory. */
INLINE void prefetch_element(dnnb_dtype type, const void *in, void *out, int64_t at)
{
    __builtin_prefetch((const void *)((uintptr_t)in + (uintptr_t)(at * dtype_bytes(type))), 0, 3);
    __builtin_prefetch((const void *)((uintptr_t)out + (uintptr_t)(at * dtype_bytes(type))), 1, 3);
}

INLINE void dropout_as(dnnb_dtype type, row_tile tile, int32_t threshold, vec scale)
{
    for (int64_t r = 0; r < tile.rows; r++) {
        const void *in = element_at(type, tile.in[0].data, r * tile.in[0].stride);
        const stored_half *bits = (const stored_half *)tile.in[1].data + r * tile.in[1].stride;
        void *out = element_at(type, tile.out.data, r * tile.out.stride);
        const int64_t ahead = tile.rows == 1 ? tile.terms : tile.rows * tile.in[0].stride;
        int64_t at = 0;
        for (; type == DNNB_BF16 && at + 2L * LANES <= tile.terms; at += 2L * LANES) {
            prefetch_element(type, in, out, at + ahead);
            const vec pairs = vload(element_at(type, in, at));
            const vbits drawn = (vbits)vload((const real *)(bits + at));
            vstore(element_at(type, out, at),
                   as_bf16_pairs(bf16_of_pair(pairs, false) * factor_of(drawn & 0xffff, threshold, scale),
                                 bf16_of_pair(pairs, true) * factor_of(drawn >> 16, threshold, scale)));
        }
        for (; at + LANES <= tile.terms; at += LANES) {
            prefetch_element(type, in, out, at + ahead);
            store_terms(type, out, at, LANES,
                        load_terms(type, in, at, LANES) * factor_of(vload_u16(bits + at), threshold, scale));
        }
        if (at < tile.terms)
            store_terms(type, out, at, tile.terms - at,
                        load_terms(type, in, at, tile.terms - at) * factor_of(vload_u16(bits + at), threshold, scale));
    }
}

static void dropout(const row_tile *tile, int32_t threshold, double scale)
{
    if (CONVERTS_HALVES && tile->halves == DNNB_BF16)
        dropout_as(DNNB_BF16, *tile, threshold, vsplat((real)scale));
    else if (CONVERTS_HALVES && tile->halves == DNNB_F16)
        dropout_as(DNNB_F16, *tile, threshold, vsplat((real)scale));
    else
        dropout_as(WORK_TYPE, *tile, threshold, vsplat((real)scale));
}

#endif
