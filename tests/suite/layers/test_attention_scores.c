/* Attention with a soft cap, sinks, and a causal offset for each sequence. */
#include "operations/attention.h"
#include "suite.h"

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, PACKED), -1, 1);
}

/* q is [sequences, heads, queries, depth]. */
static attention_case case_of(dnnb_dtype type, tensor_shape q, int64_t kv_heads, int64_t keys)
{
    const tensor_shape k = SHAPE(q.dims[0], kv_heads, keys, q.dims[3]);
    attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT, .is_ex = true};
    c.q = noise("q", type, q), c.k = noise("k", type, k), c.v = noise("v", type, k);
    c.out = noise("out", type, q), c.dout = noise("dout", type, q);
    c.lse = noise("lse", type == DNNB_F64 ? DNNB_F64 : DNNB_F32, SHAPE(q.dims[0], q.dims[1], q.dims[2]));
    c.dq = noise("dq", type, q), c.dk = noise("dk", type, k), c.dv = noise("dv", type, k);
    return c;
}

static dnnb_attention_options options_of(const attention_case *c)
{
    dnnb_attention_options options = c->options;
    options.causal_offsets = input_of(c->causal_offsets);
    options.sinks = input_of(c->sinks);
    options.dsinks = output_of(c->dsinks);
    return options;
}

static dnnb_status forward(dnnb_stream *stream, const attention_case *c)
{
    const dnnb_attention_options options = options_of(c);
    return dnnb_attention_forward_ex(stream, &options, input_of(c->q), input_of(c->k), input_of(c->v),
                                     input_of(c->mask), input_of(c->query_lengths), input_of(c->key_lengths),
                                     output_of(c->out), output_of(c->lse));
}

static dnnb_status backward(dnnb_stream *stream, const attention_case *c)
{
    const dnnb_attention_options options = options_of(c);
    return dnnb_attention_backward_ex(stream, &options, input_of(c->q), input_of(c->k), input_of(c->v),
                                      input_of(c->mask), input_of(c->query_lengths), input_of(c->key_lengths),
                                      input_of(c->out), input_of(c->lse), input_of(c->dout), output_of(c->dq),
                                      output_of(c->dk), output_of(c->dv), output_of(c->dmask));
}

static void check_both_passes(dnnb_stream *stream, const attention_case *c)
{
    const test_call first = attention_forward_call(c);
    check_call(&first, stream);
    const test_call second = attention_backward_call(c);
    check_call(&second, stream);
}

/* A cap after the mask would turn -inf into -2, and let the third value in. */
Test(attention_scores, the_cap_comes_before_the_mask)
{
    for (int is_boolean = 0; is_boolean < 2; is_boolean++) {
        attention_case c = case_of(DNNB_F32, SHAPE(1, 1, 1, 1), 1, 3);
        c.options.soft_cap = 2;
        tensor_fill(c.q, 1);
        tensor_assign(c.k, VALUES(1, 3, 0));
        tensor_assign(c.v, VALUES(1, 2, 1000));
        c.mask = is_boolean ? tensor_of("mask", DNNB_U8, SHAPE(3), VALUES(1, 1, 0))
                            : tensor_of("mask", DNNB_F32, SHAPE(3), VALUES(0, 0, -INFINITY));
        CHECK_OK(forward(NULL, &c));
        check_filled(c.out, 2e-6, 1.708077);
    }
    scratch_release();
}

Test(attention_scores, a_saturated_cap_passes_no_gradient)
{
    attention_case c = case_of(DNNB_F32, SHAPE(1, 1, 1, 1), 1, 2);
    c.options.soft_cap = 1;
    tensor_fill(c.q, 1);
    tensor_assign(c.k, VALUES(1e30, -1e30));
    tensor_assign(c.v, VALUES(1, 0));
    CHECK_OK(forward(NULL, &c));
    check_filled(c.out, 16 * roundoff(DNNB_F32), 1 / (1 + exp(-2)));
    CHECK_OK(backward(NULL, &c));
    check_filled(c.dq, 0, 0);
    check_filled(c.dk, 0, 0);
    scratch_release();
}

/* The visible keys together weigh as much as the sink. */
Test(attention_scores, a_sink_counts_once_however_the_keys_are_split)
{
    enum { VISIBLE = 512 };
    const int teams[] = {1, 3, 64};
    for (int64_t spacing = 1; spacing <= 32; spacing *= 32) {
        attention_case c = case_of(DNNB_F32, SHAPE(1, 16, 1, 16), 1, VISIBLE * spacing);
        tensor_fill(c.q, 0);
        tensor_fill(c.v, 1);
        c.mask = tensor_new("mask", DNNB_U8, SHAPE(VISIBLE * spacing), PACKED);
        for (int64_t i = 0; i < VISIBLE; i++)
            tensor_set(c.mask, i * spacing, 1);
        c.sinks = tensor_of("sinks", DNNB_F32, SCALAR, VALUES(log(VISIBLE)));
        for (int i = 0; i < COUNT(teams); i++) {
            dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i]);
            CHECK_OK(forward(stream, &c));
            check_filled(c.out, 32 * roundoff(DNNB_F32), 0.5);
            check_filled(c.lse, 64 * roundoff(DNNB_F32), log(2 * VISIBLE));
            if (spacing > 1 && teams[i] > 1)
                CHECK_HAS(dnnb_stream_last_kernel(stream), "attention_split_keys");
        }
    }
    scratch_release();
}

