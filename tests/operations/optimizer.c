/* Steps on lists of one tensor. test_optimizer.c has longer ones. */
#include "support/support.h"

enum { VALUE, MEAN, SQUARE, MAX_SQUARE, COPY, ROUNDINGS = 6 /* in each formula */ };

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

typedef struct {
    test_call call;
    estimate *expected[MAX_CALL_OUTPUTS];
    double u;     /* the relative error of a formula */
    double scale; /* of the gradient, with its clipping */
} step_case;

static step_case random_case(call_size size, int states, double gradient_scale, double max_norm)
{
    static const char *const names[] = {"value", "mean", "square", "max_square"};
    const tensor_shape shape = random_call_shape(size);
    step_case c = {.call = {.inputs = {random_input("gradient", random_float_type(), shape)}}};
    tensor **out = c.call.outputs;
    out[VALUE] = random_output("value", random_float_type(), shape, 1);
    for (int i = MEAN; i <= states; i++)
        out[i] = tensor_fill_uniform(
            random_output(names[i], random_float_type() == DNNB_F64 ? DNNB_F64 : DNNB_F32, shape, 1),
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
    step_case c = random_case(size, one_in(3) ? MAX_SQUARE : SQUARE, o.gradient_scale, o.max_norm);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const double g = c.scale * tensor_get(c.call.inputs[0], i);
        c.expected[MEAN][i] = plus(&c, o.beta1 * before(&c, MEAN, i), (estimate){(1 - o.beta1) * g, 0});
        estimate square = c.expected[SQUARE][i] =
            plus(&c, o.beta2 * before(&c, SQUARE, i), (estimate){(1 - o.beta2) * g * g, c.u * g * g});
        if (c.call.outputs[MAX_SQUARE])
            square = c.expected[MAX_SQUARE][i] =
                (estimate){fmax(square.value, before(&c, MAX_SQUARE, i)), square.error};
        const double root = sqrt(square.value / (1 - pow(o.beta2, (double)o.step))) + o.epsilon;
        estimate step = times(-o.learning_rate / (1 - pow(o.beta1, (double)o.step)) / root, c.expected[MEAN][i]);
        step.error += fabs(step.value) * (c.u + square.error / square.value);
        expect_value(&c, i, plus(&c, (1 - o.learning_rate * o.weight_decay) * before(&c, VALUE, i), step));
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
    step_case c = random_case(size, o.momentum != 0 ? MEAN : VALUE, o.gradient_scale, o.max_norm);
    for (int64_t i = 0; i < c.call.inputs[0]->count; i++) {
        const double value = before(&c, VALUE, i);
        estimate step = plus(&c, o.weight_decay * value, (estimate){c.scale * tensor_get(c.call.inputs[0], i), 0});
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

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_adamw_step", .draw = draw_adamw},
                               {.name = "dnnb_sgd_step", .draw = draw_sgd}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
