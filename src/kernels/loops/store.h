/* Takes results from the work type to a block of any type and strides, blending with what is there. */
#ifndef DNNB_KERNELS_LOOPS_STORE_H
#define DNNB_KERNELS_LOOPS_STORE_H

#include "kernels/loops/transpose.h"

typedef struct {
    double alpha, beta;
} blend;

/* count elements, stride apart. */
INLINE void put_lanes(dnnb_dtype type, void *to, int64_t stride, int64_t count, vec value, blend by)
{
    value *= (real)by.alpha;
    if (by.beta != 0)
        value = vfma(vsplat((real)by.beta), get_lanes(type, to, stride, count), value);
    if (stride == 1 && (type == WORK_TYPE || dtype_bytes(type) < REAL_BYTES)) {
        put_contiguous(type, to, count, value);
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

/* Rows shorter than a vector, whose loops in store_rows_as would take longer than their data. */
INLINE void store_short(dnnb_dtype type, strided_block to, plane from)
{
    for (int64_t row = 0; row < to.rows; row++)
        put_contiguous(type, element_at(type, to.data, row * to.row_stride), to.columns,
                       vload_n((const real *)from.data + row * from.stride, to.columns));
}

INLINE void store_rows_as(dnnb_dtype type, strided_block to, plane from, blend by)
{
    const bool reads_old = by.beta != 0, unblended = by.alpha == 1 && !reads_old;
    if (unblended && to.column_stride == 1 && to.columns > 0 && to.columns < LANES && dtype_is_floating(type) &&
        dtype_bytes(type) <= REAL_BYTES) {
        store_short(type, to, from);
        return;
    }
    const vec alpha = vsplat((real)by.alpha), beta = vsplat((real)by.beta);
    for (int64_t row = 0; row < to.rows; row++) {
        const real *source = (const real *)from.data + row * from.stride;
        void *target = element_at(type, to.data, row * to.row_stride);
        int64_t column = 0;
        for (; column + 2L * LANES <= to.columns && to.column_stride == 1 && unblended; column += 2L * LANES) {
            const vec first = vload(source + column), second = vload(source + column + LANES);
            if (type == DNNB_BF16 && vstore_bf16_through_f32(element_at(type, target, column), first, second))
                continue;
            narrow(type, element_at(type, target, column), first);
            narrow(type, element_at(type, target, column + LANES), second);
        }
        for (; column + 4L * LANES <= to.columns && to.column_stride == 1 && reads_old; column += 4L * LANES) {
            UNROLL
            for (int64_t i = 0; i < 4L * LANES; i += LANES) {
                void *at = element_at(type, target, column + i);
                narrow(type, at, vfma(beta, get_lanes(type, at, 1, LANES), alpha * vload(source + column + i)));
            }
        }
        for (; column + 2L * LANES <= to.columns && to.column_stride == 1 && !reads_old && type == WORK_TYPE;
             column += 2L * LANES) {
            vstore((real *)target + column, alpha * vload(source + column));
            vstore((real *)target + column + LANES, alpha * vload(source + column + LANES));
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
/* f32 cannot hold s32's old values. */
static void store_s32_through_f64(strided_block to, plane from, blend by)
{
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t column = 0; column < to.columns; column++) {
            stored_s32 *target = (stored_s32 *)to.data + row * to.row_stride + column * to.column_stride;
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
        if (WORK_TYPE == DNNB_F32 && (by.alpha != 1 || by.beta != 0))
            store_s32_through_f64(to, from, by);
        else
            store_rows_as(DNNB_S32, to, from, by);
        break;
    case DNNB_S8: store_rows_as(DNNB_S8, to, from, by); break;
    case DNNB_U8: store_rows_as(DNNB_U8, to, from, by); break;
    default: store_rows_as(DNNB_S64, to, from, by); break;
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
    } else if (to->type == WORK_TYPE && to->row_stride == 1 && alpha == 1 && beta == 0) {
        transpose_outward(from, (plane){to->data, to->column_stride}, to->columns, to->rows);
    } else {
        _Alignas(vec) real buffer[TRANSPOSE_BUFFER];
        strided_block piece = {0};
        for (int64_t column = 0; column < to->columns; column += piece.rows)
            for (int64_t row = 0; row < to->rows; row += piece.columns) {
                piece = flipped_piece(*to, row, column);
                transpose((plane){(real *)from.data + row * from.stride + column, from.stride},
                          (panels){buffer, piece.columns, NR}, 0, piece.rows, piece.columns, false);
                store_rows(piece, (plane){buffer, piece.columns}, by);
            }
    }
}

#endif