Test(attention_scores, a_sink_is_the_lse_of_a_query_without_keys_but_not_of_padding)
{
    for (int64_t keys = 0; keys <= 3; keys += 3) {
        attention_case c = case_of(DNNB_F32, SHAPE(1, 2, 2, 4), 1, keys);
        c.key_lengths = tensor_of("key_lengths", DNNB_S32, SCALAR, VALUES(0));
        c.query_lengths = tensor_of("query_lengths", DNNB_S32, SCALAR, VALUES(1));
        c.sinks = tensor_of("sinks", DNNB_F32, SHAPE(2), VALUES(3, -INFINITY));
        c.dsinks = tensor_of("dsinks", DNNB_F32, SHAPE(2), VALUES(7, 7));
        CHECK_OK(forward(NULL, &c));
        check_filled(c.out, 0, 0);
        check_values(c.lse, 16 * roundoff(DNNB_F32), VALUES(3, -INFINITY, -INFINITY, -INFINITY));
        check_filled(c.dsinks, 0, 7);
        CHECK_OK(backward(NULL, &c));
        check_filled(c.dsinks, 0, 0);
        check_filled(c.dq, 0, 0);
    }
    scratch_release();
}

Test(attention_scores, a_nan_sink_stays_in_its_head)
{
    attention_case c = case_of(DNNB_F32, SHAPE(1, 2, 1, 1), 2, 1);
    tensor_fill(c.q, 0);
    tensor_fill(c.v, 1);
    c.sinks = tensor_of("sinks", DNNB_F32, SHAPE(2), VALUES(NAN, 0));
    CHECK_OK(forward(NULL, &c));
    check_values(c.out, 8 * roundoff(DNNB_F32), VALUES(NAN, 0.5));
    scratch_release();
}

Test(attention_scores, dsinks_can_be_the_only_gradient)
{
    for (trial t = trials(6); trial_next(&t);) {
        attention_case c = case_of(DNNB_F32, SHAPE(2, 4, 70, 3), 2, 20);
        c.dq = c.dk = c.dv = NULL;
        c.sinks = noise("sinks", DNNB_F32, t.seed % 2 ? SHAPE(4) : SHAPE(2, 1));
        c.dsinks = tensor_clone(c.sinks);
        c.options.beta_dsinks = t.seed % 3 ? 0 : 0.5;
        check_both_passes(t.stream, &c);
    }
}

/* Equal scores, so each result is the mean of the positions that its query sees. */
Test(attention_scores, each_sequences_offset_moves_its_diagonal_and_its_window)
{
    attention_case c = case_of(DNNB_F32, SHAPE(3, 1, 2, 1), 1, 6);
    tensor_fill(c.q, 0);
    for (int64_t i = 0; i < c.v->count; i++)
        tensor_set(c.v, i, (double)(i % 6 + 1));
    c.options.causal = 1;
    c.options.causal_offset = 1;
    c.causal_offsets = tensor_of("causal_offsets", DNNB_S32, SHAPE(3), VALUES(-2, 0, 3));
    CHECK_OK(forward(NULL, &c));
    check_values(c.out, 16 * roundoff(DNNB_F32), VALUES(0, 1, 1.5, 2, 3, 3.5));
    c.options.window = 2;
    CHECK_OK(forward(NULL, &c));
    check_values(c.out, 16 * roundoff(DNNB_F32), VALUES(0, 1, 1.5, 2.5, 4.5, 5.5));
    scratch_release();
}

Test(attention_scores, offsets_whose_sum_overflows_do_not_wrap)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        attention_case c = case_of(DNNB_F32, SHAPE(2, 1, 3, 2), 1, 5);
        c.options.causal = 1;
        c.options.causal_offset = sign < 0 ? -INT64_MAX : INT64_MAX;
        c.causal_offsets = tensor_of("causal_offsets", DNNB_S64, SHAPE(2), VALUES(sign * 0x1p62, -sign * 0x1p62));
        check_both_passes(stream_new(DNNB_ROUTE_AUTO, 1), &c);
    }
    scratch_release();
}

