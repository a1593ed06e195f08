/* Tensors with dimensions of space, for convolution and pooling. Every one is seen with six axes, whatever its rank:

       [sample, group, channel, depth, height, width]

   Weights fit too, with their output channels for samples and their taps for pixels. */
#ifndef DNNB_FRAME_IMAGE_H
#define DNNB_FRAME_IMAGE_H

#include "frame/staging.h"
#include "kernels/pixels.h"
#include "runtime/team.h"

enum { SAMPLE, GROUP, CHANNEL, DEPTH, HEIGHT, WIDTH, IMAGE_AXES };
enum { SPACE = DEPTH, SPACE_AXES = IMAGE_AXES - SPACE };

typedef struct {
    void *data; /* NULL if the tensor is absent or empty */
    dnnb_dtype type;
    int64_t dims[IMAGE_AXES], strides[IMAGE_AXES];
} image;

typedef struct {
    range along[IMAGE_AXES];
} box;

/* [batch, channels, space...], or with fewer than two dimensions, [channels]. The groups are cut from the channels, or
   for weights from the first dimension. */
image dnnb_image_of(dnnb_input tensor, int64_t groups);
image dnnb_image_of_weights(dnnb_input tensor, int64_t groups);

/* The axes of a packed image, outermost first. */
typedef struct {
    int at[IMAGE_AXES];
} axis_order;

#define CHANNELS_FIRST ((axis_order){{SAMPLE, GROUP, CHANNEL, DEPTH, HEIGHT, WIDTH}})
#define CHANNELS_LAST ((axis_order){{SAMPLE, DEPTH, HEIGHT, WIDTH, GROUP, CHANNEL}})
/* The kernels' order: with one group it is channels-last, and with many the groups fill the vectors. */
#define PIXEL_MAJOR ((axis_order){{SAMPLE, DEPTH, HEIGHT, WIDTH, CHANNEL, GROUP}})

/* An image with no gaps, except that the last two axes take pitch elements together if that is more. */
image dnnb_packed_image(void *data, dnnb_dtype type, const int64_t *dims, axis_order order, int64_t pitch);

static inline int64_t image_pixels(const int64_t *dims)
{
    return dims[SAMPLE] * dims[DEPTH] * dims[HEIGHT] * dims[WIDTH];
}

static inline int64_t image_channels(const int64_t *dims)
{
    return dims[GROUP] * dims[CHANNEL];
}

static inline int64_t image_elements(const int64_t *dims)
{
    return image_pixels(dims) * image_channels(dims);
}

/* The elements from the first to the last in memory. */
static inline int64_t image_span(const image *of)
{
    int64_t last = 0;
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        last += (of->dims[axis] - 1) * magnitude(of->strides[axis]);
    return last + 1;
}

/* The axes as they lie in memory, with those of size 1 first. */
axis_order dnnb_memory_order(const image *of);

/* The same elements with the axes renamed, such that an image packed in this order becomes PIXEL_MAJOR. */
image dnnb_as_pixel_major(image of, axis_order order);

/* Whether channels lie closer together than pixels do. */
bool dnnb_is_channels_last(const image *of);

static inline image image_slice(image of, int axis, range part)
{
    of.data = length(part) > 0 ? advance(of.data, part.begin * of.strides[axis], of.type) : NULL;
    of.dims[axis] = length(part);
    return of;
}

static inline image image_at(image of, int axis, int64_t position)
{
    return image_slice(of, axis, (range){position, position + 1});
}

/* count positions, at least one, that start at first and are step apart. */
static inline image image_steps(image of, int axis, int64_t first, int64_t step, int64_t count)
{
    of = image_at(of, axis, first);
    of.dims[axis] = count;
    of.strides[axis] *= count > 1 ? step : 1;
    return of;
}

static inline image image_crop(image of, const box *part)
{
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        of = image_slice(of, axis, part->along[axis]);
    return of;
}

