/* The backward pass makes each tile of probabilities again, and from it

       p  = exp(s - lse)                          dv += p' * dout
       ds = scale * p * (dout * v' - delta)       dk += ds' * q
       delta = sum(dout * out), for each row      dq += ds * k

   Each sum belongs to one task, which adds its terms in a fixed order. So a task is either a whole head, or, when there
   are too few heads for the team, some keys' dk and dv or some rows' dq. The second way makes each tile twice. */
#include <math.h>
#include <string.h>

#include "primitives/attention/attention.h"
#include "support/parallel.h"

enum { PRODUCTS = 5, PRODUCTS_IF_SPLIT = 7, L2_SHARE = 8 };

/* A tile's rows are the terms of dk's and dv's products, which need this many to hide the update of their sums. */
enum { TILE_ROWS = 4 * STRIP };

/* Rounding an lse costs its row's probabilities as many units in the last place as the lse is large. Past this, as
   under a mask of -1e9, the row's peak and sum are measured again and kept apart. */
static const double MAX_TRUSTED_LSE = 32;

enum { DQ = RESULTS, KEYS = SHARED_BUFFERS, DOUT, OUT, SCORE_GRADIENTS, DK, DV };
_Static_assert((int)DV < (int)MAX_BUFFERS, "too many buffers");

typedef struct {
    attention_plan plan;
    row_total *peaks, *sums, *deltas; /* of every row of every head */
} backward_plan;

static bool needs_ds(const attention *problem)
{
    return problem->dq.data || problem->dk.data;
}

static void measure_deltas(const worker *self, range rows, row_total *deltas)
{
    const attention *problem = self->problem;
    const int64_t columns = problem->value_depth;
    for (int64_t at = 0; at < length(rows); at += TILE_ROWS) {
        const range part = {rows.begin + at, min(rows.begin + at + TILE_ROWS, rows.end)};
        const plane dout = dnnb_attention_read(self, &problem->dout, part, DOUT);
        row_tile tile = tile_in_place(dout, length(part), columns, columns);
        /* dv alone reads no out, and uses a delta only as a sign that the row of dout is finite. */
        tile.in[1] = needs_ds(problem) ? dnnb_attention_read(self, &problem->out, part, OUT) : dout;
        problem->kernels->dot(&tile, deltas + at);
    }
}

static bool is_trusted(const attention *problem, double lse)
{
    if (problem->lse.type != problem->kernels->type)
        return isnan(lse);
    return !isfinite(lse) || fabs(lse) <= MAX_TRUSTED_LSE;
}

/* p = exp(s - peak) / sum. A row that sees no key gets a sum of 0. */
static void set_measures(const backward_plan *pass, int64_t row, double peak, double sum)
{
    const bool sees_keys = peak != -(double)INFINITY;
    pass->peaks[row].real = sees_keys ? peak : 0;
    pass->sums[row].real = sees_keys ? sum : 0;
}

static void measure_rows(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    const worker self = worker_for(&pass->plan, thread, task % problem->heads);
    const range rows = piece(problem->rows, pass->plan.task_rows, task / problem->heads);
    const int64_t first = self.head * problem->rows + rows.begin, count = length(rows);
    measure_deltas(&self, rows, pass->deltas + first);

    row_total lse[MAX_TILE_ROWS], peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    stage_in(dnnb_kernels(IN_F64), transposed(view_matrix(&problem->lse, self.head)), (window){0, rows.begin, 1, count},
             (plane){lse, count});
    range again = {count, 0};
    for (int64_t r = 0; r < count; r++) {
        set_measures(pass, first + r, lse[r].real, 1);
        if (!is_trusted(problem, lse[r].real))
            again = (range){min(again.begin, r), r + 1};
    }
    if (length(again) > 0)
        dnnb_attend(&self, (range){rows.begin + again.begin, rows.begin + again.end}, false, peaks + again.begin,
                    sums + again.begin);
    for (int64_t r = again.begin; r < again.end; r++)
        if (!is_trusted(problem, lse[r].real))
            set_measures(pass, first + r, peaks[r].real, sums[r].real);
}

