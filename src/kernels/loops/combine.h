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

INLINE vec as_number(vmask holds)
{
    return vselect(holds, vsplat(1), vsplat(0));
}

static inline vec chosen_term(const vec *in, const vec *row, const void *constants)
{
    (void)row;
    const vec a = in[0], b = in[1];
    switch (*(const combination *)constants) {
    case COMBINE_MINIMUM: return vselect(visnan(a), a, vmin(a, b));
    case COMBINE_MAXIMUM: return vlarger_or_nan(a, b);
    case COMBINE_EQUAL: return as_number(vequal(a, b));
    case COMBINE_NOT_EQUAL: return as_number(~vequal(a, b));
    case COMBINE_LESS: return as_number((vmask)(a < b));
    case COMBINE_LESS_EQUAL: return as_number((vmask)(a <= b));
    case COMBINE_GREATER: return as_number((vmask)(a > b));
    case COMBINE_GREATER_EQUAL: return as_number((vmask)(a >= b));
    case COMBINE_PRELU: return vselect((vmask)(a > 0), a, a * b);
    case COMBINE_WHERE: return vselect(vequal(b, vsplat(0)), vsplat(0), a);
    default: return vselect(vequal(b, vsplat(0)), a, vsplat(0));
    }
}

static inline vec term_of_three(const vec *in, const vec *row, const void *constants)
{
    (void)row;
    switch (*(const combination *)constants) {
    case COMBINE_DIVISOR_GRADIENT: return -in[0] * (in[2] / in[1] / in[1]); /* a square could overflow */
    case COMBINE_LARGER_GRADIENT:
        return vselect((vmask)(in[1] < in[2]), vsplat(0), vselect(vequal(in[1], in[2]), in[0] * (real)0.5, in[0]));
    case COMBINE_PRELU_GRADIENT: return vselect((vmask)(in[1] > 0), in[0], in[0] * in[2]);
    default: return vselect(vequal(in[2], vsplat(0)), in[1], in[0]);
    }
}

INLINE void sweep_combination(const row_tile *tile, term_function *term, int inputs, combination kind,
                              unsigned repeated)
{
    sweep_rows(tile, (sweep_plan){.term = term,
                                  .constants = &kind,
                                  .inputs = inputs,
                                  .half_planes = TILE_IN_0 | TILE_IN_1 | TILE_IN_2 | TILE_OUT,
                                  .writes = true,
                                  .takes_pairs = true,
                                  .beyond = BEYOND_ZEROS,
                                  .repeats = {repeated & TILE_IN_0 ? -1 : 0, repeated & TILE_IN_1 ? -1 : 0,
                                              repeated & TILE_IN_2 ? -1 : 0}});
}

static void combine(const row_tile *tile, combination kind, unsigned repeated)
{
    if (kind >= COMBINE_DIVISOR_GRADIENT)
        sweep_combination(tile, term_of_three, 3, kind, repeated);
    else if (kind >= COMBINE_MINIMUM)
        sweep_combination(tile, chosen_term, 2, kind, repeated);
    else
        sweep_combination(tile, combined_term, 2, kind, repeated);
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
