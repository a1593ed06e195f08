/* The backward pass for too few heads, without making any tile twice. A task is one block of one head's keys, and the
   team takes the tasks in rounds, a task for each thread.

   Every block adds to all of its head's dq. In a round, a head's first task adds to the head's sums. Its other tasks
   start from zero in spare sums, which are added in the order of their keys when the round is over. A block adds to
   each element once, so the bits are those of one thread that takes the blocks in order. */
#include "primitives/attention/backward.h"

typedef struct {
    const attention_plan *plan;
    row_measures measures;
    plane sums;  /* those of the heads, and then the spare ones */
    range tasks; /* of this round. Task t is block t / heads of head t % heads */
    bool is_last;
} backward_round;

static plane sums_at(const backward_round *round, int64_t set, int64_t row)
{
    const attention *problem = round->plan->problem;
    return plane_at(problem->kernels, round->sums, set * problem->rows + row, 0);
}

static key_block block_of(const backward_round *round, int thread, int64_t head, range rows, int64_t set)
{
    return (key_block){.self = dnnb_attention_worker(round->plan, thread, head),
                       .measures = measures_of_head(round->plan->problem, round->measures, head),
                       .rows = rows,
                       .dq = sums_at(round, set, rows.begin)};
}

static void run_block(const void *context, int64_t place, int thread)
{
    const backward_round *round = context;
    const attention *problem = round->plan->problem;
    const int64_t task = round->tasks.begin + place, head = task % problem->heads;
    const bool is_spare = place >= problem->heads;
    key_block block = block_of(round, thread, head, (range){0, problem->rows}, is_spare ? place : head);
    if (is_spare || task < problem->heads)
        dnnb_attention_clear(&block.self, block.dq, problem->rows, block.dq.stride);
    dnnb_attention_add_keys(&block, piece(problem->keys, round->plan->block_keys, task / problem->heads), true);
}

static void gather_rows(const void *context, int64_t task, int thread)
{
    const backward_round *round = context;
    const attention *problem = round->plan->problem;
    const int64_t first_place = task % problem->heads, head = (round->tasks.begin + first_place) % problem->heads;
    const range rows = piece(problem->rows, round->plan->task_rows, task / problem->heads);
    key_block block = block_of(round, thread, head, rows, head);
    const strided_block sums = as_strided_block(problem->kernels, block.dq, length(rows), block.dq.stride);
    for (int64_t place = first_place + problem->heads; place < length(round->tasks); place += problem->heads)
        problem->kernels->store(&sums, sums_at(round, place, rows.begin), 1, 1);
    if (round->is_last)
        dnnb_attention_finish_dq(&block);
}

void dnnb_attention_run_rounds(dnnb_stream *stream, const attention_plan *plan, row_measures measures, plane sums)
{
    const attention *problem = plan->problem;
    const int64_t tasks = problem->heads * ceil_div(problem->keys, plan->block_keys);
    const int64_t row_tasks = problem->heads * ceil_div(problem->rows, plan->task_rows);
    backward_round round = {.plan = plan, .measures = measures, .sums = sums};
    while (!round.is_last) {
        round.tasks = (range){round.tasks.end, min(round.tasks.end + plan->team, tasks)};
        round.is_last = round.tasks.end == tasks;
        dnnb_parallel_for(stream, plan->team, length(round.tasks), run_block, &round);
        if (round.is_last || length(round.tasks) > problem->heads)
            dnnb_parallel_for(stream, plan->team, row_tasks, gather_rows, &round);
    }
}
