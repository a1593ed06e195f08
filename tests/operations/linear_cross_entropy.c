#include "linear_cross_entropy.h"

enum { ROUNDINGS = 40 /* in the exponentials, the logarithm and the formulas around them */ };
enum { X, W, BIAS, LABELS, WEIGHTS, DLOSS };
enum { DX, DW, DBIAS, LOSS };

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_cross_entropy_backward(stream, options, in[0], in[1], in[2], in[3], in[4], in[5], out[0], out[1],
                                              out[2], out[3]);
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_linear_cross_entropy_forward(stream, options, in[X], in[W], in[BIAS], in[LABELS], in[WEIGHTS],
                                             out[LOSS]);
}

typedef struct {
    dnnb_linear_cross_entropy_options options;
    test_call call;
    int64_t tokens, classes, width;
    dnnb_dtype work;
    const double *x, *w, *by_int8;
    estimate *sums[MAX_CALL_OUTPUTS];
    double by_bf16, of_gradients;                /* errors relative to a sum's magnitude: from the math, and in all */
    double *squares_by_token, *squares_by_class; /* of the logits' gradient */
} loss_case;

static double weight_of(const loss_case *c, int64_t class)
{
    return c->call.inputs[WEIGHTS] ? tensor_get(c->call.inputs[WEIGHTS], class) : 1;
}

static double norm_of(const double *values, int64_t count, int64_t step)
{
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += values[i * step] * values[i * step];
    return sqrt(squares);
}

/* Returns the error of each. Mixed precision may round the logits themselves too. */
static double log_probabilities(const loss_case *c, int64_t token, double *log_p)
{
    double largest = 0, largest_norm = 0, most_by_int8 = 0, sum = 0;
    for (int64_t j = 0; j < c->classes; j++) {
        log_p[j] = c->call.inputs[BIAS] ? tensor_get(c->call.inputs[BIAS], j) : 0;
        double magnitude = fabs(log_p[j]), by_int8 = 0;
        for (int64_t i = 0; i < c->width; i++) {
            log_p[j] += c->x[token * c->width + i] * c->w[j * c->width + i];
            magnitude += fabs(c->x[token * c->width + i] * c->w[j * c->width + i]);
            by_int8 += c->by_int8 ? c->by_int8[token * c->width + i] * fabs(c->w[j * c->width + i]) : 0;
        }
        most_by_int8 = fmax(most_by_int8, by_int8);
        largest = fmax(largest, magnitude);
        largest_norm = fmax(largest_norm, norm_of(c->w + j * c->width, c->width, 1));
        sum += exp(log_p[j]);
    }
    for (int64_t j = 0; j < c->classes; j++)
        log_p[j] -= log(sum);
    const double norms = largest_norm * norm_of(c->x + token * c->width, c->width, 1);
    return 2 * largest * (sum_roundoff(c->work, c->width + 8) + c->by_bf16) + 2 * norms * scaling_roundoff(c->work) +
           2 * most_by_int8 + sum_roundoff(c->work, c->classes) + ROUNDINGS * roundoff(c->work);
}

static void add_term(const loss_case *c, estimate *sum, estimate term, double factor)
{
    sum->value += term.value * factor;
    sum->error += (term.error + c->of_gradients * fabs(term.value)) * fabs(factor);
}

static void add_token(const loss_case *c, int64_t token, double scale, double *log_p)
{
    const dnnb_linear_cross_entropy_options *o = &c->options;
    const int64_t label = (int64_t)tensor_get(c->call.inputs[LABELS], token);
    const int64_t place = o->reduction == DNNB_REDUCTION_NONE ? token : 0;
    const double dloss = scale * (c->call.inputs[DLOSS] ? tensor_get(c->call.inputs[DLOSS], place) : 1);
    const double error = log_probabilities(c, token, log_p), smooth = o->label_smoothing / (double)c->classes;
    double mass = (1 - o->label_smoothing) * weight_of(c, label);
    for (int64_t j = 0; j < c->classes; j++)
        mass += smooth * weight_of(c, j);
    for (int64_t j = 0; j < c->classes; j++) {
        const double target = (smooth + (j == label) * (1 - o->label_smoothing)) * weight_of(c, j);
        const double predicted = mass * exp(log_p[j]);
        const estimate dlogit = {dloss * (predicted - target),
                                 fabs(dloss) * (predicted * expm1(error) + target * ROUNDINGS * roundoff(c->work))};
        add_term(c, &c->sums[LOSS][place], (estimate){-log_p[j], error}, scale * target);
        add_term(c, &c->sums[DBIAS][j], dlogit, 1);
        const double most = fabs(dlogit.value) + dlogit.error;
        c->squares_by_token[token] += most * most;
        c->squares_by_class[j] += most * most;
        for (int64_t i = 0; i < c->width; i++) {
            add_term(c, &c->sums[DX][token * c->width + i], dlogit, c->w[j * c->width + i]);
            add_term(c, &c->sums[DW][j * c->width + i], dlogit, c->x[token * c->width + i]);
        }
    }
}

