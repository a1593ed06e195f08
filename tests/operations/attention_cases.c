/* Random attention calls. */
#include "attention.h"
#include "philox.h"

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
    for (int64_t i = one_in(2) ? dim_from_end(mask, 0) : 0; i > 0 && mask->count > 0; i--)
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
    const int64_t keys = dim_from_end(mask, 0), edge = random_int(0, keys), kind = random_int(0, 2);
    for (int64_t i = 0; i < mask->count; i++)
        tensor_set(mask, i,
                   (double)random_int(1, 255) *
                       (kind == 0 ? !one_in(3) : (i % keys < edge + i / keys % 3) == (kind == 1)));
    return mask;
}

static tensor *for_each_sequence(const char *name, const tensor *q, int64_t least, int64_t most)
{
    tensor_shape batch = q->shape;
    batch.rank = batch.rank > 3 ? batch.rank - 3 : 0;
    tensor *values =
        tensor_new(name, one_in(2) ? DNNB_S32 : DNNB_S64, random_broadcast(batch), random_layout(INPUT_LAYOUTS));
    return one_in(2) ? NULL : tensor_fill_whole(values, (int)least, (int)most);
}

/* From negligible to dominant, and now and then one of -inf, which is no sink at all. */
static tensor *random_sinks(const tensor *q)
{
    tensor_shape heads = q->shape;
    heads.rank -= 2;
    tensor *sinks = tensor_new("sinks", random_float_type(), random_broadcast(heads), random_layout(INPUT_LAYOUTS));
    const double centre = ONE_OF(double, 0, 0, 4, -100, 100);
    tensor_fill_uniform(sinks, centre - 3, centre + 3);
    if (sinks->count > 0 && one_in(5))
        tensor_set(sinks, random_int(0, sinks->count - 1), -INFINITY);
    return sinks;
}

/* Half of the calls have none of these. */
static attention_case with_score_options(attention_case c)
{
    if (one_in(2))
        return c;
    c.options.soft_cap = ONE_OF(double, 0, 0, 0.25, 2, 50);
    c.sinks = one_in(3) ? NULL : random_sinks(c.q);
    c.causal_offsets = for_each_sequence("causal_offsets", c.q, -dim_from_end(c.q, 1), dim_from_end(c.k, 1));
    return c;
}

static attention_case with_extras(attention_case c)
{
    const int64_t queries = dim_from_end(c.q, 1), keys = dim_from_end(c.k, 1);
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
    c.query_lengths = for_each_sequence("query_lengths", c.q, 0, queries);
    c.key_lengths = for_each_sequence("key_lengths", c.q, 0, keys);
    return c;
}

static test_call forward_of(attention_case c)
{
    c = with_score_options(c);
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
    c = with_score_options(c);
    c.dout = random_input("dout", random_float_type(), c.out->shape);
    c.dq = gradient_like("dq", c.q, &c.options.beta_dq);
    c.dk = gradient_like("dk", c.k, &c.options.beta_dk);
    c.dv = gradient_like("dv", c.v, &c.options.beta_dv);
    if (c.is_ex && c.mask && c.mask->type != DNNB_U8)
        c.dmask = gradient_like("dmask", c.mask, &c.options.beta_dmask);
    if (c.sinks)
        c.dsinks = gradient_like("dsinks", c.sinks, &c.options.beta_dsinks);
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
