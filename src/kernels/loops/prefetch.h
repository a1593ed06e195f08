/* What a microkernel fetches for the blocks after its own. */
#ifndef DNNB_KERNELS_LOOPS_PREFETCH_H
#define DNNB_KERNELS_LOOPS_PREFETCH_H

#include "kernels/microkernel.h"
#include "kernels/vec.h"
#include "support/memory.h"

/* The microkernel has loads to spare, so every few steps it prefetches a burst of lines from each of two windows. */
enum { BURST_BYTES = 4 * CACHE_LINE, MAX_BURSTS = 3 };

typedef struct {
    prefetch_rows left;
    int64_t done; /* bytes of its first row */
} prefetcher;

typedef struct {
    prefetcher a, b;
    int64_t bursts_of_b; /* at a time */
} prefetch_queue;

INLINE void prefetch_burst(prefetcher *ahead)
{
    if (ahead->left.rows <= 0)
        return;
    UNROLL
    for (int64_t byte = 0; byte < BURST_BYTES; byte += CACHE_LINE)
        prefetch(ahead->left.first + (uintptr_t)(ahead->done + byte));
    ahead->done += BURST_BYTES;
    if (ahead->done >= ahead->left.row_bytes) {
        ahead->done = 0;
        ahead->left.first += (uintptr_t)ahead->left.stride;
        ahead->left.rows--;
    }
}

INLINE void prefetch_some(prefetch_queue *queue)
{
    prefetch_burst(&queue->a);
    for (int64_t i = 0; i < queue->bursts_of_b && queue->b.left.rows > 0; i++)
        prefetch_burst(&queue->b);
}

#endif
