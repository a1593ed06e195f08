/* The reference. convolution_cases.c draws the calls. */
#include "convolution.h"

enum { SPACE = DNNB_MAX_SPATIAL_RANK, MIN_WINOGRAD_CHANNELS = 16 };

tensor_shape convolved_shape(const dnnb_convolution_options *o, tensor_shape x, tensor_shape w)
{
    tensor_shape y = SHAPE(x.dims[0], o->transposed ? w.dims[1] * o->groups : w.dims[0]);
    for (int i = 0; i < x.rank - 2; i++) {
        const int64_t size = x.dims[2 + i], span = (w.dims[2 + i] - 1) * o->dilation[i] + 1;
        const int64_t padding = o->padding_before[i] + o->padding_after[i];
        y = shape_append(y, o->transposed ? (size - 1) * o->stride[i] + span - padding + o->output_padding[i]
                                          : (size + padding - span) / o->stride[i] + 1);
    }
    return y;
}

/* The window slides over the wide tensor, which is x unless the convolution is transposed. */
enum { WIDE, FILTER, NARROW, ROLES };

typedef struct {
    const dnnb_convolution_options *options;
    tensor_shape shapes[ROLES];
    int result;
    factor factors[ROLES]; /* but for the result's */
} triple;

/* Lists where, in one channel of each tensor, the three elements of each term lie. */
static int64_t list_terms(const triple *t, int64_t (*terms)[ROLES])
{
    const dnnb_convolution_options *o = t->options;
    const int rank = t->shapes[WIDE].rank;
    const int64_t taps = shape_product(t->shapes[FILTER], 2, rank), pixels = shape_product(t->shapes[NARROW], 2, rank);
    int64_t count = 0;
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t place = 0;
            bool is_inside = true;
            for (int d = 2; d < rank; d++) {
                const int64_t p = pixel / shape_product(t->shapes[NARROW], d + 1, rank) % t->shapes[NARROW].dims[d];
                const int64_t k = tap / shape_product(t->shapes[FILTER], d + 1, rank) % t->shapes[FILTER].dims[d];
                const int64_t at = p * o->stride[d - 2] + k * o->dilation[d - 2] - o->padding_before[d - 2];
                is_inside = is_inside && at >= 0 && at < t->shapes[WIDE].dims[d];
                place = is_inside ? place * t->shapes[WIDE].dims[d] + at : 0;
            }
            memcpy(terms[count], (int64_t[]){[WIDE] = place, [FILTER] = tap, [NARROW] = pixel}, sizeof terms[count]);
            count += is_inside;
        }
    return count;
}

/* Only the first factor may have errors. */
static product_sum *sum_terms(const triple *t, int first, int second)
{
    const int rank = t->shapes[WIDE].rank;
    const int64_t *w = t->shapes[FILTER].dims, per_group = w[0] / t->options->groups;
    int64_t planes[ROLES];
    for (int role = 0; role < ROLES; role++)
        planes[role] = shape_product(t->shapes[role], 2, rank);
    int64_t(*terms)[ROLES] = scratch_new((size_t)(planes[NARROW] * planes[FILTER] + 1) * sizeof *terms, NULL);
    const int64_t count = list_terms(t, terms);
    product_sum *sums = SCRATCH(product_sum, shape_count(t->shapes[t->result]));
    for (int64_t n = 0; n < t->shapes[WIDE].dims[0]; n++)
        for (int64_t o = 0; o < w[0]; o++)
            for (int64_t i = 0; i < w[1]; i++) {
                const int64_t starts[] = {[WIDE] =
                                              (n * t->shapes[WIDE].dims[1] + o / per_group * w[1] + i) * planes[WIDE],
                                          [FILTER] = (o * w[1] + i) * planes[FILTER],
                                          [NARROW] = (n * w[0] + o) * planes[NARROW]};
                for (int64_t k = 0; k < count; k++)
                    add_product(&sums[starts[t->result] + terms[k][t->result]], &t->factors[first],
                                starts[first] + terms[k][first],
                                t->factors[second].values[starts[second] + terms[k][second]]);
            }
    return sums;
}

