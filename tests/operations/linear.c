#include "activation.h"

typedef struct {
    tensor_shape x, w, bias, y;
    int64_t rows, in, out;
} layer_shape;

static layer_shape shape_of(tensor_shape batch, int64_t in, int64_t out)
{
    return (layer_shape){
        shape_append(batch, in), SHAPE(out, in), SHAPE(out), shape_append(batch, out), shape_count(batch), in, out};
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

static estimate *exactly(const tensor *t)
{
    estimate *values = SCRATCH(estimate, t->count);
    for (int64_t i = 0; i < t->count; i++)
        values[i].value = tensor_get(t, i);
    return values;
}

/* Besides the sum's roundings, there are those of each product, and of scaling and adding the term that it starts from.
 */
static estimate dot(dnnb_dtype work, int64_t terms, const estimate *a, int64_t a_step, const double *b, int64_t b_step,
                    double start)
{
    double sum = start, magnitude = fabs(start), inherited = 0;
    for (int64_t i = 0; i < terms; i++) {
        sum += a[i * a_step].value * b[i * b_step];
        magnitude += fabs(a[i * a_step].value * b[i * b_step]);
        inherited += a[i * a_step].error * fabs(b[i * b_step]);
    }
    return (estimate){sum, inherited + (sum_roundoff(work, terms) + 4 * roundoff(work)) * magnitude};
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_forward(stream, options, in[0], in[1], in[2], out[0], out[1]);
}

/* The factor of a gradient that is not wanted has no data. */
static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_backward(stream, options, dnnb_in(in[0].desc, out[1].desc ? in[0].data : NULL),
                                dnnb_in(in[1].desc, out[0].desc ? in[1].data : NULL), in[2], in[3], out[0], out[1],
                                out[2]);
}

static const void *keep(const dnnb_linear_options *o)
{
    note("activation %d, beta %g, beta_dx %g, beta_dw %g, beta_dbias %g", o->activation, o->beta, o->beta_dx,
         o->beta_dw, o->beta_dbias);
    return scratch_copy(o, sizeof *o);
}

static test_call forward_call(dnnb_linear_options options, tensor *x, tensor *w, tensor *bias, tensor *y, tensor *z)
{
    const int64_t out = w->shape.dims[0], in = w->shape.dims[1];
    test_call call = {run_forward, keep(&options), {x, w, bias}, {y, z}, {NULL}};
    if (!bias && !z && options.activation == DNNB_ACTIVATION_NONE) {
        loop_nest nest = {0};
        nest_add(&nest, shape_product(x->shape, 0, x->shape.rank - 1), in, 0, out);
        nest_add(&nest, out, 0, in, 1);
        nest_add(&nest, in, 1, 1, 0);
        call.expected[0] = reference_product(&nest, (const tensor *[]){x, w, y}, 2, 1, options.beta);
        return call_ready(call);
    }
    const bool is_wide = work_type(bias, z, NULL) == DNNB_F64 || (is_integer(x->type) && is_integer(w->type));
    const dnnb_dtype work = is_wide ? DNNB_F64 : work_type(x, w, y);
    const estimate *inputs = exactly(x);
    const double *weights = tensor_values(w);
    estimate *before = SCRATCH(estimate, y->count), *after = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++) {
        before[i] =
            dot(work, in, inputs + i / out * in, 1, weights + i % out * in, 1, bias ? tensor_get(bias, i % out) : 0);
        after[i] =
            blend(work, 1, reference_activation(options.activation, work, before[i]), options.beta, tensor_get(y, i));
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
    return options;
}

static test_call draw_forward(call_size size)
{
    const dnnb_linear_options options = random_options();
    const layer_shape s = random_layer(size);
    tensor *x = random_input("x", random_type(), s.x), *w = random_input("w", random_type(), s.w);
    tensor *bias = one_in(4) ? NULL : random_input("bias", random_type(), s.bias);
    tensor *y = random_output("y", random_type(), s.y, options.beta);
    return forward_call(options, x, w, bias, y, one_in(2) ? NULL : random_output("z", random_type(), s.y, 0));
}

static tensor *random_gradient(const char *name, tensor_shape shape, double beta)
{
    return one_in(4) ? NULL : random_output(name, random_float_type(), shape, beta);
}

static double kept(double beta, const tensor *gradient, int64_t index)
{
    return beta == 0 ? 0 : beta * tensor_get(gradient, index);
}

static test_call draw_backward(call_size size)
{
    const dnnb_linear_options o = random_options();
    const layer_shape s = random_layer(size);
    tensor *x = random_input("x", random_type(), s.x), *w = random_input("w", random_type(), s.w);
    tensor *z = o.activation == DNNB_ACTIVATION_NONE ? NULL : random_input("z", random_type(), s.y);
    tensor *dy = random_input("dy", random_type(), s.y), *dx = random_gradient("dx", s.x, o.beta_dx);
    tensor *dw = random_gradient("dw", s.w, o.beta_dw), *dbias = random_gradient("dbias", s.bias, o.beta_dbias);

    /* A gradient is computed in f64 at least if a tensor that goes into it is. */
    const bool dz_is_wide = work_type(z, dy, NULL) == DNNB_F64;
    const dnnb_dtype for_x = dz_is_wide ? DNNB_F64 : work_type(w, dx, NULL);
    const dnnb_dtype for_w = dz_is_wide ? DNNB_F64 : work_type(x, dw, NULL);
    const dnnb_dtype for_bias = work_type(z, dy, dbias);
    const bool any_is_wide = for_x == DNNB_F64 || for_w == DNNB_F64 || for_bias == DNNB_F64;
    estimate *dz = exactly(dy);
    for (int64_t i = 0; z && i < z->count; i++)
        dz[i] = reference_activation_gradient(o.activation, any_is_wide ? DNNB_F64 : DNNB_F32, tensor_get(z, i),
                                              dz[i].value);

    const double *inputs = tensor_values(x), *weights = tensor_values(w), one = 1;
    estimate *of_x = SCRATCH(estimate, x->count), *of_w = SCRATCH(estimate, w->count),
             *of_bias = SCRATCH(estimate, s.out);
    for (int64_t i = 0; dx && i < dx->count; i++)
        of_x[i] = dot(for_x, s.out, dz + i / s.in * s.out, 1, weights + i % s.in, s.in, kept(o.beta_dx, dx, i));
    for (int64_t i = 0; dw && i < dw->count; i++)
        of_w[i] = dot(for_w, s.rows, dz + i / s.in, s.out, inputs + i % s.in, s.in, kept(o.beta_dw, dw, i));
    for (int64_t i = 0; dbias && i < dbias->count; i++)
        of_bias[i] = dot(for_bias, s.rows, dz + i, s.out, &one, 0, kept(o.beta_dbias, dbias, i));
    return (test_call){run_backward, keep(&o), {x, w, z, dy}, {dx, dw, dbias}, {of_x, of_w, of_bias}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_linear_forward", .draw = draw_forward};
    static operation backward = {.name = "dnnb_linear_backward", .draw = draw_backward};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
