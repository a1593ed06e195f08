/* The forward pass with the keys split between tasks, in two phases so that no task waits for another. First each part
   of the keys gives each row a peak, a sum and a result. Then, with the parts in order,

       peak = max(peak[i])    weight[i] = exp(peak[i] - peak)
       sum  = sum(weight[i] * sum[i])
       out  = sum(weight[i] * result[i]) / sum */
#include <math.h>
#include <string.h>

#include "primitives/attention/forward.h"
#include "support/merge.h"

typedef struct {
    const attention_plan *plan;
    int64_t parts;
    /* What the first phase leaves. The rows of each are numbered as [row task, row, part]. */
    row_total *peaks, *sums;
    plane results;
} split_pass;

static int64_t first_part_of(const split_pass *pass, int64_t row_task, int64_t r)
{
    return (row_task * pass->plan->task_rows + r) * pass->parts;
}

/* A share of the blocks that the rows see. Under the causal rule it can be empty. */
static range keys_of_part(const split_pass *pass, const worker *self, range rows, int64_t part)
{
    const int64_t first = min(dnnb_attention_first_key(self, rows), self->keys), block_keys = pass->plan->block_keys;
    const range seen = dnnb_attention_keys_in_reach(self, rows, (range){first, self->keys});
    const range blocks = share(ceil_div(length(seen), block_keys), pass->parts, part);
    return (range){min(first + blocks.begin * block_keys, seen.end), min(first + blocks.end * block_keys, seen.end)};
}

static void attend_part(const void *context, int64_t task, int thread)
{
    const split_pass *pass = context;
    const attention_plan *plan = pass->plan;
    const attention *problem = plan->problem;
    const kernel_table *kernels = problem->kernels;
    const int64_t row_task = task / pass->parts, part = task % pass->parts;
    const worker self = dnnb_attention_worker(plan, thread, row_task % problem->heads);
    const range rows = rows_of_task(plan, row_task);

    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    dnnb_attend(&self, rows, keys_of_part(pass, &self, rows, part), problem->value_depth > 0, peaks, sums);
    const plane results = buffer_of(&self, RESULTS, plan->value_stride);
    for (int64_t r = 0; r < length(rows); r++) {
        const int64_t at = first_part_of(pass, row_task, r) + part;
        pass->peaks[at] = peaks[r];
        pass->sums[at] = sums[r];
        memcpy(plane_at(kernels, pass->results, at, 0).data, plane_at(kernels, results, r, 0).data,
               (size_t)(problem->value_depth * kernels->bytes));
    }
}

/* Merges the peaks and sums of the row whose parts start at first, and gives each part its weight. */
static void weigh_parts(const split_pass *pass, int64_t first, void *weights, double *peak, double *sum)
{
    const kernel_table *kernels = pass->plan->problem->kernels;
    const row_total *peaks = pass->peaks + first, *sums = pass->sums + first;
    *peak = -INFINITY;
    for (int64_t part = 0; part < pass->parts; part++)
        *peak = fmax(*peak, peaks[part].real);
    *sum = 0;
    for (int64_t part = 0; part < pass->parts; part++) {
        set_work_value(kernels, weights, part, weight_of_part(peaks[part].real, *peak, 1));
        *sum += work_value(kernels, weights, part) * sums[part].real;
    }
}

static void merge_parts(const void *context, int64_t row_task, int thread)
{
    const split_pass *pass = context;
    const attention_plan *plan = pass->plan;
    const attention *problem = plan->problem;
    const kernel_table *kernels = problem->kernels;
    const worker self = dnnb_attention_worker(plan, thread, row_task % problem->heads);
    const range rows = rows_of_task(plan, row_task);
    const plane weights = buffer_of(&self, SCORES, pass->parts),
                results = buffer_of(&self, RESULTS, plan->value_stride);

    row_total peaks[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
    for (int64_t r = 0; r < length(rows); r++) {
        const int64_t first = first_part_of(pass, row_task, r);
        weigh_parts(pass, first, weights.data, &peaks[r].real, &sums[r].real);
        dnnb_multiply_blocks(problem->plain, (block_shape){1, problem->value_depth, pass->parts},
                             a_in_rows(problem->plain, weights),
                             b_in_rows(problem->plain, plane_at(kernels, pass->results, first, 0)),
                             c_in_rows(plane_at(kernels, results, r, 0), 1, 0), NULL);
    }
    dnnb_attention_finish_rows(&self, rows, peaks, sums);
}

dnnb_status dnnb_attention_run_split(dnnb_stream *stream, const attention_plan *plan, int64_t parts)
{
    const int64_t tasks = row_tasks(plan), partial_rows = tasks * plan->task_rows * parts;
    const int64_t row_bytes = 2 * (int64_t)sizeof(row_total) + plan->value_stride * plan->problem->kernels->bytes;
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, partial_rows, row_bytes, &workspace));
    split_pass pass = {.plan = plan, .parts = parts, .results = {workspace, plan->value_stride}};
    pass.peaks = plane_at(plan->problem->kernels, pass.results, partial_rows, 0).data;
    pass.sums = pass.peaks + partial_rows;

    stream->own_kernel = "attention_split_keys";
    dnnb_parallel_for(stream, plan->team, tasks * parts, attend_part, &pass);
    dnnb_parallel_for(stream, plan->team, tasks, merge_parts, &pass);
    return DNNB_OK;
}
