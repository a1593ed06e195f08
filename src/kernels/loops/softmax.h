/* Softmax, logsoftmax and their gradients. Each step sweeps the whole tile before the next begins, so the latencies of
   one short row hide behind the work of the next.

   Special values need no branches. The peak starts from the lowest finite number, so -inf minus it is -inf, whose
   exponential is 0, and a row of -inf sums to 0. NaN and +inf make an exponential NaN, and with it the row's sum. */
#ifndef DNNB_KERNELS_LOOPS_SOFTMAX_H
#define DNNB_KERNELS_LOOPS_SOFTMAX_H

#include "kernels/loops/sweep.h"
#include "kernels/rows.h"
#include "kernels/vmath.h"

typedef struct {
    exponential exp;
    vec scale;
} softmax_constants;

static inline vec nan_as_infinity(const vec *in, const vec *row, const void *constants)
{
    (void)row, (void)constants;
    return vmin(in[0], vsplat(INFINITY));
}

static void strict_peak(const row_tile *tile, row_total *peaks)
{
    sweep(tile, (sweep_plan){.term = nan_as_infinity,
                             .inputs = 1,
                             .half_planes = TILE_IN_0,
                             .reduces = REDUCE_MAX,
                             .start = -INFINITY,
                             .totals = peaks});
}

/* The scale is in the exponential's constants. */
static inline vec exponential_term(const vec *in, const vec *row, const void *constants)
{
    const vec x = in[0], peak = row[0];
    return vexp_negative(x - peak, ((const softmax_constants *)constants)->exp);
}

static void softmax_keep(const row_tile *tile, const softmax_rule *rule, const row_total *peaks, row_total *sums)
{
    const softmax_constants constants = {.exp = exponential_of(rule->scale)};
    real peak[MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, peak);
    row_tile keeping = *tile;
    keeping.out = tile->kept;
    sweep(&keeping, (sweep_plan){.term = exponential_term,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .inputs = 1,
                                 .half_planes = TILE_IN_0,
                                 .row_values = 1,
                                 .writes = true,
                                 .reduces = REDUCE_SUM,
                                 .row = {peak},
                                 .constants = &constants,
                                 .beyond = BEYOND_ZEROS,
                                 .totals = sums});
}

static void softmax_measure(const row_tile *tile, const softmax_rule *rule, bool keep, row_total *peaks,
                            row_total *sums)
{
    sweep(tile, (sweep_plan){.term = first_input,
                             .inputs = 1,
                             .half_planes = TILE_IN_0,
                             .reduces = REDUCE_MAX,
                             .start = -REAL_MAX,
                             .totals = peaks});
    if (keep) {
        softmax_keep(tile, rule, peaks, sums);
        return;
    }
    const softmax_constants constants = {.exp = exponential_of(rule->scale)};
    real peak[MAX_TILE_ROWS];
    narrow_totals(tile->rows, peaks, peak);
    sweep(tile, (sweep_plan){.term = exponential_term,
                             .prefetches = PREFETCH_OUT | PREFETCH_NEXT_INPUTS,
                             .inputs = 1,
                             .half_planes = TILE_IN_0,
                             .row_values = 1,
                             .reduces = REDUCE_SUM,
                             .row = {peak},
                             .constants = &constants,
                             .totals = sums});
}

static inline vec rescaled_term(const vec *in, const vec *row, const void *constants)
{
    (void)constants;
    const vec x = in[0], factor = row[0];
    return x * factor;
}

static inline vec probability_term(const vec *in, const vec *row, const void *constants)
{
    const vec inverse_sum = row[1];
    return exponential_term(in, row, constants) * inverse_sum;
}

/* The peak goes first and alone: added to the logarithm, a large one would swallow it. */
static inline vec log_probability_term(const vec *in, const vec *row, const void *constants)
{
    const softmax_constants *with = constants;
    const vec x = in[0], peak = row[0], minus_log_sum = row[1];
    return vfma(x - peak, with->scale, minus_log_sum);
}

