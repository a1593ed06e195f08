#include "activation.h"

#include <float.h>

enum {
    ROUNDINGS = 12,         /* an activation is good to 6 units in the last place, ... */
    EXPONENT_ROUNDINGS = 6, /* ... but the error of an exponential's argument becomes a relative one of its result */
    STRAIGHT_ROUNDINGS = 4,
    FLUSHED_FACTOR = 4096 /* the most that multiplies an exponential that has flushed to 0 */
};

static const double STEEPEST = 1.13; /* GELU's slope near 1.4 */

/* A function that rises from 0 to 1. Its slope, and its value below 0, fall off as exp(-exponent). */
typedef struct {
    double value, slope, exponent;
} gate;

static gate sigmoid_of(double x, double slope_of_x)
{
    const double value = 1 / (1 + exp(-x)), complement = 1 / (1 + exp(x));
    return (gate){value, value * complement * slope_of_x, fabs(x)};
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

static gate mish_gate(double x)
{
    const double inner = softplus(x), secant = 1 / cosh(inner);
    return (gate){tanh(inner), secant * secant / (1 + exp(-x)), x > 0 ? 2 * x : -x};
}

/* Every gate is flat long before 1e4, which stands for infinity here. */
static double bounded(double x)
{
    return fmax(-1e4, fmin(x, 1e4));
}

static gate gate_of(dnnb_activation kind, double x)
{
    const double root = sqrt(2 / M_PI);
    x = bounded(x);
    switch (kind) {
    case DNNB_ACTIVATION_GELU_ERF: return (gate){erfc(-x * M_SQRT1_2) / 2, exp(-x * x / 2) * root / 2, x * x / 2};
    case DNNB_ACTIVATION_GELU_TANH:
        return sigmoid_of(2 * root * (x + 0.044715 * x * x * x), 2 * root * (1 + 3 * 0.044715 * x * x));
    case DNNB_ACTIVATION_TANH: return sigmoid_of(2 * x, 4); /* for its slope only */
    case DNNB_ACTIVATION_MISH: return mish_gate(x);
    default: return sigmoid_of(x, 1);
    }
}

static bool is_gated(dnnb_activation kind)
{
    return kind == DNNB_ACTIVATION_GELU_ERF || kind == DNNB_ACTIVATION_GELU_TANH || kind == DNNB_ACTIVATION_SILU ||
           kind == DNNB_ACTIVATION_MISH;
}

bool output_determines_slope(dnnb_activation kind)
{
    return !is_gated(kind) && kind != DNNB_ACTIVATION_HARD_SWISH;
}

static double error_of(dnnb_dtype work, double value, double exponent)
{
    const double flushed = exponent > 1 ? FLUSHED_FACTOR * (work == DNNB_F64 ? DBL_MIN : FLT_MIN) : 0;
    return fabs(value) * roundoff(work) * (ROUNDINGS + EXPONENT_ROUNDINGS * exponent) + flushed;
}

static bool is_straight(dnnb_activation kind)
{
    return kind >= DNNB_ACTIVATION_LEAKY_RELU && kind <= DNNB_ACTIVATION_HARD_SIGMOID;
}

/* The activations that are made of pieces, and their slopes. Those of ReLU6 are exact. */
static estimate straight_value(test_activation act, dnnb_dtype work, estimate x)
{
    const double step = fmin(fmax(x.value + 3, 0), 6) / 6, steepest = fmax(1.5, fabs(act.negative_slope));
    double value = step;
    if (act.kind == DNNB_ACTIVATION_RELU6)
        return (estimate){fmin(fmax(x.value, 0), 6), x.error};
    if (act.kind == DNNB_ACTIVATION_LEAKY_RELU)
        value = x.value > 0 ? x.value : x.value * act.negative_slope;
    else if (act.kind == DNNB_ACTIVATION_HARD_SWISH)
        value = step > 0 ? x.value * step : 0;
    return (estimate){value,
                      STRAIGHT_ROUNDINGS * roundoff(work) * fabs(value) + (isinf(x.value) ? 0 : steepest * x.error)};
}

static double straight_slope(test_activation act, double x)
{
    switch (act.kind) {
    case DNNB_ACTIVATION_LEAKY_RELU: return x > 0 ? 1 : act.negative_slope;
    case DNNB_ACTIVATION_RELU6: return x > 0 && x < 6;
    case DNNB_ACTIVATION_HARD_SWISH: return x <= -3 ? 0 : x >= 3 ? 1 : (2 * x + 3) / 6;
    default: return fabs(x) < 3 ? 1.0 / 6 : 0;
    }
}

static estimate elu_value(double alpha, dnnb_dtype work, estimate x)
{
    const double inherited = isinf(x.value) ? 0 : fmax(1, fabs(alpha)) * x.error;
    if (x.value > 0)
        return (estimate){x.value, inherited};
    const double value = alpha * expm1(x.value);
    return (estimate){value, error_of(work, value, 0) + inherited};
}

static estimate softplus_value(double beta, dnnb_dtype work, estimate x)
{
    const double z = bounded(beta * x.value), value = (z > 0 ? x.value : 0) + softplus(-fabs(z)) / beta;
    return (estimate){value, error_of(work, value, fmax(-z, 0)) + (isinf(x.value) ? 0 : x.error)};
}

estimate reference_activation(test_activation act, dnnb_dtype work, estimate x)
{
    const dnnb_activation kind = act.kind;
    if (isnan(x.value) || kind == DNNB_ACTIVATION_NONE)
        return x;
    if (kind == DNNB_ACTIVATION_RELU)
        return (estimate){fmax(x.value, 0), x.error};
    if (is_straight(kind))
        return straight_value(act, work, x);
    if (kind == DNNB_ACTIVATION_ELU)
        return elu_value(act.elu_alpha, work, x);
    if (kind == DNNB_ACTIVATION_SOFTPLUS)
        return softplus_value(act.softplus_beta, work, x);
    const double inherited = isinf(x.value) ? 0 : STEEPEST * x.error;
    if (kind == DNNB_ACTIVATION_TANH)
        return (estimate){tanh(x.value), error_of(work, tanh(x.value), 0) + inherited};
    const gate g = gate_of(kind, x.value);
    const double value = is_gated(kind) && g.value > 0 ? x.value * g.value : g.value;
    return (estimate){value, error_of(work, value, x.value < 0 ? g.exponent : 0) + inherited};
}

/* The exponent is the one that error_of takes. */
static estimate slope_times(dnnb_dtype work, double slope, double exponent, double dy)
{
    return (estimate){slope * dy, error_of(work, slope, exponent) * fmax(fabs(dy), 1)};
}

estimate reference_activation_gradient(test_activation act, dnnb_dtype work, double x, double dy)
{
    const dnnb_activation kind = act.kind;
    if (isnan(x))
        return (estimate){NAN, 0};
    if (kind == DNNB_ACTIVATION_NONE || kind == DNNB_ACTIVATION_RELU)
        return (estimate){kind == DNNB_ACTIVATION_NONE || x > 0 ? dy : 0, 0};
    if (is_straight(kind)) {
        const double slope = straight_slope(act, x), value = slope == 0 ? 0 : slope * dy;
        return (estimate){value, kind == DNNB_ACTIVATION_RELU6 ? 0 : STRAIGHT_ROUNDINGS * roundoff(work) * fabs(value)};
    }
    if (kind == DNNB_ACTIVATION_ELU)
        return x > 0 ? (estimate){dy, 0} : slope_times(work, act.elu_alpha * exp(x), -bounded(x), dy);
    if (kind == DNNB_ACTIVATION_SOFTPLUS) {
        const double z = bounded(act.softplus_beta * x);
        return slope_times(work, sigmoid_of(z, 1).value, fmax(-z, 0), dy);
    }
    const gate g = gate_of(kind, x);
    const double steep = is_gated(kind) && g.slope > 0 ? x * g.slope : g.slope, level = is_gated(kind) ? g.value : 0;
    const double error = error_of(work, steep, g.exponent) + error_of(work, level, x < 0 ? g.exponent : 0);
    return (estimate){(steep + level) * dy, error * fmax(fabs(dy), 1)};
}

/* A slope that is a difference has an error in proportion to its terms. */
static estimate difference_times(dnnb_dtype work, double first, double second, double dy)
{
    return (estimate){(first - second) * dy,
                      STRAIGHT_ROUNDINGS * roundoff(work) * (fabs(first) + fabs(second)) * fabs(dy) +
                          error_of(work, 0, 2)};
}

static estimate gradient_from_y(test_activation act, dnnb_dtype work, double y, double dy)
{
    if (isnan(y))
        return (estimate){NAN, 0};
    switch (act.kind) {
    case DNNB_ACTIVATION_TANH: return difference_times(work, 1, y * y, dy);
    case DNNB_ACTIVATION_SIGMOID: return difference_times(work, y, y * y, dy);
    case DNNB_ACTIVATION_ELU: return y > 0 ? (estimate){dy, 0} : difference_times(work, act.elu_alpha, -y, dy);
    case DNNB_ACTIVATION_SOFTPLUS: return slope_times(work, -expm1(-act.softplus_beta * y), 2, dy);
    case DNNB_ACTIVATION_HARD_SIGMOID: return reference_activation_gradient(act, work, y > 0 && y < 1 ? 0 : 3, dy);
    default: return reference_activation_gradient(act, work, y, dy); /* y is on the same piece as x */
    }
}

dnnb_activation random_activation(void)
{
    return (dnnb_activation)random_int(DNNB_ACTIVATION_NONE, ACTIVATION_COUNT - 1);
}

double random_negative_slope(void)
{
    return ONE_OF(double, 0.01, 0.2, 0, -0.5, 3);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_activation_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_activation_backward(stream, options, in[0], in[1], out[0]);
}

static const void *keep(const dnnb_activation_options *o)
{
    note("activation %d, alpha %g, beta %g, beta_dx %g", o->activation, o->alpha, o->beta, o->beta_dx);
    note("negative_slope %g, elu_alpha %g, softplus_beta %g, from_y %" PRId64, o->negative_slope, o->elu_alpha,
         o->softplus_beta, o->from_y);
    return scratch_copy(o, sizeof *o);
}

static test_activation with_parameters(const dnnb_activation_options *o)
{
    return (test_activation){(dnnb_activation)o->activation, o->negative_slope, o->elu_alpha, o->softplus_beta};
}

test_call activation_forward_call(dnnb_activation_options options, tensor *x, tensor *y)
{
    const dnnb_dtype work = work_type(x, y, NULL);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const estimate value = reference_activation(with_parameters(&options), work, (estimate){tensor_get(x, i), 0});
        expected[i] = blend(work, options.alpha, value, options.beta, tensor_get(y, i));
    }
    return call_ready((test_call){run_forward, keep(&options), {x}, {y}, {expected}});
}

