/* The one loop over a row_tile. A kernel says what to do with a vector of terms, and whether to write the results, fold
   them into a value per row, or both. The sweep deals with the tile's orientation, tails and diagonal, and is inlined
   into each kernel together with that kernel's function. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_H
#define DNNB_KERNELS_LOOPS_SWEEP_H

#include "kernels/vec.h"

enum { MAX_ROW_VALUES = 4 };

/* in has a vector from each of the tile's inputs, and row the values that belong to those terms' rows. */
typedef vec term_function(const vec *in, const vec *row, const void *constants);

typedef enum { FOLD_NONE, FOLD_SUM, FOLD_MAX } fold_kind;

/* What a sweep with time to spare prefetches, for a tile that streams. */
enum { FETCH_OUT = 1, FETCH_NEXT_INPUTS = 2 };

/* The first seven fields must be constants. */
typedef struct {
    term_function *term;
    term_function *next_term; /* see sweep_in_one_pass */
    int inputs, row_values;
    bool writes;
    fold_kind fold;
    unsigned fetch;
    const real *row[MAX_ROW_VALUES]; /* arrays with a value for each row */
    const void *constants;
    real start;       /* of a FOLD_MAX */
    real beyond;      /* what the inputs count as past the diagonal; it is never folded, and ... */
    bool zero_beyond; /* ... with this, 0 is written there instead of its term */
    row_total *folds;
} sweep_plan;

/* Vectors go in groups, which give the core independent work and use whole cache lines at once. */
enum { GROUP = 4 };
/* A lane's sum is kept in the work type for this many vectors along a row, or terms across, and then added to a total.
   A single running sum would lose accuracy in proportion to the row's length. Across, each term is also a stream for
   the prefetchers to follow. */
enum { ALONG_BLOCK = 32 * GROUP, ACROSS_BLOCK = 16 };

#if FLOATING
typedef double wide;
#else
typedef uint64_t wide;
#endif

INLINE vec fold_identity(sweep_plan plan)
{
    return vsplat(plan.fold == FOLD_MAX ? plan.start : 0);
}

INLINE vec fold_vectors(sweep_plan plan, vec next, vec folded)
{
    return plan.fold == FOLD_MAX ? vmax(next, folded) : next + folded;
}

typedef struct {
    const real *in[MAX_TILE_INPUTS], *next[MAX_TILE_INPUTS];
    real *out;
    uintptr_t fetch_out, fetch_in[MAX_TILE_INPUTS]; /* what to prefetch at the line's start, or 0 */
} cursor;

INLINE cursor line_of(sweep_plan plan, const row_tile *tile, int64_t line)
{
    cursor at = {.out = plan.writes ? (real *)tile->out.data + line * tile->out.stride : NULL};
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        at.in[i] = (const real *)tile->in[i].data + line * tile->in[i].stride;
    if (plan.fetch && tile->streams) {
        at.fetch_out = (uintptr_t)((real *)tile->out.data + line * tile->out.stride);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            at.fetch_in[i] =
                (uintptr_t)at.in[i] + (uintptr_t)(tile->rows * (tile->across ? 1 : tile->in[i].stride)) * sizeof(real);
    }
    return at;
}

INLINE void fetch_for_group(sweep_plan plan, cursor line, int64_t at)
{
    if (!plan.fetch || !line.fetch_out)
        return;
    UNROLL
    for (int byte = 0; byte < GROUP * VEC_BYTES; byte += 64) {
        const uintptr_t offset = (uintptr_t)at * sizeof(real) + (uintptr_t)byte;
        if (plan.fetch & FETCH_OUT)
            __builtin_prefetch((const void *)(line.fetch_out + offset), 1, 3);
        UNROLL
        for (int i = 0; i < plan.inputs; i++)
            if (plan.fetch & FETCH_NEXT_INPUTS)
                prefetch(line.fetch_in[i] + offset);
    }
}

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

