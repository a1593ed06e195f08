/* Activations and their derivatives.

   Each is built on the exponential of a number that is never positive, so nothing overflows, and the small side of a
   function is computed directly, not as a difference. Clamps have x as their second operand, which keeps NaN. */
#ifndef DNNB_KERNELS_LOOPS_ACTIVATION_FUNCTIONS_H
#define DNNB_KERNELS_LOOPS_ACTIVATION_FUNCTIONS_H

#include <dnnb/activation.h>

#include "kernels/vmath.h"

/* Past this, exp(-x) is 0 even in f64, so a factor x may stop growing before it makes 0 * inf. */
static const real FAR_OUT = 1024;
/* Below this, 1 - exp(-2 * x) would lose more than a bit, and tanh is a convergent of Lambert's continued fraction. */
static const real SMALL_TANH = 0.625F;
/* For a >= 0, the normal distribution's tail is exp(-a^2 / 2) * tail_series((a - 4) / (a + 4)) / (a + 4). The series
   is a Chebyshev fit up to where the exponential underflows, with a relative error below half a rounding. */
static const real TAIL_PIVOT = 4;

/* clang-format off */
#if REAL_BYTES == 4
static const real tanh_numerator[] = {1, 105.0F / 945, 1.0F / 945};
static const real tanh_denominator[] = {1, 420.0F / 945, 15.0F / 945};
static const real tail_series[] = {
    0.755285138F, -0.607896618F, 0.387136684F, -0.186522685F, 0.0604066887F, -0.0075292507F, -0.0035261837F,
    0.00157231788F, 0.00020126173F, -0.000120184401F};
#else
static const real tanh_numerator[] = {1, 270270.0 / 2027025, 6930.0 / 2027025, 36.0 / 2027025};
static const real tanh_denominator[] = {1, 945945.0 / 2027025, 51975.0 / 2027025, 630.0 / 2027025, 1.0 / 2027025};
static const real tail_series[] = {
    0.7552851304157515, -0.6078966419718917, 0.38713740074221886, -0.18652185795969417, 0.06039657489069947,
    -0.007540188965593059, -0.0034796923622425332, 0.0016308184418903596, 0.00013334425401904912,
    -0.0002310948183193762, -1.9078665316613576e-06, 3.5144181157760973e-05, 7.150055959216099e-07,
    -5.918892731763236e-06, -6.25132104047868e-07, 1.0198048518135172e-06, 2.6368248576407624e-07,
    -1.5426320536771075e-07, -7.63808205349045e-08, 1.457859334703646e-08, 1.392402399350171e-08,
    7.26954547902669e-11, -9.653425420228504e-10};
#endif
/* clang-format on */

/* The tanh form of GELU is x * sigmoid(GELU_LINEAR * x + GELU_CUBIC * x^3). */
static const real GELU_LINEAR = (real)(M_2_SQRTPI * M_SQRT2), GELU_CUBIC = (real)(M_2_SQRTPI * M_SQRT2 * 0.044715);
static const real NORMAL_PEAK = (real)(M_2_SQRTPI * M_SQRT1_2 / 2); /* 1 / sqrt(2 * pi) */

INLINE vec negative_magnitude(vec x)
{
    return (vec)((vbits)x | (vbits)vsplat(-(real)0));
}

INLINE vec not_far_below(vec x)
{
    return vmax(vsplat(-FAR_OUT), x);
}

INLINE vec not_far_out(vec x)
{
    return vmin(vsplat(FAR_OUT), not_far_below(x));
}

/* A function that rises from 0 to 1. */
typedef struct {
    vec value, slope;
} gate;

INLINE gate logistic_gate(vec x)
{
    const vec e = vexp_negative(negative_magnitude(x), exponential_of(1)), upper = 1 / (1 + e), lower = e * upper;
    return (gate){vselect((vmask)(x < 0), lower, upper), lower * upper};
}

/* The slope of the logistic function at a steepness of 1, and of tanh at 2, in fewer steps than a gate takes. */
INLINE vec bell(vec x, double steepness)
{
    const vec e = vexp_negative(negative_magnitude(x), exponential_of(steepness)),
              width = vsplat((real)(1 / steepness));
    const vec root = vfma(e, width, width);
    return e / (root * root);
}

