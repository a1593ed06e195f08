/* How the direct method's factors lie in a buffer, as the words that its microkernel multiplies, and the lists of
   offsets by which the microkernel finds them. A buffer holds one group. */
#ifndef DNNB_CONVOLUTION_DIRECT_LAYOUT_H
#define DNNB_CONVOLUTION_DIRECT_LAYOUT_H

#include "primitives/convolution/pass.h"

/* Along one dimension, what some outputs read is staged as one stretch of the image. Or it is staged as several copies,
   each of every stride-th position, so that neighbouring outputs read neighbouring words. With 5 taps at stride 2:

       copy 0    x0 x2 x4 x6 ...    for the taps 0, 2 and 4, at shifts of 0, 1 and 2
       copy 1    x1 x3 x5 x7 ...    for the taps 1 and 3

   If the windows leave most of a stretch unread, each tap has a copy of its own. */
typedef struct {
    sliding slide;
    int64_t copies, copy_stride;
    int64_t step;        /* in the image, from one staged position to the next */
    int64_t output_step; /* in staged positions, from one output to the next */
    int64_t shift;       /* the same from one of a copy's taps to the next */
    bool omits_padding;  /* a stretch that starts no earlier than the image */
} staged_axis;

typedef struct {
    image first_copy; /* with NULL data */
    staged_axis along[SPACE_AXES];
    int64_t words; /* of all the copies, with room to read a vector from any word on; 0 for an image that is borrowed */
} word_layout;

/* What the microkernel is going to do with some windows. */
typedef struct {
    bool reads_vectors; /* of neighbouring outputs, and not single words */
    bool skips_padding[SPACE_AXES];
} window_use;

/* For a box of so many outputs of an image, and so many of its channels. */
word_layout dnnb_layout_of_windows(const kernel_table *kernels, const image *of, const sliding *slide,
                                   const int64_t *outputs, window_use use);
/* For an image that is borrowed. slide is NULL if its pixels are the outputs. */
word_layout dnnb_layout_in_place(const image *of, const sliding *slide);
/* For a box of so many pixels, with each pixel's channels in whole vectors. */
word_layout dnnb_layout_of_pixels(const kernel_table *kernels, const int64_t *dims);
/* The same with each plane of a channel in whole vectors, and its rows so many words apart. */
word_layout dnnb_layout_of_planes(const kernel_table *kernels, const int64_t *dims, int64_t row_stride);
/* For weights of these dims, whose taps and channels keep the order that they have in like. Their outputs, which are
   the samples of an image, are innermost and in whole vectors, or else outermost. */
word_layout dnnb_layout_of_weights(const kernel_table *kernels, const image *like, const int64_t *dims,
                                   bool are_outputs_innermost);

/* Whether a microkernel can walk the channels of an image where they lie, without crowding a few sets of the caches. */
bool dnnb_is_worth_borrowing(const kernel_table *kernels, const image *of);

static inline bool is_borrowed(const word_layout *of)
{
    return of->words == 0;
}

static inline bool is_interleaved(const image *of)
{
    return of->dims[CHANNEL] > 1 && dnnb_is_channels_last(of);
}

/* The positions in each copy, for so many outputs. */
int64_t dnnb_staged_length(const staged_axis *along, int64_t outputs);

static inline int64_t output_stride(const word_layout *of, int axis)
{
    return of->first_copy.strides[axis] * (axis < SPACE ? 1 : of->along[axis - SPACE].output_step);
}

static inline int64_t tap_offset(const word_layout *of, int axis, int64_t tap)
{
    const staged_axis *along = &of->along[axis - SPACE];
    const int64_t turn = along->copies == 1 ? tap : tap / along->copies;
    return (tap - turn * along->copies) * along->copy_stride + turn * along->shift * of->first_copy.strides[axis];
}

/* From SAMPLE to WIDTH, past the groups and channels. */
static inline int next_pixel_axis(int axis)
{
    return axis == SAMPLE ? DEPTH : axis + 1;
}

/* A list of offsets is built from the inside out. Each step repeats all that is listed so far. */
typedef struct {
    offset_pair *at;
    int64_t count;
} offset_list;

static inline offset_list list_of_one(void *room, offset_pair first)
{
    *(offset_pair *)room = first;
    return (offset_list){room, 1};
}

/* Appends the list's first so many entries, moved on by these offsets. */
static inline void list_again(offset_list *list, int64_t count, offset_pair by)
{
    offset_pair *end = list->at + list->count;
    for (int64_t i = 0; i < count; i++)
        end[i] = (offset_pair){list->at[i].in_a + by.in_a, list->at[i].in_other + by.in_other};
    list->count += count;
}

static inline void list_repeat(offset_list *list, int64_t times, offset_pair step)
{
    const int64_t count = list->count;
    for (int64_t done = 1; done < times; done *= 2)
        list_again(list, min(done, times - done) * count, (offset_pair){done * step.in_a, done * step.in_other});
}

#endif
