/* Recurrent layers, which are composite operators. The variant is a dnnb_recurrent_cell.

   A stack has more tensors than a call has room for, so the part in Python runs the library. It may draw dropout's
   masks, after which it is too late to decline, so every check is made here. */
#include "aten/kernel.h"

static const struct {
    const char *name;
    int64_t gates;
} cells[] = {[DNNB_RECURRENT_LSTM] = {"lstm", 4},
             [DNNB_RECURRENT_GRU] = {"gru", 3},
             [DNNB_RECURRENT_TANH] = {"tanh", 1},
             [DNNB_RECURRENT_RELU] = {"relu", 1}};

typedef struct {
    const tensor *x, *lengths, *h0, *c0;
    PyObject *parameters; /* for each layer and direction, the two weights and then any biases */
    int64_t layers, directions, steps;
    double dropout; /* 0 if no mask is drawn */
    bool has_biases, is_batch_first;
} stack;

static void read_states(aten_call *call, stack *job)
{
    if (call->variant != DNNB_RECURRENT_LSTM) {
        job->h0 = next_tensor(call);
        job->c0 = import_tensor(call, NULL);
        return;
    }
    PyObject *states = next_object(call);
    const bool is_pair = states && PyList_Check(states) && PyList_Size(states) == 2;
    if (!is_pair)
        decline(call, WRONG_SHAPES);
    job->h0 = import_tensor(call, is_pair ? PyList_GetItem(states, 0) : NULL);
    job->c0 = import_tensor(call, is_pair ? PyList_GetItem(states, 1) : NULL);
}

/* Reads the arguments that both overloads have after the input. */
static void read_stack(aten_call *call, stack *job)
{
    read_states(call, job);
    job->parameters = next_object(call);
    job->has_biases = next_integer(call, false);
    job->layers = next_integer(call, 0);
    const double dropout = next_real(call, 0);
    const bool is_training = next_integer(call, false);
    job->dropout = is_training && job->layers > 1 ? dropout : 0;
    job->directions = next_integer(call, false) ? 2 : 1;
}

static void check_states(aten_call *call, const stack *job, int64_t batch)
{
    const shape *states = &job->h0->shape;
    check_floating(call, job->x);
    check_type(call, job->h0, job->x->type);
    check_type(call, job->c0, job->x->type);
    if (job->x->elements == 0 || job->h0->elements == 0)
        decline(call, NO_ELEMENTS);
    else if (job->c0->object && !is_same_shape(&job->c0->shape, states))
        decline(call, "projections, or states of two shapes");
    else if (states->rank != 3 || states->dims[0] % job->directions != 0 ||
             states->dims[0] / job->directions != job->layers || states->dims[1] != batch)
        decline(call, WRONG_SHAPES);
}

/* Returns whether any of them needs a gradient. */
static bool check_weights(aten_call *call, const stack *job)
{
    const int64_t each = job->has_biases ? 4 : 2, count = job->h0->shape.dims[0], units = job->h0->shape.dims[2];
    if (!job->parameters || !PyList_Check(job->parameters) || PyList_Size(job->parameters) / each != count ||
        PyList_Size(job->parameters) % each != 0 || units > INT32_MAX)
        decline(call, WRONG_SHAPES);
    const int kept = call->tensor_count;
    bool is_recorded = false;
    for (int64_t i = 0; !call->has_stopped && i < count * each; i++) {
        const bool is_first_layer = i / each < job->directions;
        const int64_t inputs = is_first_layer ? job->x->shape.dims[job->x->shape.rank - 1] : job->directions * units;
        const shape expected = {.rank = i % each < 2 ? 2 : 1,
                                .dims = {cells[call->variant].gates * units, i % each == 0 ? inputs : units}};
        const tensor *parameter = import_tensor(call, PyList_GetItem(job->parameters, i));
        check_type(call, parameter, job->x->type);
        if (!is_same_shape(&parameter->shape, &expected))
            decline(call, WRONG_SHAPES);
        is_recorded = is_recorded || needs_gradient(call, parameter, parameter);
        call->tensor_count = kept; /* it holds no reference and no desc, so the next may take its place */
    }
    return is_recorded;
}

