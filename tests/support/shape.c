#include "shape.h"

#include <math.h>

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

int64_t shape_source(tensor_shape shape, tensor_shape whole, int64_t index)
{
    int64_t source = 0;
    for (int back = 0; back < whole.rank; back++) {
        const int64_t size = whole.dims[whole.rank - 1 - back];
        source += index % size * shape_step(shape, back);
        index /= size;
    }
    return source;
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

/* Offsets in 32 bits overflow somewhere between these, whether they count bytes or elements, of one row or many. */
static const int64_t MIN_FAR_STRIDE = INT64_C(1) << 20, MAX_FAR_SPAN = INT64_C(1) << 32;
/* Each of the pieces that lie far apart takes a mapping of its own. */
enum { MAX_FAR_PIECES = 200 };

/* Where in the order of memory a far stride goes, or -1 if nowhere, and the stride. It spares the unit stride. */
static int random_far_level(tensor_shape shape, const int *order, int64_t *stride)
{
    int level = -1;
    int64_t pieces = 1;
    for (int i = 0; i < shape.rank - 1; i++) {
        const int64_t dim = shape.dims[order[i]];
        pieces *= dim;
        if (dim > 1 && pieces > 0 && pieces <= MAX_FAR_PIECES && (level < 0 || one_in(2))) {
            level = i;
            const int64_t any = random_log_int(MIN_FAR_STRIDE, MAX_FAR_SPAN / pieces);
            *stride = one_in(3) ? INT64_C(1) << ilogb((double)any) : any;
        }
    }
    return level;
}

void random_strides(tensor_shape shape, int layout, int64_t *strides)
{
    if (shape.rank == 0)
        return;
    int order[DNNB_MAX_RANK];
    random_order(shape.rank, order);
    const int last = shape.rank - 1;
    const int64_t padded = random_int(0, last), window = random_int(0, last), sure = random_int(0, last);
    for (int i = 0; i <= last && !(layout & PERMUTED); i++)
        order[i] = !(layout & CHANNELS_INNERMOST) || i == 0 ? i : i % last + 1;
    if (layout & TRANSPOSED && last > 0) {
        const int inner = order[last];
        order[last] = order[last - 1];
        order[last - 1] = inner;
    }
    int64_t far_stride = 0;
    const int far_level = layout & FAR_APART ? random_far_level(shape, order, &far_stride) : -1;

    int64_t stride = layout & SPREAD ? random_int(2, 3) : 1;
    for (int i = last; i >= 0; i--) {
        const int d = order[i];
        int64_t extent = shape.dims[d] > 0 ? shape.dims[d] : 1;
        if (layout & OVERLAPPING && (i == window || i == last))
            extent = random_int(1, extent);
        else if (layout & PADDED && (i == padded || i == last))
            extent += random_int(1, extent < 8 ? 2 : 9);
        if (layout & PADDED_BATCH && i == last - 2)
            stride += random_log_int(1, 64);
        if (i == far_level && stride < far_stride)
            stride = far_stride;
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
