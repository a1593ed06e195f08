/* Pooling. The variant is the number of dimensions of space. A tensor may lack the dimension of the batch.

   A maximum's gradient stays PyTorch's. It is a fill and a scatter, whose speed memory limits. */
#include "aten/kernel.h"

#include <string.h>

static const tensor *batched(aten_call *call, const tensor *x)
{
    return x->shape.rank == call->variant + 1 ? unsqueezed(call, x, 0) : x;
}

static const tensor *next_image(aten_call *call)
{
    const tensor *x = next_tensor(call);
    check_floating(call, x);
    if (x->shape.rank != call->variant + 1 && x->shape.rank != call->variant + 2)
        decline(call, WRONG_SHAPES);
    if (x->elements == 0)
        decline(call, NO_ELEMENTS);
    return x;
}

static memory_format format_of_input(const aten_call *call, const tensor *x)
{
    return x->shape.rank == call->variant + 2 ? suggested_format(x) : FORMAT_CONTIGUOUS;
}

/* In three dimensions, only PyTorch's sliding maximum keeps channels last. */
static memory_format format_of_results(const aten_call *call, const tensor *x, const dnnb_pooling_options *options)
{
    const bool is_sliding_maximum = options->mode == DNNB_POOLING_MAX && options->window[0] > 0;
    return call->variant == 2 || is_sliding_maximum ? format_of_input(call, x) : FORMAT_CONTIGUOUS;
}

static dnnb_pooling_options next_window(aten_call *call, dnnb_pooling_mode mode)
{
    dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
    options.mode = mode;
    next_sizes(call, call->variant, options.window);
    memcpy(options.stride, options.window, sizeof options.stride);
    if (!skip_empty_list(call))
        next_sizes(call, call->variant, options.stride);
    next_sizes(call, call->variant, options.padding_before);
    memcpy(options.padding_after, options.padding_before, sizeof options.padding_after);
    for (int i = 0; i < call->variant; i++) {
        if (options.window[i] < 1 || options.stride[i] < 1 || Py_MAX(options.window[i], options.stride[i]) > INT32_MAX)
            decline(call, WRONG_SHAPES);
        if (options.padding_before[i] > options.window[i] / 2)
            decline(call, "padding of over half the window");
    }
    return options;
}

static dnnb_pooling_options next_maximum(aten_call *call)
{
    dnnb_pooling_options options = next_window(call, DNNB_POOLING_MAX);
    next_sizes(call, call->variant, options.dilation);
    options.ceil_mode = (int32_t)next_integer(call, false);
    return options;
}

static dnnb_pooling_options next_average(aten_call *call, const tensor *x)
{
    dnnb_pooling_options options = next_window(call, DNNB_POOLING_AVERAGE);
    options.ceil_mode = (int32_t)next_integer(call, false);
    options.count_padding = (int32_t)next_integer(call, true);
    PyObject *divisor = next_object(call);
    options.divisor = divisor ? PyLong_AsLongLong(divisor) : 0;
    if (divisor && options.divisor < 1)
        decline(call, "a divisor that is not positive");
    for (int i = 0; call->variant == 3 && !call->has_stopped && i < 3; i++) /* PyTorch refuses this only in 3-D */
        if (x->shape.dims[x->shape.rank - 3 + i] < options.window[i])
            decline(call, WRONG_SHAPES);
    return options;
}

/* The output's sizes are the last of these. */
static dnnb_pooling_options adaptive(aten_call *call, dnnb_pooling_mode mode, const shape *sizes)
{
    dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
    options.mode = mode;
    for (int i = 0; !call->has_stopped && i < call->variant; i++)
        options.output_size[i] = sizes->dims[sizes->rank - call->variant + i];
    return options;
}

static dnnb_pooling_options next_adaptive(aten_call *call, dnnb_pooling_mode mode)
{
    const shape sizes = next_list(call);
    if (sizes.rank != call->variant)
        decline(call, WRONG_SHAPES);
    return adaptive(call, mode, &sizes);
}

