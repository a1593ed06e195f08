/* A peak and a sum for each row of a shard, where the rows are split between processes. */
#ifndef DNNB_MPI_ROW_MEASURES_H
#define DNNB_MPI_ROW_MEASURES_H

#include "arguments.h"

typedef struct {
    axis_set axes; /* the long axes that split a row. Without any, nothing below is set. */
    int64_t rows;
    dnnb_output peak, sum;
    double *own_peaks;
} row_measures;

/* For rows that run along dimensions first to end - 1. Takes the grid's buffer and descriptor numbered 1. */
dnnb_status dnnb_mpi_prepare_measures(dnnb_mpi_grid *grid, dnnb_mpi_input tensor, int first, int end,
                                      row_measures *out);

/* Turns the parts' measures, from dnnb_softmax_measure, into the whole rows'. */
void dnnb_mpi_merge_exponentials(collective *call, const row_measures *of, double scale);

#endif
