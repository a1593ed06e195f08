/* From random bits to random values. No step is fused, so every instruction set gives the same ones. */
#ifndef DNNB_KERNELS_LOOPS_RANDOM_H
#define DNNB_KERNELS_LOOPS_RANDOM_H

#include "kernels/random.h"
#include "kernels/vmath.h"

/* The top 52 bits, as a number from 0 up to 1. */
INLINE vec as_fraction(vbits bits)
{
    return (vec)(bits >> (64 - MANTISSA_BITS) | (vbits)vsplat(1)) - 1;
}

/* Taylor's series, for an angle within a quarter turn of 0. */
INLINE vec small_sine(vec angle)
{
    enum { TERMS = 11 };
    vec series = vsplat(1);
    UNROLL
    for (int i = TERMS - 1; i > 0; i--)
        series = 1 - series * (angle * angle) * (1.0 / (2 * i * (2 * i + 1)));
    return angle * series;
}

/* Box and Muller's method, with 40 bits for the radius and 24 for the angle, each at the middle of its interval. */
INLINE vec as_normal(vbits bits)
{
    const vec radius = vsqrt(-2 * vlog(as_fraction(bits >> 24 << 24) + 0x1p-41));
    return radius * small_sine((as_fraction(bits << 40) + (0x1p-25 - 0.5)) * M_PI);
}

static void random_values(const uint64_t *bits, int64_t count, const random_rule *rule, double *out)
{
    for (int64_t at = 0; at < count; at += LANES) {
        vbits words;
        memcpy(&words, bits + at, sizeof words);
        const vec standard = rule->is_normal ? as_normal(words) : as_fraction(words);
        const vec value = vmax(rule->shift + standard * rule->scale, vsplat(rule->least));
        vstore_n(out + at, vmin(value, vsplat(rule->most)), min(LANES, count - at));
    }
}

#endif
