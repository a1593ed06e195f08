/* Takes results from the work type to a block of any type and strides, blending with what is there. */
#ifndef DNNB_KERNELS_LOOPS_STORE_H
#define DNNB_KERNELS_LOOPS_STORE_H

#include "kernels/loops/transpose.h"

typedef struct {
    double alpha, beta;
} blend;

#if FLOATING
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

INLINE void narrow_to_bf16(uint16_t *to, vec value)
{
    const vbits bits = (vbits)value, rounded = bits + 0x7fff + (bits >> 16 & 1);
    if (WORK_TYPE == DNNB_F32)
        vstore_u16(to, (rounded | (vbits)visnan(value)) >> 16); /* all ones is a NaN */
    for (int i = 0; i < LANES && WORK_TYPE == DNNB_F64; i++)
        to[i] = float_to_bf16(round_to_odd(value[i]));
}

/* Writes LANES contiguous elements, rounded to nearest even. */
INLINE void narrow(dnnb_dtype type, void *to, vec value)
{
    const VECTOR_OF(float) f32 = __builtin_convertvector(value, VECTOR_OF(float));
    const VECTOR_OF(double) f64 = __builtin_convertvector(value, VECTOR_OF(double));
    switch (type) {
    case DNNB_F32: memcpy(to, &f32, sizeof f32); break;
    case DNNB_F16: vstore_f16(to, value); break;
    case DNNB_BF16: narrow_to_bf16(to, value); break;
    case DNNB_F64: memcpy(to, &f64, sizeof f64); break;
    case DNNB_S32: narrow_saturating(type, to, value, INT32_MIN, (real)INT32_MAX); break;
    case DNNB_S8: narrow_saturating(type, to, value, INT8_MIN, INT8_MAX); break;
    case DNNB_U8: narrow_saturating(type, to, value, 0, UINT8_MAX); break;
    case DNNB_S64: break;
    }
}
#else
INLINE void narrow(dnnb_dtype type, void *to, vec value)
{
    (void)type;
    vstore(to, value);
}
#endif

/* count elements, stride apart. */
INLINE void put_lanes(dnnb_dtype type, void *to, int64_t stride, int64_t count, vec value, blend by)
{
    value *= (real)by.alpha;
    if (by.beta != 0)
        value = vfma(vsplat((real)by.beta), get_lanes(type, to, stride, count), value);
    if (stride == 1 && type == WORK_TYPE) {
        vstore_some(to, value, count);
    } else if (stride == 1 && count == LANES) {
        narrow(type, to, value);
    } else if (type == WORK_TYPE && count == LANES) {
        EACH_LANE (i)
            ((real *)to)[i * stride] = value[i];
    } else {
        _Alignas(vec) uint16_t elements[LANES * sizeof(double) / sizeof(uint16_t)];
        narrow(type, elements, value);
        for (int64_t i = 0; i < count; i++)
            memcpy(element_at(type, to, i * stride), element_at(type, elements, i), (size_t)dtype_bytes(type));
    }
}

INLINE void store_rows_as(dnnb_dtype type, strided_block to, plane from, blend by)
{
    const bool unblended = by.alpha == 1 && by.beta == 0;
    for (int64_t row = 0; row < to.rows; row++) {
        const real *source = (const real *)from.data + row * from.stride;
        void *target = element_at(type, to.data, row * to.row_stride);
        int64_t column = 0;
        for (; column + 2L * LANES <= to.columns && to.column_stride == 1 && unblended; column += 2L * LANES) {
            narrow(type, element_at(type, target, column), vload(source + column));
            narrow(type, element_at(type, target, column + LANES), vload(source + column + LANES));
        }
        for (; column + LANES <= to.columns && to.column_stride == 1; column += LANES)
            put_lanes(type, element_at(type, target, column), 1, LANES, vload(source + column), by);
        for (; column + LANES <= to.columns && type == WORK_TYPE; column += LANES)
            put_lanes(type, element_at(type, target, column * to.column_stride), to.column_stride, LANES,
                      vload(source + column), by);
        for (; column < to.columns; column += LANES) {
            const int64_t count = min(LANES, to.columns - column);
            put_lanes(type, element_at(type, target, column * to.column_stride), to.column_stride, count,
                      vload_n(source + column, count), by);
        }
    }
}

#if FLOATING
/* f32 can hold neither s32's old values nor its bounds. */
static void store_s32_through_f64(strided_block to, plane from, blend by)
{
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t column = 0; column < to.columns; column++) {
            int32_t *target = (int32_t *)to.data + row * to.row_stride + column * to.column_stride;
            const double fresh = by.alpha * ((const real *)from.data)[row * from.stride + column];
            const double value = by.beta != 0 ? fresh + by.beta * *target : fresh;
            *target = isnan(value)        ? 0
                      : value < INT32_MIN ? INT32_MIN
                      : value > INT32_MAX ? INT32_MAX
                                          : (int32_t)__builtin_rint(value);
        }
}
#endif

/* The integer tables store only their own type, with alpha 1 and beta 0 or 1. */
static void store_rows(strided_block to, plane from, blend by)
{
    to = joined(to, from.stride);
#if FLOATING
    switch (to.type) {
    case DNNB_F32: store_rows_as(DNNB_F32, to, from, by); break;
    case DNNB_F16: store_rows_as(DNNB_F16, to, from, by); break;
    case DNNB_BF16: store_rows_as(DNNB_BF16, to, from, by); break;
    case DNNB_F64: store_rows_as(DNNB_F64, to, from, by); break;
    case DNNB_S32:
        WORK_TYPE == DNNB_F32 ? store_s32_through_f64(to, from, by) : store_rows_as(DNNB_S32, to, from, by);
        break;
    case DNNB_S8: store_rows_as(DNNB_S8, to, from, by); break;
    case DNNB_U8: store_rows_as(DNNB_U8, to, from, by); break;
    case DNNB_S64: break;
    }
#else
    store_rows_as(WORK_TYPE, to, from, by);
#endif
}

static void store(const strided_block *to, plane from, double alpha, double beta)
{
    const blend by = {alpha, beta};
    if (!lies_transposed(*to)) {
        store_rows(*to, from, by);
    } else if (to->type == WORK_TYPE && alpha == 1 && beta == 0) {
        transpose(from, (panels){to->data, to->column_stride, NR}, 0, to->columns, to->rows);
    } else {
        _Alignas(vec) real buffer[TRANSPOSE_BUFFER];
        strided_block piece = {0};
        for (int64_t column = 0; column < to->columns; column += piece.rows)
            for (int64_t row = 0; row < to->rows; row += piece.columns) {
                piece = flipped_piece(*to, row, column);
                transpose((plane){(real *)from.data + row * from.stride + column, from.stride},
                          (panels){buffer, piece.columns, NR}, 0, piece.rows, piece.columns);
                store_rows(piece, (plane){buffer, piece.columns}, by);
            }
    }
}

#endif