/* These two take an x that is not far out. */
INLINE gate cubic_logistic_gate(vec x)
{
    const gate outer = logistic_gate(x * vfma(x * x, vsplat(GELU_CUBIC), vsplat(GELU_LINEAR)));
    return (gate){outer.value, outer.slope * vfma(x * x, vsplat(3 * GELU_CUBIC), vsplat(GELU_LINEAR))};
}

INLINE gate normal_gate(vec x)
{
    const vec minus_a = negative_magnitude(x), inverse = 1 / (TAIL_PIVOT - minus_a);
    const vec e = vexp_negative(-(x * x), exponential_of(0.5));
    const vec tail = vpolynomial((-TAIL_PIVOT - minus_a) * inverse, tail_series, COUNT_OF(tail_series)) * inverse * e;
    return (gate){vselect((vmask)(x < 0), tail, 1 - tail), e * NORMAL_PEAK};
}

#ifdef vlookup
/* With a table in a register, GELU needs no division and half the products. Within 1/2 of each whole a, log2 of the
   normal distribution's tail is a whole exponent plus a polynomial in the distance from a. Each is a least-squares fit
   at Chebyshev's points, with an error below 1e-7. The tail underflows before the last piece. */
enum { TAIL_PIECES = 16 };
/* clang-format off */
static const real tail_exponents[TAIL_PIECES] = {
    -1, -3, -5, -10, -15, -22, -30, -40, -51, -63, -77, -92, -109, -127, -147, -168};
static const real tail_pieces[][TAIL_PIECES] = {
    {0, 0.3439672F, -0.45798126F, 0.46706617F, 0.053532965F, 0.26580152F, 0.08316627F, 0.49279538F, 0.48628783F,
     0.057885632F, 0.20348889F, -0.0799159F, 0.20539603F, 0.05766735F, 0.47551394F, 0.457827F},
    {-1.1511042F, -2.200305F, -3.4238262F, -4.7365103F, -6.0962625F, -7.4825435F, -8.884812F, -10.297301F,
     -11.716658F, -13.140821F, -14.568469F, -15.998716F, -17.43095F, -18.864737F, -20.299755F, -21.73577F},
    {-0.45922032F, -0.5777293F, -0.638914F, -0.67045075F, -0.6876805F, -0.697762F, -0.70404416F, -0.70817447F,
     -0.7110141F, -0.71304137F, -0.71453404F, -0.7156628F, -0.71653557F, -0.7172237F, -0.71777546F, -0.71822417F},
    {-0.05245957F, -0.028118012F, -0.014272787F, -0.007565373F, -0.0042937244F, -0.0026041113F, -0.0016714272F,
     -0.0011320615F, -7.8976376e-4F, -5.704557e-4F, -4.2932722e-4F, -3.2688136e-4F, -2.6089718e-4F, -1.9709882e-4F,
     -1.5816595e-4F, -1.2862202e-4F},
    {0.007067751F, 0.004764733F, 0.0023850696F, 0.0011465476F, 5.748963e-4F, 3.0687245e-4F, 1.7502937e-4F,
     1.0575121e-4F, 6.5878e-5F, 4.389984e-5F, 2.976547e-5F, 2.0957565e-5F, 1.5160244e-5F, 1.1369072e-5F, 9.049435e-6F,
     7.0986807e-6F},
    {-2.9335628e-4F, -5.76152e-4F, -3.4848903e-4F, -1.6884723e-4F, -7.496649e-5F, -3.335671e-5F, -2.0198218e-5F,
     3.3164856e-6F, -1.0851951e-5F, -1.6056954e-5F, -2.7922172e-6F, -6.9039816e-6F, 1.0339966e-5F, -2.1544702e-5F,
     -2.0458536e-5F, -1.9376963e-5F}};
/* clang-format on */

INLINE vec gelu(vec x)
{
    const vec a = vmin(vsplat(TAIL_PIECES - 1), (vec)((vbits)x & ~(vbits)vsplat(-(real)0)));
    const vec piece = a + ROUNDER, distance = a - (piece - ROUNDER);
    vec power = vlookup(vload(tail_pieces[COUNT_OF(tail_pieces) - 1]), piece);
    UNROLL
    for (int i = COUNT_OF(tail_pieces) - 2; i >= 0; i--)
        power = vfma(power, distance, vlookup(vload(tail_pieces[i]), piece));

    const vec biased_rounder = vlookup(vload(tail_exponents) + (ROUNDER + EXPONENT_BIAS), piece);
    const vec rounded = power + biased_rounder, remainder = power - (rounded - biased_rounder);
    const vec scale = (vec)((vbits)vmax(rounded, vsplat(ROUNDER)) << MANTISSA_BITS);
    return vfma(vpolynomial(remainder, exp2_series, COUNT_OF(exp2_series)) * a, -scale, vmax(vsplat(-(real)0), x));
}
#else
INLINE vec gelu(vec x)
{
    return not_far_below(x) * normal_gate(not_far_out(x)).value;
}
#endif

