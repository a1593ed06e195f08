/* Steps on lists of one tensor. test_optimizer.c has longer ones. */
#include "support/support.h"

enum { VALUE, MEAN, SQUARE, MAX_SQUARE, COPY, ROUNDINGS = 6 /* in each formula */ };
enum { VELOCITY = MAX_SQUARE }; /* RMSprop's */

static const dnnb_output *list_of(const dnnb_output *entry)
{
    return entry->desc || entry->data ? entry : NULL;
}

static dnnb_status run_adamw(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_adamw_step(stream, options, 1, in, out, &out[MEAN], &out[SQUARE], list_of(&out[MAX_SQUARE]),
                           &out[COPY]);
}

static dnnb_status run_sgd(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_sgd_step(stream, options, 1, in, out, list_of(&out[MEAN]), list_of(&out[COPY]));
}

static dnnb_status run_rmsprop(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_rmsprop_step(stream, options, 1, in, out, &out[SQUARE], list_of(&out[MEAN]), list_of(&out[VELOCITY]),
                             list_of(&out[COPY]));
}

static dnnb_status run_adagrad(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_adagrad_step(stream, options, 1, in, out, &out[SQUARE], list_of(&out[COPY]));
}

typedef struct {
    test_call call;
    estimate *expected[MAX_CALL_OUTPUTS];
    double u;     /* the relative error of a formula */
    double scale; /* of the gradient, with its clipping */
} step_case;

/* The names of the states from MEAN on, with NULL for those that the step lacks. */
typedef struct {
    const char *of[COPY - MEAN];
} state_names;

static step_case random_case(call_size size, state_names names, double gradient_scale, double max_norm)
{
    const tensor_shape shape = random_call_shape(size);
    step_case c = {.call = {.inputs = {random_input("gradient", random_float_type(), shape)}}};
    tensor **out = c.call.outputs;
    out[VALUE] = random_output("value", random_float_type(), shape, 1);
    for (int i = MEAN; i < COPY; i++)
        if (names.of[i - MEAN])
            out[i] = tensor_fill_uniform(
                random_output(names.of[i - MEAN], random_float_type() == DNNB_F64 ? DNNB_F64 : DNNB_F32, shape, 1),
                i == MEAN ? -1 : 0, 1);
    out[COPY] = one_in(2) ? NULL : random_output("copy", random_float_type(), shape, 0);
    for (int i = VALUE; i <= COPY; i++)
        c.call.expected[i] = c.expected[i] = SCRATCH(estimate, shape_count(shape));

    double squares = 0;
    for (int64_t i = 0; i < shape_count(shape); i++)
        squares += pow(gradient_scale * tensor_get(c.call.inputs[0], i), 2);
    c.scale = gradient_scale * (max_norm > 0 ? fmin(1, max_norm / (sqrt(squares) + 1e-6)) : 1);
    c.u = ROUNDINGS * roundoff(WORK_TYPE_OF(c.call.inputs[0], out[VALUE], out[MEAN], out[SQUARE], out[MAX_SQUARE])) +
          (max_norm > 0) * sum_roundoff(DNNB_F64, shape_count(shape));
    return c;
}

static double before(const step_case *c, int which, int64_t i)
{
    return tensor_get(c->call.outputs[which], i);
}

static estimate plus(const step_case *c, double a, estimate b)
{
    return (estimate){a + b.value, b.error + c->u * (fabs(a) + fabs(b.value))};
}

/* Stochastic rounding gives either neighbour, which are those that lie nearest to the points half a spacing away. */
static estimate rounded_either_way(dnnb_dtype type, estimate exact)
{
    if (type != DNNB_F16 && type != DNNB_BF16)
        return exact;
    const int exponent = ilogb(fmax(fabs(exact.value) + exact.error, type == DNNB_F16 ? 0x1p-14 : 0x1p-126));
    return (estimate){exact.value, exact.error + ldexp(0.5, exponent - (type == DNNB_F16 ? 10 : 7))};
}

