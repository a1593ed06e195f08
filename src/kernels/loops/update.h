/* The optimizers' steps. */
#ifndef DNNB_KERNELS_LOOPS_UPDATE_H
#define DNNB_KERNELS_LOOPS_UPDATE_H

#include "kernels/loops/activation.h"

/* The state of a unit that has gone silent would decay into subnormals and stay there, which CPUs handle very slowly.
 */
INLINE vec flushed(vec state)
{
    return vselect((vmask)(negative_magnitude(state) > -REAL_MIN), vsplat(0), state);
}

INLINE vec load_before(const update_row *row, int which, int64_t at, int64_t lanes)
{
    return vload_some((const real *)row->before[which] + at, lanes);
}

INLINE void store_after(const update_row *row, int which, int64_t at, int64_t lanes, vec value)
{
    vstore_some((real *)row->after[which] + at, value, lanes);
    if (which == UPDATE_VALUE && row->copy)
        vstore_some((real *)row->copy + at, value, lanes);
}

INLINE void adamw_vector(const update_row *row, adamw_rule rule, int64_t at, int64_t lanes)
{
    const vec g = vload_some((const real *)row->gradient + at, lanes) * (real)rule.gradient_scale;
    const vec mean = (real)rule.beta1 * load_before(row, UPDATE_MEAN, at, lanes) + (real)(1 - rule.beta1) * g;
    vec square = (real)rule.beta2 * load_before(row, UPDATE_SQUARE, at, lanes) + (real)(1 - rule.beta2) * g * g;
    store_after(row, UPDATE_MEAN, at, lanes, flushed(mean));
    store_after(row, UPDATE_SQUARE, at, lanes, flushed(square));
    if (row->after[UPDATE_MAX_SQUARE]) {
        const vec largest = load_before(row, UPDATE_MAX_SQUARE, at, lanes);
        square = vselect(visnan(largest), largest, vmax(largest, square));
        store_after(row, UPDATE_MAX_SQUARE, at, lanes, square);
    }
    const vec step = (real)rule.step_size * mean / (vsqrt(square) * (real)rule.root_scale + (real)rule.epsilon);
    store_after(row, UPDATE_VALUE, at, lanes, (real)rule.kept * load_before(row, UPDATE_VALUE, at, lanes) - step);
}

static void adamw(const update_row *given, adamw_rule rule)
{
    const update_row row = *given; /* a copy, which no store can be suspected of changing */
    int64_t at = 0;
    for (; at + LANES <= row.count; at += LANES)
        adamw_vector(&row, rule, at, LANES);
    if (at < row.count)
        adamw_vector(&row, rule, at, row.count - at);
}

INLINE void sgd_vector(const update_row *row, sgd_rule rule, int64_t at, int64_t lanes)
{
    const vec value = load_before(row, UPDATE_VALUE, at, lanes);
    vec step = vload_some((const real *)row->gradient + at, lanes) * (real)rule.gradient_scale;
    if (rule.weight_decay != 0) /* or an infinite value would give NaN */
        step += (real)rule.weight_decay * value;
    if (row->after[UPDATE_MEAN]) {
        const vec velocity =
            (real)rule.momentum * load_before(row, UPDATE_MEAN, at, lanes) + (real)(1 - rule.dampening) * step;
        store_after(row, UPDATE_MEAN, at, lanes, flushed(velocity));
        step = rule.nesterov ? step + (real)rule.momentum * velocity : velocity;
    }
    store_after(row, UPDATE_VALUE, at, lanes, value - (real)rule.learning_rate * step);
}

static void sgd(const update_row *given, sgd_rule rule)
{
    const update_row row = *given;
    int64_t at = 0;
    for (; at + LANES <= row.count; at += LANES)
        sgd_vector(&row, rule, at, LANES);
    if (at < row.count)
        sgd_vector(&row, rule, at, row.count - at);
}

#endif
