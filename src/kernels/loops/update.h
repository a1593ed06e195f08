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

INLINE vec next_square(adamw_rule rule, vec old_square, vec g)
{
    return (real)rule.beta2 * old_square + (real)(1 - rule.beta2) * g * g;
}

/* The square where epsilon is too small to hide what underflow takes from it. It errs upwards, so that no step grows.
 */
INLINE vec guarded_square(adamw_rule rule, vec old_square, vec old_mean, vec g)
{
    const vec least = vsplat((real)rule.least_square);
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

INLINE vbits adamw_vector(const update_row *row, adamw_rule rule, bool is_guarded, int64_t at, int64_t lanes)
{
    const vec gradient = load_terms(row->gradient_type, row->gradient, at, lanes);
    const vec g = gradient * (real)rule.gradient_scale;
    const vec old_mean = load_before(row, UPDATE_MEAN, at, lanes);
    const vec old_square = load_before(row, UPDATE_SQUARE, at, lanes);
    const vec mean = (real)rule.beta1 * old_mean + (real)(1 - rule.beta1) * g;
    vec square = is_guarded ? guarded_square(rule, old_square, old_mean, g) : next_square(rule, old_square, g);
    store_after(row, UPDATE_MEAN, at, lanes, flushed(mean, rule.least_mean));
    store_after(row, UPDATE_SQUARE, at, lanes, is_guarded ? square : flushed(square, rule.least_square));
    if (row->after[UPDATE_MAX_SQUARE]) {
        const vec largest = load_before(row, UPDATE_MAX_SQUARE, at, lanes);
        square = vselect(visnan(largest), largest, vmax(largest, square));
        store_after(row, UPDATE_MAX_SQUARE, at, lanes, is_guarded ? square : flushed(square, rule.least_square));
    }
    const vec step = (real)rule.step_size * mean / (vsqrt(square) * (real)rule.root_scale + (real)rule.epsilon);
    const vec value = (real)rule.kept * load_before(row, UPDATE_VALUE, at, lanes) - step;
    store_after(row, UPDATE_VALUE, at, lanes, value);
    return hash_of(row, gradient, value, lanes);
}

/* The row is a copy, which no store can be suspected of changing. */
INLINE uint32_t adamw_row(update_row row, adamw_rule rule, bool is_guarded)
{
    vbits hashes = {0};
    int64_t at = 0;
    for (; at + LANES <= row.count; at += LANES)
        hashes += adamw_vector(&row, rule, is_guarded, at, LANES);
    if (at < row.count)
        hashes += adamw_vector(&row, rule, is_guarded, at, row.count - at);
    return sum_of_hashes(hashes);
}

static uint32_t adamw(const update_row *row, adamw_rule rule)
{
    return rule.square_slack > 0 ? adamw_row(*row, rule, true) : adamw_row(*row, rule, false);
}

INLINE vbits sgd_vector(const update_row *row, sgd_rule rule, int64_t at, int64_t lanes)
{
    const vec value = load_before(row, UPDATE_VALUE, at, lanes);
    const vec gradient = load_terms(row->gradient_type, row->gradient, at, lanes);
    vec step = gradient * (real)rule.gradient_scale;
    if (rule.weight_decay != 0) /* or an infinite value would give NaN */
        step += (real)rule.weight_decay * value;
    if (row->after[UPDATE_MEAN]) {
        const vec velocity =
            (real)rule.momentum * load_before(row, UPDATE_MEAN, at, lanes) + (real)(1 - rule.dampening) * step;
        store_after(row, UPDATE_MEAN, at, lanes, flushed(velocity, rule.least_velocity));
        step = rule.nesterov ? step + (real)rule.momentum * velocity : velocity;
    }
    const vec next = value - (real)rule.learning_rate * step;
    store_after(row, UPDATE_VALUE, at, lanes, next);
    return hash_of(row, gradient, next, lanes);
}

static uint32_t sgd(const update_row *given, sgd_rule rule)
{
    const update_row row = *given;
    vbits hashes = {0};
    int64_t at = 0;
    for (; at + LANES <= row.count; at += LANES)
        hashes += sgd_vector(&row, rule, at, LANES);
    if (at < row.count)
        hashes += sgd_vector(&row, rule, at, row.count - at);
    return sum_of_hashes(hashes);
}

#endif
