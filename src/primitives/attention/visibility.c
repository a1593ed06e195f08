/* Which keys a query sees. The causal rule and the lengths cut a range of keys short exactly. The window and the
   mask only trim it to the tiles that are not wholly hidden, and within those they set scores to -inf. A strict worker
   goes through such a tile row by row, and takes each stretch of keys that the row sees. */
#include <string.h>

#include "frame/indices.h"
#include "kernels/rows.h"
#include "primitives/attention/attention.h"

static int64_t length_for(const view *lengths, int64_t head, int64_t whole)
{
    return lengths->data ? index_at(lengths->type, lengths->data, nest_offset(&lengths->batch, head)) : whole;
}

/* No edge lies further out than it must, so that sums with it cannot overflow. */
key_band dnnb_attention_band(const attention *problem, int64_t own_offset)
{
    __extension__ const __int128 offset = (__int128)problem->causal_offset + own_offset,
                                 behind = offset - problem->window;
    const int64_t queries = problem->queries, keys = problem->keys;
    key_band band = {-queries, keys};
    if (problem->hides_ahead && offset < keys - 1)
        band.diagonal = offset < -queries ? 1 - queries : (int64_t)offset + 1;
    if (problem->hides_behind && behind > -queries)
        band.first_key = behind > keys ? keys + 1 : (int64_t)behind + 1;
    return band;
}

worker dnnb_attention_worker(const attention_plan *plan, int thread, int64_t head)
{
    const attention *problem = plan->problem;
    return (worker){.problem = problem,
                    .plan = plan,
                    .buffers = plan->buffers + thread * plan->offsets[MAX_BUFFERS],
                    .head = head,
                    .queries = length_for(&problem->query_lengths, head, problem->queries),
                    .keys = length_for(&problem->key_lengths, head, problem->keys),
                    .band = problem->causal_offsets.data
                                ? dnnb_attention_band(problem, length_for(&problem->causal_offsets, head, 0))
                                : problem->band};
}

/* The rows' places within a query head, of those that lie in the sequence. Rows of several heads may have any. */
static range queries_of(const worker *self, range rows)
{
    const int64_t first = rows.begin % self->problem->queries, end = first + length(rows);
    return end > self->problem->queries ? (range){0, self->queries} : (range){first, clamp(self->queries, first, end)};
}

int64_t dnnb_attention_first_key(const worker *self, range rows)
{
    return max(queries_of(self, rows).begin + self->band.first_key, 0);
}

range dnnb_attention_keys_in_reach(const worker *self, range rows, range keys)
{
    const range queries = queries_of(self, rows);
    const int64_t end = length(queries) > 0 ? min(queries.end - 1 + self->band.diagonal, self->keys) : 0;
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
    const int64_t first = clamp(keys.begin + 1 - self->band.diagonal, 0, self->queries);
    const int64_t end = clamp(keys.end - self->band.first_key, first, self->queries);
    return (range){clamp(first_row + first, rows.begin, rows.end), clamp(first_row + end, rows.begin, rows.end)};
}

/* Eight bytes of a mask that hides everything: zeros if it is boolean, and otherwise -inf. */
static uint64_t hiding_bits(dnnb_dtype type)
{
    switch (type) {
    case DNNB_F16: return UINT64_C(0xfc00fc00fc00fc00);
    case DNNB_BF16: return UINT64_C(0xff80ff80ff80ff80);
    case DNNB_F32: return UINT64_C(0xff800000ff800000);
    case DNNB_F64: return UINT64_C(0xfff0000000000000);
    default: return 0;
    }
}

typedef struct {
    const char *first;
    int64_t bytes, step; /* of an element, and from one to the next */
    uint64_t hiding;
} mask_row;

static mask_row row_of_mask(const worker *self, int64_t row)
{
    const view *mask = &self->problem->mask;
    const int64_t bytes = dtype_bytes(mask->type);
    return (mask_row){.first = matrix_at(view_matrix(mask, self->head), row, 0),
                      .bytes = bytes,
                      .step = nest_stride(&mask->columns) * bytes,
                      .hiding = hiding_bits(mask->type)};
}

