/* What the direct method's two planners share. */
#ifndef DNNB_CONVOLUTION_DIRECT_TILING_H
#define DNNB_CONVOLUTION_DIRECT_TILING_H

#include "primitives/convolution/direct/staging.h"

/* The microkernel for words of one term, and the one for pairs, which is NULL unless the pass may use it. */
const microkernel *dnnb_plain_microkernel(const convolution_pass *pass);
const microkernel *dnnb_pairing_microkernel(const convolution_pass *pass);

static inline const char *direct_kernel_name(bool is_across_pixels)
{
    return is_across_pixels ? "convolution_direct_pixels" : "convolution_direct_channels";
}

/* Vectors of pixels would multiply all of it. inside has the share of the other terms along each axis. */
static inline bool is_mostly_padding(const double *inside)
{
    return inside[0] * inside[1] * inside[2] * MAX_WORK_OVER_USEFUL < 1;
}

int dnnb_direct_team(const dnnb_stream *stream, const convolution_pass *pass);

/* Halves a box along one axis, unless it is a single pixel. */
bool dnnb_halve_pixels(int64_t *dims);

/* Whether so many threads would spend little time waiting for the last of these boxes. */
bool dnnb_shares_evenly(const box_tiling *boxes, int64_t threads);

/* How many whole boxes the tiling's work comes to. */
static inline double whole_boxes(const box_tiling *of)
{
    return (double)image_elements(of->total) / (double)image_elements(of->each);
}

/* How the words of a and b reach the multipliers. An unaligned vector lies in two cache lines, and takes two loads. */
typedef enum { ALIGNED_B, UNALIGNED_B, UNALIGNED_A } tile_loads;

/* An estimate for a call of the microkernel on m rows, so many vectors of b, and k terms. */
double dnnb_indirect_cycles(const microkernel *kernel, tile_loads loads, int64_t m, int64_t vectors, int64_t k);

#endif
