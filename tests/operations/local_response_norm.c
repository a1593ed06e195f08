#include "local_response_norm.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_local_response_norm_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_local_response_norm_backward(stream, options, in[0], in[1], out[0]);
}

/* One element's window, as elements of x, and the base of its power. */
typedef struct {
    int64_t first, last, step;
    double base;
    double error; /* relative: of a power of the base, in a sum over a window */
} window;

static window window_of(const dnnb_local_response_norm_options *options, dnnb_dtype work, const tensor *x,
                        const double *values, int64_t element)
{
    const int64_t step = shape_product(x->shape, 2, x->shape.rank), channels = x->shape.dims[1];
    const int64_t c = element / step % channels;
    const int64_t reach = (options->window - (options->extra_after != 0)) / 2,
                  reach_after = options->window - 1 - reach;
    const int64_t before = reach < c ? reach : c, after = reach_after < channels - c ? reach_after : channels - 1 - c;
    window w = {.first = element - before * step, .last = element + after * step, .step = step};
    double squares = 0;
    for (int64_t i = w.first; i <= w.last; i += step)
        squares += values[i] * values[i];
    w.base = options->bias + options->scale / (double)options->window * squares;
    /* The exponent magnifies the errors of the base and of its logarithm. */
    const double of_sum = sum_roundoff(work, (options->window < channels ? options->window : channels) + 4);
    w.error = (fabs(options->exponent) + 2) * (of_sum + 4 * roundoff(work) * (1 + fabs(log(w.base))));
    return w;
}

test_call local_response_norm_forward_call(dnnb_local_response_norm_options options, tensor *x, tensor *y)
{
    const dnnb_dtype work = WORK_TYPE_OF(x, y);
    const double *values = tensor_values(x);
    estimate *expected = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        const window w = window_of(&options, work, x, values, i);
        const double value = values[i] / pow(w.base, options.exponent);
        expected[i] = (estimate){value, w.error * fabs(value)};
    }
    blend_all(work, expected, options.beta, y);
    return (test_call){run_forward, scratch_copy(&options, sizeof options), {x}, {y}, {expected}};
}

static void add_term(estimate *sum, double term, double error)
{
    sum->value += term;
    sum->error += error * fabs(term);
}

test_call local_response_norm_backward_call(dnnb_local_response_norm_options options, tensor *x, tensor *dy, tensor *dx)
{
    const dnnb_dtype work = WORK_TYPE_OF(x, dy, dx);
    const double *values = tensor_values(x);
    estimate *expected = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        const window w = window_of(&options, work, x, values, i);
        const double direct = tensor_get(dy, i) / pow(w.base, options.exponent);
        const double dbase = -options.exponent * direct * values[i] / w.base;
        add_term(&expected[i], direct, w.error);
        for (int64_t j = w.first; j <= w.last; j += w.step)
            add_term(&expected[j], dbase * options.scale / (double)options.window * 2 * values[j], w.error);
    }
    blend_all(work, expected, options.beta_dx, dx);
    return (test_call){run_backward, scratch_copy(&options, sizeof options), {x, dy}, {dx}, {expected}};
}

/* Most scales are far above the default, under which a wrong window would barely show. */
static dnnb_local_response_norm_options random_options(void)
{
    dnnb_local_response_norm_options options = DNNB_LOCAL_RESPONSE_NORM_OPTIONS_INIT;
    options.beta = random_beta();
    options.beta_dx = random_beta();
    options.scale = ONE_OF(double, 0, 1e-4, 0.3, 1, 1, 2.5, 7);
    options.exponent = ONE_OF(double, 0.75, 0.75, 0.75, 0.5, 1, 0, 2, 0.6, -0.4);
    options.bias = ONE_OF(double, 1, 1, 2, 0.3);
    options.window = one_in(8) ? random_int(9, 40) : random_int(1, 8);
    options.extra_after = one_in(2);
    note("window %" PRId64 ", extra_after %d, scale %g, exponent %g, bias %g, betas %g %g", options.window,
         options.extra_after, options.scale, options.exponent, options.bias, options.beta, options.beta_dx);
    return options;
}

static tensor_shape random_image_shape(call_size size)
{
    if (size == SMALL_CALL)
        return random_shape((int)random_int(2, 5), 600);
    const int64_t batch = random_int(1, 3), channels = random_log_int(2, 1500), height = random_int(1, 4);
    return SHAPE(batch, channels, height, 20000 / (batch * channels * height));
}

static test_call draw_forward(call_size size)
{
    const dnnb_local_response_norm_options options = random_options();
    const tensor_shape shape = random_image_shape(size);
    tensor *x = random_input("x", random_float_type(), shape);
    return local_response_norm_forward_call(options, x, random_output("y", random_float_type(), shape, options.beta));
}

static test_call draw_backward(call_size size)
{
    const dnnb_local_response_norm_options options = random_options();
    const tensor_shape shape = random_image_shape(size);
    tensor *x = random_input("x", random_float_type(), shape);
    tensor *dy = random_input("dy", random_float_type(), shape);
    tensor *dx = random_output("dx", random_float_type(), shape, options.beta_dx);
    return local_response_norm_backward_call(options, x, dy, dx);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_local_response_norm_forward", .draw = draw_forward},
                               {.name = "dnnb_local_response_norm_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
