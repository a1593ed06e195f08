/* Copies of s64, and copies that truncate. */
#include "suite.h"

static const dnnb_copy_options truncating = {sizeof truncating, 1, 0, 1};

/* The harness handles elements as doubles, which cannot hold every s64. */
static int64_t s64_at(const tensor *t, int64_t index)
{
    int64_t value = 0;
    memcpy(&value, (const char *)t->data + t->offsets[index], sizeof value);
    return value;
}

static void set_s64(tensor *t, int64_t index, int64_t value)
{
    memcpy((char *)t->data + t->offsets[index], &value, sizeof value);
}

static const tensor *cast(const dnnb_copy_options *options, const tensor *x, dnnb_dtype type)
{
    const tensor *y = tensor_fill(tensor_new("y", type, x->shape, PACKED), 77);
    CHECK_OK(dnnb_copy(NULL, options, input_of(x), output_of(y)));
    return y;
}

/* Random bits include those of signalling NaNs, which a move through floating-point arithmetic would change. */
Test(casts, s64_keeps_every_bit_in_any_layout)
{
    for (trial t = trials(100); trial_next(&t);) {
        const tensor_shape shape = random_call_shape(t.seed % 16 ? SMALL_CALL : LARGE_CALL);
        tensor *x =
            tensor_new("x", DNNB_S64, one_in(2) ? shape : random_broadcast(shape), random_layout(INPUT_LAYOUTS));
        const tensor *y = tensor_new("y", DNNB_S64, shape, random_layout(OUTPUT_LAYOUTS));
        for (int64_t i = 0; i < x->count; i++) {
            const int64_t upper = random_int(INT32_MIN, INT32_MAX) * (INT64_C(1) << 32);
            set_s64(x, i,
                    one_in(8) ? ONE_OF(int64_t, INT64_MIN, INT64_MAX, -1, 0x7ff0000000000001)
                              : upper + random_int(0, UINT32_MAX));
        }
        CHECK_OK(dnnb_copy(t.stream, t.seed % 3 ? NULL : &truncating, input_of(x), output_of(y)));
        for (int64_t i = 0; i < y->count; i++)
            CHECK_EQ(s64_at(y, i), s64_at(x, shape_source(x->shape, shape, i)));
        check_gaps(y);
    }
}

Test(casts, s64_saturates_into_narrower_integers_and_takes_them_back)
{
    const int64_t values[] = {INT64_MIN, -(INT64_C(1) << 32), -5, (1 << 24) + 1, (INT64_C(1) << 53) + 1, INT64_MAX};
    tensor *x = tensor_new("x", DNNB_S64, SHAPE(COUNT(values)), PACKED);
    for (int i = 0; i < COUNT(values); i++)
        set_s64(x, i, values[i]);
    check_values(cast(NULL, x, DNNB_S8), 0, VALUES(-128, -128, -5, 127, 127, 127));
    check_values(cast(NULL, x, DNNB_U8), 0, VALUES(0, 0, 0, 255, 255, 255));
    check_values(cast(NULL, x, DNNB_F64), 0, VALUES(-0x1p63, -0x1p32, -5, 0x1p24 + 1, 0x1p53, 0x1p63));
    check_values(cast(NULL, x, DNNB_F16), 0, VALUES(-INFINITY, -INFINITY, -5, INFINITY, INFINITY, INFINITY));
    check_values(cast(NULL, cast(NULL, x, DNNB_S32), DNNB_S64), 0,
                 VALUES(INT32_MIN, INT32_MIN, -5, 0x1p24 + 1, INT32_MAX, INT32_MAX));
    scratch_release();
}

Test(casts, floats_saturate_into_s64_and_nan_is_zero)
{
    const int64_t largest_f32 = INT64_MAX - (INT64_C(1) << 39) + 1;
    const int64_t expected[] = {0, INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN, INT64_MIN, largest_f32};
    for (int i = 0; i < 4; i++) {
        const tensor *x = tensor_of("x", i % 2 ? DNNB_F64 : DNNB_F32, SHAPE(COUNT(expected)),
                                    VALUES(NAN, INFINITY, -INFINITY, 0x1p63, -0x1p63, -1e30, 0x1p63 - 0x1p39));
        const tensor *y = cast(i / 2 ? &truncating : NULL, x, DNNB_S64);
        for (int at = 0; at < COUNT(expected); at++)
            CHECK_EQ(s64_at(y, at), expected[at]);
    }
    scratch_release();
}

