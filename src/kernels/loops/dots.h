/* The product of two blocks as dot products, for a b too narrow to fill a vector. Vectors run along the sum. */
#ifndef DNNB_KERNELS_LOOPS_DOTS_H
#define DNNB_KERNELS_LOOPS_DOTS_H

#include "kernels/loops/element.h"
#include "kernels/loops/operands.h"
#if defined(WORDS_OF_BF16)
#include "kernels/loops/pack.h"
#endif

/* Twelve sums, three rows of b and one of a fill 16 registers. A single column takes more rows, or each of its sums
   would wait for its own last step. */
enum { DOT_ROWS = 4, DOT_COLUMNS = 3, LONE_DOT_ROWS = 8 };
/* Turning bytes into floating-point words costs as much as several columns, so more share it if the registers allow. */
enum { WIDE_DOT_COLUMNS = 4 };

/* The shape of a tile, all of it constants. a_type is that of a's terms: the microkernel's, or a narrower one. */
typedef struct {
    dnnb_dtype a_type;
    int rows, columns;
} dot_shape;

enum { STEP_TERMS = LANES * TERMS_PER_WORD };

INLINE int64_t term_bytes(dot_shape shape)
{
    return shape.a_type == A_TYPE ? REAL_BYTES / TERMS_PER_WORD : dtype_bytes(shape.a_type);
}

INLINE const char *word_of_row(dot_shape shape, const void *row, int64_t at)
{
    return (const char *)row + at * TERMS_PER_WORD * term_bytes(shape);
}

/* So many terms of a row of a as words, and zeros. */
INLINE vec read_terms(dot_shape shape, const void *from, int64_t terms)
{
    if (TERMS_PER_WORD == 1)
        return get_lanes(shape.a_type, from, 1, terms);
#if defined(WORDS_OF_S16)
    if (shape.a_type != A_TYPE && terms == STEP_TERMS)
        return vload_widening(from, shape.a_type == DNNB_S8);
    if (shape.a_type != A_TYPE)
        return vload_widening((const void *)&(raw_vec){vload_bytes(from, terms)}, shape.a_type == DNNB_S8);
#elif defined(WORDS_OF_BF16)
    if (shape.a_type != A_TYPE)
        return terms == STEP_TERMS ? words_of_line(shape.a_type, from) : words_of_short_line(shape.a_type, from, terms);
#endif
    return terms == STEP_TERMS ? vload(from) : vload_bytes(from, terms * term_bytes(shape));
}

/* So many terms, from a word on. */
INLINE void dot_step(dot_shape shape, const void *const *a, plane b, int64_t at, int64_t terms, word toggle,
                     vec sums[WIDE_DOT_COLUMNS][LONE_DOT_ROWS])
{
    const int64_t lanes = ceil_div(terms, TERMS_PER_WORD);
    vec columns[WIDE_DOT_COLUMNS];
    UNROLL
    for (int j = 0; j < shape.columns; j++)
        columns[j] = vload_some((const real *)b.data + j * b.stride + at, lanes);
    UNROLL
    for (int i = 0; i < shape.rows; i++) {
        const vec words = read_terms(shape, word_of_row(shape, a[i], at), terms);
        const vec row = TERMS_PER_WORD == 4 ? (vec)((vbits)words ^ toggle) : words;
        UNROLL
        for (int j = 0; j < shape.columns; j++)
            sums[j][i] = vaccumulate(row, columns[j], sums[j][i]);
    }
}

/* Dots prefetch the next tile's rows. If those are short, the tile after it saves up to a sixth on Zen 5. */
INLINE uintptr_t bytes_to_later_rows(const block_dots *block, dot_shape shape)
{
    enum { MIN_BYTES_AHEAD = 4096 };
    const int64_t tile_bytes = shape.rows * block->a.stride * term_bytes(shape);
    return (uintptr_t)(magnitude(tile_bytes) < MIN_BYTES_AHEAD ? 2 * tile_bytes : tile_bytes);
}

