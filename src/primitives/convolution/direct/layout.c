#include "primitives/convolution/direct/layout.h"

#include <string.h>

/* Lines that are a multiple of so many bytes apart use only a quarter of a cache's sets. */
enum { CROWDED_PITCH = 4 * CACHE_LINE };

#define CHANNEL_MAJOR ((axis_order){{GROUP, CHANNEL, SAMPLE, DEPTH, HEIGHT, WIDTH}})

static bool is_crowded(const kernel_table *kernels, int64_t pitch)
{
    return pitch * kernels->bytes % CROWDED_PITCH == 0;
}

static int64_t uncrowded(const kernel_table *kernels, int64_t pitch)
{
    return is_crowded(kernels, pitch) ? staggered_stride(kernels, pitch) : pitch;
}

/* Large planes are staged in any case, because the CPU does not prefetch from so many places at once. */
bool dnnb_is_worth_borrowing(const kernel_table *kernels, const image *of)
{
    enum { FEW_PLANES = 8, MAX_PLANE_BYTES = 1024 };
    const int64_t pitch = magnitude(of->strides[CHANNEL]);
    return of->type == kernels->type && (is_interleaved(of) || of->dims[CHANNEL] <= FEW_PLANES ||
                                         (!is_crowded(kernels, pitch) && pitch * kernels->bytes <= MAX_PLANE_BYTES));
}

int64_t dnnb_staged_length(const staged_axis *along, int64_t outputs)
{
    const int64_t turns = along->copies == 1 ? along->slide.taps : ceil_div(along->slide.taps, along->copies);
    return (outputs - 1) * along->output_step + (turns - 1) * along->shift + 1;
}

static staged_axis as_stretch(sliding slide, bool omits_padding)
{
    return (staged_axis){.slide = slide,
                         .copies = 1,
                         .step = 1,
                         .output_step = slide.stride,
                         .shift = slide.dilation,
                         .omits_padding = omits_padding};
}

static staged_axis in_copies(sliding slide, int64_t copies)
{
    return (staged_axis){.slide = slide,
                         .copies = copies,
                         .step = slide.stride,
                         .output_step = 1,
                         .shift = copies * slide.dilation / slide.stride};
}

/* Returns the length of a copy. Short copies cost more than their words, so each tap gets its own only if that saves a
 * third. */
static int64_t lay_out_axis(staged_axis *along, int64_t outputs, int64_t size, bool reads_vectors)
{
    const sliding slide = along->slide;
    if (reads_vectors && slide.stride > 1 && outputs > 1)
        *along = in_copies(slide, min(slide.taps, dnnb_phase_period(slide)));
    const int64_t length = min(dnnb_staged_length(along, outputs), along->omits_padding ? size : INT64_MAX);
    if (3 * slide.taps * outputs > 2 * along->copies * length)
        return length;
    *along = in_copies(slide, slide.taps);
    return outputs;
}

/* Counts the words of all the copies, and sets them apart. */
static word_layout with_copies(const kernel_table *kernels, word_layout layout, int64_t words_of_a_copy)
{
    layout.words = staggered_stride(kernels, words_of_a_copy);
    for (int i = SPACE_AXES - 1; i >= 0; i--) {
        layout.along[i].copy_stride = layout.words;
        layout.words *= layout.along[i].copies;
    }
    layout.words += kernels->lanes;
    return layout;
}

word_layout dnnb_layout_of_windows(const kernel_table *kernels, const image *of, const sliding *slide,
                                   const int64_t *outputs, window_use use)
{
    word_layout layout;
    int64_t dims[IMAGE_AXES] = {outputs[SAMPLE], 1, outputs[CHANNEL]};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        staged_axis *along = &layout.along[axis - SPACE];
        *along = as_stretch(slide[axis - SPACE], use.skips_padding[axis - SPACE]);
        dims[axis] = lay_out_axis(along, outputs[axis], of->dims[axis], use.reads_vectors);
    }
    image *copy = &layout.first_copy;
    if (is_interleaved(of) && !use.reads_vectors) {
        *copy = dnnb_packed_image(NULL, kernels->type, dims, PIXEL_MAJOR, uncrowded(kernels, dims[CHANNEL]));
        return with_copies(kernels, layout, image_pixels(dims) * copy->strides[WIDTH]);
    }
    *copy = dnnb_packed_image(NULL, kernels->type, dims, CHANNEL_MAJOR, 0);
    copy->strides[CHANNEL] =
        image_pixels(dims) < kernels->lanes ? image_pixels(dims) : staggered_stride(kernels, image_pixels(dims));
    return with_copies(kernels, layout, dims[CHANNEL] * copy->strides[CHANNEL]);
}

word_layout dnnb_layout_in_place(const image *of, const sliding *slide)
{
    word_layout layout = {.first_copy = *of};
    layout.first_copy.data = NULL;
    for (int i = 0; i < SPACE_AXES; i++)
        layout.along[i] = as_stretch(slide ? slide[i] : SINGLE_TAP, false);
    return layout;
}

/* One panel is read from end to end. Wider rows are read a panel at a time. */
static int64_t vector_pitch(const kernel_table *kernels, int64_t columns)
{
    const int64_t pitch = align_up(columns, kernels->lanes);
    return pitch <= kernels->nr ? pitch : uncrowded(kernels, pitch);
}

word_layout dnnb_layout_of_pixels(const kernel_table *kernels, const int64_t *dims)
{
    const int64_t pitch = vector_pitch(kernels, dims[CHANNEL]);
    const image staged = dnnb_packed_image(NULL, kernels->type, dims, PIXEL_MAJOR, pitch);
    return with_copies(kernels, dnnb_layout_in_place(&staged, NULL), image_pixels(dims) * pitch);
}

word_layout dnnb_layout_of_planes(const kernel_table *kernels, const int64_t *dims, int64_t row_stride)
{
    image staged = dnnb_packed_image(NULL, kernels->type, dims, CHANNEL_MAJOR, 0);
    staged.strides[HEIGHT] = row_stride;
    staged.strides[DEPTH] = align_up((dims[HEIGHT] - 1) * row_stride + dims[WIDTH], kernels->lanes);
    staged.strides[SAMPLE] = dims[DEPTH] * staged.strides[DEPTH];
    staged.strides[CHANNEL] = staggered_stride(kernels, dims[SAMPLE] * staged.strides[SAMPLE]);
    return with_copies(kernels, dnnb_layout_in_place(&staged, NULL), dims[CHANNEL] * staged.strides[CHANNEL]);
}

word_layout dnnb_layout_of_weights(const kernel_table *kernels, const image *like, const int64_t *dims,
                                   bool are_outputs_innermost)
{
    const image exchanged = image_swap(*like, SAMPLE, CHANNEL);
    const bool are_taps_inner = !is_interleaved(like) && !is_interleaved(&exchanged);
    image staged = dnnb_packed_image(NULL, kernels->type, dims, are_taps_inner ? CHANNELS_FIRST : CHANNELS_LAST, 0);
    const int64_t terms = staged.strides[SAMPLE];
    if (!are_outputs_innermost) {
        staged.strides[SAMPLE] = uncrowded(kernels, terms);
        return with_copies(kernels, dnnb_layout_in_place(&staged, NULL), dims[SAMPLE] * staged.strides[SAMPLE]);
    }
    const int64_t pitch = vector_pitch(kernels, dims[SAMPLE]);
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        staged.strides[axis] = axis == SAMPLE ? 1 : staged.strides[axis] * pitch;
    return with_copies(kernels, dnnb_layout_in_place(&staged, NULL), terms * pitch);
}
