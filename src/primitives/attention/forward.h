/* The forward pass. A task takes some rows of one head through their keys, and never holds more than a strip of scores:
   what it has summed so far is rescaled whenever a row's peak rises. When such tasks are too few for the team, as in
   decoding, each one's keys are split too (forward_split.c). */
#ifndef DNNB_ATTENTION_FORWARD_H
#define DNNB_ATTENTION_FORWARD_H

#include "primitives/attention/attention.h"

static inline int64_t row_tasks(const attention_plan *plan)
{
    return plan->problem->heads * ceil_div(plan->problem->rows, plan->task_rows);
}

/* The rows of a task, whose head is task % heads. The last rows see the most keys, so they go first. */
static inline range rows_of_task(const attention_plan *plan, int64_t task)
{
    const attention *problem = plan->problem;
    const int64_t pieces = ceil_div(problem->rows, plan->task_rows);
    return piece(problem->rows, plan->task_rows, pieces - 1 - task / problem->heads);
}

/* Writes out and lse, from RESULTS and the measures of all the rows' keys. */
void dnnb_attention_finish_rows(const worker *self, range rows, row_total *peaks, row_total *sums);

/* Runs the pass with each task's keys in so many parts. SCORES must have room for an element for each part. */
dnnb_status dnnb_attention_run_split(dnnb_stream *stream, const attention_plan *plan, int64_t parts);

#endif
