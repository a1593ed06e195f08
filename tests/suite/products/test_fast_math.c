/* Products under DNNB_MATH_FAST, at sizes where the planner scales their factors. test_fast_math_values.c has the
   special values, and tests/internal/ the long sums and the kernels that this CPU would not choose. */
#include "operations/attention.h"
#include "operations/contraction.h"
#include "operations/linear.h"
#include "operations/linear_cross_entropy.h"
#include "operations/matmul.h"
#include "suite.h"

static const dnnb_matmul_options plain = DNNB_MATMUL_OPTIONS_INIT;

/* In relative 2-norm, for terms of like size. f32 alone stays far under the first. */
static const double LEAST_SCALED_ERROR = 1e-5, MOST_TYPICAL_ERROR = 1.1e-4;

/* Of a result that repays scaling. */
static int64_t side(void)
{
    return random_int(210, 250);
}

static int matrix_layout(void)
{
    return ONE_OF(int, PACKED, TRANSPOSED) | ONE_OF(int, PACKED, PADDED);
}

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, matrix_layout()), -1, 1);
}

/* A factor that is expanded from one element makes no matrix product. */
static tensor *uneven(const char *name, dnnb_dtype type, tensor_shape shape)
{
    return tensor_fill_unevenly(
        tensor_new(name, type, shape, one_in(3) ? random_layout(INPUT_LAYOUTS & ~EXPANDED) : matrix_layout()));
}

static dnnb_dtype narrow_or_f32(void)
{
    return ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_F16, DNNB_BF16);
}

static void check_kernel_for(dnnb_stream *stream, const tensor *a, const tensor *b)
{
    if (a->type == DNNB_BF16 && b->type == DNNB_BF16 && has_bf16_kernel())
        CHECK(ran_kernel(stream, "gemm_bf16"));
    else
        CHECK(ran_kernel(stream, gains_from_scaling() ? "gemm_scaled" : "gemm"));
}

/* a and b are the factors of the call's last product. */
static void check_fast(const test_call *call, int threads, const tensor *a, const tensor *b)
{
    const test_call again = call_clone(call);
    dnnb_stream *stream = stream_with(DNNB_MATH_FAST, threads);
    check_call(call, stream);
    check_kernel_for(stream, a, b);
    CHECK_OK(call_run(&again, stream));
    check_same_outputs(call, &again);
}

Test(fast_math, matmul_keeps_the_bound_for_each_pair_of_types_and_repeats)
{
    static const dnnb_dtype types[] = {DNNB_F32, DNNB_F16, DNNB_BF16};
    static const int64_t terms[] = {33, 127, 128, 129, 130, 257, 64, 200, 161};
    for (trial t = counted_trials(COUNT(terms), DNNB_MATH_FAST); trial_next(&t);) {
        const int64_t m = side(), n = side(), k = terms[(t.seed + t.seed / COUNT(terms)) % COUNT(terms)];
        dnnb_matmul_options options = plain;
        options.alpha = ONE_OF(double, 1, -1.7);
        options.beta = ONE_OF(double, 0, 1, 0.7);
        tensor *a = uneven("a", types[t.seed % 3], SHAPE(m, k)), *b = uneven("b", types[t.seed / 3 % 3], SHAPE(k, n));
        const test_call call =
            matmul_forward_call(options, a, b, random_output("c", narrow_or_f32(), SHAPE(m, n), options.beta));
        check_fast(&call, t.threads, a, b);
    }
}

Test(fast_math, matmul_and_its_gradients_have_the_typical_error)
{
    for (trial t = trials_with_math(2, DNNB_MATH_FAST); trial_next(&t);) {
        const int64_t m = side(), n = side(), k = side();
        tensor *a = noise("a", DNNB_F32, SHAPE(m, k)), *b = noise("b", DNNB_F32, SHAPE(k, n));
        tensor *dc = noise("dc", DNNB_F32, SHAPE(m, n));
        const test_call call = t.seed % 2 ? matmul_forward_call(plain, a, b, dc)
                                          : matmul_backward_call(plain, a, b, dc, tensor_clone(a), tensor_clone(b));
        check_fast(&call, t.threads, a, b);
        for (int i = 0; call.outputs[i]; i++) {
            const double error = relative_error(call.outputs[i], call.expected[i]);
            CHECK_THAT(error < MOST_TYPICAL_ERROR && (error > LEAST_SCALED_ERROR) == gains_from_scaling(),
                       "%s is off by %g", call.outputs[i]->name, error);
        }
    }
}