/* Each size is spelt out, so that the comparison is no call. */
static bool hides(const mask_row *row, int64_t key)
{
    const char *element = row->first + key * row->step;
    switch (row->bytes) {
    case 1: return *element == 0;
    case 2: return memcmp(element, &row->hiding, 2) == 0;
    case 4: return memcmp(element, &row->hiding, 4) == 0;
    default: return memcmp(element, &row->hiding, 8) == 0;
    }
}

/* Takes so many words at a time off the end of a contiguous row's bytes, while they hide all their keys. */
static inline int64_t without_hidden_words(const mask_row *row, range bytes, int count)
{
    for (const int64_t step = count * (int64_t)sizeof(uint64_t); length(bytes) >= step; bytes.end -= step) {
        uint64_t differences = 0;
        for (int i = 0; i < count; i++) {
            uint64_t word = 0;
            memcpy(&word, row->first + bytes.end - step + i * (int64_t)sizeof word, sizeof word);
            differences |= word ^ row->hiding;
        }
        if (differences != 0)
            break;
    }
    return bytes.end;
}

/* One past the last of these keys that a row of the mask shows, or else their beginning. */
static int64_t end_of_shown(const mask_row *row, range keys)
{
    if (row->step == row->bytes) {
        range bytes = {keys.begin * row->bytes, keys.end * row->bytes};
        bytes.end = without_hidden_words(row, bytes, CACHE_LINE / sizeof(uint64_t));
        keys.end = without_hidden_words(row, bytes, 1) >> __builtin_ctzll((unsigned long long)row->bytes);
    }
    while (length(keys) > 0 && hides(row, keys.end - 1))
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
    if (!problem->mask.data)
        return in_reach;
    const nest *mask_rows = &problem->mask.rows;
    for (int64_t first = rows.begin, count = 0; first < rows.end && seen.end < in_reach.end; first += count) {
        count = min(rows.end - first, nest_rest_of_run(mask_rows, first));
        mask_row row = row_of_mask(self, first + count - 1); /* under a causal mask, the last shows the most */
        seen.end = end_of_shown(&row, (range){seen.end, in_reach.end});
        /* A padding mask has the same row for every query. */
        for (int64_t i = 1; i < count && nest_stride(mask_rows) != 0 && seen.end < in_reach.end; i++) {
            row.first -= nest_stride(mask_rows) * row.bytes;
            seen.end = end_of_shown(&row, (range){seen.end, in_reach.end});
        }
    }
    return seen;
}

range dnnb_attention_next_seen(const worker *self, int64_t row, range keys)
{
    const range rows = {row, row + 1};
    const int64_t end = dnnb_attention_keys_in_reach(self, rows, keys).end;
    range seen = {clamp(dnnb_attention_first_key(self, rows), keys.begin, end), end};
    if (!self->problem->mask.data)
        return seen;
    const mask_row mask = row_of_mask(self, row);
    while (seen.begin < end && hides(&mask, seen.begin))
        seen.begin++;
    seen.end = seen.begin;
    while (seen.end < end && !hides(&mask, seen.end))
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
    const bool hides_keys = problem->mask.data || problem->hides_ahead || problem->hides_behind;
    return hides_keys && sums.data && !problem->kernels->rows->is_finite(sums, rows, columns);
}

void dnnb_attention_mask(const worker *self, range rows, range keys, plane scores)
{
    const attention *problem = self->problem;
    const kernel_table *kernels = problem->kernels;
    for (range rest = rows; problem->mask.data && length(rest) > 0;) {
        const strided_block mask = even_rows(self, &problem->mask, rest, keys);
        kernels->rows->apply_mask(&mask, plane_at(kernels, scores, rest.begin - rows.begin, 0));
        rest.begin += mask.rows;
    }
    if (!problem->hides_behind)
        return;
    static const uint8_t hidden = 0;
    const int64_t behind_first_row = rows.begin % problem->queries + self->band.first_key - keys.begin;
    for (int64_t r = max(1 - behind_first_row, 0); r < length(rows); r++) {
        const strided_block behind = {
            .data = (void *)&hidden, .type = DNNB_U8, .rows = 1, .columns = min(behind_first_row + r, length(keys))};
        kernels->rows->apply_mask(&behind, plane_at(kernels, scores, r, 0));
    }
}