/* A batch of caches, each filled to its own length, with NaN beyond and under one masked key. */
Test(attention_scores, nan_in_hidden_keys_passes_neither_a_cap_nor_an_offset)
{
    for (trial t = trials_with_math(24, DNNB_MATH_BF16); trial_next(&t);) {
        enum { DEPTH = 5 };
        const int64_t queries = ONE_OF(int64_t, 1, 3, 70), keys = queries < 70 ? 1500 : 150;
        attention_case c =
            case_of(ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16, DNNB_F64), SHAPE(2, 2, queries, DEPTH), 1, keys);
        c.options.causal = 1;
        c.options.soft_cap = 0.5;
        c.options.window = one_in(2) ? 0 : random_int(1, keys);
        c.options.dropout = ONE_OF(double, 0, 0.5);
        c.causal_offsets =
            tensor_fill_whole(tensor_new("causal_offsets", DNNB_S64, SHAPE(2), PACKED), -2, (int)(keys - queries));
        c.sinks = noise("sinks", DNNB_F32, SHAPE(2));
        c.dsinks = tensor_clone(c.sinks);
        c.mask = noise("mask", DNNB_F32, SHAPE(keys));
        c.dmask = tensor_clone(c.mask);
        const int64_t masked = random_int(0, 20);
        tensor_set(c.mask, masked, -INFINITY);
        for (int64_t i = 0; i < c.k->count; i++) {
            const int64_t key = i / DEPTH % keys, offset = (int64_t)tensor_get(c.causal_offsets, i / DEPTH / keys);
            if (key == masked || key >= queries + offset) {
                tensor_set(c.k, i, NAN);
                tensor_set(c.v, i, NAN);
            }
        }
        check_both_passes(one_in(2) ? t.stream : stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 16, 64)), &c);
    }
}

static void evaluate(const void *context)
{
    CHECK_OK(forward(NULL, context));
}

Test(attention_scores, gradients_match_finite_differences)
{
    const tensor_shape sinks[] = {SHAPE(2, 4), SHAPE(4), SHAPE(2, 1), SCALAR};
    for (trial t = trials(COUNT(sinks)); trial_next(&t);) {
        attention_case c = case_of(DNNB_F64, SHAPE(2, 4, 4, 2), 2, 5);
        c.options.soft_cap = 1.5;
        c.options.causal = 1;
        c.options.window = 3;
        c.options.dropout = t.seed % 2 ? 0.3 : 0;
        c.causal_offsets = tensor_of("causal_offsets", DNNB_S32, SHAPE(2), VALUES(2, -1));
        c.query_lengths = tensor_of("query_lengths", DNNB_S32, SHAPE(2), VALUES(3, 4));
        c.mask = noise("mask", DNNB_F64, SHAPE(4, 5));
        c.dmask = tensor_clone(c.mask);
        c.sinks = noise("sinks", DNNB_F64, sinks[t.seed % COUNT(sinks)]);
        c.dsinks = tensor_clone(c.sinks);
        CHECK_OK(forward(t.stream, &c));
        CHECK_OK(backward(t.stream, &c));
        tensor *const pairs[][2] = {{c.q, c.dq}, {c.k, c.dk}, {c.v, c.dv}, {c.mask, c.dmask}, {c.sinks, c.dsinks}};
        for (int i = 0; i < COUNT(pairs); i++)
            check_gradient(evaluate, &c, pairs[i][0], c.out, c.dout, pairs[i][1]);
    }
}

Test(attention_scores, bad_input_is_refused)
{
    const attention_case good = case_of(DNNB_F32, SHAPE(2, 4, 5, 3), 2, 6);
    attention_case c = good;
    const double caps[] = {-1, INFINITY, NAN};
    for (int i = 0; i < COUNT(caps); i++) {
        c.options.soft_cap = caps[i];
        CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_ARGUMENT, "soft_cap");
    }
    c = good;
    c.causal_offsets = noise("causal_offsets", DNNB_S32, SHAPE(4));
    CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_SHAPE, "causal_offsets is [4]", "[2]");
    c.causal_offsets = noise("causal_offsets", DNNB_F32, SHAPE(2));
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_TYPE, "causal_offsets is f32");
    c = good;
    c.sinks = noise("sinks", DNNB_F32, SHAPE(2));
    CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_SHAPE, "sinks is [2]", "[2, 4]");
    c.sinks = noise("sinks", DNNB_S32, SHAPE(4));
    CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_TYPE, "sinks is s32");
    c.sinks = c.dsinks = noise("sinks", DNNB_F32, SHAPE(4));
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_LAYOUT, "dsinks");
    c.dsinks = noise("dsinks", DNNB_F32, SHAPE(2, 4));
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_SHAPE, "dsinks is [2, 4]");
    c.sinks = NULL;
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_ARGUMENT, "sinks");
    scratch_release();
}
