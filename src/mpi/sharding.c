#include "sharding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

axis_set dnnb_mpi_axes_between(const dnnb_mpi_sharding *sharding, int first, int end)
{
    axis_set axes = 0;
    for (int dim = first; dim < end; dim++)
        axes |= axes_of_extent(extent_of(sharding, dim));
    return axes;
}

const char *dnnb_mpi_extent_text(char *text, extent e)
{
    if (e.axis == DNNB_MPI_WHOLE)
        (void)snprintf(text, EXTENT_BYTES, "%" PRId64 " (whole)", e.size);
    else if (e.grain == 1)
        (void)snprintf(text, EXTENT_BYTES, "%" PRId64 " (split over axis %d)", e.size, e.axis);
    else
        (void)snprintf(text, EXTENT_BYTES, "%" PRId64 " (split over axis %d in grains of %" PRId64 ")", e.size, e.axis,
                       e.grain);
    return text;
}

/* Where the shard at this place begins, when the extent is dealt to so many places. */
static int64_t boundary(extent e, int place, int places)
{
    const int64_t grains = e.size / e.grain + (e.size % e.grain != 0), longer = grains % places;
    const int64_t before = grains / places * place + (place < longer ? place : longer);
    return before < grains ? before * e.grain : e.size;
}

range dnnb_mpi_range_of(const dnnb_mpi_grid *grid, extent e, int process)
{
    if (e.axis == DNNB_MPI_WHOLE)
        return (range){0, e.size};
    const int place = dnnb_mpi_coordinate(grid, process, e.axis), places = grid->sizes[e.axis];
    return (range){boundary(e, place, places), boundary(e, place + 1, places)};
}

dnnb_status dnnb_mpi_locate(const dnnb_mpi_grid *grid, const char *name, const dnnb_mpi_sharding *sharding, int process,
                            shard *out)
{
    for (int dim = 0; dim < rank_of(sharding); dim++) {
        const extent e = extent_of(sharding, dim);
        if (e.axis >= grid->axes)
            return FAIL(DNNB_BAD_SHAPE, "dimension %d of %s is split over axis %d, but the grid's last axis is %d", dim,
                        name, e.axis, grid->axes - 1);
        const range part = dnnb_mpi_range_of(grid, e, process);
        out->offsets[dim] = part.begin;
        out->dims[dim] = length(part);
    }
    return DNNB_OK;
}

dnnb_status dnnb_mpi_check_extents(const char *name, const dnnb_mpi_sharding *sharding, int rank, const extent *extents)
{
    if (rank_of(sharding) != rank)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must have %d dimensions", name,
                    LIST(rank_of(sharding), dnnb_desc_dims(sharding->whole)), rank);
    for (int dim = 0; dim < rank; dim++)
        if (!same_extent(extent_of(sharding, dim), extents[dim]))
            return FAIL(DNNB_BAD_SHAPE, "dimension %d of %s is %s, but must be %s", dim, name,
                        EXTENT_TEXT(extent_of(sharding, dim)), EXTENT_TEXT(extents[dim]));
    return DNNB_OK;
}

