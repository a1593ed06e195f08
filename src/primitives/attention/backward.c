/* The tasks of the backward pass. backward.h has the formulas and the loops.

   Each sum belongs to one task, which adds its terms in a fixed order. So a task is either a whole head, or, when there
   are too few heads for the team, some keys' dk and dv or some rows' dq. The second way makes each tile twice.

   A whole head needs sums for all of its dq. Where a set for each thread would be large, they are kept in dq itself, or
   failing that the heads are split. Every way gives the same bits. */
#include "primitives/attention/backward.h"

#include <string.h>

/* The products that each tile costs: s, dp, dq, dk and dv, and in a split pass the first two again. */
enum { PRODUCTS = 5, PRODUCTS_IF_SPLIT = 7 };
/* One packing of a block's k and v takes an eighth of L2, which must hold its dk and dv too. */
enum { L2_SHARE = 8 };

/* Sums of dq are always worth their memory up to this size, which is about that of a thread's other buffers, and on a
   team this small, which hardly multiplies them. */
enum { SMALL_DQ_BYTES = 1 << 20, SMALL_TEAM = 2 };

typedef enum { WHOLE_HEADS, WHOLE_HEADS_IN_DQ, SPLIT_HEADS } backward_form;

static const char *const form_names[] = {[WHOLE_HEADS] = "attention_backward",
                                         [WHOLE_HEADS_IN_DQ] = "attention_backward_in_dq",
                                         [SPLIT_HEADS] = "attention_backward_split"};

typedef struct {
    attention_plan plan;
    backward_form form;
    row_measures measures; /* of every row of every head */
} backward_plan;

static void measure_rows(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    const worker self = dnnb_attention_worker(&pass->plan, thread, task % problem->heads);
    const range rows = piece(problem->rows, pass->plan.task_rows, task / problem->heads);
    dnnb_attention_measure_rows(&self, rows, measures_from(pass->measures, self.head * problem->rows + rows.begin));
}

/* Some of a head, and which of its gradients to sum. The range along which a gradient is summed must be whole. */
typedef struct {
    range rows, keys;
    bool sums_dq, sums_dk_and_dv;
} head_part;

/* Zeroed sums for some rows of a gradient, or NULL data if it is absent. */
static plane start_sums(const worker *self, const view *gradient, range rows, int buffer)
{
    if (!gradient->data)
        return (plane){0};
    const plane sums = buffer_of(self, buffer, gradient->columns.size);
    memset(sums.data, 0, (size_t)(length(rows) * sums.stride * self->problem->kernels->bytes));
    return sums;
}

static void write_back_sums(const worker *self, plane sums, const view *gradient, range rows, double beta)
{
    if (sums.data)
        dnnb_stage_out(self->problem->kernels, view_matrix(gradient, self->head),
                       (window){rows.begin, 0, length(rows), gradient->columns.size}, sums, 1, beta);
}

/* The heads are laid out alike, so the first stands for them all. */
static bool dq_can_hold_its_sums(const attention *problem)
{
    const window whole = {0, 0, problem->rows, problem->depth};
    plane sums;
    return problem->beta_dq == 0 && stage_borrow(problem->kernels, view_matrix(&problem->dq, 0), whole, &sums);
}

static plane start_sums_in_dq(const worker *self)
{
    const attention *problem = self->problem;
    const matrix dq = view_matrix(&problem->dq, self->head);
    const plane sums = {matrix_at(dq, 0, 0), nest_stride(dq.rows)};
    for (int64_t row = 0; row < problem->rows; row++)
        memset(plane_at(problem->kernels, sums, row, 0).data, 0, (size_t)(problem->depth * problem->kernels->bytes));
    return sums;
}

static plane start_dq(const backward_plan *pass, const worker *self, range rows)
{
    const view *dq = &self->problem->dq;
    return dq->data && pass->form == WHOLE_HEADS_IN_DQ ? start_sums_in_dq(self) : start_sums(self, dq, rows, DQ);
}

static void start_dk_and_dv(key_block *block)
{
    block->dk = start_sums(&block->self, &block->self.problem->dk, block->keys, DK);
    block->dv = start_sums(&block->self, &block->self.problem->dv, block->keys, DV);
}

/* Writes a block's dk and dv, and adds to its dq. */
static void finish_keys(key_block block)
{
    const attention *problem = block.self.problem;
    start_dk_and_dv(&block);
    dnnb_attention_add_block(&block);
    /* Whatever leaks into dv, from p or dout, is in ds too. */
    const plane witness = block.dk.data ? block.dk : block.dv;
    if (dnnb_attention_may_have_leaked(problem, witness, length(block.keys), witness.stride)) {
        block.self.is_strict = true;
        block.dq = (plane){0};
        start_dk_and_dv(&block);
        dnnb_attention_add_block(&block);
    }
    write_back_sums(&block.self, block.dk, &problem->dk, block.keys, problem->beta_dk);
    write_back_sums(&block.self, block.dv, &problem->dv, block.keys, problem->beta_dv);
}

/* Keys that no row sees matter only to dk and dv, which get zeros there. */
static void run_blocks(key_block block, range keys, bool sums_dk_and_dv)
{
    const int64_t block_keys = block.self.plan->block_keys;
    if (!sums_dk_and_dv)
        keys = dnnb_attention_blocks_in_reach(&block.self, block.rows, keys);
    for (int64_t key = keys.begin; key < keys.end; key += block_keys) {
        block.keys = (range){key, min(key + block_keys, keys.end)};
        if (sums_dk_and_dv)
            finish_keys(block);
        else
            dnnb_attention_add_block(&block);
    }
}

