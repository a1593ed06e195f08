/* The tasks of the backward pass. backward.h has the formulas and the loops.

   Each sum gets its terms in a fixed order, so every form gives the same bits. A task is a whole head if the heads keep
   the team busy. Otherwise it is a block of keys, and the team goes in rounds (backward_rounds.c).

   Both forms need sums for all of a head's dq. Where a set for each thread would be large, they are kept in dq itself.
   Failing that, or for a team that outnumbers the blocks, a task is some keys' dk and dv or some rows' dq. That makes
   each tile twice. */
#include "primitives/attention/backward.h"

/* The products that each tile costs: s, dp, dq, dk and dv, and in a split pass the first two again. */
enum { PRODUCTS = 5, PRODUCTS_IF_SPLIT = 7 };
/* One packing of a block's k and v takes an eighth of L2, which must hold its dk and dv too. */
enum { L2_SHARE = 8 };

/* Sums of dq are always worth their memory up to this size, which is about that of a thread's other buffers, and on a
   team this small, which hardly multiplies them. */
enum { SMALL_DQ_BYTES = 1 << 20, SMALL_TEAM = 2 };

/* On Zen 5, clearing and gathering the spare sums adds up to a tenth to a round, and its two barriers about 2 us. */
static const double COST_OF_ROUNDS = 1.1, CYCLES_PER_ROUND = 10000;

typedef enum { WHOLE_HEADS, WHOLE_HEADS_IN_DQ, ROUNDS_OF_KEYS, SPLIT_HEADS } backward_form;

static const char *const form_names[] = {[WHOLE_HEADS] = "attention_backward",
                                         [WHOLE_HEADS_IN_DQ] = "attention_backward_in_dq",
                                         [ROUNDS_OF_KEYS] = "attention_backward_rounds",
                                         [SPLIT_HEADS] = "attention_backward_split"};

typedef struct {
    attention_plan plan;
    backward_form form;
    row_measures measures; /* of every row of every head */
    plane round_sums;
} backward_plan;

static int64_t row_tasks_per_head(const attention_plan *plan)
{
    return ceil_div(plan->problem->rows, plan->task_rows);
}

static void measure_rows(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    const worker self = dnnb_attention_worker(&pass->plan, thread, task % problem->heads);
    const range rows = piece(problem->rows, pass->plan.task_rows, task / problem->heads);
    const row_measures of_head = measures_of_head(problem, pass->measures, self.head);
    dnnb_attention_measure_rows(&self, rows, measures_from(of_head, rows.begin));
}

/* The heads are laid out alike, so the first stands for them all. */
static bool dq_can_hold_its_sums(const attention *problem)
{
    const window whole = {0, 0, problem->rows, problem->depth};
    plane sums;
    return problem->beta_dq == 0 && stage_borrow(problem->kernels, view_matrix(&problem->dq, 0), whole, &sums);
}

static key_block start_block(const backward_plan *pass, int thread, int64_t head, range rows)
{
    return (key_block){.self = dnnb_attention_worker(&pass->plan, thread, head),
                       .measures = measures_of_head(pass->plan.problem, pass->measures, head),
                       .rows = rows};
}

/* Takes the block's rows through all the keys, for their dq. */
static void run_rows(const backward_plan *pass, key_block *block, bool with_dk_and_dv)
{
    const attention *problem = pass->plan.problem;
    const bool is_in_dq =
        pass->form == WHOLE_HEADS_IN_DQ && borrow_rows(&block->self, &problem->dq, block->rows, &block->dq);
    if (!is_in_dq)
        block->dq = buffer_of(&block->self, DQ, stride_of_sums(problem, problem->depth));
    dnnb_attention_clear(&block->self, block->dq, length(block->rows), is_in_dq ? problem->depth : block->dq.stride);
    dnnb_attention_add_keys(block, (range){0, problem->keys}, with_dk_and_dv);
    dnnb_attention_finish_dq(block);
}

