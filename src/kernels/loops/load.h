/* Brings a patch of any type and strides into the work type. This is also how a product packs its factors. */
#ifndef DNNB_KERNELS_LOOPS_LOAD_H
#define DNNB_KERNELS_LOOPS_LOAD_H

#include "kernels/loops/element.h"
#include "kernels/loops/multiply.h"

INLINE real *panel_column(panels to, int64_t column)
{
    return (real *)to.data + (int64_t)((uint64_t)column / PANEL_WIDTH) * to.panel_stride + (column & (PANEL_WIDTH - 1));
}

INLINE void load_rows(dnnb_dtype type, patch from, panels to)
{
    for (int64_t row = 0; row < from.rows; row++) {
        const void *source = element_at(type, from.data, row * from.row_stride);
        real *target = (real *)to.data + row * to.stride;
        int64_t column = 0;
        for (; column + PANEL_WIDTH <= from.columns; column += PANEL_WIDTH, target += to.panel_stride) {
            UNROLL
            for (int64_t i = 0; i < PANEL_WIDTH; i += LANES)
                vstore(target + i, get_vector(type, element_at(type, source, column + i)));
        }
        for (; column < from.columns; column += LANES, target += LANES) {
            const int64_t count = min(LANES, from.columns - column);
            vstore_n(target, get_some(type, element_at(type, source, column), count), count);
        }
    }
}

/* A square of at most LANES by LANES, whose columns are contiguous at the source. */
INLINE void load_square(dnnb_dtype type, const void *source, int64_t source_stride, real *target, int64_t target_stride,
                        int64_t rows, int64_t columns)
{
    vec square[LANES];
    EACH_LANE (i)
        square[i] = i < columns ? get_some(type, element_at(type, source, i * source_stride), rows) : (vec){0};
    vtranspose(square);
    EACH_LANE (i)
        if (i < rows)
            vstore_some(target + i * target_stride, square[i], columns);
}

INLINE void load_scalars(dnnb_dtype type, patch from, panels to, int64_t row, int64_t column)
{
    for (; column < from.columns; column++) {
        real *target = panel_column(to, column);
        for (int64_t i = row; i < from.rows; i++)
            target[i * to.stride] = get_element(type, from.data, i * from.row_stride + column * from.column_stride);
    }
}

INLINE void load_transposing(dnnb_dtype type, patch from, panels to)
{
    const int64_t whole_rows = from.rows / LANES * LANES, whole_columns = from.columns / LANES * LANES;
    for (int64_t column = 0; column < whole_columns; column += LANES) {
        const void *source = element_at(type, from.data, column * from.column_stride);
        real *target = panel_column(to, column);
        for (int64_t row = 0; row < whole_rows; row += LANES)
            load_square(type, element_at(type, source, row), from.column_stride, target + row * to.stride, to.stride,
                        LANES, LANES);
        if (whole_rows < from.rows && type == WORK_TYPE)
            load_square(type, element_at(type, source, whole_rows), from.column_stride, target + whole_rows * to.stride,
                        to.stride, from.rows - whole_rows, LANES);
    }
    load_scalars(type, from, to, 0, whole_columns);
    from.columns = whole_columns;
    if (whole_rows < from.rows && type != WORK_TYPE)
        load_scalars(type, from, to, whole_rows, 0);
}

INLINE void load_gathering(dnnb_dtype type, patch from, panels to)
{
    const int64_t whole_columns = from.columns / LANES * LANES;
    for (int64_t row = 0; row < from.rows; row++)
        for (int64_t column = 0; column < whole_columns; column += LANES) {
            const void *source = element_at(type, from.data, row * from.row_stride + column * from.column_stride);
            vec value = vsplat(get_element(type, source, 0));
            if (from.column_stride != 0) {
                EACH_LANE (i)
                    value[i] = get_element(type, source, i * from.column_stride);
            }
            vstore(panel_column(to, column) + row * to.stride, value);
        }
    load_scalars(type, from, to, 0, whole_columns);
}

INLINE void load_as(dnnb_dtype type, patch from, panels to)
{
    if (from.column_stride == 1)
        load_rows(type, from, to);
    else if (from.row_stride == 1 && from.column_stride != 0)
        load_transposing(type, from, to);
    else
        load_gathering(type, from, to);
}

static void load(const patch *given, panels to)
{
    patch from = *given;
    if (to.panel_stride == PANEL_WIDTH)
        from = joined(from, to.stride);
    switch (from.type) {
    case DNNB_S32: load_as(DNNB_S32, from, to); break;
    case DNNB_S8: load_as(DNNB_S8, from, to); break;
    case DNNB_U8: load_as(DNNB_U8, from, to); break;
#if REAL_BYTES == 8
    case DNNB_S64: load_as(DNNB_S64, from, to); break;
#endif
#if FLOATING
    case DNNB_F32: load_as(DNNB_F32, from, to); break;
    case DNNB_F16: load_as(DNNB_F16, from, to); break;
    case DNNB_BF16: load_as(DNNB_BF16, from, to); break;
    case DNNB_F64: load_as(DNNB_F64, from, to); break;
#endif
    default: break;
    }
}

#ifdef ARITHMETIC_PAIRS
static void pair_up(int64_t words, void *low, const void *high)
{
    for (int64_t i = 0; i < words; i += LANES) {
        const int64_t count = min(LANES, words - i);
        const vec pairs = (vload_n((real *)low + i, count) & 0xffff) | vload_n((const real *)high + i, count) << 16;
        vstore_n((real *)low + i, pairs, count);
    }
}
#endif

#endif
