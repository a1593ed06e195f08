/* Halos: the parts of x that a process's windows span but others hold. A halo may come from any number of processes, so
   a shard may be thinner than it, or empty. The values go to the processes that need them, and gradients come back. */
#ifndef DNNB_MPI_HALO_H
#define DNNB_MPI_HALO_H

#include "region.h"

/* What another process has of this one's halo, and what it needs of this one's shard. Either may be empty. */
typedef struct {
    int process;
    box theirs, mine;
} neighbour;

typedef struct {
    neighbour *all;
    int count;
} neighbours;

/* The messages of one direction. Each box is packed in row-major order, whatever the layouts at its two ends. */
typedef struct {
    neighbours with;
    bool is_gradient;      /* and so goes from theirs to mine */
    region *theirs, *mine; /* for each neighbour */
    MPI_Request *requests;
    int64_t request_count, done;
} halo_exchange;

/* Takes the grid's buffer numbered `which`. */
dnnb_status dnnb_mpi_prepare_exchange(dnnb_mpi_grid *grid, int which, neighbours with, dnnb_dtype type,
                                      bool is_gradient, halo_exchange *out);

/* Each of these does nothing for an exchange that is all zeros. Only the last waits. */
void dnnb_mpi_start_exchange(collective *call, halo_exchange *exchange);
void dnnb_mpi_advance_exchange(collective *call, halo_exchange *exchange);
void dnnb_mpi_finish_exchange(collective *call, halo_exchange *exchange);

#endif
