#include "pooling.h"

static int64_t stride_of(const dnnb_pooling_options *o, int i)
{
    return o->stride[i] ? o->stride[i] : o->window[i];
}

static int64_t output_size(const dnnb_pooling_options *o, int i, int64_t size)
{
    if (o->window[i] == 0)
        return o->output_size[i];
    const int64_t stride = stride_of(o, i), span = (o->window[i] - 1) * o->dilation[i] + 1;
    const int64_t slack = size + o->padding_before[i] + o->padding_after[i] - span;
    const int64_t count = (slack + (o->ceil_mode ? stride - 1 : 0)) / stride + 1;
    return o->ceil_mode && count > 1 && (count - 1) * stride - o->padding_before[i] >= size ? count - 1 : count;
}

tensor_shape pooled_shape(const dnnb_pooling_options *options, tensor_shape x)
{
    for (int d = 2; d < x.rank; d++)
        x.dims[d] = output_size(options, d - 2, x.dims[d]);
    return x;
}

/* The positions of x that one output reads, in row-major order. */
typedef struct {
    int64_t *positions, count;
    double divisor;
} window;

static window window_of(const dnnb_pooling_options *o, tensor_shape x, tensor_shape y, int64_t pixel)
{
    window all = {.positions = SCRATCH(int64_t, 1), .count = 1, .divisor = 1};
    for (int d = 2, i = 0; d < x.rank; d++, i++) {
        const int64_t size = x.dims[d], p = pixel / shape_product(y, d + 1, y.rank) % y.dims[d];
        const int64_t first = o->window[i] ? p * stride_of(o, i) - o->padding_before[i] : p * size / y.dims[d];
        const int64_t taps = o->window[i] ? o->window[i] : ((p + 1) * size + y.dims[d] - 1) / y.dims[d] - first;
        window longer = {.positions = SCRATCH(int64_t, all.count * taps)};
        for (int64_t outer = 0; outer < all.count; outer++)
            for (int64_t at = first; at < first + taps * o->dilation[i]; at += o->dilation[i])
                if (at >= 0 && at < size)
                    longer.positions[longer.count++] = all.positions[outer] * size + at;
        for (int64_t at = first; at < first + taps * o->dilation[i]; at += o->dilation[i])
            longer.divisor += all.divisor * (at < size + o->padding_after[i]);
        all = longer;
    }
    all.divisor = o->divisor ? (double)o->divisor : o->count_padding ? all.divisor : (double)all.count;
    return all;
}

static int64_t index_of_maximum(window of, const double *x)
{
    int64_t best = -1;
    for (const int64_t *at = of.positions; at < of.positions + of.count; at++)
        if (best < 0 || x[*at] > x[best] || isnan(x[*at]))
            best = *at;
    return best;
}

/* Besides the sum, the divisor is rounded, and so is the quotient. */
static estimate average_of(dnnb_dtype work, window of, const double *x)
{
    estimate average = {0, 0};
    for (int64_t i = 0; i < of.count; i++) {
        average.value += x[of.positions[i]] / of.divisor;
        average.error += fabs(x[of.positions[i]]) / of.divisor * (sum_roundoff(work, of.count) + 3 * roundoff(work));
    }
    return average;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_pooling_forward(stream, options, in[0], out[0], out[1]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    const bool needs_x = ((const dnnb_pooling_options *)options)->mode == DNNB_POOLING_MAX && !in[1].desc;
    return dnnb_pooling_backward(stream, options, data_if(needs_x, in[0]), in[1], in[2], out[0]);
}

static const void *keep(const dnnb_pooling_options *o)
{
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++)
        note("window %" PRId64 ", stride %" PRId64 ", dilation %" PRId64 ", padding %" PRId64 " and %" PRId64,
             o->window[i], o->stride[i], o->dilation[i], o->padding_before[i], o->padding_after[i]);
    note("mode %d, divisor %" PRId64 ", count_padding %d, ceil_mode %d, beta %g, beta_dx %g", o->mode, o->divisor,
         o->count_padding, o->ceil_mode, o->beta, o->beta_dx);
    return scratch_copy(o, sizeof *o);
}

test_call pooling_forward_call(dnnb_pooling_options options, tensor *x, tensor *y, tensor *indices)
{
    const dnnb_dtype work = work_type(x, y, NULL);
    const int64_t inputs = shape_product(x->shape, 2, x->shape.rank),
                  outputs = shape_product(y->shape, 2, y->shape.rank);
    const double *values = tensor_values(x);
    estimate *of_y = SCRATCH(estimate, y->count), *of_indices = SCRATCH(estimate, y->count);
    for (int64_t pixel = 0; pixel < outputs; pixel++) {
        const window of = window_of(&options, x->shape, y->shape, pixel);
        for (int64_t i = pixel; i < y->count; i += outputs) {
            const double *channel = values + i / outputs * inputs;
            const int64_t best = index_of_maximum(of, channel);
            const estimate largest = {best < 0 ? -INFINITY : channel[best], 0};
            of_y[i] = blend(work, 1, options.mode == DNNB_POOLING_MAX ? largest : average_of(work, of, channel),
                            options.beta, tensor_get(y, i));
            of_indices[i].value = (double)best;
        }
    }
    return call_ready((test_call){run_forward, keep(&options), {x}, {y, indices}, {of_y, of_indices}});
}

typedef struct {
    double sum, magnitude;
    int64_t terms;
} gradient_sum;

static void add_term(gradient_sum *to, double term)
{
    *to = (gradient_sum){to->sum + term, to->magnitude + fabs(term), to->terms + 1};
}

