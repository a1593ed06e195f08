#include "primitives/recurrent/steps.h"

/* Measured on Zen 5. */
enum {
    /* A product takes so many words of the weights' panels at a time, which stay in L2 for all its rows. */
    BLOCK_WORDS = 512,
    /* Unpacked weights are added so many rows at a time. */
    PASS_TERMS = 16,
    /* With no more rows in all, packing the weights costs more than it saves. */
    MAX_UNPACKED_ROWS = 8,
    CYCLES_PER_MEETING = 3000,
    NEAR_BYTES_PER_CYCLE = 48,
    FAR_BYTES_PER_CYCLE = 20,
    CYCLES_PER_UNIT = 4
};

static int64_t block_count(const step_plan *plan)
{
    return ceil_div(plan->rows->problem->units, UNIT_BLOCK);
}

/* Of a thread that has such shares of one direction's sequences and units. */
static double cycles_per_step(const step_plan *plan, int64_t sequence_parts, int64_t unit_parts)
{
    const recurrent_problem *problem = plan->rows->problem;
    const double units = (double)min(ceil_div(block_count(plan), unit_parts) * UNIT_BLOCK, problem->units);
    const double rows = ceil((double)plan->rows->rows / (double)max(plan->rows->steps, 1) / (double)sequence_parts);
    const double weights = units * (double)problem->units * problem->gates;
    const double bytes = weights * (double)plan->kernel->sums->bytes / (double)plan->kernel->terms_per_word;
    const double reading =
        bytes / (bytes < 0.75 * (double)dnnb_cpu()->l2_bytes ? NEAR_BYTES_PER_CYCLE : FAR_BYTES_PER_CYCLE);
    const double multiplying = rows * weights / plan->kernel->peak_rate;
    return fmax(multiplying, reading) + fmin(multiplying, reading) / 2 + rows * units * CYCLES_PER_UNIT +
           (unit_parts > 1 ? CYCLES_PER_MEETING * plan->turns_per_step : 0);
}

static void share_work(const dnnb_stream *stream, step_plan *plan)
{
    const recurrent_problem *problem = plan->rows->problem;
    double least = cycles_per_step(plan, 1, 1);
    plan->team = dnnb_stream_team(stream, least * (double)plan->rows->steps * problem->directions);
    plan->sequence_parts = plan->unit_parts = 1;
    const int64_t threads = plan->team / problem->directions;
    for (int64_t unit_parts = 1; unit_parts <= min(threads, block_count(plan)); unit_parts++) {
        const int64_t sequence_parts = clamp(threads / unit_parts, 1, max(problem->batch, 1));
        const double cycles = cycles_per_step(plan, sequence_parts, unit_parts);
        if (cycles < least) {
            least = cycles;
            plan->sequence_parts = sequence_parts;
            plan->unit_parts = unit_parts;
        }
    }
}

/* Forward takes dot products with the weights' rows, and backward adds those rows up. */
static bool can_read_in_place(const step_plan *plan, const dnnb_desc *weights)
{
    const bool reads_type = weights->type == plan->rows->kernels->type || converts_terms(plan->kernel, weights->type);
    return reads_type && weights->strides[1] == 1;
}

static void choose_microkernel(step_plan *plan, dnnb_math math)
{
    const recurrent_problem *problem = plan->rows->problem;
    plan->kernel = dnnb_microkernel(problem->needs_f64 ? OPERANDS_F64 : OPERANDS_F32);
    plan->packs = plan->rows->rows > MAX_UNPACKED_ROWS;
    bool may_round = !problem->needs_f64 && math != DNNB_MATH_DEFAULT && dnnb_microkernel(OPERANDS_BF16);
    for (int entry = 0; entry < problem->count; entry++) {
        plan->packs |= !can_read_in_place(plan, problem->hidden_weights[entry].desc);
        may_round &= may_pack_as_bf16(math, problem->hidden_weights[entry].desc->type);
    }
    if (plan->packs && may_round)
        plan->kernel = dnnb_microkernel(OPERANDS_BF16);
}

