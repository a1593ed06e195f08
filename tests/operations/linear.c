#include "linear.h"

#include "campaign.h"
#include "weights.h"

typedef struct {
    tensor_shape x, w, bias, y;
    int64_t rows, in, out;
    const weights_format *format; /* NULL unless the weights are packed */
} layer_shape;

static layer_shape shape_of(tensor_shape batch, int64_t in, int64_t out)
{
    return (layer_shape){.x = shape_append(batch, in),
                         .w = SHAPE(out, in),
                         .bias = SHAPE(out),
                         .y = shape_append(batch, out),
                         .rows = shape_count(batch),
                         .in = in,
                         .out = out};
}

/* Borrowed weights may grow a short side 64 times or more, so they go only where the reference can afford that. */
enum { MAX_SIDE_BY_ROWS = 1 << 14 };

static layer_shape with_packed_weights(layer_shape plain)
{
    weights_format format = random_format();
    while (format.borrowed_width &&
           (plain.rows * plain.in > MAX_SIDE_BY_ROWS || plain.rows * plain.out > MAX_SIDE_BY_ROWS))
        format = random_format();
    const tensor_shape w = shape_for(format, plain.out, plain.in);
    tensor_shape batch = plain.x;
    batch.rank--;
    layer_shape packed = shape_of(batch, w.dims[1], w.dims[0]);
    packed.format = scratch_copy(&format, sizeof format);
    return packed;
}

static layer_shape random_layer(call_size size)
{
    if (size == SMALL_CALL) {
        const tensor_shape w = random_shape(2, 600);
        return shape_of(random_shape((int)random_int(0, one_in(6) ? DNNB_MAX_RANK - 1 : 2), 40), w.dims[1], w.dims[0]);
    }
    switch (random_int(0, 3)) {
    case 0: return shape_of(SHAPE(random_int(1, 9)), random_int(300, 600), random_int(200, 400));
    case 1: return shape_of(SHAPE(random_int(2, 9)), random_int(8000, 12000), random_int(2, 12));
    case 2: return shape_of(SHAPE(random_int(300, 700)), random_int(20, 80), random_int(3, 40));
    default: return shape_of(SHAPE(random_int(2, 4), random_int(15, 40)), random_int(60, 150), random_int(70, 200));
    }
}

/* Small weights would seldom have several groups or panels. */
static layer_shape random_packed_layer(call_size size)
{
    if (size == LARGE_CALL || one_in(3))
        return with_packed_weights(random_layer(size));
    const tensor_shape batch = random_shape((int)random_int(0, 2), 20);
    const int64_t in = one_in(2) ? random_int(30, 200) : random_log_int(1, 200);
    return with_packed_weights(shape_of(batch, in, random_log_int(1, 140)));
}

static tensor *weights_for(layer_shape s)
{
    return s.format ? random_weights(*s.format, s.w, tensor_fill_random) : random_input("w", random_type(), s.w);
}

/* A row or a column of a factor. */
typedef struct {
    const factor *of;
    int64_t first, step;
} line;

static double norm_of(line of, int64_t terms)
{
    double squares = 0;
    for (int64_t i = 0; i < terms; i++)
        squares += of.of->values[of.first + i * of.step] * of.of->values[of.first + i * of.step];
    return sqrt(squares);
}

/* b has no errors. */
static estimate dot(dnnb_dtype work, int64_t terms, line a, line b, double start)
{
    product_sum sum = {0};
    for (int64_t i = 0; i < terms; i++)
        add_product(&sum, a.of, a.first + i * a.step, b.of->values[b.first + i * b.step]);
    if (scaling_roundoff(work) > 0 && b.of != &ONE)
        sum.norms = norm_of(a, terms) * norm_of(b, terms);
    return estimate_of_sum(work, terms, sum, start, a.of, b.of);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_forward(stream, options, in[0], in[1], in[2], out[0], out[1]);
}

/* The factor of a gradient that is not wanted has no data. */
static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_backward(stream, options, data_if(out[1].desc, in[0]), data_if(out[0].desc, in[1]), in[2], in[3],
                                out[0], out[1], out[2]);
}

static const void *keep(const dnnb_linear_options *o)
{
    note("activation %d, beta %g, beta_dx %g, beta_dw %g, beta_dbias %g", o->activation, o->beta, o->beta_dx,
         o->beta_dw, o->beta_dbias);
    return scratch_copy(o, sizeof *o);
}

