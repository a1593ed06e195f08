/* The loops of sweep.h in which a vector holds neighbouring terms of one row. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_ALONG_H
#define DNNB_KERNELS_LOOPS_SWEEP_ALONG_H

#include "kernels/loops/sweep_plan.h"

/* A group of bf16, as even and odd elements. It is rounded after all of it is evaluated, which takes a sixth off on Zen
   5: a rounding that follows its term at once waits in the core's scheduler, and keeps the next term out. */
INLINE void sweep_pairs(sweep_plan plan, cursor line, int64_t at)
{
    vec results[GROUP];
    UNROLL
    for (int64_t v = 0; v < GROUP; v++) {
        const int64_t first = at + v / 2 * 2 * LANES;
        vec in[MAX_TILE_INPUTS];
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            in[i] = bf16_of_pair(vload(element_at(DNNB_BF16, line.in[i], first & ~plan.repeats[i])), v % 2);
        results[v] = plan.term(in, NULL, plan.constants);
    }
    UNROLL
    for (int64_t v = 0; v < GROUP; v += 2)
        vstore(element_at(DNNB_BF16, line.out, at + v * LANES), as_bf16_pairs(results[v], results[v + 1]));
}

/* A value for each of the plan's reductions. */
typedef struct {
    wide of[MAX_SUMS];
} wide_set;

INLINE real largest_lane(sweep_plan plan, vec values)
{
    return plan.keeps_nan && vany(visnan(values)) ? vreduce(values, vlarger_or_nan) : vreduce(values, vlarger);
}

INLINE wide_set reduce_lanes(sweep_plan plan, vec_set vectors)
{
    real values[MAX_SUMS] = {0};
    if (plan.reduces == REDUCE_MAX)
        values[0] = largest_lane(plan, vectors.of[0]);
    else if (reduction_count(plan) == 1)
        values[0] = vreduce(vectors.of[0], vadd);
    else
        vsum_four(vectors.of, values);
    return (wide_set){{values[0], values[1], values[2], values[3]}};
}

/* Some terms of one row, in groups, then single vectors, then a tail. Returns their reductions. */
INLINE wide_set sweep_block_along(sweep_plan plan, cursor line, int64_t at, int64_t end, const vec *row)
{
    const vec_set identity = reduction_identity(plan);
    vec_set reduced = identity;
    for (; takes_groups_along(plan) && at + (int64_t)GROUP * LANES <= end; at += (int64_t)GROUP * LANES) {
        vec_set group = identity;
        prefetch_group(plan, line, at);
        if (is_in_pairs(plan)) {
            sweep_pairs(plan, line, at);
            continue;
        }
        UNROLL
        for (int64_t v = 0; v < GROUP; v++) {
            const vec_set results = sweep_vector(plan, line, at + v * LANES, LANES, row);
            /* A sum starts from its first term, since the compiler may not drop an addition of 0. */
            group = v == 0 && plan.reduces == REDUCE_SUM ? results : reduce_vectors(plan, results, group);
        }
        reduced = reduce_vectors(plan, group, reduced);
    }
    for (; at + LANES <= end; at += LANES)
        reduced = reduce_vectors(plan, sweep_vector(plan, line, at, LANES, row), reduced);
    if (at < end) {
        vec_set results = sweep_vector(plan, line, at, end - at, row);
        UNROLL
        for (int i = 0; i < reduction_count(plan); i++)
            results.of[i] = vselect(vfirst(end - at), results.of[i], identity.of[i]);
        reduced = reduce_vectors(plan, results, reduced);
    }
    return reduce_lanes(plan, reduced);
}

/* Only a sum is cut into blocks. */
INLINE wide_set sweep_row(sweep_plan plan, cursor line, int64_t terms, const vec *row)
{
    const int64_t block = (int64_t)ALONG_BLOCK * LANES;
    const bool is_sum = plan.reduces == REDUCE_SUM;
    wide_set sums = {{0}};
    for (int64_t at = 0; at < terms || !is_sum; at += block) {
        const wide_set of_block = sweep_block_along(plan, line, at, is_sum ? min(at + block, terms) : terms, row);
        if (!is_sum)
            return of_block;
        UNROLL
        for (int i = 0; i < reduction_count(plan); i++)
            sums.of[i] += of_block.of[i];
    }
    return sums;
}

/* Writes the part of a row that lies past the diagonal. */
INLINE void fill_beyond(sweep_plan plan, void *line, range terms, const vec *row)
{
    vec in[MAX_TILE_INPUTS];
    UNROLL
    for (int i = 0; i < MAX_TILE_INPUTS; i++)
        in[i] = vsplat(plan.input_beyond);
    const vec filler = plan.beyond == BEYOND_ZEROS ? (vec){0} : plan.term(in, row, plan.constants);
    for (int64_t at = terms.begin; at < terms.end; at += LANES)
        store_output(plan, line, at, min(LANES, terms.end - at), filler);
}

INLINE void sweep_along(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given; /* a copy, which no store can be suspected of changing */
    for (int64_t r = 0; r < tile.rows; r++) {
        const int64_t terms = clamp(tile.diagonal + r, 0, tile.terms);
        const cursor line = line_of(plan, &tile, r);
        vec row[MAX_ROW_VALUES];
        UNROLL
        for (int i = 0; i < plan.row_values; i++)
            row[i] = vsplat(plan.row[i][r]);

        const wide_set reduced = sweep_row(plan, line, terms, row);
        UNROLL
        for (int i = 0; i < reduction_count(plan); i++)
            if (plan.reduces != REDUCE_NONE)
                memcpy(&totals_of(plan, i)[r], &reduced.of[i], sizeof(wide));
        if (plan.beyond != BEYOND_NOTHING && terms < tile.terms)
            fill_beyond(plan, line.out, (range){terms, tile.terms}, row);
    }
}

/* For a term whose one row value is the row's own sum of next_term. Each row is written while the next is summed, so
   memory is read and written at the same time. The tile is neither across nor cut by a diagonal. */
INLINE void sweep_in_one_pass(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    const sweep_plan first = {.term = plan.next_term,
                              .inputs = plan.inputs,
                              .reduces = REDUCE_SUM,
                              .half_planes = plan.half_planes,
                              .halves = plan.halves};
    vec row_sum = vsplat((real)sweep_row(first, line_of(first, &tile, 0), tile.terms, NULL).of[0]);
    for (int64_t r = 0; r < tile.rows; r++) {
        cursor line = line_of(plan, &tile, r);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            line.next[i] = element_at(type_of(plan, 1U << i), line.in[i], r + 1 < tile.rows ? tile.in[i].stride : 0);
        const bool is_short = tile.terms < (int64_t)GROUP * LANES; /* and spared the loops over blocks and groups */
        row_sum = vsplat(is_short ? (real)sweep_block_along(plan, line, 0, tile.terms, &row_sum).of[0]
                                  : (real)sweep_row(plan, line, tile.terms, &row_sum).of[0]);
    }
}

#endif
