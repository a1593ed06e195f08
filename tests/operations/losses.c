#include "losses.h"

enum { X, TARGETS, WEIGHTS, POSITIVE_WEIGHTS, DLOSS, INPUTS };
enum { PLAIN_ROUNDINGS = 6, LOG_ROUNDINGS = 24 /* of an exponential, a logarithm and their factors */ };

/* The losses before their reduction, and the slopes of each element's loss. */
typedef struct {
    const loss_case *of;
    dnnb_dtype work;
    int64_t count, classes, inner; /* an element-wise loss has one class */
    estimate *losses, *dx, *dtargets;
} model;

static double weight_at(const tensor *weights, const tensor *x, int64_t i)
{
    return weights ? tensor_get(weights, shape_source(weights->shape, x->shape, i)) : 1;
}

static void squared_error(const model *m, int64_t i)
{
    const double d = tensor_get(m->of->x, i) - tensor_get(m->of->targets, i), u = PLAIN_ROUNDINGS * roundoff(m->work);
    m->losses[i] = (estimate){d * d, u * d * d};
    m->dx[i] = (estimate){2 * d, 2 * u * fabs(d)};
    m->dtargets[i] = (estimate){-2 * d, m->dx[i].error};
}

static void binary_cross_entropy_with_logits(const model *m, int64_t i)
{
    const loss_case *c = m->of;
    const double x = tensor_get(c->x, i), t = tensor_get(c->targets, i);
    const double w = weight_at(c->weights, c->x, i), positive = weight_at(c->positive_weights, c->x, i);
    const double tail = log1p(exp(-fabs(x))), if_one = fmax(-x, 0) + tail, if_zero = fmax(x, 0) + tail;
    const double u = LOG_ROUNDINGS * roundoff(m->work) * w, sum = positive * t * if_one + (1 - t) * if_zero;
    m->losses[i] = (estimate){w * sum, u * sum};
    m->dx[i] = (estimate){w * ((1 - t) * exp(-if_one) - positive * t * exp(-if_zero)), u * (1 - t + positive * t)};
    m->dtargets[i] = (estimate){w * (positive * if_one - if_zero), u * (positive * if_one + if_zero)};
}

static double class_weight(const model *m, int64_t label)
{
    return m->of->weights ? tensor_get(m->of->weights, label) : 1;
}

static double class_factor(const model *m, int64_t label, int64_t i)
{
    const double smoothing = m->of->options.label_smoothing;
    return class_weight(m, label) * ((1 - smoothing) * tensor_get(m->of->targets, i) + smoothing / (double)m->classes);
}

static void soft_cross_entropy(const model *m, int64_t row)
{
    const tensor *x = m->of->x;
    const int64_t first = row / m->inner * m->classes * m->inner + row % m->inner;
    double peak = -INFINITY, sum = 0, factors = 0;
    for (int64_t j = 0; j < m->classes; j++)
        peak = fmax(peak, tensor_get(x, first + j * m->inner));
    for (int64_t j = 0; j < m->classes; j++) {
        sum += exp(tensor_get(x, first + j * m->inner) - peak);
        factors += class_factor(m, j, first + j * m->inner);
    }
    const double log_sum = log(sum), relative = sum_roundoff(m->work, m->classes) + LOG_ROUNDINGS * roundoff(m->work);
    for (int64_t j = 0; j < m->classes; j++) {
        const int64_t i = first + j * m->inner;
        const double surprise = peak - tensor_get(x, i) + log_sum, error = relative * (1 + surprise);
        const double factor = class_factor(m, j, i), share = factors * exp(-surprise);
        const double of_target = class_weight(m, j) * (1 - m->of->options.label_smoothing);
        if (factor != 0) {
            m->losses[row].value += factor * surprise;
            m->losses[row].error += factor * error;
        }
        m->dx[i] = (estimate){share - factor, share * (error + relative) + factor * relative};
        m->dtargets[i] = (estimate){of_target * surprise, of_target * error};
    }
}

