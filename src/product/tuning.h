/* The sizes and costs from which a product is planned, in one table with a row for each kind of CPU. The caches' own
   sizes come from the machine. To tune a row, run the matmul, half and int8 groups of the benchmark. */
#ifndef DNNB_PRODUCT_TUNING_H
#define DNNB_PRODUCT_TUNING_H

#include "kernels/microkernel.h"

/* The part of a cache that each block may take. The rest of L2 is for c, and for the next block of b. */
typedef struct {
    double b_in_l2, a_in_l2;
    /* a's micro-panel. Each block of terms costs an update of c, so it takes more where a narrow b leaves room in L2.
     */
    double least_a_in_l1, most_a_in_l1;
    double column_in_l1;    /* of b, for dots of so few columns that they read a once */
    double passing_b_in_l1; /* a b that is read in passes, but must be converted first */
    double slab_in_l2;      /* of all the team's L2 caches: what the threads' own packed blocks would take */
} cache_shares;

typedef struct {
    /* Past these a tile no longer packs measurably less, and its buffers would only grow. */
    int64_t tile_m, tile_n, tile_n_in_passes, buffered_tile_bytes;
    int64_t mc;
} largest_blocks;

/* A wide b against a few rows of a is read once, in passes of a few terms. */
typedef struct {
    int64_t most_rows;     /* with no more, packing b costs more than it saves */
    int64_t least_columns; /* shorter rows of b need no help from prefetching */
    /* The terms of a pass, for each MR rows of a, and at most. More rows of b at once overrun the CPU's prefetchers,
       and 32 evict each other if they are a power of two apart. */
    int64_t terms_per_tile, most_terms;
    int64_t passes_in_kc; /* with one, setting up the blocks takes a fifth of the time of a single row */
} pass_sizes;

/* They need only be right enough to rank a product's forms and tilings. */
typedef struct {
    double copy, transpose, gather; /* to pack a word that comes from L2 or L3 */
    double update;                  /* to start a vector of sums, and store it in c */
    double dot_end;                 /* to add up a vector's lanes and update one element of c */
    /* Lost on each row of c that two threads write side by side, as each one's prefetcher takes the other's lines. */
    double shared_row;
    double call;
} cycle_costs;

typedef struct {
    cache_shares shares;
    largest_blocks largest;
    pass_sizes passes;
    cycle_costs cycles;

    /* NC gives way to KC down to so many panels. That halves the updates of c, which gains up to 12% on long sums. */
    int64_t least_nc_panels;
    /* A tile with no more rows gains up to 25% from packing b in blocks that narrow. A taller one loses 1 to 6%. */
    int64_t most_rows_for_narrow_nc;

    /* The form and the tiles are chosen before KC, so they must guess it: the words between two updates of c, and the
       rows of an unpacked b that must stay in L2. */
    int64_t usual_kc, kc_of_unpacked_b;

    /* The most rows of a for which a b with contiguous rows is not packed: whatever its alignment, and if it is in
       whole cache lines that stay in L2. */
    int64_t most_rows_for_any_b, most_rows_for_aligned_b;

    /* Dots are tried up to so many columns, and so many vectors of columns. Beyond, outer products are faster. */
    int64_t most_dot_columns;
    double most_dot_vectors;
} product_tuning;

const product_tuning *dnnb_product_tuning(const microkernel *kernel);

#endif
