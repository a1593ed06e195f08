/* What the two passes share: the sizes of their tiles, and their buffers. */
#include "primitives/attention/attention.h"

/* More keys than this would push a strip's scores out of L1. With fewer, deep heads spend more on updating their sums
   and on packing their queries than they save by staying in L2. */
enum { MAX_BLOCK_KEYS = 256, MIN_BLOCK_KEYS = 128 };

/* What a head costs for each product, however small it is: on Zen 5, a head of one query and one key takes 0.2 us
   forward and 0.5 us backward. */
enum { CYCLES_PER_HEAD = 400 };

/* Taking a task costs a thread a cache miss, and neighbouring heads share cache lines. A run this long hides both. */
enum { CYCLES_PER_RUN = 200000 };

static double cycles_of_pass(const attention *problem, int64_t keys, int products)
{
    /* Reading a key costs about as much as a few rows of arithmetic, and an exponential as much as a few terms. */
    const int64_t lanes = problem->kernels->lanes, terms = problem->depth + problem->value_depth + STRIP;
    const double scores = (double)(problem->rows + FEW_ROWS) * (double)(keys + lanes);
    return (double)problem->heads * products * (CYCLES_PER_HEAD + scores * (double)terms / (double)(4 * lanes));
}

/* About the most that one query sees. */
static int64_t keys_of_a_query(const attention *problem)
{
    if (!problem->hides_behind)
        return problem->keys;
    if (problem->causal_offsets.data)
        return problem->hides_ahead ? min(problem->window, problem->keys) : problem->keys;
    return problem->band.diagonal - problem->band.first_key;
}

void dnnb_attention_plan(const dnnb_stream *stream, const attention *problem, int products, int l2_share,
                         attention_plan *plan)
{
    const kernel_table *kernels = problem->kernels;
    const int64_t both_depths = problem->depth + problem->value_depth, width = kernels->nr;
    const int64_t span = keys_of_a_query(problem);
    const double cycles = cycles_of_pass(problem, clamp(span + MAX_BLOCK_KEYS, 0, problem->keys), products);
    const int team = dnnb_stream_team(stream, cycles);

    /* Up to a block of the keys behind a window is computed and then hidden. */
    const int64_t half_a_window = problem->hides_behind ? span / 2 : MAX_BLOCK_KEYS;
    const int64_t fitting = dnnb_cpu()->l2_bytes / l2_share / (max(both_depths, 1) * kernels->bytes);
    const int64_t block_keys =
        clamp(min(max(fitting, MIN_BLOCK_KEYS), half_a_window) / width * width, width, MAX_BLOCK_KEYS);
    const int64_t pieces = team == 1 ? 1 : ceil_div((int64_t)team * TASKS_PER_THREAD, problem->heads);
    const int64_t task_rows = clamp(round_up(ceil_div(problem->rows, pieces), STRIP), STRIP, MAX_TASK_ROWS);
    *plan = (attention_plan){.problem = problem,
                             .team = team,
                             .cycles = cycles,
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

typedef struct {
    parallel_task *run;
    const void *context;
    int64_t tasks, runs;
} task_runs;

static void run_neighbours(const void *context, int64_t number, int thread)
{
    const task_runs *job = context;
    const range tasks = share(job->tasks, job->runs, number);
    for (int64_t task = tasks.begin; task < tasks.end; task++)
        job->run(job->context, task, thread);
}

void dnnb_attention_run_tasks(const dnnb_stream *stream, const attention_plan *plan, int64_t count, parallel_task *run,
                              const void *context)
{
    const double runs_per_thread = floor(plan->cycles / CYCLES_PER_RUN / plan->team) + 1;
    const task_runs job = {run, context, count, (int64_t)fmin(runs_per_thread * plan->team, (double)count)};
    dnnb_parallel_for(stream, plan->team, job.runs, run_neighbours, &job);
}

int64_t dnnb_attention_block_size(const attention_plan *plan, int64_t depth)
{
    const int64_t width = plan->problem->kernels->nr;
    return (round_up(plan->block_keys, width) + 1) * (round_up(depth, width) + 1);
}

plane dnnb_attention_read(const worker *self, const view *from, range rows, int buffer)
{
    plane to;
    if (borrow_rows(self, from, rows, &to))
        return to;
    to = buffer_of(self, buffer, from->columns.size);
    if (from->data)
        stage_in(self->problem->kernels, view_matrix(from, self->head), whole_rows(from, rows), to);
    return to;
}