/* One task, at one block of its keys. The gradients that it does not sum have NULL data. */
typedef struct {
    worker self;
    const row_total *peaks, *sums, *deltas; /* of the head */
    range rows, keys;
    plane dq, dk, dv;
    panels k, k_across, v_across;
    bool keys_may_leak;
} block_state;

typedef struct {
    range rows, keys;
    int64_t height; /* of its strips, both of rows and of keys */
    plane q, dout, p, ds;
} tile_state;

/* A NaN or an infinity in a row of q or dout shows in that row's measures. */
static bool rows_may_leak(const block_state *block, range rows)
{
    if (reach(block->self.problem, rows.begin, block->keys.begin) >= length(block->keys))
        return false;
    for (int64_t r = rows.begin; r < rows.end; r++)
        if (!(isfinite(block->peaks[r].real + block->deltas[r].real) && block->sums[r].real > 0))
            return true;
    return false;
}

/* Fills a strip's rows of p and ds, and adds to their dq. */
static void sweep_strip(const block_state *block, const tile_state *tile, range strip)
{
    const attention *problem = block->self.problem;
    const kernel_table *kernels = problem->kernels;
    const range seen = keys_seen(problem, strip, tile->keys);
    const int64_t at = strip.begin - tile->rows.begin, rows = length(strip), terms = length(seen);
    if (terms == 0)
        return;
    const plane p = plane_at(kernels, tile->p, at, 0), ds = plane_at(kernels, tile->ds, at, 0);
    /* A strip of keys that starts on the diagonal reads this far past it, and must find zeros. */
    const int64_t filled = min(round_up(terms, tile->height), length(tile->keys));
    row_tile weights = tile_in_place(p, rows, filled, reach(problem, strip.begin, seen.begin));

    dnnb_attention_scores(&block->self, strip, seen, plane_at(kernels, tile->q, at, 0), block->k_across, p);
    kernels->softmax_normalise(&weights, &(softmax_rule){.scale = 1, .zero_masked_rows = true}, false,
                               block->peaks + strip.begin, block->sums + strip.begin);
    if (!block->dq.data && !block->dk.data)
        return;
    dnnb_attention_dots(problem, rows, terms, problem->value_depth, plane_at(kernels, tile->dout, at, 0),
                        block->v_across, ds, 1, 0);
    weights.in[0] = weights.out = ds;
    weights.in[1] = p;
    kernels->softmax_gradient(&weights, &(softmax_rule){.scale = problem->scale}, block->deltas + strip.begin);
    if (block->dq.data)
        kernels->multiply(&(block_product){rows,
                                           problem->depth,
                                           terms,
                                           ds.data,
                                           ds.stride,
                                           1,
                                           block->k,
                                           plane_at(kernels, block->dq, strip.begin - block->rows.begin, 0),
                                           1,
                                           1,
                                           false,
                                           {0}});
}

/* sums += weights' * factor, each strip of keys from the first row that sees it. */
static void add_to_keys(const attention *problem, const tile_state *tile, plane weights, plane factor, int64_t columns,
                        plane sums)
{
    const kernel_table *kernels = problem->kernels;
    const int64_t diagonal = reach(problem, tile->rows.begin, tile->keys.begin);
    for (int64_t key = 0; key < length(tile->keys); key += tile->height) {
        const int64_t first = max(key + 1 - diagonal, 0);
        kernels->multiply(
            &(block_product){.m = min(tile->height, length(tile->keys) - key),
                             .n = columns,
                             .k = length(tile->rows) - first,
                             .a = plane_at(kernels, weights, first, key).data,
                             .a_row_stride = 1,
                             .a_column_stride = weights.stride,
                             .b = {plane_at(kernels, factor, first, 0).data, factor.stride, kernels->panel_width},
                             .c = plane_at(kernels, sums, key, 0),
                             .alpha = 1,
                             .beta = 1});
    }
}

