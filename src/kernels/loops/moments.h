/* Sums of the distances of in[0] from a centre, which keep their accuracy however far the centre is from 0. */
#ifndef DNNB_KERNELS_LOOPS_MOMENTS_H
#define DNNB_KERNELS_LOOPS_MOMENTS_H

#include "kernels/loops/softmax.h"

/* The constant of each of these is the moments_kind. */
INLINE vec distance_term(const vec *in, const vec *row, const void *constants)
{
    const vec x = in[0], centre = row[0];
    return *(const moments_kind *)constants == MOMENTS_SHRUNK ? (x - centre) * (real)MOMENT_SHRINK : x - centre;
}

INLINE void other_moment_terms(const vec *in, const vec *row, const void *constants, vec *terms)
{
    const moments_kind kind = *(const moments_kind *)constants;
    const vec d = distance_term(in, row, constants);
    terms[SUM_OF_D_SQUARED - 1] = d * d;
    if (kind == MOMENTS_PLAIN || kind == MOMENTS_SHRUNK)
        return;
    const vec g = kind == MOMENTS_WITH_BOTH ? in[1] * in[2] : in[1];
    terms[SUM_OF_G - 1] = g;
    terms[SUM_OF_G_TIMES_D - 1] = g * d;
}

INLINE void sweep_moments(const row_tile *tile, moments_kind kind, int inputs, const real *centre,
                          row_total *const sums[MOMENT_SUMS])
{
    sweep(tile, (sweep_plan){.term = distance_term,
                             .more_terms = other_moment_terms,
                             .more_sums = inputs > 1 ? MOMENT_SUMS - 1 : 1,
                             .inputs = inputs,
                             .half_planes = kind == MOMENTS_WITH_PARAMETER ? TILE_IN_0 : TILE_IN_0 | TILE_IN_1,
                             .row_values = 1,
                             .reduces = REDUCE_SUM,
                             .prefetches = PREFETCH_OUT,
                             .row = {centre},
                             .constants = &kind,
                             .totals = sums[SUM_OF_D],
                             .more_totals = {sums[SUM_OF_D_SQUARED], sums[SUM_OF_G], sums[SUM_OF_G_TIMES_D]}});
}

static void moments(const row_tile *tile, moments_kind kind, const row_total *centres,
                    row_total *const sums[MOMENT_SUMS])
{
    real centre[MAX_TILE_ROWS];
    narrow_totals(tile->rows, centres, centre);
    switch (kind) {
    case MOMENTS_PLAIN: sweep_moments(tile, MOMENTS_PLAIN, 1, centre, sums); break;
    case MOMENTS_SHRUNK: sweep_moments(tile, MOMENTS_SHRUNK, 1, centre, sums); break;
    case MOMENTS_WITH_PARAMETER: sweep_moments(tile, MOMENTS_WITH_PARAMETER, 2, centre, sums); break;
    case MOMENTS_WITH_GRADIENT: sweep_moments(tile, MOMENTS_WITH_GRADIENT, 2, centre, sums); break;
    case MOMENTS_WITH_BOTH: sweep_moments(tile, MOMENTS_WITH_BOTH, 3, centre, sums); break;
    }
}

#endif
