#include "frame/image.h"

#include <string.h>

#include "frame/elementwise.h"

static image ungrouped(dnnb_input tensor)
{
    image out = {.data = (void *)tensor.data, .dims = {1, 1, 1, 1, 1, 1}};
    const dnnb_desc *desc = tensor.desc;
    if (!desc || desc->elements == 0)
        out.data = NULL;
    if (!desc)
        return out;
    out.type = desc->type;
    for (int i = 0; i < desc->rank; i++) {
        const int axis = desc->rank == 1 || i == 1 ? CHANNEL : i == 0 ? SAMPLE : IMAGE_AXES - desc->rank + i;
        out.dims[axis] = desc->dims[i];
        out.strides[axis] = desc_step(desc, i);
    }
    return out;
}

static image grouped(dnnb_input tensor, int axis, int64_t groups)
{
    image out = ungrouped(tensor);
    if (!tensor.desc || groups == 1)
        return out;
    out.dims[GROUP] = groups;
    out.dims[axis] /= groups;
    out.strides[GROUP] = out.dims[axis] * out.strides[axis];
    return out;
}

image dnnb_image_of(dnnb_input tensor, int64_t groups)
{
    return grouped(tensor, CHANNEL, groups);
}

image dnnb_image_of_weights(dnnb_input tensor, int64_t groups)
{
    return grouped(tensor, SAMPLE, groups);
}

image dnnb_packed_image(void *data, dnnb_dtype type, const int64_t *dims, axis_order order, int64_t pitch)
{
    image out = {.data = data, .type = type};
    int64_t stride = 1;
    for (int i = IMAGE_AXES - 1; i >= 0; i--) {
        const int axis = order.at[i];
        out.dims[axis] = dims[axis];
        out.strides[axis] = stride;
        stride *= dims[axis];
        if (i == IMAGE_AXES - 2)
            stride = max(stride, pitch);
    }
    return out;
}

image dnnb_image_of_zeros(const int64_t *dims)
{
    static const float zero = 0;
    image out = {.data = (void *)&zero, .type = DNNB_F32};
    memcpy(out.dims, dims, sizeof out.dims);
    return out;
}

axis_order dnnb_memory_order(const image *of)
{
    int64_t steps[IMAGE_AXES];
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        steps[axis] = of->dims[axis] > 1 ? of->strides[axis] : 0;
    axis_list axes = axes_between(0, IMAGE_AXES);
    dnnb_axes_sort(&axes, steps);
    axis_order order;
    for (int i = 0; i < IMAGE_AXES; i++)
        order.at[i] = axes.at[i];
    return order;
}

image dnnb_as_pixel_major(image of, axis_order order)
{
    image renamed = of;
    for (int i = 0; i < IMAGE_AXES; i++) {
        renamed.dims[PIXEL_MAJOR.at[i]] = of.dims[order.at[i]];
        renamed.strides[PIXEL_MAJOR.at[i]] = of.strides[order.at[i]];
    }
    return renamed;
}

/* The shortest step along some axes. */
static int64_t shortest_step(const image *of, int begin, int end)
{
    int64_t shortest = INT64_MAX;
    for (int axis = begin; axis < end; axis++)
        if (of->dims[axis] > 1)
            shortest = min(shortest, magnitude(of->strides[axis]));
    return shortest;
}

bool dnnb_is_channels_last(const image *of)
{
    return shortest_step(of, GROUP, SPACE) <= shortest_step(of, SPACE, IMAGE_AXES);
}

/* Flipping both sides of a transfer changes nothing, and the staging kernels are fast only on strides of +1. */
static void unflip(image *tensor, image *other)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        if (tensor->strides[axis] < 0) {
            *tensor = image_flip(*tensor, axis);
            *other = image_flip(*other, axis);
        }
}

/* A staged image's pixels as planes. The inner axes make one plane, as far as they are evenly spaced. */
typedef struct {
    axis_list outer, inner;
    nest planes;
    int64_t pixels, pixel_stride;
} plane_set;

static void find_planes(const image *staged, plane_set *out)
{
    static const int pixel_axes[] = {SAMPLE, DEPTH, HEIGHT, WIDTH};
    out->pixels = 1;
    out->pixel_stride = staged->strides[WIDTH];
    int first_inner = COUNT_OF(pixel_axes);
    for (; first_inner > 0; first_inner--) {
        const int axis = pixel_axes[first_inner - 1];
        if (out->pixels == 1)
            out->pixel_stride = staged->strides[axis];
        else if (staged->dims[axis] > 1 && staged->strides[axis] != out->pixels * out->pixel_stride)
            break;
        out->pixels *= staged->dims[axis];
    }
    out->outer.count = out->inner.count = 0;
    for (int i = 0; i < COUNT_OF(pixel_axes); i++)
        axes_append(i < first_inner ? &out->outer : &out->inner, pixel_axes[i]);
    dnnb_nest_init(&out->planes, &out->outer, staged->dims, staged->strides);
}

