#include <float.h>

#include "operations/attention.h"
#include "suite.h"

static tensor *uniform(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, PACKED), -1, 1);
}

static attention_case case_of(dnnb_dtype type, int64_t heads, int64_t kv_heads, int64_t queries, int64_t keys,
                              int64_t depth)
{
    const tensor_shape q = SHAPE(heads, queries, depth), k = SHAPE(kv_heads, keys, depth);
    attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT};
    c.q = uniform("q", type, q), c.k = uniform("k", type, k), c.v = uniform("v", type, k);
    c.out = uniform("out", type, q), c.dout = uniform("dout", type, q);
    c.lse = uniform("lse", type == DNNB_F64 ? DNNB_F64 : DNNB_F32, SHAPE(heads, queries));
    c.dq = uniform("dq", type, q), c.dk = uniform("dk", type, k), c.dv = uniform("dv", type, k);
    return c;
}

static dnnb_status forward(dnnb_stream *stream, const attention_case *c)
{
    return dnnb_attention_forward(stream, &c->options, input_of(c->q), input_of(c->k), input_of(c->v),
                                  input_of(c->mask), output_of(c->out), output_of(c->lse));
}

static dnnb_status backward(dnnb_stream *stream, const attention_case *c)
{
    return dnnb_attention_backward(stream, &c->options, input_of(c->q), input_of(c->k), input_of(c->v),
                                   input_of(c->mask), input_of(c->out), input_of(c->lse), input_of(c->dout),
                                   output_of(c->dq), output_of(c->dk), output_of(c->dv));
}

static void check_both_passes(dnnb_stream *stream, const attention_case *c)
{
    const test_call first = attention_forward_call(c);
    check_call(&first, stream);
    const test_call second = attention_backward_call(c);
    check_call(&second, stream);
}

Test(attention, forward_matches_the_reference)
{
    check_operation("dnnb_attention_forward", SMALL_CALL, 400);
    check_operation("dnnb_attention_forward", LARGE_CALL, 32);
}

Test(attention, backward_matches_the_reference)
{
    check_operation("dnnb_attention_backward", SMALL_CALL, 400);
    check_operation("dnnb_attention_backward", LARGE_CALL, 32);
}

Test(attention, equal_scores_average_the_values_that_are_seen)
{
    attention_case c = case_of(DNNB_F32, 1, 1, 4, 3, 1);
    tensor_fill(c.q, 0);
    tensor_assign(c.v, VALUES(2, 4, 9));
    c.options.causal = 1;
    c.options.causal_offset = -1;
    CHECK_OK(forward(NULL, &c));
    check_values(c.out, 5 * FLT_EPSILON, VALUES(0, 2, 3, 5));
    check_values(c.lse, FLT_EPSILON, VALUES(-INFINITY, 0, log(2), log(3)));
}

static void evaluate(const void *context)
{
    CHECK_OK(forward(NULL, context));
}

Test(attention, gradients_match_finite_differences)
{
    for (trial t = trials(4); trial_next(&t);) {
        attention_case c = case_of(DNNB_F64, 4, 2, t.seed % 2 ? 2 : 7, 6, 3);
        c.mask = uniform("mask", DNNB_F64, SHAPE(4, 1, 6));
        c.options.causal = t.seed / 2 % 2 == 1;
        CHECK_OK(forward(t.stream, &c));
        CHECK_OK(backward(t.stream, &c));
        check_gradient(evaluate, &c, c.q, c.out, c.dout, c.dq);
        check_gradient(evaluate, &c, c.k, c.out, c.dout, c.dk);
        check_gradient(evaluate, &c, c.v, c.out, c.dout, c.dv);
    }
}

