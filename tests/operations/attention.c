#include "attention.h"

#include <float.h>
#include <string.h>

#include "philox.h"

enum {
    EXP_ROUNDINGS = 8,     /* exp and log are good to 4 units in the last place */
    KEYS_PER_RESCALE = 16, /* a running sum is multiplied by an exponential at most this often */
    MAX_TRUSTED_LSE = 32   /* the rounding of a larger one must not show in the gradients */
};

typedef struct {
    const attention_case *of;
    dnnb_dtype work;
    int64_t rows, queries, keys, depth, value_depth, group;
    double scale;
    const double *q, *k, *v, *mask, *dropout_mask;
    bool is_bf16; /* in q, k and v */
} model;

static int64_t from_end(const tensor *t, int back)
{
    return back < t->shape.rank ? t->shape.dims[t->shape.rank - 1 - back] : 1;
}

static const tensor *dmask_if_summed(const attention_case *c)
{
    return c->dmask && from_end(c->dmask, 0) > 1 ? c->dmask : NULL;
}

static model model_of(const attention_case *c)
{
    return (model){.of = c,
                   .work = WORK_TYPE_OF(c->q, c->k, c->v, c->mask, c->out, c->lse, c->dout, c->dq, c->dk, c->dv,
                                        dmask_if_summed(c)),
                   .rows = shape_product(c->q->shape, 0, c->q->shape.rank - 1),
                   .queries = from_end(c->q, 1),
                   .keys = from_end(c->k, 1),
                   .depth = from_end(c->q, 0),
                   .value_depth = from_end(c->v, 0),
                   .group = from_end(c->k, 2) ? from_end(c->q, 2) / from_end(c->k, 2) : 0,
                   .scale = c->options.scale != 0 ? c->options.scale : 1 / sqrt(fmax((double)from_end(c->q, 0), 1)),
                   .q = tensor_values(c->q),
                   .k = tensor_values(c->k),
                   .v = tensor_values(c->v),
                   .mask = c->mask ? tensor_values(c->mask) : NULL,
                   .dropout_mask = c->dropout_mask ? tensor_values(c->dropout_mask) : NULL,
                   .is_bf16 = c->q->type == DNNB_BF16 && c->k->type == DNNB_BF16 && c->v->type == DNNB_BF16};
}

static int64_t first_key(const model *m, int64_t row)
{
    return row / m->queries / m->group * m->keys;
}

static int64_t length_of(const model *m, const tensor *lengths, int64_t row, int64_t whole)
{
    if (!lengths)
        return whole;
    tensor_shape batch = m->of->q->shape;
    batch.rank = batch.rank > 3 ? batch.rank - 3 : 0;
    return (int64_t)tensor_get(lengths, shape_source(lengths->shape, batch, row / m->queries / from_end(m->of->q, 2)));
}

/* Under the causal rule and the lengths. */
static int64_t keys_seen(const model *m, int64_t row)
{
    const double last = (double)(row % m->queries) + (double)m->of->options.causal_offset;
    const int64_t keys = length_of(m, m->of->key_lengths, row, m->keys);
    if (row % m->queries >= length_of(m, m->of->query_lengths, row, m->queries))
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
    return (o->window && (double)(key - row % m->queries) <= (double)o->causal_offset - (double)o->window) ||
           mask_at(m, key, mask_start) == (has_boolean_mask(m) ? 0 : -(double)INFINITY);
}

/* Where a query's row starts in a tensor that broadcasts to the scores. */
static int64_t row_start(const model *m, const tensor *t, int64_t row)
{
    int64_t at = 0;
    for (int back = 1; t && back < m->of->q->shape.rank; row /= from_end(m->of->q, back++))
        at += row % from_end(m->of->q, back) * shape_step(t->shape, back);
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

/* Fills p for the keys that the row sees, and returns its lse. */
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
        const estimate product = dot(m, m->q + row * m->depth, m->k + (first_key(m, row) + j) * m->depth, m->depth);
        const double s = m->scale * product.value + (has_boolean_mask(m) ? 0 : mask_at(m, j, start));
        p[j] = (estimate){s, fabs(m->scale) * product.error + u * fabs(s)};
        peak = fmax(peak, s);
    }
    for (int64_t j = 0; j < seen; j++) {
        const double drop = peak - p[j].value;
        p[j] = (estimate){exp(-drop), isinf(drop) ? 0 : p[j].error + 3 * u * drop};
        sum += p[j].value;
        spread += p[j].value * p[j].error;
    }
    if (sum == 0)
        return (estimate){-INFINITY, 0};
    const double lse = peak + log(sum), exponentials = 2 + (double)seen / KEYS_PER_RESCALE;
    const double shared = spread / sum + sum_roundoff(m->work, seen) + exponentials * EXP_ROUNDINGS * u;
    const double through_lse = m->of->dout ? u * (fmin(fabs(lse), MAX_TRUSTED_LSE) + 3 * log(sum)) : 0;
    const double flushed = m->work == DNNB_F64 ? DBL_MIN : 2 * FLT_MIN;
    for (int64_t j = 0; j < seen; j++)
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
    estimate *p = SCRATCH(estimate, m->keys);
    for (int64_t row = 0; row < m->rows; row++) {
        lse[row] = probabilities(m, row, p);
        for (int64_t j = 0, seen = keys_seen(m, row), start = mask_start(m, row); j < seen; j++)
            if (!is_hidden(m, row, j, start))
                accumulate(m, out + row * m->value_depth, dropped(m, p[j], row, j),
                           m->v + (first_key(m, row) + j) * m->value_depth, m->value_depth, seen);
    }
}

