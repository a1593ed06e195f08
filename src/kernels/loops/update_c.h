/* How a microkernel's sums start, and how they go into c. */
#ifndef DNNB_KERNELS_LOOPS_UPDATE_C_H
#define DNNB_KERNELS_LOOPS_UPDATE_C_H

#include "kernels/loops/element.h"
#include "kernels/loops/operands.h"

/* Products with a short k spend much of their time here, so each kind has its own code. */
typedef enum { OVERWRITE, SCALE, BLEND } update_kind;

typedef struct {
    update_kind kind;
    real alpha, beta;
    int64_t stride;
    const real *bias;   /* NULL, or the one row that a blend reads in the place of c's */
    const real *starts; /* NULL, or for VNNI the value from which each row's sums start */
    plane rounded;      /* NULL, or for bf16 where the result goes in the place of c */
    real beta_of_rounded;
} update;

INLINE update update_for(const block_product *block)
{
    const real alpha = alpha_of(block->alpha);
    const update_kind overwriting = alpha == 1 ? OVERWRITE : SCALE;
    const real *bias = FLOATING ? block->bias : NULL;
    return (update){.kind = block->beta == 0 && !bias ? overwriting : BLEND,
                    .alpha = alpha,
                    .beta = bias ? 1 : beta_of(block->beta),
                    .stride = block->c.stride,
                    .bias = bias};
}

/* What a blend reads for the tile at c, which starts at that column. */
INLINE plane old_values(const update *how, real *c, int64_t column)
{
    return FLOATING && how->bias ? (plane){(real *)how->bias + column, 0} : (plane){c, how->stride};
}

INLINE vec first_sums(const update *how, int64_t row)
{
    return TERMS_PER_WORD == 4 && how->starts ? vsplat(how->starts[row]) : (vec){0};
}

INLINE void update_vector(update_kind kind, real *c, const real *old, int64_t lanes, vec sum, vec alpha, vec beta)
{
    const vec scaled = kind == OVERWRITE || !FLOATING ? sum : alpha * sum;
    if (kind != BLEND)
        vstore_some(c, scaled, lanes);
    else
        vstore_some(c, FLOATING ? vfma(beta, vload_some(old, lanes), scaled) : vload_some(old, lanes) + scaled, lanes);
}

/* Over each row i, and each vector v of it. */
#define EACH_SUM(height, vectors)          \
    UNROLL                                 \
    for (int64_t i = 0; i < (height); i++) \
        UNROLL                             \
    for (int64_t v = 0; v < (vectors); v++)

INLINE void update_tile(const update *how, update_kind kind, real *c, plane old, vec sums[MR][NR_VECTORS], int height,
                        int vectors, int64_t last_lanes)
{
    const vec alpha = vsplat(how->alpha), beta = vsplat(how->beta);
    const int64_t stride = how->stride;
    EACH_SUM (height, vectors)
        update_vector(kind, c + i * stride + v * LANES, (real *)old.data + i * old.stride + v * LANES,
                      v == vectors - 1 ? last_lanes : LANES, sums[i][v], alpha, beta);
}

#if defined(WORDS_OF_BF16)
/* Two vectors of sums make one of bf16. Each step is its own pass over the tile, to decide on it only once. */
INLINE void round_tile(const update *how, plane old, stored_half *to, vec sums[MR][NR_VECTORS], int height, int vectors,
                       int64_t last_lanes)
{
    const int64_t to_stride = how->rounded.stride;
    const vec alpha = vsplat(how->alpha), beta = vsplat(how->beta), beta_of_to = vsplat(how->beta_of_rounded);
    if (how->alpha != 1) {
        EACH_SUM (height, vectors)
            sums[i][v] *= alpha;
    }
    if (how->kind == BLEND) {
        EACH_SUM (height, vectors)
            sums[i][v] = vfma(
                beta, vload_some((real *)old.data + i * old.stride + v * LANES, v == vectors - 1 ? last_lanes : LANES),
                sums[i][v]);
    }
    if (how->beta_of_rounded != 0) {
        EACH_SUM (height, vectors) {
            const stored_half *at = to + i * to_stride + v * LANES;
            sums[i][v] =
                vfma(beta_of_to, get_lanes(DNNB_BF16, at, 1, v == vectors - 1 ? last_lanes : LANES), sums[i][v]);
        }
    }
    EACH_SUM (height, vectors) {
        if (v % 2)
            continue;
        const vec pairs = vbf16_in_order(sums[i][v], v + 1 < vectors ? sums[i][v + 1] : (vec){0});
        const int64_t count = min(2L * LANES, (vectors - 1 - v) * LANES + last_lanes);
        stored_half *at = to + i * to_stride + v * LANES;
        if (__builtin_constant_p(count) && count == 2L * LANES)
            vstore((real *)(void *)at, pairs);
        else
            vstore_bytes(at, pairs, count * (int64_t)sizeof *at);
    }
}
#endif

/* The tile at c starts at this row and column of its block. Only the usual tiles repay code of their own for an alpha
 * of 1. */
INLINE void finish_tile(const update *how, real *c, int64_t row, int64_t column, vec sums[MR][NR_VECTORS], int height,
                        int vectors, int64_t last_lanes, bool is_usual)
{
    const plane old = old_values(how, c, column);
#if defined(WORDS_OF_BF16)
    if (how->rounded.data) {
        round_tile(how, old, (stored_half *)how->rounded.data + row * how->rounded.stride + column, sums, height,
                   vectors, last_lanes);
        return;
    }
#else
    (void)row;
#endif
    if (how->kind == BLEND)
        update_tile(how, BLEND, c, old, sums, height, vectors, last_lanes);
    else if (how->kind == SCALE || !is_usual || !FLOATING)
        update_tile(how, SCALE, c, old, sums, height, vectors, last_lanes);
    else
        update_tile(how, OVERWRITE, c, old, sums, height, vectors, last_lanes);
}

#endif
