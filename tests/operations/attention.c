#include "attention.h"

#include <float.h>
#include <string.h>

#include "philox.h"

enum {
    EXP_ROUNDINGS = 8,     /* exp and log are good to 4 units in the last place */
    TANH_ROUNDINGS = 12,   /* with those of the cap, as a divisor and as a factor */
    KEYS_PER_RESCALE = 16, /* a running sum is multiplied by an exponential at most this often */
    MAX_TRUSTED_LSE = 32   /* the rounding of a larger one must not show in the gradients */
};

typedef struct {
    const attention_case *of;
    dnnb_dtype work;
    int64_t rows, queries, keys, depth, value_depth, group;
    double scale;
    const double *q, *k, *v, *mask, *dropout_mask;
    bool is_bf16;          /* in q, k and v */
    const double *offsets; /* each row's whole causal offset */
} model;

static const tensor *dmask_if_summed(const attention_case *c)
{
    return c->dmask && dim_from_end(c->dmask, 0) > 1 ? c->dmask : NULL;
}

/* What a tensor with a value for each sequence holds for a row of q. */
static int64_t of_sequence(const tensor *q, const tensor *values, int64_t row, int64_t if_absent)
{
    if (!values)
        return if_absent;
    tensor_shape batch = q->shape;
    batch.rank = batch.rank > 3 ? batch.rank - 3 : 0;
    return (int64_t)tensor_get(values,
                               shape_source(values->shape, batch, row / dim_from_end(q, 1) / dim_from_end(q, 2)));
}

static const double *offsets_of(const attention_case *c)
{
    const int64_t rows = shape_product(c->q->shape, 0, c->q->shape.rank - 1);
    double *offsets = SCRATCH(double, rows);
    for (int64_t row = 0; row < rows; row++)
        offsets[row] = (double)c->options.causal_offset + (double)of_sequence(c->q, c->causal_offsets, row, 0);
    return offsets;
}

static model model_of(const attention_case *c)
{
    return (model){.of = c,
                   .work = WORK_TYPE_OF(c->q, c->k, c->v, c->mask, c->out, c->lse, c->dout, c->dq, c->dk, c->dv,
                                        dmask_if_summed(c)),
                   .rows = shape_product(c->q->shape, 0, c->q->shape.rank - 1),
                   .queries = dim_from_end(c->q, 1),
                   .keys = dim_from_end(c->k, 1),
                   .depth = dim_from_end(c->q, 0),
                   .value_depth = dim_from_end(c->v, 0),
                   .group = dim_from_end(c->k, 2) ? dim_from_end(c->q, 2) / dim_from_end(c->k, 2) : 0,
                   .scale = c->options.scale != 0 ? c->options.scale : 1 / sqrt(fmax((double)dim_from_end(c->q, 0), 1)),
                   .q = tensor_values(c->q),
                   .k = tensor_values(c->k),
                   .v = tensor_values(c->v),
                   .mask = c->mask ? tensor_values(c->mask) : NULL,
                   .dropout_mask = c->dropout_mask ? tensor_values(c->dropout_mask) : NULL,
                   .is_bf16 = c->q->type == DNNB_BF16 && c->k->type == DNNB_BF16 && c->v->type == DNNB_BF16,
                   .offsets = offsets_of(c)};
}

static int64_t first_key(const model *m, int64_t row)
{
    return row / m->queries / m->group * m->keys;
}

static bool is_padding(const model *m, int64_t row)
{
    return row % m->queries >= of_sequence(m->of->q, m->of->query_lengths, row, m->queries);
}

static int64_t sink_index(const model *m, int64_t row)
{
    tensor_shape heads = m->of->q->shape;
    heads.rank -= 2;
    return shape_source(m->of->sinks->shape, heads, row / m->queries);
}

/* Under the causal rule and the lengths. */
static int64_t keys_seen(const model *m, int64_t row)
{
    const double last = (double)(row % m->queries) + m->offsets[row];
    const int64_t keys = of_sequence(m->of->q, m->of->key_lengths, row, m->keys);
    if (is_padding(m, row))
        return 0;
    return m->of->options.causal ? (int64_t)fmax(0, fmin(last + 1, (double)keys)) : keys;
}

static double mask_at(const model *m, int64_t key, int64_t mask_start)
{
    return m->mask ? m->mask[mask_start + key * shape_step(m->of->mask->shape, 0)] : 0;
}

static bool has_boolean_mask(const model *m)
{
    return m->mask && m->of->mask->type == DNNB_U8;
}

