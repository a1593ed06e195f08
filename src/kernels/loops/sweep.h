/* The one loop over a row_tile. A kernel supplies a term function, and says whether to write its results, reduce them
   to a value for each row, or both:

       for each row r
           for each term t of the row
               result = term(in[0][r][t], in[1][r][t], ..., row[0][r], row[1][r], ...)
               out[r][t] = result                      if it writes
               totals[r] = reduce(totals[r], result)   if it reduces

   A line is what lies contiguous in memory. Along the rows, a line is a row and a vector holds neighbouring terms.
   Across them, a line is one term of all the rows and each lane has a row of its own.

   The sweep deals with that orientation, with tails and with the diagonal. It is inlined into each kernel together with
   the term function, so whatever the plan does not ask for costs nothing. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_H
#define DNNB_KERNELS_LOOPS_SWEEP_H

#include "kernels/vec.h"
#include "support/memory.h"

enum { MAX_ROW_VALUES = 4 };

/* in has a vector from each of the tile's inputs, and row the values that belong to those terms' rows. */
typedef vec term_function(const vec *in, const vec *row, const void *constants);

typedef enum { REDUCE_NONE, REDUCE_SUM, REDUCE_MAX } reduction;

/* What a sweep with time to spare prefetches, for a tile that asks for it. */
enum { PREFETCH_OUT = 1, PREFETCH_NEXT_INPUTS = 2 };

typedef struct {
    /* These must be constants. */
    term_function *term;
    term_function *next_term; /* see sweep_in_one_pass */
    int inputs, row_values;   /* how many of each the term function reads */
    bool writes;
    reduction reduces;
    unsigned prefetches;

    const real *row[MAX_ROW_VALUES]; /* arrays with a value for each row */
    const void *constants;           /* for the term function */
    real start;                      /* of a REDUCE_MAX */
    row_total *totals;

    /* Past the diagonal nothing is read or reduced. What is written there is 0 with zero_beyond, and otherwise the term
       of inputs that all have this value. */
    real beyond;
    bool zero_beyond;
} sweep_plan;

/* Vectors go in groups, which give the core independent work and use whole cache lines at once. */
enum { GROUP = 4 };
/* A lane's sum is kept in the work type for this many vectors along a row, or terms across, and then added to a total.
   A single running sum would lose accuracy in proportion to the row's length. Across, each term is also a stream for
   the prefetchers to follow. */
enum { ALONG_BLOCK = 32 * GROUP, ACROSS_BLOCK = 16 };

/* The type of a row_total. */
#if FLOATING
typedef double wide;
#else
typedef uint64_t wide;
#endif

INLINE vec reduction_identity(sweep_plan plan)
{
    return vsplat(plan.reduces == REDUCE_MAX ? plan.start : 0);
}

INLINE vec reduce_vectors(sweep_plan plan, vec next, vec reduced)
{
    return plan.reduces == REDUCE_MAX ? vmax(next, reduced) : next + reduced;
}

/* The starts of one line in each operand. */
typedef struct {
    const real *in[MAX_TILE_INPUTS];
    const real *next[MAX_TILE_INPUTS]; /* of the next row, for next_term */
    real *out;
    uintptr_t prefetch_out, prefetch_in[MAX_TILE_INPUTS]; /* what to prefetch at the line's start, or 0 */
} cursor;

INLINE cursor line_of(sweep_plan plan, const row_tile *tile, int64_t line)
{
    cursor at = {.out = plan.writes ? (real *)tile->out.data + line * tile->out.stride : NULL};
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        at.in[i] = (const real *)tile->in[i].data + line * tile->in[i].stride;
    if (plan.prefetches && tile->prefetches) {
        at.prefetch_out = (uintptr_t)((real *)tile->out.data + line * tile->out.stride);
        UNROLL
        for (int i = 0; i < plan.inputs; i++) {
            const int64_t to_next_tile = tile->rows * (tile->across ? 1 : tile->in[i].stride);
            at.prefetch_in[i] = (uintptr_t)at.in[i] + (uintptr_t)to_next_tile * sizeof(real);
        }
    }
    return at;
}