static void run_part(const backward_plan *pass, worker self, head_part part)
{
    const attention *problem = self.problem;
    key_block block = {.self = self,
                       .measures = measures_from(pass->measures, self.head * problem->rows),
                       .rows = part.rows,
                       .dq = part.sums_dq ? start_dq(pass, &self, part.rows) : (plane){0}};
    run_blocks(block, part.keys, part.sums_dk_and_dv);
    if (dnnb_attention_may_have_leaked(problem, block.dq, length(part.rows), problem->depth)) {
        block.self.is_strict = true;
        block.dq = start_dq(pass, &self, part.rows);
        run_blocks(block, part.keys, false);
    }
    if (pass->form != WHOLE_HEADS_IN_DQ)
        write_back_sums(&self, block.dq, &problem->dq, part.rows, problem->beta_dq);
}

static void run_head(const void *context, int64_t head, int thread)
{
    const backward_plan *pass = context;
    const attention *problem = pass->plan.problem;
    const head_part whole = {
        .rows = {0, problem->rows}, .keys = {0, problem->keys}, .sums_dq = true, .sums_dk_and_dv = true};
    run_part(pass, dnnb_attention_worker(&pass->plan, thread, head), whole);
}

static int64_t key_pieces(const attention_plan *plan)
{
    return plan->problem->dk.data || plan->problem->dv.data ? ceil_div(plan->problem->keys, plan->block_keys) : 0;
}

static int64_t row_pieces(const attention_plan *plan)
{
    return plan->problem->dq.data ? ceil_div(plan->problem->rows, plan->task_rows) : 0;
}

/* Each head has its pieces of keys, and then its pieces of rows. Under the causal rule the first keys and the last rows
   have the most work, so they go first. */
static void run_piece(const void *context, int64_t task, int thread)
{
    const backward_plan *pass = context;
    const attention_plan *plan = &pass->plan;
    const attention *problem = plan->problem;
    const int64_t number = task / problem->heads;
    head_part part = {.rows = {0, problem->rows}, .keys = {0, problem->keys}};
    if (number < key_pieces(plan)) {
        part.keys = piece(problem->keys, plan->block_keys, number);
        part.sums_dk_and_dv = true;
    } else {
        const int64_t from_the_end = number - key_pieces(plan);
        part.rows = piece(problem->rows, plan->task_rows, row_pieces(plan) - 1 - from_the_end);
        part.sums_dq = true;
    }
    run_part(pass, dnnb_attention_worker(plan, thread, task % problem->heads), part);
}

/* Splitting is free if only one side has gradients. Otherwise it pays when it costs less than the threads that whole
   heads would leave idle. */
static bool should_split(const attention_plan *plan)
{
    const int64_t heads = plan->problem->heads;
    if (key_pieces(plan) == 0 || row_pieces(plan) == 0)
        return true;
    return (double)heads * PRODUCTS_IF_SPLIT < (double)round_up(heads, plan->team) * PRODUCTS;
}

static backward_form choose_form(const attention_plan *plan)
{
    const attention *problem = plan->problem;
    if (should_split(plan))
        return SPLIT_HEADS;
    const int64_t sum_bytes = problem->kernels->bytes;
    if (plan->team <= SMALL_TEAM || problem->rows * problem->depth <= SMALL_DQ_BYTES / sum_bytes)
        return WHOLE_HEADS;
    if (dq_can_hold_its_sums(problem))
        return WHOLE_HEADS_IN_DQ;
    const bool sums_are_smaller_than_dq = plan->team * sum_bytes < problem->heads * dtype_bytes(problem->dq.type);
    return sums_are_smaller_than_dq ? WHOLE_HEADS : SPLIT_HEADS;
}

static dnnb_status allocate_measures(dnnb_stream *stream, backward_plan *pass)
{
    const attention *problem = pass->plan.problem;
    int64_t rows = 0; /* with room for the kernels to read a vector past the last */
    if (!checked_multiply(problem->heads, problem->rows, &rows) || !checked_add(rows, MAX_TILE_ROWS, &rows))
        return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, rows, 3 * sizeof(row_total), &workspace));
    row_total *totals = workspace;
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
                                           [DQ] = problem->dq.data ? dq_rows * problem->depth : 0,
                                           [DROPOUT_FACTORS] = dropout_size(plan),
                                           [DMASK] = problem->dmask.data ? plan->task_rows * plan->block_keys : 0,
                                           [DK] = plan->block_keys * problem->depth,
                                           [DV] = plan->block_keys * problem->value_depth};
    return dnnb_attention_allocate(stream, plan, elements);
}

dnnb_status dnnb_attention_run_backward(dnnb_stream *stream, const attention *problem)
{
    backward_plan pass;
    const attention_plan *plan = &pass.plan;
    dnnb_attention_plan(stream, problem, PRODUCTS, L2_SHARE, &pass.plan);
    pass.form = choose_form(plan);
    TRY(allocate_measures(stream, &pass));
    TRY(allocate_buffers(stream, &pass.plan, pass.form));
    stream->own_kernel = form_names[pass.form];

    dnnb_parallel_for(stream, plan->team, problem->heads * ceil_div(problem->rows, plan->task_rows), measure_rows,
                      &pass);
    if (pass.form == SPLIT_HEADS)
        dnnb_parallel_for(stream, plan->team, problem->heads * (key_pieces(plan) + row_pieces(plan)), run_piece, &pass);
    else
        dnnb_parallel_for(stream, plan->team, problem->heads, run_head, &pass);
    if (problem->dmask.data)
        dnnb_attention_run_mask(stream, plan, pass.measures);
    return DNNB_OK;
}
