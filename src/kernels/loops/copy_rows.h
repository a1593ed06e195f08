/* Checks a list of indices, and copies rows of plain bytes to or from the places that it names. */
#ifndef DNNB_KERNELS_LOOPS_COPY_ROWS_H
#define DNNB_KERNELS_LOOPS_COPY_ROWS_H

#include "kernels/lists.h"
#include "kernels/loops/element.h"
#include "support/memory.h"

/* Found on Zen 5. */
enum {
    /* From here on libc's string instructions beat vectors, by up to a half. */
    MIN_LIBC_BYTES = 2048,
    /* Far rows are prefetched about so far ahead, which gains a fifth. It would cost near ones a tenth. */
    COPY_LEAD_BYTES = 2048,
    /* Single elements take three fifths of the time if so many repeats share the reading of an index. */
    REPEATS_ABREAST = 4
};

typedef struct {
    char *to;
    const char *from;
} row_ends;

INLINE row_ends ends_of_row(const row_copy *job, int64_t i)
{
    char *named = job->named + list_at(job->rows, i) * job->named_stride;
    char *in_order = job->in_order + i * job->in_order_stride;
    return job->writes_named ? (row_ends){named, in_order} : (row_ends){in_order, named};
}

/* Rows of size up to 2 * size bytes, as two copies that overlap. size is a constant. */
INLINE void copy_short_rows(const row_copy *job, size_t size)
{
    const size_t rest = (size_t)job->bytes - size;
    for (int64_t i = 0; i < job->rows.count; i++) {
        const row_ends row = ends_of_row(job, i);
        memcpy(row.to, row.from, size);
        if (size > 1 && rest > 0)
            memcpy(row.to + rest, row.from + rest, size);
    }
}

INLINE void copy_line(row_ends row, int64_t at)
{
    UNROLL
    for (int64_t byte = 0; byte < CACHE_LINE; byte += VEC_BYTES)
        vstore((real *)(row.to + at + byte), vload((const real *)(row.from + at + byte)));
}

/* Rows of a cache line or more, whose last line may overlap the one before. */
INLINE void copy_long_rows(const row_copy *job, bool prefetches)
{
    const int64_t lead = prefetches ? ceil_div(COPY_LEAD_BYTES, job->bytes) : 0, last = job->bytes - CACHE_LINE;
    for (int64_t i = 0; i < job->rows.count; i++) {
        const row_ends row = ends_of_row(job, i), later = ends_of_row(job, min(i + lead, job->rows.count - 1));
        for (int64_t at = 0; at < last; at += CACHE_LINE) {
            if (prefetches)
                __builtin_prefetch(later.from + at);
            copy_line(row, at);
        }
        copy_line(row, last);
    }
}

INLINE void copy_rows_with_libc(const row_copy *job)
{
    for (int64_t i = 0; i < job->rows.count; i++) {
        const row_ends row = ends_of_row(job, i);
        memcpy(row.to, row.from, (size_t)job->bytes);
    }
}

INLINE void copy_rows_once(const row_copy *job)
{
    if (job->bytes < 16) {
        if (job->bytes >= 8)
            copy_short_rows(job, 8);
        else if (job->bytes >= 4)
            copy_short_rows(job, 4);
        else if (job->bytes >= 2)
            copy_short_rows(job, 2);
        else
            copy_short_rows(job, 1);
    } else if (job->bytes < 32) {
        copy_short_rows(job, 16);
    } else if (job->bytes < CACHE_LINE) {
        copy_short_rows(job, 32);
    } else if (job->is_far && !job->writes_named && job->bytes > 2L * CACHE_LINE && job->bytes <= 2L * MIN_LIBC_BYTES) {
        copy_long_rows(job, true);
    } else if (job->bytes < MIN_LIBC_BYTES) {
        copy_long_rows(job, false);
    } else {
        copy_rows_with_libc(job);
    }
}

/* For rows of a constant size. */
INLINE void copy_elements_abreast(const row_copy *job, size_t size)
{
    const int64_t to_step = job->writes_named ? job->named_step : job->in_order_step;
    const int64_t from_step = job->writes_named ? job->in_order_step : job->named_step;
    for (int64_t i = 0; i < job->rows.count; i++) {
        const row_ends row = ends_of_row(job, i);
        UNROLL
        for (int repeat = 0; repeat < REPEATS_ABREAST; repeat++)
            memcpy(row.to + repeat * to_step, row.from + repeat * from_step, size);
    }
}

/* The type of the list and the direction are constants. */
INLINE void copy_rows_as(row_copy job, dnnb_dtype list_type, bool writes_named)
{
    job.rows.type = list_type;
    job.writes_named = writes_named;
    char *const named = job.named, *const in_order = job.in_order;
    for (int64_t done = 0; done < job.repeats;) {
        job.named = named + done * job.named_step;
        job.in_order = in_order + done * job.in_order_step;
        const bool goes_abreast = job.repeats - done >= REPEATS_ABREAST && (job.bytes == 2 || job.bytes == 4);
        if (!goes_abreast)
            copy_rows_once(&job);
        else if (job.bytes == 2)
            copy_elements_abreast(&job, 2);
        else
            copy_elements_abreast(&job, 4);
        done += goes_abreast ? REPEATS_ABREAST : 1;
    }
}

static void copy_rows(const row_copy *job)
{
    if (job->writes_named)
        copy_rows_as(*job, job->rows.type, true);
    else if (job->rows.type == DNNB_S32)
        copy_rows_as(*job, DNNB_S32, false);
    else
        copy_rows_as(*job, DNNB_S64, false);
}

/* Bit 63 of a lane of signs is set by a value that is out of range. */
typedef struct {
    vec signs, skipped;
} index_tally;

INLINE index_tally tally_indices(index_tally so_far, vec values, vmask is_skipped, int64_t limit)
{
    const vec signs = values | ((real)limit - 1 - values);
    return (index_tally){so_far.signs | (signs & ~(vec)is_skipped), so_far.skipped - (vec)is_skipped};
}

/* The type of the list, and whether anything is skipped, are constants. */
INLINE int64_t count_indices_as(dnnb_dtype type, index_list list, int64_t limit, bool skips, int64_t skipped)
{
    index_tally tally = {{0}, {0}};
    int64_t i = 0;
    for (; i + LANES <= list.count; i += LANES) {
        const vec values = get_lanes(type, element_at(type, list.data, i), 1, LANES);
        tally = tally_indices(tally, values, skips ? vequal(values, vsplat((real)skipped)) : (vmask){0}, limit);
    }
    real signs = 0, count = (real)list.count;
    for (int lane = 0; lane < LANES && i > 0; lane++) {
        signs |= tally.signs[lane];
        count -= tally.skipped[lane];
    }
    for (; i < list.count; i++) {
        const int64_t value = index_at(type, list.data, i);
        if (skips && value == skipped)
            count--;
        else if (value < 0 || value >= limit)
            return -1;
    }
    return signs >> 63 ? -1 : (int64_t)count;
}

static int64_t count_indices(const index_list *list, int64_t limit, const int64_t *skipped)
{
    if (list->type == DNNB_S32)
        return skipped ? count_indices_as(DNNB_S32, *list, limit, true, *skipped)
                       : count_indices_as(DNNB_S32, *list, limit, false, 0);
    return skipped ? count_indices_as(DNNB_S64, *list, limit, true, *skipped)
                   : count_indices_as(DNNB_S64, *list, limit, false, 0);
}

#endif