test_call pooling_backward_call(dnnb_pooling_options options, tensor *x, tensor *indices, tensor *dy, tensor *dx)
{
    const dnnb_dtype work = work_type(dy, dx, NULL);
    const int64_t inputs = shape_product(x->shape, 2, x->shape.rank),
                  outputs = shape_product(dy->shape, 2, dy->shape.rank);
    const double *values = tensor_values(x);
    gradient_sum *sums = SCRATCH(gradient_sum, x->count);
    for (int64_t pixel = 0; pixel < outputs; pixel++) {
        const window of = window_of(&options, x->shape, dy->shape, pixel);
        for (int64_t i = pixel; i < dy->count; i += outputs) {
            const int64_t channel = i / outputs * inputs, best = index_of_maximum(of, values + channel);
            if (indices)
                tensor_set(indices, i, (double)best);
            if (options.mode == DNNB_POOLING_MAX && best >= 0)
                add_term(&sums[channel + best], tensor_get(dy, i));
            for (int64_t tap = 0; options.mode == DNNB_POOLING_AVERAGE && tap < of.count; tap++)
                add_term(&sums[channel + of.positions[tap]], tensor_get(dy, i) / of.divisor);
        }
    }
    estimate *of_x = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        const bool is_a_copy = options.mode == DNNB_POOLING_MAX && sums[i].terms <= 1;
        const double error = sums[i].magnitude * (sum_roundoff(work, sums[i].terms) + 3 * roundoff(work));
        of_x[i] = blend(work, 1, (estimate){sums[i].sum, is_a_copy ? 0 : error}, options.beta_dx, tensor_get(dx, i));
    }
    return call_ready((test_call){run_backward, keep(&options), {x, indices, dy}, {dx}, {of_x}});
}

/* Returns the size of x. */
static int64_t draw_dimension(dnnb_pooling_options *o, int i, bool is_adaptive, int64_t size)
{
    if (is_adaptive) {
        o->output_size[i] = one_in(3) ? 1 : one_in(40) ? 0 : random_log_int(1, 2 * size);
        return size;
    }
    o->window[i] = random_log_int(1, 5);
    o->stride[i] = ONE_OF(int64_t, 0, 0, 1, 2, 2, 3, 7);
    o->dilation[i] = ONE_OF(int64_t, 1, 1, 1, 2, 5);
    o->padding_before[i] = ONE_OF(int64_t, 0, 0, 0, 1, 1, 2, 6);
    o->padding_after[i] = one_in(2) ? o->padding_before[i] : ONE_OF(int64_t, 0, 1, 4);
    const int64_t least = (o->window[i] - 1) * o->dilation[i] + 1 - o->padding_before[i] - o->padding_after[i];
    return least > size ? least + random_int(0, 2) : least <= 0 && one_in(20) ? 0 : size;
}

static tensor *random_x(call_size size, dnnb_pooling_options *o)
{
    static const int64_t max_sizes[][DNNB_MAX_SPATIAL_RANK] = {[SMALL_CALL] = {30, 8, 4}, [LARGE_CALL] = {700, 34, 11}};
    const int space = (int)random_int(1, DNNB_MAX_SPATIAL_RANK), kind = (int)random_int(0, 7);
    const int64_t max_size = max_sizes[size][space - 1];
    *o = (dnnb_pooling_options)DNNB_POOLING_OPTIONS_INIT;
    o->mode = one_in(2) ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE;
    o->divisor = o->mode == DNNB_POOLING_AVERAGE && one_in(8) ? 7 : 0;
    o->count_padding = one_in(2);
    o->ceil_mode = one_in(3);
    o->beta = random_beta();
    o->beta_dx = random_beta();
    tensor_shape shape = size == SMALL_CALL
                             ? SHAPE(one_in(30) ? 0 : random_int(1, 3), random_log_int(1, space == 3 ? 6 : 40))
                             : SHAPE(random_int(1, 3), random_int(3, 40));
    for (int i = 0; i < space; i++) {
        const bool is_adaptive = kind < 2 || (kind == 2 && one_in(2));
        shape = shape_append(
            shape, draw_dimension(o, i, is_adaptive, random_int(size == SMALL_CALL ? 1 : max_size / 2, max_size)));
    }
    tensor *x = random_input("x", random_float_type(), shape);
    for (int64_t left = one_in(4) ? random_int(1, 9) : 0; left > 0 && x->count > 0; left--)
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, INFINITY, -INFINITY));
    return x;
}

static tensor *random_indices(const dnnb_pooling_options *options, tensor_shape shape)
{
    if (options->mode != DNNB_POOLING_MAX || one_in(3))
        return NULL;
    return tensor_fill(tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(OUTPUT_LAYOUTS)),
                       -7);
}

static test_call draw_forward(call_size size)
{
    dnnb_pooling_options options;
    tensor *x = random_x(size, &options);
    tensor *y = random_output("y", random_float_type(), pooled_shape(&options, x->shape), options.beta);
    return pooling_forward_call(options, x, y, random_indices(&options, y->shape));
}

static test_call draw_backward(call_size size)
{
    dnnb_pooling_options options;
    tensor *x = random_x(size, &options);
    tensor *dy = random_input("dy", random_float_type(), pooled_shape(&options, x->shape));
    tensor *dx = random_output("dx", random_float_type(), x->shape, options.beta_dx);
    return pooling_backward_call(options, x, random_indices(&options, dy->shape), dy, dx);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_pooling_forward", .draw = draw_forward};
    static operation backward = {.name = "dnnb_pooling_backward", .draw = draw_backward};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
