/* The arithmetic of products, and the one rounding at the end. */
#include <float.h>

#include "operations/matmul.h"
#include "suite.h"

/* A product in which every element is the same sum, in shapes that reach the kernels for dots, vectors and tiles. */
typedef struct {
    dnnb_dtype a_type, b_type, c_type;
    double a[3], b[3];
    double alpha, beta, old, expected;
} sum_case;

static void check_sums(int count, const sum_case *cases)
{
    static const int64_t sizes[][2] = {{1, 1}, {1, 37}, {37, 1}, {35, 37}};
    for (trial t = each_route(); trial_next(&t);)
        for (int i = 0; i < count * COUNT(sizes); i++) {
            const sum_case *s = &cases[i / COUNT(sizes)];
            const int64_t m = sizes[i % COUNT(sizes)][0], n = sizes[i % COUNT(sizes)][1];
            notes_clear();
            note("case %d, route %d", i / COUNT(sizes), t.route);
            tensor *a = tensor_new("a", s->a_type, SHAPE(m, 3), PACKED),
                   *b = tensor_new("b", s->b_type, SHAPE(3, n), PACKED);
            for (int64_t j = 0; j < a->count; j++)
                tensor_set(a, j, s->a[j % 3]);
            for (int64_t j = 0; j < b->count; j++)
                tensor_set(b, j, s->b[j / n]);
            const tensor *c = tensor_fill(tensor_new("c", s->c_type, SHAPE(m, n), PACKED), s->old);
            dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
            options.alpha = s->alpha;
            options.beta = s->beta;
            CHECK_OK(dnnb_matmul_forward(t.stream, &options, input_of(a), input_of(b), output_of(c)));
            check_filled(c, 0, s->expected);
        }
}

Test(types, integer_products_into_s32_are_exact_and_wrap)
{
    const sum_case cases[] = {
        {DNNB_U8, DNNB_S8, DNNB_S32, {255, 255}, {127, 127}, 1, 0, 0, 64770},
        {DNNB_S8, DNNB_S8, DNNB_S32, {127, 127}, {127, 127}, 1, 0, 0, 32258},
        {DNNB_S8, DNNB_S8, DNNB_S32, {-128, -128}, {-128, -128}, 1, 0, 0, 32768},
        {DNNB_U8, DNNB_U8, DNNB_S32, {255, 255, 255}, {255, 255, 255}, 1, 0, 0, 195075},
        {DNNB_S8, DNNB_U8, DNNB_S32, {1}, {2}, 1, 1, 0x1p30 + 1, 0x1p30 + 3},
        {DNNB_S8, DNNB_S8, DNNB_S32, {1}, {1}, 1, 1, INT32_MAX, INT32_MIN},
        {DNNB_S32, DNNB_S32, DNNB_S32, {0x1p24, 1}, {1, 1}, 1, 0, 0, 0x1p24 + 1},
        {DNNB_S32, DNNB_S8, DNNB_S32, {INT32_MAX}, {2}, 1, 0, 0, -2},
        {DNNB_S32,
         DNNB_S32,
         DNNB_S32,
         {INT32_MAX, INT32_MAX, INT32_MAX},
         {INT32_MAX, INT32_MAX, INT32_MAX},
         1,
         0,
         0,
         3},
    };
    check_sums(COUNT(cases), cases);
}

Test(types, other_integer_products_are_summed_in_s64_and_scaled_in_f64)
{
    const sum_case cases[] = {
        {DNNB_S32, DNNB_S32, DNNB_F32, {INT32_MAX, 1, INT32_MAX}, {INT32_MAX, 1, -INT32_MAX}, 1, 0, 0, 1},
        {DNNB_S32, DNNB_S32, DNNB_F64, {0x1p30, 1}, {0x1p20, 1}, 1, 0, 0, 0x1p50 + 1},
        {DNNB_S32, DNNB_S8, DNNB_S32, {INT32_MAX}, {2}, 0.5, 0, 0, INT32_MAX},
        {DNNB_S32, DNNB_S8, DNNB_S32, {INT32_MAX}, {2}, -1, 0, 0, INT32_MIN},
        {DNNB_S8, DNNB_S8, DNNB_S32, {1}, {1}, 1, -1, 0x1p30 + 2, -0x1p30 - 1},
        {DNNB_S8, DNNB_S8, DNNB_S8, {100, 100}, {1, 1}, 1, 0, 0, 127},
        {DNNB_S8, DNNB_S8, DNNB_U8, {100, 100}, {-1, -1}, 1, 0, 0, 0},
        {DNNB_U8, DNNB_S8, DNNB_S8, {5}, {1}, 0.5, 0, 0, 2},
        {DNNB_U8, DNNB_S8, DNNB_S8, {5}, {1}, 0.5 + 0x1p-40, 0, 0, 3},
    };
    check_sums(COUNT(cases), cases);
}