static void expect_value(const step_case *c, int64_t i, estimate exact)
{
    c->expected[COPY][i] = exact;
    c->expected[VALUE][i] = rounded_either_way(c->call.outputs[VALUE]->type, exact);
}

static estimate times(double factor, estimate a)
{
    return (estimate){factor * a.value, fabs(factor) * a.error};
}

static estimate decayed_gradient(const step_case *c, double weight_decay, int64_t i)
{
    return plus(c, weight_decay * before(c, VALUE, i), (estimate){c->scale * tensor_get(c->call.inputs[0], i), 0});
}

static estimate squared(estimate a)
{
    return (estimate){a.value * a.value, (2 * fabs(a.value) + a.error) * a.error};
}

/* a / (sqrt(square) + epsilon) */
static estimate over_root(const step_case *c, estimate a, estimate square, double epsilon)
{
    estimate quotient = times(1 / (sqrt(square.value) + epsilon), a);
    quotient.error += fabs(quotient.value) * (c->u + square.error / square.value);
    return quotient;
}

static test_call draw_adamw(call_size size)
{
    dnnb_adamw_options o = DNNB_ADAMW_OPTIONS_INIT;
    o.learning_rate = ONE_OF(double, 0.1, 1e-3);
    o.beta1 = ONE_OF(double, 0.9, 0);
    o.beta2 = ONE_OF(double, 0.999, 0.5);
    o.epsilon = ONE_OF(double, 1e-8, 0.1);
    o.weight_decay = ONE_OF(double, 0, 0.5);
    o.gradient_scale = random_alpha();
    o.max_norm = ONE_OF(double, 0, 0, 1, 1000);
    o.step = random_log_int(1, 100000);
    o.coupled_decay = one_in(3);
    const double coupled = o.coupled_decay ? o.weight_decay : 0;
    step_case c = random_case(size, (state_names){{"mean", "square", one_in(3) ? "max_square" : NULL}},
                              o.gradient_scale, o.max_norm);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const estimate g = decayed_gradient(&c, coupled, i);
        c.expected[MEAN][i] = plus(&c, o.beta1 * before(&c, MEAN, i), times(1 - o.beta1, g));
        estimate square = c.expected[SQUARE][i] =
            plus(&c, o.beta2 * before(&c, SQUARE, i), times(1 - o.beta2, squared(g)));
        if (c.call.outputs[MAX_SQUARE])
            square = c.expected[MAX_SQUARE][i] =
                (estimate){fmax(square.value, before(&c, MAX_SQUARE, i)), square.error};
        const estimate mean = times(-o.learning_rate / (1 - pow(o.beta1, (double)o.step)), c.expected[MEAN][i]);
        const estimate step = over_root(&c, mean, times(1 / (1 - pow(o.beta2, (double)o.step)), square), o.epsilon);
        expect_value(&c, i, plus(&c, (1 - o.learning_rate * (o.weight_decay - coupled)) * before(&c, VALUE, i), step));
    }
    c.call.run = run_adamw;
    c.call.options = scratch_copy(&o, sizeof o);
    return c.call;
}

static test_call draw_sgd(call_size size)
{
    dnnb_sgd_options o = DNNB_SGD_OPTIONS_INIT;
    o.learning_rate = ONE_OF(double, 0.1, 1e-3);
    o.momentum = ONE_OF(double, 0, 0.9, 0.9);
    o.dampening = ONE_OF(double, 0, 0.3);
    o.weight_decay = ONE_OF(double, 0, 0.5);
    o.gradient_scale = random_alpha();
    o.max_norm = ONE_OF(double, 0, 0, 1, 1000);
    o.nesterov = one_in(3);
    o.step = random_int(0, 1);
    step_case c = random_case(size, (state_names){{o.momentum != 0 ? "velocity" : NULL}}, o.gradient_scale, o.max_norm);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const double value = before(&c, VALUE, i);
        estimate step = decayed_gradient(&c, o.weight_decay, i);
        if (o.momentum != 0) {
            const estimate velocity = c.expected[MEAN][i] =
                plus(&c, o.momentum * before(&c, MEAN, i), times(o.momentum == 0 ? 1 : 1 - o.dampening, step));
            const estimate ahead = plus(&c, step.value, times(o.momentum, velocity));
            step = o.nesterov ? (estimate){ahead.value, ahead.error + step.error} : velocity;
        }
        expect_value(&c, i, plus(&c, value, times(-o.learning_rate, step)));
    }
    c.call.run = run_sgd;
    c.call.options = scratch_copy(&o, sizeof o);
    return c.call;
}

