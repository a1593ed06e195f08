/* Brings a block of any type and strides into the work type. This is also how a product packs its factors. */
#ifndef DNNB_KERNELS_LOOPS_LOAD_H
#define DNNB_KERNELS_LOOPS_LOAD_H

#include "kernels/loops/transpose.h"

INLINE void load_contiguous(dnnb_dtype type, strided_block from, panels to)
{
    for (int64_t row = 0; row < from.rows; row++) {
        const void *source = element_at(type, from.data, row * from.row_stride);
        real *target = (real *)to.data + row * to.stride;
        int64_t column = 0;
        for (; column + NR <= from.columns; column += NR, target += to.panel_stride) {
            UNROLL
            for (int64_t i = 0; i < NR; i += LANES)
                vstore(target + i, get_lanes(type, element_at(type, source, column + i), 1, LANES));
        }
        for (; column + LANES <= from.columns; column += LANES, target += LANES)
            vstore(target, get_lanes(type, element_at(type, source, column), 1, LANES));
        const int64_t count = from.columns - column;
        if (count > 0)
            vstore_n(target, get_lanes(type, element_at(type, source, column), 1, count), count);
    }
}

/* Rows shorter than a vector, whose loops in load_contiguous would take longer than their data. */
INLINE void load_short(dnnb_dtype type, strided_block from, panels to)
{
    for (int64_t row = 0; row < from.rows; row++)
        vstore_n((real *)to.data + row * to.stride,
                 get_lanes(type, element_at(type, from.data, row * from.row_stride), 1, from.columns), from.columns);
}

INLINE bool is_shuffled(dnnb_dtype type, int64_t stride)
{
    return type == WORK_TYPE && stride >= 2 && stride <= MAX_SHUFFLED_STRIDE;
}

/* The whole panels of a row, whose columns it returns. stride is a constant. */
INLINE int64_t load_shuffled(const real *source, int64_t stride, int64_t columns, real *target, int64_t panel_stride)
{
    int64_t column = 0;
    for (; column + NR <= columns; column += NR, target += panel_stride) {
        UNROLL
        for (int64_t i = 0; i < NR; i += LANES)
            vstore(target + i, vload_strided(source + (column + i) * stride, stride));
    }
    return column;
}

/* Every other bf16 is the lower half of a word, so a shift widens it. The half after the last is not read. */
INLINE void load_every_other_bf16(strided_block from, panels to)
{
    for (int64_t row = 0; row < from.rows; row++)
        for (int64_t column = 0; column < from.columns; column += LANES) {
            const int64_t count = min(LANES, from.columns - column);
            const void *at = element_at(DNNB_BF16, from.data, row * from.row_stride + 2 * column);
            const vec pairs = column + LANES < from.columns ? vload(at) : vload_bytes(at, count * REAL_BYTES - 2);
            vstore_n(panel_column(to, column) + row * to.stride, (vec)((vbits)pairs << 16), count);
        }
}

/* Each row is one value. */
INLINE void load_repeating(dnnb_dtype type, strided_block from, panels to)
{
    const int64_t tail = from.columns % LANES, whole = from.columns - tail;
    real *const tails = panel_column(to, whole);
    for (int64_t row = 0; row < from.rows; row++) {
        const vec value = vsplat(get_element(type, from.data, row * from.row_stride));
        for (int64_t column = 0; column < whole; column += LANES)
            vstore(panel_column(to, column) + row * to.stride, value);
        if (tail > 0)
            vstore_n(tails + row * to.stride, value, tail);
    }
}

/* Fewer than LANES elements at a small stride, as many at a time as one vector spans. */
INLINE void load_picking(const real *source, int64_t stride, int64_t count, real *target)
{
    const int64_t most = stride == 2 ? LANES / 2 : max(LANES / MAX_SHUFFLED_STRIDE, 1);
    const vmask picks = vlanes() * (signed_word)stride;
    for (int64_t done = 0; done < count; done += most) {
        const int64_t some = min(most, count - done);
        vstore_n(target + done, vpermute(vload_n(source + done * stride, (some - 1) * stride + 1), picks), some);
    }
}

