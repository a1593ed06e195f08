#include "arguments.h"

#include <string.h>

dnnb_dtype dnnb_mpi_work_type(int count, const dnnb_desc *const *descs)
{
    for (int i = 0; i < count; i++)
        if (dnnb_desc_type(descs[i]) == DNNB_F64)
            return DNNB_F64;
    return DNNB_F32;
}

dnnb_status dnnb_mpi_empty_tensor(dnnb_mpi_grid *grid, int rank, dnnb_output *empty)
{
    static const int64_t zeros[DNNB_MAX_RANK];
    *empty = dnnb_out(spare_desc(grid, 0), NULL);
    return dnnb_desc_set(spare_desc(grid, 0), DNNB_F32, rank, zeros, NULL);
}

static void add_facts(collective *call, const char *name, const dnnb_mpi_sharding *sharding)
{
    dnnb_mpi_add_fact(call, (fact){.name = "the rank", .owner = name}, rank_of(sharding));
    for (int dim = 0; dim < rank_of(sharding); dim++) {
        const extent e = extent_of(sharding, dim);
        dnnb_mpi_add_fact(call, (fact){"dimension", name, dim, .indexed = true}, e.size);
        dnnb_mpi_add_fact(call, (fact){"the split of dimension", name, dim, .indexed = true}, e.axis);
        dnnb_mpi_add_fact(call, (fact){"the grain of dimension", name, dim, .indexed = true}, e.grain);
    }
}

static dnnb_status check_shard_shape(const dnnb_mpi_grid *grid, const char *name, dnnb_mpi_input tensor)
{
    const int rank = rank_of(tensor.sharding), given_rank = dnnb_desc_rank(tensor.desc);
    const int64_t *given = dnnb_desc_dims(tensor.desc);
    shard mine;
    TRY(dnnb_mpi_locate(grid, name, tensor.sharding, grid->process, &mine));
    if (given_rank == rank && memcmp(given, mine.dims, (size_t)rank * sizeof *given) == 0)
        return DNNB_OK;
    return FAIL(DNNB_BAD_SHAPE, "%s.desc is %s, but this shard of %s must be %s", name, LIST(given_rank, given),
                LIST(rank, dnnb_desc_dims(tensor.sharding->whole)), LIST(rank, mine.dims));
}

static bool touches_memory(const argument *given)
{
    return dnnb_desc_elements(given->tensor.desc) > 0 && !(given->use & UNREAD);
}

static dnnb_status check_memory(const collective *call, const argument *given)
{
    const dnnb_desc *desc = given->tensor.desc;
    const void *data = given->tensor.data;
    const int rank = dnnb_desc_rank(desc);
    const int64_t *dims = dnnb_desc_dims(desc), *strides = dnnb_desc_strides(desc);
    if (!data && !call->is_dry_run)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.data is NULL, but its shard is %s", given->name, LIST(rank, dims));
    if ((uintptr_t)data % dnnb_dtype_size(dnnb_desc_type(desc)) != 0)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.data is %p, which is not aligned for %s", given->name, data,
                    dnnb_dtype_name(dnnb_desc_type(desc)));
    for (int dim = 0; dim < rank && given->use & WRITTEN; dim++)
        if (dims[dim] > 1 && strides[dim] == 0)
            return FAIL(DNNB_BAD_LAYOUT, "%s is %s with strides %s, so its elements overlap", given->name,
                        LIST(rank, dims), LIST(rank, strides));
    return DNNB_OK;
}

static dnnb_status check_alone(collective *call, const argument *given)
{
    const char *name = given->name;
    const dnnb_dtype type = dnnb_desc_type(given->tensor.desc);
    dnnb_mpi_add_fact(call, (fact){.name = name, .is_type = true}, type);
    if (!given->tensor.desc && given->tensor.data)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.desc is NULL, but %s.data is %p; an absent tensor has neither", name, name,
                    given->tensor.data);
    if (!given->tensor.desc)
        return given->use & OPTIONAL ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s.desc is NULL", name);
    const dnnb_status validity = dnnb_desc_status(given->tensor.desc);
    if (validity != DNNB_OK)
        return FAIL(validity, "%s: %s", name, dnnb_last_error());
    if (!given->tensor.sharding)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.sharding is NULL", name);
    if (given->use & INDICES ? type != DNNB_S32 && type != DNNB_S64 : !is_floating(type))
        return FAIL(DNNB_BAD_TYPE, "%s is %s, but must be %s", name, dnnb_dtype_name(type),
                    given->use & INDICES ? "s32 or s64" : "floating point");
    add_facts(call, name, given->tensor.sharding);
    TRY(check_shard_shape(call->grid, name, given->tensor));
    return touches_memory(given) ? check_memory(call, given) : DNNB_OK;
}

static dnnb_status check_apart(const argument *output, const argument *other)
{
    const void *data = output->tensor.data;
    if (!data || data != other->tensor.data || !touches_memory(output) || !touches_memory(other))
        return DNNB_OK;
    const bool may_be_same = output->use & IN_PLACE && !(other->use & WRITTEN);
    if (may_be_same && dnnb_desc_equal(output->tensor.desc, other->tensor.desc))
        return DNNB_OK;
    return FAIL(DNNB_BAD_LAYOUT, "%s at %p overlaps %s%s", output->name, data, other->name,
                may_be_same ? "; in place needs the same pointer, type, shape and strides" : "");
}

dnnb_status dnnb_mpi_check_arguments(collective *call, size_t count, const argument *arguments)
{
    for (size_t i = 0; i < count; i++)
        TRY(check_alone(call, &arguments[i]));
    for (size_t i = 0; i < count; i++)
        for (size_t other = 0; other < count && arguments[i].use & WRITTEN; other++)
            if (other != i && !(arguments[i].use & arguments[other].use & IN_TURN))
                TRY(check_apart(&arguments[i], &arguments[other]));
    return DNNB_OK;
}

/* The first dimension from this one on that is not a whole 1, or the rank. */
static int skip_ones(int dim, int rank, const extent *extents)
{
    while (dim < rank && broadcasts(extents[dim]))
        dim++;
    return dim;
}

dnnb_status dnnb_mpi_check_extents_but_for_ones(const char *name, const dnnb_mpi_sharding *sharding, int rank,
                                                const extent *extents)
{
    const int given_rank = rank_of(sharding);
    extent given[DNNB_MAX_RANK];
    for (int dim = 0; dim < given_rank; dim++)
        given[dim] = extent_of(sharding, dim);
    int at = skip_ones(0, given_rank, given), wanted = skip_ones(0, rank, extents);
    while (at < given_rank && wanted < rank && given[at].size == extents[wanted].size) {
        if (!same_extent(given[at], extents[wanted]))
            return FAIL(DNNB_BAD_SHAPE, "dimension %d of %s is %s, but must be %s", at, name, EXTENT_TEXT(given[at]),
                        EXTENT_TEXT(extents[wanted]));
        at = skip_ones(at + 1, given_rank, given);
        wanted = skip_ones(wanted + 1, rank, extents);
    }
    if (at == given_rank && wanted == rank)
        return DNNB_OK;
    if (given_rank == rank)
        return dnnb_mpi_check_extents(name, sharding, rank, extents);
    int64_t dims[DNNB_MAX_RANK] = {0};
    for (int dim = 0; dim < rank; dim++)
        dims[dim] = extents[dim].size;
    return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must be %s, and any other dimension a whole 1", name,
                LIST(given_rank, dnnb_desc_dims(sharding->whole)), LIST(rank, dims));
}