static void run_head(const void *context, int64_t head, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    for (int64_t task = 0; task < row_tasks_per_head(&pass->plan); task++)
        measure_rows(pass, task * problem->heads + head, thread);
    key_block block = start_block(pass, thread, head, (range){0, problem->rows});
    run_rows(pass, &block, true);
}

static int64_t key_pieces(const attention_plan *plan)
{
    return plan->problem->dk.data || plan->problem->dv.data ? ceil_div(plan->problem->keys, plan->block_keys) : 0;
}

static int64_t row_pieces(const attention_plan *plan)
{
    return plan->problem->dq.data ? row_tasks_per_head(plan) : 0;
}

/* Each head has its pieces of keys, and then its pieces of rows. Under the causal rule the first keys and the last rows
   have the most work, so they go first. */
static void run_piece(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention_plan *plan = &pass->plan;
    const attention *problem = plan->problem;
    const int64_t number = task / problem->heads;
    key_block block = start_block(pass, thread, task % problem->heads, (range){0, problem->rows});
    if (number < key_pieces(plan)) {
        dnnb_attention_add_keys(&block, piece(problem->keys, plan->block_keys, number), true);
    } else {
        const int64_t from_the_end = number - key_pieces(plan);
        block.rows = piece(problem->rows, plan->task_rows, row_pieces(plan) - 1 - from_the_end);
        run_rows(pass, &block, false);
    }
}

/* A round waits for its slowest block, and clears sums for all the rows, however few of them a window leaves it. */
static double cycles_in_rounds(const attention_plan *plan)
{
    const attention *problem = plan->problem;
    if (problem->hides_behind)
        return INFINITY;
    const double blocks = (double)problem->heads * (double)problem->keys / (double)plan->block_keys;
    const double rounds = ceil((double)problem->heads * (double)key_pieces(plan) / plan->team);
    return rounds * (plan->cycles / blocks * COST_OF_ROUNDS + CYCLES_PER_ROUND);
}

static backward_form choose_form(const attention_plan *plan)
{
    const attention *problem = plan->problem;
    if (key_pieces(plan) == 0 || row_pieces(plan) == 0) /* then splitting makes no tile twice */
        return SPLIT_HEADS;
    const int64_t sum_bytes = problem->kernels->bytes;
    const bool may_keep_sums = plan->team <= SMALL_TEAM ||
                               problem->rows <= SMALL_DQ_BYTES / sum_bytes / stride_of_sums(problem, problem->depth);
    const double whole = plan->cycles / (double)problem->heads * (double)ceil_div(problem->heads, plan->team);
    const double split = plan->cycles / plan->team * PRODUCTS_IF_SPLIT / PRODUCTS;
    if (may_keep_sums && cycles_in_rounds(plan) < fmin(whole, split))
        return ROUNDS_OF_KEYS;
    if (split < whole)
        return SPLIT_HEADS;
    if (may_keep_sums)
        return WHOLE_HEADS;
    if (dq_can_hold_its_sums(problem))
        return WHOLE_HEADS_IN_DQ;
    const bool sums_are_smaller_than_dq = plan->team * sum_bytes < problem->heads * dtype_bytes(problem->dq.type);
    return sums_are_smaller_than_dq ? WHOLE_HEADS : SPLIT_HEADS;
}

/* What the threads share: the sums of the rounds, if any, and then the measures. */
static dnnb_status allocate_shared(dnnb_stream *stream, backward_plan *pass)
{
    const attention *problem = pass->plan.problem;
    const int64_t sets = pass->form == ROUNDS_OF_KEYS ? max(problem->heads, pass->plan.team) : problem->heads;
    const int64_t stride = pass->form == ROUNDS_OF_KEYS ? stride_of_sums(problem, problem->depth) : 0;
    int64_t rows = 0; /* with the gaps of measures_of_head */
    if (!checked_add(problem->rows, MAX_LANES, &rows) || !checked_multiply(sets, rows, &rows))
        return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    const int64_t row_bytes = stride * problem->kernels->bytes + 3 * (int64_t)sizeof(row_total);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, rows, row_bytes, &workspace));
    pass->round_sums = (plane){workspace, stride};
    row_total *totals = plane_at(problem->kernels, pass->round_sums, rows, 0).data;
    pass->measures = (row_measures){.peaks = totals, .sums = totals + rows, .deltas = totals + 2 * rows};
    return DNNB_OK;
}

