/* Attention with dropout, windows, boolean masks, lengths and the mask's gradient. */
#include <sys/mman.h>
#include <unistd.h>

#include "operations/attention.h"
#include "suite.h"

Test(attention_ex, calls_match_the_reference)
{
    check_operation("dnnb_attention_forward_ex", SMALL_CALL, 500);
    check_operation("dnnb_attention_forward_ex", LARGE_CALL, 48);
    check_operation("dnnb_attention_backward_ex", SMALL_CALL, 500);
    check_operation("dnnb_attention_backward_ex", LARGE_CALL, 48);
}

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, PACKED), -1, 1);
}

/* Two sequences, each with four query heads and two key heads. */
static attention_case case_of(dnnb_dtype type, int64_t queries, int64_t keys)
{
    const tensor_shape q = SHAPE(2, 4, queries, 3), k = SHAPE(2, 2, keys, 3);
    attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT, .is_ex = true};
    c.q = noise("q", type, q), c.k = noise("k", type, k), c.v = noise("v", type, k);
    c.out = noise("out", type, q), c.dout = noise("dout", type, q);
    c.lse = noise("lse", type == DNNB_F64 ? DNNB_F64 : DNNB_F32, SHAPE(2, 4, queries));
    c.dq = noise("dq", type, q), c.dk = noise("dk", type, k), c.dv = noise("dv", type, k);
    return c;
}

static dnnb_status forward(const attention_case *c)
{
    return dnnb_attention_forward_ex(NULL, &c->options, input_of(c->q), input_of(c->k), input_of(c->v),
                                     input_of(c->mask), input_of(c->query_lengths), input_of(c->key_lengths),
                                     output_of(c->out), output_of(c->lse));
}

static dnnb_status backward(const attention_case *c)
{
    return dnnb_attention_backward_ex(NULL, &c->options, input_of(c->q), input_of(c->k), input_of(c->v),
                                      input_of(c->mask), input_of(c->query_lengths), input_of(c->key_lengths),
                                      input_of(c->out), input_of(c->lse), input_of(c->dout), output_of(c->dq),
                                      output_of(c->dk), output_of(c->dv), output_of(c->dmask));
}

static void evaluate(const void *context)
{
    CHECK_OK(forward(context));
}

Test(attention_ex, gradients_match_finite_differences)
{
    const tensor_shape masks[] = {SHAPE(2, 4, 5, 6), SHAPE(4, 5, 6), SHAPE(2, 1, 1, 6), SHAPE(5, 1)};
    for (trial t = trials(COUNT(masks)); trial_next(&t);) {
        attention_case c = case_of(DNNB_F64, 5, 6);
        c.mask = noise("mask", DNNB_F64, masks[t.seed % COUNT(masks)]);
        c.dmask = tensor_clone(c.mask);
        c.key_lengths = tensor_of("key_lengths", DNNB_S32, SHAPE(2), VALUES(6, 4));
        c.options.dropout = 0.3;
        c.options.window = 3;
        CHECK_OK(forward(&c));
        CHECK_OK(backward(&c));
        tensor *const pairs[][2] = {{c.q, c.dq}, {c.k, c.dk}, {c.v, c.dv}, {c.mask, c.dmask}};
        for (int i = 0; i < COUNT(pairs); i++)
            check_gradient(evaluate, &c, pairs[i][0], c.out, c.dout, pairs[i][1]);
    }
}

/* In the rows of each sequence from its length on. */
static void poison_past(tensor *t, const tensor *lengths)
{
    const int64_t rows = t->shape.dims[2], depth = t->shape.dims[3];
    for (int64_t i = 0; i < t->count; i++)
        if (i / depth % rows >= (int64_t)tensor_get(lengths, i / (t->count / 2)))
            tensor_set(t, i, NAN);
}

static void check_both_passes(dnnb_stream *stream, const attention_case *c)
{
    const test_call first = attention_forward_call(c);
    check_call(&first, stream);
    const test_call second = attention_backward_call(c);
    check_call(&second, stream);
}

Test(attention_ex, what_lies_past_a_length_is_never_used)
{
    for (trial t = trials_with_math(16, DNNB_MATH_BF16); trial_next(&t);) {
        const int64_t queries = ONE_OF(int64_t, 1, 3, 130), keys = ONE_OF(int64_t, 20, 300);
        attention_case c = case_of(one_in(2) ? DNNB_F32 : DNNB_BF16, queries, keys);
        c.options.causal = one_in(2);
        c.query_lengths = tensor_fill_whole(tensor_new("query_lengths", DNNB_S64, SHAPE(2), PACKED), 0, (int)queries);
        c.key_lengths = tensor_fill_whole(tensor_new("key_lengths", DNNB_S32, SHAPE(2), PACKED), 0, (int)keys);
        poison_past(c.q, c.query_lengths);
        poison_past(c.dout, c.query_lengths);
        poison_past(c.k, c.key_lengths);
        poison_past(c.v, c.key_lengths);
        check_both_passes(t.stream, &c);
    }
}

