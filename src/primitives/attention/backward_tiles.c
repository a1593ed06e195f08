/* The backward pass within one block of keys. backward.h has the formulas and the loops. */
#include <math.h>

#include "primitives/attention/backward.h"

/* The block's k and v, in the forms that its products need. */
typedef struct {
    panels k_transposed; /* for the scores */
    panels v_transposed; /* for ds */
    panels k;            /* for dq */
    bool may_leak;       /* see dnnb_attention_may_leak */
} packed_keys;

typedef struct {
    const key_block *block;
    const packed_keys *packed;
    range rows, keys;
    int64_t strip_size; /* both of rows and of keys */
    plane q, dout, p, ds;
} tile_state;

static bool needs_ds(const key_block *block)
{
    return block->dq.data || block->dk.data;
}

/* Whether the rows have hidden keys in this block, and a NaN or an infinity that a weight of 0 would carry to those
   keys' gradients. One in a row of q or dout shows in that row's measures. */
static bool rows_may_leak(const key_block *block, range rows)
{
    if (visible_keys(block->self.problem, rows.begin, block->keys.begin) >= length(block->keys))
        return false;
    const row_measures *measures = &block->measures;
    for (int64_t r = rows.begin; r < rows.end; r++)
        if (!(isfinite(measures->peaks[r].real + measures->deltas[r].real) && measures->sums[r].real > 0))
            return true;
    return false;
}

/* Fills a strip's rows of p and ds, and adds to their dq. */
static void run_strip(const tile_state *tile, range strip)
{
    const key_block *block = tile->block;
    const attention *problem = block->self.problem;
    const kernel_table *kernels = problem->kernels;
    const range seen = keys_seen(problem, strip, tile->keys);
    if (length(seen) == 0)
        return;
    const int64_t into_tile = strip.begin - tile->rows.begin, rows = length(strip);
    const plane q = plane_at(kernels, tile->q, into_tile, 0), dout = plane_at(kernels, tile->dout, into_tile, 0);
    const plane p = plane_at(kernels, tile->p, into_tile, 0), ds = plane_at(kernels, tile->ds, into_tile, 0);
    const row_measures measures = measures_from(block->measures, strip.begin);
    /* A strip of keys that starts on the diagonal reads this far past it, and must find zeros. */
    const int64_t filled = min(round_up(length(seen), tile->strip_size), length(tile->keys));
    const int64_t diagonal = visible_keys(problem, strip.begin, seen.begin);

    dnnb_attention_scores(&block->self, strip, seen, q, tile->packed->k_transposed, p);
    const row_tile scores_to_p = tile_in_place(p, rows, filled, diagonal);
    kernels->softmax_normalise(&scores_to_p, &(softmax_rule){.scale = 1, .zero_masked_rows = true}, false,
                               measures.peaks, measures.sums);
    if (!needs_ds(block))
        return;

    dnnb_attention_dots(problem, rows, length(seen), problem->value_depth, dout, tile->packed->v_transposed, ds, 1, 0);
    row_tile dp_to_ds = tile_in_place(ds, rows, filled, diagonal);
    dp_to_ds.in[1] = p;
    kernels->softmax_gradient(&dp_to_ds, &(softmax_rule){.scale = problem->scale}, measures.deltas);
    if (block->dq.data)
        kernels->multiply(&(block_product){.m = rows,
                                           .n = problem->depth,
                                           .k = length(seen),
                                           .a = ds.data,
                                           .a_row_stride = ds.stride,
                                           .a_column_stride = 1,
                                           .b = tile->packed->k,
                                           .c = plane_at(kernels, block->dq, strip.begin - block->rows.begin, 0),
                                           .alpha = 1,
                                           .beta = 1});
}

/* sums += weights' * factor, each strip of keys from the first row that sees it. */
static void add_to_keys(const tile_state *tile, plane weights, plane factor, int64_t columns, plane sums)
{
    const attention *problem = tile->block->self.problem;
    const kernel_table *kernels = problem->kernels;
    const int64_t diagonal = visible_keys(problem, tile->rows.begin, tile->keys.begin);
    for (int64_t key = 0; key < length(tile->keys); key += tile->strip_size) {
        const int64_t first_row = max(key + 1 - diagonal, 0);
        kernels->multiply(&(block_product){.m = min(tile->strip_size, length(tile->keys) - key),
                                           .n = columns,
                                           .k = length(tile->rows) - first_row,
                                           .a = plane_at(kernels, weights, first_row, key).data,
                                           .a_row_stride = 1,
                                           .a_column_stride = weights.stride,
                                           .b = as_panels(kernels, plane_at(kernels, factor, first_row, 0)),
                                           .c = plane_at(kernels, sums, key, 0),
                                           .alpha = 1,
                                           .beta = 1});
    }
}

static void run_tile(const key_block *block, const packed_keys *packed, range rows)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const attention_plan *plan = self->plan;
    const range keys = keys_seen(problem, rows, block->keys);
    if (length(keys) == 0)
        return;
    const tile_state tile = {
        .block = block,
        .packed = packed,
        .rows = rows,
        .keys = keys,
        .strip_size = packed->may_leak || rows_may_leak(block, rows) ? 1 : STRIP,
        .q = dnnb_attention_stage(self, &problem->q, rows, buffer_of(self, QUERIES, plan->depth_stride)),
        .dout = dnnb_attention_stage(self, &problem->dout, rows, buffer_of(self, DOUT, plan->value_stride)),
        .p = buffer_of(self, SCORES, plan->score_stride),
        .ds = buffer_of(self, SCORE_GRADIENTS, plan->score_stride)};
    for (int64_t row = rows.begin; row < rows.end; row += tile.strip_size)
        run_strip(&tile, (range){row, min(row + tile.strip_size, rows.end)});
    if (block->dv.data)
        add_to_keys(&tile, tile.p, tile.dout, problem->value_depth, block->dv);
    if (block->dk.data)
        add_to_keys(&tile, tile.ds, tile.q, problem->depth, block->dk);
}

void dnnb_attention_add_block(const key_block *block)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const range keys = length(block->rows) > 0 ? keys_seen(problem, block->rows, block->keys) : (range){0};
    if (length(keys) == 0)
        return;
    packed_keys packed = {.k_transposed = dnnb_attention_pack_transposed(self, &problem->k, keys, KEYS_TRANSPOSED)};
    if (needs_ds(block))
        packed.v_transposed = dnnb_attention_pack_transposed(self, &problem->v, keys, VALUES);
    if (block->dq.data) {
        packed.k = dnnb_attention_pack(self, &problem->k, keys, KEYS);
        packed.may_leak = dnnb_attention_may_leak(problem, keys, packed.k, problem->depth);
    }
    int64_t row = block->rows.begin;
    while (row < block->rows.end) {
        const range rows = rows_from(problem, row, TILE_ROWS, block->rows.end);
        run_tile(block, &packed, rows);
        row = rows.end;
    }
}