/* A tile with fewer rows repeats its last one, and drops the copies. */
INLINE void dot_tile(const block_dots *block, dot_shape shape, int64_t row, int64_t column)
{
    const int64_t height = min(shape.rows, block->m - row);
    const plane b = {(real *)block->b.data + column * block->b.stride, block->b.stride};
    const void *a[LONE_DOT_ROWS];
    vec sums[WIDE_DOT_COLUMNS][LONE_DOT_ROWS];
    UNROLL
    for (int i = 0; i < shape.rows; i++) {
        a[i] = (const char *)block->a.data + (row + min(i, height - 1)) * block->a.stride * term_bytes(shape);
        UNROLL
        for (int j = 0; j < shape.columns; j++)
            sums[j][i] = (vec){0};
    }
    const uintptr_t later_rows = column == 0 ? bytes_to_later_rows(block, shape) : 0;
    const word toggle = block->a_type != A_TYPE ? SIGN_BITS : 0;
    int64_t at = 0;
    for (; (at + LANES) * TERMS_PER_WORD <= block->k; at += LANES) {
        /* With one column the loop is all loads already, and the hardware's prefetching does as well. That does not
         * hold for bytes that become floating-point words. */
        UNROLL
        for (int i = 0; i < shape.rows; i++)
            if (shape.columns > 1 || (FLOATING && shape.a_type == DNNB_S8))
                prefetch((uintptr_t)word_of_row(shape, a[i], at) + later_rows);
        dot_step(shape, a, b, at, STEP_TERMS, toggle, sums);
    }
    if (at * TERMS_PER_WORD < block->k)
        dot_step(shape, a, b, at, block->k - at * TERMS_PER_WORD, toggle, sums);

    real dots[WIDE_DOT_COLUMNS][LONE_DOT_ROWS];
    UNROLL
    for (int j = 0; j < shape.columns; j++) {
        UNROLL
        for (int i = 0; i < shape.rows; i += 4)
            vsum_four(&sums[j][i], &dots[j][i]);
    }
    const real alpha = alpha_of(block->alpha), beta = beta_of(block->beta);
    const int64_t row_stride = block->c_row_stride;
    for (int j = 0; j < shape.columns; j++) {
        real *c = (real *)block->c + row * row_stride + (column + j) * block->c_column_stride;
        for (int i = 0; i < height; i++, c += row_stride)
            *c = beta != 0 ? alpha * dots[j][i] + beta * *c : alpha * dots[j][i];
    }
}

INLINE void multiply_dots_as(dnnb_dtype a_type, const block_dots *block)
{
    if (block->n == 1) {
        for (int64_t row = 0; row < block->m; row += LONE_DOT_ROWS)
            dot_tile(block, (dot_shape){a_type, LONE_DOT_ROWS, 1}, row, 0);
        return;
    }
    const bool may_be_wide = FLOATING && a_type == DNNB_S8 && VEC_REGISTERS >= 32;
    for (int64_t row = 0; row < block->m; row += DOT_ROWS)
        for (int64_t column = 0, width = 0; column < block->n; column += width) {
            const int64_t left = block->n - column;
            width = left == 2 || left == 4 ? 2 : DOT_COLUMNS;
            if (may_be_wide && (left == WIDE_DOT_COLUMNS || left > WIDE_DOT_COLUMNS + 2))
                width = WIDE_DOT_COLUMNS;
            if (may_be_wide && width == WIDE_DOT_COLUMNS)
                dot_tile(block, (dot_shape){a_type, DOT_ROWS, WIDE_DOT_COLUMNS}, row, column);
            else if (width == 2)
                dot_tile(block, (dot_shape){a_type, DOT_ROWS, 2}, row, column);
            else
                dot_tile(block, (dot_shape){a_type, DOT_ROWS, DOT_COLUMNS}, row, column);
        }
}

static void multiply_dots(const block_dots *block)
{
    switch (block->a_type) {
#if defined(WORDS_OF_F32)
    case DNNB_F16: multiply_dots_as(DNNB_F16, block); break;
    case DNNB_BF16: multiply_dots_as(DNNB_BF16, block); break;
#elif defined(WORDS_OF_S16)
    case DNNB_U8: multiply_dots_as(DNNB_U8, block); break;
#endif
#if defined(WORDS_OF_F32) || defined(WORDS_OF_BF16) || defined(WORDS_OF_S16)
    case DNNB_S8: multiply_dots_as(DNNB_S8, block); break;
#endif
    default: multiply_dots_as(A_TYPE, block);
    }
}

#endif