static void run_tile(const block_state *block, range rows)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const attention_plan *plan = self->plan;
    const range keys = keys_seen(problem, rows, block->keys);
    if (length(keys) == 0)
        return;
    const tile_state tile = {
        .rows = rows,
        .keys = keys,
        .height = block->keys_may_leak || rows_may_leak(block, rows) ? 1 : STRIP,
        .q = dnnb_attention_stage(self, &problem->q, rows, buffer_of(self, QUERIES, plan->depth_stride)),
        .dout = dnnb_attention_stage(self, &problem->dout, rows, buffer_of(self, DOUT, plan->value_stride)),
        .p = buffer_of(self, SCORES, plan->score_stride),
        .ds = buffer_of(self, SCORE_GRADIENTS, plan->score_stride)};
    for (int64_t row = rows.begin; row < rows.end; row += tile.height)
        sweep_strip(block, &tile, (range){row, min(row + tile.height, rows.end)});
    if (block->dv.data)
        add_to_keys(problem, &tile, tile.p, tile.dout, problem->value_depth, block->dv);
    if (block->dk.data)
        add_to_keys(problem, &tile, tile.ds, tile.q, problem->depth, block->dk);
}

static void run_block(block_state *block)
{
    const worker *self = &block->self;
    const attention *problem = self->problem;
    const range keys = length(block->rows) > 0 ? keys_seen(problem, block->rows, block->keys) : (range){0};
    if (length(keys) == 0)
        return;
    block->k_across = dnnb_attention_fetch_across(self, &problem->k, keys, KEYS_ACROSS);
    if (block->dq.data || block->dk.data)
        block->v_across = dnnb_attention_fetch_across(self, &problem->v, keys, VALUES);
    if (block->dq.data) {
        block->k = dnnb_attention_fetch(self, &problem->k, keys, KEYS);
        block->keys_may_leak = dnnb_attention_may_leak(problem, keys, block->k, problem->depth);
    }
    for (range rows = {0, block->rows.begin}; rows.end < block->rows.end;) {
        rows = rows_from(problem, rows.end, TILE_ROWS, block->rows.end);
        run_tile(block, rows);
    }
}

static plane start_sums(const worker *self, bool wanted, const view *gradient, range rows, int buffer)
{
    if (!wanted || !gradient->data)
        return (plane){0};
    const plane sums = buffer_of(self, buffer, gradient->columns.size);
    memset(sums.data, 0, (size_t)(length(rows) * sums.stride * self->problem->kernels->bytes));
    return sums;
}

static void deliver_sums(const worker *self, plane sums, const view *gradient, range rows, double beta)
{
    if (sums.data)
        dnnb_stage_out(self->problem->kernels, view_matrix(gradient, self->head),
                       (window){rows.begin, 0, length(rows), gradient->columns.size}, sums, 1, beta);
}

/* The gradients of the rows, of the keys or of both. The other range must be whole. */
static void run_part(const backward_plan *pass, worker self, range rows, range keys, bool of_rows, bool of_keys)
{
    const attention *problem = self.problem;
    const int64_t first = self.head * problem->rows;
    block_state block = {.self = self,
                         .peaks = pass->peaks + first,
                         .sums = pass->sums + first,
                         .deltas = pass->deltas + first,
                         .rows = rows,
                         .dq = start_sums(&self, of_rows, &problem->dq, rows, DQ)};
    for (int64_t key = keys.begin; key < keys.end; key = block.keys.end) {
        block.keys = (range){key, min(key + self.plan->block_keys, keys.end)};
        block.dk = start_sums(&self, of_keys, &problem->dk, block.keys, DK);
        block.dv = start_sums(&self, of_keys, &problem->dv, block.keys, DV);
        run_block(&block);
        deliver_sums(&self, block.dk, &problem->dk, block.keys, problem->beta_dk);
        deliver_sums(&self, block.dv, &problem->dv, block.keys, problem->beta_dv);
    }
    deliver_sums(&self, block.dq, &problem->dq, rows, problem->beta_dq);
}

static void run_head(const void *context, int64_t head, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    run_part(pass, worker_for(&pass->plan, thread, head), (range){0, problem->rows}, (range){0, problem->keys}, true,
             true);
}