dnnb_status dnnb_mpi_check_alike(const char *name, const dnnb_mpi_sharding *sharding, const dnnb_mpi_sharding *model)
{
    const int rank = rank_of(model);
    extent extents[DNNB_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        extents[dim] = extent_of(model, dim);
    return dnnb_mpi_check_extents(name, sharding, rank, extents);
}

dnnb_status dnnb_mpi_assign(dnnb_mpi_sharding *sharding, int rank, const extent *extents)
{
    int64_t dims[DNNB_MAX_RANK] = {0};
    for (int dim = 0; dim < rank; dim++)
        dims[dim] = extents[dim].size;
    TRY(dnnb_desc_set(sharding->whole, DNNB_F32, rank, dims, NULL));
    for (int dim = 0; dim < rank; dim++) {
        sharding->splits[dim] = extents[dim].axis;
        sharding->grains[dim] = extents[dim].axis == DNNB_MPI_WHOLE ? 1 : extents[dim].grain;
    }
    return DNNB_OK;
}

static dnnb_status set(dnnb_mpi_sharding *sharding, int rank, const int64_t *dims, const int *splits,
                       const int64_t *grains)
{
    REQUIRE_POINTER(sharding);
    if (rank < 0 || rank > DNNB_MAX_RANK)
        return FAIL(DNNB_BAD_SHAPE, "rank is %d, outside 0 to %d", rank, DNNB_MAX_RANK);
    extent extents[DNNB_MAX_RANK];
    axis_set taken = 0;
    for (int dim = 0; dim < rank; dim++) {
        REQUIRE_POINTER(dims);
        const extent e = {dims[dim], grains ? grains[dim] : 1, splits ? splits[dim] : DNNB_MPI_WHOLE};
        if (e.axis < DNNB_MPI_WHOLE || e.axis >= DNNB_MPI_MAX_AXES)
            return FAIL(DNNB_BAD_ARGUMENT, "splits[%d] is %d, but must be DNNB_MPI_WHOLE or an axis from 0 to %d", dim,
                        e.axis, DNNB_MPI_MAX_AXES - 1);
        if (e.grain < 1)
            return FAIL(DNNB_BAD_ARGUMENT, "grains[%d] is %" PRId64 ", but must be at least 1", dim, e.grain);
        if (taken & axes_of_extent(e))
            return FAIL(DNNB_BAD_ARGUMENT, "splits[%d] is %d, but that axis splits an earlier dimension", dim, e.axis);
        taken |= axes_of_extent(e);
        extents[dim] = e;
    }
    return dnnb_mpi_assign(sharding, rank, extents);
}

static dnnb_status create(dnnb_mpi_sharding **out, int rank, const int64_t *dims, const int *splits,
                          const int64_t *grains)
{
    void *memory = NULL;
    TRY(dnnb_mpi_allocate(sizeof **out, "a sharding", &memory));
    *out = memset(memory, 0, sizeof **out);
    (*out)->whole = dnnb_desc_init(&(*out)->storage, DNNB_F32, 0, NULL, NULL);
    return set(*out, rank, dims, splits, grains);
}

dnnb_status dnnb_mpi_sharding_create(dnnb_mpi_sharding **out, int rank, const int64_t *dims, const int *splits,
                                     const int64_t *grains)
{
    if (!out)
        return dnnb_set_last_error(DNNB_BAD_ARGUMENT, __func__, "out is NULL");
    *out = NULL;
    const dnnb_status status = create(out, rank, dims, splits, grains);
    if (status != DNNB_OK) {
        dnnb_mpi_sharding_destroy(*out);
        *out = NULL;
    }
    return dnnb_name_failure(__func__, status);
}

dnnb_status dnnb_mpi_sharding_set(dnnb_mpi_sharding *sharding, int rank, const int64_t *dims, const int *splits,
                                  const int64_t *grains)
{
    return dnnb_name_failure(__func__, set(sharding, rank, dims, splits, grains));
}

void dnnb_mpi_sharding_destroy(dnnb_mpi_sharding *sharding)
{
    free(sharding);
}

int dnnb_mpi_sharding_rank(const dnnb_mpi_sharding *sharding)
{
    return sharding ? rank_of(sharding) : 0;
}

const int64_t *dnnb_mpi_sharding_dims(const dnnb_mpi_sharding *sharding)
{
    return sharding ? dnnb_desc_dims(sharding->whole) : NULL;
}

const int *dnnb_mpi_sharding_splits(const dnnb_mpi_sharding *sharding)
{
    return sharding ? sharding->splits : NULL;
}

const int64_t *dnnb_mpi_sharding_grains(const dnnb_mpi_sharding *sharding)
{
    return sharding ? sharding->grains : NULL;
}

static dnnb_status shard_shape(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, int process, int64_t *dims,
                               int64_t *offsets)
{
    REQUIRE_POINTER(grid);
    REQUIRE_POINTER(sharding);
    if (process < 0 || process >= grid->processes)
        return FAIL(DNNB_BAD_ARGUMENT, "process is %d, outside 0 to %d", process, grid->processes - 1);
    shard found;
    TRY(dnnb_mpi_locate(grid, "sharding", sharding, process, &found));
    const size_t bytes = (size_t)rank_of(sharding) * sizeof(int64_t);
    if (dims)
        memcpy(dims, found.dims, bytes);
    if (offsets)
        memcpy(offsets, found.offsets, bytes);
    return DNNB_OK;
}

dnnb_status dnnb_mpi_shard_shape(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, int process,
                                 int64_t *dims, int64_t *offsets)
{
    return dnnb_name_failure(__func__, shard_shape(grid, sharding, process, dims, offsets));
}