static int64_t term_count(const triple *t)
{
    const tensor_shape w = t->shapes[FILTER];
    if (t->result == FILTER)
        return t->shapes[NARROW].dims[0] * shape_product(t->shapes[NARROW], 2, w.rank);
    return (t->result == NARROW ? w.dims[1] : w.dims[0] / t->options->groups) * shape_product(w, 2, w.rank);
}

static bool may_be_winograd(const triple *t, dnnb_dtype work)
{
    const dnnb_convolution_options *o = t->options;
    const tensor_shape w = t->shapes[FILTER];
    bool may = o->algorithm == DNNB_CONVOLUTION_AUTO ? scaling_roundoff(work) > 0
                                                     : o->algorithm == DNNB_CONVOLUTION_WINOGRAD && work == DNNB_F32;
    for (int d = w.rank - 2; d < w.rank; d++)
        may = may && d >= 2 && w.dims[d] >= 3 && o->dilation[d - 2] == 1;
    return may && w.dims[1] >= MIN_WINOGRAD_CHANNELS && w.dims[0] / o->groups >= MIN_WINOGRAD_CHANNELS;
}

static int64_t channel_of(tensor_shape shape, int64_t index)
{
    return index / shape_product(shape, 2, shape.rank) % shape.dims[1];
}

static double finite_square(double value)
{
    return isfinite(value) ? value * value : 0;
}

/* Which channel of the result an element of the filter, or of dw's narrow factor, goes into. */
static int64_t line_of(const triple *t, int role, int64_t index)
{
    const tensor_shape w = t->shapes[FILTER];
    if (role == NARROW)
        return channel_of(t->shapes[NARROW], index);
    const int64_t first = index / shape_product(w, 1, w.rank), group = first / (w.dims[0] / t->options->groups);
    return t->result == WIDE ? group * w.dims[1] + channel_of(w, index) : first;
}

/* As a product, a pass multiplies the windows of one factor with whole lines of the other, which include what meets
   only padding. */
static void add_norms(const triple *t, product_sum *sums)
{
    const int lined = t->result == FILTER ? NARROW : FILTER, windowed = WIDE + FILTER + NARROW - lined - t->result;
    const int64_t lined_count = shape_count(t->shapes[lined]), windowed_count = shape_count(t->shapes[windowed]);
    const tensor_shape result = t->shapes[t->result];
    double *of_lines = SCRATCH(double, result.dims[t->result != FILTER]);
    double *ones = SCRATCH(double, lined_count), *squares = SCRATCH(double, windowed_count);
    for (int64_t i = 0; i < lined_count; i++) {
        of_lines[line_of(t, lined, i)] += finite_square(t->factors[lined].values[i]);
        ones[i] = 1;
    }
    for (int64_t i = 0; i < windowed_count; i++)
        squares[i] = finite_square(t->factors[windowed].values[i]);
    triple squared = *t;
    squared.factors[lined].values = ones;
    squared.factors[windowed].values = squares;
    const product_sum *of_windows = sum_terms(&squared, lined, windowed);
    for (int64_t i = 0; i < shape_count(result); i++)
        sums[i].norms =
            sqrt(of_windows[i].sum * of_lines[t->result == FILTER ? line_of(t, FILTER, i) : channel_of(result, i)]);
}

static double largest_finite(const triple *t, int role)
{
    double largest = 0;
    for (int64_t i = 0; i < shape_count(t->shapes[role]); i++)
        if (isfinite(t->factors[role].values[i]))
            largest = fmax(largest, fabs(t->factors[role].values[i]));
    return largest;
}

/* Each element's sum, from its own start. Winograd's bound is that of a sum whose every factor is the largest. That
   holds for channels that are drawn independently. Channels that repeat each other round alike, and can exceed it. */
