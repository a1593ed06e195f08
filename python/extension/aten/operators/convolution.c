/* Convolution. aten::convolution comes down to _convolution, which is also what torch.jit.trace records. */
#include "aten/kernel.h"

#include <string.h>

enum { SETTINGS = 6 }; /* the arguments from the stride to the groups */

typedef struct {
    dnnb_convolution_options options;
    shape of_y;
    memory_format format; /* of the results */
} convolution;

static bool may_have_channels_last(aten_call *call, const tensor *x)
{
    const tensor *image = x->shape.rank == 3 ? unsqueezed(call, x, 2) : x; /* of one row, as PyTorch runs it */
    return suggested_format(image) == FORMAT_CHANNELS_LAST;
}

/* With channels last on either side, it depends on the code that PyTorch would have chosen. */
static memory_format ask_for_format(aten_call *call, const tensor *x, const tensor *w)
{
    if (call->has_stopped || (!may_have_channels_last(call, x) && !may_have_channels_last(call, w)))
        return FORMAT_CONTIGUOUS;
    PyObject *settings = PyTuple_GetSlice(call->arguments, call->next_argument - SETTINGS, call->next_argument);
    PyObject *has_channels_last = call_python(call, "(OON)", x->object, w->object, settings);
    const memory_format format = has_channels_last == Py_True ? FORMAT_CHANNELS_LAST : FORMAT_CONTIGUOUS;
    Py_XDECREF(has_channels_last);
    return format;
}

static void read_settings(aten_call *call, int space, dnnb_convolution_options *options)
{
    next_sizes(call, space, options->stride);
    next_sizes(call, space, options->padding_before);
    next_sizes(call, space, options->dilation);
    options->transposed = (int32_t)next_integer(call, false);
    next_sizes(call, space, options->output_padding);
    options->groups = next_integer(call, 1);
    memcpy(options->padding_after, options->padding_before, sizeof options->padding_after);
    for (int i = 0; i < space; i++)
        if (!options->transposed && options->output_padding[i] != 0)
            decline(call, "an output padding that is not used");
    if (call->given.algorithm != KEEP_SETTING)
        options->algorithm = call->given.algorithm;
}

static convolution next_convolution(aten_call *call, const tensor *x, const tensor *w)
{
    convolution job = {.options = DNNB_CONVOLUTION_OPTIONS_INIT};
    const int space = x->shape.rank - 2;
    check_floating(call, x);
    check_type(call, w, x->type);
    if (x->elements == 0 || w->elements == 0)
        decline(call, NO_ELEMENTS);
    if (space < 1 || space > DNNB_MAX_SPATIAL_RANK)
        decline(call, WRONG_SHAPES);
    if (call->has_stopped)
        return job;

    read_settings(call, space, &job.options);
    if (!call->has_stopped)
        accept_status(call, dnnb_convolution_output_shape(&job.options, input(x).desc, input(w).desc, &job.of_y.rank,
                                                          job.of_y.dims));
    for (int i = 0; i < job.of_y.rank; i++)
        if (job.of_y.dims[i] == 0)
            decline(call, NO_ELEMENTS);
    job.format = ask_for_format(call, x, w);
    call->precision = pytorch.precision_of_convolutions;
    return job;
}

static PyObject *forward(aten_call *call)
{
    const tensor *x = next_tensor(call), *w = next_tensor(call), *bias = next_optional_tensor(call);
    check_type(call, bias, x->type);
    const convolution job = next_convolution(call, x, w); /* the flags after it are cuDNN's */
    check_shape(call, bias, &(shape){1, {job.of_y.dims[1]}});
    const tensor *y = make_tensor(call, x->type, &job.of_y, job.format);
    RUN(call, dnnb_convolution_forward, &job.options, input(x), input(w), input(bias), output(y), DNNB_NO_OUTPUT);
    return answer(call, y);
}

static PyObject *backward(aten_call *call)
{
    const tensor *dy = next_tensor(call), *x = next_tensor(call), *w = next_tensor(call);
    next_object(call); /* the shape of the bias */
    const convolution job = next_convolution(call, x, w);
    const shape wanted = next_list(call);
    check_type(call, dy, x->type);
    REQUIRE(call, is_same_shape(&dy->shape, &job.of_y), WRONG_SHAPES);

    const shape channels = part_of(&dy->shape, 1, 2);
    const tensor *dx = make_if(call, wanted.dims[0], x->type, &x->shape, job.format);
    const tensor *dw = make_if(call, wanted.dims[1], x->type, &w->shape, job.format);
    const tensor *dbias = make_if(call, wanted.dims[2], x->type, &channels, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_convolution_backward, &job.options, input(x), input(w), DNNB_NO_INPUT, input(dy), output(dx),
        output(dw), output(dbias));
    return answer_three(call, dx, dw, dbias);
}

const aten_operator convolution_operators[] = {
    {"_convolution", forward, 0},
    {"convolution_backward", backward, 0},
    {0},
};