/* The reference never touches a hidden pair, and check_tensor wants NaN just where it has one. */
Test(attention_ex, nan_passes_neither_a_window_nor_a_boolean_mask)
{
    for (trial t = trials_with_math(96, DNNB_MATH_BF16); trial_next(&t);) {
        const int64_t queries = ONE_OF(int64_t, 1, 3, 40, 130), keys = ONE_OF(int64_t, 20, 140, 300);
        attention_case c = case_of(ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16, DNNB_F64), queries, keys);
        c.options.causal = one_in(2);
        c.options.causal_offset = keys - queries;
        c.options.dropout = ONE_OF(double, 0, 0.5);
        if (t.seed / 4 % 2) {
            c.mask = tensor_fill_whole(tensor_new("mask", DNNB_U8, SHAPE(one_in(2) ? queries : 1, keys), PACKED), 0, 1);
        } else {
            c.options.window = random_int(1, 15);
            c.mask = noise("mask", DNNB_F32, SHAPE(one_in(2) ? queries : 1, keys));
            c.dmask = tensor_clone(c.mask);
        }
        c.dk = one_in(4) ? NULL : c.dk;
        tensor *victim = (tensor *[]){c.q, c.k, c.v, c.dout}[t.seed % 4];
        for (int i = 0; i < 4; i++)
            tensor_set(victim, random_int(0, victim->count - 1), NAN);
        check_both_passes(one_in(2) ? t.stream : stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 16, 64)), &c);
    }
}

/* With holes, or with a long end of each row hidden, so that tiles are skipped. */
static tensor *hiding_bias(dnnb_dtype type, int64_t queries, int64_t keys)
{
    tensor *mask =
        tensor_fill_uniform(tensor_new("mask", type, SHAPE(queries, keys), random_layout(INPUT_LAYOUTS)), -1, 1);
    const bool has_holes = one_in(2);
    for (int64_t i = 0; i < mask->count; i++)
        if (has_holes ? one_in(3) : i % keys > i / keys + keys / 8)
            tensor_set(mask, i, -INFINITY);
    return mask;
}

Test(attention_ex, nan_does_not_pass_minus_infinity_in_a_mask)
{
    for (trial t = trials_with_math(48, DNNB_MATH_BF16); trial_next(&t);) {
        const int64_t queries = ONE_OF(int64_t, 1, 3, 40, 130), keys = ONE_OF(int64_t, 20, 140, 300);
        attention_case c = case_of(ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_F64), queries, keys);
        c.mask = hiding_bias(c.q->type, one_in(2) ? queries : 1, keys);
        c.dmask = noise("dmask", c.q->type, c.mask->shape);
        tensor *victim = (tensor *[]){c.q, c.k, c.v, c.dout}[t.seed % 4];
        for (int i = 0; i < 4; i++)
            tensor_set(victim, random_int(0, victim->count - 1), NAN);
        check_both_passes(one_in(2) ? t.stream : stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 16, 64)), &c);
    }
}

