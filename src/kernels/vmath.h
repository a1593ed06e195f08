/* Elementary functions on vectors of f32 or f64. */
#ifndef DNNB_KERNELS_VMATH_H
#define DNNB_KERNELS_VMATH_H

#include "kernels/vec.h"

#if REAL_BYTES == 4
enum { MANTISSA_BITS = FLT_MANT_DIG - 1, EXPONENT_BIAS = FLT_MAX_EXP - 1, LOG_TERMS = 5 };
/* 2^r on [-1/2, 1/2], a minimax fit with a relative error below 1e-7. */
static const real exp2_series[] = {1, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967151299F, 0.00132647273F};
#else
enum { MANTISSA_BITS = DBL_MANT_DIG - 1, EXPONENT_BIAS = DBL_MAX_EXP - 1, LOG_TERMS = 11 };
/* ln(2)^k / k! */
/* clang-format off */
static const real exp2_series[] = {
    1, 0.6931471805599453, 0.2402265069591007, 0.055504108664821576, 0.009618129107628477, 0.0013333558146428441,
    1.5403530393381606e-4, 1.5252733804059838e-5, 1.3215486790144305e-6, 1.0178086009239696e-7, 7.054911620801121e-9,
    4.44553827187081e-10, 2.5678435993488196e-11, 1.3691488853904124e-12};
/* clang-format on */
#endif

/* series[0] + series[1] * x + ... */
INLINE vec vpolynomial(vec x, const real *series, int count)
{
    vec sum = vsplat(series[count - 1]);
    UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = vfma(sum, x, vsplat(series[i]));
    return sum;
}

/* The constants of x -> exp(scale * x), for a scale above 0. */
typedef struct {
    vec slope; /* scale * log2(e) */
    vec limit; /* the x that takes the power of two out of range */
} exponential;

INLINE exponential exponential_of(double scale)
{
    const double least = 2.0 * EXPONENT_BIAS / REAL_MAX, most = REAL_MAX / 2;
    const real slope = (real)((scale < least ? least : scale > most ? most : scale) * M_LOG2E);
    return (exponential){vsplat(slope), vsplat(EXPONENT_BIAS / slope)};
}

/* exp(scale * x) for x <= 0. Results below the normal range are 0, exp(0) is 1 and NaN stays. The product with the
   slope is split into an integer and a remainder by fused operations, so it is never rounded on its own. */
INLINE vec vexp_negative(vec x, exponential of)
{
    const vec biased_rounder = vsplat(ROUNDER + EXPONENT_BIAS);
    x = vmax(-of.limit, x);
    const vec rounded = vfma(x, of.slope, biased_rounder);
    const vec remainder = vfma(x, of.slope, biased_rounder - rounded);
    return vpolynomial(remainder, exp2_series, COUNT_OF(exp2_series)) * (vec)((vbits)rounded << MANTISSA_BITS);
}

/* The same for any x. Results within a factor of sqrt(2) of the largest number overflow. */
INLINE vec vexp(vec x, exponential of)
{
    return vexp_negative(vmin(of.limit * (1 + (real)1 / EXPONENT_BIAS), x), of);
}

/* For x that is 0, NaN, or finite and normal. With x = 2^e * m and m near 1, log(m) = 2 * atanh((m - 1) / (m + 1)).
   No step is fused, so that random numbers are the same on every CPU. */
INLINE vec vlog(vec x)
{
    const vmask exponent = ((vmask)x - (vmask)vsplat((real)M_SQRT1_2)) >> MANTISSA_BITS;
    const vec m = (vec)((vbits)x - ((vbits)exponent << MANTISSA_BITS)), s = (m - 1) / (m + 1);
    const vec e = (vec)((vmask)vsplat(ROUNDER) + exponent) - ROUNDER;
    vec series = {0};
    UNROLL
    for (int i = LOG_TERMS - 1; i >= 0; i--)
        series = series * (s * s) + (real)2 / (real)(2 * i + 1);
    const vec special = vselect((vmask)(x == 0), vsplat(-INFINITY), x);
    return vselect((vmask)(x > 0), e * (real)M_LN2 + s * series, special);
}

#endif
