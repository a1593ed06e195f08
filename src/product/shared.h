/* The slabs that a team packs together, one for each part of each batch. plan.h has the picture. */
#ifndef DNNB_PRODUCT_SHARED_H
#define DNNB_PRODUCT_SHARED_H

#include "product/blocked.h"

typedef struct {
    const product_plan *plan;
    char *data;     /* of dnnb_shared_bytes */
    int64_t number; /* of the slab that is packed */
} shared_slabs;

int64_t dnnb_shared_bytes(const product_plan *plan);

/* Has the team pack the current slab. */
void dnnb_pack_shared(const dnnb_stream *stream, const shared_slabs *shared);

/* Gives a task, which has its batch, the terms and the packed operands of one part. */
void dnnb_find_shared(const shared_slabs *shared, int64_t part, tile_task *task);

#endif