void dnnb_plan_steps(const dnnb_stream *stream, const schedule *rows, bool is_backward, step_plan *out)
{
    const recurrent_problem *problem = rows->problem;
    const int64_t units = problem->units, all = problem->gates * units;
    out->rows = rows;
    out->is_backward = is_backward;
    out->turns_per_step = problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST ? 2 : 1;
    out->factor_count = is_backward ? out->turns_per_step : problem->gates;
    const int64_t first_terms = out->turns_per_step == 2 ? all - units : all;
    for (int direction = 0; direction < problem->directions; direction++)
        for (int i = 0; i < out->factor_count; i++)
            out->factors[direction][i] =
                is_backward ? (step_factor){.terms = i == 0 ? (range){0, first_terms} : (range){first_terms, all}}
                            : (step_factor){.first_line = i * units, .terms = {0, units}};
    choose_microkernel(out, stream->math);
    share_work(stream, out);
}

static int64_t row_words(const step_plan *plan, int64_t terms)
{
    return staggered_stride(plan->kernel->sums, words_for(plan->kernel, terms));
}

void dnnb_place_step_buffers(step_plan *plan, arena *room)
{
    const recurrent_problem *problem = plan->rows->problem;
    const microkernel *kernel = plan->kernel;
    for (int direction = 0; direction < problem->directions && plan->packs; direction++)
        for (step_factor *each = plan->factors[direction]; each < plan->factors[direction] + plan->factor_count; each++)
            each->packed = take_plane(room, ceil_div(problem->units, kernel->nr),
                                      panel_rows(words_for(kernel, length(each->terms))) * kernel->nr);
    if (kernel->pack)
        plan->words = take_plane(room, plan->team, problem->batch * row_words(plan, length(plan->factors[0][0].terms)));
}

static panels panels_of(const step_plan *plan, const step_factor *factor, int64_t unit)
{
    const microkernel *kernel = plan->kernel;
    return (panels){plane_at(kernel->sums, factor->packed, unit / kernel->nr, 0).data, kernel->nr,
                    factor->packed.stride};
}

static int64_t packing_parts(const step_plan *plan)
{
    return min(plan->sequence_parts * plan->unit_parts, block_count(plan));
}

/* Where threads share the units, each packs those that it will use. */
static void pack_part(const void *context, int64_t task, int thread)
{
    (void)thread;
    const step_plan *plan = context;
    const range blocks = share(block_count(plan), packing_parts(plan), task % packing_parts(plan));
    for (int64_t block = blocks.begin; block < blocks.end; block++)
        for (int i = 0; i < plan->factor_count; i++) {
            const step_factor *factor = &plan->factors[task / packing_parts(plan)][i];
            const range units = piece(plan->rows->problem->units, UNIT_BLOCK, block);
            const operand b = operand_for(plan->kernel, B_OF_OUTER_PRODUCTS, factor->weights);
            dnnb_pack(&b, (range){factor->first_line + units.begin, factor->first_line + units.end}, factor->terms,
                      panels_of(plan, factor, units.begin));
        }
}

void dnnb_begin_layer(const dnnb_stream *stream, step_plan *plan, int layer)
{
    const recurrent_problem *problem = plan->rows->problem;
    for (int direction = 0; direction < problem->directions; direction++) {
        view_rows(&plan->weights[direction], problem->hidden_weights[layer * problem->directions + direction]);
        const matrix weights = view_matrix(&plan->weights[direction], 0);
        for (int i = 0; i < plan->factor_count; i++)
            plan->factors[direction][i].weights = plan->is_backward ? transposed(weights) : weights;
    }
    if (plan->packs)
        dnnb_parallel_for(stream, plan->team, problem->directions * packing_parts(plan), pack_part, plan);
}

typedef struct {
    const step_plan *plan;
    range turns;
    turn_function *run;
    const void *context;
} turn_run;

/* The parts have about equally many rows. */
static int64_t first_sequence(const step_plan *plan, int64_t part)
{
    const schedule *of = plan->rows;
    if (part == plan->sequence_parts)
        return of->problem->batch;
    const int64_t wanted = share(of->rows, plan->sequence_parts, part).begin;
    int64_t rank = 0;
    for (int64_t before = 0; before < wanted && 2 * (wanted - before) >= of->lengths[rank]; rank++)
        before += of->lengths[rank];
    return rank;
}