static int class_axis(const loss_case *c)
{
    return c->options.axis < 0 ? c->options.axis + c->x->shape.rank : c->options.axis;
}

static tensor_shape shape_of_losses(const loss_case *c)
{
    tensor_shape shape = SCALAR;
    for (int d = 0; d < c->x->shape.rank; d++)
        if (c->kind != SOFT_CROSS_ENTROPY || d != class_axis(c))
            shape = shape_append(shape, c->x->shape.dims[d]);
    return shape;
}

static model model_of(const loss_case *c, dnnb_dtype work)
{
    static void (*const formulas[])(const model *, int64_t) = {squared_error, binary_cross_entropy_with_logits,
                                                               soft_cross_entropy};
    const dnnb_soft_cross_entropy_options *o = &c->options;
    note("reduction %d, alpha %g, betas %g %g %g, smoothing %g, axis %d", o->reduction, o->alpha, o->beta, o->beta_dx,
         o->beta_dtargets, o->label_smoothing, o->axis);
    model m = {.of = c, .work = work, .count = shape_count(shape_of_losses(c)), .classes = 1, .inner = 1};
    if (c->kind == SOFT_CROSS_ENTROPY) {
        m.classes = c->x->shape.dims[class_axis(c)];
        m.inner = shape_product(c->x->shape, class_axis(c) + 1, c->x->shape.rank);
    }
    m.losses = SCRATCH(estimate, m.count);
    m.dx = SCRATCH(estimate, c->x->count);
    m.dtargets = SCRATCH(estimate, c->x->count);
    for (int64_t i = 0; i < m.count; i++)
        formulas[c->kind](&m, i);
    return m;
}

static dnnb_status run_squared(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_mean_squared_error_forward(stream, options, in[X], in[TARGETS], out[0]);
}

static dnnb_status run_binary(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_binary_cross_entropy_with_logits_forward(stream, options, in[X], in[TARGETS], in[WEIGHTS],
                                                         in[POSITIVE_WEIGHTS], out[0]);
}

static dnnb_status run_soft(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_soft_cross_entropy_forward(stream, options, in[X], in[TARGETS], in[WEIGHTS], out[0]);
}

static dnnb_status run_squared_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                        const dnnb_output *out)
{
    return dnnb_mean_squared_error_backward(stream, options, in[X], in[TARGETS], in[DLOSS], out[0], out[1]);
}

static dnnb_status run_binary_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                       const dnnb_output *out)
{
    return dnnb_binary_cross_entropy_with_logits_backward(stream, options, in[X], in[TARGETS], in[WEIGHTS],
                                                          in[POSITIVE_WEIGHTS], in[DLOSS], out[0], out[1]);
}

static dnnb_status run_soft_backward(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                     const dnnb_output *out)
{
    return dnnb_soft_cross_entropy_backward(stream, options, in[X], in[TARGETS], in[WEIGHTS], in[DLOSS], out[0],
                                            out[1]);
}

static const void *options_of(const loss_case *c)
{
    const dnnb_soft_cross_entropy_options *o = &c->options;
    const dnnb_mean_squared_error_options fewer = {sizeof fewer,     o->alpha,     o->beta, o->beta_dx,
                                                   o->beta_dtargets, o->reduction, 0};
    return c->kind == SOFT_CROSS_ENTROPY ? scratch_copy(o, sizeof *o) : scratch_copy(&fewer, sizeof fewer);
}

static test_call bare_forward(const loss_case *c)
{
    return (test_call){.run = c->kind == SQUARED_ERROR          ? run_squared
                              : c->kind == BINARY_CROSS_ENTROPY ? run_binary
                                                                : run_soft,
                       .options = options_of(c),
                       .inputs = {c->x, c->targets, c->weights, c->positive_weights},
                       .outputs = {c->loss}};
}

