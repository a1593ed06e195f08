/* Products whose matrices fit in L1 together, which go to gemm_small a batch at a time. */
#include "operations/linear.h"
#include "operations/matmul.h"
#include "suite.h"

/* A factor that is the same throughout the batch would make it one tall product. */
enum { FACTOR_LAYOUTS = INPUT_LAYOUTS & ~EXPANDED };

static tensor_shape matrices(tensor_shape batch, int64_t rows, int64_t columns)
{
    return shape_append(shape_append(batch, rows), columns);
}

static int any_layout(int allowed)
{
    return random_layout(allowed) | ONE_OF(int, PACKED, PACKED, TRANSPOSED, PADDED_BATCH);
}

/* Some batches take several chunks and several threads, and some are not evenly spaced. */
Test(small_products, batches_in_any_type_and_layout_match_the_reference)
{
    for (trial t = trials(200); trial_next(&t);) {
        const int64_t longest = ONE_OF(int64_t, 4, 9, 17, 32);
        const int64_t m = random_int(1, longest), n = random_int(m == 1 ? 2 : 1, longest), k = random_int(1, longest);
        const int64_t count = one_in(8) ? 16000 / (longest * longest) : random_int(1, 5);
        const tensor_shape batch = one_in(2) ? SHAPE(2 * count) : SHAPE(3, count);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        const bool wraps = one_in(6);
        options.alpha = wraps ? 1 : random_alpha();
        options.beta = wraps ? (double)random_int(0, 1) : random_beta();

        const dnnb_dtype a_type = wraps ? ONE_OF(dnnb_dtype, DNNB_S32, DNNB_S8, DNNB_U8) : random_float_type();
        const dnnb_dtype b_type = wraps ? ONE_OF(dnnb_dtype, DNNB_S32, DNNB_S8, DNNB_U8) : random_type();
        tensor *a = tensor_fill_random(tensor_new("a", a_type, matrices(batch, m, k), any_layout(FACTOR_LAYOUTS)));
        tensor *b = tensor_fill_random(tensor_new("b", b_type, matrices(batch, k, n), any_layout(FACTOR_LAYOUTS)));
        tensor *c =
            tensor_new("c", wraps ? DNNB_S32 : random_type(), matrices(batch, m, n), any_layout(OUTPUT_LAYOUTS));
        const test_call call =
            matmul_forward_call(options, a, b, options.beta == 0 ? tensor_fill(c, NAN) : tensor_fill_random(c));
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        check_call(&call, t.stream);
        /* The largest of them are left to a microkernel for narrow operands, if there is one. */
        CHECK(ran_kernel(t.stream, "gemm_small") || (m * n * k > 24L * 24 * 24 && dnnb_dtype_size(a_type) <= 2));
    }
}

Test(small_products, bytes_are_exact_in_any_output)
{
    for (trial t = trials(TYPE_COUNT); trial_next(&t);) {
        const int64_t m = random_int(2, 9), n = random_int(2, 9), k = random_int(1, 32);
        tensor *a = tensor_fill_random(tensor_new("a", DNNB_U8, SHAPE(40, m, k), any_layout(FACTOR_LAYOUTS)));
        tensor *b = tensor_fill_random(tensor_new("b", DNNB_S8, SHAPE(40, k, n), any_layout(FACTOR_LAYOUTS)));
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = 0x1p-10;
        options.beta = random_beta();
        tensor *c = random_output("c", all_types[t.seed % TYPE_COUNT], SHAPE(40, m, n), options.beta);
        const test_call call = matmul_forward_call(options, a, b, c);
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "gemm_small"));
    }
}

/* A few rows or columns against long ones are taken as dot products, or swapped, as their layouts suit. */
Test(small_products, thin_matrices_match_the_reference_on_any_team)
{
    for (trial t = trials(120); trial_next(&t);) {
        const int64_t few = random_int(1, 4), k = random_int(9, 150), many = random_int(2, 3000 / k);
        const int64_t m = t.seed % 2 ? few : many, n = t.seed % 2 ? many : few;
        const tensor_shape batch = SHAPE(one_in(6) ? random_int(100, 200) : random_int(1, 3));
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = random_alpha();
        options.beta = random_beta();
        const dnnb_dtype type = random_float_type();
        tensor *a = tensor_fill_random(tensor_new("a", type, matrices(batch, m, k), any_layout(FACTOR_LAYOUTS)));
        tensor *b = tensor_fill_random(tensor_new("b", type, matrices(batch, k, n), any_layout(FACTOR_LAYOUTS)));
        const test_call call =
            matmul_forward_call(options, a, b, random_output("c", type, matrices(batch, m, n), options.beta));
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        CHECK_OK(dnnb_stream_set_threads(t.stream, (int)random_log_int(3, 64)));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "gemm_small"));
    }
}

