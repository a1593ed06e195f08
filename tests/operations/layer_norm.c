#include "layer_norm.h"

enum {
    ROW_ROUNDINGS = 8,  /* in the formulas that use a row's sums */
    SUMMED_BLOCK = 4096 /* however long a row is, its sum is as good as that of this many terms */
};

static tensor_shape row_shape(const dnnb_layer_norm_options *options, tensor_shape shape)
{
    tensor_shape row = SCALAR;
    for (int d = options->axis < 0 ? options->axis + shape.rank : options->axis; d >= 0 && d < shape.rank; d++)
        row = shape_append(row, shape.dims[d]);
    return row;
}

static double row_roundoff(dnnb_dtype work, int64_t terms)
{
    return sum_roundoff(work, terms < SUMMED_BLOCK ? terms : SUMMED_BLOCK) + ROW_ROUNDINGS * roundoff(work);
}

/* In long double, so that the reference keeps its own accuracy on long rows. */
static double mean_of(int64_t terms, const double *x)
{
    long double sum = 0;
    for (int64_t i = 0; i < terms; i++)
        sum += x[i];
    return (double)sum / (double)terms;
}

static double mean_product(int64_t terms, const double *a, const double *b)
{
    long double sum = 0;
    for (int64_t i = 0; i < terms; i++)
        sum += a[i] * b[i];
    return (double)sum / (double)terms;
}

/* Normalises a row where it lies, and returns the scale. The second pass removes what rounding the mean left over. Each
   value n is then good to row_roundoff * (1 + |n|): no bound here grows with the mean. */
static double normalise(const dnnb_layer_norm_options *options, int64_t terms, double *x)
{
    for (int pass = 0; pass < 2 && !options->rms; pass++) {
        const double mean = mean_of(terms, x);
        for (int64_t i = 0; i < terms; i++)
            x[i] -= mean;
    }
    const double scale = 1 / sqrt(mean_product(terms, x, x) + options->epsilon);
    for (int64_t i = 0; i < terms; i++)
        x[i] *= scale;
    return scale;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_layer_norm_forward(stream, options, in[0], in[1], in[2], out[0]);
}

/* An input that no wanted gradient needs has no data. */
static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_layer_norm_backward(
        stream, options, dnnb_in(in[0].desc, out[0].desc || out[1].desc ? in[0].data : NULL),
        dnnb_in(in[1].desc, out[0].desc ? in[1].data : NULL), in[2], out[0], out[1], out[2]);
}

static const void *keep(const dnnb_layer_norm_options *o)
{
    note("epsilon %g, beta %g, beta_dx %g, beta_dweight %g, beta_dbias %g, axis %d, rms %d", o->epsilon, o->beta,
         o->beta_dx, o->beta_dweight, o->beta_dbias, o->axis, o->rms);
    return scratch_copy(o, sizeof *o);
}

static estimate *blended(dnnb_dtype work, estimate *results, double beta, const tensor *output)
{
    for (int64_t i = 0; output && i < output->count; i++)
        results[i] = blend(work, 1, results[i], beta, tensor_get(output, i));
    return results;
}

test_call layer_norm_forward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *bias, tensor *y)
{
    const dnnb_dtype work = y->type == DNNB_F64 ? DNNB_F64 : work_type(x, weight, bias);
    const int64_t terms = shape_count(row_shape(&options, x->shape));
    const double relative = row_roundoff(work, terms);
    double *n = tensor_values(x);
    estimate *expected = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        if (i % terms == 0)
            normalise(&options, terms, n + i);
        const double w = weight ? tensor_get(weight, i % terms) : 1, b = bias ? tensor_get(bias, i % terms) : 0;
        expected[i] = (estimate){n[i] * w + b, relative * (1 + fabs(n[i])) * fabs(w) + roundoff(work) * fabs(b)};
    }
    return call_ready(
        (test_call){run_forward, keep(&options), {x, weight, bias}, {y}, {blended(work, expected, options.beta, y)}});
}

/* dx = scale * (g - mean(g) - n * mean(g * n)). The last term has three factors that come from sums over the row. */
static void row_gradient(bool rms, double relative, int64_t terms, double scale, const double *n, const double *g,
                         estimate *dx)
{
    const double level = rms ? 0 : mean_of(terms, g), slope = mean_product(terms, g, n);
    double magnitude = 0;
    for (int64_t i = 0; i < terms; i++)
        magnitude += fabs(g[i]) * (1 + fabs(n[i])) / (double)terms;
    for (int64_t i = 0; i < terms; i++)
        dx[i] = (estimate){scale * (g[i] - level - n[i] * slope),
                           scale * relative * (fabs(g[i]) + 3 * (1 + fabs(n[i])) * magnitude)};
}

