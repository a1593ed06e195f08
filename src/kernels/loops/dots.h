/* The product of two blocks as dot products, for a b too narrow to fill a vector. Vectors run along the sum. */
#ifndef DNNB_KERNELS_LOOPS_DOTS_H
#define DNNB_KERNELS_LOOPS_DOTS_H

#include "kernels/vec.h"

/* Twelve sums, three rows of b and one of a fill 16 registers. */
enum { DOT_ROWS = 4, DOT_COLUMNS = 3 };

INLINE void dot_step(const real *const *a, const real *b, int64_t b_stride, int64_t at, int64_t lanes, int width,
                     vec sums[DOT_ROWS][DOT_COLUMNS])
{
    vec columns[DOT_COLUMNS];
    UNROLL
    for (int j = 0; j < width; j++)
        columns[j] = vload_some(b + j * b_stride + at, lanes);
    UNROLL
    for (int i = 0; i < DOT_ROWS; i++) {
        const vec row = vload_some(a[i] + at, lanes);
        UNROLL
        for (int j = 0; j < width; j++)
            sums[i][j] = vaccumulate(row, columns[j], sums[i][j]);
    }
}

/* width is a constant. A tile with fewer rows repeats its last one, and drops the copies. */
INLINE void dot_tile(const block_dots *block, int64_t row, int64_t column, int width)
{
    const int64_t height = min(DOT_ROWS, block->m - row);
    const real *a[DOT_ROWS], *b = (const real *)block->b.data + column * block->b.stride;
    vec sums[DOT_ROWS][DOT_COLUMNS];
    UNROLL
    for (int i = 0; i < DOT_ROWS; i++) {
        a[i] = (const real *)block->a.data + (row + min(i, height - 1)) * block->a.stride;
        UNROLL
        for (int j = 0; j < width; j++)
            sums[i][j] = (vec){0};
    }
    const uintptr_t next_rows = column == 0 ? (uintptr_t)(DOT_ROWS * block->a.stride) * sizeof(real) : 0;
    int64_t at = 0;
    for (; at + LANES <= block->k; at += LANES) {
        /* With one column the loop is all loads already, and the hardware's prefetching does as well. */
        UNROLL
        for (int i = 0; i < DOT_ROWS; i++)
            if (width > 1)
                prefetch((uintptr_t)(a[i] + at) + next_rows);
        dot_step(a, b, block->b.stride, at, LANES, width, sums);
    }
    if (at < block->k)
        dot_step(a, b, block->b.stride, at, block->k - at, width, sums);

    real dots[DOT_ROWS][DOT_COLUMNS];
    UNROLL
    for (int i = 0; i < DOT_ROWS; i++) {
        UNROLL
        for (int j = 0; j < width; j++)
            dots[i][j] = (real)block->alpha * vreduce(sums[i][j], vadd);
    }
    for (int i = 0; i < height; i++)
        for (int j = 0; j < width; j++) {
            real *c = (real *)block->c + (row + i) * block->c_row_stride + (column + j) * block->c_column_stride;
            *c = block->beta != 0 ? dots[i][j] + (real)block->beta * *c : dots[i][j];
        }
}

static void multiply_dots(const block_dots *block)
{
    for (int64_t row = 0; row < block->m; row += DOT_ROWS)
        for (int64_t column = 0, width = 0; column < block->n; column += width) {
            const int64_t left = block->n - column;
            width = left == DOT_COLUMNS + 1 ? 2 : min(left, DOT_COLUMNS);
            switch (width) {
            case 1: dot_tile(block, row, column, 1); break;
            case 2: dot_tile(block, row, column, 2); break;
            default: dot_tile(block, row, column, DOT_COLUMNS); break;
            }
        }
}

#endif
