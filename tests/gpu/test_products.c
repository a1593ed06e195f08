/* Who computes a product on a GPU, in which type, and in what blocks. */
#include "gpu.h"

static const char OWN[] = "dnnb:gemm:cuda", DIRECT[] = "cublas:matmul", STAGED[] = "cublas:staged_matmul";

static test_call cube(dnnb_dtype type, int64_t side)
{
    const tensor_shape shape = SHAPE(side, side);
    return plain_product(noise("a", type, shape, PACKED), noise("b", type, shape, PACKED), noise("c", type, shape, 0));
}

DeviceTest(products, the_automatic_route_keeps_only_small_ones)
{
    for (trial t = each_route_once(); trial_next(&t);)
        for (int i = 0; i < FLOAT_TYPE_COUNT; i++) {
            check_call_runs(cube(all_types[i], 8), t.stream, t.route == DNNB_ROUTE_ONEDNN ? DIRECT : OWN);
            check_call_runs(cube(all_types[i], 200), t.stream, t.route == DNNB_ROUTE_OWN ? OWN : DIRECT);
        }
}

DeviceTest(products, only_what_cublas_lacks_is_staged)
{
    const struct {
        dnnb_dtype a, b, c;
        int layout;
        const char *kernel;
    } cases[] = {{DNNB_F32, DNNB_F32, DNNB_F32, TRANSPOSED | PADDED | PADDED_BATCH, DIRECT},
                 {DNNB_F16, DNNB_F16, DNNB_F32, PADDED, DIRECT},
                 {DNNB_BF16, DNNB_BF16, DNNB_F32, TRANSPOSED, DIRECT},
                 {DNNB_BF16, DNNB_BF16, DNNB_F16, PACKED, STAGED},
                 {DNNB_BF16, DNNB_F32, DNNB_F32, PACKED, STAGED},
                 {DNNB_F32, DNNB_F32, DNNB_F64, PACKED, STAGED},
                 {DNNB_F32, DNNB_F32, DNNB_F32, SPREAD, STAGED},
                 {DNNB_F64, DNNB_F64, DNNB_F64, NEGATIVE, STAGED}};
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    for (int i = 0; i < COUNT(cases); i++) {
        const int layout = cases[i].layout;
        check_call_runs(plain_product(noise("a", cases[i].a, SHAPE(3, 70, 90), layout),
                                      noise("b", cases[i].b, SHAPE(3, 90, 50), layout),
                                      noise("c", cases[i].c, SHAPE(3, 70, 50), layout)),
                        stream, cases[i].kernel);
    }
    check_call_runs(cube(DNNB_BF16, 301), stream, STAGED); /* to align its rows */
}

DeviceTest(products, a_plan_is_made_once)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const test_call first = cube(DNNB_BF16, 64), second = cube(DNNB_BF16, 72);
    for (int i = 0; i < 3; i++) {
        check_call_runs(first, stream, DIRECT);
        check_call_runs(second, stream, DIRECT);
    }
    CHECK(stats_of(stream).misses == 2 && stats_of(stream).hits == 4 && stats_of(stream).entries == 2);
    CHECK_OK(dnnb_stream_set_cache_capacity(stream, 1));
    check_call_runs(second, stream, DIRECT);
    check_call_runs(first, stream, DIRECT);
    CHECK(stats_of(stream).misses == 3 && stats_of(stream).evictions == 2);
    CHECK_OK(dnnb_stream_trim(stream));
    CHECK(stats_of(stream).entries == 0 && stats_of(stream).workspace_bytes == 0);
    check_call_runs(first, stream, DIRECT);
}

DeviceTest(products, a_growing_product_seldom_grows_the_workspace)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const tensor *x = noise("x", DNNB_F16, SHAPE(8192, 128), PACKED), *c = noise("c", DNNB_F32, SHAPE(8192, 2), PACKED);
    const void *data = input_of(x).data;
    const dnnb_output result = output_of(c);
    int growths = 0;
    for (int64_t k = 64; k < 128; k++) {
        const int64_t before = stats_of(stream).workspace_bytes;
        CHECK_OK(dnnb_matmul_forward(stream, NULL, dnnb_in(desc_new(DNNB_F16, SHAPE(8192, k), NULL), data),
                                     dnnb_in(desc_new(DNNB_BF16, SHAPE(k, 2), NULL), data), result));
        growths += stats_of(stream).workspace_bytes > before;
    }
    CHECK(growths > 0 && growths < 10);
}

