#include "operations/activation.h"
#include "operations/linear.h"
#include "suite.h"

static dnnb_linear_options options_for(int activation)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = activation;
    return options;
}

Test(linear, forward_matches_the_reference)
{
    check_operation("dnnb_linear_forward", SMALL_CALL, 400);
    check_operation("dnnb_linear_forward", LARGE_CALL, 16);
}

Test(linear, backward_matches_the_reference)
{
    check_operation("dnnb_linear_backward", SMALL_CALL, 400);
    check_operation("dnnb_linear_backward", LARGE_CALL, 16);
}

Test(linear, a_small_layer)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_linear_options options = options_for(DNNB_ACTIVATION_RELU);
        const tensor *p = tensor_of("p", DNNB_F32, SHAPE(2, 2), VALUES(1, 2, 3, 4));
        const tensor *bias = tensor_of("bias", DNNB_F32, SHAPE(2), VALUES(-6, 1));
        tensor *y = tensor_clone(p), *z = tensor_clone(p), *dx = tensor_clone(p), *dw = tensor_clone(p),
               *dbias = tensor_clone(bias);
        CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(p), input_of(p), input_of(bias), output_of(y),
                                     output_of(z)));
        CHECK(t.route != DNNB_ROUTE_ONEDNN || !HAS_ONEDNN || ran_on_onednn(t.stream));
        check_values(z, 0, VALUES(-1, 12, 5, 26));
        check_values(y, 0, VALUES(0, 12, 5, 26));

        /* For ReLU, y serves as z. */
        CHECK_OK(dnnb_linear_backward(t.stream, &options, input_of(p), input_of(p), input_of(y), input_of(p),
                                      output_of(dx), output_of(dw), output_of(dbias)));
        check_values(dx, 0, VALUES(6, 8, 15, 22));
        check_values(dw, 0, VALUES(9, 12, 14, 20));
        check_values(dbias, 0, VALUES(3, 6));
    }
}

/* oneDNN's post-ops would give relu(NaN) = 0, NaN for the GELUs and SiLU of -inf, and 0 for the GELUs of -8. With x = 0
   the bias is z exactly, so the activation's own bound holds. */
Test(linear, special_values_and_tails_survive_on_every_route)
{
    for (trial t = each_route(); trial_next(&t);)
        for (int kind = DNNB_ACTIVATION_NONE; kind < ACTIVATION_COUNT; kind++) {
            const dnnb_linear_options options = options_for(kind);
            const tensor *bias =
                tensor_of("bias", DNNB_F32, SHAPE(12),
                          VALUES(NAN, INFINITY, -INFINITY, 1e30, -1e30, 3e38, -3e38, -5, -8, -20, 1e-5, 0.3));
            const tensor *x = tensor_new("x", DNNB_F32, SHAPE(3, 2), PACKED),
                         *w = tensor_new("w", DNNB_F32, SHAPE(12, 2), PACKED);
            tensor *y = tensor_new("y", DNNB_F32, SHAPE(3, 12), PACKED);
            estimate *expected = SCRATCH(estimate, y->count);
            for (int64_t i = 0; i < y->count; i++)
                expected[i] = reference_activation(ACTIVATION_IN(options), DNNB_F32,
                                                   (estimate){tensor_get(bias, i % bias->count), 0});
            CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(x), input_of(w), input_of(bias), output_of(y),
                                         DNNB_NO_OUTPUT));
            CHECK(t.route != DNNB_ROUTE_ONEDNN || !HAS_ONEDNN || ran_on_onednn(t.stream));
            check_tensor(y, expected);
        }
}