static PyObject *run_stack(aten_call *call, const stack *job)
{
    REQUIRE(call, job->dropout >= 0 && job->dropout <= 1, "a probability outside 0 to 1");
    const bool is_recorded =
        check_weights(call, job) || needs_gradient(call, job->x, job->h0) || needs_gradient(call, job->h0, job->c0);
    if (is_recorded || job->dropout > 0)
        check_repays_python(call, job->steps);
    if (call->has_stopped)
        return NULL;
    const int32_t mode = math_in_force(call->given, job->x->type, pytorch.precision_of_products);
    const char *math = includes_fast_math(mode) ? "fast" : mode == DNNB_MATH_BF16 ? "bf16" : "default";
    return call_python(call, "(OOOOOidiO{sssOss})", job->x->object, object_or_none(job->lengths), job->h0->object,
                       object_or_none(job->c0), job->parameters, job->has_biases, job->dropout, job->is_batch_first,
                       is_recorded ? Py_True : Py_False, "cell", cells[call->variant].name, "bidirectional",
                       job->directions == 2 ? Py_True : Py_False, "math", math);
}

static PyObject *padded(aten_call *call)
{
    stack job = {.x = next_tensor(call)};
    job.lengths = import_tensor(call, NULL);
    read_stack(call, &job);
    job.is_batch_first = next_integer(call, false);
    REQUIRE(call, job.x->shape.rank == 3, WRONG_SHAPES);
    job.steps = job.x->shape.dims[job.is_batch_first ? 1 : 0];
    check_states(call, &job, job.x->shape.dims[job.is_batch_first ? 0 : 1]);
    return run_stack(call, &job);
}

/* Whether the numbers of sequences at each step are positive, do not rise, and add up to the rows. */
static bool is_packing(const int64_t *sizes, int64_t steps, int64_t rows)
{
    for (int64_t step = 0; step < steps; step++) {
        if (sizes[step] <= 0 || sizes[step] > rows || (step > 0 && sizes[step] > sizes[step - 1]))
            return false;
        rows -= sizes[step];
    }
    return steps > 0 && rows == 0;
}

static const tensor *make_lengths(aten_call *call, const int64_t *sizes, int64_t steps)
{
    const tensor *made = make_tensor(call, DNNB_S64, &(shape){.rank = 1, .dims = {sizes[0]}}, FORMAT_CONTIGUOUS);
    int64_t *lengths = made->data;
    for (int64_t length = steps, sequence = 0; !call->has_stopped && length > 0; length--)
        while (sequence < sizes[length - 1])
            lengths[sequence++] = length;
    return made;
}

static PyObject *packed(aten_call *call)
{
    stack job = {.x = next_tensor(call)};
    const tensor *batch_sizes = next_tensor(call);
    read_stack(call, &job);
    check_type(call, batch_sizes, DNNB_S64);
    REQUIRE(call, job.x->shape.rank == 2 && batch_sizes->shape.rank == 1, WRONG_SHAPES);
    const int64_t *sizes = batch_sizes->data;
    job.steps = batch_sizes->elements;
    REQUIRE(call, is_contiguous(batch_sizes, FORMAT_CONTIGUOUS), WRONG_SHAPES);
    REQUIRE(call, is_packing(sizes, job.steps, job.x->shape.dims[0]), WRONG_SHAPES);
    check_states(call, &job, sizes[0]);
    job.lengths = make_lengths(call, sizes, job.steps);
    return run_stack(call, &job);
}

const aten_operator recurrent_operators[] = {
    {"lstm.input", padded, DNNB_RECURRENT_LSTM},
    {"lstm.data", packed, DNNB_RECURRENT_LSTM},
    {"gru.input", padded, DNNB_RECURRENT_GRU},
    {"gru.data", packed, DNNB_RECURRENT_GRU},
    {"rnn_tanh.input", padded, DNNB_RECURRENT_TANH},
    {"rnn_tanh.data", packed, DNNB_RECURRENT_TANH},
    {"rnn_relu.input", padded, DNNB_RECURRENT_RELU},
    {"rnn_relu.data", packed, DNNB_RECURRENT_RELU},
    {0},
};
