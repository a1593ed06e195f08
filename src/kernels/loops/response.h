/* Local response norm. With s = bias + scale * sum(x^2) and f = s^-exponent,

       y  = x * f
       dx = dy * f - 2 * exponent * scale * x * sum(dy * x * f / s)

   where the second sum is over the windows that hold the element. */
#ifndef DNNB_KERNELS_LOOPS_RESPONSE_H
#define DNNB_KERNELS_LOOPS_RESPONSE_H

#include "kernels/functions.h"
#include "kernels/loops/elementary.h"

INLINE vec response_base(const response_rule *rule, const real *x)
{
    const real *tap = x - rule->before * rule->step;
    vec squares = {0};
    for (int64_t i = 0; i < rule->taps; i++, tap += rule->step)
        squares = vfma(vload(tap), vload(tap), squares);
    return vfma(squares, vsplat((real)rule->scale), vsplat((real)rule->bias));
}

/* Nearly every network has an exponent of 3/4, which two roots give more quickly. */
INLINE vec response_factor(vec base, const power_rule *power)
{
    if (power->value == (real)-0.75)
        return 1 / (vsqrt(base) * vsqrt(vsqrt(base)));
    return vpow(base, power);
}

static void response(const response_rule *given, int64_t count, const void *x, void *y)
{
    const response_rule rule = *given;
    const power_rule power = power_rule_of(-rule.exponent);
    for (int64_t at = 0; at < count; at += LANES) {
        const real *own = (const real *)x + at;
        vstore((real *)y + at, vload(own) * response_factor(response_base(&rule, own), &power));
    }
}

static void response_gradient(const response_rule *given, int64_t count, const void *x, const void *dy,
                              void *const scratch[2], void *dx)
{
    const response_rule rule = *given;
    const power_rule power = power_rule_of(-rule.exponent);
    const int64_t after = rule.taps - 1 - rule.before;
    real *direct = scratch[0], *shared = scratch[1];
    for (int64_t at = -after * rule.step; at < align_up(count, LANES) + rule.before * rule.step; at += LANES) {
        const real *own = (const real *)x + at;
        const vec base = response_base(&rule, own), gradient = vload((const real *)dy + at);
        const vec term = gradient * response_factor(base, &power);
        const vmask may_be_padding = vequal(vload(own), vsplat(0)) & vequal(gradient, vsplat(0)); /* with a base of 0 */
        vstore(direct + at, term);
        vstore(shared + at, vselect(may_be_padding, vsplat(0), vload(own) / base * term));
    }
    const vec factor = vsplat((real)(-2 * rule.exponent * rule.scale));
    for (int64_t at = 0; at < count; at += LANES) {
        vec sum = {0};
        for (int64_t i = -after; i <= rule.before; i++)
            sum += vload(shared + at + i * rule.step);
        vstore((real *)dx + at, vfma(factor * vload((const real *)x + at), sum, vload(direct + at)));
    }
}

#endif