/* A gradient is the logits' gradient, with so many lines, times a matrix with so many rows. */
static void allow_for_scaling(const loss_case *c, estimate *gradient, const double *squares, int64_t lines,
                              const double *matrix, int64_t rows)
{
    for (int64_t i = 0; i < c->width && rows > 0; i++) {
        const double norm = norm_of(matrix + i, rows, c->width);
        for (int64_t line = 0; line < lines; line++)
            gradient[line * c->width + i].error += scaling_roundoff(c->work) * sqrt(squares[line]) * norm;
    }
}

static bool is_ignored(const loss_case *c, int64_t token)
{
    return tensor_get(c->call.inputs[LABELS], token) == (double)c->options.ignore_index;
}

static test_call with_expectations(loss_case *c)
{
    const dnnb_linear_cross_entropy_options *o = &c->options;
    tensor *const *in = c->call.inputs, *const *out = c->call.outputs;
    c->work = WORK_TYPE_OF(in[X], in[W], in[BIAS], in[WEIGHTS], in[DLOSS], out[DX], out[DW], out[DBIAS], out[LOSS]);
    c->x = tensor_values(in[X]);
    c->w = tensor_values(in[W]);
    c->by_int8 = int8_errors(c->work, in[X], in[W]);
    c->by_bf16 = 1.5 * factor_roundoff(c->work, in[X]->type == DNNB_BF16 && in[W]->type == DNNB_BF16);
    c->of_gradients = sum_roundoff(c->work, c->tokens + c->classes) + c->by_bf16;
    c->squares_by_token = SCRATCH(double, c->tokens);
    c->squares_by_class = SCRATCH(double, c->classes);
    const int64_t counts[] = {in[X]->count, in[W]->count, c->classes, c->tokens + 1};
    const double betas[] = {o->beta_dx, o->beta_dw, o->beta_dbias, o->beta};
    for (int i = DX; i <= LOSS; i++)
        c->sums[i] = SCRATCH(estimate, counts[i]);
    double divisor = o->reduction != DNNB_REDUCTION_MEAN, *log_p = SCRATCH(double, c->classes);
    for (int64_t token = 0; token < c->tokens && o->reduction == DNNB_REDUCTION_MEAN; token++)
        divisor += is_ignored(c, token) ? 0 : weight_of(c, (int64_t)tensor_get(in[LABELS], token));
    for (int64_t token = 0; token < c->tokens; token++)
        if (!is_ignored(c, token))
            add_token(c, token, o->alpha / divisor, log_p);
    allow_for_scaling(c, c->sums[DX], c->squares_by_token, c->tokens, c->w, c->classes);
    allow_for_scaling(c, c->sums[DW], c->squares_by_class, c->classes, c->x, c->tokens);
    if (divisor == 0)
        c->sums[LOSS][0].value = NAN;
    for (int i = DW; i <= DBIAS && o->chunk_tokens; i++) /* what they held is a term of the sum over the chunks */
        for (int64_t at = 0; out[i] && betas[i] != 0 && at < counts[i]; at++)
            c->sums[i][at].error +=
                sum_roundoff(c->work, c->tokens / o->chunk_tokens) * fabs(betas[i] * tensor_get(out[i], at));
    for (int i = DX; i <= LOSS; i++)
        c->call.expected[i] = blend_all(c->work, c->sums[i], betas[i], out[i]);
    note("alpha %g, betas %g %g %g %g, smoothing %g, reduction %d", o->alpha, betas[DX], betas[DW], betas[DBIAS],
         betas[LOSS], o->label_smoothing, o->reduction);
    c->call.options = scratch_copy(o, sizeof *o);
    return c->call;
}

