/* How dnnb's own product is cut up. Each task owns a tile of c and shares nothing, so threads never wait for each
   other:

       for each block of k                    a's block is used where it lies, or staged once
           for each block of columns          b's block is packed into panels that fill 3/8 of L2
               for each strip of rows         the microkernel; after the last block of k the strip is delivered */
#ifndef DNNB_PRODUCT_PLAN_H
#define DNNB_PRODUCT_PLAN_H

#include "primitives/product/product.h"

typedef struct {
    const product *problem;
    const kernel_table *kernels;
    bool swapped; /* computes c' = b' * a'; all that follows is in those terms */
    bool dots;    /* by multiply_dots */
    bool pairs;   /* IN_PAIRS */
    bool stage_a, stage_b, stage_c;
    int64_t m, n, k;

    int64_t tile_m, tile_n, tiles_m, tiles_n;
    int64_t parts; /* of k, for different threads, whose sums are added afterwards */
    int64_t block_k, block_n, strip_m;

    int team;
    int64_t units, tasks; /* a unit is one part of one tile of one batch; a task is some consecutive units */
} product_plan;

void dnnb_plan_product(const dnnb_stream *stream, const product *problem, product_plan *plan);

/* Finishes a window of c from its whole sums, which are c itself unless the plan stages it. Floating-point sums have
   alpha in them already. */
void dnnb_deliver(const product_plan *plan, int64_t batch, matrix c, window place, patch sums);

#endif