static void reference_backward(const model *m, estimate *dq, estimate *dk, estimate *dv, estimate *dmask)
{
    const int64_t depth = m->depth, width = m->value_depth, rows_of_a_key = m->group * m->queries;
    const double *out = tensor_values(m->of->out), *dout = tensor_values(m->of->dout);
    estimate *p = SCRATCH(estimate, m->keys);
    for (int64_t row = 0; row < m->rows; row++) {
        probabilities(m, row, p);
        const estimate delta = dot(m, dout + row * width, out + row * width, width);
        for (int64_t j = 0, seen = keys_seen(m, row), start = mask_start(m, row); j < seen; j++) {
            if (is_hidden(m, row, j, start))
                continue;
            const int64_t key = first_key(m, row) + j;
            const estimate dp = dropped(m, dot(m, dout + row * width, m->v + key * width, width), row, j);
            const double difference = dp.value - delta.value;
            const double error = p[j].value * (dp.error + delta.error) +
                                 fabs(difference) * (p[j].error + 4 * roundoff(m->work) * p[j].value);
            const estimate ds = {m->scale * p[j].value * difference, fabs(m->scale) * error};
            accumulate(m, dq + row * depth, ds, m->k + key * depth, depth, seen);
            accumulate(m, dk + key * depth, ds, m->q + row * depth, depth, rows_of_a_key);
            accumulate(m, dv + key * width, dropped(m, p[j], row, j), dout + row * width, width, rows_of_a_key);
            if (dmask_if_summed(m->of))
                accumulate(m, dmask + start + j, (estimate){p[j].value * difference, error}, (double[]){1}, 1, m->rows);
        }
    }
}

/* The dropout mask travels among a call's inputs, so that the tests of every tensor cover it. Some tests give options
   of other sizes. */
enum { DROPOUT_MASK = 9 };

typedef union {
    dnnb_attention_options known;
    unsigned char bytes[2 * sizeof(dnnb_attention_options)];
} any_options;

static const dnnb_attention_options *with_dropout_mask(const void *options, const dnnb_input *in, any_options *copy)
{
    const size_t size = options ? *(const size_t *)options : 0;
    if (size < sizeof copy->known)
        return options;
    CHECK(size <= sizeof copy->bytes);
    memcpy(copy->bytes, options, size);
    copy->known.dropout_mask = in[DROPOUT_MASK];
    return &copy->known;
}

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_attention_forward(stream, with_dropout_mask(options, in, &(any_options){0}), in[0], in[1], in[2], in[3],
                                  out[0], out[1]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_attention_backward(stream, with_dropout_mask(options, in, &(any_options){0}), in[0], in[1], in[2],
                                   in[3], in[4], in[5], in[6], out[0], out[1], out[2]);
}

static dnnb_status run_forward_ex(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                  const dnnb_output *out)
{
    return dnnb_attention_forward_ex(stream, with_dropout_mask(options, in, &(any_options){0}), in[0], in[1], in[2],
                                     in[3], in[4], in[5], out[0], out[1]);
}

static dnnb_status run_backward_ex(dnnb_stream *stream, const void *options, const dnnb_input *in,
                                   const dnnb_output *out)
{
    return dnnb_attention_backward_ex(stream, with_dropout_mask(options, in, &(any_options){0}), in[0], in[1], in[2],
                                      in[3], in[7], in[8], in[4], in[5], in[6], out[0], out[1], out[2], out[3]);
}