/* A row-major c is the column-major product of b and a. */
Test(fast_math, gemm_scales_in_both_orders)
{
    for (trial t = trials_with_math(2, DNNB_MATH_FAST); trial_next(&t);) {
        const int64_t m = side(), n = side(), k = random_int(32, 140);
        dnnb_matmul_options o = plain;
        o.alpha = 0.3;
        o.beta = -2;
        tensor *a = tensor_fill_unevenly(tensor_new("a", DNNB_F32, SHAPE(m, k), PACKED));
        tensor *b = tensor_fill_unevenly(tensor_new("b", narrow_or_f32(), SHAPE(k, n), TRANSPOSED));
        tensor *c = tensor_fill_unevenly(tensor_new("c", DNNB_F32, SHAPE(m, n), PACKED));
        const test_call call = matmul_forward_call(o, a, b, c);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        if (t.seed % 2)
            CHECK_OK(dnnb_gemm(stream, DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_TRANS, m, n, k, o.alpha, a->data, a->type, k,
                               b->data, b->type, k, o.beta, c->data, c->type, n));
        else
            CHECK_OK(dnnb_gemm(stream, DNNB_COL_MAJOR, DNNB_TRANS, DNNB_NO_TRANS, n, m, k, o.alpha, b->data, b->type, k,
                               a->data, a->type, k, o.beta, c->data, c->type, n));
        check_outputs(&call);
        check_kernel_for(stream, a, b);
    }
}

/* The microkernel adds a bias that is the epilogue's only step. */
Test(fast_math, linear_applies_its_epilogue_to_the_scaled_sums)
{
    for (trial t = trials_with_math(6, DNNB_MATH_FAST); trial_next(&t);) {
        const bool has_only_bias = t.seed % 3 == 0;
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = (int32_t)(has_only_bias ? DNNB_ACTIVATION_NONE : random_activation());
        options.beta = random_beta();
        const int64_t rows = side(), in = random_int(32, 140), out = side();
        tensor *x = noise("x", narrow_or_f32(), SHAPE(rows, in)), *w = noise("w", narrow_or_f32(), SHAPE(out, in));
        tensor *y = random_output("y", narrow_or_f32(), SHAPE(rows, out), options.beta);
        tensor *z = t.seed % 3 == 1 ? random_output("z", narrow_or_f32(), y->shape, 0) : NULL;
        const test_call call = linear_forward_call(options, x, w, noise("bias", DNNB_F32, SHAPE(out)), y, z);
        check_fast(&call, t.threads, x, w);
    }
}

/* Only the last of these types may round dz to bf16. */
Test(fast_math, linears_gradients_keep_the_bound)
{
    static const dnnb_dtype types[][2] = {{DNNB_F32, DNNB_F32}, {DNNB_BF16, DNNB_F32}, {DNNB_BF16, DNNB_BF16}};
    for (trial t = counted_trials(COUNT(types), DNNB_MATH_FAST); trial_next(&t);) {
        const dnnb_dtype of_factors = types[t.seed % COUNT(types)][0], of_dy = types[t.seed % COUNT(types)][1];
        dnnb_linear_options o = DNNB_LINEAR_OPTIONS_INIT;
        o.activation = DNNB_ACTIVATION_TANH;
        o.beta_dw = o.beta_dbias = random_beta();
        const int64_t rows = side(), in = side(), out = side();
        backward_tensors of = {.x = noise("x", of_factors, SHAPE(rows, in))};
        of.w = noise("w", of_factors, SHAPE(out, in));
        of.z = noise("z", of_dy, SHAPE(rows, out));
        of.dy = noise("dy", of_dy, of.z->shape);
        of.dx = noise("dx", DNNB_F32, of.x->shape);
        of.dw = noise("dw", DNNB_F32, of.w->shape);
        of.dbias = noise("dbias", DNNB_F32, SHAPE(out));
        const test_call call = linear_backward_call(o, of);
        check_fast(&call, t.threads, of.dy, of.x);
        CHECK(of_dy == DNNB_BF16 || relative_error(of.dx, call.expected[0]) < MOST_TYPICAL_ERROR);
    }
}

