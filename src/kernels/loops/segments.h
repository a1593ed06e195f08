/* Sums and maxima of the rows that a list names. */
#ifndef DNNB_KERNELS_LOOPS_SEGMENTS_H
#define DNNB_KERNELS_LOOPS_SEGMENTS_H

#include "kernels/loops/sweep_plan.h"
#include "kernels/segments.h"
#include "support/memory.h"

/* Scattered rows are each prefetched while about this many bytes before them are added. Found on Zen 5. */
enum { SEGMENT_LEAD_BYTES = 4096 };
/* The sums of so many vectors of columns stay in registers. */
enum { WIDEST_SUM = 8 };

typedef struct {
    strided_block from, to;
    segment_list segments;
    int64_t lead, last; /* in entries */
} segment_job;

INLINE const char *row_of_entry(dnnb_dtype type, const segment_job *job, int64_t entry, int64_t offset)
{
    return element_at(type, job->from.data, list_at(job->segments.rows, entry) * job->from.row_stride + offset);
}

INLINE void store_result(const strided_block *to, int64_t row, int64_t column, int64_t lanes, vec value)
{
    if (lanes == LANES) /* on some CPUs a masked store is slow */
        store_terms(to->type, to->data, row * to->row_stride + column, LANES, value);
    else
        store_terms(to->type, to->data, row * to->row_stride + column, lanes, value);
}

INLINE strided_block with_work_type(strided_block block)
{
    block.type = WORK_TYPE;
    return block;
}

INLINE void store_sums(strided_block to, int64_t row, int64_t column, const vec *sums, int vectors, int64_t lanes)
{
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        store_result(&to, row, column + v * LANES, v == vectors - 1 ? lanes : LANES, sums[v]);
}

/* So many vectors of one segment's sum, of which the last has so many lanes. type and vectors are constants. */
INLINE void sum_columns(dnnb_dtype type, const segment_job *job, int64_t s, int64_t column, int64_t step, int vectors,
                        int64_t lanes)
{
    const int64_t first = job->segments.starts[s], end = job->segments.starts[s + 1];
    const real *weights = job->segments.weights;
    vec sums[WIDEST_SUM];
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = vsplat(end > first ? -(real)0 : 0); /* which leaves a lone term's sign alone */
    for (int64_t entry = first; entry < end; entry++) {
        const char *row = row_of_entry(type, job, entry, column * step);
        if (job->lead) {
            const char *later = row_of_entry(type, job, min(entry + job->lead, job->last), column * step);
            UNROLL
            for (int64_t byte = 0; byte < dtype_bytes(type) * vectors * LANES; byte += CACHE_LINE)
                __builtin_prefetch(later + byte);
        }
        const vec weight = vsplat(weights ? weights[entry] : 1);
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const vec terms =
                step == 0 ? vsplat(get_element(type, row, 0))
                          : get_lanes(type, element_at(type, row, v * LANES), step, v == vectors - 1 ? lanes : LANES);
            sums[v] = vfma(terms, weight, sums[v]);
        }
    }
    UNROLL
    for (int v = 0; v < vectors; v++)
        if (job->segments.averages && end > first)
            sums[v] /= (real)(end - first);
    if (!CONVERTS_HALVES || job->to.type == WORK_TYPE)
        store_sums(with_work_type(job->to), s, column, sums, vectors, lanes);
    else
        store_sums(job->to, s, column, sums, vectors, lanes);
}

INLINE void sum_columns_of_all(dnnb_dtype type, const segment_job *job, int64_t column, int vectors, int64_t lanes)
{
    for (int64_t s = 0; s < job->segments.count; s++)
        sum_columns(type, job, s, column, 1, vectors, lanes);
}

/* Only the usual types have loops for several vectors. What is left after the widest sums goes through all the segments
   at once, so that short ones spend little on choosing a loop. */
INLINE void sum_segments_as(dnnb_dtype type, const segment_job job)
{
    const int64_t columns = job.from.columns, widest = (int64_t)WIDEST_SUM * LANES;
    if (job.from.column_stride != 1 || (type != DNNB_F32 && type != DNNB_BF16) || VEC_BYTES == 16) {
        for (int64_t s = 0; s < job.segments.count; s++)
            for (int64_t at = 0; at < columns; at += LANES)
                sum_columns(type, &job, s, at, job.from.column_stride, 1, min(LANES, columns - at));
        return;
    }
    int64_t at = columns / widest * widest;
    for (int64_t s = 0; s < job.segments.count && at > 0; s++)
        for (int64_t column = 0; column < at; column += widest)
            sum_columns(type, &job, s, column, 1, WIDEST_SUM, LANES);
    for (; at < columns; at += 4L * LANES) {
        const int64_t left = min(columns - at, 4L * LANES), lanes = (left - 1) % LANES + 1;
        switch ((left - 1) / LANES) {
        case 0: sum_columns_of_all(type, &job, at, 1, lanes); break;
        case 1: sum_columns_of_all(type, &job, at, 2, lanes); break;
        case 2: sum_columns_of_all(type, &job, at, 3, lanes); break;
        default: sum_columns_of_all(type, &job, at, 4, lanes); break;
        }
    }
}

