/* The direct method's weights pass. A task keeps the sums of a tile of dw in L2, and takes boxes of pixels through it.
   The microkernel's a is the box's part of x, with a row for each tap and channel, and its b is the box of dy. Vectors
   run across dy's channels. If those would leave them mostly empty, they run across the pixels, as dot products.

   If dw has too few tiles for the team, the boxes are shared out as well, and the shares' sums are added up at the end.
   A word of bf16 has two pixels, which lie half the batch or half the image apart. */
#ifndef DNNB_CONVOLUTION_DIRECT_WEIGHTS_H
#define DNNB_CONVOLUTION_DIRECT_WEIGHTS_H

#include "primitives/convolution/direct/tiling.h"

/* The tasks are boxes of dw's outputs, groups and channels. In place of its taps, they have the share. */
enum { SHARE = DEPTH };

typedef struct {
    convolution_pass pass;
    bool is_exchanged;         /* pass has the caller's x and dy in each other's places */
    double inside[SPACE_AXES]; /* the share of the terms that are not padding */
    const microkernel *kernel;
    word_making making;
    int pair_axis;

    box_tiling tasks, boxes; /* the boxes are of dy's pixels, or of their first half */
    window_use use;          /* along an axis whose padding is skipped, each tap is multiplied apart */
    word_layout x, dy, sums;
    int team;
    double cycles; /* of all tasks together */
} weights_plan;

static inline bool pairs_pixels(const weights_plan *plan)
{
    return plan->making == WORDS_PAIRED;
}

/* False if no box would fit the caches. */
bool dnnb_plan_direct_weights(const dnnb_stream *stream, const convolution_pass *pass, weights_plan *plan);

/* Whether padding is multiplied along some axis. */
bool dnnb_weights_meet_padding(const weights_plan *plan);

/* At stride 1, x and dy can change places. That reverses the taps, and exchanges the outputs with the channels. */
static inline convolution_pass with_factors_exchanged(const convolution_pass *pass)
{
    convolution_pass other = dnnb_gather_phase(pass, 0);
    other.kind = PASS_WEIGHTS;
    return other;
}

#endif
