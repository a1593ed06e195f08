/* The one loop over a row_tile. A kernel supplies a term function, and says whether to write its results, reduce them
   to a value for each row, or both:

       for each row r
           for each term t of the row
               result = term(in[0][r][t], in[1][r][t], ..., row[0][r], row[1][r], ...)
               out[r][t] = result                      if it writes
               totals[r] = reduce(totals[r], result)   if it reduces

   A line is what lies contiguous in memory. Along the rows, a line is a row and a vector holds neighbouring terms.
   Across them, a line is one term of all the rows and each lane has a row of its own.

   The sweep deals with that orientation, with tails, with halves and with the diagonal. It is inlined into each kernel
   together with the term function, so whatever the plan does not ask for costs nothing. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_H
#define DNNB_KERNELS_LOOPS_SWEEP_H

#include "kernels/loops/element.h"
#include "support/memory.h"

enum { MAX_ROW_VALUES = 5, MAX_SUMS = 4 };

/* in has a vector from each of the tile's inputs, and row the values that belong to those terms' rows. */
typedef vec term_function(const vec *in, const vec *row, const void *constants);
typedef void more_terms_function(const vec *in, const vec *row, const void *constants, vec *terms);

typedef enum { REDUCE_NONE, REDUCE_SUM, REDUCE_MAX } reduction;

/* What is written past the diagonal: nothing, by a kernel whose tiles have none; zeros; or the term of input_beyond. */
typedef enum { BEYOND_NOTHING, BEYOND_ZEROS, BEYOND_TERM } beyond_rule;

/* What a sweep with time to spare prefetches, for a tile that asks for it. */
enum { PREFETCH_OUT = 1, PREFETCH_NEXT_INPUTS = 2 };

typedef struct {
    /* These must be constants. */
    term_function *term;
    term_function *next_term;        /* see sweep_in_one_pass */
    more_terms_function *more_terms; /* gives more_sums further terms, each summed into its more_totals */
    int more_sums;
    int inputs, row_values; /* how many of each the term function reads */
    bool writes;
    bool writes_second; /* more_terms gives one further term, for the tile's second_out */
    bool counts_terms;  /* the inputs are followed by one more, which holds each term's number in the tile */
    bool is_long;       /* the term has dozens of instructions, so that groups would save little. It is not reduced. */
    reduction reduces;
    beyond_rule beyond; /* past the diagonal nothing is read or reduced */
    unsigned prefetches;
    unsigned half_planes; /* the planes that hold halves, in a tile that has any */
    dnnb_dtype halves;    /* the sweep sets it, for a copy of its loops for each type */

    const real *row[MAX_ROW_VALUES]; /* arrays with a value for each row */
    const void *constants;           /* for the term function */
    real start;                      /* of a REDUCE_MAX */
    real input_beyond;
    row_total *totals, *more_totals[MAX_SUMS - 1];
} sweep_plan;

/* Vectors go in groups, which give the core independent work and use whole cache lines at once. */
enum { GROUP = 4 };
/* A lane's sum is kept in the work type for this many vectors along a row, or terms across, and then added to a total.
   A single running sum would lose accuracy in proportion to the row's length. */
enum { ALONG_BLOCK = 32 * GROUP, ACROSS_BLOCK = 16, LONG_STRETCH_BYTES = 2048 };

/* A vector for each of the plan's reductions. */
typedef struct {
    vec of[MAX_SUMS];
} vec_set;

INLINE int reduction_count(sweep_plan plan)
{
    return 1 + plan.more_sums;
}

INLINE row_total *totals_of(sweep_plan plan, int which)
{
    return which == 0 ? plan.totals : plan.more_totals[which - 1];
}

INLINE vec_set reduction_identity(sweep_plan plan)
{
    return (vec_set){{vsplat(plan.reduces == REDUCE_MAX ? plan.start : 0)}};
}

INLINE vec_set reduce_vectors(sweep_plan plan, vec_set next, vec_set reduced)
{
    UNROLL
    for (int i = 0; i < reduction_count(plan); i++)
        reduced.of[i] = plan.reduces == REDUCE_MAX ? vmax(next.of[i], reduced.of[i]) : next.of[i] + reduced.of[i];
    return reduced;
}

INLINE dnnb_dtype type_of(sweep_plan plan, unsigned which_plane)
{
    return plan.halves && (plan.half_planes & which_plane) ? plan.halves : WORK_TYPE;
}

/* A group is four more copies of the term to compile, which gain nothing if the term reads f16 in software, or is long
   and gains little from sweep_long_group. Along a row, groups also set the order of a reduction, so those keep them. */
INLINE bool takes_groups(sweep_plan plan, bool across)
{
    const bool hides_rounding = plan.halves == DNNB_BF16 && !plan.writes_second && VEC_BYTES > 16;
    const bool is_slow =
        (plan.is_long && !hides_rounding) || (type_of(plan, TILE_IN_0) == DNNB_F16 && IS_F16_IN_SOFTWARE);
    return !is_slow || (plan.reduces != REDUCE_NONE && !across);
}