/* The lines that go with the group of vectors from element at. */
INLINE void prefetch_group(sweep_plan plan, cursor line, int64_t at)
{
    if (!plan.prefetches || !line.prefetch_out)
        return;
    UNROLL
    for (int byte = 0; byte < GROUP * VEC_BYTES; byte += CACHE_LINE) {
        const uintptr_t offset = (uintptr_t)at * sizeof(real) + (uintptr_t)byte;
        if (plan.prefetches & PREFETCH_OUT)
            __builtin_prefetch((const void *)(line.prefetch_out + offset), 1, 3);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            if (plan.prefetches & PREFETCH_NEXT_INPUTS)
                prefetch(line.prefetch_in[i] + offset);
    }
}

/* The term of so many elements from at. Writes it if the plan says so, and returns what is to be reduced: that
   term, or with a next_term, that function of the same elements of the next row. */
INLINE vec sweep_vector(sweep_plan plan, cursor line, int64_t at, int64_t lanes, const vec *row)
{
    vec in[MAX_TILE_INPUTS];
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        in[i] = vload_some(line.in[i] + at, lanes);
    const vec result = plan.term(in, row, plan.constants);
    if (plan.writes)
        vstore_some(line.out + at, result, lanes);
    if (!plan.next_term)
        return result;
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        in[i] = vload_some(line.next[i] + at, lanes);
    return plan.next_term(in, row, plan.constants);
}

/* Some terms of one row, in groups, then single vectors, then a tail. Returns their reduction. */
INLINE real sweep_block_along(sweep_plan plan, cursor line, int64_t at, int64_t end, const vec *row)
{
    vec reduced = reduction_identity(plan);
    for (; at + (int64_t)GROUP * LANES <= end; at += (int64_t)GROUP * LANES) {
        vec group = reduction_identity(plan);
        prefetch_group(plan, line, at);
        UNROLL
        for (int64_t v = 0; v < GROUP; v++) {
            const vec result = sweep_vector(plan, line, at + v * LANES, LANES, row);
            /* A sum starts from its first term, since the compiler may not drop an addition of 0. */
            group = v == 0 && plan.reduces == REDUCE_SUM ? result : reduce_vectors(plan, result, group);
        }
        reduced = reduce_vectors(plan, group, reduced);
    }
    for (; at + LANES <= end; at += LANES)
        reduced = reduce_vectors(plan, sweep_vector(plan, line, at, LANES, row), reduced);
    if (at < end) {
        const vec result = sweep_vector(plan, line, at, end - at, row);
        reduced = reduce_vectors(plan, vselect(vfirst(end - at), result, reduction_identity(plan)), reduced);
    }
    return plan.reduces == REDUCE_MAX ? vreduce(reduced, vlarger) : vreduce(reduced, vadd);
}

INLINE wide sweep_row(sweep_plan plan, cursor line, int64_t terms, const vec *row)
{
    const int64_t block = (int64_t)ALONG_BLOCK * LANES;
    if (plan.reduces != REDUCE_SUM)
        return sweep_block_along(plan, line, 0, terms, row);
    wide sum = 0;
    for (int64_t at = 0; at < terms; at += block)
        sum += sweep_block_along(plan, line, at, min(at + block, terms), row);
    return sum;
}

/* Writes the part of a row that lies past the diagonal. */
INLINE void fill_beyond(sweep_plan plan, real *out, int64_t count, const vec *row)
{
    vec in[MAX_TILE_INPUTS];
    UNROLL
    for (int i = 0; i < MAX_TILE_INPUTS; i++)
        in[i] = vsplat(plan.beyond);
    const vec filler = plan.zero_beyond ? (vec){0} : plan.term(in, row, plan.constants);
    for (int64_t at = 0; at < count; at += LANES)
        vstore_n(out + at, filler, min(LANES, count - at));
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

        const wide reduced = sweep_row(plan, line, terms, row);
        if (plan.reduces != REDUCE_NONE)
            memcpy(&plan.totals[r], &reduced, sizeof reduced);
        if (plan.writes && terms < tile.terms)
            fill_beyond(plan, line.out + terms, tile.terms - terms, row);
    }
}

