/* Arithmetic on two or more planes. */
#ifndef DNNB_KERNELS_LOOPS_COMBINE_H
#define DNNB_KERNELS_LOOPS_COMBINE_H

#include "kernels/elements.h"
#include "kernels/loops/sweep.h"

static inline vec combined_term(const vec *in, const vec *row, const void *constants)
{
    (void)row;
    const combination kind = *(const combination *)constants;
    const vec a = in[0], b = in[1];
    return kind == COMBINE_ADD ? a + b : kind == COMBINE_SUBTRACT ? a - b : kind == COMBINE_MULTIPLY ? a * b : a / b;
}

/* A minimum is the maximum of the negatives, negated. */
INLINE vec extreme_of(vec a, vec b, combination kind)
{
    const vbits flip = (vbits)vsplat(kind == COMBINE_MINIMUM ? -(real)0 : 0);
    return (vec)((vbits)vlarger_or_nan((vec)((vbits)a ^ flip), (vec)((vbits)b ^ flip)) ^ flip);
}

INLINE vmask comparison_of(vec a, vec b, combination kind)
{
    switch (kind) {
    case COMBINE_EQUAL: return vequal(a, b);
    case COMBINE_NOT_EQUAL: return ~vequal(a, b);
    case COMBINE_LESS: return (vmask)(a < b);
    case COMBINE_LESS_EQUAL: return (vmask)(a <= b);
    case COMBINE_GREATER: return (vmask)(a > b);
    default: return (vmask)(a >= b);
    }
}

INLINE vec gradient_of_three(const vec *in, combination kind)
{
    if (kind == COMBINE_DIVISOR_GRADIENT)
        return -in[0] * (in[2] / in[1] / in[1]); /* a square could overflow */
    return vselect((vmask)(in[1] < in[2]), vsplat(0), vselect(vequal(in[1], in[2]), in[0] * (real)0.5, in[0]));
}

#define KIND (*(const combination *)constants)
TERM(extreme_term, extreme_of(in[0], in[1], KIND))
TERM(comparison_term, vselect(comparison_of(in[0], in[1], KIND), vsplat(1), vsplat(0)))
TERM(prelu_term, vselect((vmask)(in[0] > 0), in[0], in[0] * in[1]))
TERM(where_term, vselect(vequal(in[1], vsplat(0)) ^ (KIND == COMBINE_WHERE ? -1 : 0), in[0], vsplat(0)))
TERM(select_term, vselect(vequal(in[2], vsplat(0)), in[1], in[0]))
TERM(gradient_term, gradient_of_three(in, KIND))

INLINE sweep_plan combination_plan(term_function *term, int inputs, const combination *kind, unsigned repeated)
{
    return (sweep_plan){
        .term = term,
        .constants = kind,
        .inputs = inputs,
        .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_IN_2 | TILE_OUT,
        .writes = true,
        .takes_pairs = true,
        .beyond = BEYOND_ZEROS,
        .repeats = {repeated & TILE_IN_0 ? -1 : 0, repeated & TILE_IN_1 ? -1 : 0, repeated & TILE_IN_2 ? -1 : 0}};
}

/* A condition or a comparison's result is seldom of halves, so those do without loops for each type. */
static void combine(const row_tile *tile, combination kind, unsigned repeated)
{
    if (kind <= COMBINE_DIVIDE)
        sweep_rows(tile, combination_plan(combined_term, 2, &kind, repeated));
    else if (kind <= COMBINE_MAXIMUM)
        sweep_rows(tile, combination_plan(extreme_term, 2, &kind, repeated));
    else if (kind <= COMBINE_GREATER_EQUAL)
        sweep_rows_compactly(tile, combination_plan(comparison_term, 2, &kind, repeated));
    else if (kind == COMBINE_PRELU)
        sweep_rows(tile, combination_plan(prelu_term, 2, &kind, repeated));
    else if (kind == COMBINE_WHERE || kind == COMBINE_UNLESS)
        sweep_rows_compactly(tile, combination_plan(where_term, 2, &kind, repeated));
    else if (kind == COMBINE_SELECT)
        sweep_rows_compactly(tile, combination_plan(select_term, 3, &kind, repeated));
    else
        sweep_rows(tile, combination_plan(gradient_term, 3, &kind, repeated));
}

static void rotate(const plane *in, const plane *out, int64_t rows, int64_t columns, bool backwards)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = 0; at < columns; at += LANES) {
            const int64_t lanes = min(LANES, columns - at);
            vec of[ROTATION_INPUTS];
            UNROLL
            for (int i = 0; i < ROTATION_INPUTS; i++)
                of[i] = vload_n((const real *)in[i].data + row * in[i].stride + at, lanes);
            const vec first = of[ROTATION_FIRST], second = of[ROTATION_SECOND], cosine = of[ROTATION_COS];
            const vec sine = backwards ? -of[ROTATION_SIN] : of[ROTATION_SIN];
            vstore_n((real *)out[0].data + row * out[0].stride + at, first * cosine - second * sine, lanes);
            vstore_n((real *)out[1].data + row * out[1].stride + at, second * cosine + first * sine, lanes);
        }
}

#endif