/* A segment is walked once for each widest sum, so within a long one, only that part of each row counts as a lead. */
static int64_t entries_of_lead(const strided_block *from, const segment_list *segments)
{
    const int64_t row_bytes = max(from->columns * dtype_bytes(from->type), CACHE_LINE);
    const int64_t walked_bytes = min(row_bytes, dtype_bytes(from->type) * WIDEST_SUM * LANES);
    const int64_t usual_length = (segments->starts[segments->count] - segments->starts[0]) / max(segments->count, 1);
    return clamp(usual_length, SEGMENT_LEAD_BYTES / row_bytes, SEGMENT_LEAD_BYTES / walked_bytes) + 1;
}

static void sum_segments(const strided_block *from, const segment_list *segments, const strided_block *to)
{
    const segment_job job = {.from = *from,
                             .to = *to,
                             .segments = *segments,
                             .lead = segments->is_scattered ? entries_of_lead(from, segments) : 0,
                             .last = segments->rows.count - 1};
    switch (from->type) {
    case DNNB_F16: sum_segments_as(DNNB_F16, job); break;
    case DNNB_BF16: sum_segments_as(DNNB_BF16, job); break;
#if REAL_BYTES == 8
    case DNNB_F32: sum_segments_as(DNNB_F32, job); break;
#endif
    default: sum_segments_as(WORK_TYPE, job); break;
    }
}

/* The rarer kernels ask for the type at each vector. */
INLINE vec load_entry(const strided_block *from, int64_t row, int64_t column, int64_t lanes)
{
    const void *first = element_at(from->type, from->data, row * from->row_stride + column * from->column_stride);
    switch (from->type) {
    case DNNB_F16: return get_lanes(DNNB_F16, first, from->column_stride, lanes);
    case DNNB_BF16: return get_lanes(DNNB_BF16, first, from->column_stride, lanes);
#if REAL_BYTES == 8
    case DNNB_F32: return get_lanes(DNNB_F32, first, from->column_stride, lanes);
    case DNNB_S32: return get_lanes(DNNB_S32, first, from->column_stride, lanes);
    case DNNB_S64: return get_lanes(DNNB_S64, first, from->column_stride, lanes);
#endif
    default: return get_lanes(WORK_TYPE, first, from->column_stride, lanes);
    }
}

/* A lane numbers its winner within the segment. */
static void max_segments(const strided_block *from, const segment_list *segments, const strided_block *to,
                         plane winners)
{
    for (int64_t s = 0; s < segments->count; s++)
        for (int64_t at = 0; at < from->columns; at += LANES) {
            const int64_t first = segments->starts[s], end = segments->starts[s + 1],
                          lanes = min(LANES, from->columns - at);
            vec largest = vsplat(end > first ? -INFINITY : 0);
            vmask winner = {0};
            for (int64_t entry = first; entry < end; entry++) {
                const vec value = load_entry(from, list_at(segments->rows, entry), at, lanes);
                const vmask wins = ~(vmask)(value <= largest) & ~visnan(largest);
                largest = vselect(wins, value, largest);
                winner = (wins & (signed_word)(entry - first)) | (~wins & winner);
            }
            store_result(to, s, at, lanes, largest);
            for (int64_t i = 0; i < lanes && winners.data; i++)
                ((int64_t *)winners.data)[s * winners.stride + at + i] =
                    end > first ? list_at(segments->rows, first + winner[i]) : 0;
        }
}

static void sum_winners(const strided_block *from, const strided_block *winners, const segment_list *segments,
                        const int64_t *labels, const strided_block *to)
{
    for (int64_t s = 0; s < segments->count; s++)
        for (int64_t at = 0; at < from->columns; at += LANES) {
            const int64_t lanes = min(LANES, from->columns - at);
            vec sum = {0};
            for (int64_t entry = segments->starts[s], previous = -1; entry < segments->starts[s + 1]; entry++) {
                const int64_t row = list_at(segments->rows, entry);
                const vmask has_won = vequal(load_entry(winners, row, at, lanes), vsplat((real)labels[s]));
                if (row != previous)
                    sum += vselect(has_won, load_entry(from, row, at, lanes), vsplat(0));
                previous = row;
            }
            store_result(to, s, at, lanes, sum);
        }
}

#endif
