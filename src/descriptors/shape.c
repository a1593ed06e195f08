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