static const void *keep(const dnnb_attention_options *o)
{
    note("scale %g, betas %g %g %g, causal %d, offset %" PRId64, o->scale, o->beta_dq, o->beta_dk, o->beta_dv,
         o->causal, o->causal_offset);
    note("window %" PRId64 ", dropout %g, beta_dmask %g", o->window, o->dropout, o->beta_dmask);
    return scratch_copy(o, sizeof *o);
}

test_call attention_forward_call(const attention_case *c)
{
    const model m = model_of(c);
    estimate *out = SCRATCH(estimate, c->out->count), *lse = SCRATCH(estimate, m.rows);
    reference_forward(&m, out, lse);
    return call_ready(
        (test_call){c->is_ex ? run_forward_ex : run_forward,
                    keep(&c->options),
                    {c->q, c->k, c->v, c->mask, c->query_lengths, c->key_lengths, [DROPOUT_MASK] = c->dropout_mask},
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
                     SCRATCH(estimate, c->dmask ? c->dmask->count : 0)};
    reference_backward(&m, d[0], d[1], d[2], d[3]);
    const test_call call = {c->is_ex ? run_backward_ex : run_backward,
                            keep(&c->options),
                            {c->q, c->k, c->v, c->mask, c->out, c->lse, c->dout, c->query_lengths,
                             c->key_lengths, [DROPOUT_MASK] = c->dropout_mask},
                            {c->dq, c->dk, c->dv, c->dmask},
                            {d[0], d[1], d[2], d[3]}};
    const double betas[] = {c->options.beta_dq, c->options.beta_dk, c->options.beta_dv, c->options.beta_dmask};
    for (int g = 0; g < COUNT(d); g++)
        blend_all(m.work, d[g], betas[g], call.outputs[g]);
    return call_ready(call);
}

typedef struct {
    tensor_shape batch;
    int64_t kv_heads, group, queries, keys, depth, value_depth;
} sizes;

static int64_t small_size(int64_t limit)
{
    return one_in(25) ? 0 : one_in(5) ? 1 : random_int(1, limit);
}

static sizes random_sizes(call_size size)
{
    if (size == SMALL_CALL)
        return (sizes){random_shape((int)random_int(0, one_in(6) ? DNNB_MAX_RANK - 3 : 1), 3),
                       small_size(2),
                       small_size(3),
                       small_size(30),
                       small_size(30),
                       small_size(20),
                       small_size(20)};
    const int64_t depth = random_int(5, 20), value_depth = random_int(5, 20);
    switch (random_int(0, 3)) {
    case 0: return (sizes){SCALAR, 1, 1, random_int(100, 200), random_int(260, 300), depth, value_depth};
    case 1: return (sizes){SCALAR, 1, 2, random_int(250, 300), random_int(30, 70), depth, value_depth};
    case 2: return (sizes){SHAPE(2), 3, 1, random_int(25, 60), random_int(30, 80), 64, value_depth + 20};
    default: return (sizes){SCALAR, 2, random_int(1, 4), random_int(1, 3), random_int(600, 1200), depth, 33};
    }
}

static tensor_shape heads_shape(sizes s, bool has_heads, int64_t heads, int64_t length)
{
    return shape_append(has_heads ? shape_append(s.batch, heads) : SCALAR, length);
}

/* Biases, some -inf, and now and then a whole row of -inf. */
static tensor *random_mask(tensor_shape scores)
{
    tensor *mask = tensor_new("mask", random_float_type(), random_broadcast(scores), random_layout(INPUT_LAYOUTS));
    const double centre = ONE_OF(double, 0, 0, -100);
    tensor_fill_uniform(mask, centre - 3, centre + 3);
    for (int64_t i = 0; i < mask->count / 4; i++)
        tensor_set(mask, random_int(0, mask->count - 1), -INFINITY);
    for (int64_t i = one_in(2) ? from_end(mask, 0) : 0; i > 0 && mask->count > 0; i--)
        tensor_set(mask, i - 1, -INFINITY);
    return mask;
}

static attention_case random_case(call_size size)
{
    const sizes s = random_sizes(size);
    const bool has_heads = size == LARGE_CALL || !one_in(6);
    const tensor_shape rows = heads_shape(s, has_heads, s.kv_heads * s.group, s.queries);
    const tensor_shape keys = heads_shape(s, has_heads, s.kv_heads, s.keys);
    attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT};
    c.options.scale = one_in(2) ? 0 : random_alpha();
    c.options.causal = !one_in(3);
    const int64_t anywhere = random_int(-s.queries, s.keys), aligned = s.keys - s.queries;
    c.options.causal_offset =
        one_in(20) ? ONE_OF(int64_t, INT64_MIN, INT64_MAX) : ONE_OF(int64_t, 0, aligned, anywhere);
    c.q = random_input("q", random_float_type(), shape_append(rows, s.depth));
    c.k = random_input("k", random_float_type(), shape_append(keys, s.depth));
    c.v = random_input("v", random_float_type(), shape_append(keys, s.value_depth));
    c.mask = one_in(3) ? random_mask(shape_append(rows, s.keys)) : NULL;
    c.out = random_output("out", random_float_type(), shape_append(rows, s.value_depth), 0);
    c.lse = random_output("lse", random_float_type() == DNNB_F64 && !one_in(3) ? DNNB_F64 : DNNB_F32, rows, 0);
    return c;
}

