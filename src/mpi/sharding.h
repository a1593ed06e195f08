/* Global shapes, and the part of one that a process holds. */
#ifndef DNNB_MPI_SHARDING_H
#define DNNB_MPI_SHARDING_H

#include "grid.h"

struct dnnb_mpi_sharding {
    dnnb_desc_storage storage;
    dnnb_desc *whole; /* the global shape, which the core library has checked */
    int splits[DNNB_MAX_RANK];
    int64_t grains[DNNB_MAX_RANK]; /* 1 where a dimension is whole */
};

/* One dimension of a sharding. */
typedef struct {
    int64_t size, grain;
    int axis;
} extent;

typedef struct {
    int64_t dims[DNNB_MAX_RANK], offsets[DNNB_MAX_RANK];
} shard;

#define WHOLE_EXTENT(size) ((extent){size, 1, DNNB_MPI_WHOLE})
#define UNIT_EXTENT WHOLE_EXTENT(1)

static inline int rank_of(const dnnb_mpi_sharding *sharding)
{
    return dnnb_desc_rank(sharding->whole);
}

/* A dimension before the first broadcasts, as in NumPy. */
static inline extent extent_of(const dnnb_mpi_sharding *sharding, int dim)
{
    if (dim < 0)
        return UNIT_EXTENT;
    return (extent){dnnb_desc_dims(sharding->whole)[dim], sharding->grains[dim], sharding->splits[dim]};
}

static inline bool same_extent(extent a, extent b)
{
    return a.size == b.size && a.grain == b.grain && a.axis == b.axis;
}

static inline bool broadcasts(extent e)
{
    return same_extent(e, UNIT_EXTENT);
}

static inline axis_set axes_of_extent(extent e)
{
    return e.axis == DNNB_MPI_WHOLE ? 0 : 1U << e.axis;
}

/* The axes that split dimensions first to end - 1, and those that split any. */
axis_set dnnb_mpi_axes_between(const dnnb_mpi_sharding *sharding, int first, int end);

static inline axis_set axes_of(const dnnb_mpi_sharding *sharding)
{
    return dnnb_mpi_axes_between(sharding, 0, rank_of(sharding));
}

/* Such as "10, split over axis 0", valid to the end of the block. */
enum { EXTENT_BYTES = 96 };
#define EXTENT_TEXT(e) dnnb_mpi_extent_text((char[EXTENT_BYTES]){0}, e)
const char *dnnb_mpi_extent_text(char *text, extent e);

/* A process's part of an extent whose axis the grid has. */
range dnnb_mpi_range_of(const dnnb_mpi_grid *grid, extent e, int process);
dnnb_status dnnb_mpi_locate(const dnnb_mpi_grid *grid, const char *name, const dnnb_mpi_sharding *sharding, int process,
                            shard *out);

dnnb_status dnnb_mpi_assign(dnnb_mpi_sharding *sharding, int rank, const extent *extents);
dnnb_status dnnb_mpi_check_extents(const char *name, const dnnb_mpi_sharding *sharding, int rank,
                                   const extent *extents);
dnnb_status dnnb_mpi_check_alike(const char *name, const dnnb_mpi_sharding *sharding, const dnnb_mpi_sharding *model);

#endif
