/* What a kernel asks of sweep.h, and the steps that both of its orientations share. */
#ifndef DNNB_KERNELS_LOOPS_SWEEP_PLAN_H
#define DNNB_KERNELS_LOOPS_SWEEP_PLAN_H

#include "kernels/loops/element.h"
#include "support/memory.h"

enum { MAX_ROW_VALUES = 5, MAX_SUMS = 4 };

/* in has a vector from each of the tile's inputs, and row the values that belong to those terms' rows. */
typedef vec term_function(const vec *in, const vec *row, const void *constants);
typedef void more_terms_function(const vec *in, const vec *row, const void *constants, vec *terms);

/* A maximum passes over NaN, unless its plan keeps_nan. */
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
    bool is_long;       /* the term has dozens of instructions, so that groups would save little */
    bool takes_pairs;   /* all its planes are tensors, and it only maps their elements; see sweep_pairs */
    reduction reduces;
    bool keeps_nan;
    beyond_rule beyond; /* past the diagonal nothing is read or reduced */
    unsigned prefetches;
    unsigned half_planes; /* the planes that hold halves, in a tile that has any */
    dnnb_dtype halves;    /* the sweep sets it, for a copy of its loops for each type */

    const real *row[MAX_ROW_VALUES]; /* arrays with a value for each row */
    const void *constants;           /* for the term function */
    real start;                      /* of a REDUCE_MAX */
    real input_beyond;
    int64_t repeats[MAX_TILE_INPUTS]; /* all ones for an input whose lines are one vector, to be used again and again */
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

static inline vec vlarger_or_nan(vec a, vec b)
{
    return vselect(visnan(a), a, vmax(a, b));
}

INLINE vec larger_of(sweep_plan plan, vec next, vec reduced)
{
    return plan.keeps_nan ? vlarger_or_nan(next, reduced) : vmax(next, reduced);
}

INLINE vec_set reduce_vectors(sweep_plan plan, vec_set next, vec_set reduced)
{
    UNROLL
    for (int i = 0; i < reduction_count(plan); i++)
        reduced.of[i] =
            plan.reduces == REDUCE_MAX ? larger_of(plan, next.of[i], reduced.of[i]) : next.of[i] + reduced.of[i];
    return reduced;
}

INLINE dnnb_dtype type_of(sweep_plan plan, unsigned which_plane)
{
    return plan.halves && (plan.half_planes & which_plane) ? plan.halves : WORK_TYPE;
}

INLINE bool is_in_pairs(sweep_plan plan)
{
    return plan.takes_pairs && plan.halves == DNNB_BF16;
}

/* A group is four more copies of the term to compile, which gain nothing if the term is long, unless they come in
   pairs. Along a row, groups also set the order of a reduction, which is the same for every type. */
INLINE bool takes_groups_along(sweep_plan plan)
{
    return plan.reduces != REDUCE_NONE || is_in_pairs(plan) || (is_unrolled(plan.halves) && !plan.is_long);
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
    if (CONVERTS_HALVES && type == DNNB_BF16)
        return get_lanes(DNNB_BF16, element_at(DNNB_BF16, line, at), 1, lanes);
    if (CONVERTS_HALVES && type == DNNB_F16)
        return get_lanes(DNNB_F16, element_at(DNNB_F16, line, at), 1, lanes);
    return vload_some((const real *)line + at, lanes);
}

INLINE void store_terms(dnnb_dtype type, void *line, int64_t at, int64_t lanes, vec value)
{
    if (CONVERTS_HALVES && type == DNNB_BF16)
        put_contiguous(DNNB_BF16, element_at(DNNB_BF16, line, at), lanes, value);
    else if (CONVERTS_HALVES && type == DNNB_F16)
        put_contiguous(DNNB_F16, element_at(DNNB_F16, line, at), lanes, value);
    else
        vstore_some((real *)line + at, value, lanes);
}

INLINE void load_inputs(sweep_plan plan, const void *const *lines, int64_t at, int64_t lanes, vec *in)
{
    UNROLL
    for (int i = 0; i < plan.inputs; i++)
        in[i] = load_terms(type_of(plan, 1U << i), lines[i], at & ~plan.repeats[i], lanes);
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

#endif
