/* One box of a depthwise pass, as its kernel is to see it. */
#ifndef DNNB_CONVOLUTION_DEPTHWISE_H
#define DNNB_CONVOLUTION_DEPTHWISE_H

#include "kernels/pixels.h"
#include "primitives/convolution/pass.h"

typedef struct {
    convolution_pass_kind kind;
    sliding slide[SPACE_AXES];
    void (*kernel)(const depthwise_block *block);
    group_form form;
    box place, sources; /* of dx and dy in the data pass, and otherwise of y and x */
    image out, in;      /* those two, staged or borrowed, and of one type */
    bool is_far;        /* in is worth prefetching */
    image w;            /* staged, with out's channels for its samples and in's for its channels */
    image bias;         /* staged, or absent */
} region_job;

/* The most runs that dnnb_run_regions lists at a time, for so many channels of in. */
static inline int64_t most_listed_runs(const convolution_pass *pass, int64_t channels)
{
    return channels * tap_count(pass) * SPACE_AXES;
}

void dnnb_run_regions(region_job *job, tap_run *runs);

/* small_groups.c: groups whose channels lie side by side in a vector. */

/* Both numbers are 1 if the channels are to stay apart. */
group_form dnnb_group_form(const convolution_pass *pass);

/* The pass in which every channel is a group. Its w has a group for each square. */
convolution_pass dnnb_with_channels_as_groups(convolution_pass pass, group_form form);

/* Move some of staged's groups, with or without turns. store is w = staged + beta * w, and overwrites staged. */
void dnnb_load_weights(const kernel_table *kernels, image w, image staged, int64_t turns, range groups);
void dnnb_store_weights(const kernel_table *kernels, image w, image staged, int64_t turns, range groups, double beta);

#endif
