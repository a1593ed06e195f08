/* Sums across processes, in messages of a bounded length. */
#ifndef DNNB_MPI_REDUCTION_H
#define DNNB_MPI_REDUCTION_H

#include "collective.h"

/* Combines f32 or f64 values in place, among the processes that differ only along these long axes, if any. */
void dnnb_mpi_all_reduce(collective *call, axis_set axes, MPI_Op op, dnnb_dtype type, int64_t count, void *values);

/* An output to which each of several processes contributes a term. A process writes its own, with any alpha and with
   term_beta, to `term`. That is the output itself if it has no other terms or can be sent as it is. */
typedef struct {
    dnnb_output term;
    double term_beta;

    dnnb_output output;
    double alpha, beta; /* alpha is 1, unless the caller would rather scale the sum than its term */
    axis_set axes;
    int64_t sent; /* elements */
    MPI_Request request;
} reduction;

/* Takes the grid's buffer and descriptor numbered `which`. An absent output gives a reduction that does nothing. */
dnnb_status dnnb_mpi_prepare_reduction(dnnb_mpi_grid *grid, int which, axis_set axes, dnnb_dtype work,
                                       dnnb_output output, double beta, reduction *sum);

/* Adds the terms and writes the output. */
void dnnb_mpi_reduce(collective *call, reduction *sum);

/* The same in the background: advance starts or continues it and does not wait, and finish does. One is under way at a
   time, so that all processes send their pieces in the same order. */
void dnnb_mpi_advance_reduction(collective *call, reduction *sum);
void dnnb_mpi_finish_reduction(collective *call, reduction *sum);

#endif