static estimate *estimates_of(const triple *t, int first, dnnb_dtype work, const double *starts)
{
    const int second = WIDE + FILTER + NARROW - first - t->result;
    const int64_t count = shape_count(t->shapes[t->result]), terms = term_count(t);
    const bool is_winograd = may_be_winograd(t, work);
    const double largest = is_winograd ? (double)terms * largest_finite(t, first) * largest_finite(t, second) : 0;
    product_sum *sums = sum_terms(t, first, second);
    if (scaling_roundoff(work) > 0 && !is_winograd)
        add_norms(t, sums);
    factor left = t->factors[first];
    left.whole = left.whole && !is_winograd;
    estimate *results = SCRATCH(estimate, count);
    for (int64_t i = 0; i < count; i++) {
        sums[i].magnitude = fmax(sums[i].magnitude, largest);
        sums[i].norms = fmax(sums[i].norms, largest);
        results[i] = estimate_of_sum(work, terms, sums[i], starts[i], &left, &t->factors[second]);
    }
    return results;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_convolution_forward(stream, options, in[0], in[1], in[2], out[0], out[1]);
}

/* The factor of a gradient that is not wanted has no data. */
static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_convolution_backward(stream, options, data_if(out[1].desc, in[0]), data_if(out[0].desc, in[1]), in[2],
                                     in[3], out[0], out[1], out[2]);
}

static const void *keep(const dnnb_convolution_options *o)
{
    for (int i = 0; i < SPACE; i++)
        note("stride %" PRId64 ", dilation %" PRId64 ", padding %" PRId64 " and %" PRId64 ", output_padding %" PRId64,
             o->stride[i], o->dilation[i], o->padding_before[i], o->padding_after[i], o->output_padding[i]);
    note("groups %" PRId64 ", transposed %d, algorithm %d, activation %d, betas %g %g %g %g", o->groups, o->transposed,
         o->algorithm, o->activation, o->beta, o->beta_dx, o->beta_dw, o->beta_dbias);
    note("alphas %g %g", o->alpha_dw, o->alpha_dbias);
    return scratch_copy(o, sizeof *o);
}

static int role_of_x(const dnnb_convolution_options *options)
{
    return options->transposed ? NARROW : WIDE;
}

static int role_of_y(const dnnb_convolution_options *options)
{
    return options->transposed ? WIDE : NARROW;
}

static triple triple_of(const dnnb_convolution_options *options, const tensor *x, const tensor *w, const tensor *y)
{
    triple t = {.options = options, .shapes[FILTER] = w->shape, .factors[FILTER] = factor_of(w)};
    t.shapes[role_of_x(options)] = x->shape;
    t.factors[role_of_x(options)] = factor_of(x);
    t.shapes[role_of_y(options)] = y->shape;
    return t;
}

test_call convolution_forward_call(dnnb_convolution_options options, tensor *x, tensor *w, tensor *bias, tensor *y,
                                   tensor *z)
{
    const dnnb_dtype work = work_type(bias, z, NULL) == DNNB_F64 ? DNNB_F64 : work_type(x, w, y);
    triple t = triple_of(&options, x, w, y);
    t.result = role_of_y(&options);
    double *biases = SCRATCH(double, y->count);
    for (int64_t i = 0; bias && i < y->count; i++)
        biases[i] = tensor_get(bias, channel_of(y->shape, i));
    estimate *before = estimates_of(&t, FILTER, work, biases), *after = SCRATCH(estimate, y->count);
    for (int64_t i = 0; i < y->count; i++)
        after[i] = blend(work, 1, reference_activation(ACTIVATION_IN(options), work, before[i]), options.beta,
                         tensor_get(y, i));
    return call_ready((test_call){run_forward, keep(&options), {x, w, bias}, {y, z}, {after, before}});
}

static const double *kept_values(double beta, const tensor *gradient)
{
    double *values = tensor_values(gradient);
    for (int64_t i = 0; i < gradient->count; i++)
        values[i] = beta == 0 ? 0 : beta * values[i];
    return values;
}