/* By the window or the mask. Such a pair is in no formula. */
static bool is_hidden(const model *m, int64_t row, int64_t key, int64_t mask_start)
{
    const dnnb_attention_options *o = &m->of->options;
    return (o->window && (double)(key - row % m->queries) <= m->offsets[row] - (double)o->window) ||
           mask_at(m, key, mask_start) == (has_boolean_mask(m) ? 0 : -(double)INFINITY);
}

/* Where a query's row starts in a tensor that broadcasts to the scores. */
static int64_t row_start(const model *m, const tensor *t, int64_t row)
{
    int64_t at = 0;
    for (int back = 1; t && back < m->of->q->shape.rank; row /= dim_from_end(m->of->q, back++))
        at += row % dim_from_end(m->of->q, back) * shape_step(t->shape, back);
    return at;
}

static int64_t mask_start(const model *m, int64_t row)
{
    return row_start(m, m->of->mask, row);
}

static double dropout_factor(const model *m, int64_t row, int64_t key)
{
    const dnnb_attention_options *o = &m->of->options;
    const tensor *mask = m->of->dropout_mask;
    if (!m->dropout_mask)
        return reference_dropout_factor(o->dropout, o->seed, o->offset, row * m->keys + key);
    const bool is_kept = m->dropout_mask[row_start(m, mask, row) + key * shape_step(mask->shape, 0)] != 0;
    return is_kept && o->dropout < 1 ? 1 / (1 - o->dropout) : 0;
}

static estimate dropped(const model *m, estimate weight, int64_t row, int64_t key)
{
    const double factor = dropout_factor(m, row, key), roundings = m->of->options.dropout > 0 ? 2 : 0;
    return (estimate){factor * weight.value,
                      factor * (weight.error + roundings * roundoff(m->work) * fabs(weight.value))};
}

static estimate dot(const model *m, const double *a, const double *b, int64_t count)
{
    double sum = 0, magnitude = 0, a_squares = 0, b_squares = 0;
    for (int64_t i = 0; i < count; i++) {
        a_squares += a[i] * a[i];
        b_squares += b[i] * b[i];
        sum += a[i] * b[i];
        magnitude += fabs(a[i] * b[i]);
    }
    const double relative = sum_roundoff(m->work, count) + 3 * roundoff(m->work) + factor_roundoff(m->work, m->is_bf16);
    const double scaling = scaling_roundoff(m->work);
    return (estimate){sum, magnitude * relative + (scaling > 0 ? scaling * sqrt(a_squares) * sqrt(b_squares) : 0)};
}

/* Before the mask. tanh's slope is at most 1, so a cap does not enlarge the product's error. */
static estimate score(const model *m, int64_t row, int64_t key)
{
    const estimate product = dot(m, m->q + row * m->depth, m->k + (first_key(m, row) + key) * m->depth, m->depth);
    const double cap = m->of->options.soft_cap, scaled = m->scale * product.value,
                 error = fabs(m->scale) * product.error;
    if (cap == 0)
        return (estimate){scaled, error};
    const double capped = cap * tanh(scaled / cap);
    return (estimate){capped, error + TANH_ROUNDINGS * roundoff(m->work) * fabs(capped)};
}

/* From the gradient of a score to that of its product. */
static estimate through_score(const model *m, estimate ds, int64_t row, int64_t key)
{
    const double cap = m->of->options.soft_cap;
    if (cap != 0) {
        const estimate s = score(m, row, key);
        const double t = s.value / cap, t_error = s.error / cap, slope = 1 - t * t;
        const double slope_error = (2 * fabs(t) + t_error) * t_error + 4 * roundoff(m->work);
        ds = (estimate){slope * ds.value, slope * ds.error + slope_error * (fabs(ds.value) + ds.error)};
    }
    return (estimate){m->scale * ds.value, fabs(m->scale) * ds.error};
}

