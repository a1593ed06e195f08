/* PReLU, which is a composite operator. Its steps stay PyTorch's, since their backward kernel must give a slope's
   gradient for every element of x. */
#include "aten/kernel.h"

/* The weight as [channels, 1, ...], which broadcasts along x's second dimension, or as a scalar. */
static const tensor *as_slope(aten_call *call, const tensor *weight, const tensor *x)
{
    shape of_slope = {.rank = weight->elements == 1 ? 0 : x->shape.rank - 1};
    for (int i = 0; i < of_slope.rank; i++)
        of_slope.dims[i] = i == 0 ? weight->elements : 1;
    const tensor *slope = reshaped(call, weight, &of_slope);
    if (of_slope.rank > 0) /* the weight may have gaps */
        call->tensors[call->tensor_count - 1].strides[0] = weight->strides[0];
    return slope;
}

static PyObject *prelu(aten_call *call)
{
    const tensor *x = next_tensor(call), *weight = next_tensor(call);
    check_floating(call, x);
    check_type(call, weight, x->type);
    REQUIRE(call, x->elements > 0, NO_ELEMENTS);
    const int64_t channels = x->shape.rank > 1 ? x->shape.dims[1] : 1;
    REQUIRE(call, weight->shape.rank <= 1 && (weight->elements == 1 || weight->elements == channels), WRONG_SHAPES);

    if (needs_gradient(call, x, weight)) {
        check_repays_python(call, x->elements);
        return call_python(call, "(OO)", x->object, weight->object);
    }
    const dnnb_prelu_options options = DNNB_PRELU_OPTIONS_INIT;
    const tensor *slope = as_slope(call, weight, x), *y = make_like(call, x, x);
    RUN(call, dnnb_prelu_forward, &options, input(x), input(slope), output(y));
    return answer(call, y);
}

const aten_operator prelu_operators[] = {
    {"prelu", prelu, 0},
    {0},
};