static PyObject *forward(aten_call *call, const tensor *x, const dnnb_pooling_options *options, memory_format format)
{
    const tensor *images = batched(call, x);
    shape whole = {0};
    if (call->has_stopped ||
        !accept_status(call, dnnb_pooling_output_shape(options, input(images).desc, &whole.rank, whole.dims)))
        return NULL;
    const shape of_y = part_of(&whole, whole.rank - x->shape.rank, whole.rank);
    const tensor *y = make_output(call, x->type, &of_y, format);
    const tensor *indices = make_if(call, options->mode == DNNB_POOLING_MAX, DNNB_S64, &of_y, format);
    const tensor *pooled = batched(call, y), *places = batched(call, indices);
    RUN(call, dnnb_pooling_forward, options, input(images), output(pooled), output(places));
    return indices->object ? answer_two(call, y, indices) : answer(call, y);
}

static PyObject *pool(aten_call *call, const tensor *x, dnnb_pooling_options options)
{
    return forward(call, x, &options, format_of_results(call, x, &options));
}

static PyObject *spread(aten_call *call, const tensor *dy, const tensor *x, dnnb_pooling_options options)
{
    check_type(call, dy, x->type);
    REQUIRE(call, dy->shape.rank == x->shape.rank, WRONG_SHAPES);
    const tensor *dx = make_tensor(call, x->type, &x->shape, format_of_results(call, x, &options));
    const tensor *images = batched(call, x), *incoming = batched(call, dy), *outgoing = batched(call, dx);
    RUN(call, dnnb_pooling_backward, &options, input(images), DNNB_NO_INPUT, input(incoming), output(outgoing));
    return answer(call, dx);
}

static PyObject *maximum(aten_call *call)
{
    const tensor *x = next_image(call);
    return pool(call, x, next_maximum(call));
}

static PyObject *average(aten_call *call)
{
    const tensor *x = next_image(call);
    return pool(call, x, next_average(call, x));
}

static PyObject *average_backward(aten_call *call)
{
    const tensor *dy = next_image(call), *x = next_image(call);
    return spread(call, dy, x, next_average(call, x));
}

static PyObject *adaptive_maximum(aten_call *call)
{
    const tensor *x = next_image(call);
    return pool(call, x, next_adaptive(call, DNNB_POOLING_MAX));
}

static PyObject *adaptive_average(aten_call *call)
{
    const tensor *x = next_image(call);
    return pool(call, x, next_adaptive(call, DNNB_POOLING_AVERAGE));
}

static PyObject *adaptive_average_backward(aten_call *call)
{
    const tensor *dy = next_image(call), *x = next_image(call);
    return spread(call, dy, x, adaptive(call, DNNB_POOLING_AVERAGE, &dy->shape));
}

/* The composite operator, which would take a mean for an output of one pixel, and adaptive_average for any other. */
static PyObject *global_average(aten_call *call)
{
    const tensor *x = next_image(call);
    const dnnb_pooling_options options = next_adaptive(call, DNNB_POOLING_AVERAGE);
    for (int i = 0; i < call->variant; i++)
        REQUIRE(call, options.output_size[i] == 1, NULL);
    const memory_format format = format_of_input(call, x);
    if (!needs_gradient(call, x, x))
        return forward(call, x, &options, format);
    check_repays_python(call, x->elements);
    return call_python(call, "(Oii)", x->object, call->variant, format == FORMAT_CHANNELS_LAST);
}

const aten_operator pooling_operators[] = {
    {"max_pool2d_with_indices", maximum, 2},
    {"max_pool3d_with_indices", maximum, 3},
    {"avg_pool2d", average, 2},
    {"avg_pool3d", average, 3},
    {"avg_pool2d.out", average, 2},
    {"avg_pool3d.out", average, 3},
    {"avg_pool2d_backward", average_backward, 2},
    {"avg_pool3d_backward", average_backward, 3},
    {"adaptive_max_pool2d", adaptive_maximum, 2},
    {"adaptive_max_pool3d", adaptive_maximum, 3},
    {"_adaptive_avg_pool2d", adaptive_average, 2},
    {"_adaptive_avg_pool3d", adaptive_average, 3},
    {"_adaptive_avg_pool2d_backward", adaptive_average_backward, 2},
    {"_adaptive_avg_pool3d_backward", adaptive_average_backward, 3},
    {"adaptive_avg_pool2d", global_average, 2},
    {"adaptive_avg_pool3d", global_average, 3},
    {0},
};