static void take_turns(const void *context, int64_t task, int thread)
{
    const turn_run *job = context;
    const step_plan *plan = job->plan;
    const int64_t sequence_part = task / plan->unit_parts % plan->sequence_parts;
    turn_share own = {.direction = (int)(task / plan->unit_parts / plan->sequence_parts),
                      .thread = thread,
                      .sequences = {first_sequence(plan, sequence_part), first_sequence(plan, sequence_part + 1)},
                      .blocks = share(block_count(plan), plan->unit_parts, task % plan->unit_parts)};
    for (own.turn = job->turns.begin; own.turn < job->turns.end; own.turn++)
        job->run(job->context, &own);
}

void dnnb_run_turns(const dnnb_stream *stream, const step_plan *plan, int64_t turns, turn_function *run,
                    const void *context)
{
    const int64_t tasks = plan->rows->problem->directions * plan->sequence_parts * plan->unit_parts;
    const int64_t together = plan->unit_parts > 1 ? 1 : turns;
    for (int64_t turn = 0; turn < turns; turn += together)
        dnnb_parallel_for(stream, (int)min(plan->team, tasks), tasks, take_turns,
                          &(turn_run){plan, {turn, turn + together}, run, context});
}

step_rows dnnb_prepare_rows(const step_plan *plan, const turn_share *own, plane from, int64_t rows, int64_t terms)
{
    const microkernel *kernel = plan->kernel;
    if (!kernel->pack)
        return (step_rows){from, rows};
    const strided_block exact = as_strided_block(kernel->sums, from, rows, terms);
    const plane words = {plane_at(kernel->sums, plan->words, own->thread, 0).data, row_words(plan, terms)};
    kernel->pack(&exact, TERMS_ALONG, false, as_panels(kernel->sums, words));
    return (step_rows){words, rows};
}

static void multiply_in_place(const step_plan *plan, step_rows rows, const step_factor *factor, range units, plane sums,
                              double beta)
{
    const microkernel *kernel = plan->kernel;
    const operand weights = operand_for(kernel, plan->is_backward ? B_OF_OUTER_PRODUCTS : A_OF_DOTS, factor->weights);
    const int64_t line = factor->first_line + units.begin, terms = length(factor->terms);
    if (plan->is_backward) {
        dnnb_multiply_in_passes(kernel, (block_shape){rows.rows, length(units), terms}, a_in_rows(kernel, rows.words),
                                dnnb_b_in_place(&weights, line, factor->terms.begin), c_in_rows(sums, 1, beta),
                                PASS_TERMS);
        return;
    }
    const c_block by_unit = {
        .data = sums.data, .row_stride = 1, .column_stride = sums.stride, .alpha = 1, .beta = beta};
    dnnb_multiply_blocks(kernel, (block_shape){length(units), rows.rows, terms}, dnnb_a_in_place(&weights, line, 0),
                         b_in_columns(kernel, rows.words), by_unit, NULL);
}

void dnnb_multiply_step(const step_plan *plan, step_rows rows, const step_factor *factor, range units, plane sums,
                        double beta)
{
    if (!plan->packs) {
        multiply_in_place(plan, rows, factor, units, sums, beta);
        return;
    }
    const microkernel *kernel = plan->kernel;
    const b_block whole = {
        .words = panels_of(plan, factor, units.begin), .type = kernel->b_type, .layout = B_IN_PANELS};
    const int64_t terms = length(factor->terms), block = BLOCK_WORDS * kernel->terms_per_word;
    for (int64_t term = 0; term < terms; term += block) {
        const int64_t word = words_for(kernel, term);
        dnnb_multiply_blocks(kernel, (block_shape){rows.rows, length(units), min(block, terms - term)},
                             a_in_rows(kernel, plane_at(kernel->sums, rows.words, 0, word)),
                             b_from_word(kernel, whole, word), c_in_rows(sums, 1, term == 0 ? beta : 1), NULL);
    }
}
