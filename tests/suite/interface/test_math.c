/* A stream's math: what DNNB_MATH_BF16 rounds, where, and what it leaves alone. */
#include "operations/attention.h"
#include "operations/linear.h"
#include "operations/matmul.h"
#include "suite.h"

static const dnnb_matmul_options plain = DNNB_MATMUL_OPTIONS_INIT;

/* bf16 rounds this to 1. */
static const double NEAR_ONE = 1 + 0x1p-10;

static dnnb_math math_of(dnnb_stream *stream)
{
    dnnb_math math = (dnnb_math)-1;
    CHECK_OK(dnnb_stream_get_math(stream, &math));
    return math;
}

static tensor *noise(const char *name, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, layout), -1, 1);
}

static tensor *filled(const char *name, tensor_shape shape, double value)
{
    return tensor_fill(tensor_new(name, DNNB_F32, shape, PACKED), value);
}

Test(math, each_stream_starts_with_the_default_and_keeps_its_own)
{
    dnnb_stream *first = stream_new(DNNB_ROUTE_AUTO, 1), *second = stream_new(DNNB_ROUTE_AUTO, 1);
    CHECK_OK(dnnb_stream_set_math(first, DNNB_MATH_BF16));
    CHECK_OK(dnnb_stream_trim(first));
    CHECK(math_of(first) == DNNB_MATH_BF16 && math_of(second) == DNNB_MATH_DEFAULT);
    CHECK_EQ(math_of(NULL), DNNB_MATH_DEFAULT);
    CHECK_OK(dnnb_stream_set_math(NULL, DNNB_MATH_BF16));
    CHECK_OK(dnnb_stream_set_math(first, DNNB_MATH_DEFAULT));
    CHECK(math_of(NULL) == DNNB_MATH_BF16 && math_of(first) == DNNB_MATH_DEFAULT);
    scratch_release();
}

Test(math, bad_values_are_refused_and_change_nothing)
{
    dnnb_stream *stream = stream_with(DNNB_MATH_BF16, 1);
    CHECK_REFUSED(dnnb_stream_set_math(stream, (dnnb_math)4), DNNB_BAD_ARGUMENT, "dnnb_stream_set_math: ", "math is 4");
    CHECK_REFUSED(dnnb_stream_set_math(stream, (dnnb_math)-1), DNNB_BAD_ARGUMENT, "math is -1");
    CHECK_REFUSED(dnnb_stream_get_math(stream, NULL), DNNB_BAD_ARGUMENT, "dnnb_stream_get_math: ", "NULL");
    CHECK_EQ(math_of(stream), DNNB_MATH_BF16);
    scratch_release();
}

static bool multiplies_matrices(const operation *op)
{
    const char *const words[] = {"matmul", "gemm",      "gemv",     "contract",    "einsum",
                                 "linear", "attention", "dnnb_sum", "convolution", "recurrent"};
    for (int i = 0; i < COUNT(words); i++)
        if (strstr(op->name, words[i]))
            return true;
    return false;
}

Test(math, random_products_stay_within_the_wider_bound)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials_with_math(multiplies_matrices(op) ? 48 : 0, DNNB_MATH_BF16); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 12 == 4 ? LARGE_CALL : SMALL_CALL);
            check_call(&call, t.stream);
        }
}

static void check_unaffected(const test_call *call, int threads)
{
    const test_call again = call_clone(call);
    dnnb_stream *exact = stream_with(DNNB_MATH_DEFAULT, threads), *rounding = stream_with(DNNB_MATH_BF16, threads);
    CHECK_OK(call_run(call, exact));
    check_call(&again, rounding);
    check_same_outputs(call, &again);
    CHECK_HAS(dnnb_stream_last_kernel(rounding), dnnb_stream_last_kernel(exact));
}

Test(math, nothing_changes_without_a_product_or_without_the_kernel)
{
    const bool has_kernel = has_bf16_kernel();
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(has_kernel && multiplies_matrices(op) ? 0 : 6); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed == 0 ? LARGE_CALL : SMALL_CALL);
            check_unaffected(&call, t.threads);
        }
}

