/* Takes the direct method's factors to their layouts, and its sums back. */
#ifndef DNNB_CONVOLUTION_DIRECT_STAGING_H
#define DNNB_CONVOLUTION_DIRECT_STAGING_H

#include "primitives/convolution/direct/layout.h"

/* What a box of outputs reads of an image. Samples, channels and pixels that the image lacks are left out. */
typedef struct {
    const image *of;
    box outputs;
} excerpt;

/* How elements become words. */
typedef enum {
    WORDS_AS_THEY_ARE,
    WORDS_PACKED, /* from neighbouring channels of a pixel. The excerpt's channels count words, and its image's terms */
    WORDS_PAIRED  /* from two excerpts, which are staged side by side */
} word_making;

typedef struct {
    word_making making;
    excerpt first, second;
} word_source;

/* The first tap of the first output is at an offset, which is outside the data if that tap is in omitted padding. */
typedef struct {
    const void *data;
    int64_t offset;
} word_origin;

/* The words, borrowed or staged. With clears, whatever is left out is zeros. */
word_origin dnnb_read_words(const microkernel *kernel, const word_layout *layout, const word_source *from, bool clears,
                            void *buffer);

static inline int64_t staging_bytes(const microkernel *kernel, const word_layout *layout, word_making making)
{
    return (making == WORDS_PAIRED ? 2 : 1) * buffer_bytes(kernel->sums, layout->words);
}

/* Between a tensor and a buffer of the work type, whose axes may be in any order. The tensor gives the dims. store is
   tensor = staged + beta * tensor. */
void dnnb_load_block(const kernel_table *kernels, const image *tensor, const image *staged);
void dnnb_store_block(const kernel_table *kernels, const image *tensor, const image *staged, double beta);

/* Estimates for those calls. */
double dnnb_reading_cycles(const microkernel *kernel, const word_layout *layout, const image *of, word_making making);
double dnnb_block_cycles(const kernel_table *kernels, const image *tensor, const image *staged);

#endif
