#include "softmax.h"

#include <float.h>

#include "campaign.h"

enum {
    EXP_ROUNDINGS = 8,  /* exp and log are good to 4 units in the last place */
    SUMMED_BLOCK = 4096 /* however long a row is, its sum is as good as that of this many terms */
};

/* The elements of a row are first, first + step, and so on. */
typedef struct {
    int64_t count, length, step;
} row_set;

static row_set rows_of(const dnnb_softmax_options *options, tensor_shape shape)
{
    int first = options->mode != DNNB_SOFTMAX_AXIS ? 1 : options->axis < 0 ? options->axis + shape.rank : options->axis;
    int end = options->mode == DNNB_SOFTMAX_INSTANCE ? shape.rank : first + 1;
    if (shape.rank == 0)
        first = end = 0;
    const int64_t length = shape_product(shape, first, end);
    return (row_set){length ? shape_count(shape) / length : 0, length, shape_product(shape, end, shape.rank)};
}

static int64_t row_start(row_set rows, int64_t row)
{
    return row / rows.step * rows.length * rows.step + row % rows.step;
}

static double row_roundoff(dnnb_dtype work, row_set rows)
{
    return sum_roundoff(work, rows.length < SUMMED_BLOCK ? rows.length : SUMMED_BLOCK);
}

/* Results below this may be flushed to zero. oneDNN's exponential drops part of the lowest normal binade as well. */
static double flush_limit(dnnb_dtype work)
{
    return work == DNNB_F64 ? DBL_MIN : 2 * FLT_MIN;
}

/* The absolute error of scale * (x - max), which is the relative error that it causes in the exponential. The scale may
   be applied first. */
static double exponent_error(dnnb_dtype work, double scale, double x, double max)
{
    return roundoff(work) * scale * (3 * (max - x) + (scale == 1 ? 0 : fabs(x) + fabs(max)));
}

static void forward_row(const dnnb_softmax_options *o, dnnb_dtype work, row_set rows, const double *x, estimate *y)
{
    const int64_t end = rows.length * rows.step;
    const bool logarithm = o->algorithm == DNNB_SOFTMAX_LOG;
    const double u = roundoff(work), masked = logarithm ? -INFINITY : 0;
    double max = -INFINITY;
    for (int64_t i = 0; i < end; i += rows.step)
        max = isnan(x[i]) ? INFINITY : x[i] > max ? x[i] : max;
    if (isinf(max)) {
        for (int64_t i = 0; i < end; i += rows.step)
            y[i] = (estimate){max < 0 && o->zero_masked_rows ? masked : NAN, 0};
        return;
    }

    long double sum = 0; /* so that the reference keeps its own accuracy on long rows */
    double spread = 0;
    for (int64_t i = 0; i < end; i += rows.step) {
        y[i].value = exp(o->scale * (x[i] - max));
        y[i].error = isinf(x[i]) ? 0 : exponent_error(work, o->scale, x[i], max);
        sum += y[i].value;
        spread += y[i].value * y[i].error;
    }
    const double total = (double)sum, log_total = log(total);
    const double total_error = spread / total + EXP_ROUNDINGS * u + row_roundoff(work, rows);
    for (int64_t i = 0; i < end; i += rows.step) {
        const double p = y[i].value / total, log_p = o->scale * (x[i] - max) - log_total;
        if (isinf(x[i]))
            y[i] = (estimate){masked, 0};
        else if (logarithm)
            y[i] = (estimate){log_p, y[i].error + total_error + u * (EXP_ROUNDINGS * log_total - log_p)};
        else
            y[i] = (estimate){p, p * (y[i].error + total_error + (EXP_ROUNDINGS + 2) * u) + flush_limit(work)};
    }
}