Test(math, f64_f16_and_integers_are_unaffected)
{
    static const dnnb_dtype types[][3] = {{DNNB_F64, DNNB_F64, DNNB_F64}, {DNNB_F32, DNNB_F64, DNNB_F32},
                                          {DNNB_F32, DNNB_F32, DNNB_F64}, {DNNB_F16, DNNB_F16, DNNB_F32},
                                          {DNNB_S32, DNNB_S32, DNNB_F32}, {DNNB_S32, DNNB_F32, DNNB_F32},
                                          {DNNB_U8, DNNB_S8, DNNB_S32},   {DNNB_S8, DNNB_S8, DNNB_F32}};
    for (trial t = trials(COUNT(types)); trial_next(&t);) {
        const dnnb_dtype *type = types[t.seed % COUNT(types)];
        tensor *a = tensor_fill_uniform(tensor_new("a", type[0], SHAPE(70, 99), PACKED), -1000, 1000);
        tensor *b = tensor_fill_uniform(tensor_new("b", type[1], SHAPE(99, 90), PACKED), -1000, 1000);
        const test_call call = matmul_forward_call(plain, a, b, tensor_new("c", type[2], SHAPE(70, 90), PACKED));
        check_unaffected(&call, t.threads);
    }
}

/* What the kernel is to multiply: t, rounded to bf16 if it rounds. */
static tensor *as_packed(tensor *t, bool rounds)
{
    if (!rounds)
        return t;
    tensor *rounded = tensor_new(t->name, DNNB_BF16, t->shape, PACKED);
    return tensor_assign(rounded, (int)t->count, tensor_values(t));
}

/* The call has the rounded factors as its first inputs. It gets the unrounded ones, and must give the same results. */
static void check_on_unrounded(test_call call, tensor *const *inputs, int count, dnnb_stream *stream, bool rounds)
{
    for (int i = 0; i < count; i++)
        call.inputs[i] = tensor_freeze(inputs[i]);
    check_call(&call, stream);
    CHECK(ran_kernel(stream, rounds ? "gemm_bf16" : "gemm"));
}

static int matrix_layout(void)
{
    return ONE_OF(int, PACKED, TRANSPOSED) | ONE_OF(int, PACKED, PADDED);
}

/* Large enough for the bf16 kernel to repay its packing. */
static int64_t side(void)
{
    return random_int(120, 140);
}

/* These hold the results to the default bound about the rounded factors, which is 1,000 times as tight as the promise.
 */
Test(math, matmul_rounds_its_factors_to_nearest_and_sums_in_f32)
{
    const bool has_kernel = has_bf16_kernel();
    for (trial t = trials(8); trial_next(&t);) {
        const dnnb_math math = t.seed % 4 ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
        const bool rounds = has_kernel && math == DNNB_MATH_BF16;
        const int64_t m = side(), n = side(), k = side();
        tensor *a = noise("a", SHAPE(m, k), matrix_layout()), *b = noise("b", SHAPE(k, n), matrix_layout());
        tensor *dc = noise("dc", SHAPE(m, n), matrix_layout());
        tensor *left = as_packed(a, rounds), *right = as_packed(b, rounds);
        dnnb_matmul_options options = plain;
        options.alpha = random_alpha();
        options.beta = options.beta_da = options.beta_db = random_beta();
        dnnb_stream *stream = stream_with(math, t.threads);
        check_on_unrounded(matmul_forward_call(options, left, right, tensor_clone(dc)), (tensor *[]){a, b}, 2, stream,
                           rounds);
        check_on_unrounded(
            matmul_backward_call(options, left, right, as_packed(dc, rounds), tensor_clone(a), tensor_clone(b)),
            (tensor *[]){a, b, dc}, 3, stream, rounds);
    }
}

Test(math, linear_rounds_x_and_w_but_neither_the_bias_nor_z)
{
    const bool rounds = has_bf16_kernel();
    for (trial t = trials(DNNB_ACTIVATION_SIGMOID + 1); trial_next(&t);) {
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = (int32_t)(t.seed % (DNNB_ACTIVATION_SIGMOID + 1));
        options.beta = random_beta();
        const int64_t rows = side(), in = side(), out = side();
        tensor *x = noise("x", SHAPE(rows, in), matrix_layout()), *w = noise("w", SHAPE(out, in), matrix_layout());
        tensor *bias = noise("bias", SHAPE(out), PACKED), *y = noise("y", SHAPE(rows, out), PACKED);
        const test_call call =
            linear_forward_call(options, as_packed(x, rounds), as_packed(w, rounds), bias, y, tensor_clone(y));
        check_on_unrounded(call, (tensor *[]){x, w}, 2, stream_with(DNNB_MATH_BF16, t.threads), rounds);
    }
}

