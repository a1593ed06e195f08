#include "cross_entropy.h"

#include <float.h>

enum {
    EXP_ROUNDINGS = 8,  /* exp is good to 4 units in the last place */
    ROW_ROUNDINGS = 8,  /* in the formulas that combine a row's sums */
    SUMMED_BLOCK = 4096 /* however long a row is, its sum is as good as that of this many terms */
};

typedef struct {
    const dnnb_cross_entropy_options *options;
    dnnb_dtype work;
    const double *logits, *labels;
    double *weights, weight_sum;
    int64_t rows, classes, step;
    double divisor;
    double relative; /* the error of a sum over a row, or over the rows, and of a formula on it */
} reference;

static int axis_of(const dnnb_cross_entropy_options *options, tensor_shape shape)
{
    return options->axis < 0 ? options->axis + shape.rank : options->axis;
}

static bool is_ignored(const reference *of, int64_t row)
{
    return of->labels[row] == (double)of->options->ignore_index;
}

static reference reference_of(const dnnb_cross_entropy_options *options, dnnb_dtype work, const tensor *logits,
                              const tensor *labels, const tensor *weights)
{
    const int axis = axis_of(options, logits->shape);
    reference of = {.options = options,
                    .work = work,
                    .logits = tensor_values(logits),
                    .labels = tensor_values(labels),
                    .rows = labels->count,
                    .classes = logits->shape.dims[axis],
                    .step = shape_product(logits->shape, axis + 1, logits->shape.rank),
                    .divisor = options->reduction != DNNB_REDUCTION_MEAN};
    of.weights = SCRATCH(double, of.classes);
    long double weight_sum = 0; /* so that the reference keeps its own accuracy on long rows */
    for (int64_t c = 0; c < of.classes; c++)
        weight_sum += of.weights[c] = weights ? tensor_get(weights, c) : 1;
    of.weight_sum = (double)weight_sum;
    for (int64_t row = 0; row < of.rows && options->reduction == DNNB_REDUCTION_MEAN; row++)
        of.divisor += is_ignored(&of, row) ? 0 : of.weights[(int64_t)of.labels[row]];
    of.relative = sum_roundoff(work, of.classes < SUMMED_BLOCK ? of.classes : SUMMED_BLOCK) +
                  2 * sum_roundoff(DNNB_F64, of.rows) + ROW_ROUNDINGS * roundoff(work);
    return of;
}

static int64_t index_of(const reference *of, int64_t row, int64_t c)
{
    return (row / of->step * of->classes + c) * of->step + row % of->step;
}

/* The errors are absolute, which makes them relative ones of the probabilities. */
static void log_probabilities(const reference *of, int64_t row, estimate *log_p)
{
    const double u = roundoff(of->work), *x = of->logits + index_of(of, row, 0);
    double peak = -INFINITY, spread = 0;
    long double sum = 0;
    for (int64_t c = 0; c < of->classes; c++)
        peak = fmax(peak, x[c * of->step]);
    for (int64_t c = 0; c < of->classes; c++) {
        const double shifted = x[c * of->step] - peak, e = exp(shifted);
        log_p[c] = (estimate){shifted, isinf(shifted) ? 0 : -3 * u * shifted};
        sum += e;
        spread += e * log_p[c].error;
    }
    const double log_sum = log((double)sum);
    for (int64_t c = 0; c < of->classes; c++) {
        log_p[c].value -= log_sum;
        log_p[c].error += spread / (double)sum + 2 * EXP_ROUNDINGS * u + of->relative;
    }
}

static estimate row_loss(const reference *of, int64_t label, const estimate *log_p)
{
    const double e = of->options->label_smoothing, hard = (1 - e) * of->weights[label];
    long double loss = -hard * log_p[label].value;
    double error = hard * log_p[label].error;
    for (int64_t c = 0; c < of->classes && e > 0; c++) {
        const double share = e / (double)of->classes * of->weights[c];
        loss -= share * log_p[c].value;
        error += share * log_p[c].error;
    }
    return (estimate){(double)loss, error + of->relative * (double)loss};
}

