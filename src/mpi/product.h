/* How the dimensions of a sharded product line up. */
#ifndef DNNB_MPI_PRODUCT_H
#define DNNB_MPI_PRODUCT_H

#include "sharding.h"

enum { A, B, FACTORS };
enum { NO_DIM = -1 };

typedef struct {
    dnnb_matmul_options options;
    axis_set contracted; /* the axis, if any, that splits the sum */

    int rank, batch_rank; /* of c */
    extent extents[DNNB_MAX_RANK];
    /* Where each dimension of c comes from in a factor: the first of several, if they are flattened. */
    int source[FACTORS][DNNB_MAX_RANK];
} product;

dnnb_status dnnb_mpi_plan_product(const dnnb_matmul_options *options, const dnnb_mpi_sharding *a,
                                  const dnnb_mpi_sharding *b, product *plan);

#endif
