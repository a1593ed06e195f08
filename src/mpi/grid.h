/* The grid: its communicators, and the memory that calls reuse. */
#ifndef DNNB_MPI_GRID_H
#define DNNB_MPI_GRID_H

#include "error.h"

/* A bit for each axis of the grid. */
typedef unsigned axis_set;

enum { AXIS_SETS = 1 << DNNB_MPI_MAX_AXES, BUFFERS = 3, SPARE_DESCS = 6 };

typedef struct {
    void *data;
    size_t bytes;
} buffer;

struct dnnb_mpi_grid {
    MPI_Comm all;
    /* For each set of axes that are longer than 1, the processes that differ from this one only along those. */
    MPI_Comm along[AXIS_SETS];
    axis_set long_axes;
    int axes, sizes[DNNB_MPI_MAX_AXES];
    int processes, process;
    int64_t message_limit;

    buffer buffers[BUFFERS];
    dnnb_desc *descs[SPARE_DESCS];
};

int dnnb_mpi_coordinate(const dnnb_mpi_grid *grid, int process, int axis);

/* Makes one of the grid's buffers hold count elements. Its old contents are lost. */
dnnb_status dnnb_mpi_reserve(dnnb_mpi_grid *grid, int which, int64_t count, size_t dtype_bytes, void **data);

/* Memory for free to release. */
dnnb_status dnnb_mpi_allocate(size_t bytes, const char *purpose, void **memory);

#endif