Test(linear, a_beta_outside_the_range_of_f32_is_not_narrowed)
{
    for (trial t = each_route(); trial_next(&t);)
        for (int64_t out = 5; out <= 40; out += 35) {
            dnnb_linear_options options = options_for(DNNB_ACTIVATION_RELU);
            options.beta = 0x1p140;
            const tensor *x = tensor_fill(tensor_new("x", DNNB_F32, SHAPE(3, 4), PACKED), 1);
            const tensor *w = tensor_fill(tensor_new("w", DNNB_F32, SHAPE(out, 4), PACKED), 1);
            const tensor *bias = tensor_fill(tensor_new("bias", DNNB_F32, SHAPE(out), PACKED), 1);
            const tensor *y = tensor_fill(tensor_new("y", DNNB_F32, SHAPE(3, out), PACKED), 0x1p-126);
            const tensor *z = tensor_clone(y);
            CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(x), input_of(w), input_of(bias), output_of(y),
                                         output_of(z)));
            check_filled(z, 0, 5);
            check_filled(y, 0, 0x1p14 + 5);
        }
}

Test(linear, a_layer_without_inputs_gives_its_activated_bias)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_linear_options options = options_for(DNNB_ACTIVATION_RELU);
        const tensor *empty = tensor_new("empty", DNNB_F32, SHAPE(2, 0), PACKED);
        const tensor *bias = tensor_of("bias", DNNB_F32, SHAPE(2), VALUES(-6, 1));
        tensor *y = tensor_fill(tensor_new("y", DNNB_F32, SHAPE(2, 2), PACKED), NAN);
        CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(empty), input_of(empty), input_of(bias), output_of(y),
                                     DNNB_NO_OUTPUT));
        check_values(y, 0, VALUES(0, 1, 0, 1));
    }
}

/* 257 is a tie in bf16, and 2^24 + 1 is one in f32: rounding either before the bias is added would lose the 1. */
Test(linear, the_result_is_rounded_once_in_the_widest_type)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_linear_options options = options_for(DNNB_ACTIVATION_RELU);
        const tensor *w = tensor_of("w", DNNB_F32, SHAPE(1, 2), VALUES(1, 1));
        for (int wide = 0; wide < 2; wide++) {
            const double large = wide ? 0x1p24 : 256;
            const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(large, 1));
            const tensor *bias = tensor_of("bias", wide ? DNNB_F64 : DNNB_F32, SHAPE(1), VALUES(-large));
            tensor *y = tensor_new("y", DNNB_BF16, SHAPE(1), PACKED), *z = tensor_clone(y);
            CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(x), input_of(w), input_of(bias), output_of(y),
                                         output_of(z)));
            check_values(y, 0, VALUES(1));
            check_values(z, 0, VALUES(1));
        }
    }
}

typedef struct {
    dnnb_linear_options options;
    tensor *x, *w, *bias, *y, *z;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(dnnb_linear_forward(NULL, &p->options, input_of(p->x), input_of(p->w), input_of(p->bias), output_of(p->y),
                                 output_of(p->z)));
}

static tensor *smooth(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F64, shape, PERMUTED), -1, 1);
}

Test(linear, gradients_match_finite_differences)
{
    for (trial t = trials(ACTIVATION_COUNT); trial_next(&t);) {
        tensor *x = smooth("x", SHAPE(2, 3, 5)), *w = smooth("w", SHAPE(4, 5)), *bias = smooth("bias", SHAPE(4));
        tensor *dy = smooth("dy", SHAPE(2, 3, 4)), *dx = tensor_clone(x), *dw = tensor_clone(w),
               *dbias = tensor_clone(bias);
        const forward_pass p = {
            options_for((int)(t.seed % ACTIVATION_COUNT)), x, w, bias, tensor_clone(dy), tensor_clone(dy)};
        run_forward(&p);
        CHECK_OK(dnnb_linear_backward(t.stream, &p.options, input_of(x), input_of(w), input_of(p.z), input_of(dy),
                                      output_of(dx), output_of(dw), output_of(dbias)));
        check_gradient(run_forward, &p, x, p.y, dy, dx);
        check_gradient(run_forward, &p, w, p.y, dy, dw);
        check_gradient(run_forward, &p, bias, p.y, dy, dbias);
    }
}

