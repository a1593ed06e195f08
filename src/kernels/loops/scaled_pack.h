/* Packs f32 terms as scaled words, LANES lines of one block at a time. microkernel.h has the format.

   The terms are copied into a square, which stays in L1 for three passes: for each line's largest magnitude, for its
   2-norm, and for the rounding. As in pack.h, a vector holds a stretch of one line or one term of all the lines,
   whichever is contiguous, and the words are transposed if the target wants the other. */
#ifndef DNNB_KERNELS_LOOPS_SCALED_PACK_H
#define DNNB_KERNELS_LOOPS_SCALED_PACK_H

#include "kernels/loops/operands.h"
#include "kernels/loops/scalable.h"
#include "kernels/loops/transpose.h"
#include "support/memory.h"

/* Rounding adds at most sqrt(128) to a block's 2-norm, and 46340^2 < 2^31. So by Cauchy and Schwarz, the dot
   product of two blocks fits 32 bits. */
#define MAX_SCALED_NORM 46300.0F
#define MAX_SCALED_TERM 32767.0F

enum { VECTORS_IN_A_LINE = TERMS_PER_SCALE / LANES, CHAINS = 4 /* of operations that wait for each other */ };

/* Filled up with zeros. */
typedef union {
    vec along[LANES][VECTORS_IN_A_LINE];
    vec across[TERMS_PER_SCALE];
} term_square;

/* A lane for each line. */
typedef struct {
    vec factors; /* from a term to an integer */
    vec scales;  /* and back */
} line_scales;

/* Sets the first vectors of each line, and gives the lines' largest magnitudes, which may miss a NaN. */
INLINE vec read_along(const strided_block *from, int64_t vectors, term_square *to)
{
    vec largest[LANES];
    for (int64_t line = 0; line < LANES; line++) {
        const real *terms = (const real *)from->data + min(line, from->rows - 1) * from->row_stride;
        vec so_far = {0};
        UNROLL
        for (int64_t i = 0; i < vectors; i++) {
            const int64_t left = from->columns - i * LANES;
            const vec some = left >= LANES ? vload(terms + i * LANES)
                             : left > 0    ? vload_n(terms + i * LANES, left)
                                           : (vec){0};
            to->along[line][i] = some;
            so_far = vmax(so_far, vmagnitude(some));
        }
        largest[line] = so_far;
    }
    return vreduce_each(largest, vlarger);
}

INLINE vec read_across(const strided_block *from, int64_t vectors, term_square *to)
{
    for (int64_t term = from->columns; term < vectors * LANES; term++)
        to->across[term] = (vec){0};
    vec largest[CHAINS] = {0};
    for (int64_t first = 0; first < from->columns; first += CHAINS) {
        UNROLL
        for (int64_t i = 0; i < CHAINS; i++) {
            const int64_t term = min(first + i, from->columns - 1);
            const real *lines = (const real *)from->data + term * from->column_stride;
            prefetch((uintptr_t)lines + 2L * CACHE_LINE); /* of a later square: no processor follows so many rows */
            to->across[term] = vload_some(lines, from->rows);
            largest[i] = vmax(largest[i], vmagnitude(to->across[term]));
        }
    }
    return vmax(vmax(largest[0], largest[1]), vmax(largest[2], largest[3]));
}

/* The sums start at 1, which is lost in them, so that none is ever subnormal and slow. */
INLINE vec sum_squares_along(const term_square *of, int64_t vectors, vec factors)
{
    _Alignas(vec) real factor_of[LANES];
    vstore(factor_of, factors);
    vec sums[LANES];
    for (int64_t line = 0; line < LANES; line++) {
        vec sum = vsplat(1);
        UNROLL
        for (int64_t i = 0; i < vectors; i++) {
            const vec scaled = of->along[line][i] * factor_of[line];
            sum = vfma(scaled, scaled, sum);
        }
        sums[line] = sum;
    }
    return vreduce_each(sums, vadd);
}

