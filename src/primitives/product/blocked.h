/* The state of dnnb's own product while it runs. */
#ifndef DNNB_PRODUCT_BLOCKED_H
#define DNNB_PRODUCT_BLOCKED_H

#include "primitives/product/plan.h"

/* A thread's buffers, in this order. */
enum {
    PACKED_A,
    PACKED_B,
    SUMS,
    SECOND_TERMS, /* of each word in IN_INT8, on their way into a or b */
    BUFFERS
};

/* Where each thread's buffers lie, and their strides. */
typedef struct {
    bool keeps_a;    /* the tile's rows of a are packed once, for several blocks of columns */
    bool keeps_sums; /* the whole tile's sums are buffered, since they go on through several blocks of terms */
    int64_t a_stride, sums_stride;
    int64_t offsets[BUFFERS], thread_bytes;
} scratch_layout;

/* One thread at one unit of work. */
typedef struct {
    const product_plan *plan;
    const scratch_layout *layout;
    char *scratch;

    int64_t batch;
    factors operands;
    window tile;
    range terms;
    plane sums; /* if the plan buffers c: for the tile, or for one block of it */

    range kc_terms; /* those that are being summed now */
} tile_task;

static inline void *buffer_of(const tile_task *task, int which)
{
    return task->scratch + task->layout->offsets[which];
}

/* Sums the task's terms for its tile, and writes the tile back unless other parts are still to be added. */
void dnnb_multiply_tile(tile_task *task);

#endif
