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

#include "kernels/loops/sweep_across.h"
#include "kernels/loops/sweep_along.h"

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
#define FOR_TYPE_OF(tile, loops, plan)                               \
    do {                                                             \
        const bool converts = CONVERTS_HALVES && (plan).half_planes; \
        if (converts && (tile)->halves == DNNB_BF16)                 \
            loops(with_halves(plan, DNNB_BF16), tile);               \
        else if (converts && (tile)->halves == DNNB_F16)             \
            loops(with_halves(plan, DNNB_F16), tile);                \
        else                                                         \
            loops(with_halves(plan, 0), tile);                       \
    } while (0)

/* The sweeps that kernels call. As one function with a choice in its plan, all their loops would be copied into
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

INLINE sweep_plan compact(sweep_plan plan, const row_tile *tile)
{
    plan.is_long = true;
    plan.takes_pairs = false;
    return with_halves(plan, CONVERTS_HALVES ? tile->halves : 0);
}

/* Those two in one copy of the loops, which asks for the type at each vector. For a term that is long, or seldom used.
 */
INLINE void sweep_compactly(const row_tile *tile, sweep_plan plan)
{
    sweep_either_way(compact(plan, tile), tile);
}

INLINE void sweep_rows_compactly(const row_tile *tile, sweep_plan plan)
{
    sweep_along(compact(plan, tile), tile);
}

/* For a plan with a next_term. */
INLINE void sweep_rows_in_one_pass(const row_tile *tile, sweep_plan plan)
{
    if (tile->across)
        FOR_TYPE_OF(tile, sweep_across_in_one_pass, plan);
    else
        FOR_TYPE_OF(tile, sweep_in_one_pass, plan);
}

static inline void narrow_totals(int64_t rows, const row_total *totals, real *values)
{
    for (int64_t r = 0; r < rows; r += LANES)
        vstore(values + r, vload_totals(totals + r));
}

/* Defines a term function, whose formula may use in, row and constants. */
#define TERM(name, formula)                                               \
    INLINE vec name(const vec *in, const vec *row, const void *constants) \
    {                                                                     \
        (void)row, (void)constants;                                       \
        return formula;                                                   \
    }

static inline vec first_input(const vec *in, const vec *row, const void *constants)
{
    (void)row, (void)constants;
    return in[0];
}

static inline vec product_term(const vec *in, const vec *row, const void *constants)
{
    (void)row, (void)constants;
    return in[0] * in[1];
}

#endif