/* The starts of one line in each operand. */
typedef struct {
    const void *in[MAX_TILE_INPUTS];
    const void *next[MAX_TILE_INPUTS]; /* of the next row, for next_term */
    void *out, *second_out;
    bool is_term; /* the line is one term of all the rows */
    int64_t number;
    uintptr_t prefetch_out, prefetch_in[MAX_TILE_INPUTS]; /* what to prefetch at the line's start, or 0 */
} cursor;

/* A sweep that only reads has the prefetches of the whole kernel, whose out is a tensor too. */
INLINE dnnb_dtype prefetched_type(sweep_plan plan)
{
    return plan.halves ? plan.halves : WORK_TYPE;
}

INLINE cursor line_of(sweep_plan plan, const row_tile *tile, int64_t line)
{
    cursor at = {.out =
                     plan.writes ? element_at(type_of(plan, TILE_OUT), tile->out.data, line * tile->out.stride) : NULL};
    if (plan.writes_second)
        at.second_out = element_at(type_of(plan, TILE_OUT), tile->second_out.data, line * tile->second_out.stride);
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        at.in[i] = element_at(type_of(plan, 1U << i), tile->in[i].data, line * tile->in[i].stride);
    if (plan.prefetches && tile->prefetches) {
        const int64_t bytes = dtype_bytes(prefetched_type(plan));
        at.prefetch_out = (uintptr_t)tile->out.data + (uintptr_t)(line * tile->out.stride * bytes);
        UNROLL
        for (int i = 0; i < plan.inputs; i++) {
            const int64_t to_next_tile = tile->rows * (tile->across ? 1 : tile->in[i].stride);
            at.prefetch_in[i] = (uintptr_t)at.in[i] + (uintptr_t)(to_next_tile * bytes);
        }
    }
    return at;
}

/* The lines that go with the group of vectors from element at. Parameters are in cache. */
INLINE void prefetch_group(sweep_plan plan, cursor line, int64_t at)
{
    const int64_t bytes = dtype_bytes(prefetched_type(plan));
    if (!plan.prefetches || !line.prefetch_out)
        return;
    UNROLL
    for (int byte = 0; byte < bytes * GROUP * LANES; byte += CACHE_LINE) {
        const uintptr_t offset = (uintptr_t)(at * bytes + byte);
        if (plan.prefetches & PREFETCH_OUT)
            __builtin_prefetch((const void *)(line.prefetch_out + offset), 1, 3);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            if ((plan.prefetches & PREFETCH_NEXT_INPUTS) && (plan.half_planes & 1U << i))
                prefetch(line.prefetch_in[i] + offset);
    }
}

/* These two name the only types that a plane can have. Clang optimises each function before it inlines it, when no plan
   is known yet, and with the code for all types in every vector of a sweep it takes many minutes. */
INLINE vec load_terms(dnnb_dtype type, const void *line, int64_t at, int64_t lanes)
{
    if (WORK_TYPE == DNNB_F32 && type == DNNB_BF16)
        return get_lanes(DNNB_BF16, element_at(DNNB_BF16, line, at), 1, lanes);
    if (WORK_TYPE == DNNB_F32 && type == DNNB_F16)
        return get_lanes(DNNB_F16, element_at(DNNB_F16, line, at), 1, lanes);
    return vload_some((const real *)line + at, lanes);
}

INLINE void store_terms(dnnb_dtype type, void *line, int64_t at, int64_t lanes, vec value)
{
    if (WORK_TYPE == DNNB_F32 && type == DNNB_BF16)
        put_contiguous(DNNB_BF16, element_at(DNNB_BF16, line, at), lanes, value);
    else if (WORK_TYPE == DNNB_F32 && type == DNNB_F16)
        put_contiguous(DNNB_F16, element_at(DNNB_F16, line, at), lanes, value);
    else
        vstore_some((real *)line + at, value, lanes);
}

INLINE void load_inputs(sweep_plan plan, const void *const *lines, int64_t at, int64_t lanes, vec *in)
{
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        in[i] = load_terms(type_of(plan, 1U << i), lines[i], at, lanes);
}

INLINE void store_output(sweep_plan plan, void *line, int64_t at, int64_t lanes, vec value)
{
    store_terms(type_of(plan, TILE_OUT), line, at, lanes, value);
}

/* The term of so many elements from at, and any others. */
INLINE vec_set evaluate(sweep_plan plan, cursor line, int64_t at, int64_t lanes, const vec *row)
{
    vec in[MAX_TILE_INPUTS];
    load_inputs(plan, line.in, at, lanes, in);
    if (plan.counts_terms)
        in[plan.inputs] = line.is_term ? vsplat((real)line.number) : vcount((real)at);
    vec_set results = {{plan.term(in, row, plan.constants)}};
    if (plan.more_terms)
        plan.more_terms(in, row, plan.constants, &results.of[1]);
    return results;
}