Test(math, linear_rounds_dz_only_on_request)
{
    enum { SIZE = 128 };
    const bool has_kernel = has_bf16_kernel();
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_RELU;
    for (dnnb_math math = DNNB_MATH_DEFAULT; math <= DNNB_MATH_BF16; math++)
        for (int narrow = 0; narrow <= 1; narrow++) {
            const bool rounds = has_kernel && math == DNNB_MATH_BF16;
            const tensor *ones = as_packed(filled("ones", SHAPE(SIZE, SIZE), 1), narrow);
            const tensor *dy = filled("dy", ones->shape, NEAR_ONE), *dx = tensor_clone(dy), *dw = tensor_clone(dy);
            const tensor *dbias = filled("dbias", SHAPE(SIZE), 0);
            dnnb_stream *stream = stream_with(math, 2);
            CHECK_OK(dnnb_linear_backward(stream, &options, input_of(ones), input_of(ones), input_of(ones),
                                          input_of(dy), output_of(dx), output_of(dw), output_of(dbias)));
            CHECK(ran_kernel(stream, rounds ? "gemm_bf16" : "gemm"));
            check_filled(dx, 0, SIZE * (rounds ? 1 : NEAR_ONE));
            check_filled(dw, 0, SIZE * (rounds ? 1 : NEAR_ONE));
            check_filled(dbias, 0, SIZE * NEAR_ONE);
        }
    scratch_release();
}

/* All the scores are 0, so each row of out is the mean of v, and each row of dv is that of dout. */
Test(math, attention_rounds_in_both_passes_only_on_request)
{
    enum { LENGTH = 64 };
    const bool has_kernel = has_bf16_kernel();
    const tensor *zeros = filled("zeros", SHAPE(LENGTH, 16), 0), *values = filled("values", zeros->shape, NEAR_ONE);
    for (dnnb_math math = DNNB_MATH_DEFAULT; math <= DNNB_MATH_BF16; math++) {
        const double expected = has_kernel && math == DNNB_MATH_BF16 ? 1 : NEAR_ONE;
        const tensor *out = tensor_clone(zeros), *dv = tensor_clone(zeros), *lse = filled("lse", SHAPE(LENGTH), 0);
        dnnb_stream *stream = stream_with(math, 1);
        CHECK_OK(dnnb_attention_forward(stream, NULL, input_of(zeros), input_of(zeros), input_of(values), DNNB_NO_INPUT,
                                        output_of(out), output_of(lse)));
        CHECK(ran_kernel(stream, "attention"));
        check_filled(out, sum_roundoff(DNNB_F32, LENGTH), expected);
        CHECK_OK(dnnb_attention_backward(stream, NULL, input_of(zeros), input_of(zeros), input_of(values),
                                         DNNB_NO_INPUT, input_of(out), input_of(lse), input_of(values), DNNB_NO_OUTPUT,
                                         DNNB_NO_OUTPUT, output_of(dv)));
        CHECK_HAS(dnnb_stream_last_kernel(stream), "attention_backward");
        check_filled(dv, sum_roundoff(DNNB_F32, LENGTH), expected);
    }
    scratch_release();
}

/* Each score is about 25, and a fifth less if it is rounded. Had only one pass rounded it, dv would be 1.2. */
Test(math, attentions_passes_round_alike_whatever_the_type_of_dout)
{
    enum { LENGTH = 64, DEPTH = 25 };
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.scale = 1;
    const tensor *x = filled("x", SHAPE(LENGTH, DEPTH), NEAR_ONE);
    const tensor *out = tensor_clone(x), *dv = tensor_clone(x), *lse = filled("lse", SHAPE(LENGTH), 0);
    dnnb_stream *stream = stream_with(DNNB_MATH_BF16, 1);
    CHECK_OK(dnnb_attention_forward(stream, &options, input_of(x), input_of(x), input_of(x), DNNB_NO_INPUT,
                                    output_of(out), output_of(lse)));
    for (int type = 0; type < TYPE_COUNT; type++) {
        const tensor *dout = tensor_fill(tensor_new("dout", all_types[type], x->shape, PACKED), 1);
        CHECK_OK(dnnb_attention_backward(stream, &options, input_of(x), input_of(x), input_of(x), DNNB_NO_INPUT,
                                         input_of(out), input_of(lse), input_of(dout), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT,
                                         output_of(dv)));
        check_filled(dv, 0x1p-8, 1);
    }
    scratch_release();
}

