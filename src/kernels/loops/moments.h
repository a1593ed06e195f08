/* Sums of the distances of in[0] from a centre, which keep their accuracy however far the centre is from 0. */
#ifndef DNNB_KERNELS_LOOPS_MOMENTS_H
#define DNNB_KERNELS_LOOPS_MOMENTS_H

#include "kernels/loops/softmax.h"

/* The constant is the moment_kind. */
INLINE vec moment_term(const vec *in, const vec *row, const void *constants)
{
    const vec x = in[0], centre = row[0];
    const vec distance = x - centre, shrunk = distance * (real)MOMENT_SHRINK;
    switch (*(const moment_kind *)constants) {
    case MOMENT_SQUARE: return distance * distance;
    case MOMENT_SHRUNK_SQUARE: return shrunk * shrunk;
    case MOMENT_TIMES_ONE: return distance * in[1];
    case MOMENT_TIMES_TWO: return distance * (in[1] * in[2]);
    default: return distance;
    }
}

INLINE void sweep_moment(const row_tile *tile, moment_kind kind, int inputs, unsigned prefetches, const real *centre,
                         row_total *sums)
{
    sweep(tile, (sweep_plan){.term = moment_term,
                             .inputs = inputs,
                             .row_values = 1,
                             .reduces = REDUCE_SUM,
                             .prefetches = prefetches,
                             .row = {centre},
                             .constants = &kind,
                             .totals = sums});
}

static void moment(const row_tile *tile, moment_kind kind, const row_total *centres, row_total *sums)
{
    real centre[MAX_TILE_ROWS];
    narrow_totals(tile->rows, centres, centre);
    switch (kind) {
    case MOMENT_PLAIN: sweep_moment(tile, MOMENT_PLAIN, 1, PREFETCH_OUT, centre, sums); break;
    case MOMENT_SQUARE: sweep_moment(tile, MOMENT_SQUARE, 1, PREFETCH_NEXT_INPUTS, centre, sums); break;
    case MOMENT_SHRUNK_SQUARE: sweep_moment(tile, MOMENT_SHRUNK_SQUARE, 1, 0, centre, sums); break;
    case MOMENT_TIMES_ONE: sweep_moment(tile, MOMENT_TIMES_ONE, 2, PREFETCH_NEXT_INPUTS, centre, sums); break;
    case MOMENT_TIMES_TWO: sweep_moment(tile, MOMENT_TIMES_TWO, 3, PREFETCH_NEXT_INPUTS, centre, sums); break;
    }
}

#endif
