/* Cross-entropy against probabilities. in[0] is the logits, in[1] the targets and in[2] the weights. */
#ifndef DNNB_KERNELS_LOOPS_SOFT_TARGETS_H
#define DNNB_KERNELS_LOOPS_SOFT_TARGETS_H

#include "kernels/loops/activation_functions.h"
#include "kernels/loops/sweep.h"
#include "kernels/reductions.h"

typedef struct {
    real kept, added;
} narrow_smoothing;

INLINE vec share_of_loss(const narrow_smoothing *smoothing, const vec *in)
{
    return vfma(in[1], vsplat(smoothing->kept), vsplat(smoothing->added)) * in[2];
}

TERM(share_term, share_of_loss(constants, in))
TERM(dlogit_term, (vexp_negative(in[0] - row[0], exponential_of(1)) * row[1] - share_of_loss(constants, in)) * row[2])
TERM(dtarget_term,
     piecewise_gradient(in[2] * ((const narrow_smoothing *)constants)->kept, row[0] - in[0] + row[1]) * row[2])

INLINE void weighted_logit_term(const vec *in, const vec *row, const void *constants, vec *terms)
{
    terms[0] = piecewise_gradient(share_of_loss(constants, in), in[0] - row[0]);
}

static void sum_targets(const row_tile *tile, target_smoothing given, const row_total *peaks, row_total *masses,
                        row_total *weighted)
{
    const narrow_smoothing smoothing = {(real)given.kept, (real)given.added};
    real narrow_peaks[MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, narrow_peaks);
    sweep_compactly(tile, (sweep_plan){.term = share_term,
                                       .more_terms = weighted_logit_term,
                                       .more_sums = 1,
                                       .constants = &smoothing,
                                       .inputs = 3,
                                       .half_planes = TILE_IN_0 | TILE_IN_1,
                                       .row_values = 1,
                                       .row = {narrow_peaks},
                                       .reduces = REDUCE_SUM,
                                       .totals = masses,
                                       .more_totals = {weighted}});
}

INLINE void sweep_soft_gradient(const row_tile *tile, term_function *term, const narrow_smoothing *smoothing,
                                real values[3][MAX_TILE_ROWS])
{
    sweep_compactly(tile, (sweep_plan){.term = term,
                                       .constants = smoothing,
                                       .inputs = 3,
                                       .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                       .row_values = 3,
                                       .row = {values[0], values[1], values[2]},
                                       .writes = true});
}

static void soft_gradient(const row_tile *tile, target_smoothing given, const target_rows *rows, bool of_targets)
{
    const narrow_smoothing smoothing = {(real)given.kept, (real)given.added};
    real values[3][MAX_TILE_ROWS];
    narrow_totals(tile->rows, rows->peaks, values[0]);
    for (int64_t r = 0; r < tile->rows; r++)
        values[1][r] = (real)(of_targets ? log(rows->sums[r].real) : rows->masses[r].real / rows->sums[r].real);
    narrow_totals(tile->rows, rows->dlosses, values[2]);
    if (of_targets)
        sweep_soft_gradient(tile, dtarget_term, &smoothing, values);
    else
        sweep_soft_gradient(tile, dlogit_term, &smoothing, values);
}

#endif
