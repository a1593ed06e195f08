#include "reduce.h"

enum { POWER_ROUNDINGS = 24 /* of a scaling, a logarithm and an exponential */ };

/* x as a matrix, with a row for each result. */
typedef struct {
    dnnb_reduce_options options;
    dnnb_dtype work;
    int64_t rows, terms;
    double *values;
    int64_t *sources; /* each value's index in x */
} model;

static model model_of(dnnb_reduce_options options, dnnb_dtype work, const tensor *x, tensor_shape reduced)
{
    note("operation %d, order %g, last_index %d, alpha %g, betas %g %g", options.operation, options.order,
         options.last_index, options.alpha, options.beta, options.beta_dx);
    const int64_t rows = shape_count(reduced);
    const model m = {
        options, work, rows, rows > 0 ? x->count / rows : 0, SCRATCH(double, x->count), SCRATCH(int64_t, x->count)};
    int64_t *filled = SCRATCH(int64_t, rows);
    for (int64_t i = 0; i < x->count; i++) {
        const int64_t row = shape_source(reduced, x->shape, i), at = row * m.terms + filled[row]++;
        m.values[at] = tensor_get(x, i);
        m.sources[at] = i;
    }
    return m;
}

static bool has_indices(const dnnb_reduce_options *o)
{
    return o->operation == DNNB_REDUCE_OPERATION_MINIMUM || o->operation == DNNB_REDUCE_OPERATION_MAXIMUM;
}

static int64_t extreme_index(const model *m, const double *x)
{
    const double sign = m->options.operation == DNNB_REDUCE_OPERATION_MINIMUM ? -1 : 1;
    int64_t best = m->terms > 0 ? 0 : -1;
    for (int64_t i = 1; i < m->terms; i++) {
        const bool ties = x[i] == x[best] || (isnan(x[i]) && isnan(x[best]));
        if (ties ? m->options.last_index : isnan(x[i]) || sign * x[i] > sign * x[best])
            best = i;
    }
    return best;
}

static estimate mean_of(const model *m, const double *x)
{
    double sum = 0, magnitude = 0;
    for (int64_t i = 0; i < m->terms; i++) {
        sum += x[i];
        magnitude += fabs(x[i]);
    }
    const double count = (double)m->terms;
    return (estimate){sum / count, magnitude / count * (sum_roundoff(m->work, m->terms) + 2 * roundoff(m->work))};
}

/* Factors near 1 may all round the same way, so this bound is the worst case. */
static estimate product_without(const model *m, const double *x, int64_t left_out)
{
    double fraction = 1;
    int exponent = 0;
    for (int64_t i = 0; i < m->terms; i++) {
        int gained = 0;
        fraction = frexp(fraction * (i == left_out ? 1 : x[i]), &gained);
        exponent += gained;
    }
    const double product = ldexp(fraction, exponent);
    return (estimate){product, fabs(product) * (double)(m->terms + 2) * roundoff(m->work)};
}

static estimate norm_of(const model *m, const double *x)
{
    const double order = m->options.order, u = roundoff(m->work);
    double largest = 0, sum = 0;
    for (int64_t i = 0; i < m->terms; i++)
        largest = isnan(x[i]) || fabs(x[i]) > largest ? fabs(x[i]) : largest;
    if (isinf(order) || largest == 0 || !isfinite(largest))
        return (estimate){largest, 0};
    for (int64_t i = 0; i < m->terms; i++)
        sum += pow(fabs(x[i]) / largest, order);
    const double norm = largest * pow(sum, 1 / order);
    const double of_sum = sum_roundoff(m->work, m->terms) + POWER_ROUNDINGS * u;
    return (estimate){norm, norm * (of_sum / order + (POWER_ROUNDINGS + 4 * log(sum) / order) * u)};
}