test_call linear_forward_call(dnnb_linear_options options, tensor *x, tensor *w, tensor *bias, tensor *y, tensor *z)
{
    const int64_t out = w->shape.dims[0], in = w->shape.dims[1];
    test_call call = {run_forward, keep(&options), {x, w, bias}, {y, z}, {NULL}};
    if (!w->packed && !bias && !z && options.activation == DNNB_ACTIVATION_NONE) {
        loop_nest nest = {0};
        nest_add(&nest, shape_product(x->shape, 0, x->shape.rank - 1), in, 0, out);
        nest_add(&nest, out, 0, in, 1);
        nest_add(&nest, in, 1, 1, 0);
        call.expected[0] = reference_product(&nest, (const tensor *[]){x, w, y}, 2, 1, options.beta);
        return call_ready(call);
    }
    const bool is_wide = work_type(bias, z, NULL) == DNNB_F64 || (is_integer(x->type) && is_integer(w->type));
    const dnnb_dtype work = is_wide ? DNNB_F64 : work_type(x, w, y);
    const factor weights = factor_of(w);
    factor inputs = factor_of(x);
    const double *by_int8 = int8_errors(work, x, w);
    inputs.errors = by_int8 ? by_int8 : inputs.errors;
    estimate *before = SCRATCH(estimate, y->count), *after = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        before[i] = dot(work, in, (line){&inputs, i / out * in, 1}, (line){&weights, i % out * in, 1},
                        bias ? tensor_get(bias, i % out) : 0);
        after[i] = blend(work, 1, reference_activation(ACTIVATION_IN(options), work, before[i]), options.beta,
                         tensor_get(y, i));
    }
    call.expected[0] = after;
    call.expected[1] = before;
    return call_ready(call);
}

static dnnb_linear_options random_options(void)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.beta = random_beta();
    options.beta_dx = random_beta();
    options.beta_dw = random_beta();
    options.beta_dbias = random_beta();
    options.activation = (int32_t)(one_in(5) ? DNNB_ACTIVATION_NONE : random_activation());
    options.negative_slope = random_negative_slope();
    return options;
}

static test_call random_forward(layer_shape s)
{
    const dnnb_linear_options options = random_options();
    tensor *x = random_input("x", random_type(), s.x), *w = weights_for(s);
    tensor *bias = one_in(4) ? NULL : random_input("bias", random_type(), s.bias);
    tensor *y = random_output("y", random_type(), s.y, options.beta);
    return linear_forward_call(options, x, w, bias, y, one_in(2) ? NULL : random_output("z", random_type(), s.y, 0));
}

static test_call draw_forward(call_size size)
{
    return random_forward(random_layer(size));
}

static test_call draw_packed_forward(call_size size)
{
    return random_forward(random_packed_layer(size));
}

static double kept(double beta, const tensor *gradient, int64_t index)
{
    return beta == 0 ? 0 : beta * tensor_get(gradient, index);
}

test_call linear_backward_call(dnnb_linear_options o, backward_tensors t)
{
    const tensor_shape rows = SHAPE(shape_product(t.x->shape, 0, t.x->shape.rank - 1));
    const layer_shape s = shape_of(rows, t.w->shape.dims[1], t.w->shape.dims[0]);
    const gradient_work work = gradient_work_of(t);
    const factor dz = gradient_at(ACTIVATION_IN(o), work.of_dz, t.z, t.dy);
    const factor inputs = factor_of(t.x), weights = factor_of(t.w);
    estimate *of_x = SCRATCH(estimate, t.x->count), *of_w = SCRATCH(estimate, t.w->count),
             *of_bias = SCRATCH(estimate, s.out);
    for (int64_t i = 0; t.dx && i < t.dx->count; i++)
        of_x[i] = dot(work.of_dx, s.out, (line){&dz, i / s.in * s.out, 1}, (line){&weights, i % s.in, s.in},
                      kept(o.beta_dx, t.dx, i));
    for (int64_t i = 0; t.dw && i < t.dw->count; i++)
        of_w[i] = dot(work.of_dw, s.rows, (line){&dz, i / s.in, s.out}, (line){&inputs, i % s.in, s.in},
                      kept(o.beta_dw, t.dw, i));
    for (int64_t i = 0; t.dbias && i < t.dbias->count; i++)
        of_bias[i] =
            dot(work.of_dbias, s.rows, (line){&dz, i, s.out}, (line){&ONE, 0, 0}, kept(o.beta_dbias, t.dbias, i));
    return call_ready(
        (test_call){run_backward, keep(&o), {t.x, t.w, t.z, t.dy}, {t.dx, t.dw, t.dbias}, {of_x, of_w, of_bias}});
}

static test_call random_backward(layer_shape s)
{
    const dnnb_linear_options o = random_options();
    backward_tensors t;
    t.x = random_input("x", random_type(), s.x);
    t.w = weights_for(s);
    t.z = o.activation == DNNB_ACTIVATION_NONE ? NULL : random_input("z", random_type(), s.y);
    t.dy = random_input("dy", random_type(), s.y);
    t.dx = random_gradient("dx", s.x, o.beta_dx);
    t.dw = s.format ? NULL : random_gradient("dw", s.w, o.beta_dw);
    t.dbias = random_gradient("dbias", s.bias, o.beta_dbias);
    return linear_backward_call(o, t);
}

