/* How a microkernel's sums start, and how they go into c. */
#ifndef DNNB_KERNELS_LOOPS_UPDATE_C_H
#define DNNB_KERNELS_LOOPS_UPDATE_C_H

#include "kernels/loops/operands.h"

/* Products with a short k spend much of their time here, so each kind has its own code. */
typedef enum { OVERWRITE, SCALE, BLEND } update_kind;

typedef struct {
    update_kind kind;
    real alpha, beta;
    int64_t stride;
    const real *starts; /* NULL, or for VNNI the value from which each row's sums start */
    plane rounded;      /* NULL, or for bf16 where the result goes in the place of c */
} update;

INLINE update update_for(const block_product *block)
{
    const real alpha = alpha_of(block->alpha);
    const update_kind overwriting = alpha == 1 ? OVERWRITE : SCALE;
    return (update){.kind = block->beta == 0 ? overwriting : BLEND,
                    .alpha = alpha,
                    .beta = beta_of(block->beta),
                    .stride = block->c.stride};
}

INLINE vec first_sums(const update *how, int64_t row)
{
    return TERMS_PER_WORD == 4 && how->starts ? vsplat(how->starts[row]) : (vec){0};
}

INLINE void update_vector(update_kind kind, real *c, int64_t lanes, vec sum, vec alpha, vec beta)
{
    const vec scaled = kind == OVERWRITE || !FLOATING ? sum : alpha * sum;
    if (kind != BLEND)
        vstore_some(c, scaled, lanes);
    else
        vstore_some(c, FLOATING ? vfma(beta, vload_some(c, lanes), scaled) : vload_some(c, lanes) + scaled, lanes);
}

INLINE void update_tile(const update *how, update_kind kind, real *c, vec sums[MR][NR_VECTORS], int height, int vectors,
                        int64_t last_lanes)
{
    const vec alpha = vsplat(how->alpha), beta = vsplat(how->beta);
    const int64_t stride = how->stride;
    UNROLL
    for (int i = 0; i < height; i++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            update_vector(kind, c + i * stride + v * LANES, v == vectors - 1 ? last_lanes : LANES, sums[i][v], alpha,
                          beta);
    }
}

#if defined(WORDS_OF_BF16)
/* Two vectors of sums make one of bf16. */
INLINE void round_tile(const update *how, const real *c, stored_half *to, vec sums[MR][NR_VECTORS], int height,
                       int vectors, int64_t last_lanes)
{
    UNROLL
    for (int i = 0; i < height; i++) {
        vec row[NR_VECTORS + 1] = {{0}};
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            row[v] = vsplat(how->alpha) * sums[i][v];
            if (how->kind == BLEND)
                row[v] =
                    vfma(vsplat(how->beta),
                         vload_some(c + i * how->stride + v * LANES, v == vectors - 1 ? last_lanes : LANES), row[v]);
        }
        UNROLL
        for (int64_t v = 0; v < vectors; v += 2) {
            const int64_t count = min(2L * LANES, (vectors - 1 - v) * LANES + last_lanes);
            stored_half *at = to + i * how->rounded.stride + v * LANES;
            if (__builtin_constant_p(count) && count == 2L * LANES)
                vstore((real *)(void *)at, vbf16_in_order(row[v], row[v + 1]));
            else
                vstore_bytes(at, vbf16_in_order(row[v], row[v + 1]), count * (int64_t)sizeof *at);
        }
    }
}
#endif

#endif