static void softmax_normalise(const row_tile *tile, const softmax_rule *rule, bool kept, const row_total *peaks,
                              const row_total *sums)
{
    real peak[MAX_TILE_ROWS], norm[MAX_TILE_ROWS];
    for (int64_t r = 0; r < tile->rows; r += LANES) {
        vec row_sum = vload_totals(sums + r);
        if (rule->zero_masked_rows)
            row_sum = vselect((vmask)(row_sum == 0), vsplat(1), row_sum);
        vstore(norm + r, rule->log ? 0 - vlog(row_sum) : 1 / row_sum);
    }
    if (kept) {
        row_tile exponentials = *tile;
        exponentials.in[0] = tile->kept;
        sweep(&exponentials, (sweep_plan){.term = rescaled_term,
                                          .inputs = 1,
                                          .half_planes = TILE_OUT,
                                          .row_values = 1,
                                          .writes = true,
                                          .row = {norm},
                                          .beyond = BEYOND_TERM});
        return;
    }
    const softmax_constants constants = {exponential_of(rule->scale), vsplat((real)rule->scale)};
    narrow_totals(tile->rows, peaks, peak);
    if (rule->log)
        sweep(tile, (sweep_plan){.term = log_probability_term,
                                 .inputs = 1,
                                 .half_planes = TILE_IN_0 | TILE_OUT,
                                 .row_values = 2,
                                 .writes = true,
                                 .row = {peak, norm},
                                 .constants = &constants,
                                 .beyond = BEYOND_TERM,
                                 .input_beyond = -INFINITY});
    else
        sweep(tile, (sweep_plan){.term = probability_term,
                                 .inputs = 1,
                                 .half_planes = TILE_IN_0 | TILE_OUT,
                                 .row_values = 2,
                                 .writes = true,
                                 .row = {peak, norm},
                                 .constants = &constants,
                                 .beyond = BEYOND_TERM,
                                 .input_beyond = -INFINITY});
}

static inline vec gradient_term(const vec *in, const vec *row, const void *constants)
{
    const softmax_constants *with = constants;
    const vec dy = in[0], y = in[1], dot = row[0];
    return y * (dy - dot) * with->scale;
}

static inline vec log_gradient_term(const vec *in, const vec *row, const void *constants)
{
    const softmax_constants *with = constants;
    const vec dy = in[0], y = in[1], sum_of_dy = row[0];
    return vfma(vexp(y, with->exp), -sum_of_dy, dy) * with->scale;
}

static void softmax_gradient(const row_tile *tile, const softmax_rule *rule, const row_total *sums)
{
    const softmax_constants constants = {exponential_of(1), vsplat((real)rule->scale)};
    real row_sum[MAX_TILE_ROWS];
    narrow_totals(tile->rows, sums, row_sum);
    if (rule->log)
        sweep(tile, (sweep_plan){.term = log_gradient_term,
                                 .prefetches = PREFETCH_NEXT_INPUTS,
                                 .inputs = 2,
                                 .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                 .row_values = 1,
                                 .writes = true,
                                 .row = {row_sum},
                                 .constants = &constants,
                                 .beyond = BEYOND_ZEROS});
    else
        sweep(tile, (sweep_plan){.term = gradient_term,
                                 .inputs = 2,
                                 .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                 .row_values = 1,
                                 .writes = true,
                                 .row = {row_sum},
                                 .constants = &constants,
                                 .beyond = BEYOND_ZEROS});
}

static void softmax_gradient_in_one_pass(const row_tile *tile, const softmax_rule *rule)
{
    const softmax_constants constants = {exponential_of(1), vsplat((real)rule->scale)};
    if (rule->log)
        sweep_rows_in_one_pass(tile, (sweep_plan){.term = log_gradient_term,
                                                  .next_term = first_input,
                                                  .inputs = 2,
                                                  .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                                  .writes = true,
                                                  .reduces = REDUCE_SUM,
                                                  .constants = &constants});
    else
        sweep_rows_in_one_pass(tile, (sweep_plan){.term = gradient_term,
                                                  .next_term = product_term,
                                                  .inputs = 2,
                                                  .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                                                  .writes = true,
                                                  .reduces = REDUCE_SUM,
                                                  .constants = &constants});
}

#endif