static test_call draw_backward(call_size size)
{
    return random_backward(random_layer(size));
}

static test_call draw_packed_backward(call_size size)
{
    return random_backward(random_packed_layer(size));
}

/* With no activation or ReLU the results are exact, and oneDNN fuses tanh and the sigmoid. */
static dnnb_linear_options campaign_options(void)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.beta = campaign_beta();
    options.beta_dx = campaign_beta();
    options.beta_dw = campaign_beta();
    options.beta_dbias = campaign_beta();
    options.activation = one_in(8) ? (int32_t)random_activation()
                                   : ONE_OF(int32_t, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_RELU,
                                            DNNB_ACTIVATION_TANH, DNNB_ACTIVATION_SIGMOID);
    return options;
}

static layer_shape campaign_layer(void)
{
    const product_sizes s = campaign_product_sizes();
    return shape_of(shape_append(s.batch, s.m), s.k, s.n);
}

static tensor *fill_as_campaign(tensor *t)
{
    return campaign_vary(fill_with_whole_numbers(t));
}

static tensor *campaign_weights(layer_shape s, dnnb_dtype type)
{
    return s.format ? random_weights(*s.format, s.w, fill_as_campaign) : campaign_vary(campaign_input("w", type, s.w));
}

static test_call campaign_forward_of(layer_shape s)
{
    const dnnb_linear_options options = campaign_options();
    const product_types types = campaign_product_types();
    tensor *x = campaign_vary(campaign_input("x", types.left, s.x));
    tensor *w = campaign_weights(s, types.right);
    campaign_add_non_finite(s.format || one_in(2) ? x : w);
    tensor *bias = one_in(4) ? NULL : campaign_input("bias", types.result, s.bias);
    tensor *y = campaign_output("y", types.result, s.y, options.beta);
    tensor *z = one_in(3) ? campaign_output("z", one_in(2) ? DNNB_F32 : types.result, s.y, 0) : NULL;
    return linear_forward_call(options, x, w, bias, y, z);
}

static test_call campaign_backward_of(layer_shape s)
{
    const dnnb_linear_options o = campaign_options();
    const product_types types = campaign_gradient_types();
    backward_tensors t;
    t.x = campaign_vary(campaign_input("x", types.right, s.x));
    t.w = campaign_weights(s, types.right);
    t.z = o.activation == DNNB_ACTIVATION_NONE ? NULL : campaign_input("z", types.left, s.y);
    t.dy = campaign_vary(campaign_input("dy", types.left, s.y));
    if (!t.z) /* a slope that may flush to 0 has no one product with an infinity */
        campaign_add_non_finite(s.format || one_in(2) ? t.dy : one_in(2) ? t.x : t.w);
    t.dx = !s.format && one_in(3) ? NULL : campaign_output("dx", types.result, s.x, o.beta_dx);
    t.dw = s.format || (t.dx && one_in(2)) ? NULL : campaign_output("dw", types.result, s.w, o.beta_dw);
    t.dbias = one_in(2) ? NULL : campaign_output("dbias", types.result, s.bias, o.beta_dbias);
    return linear_backward_call(o, t);
}

static test_call campaign_forward(void)
{
    return campaign_forward_of(campaign_layer());
}

static test_call campaign_backward(void)
{
    return campaign_backward_of(campaign_layer());
}

static test_call campaign_packed_forward(void)
{
    return campaign_forward_of(with_packed_weights(campaign_layer()));
}

static test_call campaign_packed_backward(void)
{
    return campaign_backward_of(with_packed_weights(campaign_layer()));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_linear_forward",
                                .draw = draw_forward,
                                .campaign = {.draw = campaign_forward, .weight = 3, .reaches_onednn = true}};
    static operation backward = {.name = "dnnb_linear_backward",
                                 .draw = draw_backward,
                                 .campaign = {.draw = campaign_backward, .weight = 2, .reaches_onednn = true}};
    static operation packed_forward = {.name = "dnnb_linear_forward",
                                       .draw = draw_packed_forward,
                                       .has_packed_weights = true,
                                       .campaign = {.draw = campaign_packed_forward, .weight = 2}};
    static operation packed_backward = {.name = "dnnb_linear_backward",
                                        .draw = draw_packed_backward,
                                        .has_packed_weights = true,
                                        .campaign = {.draw = campaign_packed_backward, .weight = 1}};
    operation_enlist(&forward);
    operation_enlist(&backward);
    operation_enlist(&packed_forward);
    operation_enlist(&packed_backward);
}
