/* The backward pass. A turn first takes the later step's gradient through the hidden weights, and then its own step's
   through the cells. So a thread needs others' results only from the turn before, and there is one turn more at the
   end. */
#include "frame/elementwise.h"
#include "primitives/recurrent/steps.h"
#include "product/indices.h"

typedef struct {
    saved_rows saved;
    plane dh, dc; /* for each sequence */
    plane da, db; /* for each row. They are one, except in a GRU that resets last */
} direction_state;

typedef struct {
    const schedule *rows;
    step_plan plan;
    direction_state directions[MAX_DIRECTIONS];
    plane doutput; /* of the layer; NULL data if there is none */
    plane dinput;  /* may take its place */
    plane staged_x;
} backward_pass;

/* Some sequences at one step. */
typedef struct {
    int64_t first, row, count;
} step_part;

/* At the step that backward takes after so many others. */
static step_part part_at(const backward_pass *pass, const turn_share *own, int64_t number)
{
    const schedule *rows = pass->rows;
    if (number < 0 || number == rows->steps)
        return (step_part){0};
    const int64_t step = own->direction ? number : rows->steps - 1 - number;
    const range sequences = having_step(rows, step, own->sequences);
    return (step_part){sequences.begin, rows->starts[step] + sequences.begin, length(sequences)};
}

static void run_cells(const backward_pass *pass, const turn_share *own, step_part part, range block)
{
    const step_plan *plan = &pass->plan;
    const direction_state *state = &pass->directions[own->direction];
    const int64_t units = pass->rows->problem->units, unit = block.begin;
    pass->rows->kernels->cells->backward(
        &(cell_block){.kind = cell_at_turn(plan, own->turn),
                      .rows = part.count,
                      .units = length(block),
                      .gate_stride = units,
                      .gates = part_of(plan, state->saved.gates, part.row, unit),
                      .extra = part_of(plan, state->saved.extra, part.row, unit),
                      .earlier_h = part_of(plan, state->saved.earlier_h, part.row, unit),
                      .dy = part_of(plan, pass->doutput, part.row, own->direction * units + unit),
                      .dh = part_of(plan, state->dh, part.first, unit),
                      .dc = part_of(plan, state->dc, part.first, unit),
                      .da = part_of(plan, state->da, part.row, unit),
                      .db = part_of(plan, state->db, part.row, unit)});
}

/* In a reset's turn, the product takes the same step's last gate to the gradient of r * h. */
static void run_turn(const void *context, const turn_share *own)
{
    const backward_pass *pass = context;
    const step_plan *plan = &pass->plan;
    const direction_state *state = &pass->directions[own->direction];
    const bool resets = cell_at_turn(plan, own->turn) == CELL_RESET;
    const int64_t number = own->turn / plan->turns_per_step;
    const step_part now = part_at(pass, own, number), from = resets ? now : part_at(pass, own, number - 1);
    const step_factor *factor = &plan->factors[own->direction][resets];
    step_rows terms = {0};
    if (from.count > 0)
        terms = dnnb_prepare_rows(plan, own, part_of(plan, state->db, from.row, factor->terms.begin), from.count,
                                  length(factor->terms));
    for (int64_t i = 0; i < length(own->blocks); i++) {
        const range block = units_of(plan, own, i);
        if (from.count > 0)
            dnnb_multiply_step(plan, terms, factor, block,
                               resets ? part_of(plan, state->da, now.row, block.begin)
                                      : part_of(plan, state->dh, from.first, block.begin),
                               resets ? 0 : 1);
        if (now.count > 0)
            run_cells(pass, own, now, block);
    }
}

static dnnb_output entry_of(const dnnb_output *list, int entry)
{
    return list ? list[entry] : DNNB_NO_OUTPUT;
}