INLINE real sweep_block_along(sweep_plan plan, cursor line, int64_t at, int64_t end, const vec *row)
{
    vec folded = fold_identity(plan);
    for (; at + (int64_t)GROUP * LANES <= end; at += (int64_t)GROUP * LANES) {
        vec group = fold_identity(plan);
        fetch_for_group(plan, line, at);
        UNROLL
        for (int64_t v = 0; v < GROUP; v++) {
            const vec result = sweep_vector(plan, line, at + v * LANES, LANES, row);
            group = v == 0 && plan.fold == FOLD_SUM ? result : fold_vectors(plan, result, group);
        }
        folded = fold_vectors(plan, group, folded);
    }
    for (; at + LANES <= end; at += LANES)
        folded = fold_vectors(plan, sweep_vector(plan, line, at, LANES, row), folded);
    if (at < end) {
        const vec result = sweep_vector(plan, line, at, end - at, row);
        folded = fold_vectors(plan, vselect(vfirst(end - at), result, fold_identity(plan)), folded);
    }
    return plan.fold == FOLD_MAX ? vreduce(folded, vlarger) : vreduce(folded, vadd);
}

INLINE wide sweep_row(sweep_plan plan, cursor line, int64_t terms, const vec *row)
{
    const int64_t block = (int64_t)ALONG_BLOCK * LANES;
    if (plan.fold != FOLD_SUM)
        return sweep_block_along(plan, line, 0, terms, row);
    wide sum = 0;
    for (int64_t at = 0; at < terms; at += block)
        sum += sweep_block_along(plan, line, at, min(at + block, terms), row);
    return sum;
}

INLINE void fill_beyond(sweep_plan plan, real *out, int64_t count, const vec *row)
{
    const vec beyond = vsplat(plan.beyond), in[MAX_TILE_INPUTS] = {beyond, beyond, beyond};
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

        const wide folded = sweep_row(plan, line, terms, row);
        if (plan.fold != FOLD_NONE)
            memcpy(&plan.folds[r], &folded, sizeof folded);
        if (plan.writes && terms < tile.terms)
            fill_beyond(plan, line.out + terms, tile.terms - terms, row);
    }
}

/* For a term whose one row value is the row's own sum of next_term. Each row is written while the next is summed, so
   memory is read and written at the same time. The tile is neither across nor cut by a diagonal. */
INLINE void sweep_in_one_pass(const row_tile *given, sweep_plan plan)
{
    const row_tile tile = *given;
    const sweep_plan first = {.term = plan.next_term, .inputs = plan.inputs, .fold = FOLD_SUM};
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

INLINE void fold_into_totals(sweep_plan plan, bool is_first, vec folded, row_total *totals)
{
    if (plan.fold == FOLD_MAX && !is_first)
        folded = vmax(folded, vload_totals(totals));
    VECTOR_OF(wide) values = __builtin_convertvector(folded, VECTOR_OF(wide)), earlier;
    if (plan.fold == FOLD_SUM && !is_first) {
        memcpy(&earlier, totals, sizeof earlier);
        values += earlier;
    }
    memcpy(totals, &values, sizeof values);
}

/* Some terms of the rows from r, one row in each lane of a constant number of vectors. */
INLINE void sweep_block_across(sweep_plan plan, const row_tile *tile, range terms, int64_t r, int vectors,
                               int64_t lanes)
{
    vec row[GROUP][MAX_ROW_VALUES], folded[GROUP];
    UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        folded[v] = fold_identity(plan);
        UNROLL
        for (int i = 0; i < plan.row_values; i++)
            row[v][i] = vload(plan.row[i] + r + v * LANES);
    }
    for (int64_t term = terms.begin; term < terms.end; term++) {
        const cursor line = line_of(plan, tile, term);
        if (vectors == GROUP)
            fetch_for_group(plan, line, r);
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            folded[v] = fold_vectors(plan, sweep_vector(plan, line, r + v * LANES, lanes, row[v]), folded[v]);
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        if (plan.fold != FOLD_NONE)
            fold_into_totals(plan, terms.begin == 0, folded[v], plan.folds + r + v * LANES);
}

INLINE void sweep_across(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    /* A tile narrower than a group has no streams to speak of, and folds less often. */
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
