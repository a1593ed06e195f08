/* The loops of sweep.h in which each lane has a row of its own. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_ACROSS_H
#define DNNB_KERNELS_LOOPS_SWEEP_ACROSS_H

#include "kernels/loops/sweep_plan.h"

/* One pass has more streams than the hardware's prefetchers follow. From memory, this saves it up to 60% on Zen 5. */
INLINE void prefetch_later_rows(sweep_plan plan, cursor line, int64_t r)
{
    enum { BYTES_AHEAD = 8 * CACHE_LINE };
    const uintptr_t ahead = (uintptr_t)(r * dtype_bytes(prefetched_type(plan)) + BYTES_AHEAD);
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        prefetch((uintptr_t)line.in[i] + ahead);
    prefetch((uintptr_t)line.out + ahead);
}

/* One pass, for a tile with few terms. Each vector of rows is summed and then written, with no totals. */
INLINE void sweep_vector_of_rows(sweep_plan plan, const row_tile *tile, int64_t r, int64_t lanes)
{
    vec sum = {0};
    for (int64_t term = 0; term < tile->terms; term++) {
        vec in[MAX_TILE_INPUTS];
        load_inputs(plan, line_of(plan, tile, term).in, r, lanes, in);
        sum += plan.next_term(in, NULL, plan.constants);
    }
    for (int64_t term = 0; term < tile->terms; term++) {
        const cursor line = line_of(plan, tile, term);
        if (tile->prefetches)
            prefetch_later_rows(plan, line, r);
        write_results(plan, line, r, lanes, evaluate(plan, line, r, lanes, &sum));
    }
}

INLINE void sweep_across_in_one_pass(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    int64_t r = 0;
    for (; r + LANES <= tile.rows; r += LANES)
        sweep_vector_of_rows(plan, &tile, r, LANES);
    if (r < tile.rows)
        sweep_vector_of_rows(plan, &tile, r, tile.rows - r);
}

/* Arrays with an entry per row have room for a whole vector after any multiple of LANES, so they need no tails. */
INLINE vec vload_totals(const row_total *totals)
{
    VECTOR_OF(wide) values;
    memcpy(&values, totals, sizeof values);
    return __builtin_convertvector(values, vec);
}

/* Takes a block's reduction into the totals of a vector of rows. */
INLINE void reduce_into_totals(sweep_plan plan, bool is_first, vec reduced, row_total *totals)
{
    if (plan.reduces == REDUCE_MAX && !is_first)
        reduced = larger_of(plan, reduced, vload_totals(totals));
    put_wide(totals, reduced, plan.reduces == REDUCE_SUM && !is_first);
}

/* Some terms of the rows from r, one row in each lane of a constant number of vectors. */
INLINE void sweep_block_across(sweep_plan plan, const row_tile *tile, range terms, int64_t r, int vectors,
                               int64_t lanes)
{
    vec row[GROUP][MAX_ROW_VALUES];
    vec_set reduced[GROUP];
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        reduced[v] = reduction_identity(plan);
        UNROLL
        for (int i = 0; i < plan.row_values; i++)
            row[v][i] = vload(plan.row[i] + r + v * LANES);
    }
    for (int64_t term = terms.begin; term < terms.end; term++) {
        cursor line = line_of(plan, tile, term);
        line.is_term = true;
        line.number = term;
        if (vectors > 1)
            prefetch_group(plan, line, r);
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            reduced[v] = reduce_vectors(plan, sweep_vector(plan, line, r + v * LANES, lanes, row[v]), reduced[v]);
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        UNROLL
        for (int i = 0; i < reduction_count(plan); i++)
            if (plan.reduces != REDUCE_NONE)
                reduce_into_totals(plan, terms.begin == 0, reduced[v].of[i], totals_of(plan, i) + r + v * LANES);
    }
}

/* Each term is a stretch of memory for the prefetchers to follow, and long ones get on better with fewer at a time. A
   tile narrower than a group has no such stretches to speak of, and reduces less often. */
INLINE int64_t terms_at_a_time(sweep_plan plan, int64_t rows)
{
    if (rows < (int64_t)GROUP * LANES)
        return (int64_t)GROUP * ACROSS_BLOCK;
    if (rows * REAL_BYTES < LONG_STRETCH_BYTES)
        return ACROSS_BLOCK;
    return plan.reduces == REDUCE_NONE ? ACROSS_BLOCK / 8 : ACROSS_BLOCK / 2;
}

/* As many as leave their sums in registers. */
INLINE int vectors_across(dnnb_dtype type, int sums)
{
    if (!is_unrolled(type))
        return 1;
    return sums * GROUP < VEC_REGISTERS ? GROUP : GROUP / 2;
}

INLINE void sweep_across(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    const int64_t block = terms_at_a_time(plan, tile.rows);
    const int vectors = plan.is_long ? 1 : vectors_across(plan.halves, reduction_count(plan));
    for (int64_t first = 0; first < tile.terms; first += block) {
        const range terms = {first, min(first + block, tile.terms)};
        int64_t r = 0;
        for (; r + (int64_t)vectors * LANES <= tile.rows; r += (int64_t)vectors * LANES)
            sweep_block_across(plan, &tile, terms, r, vectors, LANES);
        for (; r < tile.rows; r += LANES)
            sweep_block_across(plan, &tile, terms, r, 1, min(LANES, tile.rows - r));
    }
}

#endif