static tensor *attention_input(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, matrix_layout()), -1, 1);
}

/* Odd depths and counts of keys leave half a word to pad, and a causal rule cuts words in two. */
Test(math, attention_stays_within_the_bound_and_hidden_keys_leak_nothing)
{
    for (trial t = trials_with_math(24, DNNB_MATH_BF16); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const int64_t queries = random_int(9, 70), keys = one_in(4) ? random_int(257, 300) : random_int(9, 70);
        const tensor_shape q = SHAPE(2, queries, random_int(3, 33)), k = SHAPE(random_int(1, 2), keys, q.dims[2]);
        attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT};
        c.options.causal = !one_in(4);
        c.options.causal_offset = keys - queries;
        c.q = attention_input("q", type, q), c.k = attention_input("k", type, k), c.v = attention_input("v", type, k);
        c.dout = attention_input("dout", type, q);
        c.out = noise("out", q, PACKED), c.lse = noise("lse", SHAPE(2, queries), PACKED);
        c.dq = noise("dq", q, PACKED), c.dk = noise("dk", k, PACKED), c.dv = noise("dv", k, PACKED);
        tensor *victim = (tensor *[]){c.q, c.k, c.v, c.dout, NULL, NULL}[t.seed / 2 % 6];
        if (victim)
            tensor_set(victim, random_int(0, victim->count - 1), NAN);
        const test_call first = attention_forward_call(&c);
        check_call(&first, t.stream);
        const test_call second = attention_backward_call(&c);
        check_call(&second, t.stream);
        CHECK_HAS(dnnb_stream_last_kernel(t.stream), "attention_backward");
    }
}

/* The last word of each line is half padding. What lies beyond the line is the next line's first term, or a NaN gap.
   Had the padding been either, or had it met an infinity, a NaN would show where the reference has none. */
Test(math, special_values_stay_in_their_rows_and_columns_when_k_is_odd)
{
    const bool has_kernel = has_bf16_kernel();
    for (trial t = trials(24); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const int64_t m = side(), n = side(), k = 2 * random_int(30, 50) + 1;
        tensor *a = tensor_fill_whole(tensor_new("a", type, SHAPE(m, k), matrix_layout()), 1, 3);
        tensor *b = tensor_fill_whole(tensor_new("b", type, SHAPE(k, n), matrix_layout()), 1, 3);
        for (int i = 0; i < 4; i++) {
            const int64_t term = i % 2 ? k - 1 : 0;
            const double special = i < 2 ? INFINITY : ONE_OF(double, NAN, -INFINITY);
            tensor_set(a, random_int(0, m - 1) * k + term, special);
            tensor_set(b, term * n + random_int(0, n - 1), special);
        }
        const test_call call = matmul_forward_call(plain, a, b, noise("c", SHAPE(m, n), PACKED));
        dnnb_stream *stream = stream_with(DNNB_MATH_BF16, t.threads);
        check_call(&call, stream);
        CHECK(ran_kernel(stream, has_kernel ? "gemm_bf16" : "gemm"));
    }
}

/* Rounding by adding to the bits would turn these into an infinity or a zero. */
Test(math, no_nan_payload_is_packed_as_a_number)
{
    enum { SIZE = 128 };
    const uint32_t patterns[] = {0x7f800001, 0x7fffffff, 0xffffffff, 0xff800001};
    tensor *a = filled("a", SHAPE(SIZE, SIZE), 1), *b = tensor_clone(a);
    for (int64_t i = 0; i < COUNT(patterns); i++) {
        ((uint32_t *)a->data)[i * SIZE + i] = patterns[i];
        ((uint32_t *)b->data)[i * SIZE + i] = patterns[i];
    }
    const test_call call = matmul_forward_call(plain, a, b, filled("c", a->shape, 0));
    dnnb_stream *stream = stream_with(DNNB_MATH_BF16, 1);
    check_call(&call, stream);
    CHECK(ran_kernel(stream, has_bf16_kernel() ? "gemm_bf16" : "gemm"));
    scratch_release();
}