/* The keys past the first are not there at all, so reading one of them would fault. */
Test(attention_ex, the_keys_that_a_mask_hides_at_the_end_are_not_read)
{
    enum { QUERIES = 30, KEYS = 600 };
    const dnnb_dtype types[] = {DNNB_U8, DNNB_F16, DNNB_BF16, DNNB_F32, DNNB_F64};
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    float *pages = mmap(NULL, KEYS * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    pages[0] = 3;
    const dnnb_input k = dnnb_in(desc_new(DNNB_F32, SHAPE(KEYS, 1), INTS((int64_t)(page / sizeof(float)), 1)), pages);
    const tensor *q = noise("q", DNNB_F32, SHAPE(QUERIES, 1)), *out = tensor_clone(q), *dq = tensor_clone(q);
    const tensor *lse = noise("lse", DNNB_F32, SHAPE(QUERIES));
    for (int i = 0; i < COUNT(types); i++) {
        tensor *mask = tensor_new("mask", types[i], SHAPE(QUERIES, KEYS), PACKED);
        tensor_fill(mask, types[i] == DNNB_U8 ? 0 : -(double)INFINITY);
        for (int64_t row = 0; row < QUERIES; row++)
            tensor_set(mask, row * KEYS, 1);
        CHECK_OK(dnnb_attention_forward(NULL, NULL, input_of(q), k, k, input_of(mask), output_of(out), output_of(lse)));
        CHECK_OK(dnnb_attention_backward(NULL, NULL, input_of(q), k, k, input_of(mask), input_of(out), input_of(lse),
                                         input_of(q), output_of(dq), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
        for (int64_t row = 0; row < QUERIES; row++)
            CHECK(tensor_get(out, row) == 3 && tensor_get(dq, row) == 0);
    }
    CHECK_EQ(munmap(pages, KEYS * page), 0);
    scratch_release();
}

/* With k and v of ones, each result is the sum of its row's factors over the number of keys. */
Test(attention_ex, a_dropout_mask_takes_the_place_of_the_seed)
{
    attention_case c = case_of(DNNB_F32, 2, 4);
    tensor_fill(c.k, 1);
    tensor_fill(c.v, 1);
    const tensor *mask = tensor_of("dropout_mask", DNNB_U8, SHAPE(2, 4), VALUES(1, 0, 0, 0, 255, 2, 0, 1));
    c.options.dropout_mask = input_of(mask);
    const double probabilities[] = {0, 0.75, 1}, scales[] = {1, 4, 0};
    for (int p = 0; p < COUNT(probabilities); p++) {
        c.options.dropout = probabilities[p];
        CHECK_OK(forward(&c));
        for (int64_t i = 0; i < c.out->count; i++)
            CHECK(tensor_get(c.out, i) == scales[p] * (i / 3 % 2 ? 0.75 : 0.25));
    }
    scratch_release();
}

Test(attention_ex, a_dropout_mask_serves_any_team)
{
    for (trial t = trials_with_math(12, DNNB_MATH_BF16); trial_next(&t);) {
        const int64_t queries = t.seed % 2 ? 1 : 130, keys = t.seed % 2 ? 3000 : 300;
        attention_case c = case_of(one_in(2) ? DNNB_F32 : DNNB_BF16, queries, keys);
        c.options.dropout = 0.25;
        c.dropout_mask = tensor_new("dropout_mask", DNNB_U8, SHAPE(2, 4, queries, keys), random_layout(INPUT_LAYOUTS));
        tensor_fill_whole(c.dropout_mask, 0, 3);
        check_both_passes(stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 16, 64)), &c);
    }
}

/* As in a cache that was never cleared. The values are finite, but their products with dout are not. */
Test(attention_ex, huge_values_behind_a_mask_reach_no_gradient)
{
    attention_case c = case_of(DNNB_F32, 30, 40);
    c.mask = tensor_fill(tensor_new("mask", DNNB_U8, SHAPE(40), PACKED), 1);
    tensor_set(c.mask, 0, 0);
    tensor_fill(c.dout, 2);
    for (int i = 0; i < 3; i++)
        tensor_set(c.v, i, 3e38);
    check_both_passes(stream_new(DNNB_ROUTE_AUTO, 1), &c);
    scratch_release();
}

/* One value in every place. */
static dnnb_input everywhere(const float *value, tensor_shape shape)
{
    return dnnb_in(desc_new(DNNB_F32, shape, INTS(0, 0)), value);
}

/* A walk over all the blocks of keys would take hours. */
Test(attention_ex, a_window_costs_nothing_for_the_keys_behind_it)
{
    enum { QUERIES = 100 };
    static const float zero = 0, one = 1;
    const int64_t keys = INT64_C(1) << 46;
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    options.causal_offset = keys / 2;
    options.window = 8;
    const dnnb_input q = everywhere(&zero, SHAPE(QUERIES, 1)), k = everywhere(&one, SHAPE(keys, 1));
    const tensor *out = noise("out", DNNB_F32, SHAPE(QUERIES, 1)), *dq = tensor_clone(out);
    const tensor *lse = noise("lse", DNNB_F32, SHAPE(QUERIES));
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 64);
    CHECK_OK(dnnb_attention_forward(stream, &options, q, k, k, DNNB_NO_INPUT, output_of(out), output_of(lse)));
    CHECK_OK(dnnb_attention_backward(stream, &options, q, k, k, DNNB_NO_INPUT, input_of(out), input_of(lse),
                                     input_of(out), output_of(dq), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    for (int64_t i = 0; i < QUERIES; i++)
        CHECK(tensor_get(out, i) == 1 && tensor_get(dq, i) == 0);
    scratch_release();
}

/* Each block of keys has a few queries in reach. Looking up every query's row of the mask for it would take an hour. */
Test(attention_ex, a_window_costs_nothing_for_the_queries_past_it)
{
    enum { QUERIES = 1 << 20, KEYS = 1 << 22 };
    static const float one = 1;
    const uint8_t *hidden = SCRATCH(uint8_t, QUERIES);
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    options.window = 8;
    const dnnb_input q = everywhere(&one, SHAPE(QUERIES, 1)), k = everywhere(&one, SHAPE(KEYS, 1));
    const dnnb_input mask = dnnb_in(desc_new(DNNB_U8, SHAPE(QUERIES, 1), NULL), hidden);
    float *dv = SCRATCH(float, KEYS);
    dv[0] = dv[KEYS - 1] = 1;
    CHECK_OK(dnnb_attention_backward(stream_new(DNNB_ROUTE_AUTO, 3), &options, q, k, k, mask, q,
                                     everywhere(&one, SHAPE(QUERIES)), q, DNNB_NO_OUTPUT, DNNB_NO_OUTPUT,
                                     dnnb_out(desc_new(DNNB_F32, SHAPE(KEYS, 1), NULL), dv)));
    CHECK(dv[0] == 0 && dv[KEYS - 1] == 0);
    scratch_release();
}

Test(attention_ex, a_windows_results_do_not_depend_on_the_team)
{
    const tensor_shape shape = SHAPE(4, 700, 8);
    const tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F32, shape, PACKED), -9, 9);
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    options.window = 100;
    const tensor *out[2], *dq[2], *lse = tensor_new("lse", DNNB_F32, SHAPE(4, 700), PACKED);
    for (int i = 0; i < 2; i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, i == 0 ? 1 : 3);
        out[i] = tensor_new("out", DNNB_F32, shape, PACKED);
        dq[i] = tensor_new("dq", DNNB_F32, shape, PACKED);
        const dnnb_input in = input_of(x);
        CHECK_OK(
            dnnb_attention_forward(stream, &options, in, in, in, DNNB_NO_INPUT, output_of(out[i]), output_of(lse)));
        CHECK_OK(dnnb_attention_backward(stream, &options, in, in, in, DNNB_NO_INPUT, input_of(out[i]), input_of(lse),
                                         in, output_of(dq[i]), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    }
    check_same_bits(out[0], out[1]);
    check_same_bits(dq[0], dq[1]);
}

Test(attention_ex, bad_input_is_refused)
{
    const attention_case good = case_of(DNNB_F32, 5, 6);
    attention_case c = good;
    c.key_lengths = tensor_of("key_lengths", DNNB_S32, SHAPE(2), VALUES(6, 7));
    CHECK_REFUSED(forward(&c), DNNB_BAD_ARGUMENT, "key_lengths[1] is 7, outside 0 to 6");
    CHECK_REFUSED(backward(&c), DNNB_BAD_ARGUMENT, "key_lengths[1] is 7");
    c.query_lengths = tensor_new("query_lengths", DNNB_S32, SHAPE(3), PACKED);
    CHECK_REFUSED(forward(&c), DNNB_BAD_SHAPE, "query_lengths is [3], but must broadcast to [2]");
    c = good;
    c.options.dropout_mask = input_of(tensor_new("dropout_mask", DNNB_U8, SHAPE(6, 5), PACKED));
    CHECK_REFUSED(forward(&c), DNNB_BAD_SHAPE, "dropout_mask is [6, 5], but must broadcast to [2, 4, 5, 6]");
    c.options.dropout_mask = input_of(tensor_new("dropout_mask", DNNB_F32, SHAPE(5, 6), PACKED));
    CHECK_REFUSED(backward(&c), DNNB_BAD_TYPE, "dropout_mask is f32, but must be u8");
    c = good;
    c.mask = tensor_new("mask", DNNB_U8, SHAPE(6), PACKED);
    c.dmask = tensor_new("dmask", DNNB_F32, SHAPE(6), PACKED);
    CHECK_REFUSED(backward(&c), DNNB_BAD_TYPE, "mask is u8");
    c.options.window = -1;
    CHECK_REFUSED(forward(&c), DNNB_BAD_ARGUMENT, "window is -1");
    c.options.window = 0;
    c.options.dropout = NAN;
    CHECK_REFUSED(forward(&c), DNNB_BAD_ARGUMENT, "dropout is nan");
}
