/* Comparing, broadcasting and printing shapes. */
#include <stdio.h>

#include "descriptors/desc.h"

bool dnnb_has_shape(const dnnb_desc *desc, int rank, const int64_t *dims)
{
    if (desc->rank != rank)
        return false;
    for (int i = 0; i < rank; i++)
        if (desc->dims[i] != dims[i])
            return false;
    return true;
}

bool dnnb_has_shape_but_for_ones(const dnnb_desc *desc, int rank, const int64_t *dims)
{
    for (int given = 0, wanted = 0;; given++, wanted++) {
        while (given < desc->rank && desc->dims[given] == 1)
            given++;
        while (wanted < rank && dims[wanted] == 1)
            wanted++;
        if (given == desc->rank || wanted == rank)
            return given == desc->rank && wanted == rank;
        if (desc->dims[given] != dims[wanted])
            return false;
    }
}

void dnnb_describe_with_other_ones(dnnb_desc *out, const dnnb_desc *desc, int rank, const int64_t *dims)
{
    *out = (dnnb_desc){.type = desc->type,
                       .rank = rank,
                       .elements = desc->elements,
                       .span = desc->span,
                       .span_offset = desc->span_offset,
                       .packing = desc->packing,
                       .allows_unaligned = desc->allows_unaligned};
    int64_t packed_stride = 1;
    int source = desc->rank - 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        while (source > 0 && desc->dims[source] == 1)
            source--;
        out->dims[axis] = dims[axis];
        out->strides[axis] = dims[axis] == 1 ? packed_stride : desc->strides[source--];
        packed_stride *= max(dims[axis], 1);
    }
}

bool dnnb_broadcasts_to(const dnnb_desc *desc, int rank, const int64_t *dims)
{
    for (int back = 1; back <= desc->rank; back++) {
        const int64_t size = desc->dims[desc->rank - back];
        if (size != 1 && (back > rank || size != dims[rank - back]))
            return false;
    }
    return true;
}

void dnnb_broadcast_strides(const dnnb_desc *desc, int rank, int64_t *strides)
{
    for (int back = 1; back <= rank; back++)
        strides[rank - back] = back <= desc->rank ? desc_step(desc, desc->rank - back) : 0;
}
