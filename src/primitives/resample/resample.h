/* Along each dimension of space, resampling is a sparse matrix, and its gradient is the transpose. So both passes are
   one job: each result is a weighted sum of some of the source.

   A line is the width of an image, with its channels if they lie innermost. A task first sums whole lines, for the
   depth and the height, and then the pixels within each line. */
#ifndef DNNB_RESAMPLE_RESAMPLE_H
#define DNNB_RESAMPLE_RESAMPLE_H

#include <dnnb/resample.h>

#include "frame/staging.h"
#include "kernels/segments.h"
#include "runtime/team.h"

/* A call of either pass: from x to y, or from dy to dx. */
typedef struct {
    dnnb_resample_options options;
    bool is_backward;
    dnnb_input source;
    dnnb_output result;
    double beta;
} resample_problem;

/* For each result along one or more dimensions, its sources in rising order and their weights, none of which is 0. */
typedef struct {
    int64_t results, sources;
    int64_t *starts, *entries;
    double *weights;
} sparse_map;

static inline int64_t entry_count(const sparse_map *map)
{
    return map->starts[map->results];
}

/* maps.c. The maps of the depth, the height and the width, in the stream's WORKSPACE_OPERATION. Neither tensor is
 * empty. */
dnnb_status dnnb_resample_maps(dnnb_stream *stream, const resample_problem *problem,
                               sparse_map maps[DNNB_MAX_SPATIAL_RANK]);

dnnb_status dnnb_run_resample(dnnb_stream *stream, const resample_problem *problem);

#endif