Test(types, one_f64_tensor_makes_the_arithmetic_f64)
{
    const sum_case cases[] = {
        {DNNB_F64, DNNB_F16, DNNB_F32, {0x1p40, 1, -0x1p40}, {1, 1, 1}, 1, 0, 0, 1},
        {DNNB_S32, DNNB_F64, DNNB_S32, {0x1p30 + 1}, {1}, 1, 0, 0, 0x1p30 + 1},
        {DNNB_F32, DNNB_BF16, DNNB_F64, {1, 0x1p-40}, {1, 1}, 1, 0, 0, 1 + 0x1p-40},
        {DNNB_F64, DNNB_F64, DNNB_F16, {1, 0x1p-11, 0x1p-40}, {1, 1, 1}, 1, 0, 0, 1 + 0x1p-10},
        {DNNB_F64, DNNB_F64, DNNB_BF16, {1, 0x1p-8, 0x1p-40}, {1, 1, 1}, 1, 0, 0, 1 + 0x1p-7},
    };
    check_sums(COUNT(cases), cases);
}

Test(types, an_alpha_or_a_beta_outside_the_range_of_f32_is_not_narrowed)
{
    const sum_case cases[] = {
        {DNNB_F32, DNNB_F32, DNNB_F32, {0x1p60}, {0x3p60}, 0x1p-160, 0, 0, 0x3p-40},
        {DNNB_F32, DNNB_F32, DNNB_F32, {0x1p-50}, {0x3p-50}, 0x1p140, 0, 0, 0x3p40},
        {DNNB_BF16, DNNB_BF16, DNNB_BF16, {1, -1}, {1, 1}, 0x1p140, 0, 0, 0},
        {DNNB_F32, DNNB_F32, DNNB_F32, {1}, {1}, 1, 0x1p140, 0x1p-126, 0x1p14 + 1},
        {DNNB_F32, DNNB_F32, DNNB_F32, {1}, {1}, 0, 0x1p-160, 0x1p120, 0x1p-40},
    };
    check_sums(COUNT(cases), cases);
}

Test(types, narrow_types_are_summed_in_f32_and_rounded_once)
{
    const sum_case cases[] = {
        {DNNB_F16, DNNB_F16, DNNB_F16, {60000, 60000, -60000}, {2, 1, 2}, 1, 0, 0, 60000},
        {DNNB_F16, DNNB_F16, DNNB_F16, {60000, 60000}, {1, 1}, 1, 0, 0, INFINITY},
        {DNNB_F16, DNNB_F16, DNNB_F16, {1, 0x1p-11}, {1, 1}, 1, 1, 0x1p-12, 1 + 0x1p-10},
        {DNNB_F16, DNNB_F16, DNNB_F32, {0x1p-24}, {0x1p-24}, 1, 0, 0, 0x1p-48},
        {DNNB_BF16, DNNB_BF16, DNNB_BF16, {256, 1, 1}, {1, 1, 1}, 1, 0, 0, 258},
        {DNNB_F32, DNNB_F32, DNNB_F32, {0x1p-140}, {2}, 1, 0, 0, 0x1p-139},
        {DNNB_F32, DNNB_F32, DNNB_S32, {3e9}, {1}, 1, 0, 0, INT32_MAX},
        {DNNB_F32, DNNB_S8, DNNB_S32, {NAN}, {1}, 1, 0, 5, 0},
        {DNNB_F32, DNNB_F32, DNNB_U8, {2.5}, {1}, 1, 0, 0, 2},
    };
    check_sums(COUNT(cases), cases);
}

static void check_long_dot(dnnb_stream *stream, const tensor *a, const tensor *b, dnnb_dtype c_type, double expected)
{
    const tensor *c = tensor_new("c", c_type, SCALAR, PACKED);
    CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(a), input_of(b), output_of(c)));
    check_filled(c, 0, expected);
}

Test(types, long_sums_lose_nothing)
{
    for (trial t = each_route(); trial_next(&t);) {
        tensor *ones = tensor_fill(tensor_new("ones", DNNB_BF16, SHAPE(8192), PACKED), 1), *a = tensor_clone(ones);
        tensor_set(a, 0, 0x1p20);
        check_long_dot(t.stream, a, ones, DNNB_BF16, 1056768);
        check_long_dot(t.stream, a, ones, DNNB_F32, 1056767);

        const tensor *bytes = tensor_fill(tensor_new("bytes", DNNB_U8, SHAPE(70001), PACKED), 255);
        check_long_dot(t.stream, bytes, bytes, DNNB_F64, 70001.0 * 255 * 255);
        check_long_dot(t.stream, bytes, bytes, DNNB_S32, 70001.0 * 255 * 255 - 0x1p32);
    }
}

