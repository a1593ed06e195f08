/* Softmax over rows that arrive a tile at a time, and are used before their peak is known. */
#ifndef DNNB_KERNELS_LOOPS_ATTENTION_H
#define DNNB_KERNELS_LOOPS_ATTENTION_H

#include "kernels/loops/softmax.h"

static void softmax_continue(const row_tile *tile, const row_tile *earlier, row_total *peaks, row_total *sums)
{
    const softmax_constants constants = {.exp = exponential_of(1)};
    row_total totals[MAX_TILE_ROWS];
    real peak[MAX_TILE_ROWS], decay[MAX_TILE_ROWS];
    sweep_along(
        (sweep_plan){.term = first_input, .inputs = 1, .reduces = REDUCE_MAX, .start = -REAL_MAX, .totals = totals},
        tile);
    for (int64_t r = 0; r < tile->rows; r += LANES) {
        const vec before = vmax(vload_totals(peaks + r), vsplat(-REAL_MAX));
        const vec after = vmax(vload_totals(totals + r), before);
        vstore(peak + r, after);
        vstore(decay + r, vexp_negative(before - after, constants.exp));
    }
    sweep_along((sweep_plan){.term = exponential_term,
                             .inputs = 1,
                             .row_values = 1,
                             .writes = true,
                             .reduces = REDUCE_SUM,
                             .row = {peak},
                             .constants = &constants,
                             .beyond = BEYOND_ZEROS,
                             .totals = totals},
                tile);
    for (int64_t r = 0; r < tile->rows; r++) {
        peaks[r].real = peak[r];
        sums[r].real = sums[r].real * (double)decay[r] + totals[r].real;
    }
    if (earlier)
        sweep_along((sweep_plan){.term = rescaled_term, .inputs = 1, .row_values = 1, .writes = true, .row = {decay}},
                    earlier);
}

/* Which of so many elements of a boolean mask are 0. */
INLINE vmask zeros_of_mask(const uint8_t *mask, int64_t step, int64_t lanes)
{
    if (step == 0)
        return (vmask)((vmask){0} + mask[0] == 0);
    return (vmask)(get_lanes(DNNB_U8, mask, step, lanes) == 0);
}

static void hide(const uint8_t *mask, int64_t step, int64_t count, void *scores)
{
    real *values = scores;
    int64_t at = 0;
    for (; at + LANES <= count; at += LANES)
        vstore(values + at,
               vselect(zeros_of_mask(mask + at * step, step, LANES), vsplat(-INFINITY), vload(values + at)));
    if (at < count) {
        const vmask hidden = zeros_of_mask(mask + at * step, step, count - at);
        vstore_n(values + at, vselect(hidden, vsplat(-INFINITY), vload_n(values + at, count - at)), count - at);
    }
}

static void mask_factors(const uint8_t *mask, int64_t step, int64_t count, double scale, void *factors)
{
    real *values = factors;
    const vec kept = vsplat((real)scale);
    int64_t at = 0;
    for (; at + LANES <= count; at += LANES)
        vstore(values + at, vselect(zeros_of_mask(mask + at * step, step, LANES), (vec){0}, kept));
    if (at < count)
        vstore_n(values + at, vselect(zeros_of_mask(mask + at * step, step, count - at), (vec){0}, kept), count - at);
}

/* A value times 0 is a zero or NaN, and so are the bits of several such products together. */
static bool is_finite(plane values, int64_t rows, int64_t columns)
{
    if (values.stride == columns) {
        columns *= rows;
        rows = 1;
    }
    vbits even = {0}, odd = {0};
    for (int64_t r = 0; r < rows; r++) {
        const real *row = (const real *)values.data + r * values.stride;
        int64_t at = 0;
        for (; at + 2L * LANES <= columns; at += 2L * LANES) {
            even |= (vbits)(vload(row + at) * 0);
            odd |= (vbits)(vload(row + at + LANES) * 0);
        }
        for (; at < columns; at += LANES)
            even |= (vbits)(vload_some(row + at, min(LANES, columns - at)) * 0);
    }
    return vreduce((vec)(even | odd), vadd) == 0;
}

#endif
