/* What the two passes share: the sizes of their tiles, and their buffers. */
#include "primitives/attention/attention.h"

/* More keys than this would push a strip's scores out of L1. */
enum { MAX_BLOCK_KEYS = 256 };

void dnnb_attention_plan(const dnnb_stream *stream, const attention *problem, int products, int l2_share,
                         attention_plan *plan)
{
    const kernel_table *kernels = problem->kernels;
    const int64_t both_depths = problem->depth + problem->value_depth, width = kernels->nr;
    /* Reading a key costs about as much as a few rows of arithmetic, and an exponential as much as a few terms. */
    const int64_t span = has_window(problem) ? problem->diagonal - problem->first_key : problem->keys;
    const int64_t keys = clamp(span + MAX_BLOCK_KEYS, 0, problem->keys);
    const double terms = (double)problem->heads * (double)(problem->rows + FEW_ROWS) * (double)(keys + 1);
    const double cycles = terms * products * (double)(both_depths + STRIP) / (double)(4 * kernels->lanes);
    const int team = dnnb_stream_team(stream, cycles);

    /* Up to a block of the keys behind a window is computed and then hidden. */
    const int64_t half_a_window = has_window(problem) ? span / 2 : MAX_BLOCK_KEYS;
    const int64_t fitting = dnnb_cpu()->l2_bytes / l2_share / (max(both_depths, 1) * kernels->bytes);
    const int64_t block_keys = clamp(min(fitting, half_a_window) / width * width, width, MAX_BLOCK_KEYS);
    const int64_t pieces = team == 1 ? 1 : ceil_div((int64_t)team * TASKS_PER_THREAD, problem->heads);
    const int64_t task_rows = clamp(round_up(ceil_div(problem->rows, pieces), STRIP), STRIP, MAX_TASK_ROWS);
    *plan = (attention_plan){.problem = problem,
                             .team = team,
                             .block_keys = clamp(problem->keys, 1, block_keys),
                             .task_rows = even_piece(max(problem->rows, 1), task_rows, STRIP),
                             .depth_stride = staggered_stride(kernels, problem->depth),
                             .value_stride = staggered_stride(kernels, problem->value_depth)};
    plan->score_stride = staggered_stride(kernels, plan->block_keys);
}

dnnb_status dnnb_attention_allocate(dnnb_stream *stream, attention_plan *plan, const int64_t elements[MAX_BUFFERS])
{
    for (int i = 0; i < MAX_BUFFERS; i++)
        plan->offsets[i + 1] = plan->offsets[i] + buffer_bytes(plan->problem->kernels, elements[i]);
    plan->offsets[MAX_BUFFERS] = thread_spacing(plan->offsets[MAX_BUFFERS]);
    void *buffers = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, plan->team * plan->offsets[MAX_BUFFERS], &buffers));
    plan->buffers = buffers;
    return DNNB_OK;
}

int64_t dnnb_attention_block_size(const attention_plan *plan, int64_t depth)
{
    const int64_t width = plan->problem->kernels->nr;
    return (round_up(plan->block_keys, width) + 1) * (round_up(depth, width) + 1);
}

plane dnnb_attention_read(const worker *self, const view *from, range rows, int buffer)
{
    const plane to = buffer_of(self, buffer, from->columns.size);
    return from->data ? stage_read(self->problem->kernels, view_matrix(from, self->head), whole_rows(from, rows), to)
                      : to;
}