INLINE void load_gathering(dnnb_dtype type, strided_block from, panels to)
{
    for (int64_t row = 0; row < from.rows; row++) {
        const void *source = element_at(type, from.data, row * from.row_stride);
        int64_t column = 0;
        UNROLL
        for (int64_t stride = 2; stride <= MAX_SHUFFLED_STRIDE; stride++)
            if (type == WORK_TYPE && from.column_stride == stride)
                column =
                    load_shuffled(source, stride, from.columns, (real *)to.data + row * to.stride, to.panel_stride);
        for (; column + LANES <= from.columns && is_shuffled(type, from.column_stride); column += LANES)
            vstore(panel_column(to, column) + row * to.stride,
                   vload_strided((const real *)source + column * from.column_stride, from.column_stride));
        for (; column + LANES <= from.columns; column += LANES)
            vstore(panel_column(to, column) + row * to.stride,
                   get_lanes(type, element_at(type, source, column * from.column_stride), from.column_stride, LANES));
        if (column < from.columns && is_shuffled(type, from.column_stride)) {
            load_picking((const real *)source + column * from.column_stride, from.column_stride, from.columns - column,
                         panel_column(to, column) + row * to.stride);
            continue;
        }
        for (; column < from.columns; column += LANES) {
            const void *at = element_at(type, source, column * from.column_stride);
            const int64_t count = min(LANES, from.columns - column);
            vstore_n(panel_column(to, column) + row * to.stride, get_lanes(type, at, from.column_stride, count), count);
        }
    }
}

INLINE void load_rows_as(dnnb_dtype type, strided_block from, panels to)
{
    if (from.column_stride == 1 && from.columns > 0 && from.columns < LANES && dtype_is_floating(type))
        load_short(type, from, to);
    else if (from.column_stride == 1)
        load_contiguous(type, from, to);
    else if (from.column_stride == 0)
        load_repeating(type, from, to);
    else if (from.column_stride == 2 && type == DNNB_BF16 && WORK_TYPE == DNNB_F32)
        load_every_other_bf16(from, to);
    else
        load_gathering(type, from, to);
}

static void load_rows(strided_block from, panels to)
{
    if (to.panel_stride == NR)
        from = joined(from, to.stride);
    switch (from.type) {
    case DNNB_S32: load_rows_as(DNNB_S32, from, to); break;
    case DNNB_S8: load_rows_as(DNNB_S8, from, to); break;
    case DNNB_U8: load_rows_as(DNNB_U8, from, to); break;
#if REAL_BYTES == 8 || FLOATING
    case DNNB_S64: load_rows_as(DNNB_S64, from, to); break;
#endif
#if FLOATING
    case DNNB_F32: load_rows_as(DNNB_F32, from, to); break;
    case DNNB_F16: load_rows_as(DNNB_F16, from, to); break;
    case DNNB_BF16: load_rows_as(DNNB_BF16, from, to); break;
    case DNNB_F64: load_rows_as(DNNB_F64, from, to); break;
#endif
    default: break;
    }
}

static void load(const strided_block *from, panels to)
{
    /* A few interleaved rows, such as an image's channels, would leave most of each transposed square empty. */
    if (!lies_transposed(*from) || is_shuffled(from->type, from->column_stride)) {
        load_rows(*from, to);
    } else if (from->type == WORK_TYPE && from->row_stride == 1) {
        transpose((plane){from->data, from->column_stride}, to, 0, from->rows, from->columns, to.panel_stride == NR);
    } else {
        _Alignas(vec) real buffer[TRANSPOSE_BUFFER];
        strided_block piece = {0};
        for (int64_t column = 0; column < from->columns; column += piece.rows)
            for (int64_t row = 0; row < from->rows; row += piece.columns) {
                piece = flipped_piece(*from, row, column);
                load_rows(piece, (panels){buffer, piece.columns, NR});
                const panels below = {(real *)to.data + row * to.stride, to.stride, to.panel_stride};
                transpose((plane){buffer, piece.columns}, below, column, piece.columns, piece.rows, false);
            }
    }
}

#endif
