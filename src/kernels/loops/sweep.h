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

/* The first five fields must be constants. */
typedef struct {
    term_function *term;
    int inputs, row_values;
    bool writes;
    fold_kind fold;
    const real *row[MAX_ROW_VALUES]; /* arrays with a value for each row */
    const void *constants;
    real start;       /* of a FOLD_MAX */
    real beyond;      /* what the inputs count as past the diagonal; it is never folded, and ... */
    bool zero_beyond; /* ... with this, 0 is written there instead of its term */
    row_total *folds;
} sweep_plan;

/* Sums are kept in the work type for this many vectors, and then added to a total. A single running sum would lose
   accuracy in proportion to the row's length. */
enum { ALONG_UNROLL = 4, ALONG_BLOCK = 32 * ALONG_UNROLL };
/* Across the rows each term is a stream through memory, and L1 has 8 ways for streams a power of two apart. */
enum { ACROSS_BLOCK = 8 };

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
    const real *in[MAX_TILE_INPUTS];
    real *out;
} cursor;

INLINE cursor line_of(sweep_plan plan, const row_tile *tile, int64_t line)
{
    cursor at = {.out = plan.writes ? (real *)tile->out.data + line * tile->out.stride : NULL};
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        at.in[i] = (const real *)tile->in[i].data + line * tile->in[i].stride;
    return at;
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
    return result;
}

INLINE real sweep_block_along(sweep_plan plan, cursor line, int64_t at, int64_t end, const vec *row)
{
    vec folded = fold_identity(plan);
    for (; at + (int64_t)ALONG_UNROLL * LANES <= end; at += (int64_t)ALONG_UNROLL * LANES) {
        vec group = fold_identity(plan);
        UNROLL
        for (int64_t v = 0; v < ALONG_UNROLL; v++) {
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

        wide folded = 0;
        if (plan.fold == FOLD_SUM) {
            for (int64_t at = 0; at < terms; at += (int64_t)ALONG_BLOCK * LANES)
                folded += sweep_block_along(plan, line, at, min(at + (int64_t)ALONG_BLOCK * LANES, terms), row);
        } else {
            folded = sweep_block_along(plan, line, 0, terms, row);
        }
        if (plan.fold != FOLD_NONE)
            memcpy(&plan.folds[r], &folded, sizeof folded);
        if (plan.writes && terms < tile.terms)
            fill_beyond(plan, line.out + terms, tile.terms - terms, row);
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

/* Terms first to last of the rows from r, one in each lane. */
INLINE void sweep_block_across(sweep_plan plan, const row_tile *tile, int64_t first, int64_t last, int64_t r,
                               int64_t lanes)
{
    vec row[MAX_ROW_VALUES], folded = fold_identity(plan);
    UNROLL
    for (int i = 0; i < plan.row_values; i++)
        row[i] = vload(plan.row[i] + r);
    for (int64_t term = first; term < last; term++)
        folded = fold_vectors(plan, sweep_vector(plan, line_of(plan, tile, term), r, lanes, row), folded);
    if (plan.fold != FOLD_NONE)
        fold_into_totals(plan, first == 0, folded, plan.folds + r);
}

INLINE void sweep_across(sweep_plan plan, const row_tile *given)
{
    const row_tile tile = *given;
    /* A tile too narrow to have streams worth following takes longer blocks, which fold less often. */
    const int64_t block = tile.rows * REAL_BYTES <= 64      ? 8L * ACROSS_BLOCK
                          : tile.terms <= 2L * ACROSS_BLOCK ? tile.terms
                                                            : ACROSS_BLOCK;
    for (int64_t first = 0; first < tile.terms; first += block) {
        const int64_t last = min(first + block, tile.terms);
        int64_t r = 0;
        for (; r + LANES <= tile.rows; r += LANES)
            sweep_block_across(plan, &tile, first, last, r, LANES);
        if (r < tile.rows)
            sweep_block_across(plan, &tile, first, last, r, tile.rows - r);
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