INLINE void write_results(sweep_plan plan, cursor line, int64_t at, int64_t lanes, vec_set results)
{
    if (plan.writes)
        store_output(plan, line.out, at, lanes, results.of[0]);
    if (plan.writes_second)
        store_output(plan, line.second_out, at, lanes, results.of[1]);
}

/* Evaluates and writes. Returns what is to be reduced: the terms, or with a next_term, that function of the same
   elements of the next row. */
INLINE vec_set sweep_vector(sweep_plan plan, cursor line, int64_t at, int64_t lanes, const vec *row)
{
    vec_set results = evaluate(plan, line, at, lanes, row);
    write_results(plan, line, at, lanes, results);
    if (plan.next_term) {
        vec in[MAX_TILE_INPUTS];
        load_inputs(plan, line.next, at, lanes, in);
        results.of[0] = plan.next_term(in, row, plan.constants);
    }
    return results;
}

/* A group of long terms is rounded after all of it is evaluated, which takes a sixth off on Zen 5. A rounding that
   follows its term at once waits in the core's scheduler, and keeps the next term out. */
INLINE void sweep_long_group(sweep_plan plan, cursor line, int64_t at, const vec *row)
{
    vec_set results[GROUP];
    UNROLL
    for (int64_t v = 0; v < GROUP; v++)
        results[v] = evaluate(plan, line, at + v * LANES, LANES, row);
    UNROLL
    for (int64_t v = 0; v < GROUP; v++)
        write_results(plan, line, at + v * LANES, LANES, results[v]);
}

/* A value for each of the plan's reductions. */
typedef struct {
    wide of[MAX_SUMS];
} wide_set;

INLINE wide_set reduce_lanes(sweep_plan plan, vec_set vectors)
{
    real values[MAX_SUMS] = {0};
    if (plan.reduces == REDUCE_MAX)
        values[0] = vreduce(vectors.of[0], vlarger);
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
    for (; takes_groups(plan, false) && at + (int64_t)GROUP * LANES <= end; at += (int64_t)GROUP * LANES) {
        vec_set group = identity;
        prefetch_group(plan, line, at);
        if (plan.is_long) {
            sweep_long_group(plan, line, at, row);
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

/* The same across, for a tile with few terms. Each vector of rows is summed and then written, with no totals. */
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
        reduced = vmax(reduced, vload_totals(totals));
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

INLINE void sweep_across(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    const int64_t block = terms_at_a_time(plan, tile.rows);
    const int vectors = reduction_count(plan) * GROUP < VEC_REGISTERS ? GROUP : GROUP / 2;
    for (int64_t first = 0; first < tile.terms; first += block) {
        const range terms = {first, min(first + block, tile.terms)};
        int64_t r = 0;
        for (; takes_groups(plan, true) && r + (int64_t)vectors * LANES <= tile.rows; r += (int64_t)vectors * LANES)
            sweep_block_across(plan, &tile, terms, r, vectors, LANES);
        for (; r < tile.rows; r += LANES)
            sweep_block_across(plan, &tile, terms, r, 1, min(LANES, tile.rows - r));
    }
}

INLINE void sweep_either_way(sweep_plan plan, const row_tile *tile)
{
    if (tile->across)
        sweep_across(plan, tile);
    else
        sweep_along(plan, tile);
}

INLINE sweep_plan with_halves(sweep_plan plan, dnnb_dtype halves)
{
    plan.halves = halves;
    return plan;
}

/* Gives each type of the tile's tensors a copy of the loops. */
#define FOR_TYPE_OF(tile, loops, plan)                                     \
    do {                                                                   \
        const bool converts = WORK_TYPE == DNNB_F32 && (plan).half_planes; \
        if (converts && (tile)->halves == DNNB_BF16)                       \
            loops(with_halves(plan, DNNB_BF16), tile);                     \
        else if (converts && (tile)->halves == DNNB_F16)                   \
            loops(with_halves(plan, DNNB_F16), tile);                      \
        else                                                               \
            loops(with_halves(plan, 0), tile);                             \
    } while (0)

/* The three sweeps that kernels call. As one function with a choice in its plan, all their loops would be copied into
   every kernel, and only then be pruned.

   A tile that is across has at least one term. */
INLINE void sweep(const row_tile *tile, sweep_plan plan)
{
    FOR_TYPE_OF(tile, sweep_either_way, plan);
}

/* For a tile that is never across. */
INLINE void sweep_rows(const row_tile *tile, sweep_plan plan)
{
    FOR_TYPE_OF(tile, sweep_along, plan);
}

/* For a plan with a next_term. */
INLINE void sweep_rows_in_one_pass(const row_tile *tile, sweep_plan plan)
{
    if (tile->across)
        FOR_TYPE_OF(tile, sweep_across_in_one_pass, plan);
    else
        FOR_TYPE_OF(tile, sweep_in_one_pass, plan);
}

static inline vec first_input(const vec *in, const vec *row, const void *constants)
{
    (void)row, (void)constants;
    return in[0];
}

#endif
