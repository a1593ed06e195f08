#include "descriptors/overlap.h"

#include "descriptors/view.h"

/* Whether some steps along one dimension land exactly on one step along another. */
static bool strides_collide(const dnnb_desc *desc, const axis_list *axes, const int64_t *steps)
{
    for (int outer = 0; outer < axes->count; outer++)
        for (int inner = outer + 1; inner < axes->count; inner++) {
            const int64_t wide = steps[axes->at[outer]], narrow = steps[axes->at[inner]];
            if (wide % narrow == 0 && wide / narrow < desc->dims[axes->at[inner]])
                return true;
        }
    return false;
}

packing dnnb_classify_packing(const dnnb_desc *desc)
{
    if (desc->elements == 0)
        return PACKING_DENSE;
    int64_t steps[DNNB_MAX_RANK];
    axis_list axes = {0};
    for (int i = 0; i < desc->rank; i++) {
        steps[i] = magnitude(desc_step(desc, i));
        if (desc->dims[i] > 1 && steps[i] == 0)
            return PACKING_OVERLAPPING;
        if (desc->dims[i] > 1)
            axes_append(&axes, i);
    }
    dnnb_axes_sort(&axes, steps);

    bool nested = true;
    int64_t places = 1;
    for (int i = axes.count - 1; i >= 0; i--) {
        nested &= steps[axes.at[i]] >= places;
        places += steps[axes.at[i]] * (desc->dims[axes.at[i]] - 1);
    }
    if (nested)
        return places == desc->elements ? PACKING_DENSE : PACKING_GAPS;
    return places < desc->elements || strides_collide(desc, &axes, steps) ? PACKING_OVERLAPPING : PACKING_INTERLEAVED;
}

static uintptr_t lowest_byte(dnnb_input tensor)
{
    return (uintptr_t)tensor.data - (uintptr_t)tensor.desc->span_offset;
}

/* Whether a dense tensor holds the lowest or the highest byte of another, or its first element. */
static bool covers_a_corner(dnnb_input dense, dnnb_input other)
{
    const uintptr_t base = lowest_byte(dense), span = (uintptr_t)dense.desc->span, low = lowest_byte(other);
    return dense.desc->packing == PACKING_DENSE &&
           (low - base < span || low + (uintptr_t)other.desc->span - 1 - base < span ||
            (uintptr_t)other.data - base < span);
}

bool dnnb_surely_overlap(dnnb_input a, dnnb_input b)
{
    if (a.desc->elements == 0 || b.desc->elements == 0 || !a.data || !b.data)
        return false;
    return a.data == b.data || lowest_byte(a) == lowest_byte(b) || covers_a_corner(a, b) || covers_a_corner(b, a);
}
