/* LSTM and GRU layers with biases and initial states, as wide as their inputs: forward plus backward, and inference. */
#include <inttypes.h>
#include <math.h>

#include "operands/recurrent.h"
#include "peers/onednn.h"

enum { LSTM = 1, GRU = 2, F32_TRAINING = 4, BF16_TRAINING = 8, INFERENCE = 16 };

typedef struct {
    int64_t batch, units, steps;
    int layers, directions;
} stack_shape;

/* The largest have few steps, so that a call stays within about 30 ms on two cores. */
static const stack_shape shapes[] = {{1, 64, 32, 1, 1},   {8, 64, 32, 1, 1},   {64, 64, 32, 1, 1},  {1, 256, 32, 1, 1},
                                     {8, 256, 32, 1, 1},  {64, 256, 24, 1, 1}, {1, 1024, 16, 1, 1}, {8, 1024, 8, 1, 1},
                                     {64, 1024, 2, 1, 1}, {8, 128, 32, 2, 2}};

/* The stack as dnnb's calls take it. */
typedef struct {
    const recurrent_stack *stack;
    tensor saved;
    dnnb_input input_weights[MAX_CELLS], hidden_weights[MAX_CELLS], input_biases[MAX_CELLS], hidden_biases[MAX_CELLS];
    dnnb_output dinput_weights[MAX_CELLS], dhidden_weights[MAX_CELLS];
    dnnb_output dinput_biases[MAX_CELLS], dhidden_biases[MAX_CELLS];
} stack_call;

static void run_stack(const contender *self)
{
    const stack_call *call = self->state;
    const recurrent_stack *t = call->stack;
    const int count = t->layers * t->directions;
    dnnb_recurrent_options options = DNNB_RECURRENT_OPTIONS_INIT;
    options.cell = t->is_lstm ? DNNB_RECURRENT_LSTM : DNNB_RECURRENT_GRU;
    options.bidirectional = t->directions == 2;
    must(dnnb_recurrent_forward(self->stream, &options, count, call->input_weights, call->hidden_weights,
                                call->input_biases, call->hidden_biases, as_input(t->x), DNNB_NO_INPUT, as_input(t->h0),
                                as_input(t->c0), as_output(t->y), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT,
                                as_output(call->saved)));
    if (t->trains)
        must(dnnb_recurrent_backward(
            self->stream, &options, count, call->input_weights, call->hidden_weights, as_input(t->x), DNNB_NO_INPUT,
            as_input(call->saved), as_input(t->dy), DNNB_NO_INPUT, DNNB_NO_INPUT, as_output(t->dx), as_output(t->dh0),
            as_output(t->dc0), call->dinput_weights, call->dhidden_weights, call->dinput_biases, call->dhidden_biases));
}

static void add_dnnb_stack(const recurrent_stack *t, stack_shape s)
{
    const int count = t->layers * t->directions;
    stack_call *call = scoped_alloc(sizeof *call);
    call->stack = t;
    if (t->trains)
        call->saved = tensor_zeros(DNNB_F32, SHAPE(count, t->gates + 3, s.steps * s.batch, s.units), NULL);
    for (int i = 0; i < count; i++) {
        call->input_weights[i] = as_input(t->parameters[i].input_weights);
        call->hidden_weights[i] = as_input(t->parameters[i].hidden_weights);
        call->input_biases[i] = as_input(t->parameters[i].input_bias);
        call->hidden_biases[i] = as_input(t->parameters[i].hidden_bias);
        call->dinput_weights[i] = as_output(t->gradients[i].input_weights);
        call->dhidden_weights[i] = as_output(t->gradients[i].hidden_weights);
        call->dinput_biases[i] = as_output(t->gradients[i].input_bias);
        call->dhidden_biases[i] = as_output(t->gradients[i].hidden_bias);
    }
    contender *added = case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, run_stack, call);
    if (dnnb_desc_type(t->x.desc) == DNNB_BF16) /* both peers round h likewise */
        with_math(DNNB_MATH_BF16, added);
}

/* Within 1 / sqrt(units), as PyTorch starts them. Larger weights would amplify rounding errors from step to step. */
static tensor new_parameter(dnnb_dtype type, int64_t units, int rank, const int64_t *dims)
{
    dnnb_copy_options options = DNNB_COPY_OPTIONS_INIT;
    options.alpha = 1 / sqrt((double)units);
    const tensor scaled = tensor_zeros(type, rank, dims, NULL);
    must(dnnb_copy(NULL, &options, as_input(tensor_f32(rank, dims)), as_output(scaled)));
    return scaled;
}

