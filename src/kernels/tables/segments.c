/* The kernels of kernels/segments.h. */
#include "kernels/loops/segments.h"
#include "kernels/loops/picks.h"

const struct segment_kernels SEGMENTS_TABLE = {
    .sum_segments = sum_segments,
    .max_segments = max_segments,
    .sum_winners = sum_winners,
    .plan_picks = plan_picks,
    .sum_picks = sum_picks,
};
