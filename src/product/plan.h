/* How dnnb's own product is cut up. Each task owns a tile of c, so threads never wait for each other. Within a tile the
   loops are those of GotoBLAS and BLIS:

       for each KC terms of the sum
           for each NC columns               pack b's KC x NC block into panels of NR columns     stays in L2
               for each MC rows              pack a's MC x KC block, unless it is used in place   passes through L2
                   for each MR rows          a's MR x KC micro-panel                              stays in L1
                       for each NR columns   the microkernel sums an MR x NR tile of c            in registers
                   after the last terms, write the MC x NC block back

   Two forms suit thin products. With dots, b's few columns are packed as rows, and the kernel takes each element of c
   as a dot product. Against a few rows of a, a wide b is read once, in passes of a few terms.

   Where many tiles would each pack the same rows of a or columns of b, the team shares them. The sum is then cut into
   slabs. For each slab, the whole team packs it, meets, and runs its tiles through it.

   blocked.c deals out the tiles and tile.c has the outer three loops. block.c hands the inner two, the macrokernel, to
   kernels/loops/multiply.h. */
#ifndef DNNB_PRODUCT_PLAN_H
#define DNNB_PRODUCT_PLAN_H

#include "product/product.h"
#include "product/tuning.h"

typedef struct {
    const product *problem;
    const microkernel *microkernel;
    const kernel_table *kernels; /* of its sums */
    const product_tuning *tuning;

    /* The form. */
    bool swapped;        /* computes c' = b' * a'; all that follows is in those terms */
    bool dots;           /* vectors run along the sum, in multiply_dots, as b is too narrow to fill them */
    bool pack_a, pack_b; /* or else the kernel reads the operand where it lies */
    bool buffer_c;       /* or else it sums in c itself */
    int64_t m, n, k;

    /* Where the microkernel's sums could overflow and must not, each span of terms is added to totals in f64. */
    bool widens;
    int64_t span;

    /* Between threads. */
    int64_t tile_m, tile_n, tiles_m, tiles_n;
    int64_t parts; /* of k, whose sums are added afterwards */
    int team;
    int64_t units, tasks; /* a unit is one part of one tile of one batch; a task is some consecutive units */
    bool shares_a, shares_b;
    int64_t slab, slabs; /* the terms of a part that are packed at once, and how many times; 1 if nothing is shared */

    /* For the caches. */
    int64_t kc, nc, mc;
    int64_t pass_terms; /* 0, or if b is read in passes and is not packed, the terms of each */
} product_plan;

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan);

/* The first step of that: chooses the form and the microkernel, for a plan that has its problem and k. */
void dnnb_choose_form(product_plan *plan, dnnb_math math);

/* Whether b is read once, a few of its rows at a time, past an a with too few rows to repay blocks. */
bool dnnb_reads_b_in_passes(const product_plan *plan);

static inline operand_role role_of_b(const product_plan *plan)
{
    return plan->dots ? B_OF_DOTS : B_OF_OUTER_PRODUCTS;
}

/* The factors of one batch, in the plan's form. */
typedef struct {
    operand a, b;
    matrix c;
} planned_factors;

static inline planned_factors operands_of(const product_plan *plan, int64_t batch)
{
    const factors of = factors_of(plan->problem, batch, plan->swapped);
    return (planned_factors){.a = operand_for(plan->microkernel, plan->dots ? A_OF_DOTS : A_OF_OUTER_PRODUCTS, of.a),
                             .b = operand_for(plan->microkernel, role_of_b(plan), transposed(of.b)),
                             .c = of.c};
}

/* Whether each tile packs the operand for itself. */
static inline bool packs_own_a(const product_plan *plan)
{
    return plan->pack_a && !plan->shares_a;
}

static inline bool packs_own_b(const product_plan *plan)
{
    return plan->pack_b && !plan->shares_b;
}

static inline bool shares_any(const product_plan *plan)
{
    return plan->shares_a || plan->shares_b;
}

/* The most columns in any block. A few that are left at a tile's end join the block before, since their own pass over a
   cost 6% of a product 200 wide. */
static inline int64_t widest_nc(const product_plan *plan)
{
    enum { MAX_LEFTOVER_COLUMNS = 15 };
    return min(plan->tile_n, plan->nc + MAX_LEFTOVER_COLUMNS);
}

/* Whether a tile's sums wait in the workspace for another part or another slab. */
static inline bool sums_outlive_task(const product_plan *plan)
{
    return plan->parts > 1 || (plan->slabs > 1 && plan->buffer_c);
}

static inline range terms_of_part(const product_plan *plan, int64_t part)
{
    const range all = plan->problem->terms;
    if (plan->parts == 1)
        return all;
    const int64_t unit = term_unit(plan->microkernel);
    const range units = share(ceil_div(plan->k, unit), plan->parts, part);
    return (range){all.begin + units.begin * unit, min(all.begin + units.end * unit, all.end)};
}

/* The most terms in a part. */
static inline int64_t longest_part(const product_plan *plan)
{
    if (plan->parts == 1)
        return plan->k;
    return min(align_up(ceil_div(plan->k, plan->parts), term_unit(plan->microkernel)), plan->k);
}

/* Finishes a window of c from its whole sums, which are c itself unless the plan buffers it. The sums of a
   floating-point microkernel have alpha in them already. */
void dnnb_write_back(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums);

#endif
