/* Cuts an image into boxes that fit a cache, and shares them between threads. */
#ifndef DNNB_FRAME_BOXES_H
#define DNNB_FRAME_BOXES_H

#include "frame/image.h"

typedef struct {
    int64_t total[IMAGE_AXES], each[IMAGE_AXES];
} box_tiling;

/* The bytes that work on a box of these dims takes. It does not fall as they grow. */
typedef int64_t box_footprint(const void *context, const int64_t *dims);

typedef struct {
    box_footprint *footprint;
    const void *context;
    int64_t bytes;             /* that a box should take at most */
    int64_t least[IMAGE_AXES]; /* no box is cut smaller, whatever it takes; groups and channels are multiples of it */
    bool cuts_channels_first;  /* and then space, as suits an image that is not channels-last */
} box_limits;

/* An image that is not empty. Samples are cut first, and the width last. */
box_tiling dnnb_cut_boxes(const int64_t *dims, box_limits limits);

/* The same for boxes that a team stages: each stays in L2, and there are enough for every thread to have a few. */
box_tiling dnnb_cut_team_boxes(const int64_t *dims, box_limits limits, int team);

static inline int64_t boxes_along(const box_tiling *tiling, int axis)
{
    return ceil_div(tiling->total[axis], tiling->each[axis]);
}

int64_t dnnb_box_count(const box_tiling *tiling);
box dnnb_box_at(const box_tiling *tiling, int64_t number);

typedef void box_task(const void *context, const box *place, char *scratch);

/* Runs the task on every box, with so many bytes of scratch. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_boxes(dnnb_stream *stream, int team, const box_tiling *tiling, int64_t scratch_bytes,
                           box_task *run, const void *context);

/* A slab is what the whole team takes through several steps while it stays in their caches. Work in slabs also keeps
   the workspace from growing with the batch. */
int64_t dnnb_slab_bytes(const dnnb_stream *stream);

#endif
