#include "shape.h"

#include "check.h"
#include "random.h"

int64_t shape_product(tensor_shape shape, int first, int end)
{
    int64_t product = 1;
    for (int d = first; d < end; d++)
        product *= shape.dims[d];
    return product;
}

int64_t shape_count(tensor_shape shape)
{
    return shape_product(shape, 0, shape.rank);
}

tensor_shape shape_append(tensor_shape shape, int64_t dim)
{
    CHECK(shape.rank < DNNB_MAX_RANK);
    shape.dims[shape.rank++] = dim;
    return shape;
}

int64_t shape_step(tensor_shape shape, int from_end)
{
    const int d = shape.rank - 1 - from_end;
    return d < 0 || shape.dims[d] == 1 ? 0 : shape_product(shape, d + 1, shape.rank);
}

tensor_shape random_shape(int rank, int64_t max_count)
{
    tensor_shape shape = {.rank = rank};
    int order[DNNB_MAX_RANK];
    random_order(rank, order);
    for (int i = 0; i < rank; i++) {
        const int64_t limit = rank - i > 4 ? 2 : rank - i > 2 ? 5 : ONE_OF(int64_t, 4, 20, 70);
        shape.dims[order[i]] = one_in(8) ? 1 : random_int(2, limit);
        if (shape.dims[order[i]] > max_count)
            shape.dims[order[i]] = max_count;
        max_count /= shape.dims[order[i]];
    }
    if (rank > 0 && one_in(30))
        shape.dims[order[0]] = 0;
    return shape;
}

tensor_shape random_broadcast(tensor_shape shape)
{
    tensor_shape smaller = SCALAR;
    for (int d = one_in(3) ? (int)random_int(0, shape.rank) : 0; d < shape.rank; d++)
        smaller = shape_append(smaller, one_in(3) ? 1 : shape.dims[d]);
    return smaller;
}

void random_strides(tensor_shape shape, int layout, int64_t *strides)
{
    if (shape.rank == 0)
        return;
    int order[DNNB_MAX_RANK];
    random_order(shape.rank, order);
    const int last = shape.rank - 1;
    const int64_t padded = random_int(0, last), window = random_int(0, last), sure = random_int(0, last);

    int64_t stride = layout & SPREAD ? random_int(2, 3) : 1;
    for (int i = last; i >= 0; i--) {
        const int d = layout & PERMUTED ? order[i] : i;
        int64_t extent = shape.dims[d] > 0 ? shape.dims[d] : 1;
        if (layout & OVERLAPPING && (i == window || i == last))
            extent = random_int(1, extent);
        else if (layout & PADDED && (i == padded || i == last))
            extent += random_int(1, extent < 8 ? 2 : 9);
        strides[d] = stride;
        stride *= extent;

        if (layout & NEGATIVE && (i == sure || one_in(2)))
            strides[d] = -strides[d];
        if (layout & EXPANDED && (i == window || one_in(4)))
            strides[d] = 0;
        if (layout & ODD_UNITS && shape.dims[d] == 1)
            strides[d] = ONE_OF(int64_t, 0, 1, 2, 7, 16, -3, INT64_C(1) << 40);
    }
}