static recurrent_stack new_stack(bool is_lstm, dnnb_dtype type, stack_shape s, bool trains)
{
    recurrent_stack t = {
        .is_lstm = is_lstm, .trains = trains, .layers = s.layers, .directions = s.directions, .gates = is_lstm ? 4 : 3};
    const int count = s.layers * s.directions;
    t.x = tensor_strided(type, SHAPE(s.steps, s.batch, s.units), NULL);
    t.y = tensor_strided(type, SHAPE(s.steps, s.batch, s.directions * s.units), NULL);
    t.h0 = tensor_strided(type, SHAPE(count, s.batch, s.units), NULL);
    if (is_lstm)
        t.c0 = tensor_like(t.h0);
    for (int i = 0; i < count; i++) {
        const int64_t rows = t.gates * s.units, inputs = tensor_dim(i < s.directions ? t.x : t.y, -1);
        const cell_parameters p = {
            new_parameter(type, s.units, SHAPE(rows, inputs)), new_parameter(type, s.units, SHAPE(rows, s.units)),
            new_parameter(type, s.units, SHAPE(rows)), new_parameter(type, s.units, SHAPE(rows))};
        t.parameters[i] = p;
        if (trains)
            t.gradients[i] = (cell_parameters){tensor_like(p.input_weights), tensor_like(p.hidden_weights),
                                               tensor_like(p.input_bias), tensor_like(p.hidden_bias)};
    }
    if (trains) {
        t.dx = tensor_like(t.x);
        t.dy = tensor_like(t.y);
        t.dh0 = tensor_like(t.h0);
        if (is_lstm)
            t.dc0 = tensor_like(t.c0);
    }
    return t;
}

static double forward_flops(const recurrent_stack *t, stack_shape s)
{
    int64_t weights = 0;
    for (int i = 0; i < t->layers * t->directions; i++)
        weights += dnnb_desc_elements(t->parameters[i].input_weights.desc) +
                   dnnb_desc_elements(t->parameters[i].hidden_weights.desc);
    return 2 * (double)(weights * s.steps * s.batch);
}

static void compete(bool is_lstm, dnnb_dtype type, stack_shape s, bool trains)
{
    if (!case_begin("recurrent/%s/%s%s-batch%" PRId64 "-units%" PRId64 "-steps%" PRId64 "%s", dnnb_dtype_name(type),
                    is_lstm ? "lstm" : "gru", s.layers > 1 ? "-stack" : "", s.batch, s.units, s.steps,
                    trains ? "" : "/y"))
        return;
    const recurrent_stack t = new_stack(is_lstm, type, s, trains);
    const double flops = forward_flops(&t, s) * (trains ? 3 : 1);
    case_flops(flops);
    case_tag(is_lstm ? LSTM : GRU);
    case_tag(!trains ? INFERENCE : type == DNNB_BF16 ? BF16_TRAINING : F32_TRAINING);
    const int64_t terms = s.steps * (s.batch + t.gates * s.units);
    case_result(t.y, terms);
    if (trains) {
        case_result(t.dx, terms);
        case_result(t.gradients[0].input_weights, terms);
        case_result(t.gradients[s.layers * s.directions - 1].hidden_weights, terms);
    }
    if (type == DNNB_BF16) /* the peers keep their states and gates in bf16 */
        case_rounds_to_bf16();
    add_dnnb_stack(&t, s);
    add_onednn_recurrent(&t);
    if (WITH_PYTORCH)
        add_pytorch_recurrent(&t);
    case_add_peak(flops);
    case_run();
}

static void run_cell(bool is_lstm)
{
    for (size_t i = 0; i < COUNT(shapes); i++)
        compete(is_lstm, DNNB_F32, shapes[i], true);
    if (cpu_computes(DNNB_BF16))
        compete(is_lstm, DNNB_BF16, (stack_shape){32, 256, 16, 1, 1}, true);
    compete(is_lstm, DNNB_F32, (stack_shape){1, 256, 32, 1, 1}, false);
    compete(is_lstm, DNNB_F32, (stack_shape){32, 256, 32, 1, 1}, false);
}

static void run_cases(void)
{
    run_cell(true);
    run_cell(false);
}

static const summary summaries[] = {
    {"f32 LSTM, against the faster peer", LSTM | F32_TRAINING, {"onednn", "pytorch"}},
    {"f32 LSTM, against raw oneDNN", LSTM | F32_TRAINING, {"onednn"}},
    {"f32 GRU, against the faster peer", GRU | F32_TRAINING, {"onednn", "pytorch"}},
    {"f32 GRU, against raw oneDNN", GRU | F32_TRAINING, {"onednn"}},
    {"bf16 LSTM and GRU, against the faster peer", BF16_TRAINING, {"onednn", "pytorch"}},
    {"bf16 LSTM and GRU, against raw oneDNN", BF16_TRAINING, {"onednn"}},
    {"LSTM and GRU inference, against the faster peer", INFERENCE, {"onednn", "pytorch"}},
    {"LSTM and GRU inference, against raw oneDNN", INFERENCE, {"onednn"}},
};

REGISTER_GROUP(.name = "recurrent", .position = 86, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
