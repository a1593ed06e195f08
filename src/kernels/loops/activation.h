/* The sweeps that take an activation or its gradient over a tile. */
#ifndef DNNB_KERNELS_LOOPS_ACTIVATION_H
#define DNNB_KERNELS_LOOPS_ACTIVATION_H

#include "kernels/elements.h"
#include "kernels/loops/activation_functions.h"
#include "kernels/loops/sweep.h"

INLINE sweep_plan activation_plan(const activation_constants *rule, term_function *term, int inputs, bool is_long)
{
    return (sweep_plan){.term = term,
                        .constants = rule,
                        .inputs = inputs,
                        .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_IN_2 | TILE_OUT,
                        .writes = true,
                        .takes_pairs = true,
                        .is_long = is_long};
}

INLINE sweep_plan without_halves(sweep_plan plan)
{
    plan.half_planes = 0;
    return plan;
}

INLINE sweep_plan with_second_output(sweep_plan plan, more_terms_function *second)
{
    plan.more_terms = second;
    plan.writes_second = true;
    plan.takes_pairs = false;
    return plan;
}

/* Each activation has term functions of its own. With one for all, Clang would copy every activation into every sweep
   before it learnt which is wanted, and take minutes over it. */
#define ACTIVATION(name, value, gradient, which, is_long, sweep_tile)                                            \
    TERM(name##_plain, value(which, in[0]))                                                                      \
    TERM(name##_of_sum, value(which, in[0] + in[1]))                                                             \
    TERM(name##_gradient, gradient(which, in[0], in[1]))                                                         \
    TERM(name##_gated, value(which, in[0]) * in[1])                                                              \
    TERM(name##_dgate, gradient(which, in[0], in[1] * in[2]))                                                    \
    INLINE void name##_dx(const vec *in, const vec *row, const void *constants, vec *dx)                         \
    {                                                                                                            \
        *dx = name##_plain(in, row, constants) * in[2];                                                          \
    }                                                                                                            \
    static void name(const row_tile *tile, activation_rule given, activation_form form)                          \
    {                                                                                                            \
        const activation_constants rule = {(real)given.parameter, given.kind};                                   \
        if (form == ACTIVATION_PLAIN)                                                                            \
            sweep_tile(tile, activation_plan(&rule, name##_plain, 1, is_long));                                  \
        else if (form == ACTIVATION_OF_SUM)                                                                      \
            sweep_tile(tile, without_halves(activation_plan(&rule, name##_of_sum, 2, is_long)));                 \
        else if (form == ACTIVATION_GRADIENT)                                                                    \
            sweep_tile(tile, activation_plan(&rule, name##_gradient, 2, is_long));                               \
        else if (form == ACTIVATION_GATED)                                                                       \
            sweep_tile(tile, activation_plan(&rule, name##_gated, 2, LONG_TERM));                                \
        else                                                                                                     \
            sweep_tile(tile, with_second_output(activation_plan(&rule, name##_dgate, 3, LONG_TERM), name##_dx)); \
    }

enum { SHORT_TERM, LONG_TERM };

ACTIVATION(apply_none, activated, activation_gradient, DNNB_ACTIVATION_NONE, SHORT_TERM, sweep_rows)
ACTIVATION(apply_relu, activated, activation_gradient, DNNB_ACTIVATION_RELU, SHORT_TERM, sweep_rows)
ACTIVATION(apply_gelu_erf, activated, activation_gradient, DNNB_ACTIVATION_GELU_ERF, LONG_TERM, sweep_rows)
ACTIVATION(apply_gelu_tanh, activated, activation_gradient, DNNB_ACTIVATION_GELU_TANH, LONG_TERM, sweep_rows)
ACTIVATION(apply_silu, activated, activation_gradient, DNNB_ACTIVATION_SILU, LONG_TERM, sweep_rows)
ACTIVATION(apply_tanh, activated, activation_gradient, DNNB_ACTIVATION_TANH, LONG_TERM, sweep_rows)
ACTIVATION(apply_sigmoid, activated, activation_gradient, DNNB_ACTIVATION_SIGMOID, LONG_TERM, sweep_rows)
ACTIVATION(apply_straight, straight_value, straight_gradient, constants, SHORT_TERM, sweep_rows)
ACTIVATION(apply_rare, rare_value, rare_gradient, constants, LONG_TERM, sweep_rows_compactly)

TERM(gradient_at_result_term, gradient_at_result(constants, in[0], in[1]))

static void apply_gradient_at_result(const row_tile *tile, activation_rule given)
{
    const activation_constants rule = {(real)given.parameter, given.kind};
    sweep_rows_compactly(tile, activation_plan(&rule, gradient_at_result_term, 2, LONG_TERM));
}

static void activate(const row_tile *tile, activation_rule rule, activation_form form)
{
    if (form == ACTIVATION_GRADIENT_AT_RESULT) {
        apply_gradient_at_result(tile, rule);
        return;
    }
    switch (rule.kind) {
    case DNNB_ACTIVATION_NONE: apply_none(tile, rule, form); break;
    case DNNB_ACTIVATION_RELU: apply_relu(tile, rule, form); break;
    case DNNB_ACTIVATION_GELU_ERF: apply_gelu_erf(tile, rule, form); break;
    case DNNB_ACTIVATION_GELU_TANH: apply_gelu_tanh(tile, rule, form); break;
    case DNNB_ACTIVATION_SILU: apply_silu(tile, rule, form); break;
    case DNNB_ACTIVATION_TANH: apply_tanh(tile, rule, form); break;
    case DNNB_ACTIVATION_SIGMOID: apply_sigmoid(tile, rule, form); break;
    case DNNB_ACTIVATION_LEAKY_RELU:
    case DNNB_ACTIVATION_RELU6:
    case DNNB_ACTIVATION_HARD_SWISH:
    case DNNB_ACTIVATION_HARD_SIGMOID: apply_straight(tile, rule, form); break;
    case DNNB_ACTIVATION_ELU:
    case DNNB_ACTIVATION_SOFTPLUS:
    case DNNB_ACTIVATION_MISH: apply_rare(tile, rule, form); break;
    }
}

#endif