static void backward_row(const dnnb_softmax_options *o, dnnb_dtype work, row_set rows, const double *y,
                         const double *dy, estimate *dx)
{
    const int64_t end = rows.length * rows.step;
    const bool logarithm = o->algorithm == DNNB_SOFTMAX_LOG;
    const double u = roundoff(work);
    bool masked = o->zero_masked_rows;
    long double sum = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < end; i += rows.step) {
        const double term = logarithm ? dy[i] : y[i] * dy[i];
        sum += term;
        magnitude += fabs(term);
        masked = masked && y[i] == (logarithm ? -INFINITY : 0);
    }
    const double total = (double)sum, total_error = (row_roundoff(work, rows) + u) * magnitude;
    for (int64_t i = 0; i < end; i += rows.step) {
        const double p = logarithm ? exp(y[i]) : y[i], own = logarithm ? dy[i] : p * dy[i], shared = p * total;
        /* The exponential scales its argument, so its error grows with it. Both it and the result may flush. */
        const double p_error = logarithm && p > 0 ? u * (EXP_ROUNDINGS + fabs(y[i])) : 0;
        const double error = fabs(p) * total_error + fabs(shared) * p_error + 4 * u * (fabs(own) + fabs(shared)) +
                             flush_limit(work) * (1 + magnitude);
        dx[i] = masked ? (estimate){0, 0} : (estimate){o->scale * (own - shared), o->scale * error};
    }
}

static estimate *reference_forward(const dnnb_softmax_options *options, dnnb_dtype work, const tensor *x)
{
    const row_set rows = rows_of(options, x->shape);
    const double *values = tensor_values(x);
    estimate *y = SCRATCH(estimate, x->count);
    for (int64_t row = 0; row < rows.count; row++)
        forward_row(options, work, rows, values + row_start(rows, row), y + row_start(rows, row));
    return y;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_softmax_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_softmax_backward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_log_forward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                   const dnnb_output *out)
{
    return dnnb_logsoftmax_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_log_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                    const dnnb_output *out)
{
    return dnnb_logsoftmax_backward(stream, options, in[0], in[1], out[0]);
}

static const void *keep(const dnnb_softmax_options *o)
{
    note("alpha %g, beta %g, beta_dx %g, scale %g, mode %d, algorithm %d, axis %d, zero_masked_rows %d", o->alpha,
         o->beta, o->beta_dx, o->scale, o->mode, o->algorithm, o->axis, o->zero_masked_rows);
    return scratch_copy(o, sizeof *o);
}

test_call softmax_forward_call(dnnb_softmax_options options, tensor *x, tensor *y)
{
    const dnnb_dtype work = work_type(x, y, NULL);
    estimate *expected = reference_forward(&options, work, x);
    for (int64_t i = 0; i < y->count; i++)
        expected[i] = blend(work, options.alpha, expected[i], options.beta, tensor_get(y, i));
    return call_ready((test_call){run_forward, keep(&options), {x}, {y}, {expected}});
}

test_call softmax_backward_call(dnnb_softmax_options options, tensor *y, tensor *dy, tensor *dx)
{
    const dnnb_dtype work = work_type(y, dy, dx);
    const row_set rows = rows_of(&options, y->shape);
    const double *y_values = tensor_values(y), *dy_values = tensor_values(dy);
    estimate *expected = SCRATCH(estimate, dx->count);
    for (int64_t row = 0; row < rows.count; row++) {
        const int64_t start = row_start(rows, row);
        backward_row(&options, work, rows, y_values + start, dy_values + start, expected + start);
    }
    for (int64_t i = 0; i < dx->count; i++)
        expected[i] = blend(work, options.alpha, expected[i], options.beta_dx, tensor_get(dx, i));
    return call_ready((test_call){run_backward, keep(&options), {y, dy}, {dx}, {expected}});
}

static tensor_shape large_shape(void)
{
    switch (random_int(0, 4)) {
    case 0: return SHAPE(random_int(100, 300), random_int(200, 600));
    case 1: return SHAPE(random_int(1, 3), random_int(20000, 60000));
    case 2: return SHAPE(random_int(5000, 15000), random_int(2, 12));
    case 3: return SHAPE(random_int(2, 5), random_int(3, 30), random_int(1000, 2000));
    default: return SHAPE(random_int(4, 9), random_int(20, 70), random_int(5, 20), random_int(5, 20));
    }
}