/* bf16 and TF32 both round the factor to 1. */
DeviceTest(products, factors_are_rounded_only_under_bf16_math)
{
    enum { SIDE = 512 };
    const double near_one = 1 + 0x1p-12;
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_math math = t.threads == 1 ? DNNB_MATH_DEFAULT : DNNB_MATH_BF16;
        CHECK_OK(dnnb_stream_set_math(t.stream, math));
        const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(SIDE, SIDE), PACKED), near_one);
        const tensor *c = tensor_new("c", DNNB_F32, a->shape, PACKED);
        for (int i = 0; i < FLOAT_TYPE_COUNT; i++) {
            const tensor *ones = tensor_fill(tensor_new("ones", all_types[i], a->shape, PACKED), 1);
            const bool may_round = ones->type == DNNB_F32 || ones->type == DNNB_BF16;
            const bool rounds = math == DNNB_MATH_BF16 && t.route != DNNB_ROUTE_OWN && may_round;
            CHECK_OK(dnnb_matmul_forward(t.stream, NULL, input_of(a), input_of(ones), output_of(c)));
            check_filled(c, 0, rounds ? SIDE : SIDE * near_one);
        }
    }
}

/* A small result of a long sum is where cuBLAS splits the sum. Whole numbers make the one right answer exact. */
DeviceTest(products, a_split_sum_is_rounded_once)
{
    for (trial t = trials(24); trial_next(&t);) {
        const dnnb_dtype type = t.seed / 2 % 2 ? DNNB_BF16 : DNNB_F16;
        const int64_t m = ONE_OF(int64_t, 1, 8, 64), n = ONE_OF(int64_t, 1, 8, 64), k = 8 * random_int(1000, 4000);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.beta = (double)random_int(0, 1);
        tensor *a = tensor_fill_whole(tensor_new("a", type, SHAPE(m, k), ONE_OF(int, PACKED, TRANSPOSED)), 0, 2);
        tensor *b = tensor_fill_whole(tensor_new("b", type, SHAPE(k, n), ONE_OF(int, PACKED, TRANSPOSED)), 0, 2);
        tensor *c = tensor_fill_whole(tensor_new("c", type, SHAPE(m, n), PACKED), -100, 100);
        check_call_runs(matmul_forward_call(options, a, b, c), stream_new(DNNB_ROUTE_ONEDNN, 1), DIRECT);
    }
}

/* Element [batch, i, j] of a factor is element batch + i + j of a vector. So a small input is a huge operand, and each
   block of it is different. c is not f64, so it is staged too. */
static void check_in_blocks(int64_t batch, int64_t m, int64_t n, int64_t k)
{
    enum { MAX_WORKSPACE = (3 * 128 + 33) << 20 };
    const tensor *x = tensor_fill_whole(tensor_new("x", DNNB_F64, SHAPE(batch + m + k), PACKED), -3, 3);
    const tensor *w = tensor_fill_whole(tensor_new("w", DNNB_F64, SHAPE(batch + k + n), PACKED), -3, 3);
    const dnnb_input a = dnnb_in(desc_new(DNNB_F64, SHAPE(batch, m, k), INTS(1, 1, 1)), input_of(x).data);
    const dnnb_input b = dnnb_in(desc_new(DNNB_F64, SHAPE(batch, k, n), INTS(1, 1, 1)), input_of(w).data);
    const dnnb_desc *c = desc_new(DNNB_F32, SHAPE(batch, m, n), NULL);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    void *on_c = NULL;
    float *results = SCRATCH(float, batch *m *n);
    CHECK_OK(dnnb_memory_allocate(stream, dnnb_desc_span(c), &on_c));
    CHECK_OK(dnnb_matmul_forward(stream, NULL, a, b, dnnb_out(c, on_c)));
    check_ran(stream, STAGED);
    CHECK_OK(dnnb_memory_copy_to_host(stream, results, on_c, dnnb_desc_span(c)));
    CHECK_OK(dnnb_memory_free(stream, on_c));
    CHECK(stats_of(stream).workspace_bytes <= MAX_WORKSPACE && stats_of(stream).hits + stats_of(stream).misses > 1);

    const double *left = tensor_values(x), *right = tensor_values(w);
    for (int64_t at = 0; at < batch * m * n; at++) {
        const int64_t matrix = at / (m * n), i = at / n % m, j = at % n;
        double sum = 0;
        for (int64_t term = 0; term < k; term++)
            sum += left[matrix + i + term] * right[matrix + term + j];
        CHECK_THAT(results[at] == sum, "c[%" PRId64 "] is %g, not %g", at, results[at], sum);
    }
    scratch_release();
}

DeviceTest(products, huge_operands_are_staged_in_blocks)
{
    check_in_blocks(1, 6001, 3, 6003);
    check_in_blocks(1, 3, 6001, 6003);
    check_in_blocks(1, 6001, 6003, 2);
    check_in_blocks(5, 2501, 2, 2503);
    check_in_blocks(70001, 3, 4, 5);
}