test_call activation_backward_call(dnnb_activation_options options, tensor *x, tensor *dy, tensor *dx)
{
    const dnnb_dtype work = work_type(x, dy, dx);
    estimate *expected = SCRATCH(estimate, dx->count);
    for (int64_t i = 0; i < dx->count; i++) {
        const estimate value = (options.from_y ? gradient_from_y : reference_activation_gradient)(
            with_parameters(&options), work, tensor_get(x, i), tensor_get(dy, i));
        expected[i] = blend(work, options.alpha, value, options.beta_dx, tensor_get(dx, i));
    }
    return call_ready((test_call){run_backward, keep(&options), {x, dy}, {dx}, {expected}});
}

static dnnb_activation_options random_options(void)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.alpha = random_alpha();
    options.beta = random_beta();
    options.beta_dx = random_beta();
    options.activation = random_activation();
    options.negative_slope = random_negative_slope();
    options.elu_alpha = ONE_OF(double, 0, 1, 1.6732632423543772, 0.1, -0.5);
    options.softplus_beta = ONE_OF(double, 1, -1, 0.3, 5);
    return options;
}

static tensor *random_x(call_size size, dnnb_dtype type, bool in_place)
{
    const tensor_shape shape = size == SMALL_CALL
                                   ? random_shape((int)random_int(0, one_in(4) ? DNNB_MAX_RANK : 3), 1000)
                                   : SHAPE(random_int(100, 200), random_int(300, 500));
    const double spread = ONE_OF(double, 0.01, 1, 4, 4, 15, 100);
    tensor *x = tensor_new("x", type, shape, random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    tensor_fill_uniform(x, -spread, spread);
    if (x->count > 0 && one_in(4))
        tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, INFINITY, -INFINITY));
    return x;
}

