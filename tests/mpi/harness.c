#include "harness.h"

#include <limits.h>

dnnb_mpi_grid *random_plane(void)
{
    dnnb_mpi_grid *grid = planes[one_in(2) ? 0 : random_int(0, PLANES - 1)];
    CHECK_OK(dnnb_mpi_grid_set_message_limit(grid, one_in(4) ? random_int(20, 90) : INT_MAX));
    return grid;
}

void random_splits(int count, int *splits)
{
    int order[DNNB_MAX_RANK];
    random_order(count, order);
    const int first_axis = one_in(2);
    for (int i = 0; i < count; i++)
        splits[order[i]] = i < 2 && !one_in(6) ? i ^ first_axis : WHOLE;
}

static void finish_sharding(void *slot)
{
    dnnb_mpi_sharding_destroy(*(dnnb_mpi_sharding **)slot);
}

dnnb_mpi_sharding *sharding_new(tensor_shape shape, const int *splits, const int64_t *grains)
{
    dnnb_mpi_sharding **slot = scratch_new(sizeof(dnnb_mpi_sharding *), finish_sharding);
    CHECK_OK(dnnb_mpi_sharding_create(slot, shape.rank, shape.dims, splits, grains));
    return *slot;
}

sharded shard_of(const dnnb_mpi_grid *grid, const tensor *whole, const dnnb_mpi_sharding *sharding, int layouts)
{
    tensor_shape shape = whole->shape;
    int64_t offsets[DNNB_MAX_RANK];
    CHECK_OK(dnnb_mpi_shard_shape(grid, sharding, process, shape.dims, offsets));

    /* Processes draw different amounts here, so they meet again at a common seed. */
    const uint64_t seed = (uint64_t)random_int(0, INT_MAX);
    random_seed(seed + 1 + (uint64_t)process);
    tensor *local = tensor_new(whole->name, whole->type, shape, one_in(2) ? PACKED : random_layout(layouts));
    random_seed(seed);

    int64_t *places = SCRATCH(int64_t, local->count);
    for (int64_t i = 0; i < local->count; i++) {
        int64_t rest = i, step = 1;
        for (int d = shape.rank - 1; d >= 0; d--) {
            places[i] += (offsets[d] + rest % shape.dims[d]) * step;
            rest /= shape.dims[d];
            step *= whole->shape.dims[d];
        }
        tensor_set(local, i, tensor_get(whole, places[i]));
    }
    return (sharded){sharding, local, places};
}

sharded filled(const char *name, tensor_shape shape, const int *splits, double value)
{
    const tensor *whole = tensor_fill(tensor_new(name, DNNB_F32, shape, PACKED), value);
    return shard_of(line, whole, sharding_new(shape, splits, NULL), PACKED);
}

dnnb_mpi_input in(sharded t)
{
    return t.local ? dnnb_mpi_in(t.sharding, t.local->desc, t.local->data) : DNNB_MPI_NO_INPUT;
}

dnnb_mpi_output out(sharded t)
{
    return t.local ? dnnb_mpi_out(t.sharding, t.local->desc, t.local->data) : DNNB_MPI_NO_OUTPUT;
}

tensor *widened(const tensor *t)
{
    return t ? tensor_of(t->name, DNNB_F64, t->shape, (int)t->count, tensor_values(t)) : NULL;
}

void check_shard(sharded t, const estimate *expected)
{
    estimate *mine = SCRATCH(estimate, t.local->count);
    for (int64_t i = 0; i < t.local->count; i++)
        mine[i] = expected[t.places[i]];
    check_tensor(t.local, mine);
}
