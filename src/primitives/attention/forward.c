/* The tasks of the forward pass. forward.h has the outline. */
#include "primitives/attention/forward.h"
#include "kernels/rows.h"

#include <math.h>
#include <string.h>

enum { PRODUCTS = 2, L2_SHARE = 4 };

typedef struct {
    range rows;
    plane q, results; /* results has NULL data if only the measures are wanted */
    row_total *peaks, *sums;
} progress;

static void attend_strip(const worker *self, const progress *task, range strip, range keys, packed_factor k,
                         packed_factor v)
{
    const attention *problem = self->problem;
    const kernel_table *kernels = problem->kernels;
    const range seen = dnnb_attention_keys_seen(self, strip, keys);
    if (length(seen) == 0)
        return;
    const int64_t at = strip.begin - task->rows.begin, rows = length(strip), columns = problem->value_depth;
    const plane scores = buffer_of(self, SCORES, self->plan->score_stride);
    dnnb_attention_scores(self, strip, seen, plane_at(kernels, task->q, at, 0), k, scores, (plane){0});
    const score_strip weights = {scores, rows, length(seen), visible_keys(self, strip.begin, keys.begin)};
    const plane results = task->results.data ? plane_at(kernels, task->results, at, 0) : task->results;
    if (results.data && keys.begin > 0) {
        const row_tile earlier = tile_in_place(results, rows, columns, columns);
        kernels->rows->softmax_continue(&weights, &earlier, task->peaks + at, task->sums + at);
    } else {
        kernels->rows->softmax_continue(&weights, NULL, task->peaks + at, task->sums + at);
    }
    if (!results.data)
        return;
    if (has_dropout(problem))
        scale_weights(problem, tile_in_place(scores, rows, weights.terms, weights.diagonal),
                      dnnb_attention_dropout_factors(self, strip, seen));
    dnnb_attention_weigh(self, strip, seen, columns, scores, v, results);
}

static void attend_block(const worker *self, const progress *task, range keys)
{
    const attention *problem = self->problem;
    const packed_factor k = dnnb_attention_pack_transposed(self, &problem->k, keys, KEYS_TRANSPOSED);
    const packed_factor v =
        task->results.data ? dnnb_attention_pack_keys(self, &problem->v, keys, VALUES) : (packed_factor){0};

    for (range strip = {0, task->rows.begin}; strip.end < task->rows.end;) {
        strip = rows_from(problem, strip.end, STRIP, task->rows.end);
        const range real = rows_in_sequence(self, strip);
        const int64_t height = dnnb_attention_goes_by_row(self, real, keys) ? 1 : length(real);
        for (int64_t row = real.begin; row < real.end; row += height)
            attend_strip(self, task, (range){row, row + height}, keys, k, v);
    }
}

static void attend_blocks(const worker *self, range rows, range keys, bool with_values, row_total *peaks,
                          row_total *sums)
{
    const attention *problem = self->problem;
    const attention_plan *plan = self->plan;
    progress task = {.rows = rows, .peaks = peaks, .sums = sums};
    task.q = dnnb_attention_pack_rows(self, &problem->q, rows, buffer_of(self, QUERIES, plan->depth_stride));
    for (int64_t r = 0; r < length(rows); r++) {
        peaks[r].real = -INFINITY;
        sums[r].real = 0;
    }
    if (with_values) {
        task.results = buffer_of(self, RESULTS, plan->value_stride);
        memset(task.results.data, 0, (size_t)(length(rows) * plan->value_stride * problem->kernels->bytes));
    }
    const range blocks = dnnb_attention_blocks_in_reach(self, rows, keys);
    for (int64_t key = blocks.begin; key < blocks.end; key += plan->block_keys) {
        const range seen = dnnb_attention_keys_seen(self, rows, (range){key, min(key + plan->block_keys, blocks.end)});
        if (length(seen) > 0)
            attend_block(self, &task, seen);
    }
}

void dnnb_attend(const worker *self, range rows, range keys, bool with_values, row_total *peaks, row_total *sums)
{
    attend_blocks(self, rows, keys, with_values, peaks, sums);
    const plane results = buffer_of(self, RESULTS, self->plan->value_stride);
    if (!with_values ||
        !dnnb_attention_may_have_leaked(self->problem, results, length(rows), self->problem->value_depth))
        return;
    worker strict = *self;
    strict.is_strict = true;
    attend_blocks(&strict, rows, keys, true, peaks, sums);
}