Test(casts, a_blend_of_s64_is_exact_up_to_53_bits_and_saturates)
{
    const dnnb_copy_options add = {sizeof add, 1, 1, 0};
    const tensor *x = tensor_of("x", DNNB_S64, SHAPE(2), VALUES(0x1p52 + 1, 0x1p62));
    const tensor *y = tensor_of("y", DNNB_S64, SHAPE(2), VALUES(2, 0x1p62));
    CHECK_OK(dnnb_copy(NULL, &add, input_of(x), output_of(y)));
    CHECK_EQ(s64_at(y, 0), (INT64_C(1) << 52) + 3);
    CHECK_EQ(s64_at(y, 1), INT64_MAX);
    scratch_release();
}

Test(casts, truncation_goes_towards_zero_between_every_two_types)
{
    const dnnb_dtype integers[] = {DNNB_S8, DNNB_U8, DNNB_S32, DNNB_S64};
    for (int from = 0; from < FLOAT_TYPE_COUNT; from++)
        for (int to = 0; to < COUNT(integers); to++) {
            const tensor *x = tensor_of("x", all_types[from], SHAPE(6), VALUES(0.75, 1.5, 2.5, -0.75, -1.75, NAN));
            const bool is_signed = integers[to] != DNNB_U8;
            check_values(cast(&truncating, x, integers[to]), 0, VALUES(0, 1, 2, 0, is_signed ? -1 : 0, 0));
            check_values(cast(NULL, x, integers[to]), 0, VALUES(1, 2, 2, is_signed ? -1 : 0, is_signed ? -2 : 0, 0));
        }
    const tensor *near_whole = tensor_of("x", DNNB_F64, SHAPE(3), VALUES(3 - 0x1p-40, 300.5, -INFINITY));
    check_values(cast(&truncating, near_whole, DNNB_S8), 0, VALUES(2, 127, -128));
    const dnnb_copy_options halving = {sizeof halving, 0.5, 0, 1};
    check_values(cast(&halving, tensor_of("x", DNNB_S32, SHAPE(2), VALUES(7, -3)), DNNB_S32), 0, VALUES(3, -1));
    scratch_release();
}

Test(casts, bad_truncation_and_sums_of_s64_are_refused)
{
    const tensor *floats = tensor_new("floats", DNNB_F32, SHAPE(3), PACKED),
                 *wide = tensor_new("wide", DNNB_S64, SHAPE(3), PACKED);
    const dnnb_input x = input_of(tensor_clone(floats));
    const dnnb_output y = output_of(tensor_new("y", DNNB_S32, SHAPE(3), PACKED));
    const dnnb_copy_options blending = {sizeof blending, 1, 1, 1}, unknown = {sizeof unknown, 1, 0, 2};
    CHECK_REFUSED(dnnb_copy(NULL, &unknown, x, y), DNNB_BAD_ARGUMENT, "truncates is 2");
    CHECK_REFUSED(dnnb_copy(NULL, &blending, x, y), DNNB_BAD_ARGUMENT, "truncates", "beta");
    CHECK_REFUSED(dnnb_copy(NULL, &truncating, x, output_of(floats)), DNNB_BAD_ARGUMENT, "truncates", "f32");
    CHECK_REFUSED(dnnb_sum(NULL, &truncating, x, y), DNNB_BAD_ARGUMENT, "truncates is 1");
    CHECK_REFUSED(dnnb_sum(NULL, NULL, input_of(wide), y), DNNB_BAD_TYPE, "x is s64");
    CHECK_REFUSED(dnnb_sum(NULL, NULL, x, output_of(wide)), DNNB_BAD_TYPE, "y is s64");
    scratch_release();
}