INLINE vec vtanh(vec x)
{
    const vec minus_a = negative_magnitude(x), e = vexp_negative(minus_a, exponential_of(2));
    const vmask is_small = (vmask)(minus_a > -SMALL_TANH);
    const vec above = vselect(is_small, minus_a * vpolynomial(x * x, tanh_numerator, COUNT_OF(tanh_numerator)), e - 1);
    const vec below = vselect(is_small, vpolynomial(x * x, tanh_denominator, COUNT_OF(tanh_denominator)), e + 1);
    return (vec)((vbits)(above / below) ^ (vbits)minus_a ^ (vbits)x);
}

INLINE vec activated(dnnb_activation kind, vec x)
{
    switch (kind) {
    case DNNB_ACTIVATION_RELU: return vmax(vsplat(0), x);
    case DNNB_ACTIVATION_GELU_ERF: return gelu(x);
    case DNNB_ACTIVATION_GELU_TANH: return not_far_below(x) * cubic_logistic_gate(x).value;
    case DNNB_ACTIVATION_SILU: return not_far_below(x) * logistic_gate(x).value;
    case DNNB_ACTIVATION_TANH: return vtanh(x);
    case DNNB_ACTIVATION_SIGMOID: return logistic_gate(x).value;
    default: return x;
    }
}

/* The derivative of x * gate(x). */
INLINE vec gated_slope(vec x, gate of)
{
    return vfma(x, of.slope, of.value);
}

/* A flat piece does not depend on x, so its gradient is 0 even if dy is infinite, as in sqrt(relu(x)). */
INLINE vec piecewise_gradient(vec slope, vec dy)
{
    return vselect(vequal(slope, vsplat(0)), vsplat(0), slope * dy);
}

INLINE vec activation_gradient(dnnb_activation kind, vec x, vec dy)
{
    const vec near = not_far_out(x);
    switch (kind) {
    case DNNB_ACTIVATION_RELU: return piecewise_gradient(vselect((vmask)(x > 0), vsplat(1), vmax(vsplat(0), x)), dy);
    case DNNB_ACTIVATION_GELU_ERF: return gated_slope(near, normal_gate(near)) * dy;
    case DNNB_ACTIVATION_GELU_TANH: return gated_slope(near, cubic_logistic_gate(near)) * dy;
    case DNNB_ACTIVATION_SILU: return gated_slope(near, logistic_gate(x)) * dy;
    case DNNB_ACTIVATION_TANH: return bell(x, 2) * dy;
    case DNNB_ACTIVATION_SIGMOID: return bell(x, 1) * dy;
    default: return vselect(visnan(x), x, dy);
    }
}

/* The activations that are made of straight pieces cost so little that they share their loops, and choose within them.
   So do the rare ones. */
typedef struct {
    real parameter;
    dnnb_activation kind;
} activation_constants;

INLINE vec clamped(vec x, real low, real high)
{
    return vmin(vsplat(high), vmax(vsplat(low), x));
}

INLINE vec hard_sigmoid(vec x)
{
    return clamped(x + 3, 0, 6) * (real)(1.0 / 6);
}

INLINE vec straight_value(const activation_constants *rule, vec x)
{
    switch (rule->kind) {
    case DNNB_ACTIVATION_LEAKY_RELU: return vselect((vmask)(x > 0), x, x * rule->parameter);
    case DNNB_ACTIVATION_RELU6: return clamped(x, 0, 6);
    case DNNB_ACTIVATION_HARD_SWISH: return vmax(vsplat(-3), x) * hard_sigmoid(x);
    default: return hard_sigmoid(x);
    }
}

/* A slope in three pieces. Their ends belong to the outer two. */
INLINE vec three_pieces(vec x, real low, real high, real below, vec between, real above)
{
    const vec slope = vselect((vmask)(x <= low), vsplat(below), vselect((vmask)(x >= high), vsplat(above), between));
    return vselect(visnan(x), x, slope);
}

