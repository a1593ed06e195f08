/* Sums of the distances of in[0] from a centre, which keep their accuracy however far the centre is from 0. */
#ifndef DNNB_KERNELS_LOOPS_MOMENTS_H
#define DNNB_KERNELS_LOOPS_MOMENTS_H

#include "kernels/loops/softmax.h"
#include "kernels/rows.h"

/* The constants of the terms. */
typedef struct {
    real scale;
    moments_kind kind;
} moments_rule;

INLINE vec distance_term(const vec *in, const vec *row, const void *constants)
{
    const moments_rule *rule = constants;
    const vec x = in[0], shift = row[0];
    return vfma(x, vsplat(rule->scale), shift);
}

INLINE void other_moment_terms(const vec *in, const vec *row, const void *constants, vec *terms)
{
    const moments_rule *rule = constants;
    const vec d = distance_term(in, row, constants);
    terms[SUM_OF_D_SQUARED - 1] = d * d;
    if (rule->kind == MOMENTS_PLAIN)
        return;
    const vec g = rule->kind == MOMENTS_WITH_BOTH ? in[1] * in[2] : in[1];
    terms[SUM_OF_G - 1] = g;
    terms[SUM_OF_G_TIMES_D - 1] = g * d;
}

INLINE unsigned tensors_of(moments_kind kind)
{
    return TILE_IN_0 | (kind == MOMENTS_WITH_PARAMETER ? 0 : TILE_IN_1);
}

INLINE void sweep_moments(const row_tile *tile, moments_rule rule, int inputs, const real *shift,
                          row_total *const sums[MOMENT_SUMS])
{
    sweep(tile, (sweep_plan){.term = distance_term,
                             .more_terms = other_moment_terms,
                             .more_sums = inputs > 1 ? MOMENT_SUMS - 1 : 1,
                             .inputs = inputs,
                             .half_planes = tensors_of(rule.kind),
                             .row_values = 1,
                             .reduces = REDUCE_SUM,
                             .prefetches = PREFETCH_OUT,
                             .row = {shift},
                             .constants = &rule,
                             .totals = sums[SUM_OF_D],
                             .more_totals = {sums[SUM_OF_D_SQUARED], sums[SUM_OF_G], sums[SUM_OF_G_TIMES_D]}});
}

static void moments(const row_tile *tile, moments_kind kind, double scale, const row_total *centres,
                    row_total *const sums[MOMENT_SUMS])
{
    const real by = (real)scale;
    real shift[MAX_TILE_ROWS];
    for (int64_t r = 0; r < tile->rows; r += LANES)
        vstore(shift + r, vload_totals(centres + r) * -by);
    switch (kind) {
    case MOMENTS_PLAIN: sweep_moments(tile, (moments_rule){by, MOMENTS_PLAIN}, 1, shift, sums); break;
    case MOMENTS_WITH_PARAMETER: sweep_moments(tile, (moments_rule){by, MOMENTS_WITH_PARAMETER}, 2, shift, sums); break;
    case MOMENTS_WITH_GRADIENT: sweep_moments(tile, (moments_rule){by, MOMENTS_WITH_GRADIENT}, 2, shift, sums); break;
    case MOMENTS_WITH_BOTH: sweep_moments(tile, (moments_rule){by, MOMENTS_WITH_BOTH}, 3, shift, sums); break;
    }
}

#endif
