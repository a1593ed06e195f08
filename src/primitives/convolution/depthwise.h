/* One box of a depthwise pass, as its kernel is to see it. */
#ifndef DNNB_CONVOLUTION_DEPTHWISE_H
#define DNNB_CONVOLUTION_DEPTHWISE_H

#include "primitives/convolution/pass.h"

typedef struct {
    const convolution_pass *pass;
    void (*kernel)(const depthwise_block *block);
    box place, sources; /* of dx and dy in the data pass, and otherwise of y and x */
    image out, in;      /* those two, staged or borrowed */
    bool is_far;        /* in is worth prefetching */
    image w;            /* staged, with out's channels for its samples and in's for its channels */
} region_job;

/* The most terms that dnnb_run_regions lists at a time, for so many channels of in. */
static inline int64_t most_listed_terms(const convolution_pass *pass, int64_t channels)
{
    const int64_t *taps = pass->w.dims;
    return channels * (1 + taps[DEPTH] * (1 + taps[HEIGHT] * (1 + taps[WIDTH])));
}

void dnnb_run_regions(const region_job *job, depthwise_term *terms);

#endif