/* Sums that pass 2^24 and then 2^31, in tiles. */
Test(types, long_byte_products_stay_exact)
{
    for (trial t = each_route(); trial_next(&t);) {
        tensor *a = tensor_fill_uniform(tensor_new("a", DNNB_U8, SHAPE(9, 40001), PACKED), 240, 255);
        tensor *b = tensor_fill_uniform(tensor_new("b", DNNB_U8, SHAPE(40001, 17), PACKED), 240, 255);
        tensor *c = tensor_new("c", t.threads == 1 ? DNNB_F64 : DNNB_S32, SHAPE(9, 17), PACKED);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
        check_call(&call, t.stream);
    }
}

Test(types, every_triple_of_types_multiplies)
{
    for (trial t = trials(2 * TYPE_COUNT * TYPE_COUNT * TYPE_COUNT); trial_next(&t);) {
        const int64_t triple = t.seed / 2;
        tensor *a = random_input("a", all_types[triple % TYPE_COUNT], SHAPE(13, 21));
        tensor *b = random_input("b", all_types[triple / TYPE_COUNT % TYPE_COUNT], SHAPE(21, 19));
        tensor *c = random_output("c", all_types[triple / TYPE_COUNT / TYPE_COUNT % TYPE_COUNT], SHAPE(13, 19), 0);
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
        check_call(&call, t.stream);
    }
}

static void check_cast(const tensor *x, dnnb_dtype type, int layout)
{
    const tensor *y = tensor_new("y", type, x->shape, layout);
    CHECK_OK(dnnb_copy(NULL, NULL, input_of(x), output_of(y)));
    check_values(y, 0, (int)x->count, tensor_values(x));
}

Test(types, casts_round_once_saturate_and_take_nan_as_zero)
{
    const double edges[] = {0,
                            0.5,
                            1.5,
                            2.5,
                            0.5 + 0x1p-40,
                            126.5,
                            127.5,
                            128.5,
                            254.5,
                            255.5,
                            256,
                            65504,
                            65520 - 0x1p-30,
                            65520,
                            0x1p24 + 1,
                            0x1p24 + 0x1p16 + 1,
                            0x1p30 + 0x1p22 + 1,
                            0x1p31 - 128,
                            0x1p31 - 1,
                            0x1p31 - 0.5,
                            0x1p31,
                            0x1p32,
                            0x1p63,
                            0x1.ffp127 - 0x1p80,
                            FLT_MAX,
                            1e300,
                            INFINITY,
                            NAN,
                            0x1p-24,
                            0x1p-25,
                            0x1p-25 + 0x1p-60,
                            0x1.8p-24,
                            0x1p-14 - 0x1p-25,
                            1e-300};
    for (int from = 0; from < TYPE_COUNT; from++)
        for (int to = 0; to < TYPE_COUNT; to++)
            for (int layout = PACKED; layout <= SPREAD; layout += SPREAD) {
                notes_clear();
                tensor *x = tensor_new("x", all_types[from], SHAPE(2, COUNT(edges)), layout);
                for (int64_t i = 0; i < x->count; i++)
                    tensor_set(x, i, i % 2 ? -edges[i / 2] : edges[i / 2]);
                check_cast(x, all_types[to], layout);
            }
}

/* Every value of a half type widens exactly, and the points between neighbours round to the right one. */
static void check_half(dnnb_dtype half, double smallest)
{
    enum { PATTERNS = 1 << 16 };
    tensor *all = tensor_new("all", half, SHAPE(PATTERNS), PACKED);
    for (int i = 0; i < PATTERNS; i++) {
        ((uint16_t *)all->data)[i] = (uint16_t)i;
        if (fabs(tensor_get(all, i)) < smallest)
            tensor_set(all, i, 0);
    }
    for (int to = 0; to < TYPE_COUNT; to++)
        check_cast(all, all_types[to], PACKED);

    for (int wide = 0; wide < 2; wide++)
        for (int side = -1; side <= 1; side++) {
            tensor *x = tensor_new("x", wide ? DNNB_F64 : DNNB_F32, SHAPE(PATTERNS - 1), PACKED);
            for (int i = 0; i < PATTERNS - 1; i++) {
                const double middle = (tensor_get(all, i) + tensor_get(all, i + 1)) / 2;
                tensor_set(x, i, fabs(middle) < smallest ? 0 : middle * (1 + side * (wide ? 0x1p-52 : 0x1p-23)));
            }
            check_cast(x, half, PACKED);
        }
}

Test(types, every_f16_and_every_tie)
{
    check_half(DNNB_F16, 0);
}

Test(types, every_normal_bf16_and_every_tie)
{
    check_half(DNNB_BF16, FLT_MIN);
}

Test(types, no_nan_payload_rounds_to_a_number)
{
    const uint32_t patterns[] = {0x7f800001, 0x7fffffff, 0xffffffff, 0xff800001, 0x7f808000};
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(COUNT(patterns)), PACKED);
    memcpy(x->data, patterns, sizeof patterns);
    for (int to = 0; to < TYPE_COUNT; to++)
        check_cast(x, all_types[to], PACKED);
}
