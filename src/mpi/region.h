/* Boxes of a sharded image, and the memory that holds one. Coordinates are the whole tensor's. */
#ifndef DNNB_MPI_REGION_H
#define DNNB_MPI_REGION_H

#include "arguments.h"

enum { SAMPLE, CHANNEL, SPACE, MAX_IMAGE_RANK = SPACE + DNNB_MAX_SPATIAL_RANK };

typedef struct {
    int rank;
    range along[MAX_IMAGE_RANK];
} box;

/* With no type, it stands for an absent tensor. */
typedef struct {
    dnnb_dtype type;
    box holds;
    int64_t strides[MAX_IMAGE_RANK];
    char *data;
} region;

/* The grid's descriptors and buffers from these on are for regions. Those before are left to reductions. */
enum { FIRST_VIEW = 2, FIRST_REGION_BUFFER = 2 };

int64_t dnnb_mpi_box_elements(const box *of);
box dnnb_mpi_overlap(const box *a, const box *b);
/* The sharding fits the grid. */
box dnnb_mpi_box_of(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, int process);

region dnnb_mpi_region_of(const dnnb_mpi_grid *grid, dnnb_mpi_input tensor);
region dnnb_mpi_packed_region(dnnb_dtype type, box holds, bool is_channels_last, void *data);

static inline bool has_channels_last(const region *of)
{
    return length(of->holds.along[CHANNEL]) > 1 && magnitude(of->strides[CHANNEL]) == 1;
}

/* A box that the region holds, as a tensor for the core library. It lasts until that one of the grid's views is taken
 * again. */
dnnb_output dnnb_mpi_view(collective *call, int view, const region *of, const box *part);

/* to = from + beta * to, where both have elements. */
void dnnb_mpi_copy_overlap(collective *call, const region *from, const region *to, double beta);
/* An absent tensor is left alone. */
void dnnb_mpi_clear(collective *call, dnnb_output tensor);

#endif
