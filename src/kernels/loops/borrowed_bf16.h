/* Rows of bf16 by borrowed 4-bit weights, with bf16's dot products. A panel is one of PyTorch's blocks of 64 outputs.

   A weight does not fit bf16, but a small integer does. So each group takes the code whose weight is nearest to zero as
   its zero point, and calls that weight the remainder:

       sum of a * weight = scale * (sum of a * (code - zero point)) + remainder * (sum of a)

   The two parts of a weight are together at most three times its size, so the error is still relative to each term. */
#ifndef DNNB_KERNELS_LOOPS_BORROWED_BF16_H
#define DNNB_KERNELS_LOOPS_BORROWED_BF16_H

#include "kernels/loops/weight_panels.h"

_Static_assert(NR == WIDEST_BORROWED && NR_VECTORS == 4, "a vector of codes holds two inputs of a panel");

/* With more rows, the sums and the constants would not fit the registers. */
enum { BORROWED_TILE_ROWS = 4, LAST_CODE = 15 };

/* Codes move in pairs of bytes, so the vectors of a row hold a panel's outputs in this order:
   0, 2 ... 30      1, 3 ... 31      32, 34 ... 62      33, 35 ... 63 */
typedef struct {
    vec scales[NR_VECTORS], offsets[NR_VECTORS], remainders[NR_VECTORS];
    vbits addends[2]; /* LAST_CODE less the zero point, for each low nibble and for each high one */
} borrowed_group;

/* Some rows of a and their sums with one panel. The height is a constant. */
typedef struct {
    int height;
    const real *a[BORROWED_TILE_ROWS];
    const uint8_t *codes; /* of the first term */
    vec sums[BORROWED_TILE_ROWS][NR_VECTORS];
} borrowed_tile;

/* A panel's groups lie far apart, often in one set of a cache, so only a few can wait there. The next panel's follow.
 */
INLINE void prefetch_scales(weights_corner panel, int64_t number)
{
    enum { GROUPS_AHEAD = 6 }; /* on Zen 5, a whole panel ahead is up to a tenth slower */
    const packed_weights *of = panel.of;
    const int64_t ahead = number + GROUPS_AHEAD;
    const int64_t pair =
        panel.output + (ahead < of->groups ? ahead * of->outputs : (ahead - of->groups) * of->outputs + NR);
    prefetch_lines((uintptr_t)of->borrowed_scales + (uintptr_t)pair * REAL_BYTES, (int64_t)NR * REAL_BYTES);
}

INLINE void centre_group(weights_corner panel, int64_t number, borrowed_group *group)
{
    const real *pairs = (const real *)panel.of->borrowed_scales + number * panel.of->outputs + panel.output;
    const real middle = (real)middle_code(WEIGHTS_BORROWED);
    prefetch_scales(panel, number);
    vbits addends[NR_VECTORS];
    EACH_VECTOR (v) {
        const vec first = vload(pairs + v / 2 * 2 * LANES), second = vload(pairs + (v / 2 * 2 + 1) * LANES);
        const vec both = valternate(first, second, v % 2);
        const vec scale = bf16_of_pair(both, false), offset = bf16_of_pair(both, true);
        /* vmax gives its second argument for the NaN of 0 / 0. */
        const vec steps = vmin(vmax(offset / scale, vsplat(middle - LAST_CODE)), vsplat(middle));
        const vec rounded = steps + (ROUNDER + (LAST_CODE - middle));
        group->scales[v] = scale;
        group->offsets[v] = offset;
        group->remainders[v] = vfma((ROUNDER + (LAST_CODE - middle)) - rounded, scale, offset);
        addends[v] = (vbits)rounded & LAST_CODE;
    }
    UNROLL
    for (int64_t nibble = 0; nibble < 2; nibble++) {
        const vbits two_bytes = addends[2 * nibble] | addends[2 * nibble + 1] << 8;
        group->addends[nibble] = two_bytes | two_bytes << 16;
    }
}

#define BOTH_INPUTS(lane, distance) ((lane) | ((lane) + (distance)) << 16)

/* Two inputs' codes as words of bf16, each plus its addend and less LAST_CODE. */
INLINE void decode_two_inputs(const uint8_t *codes, const vbits addends[2], vec words[NR_VECTORS])
{
    const vec even = {ALL_LANES(ALTERNATE_LANE, -LAST_CODE)}, odd = {ALL_LANES(ALTERNATE_LANE, 1 - LAST_CODE)};
    const vbits integers = (vbits)even >> 16 | (vbits)odd;
    const vbits pairs = (vbits)vlookup_halves(vload((const real *)codes), ((vbits){ALL_LANES(BOTH_INPUTS, LANES)}));
    UNROLL
    for (int64_t nibble = 0; nibble < 2; nibble++) {
        const vbits indices = (pairs >> 4 * nibble & 0x0f0f0f0f) + addends[nibble];
        words[2 * nibble] = vlookup_halves(integers, indices);
        words[2 * nibble + 1] = vlookup_halves(integers, indices >> 8);
    }
}

