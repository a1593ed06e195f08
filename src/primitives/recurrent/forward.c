/* The forward pass. recurrent.h has the outline. */
#include "primitives/recurrent/steps.h"

typedef struct {
    saved_rows rows; /* without a saved tensor, there is no earlier h, and only a GRU's extra, for each sequence */
    plane h[2], c;   /* for each sequence. A step reads one h and writes the other */
    plane biases;    /* the one that the input's product adds, and then the hidden one */
} direction_state;

typedef struct {
    const schedule *rows;
    step_plan plan;
    bool saves;
    direction_state directions[MAX_DIRECTIONS];
    plane staged_x;
    view output; /* of the layer; NULL data if nothing needs it */
} forward_pass;

static void run_turn(const void *context, const turn_share *own)
{
    const forward_pass *pass = context;
    const step_plan *plan = &pass->plan;
    const direction_state *state = &pass->directions[own->direction];
    const int64_t number = own->turn / plan->turns_per_step,
                  step = own->direction ? pass->rows->steps - 1 - number : number;
    const range sequences = having_step(pass->rows, step, own->sequences);
    if (length(sequences) == 0)
        return;
    const int64_t units = pass->rows->problem->units, first = sequences.begin, row = pass->rows->starts[step] + first;
    const plane old_h = part_of(plan, state->h[number % 2], first, 0),
                extra = part_of(plan, state->rows.extra, pass->saves ? row : first, 0);
    const cell_kind kind = cell_at_turn(plan, own->turn);
    const range gates = {kind == CELL_CANDIDATE ? NEW_GATE : 0, kind == CELL_RESET ? NEW_GATE : plan->factor_count};
    const step_rows terms =
        dnnb_prepare_rows(plan, own, kind == CELL_CANDIDATE ? extra : old_h, length(sequences), units);

    for (int64_t i = 0; i < length(own->blocks); i++) {
        const range block = units_of(plan, own, i);
        const cell_block cells = {
            .kind = kind,
            .rows = length(sequences),
            .units = length(block),
            .gate_stride = units,
            .gates = part_of(plan, state->rows.gates, row, block.begin),
            .extra = part_of(plan, extra, 0, block.begin),
            .earlier_h = part_of(plan, state->rows.earlier_h, row, block.begin),
            .extra_bias =
                kind == CELL_GRU ? part_of(plan, state->biases, 1, NEW_GATE * units + block.begin).data : NULL,
            .old_h = part_of(plan, old_h, 0, block.begin),
            .new_h = part_of(plan, state->h[1 - number % 2], first, block.begin),
            .c = part_of(plan, state->c, first, block.begin)};
        for (int64_t gate = gates.begin; gate < gates.end; gate++) {
            const bool stays_apart = kind == CELL_GRU && gate == NEW_GATE;
            dnnb_multiply_step(plan, terms, &plan->factors[own->direction][gate], block,
                               stays_apart ? cells.extra : part_of(plan, cells.gates, 0, gate * units),
                               stays_apart ? 0 : 1);
        }
        pass->rows->kernels->cells->forward(&cells);
        if (kind != CELL_RESET && pass->output.data)
            dnnb_stage_out(pass->rows->kernels, view_matrix(&pass->output, 0),
                           (window){row, own->direction * units + block.begin, cells.rows, cells.units}, cells.new_h, 1,
                           0);
    }
}

static void read_bias(const forward_pass *pass, const dnnb_input *list, int entry, plane to)
{
    view bias;
    dnnb_desc room;
    if (list && list[entry].desc)
        view_rows(&bias, dnnb_in(plain_bias(list[entry].desc, &room), list[entry].data));
    else
        dnnb_view_of_zeros(&bias, pass->rows->kernels->type, 1, 1, to.stride);
    stage_in(pass->rows->kernels, view_matrix(&bias, 0), (window){0, 0, 1, to.stride}, to);
}

/* Both biases go in here, but for the part that a GRU multiplies by r. */
static dnnb_status multiply_inputs(dnnb_stream *stream, const forward_pass *pass, const view *input, int entry,
                                   const direction_state *state)
{
    const recurrent_problem *problem = pass->rows->problem;
    const kernel_table *kernels = pass->rows->kernels;
    const int64_t width = problem->gates * problem->units;
    const plane hidden_bias = plane_at(kernels, state->biases, 1, 0);
    read_bias(pass, problem->input_biases, entry, state->biases);
    read_bias(pass, problem->hidden_biases, entry, hidden_bias);
    const strided_block joined = as_strided_block(
        kernels, state->biases, 1, problem->options.cell == DNNB_RECURRENT_GRU ? NEW_GATE * problem->units : width);
    kernels->store(&joined, hidden_bias, 1, 1);

    epilogue steps = {.activation = NO_ACTIVATION};
    view_plane(&steps.bias, kernels, state->biases, 1, width);
    product sums = {.a = *input};
    view_rows(&sums.b, problem->input_weights[entry]);
    transpose_view(&sums.b);
    view_plane(&sums.c, kernels, state->rows.gates, pass->rows->rows, width);
    product_blend(&sums, 1, 0);
    sums.epilogue = &steps;
    return pass->rows->rows > 0 ? dnnb_run_product(stream, &sums) : DNNB_OK;
}