static inline image image_flip(image of, int axis)
{
    of.data = advance(of.data, (of.dims[axis] - 1) * of.strides[axis], of.type);
    of.strides[axis] = -of.strides[axis];
    return of;
}

static inline image image_swap(image of, int one, int other)
{
    image swapped = of;
    swapped.dims[one] = of.dims[other];
    swapped.dims[other] = of.dims[one];
    swapped.strides[one] = of.strides[other];
    swapped.strides[other] = of.strides[one];
    return swapped;
}

static inline box whole_box(const int64_t *dims)
{
    box whole;
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        whole.along[axis] = (range){0, dims[axis]};
    return whole;
}

static inline void box_dims(const box *of, int64_t *dims)
{
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        dims[axis] = length(of->along[axis]);
}

/* Where a part of a box lies in what that box was cut from. */
static inline box box_within(const box *part, const box *whole)
{
    box place;
    for (int axis = 0; axis < IMAGE_AXES; axis++) {
        const int64_t first = whole->along[axis].begin;
        place.along[axis] = (range){first + part->along[axis].begin, first + part->along[axis].end};
    }
    return place;
}

/* The plane of one sample and depth, for a kernel. */
static inline pixel_grid image_grid(const image *of, int64_t sample, int64_t depth)
{
    return (pixel_grid){advance(of->data, sample * of->strides[SAMPLE] + depth * of->strides[DEPTH], of->type),
                        of->strides[HEIGHT], of->strides[WIDTH]};
}

static inline pixel_grid image_row(const image *of, int64_t sample, int64_t depth, int64_t height)
{
    pixel_grid grid = image_grid(of, sample, depth);
    grid.data = advance(grid.data, height * grid.row_stride, of->type);
    return grid;
}

/* The same dims, all zeros. */
image dnnb_image_of_zeros(const int64_t *dims);

/* Staging, by one thread. `staged` is of the work type and PIXEL_MAJOR, but may be cropped in its pixels. store is
   tensor = staged + beta * tensor. */
void dnnb_load_image(const kernel_table *kernels, image tensor, image staged);
void dnnb_store_image(const kernel_table *kernels, image tensor, image staged, double beta);
void dnnb_clear_image(image staged);

/* Clears only its elements. The image may have any type and strides. */
void dnnb_clear_elements(image of);

/* A buffer's image for so many pixels and channels. Its pixels start at cache lines, and fall into different sets. */
image dnnb_staged_image(const kernel_table *kernels, void *buffer, const int64_t *dims);
int64_t dnnb_staged_bytes(const kernel_table *kernels, const int64_t *dims);

/* Whether each pixel's channels are contiguous and in the kernels' order, whatever their type. */
static inline bool is_pixel_major(const image *of)
{
    return (of->dims[GROUP] == 1 || of->strides[GROUP] == 1) &&
           (of->dims[CHANNEL] == 1 || of->strides[CHANNEL] == of->dims[GROUP]);
}

/* Whether the kernels can use the tensor as it lies. */
bool dnnb_can_borrow_image(const kernel_table *kernels, const image *tensor);

/* The same for a kernel that converts halves as it goes, if both of its tensors have one such type. */
static inline bool can_borrow_halves(const kernel_table *kernels, const image *one, const image *other)
{
    return converts_in_kernels(kernels, one->type) && other->type == one->type && is_pixel_major(one) &&
           is_pixel_major(other);
}

/* The tensor to read from: borrowed, or else staged into buffer. */
image dnnb_read_image(const kernel_table *kernels, image tensor, void *buffer);

/* to = alpha * from + beta * to, by the team. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_blend_image(dnnb_stream *stream, image from, image to, double alpha, double beta);

static inline dnnb_status dnnb_copy_image(dnnb_stream *stream, image from, image to, double beta)
{
    return dnnb_blend_image(stream, from, to, 1, beta);
}

/* A descriptor of rank IMAGE_AXES, for the other frames. */
dnnb_status dnnb_describe_image(const image *of, dnnb_desc *out);

#endif