Test(attention, views_of_one_packed_buffer_give_the_same_bits)
{
    enum { HEADS = 3, TOKENS = 50, DEPTH = 8, WIDTH = HEADS * DEPTH };
    attention_case c = case_of(DNNB_F32, HEADS, HEADS, TOKENS, TOKENS, DEPTH);
    c.options.causal = 1;
    CHECK_OK(forward(NULL, &c));
    CHECK_OK(backward(NULL, &c));

    const dnnb_desc *part = desc_new(DNNB_F32, c.q->shape, INTS(DEPTH, 3L * WIDTH, 1));
    float(*qkv)[WIDTH] = uniform("qkv", DNNB_F32, SHAPE(TOKENS, 3, WIDTH))->data;
    float(*dqkv)[WIDTH] = uniform("dqkv", DNNB_F32, SHAPE(TOKENS, 3, WIDTH))->data;
    const tensor *inputs[] = {c.q, c.k, c.v}, *gradients[] = {c.dq, c.dk, c.dv};
    for (int i = 0; i < 3; i++)
        CHECK_OK(dnnb_copy(NULL, NULL, input_of(inputs[i]), dnnb_out(part, qkv[i])));
    const dnnb_input q = dnnb_in(part, qkv[0]), k = dnnb_in(part, qkv[1]), v = dnnb_in(part, qkv[2]);
    const tensor *result = uniform("result", DNNB_F32, c.q->shape);
    CHECK_OK(dnnb_attention_forward(NULL, &c.options, q, k, v, DNNB_NO_INPUT, output_of(result), DNNB_NO_OUTPUT));
    check_same_bits(result, c.out);
    CHECK_OK(dnnb_attention_backward(NULL, &c.options, q, k, v, DNNB_NO_INPUT, input_of(c.out), input_of(c.lse),
                                     input_of(c.dout), dnnb_out(part, dqkv[0]), dnnb_out(part, dqkv[1]),
                                     dnnb_out(part, dqkv[2])));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(dnnb_copy(NULL, NULL, dnnb_in(part, dqkv[i]), output_of(result)));
        check_same_bits(result, gradients[i]);
    }
}

/* The reference never touches a pair that the causal rule hides, and check_tensor wants NaN just where it has one. */
Test(attention, nan_reaches_what_depends_on_it_and_nothing_else)
{
    for (trial t = trials(40); trial_next(&t);) {
        const int64_t queries = ONE_OF(int64_t, 3, 40, 110), keys = queries + random_int(0, 20);
        attention_case c = case_of(DNNB_F32, 2, 1, queries, keys, 4);
        c.options.causal = 1;
        c.options.causal_offset = random_int(-2, keys - queries);
        c.mask = uniform("mask", DNNB_F32, SHAPE(queries, keys));
        tensor *victim = (tensor *[]){c.q, c.k, c.v, c.mask, c.dout}[t.seed % 5];
        tensor_set(victim, random_int(0, victim->count - 1), NAN);
        check_both_passes(t.stream, &c);
    }
}

/* With q = 0 a constant mask changes nothing but the lse, in which it leaves no trace of log(sum). */
Test(attention, a_hugely_negative_mask_keeps_its_gradients)
{
    for (trial t = trials(16); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F32 : DNNB_F64;
        attention_case c = case_of(type, 2, 1, ONE_OF(int64_t, 2, 40), 300, 5);
        c.options.causal = one_in(2);
        tensor_fill(c.q, 0);
        attention_case padded = c;
        padded.out = tensor_clone(c.out);
        padded.lse = tensor_clone(c.lse);
        padded.mask = tensor_new("mask", type, SHAPE(c.q->shape.dims[1], 1), PACKED);
        for (int64_t row = 1; row < padded.mask->count; row += 2)
            tensor_set(padded.mask, row, ONE_OF(double, -1e4, -1e9, type == DNNB_F32 ? -FLT_MAX : -DBL_MAX));
        CHECK_OK(forward(t.stream, &padded));
        test_call call = attention_backward_call(&c);
        call.inputs[ATTENTION_MASK] = padded.mask;
        call.inputs[ATTENTION_LSE] = padded.lse;
        check_call(&call, t.stream);
    }
}