/* Blocks of terms cross the ends of the inner summed index, and a range starts them anywhere. */
Test(fast_math, contractions_scale_over_several_indices)
{
    static const struct {
        const char *equation;
        int64_t sizes[5];
    } forms[] = {{"acb,cdb->da", {215, 23, 7, 222}},
                 {"abc,dce->aebd", {15, 15, 70, 14, 16}},
                 {"dab,dbc->dac", {211, 45, 230, 2}},
                 {"abc,cbd->ad", {212, 5, 43, 213}}};
    for (trial t = counted_trials(COUNT(forms), DNNB_MATH_FAST); trial_next(&t);) {
        const int form = (int)(t.seed % COUNT(forms));
        contraction_case of = einsum_case(forms[form].equation, forms[form].sizes);
        of.options.use_range = form == 0;
        of.options.range_begin = form == 0 ? 13 : 0;
        of.options.range_end = form == 0 ? 150 : 0;
        tensor *a = uneven("a", DNNB_F32, of.shapes[A]), *b = uneven("b", narrow_or_f32(), of.shapes[B]);
        tensor *c = noise("c", DNNB_F32, of.shapes[C]);
        const test_call call = form == COUNT(forms) - 1
                                   ? contraction_backward_call(&of, a, b, c, tensor_clone(a), tensor_clone(b))
                                   : contraction_forward_call(&of, a, b, c);
        check_fast(&call, t.threads, a, b);
    }
}

static bool is_expanded(const tensor *matrix)
{
    return matrix->strides[0] == 0 || matrix->strides[1] == 0;
}

Test(fast_math, the_fused_loss_keeps_the_bound)
{
    int scaled = 0;
    for (trial t = counted_trials(3, DNNB_MATH_FAST); trial_next(&t);) {
        const bool is_bf16 = t.seed % 3 == 2;
        style_set_type(is_bf16 ? DNNB_BF16 : DNNB_F32);
        test_call call = call_ready(random_loss_backward((loss_sizes){SHAPE(side()), side(), side(), NULL}));
        dnnb_linear_cross_entropy_options options = *(const dnnb_linear_cross_entropy_options *)call.options;
        options.chunk_tokens = 0;
        call.options = &options;
        check_call(&call, stream_with(DNNB_MATH_FAST, t.threads));
        const bool is_typical = !is_bf16 && !is_expanded(call.inputs[0]) && !is_expanded(call.inputs[1]);
        for (int i = 0; i < MAX_CALL_OUTPUTS && is_typical; i++) {
            if (!call.outputs[i])
                continue;
            const double error = relative_error(call.outputs[i], call.expected[i]);
            CHECK_THAT(error < 3 * MOST_TYPICAL_ERROR, "%s is off by %g", call.outputs[i]->name, error);
            scaled += error > LEAST_SCALED_ERROR;
        }
    }
    CHECK_EQ(scaled > 0, gains_from_scaling());
    scratch_release();
}

static void check_default_bits(const test_call *call, int threads)
{
    const test_call again = call_clone(call);
    CHECK_OK(call_run(call, stream_with(DNNB_MATH_DEFAULT, threads)));
    CHECK_OK(call_run(&again, stream_with(DNNB_MATH_FAST, threads)));
    check_same_outputs(call, &again);
}

/* With an alpha of 0, the reference skips its sums. */
static test_call unchecked_matmul(tensor *a, tensor *b, tensor *c)
{
    dnnb_matmul_options options = plain;
    options.alpha = 0;
    test_call call = matmul_forward_call(options, a, b, c);
    call.options = &plain;
    return call;
}