softmax_case random_softmax(call_size size)
{
    const int small_rank = (int)(one_in(4) ? random_int(0, DNNB_MAX_RANK) : random_int(1, 4));
    softmax_case made = {DNNB_SOFTMAX_OPTIONS_INIT,
                         size == SMALL_CALL ? random_shape(small_rank, 2000) : large_shape()};
    const int rank = made.shape.rank;
    dnnb_softmax_options *o = &made.options;
    o->alpha = random_alpha();
    o->beta = random_beta();
    o->beta_dx = random_beta();
    o->scale = fabs(random_alpha());
    o->algorithm = ONE_OF(int32_t, DNNB_SOFTMAX_ACCURATE, DNNB_SOFTMAX_ACCURATE, DNNB_SOFTMAX_FAST, DNNB_SOFTMAX_LOG);
    o->zero_masked_rows = one_in(3);
    if (rank >= 1 && one_in(2))
        o->axis = (int32_t)random_int(-rank, rank - 1);
    if (rank >= 2 && one_in(3))
        o->mode = one_in(2) ? DNNB_SOFTMAX_INSTANCE : DNNB_SOFTMAX_CHANNEL;
    return made;
}

/* Logits of any spread and offset. Some calls have masks, wholly masked rows, a NaN or a +inf. */
static tensor *fill_logits(tensor *x, const dnnb_softmax_options *options)
{
    const double spread = ONE_OF(double, 1, 4, 4, 20, 120), centre = ONE_OF(double, 0, 0, 0, 100, -1000);
    tensor_fill_uniform(x, centre - spread, centre + spread);
    if (is_integer(x->type) || x->count == 0 || !one_in(3))
        return x;
    const row_set rows = rows_of(options, x->shape);
    const int64_t start = row_start(rows, random_int(0, rows.count - 1));
    const int64_t masked = one_in(2) ? rows.length : random_int(0, rows.length);
    for (int64_t i = 0; i < masked; i++)
        tensor_set(x, start + i * rows.step, -INFINITY);
    for (int64_t i = 0; i < x->count / 8; i++)
        tensor_set(x, random_int(0, x->count - 1), -INFINITY);
    if (one_in(2))
        tensor_set(x, random_int(0, x->count - 1), one_in(2) ? NAN : INFINITY);
    return x;
}

