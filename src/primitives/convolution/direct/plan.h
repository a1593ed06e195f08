/* The direct method's forward and data passes. Both gather: each pixel of the result sums some taps of some pixels of
   the source, which is x or dy. A task takes a tile of the result through all the source's channels, a chunk at a time.
   The microkernel finds its terms by a list of offsets, so no patch is ever written out. It runs in one of two forms:

       vectors run across    a          b                                   rows of c
       channels              source     weights, staged in panels           pixels
       pixels                weights    source, staged in padded planes     channels

   A strided data pass has a phase for each position within the stride, and each phase has its own taps. So tiles are
   cut from a grid of cells, each of which has one pixel of every phase. In the forward pass a cell is a pixel. */
#ifndef DNNB_CONVOLUTION_DIRECT_PLAN_H
#define DNNB_CONVOLUTION_DIRECT_PLAN_H

#include "primitives/convolution/direct/tiling.h"

/* second is only for words that are paired. Unless they are packed, the images' channels count words. */
typedef struct {
    word_making making;
    image first, second;
    word_layout layout;
} direct_factor;

typedef struct {
    const convolution_pass *pass;
    const microkernel *kernel;
    direct_factor source, weights; /* whose samples are the result's channels */
    image result;

    sliding cover[SPACE_AXES];  /* the window of the source that a cell reads */
    int64_t phases[SPACE_AXES]; /* the pixels of a cell */
    double inside[SPACE_AXES];  /* the share of the terms that are not padding */
    box_tiling tiles;           /* of the cells, the groups and the result's channels */
    int64_t words, chunk;       /* in all of the source's channels, and in those that are multiplied at a time */

    bool is_across_pixels;
    /* Across channels, a small image under a large window has few pixels with the same taps. Then each tap of a row is
       multiplied apart, and added to the sums of all the pixels that have it. */
    bool scatters;
    int strip_axis; /* vectors of pixels run on from row to row, over this axis and the later ones */

    /* The microkernel writes the result itself, or else the tile's sums. Across pixels, those are a plane like the
       source's for each phase and channel. */
    bool writes_result;
    image sums;
    int64_t sums_of_a_phase, all_sums;

    int team;
    double cycles; /* of all tasks together */
} direct_plan;

static inline int64_t phase_count(const direct_plan *plan)
{
    return plan->phases[0] * plan->phases[1] * plan->phases[2];
}

/* The result's channels whose weights are staged together. */
static inline int64_t panel_width(const direct_plan *plan)
{
    return plan->is_across_pixels ? plan->tiles.each[CHANNEL] : min(plan->tiles.each[CHANNEL], plan->kernel->nr);
}

/* The tiles, by the tasks that take them. */
box_tiling dnnb_direct_tasks(const direct_plan *plan);

/* False if no tile would fit the caches. */
bool dnnb_plan_direct(const dnnb_stream *stream, const convolution_pass *pass, direct_plan *plan);

/* Its steps. The estimate also sets scatters, strip_axis and writes_result. */
void dnnb_choose_words(direct_plan *plan);
void dnnb_lay_out_sums(direct_plan *plan);
void dnnb_estimate_direct(direct_plan *plan);

/* Along one axis, evenly spaced pixels of the result that all sum the same taps. */
typedef struct {
    range cells;
    int64_t phase;
    progression taps;  /* of the weights; there may be none */
    progression reads; /* the tap of the cover that goes with each */
} strand;

static inline int64_t most_strands(const direct_plan *plan, int axis)
{
    return plan->phases[axis - SPACE] + 2 * plan->pass->slide[axis - SPACE].taps;
}

/* Lists the strands of some cells, and returns how many. Across channels, no strand has a tap that falls outside the
   source. Across pixels, there is one strand for each phase. */
int64_t dnnb_list_strands(const direct_plan *plan, int axis, range cells, strand *out);

/* The pixels of the result in some cells. */
range dnnb_pixels_of_cells(const direct_plan *plan, int axis, range cells);

/* Sets the cover and the phases, and returns the number of cells. */
int64_t dnnb_lay_out_cells(direct_plan *plan, int axis);

#endif