static test_call bare_backward(const loss_case *c)
{
    return (test_call){.run = c->kind == SQUARED_ERROR          ? run_squared_backward
                              : c->kind == BINARY_CROSS_ENTROPY ? run_binary_backward
                                                                : run_soft_backward,
                       .options = options_of(c),
                       .inputs = {c->x, c->targets, c->weights, c->positive_weights, c->dloss},
                       .outputs = {c->dx, c->dtargets}};
}

static dnnb_status run_bare(test_call call, dnnb_stream *stream)
{
    dnnb_input in[INPUTS];
    for (int i = 0; i < INPUTS; i++)
        in[i] = input_of(call.inputs[i]);
    return call.run(stream, call.options, in, (dnnb_output[]){output_of(call.outputs[0]), output_of(call.outputs[1])});
}

dnnb_status loss_forward(const loss_case *c, dnnb_stream *stream)
{
    return run_bare(bare_forward(c), stream);
}

dnnb_status loss_backward(const loss_case *c, dnnb_stream *stream)
{
    return run_bare(bare_backward(c), stream);
}

static double divisor_of(const model *m)
{
    return m->of->options.reduction == DNNB_REDUCTION_MEAN ? (double)m->count : 1;
}

static estimate total_of(const model *m)
{
    const double relative = sum_roundoff(m->work, m->count) + 2 * roundoff(m->work);
    estimate total = {0, 0};
    for (int64_t i = 0; i < m->count; i++) {
        total.value += m->losses[i].value;
        total.error += m->losses[i].error + relative * fabs(m->losses[i].value);
    }
    return (estimate){total.value / divisor_of(m), total.error / divisor_of(m)};
}

test_call loss_forward_call(const loss_case *c)
{
    const model m = model_of(c, WORK_TYPE_OF(c->x, c->targets, c->weights, c->positive_weights, c->loss));
    estimate *expected = SCRATCH(estimate, c->loss->count);
    for (int64_t i = 0; i < c->loss->count; i++) {
        const estimate loss = c->options.reduction == DNNB_REDUCTION_NONE ? m.losses[i] : total_of(&m);
        expected[i] = blend(m.work, c->options.alpha, loss, c->options.beta, tensor_get(c->loss, i));
    }
    test_call call = bare_forward(c);
    call.expected[0] = expected;
    return call_ready(call);
}

static const estimate *gradient_of(const model *m, estimate *slopes, double beta, const tensor *output)
{
    const loss_case *c = m->of;
    for (int64_t i = 0; output && i < output->count; i++) {
        const int64_t row = i / m->inner / m->classes * m->inner + i % m->inner;
        const int64_t at = c->options.reduction == DNNB_REDUCTION_NONE ? row : 0;
        const double g = (c->dloss ? tensor_get(c->dloss, at) : 1) / divisor_of(m);
        const double error = slopes[i].error + PLAIN_ROUNDINGS * roundoff(m->work) * fabs(slopes[i].value);
        slopes[i] = blend(m->work, c->options.alpha, (estimate){g * slopes[i].value, fabs(g) * error}, beta,
                          tensor_get(output, i));
    }
    return slopes;
}

test_call loss_backward_call(const loss_case *c)
{
    const model m =
        model_of(c, WORK_TYPE_OF(c->x, c->targets, c->weights, c->positive_weights, c->dloss, c->dx, c->dtargets));
    test_call call = bare_backward(c);
    call.expected[0] = gradient_of(&m, m.dx, c->options.beta_dx, c->dx);
    call.expected[1] = gradient_of(&m, m.dtargets, c->options.beta_dtargets, c->dtargets);
    return call_ready(call);
}

static tensor *random_weights(const char *name, tensor_shape shape)
{
    if (one_in(2))
        return NULL;
    return tensor_fill_uniform(tensor_new(name, random_float_type(), shape, random_layout(INPUT_LAYOUTS)), 0, 3);
}

