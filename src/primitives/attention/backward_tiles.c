/* The backward pass within one block of keys. backward.h has the formulas and the loops. */
#include "kernels/rows.h"
#include "primitives/attention/backward.h"

/* The block's k and v, in the forms that its products need. */
typedef struct {
    packed_factor k_transposed; /* for the scores */
    packed_factor v_transposed; /* for ds */
    packed_factor k;            /* for dq */
} packed_keys;

/* A tile's p or ds. */
typedef struct {
    plane exact;   /* all its rows, or if they are rounded, one strip at a time */
    plane rounded; /* a row of words for every two of its rows */
} tile_weights;

typedef struct {
    const key_block *block;
    const packed_keys *packed;
    range rows, keys;
    const microkernel *for_keys; /* of dk and dv */
    plane q, dout;
    tile_weights p, ds;
} tile_state;

static bool needs_ds(const key_block *block)
{
    return block->dq.data || block->dk.data || block->dmask.data;
}

static plane cap_slopes(const worker *self)
{
    return buffer_of(self, CAP_SLOPES, self->plan->score_stride);
}

static plane strip_of(const tile_state *tile, tile_weights weights, int64_t into_tile)
{
    return plane_at(tile->for_keys->sums, weights.exact, tile->for_keys->pack ? 0 : into_tile, 0);
}

/* Keeps a strip for dk's or dv's product, in which the rows are the terms. */
static void keep_strip(const tile_state *tile, tile_weights weights, int64_t into_tile, int64_t rows, int64_t keys)
{
    const microkernel *kernel = tile->for_keys;
    if (!kernel->pack)
        return;
    const strided_block by_key = {.data = weights.exact.data,
                                  .type = kernel->sums->type,
                                  .rows = keys,
                                  .columns = rows,
                                  .row_stride = 1,
                                  .column_stride = weights.exact.stride};
    const plane to = plane_at(kernel->sums, weights.rounded, words_for(kernel, into_tile), 0);
    kernel->pack(&by_key, TERMS_DOWN, false, as_panels(kernel->sums, to));
}

static void add_row_to_mask(const key_block *block, int64_t row, range keys, plane ds)
{
    const kernel_table *kernels = block->self.problem->kernels;
    const int64_t skipped = keys.begin - block->keys.begin;
    const plane sums = plane_at(kernels, block->dmask, row - block->rows.begin, skipped);
    const strided_block to = as_strided_block(kernels, sums, 1, length(keys));
    kernels->store(&to, plane_at(kernels, ds, 0, skipped), 1, 1);
}

/* A hidden key's ds is 0, unless something has leaked into it. */
static void add_to_mask(const key_block *block, range strip, range keys, plane ds)
{
    const worker *self = &block->self;
    const bool may_have_leaked = dnnb_attention_may_have_leaked(self->problem, ds, length(strip), length(keys));
    for (int64_t row = strip.begin; row < strip.end; row++) {
        const plane of_row = plane_at(self->problem->kernels, ds, row - strip.begin, 0);
        if (!may_have_leaked) {
            add_row_to_mask(block, row, keys, of_row);
            continue;
        }
        for (range seen = dnnb_attention_next_seen(self, row, keys); length(seen) > 0;
             seen = dnnb_attention_next_seen(self, row, (range){seen.end, keys.end}))
            add_row_to_mask(block, row, seen, of_row);
    }
}

/* Fills a strip's rows of ds from its p, and adds to their dq or their dmask. */
static void find_ds(const tile_state *tile, range strip, range seen, const row_tile *p, plane factors)
{
    const key_block *block = tile->block;
    const attention *problem = block->self.problem;
    const kernel_table *kernels = problem->kernels;
    const int64_t into_tile = strip.begin - tile->rows.begin, rows = length(strip);
    const plane dout = plane_at(kernels, tile->dout, into_tile, 0), ds = strip_of(tile, tile->ds, into_tile);
    dnnb_attention_dp(&block->self, strip, seen, dout, tile->packed->v_transposed, ds);
    row_tile dp_to_ds = tile_in_place(ds, rows, p->terms, p->diagonal);
    if (factors.data)
        scale_weights(problem, dp_to_ds, factors);
    dp_to_ds.in[1] = p->out;
    kernels->rows->softmax_gradient(&dp_to_ds, &(softmax_rule){.scale = block->dmask.data ? 1 : problem->scale},
                                    block->measures.deltas + strip.begin);
    if (block->dmask.data)
        add_to_mask(block, strip, seen, ds);
    else if (problem->soft_cap > 0)
        scale_weights(problem, dp_to_ds, cap_slopes(&block->self));
    if (block->dk.data)
        keep_strip(tile, tile->ds, into_tile, rows, p->terms);
    if (block->dq.data)
        dnnb_attention_weigh(&block->self, strip, seen, problem->depth, ds, tile->packed->k,
                             plane_at(kernels, block->dq, strip.begin - block->rows.begin, 0));
}

