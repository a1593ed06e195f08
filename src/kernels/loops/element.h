/* Elements of any type, to and from the work type. Each caller passes a constant type, so the switches fold away. */
#ifndef DNNB_KERNELS_LOOPS_ELEMENT_H
#define DNNB_KERNELS_LOOPS_ELEMENT_H

#include "kernels/vec.h"
#include "support/dtype.h"

/* A vector whose bytes are elements of some other type. */
typedef union {
    vec bytes;
    float f32[VEC_BYTES / 4];
    int32_t s32[VEC_BYTES / 4];
    uint16_t halves[VEC_BYTES / 2];
} raw_vec;

typedef __attribute__((vector_size(VEC_BYTES))) uint16_t shorts;
typedef __attribute__((vector_size(VEC_BYTES))) int16_t signed_shorts;

INLINE real get_element(dnnb_dtype type, const void *base, int64_t at)
{
    switch (type) {
    case DNNB_F32: return (real)((const stored_f32 *)base)[at];
    case DNNB_F16: return (real)widen_f16(((const stored_half *)base)[at]);
    case DNNB_BF16: return (real)bf16_to_float(((const stored_half *)base)[at]);
    case DNNB_F64: return (real)((const stored_f64 *)base)[at];
    case DNNB_S32: return (real)((const stored_s32 *)base)[at];
    case DNNB_S8: return (real)((const int8_t *)base)[at];
    case DNNB_U8: return (real)((const uint8_t *)base)[at];
    default: return (real)((const stored_s64 *)base)[at];
    }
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

/* LANES contiguous elements. */
INLINE vec widen(dnnb_dtype type, const void *from)
{
    if (type == DNNB_F16)
        return vload_f16(from);
    if (type == DNNB_BF16 && WORK_TYPE == DNNB_F32)
        return (vec)(vload_u16(from) << 16);
    if (dtype_is_byte(type) && REAL_BYTES == 4)
        return __builtin_convertvector(type == DNNB_S8 ? vload_s8(from) : vload_u8(from), vec);
#if defined(ARITHMETIC_F64)
    if (type == DNNB_BF16)
        return vload_bf16(from);
    if (type == DNNB_F32)
        return vload_f32(from);
#elif defined(ARITHMETIC_S64)
    if (type == DNNB_S32)
        return vload_s32(from);
#endif
    if (type == DNNB_S64 && FLOATING) {
        VECTOR_OF(int64_t) integers;
        memcpy(&integers, from, sizeof integers);
        return __builtin_convertvector(integers, vec);
    }
    vec value = {0};
    EACH_LANE (i)
        value[i] = get_element(type, from, i);
    return value;
}

/* count elements, stride apart. The other lanes are 0. */
INLINE vec get_lanes(dnnb_dtype type, const void *from, int64_t stride, int64_t count)
{
    if (stride == 1 && type == WORK_TYPE)
        return vload_some(from, count);
    if (stride == 1 && count == LANES)
        return widen(type, from);
    if (stride == 1 && type != DNNB_S64 && dtype_bytes(type) < REAL_BYTES) { /* GCC must be told of s64 */
        const raw_vec whole = {vload_bytes(from, count * dtype_bytes(type))};
        return widen(type, &whole);
    }
    if (stride == 1 && type == DNNB_S64 && WORK_TYPE == DNNB_F32) {
        vec whole[2] = {vload_n(from, min(2 * count, LANES))};
        if (2 * count > LANES)
            whole[1] = vload_n((const real *)from + LANES, 2 * count - LANES);
        return widen(type, whole);
    }
    vec value = {0};
    EACH_LANE (i)
        value[i] = i < count ? get_element(type, from, i * stride) : 0;
    return value;
}

/* The type of a row_total. */
#if FLOATING
typedef double wide;
#else
typedef uint64_t wide;
#endif

/* LANES elements of 64 bits may fill two registers. Used as one vector, GCC takes them through the stack in pieces. */
enum { WIDE_REGISTERS = 8 / REAL_BYTES };
typedef union {
    VECTOR_OF(wide) values;
    VECTOR_OF(int64_t) indices;
    __attribute__((vector_size(VEC_BYTES))) wide registers[WIDE_REGISTERS];
} wide_lanes;

INLINE void put_wide_lanes(void *to, const wide_lanes *lanes, bool adds)
{
    UNROLL
    for (int64_t i = 0; i < WIDE_REGISTERS; i++) {
        __attribute__((vector_size(VEC_BYTES))) wide some = lanes->registers[i], earlier;
        if (adds) {
            memcpy(&earlier, (char *)to + i * VEC_BYTES, VEC_BYTES);
            some += earlier;
        }
        memcpy((char *)to + i * VEC_BYTES, &some, VEC_BYTES);
    }
}

/* Writes LANES contiguous wide elements, or adds to them. */
INLINE void put_wide(void *to, vec value, bool adds)
{
    put_wide_lanes(to, &(wide_lanes){.values = __builtin_convertvector(value, VECTOR_OF(wide))}, adds);
}

#if FLOATING
/* Rounds to nearest even. From 1 / epsilon on, every number is whole already. */
INLINE vec vround(vec value)
{
    const real whole_from = ROUNDER / (real)1.5;
    const vbits sign = (vbits)value & (vbits)vsplat(-(real)0);
    const vec size = (vec)((vbits)value ^ sign);
    return (vec)((vbits)vselect((vmask)(size < whole_from), size + whole_from - whole_from, size) | sign);
}

/* In f32 only indices are stored so, which are whole numbers that it holds exactly. */
INLINE void narrow_to_s64(void *to, vec value)
{
#if REAL_BYTES == 4
    const vmask whole = __builtin_convertvector(value, vmask);
#else
    const vmask is_above = (vmask)(value >= 0x1p63);
    value = vmax(vselect(visnan(value) | is_above, vsplat(0), value), vsplat(-0x1p63));
    const vmask whole = __builtin_convertvector(vround(value), vmask) | (is_above & INT64_MAX);
#endif
    put_wide_lanes(to, &(wide_lanes){.indices = __builtin_convertvector(whole, VECTOR_OF(int64_t))}, false);
}

/* The bounds must be exact in the work type. */
INLINE void narrow_saturating(dnnb_dtype type, void *to, vec value, real low, real high)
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

/* In f32, the upper bound of s32 is no number, and from 2^23 on every number is whole already. */
INLINE void narrow_to_s32(void *to, vec value)
{
#if REAL_BYTES == 4
    const vmask is_above = (vmask)(value >= 0x1p31F), is_small = (vmask)(value * value < 0x1p46F);
    value = vmax(vselect(visnan(value) | is_above, vsplat(0), value), vsplat(-0x1p31F));
    const vec rounder = (vec)(((vbits)value & (vbits)vsplat(-0.0F)) | (vbits)vsplat(0x1p23F));
    const vmask words =
        __builtin_convertvector(vselect(is_small, value + rounder - rounder, value), vmask) | (is_above & INT32_MAX);
    memcpy(to, &words, sizeof words);
#else
    narrow_saturating(DNNB_S32, to, value, INT32_MIN, INT32_MAX);
#endif
}

INLINE void narrow_to_bf16(stored_half *to, vec value)
{
#if REAL_BYTES == 4
    vstore_bf16(to, value);
#else
    /* Adding a number whose last place is the bf16's rounds once, and then the conversion to f32 is exact. */
    const vec power = vmin(vmax((vec)((vbits)value & (vbits)vsplat(INFINITY)), vsplat(FLT_MIN)), vsplat(0x1p128));
    const vec rounder = vsplat(ROUNDER * 0x1p-7), rounded = vfma(power, -rounder, vfma(power, rounder, value));
    const vec with_sign = (vec)((vbits)rounded | ((vbits)value & (vbits)vsplat(-0.0)));
    const VECTOR_OF(uint32_t) bits = (VECTOR_OF(uint32_t)) __builtin_convertvector(with_sign, VECTOR_OF(float));
    const VECTOR_OF(uint16_t) halves = __builtin_convertvector(bits >> 16, VECTOR_OF(uint16_t));
    memcpy(to, &halves, sizeof halves);
#endif
}

/* Writes LANES contiguous elements, rounded to nearest even. */
INLINE void narrow(dnnb_dtype type, void *to, vec value)
{
    const VECTOR_OF(float) f32 = __builtin_convertvector(value, VECTOR_OF(float));
    switch (type) {
    case DNNB_F32: memcpy(to, &f32, sizeof f32); break;
    case DNNB_F16: vstore_f16(to, value); break;
    case DNNB_BF16: narrow_to_bf16(to, value); break;
    case DNNB_F64: put_wide(to, value, false); break;
    case DNNB_S32: narrow_to_s32(to, value); break;
    case DNNB_S8: narrow_saturating(type, to, value, INT8_MIN, INT8_MAX); break;
    case DNNB_U8: narrow_saturating(type, to, value, 0, UINT8_MAX); break;
    default: narrow_to_s64(to, value); break;
    }
}
#else
INLINE void narrow(dnnb_dtype type, void *to, vec value)
{
    (void)type;
    vstore(to, value);
}
#endif

/* A vector of bf16 has two in each word. Taking its even and its odd elements apart needs no shuffle, and rounding them
   together takes half the steps. */
INLINE vec bf16_of_pair(vec pairs, bool is_odd)
{
    return (vec)(is_odd ? (vbits)pairs & 0xffff0000 : (vbits)pairs << 16);
}

/* Rounds to nearest even. A NaN must be one that came from a bf16, or that arithmetic made: its low half is then 0, and
   cannot carry. */
INLINE vec as_bf16_pairs(vec even, vec odd)
{
    const vbits kept = (vbits)even >> 16 | ((vbits)odd & 0xffff0000), cut = ((vbits)even & 0xffff) | (vbits)odd << 16;
    const signed_shorts past_half = (signed_shorts)((cut | (kept & 0x00010001)) ^ 0x80008000);
    return (vec)((shorts)kept - (shorts)(past_half > 0));
}

/* Writes count contiguous elements of the work type, or of a narrower one. */
INLINE void put_contiguous(dnnb_dtype type, void *to, int64_t count, vec value)
{
    if (type == WORK_TYPE) {
        vstore_some(to, value, count);
    } else if (count == LANES) {
        narrow(type, to, value);
    } else {
        raw_vec whole = {{0}};
        narrow(type, &whole, value);
        if (2 * dtype_bytes(type) == REAL_BYTES)
            vstore_half_bytes(to, &whole, count * dtype_bytes(type));
        else
            vstore_bytes(to, whole.bytes, count * dtype_bytes(type));
    }
}

#endif
