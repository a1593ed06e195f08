/* Products of bytes are exact for any K, into any type. The reference sums in 64-bit integers. */
#include "suite.h"

static int64_t *exact_sums(const tensor *a, const tensor *b)
{
    const int64_t m = a->shape.dims[0], k = a->shape.dims[1], n = b->shape.dims[1];
    const double *left = tensor_values(a), *right = tensor_values(b);
    int64_t *sums = SCRATCH(int64_t, m * n);
    for (int64_t i = 0; i < m; i++)
        for (int64_t term = 0; term < k; term++)
            for (int64_t j = 0; j < n; j++)
                sums[i * n + j] += (int64_t)left[i * k + term] * (int64_t)right[term * n + j];
    return sums;
}

/* alpha is a power of two, so the one rounding is that to c's type. */
static void check_into(dnnb_stream *stream, const tensor *a, const tensor *b, const int64_t *sums, dnnb_dtype type,
                       double alpha)
{
    const tensor *c = tensor_new("c", type, SHAPE(a->shape.dims[0], b->shape.dims[1]), PACKED);
    estimate *expected = SCRATCH(estimate, c->count);
    for (int64_t i = 0; i < c->count; i++)
        expected[i].value = type == DNNB_S32 && alpha == 1 ? (int32_t)(uint32_t)sums[i] : alpha * (double)sums[i];
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.alpha = alpha;
    CHECK_OK(dnnb_matmul_forward(stream, &options, input_of(a), input_of(b), output_of(c)));
    const char *kernel = dnnb_stream_last_kernel(stream);
    CHECK_THAT(strstr(kernel, "_vnni:") || strstr(kernel, "_s16:"), "%s is no kernel for bytes", kernel);
    check_tensor(c, expected);
}

static tensor *near_extreme(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    tensor *t = tensor_new(name, type, shape, layout);
    return tensor_freeze(type == DNNB_S8 ? tensor_fill_whole(t, INT8_MIN, -125) : tensor_fill_whole(t, 249, UINT8_MAX));
}

Test(int8, sums_that_pass_s32_are_exact_for_all_signs_and_outputs)
{
    static const int64_t sides[][2] = {{1, 9}, {7, 1}, {7, 9}};
    for (trial t = trials(4 * COUNT(sides)); trial_next(&t);) {
        const dnnb_dtype a_type = t.seed & 1 ? DNNB_U8 : DNNB_S8, b_type = t.seed & 2 ? DNNB_U8 : DNNB_S8;
        const int64_t m = sides[t.seed % COUNT(sides)][0], n = sides[t.seed % COUNT(sides)][1];
        const int64_t smallest_product = (a_type == DNNB_S8 ? 125L : 249L) * (b_type == DNNB_S8 ? 125L : 249L);
        const int64_t k = INT32_MAX / smallest_product + random_int(2, 5000);
        const tensor *a = near_extreme("a", a_type, SHAPE(m, k), ONE_OF(int, PACKED, PACKED, TRANSPOSED));
        const tensor *b = near_extreme("b", b_type, SHAPE(k, n), ONE_OF(int, PACKED, TRANSPOSED));
        const int64_t *sums = exact_sums(a, b);
        CHECK(sums[0] > INT32_MAX || sums[0] < INT32_MIN);

        const double sign = sums[0] < 0 ? -1 : 1;
        for (int type = 0; type < TYPE_COUNT; type++) {
            const bool is_narrow = all_types[type] == DNNB_F16 || dnnb_dtype_size(all_types[type]) == 1;
            check_into(t.stream, a, b, sums, all_types[type], is_narrow ? sign * 0x1p-25 : 1);
        }
        check_into(t.stream, a, b, sums, DNNB_S32, 0.25);
    }
}

/* Rows that are no whole words are read where they lie, up to the tensor's last byte, so the workspace holds only x. */
Test(int8, one_row_against_rows_of_any_length)
{
    for (trial t = trials(16); trial_next(&t);) {
        const int64_t k = 4 * random_int(1100, 1200) + t.seed % 4, n = t.seed < 4 ? 1 : random_int(20, 60);
        const tensor *x =
            tensor_fill_random(tensor_new("x", ONE_OF(dnnb_dtype, DNNB_S8, DNNB_U8), SHAPE(1, k), PACKED));
        const tensor *w =
            tensor_fill_random(tensor_new("w", ONE_OF(dnnb_dtype, DNNB_S8, DNNB_U8), SHAPE(k, n), TRANSPOSED));
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
        check_into(stream, x, w, exact_sums(x, w), DNNB_S32, 1);
        dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
        CHECK_OK(dnnb_stream_get_stats(stream, &stats));
        CHECK(stats.workspace_bytes < 4 * k || strstr(dnnb_stream_last_kernel(stream), "_s16:"));
    }
}

/* The longest sum that s32 holds whatever the bytes, and the next. Each byte is the largest of its type. */
Test(int8, sums_on_either_side_of_the_limit_of_s32)
{
    for (trial t = trials(8); trial_next(&t);) {
        const dnnb_dtype a_type = t.seed & 1 ? DNNB_U8 : DNNB_S8, b_type = t.seed & 2 ? DNNB_U8 : DNNB_S8;
        const double left = a_type == DNNB_S8 ? INT8_MIN : UINT8_MAX, right = b_type == DNNB_S8 ? INT8_MIN : UINT8_MAX;
        const int64_t k = (int64_t)(INT32_MAX / fabs(left * right)) + (t.seed & 4 ? 1 : 0);
        const tensor *a = tensor_fill(tensor_new("a", a_type, SHAPE(2, k), PACKED), left);
        const tensor *b = tensor_fill(tensor_new("b", b_type, SHAPE(k, 3), PACKED), right);
        check_into(stream_new(DNNB_ROUTE_OWN, 1), a, b, exact_sums(a, b), DNNB_F64, 1);
    }
}

/* 2^24 + 2^16 + 1 is just past a tie of bf16, and lands on it if it is first rounded to f32. */
Test(int8, a_sum_is_rounded_once)
{
    enum { M = 7, N = 40, WHOLE_TERMS = 1028 };
    for (trial t = each_route(); trial_next(&t);) {
        tensor *a = tensor_fill(tensor_new("a", DNNB_S8, SHAPE(M, WHOLE_TERMS + 1), PACKED), INT8_MIN);
        tensor *b = tensor_fill(tensor_new("b", DNNB_S8, SHAPE(WHOLE_TERMS + 1, N), PACKED), INT8_MIN);
        for (int64_t i = 0; i < M; i++)
            tensor_set(a, i * (WHOLE_TERMS + 1), 1);
        for (int64_t j = 0; j < N; j++)
            tensor_set(b, j, (double)(j % 3 - 1));
        const int64_t *sums = exact_sums(a, b);
        CHECK_EQ(sums[2], (1 << 24) + (1 << 16) + 1);
        check_into(t.stream, a, b, sums, DNNB_BF16, 1);
        check_into(t.stream, a, b, sums, DNNB_F32, 1);
    }
}
