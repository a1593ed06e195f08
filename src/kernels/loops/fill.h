/* store, for rows that each get a single value. */
#ifndef DNNB_KERNELS_LOOPS_FILL_H
#define DNNB_KERNELS_LOOPS_FILL_H

#include "kernels/loops/store.h"

enum { FILL_GROUP = 4 }; /* vectors */

/* The value is converted once, in the row's first place, and then only its bytes are repeated. */
INLINE vec repeated_bytes(dnnb_dtype type, char *to, vec value)
{
    if (type == WORK_TYPE)
        return value;
    const int64_t size = dtype_bytes(type);
    put_lanes(type, to, 1, 1, value, (blend){1, 0});
    uint64_t pattern = 0;
    UNROLL
    for (int64_t byte = 0; byte < (int64_t)sizeof pattern; byte += size)
        memcpy((char *)&pattern + byte, to, (size_t)size);
    return (vec)(pattern + (__attribute__((vector_size(VEC_BYTES))) uint64_t){0});
}

INLINE void set_row(dnnb_dtype type, char *to, int64_t count, vec value)
{
    const vec patterns = repeated_bytes(type, to, value);
    int64_t left = count * dtype_bytes(type);
    for (; left >= (int64_t)FILL_GROUP * VEC_BYTES; left -= (int64_t)FILL_GROUP * VEC_BYTES) {
        UNROLL
        for (int i = 0; i < FILL_GROUP; i++, to += VEC_BYTES)
            memcpy(to, &patterns, VEC_BYTES);
    }
    for (; left >= VEC_BYTES; left -= VEC_BYTES, to += VEC_BYTES)
        memcpy(to, &patterns, VEC_BYTES);
    if (left > 0)
        vstore_bytes(to, patterns, left);
}

INLINE void blend_row(dnnb_dtype type, void *to, int64_t count, vec value, double beta)
{
    const vec factor = vsplat((real)beta);
    int64_t column = 0;
    for (; column + (int64_t)FILL_GROUP * LANES <= count; column += (int64_t)FILL_GROUP * LANES) {
        UNROLL
        for (int64_t i = 0; i < FILL_GROUP; i++) {
            void *at = element_at(type, to, column + i * LANES);
            narrow(type, at, vfma(factor, get_lanes(type, at, 1, LANES), value));
        }
    }
    for (; column < count; column += LANES)
        put_lanes(type, element_at(type, to, column), 1, min(LANES, count - column), value, (blend){1, beta});
}

INLINE void fill_as(dnnb_dtype type, strided_block to, const real *values, blend by)
{
    for (int64_t row = 0; row < to.rows; row++) {
        void *line = element_at(type, to.data, row * to.row_stride);
        const vec value = vsplat(values[row] * (real)by.alpha);
        if (by.beta == 0)
            set_row(type, line, to.columns, value);
        else
            blend_row(type, line, to.columns, value, by.beta);
    }
}

static void fill(const strided_block *to, const void *values, double alpha, double beta)
{
    const blend by = {alpha, beta};
    switch (to->type) {
#if FLOATING
    case DNNB_F16: fill_as(DNNB_F16, *to, values, by); break;
    case DNNB_BF16: fill_as(DNNB_BF16, *to, values, by); break;
    case DNNB_S8: fill_as(DNNB_S8, *to, values, by); break;
    case DNNB_U8: fill_as(DNNB_U8, *to, values, by); break;
#endif
#if FLOATING && REAL_BYTES == 8
    case DNNB_F32: fill_as(DNNB_F32, *to, values, by); break;
    case DNNB_S32: fill_as(DNNB_S32, *to, values, by); break;
    case DNNB_S64: fill_as(DNNB_S64, *to, values, by); break;
#endif
    default: fill_as(WORK_TYPE, *to, values, by);
    }
}

#endif