INLINE vec sum_squares_across(const term_square *of, int64_t vectors, vec factors)
{
    vec sums[CHAINS] = {vsplat(1), vsplat(1), vsplat(1), vsplat(1)};
    for (int64_t first = 0; first < vectors * LANES; first += CHAINS) {
        UNROLL
        for (int64_t i = 0; i < CHAINS; i++) {
            const vec scaled = of->across[first + i] * factors;
            sums[i] = vfma(scaled, scaled, sums[i]);
        }
    }
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

/* The largest factors that keep both limits. */
INLINE line_scales find_scales(const term_square *of, bool across, int64_t vectors, vec largest)
{
    const vec by_largest = MAX_SCALED_TERM / within_scalable(largest);
    const vec squares =
        across ? sum_squares_across(of, vectors, by_largest) : sum_squares_along(of, vectors, by_largest);
    const vec factors = by_largest * vmin(MAX_SCALED_NORM / vsqrt(squares), vsplat(1));
    return (line_scales){factors, scales_for(factors, largest, visnan(squares))};
}

/* For each position of a block, an offset between -1/2 and 1/2. The golden ratio spreads any run of them evenly. */
INLINE void make_dither(real dither[TERMS_PER_SCALE])
{
    enum { GOLDEN_STEP = 79 };
    for (int first = 0; first < TERMS_PER_SCALE; first += LANES) {
        const vmask level = (vlanes() + first) * GOLDEN_STEP & (TERMS_PER_SCALE - 1);
        vstore(dither + first, (__builtin_convertvector(level, vec) + 0.5F) / TERMS_PER_SCALE - 0.5F);
    }
}

/* To nearest even, in the low half of each lane. Terms below 1 are dithered first, or a long tail of one sign would
   vanish. The gradient of a softmax has such a tail, and losing it more than doubled the error of a language model's
   gradient. */
INLINE vbits rounded(vec terms, vec factors, vec dither)
{
    const vec scaled = terms * factors;
    return (vbits)(scaled + vselect((vmask)(vmagnitude(scaled) < 1), dither, (vec){0}) + ROUNDER);
}

/* LANES words from the given one on: a vector for each line, or across the lines one for each word. A block that is
   left out gets words without meaning, which its scale cancels. */
INLINE void round_square(const term_square *of, bool across, vec factors, const real *dither, int64_t at, vec *words)
{
    _Alignas(vec) real factor_of[LANES];
    vstore(factor_of, factors);
    EACH_LANE (i) {
        const vec *terms = across ? &of->across[2 * (at + i)] : &of->along[i][2 * at / LANES];
        const vec factor = across ? factors : vsplat(factor_of[i]);
        const vbits first = rounded(terms[0], factor, across ? vsplat(dither[2 * (at + i)]) : vload(dither + 2 * at));
        const vbits second =
            rounded(terms[1], factor, across ? vsplat(dither[2 * (at + i) + 1]) : vload(dither + 2 * at + LANES));
        words[i] = across ? vlow_halves_in_pairs(first, second) : vlow_halves_in_order(first, second);
    }
}

/* to is the first line's scale, and stride leads to the next line, or down panels to the next word. A panel has room
   for whole vectors of lines. */
INLINE void pack_lines(const strided_block *from, bool across, packing_order order, const real *dither, real *to,
                       int64_t stride)
{
    const int64_t count = ceil_div(from->columns, 2), vectors = min(2 * ceil_div(count, LANES), VECTORS_IN_A_LINE);
    term_square terms;
    const vec largest = across ? read_across(from, vectors, &terms) : read_along(from, vectors, &terms);
    const line_scales lines = find_scales(&terms, across, vectors, largest);
    if (order == TERMS_DOWN) {
        vstore(to, lines.scales);
    } else {
        for (int64_t line = 0; line < from->rows; line++)
            to[line * stride] = lines.scales[line];
    }

    for (int64_t at = 0; at < count; at += LANES) {
        vec words[LANES];
        round_square(&terms, across, lines.factors, dither, at, words);
        if (across != (order == TERMS_DOWN))
            vtranspose(words);
        const int64_t left = min(count - at, LANES);
        EACH_LANE (i) {
            if (order == TERMS_DOWN && i < left)
                vstore(to + (1 + at + i) * stride, words[i]);
            else if (order == TERMS_ALONG && i < from->rows && left == LANES)
                vstore(to + i * stride + 1 + at, words[i]);
            else if (order == TERMS_ALONG && i < from->rows)
                vstore_n(to + i * stride + 1 + at, words[i], left);
        }
    }
}

/* across and order are constants. */
INLINE void pack_as(const strided_block *from, bool across, packing_order order, panels to)
{
    const int64_t line_stride = from->row_stride, term_stride = from->column_stride;
    const int64_t strips = ceil_div(from->rows, LANES), blocks = ceil_div(from->columns, TERMS_PER_SCALE);
    _Alignas(vec) real dither[TERMS_PER_SCALE];
    make_dither(dither);
    /* The inner loop follows the source's contiguous index. */
    for (int64_t outer = 0; outer < (across ? blocks : strips); outer++)
        for (int64_t inner = 0; inner < (across ? strips : blocks); inner++) {
            const int64_t line = (across ? inner : outer) * LANES, block = across ? outer : inner;
            const int64_t term = block * TERMS_PER_SCALE, at = block * (1 + WORDS_PER_SCALE);
            real *target =
                order == TERMS_DOWN ? panel_column(to, line) + at * to.stride : (real *)to.data + line * to.stride + at;
            strided_block part = {.data = (real *)from->data + line * line_stride + term * term_stride,
                                  .rows = LANES,
                                  .columns = TERMS_PER_SCALE,
                                  .row_stride = line_stride,
                                  .column_stride = term_stride};
            if (line + LANES <= from->rows && term + TERMS_PER_SCALE <= from->columns) {
                pack_lines(&part, across, order, dither, target, to.stride);
            } else {
                part.rows = min(LANES, from->rows - line);
                part.columns = min(TERMS_PER_SCALE, from->columns - term);
                pack_lines(&part, across, order, dither, target, to.stride);
            }
        }
}

static void pack(const strided_block *from, packing_order order, bool toggle, panels to)
{
    (void)toggle;
    const bool across = from->column_stride != 1;
    if (order == TERMS_DOWN && across)
        pack_as(from, true, TERMS_DOWN, to);
    else if (order == TERMS_DOWN)
        pack_as(from, false, TERMS_DOWN, to);
    else if (across)
        pack_as(from, true, TERMS_ALONG, to);
    else
        pack_as(from, false, TERMS_ALONG, to);
}

#endif
