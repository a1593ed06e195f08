#include "descriptors/view.h"

static uint64_t sort_key(int64_t stride)
{
    return (stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride) - 1; /* 0 wraps round to the largest */
}

void dnnb_axes_sort(axis_list *axes, const int64_t *strides)
{
    for (int sorted = 1; sorted < axes->count; sorted++) {
        const uint8_t axis = axes->at[sorted];
        int i = sorted;
        for (; i > 0 && sort_key(strides[axes->at[i - 1]]) < sort_key(strides[axis]); i--)
            axes->at[i] = axes->at[i - 1];
        axes->at[i] = axis;
    }
}

/* Puts a loop around those of an index that is not empty. */
static inline void wrap_in(nest *index, loop next)
{
    loop *last = &index->loops[index->depth - 1];
    if (next.size == 1)
        return;
    if (index->size == 1)
        *last = next;
    else if (next.stride == last->size * last->stride)
        last->size *= next.size;
    else
        index->loops[index->depth++] = next;
    index->size *= next.size;
}

void dnnb_nest_init_several(nest *index, const axis_list *axes, const int64_t *dims, const int64_t *strides)
{
    nest_init_single(index, 1, 0);
    for (int i = axes->count - 1; i >= 0; i--) {
        const loop next = {dims[axes->at[i]], strides[axes->at[i]]};
        if (next.size == 0) {
            nest_init_single(index, 0, 0);
            return;
        }
        wrap_in(index, next);
    }
}

void dnnb_nest_join(nest *index, const nest *outer, const nest *inner)
{
    nest_init_single(index, 1, 0);
    for (int i = 0; i < inner->depth; i++)
        wrap_in(index, inner->loops[i]);
    for (int i = 0; i < outer->depth; i++)
        wrap_in(index, outer->loops[i]);
}

void dnnb_view_init_strided(view *out, dnnb_input tensor, const int64_t *dims, const int64_t *strides,
                            const grouping *groups)
{
    out->data = (void *)tensor.data;
    out->type = tensor.desc->type;
    dnnb_nest_init(&out->batch, &groups->batch, dims, strides);
    dnnb_nest_init(&out->rows, &groups->rows, dims, strides);
    dnnb_nest_init(&out->columns, &groups->columns, dims, strides);
}

void dnnb_view_init(view *out, dnnb_input tensor, int rank, const int64_t *dims, const grouping *groups)
{
    int64_t strides[DNNB_MAX_RANK];
    dnnb_broadcast_strides(tensor.desc, rank, strides);
    dnnb_view_init_strided(out, tensor, dims, strides, groups);
}