static estimate reduction_of(const model *m, const double *x)
{
    switch (m->options.operation) {
    case DNNB_REDUCE_OPERATION_MEAN: return mean_of(m, x);
    case DNNB_REDUCE_OPERATION_PRODUCT: return product_without(m, x, -1);
    case DNNB_REDUCE_OPERATION_NORM: return norm_of(m, x);
    case DNNB_REDUCE_OPERATION_MINIMUM: return (estimate){m->terms > 0 ? x[extreme_index(m, x)] : (double)INFINITY, 0};
    default: return (estimate){m->terms > 0 ? x[extreme_index(m, x)] : -(double)INFINITY, 0};
    }
}

static void share_between_ties(const model *m, const double *x, double y, estimate *slopes)
{
    const bool is_norm = m->options.operation == DNNB_REDUCE_OPERATION_NORM;
    double ties = 0;
    for (int64_t i = 0; i < m->terms; i++)
        ties += (is_norm ? fabs(x[i]) : x[i]) == y;
    for (int64_t i = 0; i < m->terms; i++) {
        const double sign = is_norm ? (x[i] > 0) - (x[i] < 0) : 1;
        slopes[i] = (estimate){(is_norm ? fabs(x[i]) : x[i]) == y ? sign / ties : 0, 0};
    }
}

/* Where the product is 0, only the first zero can have a slope: every other term's has that zero as a factor. */
static void product_slopes(const model *m, const double *x, estimate y, estimate *slopes)
{
    for (int64_t i = 0; i < m->terms; i++) {
        if (x[i] == 0) {
            slopes[i] = product_without(m, x, i);
            return;
        }
        slopes[i] = (estimate){y.value / x[i], y.error / fabs(x[i])};
    }
}

static estimate norm_slope(const model *m, double x, estimate y)
{
    if (x == 0)
        return (estimate){0, 0};
    const double power = m->options.order - 1, ratio = fabs(x) / y.value, slope = pow(ratio, power);
    const double u = roundoff(m->work), of_ratio = y.error / y.value + 4 * u * (1 + fabs(log(ratio)));
    return (estimate){copysign(slope, x), slope * (fabs(power) * of_ratio + POWER_ROUNDINGS * u)};
}

