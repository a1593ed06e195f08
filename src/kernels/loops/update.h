/* The optimizers' steps. */
#ifndef DNNB_KERNELS_LOOPS_UPDATE_H
#define DNNB_KERNELS_LOOPS_UPDATE_H

#include "kernels/loops/activation_functions.h"
#include "kernels/loops/rounding.h"
#include "kernels/loops/sweep_plan.h"
#include "kernels/updates.h"

/* The state of a unit that has gone silent would decay into subnormals and stay there, which CPUs handle very slowly.
 */
INLINE vec flushed(vec state, double least_normal)
{
    return vselect((vmask)(negative_magnitude(state) > -(real)least_normal), vsplat(0), state);
}

/* For the checksum. A NaN has none, since CPUs differ in which they make. The last fold keeps opposite changes from
   cancelling in a sum. */
INLINE vbits hash_of(const update_row *row, vec gradient, vec value, int64_t lanes)
{
    if (!row->wants_checksum)
        return (vbits){0};
    const vmask counts = lanes == LANES ? ~visnan(value) : ~visnan(value) & vfirst(lanes);
    return folded(stirred(stirred((vbits)gradient) ^ (vbits)value)) & (vbits)counts;
}

INLINE uint32_t sum_of_hashes(vbits hashes)
{
    uint32_t sum = 0;
    EACH_LANE (i)
        sum += (uint32_t)hashes[i];
    return sum;
}

INLINE vec load_before(const update_row *row, int which, int64_t at, int64_t lanes)
{
    return load_terms(which == UPDATE_VALUE ? row->value_type : WORK_TYPE, row->before[which], at, lanes);
}

INLINE void store_after(const update_row *row, int which, int64_t at, int64_t lanes, vec value)
{
    vstore_some((real *)row->after[which] + at, value, lanes);
    if (which == UPDATE_VALUE && row->copy)
        vstore_some((real *)row->copy + at, value, lanes);
}

INLINE vec next_square(step_rule rule, vec old_square, vec g)
{
    return (real)rule.square_kept * old_square + (real)rule.square_added * g * g;
}

/* The square where epsilon is too small to hide what underflow takes from it. It errs upwards, so that no step grows.
 */
INLINE vec guarded_square(step_rule rule, vec old_square, vec old_mean, vec g)
{
    const vec least = vsplat((real)rule.least[UPDATE_SQUARE]);
    const vmask has_mean = (vmask)(old_mean != 0), is_active = has_mean | (vmask)(g != 0);
    /* A mean without a square shows that the square has been flushed. */
    old_square = vselect(has_mean & (vmask)(old_square == 0), least, old_square);
    const vec square = next_square(rule, old_square, g);

    /* The slack may be subnormal, so squares that are too large to gain from it never meet it. */
    const vmask is_tiny = (vmask)(square < least * (4 * ROUNDER));
    const vec active = square + vselect(is_active & is_tiny, vsplat((real)rule.square_slack), vsplat(0));
    /* A silent unit's square comes to rest where the next decay leaves it normal. */
    return vselect(~is_active & (vmask)(old_square != 0), vmax(2 * least, square), active);
}

INLINE vec advance_mean(const update_row *row, step_rule rule, vec old_mean, vec g, int64_t at, int64_t lanes)
{
    const vec mean = (real)rule.mean_kept * old_mean + (real)(1 - rule.mean_kept) * g;
    store_after(row, UPDATE_MEAN, at, lanes, flushed(mean, rule.least[UPDATE_MEAN]));
    return mean;
}

