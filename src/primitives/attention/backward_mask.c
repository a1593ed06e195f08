/* The mask's gradient. A mask that broadcasts gets terms from several heads, so it has tasks of its own: each takes a
   window of dmask, and makes that tile again for each query head that shares it, in order. */
#include <string.h>

#include "primitives/attention/backward.h"

typedef struct {
    const attention_plan *plan;
    row_measures measures;
    int64_t query_pieces, key_pieces;
} mask_pass;

static void run_window(const void *context, int64_t task, int thread)
{
    const mask_pass *pass = context;
    const attention_plan *plan = pass->plan;
    const attention *problem = plan->problem;
    const mask_sharing *sharing = &problem->sharing;
    const int64_t group = problem->rows / sharing->queries, windows = pass->query_pieces * pass->key_pieces;
    const int64_t own = nest_offset(&sharing->own, task / windows);
    const range keys = piece(problem->keys, plan->block_keys, task % pass->key_pieces);
    const range queries = sharing->sums_queries
                              ? (range){0, sharing->queries}
                              : piece(sharing->queries, plan->task_rows, task % windows / pass->key_pieces);
    const window part = {own % group * sharing->queries + queries.begin, keys.begin,
                         sharing->sums_queries ? 1 : length(queries), length(keys)};

    key_block block = {.self = dnnb_attention_worker(plan, thread, own / group), .keys = keys};
    block.dmask = buffer_of(&block.self, DMASK, sharing->sums_queries ? 0 : length(keys));
    memset(block.dmask.data, 0, (size_t)(part.rows * part.columns * problem->kernels->bytes));
    for (int64_t i = 0; i < sharing->shared.size; i++) {
        const int64_t query_head = own + nest_offset(&sharing->shared, i),
                      first_row = query_head % group * sharing->queries;
        block.self = dnnb_attention_worker(plan, thread, query_head / group);
        block.measures = measures_of_head(problem, pass->measures, block.self.head);
        block.rows = (range){first_row + queries.begin, first_row + queries.end};
        dnnb_attention_add_block(&block);
    }
    dnnb_stage_out(problem->kernels, view_matrix(&problem->dmask, own / group), part, block.dmask, 1,
                   problem->beta_dmask);
}

void dnnb_attention_run_mask(dnnb_stream *stream, const attention_plan *plan, row_measures measures)
{
    const mask_sharing *sharing = &plan->problem->sharing;
    const mask_pass pass = {.plan = plan,
                            .measures = measures,
                            .query_pieces = sharing->sums_queries ? 1 : ceil_div(sharing->queries, plan->task_rows),
                            .key_pieces = ceil_div(plan->problem->keys, plan->block_keys)};
    dnnb_attention_run_tasks(stream, plan, sharing->own.size * pass.query_pieces * pass.key_pieces, run_window, &pass);
}
