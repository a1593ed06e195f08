/* The frame for convolution and pooling, whose outputs each depend on a window of x. A process computes its own shard
   of y:

       +---------------------+      the interior's windows lie in its own shard of x, and are read where they lie
       |        slab         |      a slab's windows are put together from that shard and the halos
       +----+-----------+----+
       |slab| interior  |slab|      forward     send halos | interior      | slabs
       +----+-----------+----+      backward    send halos | half of that  | slabs | send their dx back | the other half
       |        slab         |
       +---------------------+ */
#ifndef DNNB_MPI_STENCIL_H
#define DNNB_MPI_STENCIL_H

#include "halo.h"

/* A box of y, and the box of x that its windows span. */
typedef struct {
    box outputs, inputs;
    dnnb_input x;
    dnnb_output dx;
    double beta_dx;
} stencil_piece;

typedef struct stencil stencil;

struct stencil {
    dnnb_mpi_input x;
    const dnnb_mpi_sharding *y;
    bool reads_x;
    dnnb_mpi_output dx;
    double beta_dx;
    dnnb_dtype work;

    /* For a dimension of space, counted from 0, and at least one output. Neither end falls as the outputs' ends rise.
     */
    range (*reach)(const stencil *self, int dim, range outputs);
    /* Its own views are numbered from FIRST_OWN_VIEW. */
    void (*compute)(collective *call, const stencil *self, const stencil_piece *piece);
    void *context;

    /* The rest is the frame's. Without axes there is one piece, the whole shard, even if that is empty. */
    axis_set axes; /* the long axes that split space */
    box outputs, interior;
    region own_x, own_dx, sums; /* sums of dx, unless that can hold them */
    halo_exchange values, gradients;
    void *slab_x, *slab_dx;
};

enum { X_VIEW, DX_VIEW, FIRST_OWN_VIEW };

/* The extents of a y of these dims: x's splits, and in space a grain of 1. */
void dnnb_mpi_stencil_extents(const dnnb_mpi_sharding *x, const int64_t *dims, extent *extents);
/* y's space may have grains of its own. */
dnnb_status dnnb_mpi_check_stencil_output(const char *name, const dnnb_mpi_sharding *y, int rank, extent *extents);

dnnb_status dnnb_mpi_prepare_stencil(dnnb_mpi_grid *grid, stencil *job);
void dnnb_mpi_run_stencil(collective *call, stencil *job);

#endif