INLINE vec advance_square(const update_row *row, step_rule rule, vec old_mean, vec g, int64_t at, int64_t lanes)
{
    const vec old_square = load_before(row, UPDATE_SQUARE, at, lanes);
    const bool is_guarded = rule.square_slack > 0;
    vec square = is_guarded ? guarded_square(rule, old_square, old_mean, g) : next_square(rule, old_square, g);
    store_after(row, UPDATE_SQUARE, at, lanes, is_guarded ? square : flushed(square, rule.least[UPDATE_SQUARE]));
    if (row->after[UPDATE_MAX_SQUARE]) {
        const vec largest = load_before(row, UPDATE_MAX_SQUARE, at, lanes);
        square = vselect(visnan(largest), largest, vmax(largest, square));
        store_after(row, UPDATE_MAX_SQUARE, at, lanes,
                    is_guarded ? square : flushed(square, rule.least[UPDATE_SQUARE]));
    }
    return square;
}

INLINE vec with_momentum(const update_row *row, step_rule rule, vec step, int64_t at, int64_t lanes)
{
    if (!row->after[UPDATE_VELOCITY])
        return step;
    const vec velocity =
        (real)rule.momentum * load_before(row, UPDATE_VELOCITY, at, lanes) + (real)(1 - rule.dampening) * step;
    store_after(row, UPDATE_VELOCITY, at, lanes, flushed(velocity, rule.least[UPDATE_VELOCITY]));
    return rule.nesterov ? step + (real)rule.momentum * velocity : velocity;
}

INLINE vec adamw_value(const update_row *row, step_rule rule, vec value, vec g, int64_t at, int64_t lanes)
{
    const vec old_mean = load_before(row, UPDATE_MEAN, at, lanes),
              mean = advance_mean(row, rule, old_mean, g, at, lanes);
    const vec root = vsqrt(advance_square(row, rule, old_mean, g, at, lanes));
    return (real)rule.value_kept * value -
           (real)rule.step_size * mean / (root * (real)rule.root_scale + (real)rule.epsilon);
}

INLINE vec rmsprop_step(const update_row *row, step_rule rule, vec g, int64_t at, int64_t lanes)
{
    vec square = advance_square(row, rule, vsplat(0), g, at, lanes);
    if (row->after[UPDATE_MEAN]) {
        const vec mean = advance_mean(row, rule, load_before(row, UPDATE_MEAN, at, lanes), g, at, lanes);
        square = vmax(vsplat(0), square - mean * mean);
    }
    return g / (vsqrt(square) + (real)rule.epsilon);
}

INLINE vbits step_vector(const update_row *row, step_rule rule, int64_t at, int64_t lanes)
{
    const vec gradient = load_terms(row->gradient_type, row->gradient, at, lanes);
    vec value = load_before(row, UPDATE_VALUE, at, lanes), g = gradient * (real)rule.gradient_scale;
    if (rule.weight_decay != 0) /* or an infinite value would give NaN */
        g += (real)rule.weight_decay * value;
    if (rule.method == STEP_ADAMW) {
        value = adamw_value(row, rule, value, g, at, lanes);
    } else {
        const vec step = rule.method == STEP_RMSPROP ? rmsprop_step(row, rule, g, at, lanes) : g;
        value -= (real)rule.step_size * with_momentum(row, rule, step, at, lanes);
    }
    store_after(row, UPDATE_VALUE, at, lanes, value);
    return hash_of(row, gradient, value, lanes);
}

/* The row and the rule are copies, which no store can be suspected of changing. The method is a constant. */
INLINE uint32_t step_row(update_row row, step_rule rule, step_method method)
{
    rule.method = method;
    vbits hashes = {0};
    int64_t at = 0;
    for (; at + LANES <= row.count; at += LANES)
        hashes += step_vector(&row, rule, at, LANES);
    if (at < row.count)
        hashes += step_vector(&row, rule, at, row.count - at);
    return sum_of_hashes(hashes);
}

static uint32_t take_step(const update_row *row, const step_rule *rule)
{
    switch (rule->method) {
    case STEP_ADAMW: return step_row(*row, *rule, STEP_ADAMW);
    case STEP_SGD: return step_row(*row, *rule, STEP_SGD);
    default: return step_row(*row, *rule, STEP_RMSPROP);
    }
}

#endif
