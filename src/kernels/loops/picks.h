/* Weighted sums of elements of a line, where each lane has a sum of its own. A step loads one vector of the line, and
   gives each lane whose next term lies there that term, by a permutation. */
#ifndef DNNB_KERNELS_LOOPS_PICKS_H
#define DNNB_KERNELS_LOOPS_PICKS_H

#include "kernels/loops/segments.h"

/* A step's weights and picks serve so many lines. */
enum { LINES_ABREAST = 4 };

typedef struct {
    vec weights; /* 0 in a lane that has no term here */
    vmask picks;
    int64_t first, count; /* what to load */
    bool is_last;         /* of a vector of results */
} pick_step;
_Static_assert(sizeof(pick_step) <= PICK_BYTES, "a plan would not fit");

/* What is left of a lane's sum. */
typedef struct {
    int64_t entry, end, column;
} lane_terms;

INLINE int64_t next_element(const segment_list *segments, int64_t width, lane_terms of)
{
    return of.entry < of.end ? list_at(segments->rows, of.entry) * width + of.column : INT64_MAX;
}

/* The steps of one vector of results, of which there is at least one. Returns their end. */
static pick_step *plan_vector(const segment_list *segments, int64_t width, int64_t origin, lane_terms *lanes,
                              pick_step *step)
{
    int64_t first = INT64_MAX;
    vec idle = {0}; /* adding -0 changes no sum, but an empty one must become +0 */
    for (int i = 0; i < LANES; i++) {
        first = min(first, next_element(segments, width, lanes[i]));
        idle[i] = lanes[i].entry < lanes[i].end ? -(real)0 : 0;
    }
    do {
        int64_t following = INT64_MAX;
        *step = (pick_step){.weights = idle, .first = first == INT64_MAX ? 0 : first - origin, .count = 1};
        for (int i = 0; i < LANES && first != INT64_MAX; i++) {
            const int64_t pick = next_element(segments, width, lanes[i]) - first;
            if (lanes[i].entry < lanes[i].end && pick < LANES) {
                step->picks[i] = (signed_word)pick;
                step->weights[i] = ((const real *)segments->weights)[lanes[i].entry++];
                step->count = max(step->count, pick + 1);
            }
            following = min(following, next_element(segments, width, lanes[i]));
        }
        first = following;
        step++->is_last = first == INT64_MAX;
    } while (first != INT64_MAX);
    return step;
}

static void plan_picks(const segment_list *segments, int64_t width, int64_t first_row, void *plan)
{
    pick_step *step = plan;
    for (int64_t s = 0, column = 0; s < segments->count;) {
        lane_terms lanes[LANES] = {{0}};
        for (int i = 0; i < LANES && s < segments->count; i++) {
            lanes[i] = (lane_terms){segments->starts[s], segments->starts[s + 1], column};
            if (++column == width) {
                column = 0;
                s++;
            }
        }
        step = plan_vector(segments, width, first_row * width, lanes, step);
    }
}

/* lines is a constant. */
INLINE void sum_picks_of_lines(const pick_step *step, plane from, const strided_block *to, int64_t line, int lines)
{
    for (int64_t at = 0; at < to->columns; at += LANES) {
        vec sums[LINES_ABREAST];
        UNROLL
        for (int i = 0; i < lines; i++)
            sums[i] = vsplat(-(real)0);
        do {
            const vmask has_term = ~vequal(step->weights, vsplat(0));
            UNROLL
            for (int i = 0; i < lines; i++) {
                const vec near = vload_n((const real *)from.data + (line + i) * from.stride + step->first, step->count);
                sums[i] = vfma((vec)(has_term & (vmask)vpermute(near, step->picks)), step->weights, sums[i]);
            }
        } while (!step++->is_last);
        UNROLL
        for (int i = 0; i < lines; i++)
            store_result(to, line + i, at, min(LANES, to->columns - at), sums[i]);
    }
}

static void sum_picks(const void *plan, plane from, const strided_block *given)
{
    const strided_block to = *given;
    int64_t line = 0;
    const strided_block plain = with_work_type(to);
    for (; line + LINES_ABREAST <= to.rows && to.type == WORK_TYPE; line += LINES_ABREAST)
        sum_picks_of_lines(plan, from, &plain, line, LINES_ABREAST);
    for (; line + LINES_ABREAST <= to.rows && CONVERTS_HALVES; line += LINES_ABREAST)
        sum_picks_of_lines(plan, from, &to, line, LINES_ABREAST);
    for (; line < to.rows; line++)
        sum_picks_of_lines(plan, from, &to, line, 1);
}

#endif
