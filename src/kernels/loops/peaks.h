/* Minima, maxima and their places. */
#ifndef DNNB_KERNELS_LOOPS_PEAKS_H
#define DNNB_KERNELS_LOOPS_PEAKS_H

#include "kernels/loops/elementary.h"
#include "kernels/loops/sweep.h"
#include "kernels/reductions.h"

/* Every kind of peak is the largest of some bits of the terms, with some flipped, so all share their loops. */
typedef struct {
    vbits kept, flipped;
    vec direction; /* of a search */
} peak_constants;

INLINE peak_constants constants_for(peak_kind kind, bool last)
{
    const vbits sign = (vbits)vsplat(-(real)0), none = {0};
    return (peak_constants){.kept = kind == PEAK_OF_MAGNITUDES ? ~sign : ~none,
                            .flipped = kind == PEAK_OF_NEGATIVES ? sign : none,
                            .direction = vsplat(last ? 1 : -1)};
}

INLINE vec rank_of(const peak_constants *of, vec x)
{
    return (vec)(((vbits)x & of->kept) ^ of->flipped);
}

INLINE vmask has_peak(const peak_constants *of, vec x, vec peak)
{
    return vequal(rank_of(of, x), peak) | visnan(x);
}

/* A magnitude's slope has its term's sign. A peak of NaN gives NaN to the whole row. */
INLINE vec peak_slope(const peak_constants *of, vec x, vec peak, vec factor)
{
    const vec signed_factor = of->kept[0] == ~(word)0 ? factor : vsign(x) * factor;
    return vselect(vequal(rank_of(of, x), peak), signed_factor, vselect(visnan(peak), peak, vsplat(0)));
}

TERM(rank_term, rank_of(constants, in[0]))
TERM(place_term, vselect(has_peak(constants, in[0], row[0]), in[1] * ((const peak_constants *)constants)->direction,
                         vsplat(-INFINITY)))
TERM(count_term, vselect(has_peak(constants, in[0], row[0]), vsplat(1), vsplat(0)))
TERM(place_gradient_term, vselect(vequal(in[0], row[0]), row[1], vsplat(0)))
TERM(peak_gradient_term, peak_slope(constants, in[0], row[0], row[1]))

static void peak(const row_tile *tile, peak_kind kind, row_total *peaks)
{
    const peak_constants constants = constants_for(kind, false);
    sweep(tile, (sweep_plan){.term = rank_term,
                             .constants = &constants,
                             .inputs = 1,
                             .half_planes = TILE_IN_0,
                             .reduces = REDUCE_MAX,
                             .keeps_nan = true,
                             .start = -INFINITY,
                             .totals = peaks});
}

static void find_peak(const row_tile *tile, peak_kind kind, bool last, const row_total *peaks, row_total *places)
{
    const peak_constants constants = constants_for(kind, last);
    real narrow_peaks[MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, narrow_peaks);
    sweep_compactly(tile, (sweep_plan){.term = place_term,
                                       .constants = &constants,
                                       .inputs = 1,
                                       .counts_terms = true,
                                       .half_planes = TILE_IN_0,
                                       .row_values = 1,
                                       .row = {narrow_peaks},
                                       .reduces = REDUCE_MAX,
                                       .start = -INFINITY,
                                       .totals = places});
    for (int64_t r = 0; r < tile->rows; r++)
        places[r].real = fabs(places[r].real);
}

static void count_peaks(const row_tile *tile, peak_kind kind, const row_total *peaks, row_total *counts)
{
    const peak_constants constants = constants_for(kind, false);
    real narrow_peaks[MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, narrow_peaks);
    sweep_compactly(tile, (sweep_plan){.term = count_term,
                                       .constants = &constants,
                                       .inputs = 1,
                                       .half_planes = TILE_IN_0,
                                       .row_values = 1,
                                       .row = {narrow_peaks},
                                       .reduces = REDUCE_SUM,
                                       .totals = counts});
}

static void place_gradient(const row_tile *tile, const row_total *places, const row_total *factors)
{
    real values[2][MAX_TILE_ROWS];
    narrow_totals(tile->rows, places, values[0]);
    narrow_totals(tile->rows, factors, values[1]);
    sweep_compactly(tile, (sweep_plan){.term = place_gradient_term,
                                       .counts_terms = true,
                                       .half_planes = TILE_OUT,
                                       .row_values = 2,
                                       .row = {values[0], values[1]},
                                       .writes = true});
}

static void peak_gradient(const row_tile *tile, peak_kind kind, const row_total *peaks, const row_total *factors)
{
    const peak_constants constants = constants_for(kind, false);
    real values[2][MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, values[0]);
    narrow_totals(tile->rows, factors, values[1]);
    sweep_compactly(tile, (sweep_plan){.term = peak_gradient_term,
                                       .constants = &constants,
                                       .inputs = 1,
                                       .half_planes = TILE_IN_0 | TILE_OUT,
                                       .row_values = 2,
                                       .row = {values[0], values[1]},
                                       .writes = true});
}

#endif
