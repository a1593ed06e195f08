/* The sums of the vector norms, and their gradients. */
#ifndef DNNB_KERNELS_LOOPS_VECTOR_NORMS_H
#define DNNB_KERNELS_LOOPS_VECTOR_NORMS_H

#include "kernels/loops/elementary.h"
#include "kernels/loops/sweep.h"
#include "kernels/reductions.h"

OUT_OF_LINE vec power_of(vec x, const power_rule *rule)
{
    return vpow(x, rule);
}

/* The rule is that of the order less 1. */
INLINE vec norm_slope(const power_rule *rule, vec x, vec unit)
{
    if (rule->value == 0)
        return vsign(x);
    const vec slope = rule->value == 1 ? x / unit : times_sign_of(power_of(vabs(x) / unit, rule), x);
    return vselect(vequal(x, vsplat(0)), vsplat(0), slope);
}

TERM(magnitude_term, vabs(in[0]))
TERM(power_term, power_of(vabs(in[0]) / row[0], constants))
TERM(norm_gradient_term, norm_slope(constants, in[0], row[0]) * row[1])

static void sum_magnitudes(const row_tile *tile, row_total *sums)
{
    sweep(tile,
          (sweep_plan){
              .term = magnitude_term, .inputs = 1, .half_planes = TILE_IN_0, .reduces = REDUCE_SUM, .totals = sums});
}

static void sum_powers(const row_tile *tile, double order, const row_total *units, row_total *sums)
{
    const power_rule rule = power_rule_of(order);
    real narrow_units[MAX_TILE_ROWS];
    narrow_totals(tile->rows, units, narrow_units);
    sweep_compactly(tile, (sweep_plan){.term = power_term,
                                       .constants = &rule,
                                       .inputs = 1,
                                       .half_planes = TILE_IN_0,
                                       .row_values = 1,
                                       .row = {narrow_units},
                                       .reduces = REDUCE_SUM,
                                       .totals = sums});
}

static void norm_gradient(const row_tile *tile, double order, const row_total *units, const row_total *factors)
{
    const power_rule rule = power_rule_of(order - 1);
    real values[2][MAX_TILE_ROWS];
    narrow_totals(tile->rows, units, values[0]);
    narrow_totals(tile->rows, factors, values[1]);
    sweep_compactly(tile, (sweep_plan){.term = norm_gradient_term,
                                       .constants = &rule,
                                       .inputs = 1,
                                       .half_planes = TILE_IN_0 | TILE_OUT,
                                       .row_values = 2,
                                       .row = {values[0], values[1]},
                                       .writes = true});
}

#endif
