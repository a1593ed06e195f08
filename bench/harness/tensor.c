#include "tensor.h"

#include <string.h>

static void release_desc(void *desc)
{
    dnnb_desc_destroy(desc);
}

static dnnb_desc *describe(dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    dnnb_desc *desc;
    must(dnnb_desc_create(&desc, type, rank, dims, strides));
    defer(release_desc, desc);
    return desc;
}

tensor tensor_zeros(dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    dnnb_desc *desc = describe(type, rank, dims, strides);
    return (tensor){desc, scoped_alloc(dnnb_desc_span(desc))};
}

static void fill_random(float *values, size_t count)
{
    static uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = (float)(state >> 40) * 0x1p-23F - 1;
    }
}

tensor tensor_strided(dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides)
{
    const tensor values = tensor_zeros(DNNB_F32, rank, dims, strides);
    fill_random(values.data, dnnb_desc_span(values.desc) / sizeof(float));
    if (type == DNNB_F32)
        return values;

    const tensor t = tensor_zeros(type, rank, dims, strides);
    dnnb_copy_options options = DNNB_COPY_OPTIONS_INIT;
    if (type != DNNB_F16 && type != DNNB_BF16 && type != DNNB_F64)
        options.alpha = INT8_MAX;
    must(dnnb_copy(NULL, &options, as_input(values), as_output(t)));
    return t;
}

tensor tensor_f32(int rank, const int64_t *dims)
{
    return tensor_strided(DNNB_F32, rank, dims, NULL);
}

tensor tensor_like(tensor t)
{
    return tensor_strided(dnnb_desc_type(t.desc), dnnb_desc_rank(t.desc), dnnb_desc_dims(t.desc),
                          dnnb_desc_strides(t.desc));
}

tensor tensor_to_f32(tensor t)
{
    const tensor packed = tensor_zeros(DNNB_F32, dnnb_desc_rank(t.desc), dnnb_desc_dims(t.desc), NULL);
    must(dnnb_copy(NULL, NULL, as_input(t), as_output(packed)));
    return packed;
}

tensor tensor_view(tensor t, int64_t offset, int rank, const int64_t *dims, const int64_t *strides)
{
    const dnnb_dtype type = dnnb_desc_type(t.desc);
    return (tensor){describe(type, rank, dims, strides), (char *)t.data + offset * (int64_t)dnnb_dtype_size(type)};
}

tensor tensor_slice(tensor t, int axis, int64_t begin, int64_t size)
{
    const int rank = dnnb_desc_rank(t.desc);
    int64_t dims[DNNB_MAX_RANK];
    memcpy(dims, dnnb_desc_dims(t.desc), (size_t)rank * sizeof *dims);
    dims[axis] = size;
    return tensor_view(t, begin * tensor_stride(t, axis), rank, dims, dnnb_desc_strides(t.desc));
}

tensor tensor_transposed(tensor t)
{
    const int rank = dnnb_desc_rank(t.desc);
    int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        const int from = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
        dims[axis] = tensor_dim(t, from);
        strides[axis] = tensor_stride(t, from);
    }
    return tensor_view(t, 0, rank, dims, strides);
}

int64_t tensor_dim(tensor t, int axis)
{
    return dnnb_desc_dims(t.desc)[axis < 0 ? axis + dnnb_desc_rank(t.desc) : axis];
}

int64_t tensor_stride(tensor t, int axis)
{
    return dnnb_desc_strides(t.desc)[axis < 0 ? axis + dnnb_desc_rank(t.desc) : axis];
}

double tensor_bytes(tensor t)
{
    return (double)dnnb_desc_elements(t.desc) * (double)dnnb_dtype_size(dnnb_desc_type(t.desc));
}