Test(small_products, a_small_layer_has_its_whole_epilogue)
{
    for (trial t = trials(120); trial_next(&t);) {
        const int64_t rows = ONE_OF(int64_t, 1, 1, 2, 3, 17), outputs = random_int(1, 70), inputs = random_int(1, 64);
        dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        options.activation = ONE_OF(int32_t, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_RELU, DNNB_ACTIVATION_SILU);
        options.beta = random_beta();
        tensor *x = tensor_fill_random(tensor_new("x", DNNB_F32, SHAPE(rows, inputs), any_layout(FACTOR_LAYOUTS)));
        tensor *w = tensor_fill_random(tensor_new("w", DNNB_F32, SHAPE(outputs, inputs), any_layout(FACTOR_LAYOUTS)));
        tensor *bias = tensor_fill_random(tensor_new("bias", random_float_type(), SHAPE(outputs), PACKED));
        tensor *y = random_output("y", random_float_type(), SHAPE(rows, outputs), options.beta);
        tensor *z = one_in(3) ? random_output("z", random_float_type(), SHAPE(rows, outputs), 0) : NULL;
        const test_call call = linear_forward_call(options, x, w, bias, y, z);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "gemm_small"));
    }
}

Test(small_products, more_than_64_cubed_gets_a_plan)
{
    for (trial t = trials(4); trial_next(&t);) {
        const int64_t m = 64 + (t.seed % 4 == 1), n = 64 + (t.seed % 4 == 2), k = 64 + (t.seed % 4 == 3);
        tensor *a = tensor_fill_random(tensor_new("a", DNNB_F32, SHAPE(m, k), any_layout(FACTOR_LAYOUTS)));
        tensor *b = tensor_fill_random(tensor_new("b", DNNB_F32, SHAPE(k, n), any_layout(FACTOR_LAYOUTS)));
        tensor *c = random_output("c", DNNB_F32, SHAPE(m, n), 0);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, t.seed % 4 == 0 ? "gemm_small" : "gemm"));
    }
}

/* Matrices that are staged together lie end to end, and a vector reaches from one into the next. */
Test(small_products, special_values_stay_in_their_matrix)
{
    for (trial t = trials(24); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed % FLOAT_TYPE_COUNT];
        const int64_t m = random_int(2, 7), n = random_int(2, 7), k = random_int(1, 7);
        tensor *a = tensor_fill_whole(tensor_new("a", type, SHAPE(9, m, k), any_layout(OUTPUT_LAYOUTS)), 1, 3);
        tensor *b = tensor_fill_whole(tensor_new("b", type, SHAPE(9, k, n), any_layout(OUTPUT_LAYOUTS)), 1, 3);
        tensor_set(a, 2 * m * k - 1, NAN);
        tensor_set(b, 5 * k * n, INFINITY);
        tensor *c = random_output("c", type, SHAPE(9, m, n), 0);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_AUTO));
        check_call(&call, t.stream);
        CHECK(ran_kernel(t.stream, "gemm_small"));
    }
}

/* These are too long for gemm_small. Their few terms do not fill a word, or their few columns a vector. */
Test(small_products, long_matrices_of_a_few_terms_match_the_reference_on_any_team)
{
    for (trial t = trials(60); trial_next(&t);) {
        const int64_t few = ONE_OF(int64_t, 1, 4, 17, 40), many = 12500 / few + random_int(0, 40);
        const int64_t m = t.seed % 2 ? few : many, n = t.seed % 2 ? many : few, k = ONE_OF(int64_t, 1, 1, 2, 3);
        const dnnb_dtype type = one_in(4) ? DNNB_S8 : DNNB_BF16;
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.beta = (double)random_int(0, 1);
        tensor *a = tensor_fill_random(tensor_new("a", type, SHAPE(2, m, k), any_layout(FACTOR_LAYOUTS)));
        tensor *b = tensor_fill_random(tensor_new("b", type, SHAPE(2, k, n), any_layout(FACTOR_LAYOUTS)));
        tensor *c = random_output("c", type == DNNB_S8 ? DNNB_S32 : type, SHAPE(2, m, n), options.beta);
        const test_call call = matmul_forward_call(options, a, b, c);
        CHECK_OK(dnnb_stream_set_route(t.stream, DNNB_ROUTE_OWN));
        CHECK_OK(dnnb_stream_set_threads(t.stream, (int)random_log_int(3, 64)));
        check_call(&call, t.stream);
        CHECK(!ran_kernel(t.stream, "gemm_small"));
    }
}