static plane plane_of(const image *staged, const plane_set *set, int64_t number)
{
    return (plane){advance(staged->data, nest_offset(&set->planes, number), staged->type), set->pixel_stride};
}

/* Each pixel of such a tensor would be a transposition of its own, which takes longer than gathering a few channels. */
static bool has_short_groups(const image *of)
{
    enum { MAX_GATHERED_CHANNELS = 4 };
    return of->dims[GROUP] > 1 && of->dims[CHANNEL] > 1 && of->dims[CHANNEL] <= MAX_GATHERED_CHANNELS &&
           of->strides[CHANNEL] == 1;
}

static void transfer(const kernel_table *kernels, image tensor, image staged, bool is_outward, double beta)
{
    if (image_elements(staged.dims) == 0)
        return;
    if (has_short_groups(&tensor)) {
        for (int64_t channel = 0; channel < tensor.dims[CHANNEL]; channel++)
            transfer(kernels, image_at(tensor, CHANNEL, channel), image_at(staged, CHANNEL, channel), is_outward, beta);
        return;
    }
    unflip(&tensor, &staged);
    plane_set set;
    find_planes(&staged, &set);
    view planes;
    planes.data = tensor.data;
    planes.type = tensor.type;
    dnnb_nest_init(&planes.batch, &set.outer, tensor.dims, tensor.strides);
    dnnb_nest_init(&planes.rows, &set.inner, tensor.dims, tensor.strides);
    dnnb_nest_init(&planes.columns, &(axis_list){2, {CHANNEL, GROUP}}, tensor.dims, tensor.strides);
    const window whole = {0, 0, planes.rows.size, planes.columns.size};
    for (int64_t i = 0; i < planes.batch.size; i++)
        if (is_outward)
            dnnb_stage_out(kernels, view_matrix(&planes, i), whole, plane_of(&staged, &set, i), 1, beta);
        else
            stage_in(kernels, view_matrix(&planes, i), whole, plane_of(&staged, &set, i));
}

void dnnb_load_image(const kernel_table *kernels, image tensor, image staged)
{
    transfer(kernels, tensor, staged, false, 0);
}

void dnnb_store_image(const kernel_table *kernels, image tensor, image staged, double beta)
{
    transfer(kernels, tensor, staged, true, beta);
}

/* Whole pixels, with their pitch. */
void dnnb_clear_image(image staged)
{
    if (!staged.data || image_elements(staged.dims) == 0)
        return;
    const size_t row_bytes = (size_t)(staged.dims[WIDTH] * staged.strides[WIDTH] * dtype_bytes(staged.type));
    for (int64_t n = 0; n < staged.dims[SAMPLE]; n++)
        for (int64_t d = 0; d < staged.dims[DEPTH]; d++)
            for (int64_t h = 0; h < staged.dims[HEIGHT]; h++)
                memset(image_row(&staged, n, d, h).data, 0, row_bytes);
}

void dnnb_clear_elements(image of)
{
    axis_list axes = axes_between(0, IMAGE_AXES);
    dnnb_axes_sort(&axes, of.strides);
    nest elements;
    dnnb_nest_init(&elements, &axes, of.dims, of.strides);
    const int64_t run = nest_is_contiguous(&elements) ? nest_run(&elements) : 1;
    for (int64_t at = 0; at < elements.size; at += run)
        memset(advance(of.data, nest_offset(&elements, at), of.type), 0, (size_t)(run * dtype_bytes(of.type)));
}

image dnnb_staged_image(const kernel_table *kernels, void *buffer, const int64_t *dims)
{
    return dnnb_packed_image(buffer, kernels->type, dims, PIXEL_MAJOR, staggered_stride(kernels, image_channels(dims)));
}

int64_t dnnb_staged_bytes(const kernel_table *kernels, const int64_t *dims)
{
    return image_pixels(dims) * staggered_stride(kernels, image_channels(dims)) * kernels->bytes;
}

bool dnnb_can_borrow_image(const kernel_table *kernels, const image *tensor)
{
    return tensor->type == kernels->type && is_pixel_major(tensor);
}

image dnnb_read_image(const kernel_table *kernels, image tensor, void *buffer)
{
    if (dnnb_can_borrow_image(kernels, &tensor))
        return tensor;
    const image staged = dnnb_staged_image(kernels, buffer, tensor.dims);
    dnnb_load_image(kernels, tensor, staged);
    return staged;
}

dnnb_status dnnb_describe_image(const image *of, dnnb_desc *out)
{
    return dnnb_describe(out, of->type, IMAGE_AXES, of->dims, of->strides);
}

dnnb_status dnnb_blend_image(dnnb_stream *stream, image from, image to, double alpha, double beta)
{
    dnnb_desc from_desc, to_desc;
    unflip(&from, &to);
    TRY(dnnb_describe_image(&from, &from_desc));
    TRY(dnnb_describe_image(&to, &to_desc));
    return dnnb_run_copy(stream, dnnb_in(&from_desc, from.data), dnnb_out(&to_desc, to.data), alpha, beta);
}
