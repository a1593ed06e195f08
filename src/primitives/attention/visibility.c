/* Which keys a query sees. The causal rule and the lengths cut a range of keys short exactly. The window and a boolean
   mask only trim it to the tiles that are not wholly hidden, and within those they set scores to -inf. A strict worker
   goes through such a tile row by row, and takes each stretch of keys that the row sees. */
#include <string.h>

#include "frame/indices.h"
#include "primitives/attention/attention.h"

static int64_t length_for(const view *lengths, int64_t head, int64_t whole)
{
    return lengths->data ? index_at(lengths->type, lengths->data, nest_offset(&lengths->batch, head)) : whole;
}

worker dnnb_attention_worker(const attention_plan *plan, int thread, int64_t head)
{
    const attention *problem = plan->problem;
    return (worker){.problem = problem,
                    .plan = plan,
                    .buffers = plan->buffers + thread * plan->offsets[MAX_BUFFERS],
                    .head = head,
                    .queries = length_for(&problem->query_lengths, head, problem->queries),
                    .keys = length_for(&problem->key_lengths, head, problem->keys)};
}

/* The rows' places within a query head, of those that lie in the sequence. Rows of several heads may have any. */
static range queries_of(const worker *self, range rows)
{
    const int64_t first = rows.begin % self->problem->queries, end = first + length(rows);
    return end > self->problem->queries ? (range){0, self->queries} : (range){first, clamp(self->queries, first, end)};
}

int64_t dnnb_attention_first_key(const worker *self, range rows)
{
    return max(queries_of(self, rows).begin + self->problem->first_key, 0);
}

range dnnb_attention_keys_in_reach(const worker *self, range rows, range keys)
{
    const range queries = queries_of(self, rows);
    const int64_t end = length(queries) > 0 ? min(queries.end - 1 + self->problem->diagonal, self->keys) : 0;
    return (range){keys.begin, clamp(end, keys.begin, keys.end)};
}

range dnnb_attention_blocks_in_reach(const worker *self, range rows, range keys)
{
    const int64_t block_keys = self->plan->block_keys, end = dnnb_attention_keys_in_reach(self, rows, keys).end;
    return (range){clamp(dnnb_attention_first_key(self, rows) / block_keys * block_keys, keys.begin, end), end};
}

range dnnb_attention_rows_in_reach(const worker *self, range rows, range keys)
{
    const attention *problem = self->problem;
    const int64_t first_row = rows.begin - rows.begin % problem->queries;
    const int64_t first = clamp(keys.begin + 1 - problem->diagonal, 0, self->queries);
    const int64_t end = clamp(keys.end - problem->first_key, first, self->queries);
    return (range){clamp(first_row + first, rows.begin, rows.end), clamp(first_row + end, rows.begin, rows.end)};
}

static bool has_boolean_mask(const attention *problem)
{
    return problem->mask.data && problem->mask.type == DNNB_U8;
}

/* One past the last of these keys that a row of the mask shows, or else their beginning. */
static int64_t end_of_shown(const uint8_t *row, int64_t step, range keys)
{
    static const uint8_t hidden[16];
    const int64_t many = sizeof hidden;
    while (step == 1 && length(keys) >= many && memcmp(row + keys.end - many, hidden, sizeof hidden) == 0)
        keys.end -= many;
    while (length(keys) > 0 && row[(keys.end - 1) * step] == 0)
        keys.end--;
    return keys.end;
}

range dnnb_attention_keys_seen(const worker *self, range rows, range keys)
{
    const attention *problem = self->problem;
    const range in_reach = dnnb_attention_keys_in_reach(self, rows, keys);
    range seen = {keys.begin, keys.begin};
    if (in_reach.end <= dnnb_attention_first_key(self, rows))
        return seen;
    if (!has_boolean_mask(problem))
        return in_reach;
    const matrix mask = view_matrix(&problem->mask, self->head);
    const uint8_t *scanned = NULL; /* a padding mask has the same row for every query */
    for (int64_t r = rows.end - 1; r >= rows.begin && seen.end < in_reach.end; r--) {
        const uint8_t *row = matrix_at(mask, r, 0);
        if (row != scanned)
            seen.end = end_of_shown(row, nest_stride(mask.columns), (range){seen.end, in_reach.end});
        scanned = row;
    }
    return seen;
}

range dnnb_attention_next_seen(const worker *self, int64_t row, range keys)
{
    const range rows = {row, row + 1};
    const int64_t end = dnnb_attention_keys_in_reach(self, rows, keys).end;
    range seen = {clamp(dnnb_attention_first_key(self, rows), keys.begin, end), end};
    if (!has_boolean_mask(self->problem))
        return seen;
    const matrix mask = view_matrix(&self->problem->mask, self->head);
    const uint8_t *shown = matrix_at(mask, row, 0);
    const int64_t step = nest_stride(mask.columns);
    while (seen.begin < end && shown[seen.begin * step] == 0)
        seen.begin++;
    seen.end = seen.begin;
    while (seen.end < end && shown[seen.end * step] != 0)
        seen.end++;
    return seen;
}

bool dnnb_attention_goes_by_row(const worker *self, range rows, range keys)
{
    for (int64_t row = rows.begin; self->is_strict && row < rows.end; row++)
        if (length(dnnb_attention_next_seen(self, row, keys)) < length(keys))
            return true;
    return false;
}

bool dnnb_attention_may_have_leaked(const attention *problem, plane sums, int64_t rows, int64_t columns)
{
    const bool hides_keys = has_boolean_mask(problem) || problem->diagonal < problem->keys || has_window(problem);
    return hides_keys && sums.data && !problem->kernels->is_finite(sums, rows, columns);
}

void dnnb_attention_hide(const worker *self, range rows, range keys, plane scores)
{
    const attention *problem = self->problem;
    const kernel_table *kernels = problem->kernels;
    if (has_boolean_mask(problem)) {
        const matrix mask = view_matrix(&problem->mask, self->head);
        for (int64_t r = 0; r < length(rows); r++)
            kernels->hide(matrix_at(mask, rows.begin + r, keys.begin), nest_stride(mask.columns), length(keys),
                          plane_at(kernels, scores, r, 0).data);
    }
    const int64_t behind_first_row = rows.begin % problem->queries + problem->first_key - keys.begin;
    static const uint8_t hidden = 0;
    for (int64_t r = max(1 - behind_first_row, 0); r < length(rows); r++)
        kernels->hide(&hidden, 0, min(behind_first_row + r, length(keys)), plane_at(kernels, scores, r, 0).data);
}