/* slopes start as zeros. */
static void slopes_of(const model *m, const double *x, estimate *slopes)
{
    const estimate y = reduction_of(m, x);
    const int kind = m->options.operation;
    if (kind == DNNB_REDUCE_OPERATION_PRODUCT)
        product_slopes(m, x, y, slopes);
    else if (has_indices(&m->options) || (kind == DNNB_REDUCE_OPERATION_NORM && isinf(m->options.order)))
        share_between_ties(m, x, y.value, slopes);
    else
        for (int64_t i = 0; i < m->terms; i++)
            slopes[i] =
                kind == DNNB_REDUCE_OPERATION_MEAN ? (estimate){1 / (double)m->terms, 0} : norm_slope(m, x[i], y);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_reduce_forward(stream, options, in[0], out[0], out[1]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_reduce_backward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_without_x(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_reduce_backward(stream, options, data_if(false, in[0]), in[1], in[2], out[0]);
}

test_call reduce_forward_call(dnnb_reduce_options options, tensor *x, tensor *y, tensor *indices)
{
    const model m = model_of(options, WORK_TYPE_OF(x, y), x, (y ? y : indices)->shape);
    estimate *results = SCRATCH(estimate, m.rows), *places = SCRATCH(estimate, m.rows);
    for (int64_t row = 0; row < m.rows; row++) {
        const double *terms = m.values + row * m.terms;
        if (y)
            results[row] = blend(m.work, options.alpha, reduction_of(&m, terms), options.beta, tensor_get(y, row));
        if (indices)
            places[row].value = (double)extreme_index(&m, terms);
    }
    return call_ready(
        (test_call){run_forward, scratch_copy(&options, sizeof options), {x}, {y, indices}, {results, places}});
}

test_call reduce_backward_call(dnnb_reduce_options options, tensor *x, tensor *indices, tensor *dy, tensor *dx)
{
    const bool reads_x = !indices && options.operation != DNNB_REDUCE_OPERATION_MEAN;
    const model m = model_of(options, WORK_TYPE_OF(reads_x ? x : NULL, dy, dx), x, dy->shape);
    estimate *slopes = SCRATCH(estimate, x->count), *expected = SCRATCH(estimate, x->count);
    for (int64_t row = 0; row < m.rows; row++) {
        const int64_t first = row * m.terms, index = indices ? extreme_index(&m, m.values + first) : -1;
        if (indices)
            tensor_set(indices, row, (double)index);
        else
            slopes_of(&m, m.values + first, slopes + first);
        if (index >= 0)
            slopes[first + index].value = 1;
        const double g = tensor_get(dy, row), relative = indices ? 0 : 4 * roundoff(m.work);
        for (int64_t i = first; i < first + m.terms; i++) {
            const estimate gradient = {g * slopes[i].value,
                                       fabs(g) * (slopes[i].error + relative * fabs(slopes[i].value))};
            expected[m.sources[i]] =
                blend(m.work, options.alpha, gradient, options.beta_dx, tensor_get(dx, m.sources[i]));
        }
    }
    return call_ready((test_call){reads_x ? run_backward : run_without_x,
                                  scratch_copy(&options, sizeof options),
                                  {x, indices, dy},
                                  {dx},
                                  {expected}});
}

static dnnb_reduce_options random_options(void)
{
    dnnb_reduce_options o = DNNB_REDUCE_OPTIONS_INIT;
    o.alpha = random_alpha();
    o.beta = random_beta();
    o.beta_dx = random_beta();
    o.operation = (int32_t)random_int(DNNB_REDUCE_OPERATION_MEAN, DNNB_REDUCE_OPERATION_NORM);
    o.order = ONE_OF(double, 2, 2, 1, 0.5, 1.5, 3, INFINITY);
    o.last_index = has_indices(&o) && one_in(2);
    return o;
}

static void sprinkle(tensor *x, double value)
{
    for (int64_t left = x->count > 0 ? random_int(1, 3) : 0; left > 0; left--)
        tensor_set(x, random_int(0, x->count - 1), value);
}

/* A product's factors are near enough to 1 that it stays in range. */
static tensor *random_terms(const dnnb_reduce_options *o, tensor_shape shape, tensor_shape reduced)
{
    tensor *x = random_input("x", random_type(), shape);
    if (o->operation == DNNB_REDUCE_OPERATION_PRODUCT && x->count > 0) {
        const double reach = fmin(1, 8 * (double)shape_count(reduced) / (double)x->count);
        for (int64_t i = 0; i < x->count; i++)
            tensor_set(x, i, (x->type != DNNB_U8 && one_in(2) ? -1 : 1) * exp(random_real(-reach, reach)));
    }
    if (one_in(4))
        sprinkle(x, 0);
    return x;
}

static tensor *random_indices(const dnnb_reduce_options *o, tensor_shape shape)
{
    if (!has_indices(o) || one_in(3))
        return NULL;
    return tensor_fill(tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(OUTPUT_LAYOUTS)),
                       -7);
}

static test_call draw_forward(call_size size)
{
    const dnnb_reduce_options o = random_options();
    const tensor_shape shape = random_call_shape(size), reduced = random_broadcast(shape);
    tensor *x = random_terms(&o, shape, reduced), *indices = random_indices(&o, reduced);
    if (one_in(5))
        sprinkle(x, NAN);
    tensor *y = indices && one_in(3) ? NULL : random_output("y", random_type(), reduced, o.beta);
    return reduce_forward_call(o, x, y, indices);
}

static test_call draw_backward(call_size size)
{
    const dnnb_reduce_options o = random_options();
    const tensor_shape shape = random_call_shape(size), reduced = random_broadcast(shape);
    tensor *x = random_terms(&o, shape, reduced), *indices = random_indices(&o, reduced);
    tensor *dy = random_input("dy", random_float_type(), reduced);
    return reduce_backward_call(o, x, indices, dy, random_output("dx", random_float_type(), shape, o.beta_dx));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_reduce_forward", .draw = draw_forward},
                               {.name = "dnnb_reduce_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