INLINE vec straight_slope(const activation_constants *rule, vec x)
{
    switch (rule->kind) {
    case DNNB_ACTIVATION_LEAKY_RELU: return three_pieces(x, 0, 0, rule->parameter, x, 1);
    case DNNB_ACTIVATION_RELU6: return three_pieces(x, 0, 6, 0, vsplat(1), 0);
    case DNNB_ACTIVATION_HARD_SWISH: return three_pieces(x, -3, 3, 0, (x + (real)1.5) * (real)(1.0 / 3), 1);
    default: return three_pieces(x, -3, 3, 0, vsplat((real)(1.0 / 6)), 0);
    }
}

INLINE vec straight_gradient(const activation_constants *rule, vec x, vec dy)
{
    return piecewise_gradient(straight_slope(rule, x), dy);
}

/* exp(x) - 1 for x <= 0, with no cancellation near 0. */
INLINE vec expm1_negative(vec x)
{
    const vec t = vtanh(x * (real)0.5);
    return 2 * t / (1 - t);
}

/* With e = exp(-|x|), log(1 + e) = 2 * atanh(e / (2 + e)), whose argument is at most 1/3. */
INLINE vec softplus_excess(vec x)
{
    enum { TERMS = REAL_BYTES == 4 ? 7 : 17 };
    const vec e = vexp_negative(negative_magnitude(x), exponential_of(1)), s = e / (2 + e);
    vec series = vsplat((real)2 / (2 * TERMS - 1));
    UNROLL
    for (int i = TERMS - 2; i >= 0; i--)
        series = vfma(series, s * s, vsplat((real)2 / (real)(2 * i + 1)));
    return s * series;
}

/* log(1 + exp(beta * x)) / beta, where that product may overflow. */
INLINE vec softplus(vec x, real beta)
{
    return vfma(softplus_excess(x * beta), vsplat(1 / beta), beta > 0 ? vmax(vsplat(0), x) : vmin(vsplat(0), x));
}

/* tanh(softplus(x)), as a ratio of polynomials in exp(-|x|). */
INLINE gate mish_gate(vec x)
{
    const vec e = vexp_negative(negative_magnitude(x), exponential_of(1));
    const vmask is_negative = (vmask)(x < 0);
    const vec above = vselect(is_negative, e * (e + 2), vfma(e, vsplat(2), vsplat(1))),
              rest = vselect(is_negative, vsplat(1), e * e);
    const vec inverse = 1 / vfma(rest, vsplat(2), above);
    return (gate){above * inverse, 4 * vselect(is_negative, e, rest) * (1 + e) * inverse * inverse};
}

INLINE vec rare_value(const activation_constants *rule, vec x)
{
    switch (rule->kind) {
    case DNNB_ACTIVATION_ELU: return vselect((vmask)(x > 0), x, expm1_negative(vmin(vsplat(0), x)) * rule->parameter);
    case DNNB_ACTIVATION_SOFTPLUS: return softplus(x, rule->parameter);
    default: return not_far_below(x) * mish_gate(x).value;
    }
}

INLINE vec rare_gradient(const activation_constants *rule, vec x, vec dy)
{
    switch (rule->kind) {
    case DNNB_ACTIVATION_ELU:
        return vselect((vmask)(x > 0), vsplat(1),
                       vexp_negative(vmin(vsplat(0), x), exponential_of(1)) * rule->parameter) *
               dy;
    case DNNB_ACTIVATION_SOFTPLUS: return logistic_gate(x * rule->parameter).value * dy;
    default: return gated_slope(not_far_out(x), mish_gate(x)) * dy;
    }
}

/* For the activations whose result y determines their slope. The rectifiers' results lie on the same pieces as x. */
INLINE vec gradient_at_result(const activation_constants *rule, vec y, vec dy)
{
    switch (rule->kind) {
    case DNNB_ACTIVATION_TANH: return (1 - y) * (1 + y) * dy;
    case DNNB_ACTIVATION_SIGMOID: return y * (1 - y) * dy;
    case DNNB_ACTIVATION_ELU: return vselect((vmask)(y > 0), vsplat(1), y + rule->parameter) * dy;
    case DNNB_ACTIVATION_SOFTPLUS: return -expm1_negative(vmin(vsplat(0), y * -rule->parameter)) * dy;
    default: return piecewise_gradient(three_pieces(y, 0, 1, 0, vsplat((real)(1.0 / 6)), 0), dy); /* hard sigmoid */
    }
}

#endif