static int64_t key_pieces(const attention_plan *plan)
{
    return plan->problem->dk.data || plan->problem->dv.data ? ceil_div(plan->problem->keys, plan->block_keys) : 0;
}

static int64_t row_pieces(const attention_plan *plan)
{
    return plan->problem->dq.data ? ceil_div(plan->problem->rows, plan->task_rows) : 0;
}

/* Under the causal rule the first keys and the last rows have the most work, so they go first. */
static void run_piece(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention_plan *plan = &pass->plan;
    const attention *problem = plan->problem;
    const worker self = worker_for(plan, thread, task % problem->heads);
    const int64_t at = task / problem->heads, last = key_pieces(plan) + row_pieces(plan) - 1;
    if (at < key_pieces(plan))
        run_part(pass, self, (range){0, problem->rows}, piece(problem->keys, plan->block_keys, at), false, true);
    else
        run_part(pass, self, piece(problem->rows, plan->task_rows, last - at), (range){0, problem->keys}, true, false);
}

/* Splitting pays when it costs less than the threads that whole heads would leave idle. */
static bool should_split(const attention_plan *plan)
{
    const int64_t heads = plan->problem->heads;
    if (key_pieces(plan) == 0 || row_pieces(plan) == 0)
        return true;
    return (double)heads * PRODUCTS_IF_SPLIT < (double)round_up(heads, plan->team) * PRODUCTS;
}

static dnnb_status allot(dnnb_stream *stream, backward_plan *pass, bool split)
{
    attention_plan *plan = &pass->plan;
    const attention *problem = plan->problem;
    int64_t rows = 0, bytes = 0;
    if (!checked_multiply(problem->heads, problem->rows, &rows) || !checked_add(rows, MAX_TILE_ROWS, &rows) ||
        !checked_multiply(rows, 3 * sizeof(row_total), &bytes))
        return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    void *measures = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, bytes, &measures));
    pass->peaks = measures;
    pass->sums = pass->peaks + rows;
    pass->deltas = pass->sums + rows;

    const int64_t tile_rows = min(TILE_ROWS, problem->rows);
    const int64_t dq_rows = !problem->dq.data ? 0 : split ? plan->task_rows : problem->rows;
    const int64_t elements[MAX_BUFFERS] = {[QUERIES] = max(plan->task_rows, tile_rows) * plan->depth_stride,
                                           [KEYS_ACROSS] = dnnb_attention_block_size(plan, problem->depth),
                                           [KEYS] = dnnb_attention_block_size(plan, problem->depth),
                                           [VALUES] = dnnb_attention_block_size(plan, problem->value_depth),
                                           [SCORES] = tile_rows * plan->score_stride,
                                           [SCORE_GRADIENTS] = tile_rows * plan->score_stride,
                                           [DOUT] = tile_rows * plan->value_stride,
                                           [OUT] = tile_rows * plan->value_stride,
                                           [DQ] = dq_rows * problem->depth,
                                           [DK] = plan->block_keys * problem->depth,
                                           [DV] = plan->block_keys * problem->value_depth};
    return dnnb_attention_allot(stream, plan, elements);
}

dnnb_status dnnb_attention_run_backward(dnnb_stream *stream, const attention *problem)
{
    backward_plan pass;
    const attention_plan *plan = &pass.plan;
    dnnb_attention_plan(stream, problem, PRODUCTS, L2_SHARE, &pass.plan);
    const bool split = should_split(plan);
    TRY(allot(stream, &pass, split));
    stream->own_kernel = split ? "attention_backward_split" : "attention_backward";

    dnnb_parallel_for(plan->team, problem->heads * ceil_div(problem->rows, plan->task_rows), measure_rows, &pass);
    if (split)
        dnnb_parallel_for(plan->team, problem->heads * (key_pieces(plan) + row_pieces(plan)), run_piece, &pass);
    else
        dnnb_parallel_for(plan->team, problem->heads, run_head, &pass);
    return DNNB_OK;
}
