/* How dnnb's own product is cut up. Each task owns a tile of c and shares nothing, so threads never wait for each
   other. Within a tile the loops are those of GotoBLAS and BLIS:

       for each KC terms of the sum
           for each NC columns               pack b's KC x NC block into panels of NR columns     stays in L2
               for each MC rows              pack a's MC x KC block, unless it is used in place   passes through L2
                   for each MR rows          a's MR x KC micro-panel                              stays in L1
                       for each NR columns   the microkernel sums an MR x NR tile of c            in registers
                   after the last terms, write the MC x NC block back

   Two forms suit thin products. With dots, b's few columns are packed as rows, and the kernel takes each element of c
   as a dot product. With a streamed b, nothing is packed: KC is a few terms, and NC is the whole tile.

   blocked.c deals out the tiles, tile.c has the outer three loops, and kernels/loops/multiply.h the inner two. */
#ifndef DNNB_PRODUCT_PLAN_H
#define DNNB_PRODUCT_PLAN_H

#include "primitives/product/product.h"

typedef struct {
    const product *problem;
    const kernel_table *kernels;
    int64_t terms_per_word; /* of the work type: 2 in IN_INT8, and otherwise 1 */

    /* The form. */
    bool swapped;        /* computes c' = b' * a'; all that follows is in those terms */
    bool dots;           /* vectors run along the sum, in multiply_dots, as b is too narrow to fill them */
    bool pack_a, pack_b; /* or else the kernel reads the operand where it lies */
    bool buffer_c;       /* or else it sums in c itself */
    int64_t m, n, k;

    /* Between threads. */
    int64_t tile_m, tile_n, tiles_m, tiles_n;
    int64_t parts; /* of k, whose sums are added afterwards */
    int team;
    int64_t units, tasks; /* a unit is one part of one tile of one batch; a task is some consecutive units */

    /* For the caches. */
    int64_t kc, nc, mc;
} product_plan;

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan);

/* The first step of that: chooses the form, for a plan that has its problem, kernels and k. */
void dnnb_choose_form(product_plan *plan);

/* Whether b is read where it lies, a few of its rows at a time, past an a with too few rows to repay packing it. */
bool dnnb_streams_b(const product_plan *plan);

/* Cycles to pack a contiguous element that comes from L2 or L3, measured on Zen 3. */
static const double COPY_CYCLES = 0.25;

/* Multiply-adds in a cycle: a core has two vector multipliers. */
static inline double peak_rate(const kernel_table *kernels)
{
    return (double)(2 * kernels->lanes);
}

/* Finishes a window of c from its whole sums, which are c itself unless the plan buffers it. Floating-point sums have
   alpha in them already. */
void dnnb_write_back(const product_plan *plan, int64_t batch, matrix c, window place, strided_block sums);

#endif
