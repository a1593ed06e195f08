#include "descriptors/overlap.h"

/* Whether some steps along one dimension land exactly on one step along another. */
static bool strides_collide(int count, const int64_t *sizes, const int64_t *steps)
{
    for (int wide = 0; wide < count; wide++)
        for (int narrow = 0; narrow < count; narrow++)
            if (wide != narrow && steps[wide] % steps[narrow] == 0 && steps[wide] / steps[narrow] < sizes[narrow])
                return true;
    return false;
}

packing dnnb_classify_packing(const dnnb_desc *desc)
{
    if (desc->elements == 0)
        return PACKING_DENSE;
    int64_t sizes[DNNB_MAX_RANK], steps[DNNB_MAX_RANK];
    int count = 0;
    for (int i = 0; i < desc->rank; i++) {
        if (desc->dims[i] == 1)
            continue;
        if (desc->strides[i] == 0)
            return PACKING_OVERLAPPING;
        int at = count++;
        for (; at > 0 && steps[at - 1] < magnitude(desc->strides[i]); at--) {
            sizes[at] = sizes[at - 1];
            steps[at] = steps[at - 1];
        }
        sizes[at] = desc->dims[i];
        steps[at] = magnitude(desc->strides[i]);
    }

    bool nested = true;
    int64_t places = 1;
    for (int i = count - 1; i >= 0; i--) {
        nested &= steps[i] >= places;
        places += steps[i] * (sizes[i] - 1);
    }
    if (nested)
        return places == desc->elements ? PACKING_DENSE : PACKING_GAPS;
    return places < desc->elements || strides_collide(count, sizes, steps) ? PACKING_OVERLAPPING : PACKING_INTERLEAVED;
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
