/* Elements of any type, to and from the work type. Each caller passes a constant type, so the switches fold away. */
#ifndef DNNB_KERNELS_LOOPS_ELEMENT_H
#define DNNB_KERNELS_LOOPS_ELEMENT_H

#include "kernels/vec.h"
#include "support/dtype.h"

INLINE real get_element(dnnb_dtype type, const void *base, int64_t at)
{
    switch (type) {
    case DNNB_F32: return (real)((const float *)base)[at];
    case DNNB_F16: return (real)widen_f16(((const uint16_t *)base)[at]);
    case DNNB_BF16: return (real)bf16_to_float(((const uint16_t *)base)[at]);
    case DNNB_F64: return (real)((const double *)base)[at];
    case DNNB_S32: return (real)((const int32_t *)base)[at];
    case DNNB_S8: return (real)((const int8_t *)base)[at];
    case DNNB_U8: return (real)((const uint8_t *)base)[at];
    case DNNB_S64: break;
    }
    return (real)((const int64_t *)base)[at];
}

INLINE void *element_at(dnnb_dtype type, const void *base, int64_t at)
{
    return (char *)base + at * dtype_bytes(type);
}

/* The block as a single row, if its rows continue each other and so do those of the plane that goes with it. */
INLINE strided_block joined(strided_block of, int64_t plane_stride)
{
    const int64_t step = of.columns == 1 ? of.row_stride : of.column_stride;
    if (plane_stride == of.columns && of.row_stride == step * of.columns)
        return (strided_block){
            .data = of.data, .type = of.type, .rows = 1, .columns = of.rows * of.columns, .column_stride = step};
    return of;
}

/* count elements, stride apart. The other lanes are 0. */
INLINE vec get_lanes(dnnb_dtype type, const void *from, int64_t stride, int64_t count)
{
    if (stride == 1 && type == WORK_TYPE)
        return vload_some(from, count);
    if (stride == 1 && count == LANES) {
        if (type == DNNB_F16)
            return vload_f16(from);
        if (type == DNNB_BF16 && WORK_TYPE == DNNB_F32)
            return (vec)(vload_u16(from) << 16);
        if ((type == DNNB_S8 || type == DNNB_U8) && REAL_BYTES == 4)
            return __builtin_convertvector(type == DNNB_S8 ? vload_s8(from) : vload_u8(from), vec);
    }
    vec value = {0};
    EACH_LANE (i)
        value[i] = i < count ? get_element(type, from, i * stride) : 0;
    return value;
}

#endif