/* Fills p for the keys that the row sees and then for its sink, and returns its lse. */
static estimate probabilities(const model *m, int64_t row, estimate *p)
{
    const int64_t seen = keys_seen(m, row), start = mask_start(m, row);
    const double u = roundoff(m->work);
    double peak = -DBL_MAX, sum = 0, spread = 0;
    for (int64_t j = 0; j < seen; j++) {
        if (is_hidden(m, row, j, start)) {
            p[j] = (estimate){-INFINITY, 0};
            continue;
        }
        const estimate unmasked = score(m, row, j);
        const double s = unmasked.value + (has_boolean_mask(m) ? 0 : mask_at(m, j, start));
        p[j] = (estimate){s, unmasked.error + u * fabs(s)};
        peak = fmax(peak, s);
    }
    int64_t terms = seen;
    if (m->of->sinks && !is_padding(m, row)) {
        const double sink = tensor_get(m->of->sinks, sink_index(m, row));
        p[terms++] = (estimate){sink, 3 * u * fabs(sink)};
        peak = fmax(peak, sink);
    }
    for (int64_t j = 0; j < terms; j++) {
        const double drop = peak - p[j].value;
        p[j] = (estimate){exp(-drop), isinf(drop) ? 0 : p[j].error + 3 * u * drop};
        sum += p[j].value;
        spread += p[j].value * p[j].error;
    }
    if (sum == 0)
        return (estimate){-INFINITY, 0};
    const double lse = peak + log(sum), exponentials = 2 + (double)terms / KEYS_PER_RESCALE;
    const double shared = spread / sum + sum_roundoff(m->work, terms) + exponentials * EXP_ROUNDINGS * u;
    const double through_lse = m->of->dout ? u * (fmin(fabs(lse), MAX_TRUSTED_LSE) + 3 * log(sum)) : 0;
    const double flushed = m->work == DNNB_F64 ? DBL_MIN : 2 * FLT_MIN;
    for (int64_t j = 0; j < terms; j++)
        p[j] = (estimate){p[j].value / sum, p[j].value / sum * (p[j].error + shared + through_lse) + flushed};
    return (estimate){lse, shared + u * fabs(lse)};
}

/* sums += weight * row, as one of so many terms. */
static void accumulate(const model *m, estimate *sums, estimate weight, const double *row, int64_t count, int64_t terms)
{
    const double relative = sum_roundoff(m->work, terms) + roundoff(m->work) + factor_roundoff(m->work, m->is_bf16);
    const double error = weight.error + fabs(weight.value) * relative;
    for (int64_t i = 0; i < count; i++) {
        sums[i].value += weight.value * row[i];
        sums[i].error += error * fabs(row[i]);
    }
}

static void reference_forward(const model *m, estimate *out, estimate *lse)
{
    estimate *p = SCRATCH(estimate, m->keys + 1);
    for (int64_t row = 0; row < m->rows; row++) {
        lse[row] = probabilities(m, row, p);
        for (int64_t j = 0, seen = keys_seen(m, row), start = mask_start(m, row); j < seen; j++)
            if (!is_hidden(m, row, j, start))
                accumulate(m, out + row * m->value_depth, dropped(m, p[j], row, j),
                           m->v + (first_key(m, row) + j) * m->value_depth, m->value_depth, seen);
    }
}

/* The gradient of a score, from its probability, that probability's gradient, and the mean of those in its row. */
static estimate through_softmax(const model *m, estimate p, estimate dp, estimate delta)
{
    const double difference = dp.value - delta.value;
    return (estimate){p.value * difference, p.value * (dp.error + delta.error) +
                                                fabs(difference) * (p.error + 4 * roundoff(m->work) * p.value)};
}

static void reference_backward(const model *m, estimate *dq, estimate *dk, estimate *dv, estimate *dmask,
                               estimate *dsinks)
{
    const int64_t depth = m->depth, width = m->value_depth, rows_of_a_key = m->group * m->queries;
    const double *out = tensor_values(m->of->out), *dout = tensor_values(m->of->dout);
    estimate *p = SCRATCH(estimate, m->keys + 1);
    for (int64_t row = 0; row < m->rows; row++) {
        probabilities(m, row, p);
        const estimate delta = dot(m, dout + row * width, out + row * width, width);
        for (int64_t j = 0, seen = keys_seen(m, row), start = mask_start(m, row); j < seen; j++) {
            if (is_hidden(m, row, j, start))
                continue;
            const int64_t key = first_key(m, row) + j;
            const estimate dp = dropped(m, dot(m, dout + row * width, m->v + key * width, width), row, j);
            const estimate of_score = through_softmax(m, p[j], dp, delta), ds = through_score(m, of_score, row, j);
            accumulate(m, dq + row * depth, ds, m->k + key * depth, depth, seen);
            accumulate(m, dk + key * depth, ds, m->q + row * depth, depth, rows_of_a_key);
            accumulate(m, dv + key * width, dropped(m, p[j], row, j), dout + row * width, width, rows_of_a_key);
            if (dmask_if_summed(m->of))
                accumulate(m, dmask + start + j, of_score, (double[]){1}, 1, m->rows);
        }
        if (m->of->dsinks && !is_padding(m, row)) {
            estimate of_sink = through_softmax(m, p[keys_seen(m, row)], (estimate){0, 0}, delta);
            /* A dominant sink leaves out among the subnormals. */
            of_sink.error += (double)width * (m->work == DNNB_F64 ? DBL_MIN : FLT_MIN);
            accumulate(m, dsinks + sink_index(m, row), of_sink, (double[]){1}, 1, m->rows);
        }
    }
}

/* The options' tensors travel among a call's inputs and outputs, so that the tests of every tensor cover them. Some
   tests give options of other sizes. */