static dnnb_status allocate_buffers(dnnb_stream *stream, attention_plan *plan, backward_form form)
{
    const attention *problem = plan->problem;
    const int64_t tile_rows = min(TILE_ROWS, problem->rows);
    const int64_t dq_rows = form == WHOLE_HEADS ? problem->rows : form == SPLIT_HEADS ? plan->task_rows : 0;
    const int64_t second_factor =
        panel_rows(tile_rows) * round_up(max(problem->depth, problem->value_depth), problem->kernels->nr);
    const int64_t elements[MAX_BUFFERS] = {[QUERIES] = max(plan->task_rows, tile_rows) * plan->depth_stride,
                                           [KEYS_TRANSPOSED] = dnnb_attention_block_size(plan, problem->depth),
                                           [KEYS] = dnnb_attention_block_size(plan, problem->depth),
                                           [VALUES] = dnnb_attention_block_size(plan, problem->value_depth),
                                           [SCORES] = tile_rows * plan->score_stride,
                                           [SCORE_GRADIENTS] = tile_rows * plan->score_stride,
                                           [ROUNDED_WEIGHTS] = rounded_size(plan, STRIP),
                                           [ROUNDED_P] = rounded_size(plan, ceil_div(tile_rows, 2)),
                                           [ROUNDED_DS] = rounded_size(plan, ceil_div(tile_rows, 2)),
                                           [SECOND_FACTOR] = problem->for_inputs->pack ? second_factor : 0,
                                           [DOUT] = tile_rows * plan->value_stride,
                                           [OUT] = tile_rows * plan->value_stride,
                                           [DQ] =
                                               problem->dq.data ? dq_rows * stride_of_sums(problem, problem->depth) : 0,
                                           [DROPOUT_FACTORS] = dropout_size(plan),
                                           [CAP_SLOPES] = problem->soft_cap > 0 ? STRIP * plan->score_stride : 0,
                                           [DMASK] = problem->dmask.data ? plan->task_rows * plan->block_keys : 0,
                                           [DK] = plan->block_keys * stride_of_sums(problem, problem->depth),
                                           [DV] = plan->block_keys * stride_of_sums(problem, problem->value_depth)};
    return dnnb_attention_allocate(stream, plan, elements);
}

dnnb_status dnnb_attention_run_backward(dnnb_stream *stream, const attention *problem)
{
    backward_plan pass;
    const attention_plan *plan = &pass.plan;
    dnnb_attention_plan(stream, problem, PRODUCTS, L2_SHARE, &pass.plan);
    pass.form = choose_form(plan);
    TRY(allocate_shared(stream, &pass));
    TRY(allocate_buffers(stream, &pass.plan, pass.form));
    stream->own_kernel = form_names[pass.form];

    if (pass.form == WHOLE_HEADS || pass.form == WHOLE_HEADS_IN_DQ) {
        dnnb_attention_run_tasks(stream, plan, problem->heads, run_head, &pass);
    } else {
        dnnb_attention_run_tasks(stream, plan, problem->heads * row_tasks_per_head(plan), measure_rows, &pass);
        if (pass.form == ROUNDS_OF_KEYS)
            dnnb_attention_run_rounds(stream, plan, pass.measures, pass.round_sums);
        else
            dnnb_attention_run_tasks(stream, plan, problem->heads * (key_pieces(plan) + row_pieces(plan)), run_piece,
                                     &pass);
    }
    if (problem->dsinks)
        dnnb_attention_sum_sinks(plan, pass.measures);
    if (problem->dmask.data)
        dnnb_attention_run_mask(stream, plan, pass.measures);
    return DNNB_OK;
}