Test(attention, one_head_is_shared_between_threads_without_changing_a_bit)
{
    attention_case c = case_of(DNNB_F32, 1, 1, 300, 300, 32);
    c.options.causal = 1;
    const test_call alone = attention_backward_call(&c), shared = call_clone(&alone);
    dnnb_stream *team = stream_new(DNNB_ROUTE_AUTO, 4);
    check_call(&alone, stream_new(DNNB_ROUTE_AUTO, 1));
    check_call(&shared, team);
    CHECK_HAS(dnnb_stream_last_kernel(team), "attention_backward_split");
    for (int i = 0; i < 3; i++)
        check_same_bits(alone.outputs[i], shared.outputs[i]);
}

/* Teams that outnumber the heads, that the heads outnumber, and whose last round is short. */
Test(attention, rounds_of_keys_give_one_threads_bits)
{
    static const struct {
        int threads;
        int64_t heads, keys;
    } cases[] = {{2, 1, 1000}, {3, 1, 1500}, {3, 2, 1000}, {4, 5, 1000}, {16, 3, 1280}, {64, 7, 2300}};
    for (trial t = trials_with_math(2 * COUNT(cases), DNNB_MATH_BF16); trial_next(&t);) {
        const int i = (int)(t.seed % COUNT(cases));
        const int64_t heads = cases[i].heads, keys = cases[i].keys;
        attention_case c =
            case_of(one_in(2) ? DNNB_F32 : DNNB_BF16, 2 * heads, heads, 70, keys, ONE_OF(int64_t, 5, 16));
        c.options.causal = one_in(2);
        c.options.causal_offset = keys - 300;
        c.options.beta_dq = ONE_OF(double, 0, 0.5);
        attention_case shared = c;
        shared.dq = tensor_clone(c.dq), shared.dk = tensor_clone(c.dk), shared.dv = tensor_clone(c.dv);
        dnnb_stream *alone = stream_new(DNNB_ROUTE_AUTO, 1), *team = stream_new(DNNB_ROUTE_AUTO, cases[i].threads);
        CHECK_OK(forward(alone, &c));
        CHECK_OK(backward(alone, &c));
        CHECK_OK(backward(team, &shared));
        CHECK_HAS(dnnb_stream_last_kernel(team), "attention_backward_rounds");
        check_same_bits(shared.dq, c.dq);
        check_same_bits(shared.dk, c.dk);
        check_same_bits(shared.dv, c.dv);
    }
}

Test(attention, rounds_of_keys_keep_nan_from_the_queries_that_do_not_see_it)
{
    for (trial t = trials(4); trial_next(&t);) {
        attention_case c = case_of(DNNB_F32, 2, 1, 70, 768, 5);
        c.options.causal = 1;
        c.options.causal_offset = 500;
        const int64_t key = 540, query = 30;
        tensor_set((tensor *[]){c.k, c.v, c.q, c.dout}[t.seed % 4], (t.seed % 4 < 2 ? key : query) * 5, NAN);
        dnnb_stream *team = stream_new(DNNB_ROUTE_AUTO, 3);
        check_both_passes(team, &c);
        CHECK_HAS(dnnb_stream_last_kernel(team), "attention_backward_rounds");
    }
}

static const int teams[] = {3, 4, 7, 16, 64, 128};

static void run_backwards(void *context, int count, dnnb_pool_task task, void *data)
{
    int *widest_job = context;
    *widest_job = count > *widest_job ? count : *widest_job;
    for (int index = count - 1; index >= 0; index--)
        task(data, index);
}

/* A stream whose threads run one after another, the last one first. */
static dnnb_stream *serial_team(int threads, int *widest_job)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
    dnnb_thread_pool pool = DNNB_THREAD_POOL_INIT;
    pool.parallel_for = run_backwards;
    pool.context = widest_job;
    pool.threads = threads;
    *widest_job = 0;
    CHECK_OK(dnnb_stream_set_thread_pool(stream, &pool));
    return stream;
}