static void row_gradient(const reference *of, int64_t row, const estimate *log_p, double dloss, estimate *gradient)
{
    const int64_t label = (int64_t)of->labels[row];
    const double e = of->options->label_smoothing, scale = dloss / of->divisor;
    const double hard = scale * (1 - e) * of->weights[label], share = scale * e / (double)of->classes;
    const double mass = hard + share * of->weight_sum, flushed = 2 * (of->work == DNNB_F64 ? DBL_MIN : FLT_MIN);
    for (int64_t c = 0; c < of->classes; c++) {
        const double predicted = mass * exp(log_p[c].value), target = (c == label ? hard : 0) + share * of->weights[c];
        const double error = fabs(predicted) * (log_p[c].error + of->relative) + fabs(target) * of->relative;
        gradient[index_of(of, row, c)] = (estimate){predicted - target, error + flushed * (1 + fabs(mass))};
    }
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_cross_entropy_forward(stream, options, in[0], in[1], in[2], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_cross_entropy_backward(stream, options, in[0], in[1], in[2], in[3], out[0]);
}

static const void *keep(const dnnb_cross_entropy_options *o)
{
    note("alpha %g, beta %g, beta_dlogits %g, label_smoothing %g, ignore_index %" PRId64 ", axis %d, reduction %d",
         o->alpha, o->beta, o->beta_dlogits, o->label_smoothing, o->ignore_index, o->axis, o->reduction);
    return scratch_copy(o, sizeof *o);
}

test_call cross_entropy_forward_call(dnnb_cross_entropy_options options, tensor *logits, tensor *labels,
                                     tensor *weights, tensor *loss)
{
    const reference of = reference_of(&options, work_type(logits, weights, loss), logits, labels, weights);
    estimate *log_p = SCRATCH(estimate, of.classes), *expected = SCRATCH(estimate, loss->count);
    for (int64_t row = 0; row < of.rows; row++) {
        if (is_ignored(&of, row))
            continue;
        log_probabilities(&of, row, log_p);
        const estimate term = row_loss(&of, (int64_t)of.labels[row], log_p);
        estimate *sum = &expected[options.reduction == DNNB_REDUCTION_NONE ? row : 0];
        *sum = (estimate){sum->value + term.value, sum->error + term.error};
    }
    for (int64_t i = 0; i < loss->count; i++) {
        const estimate reduced = {expected[i].value / of.divisor, expected[i].error / of.divisor};
        expected[i] = blend(of.work, options.alpha, reduced, options.beta, tensor_get(loss, i));
    }
    return call_ready((test_call){run_forward, keep(&options), {logits, labels, weights}, {loss}, {expected}});
}

test_call cross_entropy_backward_call(dnnb_cross_entropy_options options, tensor *logits, tensor *labels,
                                      tensor *weights, tensor *dloss, tensor *dlogits)
{
    const dnnb_dtype work = dlogits->type == DNNB_F64 ? DNNB_F64 : work_type(logits, weights, dloss);
    const reference of = reference_of(&options, work, logits, labels, weights);
    estimate *log_p = SCRATCH(estimate, of.classes), *expected = SCRATCH(estimate, logits->count);
    for (int64_t row = 0; row < of.rows; row++) {
        if (is_ignored(&of, row))
            continue;
        log_probabilities(&of, row, log_p);
        row_gradient(&of, row, log_p, dloss ? tensor_get(dloss, dloss->shape.rank ? row : 0) : 1, expected);
    }
    for (int64_t i = 0; i < dlogits->count; i++)
        expected[i] = blend(work, options.alpha, expected[i], options.beta_dlogits, tensor_get(dlogits, i));
    return call_ready(
        (test_call){run_backward, keep(&options), {logits, labels, weights, dloss}, {dlogits}, {expected}});
}

static tensor_shape large_shape(void)
{
    switch (random_int(0, 3)) {
    case 0: return SHAPE(random_int(100, 200), random_int(200, 500));
    case 1: return SHAPE(random_int(1, 3), random_int(20000, 50000));
    case 2: return SHAPE(random_int(4000, 9000), random_int(2, 12));
    default: return SHAPE(random_int(2, 4), random_int(3, 20), random_int(1000, 2000));
    }
}

typedef struct {
    dnnb_cross_entropy_options options;
    tensor *logits, *labels, *weights;
    tensor_shape loss;
} loss_case;

static tensor *random_labels(const dnnb_cross_entropy_options *options, tensor_shape shape, int64_t classes)
{
    tensor *labels = tensor_new("labels", one_in(2) ? DNNB_S32 : DNNB_S64, shape, random_layout(INPUT_LAYOUTS));
    const int ignored_one_in = classes == 0 ? 1 : ONE_OF(int, 1, 3, 3, 10, 1000, 1000, 1000);
    for (int64_t i = 0; i < labels->count; i++)
        tensor_set(labels, i, (double)(one_in(ignored_one_in) ? options->ignore_index : random_int(0, classes - 1)));
    return labels;
}

static loss_case random_case(call_size size, bool in_place)
{
    const tensor_shape shape =
        size == SMALL_CALL ? random_shape((int)random_int(1, one_in(5) ? DNNB_MAX_RANK : 3), 2000) : large_shape();
    loss_case made = {.options = DNNB_CROSS_ENTROPY_OPTIONS_INIT};
    dnnb_cross_entropy_options *o = &made.options;
    o->alpha = random_alpha();
    o->beta = random_beta();
    o->beta_dlogits = random_beta();
    o->label_smoothing = ONE_OF(double, 0, 0, 0, 0.1, 0.1, 1);
    o->ignore_index = ONE_OF(int64_t, -100, -1, 0, 255);
    o->axis = one_in(2) ? -1 : (int32_t)random_int(-shape.rank, shape.rank - 1);
    o->reduction = (int32_t)random_int(DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);

    const double spread = ONE_OF(double, 1, 4, 20, 120), centre = ONE_OF(double, 0, 0, 100, -1000);
    made.logits = tensor_new("logits", in_place ? random_float_type() : random_type(), shape,
                             random_layout(in_place ? OUTPUT_LAYOUTS : INPUT_LAYOUTS));
    tensor_fill_uniform(made.logits, centre - spread, centre + spread);
    for (int64_t specials = one_in(4) && made.logits->count > 0 ? 3 : 0; specials > 0; specials--)
        tensor_set(made.logits, random_int(0, made.logits->count - 1),
                   one_in(5) ? ONE_OF(double, NAN, INFINITY) : -INFINITY);

    const int axis = axis_of(o, shape);
    tensor_shape rows = SCALAR;
    for (int d = 0; d < shape.rank; d++)
        rows = d == axis ? rows : shape_append(rows, shape.dims[d]);
    made.labels = random_labels(o, rows, shape.dims[axis]);
    if (one_in(2))
        made.weights = tensor_fill_uniform(
            tensor_new("weights", random_type(), SHAPE(shape.dims[axis]), random_layout(INPUT_LAYOUTS)), 0.6, 3);
    made.loss = o->reduction == DNNB_REDUCTION_NONE ? rows : SCALAR;
    return made;
}

static test_call draw_forward(call_size size)
{
    const loss_case c = random_case(size, false);
    return cross_entropy_forward_call(c.options, c.logits, c.labels, c.weights,
                                      random_output("loss", random_type(), c.loss, c.options.beta));
}

static test_call draw_backward(call_size size)
{
    const bool in_place = one_in(3);
    const loss_case c = random_case(size, in_place);
    tensor *dloss = one_in(3) ? NULL : random_input("dloss", random_type(), c.loss);
    tensor *dlogits =
        in_place ? c.logits : random_output("dlogits", random_float_type(), c.logits->shape, c.options.beta_dlogits);
    return cross_entropy_backward_call(c.options, c.logits, c.labels, c.weights, dloss, dlogits);
}

__attribute__((constructor)) static void enlist(void)
{
    static operation forward = {.name = "dnnb_cross_entropy_forward", .draw = draw_forward};
    static operation backward = {.name = "dnnb_cross_entropy_backward", .draw = draw_backward};
    operation_enlist(&forward);
    operation_enlist(&backward);
}