/* Fills a strip's rows of p, and what follows from them. */
static void run_strip(const tile_state *tile, range strip)
{
    const key_block *block = tile->block;
    const attention *problem = block->self.problem;
    const kernel_table *kernels = problem->kernels;
    const range seen = dnnb_attention_keys_in_reach(&block->self, strip, tile->keys);
    if (length(seen) == 0)
        return;
    const int64_t into_tile = strip.begin - tile->rows.begin;
    const row_measures measures = measures_from(block->measures, strip.begin);
    /* A strip of keys that starts on the diagonal reads this far past it, and must find zeros. */
    const int64_t filled = min(round_up(length(seen), STRIP), length(tile->keys));
    const row_tile p = tile_in_place(strip_of(tile, tile->p, into_tile), length(strip), filled,
                                     visible_keys(&block->self, strip.begin, seen.begin));

    dnnb_attention_scores(&block->self, strip, seen, plane_at(kernels, tile->q, into_tile, 0),
                          tile->packed->k_transposed, p.out, cap_slopes(&block->self));
    kernels->rows->softmax_normalise(&p, &(softmax_rule){.scale = 1, .zero_masked_rows = true}, false, measures.peaks,
                                     measures.sums);
    const plane factors = has_dropout(problem) ? dnnb_attention_dropout_factors(&block->self, strip, seen) : (plane){0};
    if (needs_ds(block))
        find_ds(tile, strip, seen, &p, factors);
    if (block->dv.data && factors.data)
        scale_weights(problem, p, factors);
    if (block->dv.data)
        keep_strip(tile, tile->p, into_tile, length(strip), filled);
}

/* The tile's q or dout as a second factor. In the work type, the rows that were packed for the scores serve again. */
static b_block second_factor(const tile_state *tile, const view *input, plane packed_rows)
{
    const worker *self = &tile->block->self;
    if (self->problem->for_inputs == self->problem->plain)
        return b_in_rows(self->problem->plain, packed_rows);
    return dnnb_attention_pack(self, tile->for_keys, input, tile->rows, SECOND_FACTOR).block;
}

/* sums += weights' * factor for some of the tile's keys, from a word of rows on. */
static void add_to_some_keys(const tile_state *tile, tile_weights weights, range keys, int64_t first_word,
                             b_block factor, int64_t columns, plane sums)
{
    const microkernel *kernel = tile->for_keys;
    const plane words = kernel->pack ? weights.rounded : weights.exact;
    const int64_t skipped = keys.begin - tile->keys.begin;
    const block_shape shape = {length(keys), columns, length(tile->rows) - first_word * kernel->terms_per_word};
    dnnb_multiply_blocks(kernel, shape, a_in_columns(kernel, plane_at(kernel->sums, words, first_word, skipped)),
                         b_from_word(kernel, factor, first_word),
                         c_in_rows(plane_at(kernel->sums, sums, skipped, 0), 1, 1), NULL);
}

/* The same for all its keys, each strip of them from the word with the first row that sees it. The strips that the
   tile's first row sees go together. */