Test(attention, decoding_shares_one_key_head_with_the_whole_team_and_repeats)
{
    attention_case c = case_of(DNNB_F32, 16, 1, 1, 40000, 16);
    const test_call call = attention_forward_call(&c), again = call_clone(&call);
    for (int i = 0; i < COUNT(teams); i++) {
        int widest_job = 0;
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i]);
        check_call(&call, stream);
        CHECK_HAS(dnnb_stream_last_kernel(stream), "attention_split_keys");
        check_call(&again, serial_team(teams[i], &widest_job));
        CHECK_EQ(widest_job, teams[i]);
        for (int output = 0; output < 2; output++)
            check_same_bits(call.outputs[output], again.outputs[output]);
    }
    scratch_release();
}

Test(attention, many_tiny_heads_are_shared_with_the_whole_team)
{
    for (int i = 0; i < COUNT(teams); i++) {
        int widest_job = 0;
        const attention_case c = case_of(DNNB_F32, 1500, 1500, 2, 3, 4);
        check_both_passes(serial_team(teams[i], &widest_job), &c);
        CHECK_EQ(widest_job, teams[i]);
    }
    scratch_release();
}

Test(attention, keys_stay_whole_when_every_thread_has_rows)
{
    const attention_case c = case_of(DNNB_F32, 4, 2, 1, 3000, 16);
    for (int threads = 1; threads <= 3; threads++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
        CHECK_OK(forward(stream, &c));
        CHECK_HAS(dnnb_stream_last_kernel(stream), threads <= 2 ? "dnnb:attention:" : "attention_split_keys");
    }
    scratch_release();
}

/* Hides all of the first row and a long run of each other one, and lets the rest climb or fall from part to part. */
static tensor *uneven_mask(dnnb_dtype type, int64_t rows, int64_t keys)
{
    tensor *mask = tensor_new("mask", type, SHAPE(rows, keys), PACKED);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t first = random_int(0, keys / 2), end = random_int(first, keys);
        const double rise = ONE_OF(double, 0, 5, -5, 200, -200);
        for (int64_t key = 0; key < keys; key++) {
            const bool is_hidden = row == 0 || (key >= first && key < end);
            tensor_set(mask, row * keys + key, is_hidden ? -(double)INFINITY : rise * (double)key / (double)keys);
        }
    }
    return mask;
}

Test(attention, split_keys_keep_masks_the_causal_rule_and_nan)
{
    for (trial t = trials(60); trial_next(&t);) {
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_F64, DNNB_BF16);
        const int64_t kv_heads = random_int(1, 2), queries = ONE_OF(int64_t, 1, 3, 6);
        /* A large team is woken only for more work. */
        const int threads = teams[random_int(0, COUNT(teams) - 1)];
        const int64_t keys = threads > 16 ? random_int(5000, 6000) : random_int(1500, 2500);
        attention_case c = case_of(type, kv_heads * ONE_OF(int64_t, 1, 4), kv_heads, queries, keys, random_int(17, 40));
        c.options.causal = one_in(2);
        c.options.causal_offset = ONE_OF(int64_t, keys - queries, 1022, 511);
        c.mask = one_in(4) ? uniform("mask", type, SHAPE(keys)) : uneven_mask(type, queries, keys);
        c.lse = one_in(5) ? NULL : c.lse;
        tensor *victim = (tensor *[]){c.q, c.k, c.v, c.mask, NULL}[t.seed % 5];
        if (victim)
            tensor_set(victim, random_int(0, victim->count - 1), NAN);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
        const test_call call = attention_forward_call(&c);
        check_call(&call, stream);
        CHECK_HAS(dnnb_stream_last_kernel(stream), "attention_split_keys");
    }
}

/* The first rows see no key at all, and most of the others none of the later parts. */
Test(attention, split_keys_allow_for_parts_that_a_row_does_not_see)
{
    attention_case c = case_of(DNNB_F32, 1, 1, 700, 700, 8);
    c.options.causal = 1;
    c.options.causal_offset = -30;
    tensor_set(c.v, 600L * 8, NAN);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 64);
    const test_call call = attention_forward_call(&c);
    check_call(&call, stream);
    CHECK_HAS(dnnb_stream_last_kernel(stream), "attention_split_keys");
    scratch_release();
}

