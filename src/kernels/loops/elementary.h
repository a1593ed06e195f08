/* Elementary functions over their whole domains, with C's special values. vmath.h has the quicker ones that softmax and
   the activations can do with. */
#ifndef DNNB_KERNELS_LOOPS_ELEMENTARY_H
#define DNNB_KERNELS_LOOPS_ELEMENTARY_H

#include "kernels/loops/activation_functions.h"
#include "kernels/loops/element.h"

/* ln(2) and pi / 2 are in parts, all but the last of which are short enough to have exact products with the multiples
   that are taken off an argument. */
/* clang-format off */
#if REAL_BYTES == 4
enum { SINE_TERMS = 5, ERF_TERMS = 7 };
static const real ln2_parts[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
static const real half_pi_parts[] = {0x1.92p+0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F};
static const real LARGEST_REDUCED_ANGLE = 0x1p13F;
#else
enum { SINE_TERMS = 9, ERF_TERMS = 13 };
static const real ln2_parts[] = {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
static const real half_pi_parts[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
static const real LARGEST_REDUCED_ANGLE = 0x1p20;
#endif
/* Taylor's series in x^2: of sin(x) / x, of cos(x), and of erf(x) / x * sqrt(pi) / 2. */
static const real sine_series[] = {
    1, (real)(-1.0 / 6), (real)(1.0 / 120),
    (real)(-1.0 / 5040), (real)(1.0 / 362880), (real)(-1.0 / 39916800),
    (real)(1.0 / 6227020800), (real)(-1.0 / 1307674368000), (real)(1.0 / 355687428096000),
};
static const real cosine_series[] = {
    1, (real)(-1.0 / 2), (real)(1.0 / 24),
    (real)(-1.0 / 720), (real)(1.0 / 40320), (real)(-1.0 / 3628800),
    (real)(1.0 / 479001600), (real)(-1.0 / 87178291200), (real)(1.0 / 20922789888000),
};
static const real erf_series[] = {
    1, (real)(-1.0 / 3), (real)(1.0 / 10),
    (real)(-1.0 / 42), (real)(1.0 / 216), (real)(-1.0 / 1320),
    (real)(1.0 / 9360), (real)(-1.0 / 75600), (real)(1.0 / 685440),
    (real)(-1.0 / 6894720), (real)(1.0 / 76204800), (real)(-1.0 / 918086400),
    (real)(1.0 / 11975040000),
};
/* clang-format on */

/* Any power of two beyond this one overflows, and its inverse underflows past the subnormals. */
enum { OUT_OF_RANGE = EXPONENT_BIAS + MANTISSA_BITS + 4 };

INLINE vec vabs(vec x)
{
    return (vec)((vbits)x & ~(vbits)vsplat(-(real)0));
}

/* value, negated where x is negative. */
INLINE vec times_sign_of(vec value, vec x)
{
    return (vec)((vbits)value ^ ((vbits)x & (vbits)vsplat(-(real)0)));
}

/* -1, 0 or 1, or NaN. */
INLINE vec vsign(vec x)
{
    return vselect((vmask)(vabs(x) > 0), times_sign_of(vsplat(1), x), x);
}

/* value * 2^power, for a whole power within twice the exponents' range. Two factors reach the subnormals. */
INLINE vec vscale(vec value, vec power)
{
    const vec biased_rounder = vsplat(ROUNDER + EXPONENT_BIAS), half = power * (real)0.5 + biased_rounder;
    const vec rest = power - (half - biased_rounder) + biased_rounder;
    return value * (vec)((vbits)half << MANTISSA_BITS) * (vec)((vbits)rest << MANTISSA_BITS);
}

INLINE vec exp_of_any(vec x)
{
    const real limit = (real)(OUT_OF_RANGE * M_LN2);
    x = clamped(x, -limit, limit);
    const vec power = vfma(x, vsplat((real)M_LOG2E), vsplat(ROUNDER)) - ROUNDER;
    const vec remainder = vfma(power, vsplat(-ln2_parts[1]), vfma(power, vsplat(-ln2_parts[0]), x));
    return vscale(vpolynomial(remainder * (real)M_LOG2E, exp2_series, COUNT_OF(exp2_series)), power);
}

/* mantissa * 2^exponent */
typedef struct {
    vec mantissa, exponent;
} split_number;

/* For a finite x above 0. The mantissa is within a factor of sqrt(2) of 1. */
INLINE split_number split_of(vec x)
{
    const vmask is_subnormal = (vmask)(x < REAL_MIN);
    x = vselect(is_subnormal, x * (real)((word)1 << MANTISSA_BITS), x);
    const vmask exponent = ((vmask)x - (vmask)vsplat((real)M_SQRT1_2)) >> MANTISSA_BITS;
    return (split_number){(vec)((vbits)x - ((vbits)exponent << MANTISSA_BITS)),
                          (vec)((vmask)vsplat(ROUNDER) + exponent - (is_subnormal & MANTISSA_BITS)) - ROUNDER};
}

/* log(m) = 2 * atanh((m - 1) / (m + 1)) */
INLINE vec log_of_mantissa(vec m)
{
    const vec s = (m - 1) / (m + 1), square = s * s;
    vec series = vsplat((real)2 / (2 * LOG_TERMS - 1));
    UNROLL
    for (int i = LOG_TERMS - 2; i > 0; i--)
        series = vfma(series, square, vsplat((real)2 / (real)(2 * i + 1)));
    return vfma(s * square, series, s + s);
}

INLINE vmask is_positive_and_finite(vec x)
{
    return (vmask)(x > 0) & (vmask)(x <= REAL_MAX);
}

INLINE vec log_of_any(vec x)
{
    const split_number parts = split_of(x);
    const vec usual = vfma(parts.exponent, vsplat((real)M_LN2), log_of_mantissa(parts.mantissa));
    if (!vany(~is_positive_and_finite(x)))
        return usual;
    const vec special = vselect((vmask)(x == 0), vsplat(-INFINITY), vselect((vmask)(x < 0), vsplat(NAN), x));
    return vselect(is_positive_and_finite(x), usual, special);
}

/* What a power needs to know of its exponent. */
typedef struct {
    real high, low; /* their sum, where high has an exact product with the exponent of any number */
    real value;
    int repeats; /* for a small whole one, its magnitude; otherwise -1 */
    bool is_whole, is_odd;
} power_rule;

static inline power_rule power_rule_of(double exponent)
{
    /* Each factor adds a rounding error, or two where it is a reciprocal. */
    enum { MAX_REPEATS = 16, MAX_RECIPROCALS = 4, EXPONENT_BITS = 12 };
    const real value = (real)exponent, limited = (real)fmax(fmin(value, 0x1p70), -0x1p70);
    const real high = ((vec)((vbits)vsplat(limited) >> EXPONENT_BITS << EXPONENT_BITS))[0];
    const bool is_whole = floor(value) == value;
    return (power_rule){.high = high,
                        .low = limited - high,
                        .value = value,
                        .repeats =
                            is_whole && value <= MAX_REPEATS && value >= -MAX_RECIPROCALS ? (int)fabs(value) : -1,
                        .is_whole = is_whole,
                        .is_odd = fabs(fmod(value, 2)) == 1};
}

/* x^p = 2^(p * exponent + p * log2(mantissa)). The whole part is taken off the first product, which is exact, so the
   error does not grow with x. */
INLINE vec power_of_size(vec x, const power_rule *rule)
{
    const split_number parts = split_of(x);
    const vec exact = parts.exponent * rule->high;
    const vec rest = vfma(log_of_mantissa(parts.mantissa), vsplat((rule->high + rule->low) * (real)M_LOG2E),
                          parts.exponent * rule->low);
    const vec power = clamped(exact + rest, -OUT_OF_RANGE, OUT_OF_RANGE) + ROUNDER - ROUNDER;
    const vec remainder = clamped(exact - power + rest, -1, 1);
    const vec usual = vscale(vpolynomial(remainder, exp2_series, COUNT_OF(exp2_series)), power);
    if (!vany(~is_positive_and_finite(x)))
        return usual;
    return vselect(is_positive_and_finite(x), usual, rule->value > 0 ? x : 1 / x);
}

INLINE vec vpow(vec x, const power_rule *rule)
{
    if (rule->repeats >= 0) {
        if (rule->value < 0) /* first, since x^2 overflows where x^-2 is still a number */
            x = 1 / x;
        vec result = rule->repeats & 1 ? x : vsplat(1);
        for (int left = rule->repeats >> 1; left > 0; left >>= 1) {
            x *= x;
            if (left & 1)
                result *= x;
        }
        return result;
    }
    const vec size = power_of_size(vabs(x), rule);
    if (rule->is_whole)
        return rule->is_odd ? times_sign_of(size, x) : size;
    return vselect(is_positive_and_finite(-x), vsplat(NAN), size);
}

OUT_OF_LINE vec sine_of_large(vec x, bool is_cosine, vec of_small)
{
    for (int i = 0; i < LANES; i++)
        if (fabs(x[i]) > LARGEST_REDUCED_ANGLE)
            of_small[i] = (real)(is_cosine ? cos(x[i]) : sin(x[i]));
    return of_small;
}

/* With x = quarters * pi / 2 + r, sin(x) is sin(r), cos(r) or their negative. A cosine is a quarter turn further. */
INLINE vec vsine(vec x, bool is_cosine)
{
    const vec rounded = vfma(x, vsplat((real)M_2_PI), vsplat(ROUNDER));
    vec r = x;
    UNROLL
    for (int i = 0; i < COUNT_OF(half_pi_parts); i++)
        r = vfma(rounded - ROUNDER, vsplat(-half_pi_parts[i]), r);
    const vbits quarters = (vbits)rounded + (word)is_cosine;
    const vec of_r = vselect((vmask)((quarters & 1) == 0), r * vpolynomial(r * r, sine_series, SINE_TERMS),
                             vpolynomial(r * r, cosine_series, SINE_TERMS));
    const vec value = times_sign_of(of_r, (vec)(quarters << (8 * REAL_BYTES - 2)));
    return vany((vmask)(vabs(x) > LARGEST_REDUCED_ANGLE)) ? sine_of_large(x, is_cosine, value) : value;
}

/* Taylor's series near 0, and further out the normal distribution's tail. */
INLINE vec verf(vec x)
{
    const vec near_zero = x * (real)M_2_SQRTPI * vpolynomial(x * x, erf_series, ERF_TERMS);
    const vec tail = normal_gate(not_far_below(negative_magnitude(x)) * (real)M_SQRT2).value;
    return vselect((vmask)(vabs(x) < (real)0.625), near_zero, times_sign_of(vfma(tail, vsplat(-2), vsplat(1)), x));
}

#endif
