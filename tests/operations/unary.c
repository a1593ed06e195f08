#include "unary.h"

#include <float.h>

enum {
    ULPS = 4,
    SLOPE_ROUNDINGS = 6 /* of the constants and products around the function in a slope */
};

bool unary_takes_y(int32_t function)
{
    return function == DNNB_UNARY_EXP || function == DNNB_UNARY_SQRT || function == DNNB_UNARY_RSQRT;
}

static double ulp_of(dnnb_dtype work, double value)
{
    const double smallest = work == DNNB_F64 ? DBL_MIN : FLT_MIN,
                 epsilon = work == DNNB_F64 ? DBL_EPSILON : FLT_EPSILON;
    return isfinite(value) ? ldexp(epsilon, ilogb(fmax(fabs(value), smallest))) : 0;
}

static dnnb_unary_options rounded_to(dnnb_dtype work, dnnb_unary_options o)
{
    o.exponent = number_round(work, o.exponent);
    o.low = number_round(work, o.low);
    o.high = number_round(work, o.high);
    return o;
}

static double value_at(const dnnb_unary_options *o, double x)
{
    switch (o->function) {
    case DNNB_UNARY_EXP: return exp(x);
    case DNNB_UNARY_LOG: return log(x);
    case DNNB_UNARY_SQRT: return sqrt(x);
    case DNNB_UNARY_RSQRT: return 1 / sqrt(x);
    case DNNB_UNARY_POW: return pow(x, o->exponent);
    case DNNB_UNARY_ABS: return fabs(x);
    case DNNB_UNARY_SIN: return sin(x);
    case DNNB_UNARY_COS: return cos(x);
    case DNNB_UNARY_ERF: return erf(x);
    case DNNB_UNARY_CLAMP: return isnan(x) ? x : fmin(fmax(x, o->low), o->high);
    default: return rint(x);
    }
}

/* In f64, one more is the C library's. */
static double ulps_allowed(const dnnb_unary_options *o, dnnb_dtype work)
{
    if (o->function == DNNB_UNARY_ABS || o->function == DNNB_UNARY_CLAMP || o->function == DNNB_UNARY_ROUND)
        return 0;
    return ULPS + (work == DNNB_F64) + (o->function == DNNB_UNARY_POW ? fabs(o->exponent) : 0);
}

static double slope_at(const dnnb_unary_options *o, double x)
{
    if (o->function == DNNB_UNARY_POW)
        return o->exponent == 0 ? 0 : o->exponent * pow(x, o->exponent - 1);
    if (isnan(x))
        return x;
    switch (o->function) {
    case DNNB_UNARY_EXP: return o->from_y ? x : exp(x);
    case DNNB_UNARY_LOG: return 1 / x;
    case DNNB_UNARY_SQRT: return 0.5 / (o->from_y ? x : sqrt(x));
    case DNNB_UNARY_RSQRT: return o->from_y ? -0.5 * x * x * x : -0.5 / (x * sqrt(x));
    case DNNB_UNARY_ABS: return (x > 0) - (x < 0);
    case DNNB_UNARY_SIN: return cos(x);
    case DNNB_UNARY_COS: return -sin(x);
    case DNNB_UNARY_ERF: return M_2_SQRTPI * exp(-x * x);
    case DNNB_UNARY_CLAMP: return o->low <= x && x <= o->high;
    default: return 0;
    }
}

/* The rounding of an exponential's argument, or of a power's exponent less 1, becomes a relative error. */
static double magnified_roundings(const dnnb_unary_options *o, double x)
{
    if (!isfinite(x) || x == 0)
        return 0;
    if (o->function == DNNB_UNARY_POW)
        return fabs((o->exponent - 1) * log(fabs(x)));
    return o->function == DNNB_UNARY_ERF ? 2 * x * x : 0;
}

/* dy is finite. */
static estimate gradient_of(const dnnb_unary_options *o, dnnb_dtype work, double x, double dy)
{
    const double value = slope_at(o, x) * dy, ulps = ulps_allowed(o, work);
    if (ulps == 0)
        return (estimate){value, 0};
    const double roundings = 2 * ulps + SLOPE_ROUNDINGS + magnified_roundings(o, x);
    const double underflow = roundings * ulp_of(work, 0) * fmax(fabs(dy), 1);
    return (estimate){value, roundings * roundoff(work) * fabs(value) + underflow};
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_unary_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_unary_backward(stream, options, in[0], in[1], out[0]);
}

