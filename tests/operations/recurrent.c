#include "recurrent.h"

/* A call's inputs and outputs start with the lists, each with a place for MAX_ENTRIES. */
enum { AFTER_WEIGHTS = 2 * MAX_ENTRIES, AFTER_LISTS = LIST_COUNT * MAX_ENTRIES };

static int count_entries(const dnnb_input *in)
{
    int count = 0;
    while (count < MAX_ENTRIES && (in[count].desc || in[MAX_ENTRIES + count].desc))
        count++;
    return count;
}

/* These give NULL for a list with nothing in it. The shared tests put bad arguments in any place that some call has
   used, so one that lies past the count is moved to where the library will see it. */
static const dnnb_input *input_list(const dnnb_input *in, int list, int count, dnnb_input (*room)[MAX_ENTRIES])
{
    const dnnb_input *entries = NULL;
    for (int e = 0; e < MAX_ENTRIES; e++) {
        const dnnb_input given = in[list * MAX_ENTRIES + e];
        if (given.desc || given.data) {
            room[list][e < count ? e : 0] = given;
            entries = room[list];
        }
    }
    return entries;
}

static const dnnb_output *output_list(const dnnb_output *out, int list, int count, dnnb_output (*room)[MAX_ENTRIES])
{
    const dnnb_output *entries = NULL;
    for (int e = 0; e < MAX_ENTRIES; e++) {
        const dnnb_output given = out[list * MAX_ENTRIES + e];
        if (given.desc || given.data) {
            room[list][e < count ? e : 0] = given;
            entries = room[list];
        }
    }
    return entries;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    const int count = count_entries(in);
    const dnnb_input *rest = in + AFTER_LISTS;
    dnnb_input room[LIST_COUNT][MAX_ENTRIES] = {0};
    return dnnb_recurrent_forward(stream, options, count, input_list(in, INPUT_WEIGHTS, count, room),
                                  input_list(in, HIDDEN_WEIGHTS, count, room),
                                  input_list(in, INPUT_BIASES, count, room), input_list(in, HIDDEN_BIASES, count, room),
                                  rest[0], rest[1], rest[2], rest[3], out[0], out[1], out[2], out[3]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    const int count = count_entries(in);
    const dnnb_input *rest = in + AFTER_WEIGHTS;
    dnnb_input weights[LIST_COUNT][MAX_ENTRIES] = {0};
    dnnb_output room[LIST_COUNT][MAX_ENTRIES] = {0};
    return dnnb_recurrent_backward(
        stream, options, count, input_list(in, INPUT_WEIGHTS, count, weights),
        input_list(in, HIDDEN_WEIGHTS, count, weights), rest[0], rest[1], rest[2], rest[3], rest[4], rest[5],
        out[AFTER_LISTS], out[AFTER_LISTS + 1], out[AFTER_LISTS + 2], output_list(out, INPUT_WEIGHTS, count, room),
        output_list(out, HIDDEN_WEIGHTS, count, room), output_list(out, INPUT_BIASES, count, room),
        output_list(out, HIDDEN_BIASES, count, room));
}

/* These two have no expected results yet. */
static test_call forward_arguments(const recurrent_case *c)
{
    test_call call = {.run = run_forward,
                      .options = scratch_copy(&c->problem.options, sizeof c->problem.options),
                      .inputs = {[AFTER_LISTS] = c->x, c->lengths, c->h0, c->c0},
                      .outputs = {c->y, c->h, c->c}};
    memcpy(call.inputs, c->parameters, sizeof c->parameters);
    return call;
}

static test_call backward_arguments(const recurrent_case *c, tensor *saved)
{
    test_call call = {.run = run_backward,
                      .options = scratch_copy(&c->problem.options, sizeof c->problem.options),
                      .inputs = {[AFTER_WEIGHTS] = c->x, c->lengths, saved, c->dy, c->dh, c->dc},
                      .outputs = {[AFTER_LISTS] = c->dx, c->dh0, c->dc0}};
    memcpy(call.inputs, c->parameters, 2 * sizeof c->parameters[0]);
    memcpy(call.outputs, c->gradients, sizeof c->gradients);
    return call;
}

/* Unlike call_run, it needs no saved outputs. */
static dnnb_status run_once(const test_call *call, dnnb_stream *stream)
{
    dnnb_input in[MAX_CALL_INPUTS];
    dnnb_output out[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        in[i] = input_of(call->inputs[i]);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        out[i] = output_of(call->outputs[i]);
    return call->run(stream, call->options, in, out);
}

dnnb_status recurrent_run_forward(dnnb_stream *stream, const recurrent_case *c, tensor *saved)
{
    test_call call = forward_arguments(c);
    call.outputs[3] = saved;
    return run_once(&call, stream);
}

dnnb_status recurrent_run_backward(dnnb_stream *stream, const recurrent_case *c, tensor *saved)
{
    const test_call call = backward_arguments(c, saved);
    return run_once(&call, stream);
}

static bool has_f64(const test_call *call)
{
    return work_type_of(MAX_CALL_INPUTS, (const tensor *const *)call->inputs) == DNNB_F64 ||
           work_type_of(MAX_CALL_OUTPUTS, (const tensor *const *)call->outputs) == DNNB_F64;
}

int64_t recurrent_row(const recurrent_problem *p, int64_t step, int64_t sequence)
{
    if (!p->is_packed)
        return step * p->batch + sequence;
    int64_t earlier = 0;
    for (int64_t s = 0; s < p->batch; s++)
        earlier += length_of(p, s) < step ? length_of(p, s) : step;
    return earlier + sequence;
}

tensor *recurrent_saved(const recurrent_case *c)
{
    const recurrent_problem *p = &c->problem;
    const test_call forward = forward_arguments(c), backward = backward_arguments(c, NULL);
    const dnnb_dtype type = has_f64(&forward) || has_f64(&backward) ? DNNB_F64 : DNNB_F32;
    const tensor_shape shape = SHAPE(entries_of(p), gates_of(p) + 3, recurrent_row(p, p->steps, 0), p->units);
    return tensor_fill(tensor_new("saved", type, shape, PACKED), NAN);
}

test_call recurrent_forward_call(const recurrent_case *c)
{
    test_call call = forward_arguments(c);
    const recurrent_results r = recurrent_reference(c, has_f64(&call) ? DNNB_F64 : DNNB_F32, false);
    call.expected[0] = r.y;
    call.expected[1] = r.h;
    call.expected[2] = r.c;
    return call;
}

test_call recurrent_backward_call(const recurrent_case *c)
{
    tensor *saved = recurrent_saved(c);
    CHECK_OK(recurrent_run_forward(stream_new(DNNB_ROUTE_OWN, 1), c, saved));
    check_gaps(saved);

    const dnnb_recurrent_options *options = &c->problem.options;
    const dnnb_dtype work = saved->type;
    const recurrent_results r = recurrent_reference(c, work, true);
    test_call call = backward_arguments(c, saved);
    for (int i = 0; i < AFTER_LISTS; i++)
        call.expected[i] =
            blend_all(work, r.gradients[i / MAX_ENTRIES][i % MAX_ENTRIES], options->beta_dweights, call.outputs[i]);
    call.expected[AFTER_LISTS] = blend_all(work, r.dx, options->beta_dx, c->dx);
    call.expected[AFTER_LISTS + 1] = blend_all(work, r.dh0, options->beta_dstates, c->dh0);
    call.expected[AFTER_LISTS + 2] = blend_all(work, r.dc0, options->beta_dstates, c->dc0);
    return call;
}

/* How a case's tensors are made. */
typedef struct {
    dnnb_dtype type; /* of packed tensors that are all present; or 0, for random types, layouts and absences */
    bool allows_f64; /* among so many tensors, a mixture would otherwise nearly always compute in f64 */
} recipe;

static tensor *new_tensor(recipe how, const char *name, tensor_shape shape, int layouts)
{
    if (how.type)
        return tensor_new(name, how.type, shape, PACKED);
    const dnnb_dtype type = random_float_type();
    return tensor_new(name, type == DNNB_F64 && !how.allows_f64 ? DNNB_F32 : type, shape, random_layout(layouts));
}

static bool is_present(recipe how)
{
    return how.type || !one_in(4);
}

static tensor *optional_input(recipe how, const char *name, tensor_shape shape)
{
    return is_present(how) ? tensor_fill_uniform(new_tensor(how, name, shape, INPUT_LAYOUTS), -1, 1) : NULL;
}

static tensor *optional_output(recipe how, const char *name, tensor_shape shape, double beta)
{
    if (!is_present(how))
        return NULL;
    tensor *t = new_tensor(how, name, shape, OUTPUT_LAYOUTS);
    return beta == 0 ? tensor_fill(t, NAN) : tensor_fill_uniform(t, -1, 1);
}

static tensor_shape sequence_shape(const recurrent_problem *p, int64_t width)
{
    return p->is_packed ? SHAPE(recurrent_row(p, p->steps, 0), width) : SHAPE(p->steps, p->batch, width);
}

static tensor *sequence_input(recipe how, const char *name, const recurrent_problem *p, int64_t width)
{
    const bool is_padded = p->lengths && !p->is_packed;
    tensor *t = new_tensor(how, name, sequence_shape(p, width), is_padded ? OUTPUT_LAYOUTS : INPUT_LAYOUTS);
    tensor_fill_uniform(t, -1, 1);
    for (int64_t i = 0; is_padded && i < t->count; i++)
        if (i / width / p->batch >= length_of(p, i / width % p->batch))
            tensor_set(t, i, NAN);
    return t;
}

static tensor_shape parameter_shape(const recurrent_problem *p, int list, int entry)
{
    const int64_t width = gates_of(p) * p->units;
    if (list == INPUT_WEIGHTS)
        return SHAPE(width, entry < directions_of(p) ? p->inputs : directions_of(p) * p->units);
    return list == HIDDEN_WEIGHTS ? SHAPE(width, p->units) : SHAPE(width);
}

/* Weights of the usual size keep the gates from saturating. None repeats, as the reference counts on random signs. */
static recurrent_case with_inputs(recurrent_problem p, recipe how)
{
    static const char *const names[] = {"input_weights", "hidden_weights", "input_biases", "hidden_biases"};
    note("cell %d, %d layers, bidirectional %d, packed %d, betas %g %g %g", p.options.cell, p.layers,
         p.options.bidirectional, p.is_packed, p.options.beta_dx, p.options.beta_dstates, p.options.beta_dweights);
    recurrent_case c = {.problem = p};
    if (p.lengths) {
        c.lengths = tensor_new("lengths", one_in(2) ? DNNB_S32 : DNNB_S64, SHAPE(p.batch),
                               how.type ? PACKED : random_layout(OUTPUT_LAYOUTS));
        for (int64_t s = 0; s < p.batch; s++)
            tensor_set(c.lengths, s, (double)p.lengths[s]);
    }
    c.x = sequence_input(how, "x", &p, p.inputs);
    const tensor_shape states = SHAPE(entries_of(&p), p.batch, p.units);
    c.h0 = optional_input(how, "h0", states);
    c.c0 = p.options.cell == DNNB_RECURRENT_LSTM ? optional_input(how, "c0", states) : NULL;
    for (int e = 0; e < entries_of(&p); e++) {
        for (int list = INPUT_WEIGHTS; list <= HIDDEN_WEIGHTS; list++) {
            tensor *weights = new_tensor(how, names[list], parameter_shape(&p, list, e), OUTPUT_LAYOUTS);
            const double bound = 1 / sqrt((double)weights->shape.dims[1]);
            c.parameters[list][e] = tensor_fill_uniform(weights, -bound, bound);
        }
        for (int list = INPUT_BIASES; list <= HIDDEN_BIASES; list++)
            c.parameters[list][e] = optional_input(how, names[list], parameter_shape(&p, list, e));
    }
    return c;
}

static void add_outputs(recurrent_case *c, recipe how)
{
    const recurrent_problem *p = &c->problem;
    const tensor_shape states = SHAPE(entries_of(p), p->batch, p->units);
    c->y = optional_output(how, "y", sequence_shape(p, directions_of(p) * p->units), 0);
    c->h = optional_output(how, "h", states, 0);
    c->c = p->options.cell == DNNB_RECURRENT_LSTM ? optional_output(how, "c", states, 0) : NULL;
}

static void add_gradients(recurrent_case *c, recipe how)
{
    static const char *const names[] = {"dinput_weights", "dhidden_weights", "dinput_biases", "dhidden_biases"};
    const recurrent_problem *p = &c->problem;
    const tensor_shape states = SHAPE(entries_of(p), p->batch, p->units);
    c->dy = is_present(how) ? sequence_input(how, "dy", p, directions_of(p) * p->units) : NULL;
    c->dh = optional_input(how, "dh", states);
    c->dx = optional_output(how, "dx", c->x->shape, p->options.beta_dx);
    c->dh0 = optional_output(how, "dh0", states, p->options.beta_dstates);
    if (p->options.cell == DNNB_RECURRENT_LSTM) {
        c->dc = optional_input(how, "dc", states);
        c->dc0 = optional_output(how, "dc0", states, p->options.beta_dstates);
    }
    for (int list = 0; list < LIST_COUNT; list++)
        for (int e = 0; e < entries_of(p); e++)
            c->gradients[list][e] =
                optional_output(how, names[list], parameter_shape(p, list, e), p->options.beta_dweights);
}

recurrent_case recurrent_plain_case(recurrent_problem p, dnnb_dtype type)
{
    const recipe how = {.type = type};
    recurrent_case c = with_inputs(p, how);
    add_outputs(&c, how);
    add_gradients(&c, how);
    return c;
}

static int64_t weights_in(const recurrent_problem *p)
{
    int64_t count = 0;
    for (int e = 0; e < entries_of(p); e++)
        count += shape_count(parameter_shape(p, INPUT_WEIGHTS, e)) + shape_count(parameter_shape(p, HIDDEN_WEIGHTS, e));
    return count;
}

/* The reference's time goes with the weights times the rows, so wide layers get short stacks and small batches. */
static void choose_large_sizes(recurrent_problem *p)
{
    enum { MOST_WEIGHTS = 40000, MOST_TERMS = 500000 };
    p->units = random_int(17, gates_of(p) == 1 || one_in(8) ? 200 : 90);
    p->inputs = random_log_int(1, 60);
    while (p->layers > 1 && weights_in(p) > MOST_WEIGHTS)
        p->layers--;
    if (weights_in(p) > 2L * MOST_WEIGHTS)
        p->options.bidirectional = 0;
    p->steps = random_int(2, 4);
    p->batch = one_in(5) ? 1 : random_int(2, 20);
    while (p->steps * p->batch * weights_in(p) > MOST_TERMS && (p->steps > 2 || p->batch > 1))
        --*(p->steps > 2 ? &p->steps : &p->batch);
}

static const int64_t *random_lengths(const recurrent_problem *p)
{
    int64_t *lengths = SCRATCH(int64_t, p->batch);
    for (int64_t s = 0; s < p->batch; s++) {
        const int64_t length = one_in(3) ? p->steps : random_int(0, p->steps);
        int64_t place = s;
        for (; p->is_packed && place > 0 && lengths[place - 1] < length; place--)
            lengths[place] = lengths[place - 1];
        lengths[place] = length;
    }
    return lengths;
}

static recurrent_problem random_problem(call_size size)
{
    recurrent_problem p = {.options = DNNB_RECURRENT_OPTIONS_INIT};
    p.options.beta_dx = random_beta();
    p.options.beta_dstates = random_beta();
    p.options.beta_dweights = random_beta();
    p.options.cell = (int32_t)random_int(0, CELL_COUNT - 1);
    p.options.bidirectional = one_in(2);
    p.layers = one_in(2) ? 1 : (int)random_int(2, MAX_ENTRIES / directions_of(&p));
    if (size == LARGE_CALL) {
        choose_large_sizes(&p);
    } else {
        p.units = random_log_int(1, entries_of(&p) > 2 ? 9 : 20);
        p.inputs = random_log_int(1, 12);
        p.steps = one_in(30) ? 0 : random_int(1, 5);
        p.batch = one_in(30) ? 0 : random_log_int(1, 7);
    }
    p.is_packed = one_in(4);
    p.lengths = p.is_packed || one_in(2) ? random_lengths(&p) : NULL;
    return p;
}

static test_call draw_forward(call_size size)
{
    const recipe how = {.allows_f64 = one_in(2)};
    recurrent_case c = with_inputs(random_problem(size), how);
    add_outputs(&c, how);
    return recurrent_forward_call(&c);
}

static test_call draw_backward(call_size size)
{
    const recipe how = {.allows_f64 = one_in(2)};
    recurrent_case c = with_inputs(random_problem(size), how);
    add_gradients(&c, how);
    return recurrent_backward_call(&c);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_recurrent_forward", .draw = draw_forward},
                               {.name = "dnnb_recurrent_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