/* For a term whose one row value is the row's own sum of next_term. Each row is written while the next is summed, so
   memory is read and written at the same time. The tile is neither across nor cut by a diagonal. */
INLINE void sweep_in_one_pass(const row_tile *given, sweep_plan plan)
{
    const row_tile tile = *given;
    const sweep_plan first = {.term = plan.next_term, .inputs = plan.inputs, .reduces = REDUCE_SUM};
    vec row_sum = vsplat((real)sweep_row(first, line_of(first, &tile, 0), tile.terms, NULL));
    for (int64_t r = 0; r < tile.rows; r++) {
        cursor line = line_of(plan, &tile, r);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            line.next[i] = line.in[i] + (r + 1 < tile.rows ? tile.in[i].stride : 0);
        const bool is_short = tile.terms < (int64_t)GROUP * LANES; /* and spared the loops over blocks and groups */
        row_sum = vsplat(is_short ? sweep_block_along(plan, line, 0, tile.terms, &row_sum)
                                  : (real)sweep_row(plan, line, tile.terms, &row_sum));
    }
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
    VECTOR_OF(wide) values = __builtin_convertvector(reduced, VECTOR_OF(wide)), earlier;
    if (plan.reduces == REDUCE_SUM && !is_first) {
        memcpy(&earlier, totals, sizeof earlier);
        values += earlier;
    }
    memcpy(totals, &values, sizeof values);
}

/* Some terms of the rows from r, one row in each lane of a constant number of vectors. */
INLINE void sweep_block_across(sweep_plan plan, const row_tile *tile, range terms, int64_t r, int vectors,
                               int64_t lanes)
{
    vec row[GROUP][MAX_ROW_VALUES], reduced[GROUP];
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        reduced[v] = reduction_identity(plan);
        UNROLL
        for (int i = 0; i < plan.row_values; i++)
            row[v][i] = vload(plan.row[i] + r + v * LANES);
    }
    for (int64_t term = terms.begin; term < terms.end; term++) {
        const cursor line = line_of(plan, tile, term);
        if (vectors == GROUP)
            prefetch_group(plan, line, r);
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            reduced[v] = reduce_vectors(plan, sweep_vector(plan, line, r + v * LANES, lanes, row[v]), reduced[v]);
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        if (plan.reduces != REDUCE_NONE)
            reduce_into_totals(plan, terms.begin == 0, reduced[v], plan.totals + r + v * LANES);
}

INLINE void sweep_across(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    /* A tile narrower than a group has no streams to speak of, and reduces less often. */
    const int64_t block = tile.rows < (int64_t)GROUP * LANES ? (int64_t)GROUP * ACROSS_BLOCK : ACROSS_BLOCK;
    for (int64_t first = 0; first < tile.terms; first += block) {
        const range terms = {first, min(first + block, tile.terms)};
        int64_t r = 0;
        for (; r + (int64_t)GROUP * LANES <= tile.rows; r += (int64_t)GROUP * LANES)
            sweep_block_across(plan, &tile, terms, r, GROUP, LANES);
        for (; r < tile.rows; r += LANES)
            sweep_block_across(plan, &tile, terms, r, 1, min(LANES, tile.rows - r));
    }
}

/* The tile has at least one term. */
INLINE void sweep(const row_tile *tile, sweep_plan plan)
{
    if (tile->across)
        sweep_across(plan, tile);
    else
        sweep_along(plan, tile);
}

static inline vec first_input(const vec *in, const vec *row, const void *constants)
{
    (void)row, (void)constants;
    return in[0];
}

#endif