static const void *keep(const dnnb_unary_options *o)
{
    note("function %d, exponent %g, from %g to %g, from_y %d, alpha %g, betas %g %g", o->function, o->exponent, o->low,
         o->high, o->from_y, o->alpha, o->beta, o->beta_dx);
    return scratch_copy(o, sizeof *o);
}

test_call unary_forward_call(dnnb_unary_options options, tensor *x, tensor *y)
{
    const dnnb_dtype work = work_type(x, y, NULL);
    const dnnb_unary_options o = rounded_to(work, options);
    estimate *expected = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        const double value = value_at(&o, tensor_get(x, i));
        const estimate result = {value, ulps_allowed(&o, work) * ulp_of(work, value)};
        expected[i] = blend(work, o.alpha, result, o.beta, tensor_get(y, i));
    }
    return call_ready((test_call){run_forward, keep(&options), {x}, {y}, {expected}});
}

test_call unary_backward_call(dnnb_unary_options options, tensor *x, tensor *dy, tensor *dx)
{
    const dnnb_dtype work = work_type(x, dy, dx);
    const dnnb_unary_options o = rounded_to(work, options);
    estimate *expected = SCRATCH(estimate, dx->count);
    for (int64_t i = 0; i < dx->count; i++) {
        const estimate result = gradient_of(&o, work, tensor_get(x, i), tensor_get(dy, i));
        expected[i] = blend(work, o.alpha, result, o.beta_dx, tensor_get(dx, i));
    }
    return call_ready((test_call){run_backward, keep(&options), {x, dy}, {dx}, {expected}});
}

static dnnb_unary_options random_options(void)
{
    dnnb_unary_options o = DNNB_UNARY_OPTIONS_INIT;
    o.alpha = random_alpha();
    o.beta = random_beta();
    o.beta_dx = random_beta();
    o.function = one_in(5) ? DNNB_UNARY_POW : (int32_t)random_int(0, UNARY_COUNT - 1);
    o.exponent = one_in(2) ? (double)random_int(-18, 18) : ONE_OF(double, 0, 1, 2, 3, -1, 0.5, -0.5, 1.5, 0.3, -2.7);
    o.low = ONE_OF(double, -INFINITY, -1, -0.25, 0);
    o.high = ONE_OF(double, INFINITY, 2, 0.5, 0);
    return o;
}

/* No result overflows f32, where alpha or dy could bring it back into range. */
static void fill_domain(const dnnb_unary_options *o, tensor *x)
{
    const double spread = ONE_OF(double, 0.01, 1, 4, 60);
    if (o->function == DNNB_UNARY_POW && o->exponent == rint(o->exponent) && one_in(2))
        tensor_fill_uniform(x, -4, -0.25);
    else if (o->function >= DNNB_UNARY_LOG && o->function <= DNNB_UNARY_POW)
        tensor_fill_uniform(x, 0.1, o->function == DNNB_UNARY_POW ? 4 : 1 + spread);
    else if (one_in(4))
        tensor_fill_whole(x, -3, 3);
    else
        tensor_fill_uniform(x, -spread, spread);
}

static tensor *random_x(const dnnb_unary_options *o, call_size size, bool in_place, double special)
{
    const int layout = random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS);
    tensor *x = tensor_new("x", random_float_type(), random_call_shape(size), layout);
    fill_domain(o, x);
    if (x->count > 0 && one_in(3))
        tensor_set(x, random_int(0, x->count - 1), special);
    return x;
}

static test_call draw_forward(call_size size)
{
    const dnnb_unary_options o = random_options();
    const bool in_place = one_in(5);
    tensor *x = random_x(&o, size, in_place, ONE_OF(double, NAN, INFINITY, -INFINITY, 0, -1));
    return unary_forward_call(o, x, in_place ? x : random_output("y", random_float_type(), x->shape, o.beta));
}

static test_call draw_backward(call_size size)
{
    dnnb_unary_options o = random_options();
    o.from_y = unary_takes_y(o.function) && one_in(2);
    if (o.from_y)
        o.alpha = 1;
    const bool over_x = one_in(8), over_dy = !over_x && one_in(6);
    tensor *x = random_x(&o, size, over_x, NAN);
    tensor *dy = over_dy ? random_output("dy", random_float_type(), x->shape, 1)
                         : random_input("dy", random_float_type(), x->shape);
    tensor *dx = over_x ? x : over_dy ? dy : random_output("dx", random_float_type(), x->shape, o.beta_dx);
    return unary_backward_call(o, x, dy, dx);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_unary_forward", .draw = draw_forward},
                               {.name = "dnnb_unary_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
