/* PReLU's two gradients, in one pass. */
#ifndef DNNB_KERNELS_LOOPS_PRELU_H
#define DNNB_KERNELS_LOOPS_PRELU_H

#include "kernels/loops/sweep.h"
#include "kernels/reductions.h"

TERM(dslope_term, vselect((vmask)(in[0] > 0), vsplat(0), in[0] * in[1]))

INLINE void prelu_dx_term(const vec *in, const vec *row, const void *constants, vec *dx)
{
    (void)constants;
    *dx = vselect((vmask)(in[0] > 0), in[1], in[1] * row[0]);
}

static void prelu_gradients(const row_tile *given, const row_total *slopes, row_total *sums)
{
    const sweep_plan only_sums = {.term = dslope_term,
                                  .inputs = 2,
                                  .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                  .reduces = REDUCE_SUM,
                                  .totals = sums};
    if (!slopes) {
        sweep_compactly(given, only_sums);
        return;
    }
    real narrow_slopes[MAX_TILE_ROWS];
    narrow_totals(given->rows, slopes, narrow_slopes);
    row_tile tile = *given;
    tile.second_out = tile.out;
    sweep_plan both = only_sums;
    both.more_terms = prelu_dx_term;
    both.writes_second = true;
    both.row_values = 1;
    both.row[0] = narrow_slopes;
    sweep(&tile, both);
}

#endif
