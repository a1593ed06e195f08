/* How a batch or group norm sees its tensors, and cuts them up.

   The samples and the groups are dealt into sets, which share no statistics, and a set is worked through slab by slab.
   Each thread has a set of its own if that comes out even. Otherwise several share each slab, and sum a part of each of
   its rows. */
#ifndef DNNB_CHANNEL_NORM_PLAN_H
#define DNNB_CHANNEL_NORM_PLAN_H

#include "kernels/channels.h"
#include "primitives/channel_norm/channel_norm.h"

typedef struct {
    range samples, channels, pixels;
} norm_box;

/* The inputs are those of a channel_block. */
enum { NORM_OUT = MAX_NORM_INPUTS, NORM_TENSORS };

/* Staged tensors go through buffers of so many elements, which together stay in L1 or near it. */
enum { STAGED_ELEMENTS = 4096 };

/* One pass over the tensors. */
typedef struct {
    int inputs;
    bool writes;
    dnnb_dtype type; /* of all its tensors, if the kernels can use them as they lie; or else 0 */
} norm_pass;

static inline bool pass_has_tensor(norm_pass pass, int tensor)
{
    return tensor == NORM_OUT ? pass.writes : tensor < pass.inputs;
}

typedef struct {
    const channel_norm_problem *problem;
    const kernel_table *kernels;

    /* The batch is the samples, the rows are the channels and the columns the pixels. Batch norm counts its samples as
       pixels where it can. An absent tensor is not set. */
    view tensors[NORM_TENSORS];
    int64_t samples, channels, pixels;
    bool across, is_in_place;
    bool is_far;          /* the tensors do not fit the team's caches */
    bool bypasses_caches; /* as it writes the result */
    norm_pass measuring, applying;

    int64_t group_rows;
    int64_t row_terms;  /* in this call */
    double group_terms; /* in all the calls that have a part of the batch */

    int sample_sets, group_sets, sets, parts;
    int64_t slab_samples, slab_channels; /* at most; the first is 1 for batch norm, whose slabs have every sample */
    /* Across, a line may have several pixels. Each has its own copy of the slab's rows, and those are of one sample. */
    int64_t pixels_per_line;
} norm_plan;

/* plan.c */
void dnnb_plan_channel_norm(const dnnb_stream *stream, const channel_norm_problem *problem, norm_plan *plan);
norm_box dnnb_norm_set(const norm_plan *plan, int64_t set);
/* Returns false if the set has no slab of that number. */
bool dnnb_find_norm_slab(const norm_plan *plan, const norm_box *set, int64_t number, norm_box *slab);
int64_t dnnb_most_norm_slabs(const norm_plan *plan);
norm_box dnnb_norm_part(const norm_plan *plan, const norm_box *slab, int64_t part);

/* blocks.c */

/* Sets the plan's tensors, sizes and passes. */
void dnnb_view_norm_tensors(norm_plan *plan);

/* A pass over some of a slab. */
typedef struct {
    const norm_plan *plan;
    norm_pass pass;
    const norm_box *slab; /* whose first row is the blocks' row 0 */
    char *buffers;        /* for each tensor, if the pass has no type */
    void (*visit)(const void *context, const channel_block *block);
    const void *context;
} block_walk;

/* Visits the box as one block if the pass has a type, and otherwise in staged pieces. */
void dnnb_walk_norm_blocks(const block_walk *walk, const norm_box *box);

#endif
