/* Transposition within the work type, in squares of LANES by LANES. */
#ifndef DNNB_KERNELS_LOOPS_TRANSPOSE_H
#define DNNB_KERNELS_LOOPS_TRANSPOSE_H

#include "kernels/loops/element.h"
#include "support/memory.h"

/* Another type is transposed through a buffer of the work type, this many elements at a time. */
enum { TRANSPOSE_BUFFER = 2048, TRANSPOSE_RUN = 128 };

INLINE real *panel_column(panels to, int64_t column)
{
    return (real *)to.data + (int64_t)((uint64_t)column / NR) * to.panel_stride + (column & (NR - 1));
}

INLINE void transpose_square(const real *from, int64_t from_stride, real *to, int64_t to_stride, int64_t rows,
                             int64_t columns)
{
    vec square[LANES];
    EACH_LANE (i)
        square[i] = i < columns ? vload_some(from + i * from_stride, rows) : (vec){0};
    vtranspose(square);
    EACH_LANE (i)
        if (i < rows)
            vstore_some(to + i * to_stride, square[i], columns);
}

/* A band is LANES rows of a tensor, which are more streams than the processor follows, and may be short. This fetches a
   square of the band that lies a little further on, or else one of the next band. */
INLINE void prefetch_square(const real *band, int64_t stride, int64_t at, int64_t length)
{
    enum { AHEAD = 48 }; /* elements; on Zen 5, 256 is no better */
    const int64_t later = at + min(length, AHEAD), offset = later < length ? later : LANES * stride + later - length;
    EACH_LANE (i)
        __builtin_prefetch((const void *)((uintptr_t)band + (uintptr_t)((offset + i * stride) * REAL_BYTES)));
}

/* Rows that lie this close together are a single stream, which needs no help. */
INLINE bool are_close(int64_t stride)
{
    return magnitude(stride) * REAL_BYTES < 2L * CACHE_LINE;
}

INLINE void transpose_columns(const real *from, int64_t from_stride, real *to, int64_t to_stride, int64_t rows,
                              int64_t columns, bool is_far)
{
    int64_t row = 0;
    for (; row + LANES <= rows; row += LANES) {
        if (is_far && columns == LANES)
            prefetch_square(from, from_stride, row, rows);
        transpose_square(from + row, from_stride, to + row * to_stride, to_stride, LANES, columns);
    }
    if (row < rows)
        transpose_square(from + row, from_stride, to + row * to_stride, to_stride, rows - row, columns);
}

/* Fills rows by columns of to, starting at first_column, from a plane whose rows are those columns. */
static void transpose(plane from, panels to, int64_t first_column, int64_t rows, int64_t columns, bool is_far)
{
    const real *source = from.data;
    is_far = is_far && !are_close(from.stride);
    int64_t column = 0;
    for (; column + LANES <= columns; column += LANES)
        transpose_columns(source + column * from.stride, from.stride, panel_column(to, first_column + column),
                          to.stride, rows, LANES, is_far);
    if (column < columns)
        transpose_columns(source + column * from.stride, from.stride, panel_column(to, first_column + column),
                          to.stride, rows, columns - column, is_far);
}

/* The same into a tensor, whose whole squares are written a band at a time. */
OUT_OF_LINE void transpose_outward(plane from, plane to, int64_t rows, int64_t columns)
{
    const int64_t whole_columns = columns / LANES * LANES;
    const int64_t whole_rows = whole_columns && !are_close(to.stride) ? rows / LANES * LANES : 0;
    const real *source = from.data;
    for (int64_t row = 0; row < whole_rows; row += LANES) {
        real *band = (real *)to.data + row * to.stride;
        for (int64_t column = 0; column < whole_columns; column += LANES) {
            prefetch_square(band, to.stride, column, columns);
            transpose_square(source + column * from.stride + row, from.stride, band + column, to.stride, LANES, LANES);
        }
        if (whole_columns < columns)
            transpose((plane){(real *)source + whole_columns * from.stride + row, from.stride},
                      (panels){band + whole_columns, to.stride, NR}, 0, LANES, columns - whole_columns, false);
    }
    if (whole_rows < rows)
        transpose((plane){(real *)source + whole_rows, from.stride},
                  (panels){(real *)to.data + whole_rows * to.stride, to.stride, NR}, 0, rows - whole_rows, columns,
                  false);
}

/* Whether the elements of a column lie closer together than those of a row. */
INLINE bool lies_transposed(strided_block of)
{
    return of.rows > 1 && of.columns > 1 && of.row_stride != 0 &&
           magnitude(of.row_stride) < magnitude(of.column_stride);
}

/* The piece of such a block that starts at (row, column) and fits the buffer, flipped. */
INLINE strided_block flipped_piece(strided_block of, int64_t row, int64_t column)
{
    const int64_t rows = min(of.rows - row, TRANSPOSE_RUN);
    const int64_t most_columns = TRANSPOSE_BUFFER / min(of.rows, TRANSPOSE_RUN) / LANES * LANES;
    return (strided_block){.data = element_at(of.type, of.data, row * of.row_stride + column * of.column_stride),
                           .type = of.type,
                           .rows = min(of.columns - column, most_columns),
                           .columns = rows,
                           .row_stride = of.column_stride,
                           .column_stride = of.row_stride};
}

#endif