static loss_case random_case(loss_kind kind, call_size size, int layouts_of_x)
{
    loss_case c = {.kind = kind, .options = DNNB_SOFT_CROSS_ENTROPY_OPTIONS_INIT};
    c.options.alpha = random_alpha();
    c.options.beta = random_beta();
    c.options.beta_dx = random_beta();
    c.options.beta_dtargets = random_beta();
    c.options.reduction = (int32_t)random_int(DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);
    tensor_shape shape = random_call_shape(size);
    if (kind == SOFT_CROSS_ENTROPY) {
        shape = shape.rank > 0 ? shape : SHAPE(random_int(1, 300));
        c.options.axis = one_in(2) ? -1 : (int32_t)random_int(-shape.rank, shape.rank - 1);
        c.options.label_smoothing = ONE_OF(double, 0, 0, 0.1, 1);
    }
    const double reach = ONE_OF(double, 1, 8);
    c.x = tensor_fill_uniform(tensor_new("x", random_float_type(), shape, random_layout(layouts_of_x)), -reach, reach);
    c.targets = tensor_new("targets", random_type(), shape, random_layout(INPUT_LAYOUTS));
    if (kind == SQUARED_ERROR)
        tensor_fill_random(c.targets);
    else
        tensor_fill_uniform(c.targets, 0, 1);
    if (kind == BINARY_CROSS_ENTROPY) {
        c.weights = random_weights("weights", random_broadcast(shape));
        c.positive_weights = random_weights("positive_weights", random_broadcast(shape));
    } else if (kind == SOFT_CROSS_ENTROPY) {
        c.weights = random_weights("weights", SHAPE(shape.dims[class_axis(&c)]));
    }
    return c;
}

static tensor_shape shape_of_loss(const loss_case *c)
{
    return c->options.reduction == DNNB_REDUCTION_NONE ? shape_of_losses(c) : SCALAR;
}

static test_call random_forward(loss_kind kind, call_size size)
{
    loss_case c = random_case(kind, size, INPUT_LAYOUTS);
    c.loss = random_output("loss", random_float_type(), shape_of_loss(&c), c.options.beta);
    return loss_forward_call(&c);
}

static test_call random_backward(loss_kind kind, call_size size)
{
    const bool is_in_place = one_in(4);
    loss_case c = random_case(kind, size, is_in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS);
    c.dloss = one_in(3) ? NULL : random_input("dloss", random_float_type(), shape_of_loss(&c));
    const tensor_shape shape = c.x->shape;
    c.dx = is_in_place ? c.x : random_gradient("dx", shape, c.options.beta_dx);
    c.dtargets =
        c.dx && one_in(2) ? NULL : random_output("dtargets", random_float_type(), shape, c.options.beta_dtargets);
    return loss_backward_call(&c);
}

static test_call draw_squared_forward(call_size size)
{
    return random_forward(SQUARED_ERROR, size);
}

static test_call draw_squared_backward(call_size size)
{
    return random_backward(SQUARED_ERROR, size);
}

static test_call draw_binary_forward(call_size size)
{
    return random_forward(BINARY_CROSS_ENTROPY, size);
}

static test_call draw_binary_backward(call_size size)
{
    return random_backward(BINARY_CROSS_ENTROPY, size);
}

static test_call draw_soft_forward(call_size size)
{
    return random_forward(SOFT_CROSS_ENTROPY, size);
}

static test_call draw_soft_backward(call_size size)
{
    return random_backward(SOFT_CROSS_ENTROPY, size);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_mean_squared_error_forward", .draw = draw_squared_forward},
                               {.name = "dnnb_mean_squared_error_backward", .draw = draw_squared_backward},
                               {.name = "dnnb_binary_cross_entropy_with_logits_forward", .draw = draw_binary_forward},
                               {.name = "dnnb_binary_cross_entropy_with_logits_backward", .draw = draw_binary_backward},
                               {.name = "dnnb_soft_cross_entropy_forward", .draw = draw_soft_forward},
                               {.name = "dnnb_soft_cross_entropy_backward", .draw = draw_soft_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
