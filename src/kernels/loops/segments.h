/* Sums of rows that a list names, which are embedding's gradient. */
#ifndef DNNB_KERNELS_LOOPS_SEGMENTS_H
#define DNNB_KERNELS_LOOPS_SEGMENTS_H

#include "kernels/lists.h"
#include "kernels/loops/element.h"
#include "support/memory.h"

/* The rows lie anywhere, so each is prefetched while about this many bytes before it are added. Found on Zen 5. */
enum { SEGMENT_LEAD_BYTES = 2048 };

/* One row into a sum, while the same columns of a later row are prefetched. type and is_first are constants. */
INLINE void add_row(dnnb_dtype type, const strided_block *from, const char *row, const char *later, bool is_first,
                    real *sums)
{
    const int64_t bytes = dtype_bytes(type), step = from->column_stride;
    int64_t at = 0;
    for (; step == 1 && at + 2L * LANES <= from->columns; at += 2L * LANES) {
        __builtin_prefetch(later + at * bytes);
        UNROLL
        for (int64_t i = 0; i < 2L * LANES; i += LANES) {
            const vec terms = get_lanes(type, row + (at + i) * bytes, 1, LANES);
            vstore(sums + at + i, is_first ? terms : vload(sums + at + i) + terms);
        }
    }
    for (; at < from->columns; at += LANES) {
        const char *first = row + at * step * bytes;
        __builtin_prefetch(later + at * step * bytes);
        const vec terms = step == 0 ? vsplat(get_element(type, first, 0))
                                    : get_lanes(type, first, step, min(LANES, from->columns - at));
        vstore(sums + at, is_first ? terms : vload(sums + at) + terms);
    }
}

INLINE void sum_segments_as(dnnb_dtype type, const strided_block from, const segment_list segments, plane to)
{
    const int64_t lead = SEGMENT_LEAD_BYTES / max(from.columns * dtype_bytes(type), CACHE_LINE) + 1;
    const int64_t last = segments.starts[segments.count] - 1;
    for (int64_t s = 0; s < segments.count; s++) {
        real *sums = (real *)to.data + s * to.stride;
        const int64_t first = segments.starts[s], end = segments.starts[s + 1];
        for (int64_t i = first; i < end; i++) {
            const char *row = element_at(type, from.data, segments.rows[i] * from.row_stride);
            const char *later = element_at(type, from.data, segments.rows[min(i + lead, last)] * from.row_stride);
            if (i == first)
                add_row(type, &from, row, later, true, sums);
            else
                add_row(type, &from, row, later, false, sums);
        }
    }
}

static void sum_segments(const strided_block *from, segment_list segments, plane to)
{
    switch (from->type) {
    case DNNB_F32: sum_segments_as(DNNB_F32, *from, segments, to); break;
    case DNNB_F16: sum_segments_as(DNNB_F16, *from, segments, to); break;
    case DNNB_BF16: sum_segments_as(DNNB_BF16, *from, segments, to); break;
    default: sum_segments_as(DNNB_F64, *from, segments, to); break;
    }
}

#endif