/* Some gates' rows of a weight's gradient, from those gates' columns of sums and the factor that the weight met. */
static dnnb_status find_dweights(dnnb_stream *stream, const backward_pass *pass, plane sums, range gates,
                                 const view *factor, dnnb_output gradient)
{
    if (!gradient.desc || gradient.desc->elements == 0 || length(gates) == 0)
        return DNNB_OK;
    const int64_t units = pass->rows->problem->units;
    product job = {.b = *factor};
    view_plane(&job.a, pass->rows->kernels, part_of(&pass->plan, sums, 0, gates.begin * units), pass->rows->rows,
               length(gates) * units);
    transpose_view(&job.a);
    view_rows(&job.c, as_input(gradient));
    job.c.data = matrix_at(view_matrix(&job.c, 0), gates.begin * units, 0);
    nest_init_single(&job.c.rows, length(gates) * units, nest_stride(&job.c.rows));
    product_blend(&job, 1, pass->rows->problem->options.beta_dweights);
    return dnnb_run_product(stream, &job);
}

static dnnb_status find_dbias(dnnb_stream *stream, const backward_pass *pass, plane sums, dnnb_output gradient)
{
    if (!gradient.desc)
        return DNNB_OK;
    dnnb_desc by_row, room;
    gradient.desc = plain_bias(gradient.desc, &room);
    TRY(dnnb_describe(&by_row, pass->rows->kernels->type, 2, (int64_t[]){pass->rows->rows, gradient.desc->dims[0]},
                      (int64_t[]){sums.stride, 1}));
    return dnnb_run_sum(stream, dnnb_in(&by_row, sums.data), gradient, 1, pass->rows->problem->options.beta_dweights);
}

static dnnb_status find_parameter_gradients(dnnb_stream *stream, const backward_pass *pass,
                                            const direction_state *state, const view *input, int entry)
{
    const recurrent_problem *problem = pass->rows->problem;
    const int gates = problem->gates,
              gates_on_h = problem->options.cell == DNNB_RECURRENT_GRU_RESET_FIRST ? NEW_GATE : gates;
    view earlier_h, reset_h;
    view_plane(&earlier_h, pass->rows->kernels, state->saved.earlier_h, pass->rows->rows, problem->units);
    view_plane(&reset_h, pass->rows->kernels, state->saved.extra, pass->rows->rows, problem->units);
    TRY(find_dweights(stream, pass, state->da, (range){0, gates}, input, entry_of(problem->dinput_weights, entry)));
    TRY(find_dweights(stream, pass, state->db, (range){0, gates_on_h}, &earlier_h,
                      entry_of(problem->dhidden_weights, entry)));
    TRY(find_dweights(stream, pass, state->db, (range){gates_on_h, gates}, &reset_h,
                      entry_of(problem->dhidden_weights, entry)));
    TRY(find_dbias(stream, pass, state->da, entry_of(problem->dinput_biases, entry)));
    return find_dbias(stream, pass, state->db, entry_of(problem->dhidden_biases, entry));
}

static dnnb_status add_to_dinput(dnnb_stream *stream, const backward_pass *pass, int direction, int entry,
                                 const view *to, double beta)
{
    const recurrent_problem *problem = pass->rows->problem;
    if (to->rows.size == 0 || to->columns.size == 0)
        return DNNB_OK;
    product job = {.c = *to};
    view_plane(&job.a, pass->rows->kernels, pass->directions[direction].da, pass->rows->rows,
               problem->gates * problem->units);
    view_rows(&job.b, problem->input_weights[entry]);
    product_blend(&job, 1, direction == 0 ? beta : 1);
    return dnnb_run_product(stream, &job);
}

/* Two directions' terms must be added before they are rounded. */
static bool writes_dx_directly(const backward_pass *pass)
{
    const recurrent_problem *problem = pass->rows->problem;
    return pass->rows->is_in_order && (problem->directions == 1 || problem->dx.desc->type == pass->rows->kernels->type);
}

static dnnb_status find_dinput(dnnb_stream *stream, backward_pass *pass, int layer, int64_t inputs)
{
    const recurrent_problem *problem = pass->rows->problem;
    const bool is_dx = layer == 0 && writes_dx_directly(pass);
    pass->doutput = (plane){pass->dinput.data, inputs};
    view to;
    if (is_dx)
        view_rows(&to, as_input(problem->dx));
    else
        view_plane(&to, pass->rows->kernels, pass->doutput, pass->rows->rows, inputs);
    for (int direction = 0; direction < problem->directions; direction++)
        TRY(add_to_dinput(stream, pass, direction, layer * problem->directions + direction, &to,
                          is_dx ? problem->options.beta_dx : 0));
    if (layer == 0 && !is_dx)
        dnnb_write_steps(pass->rows, pass->doutput, problem->dx, problem->options.beta_dx);
    return DNNB_OK;
}