Test(fast_math, small_thin_wide_and_integer_products_give_the_default_bits)
{
    static const struct {
        int64_t m, n, k;
        dnnb_dtype a, b, c;
    } cases[] = {{32, 32, 32, DNNB_F32, DNNB_F32, DNNB_F32},   {1, 600, 300, DNNB_F32, DNNB_F16, DNNB_F32},
                 {600, 12, 300, DNNB_F32, DNNB_F32, DNNB_F32}, {300, 300, 8, DNNB_F32, DNNB_F32, DNNB_F32},
                 {230, 230, 64, DNNB_F64, DNNB_F64, DNNB_F64}, {230, 230, 64, DNNB_F32, DNNB_F64, DNNB_F32},
                 {230, 230, 64, DNNB_F32, DNNB_F32, DNNB_F64}, {230, 230, 64, DNNB_S32, DNNB_F32, DNNB_F32},
                 {230, 230, 64, DNNB_F32, DNNB_S8, DNNB_F32},  {230, 230, 64, DNNB_U8, DNNB_S8, DNNB_S32},
                 {230, 230, 64, DNNB_S32, DNNB_S32, DNNB_F32}};
    for (trial t = counted_trials(COUNT(cases), DNNB_MATH_DEFAULT); trial_next(&t);) {
        const int i = (int)(t.seed % COUNT(cases));
        tensor *a = tensor_fill_uniform(tensor_new("a", cases[i].a, SHAPE(cases[i].m, cases[i].k), PACKED), -99, 99);
        tensor *b = tensor_fill_uniform(tensor_new("b", cases[i].b, SHAPE(cases[i].k, cases[i].n), PACKED), -99, 99);
        const test_call call =
            unchecked_matmul(a, b, tensor_new("c", cases[i].c, SHAPE(cases[i].m, cases[i].n), PACKED));
        check_default_bits(&call, t.threads);
    }
}

/* oneDNN would get this product by default, on most CPUs. */
Test(fast_math, only_this_mode_scales_and_the_automatic_route_follows_it)
{
    const tensor *a = tensor_new("a", DNNB_F32, SHAPE(512, 512), PACKED), *c = tensor_clone(a);
    const bool gains = gains_from_scaling();
    for (int is_automatic = 0; is_automatic <= 1; is_automatic++)
        for (dnnb_math math = DNNB_MATH_DEFAULT; math <= DNNB_MATH_FAST; math++) {
            dnnb_stream *stream = stream_new(is_automatic ? DNNB_ROUTE_AUTO : DNNB_ROUTE_OWN, 3);
            CHECK_OK(dnnb_stream_set_math(stream, math));
            CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(a), input_of(a), output_of(c)));
            CHECK_EQ(ran_kernel(stream, "gemm_scaled"), gains && math == DNNB_MATH_FAST);
        }
    scratch_release();
}

Test(fast_math, every_operation_keeps_its_bound)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials_with_math(6, DNNB_MATH_FAST); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            check_call(&call, t.stream);
        }
}

static void fill_rows_from(tensor *t, int64_t first, double value)
{
    for (int64_t i = first * t->shape.dims[1]; i < t->count; i++)
        tensor_set(t, i, value);
}

/* Gives out and dq, for the queries before the given one. */
static void attend_to_the_past(dnnb_stream *stream, attention_case *c, int64_t present)
{
    tensor *lse = tensor_new("lse", DNNB_F32, SHAPE(c->q->shape.dims[0]), PACKED);
    c->out = tensor_clone(c->q);
    c->dq = tensor_clone(c->q);
    CHECK_OK(dnnb_attention_forward(stream, &c->options, input_of(c->q), input_of(c->k), input_of(c->v), DNNB_NO_INPUT,
                                    output_of(c->out), output_of(lse)));
    CHECK_OK(dnnb_attention_backward(stream, &c->options, input_of(c->q), input_of(c->k), input_of(c->v), DNNB_NO_INPUT,
                                     input_of(c->out), input_of(lse), input_of(c->dout), output_of(c->dq),
                                     DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    fill_rows_from(c->out, present, 0);
    fill_rows_from(c->dq, present, 0);
}

Test(fast_math, causal_attention_does_not_depend_on_hidden_keys)
{
    for (trial t = trials(4); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 4 == 3 ? DNNB_BF16 : DNNB_F32;
        const tensor_shape shape = SHAPE(random_int(300, 400), 128);
        const int64_t present = random_int(130, 290);
        dnnb_stream *stream = stream_with(DNNB_MATH_FAST, t.threads);
        attention_case c = {.options = DNNB_ATTENTION_OPTIONS_INIT};
        c.options.causal = true;
        c.q = noise("q", type, shape), c.k = noise("k", type, shape), c.v = noise("v", type, shape);
        c.dout = noise("dout", type, shape);
        attend_to_the_past(stream, &c, present);
        const attention_case before = c;
        fill_rows_from(c.k, present, t.seed % 2 ? 1000 : NAN);
        fill_rows_from(c.v, present, t.seed % 2 ? 1e6 : INFINITY);
        attend_to_the_past(stream, &c, present);
        check_same_bits(before.out, c.out);
        check_same_bits(before.dq, c.dq);
    }
}
