/* Elements of any type, to and from the work type. Each caller passes a constant type, so the switches fold away. */
#ifndef DNNB_KERNELS_LOOPS_ELEMENT_H
#define DNNB_KERNELS_LOOPS_ELEMENT_H

#include "kernels/vec.h"

INLINE real get_element(dnnb_dtype type, const void *base, int64_t at)
{
    switch (type) {
    case DNNB_F32: return (real)((const float *)base)[at];
    case DNNB_F16: return (real)f16_to_float(((const uint16_t *)base)[at]);
    case DNNB_BF16: return (real)bf16_to_float(((const uint16_t *)base)[at]);
    case DNNB_F64: return (real)((const double *)base)[at];
    case DNNB_S32: return (real)((const int32_t *)base)[at];
    case DNNB_S8: return (real)((const int8_t *)base)[at];
    case DNNB_U8: return (real)((const uint8_t *)base)[at];
    case DNNB_S64: break;
    }
    return (real)((const int64_t *)base)[at];
}

INLINE double saturated(double value, double low, double high)
{
    return isnan(value) ? 0 : __builtin_rint(value < low ? low : value > high ? high : value);
}

/* Rounds to nearest even. Integers saturate. */
INLINE void put_rounded(dnnb_dtype type, void *base, int64_t at, double value)
{
    switch (type) {
    case DNNB_F32: ((float *)base)[at] = (float)value; break;
    case DNNB_F16: ((uint16_t *)base)[at] = float_to_f16(round_to_odd(value)); break;
    case DNNB_BF16: ((uint16_t *)base)[at] = float_to_bf16(round_to_odd(value)); break;
    case DNNB_F64: ((double *)base)[at] = value; break;
    case DNNB_S32: ((int32_t *)base)[at] = (int32_t)saturated(value, INT32_MIN, INT32_MAX); break;
    case DNNB_S8: ((int8_t *)base)[at] = (int8_t)saturated(value, INT8_MIN, INT8_MAX); break;
    case DNNB_U8: ((uint8_t *)base)[at] = (uint8_t)saturated(value, 0, UINT8_MAX); break;
    case DNNB_S64: break;
    }
}

INLINE int64_t element_bytes(dnnb_dtype type)
{
    return type == DNNB_F64 || type == DNNB_S64    ? 8
           : type == DNNB_F32 || type == DNNB_S32  ? 4
           : type == DNNB_F16 || type == DNNB_BF16 ? 2
                                                   : 1;
}

INLINE void *element_at(dnnb_dtype type, const void *base, int64_t at)
{
    return (char *)base + at * element_bytes(type);
}

/* The patch as a single row, if its rows continue each other and so do those of the plane that goes with it. */
INLINE patch joined(patch of, int64_t plane_stride)
{
    const int64_t step = of.columns == 1 ? of.row_stride : of.column_stride;
    if (plane_stride == of.columns && of.row_stride == step * of.columns)
        return (patch){of.data, of.type, 1, of.rows * of.columns, 0, step};
    return of;
}

/* LANES contiguous elements. */
INLINE vec get_vector(dnnb_dtype type, const void *from)
{
    if (type == WORK_TYPE)
        return vload(from);
    if (type == DNNB_F16)
        return vload_f16(from);
    if (type == DNNB_BF16 && WORK_TYPE == DNNB_F32)
        return (vec)(vload_u16(from) << 16);
    if ((type == DNNB_S8 || type == DNNB_U8) && REAL_BYTES == 4)
        return __builtin_convertvector(type == DNNB_S8 ? vload_s8(from) : vload_u8(from), vec);
    vec value = {0};
    EACH_LANE (i)
        value[i] = get_element(type, from, i);
    return value;
}

/* The first count of them, and zeros. */
INLINE vec get_some(dnnb_dtype type, const void *from, int64_t count)
{
    if (type == WORK_TYPE)
        return vload_some(from, count);
    if (count == LANES)
        return get_vector(type, from);
    real some[LANES] = {0};
    for (int64_t i = 0; i < count; i++)
        some[i] = get_element(type, from, i);
    return vload(some);
}

#endif