/* Each head's dq is just over 1 MiB of f32. One thread, which the other tests check, gives the expected bits. */
Test(attention, long_heads_give_the_same_bits_without_sums_for_each_thread)
{
    static const struct {
        dnnb_dtype type;
        double beta;
        const char *kernel;
    } cases[] = {{DNNB_F32, 0, "attention_backward_in_dq"},
                 {DNNB_F32, 0.5, "attention_backward_split"},
                 {DNNB_BF16, 0, "attention_backward_split"}};
    for (int i = 0; i < COUNT(cases); i++) {
        attention_case c = case_of(cases[i].type, 6, 3, 2100, 270, 64);
        c.options.causal = 1;
        c.options.causal_offset = -1800;
        c.options.beta_dq = cases[i].beta;
        attention_case shared = c;
        shared.dq = tensor_clone(c.dq), shared.dk = tensor_clone(c.dk), shared.dv = tensor_clone(c.dv);
        dnnb_stream *alone = stream_new(DNNB_ROUTE_AUTO, 1), *team = stream_new(DNNB_ROUTE_AUTO, 3);
        CHECK_OK(forward(alone, &c));
        CHECK_OK(backward(alone, &c));
        CHECK_HAS(dnnb_stream_last_kernel(alone), "dnnb:attention_backward:");
        CHECK_OK(backward(team, &shared));
        CHECK_HAS(dnnb_stream_last_kernel(team), cases[i].kernel);
        check_same_bits(shared.dq, c.dq);
        check_same_bits(shared.dk, c.dk);
        check_same_bits(shared.dv, c.dv);
        scratch_release();
    }
}

Test(attention, dv_alone_reads_neither_v_nor_out)
{
    attention_case c = case_of(DNNB_F32, 2, 2, 12, 9, 4);
    c.dq = c.dk = NULL;
    const test_call call = attention_backward_call(&c);
    CHECK_OK(dnnb_attention_backward(NULL, NULL, input_of(c.q), input_of(c.k), dnnb_in(c.v->desc, NULL), DNNB_NO_INPUT,
                                     dnnb_in(c.out->desc, NULL), input_of(c.lse), input_of(c.dout), DNNB_NO_OUTPUT,
                                     DNNB_NO_OUTPUT, output_of(c.dv)));
    check_outputs(&call);
}

static int64_t workspace_for(int64_t length, int threads)
{
    attention_case c = case_of(DNNB_F32, 1, 1, length, length, 8);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
    c.options.causal = 1;
    CHECK_OK(forward(stream, &c));
    CHECK_OK(backward(stream, &c));
    return stats_of(stream).workspace_bytes;
}

Test(attention, ten_times_the_length_takes_at_most_ten_times_the_workspace)
{
    SKIP_IN_A_SHORT_RUN();
    for (int threads = 1; threads <= 2; threads++)
        CHECK(workspace_for(2560, threads) <= 10 * workspace_for(256, threads));
}

/* The good case with one thing changed is refused by both passes. */
#define CHECK_BOTH_REFUSE(field, value, status, ...)                                    \
    do {                                                                                \
        attention_case bad = good;                                                      \
        bad.field = value;                                                              \
        CHECK_REFUSED(forward(NULL, &bad), status, "attention_forward", __VA_ARGS__);   \
        CHECK_REFUSED(backward(NULL, &bad), status, "attention_backward", __VA_ARGS__); \
    } while (0)

static tensor *f32(tensor_shape shape)
{
    return uniform("other", DNNB_F32, shape);
}

