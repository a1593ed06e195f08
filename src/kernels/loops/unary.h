/* The sweeps that take an elementary function or its gradient over a tile. */
#ifndef DNNB_KERNELS_LOOPS_UNARY_H
#define DNNB_KERNELS_LOOPS_UNARY_H

#include "kernels/functions.h"
#include "kernels/loops/elementary.h"
#include "kernels/loops/sweep.h"

typedef struct {
    real low, high;
    real exponent;
    power_rule power; /* for a gradient, that of the exponent less 1 */
    dnnb_unary_function function;
} unary_constants;

/* These functions cost so little that they share their loops, and choose within them. */
INLINE vec short_function(const unary_constants *rule, vec x)
{
    switch (rule->function) {
    case DNNB_UNARY_SQRT: return vsqrt(x);
    case DNNB_UNARY_RSQRT: return 1 / vsqrt(x);
    case DNNB_UNARY_ABS: return vabs(x);
    case DNNB_UNARY_CLAMP: return clamped(x, rule->low, rule->high);
    default: return vround(x);
    }
}

INLINE vec short_gradient(const unary_constants *rule, vec x, vec dy)
{
    const vec flat = vselect(visnan(x), x, vsplat(0));
    switch (rule->function) {
    case DNNB_UNARY_LOG: return dy / x;
    case DNNB_UNARY_SQRT: return dy / (2 * vsqrt(x));
    case DNNB_UNARY_RSQRT: return (real)-0.5 * dy / x / vsqrt(x);
    case DNNB_UNARY_ABS: return vsign(x) * dy;
    case DNNB_UNARY_CLAMP: return vselect((vmask)(x >= rule->low) & (vmask)(x <= rule->high), dy, flat);
    default: return flat;
    }
}

INLINE vec gradient_from_y(const unary_constants *rule, vec y, vec dy)
{
    switch (rule->function) {
    case DNNB_UNARY_EXP: return y * dy;
    case DNNB_UNARY_SQRT: return dy / (2 * y);
    default: return (real)-0.5 * dy * y * y * y;
    }
}

INLINE vec power_gradient(const unary_constants *rule, vec x, vec dy)
{
    return rule->exponent == 0 ? vsplat(0) : vpow(x, &rule->power) * rule->exponent * dy;
}

TERM(short_term, short_function(constants, in[0]))
TERM(exp_term, exp_of_any(in[0]))
TERM(log_term, log_of_any(in[0]))
TERM(pow_term, vpow(in[0], &((const unary_constants *)constants)->power))
TERM(sin_term, vsine(in[0], false))
TERM(cos_term, vsine(in[0], true))
TERM(erf_term, verf(in[0]))

TERM(short_gradient_term, short_gradient(constants, in[0], in[1]))
TERM(from_y_term, gradient_from_y(constants, in[0], in[1]))
TERM(exp_gradient_term, exp_of_any(in[0]) * in[1])
TERM(pow_gradient_term, power_gradient(constants, in[0], in[1]))
TERM(sin_gradient_term, vsine(in[0], true) * in[1])
TERM(cos_gradient_term, -vsine(in[0], false) * in[1])
TERM(erf_gradient_term, exp_of_any(-(in[0] * in[0])) * (real)M_2_SQRTPI * in[1])

INLINE sweep_plan unary_plan(term_function *term, int inputs, const unary_constants *rule)
{
    return (sweep_plan){.term = term,
                        .constants = rule,
                        .inputs = inputs,
                        .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_OUT,
                        .writes = true,
                        .takes_pairs = true};
}

static void unary_values(const row_tile *tile, const unary_constants rule)
{
    switch (rule.function) {
    case DNNB_UNARY_EXP: sweep_rows_compactly(tile, unary_plan(exp_term, 1, &rule)); break;
    case DNNB_UNARY_LOG: sweep_rows_compactly(tile, unary_plan(log_term, 1, &rule)); break;
    case DNNB_UNARY_POW: sweep_rows_compactly(tile, unary_plan(pow_term, 1, &rule)); break;
    case DNNB_UNARY_SIN: sweep_rows_compactly(tile, unary_plan(sin_term, 1, &rule)); break;
    case DNNB_UNARY_COS: sweep_rows_compactly(tile, unary_plan(cos_term, 1, &rule)); break;
    case DNNB_UNARY_ERF: sweep_rows_compactly(tile, unary_plan(erf_term, 1, &rule)); break;
    default: sweep_rows(tile, unary_plan(short_term, 1, &rule)); break;
    }
}

static void unary_gradients(const row_tile *tile, const unary_constants rule)
{
    switch (rule.function) {
    case DNNB_UNARY_EXP: sweep_rows_compactly(tile, unary_plan(exp_gradient_term, 2, &rule)); break;
    case DNNB_UNARY_POW: sweep_rows_compactly(tile, unary_plan(pow_gradient_term, 2, &rule)); break;
    case DNNB_UNARY_SIN: sweep_rows_compactly(tile, unary_plan(sin_gradient_term, 2, &rule)); break;
    case DNNB_UNARY_COS: sweep_rows_compactly(tile, unary_plan(cos_gradient_term, 2, &rule)); break;
    case DNNB_UNARY_ERF: sweep_rows_compactly(tile, unary_plan(erf_gradient_term, 2, &rule)); break;
    default: sweep_rows_compactly(tile, unary_plan(short_gradient_term, 2, &rule)); break;
    }
}

static void unary(const row_tile *tile, const unary_rule *given, unary_form form)
{
    unary_constants rule = {.low = (real)given->low,
                            .high = (real)given->high,
                            .exponent = (real)given->exponent,
                            .function = given->function};
    if (rule.function == DNNB_UNARY_POW)
        rule.power = power_rule_of(form == UNARY_PLAIN ? given->exponent : given->exponent - 1);
    if (form == UNARY_PLAIN)
        unary_values(tile, rule);
    else if (form == UNARY_GRADIENT)
        unary_gradients(tile, rule);
    else
        sweep_rows(tile, unary_plan(from_y_term, 2, &rule));
}

static void truncate_values(const void *from, void *to, int64_t count)
{
    for (int64_t at = 0; at < count; at += LANES) {
        const int64_t lanes = min(LANES, count - at);
        const vec x = vload_n((const real *)from + at, lanes), nearest = vround(vabs(x));
        vstore_n((real *)to + at, times_sign_of(vselect((vmask)(nearest > vabs(x)), nearest - 1, nearest), x), lanes);
    }
}

#endif