static test_call forward_of(softmax_case s)
{
    const bool in_place = one_in(5);
    tensor *x = tensor_new("x", random_type(), s.shape, random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    fill_logits(x, &s.options);
    return softmax_forward_call(s.options, x,
                                in_place ? x : random_output("y", random_type(), s.shape, s.options.beta));
}

/* What a forward call would give for random logits. */
static const estimate *random_results(softmax_case s)
{
    return reference_forward(&s.options, DNNB_F64, fill_logits(tensor_new("x", DNNB_F32, s.shape, PACKED), &s.options));
}

static test_call backward_of(softmax_case s)
{
    const estimate *forward = random_results(s);
    const bool over_y = one_in(8), over_dy = !over_y && one_in(6);
    tensor *y = tensor_new("y", over_y || !one_in(8) ? random_float_type() : random_type(), s.shape,
                           random_layout(over_y ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    for (int64_t i = 0; i < y->count; i++)
        tensor_set(y, i, forward[i].value);
    tensor *dy =
        over_dy ? random_output("dy", random_float_type(), s.shape, 1) : random_input("dy", random_type(), s.shape);
    tensor *dx = over_y ? y : over_dy ? dy : random_output("dx", random_float_type(), s.shape, s.options.beta_dx);
    return softmax_backward_call(s.options, y, dy, dx);
}

static test_call draw_forward(call_size size)
{
    return forward_of(random_softmax(size));
}

static test_call draw_backward(call_size size)
{
    return backward_of(random_softmax(size));
}

/* The reference is told to take logarithms; the library gets the algorithm that was drawn, and must ignore it. */
static test_call as_log(softmax_case s, test_call (*call_of)(softmax_case))
{
    const void *options = scratch_copy(&s.options, sizeof s.options);
    s.options.algorithm = DNNB_SOFTMAX_LOG;
    test_call call = call_of(s);
    call.run = call.run == run_backward ? run_log_backward : run_log_forward;
    call.options = options;
    return call;
}

static test_call draw_log_forward(call_size size)
{
    return as_log(random_softmax(size), forward_of);
}

static test_call draw_log_backward(call_size size)
{
    return as_log(random_softmax(size), backward_of);
}

/* Rows, their length, and sometimes a third dimension, with the softmax mostly along the last. */
static softmax_case campaign_softmax(void)
{
    softmax_case made = {DNNB_SOFTMAX_OPTIONS_INIT, campaign_shape(one_in(4) ? 3 : 2)};
    dnnb_softmax_options *o = &made.options;
    o->alpha = one_in(4) ? 0.5 : 1;
    o->beta = campaign_beta();
    o->beta_dx = campaign_beta();
    o->scale = one_in(4) ? 0.3 : 1;
    o->algorithm = one_in(4) ? DNNB_SOFTMAX_FAST : DNNB_SOFTMAX_ACCURATE;
    o->zero_masked_rows = one_in(4);
    o->axis = one_in(4) ? (int32_t)random_int(0, made.shape.rank - 1) : -1;
    return made;
}

static test_call campaign_forward_of(softmax_case s)
{
    const dnnb_dtype type = campaign_float_type();
    const bool in_place = one_in(8);
    tensor *x = tensor_new("x", type, s.shape, campaign_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    fill_logits(x, &s.options);
    return softmax_forward_call(s.options, x, in_place ? x : campaign_output("y", type, s.shape, s.options.beta));
}

static test_call campaign_backward_of(softmax_case s)
{
    const dnnb_dtype type = campaign_float_type();
    const estimate *forward = random_results(s);
    tensor *y = tensor_new("y", type, s.shape, campaign_layout(INPUT_LAYOUTS));
    for (int64_t i = 0; i < y->count; i++)
        tensor_set(y, i, forward[i].value);
    const bool in_place = one_in(8);
    tensor *dy = in_place ? campaign_output("dy", type, s.shape, 1) : campaign_input("dy", type, s.shape);
    tensor *dx = in_place ? dy : campaign_output("dx", type, s.shape, s.options.beta_dx);
    return softmax_backward_call(s.options, y, dy, dx);
}

static test_call campaign_forward(void)
{
    return campaign_forward_of(campaign_softmax());
}

static test_call campaign_backward(void)
{
    return campaign_backward_of(campaign_softmax());
}

static test_call campaign_log_forward(void)
{
    return as_log(campaign_softmax(), campaign_forward_of);
}

static test_call campaign_log_backward(void)
{
    return as_log(campaign_softmax(), campaign_backward_of);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {
        {.name = "dnnb_softmax_forward",
         .draw = draw_forward,
         .campaign = {.draw = campaign_forward, .weight = 1, .reaches_onednn = true}},
        {.name = "dnnb_softmax_backward",
         .draw = draw_backward,
         .campaign = {.draw = campaign_backward, .weight = 1, .reaches_onednn = true}},
        {.name = "dnnb_logsoftmax_forward",
         .draw = draw_log_forward,
         .campaign = {.draw = campaign_log_forward, .weight = 1, .reaches_onednn = true}},
        {.name = "dnnb_logsoftmax_backward",
         .draw = draw_log_backward,
         .campaign = {.draw = campaign_log_backward, .weight = 1, .reaches_onednn = true}},
    };
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