/* Divides RESULTS by the rows' sums, straight into out where the kernel can write it. */
static void write_results(const worker *self, range rows, const row_total *sums)
{
    const attention *problem = self->problem;
    const kernel_table *kernels = problem->kernels;
    const view *out = &problem->out;
    const plane results = buffer_of(self, RESULTS, self->plan->value_stride);
    row_tile tile = tile_in_place(results, length(rows), problem->value_depth, problem->value_depth);
    const bool is_half = converts_in_kernels(kernels, out->type);
    const bool is_direct = (is_half || out->type == kernels->type) && find_rows(self, out, rows, &tile.out);
    if (!is_direct)
        tile.out = results;
    else if (is_half)
        tile.halves = out->type;
    kernels->rows->softmax_normalise(&tile, &(softmax_rule){.scale = 1, .zero_masked_rows = true}, true, NULL, sums);
    if (!is_direct)
        dnnb_stage_out(kernels, view_matrix(out, self->head), whole_rows(out, rows), results, 1, 0);
}

static void write_lse(const worker *self, range rows, const row_total *peaks, const row_total *sums)
{
    const view *lse = &self->problem->lse;
    const kernel_table *of_lse = dnnb_kernels(lse->type == DNNB_F32 ? IN_F32 : IN_F64);
    for (int64_t r = 0; r < length(rows);) {
        const strided_block to = even_rows(self, lse, (range){rows.begin + r, rows.end}, (range){0, 1});
        for (int64_t i = 0; i < to.rows; i++, r++) {
            const double log_sum = sums[r].real == 0 ? -(double)INFINITY : log(sums[r].real);
            set_work_value(of_lse, to.data, i * to.row_stride, peaks[r].real + log_sum);
        }
    }
}

void dnnb_attention_finish_rows(const worker *self, range rows, row_total *peaks, row_total *sums)
{
    row_total divisors[MAX_TILE_ROWS];
    if (self->problem->sinks.data)
        dnnb_attention_add_sinks(self, rows, peaks, sums, divisors);
    if (self->problem->value_depth > 0)
        write_results(self, rows, self->problem->sinks.data ? divisors : sums);
    if (self->problem->lse.data)
        write_lse(self, rows, peaks, sums);
}

static void run_task(const void *context, int64_t task, int thread)
{
    const attention_plan *plan = context;
    const attention *problem = plan->problem;
    const worker self = dnnb_attention_worker(plan, thread, task % problem->heads);
    const range rows = rows_of_task(plan, task);
    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    dnnb_attend(&self, rows, (range){0, problem->keys}, problem->value_depth > 0, peaks, sums);
    dnnb_attention_finish_rows(&self, rows, peaks, sums);
}

/* The keys are split only if some threads would have no rows, and then into whole blocks. */
static int64_t key_parts(const attention_plan *plan)
{
    const attention *problem = plan->problem;
    if (row_tasks(plan) >= plan->team)
        return 1;
    const int64_t wanted = ceil_div((int64_t)plan->team * TASKS_PER_THREAD, row_tasks(plan));
    return clamp(ceil_div(length(keys_in_reach_of_any(problem)), plan->block_keys), 1, wanted);
}

dnnb_status dnnb_attention_run_forward(dnnb_stream *stream, const attention *problem)
{
    attention_plan plan;
    dnnb_attention_plan(stream, problem, PRODUCTS, L2_SHARE, &plan);
    const int64_t tasks = row_tasks(&plan), parts = key_parts(&plan);
    plan.team = (int)min(plan.team, tasks * parts);
    const int64_t elements[MAX_BUFFERS] = {[QUERIES] = plan.task_rows * plan.depth_stride,
                                           [KEYS_TRANSPOSED] = dnnb_attention_block_size(&plan, problem->depth),
                                           [SCORES] = max(STRIP * plan.score_stride, parts),
                                           [ROUNDED_WEIGHTS] = rounded_size(&plan, STRIP),
                                           [DROPOUT_FACTORS] = dropout_size(&plan),
                                           [VALUES] = dnnb_attention_block_size(&plan, problem->value_depth),
                                           [RESULTS] = plan.task_rows * plan.value_stride};
    TRY(dnnb_attention_allocate(stream, &plan, elements));
    if (parts > 1)
        return dnnb_attention_run_split(stream, &plan, parts);
    stream->own_kernel = "attention";
    dnnb_attention_run_tasks(stream, &plan, tasks, run_task, &plan);
    return DNNB_OK;
}
