/* Softmax and log-softmax. The variant is a dnnb_softmax_algorithm. */
#include "aten/kernel.h"

static dnnb_softmax_options read_options(aten_call *call, const tensor *x)
{
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    const int64_t axis = next_integer(call, 0), rank = Py_MAX(x->shape.rank, 1);
    check_floating(call, x);
    if (axis < -rank || axis >= rank)
        decline(call, WRONG_SHAPES);
    options.axis = (int32_t)axis;
    options.algorithm = call->variant;
    return options;
}

static PyObject *forward(aten_call *call)
{
    const tensor *x = next_tensor(call);
    const dnnb_softmax_options options = read_options(call, x);
    const bool half_to_float = next_integer(call, false);
    REQUIRE(call, !half_to_float, MIXED_TYPES);
    const tensor *y = make_output(call, x->type, &x->shape, FORMAT_CONTIGUOUS);
    if (call->variant == DNNB_SOFTMAX_LOG)
        RUN(call, dnnb_logsoftmax_forward, &options, input(x), output(y));
    else
        RUN(call, dnnb_softmax_forward, &options, input(x), output(y));
    return answer(call, y);
}

static PyObject *backward(aten_call *call)
{
    const tensor *dy = next_tensor(call), *y = next_tensor(call);
    const dnnb_softmax_options options = read_options(call, y);
    PyObject *type_of_x = next_object(call);
    REQUIRE(call, dy->type == y->type && type_of_x == pytorch.dtypes[y->type], MIXED_TYPES);
    const tensor *dx = make_output(call, y->type, &y->shape, FORMAT_CONTIGUOUS);
    if (call->variant == DNNB_SOFTMAX_LOG)
        RUN(call, dnnb_logsoftmax_backward, &options, input(y), input(dy), output(dx));
    else
        RUN(call, dnnb_softmax_backward, &options, input(y), input(dy), output(dx));
    return answer(call, dx);
}

const aten_operator softmax_operators[] = {
    {"_softmax", forward, DNNB_SOFTMAX_ACCURATE},
    {"_softmax.out", forward, DNNB_SOFTMAX_ACCURATE},
    {"_softmax_backward_data", backward, DNNB_SOFTMAX_ACCURATE},
    {"_softmax_backward_data.out", backward, DNNB_SOFTMAX_ACCURATE},
    {"_log_softmax", forward, DNNB_SOFTMAX_LOG},
    {"_log_softmax.out", forward, DNNB_SOFTMAX_LOG},
    {"_log_softmax_backward_data", backward, DNNB_SOFTMAX_LOG},
    {"_log_softmax_backward_data.out", backward, DNNB_SOFTMAX_LOG},
    {0},
};