enum { DROPOUT_MASK = 9, CAUSAL_OFFSETS, SINKS };
enum { DSINKS = 4 };

typedef union {
    dnnb_attention_options known;
    unsigned char bytes[2 * sizeof(dnnb_attention_options)];
} any_options;

static const dnnb_attention_options *with_tensors(const void *options, const dnnb_input *in, const dnnb_output *out,
                                                  any_options *copy)
{
    const size_t size = options ? *(const size_t *)options : 0;
    if (size < sizeof copy->known)
        return options;
    CHECK(size <= sizeof copy->bytes);
    memcpy(copy->bytes, options, size);
    copy->known.dropout_mask = in[DROPOUT_MASK];
    copy->known.causal_offsets = in[CAUSAL_OFFSETS];
    copy->known.sinks = in[SINKS];
    copy->known.dsinks = out[DSINKS];
    return &copy->known;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_attention_forward(stream, with_tensors(options, in, out, &(any_options){0}), in[0], in[1], in[2], in[3],
                                  out[0], out[1]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_attention_backward(stream, with_tensors(options, in, out, &(any_options){0}), in[0], in[1], in[2],
                                   in[3], in[4], in[5], in[6], out[0], out[1], out[2]);
}

static dnnb_status run_forward_ex(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                  const dnnb_output *out)
{
    return dnnb_attention_forward_ex(stream, with_tensors(options, in, out, &(any_options){0}), in[0], in[1], in[2],
                                     in[3], in[4], in[5], out[0], out[1]);
}

static dnnb_status run_backward_ex(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                   const dnnb_output *out)
{
    return dnnb_attention_backward_ex(stream, with_tensors(options, in, out, &(any_options){0}), in[0], in[1], in[2],
                                      in[3], in[7], in[8], in[4], in[5], in[6], out[0], out[1], out[2], out[3]);
}

static const void *keep(const dnnb_attention_options *o)
{
    note("scale %g, betas %g %g %g, causal %d, offset %" PRId64, o->scale, o->beta_dq, o->beta_dk, o->beta_dv,
         o->causal, o->causal_offset);
    note("window %" PRId64 ", dropout %g, beta_dmask %g", o->window, o->dropout, o->beta_dmask);
    note("soft_cap %g, beta_dsinks %g", o->soft_cap, o->beta_dsinks);
    return scratch_copy(o, sizeof *o);
}

test_call attention_forward_call(const attention_case *c)
{
    const model m = model_of(c);
    estimate *out = SCRATCH(estimate, c->out->count), *lse = SCRATCH(estimate, m.rows);
    reference_forward(&m, out, lse);
    return call_ready((test_call){c->is_ex ? run_forward_ex : run_forward,
                                  keep(&c->options),
                                  {c->q, c->k, c->v, c->mask, c->query_lengths,
                                   c->key_lengths, [DROPOUT_MASK] = c->dropout_mask, c->causal_offsets, c->sinks},
                                  {c->out, c->lse},
                                  {out, lse}});
}

test_call attention_backward_call(const attention_case *c)
{
    const model m = model_of(c);
    estimate *out = SCRATCH(estimate, c->out->count), *lse = SCRATCH(estimate, m.rows);
    reference_forward(&m, out, lse);
    for (int64_t i = 0; i < c->out->count; i++)
        tensor_set(c->out, i, out[i].value);
    for (int64_t i = 0; i < m.rows; i++)
        tensor_set(c->lse, i, lse[i].value);

    estimate *d[] = {SCRATCH(estimate, c->q->count), SCRATCH(estimate, c->k->count), SCRATCH(estimate, c->v->count),
                     SCRATCH(estimate, c->dmask ? c->dmask->count : 0),
                     SCRATCH(estimate, c->dsinks ? c->dsinks->count : 0)};
    reference_backward(&m, d[0], d[1], d[2], d[3], d[4]);
    const test_call call = {c->is_ex ? run_backward_ex : run_backward,
                            keep(&c->options),
                            {c->q, c->k, c->v, c->mask, c->out, c->lse, c->dout, c->query_lengths,
                             c->key_lengths, [DROPOUT_MASK] = c->dropout_mask, c->causal_offsets, c->sinks},
                            {c->dq, c->dk, c->dv, c->dmask, c->dsinks},
                            {d[0], d[1], d[2], d[3], d[4]}};
    const double betas[] = {c->options.beta_dq, c->options.beta_dk, c->options.beta_dv, c->options.beta_dmask,
                            c->options.beta_dsinks};
    for (int g = 0; g < COUNT(d); g++)
        blend_all(m.work, d[g], betas[g], call.outputs[g]);
    return call_ready(call);
}
