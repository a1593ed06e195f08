/* The kernels that multiply by a sparse matrix: each result is a weighted sum of some rows that a list names.
   Embedding's gradient, bags and resampling are all such sums. */
#ifndef DNNB_KERNELS_SEGMENTS_H
#define DNNB_KERNELS_SEGMENTS_H

#include "kernels/lists.h"

/* Lists of a block's rows, end to end. Segment s has the entries from starts[s] up to starts[s + 1], and may be empty.
 */
typedef struct {
    index_list rows;
    const int64_t *starts;
    int64_t count;
    const void *weights; /* NULL, or one of the work type for each entry */
    bool averages;       /* a sum is divided by its number of entries */
    bool is_scattered;   /* the rows lie anywhere, and should be prefetched */
} segment_list;

static inline segment_list some_segments(segment_list all, range part)
{
    all.starts += part.begin;
    all.count = length(part);
    return all;
}

/* A plan for sum_picks takes up to so many bytes for each of its terms, and for each vector of its results. */
enum { PICK_BYTES = 3 * MAX_VECTOR_BYTES };

/* In all of these, from is floating point. to has a contiguous row for each segment, of the work type or of halves that
   the table converts. An empty segment gives zeros. */
struct segment_kernels {
    /* The sums are in the order of the entries. */
    void (*sum_segments)(const strided_block *from, const segment_list *segments, const strided_block *to);
    /* Also gives the row of each maximum, in a plane of s64: the first of equal ones or of NaNs, or 0 if there is none.
     */
    void (*max_segments)(const strided_block *from, const segment_list *segments, const strided_block *to,
                         plane winners);
    /* Sums only the elements at which winners, whose rows are from's, holds the segment's label. An entry that repeats
       the one before is left out. For the f64 table only, and for segments without weights. */
    void (*sum_winners)(const strided_block *from, const strided_block *winners, const segment_list *segments,
                        const int64_t *labels, const strided_block *to);

    /* For rows that are narrower than a vector and lie end to end, many in one line. The plan is for segments that have
       weights and rising entries, on lines that start with first_row. Then each row of from and of to is such a line.
     */
    void (*plan_picks)(const segment_list *segments, int64_t width, int64_t first_row, void *plan);
    void (*sum_picks)(const void *plan, plane from, const strided_block *to);
};

#endif
