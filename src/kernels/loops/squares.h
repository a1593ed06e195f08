/* A sum of squares in f64, straight from any floating-point type. */
#ifndef DNNB_KERNELS_LOOPS_SQUARES_H
#define DNNB_KERNELS_LOOPS_SQUARES_H

#include "kernels/loops/element.h"
#include "kernels/statistics.h"

enum { SQUARED_VECTORS = 8 /* hide the latency of their sums */ };

INLINE double sum_squares_as(dnnb_dtype type, const void *values, int64_t count)
{
    vec sums[SQUARED_VECTORS] = {{0}}, total = {0};
    int64_t at = 0;
    for (; at + (int64_t)SQUARED_VECTORS * LANES <= count; at += (int64_t)SQUARED_VECTORS * LANES) {
        UNROLL
        for (int64_t v = 0; v < SQUARED_VECTORS; v++) {
            const vec value = get_lanes(type, element_at(type, values, at + v * LANES), 1, LANES);
            sums[v] = vfma(value, value, sums[v]);
        }
    }
    for (; at < count; at += LANES) {
        const vec value = get_lanes(type, element_at(type, values, at), 1, min(LANES, count - at));
        total = vfma(value, value, total);
    }
    UNROLL
    for (int v = 0; v < SQUARED_VECTORS; v++)
        total += sums[v];
    return vreduce(total, vadd);
}

static double sum_squares(const void *values, dnnb_dtype type, int64_t count)
{
    switch (type) {
    case DNNB_F32: return sum_squares_as(DNNB_F32, values, count);
    case DNNB_F16: return sum_squares_as(DNNB_F16, values, count);
    case DNNB_BF16: return sum_squares_as(DNNB_BF16, values, count);
    default: return sum_squares_as(DNNB_F64, values, count);
    }
}

#endif
