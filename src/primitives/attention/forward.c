/* The forward pass. A task takes some rows of one head through all their keys, and never holds more than a strip of
   scores: what it has summed so far is rescaled whenever a row's peak rises. */
#include <math.h>
#include <string.h>

#include "primitives/attention/attention.h"

enum { PRODUCTS = 2, L2_SHARE = 4 };

typedef struct {
    range rows;
    plane q, results; /* results has NULL data if only the measures are wanted */
    row_total *peaks, *sums;
} progress;

static void attend_block(const worker *self, const progress *task, range keys)
{
    const attention *problem = self->problem;
    const kernel_table *kernels = problem->kernels;
    const int64_t columns = problem->value_depth;
    const plane scores = buffer_of(self, SCORES, self->plan->score_stride);
    const panels k = dnnb_attention_pack_transposed(self, &problem->k, keys, KEYS_TRANSPOSED);
    const panels v = task->results.data ? dnnb_attention_pack(self, &problem->v, keys, VALUES) : (panels){0};
    const int64_t height = v.data && dnnb_attention_may_leak(problem, keys, v, columns) ? 1 : STRIP;

    for (range strip = {0, task->rows.begin}; strip.end < task->rows.end;) {
        strip = rows_from(problem, strip.end, height, task->rows.end);
        const range seen = keys_seen(problem, strip, keys);
        const int64_t at = strip.begin - task->rows.begin, rows = length(strip), terms = length(seen);
        if (terms == 0)
            continue;
        dnnb_attention_scores(self, strip, seen, plane_at(kernels, task->q, at, 0), k, scores);
        const row_tile weights = tile_in_place(scores, rows, terms, visible_keys(problem, strip.begin, keys.begin));
        if (!v.data) {
            kernels->softmax_continue(&weights, NULL, task->peaks + at, task->sums + at);
            continue;
        }
        const row_tile results = tile_in_place(plane_at(kernels, task->results, at, 0), rows, columns, columns);
        kernels->softmax_continue(&weights, keys.begin > 0 ? &results : NULL, task->peaks + at, task->sums + at);
        kernels->multiply(&(block_product){.m = rows,
                                           .n = columns,
                                           .k = terms,
                                           .a = scores.data,
                                           .a_row_stride = scores.stride,
                                           .a_column_stride = 1,
                                           .b = v,
                                           .c = results.out,
                                           .alpha = 1,
                                           .beta = 1});
    }
}

void dnnb_attend(const worker *self, range rows, bool with_values, row_total *peaks, row_total *sums)
{
    const attention *problem = self->problem;
    const attention_plan *plan = self->plan;
    progress task = {.rows = rows, .peaks = peaks, .sums = sums};
    task.q = dnnb_attention_stage(self, &problem->q, rows, buffer_of(self, QUERIES, plan->depth_stride));
    for (int64_t r = 0; r < length(rows); r++) {
        peaks[r].real = -INFINITY;
        sums[r].real = 0;
    }
    if (with_values) {
        task.results = buffer_of(self, RESULTS, plan->value_stride);
        memset(task.results.data, 0, (size_t)(length(rows) * plan->value_stride * problem->kernels->bytes));
    }
    const int64_t keys = keys_seen(problem, rows, (range){0, problem->keys}).end;
    for (int64_t block = 0; block * plan->block_keys < keys; block++)
        attend_block(self, &task, piece(keys, plan->block_keys, block));
}

static void run_task(const void *context, int64_t task, int thread)
{
    const attention_plan *plan = context;
    const attention *problem = plan->problem;
    const kernel_table *kernels = problem->kernels;
    const worker self = worker_for(plan, thread, task % problem->heads);
    /* The last rows see the most keys, so they go first. */
    const int64_t pieces = ceil_div(problem->rows, plan->task_rows);
    const range rows = piece(problem->rows, plan->task_rows, pieces - 1 - task / problem->heads);
    const int64_t count = length(rows), columns = problem->value_depth;

    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    dnnb_attend(&self, rows, columns > 0, peaks, sums);
    if (columns > 0) {
        const row_tile results = tile_in_place(buffer_of(&self, RESULTS, plan->value_stride), count, columns, columns);
        kernels->softmax_normalise(&results, &(softmax_rule){.scale = 1, .zero_masked_rows = true}, true, peaks, sums);
        dnnb_stage_out(kernels, view_matrix(&problem->out, self.head), (window){rows.begin, 0, count, columns},
                       results.out, 1, 0);
    }
    if (problem->lse.data) {
        for (int64_t r = 0; r < count; r++)
            peaks[r].real += sums[r].real == 0 ? -(double)INFINITY : log(sums[r].real);
        dnnb_stage_out(dnnb_kernels(IN_F64), transposed(view_matrix(&problem->lse, self.head)),
                       (window){0, rows.begin, 1, count}, (plane){peaks, count}, 1, 0);
    }
}

dnnb_status dnnb_attention_run_forward(dnnb_stream *stream, const attention *problem)
{
    attention_plan plan;
    dnnb_attention_plan(stream, problem, PRODUCTS, L2_SHARE, &plan);
    const int64_t tasks = problem->heads * ceil_div(problem->rows, plan.task_rows);
    plan.team = (int)min(plan.team, tasks);
    const int64_t elements[MAX_BUFFERS] = {[QUERIES] = plan.task_rows * plan.depth_stride,
                                           [KEYS_TRANSPOSED] = dnnb_attention_block_size(&plan, problem->depth),
                                           [SCORES] = STRIP * plan.score_stride,
                                           [VALUES] = dnnb_attention_block_size(&plan, problem->value_depth),
                                           [RESULTS] = plan.task_rows * plan.value_stride};
    TRY(dnnb_attention_allocate(stream, &plan, elements));
    stream->own_kernel = "attention";
    dnnb_parallel_for(stream, plan.team, tasks, run_task, &plan);
    return DNNB_OK;
}