static test_call draw_forward(call_size size)
{
    const dnnb_activation_options options = random_options();
    const bool in_place = one_in(5);
    tensor *x = random_x(size, random_type(), in_place);
    return activation_forward_call(options, x,
                                   in_place ? x : random_output("y", random_type(), x->shape, options.beta));
}

/* The values are read first, because x's elements may overlap. */
static void turn_into_output(dnnb_activation_options *options, tensor *x)
{
    options->from_y = 1;
    options->alpha = 1;
    options->negative_slope = fabs(options->negative_slope);
    options->elu_alpha = fabs(options->elu_alpha);
    const double *values = tensor_values(x);
    for (int64_t i = 0; i < x->count; i++)
        tensor_set(x, i, reference_activation(with_parameters(options), DNNB_F64, (estimate){values[i], 0}).value);
}

static test_call draw_backward(call_size size)
{
    dnnb_activation_options options = random_options();
    const bool over_x = one_in(8), over_dy = !over_x && one_in(6);
    tensor *x = random_x(size, over_x ? random_float_type() : random_type(), over_x);
    if (output_determines_slope((dnnb_activation)options.activation) && one_in(3))
        turn_into_output(&options, x);
    tensor *dy =
        over_dy ? random_output("dy", random_float_type(), x->shape, 1) : random_input("dy", random_type(), x->shape);
    tensor *dx = over_x ? x : over_dy ? dy : random_output("dx", random_float_type(), x->shape, options.beta_dx);
    return activation_backward_call(options, x, dy, dx);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_activation_forward", .draw = draw_forward};
    static operation backward = {.name = "dnnb_activation_backward", .draw = draw_backward};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