static void add_to_keys(const tile_state *tile, tile_weights weights, b_block factor, int64_t columns, plane sums)
{
    const worker *self = &tile->block->self;
    const int64_t row = tile->rows.begin, end = tile->keys.end;
    if (self->is_strict && length(tile->rows) == 1) {
        for (range seen = dnnb_attention_next_seen(self, row, tile->keys); length(seen) > 0;
             seen = dnnb_attention_next_seen(self, row, (range){seen.end, end}))
            add_to_some_keys(tile, weights, seen, 0, factor, columns, sums);
        return;
    }
    const int64_t seen_by_first_row = max(visible_keys(self, row, tile->keys.begin), 1);
    range keys = {tile->keys.begin, min(tile->keys.begin + round_up(seen_by_first_row, STRIP), end)};
    for (; length(keys) > 0; keys = (range){keys.end, min(keys.end + STRIP, end)}) {
        const int64_t first_word = max(1 - visible_keys(self, row, keys.begin), 0) / tile->for_keys->terms_per_word;
        add_to_some_keys(tile, weights, keys, first_word, factor, columns, sums);
    }
}

static void run_tile(const key_block *block, const packed_keys *packed, range rows)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const attention_plan *plan = self->plan;
    const range keys = dnnb_attention_keys_seen(self, rows, block->keys);
    if (length(keys) == 0)
        return;
    const tile_state tile = {
        .block = block,
        .packed = packed,
        .rows = rows,
        .keys = keys,
        .for_keys = kernel_for_weights(self),
        .q = dnnb_attention_pack_rows(self, &problem->q, rows, buffer_of(self, QUERIES, plan->depth_stride)),
        .dout = dnnb_attention_pack_rows(self, &problem->dout, rows, buffer_of(self, DOUT, plan->value_stride)),
        .p = {buffer_of(self, SCORES, plan->score_stride), buffer_of(self, ROUNDED_P, plan->score_stride)},
        .ds = {buffer_of(self, SCORE_GRADIENTS, plan->score_stride), buffer_of(self, ROUNDED_DS, plan->score_stride)}};
    for (int64_t row = rows.begin; row < rows.end; row += STRIP)
        run_strip(&tile, (range){row, min(row + STRIP, rows.end)});
    if (block->dv.data)
        add_to_keys(&tile, tile.p, second_factor(&tile, &problem->dout, tile.dout), problem->value_depth, block->dv);
    if (block->dk.data)
        add_to_keys(&tile, tile.ds, second_factor(&tile, &problem->q, tile.q), problem->depth, block->dk);
}

/* The block's rows from this one to the end of its query head. */
static range rest_of_query_head(const key_block *block, int64_t row)
{
    return rows_from(block->self.problem, row, length(block->rows), block->rows.end);
}

/* The block's keys up to the last that any of its rows sees. */
static range keys_to_pack(const key_block *block)
{
    range keys = {block->keys.begin, block->keys.begin};
    for (range rows = {0, block->rows.begin}; rows.end < block->rows.end && keys.end < block->keys.end;) {
        rows = rest_of_query_head(block, rows.end);
        const range in_reach = dnnb_attention_rows_in_reach(&block->self, rows, block->keys);
        if (length(in_reach) > 0)
            keys.end = max(keys.end, dnnb_attention_keys_seen(&block->self, in_reach, block->keys).end);
    }
    return keys;
}

static void run_tiles(const key_block *block, const packed_keys *packed, range rows)
{
    for (int64_t first = rows.begin; first < rows.end; first += TILE_ROWS) {
        const range tile = {first, min(first + TILE_ROWS, rows.end)};
        const int64_t height = dnnb_attention_goes_by_row(&block->self, tile, block->keys) ? 1 : length(tile);
        for (int64_t row = tile.begin; row < tile.end; row += height)
            run_tile(block, packed, (range){row, row + height});
    }
}

void dnnb_attention_add_block(const key_block *block)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const range keys = keys_to_pack(block);
    if (length(keys) == 0)
        return;
    packed_keys packed = {.k_transposed = dnnb_attention_pack_transposed(self, &problem->k, keys, KEYS_TRANSPOSED)};
    if (needs_ds(block))
        packed.v_transposed = dnnb_attention_pack_transposed(self, &problem->v, keys, VALUES);
    if (block->dq.data)
        packed.k = dnnb_attention_pack_keys(self, &problem->k, keys, KEYS);
    for (range rows = {0, block->rows.begin}; rows.end < block->rows.end;) {
        rows = rest_of_query_head(block, rows.end);
        run_tiles(block, &packed, dnnb_attention_rows_in_reach(self, rows, keys));
    }
}
