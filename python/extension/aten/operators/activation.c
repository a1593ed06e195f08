/* Activations. The variant is a dnnb_activation.

   The piecewise linear ones stay PyTorch's. Memory limits their speed, so dnnb would gain nothing. */
#include "aten/kernel.h"

static dnnb_activation_options read_options(aten_call *call)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.activation = call->variant;
    PyObject *approximate = keyword_object(call, "approximate");
    if (approximate && PyUnicode_CompareWithASCIIString(approximate, "tanh") == 0)
        options.activation = DNNB_ACTIVATION_GELU_TANH;
    else if (approximate && PyUnicode_CompareWithASCIIString(approximate, "none") != 0)
        decline(call, "an unknown approximation");
    return options;
}

static const tensor *make_result(aten_call *call, const tensor *first, const tensor *second)
{
    check_floating(call, first);
    const tensor *given = destination(call, first->type, &first->shape);
    return given->object ? given : make_elementwise(call, first, second);
}

static PyObject *forward(aten_call *call)
{
    const tensor *x = next_tensor(call);
    const dnnb_activation_options options = read_options(call);
    const tensor *y = make_result(call, x, x);
    RUN(call, dnnb_activation_forward, &options, input(x), output(y));
    return answer(call, y);
}

static PyObject *backward(aten_call *call)
{
    const tensor *dy = next_tensor(call), *x = next_tensor(call);
    const dnnb_activation_options options = read_options(call);
    check_type(call, dy, x->type);
    REQUIRE(call, is_same_shape(&dy->shape, &x->shape), "a gradient that broadcasts");
    const tensor *dx = make_result(call, dy, x);
    RUN(call, dnnb_activation_backward, &options, input(x), input(dy), output(dx));
    return answer(call, dx);
}

const aten_operator activation_operators[] = {
    {"gelu", forward, DNNB_ACTIVATION_GELU_ERF},
    {"gelu.out", forward, DNNB_ACTIVATION_GELU_ERF},
    {"gelu_", forward, DNNB_ACTIVATION_GELU_ERF},
    {"gelu_backward", backward, DNNB_ACTIVATION_GELU_ERF},
    {"gelu_backward.grad_input", backward, DNNB_ACTIVATION_GELU_ERF},
    {"silu", forward, DNNB_ACTIVATION_SILU},
    {"silu.out", forward, DNNB_ACTIVATION_SILU},
    {"silu_", forward, DNNB_ACTIVATION_SILU},
    {"silu_backward", backward, DNNB_ACTIVATION_SILU},
    {"silu_backward.grad_input", backward, DNNB_ACTIVATION_SILU},
    {0},
};
