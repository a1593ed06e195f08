/* The grid: its communicators, and the memory that calls reuse. */
#ifndef DNNB_MPI_GRID_H
#define DNNB_MPI_GRID_H

#include <dnnb/mpi.h>
#include <inttypes.h>

#include "support/arithmetic.h"
#include "support/options.h"

/* A bit for each axis of the grid. */
typedef unsigned axis_set;

enum { AXIS_SETS = 1 << DNNB_MPI_MAX_AXES };

/* A call numbers the buffers and descriptors that it uses. The first two are for its sums or its rows' measures, and
   the others for the regions of a stencil. */
enum { BUFFERS = 8, SPARE_DESCS = 8 };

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
    int64_t averagers; /* how many it has made */

    buffer buffers[BUFFERS];
    dnnb_desc_storage descs[SPARE_DESCS];
};

/* It is invalid until a call sets it. */
static inline dnnb_desc *spare_desc(dnnb_mpi_grid *grid, int which)
{
    return (dnnb_desc *)&grid->descs[which];
}

/* Between MPI_Init and MPI_Finalize. */
bool dnnb_mpi_is_running(void);

/* The result of a call to MPI, as a status. */
dnnb_status dnnb_mpi_status_of(const char *function, int code);

int dnnb_mpi_coordinate(const dnnb_mpi_grid *grid, int process, int axis);
/* A number that this process shares with those that differ from it only along these axes. */
int dnnb_mpi_group_along(const dnnb_mpi_grid *grid, axis_set axes);

/* Makes one of the grid's buffers hold count elements. Its old contents are lost. */
dnnb_status dnnb_mpi_reserve(dnnb_mpi_grid *grid, int which, int64_t count, size_t dtype_bytes, void **data);

/* Memory for free to release. */
dnnb_status dnnb_mpi_allocate(size_t bytes, const char *purpose, void **memory);

#endif
