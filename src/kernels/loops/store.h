/* Takes results from the work type to a patch of any type and strides, blending with what is there. */
#ifndef DNNB_KERNELS_LOOPS_STORE_H
#define DNNB_KERNELS_LOOPS_STORE_H

#include "kernels/loops/element.h"

typedef struct {
    double alpha, beta;
} blend;

INLINE void put_element(dnnb_dtype type, void *base, int64_t at, real value, blend by)
{
    if (type == DNNB_S32 && WORK_TYPE == DNNB_F32) { /* f32 cannot hold the old value */
        put_rounded(type, base, at, by.alpha * (double)value + (by.beta != 0 ? by.beta * ((int32_t *)base)[at] : 0));
        return;
    }
    value *= (real)by.alpha;
    if (by.beta != 0)
        value = vfma(vsplat((real)by.beta), vsplat(get_element(type, base, at)), vsplat(value))[0];
    if (type == WORK_TYPE)
        ((real *)base)[at] = value;
    else
        put_rounded(type, base, at, (double)value);
}

INLINE bool stores_by_vector(dnnb_dtype type)
{
    if (WORK_TYPE == DNNB_F32)
        return type != DNNB_F64 && type != DNNB_S32;
    return type != DNNB_F16 && type != DNNB_BF16;
}

#if FLOATING
INLINE void put_saturated(dnnb_dtype type, void *to, vec value, real low, real high)
{
    value = vmin(vmax(vselect(visnan(value), vsplat(0), value), vsplat(low)), vsplat(high));
    const VECTOR_OF(int32_t) words = __builtin_convertvector(value + ROUNDER - ROUNDER, VECTOR_OF(int32_t));
    const VECTOR_OF(uint8_t) bytes =
        __builtin_convertvector(__builtin_convertvector(words, VECTOR_OF(uint16_t)), VECTOR_OF(uint8_t));
    if (type == DNNB_S32)
        memcpy(to, &words, sizeof words);
    else
        memcpy(to, &bytes, sizeof bytes);
}

INLINE void put_converted(dnnb_dtype type, void *to, vec value)
{
    const vbits bits = (vbits)value, bf16 = bits + 0x7fff + (bits >> 16 & 1), quiet_nan = bits | 0x400000;
    const VECTOR_OF(float) f32 = __builtin_convertvector(value, VECTOR_OF(float));
    switch (type) {
    case DNNB_F32: memcpy(to, &f32, sizeof f32); break;
    case DNNB_F16: vstore_f16(to, value); break;
    case DNNB_BF16: vstore_u16(to, (vbits)vselect(visnan(value), (vec)quiet_nan, (vec)bf16) >> 16); break;
    case DNNB_S32: put_saturated(type, to, value, INT32_MIN, (real)INT32_MAX); break;
    case DNNB_S8: put_saturated(type, to, value, INT8_MIN, INT8_MAX); break;
    case DNNB_U8: put_saturated(type, to, value, 0, UINT8_MAX); break;
    default: break;
    }
}
#endif

/* count contiguous elements: LANES, unless type is the work type. */
INLINE void put_some(dnnb_dtype type, void *to, vec value, int64_t count, blend by)
{
    value *= (real)by.alpha;
    if (by.beta != 0)
        value = vfma(vsplat((real)by.beta), get_some(type, to, count), value);
    if (type == WORK_TYPE)
        vstore_some(to, value, count);
#if FLOATING
    else
        put_converted(type, to, value);
#endif
}

INLINE void store_scalars(dnnb_dtype type, patch to, plane from, blend by, int64_t row, int64_t column)
{
    for (; row < to.rows; row++)
        for (int64_t i = column; i < to.columns; i++)
            put_element(type, to.data, row * to.row_stride + i * to.column_stride,
                        ((const real *)from.data)[row * from.stride + i], by);
}

INLINE void store_rows(dnnb_dtype type, patch to, plane from, blend by)
{
    const int64_t whole = to.columns / LANES * LANES, rest = to.columns - whole;
    for (int64_t row = 0; row < to.rows; row++) {
        const real *source = (const real *)from.data + row * from.stride;
        void *target = element_at(type, to.data, row * to.row_stride);
        for (int64_t column = 0; column < whole; column += LANES)
            put_some(type, element_at(type, target, column), vload(source + column), LANES, by);
        if (rest && type == WORK_TYPE)
            put_some(type, element_at(type, target, whole), vload_n(source + whole, rest), rest, by);
    }
    if (rest && type != WORK_TYPE)
        store_scalars(type, to, from, by, 0, whole);
}

/* LANES columns of at most LANES rows, which are contiguous at the target. */
INLINE void store_square(dnnb_dtype type, void *target, int64_t target_stride, const real *source,
                         int64_t source_stride, int64_t rows, blend by)
{
    vec square[LANES];
    EACH_LANE (i)
        square[i] = i < rows ? vload(source + i * source_stride) : (vec){0};
    vtranspose(square);
    EACH_LANE (i)
        put_some(type, element_at(type, target, i * target_stride), square[i], rows, by);
}

INLINE void store_transposing(dnnb_dtype type, patch to, plane from, blend by)
{
    const int64_t whole_rows = to.rows / LANES * LANES, whole_columns = to.columns / LANES * LANES;
    for (int64_t column = 0; column < whole_columns; column += LANES) {
        const real *source = (const real *)from.data + column;
        void *target = element_at(type, to.data, column * to.column_stride);
        for (int64_t row = 0; row < whole_rows; row += LANES)
            store_square(type, element_at(type, target, row), to.column_stride, source + row * from.stride, from.stride,
                         LANES, by);
        if (whole_rows < to.rows && type == WORK_TYPE)
            store_square(type, element_at(type, target, whole_rows), to.column_stride,
                         source + whole_rows * from.stride, from.stride, to.rows - whole_rows, by);
    }
    store_scalars(type, to, from, by, 0, whole_columns);
    to.columns = whole_columns;
    if (type != WORK_TYPE)
        store_scalars(type, to, from, by, whole_rows, 0);
}

INLINE void store_as(dnnb_dtype type, patch to, plane from, blend by)
{
    if (stores_by_vector(type) && to.column_stride == 1)
        store_rows(type, to, from, by);
    else if (stores_by_vector(type) && to.row_stride == 1)
        store_transposing(type, to, from, by);
    else
        store_scalars(type, to, from, by, 0, 0);
}

/* The integer tables store only their own type, with alpha 1 and beta 0 or 1. */
static void store(const patch *given, plane from, double alpha, double beta)
{
    const patch to = joined(*given, from.stride);
    const blend by = {alpha, beta};
#if FLOATING
    switch (to.type) {
    case DNNB_F32: store_as(DNNB_F32, to, from, by); break;
    case DNNB_F16: store_as(DNNB_F16, to, from, by); break;
    case DNNB_BF16: store_as(DNNB_BF16, to, from, by); break;
    case DNNB_F64: store_as(DNNB_F64, to, from, by); break;
    case DNNB_S32: store_as(DNNB_S32, to, from, by); break;
    case DNNB_S8: store_as(DNNB_S8, to, from, by); break;
    case DNNB_U8: store_as(DNNB_U8, to, from, by); break;
    case DNNB_S64: break;
    }
#else
    store_as(WORK_TYPE, to, from, by);
#endif
}

#endif
