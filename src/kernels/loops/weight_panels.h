/* What the kernels on packed weights share. Each takes a whole panel, and only stores to c mind its true width. */
#ifndef DNNB_KERNELS_LOOPS_WEIGHT_PANELS_H
#define DNNB_KERNELS_LOOPS_WEIGHT_PANELS_H

#include "kernels/loops/update_c.h"
#include "support/memory.h"

#define EACH_VECTOR(v) \
    UNROLL             \
    for (int64_t v = 0; v < NR_VECTORS; v++) /* NOLINT(bugprone-macro-parentheses): it declares v */

/* Weights that meet a few rows come from memory, and the processor's own prefetching stops at each page. On Zen 5, a
   quarter of this distance is a tenth slower, and so is prefetching only into L2. */
enum { WEIGHTS_AHEAD = 8192 };

INLINE void prefetch_lines(uintptr_t first, int64_t bytes)
{
    UNROLL
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE)
        __builtin_prefetch((const void *)(first + (uintptr_t)byte));
}

INLINE void prefetch_weights(const void *at, int64_t bytes)
{
    prefetch_lines((uintptr_t)at + WEIGHTS_AHEAD, bytes);
}

INLINE void prefetch_head(const packed_weights *of, const char *group)
{
    for (int64_t byte = 0; byte < of->head_bytes; byte += CACHE_LINE)
        prefetch_weights(group + byte, 1);
}

INLINE void widen_vectors(dnnb_dtype type, const void *from, int count, vec *to)
{
    UNROLL
    for (int64_t v = 0; v < count; v++)
        to[v] = get_lanes(type, element_at(type, from, v * LANES), 1, LANES);
}

/* Scales or zero points, whose type is no constant. */
INLINE void read_values(dnnb_dtype type, const void *from, int count, vec *to)
{
    if (type == DNNB_BF16)
        widen_vectors(DNNB_BF16, from, count, to);
    else if (type == DNNB_F32)
        widen_vectors(DNNB_F32, from, count, to);
    else if (type == DNNB_F16)
        widen_vectors(DNNB_F16, from, count, to);
    else
        widen_vectors(DNNB_U8, from, count, to);
}

/* The sums of some rows of one panel go into c, from that row and column on. */
OUT_OF_LINE void finish_panel(const block_product *block, int64_t row, int64_t column, int64_t height, const vec *sums)
{
    const update how = update_for(block);
    const update_kind kind = how.kind == BLEND ? BLEND : SCALE;
    const vec alpha = vsplat(how.alpha), beta = vsplat(how.beta);
    const int64_t width = min(NR, block->n - column);
    for (int64_t i = 0; i < height; i++, sums += NR_VECTORS) {
        real *c = (real *)block->c.data + (row + i) * how.stride + column;
        const real *old = old_values(&how, c, column).data;
        if (width == NR) {
            EACH_VECTOR (v)
                update_vector(kind, c + v * LANES, old + v * LANES, LANES, sums[v], alpha, beta);
            continue;
        }
        for (int64_t at = 0; at < width; at += LANES)
            update_vector(kind, c + at, old + at, min(LANES, width - at), sums[at / LANES], alpha, beta);
    }
}

#endif
