#include "region.h"

/* The last two views are for copies. */
enum { FROM_VIEW = SPARE_DESCS - FIRST_VIEW - 2, TO_VIEW };

int64_t dnnb_mpi_box_elements(const box *of)
{
    int64_t elements = 1;
    for (int dim = 0; dim < of->rank; dim++)
        elements *= length(of->along[dim]);
    return elements;
}

box dnnb_mpi_overlap(const box *a, const box *b)
{
    box both = {.rank = a->rank};
    for (int dim = 0; dim < a->rank; dim++) {
        const int64_t begin = max(a->along[dim].begin, b->along[dim].begin);
        both.along[dim] = (range){begin, max(min(a->along[dim].end, b->along[dim].end), begin)};
    }
    return both;
}

box dnnb_mpi_box_of(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, int process)
{
    box found = {.rank = rank_of(sharding)};
    for (int dim = 0; dim < found.rank; dim++)
        found.along[dim] = dnnb_mpi_range_of(grid, extent_of(sharding, dim), process);
    return found;
}

region dnnb_mpi_region_of(const dnnb_mpi_grid *grid, dnnb_mpi_input tensor)
{
    if (!tensor.desc)
        return (region){0};
    region found = {.type = dnnb_desc_type(tensor.desc),
                    .holds = dnnb_mpi_box_of(grid, tensor.sharding, grid->process),
                    .data = (char *)tensor.data};
    for (int dim = 0; dim < found.holds.rank; dim++)
        found.strides[dim] = dnnb_desc_strides(tensor.desc)[dim];
    return found;
}

region dnnb_mpi_packed_region(dnnb_dtype type, box holds, bool is_channels_last, void *data)
{
    region packed = {.type = type, .holds = holds, .strides[CHANNEL] = 1, .data = data};
    int64_t step = is_channels_last ? length(holds.along[CHANNEL]) : 1;
    for (int dim = holds.rank - 1; dim >= 0; dim--)
        if (dim != CHANNEL || !is_channels_last) {
            packed.strides[dim] = step;
            step *= length(holds.along[dim]);
        }
    return packed;
}

dnnb_output dnnb_mpi_view(collective *call, int view, const region *of, const box *part)
{
    if (!of->type)
        return DNNB_NO_OUTPUT;
    const bool has_data = of->data && dnnb_mpi_box_elements(part) > 0;
    int64_t dims[MAX_IMAGE_RANK], offset = 0;
    for (int dim = 0; dim < part->rank; dim++) {
        dims[dim] = length(part->along[dim]);
        offset += has_data ? (part->along[dim].begin - of->holds.along[dim].begin) * of->strides[dim] : 0;
    }
    dnnb_desc *desc = spare_desc(call->grid, FIRST_VIEW + view);
    STEP(call, dnnb_desc_set(desc, of->type, part->rank, dims, of->strides));
    return dnnb_out(desc, has_data ? of->data + offset * (int64_t)dnnb_dtype_size(of->type) : NULL);
}

void dnnb_mpi_copy_overlap(collective *call, const region *from, const region *to, double beta)
{
    const box both = dnnb_mpi_overlap(&from->holds, &to->holds);
    if (dnnb_mpi_box_elements(&both) == 0)
        return;
    const dnnb_output x = dnnb_mpi_view(call, FROM_VIEW, from, &both), y = dnnb_mpi_view(call, TO_VIEW, to, &both);
    STEP(call,
         dnnb_copy(call->stream, &(dnnb_copy_options){.size = sizeof(dnnb_copy_options), .alpha = 1, .beta = beta},
                   LOCAL_IN(x), y));
}

void dnnb_mpi_clear(collective *call, dnnb_output tensor)
{
    static const float zero = 0;
    dnnb_desc_storage storage;
    const dnnb_desc *scalar = dnnb_desc_init(&storage, DNNB_F32, 0, NULL, NULL);
    if (tensor.desc)
        STEP(call, dnnb_copy(call->stream, NULL, dnnb_in(scalar, &zero), tensor));
}