test_call layer_norm_backward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *dy, tensor *dx,
                                   tensor *dweight, tensor *dbias)
{
    const dnnb_dtype work = work_type(dx, dweight, dbias) == DNNB_F64 ? DNNB_F64 : work_type(x, weight, dy);
    const dnnb_dtype bias_work = work_type(dy, dbias, NULL);
    const int64_t terms = shape_count(row_shape(&options, x->shape)), rows = terms ? x->count / terms : 0;
    const double relative = row_roundoff(work, terms);
    double *n = tensor_values(x), *g = tensor_values(dy);
    estimate *of_x = SCRATCH(estimate, x->count), *of_weight = SCRATCH(estimate, terms),
             *of_bias = SCRATCH(estimate, terms);
    for (int64_t row = 0; row < rows; row++, n += terms, g += terms) {
        const double scale = normalise(&options, terms, n);
        for (int64_t i = 0; i < terms; i++) {
            of_weight[i].value += g[i] * n[i];
            of_weight[i].error += fabs(g[i]) * (1 + fabs(n[i])) * (relative + sum_roundoff(work, rows));
            of_bias[i].value += g[i];
            of_bias[i].error += fabs(g[i]) * sum_roundoff(bias_work, rows);
            g[i] *= weight ? tensor_get(weight, i) : 1;
        }
        row_gradient(options.rms, relative, terms, scale, n, g, of_x + row * terms);
    }
    return call_ready(
        (test_call){run_backward,
                    keep(&options),
                    {x, weight, dy},
                    {dx, dweight, dbias},
                    {blended(work, of_x, options.beta_dx, dx), blended(work, of_weight, options.beta_dweight, dweight),
                     blended(bias_work, of_bias, options.beta_dbias, dbias)}});
}

static tensor_shape large_shape(void)
{
    switch (random_int(0, 3)) {
    case 0: return SHAPE(random_int(100, 200), random_int(300, 800));
    case 1: return SHAPE(random_int(1, 3), random_int(30000, 60000));
    case 2: return SHAPE(random_int(6000, 12000), random_int(2, 20));
    default: return SHAPE(random_int(2, 9), random_int(30, 60), random_int(100, 300));
    }
}

static tensor *random_x(call_size size, dnnb_dtype type, bool in_place)
{
    const tensor_shape shape =
        size == SMALL_CALL ? random_shape((int)random_int(0, one_in(5) ? DNNB_MAX_RANK : 3), 2000) : large_shape();
    const double spread = ONE_OF(double, 0.001, 1, 1, 50), centre = ONE_OF(double, 0, 0, 3, -100, 30000);
    tensor *x = tensor_new("x", type, shape, random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    tensor_fill_uniform(x, centre - spread, centre + spread);
    if (x->count > 0 && one_in(10))
        tensor_set(x, random_int(0, x->count - 1), NAN);
    return x;
}

static dnnb_layer_norm_options random_options(int rank)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.epsilon = ONE_OF(double, 1e-5, 1e-5, 1e-12, 0.5);
    options.beta = random_beta();
    options.beta_dx = random_beta();
    options.beta_dweight = random_beta();
    options.beta_dbias = random_beta();
    options.axis = rank == 0 || one_in(2) ? -1 : (int32_t)random_int(-rank, rank - 1);
    options.rms = one_in(3);
    return options;
}

static tensor *random_parameter(const char *name, tensor_shape row)
{
    return one_in(3) ? NULL : random_input(name, random_type(), row);
}

static tensor *random_gradient(const char *name, tensor_shape shape, double beta)
{
    return one_in(4) ? NULL : random_output(name, random_float_type(), shape, beta);
}

static test_call draw_forward(call_size size)
{
    const bool in_place = one_in(5);
    tensor *x = random_x(size, random_type(), in_place);
    const dnnb_layer_norm_options options = random_options(x->shape.rank);
    const tensor_shape row = row_shape(&options, x->shape);
    tensor *weight = random_parameter("weight", row), *bias = random_parameter("bias", row);
    return layer_norm_forward_call(options, x, weight, bias,
                                   in_place ? x : random_output("y", random_type(), x->shape, options.beta));
}

static test_call draw_backward(call_size size)
{
    const bool over_x = one_in(6), over_dy = !over_x && one_in(5);
    tensor *x = random_x(size, over_x ? random_float_type() : random_type(), over_x);
    const dnnb_layer_norm_options options = random_options(x->shape.rank);
    const tensor_shape row = row_shape(&options, x->shape);
    tensor *weight = random_parameter("weight", row);
    tensor *dy =
        over_dy ? random_output("dy", random_float_type(), x->shape, 1) : random_input("dy", random_type(), x->shape);
    tensor *dx = over_x ? x : over_dy ? dy : random_gradient("dx", x->shape, options.beta_dx);
    tensor *dweight = random_gradient("dweight", row, options.beta_dweight);
    return layer_norm_backward_call(options, x, weight, dy, dx, dweight,
                                    random_gradient("dbias", row, options.beta_dbias));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_layer_norm_forward", .draw = draw_forward};
    static operation backward = {.name = "dnnb_layer_norm_backward", .draw = draw_backward};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