INLINE void sum_terms_of_a(const borrowed_tile *tile, range words, real totals[BORROWED_TILE_ROWS])
{
    const vec ones = as_bf16_pairs(vsplat(1), vsplat(1));
    vec sums[BORROWED_TILE_ROWS] = {0};
    for (int64_t at = words.begin; at < words.end; at += LANES) {
        UNROLL
        for (int i = 0; i < tile->height; i++)
            sums[i] = vdot_bf16(vload_n(tile->a[i] + at, min(LANES, words.end - at)), ones, sums[i]);
    }
    vsum_four(sums, totals);
}

INLINE void add_centred_group(borrowed_tile *tile, const borrowed_group *group, range words)
{
    real totals[BORROWED_TILE_ROWS];
    sum_terms_of_a(tile, words, totals);
    vec sums[BORROWED_TILE_ROWS][NR_VECTORS];
    EACH_SUM (tile->height, NR_VECTORS)
        sums[i][v] = (vec){0};
    for (int64_t at = words.begin; at < words.end; at++) {
        vec steps[NR_VECTORS];
        prefetch_weights(tile->codes + at * VEC_BYTES, VEC_BYTES);
        decode_two_inputs(tile->codes + at * VEC_BYTES, group->addends, steps);
        EACH_SUM (tile->height, NR_VECTORS)
            sums[i][v] = vdot_bf16(vsplat_word(tile->a[i] + at), steps[v], sums[i][v]);
    }
    EACH_SUM (tile->height, NR_VECTORS)
        tile->sums[i][v] =
            vfma(sums[i][v], group->scales[v], vfma(vsplat(totals[i]), group->remainders[v], tile->sums[i][v]));
}

/* The same by the plain formula, in f32. */
INLINE void add_group_plainly(borrowed_tile *tile, const borrowed_group *group, range words)
{
    const vbits addend = (vbits){0} + 0x01010101U * (word)(LAST_CODE - middle_code(WEIGHTS_BORROWED));
    for (int64_t term = 2 * words.begin; term < 2 * words.end; term++) {
        vec steps[NR_VECTORS];
        decode_two_inputs(tile->codes + term / 2 * VEC_BYTES, (vbits[2]){addend, addend}, steps);
        EACH_SUM (tile->height, NR_VECTORS) {
            const vec weights = vfma(bf16_of_pair(steps[v], term % 2), group->scales[v], group->offsets[v]);
            const vec factor = bf16_of_pair(vsplat_word(tile->a[i] + term / 2), term % 2);
            tile->sums[i][v] = vfma(factor, weights, tile->sums[i][v]);
        }
    }
}

/* The sums of so many rows, with the outputs in order. Returns whether they are all finite. */
INLINE bool sum_borrowed_tile(int height, bool plainly, const block_product *block, weights_corner b, int64_t row,
                              vec (*sums)[NR_VECTORS])
{
    const packed_weights *of = b.of;
    borrowed_tile tile = {height, .codes = (const uint8_t *)of->data + (b.output * of->inputs + b.input * NR) / 2};
    UNROLL
    for (int i = 0; i < height; i++)
        tile.a[i] = (const real *)block->a.data + (row + i) * block->a.row_stride;
    /* Each group is centred a turn early, since its division would hold up its first products. */
    borrowed_group groups[2];
    int64_t number = b.input / of->group;
    centre_group(b, number, &groups[number & 1]);
    for (int64_t at = 0; at < block->k; number++) {
        const range words = {at, min(block->k, ((number + 1) * of->group - b.input) / 2)};
        if (words.end < block->k)
            centre_group(b, number + 1, &groups[~number & 1]);
        if (plainly)
            add_group_plainly(&tile, &groups[number & 1], words);
        else
            add_centred_group(&tile, &groups[number & 1], words);
        at = words.end;
    }
    vec zeros = {0};
    EACH_SUM (height, NR_VECTORS) {
        const vec even = tile.sums[i][v / 2 * 2], odd = tile.sums[i][v / 2 * 2 + 1];
        sums[i][v] = v % 2 ? VSHUFFLE(even, odd, ALL_LANES(INTERLEAVED, LANES / 2))
                           : VSHUFFLE(even, odd, ALL_LANES(INTERLEAVED, 0));
        zeros = vfma(sums[i][v], (vec){0}, zeros);
    }
    return vreduce(zeros, vadd) == 0;
}

/* The two parts of a sum may overflow, or be infinities of opposite signs, where the plain formula's sum is not. */
static void multiply_borrowed(const block_product *block, weights_corner b)
{
    for (int64_t column = 0; column < block->n; column += NR, b.output += NR)
        for (int64_t row = 0; row < block->m; row += BORROWED_TILE_ROWS) {
            const int64_t height = min(BORROWED_TILE_ROWS, block->m - row);
            vec sums[BORROWED_TILE_ROWS][NR_VECTORS];
            bool is_finite = false;
            if (height == 1)
                is_finite = sum_borrowed_tile(1, false, block, b, row, sums);
            else if (height == 2)
                is_finite = sum_borrowed_tile(2, false, block, b, row, sums);
            else if (height == 3)
                is_finite = sum_borrowed_tile(3, false, block, b, row, sums);
            else
                is_finite = sum_borrowed_tile(BORROWED_TILE_ROWS, false, block, b, row, sums);
            for (int64_t i = 0; i < height && !is_finite; i++)
                if (!sum_borrowed_tile(1, false, block, b, row + i, sums + i))
                    sum_borrowed_tile(1, true, block, b, row + i, sums + i);
            finish_panel(block, row, column, height, sums[0]);
        }
}

#endif