static estimate *bias_gradient(dnnb_dtype work, tensor_shape y, const factor *dz, const double *starts)
{
    product_sum *sums = SCRATCH(product_sum, y.dims[1]);
    estimate *results = SCRATCH(estimate, y.dims[1]);
    for (int64_t i = 0; i < shape_count(y); i++)
        add_product(&sums[channel_of(y, i)], dz, i, 1);
    for (int64_t c = 0; c < y.dims[1]; c++)
        results[c] = estimate_of_sum(work, shape_count(y) / y.dims[1], sums[c], starts[c], dz, &ONE);
    return results;
}

/* For sums that did not start from the old values. */
static estimate *scaled(dnnb_dtype work, double alpha, const estimate *sums, double beta, const tensor *gradient)
{
    estimate *results = SCRATCH(estimate, gradient->count);
    for (int64_t i = 0; i < gradient->count; i++)
        results[i] = blend(work, alpha, sums[i], beta, tensor_get(gradient, i));
    return results;
}

test_call convolution_backward_call(dnnb_convolution_options o, backward_tensors t)
{
    const gradient_work work = gradient_work_of(t);
    test_call call = {run_backward, keep(&o), {t.x, t.w, t.z, t.dy}, {t.dx, t.dw, t.dbias}, {NULL}};
    triple of = triple_of(&o, t.x, t.w, t.dy);
    const int dz = role_of_y(&o);
    const factor gradient = gradient_at(ACTIVATION_IN(o), work.of_dz, t.z, t.dy);
    of.factors[dz] = gradient;
    of.result = role_of_x(&o);
    if (t.dx)
        call.expected[0] = estimates_of(&of, dz, work.of_dx, kept_values(o.beta_dx, t.dx));
    of.result = FILTER;
    if (t.dw)
        call.expected[1] = estimates_of(&of, dz, work.of_dw, kept_values(o.alpha_dw != 0 ? 0 : o.beta_dw, t.dw));
    if (t.dbias)
        call.expected[2] = bias_gradient(work.of_dbias, t.dy->shape, &gradient,
                                         kept_values(o.alpha_dbias != 0 ? 0 : o.beta_dbias, t.dbias));
    if (t.dw && o.alpha_dw != 0)
        call.expected[1] = scaled(work.of_dw, o.alpha_dw, call.expected[1], o.beta_dw, t.dw);
    if (t.dbias && o.alpha_dbias != 0)
        call.expected[2] = scaled(work.of_dbias, o.alpha_dbias, call.expected[2], o.beta_dbias, t.dbias);
    return call_ready(call);
}

test_call pass_call(int pass, dnnb_convolution_options options, backward_tensors t)
{
    if (pass == FORWARD)
        return convolution_forward_call(options, t.x, t.w, NULL, tensor_clone(t.dy), NULL);
    t.dx = pass == DATA ? tensor_clone(t.x) : NULL;
    t.dw = pass == WEIGHTS ? tensor_clone(t.w) : NULL;
    return convolution_backward_call(options, t);
}

dnnb_convolution_options cube_options(cube_layer l)
{
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.groups = l.groups;
    for (int i = 0; i < l.space; i++) {
        options.stride[i] = l.stride;
        options.dilation[i] = l.dilation;
        options.padding_before[i] = options.padding_after[i] = l.padding;
    }
    return options;
}

backward_tensors cube_tensors(cube_layer l, dnnb_dtype type, int layout)
{
    const dnnb_convolution_options options = cube_options(l);
    tensor_shape x = SHAPE(l.batch, l.groups * l.in), w = SHAPE(l.groups * l.out, l.in);
    for (int i = 0; i < l.space; i++) {
        x = shape_append(x, l.size);
        w = shape_append(w, l.taps);
    }
    const tensor_shape y = convolved_shape(&options, x, w);
    return (backward_tensors){.x = tensor_fill_whole(tensor_new("x", type, x, layout), -2, 2),
                              .w = tensor_fill_whole(tensor_new("w", type, w, layout), -2, 2),
                              .dy = tensor_fill_whole(tensor_new("dy", type, y, layout), -2, 2)};
}

void check_method(dnnb_stream *stream, const char *method)
{
    CHECK_HAS(dnnb_stream_last_kernel(stream), "dnnb:convolution_", method);
}