Test(attention, bad_shapes_are_refused)
{
    const attention_case good = case_of(DNNB_F32, 4, 2, 5, 6, 3);
    CHECK_BOTH_REFUSE(q, f32(SHAPE(3)), DNNB_BAD_SHAPE, "q is [3]");
    CHECK_BOTH_REFUSE(k, f32(SHAPE(6, 3)), DNNB_BAD_SHAPE, "[6, 3]", "ranks");
    CHECK_BOTH_REFUSE(k, f32(SHAPE(2, 6, 4)), DNNB_BAD_SHAPE, "[2, 6, 4]", "depths");
    CHECK_BOTH_REFUSE(k, f32(SHAPE(3, 6, 3)), DNNB_BAD_SHAPE, "[3, 6, 3]", "divide");
    CHECK_BOTH_REFUSE(k, f32(SHAPE(0, 6, 3)), DNNB_BAD_SHAPE, "[0, 6, 3]", "divide");
    CHECK_BOTH_REFUSE(v, f32(SHAPE(2, 7, 3)), DNNB_BAD_SHAPE, "[2, 6, 3]", "[2, 7, 3]");
    CHECK_BOTH_REFUSE(mask, f32(SHAPE(2, 5, 6)), DNNB_BAD_SHAPE, "mask is [2, 5, 6]", "[4, 5, 6]");
    CHECK_BOTH_REFUSE(out, f32(SHAPE(4, 6, 3)), DNNB_BAD_SHAPE, "out is [4, 6, 3]", "[4, 5, 3]");
    CHECK_BOTH_REFUSE(lse, f32(SHAPE(4, 5, 1)), DNNB_BAD_SHAPE, "lse is [4, 5, 1]", "[4, 5]");
    CHECK_BOTH_REFUSE(v, tensor_strided("v", DNNB_F32, SHAPE(2, 6, 0), NULL), DNNB_BAD_SHAPE, "[4, 5, 0]");

    attention_case c = good;
    c.dv = f32(SHAPE(2, 5, 3));
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_SHAPE, "dv is [2, 5, 3]");
    c.q = f32(SHAPE(2, 4, 5, 3));
    c.k = f32(SHAPE(1, 2, 6, 3));
    CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_SHAPE, "before their heads");

    const dnnb_input deep = dnnb_in(desc_new(DNNB_F32, SHAPE(6, 1L << 40), INTS(0, 0)), good.q->data);
    const tensor *v = f32(SHAPE(6, 3)), *out = f32(SHAPE(6, 3));
    CHECK_REFUSED(
        dnnb_attention_forward(NULL, NULL, deep, deep, input_of(v), DNNB_NO_INPUT, output_of(out), DNNB_NO_OUTPUT),
        DNNB_TOO_LARGE, "16777216");
}

Test(attention, bad_options_types_and_overlaps_are_refused)
{
    const attention_case good = case_of(DNNB_F32, 4, 2, 5, 6, 3);
    CHECK_BOTH_REFUSE(options.scale, NAN, DNNB_BAD_ARGUMENT, "scale", "nan");
    CHECK_BOTH_REFUSE(options.causal, 2, DNNB_BAD_ARGUMENT, "causal", "2");
    CHECK_BOTH_REFUSE(options.reserved, 1, DNNB_BAD_ARGUMENT, "reserved");
    CHECK_BOTH_REFUSE(v, NULL, DNNB_BAD_ARGUMENT, "v.desc is NULL");
    CHECK_BOTH_REFUSE(mask, uniform("mask", DNNB_S8, SHAPE(5, 6)), DNNB_BAD_TYPE, "mask is s8");
    CHECK_BOTH_REFUSE(lse, uniform("lse", DNNB_BF16, SHAPE(4, 5)), DNNB_BAD_TYPE, "lse is bf16");

    attention_case c = good;
    c.out = c.q;
    CHECK_REFUSED(forward(NULL, &c), DNNB_BAD_LAYOUT, "out", "overlaps q");
    c = good;
    c.dq = c.dout;
    CHECK_REFUSED(backward(NULL, &c), DNNB_BAD_LAYOUT, "dq", "overlaps dout");
}
