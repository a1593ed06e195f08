/* How the row frame cuts up a job.

               <------------------ terms ------------------>
               <------- part 0 -------><------ part 1 ----->     for different threads, if bands are few
               <- tile_terms ->
       band 0  |     tile     |  tile  |     tile     | tile|    band_rows rows
       band 1  |              |        |              |     |

   Most jobs have one part, and a band is then usually one tile. The rows come in runs that are evenly spaced in memory,
   or under the causal rule belong to one head, and no band crosses from one run to the next.

   A job with several parts, or with too few groups for its team, runs in two phases. The first measures each part of
   each band. The second finishes each slice of the terms of each set of bands, where a set is one band, one group or
   all. */
#ifndef DNNB_FRAME_ROW_TILING_H
#define DNNB_FRAME_ROW_TILING_H

#include "frame/rows.h"

typedef struct {
    const row_job *job;
    bool across;       /* each lane of a vector holds a different row */
    bool whole;        /* a band is one tile */
    bool in_phases;    /* every band is measured before any is finished */
    bool prefetches;   /* the tensors are used where they lie, and come from beyond the caches */
    dnnb_dtype halves; /* the type of all the job's tensors, if the kernels can convert them as they go; or else 0 */
    int64_t first_row, run_rows, band_rows, bands_per_run, bands;
    int64_t terms, tile_terms, parts;
    int64_t term_run;     /* no tile crosses a multiple of it */
    int64_t sets, slices; /* of the second phase */

    int team;
    int64_t tasks; /* a task is some consecutive bands, or one part of each of them */

    /* A thread has a buffer for a tile of each input and of the output. */
    int64_t buffer_stride, buffer_bytes, thread_bytes;
} row_tiling;

/* For at least one row. */
void dnnb_tile_rows(const dnnb_stream *stream, const row_job *job, range rows, row_tiling *plan);

#endif