/* Any pattern, or one that hides a stretch at an end of each row, as padding does. */
static tensor *random_boolean_mask(const char *name, tensor_shape scores)
{
    tensor *mask = tensor_new(name, DNNB_U8, random_broadcast(scores), random_layout(INPUT_LAYOUTS));
    const int64_t keys = from_end(mask, 0), edge = random_int(0, keys), kind = random_int(0, 2);
    for (int64_t i = 0; i < mask->count; i++)
        tensor_set(mask, i,
                   (double)random_int(1, 255) *
                       (kind == 0 ? !one_in(3) : (i % keys < edge + i / keys % 3) == (kind == 1)));
    return mask;
}

static tensor *random_lengths(const char *name, const tensor *q, int64_t most)
{
    tensor_shape batch = q->shape;
    batch.rank = batch.rank > 3 ? batch.rank - 3 : 0;
    tensor *lengths =
        tensor_new(name, one_in(2) ? DNNB_S32 : DNNB_S64, random_broadcast(batch), random_layout(INPUT_LAYOUTS));
    return one_in(2) ? NULL : tensor_fill_whole(lengths, 0, (int)most);
}

static attention_case with_extras(attention_case c)
{
    const int64_t queries = from_end(c.q, 1), keys = from_end(c.k, 1);
    tensor_shape scores = c.q->shape;
    scores.dims[scores.rank - 1] = keys;
    c.is_ex = true;
    c.options.causal = one_in(2);
    c.options.window = one_in(2) ? 0 : one_in(10) ? INT64_MAX / 3 : random_log_int(1, keys + 2);
    c.options.dropout = ONE_OF(double, 0, 0, 0.1, 0.5, 0.5, 1);
    c.options.seed = random_key_part();
    c.options.offset = random_key_part();
    c.mask = one_in(4) ? NULL : one_in(2) ? random_boolean_mask("mask", scores) : random_mask(scores);
    c.dropout_mask = one_in(3) ? random_boolean_mask("dropout_mask", scores) : NULL;
    c.query_lengths = random_lengths("query_lengths", c.q, queries);
    c.key_lengths = random_lengths("key_lengths", c.q, keys);
    return c;
}

static test_call forward_of(attention_case c)
{
    c.lse = one_in(4) ? NULL : c.lse;
    return attention_forward_call(&c);
}

static tensor *gradient_like(const char *name, const tensor *of, double *beta)
{
    *beta = random_beta();
    return one_in(5) ? NULL : random_output(name, random_float_type(), of->shape, *beta);
}

static test_call backward_of(attention_case c)
{
    c.dout = random_input("dout", random_float_type(), c.out->shape);
    c.dq = gradient_like("dq", c.q, &c.options.beta_dq);
    c.dk = gradient_like("dk", c.k, &c.options.beta_dk);
    c.dv = gradient_like("dv", c.v, &c.options.beta_dv);
    if (c.is_ex && c.mask && c.mask->type != DNNB_U8)
        c.dmask = gradient_like("dmask", c.mask, &c.options.beta_dmask);
    return attention_backward_call(&c);
}

static test_call draw_forward(call_size size)
{
    return forward_of(random_case(size));
}

static test_call draw_forward_ex(call_size size)
{
    return forward_of(with_extras(random_case(size)));
}

static test_call draw_backward(call_size size)
{
    return backward_of(random_case(size));
}

static test_call draw_backward_ex(call_size size)
{
    return backward_of(with_extras(random_case(size)));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_attention_forward", .draw = draw_forward},
                               {.name = "dnnb_attention_forward_ex", .draw = draw_forward_ex},
                               {.name = "dnnb_attention_backward", .draw = draw_backward},
                               {.name = "dnnb_attention_backward_ex", .draw = draw_backward_ex}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