static dnnb_output matrix_of(int64_t rows, int64_t columns)
{
    return output_of(tensor_new("matrix", DNNB_F32, SHAPE(rows, columns), PACKED));
}

Test(linear, bad_input_is_refused)
{
    const dnnb_input x = input_of(smooth("x", SHAPE(2, 3))), w = input_of(smooth("w", SHAPE(4, 3)));
    const dnnb_input dy = input_of(smooth("dy", SHAPE(2, 4))), scalar = input_of(smooth("scalar", SCALAR)),
                     none = DNNB_NO_INPUT;
    const dnnb_output y = matrix_of(2, 4), dx = matrix_of(2, 3), skip = DNNB_NO_OUTPUT;
    const dnnb_linear_options unknown = options_for(-1), relu = options_for(DNNB_ACTIVATION_RELU);
    CHECK_REFUSED(dnnb_linear_forward(NULL, &unknown, x, w, none, y, skip), DNNB_BAD_ARGUMENT,
                  "options.activation is -1");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, dy, w, none, y, skip), DNNB_BAD_SHAPE, "x is [2, 4] and w is [4, 3]");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, scalar, w, none, y, skip), DNNB_BAD_SHAPE, "x is []");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, x, w, scalar, y, skip), DNNB_BAD_SHAPE, "bias is []", "[4]");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, x, w, none, dx, skip), DNNB_BAD_SHAPE, "y is [2, 3]", "[2, 4]");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, x, w, none, y, dx), DNNB_BAD_SHAPE, "z is [2, 3]");
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, x, w, none, y, y), DNNB_BAD_LAYOUT, "overlaps z");
    CHECK_REFUSED(dnnb_linear_backward(NULL, &relu, x, w, none, dy, dx, skip, skip), DNNB_BAD_ARGUMENT,
                  "z.desc is NULL");
    CHECK_REFUSED(dnnb_linear_backward(NULL, NULL, x, w, none, dy, dx, y, skip), DNNB_BAD_SHAPE, "dw is [2, 4]");
    CHECK_REFUSED(dnnb_linear_backward(NULL, NULL, x, w, none, dy, dx, skip, y), DNNB_BAD_SHAPE, "dbias is [2, 4]");
    CHECK_REFUSED(dnnb_linear_backward(NULL, NULL, x, dnnb_in(w.desc, NULL), none, dy, dx, skip, skip),
                  DNNB_BAD_ARGUMENT, "w.data is NULL");
    scratch_release();
}

/* The microkernel adds a lone bias itself, and rounds and blends a bf16 result. Long rows have wide tiles, and short
   ones tall blocks. */
Test(linear, few_inputs_with_a_bias_match_the_reference_on_any_team)
{
    for (trial t = trials(24); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const bool is_wide = t.seed % 4 < 2;
        const int64_t rows = is_wide ? ONE_OF(int64_t, 1, 7, 20) : random_int(1500, 3000), inputs = random_int(1, 12);
        const int64_t outputs = is_wide ? random_int(7000, 9000) : random_int(9, 20);
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.beta = random_beta();
        tensor *x = tensor_fill_random(tensor_new("x", type, SHAPE(rows, inputs), PACKED));
        tensor *w = tensor_fill_random(tensor_new("w", type, SHAPE(outputs, inputs), ONE_OF(int, PACKED, TRANSPOSED)));
        tensor *bias = tensor_fill_random(tensor_new("bias", type, SHAPE(outputs), PACKED));
        tensor *y = tensor_new("y", type, SHAPE(rows, outputs), ONE_OF(int, PACKED, PADDED));
        const test_call call = linear_forward_call(
            options, x, w, bias, options.beta == 0 ? tensor_fill(y, NAN) : tensor_fill_random(y), NULL);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_OWN));
        CHECK_OK(dnnb_stream_set_threads(t.stream, (int)random_log_int(3, 64)));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "gemm") || ran_kernel(t.stream, "gemm_bf16"));
    }
}