static dnnb_status run_layer(dnnb_stream *stream, backward_pass *pass, int layer)
{
    const schedule *rows = pass->rows;
    const recurrent_problem *problem = rows->problem;
    const int first_entry = layer * problem->directions;
    for (int direction = 0; direction < problem->directions; direction++) {
        direction_state *state = &pass->directions[direction];
        state->saved = dnnb_saved_rows(rows, first_entry + direction);
        dnnb_read_states(rows, problem->dh, first_entry + direction, state->dh);
        dnnb_read_states(rows, problem->dc, first_entry + direction, state->dc);
    }
    dnnb_begin_layer(stream, &pass->plan, layer);
    dnnb_run_turns(stream, &pass->plan, rows->steps * pass->plan.turns_per_step + (problem->dh0.desc != NULL), run_turn,
                   pass);

    view input;
    if (layer == 0)
        dnnb_view_steps(rows, problem->x, pass->staged_x.data, &input);
    else
        view_plane(&input, rows->kernels, dnnb_saved_rows(rows, first_entry - 1).output, rows->rows,
                   problem->directions * problem->units);
    for (int direction = 0; direction < problem->directions; direction++) {
        const direction_state *state = &pass->directions[direction];
        const range all = {0, problem->batch};
        dnnb_write_states(rows, state->dh, all, problem->dh0, first_entry + direction, problem->options.beta_dstates);
        dnnb_write_states(rows, state->dc, all, problem->dc0, first_entry + direction, problem->options.beta_dstates);
        TRY(find_parameter_gradients(stream, pass, state, &input, first_entry + direction));
    }
    return layer > 0 || problem->dx.desc ? find_dinput(stream, pass, layer, input.columns.size) : DNNB_OK;
}

static void place_buffers(backward_pass *pass, arena *room)
{
    const schedule *rows = pass->rows;
    const recurrent_problem *problem = rows->problem;
    const int64_t state_stride = staggered_stride(rows->kernels, problem->units),
                  gate_stride = staggered_stride(rows->kernels, problem->gates * problem->units);
    pass->staged_x = take_plane(room, rows->is_in_order ? 0 : rows->rows, problem->inputs);
    pass->dinput = take_plane(room, rows->rows, max(problem->inputs, problem->directions * problem->units));
    for (direction_state *state = pass->directions; state < pass->directions + problem->directions; state++) {
        state->dh = take_plane(room, problem->batch, state_stride);
        state->dc = take_plane(room, problem->batch, state_stride);
        state->da = take_plane(room, rows->rows, gate_stride);
        state->db = problem->options.cell == DNNB_RECURRENT_GRU ? take_plane(room, rows->rows, gate_stride) : state->da;
    }
    dnnb_place_step_buffers(&pass->plan, room);
}

dnnb_status dnnb_run_recurrent_backward(dnnb_stream *stream, const recurrent_problem *problem)
{
    schedule rows;
    TRY(dnnb_schedule_steps(stream, problem, &rows));
    if (problem->units == 0)
        return dnnb_run_fill(stream, problem->dx, 0, problem->options.beta_dx);
    backward_pass pass = {.rows = &rows};
    dnnb_plan_steps(stream, &rows, true, &pass.plan);
    arena room = {.kernels = rows.kernels};
    place_buffers(&pass, &room);
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, room.bytes, &workspace));
    place_buffers(&pass, &(arena){.kernels = rows.kernels, .start = workspace});

    if (problem->dy.desc)
        pass.doutput = dnnb_read_steps(&rows, problem->dy, pass.dinput.data);
    for (int layer = problem->count / problem->directions - 1; layer >= 0; layer--)
        TRY(run_layer(stream, &pass, layer));
    stream->own_kernel = pass.plan.unit_parts > 1 ? "recurrent_backward_split_units" : "recurrent_backward";
    return DNNB_OK;
}