/* A sequence's last h is in the buffer that its last step wrote. */
static void write_final_states(const forward_pass *pass, int direction, int entry)
{
    const schedule *rows = pass->rows;
    const direction_state *state = &pass->directions[direction];
    for (range ranks = {0, 0}; ranks.end < rows->problem->batch;) {
        for (ranks.begin = ranks.end;
             ranks.end < rows->problem->batch && rows->lengths[ranks.end] == rows->lengths[ranks.begin];)
            ranks.end++;
        const int64_t steps = direction ? rows->steps : rows->lengths[ranks.begin];
        dnnb_write_states(rows, state->h[steps % 2], ranks, rows->problem->h, entry, 0);
    }
    dnnb_write_states(rows, state->c, (range){0, rows->problem->batch}, rows->problem->c, entry, 0);
}

/* Its output may take its input's place, which is used up before the first step. */
static dnnb_status run_layer(dnnb_stream *stream, forward_pass *pass, int layer, view *input)
{
    const schedule *rows = pass->rows;
    const recurrent_problem *problem = rows->problem;
    for (int direction = 0; direction < problem->directions; direction++) {
        const int entry = layer * problem->directions + direction;
        direction_state *state = &pass->directions[direction];
        if (pass->saves)
            state->rows = dnnb_saved_rows(rows, entry);
        TRY(multiply_inputs(stream, pass, input, entry, state));
        dnnb_read_states(rows, problem->h0, entry, state->h[0]);
        dnnb_read_states(rows, problem->h0, entry, state->h[1]);
        dnnb_read_states(rows, problem->c0, entry, state->c);
    }
    const plane output = pass->directions[0].rows.output;
    const bool is_last = (layer + 1) * problem->directions == problem->count;
    if (is_last && (rows->is_in_order || !problem->y.desc))
        view_rows(&pass->output, as_input(problem->y));
    else
        view_plane(&pass->output, rows->kernels, output, rows->rows, output.stride);

    dnnb_begin_layer(stream, &pass->plan, layer);
    dnnb_run_turns(stream, &pass->plan, rows->steps * pass->plan.turns_per_step, run_turn, pass);

    for (int direction = 0; direction < problem->directions; direction++)
        write_final_states(pass, direction, layer * problem->directions + direction);
    if (is_last && problem->y.desc && !rows->is_in_order)
        dnnb_write_steps(rows, output, problem->y, 0);
    if (!is_last)
        *input = pass->output;
    return DNNB_OK;
}

static void place_buffers(forward_pass *pass, arena *room)
{
    const schedule *rows = pass->rows;
    const recurrent_problem *problem = rows->problem;
    const int64_t units = problem->units, state_stride = staggered_stride(rows->kernels, units);
    const bool needs_output = problem->count > problem->directions || !rows->is_in_order;
    const bool is_gru =
        problem->options.cell == DNNB_RECURRENT_GRU || problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST;
    pass->staged_x = take_plane(room, rows->is_in_order ? 0 : rows->rows, problem->inputs);
    for (direction_state *state = pass->directions; state < pass->directions + problem->directions; state++) {
        state->h[0] = take_plane(room, problem->batch, state_stride);
        state->h[1] = take_plane(room, problem->batch, state_stride);
        state->c = take_plane(room, problem->batch, state_stride);
        state->biases = take_plane(room, 2, problem->gates * units);
        if (!pass->saves)
            state->rows = (saved_rows){
                .gates = take_plane(room, rows->rows, staggered_stride(rows->kernels, problem->gates * units))};
        if (!pass->saves && is_gru)
            state->rows.extra = take_plane(room, problem->batch, state_stride);
    }
    if (!pass->saves)
        pass->directions[0].rows.output = take_plane(room, needs_output ? rows->rows : 0, problem->directions * units);
    dnnb_place_step_buffers(&pass->plan, room);
}

dnnb_status dnnb_run_recurrent_forward(dnnb_stream *stream, const recurrent_problem *problem)
{
    schedule rows;
    TRY(dnnb_schedule_steps(stream, problem, &rows));
    if (problem->units == 0)
        return DNNB_OK;
    forward_pass pass = {.rows = &rows, .saves = problem->saved.desc};
    dnnb_plan_steps(stream, &rows, false, &pass.plan);
    arena room = {.kernels = rows.kernels};
    place_buffers(&pass, &room);
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, room.bytes, &workspace));
    place_buffers(&pass, &(arena){.kernels = rows.kernels, .start = workspace});

    view input;
    dnnb_view_steps(&rows, problem->x, pass.staged_x.data, &input);
    for (int layer = 0; layer < problem->count / problem->directions; layer++)
        TRY(run_layer(stream, &pass, layer, &input));
    stream->own_kernel = pass.plan.unit_parts > 1 ? "recurrent_split_units" : "recurrent";
    return DNNB_OK;
}