static loss_sizes random_sizes(call_size size)
{
    if (size == SMALL_CALL)
        return (loss_sizes){random_shape((int)random_int(0, 3), 30), random_int(0, 20), random_int(0, 9), NULL};
    return (loss_sizes){SHAPE(3, random_int(15, 30)), random_int(100, 150), random_int(20, 40), NULL};
}

static loss_sizes random_packed_sizes(call_size size)
{
    const weights_format format = random_format();
    const loss_sizes plain = random_sizes(size);
    const tensor_shape w = shape_for(format, plain.classes, plain.width + (one_in(3) ? 0 : random_int(0, 60)));
    return (loss_sizes){plain.tokens, w.dims[0], w.dims[1], scratch_copy(&format, sizeof format)};
}

static tensor *fill_weights(tensor *t)
{
    return tensor_fill_uniform(t, -0.5, 0.5);
}

static loss_case random_case(loss_sizes sizes)
{
    loss_case c = {.options = {sizeof c.options, random_alpha(), random_beta(), random_beta(), random_beta(),
                               random_beta(), ONE_OF(double, 0, 0, 0.1, 1), ONE_OF(int64_t, -100, 0),
                               (int32_t)random_int(DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN),
                               ONE_OF(int32_t, 0, 0, 1, 7)},
                   .classes = sizes.classes,
                   .width = sizes.width};
    const tensor_shape rows = sizes.tokens;
    c.tokens = shape_count(rows);
    tensor **in = c.call.inputs;
    in[X] = tensor_fill_uniform(random_input("x", random_float_type(), shape_append(rows, c.width)), -1, 1);
    in[W] = sizes.format ? random_weights(*sizes.format, SHAPE(c.classes, c.width), fill_weights)
                         : fill_weights(random_input("w", random_float_type(), SHAPE(c.classes, c.width)));
    in[BIAS] = one_in(2) ? NULL : random_input("bias", random_float_type(), SHAPE(c.classes));
    in[LABELS] = tensor_new("labels", one_in(2) ? DNNB_S32 : DNNB_S64, rows, random_layout(INPUT_LAYOUTS));
    for (int64_t i = 0; i < c.tokens; i++)
        tensor_set(in[LABELS], i,
                   (double)(c.classes == 0 || one_in(5) ? c.options.ignore_index : random_int(0, c.classes - 1)));
    if (one_in(3))
        in[WEIGHTS] = tensor_fill_uniform(random_input("weights", random_float_type(), SHAPE(c.classes)), 0.5, 3);
    c.call.outputs[LOSS] = random_output("loss", random_float_type(),
                                         c.options.reduction == DNNB_REDUCTION_NONE ? rows : SCALAR, c.options.beta);
    return c;
}

static test_call random_loss_forward(loss_sizes sizes)
{
    loss_case c = random_case(sizes);
    c.call.run = run_forward;
    return with_expectations(&c);
}

test_call random_loss_backward(loss_sizes sizes)
{
    loss_case c = random_case(sizes);
    tensor **in = c.call.inputs, **out = c.call.outputs;
    in[DLOSS] = one_in(3) ? NULL : random_input("dloss", random_float_type(), out[LOSS]->shape);
    out[DX] = random_gradient("dx", in[X]->shape, c.options.beta_dx);
    out[DW] = sizes.format ? NULL : random_gradient("dw", in[W]->shape, c.options.beta_dw);
    out[DBIAS] = random_gradient("dbias", SHAPE(c.classes), c.options.beta_dbias);
    out[LOSS] = one_in(3) ? NULL : out[LOSS];
    c.call.run = run_backward;
    return with_expectations(&c);
}

static test_call draw_forward(call_size size)
{
    return random_loss_forward(random_sizes(size));
}

static test_call draw_packed_forward(call_size size)
{
    return random_loss_forward(random_packed_sizes(size));
}

static test_call draw_packed_backward(call_size size)
{
    return random_loss_backward(random_packed_sizes(size));
}

static test_call draw_backward(call_size size)
{
    return random_loss_backward(random_sizes(size));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {
        {.name = "dnnb_linear_cross_entropy_forward", .draw = draw_forward},
        {.name = "dnnb_linear_cross_entropy_backward", .draw = draw_backward},
        {.name = "dnnb_linear_cross_entropy_forward", .draw = draw_packed_forward, .has_packed_weights = true},
        {.name = "dnnb_linear_cross_entropy_backward", .draw = draw_packed_backward, .has_packed_weights = true}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