static test_call draw_rmsprop(call_size size)
{
    dnnb_rmsprop_options o = DNNB_RMSPROP_OPTIONS_INIT;
    o.learning_rate = ONE_OF(double, 0.1, 1e-3);
    o.smoothing = ONE_OF(double, 0.99, 0.5);
    o.epsilon = ONE_OF(double, 1e-8, 0.1);
    o.momentum = ONE_OF(double, 0, 0.9);
    o.weight_decay = ONE_OF(double, 0, 0.5);
    o.gradient_scale = random_alpha();
    o.max_norm = ONE_OF(double, 0, 0, 1, 1000);
    o.step = random_int(0, 1);
    const bool is_centred = one_in(2);
    const state_names names = {{is_centred ? "mean" : NULL, "square", o.momentum != 0 ? "velocity" : NULL}};
    step_case c = random_case(size, names, o.gradient_scale, o.max_norm);
    if (is_centred) /* as in any real run, a square exceeds its mean's */
        tensor_fill_uniform(c.call.outputs[SQUARE], 1.25, 2);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const estimate d = decayed_gradient(&c, o.weight_decay, i);
        estimate variance = c.expected[SQUARE][i] =
            plus(&c, o.smoothing * before(&c, SQUARE, i), times(1 - o.smoothing, squared(d)));
        if (is_centred) {
            c.expected[MEAN][i] = plus(&c, o.smoothing * before(&c, MEAN, i), times(1 - o.smoothing, d));
            const estimate centred = plus(&c, variance.value, times(-1, squared(c.expected[MEAN][i])));
            variance = (estimate){centred.value, centred.error + variance.error};
        }
        estimate step = over_root(&c, d, variance, o.epsilon);
        if (o.momentum != 0)
            step = c.expected[VELOCITY][i] = plus(&c, o.momentum * before(&c, VELOCITY, i), step);
        expect_value(&c, i, plus(&c, before(&c, VALUE, i), times(-o.learning_rate, step)));
    }
    c.call.run = run_rmsprop;
    c.call.options = scratch_copy(&o, sizeof o);
    return c.call;
}

static test_call draw_adagrad(call_size size)
{
    dnnb_adagrad_options o = DNNB_ADAGRAD_OPTIONS_INIT;
    o.learning_rate = ONE_OF(double, 0.1, 1e-3);
    o.rate_decay = ONE_OF(double, 0, 0.25);
    o.epsilon = ONE_OF(double, 1e-10, 0.1);
    o.weight_decay = ONE_OF(double, 0, 0.5);
    o.gradient_scale = random_alpha();
    o.max_norm = ONE_OF(double, 0, 0, 1, 1000);
    o.step = random_log_int(1, 1000);
    step_case c = random_case(size, (state_names){{NULL, "square"}}, o.gradient_scale, o.max_norm);
    const double rate = o.learning_rate / (1 + (double)(o.step - 1) * o.rate_decay);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const estimate d = decayed_gradient(&c, o.weight_decay, i);
        c.expected[SQUARE][i] = plus(&c, before(&c, SQUARE, i), squared(d));
        const estimate step = over_root(&c, d, c.expected[SQUARE][i], o.epsilon);
        expect_value(&c, i, plus(&c, before(&c, VALUE, i), times(-rate, step)));
    }
    c.call.run = run_adagrad;
    c.call.options = scratch_copy(&o, sizeof o);
    return c.call;
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_adamw_step", .draw = draw_adamw},
                               {.name = "dnnb_sgd_step", .draw = draw_sgd},
                               {.name = "dnnb_rmsprop_step", .draw = draw_rmsprop},
                               {.name = "dnnb_adagrad_step", .draw = draw_adagrad}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
