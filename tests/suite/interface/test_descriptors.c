#include <stdio.h>

#include "suite.h"

static bool same_list(int count, const int64_t *a, const int64_t *b)
{
    return memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

Test(descriptors, the_version_matches_the_header)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", DNNB_VERSION_MAJOR, DNNB_VERSION_MINOR, DNNB_VERSION_PATCH);
    CHECK_EQ(dnnb_version(), DNNB_VERSION);
    CHECK(strcmp(dnnb_version_string(), text) == 0);
}

Test(descriptors, statuses_have_names)
{
    const char *names[] = {"DNNB_OK",         "DNNB_BAD_ARGUMENT",  "DNNB_BAD_SHAPE",   "DNNB_BAD_TYPE",
                           "DNNB_BAD_LAYOUT", "DNNB_TOO_LARGE",     "DNNB_UNSUPPORTED", "DNNB_NO_DEVICE",
                           "DNNB_NO_MEMORY",  "DNNB_BACKEND_FAILED"};
    for (int i = 0; i < COUNT(names); i++)
        CHECK(strcmp(dnnb_status_name((dnnb_status)i), names[i]) == 0);
    CHECK(dnnb_status_name((dnnb_status)-1) && dnnb_status_name((dnnb_status)COUNT(names)));
}

Test(descriptors, a_callers_message_stays_text_and_can_be_wrapped)
{
    CHECK(strcmp(dnnb_last_error(), "") == 0);
    CHECK_STATUS(dnnb_set_last_error(DNNB_BAD_TYPE, "inner", "100%s %n"), DNNB_BAD_TYPE);
    CHECK_STATUS(dnnb_set_last_error(DNNB_BAD_SHAPE, "outer", dnnb_last_error()), DNNB_BAD_SHAPE);
    CHECK_OK(dnnb_stream_synchronize(NULL));
    CHECK(strcmp(dnnb_last_error(), "outer: inner: 100%s %n") == 0);
}

Test(descriptors, types_have_sizes_and_names)
{
    const char *names[] = {"unknown", "f32", "f16", "bf16", "f64", "s32", "s8", "u8", "s64", "packed", "unknown"};
    const size_t sizes[] = {0, 4, 2, 2, 8, 4, 1, 1, 8, 0, 0};
    for (int i = 0; i < COUNT(names); i++) {
        CHECK(strcmp(dnnb_dtype_name((dnnb_dtype)i), names[i]) == 0);
        CHECK_EQ(dnnb_dtype_size((dnnb_dtype)i), sizes[i]);
    }
    CHECK(DNNB_DTYPE_OF(1.0F) == DNNB_F32 && DNNB_DTYPE_OF(1.0) == DNNB_F64 && DNNB_DTYPE_OF((int32_t)1) == DNNB_S32);
    CHECK(DNNB_DTYPE_OF((int8_t)1) == DNNB_S8 && DNNB_DTYPE_OF((uint8_t)1) == DNNB_U8);
    CHECK(DNNB_DTYPE_OF((int64_t)1) == DNNB_S64);
}

Test(descriptors, strides_default_to_packed)
{
    int64_t strides[3];
    CHECK_OK(dnnb_packed_strides(3, INTS(2, 3, 4), strides));
    CHECK(same_list(3, strides, INTS(12, 4, 1)));
    CHECK(same_list(3, dnnb_desc_strides(desc_new(DNNB_F16, SHAPE(2, 3, 4), NULL)), strides));
}

Test(descriptors, getters_and_spans_match_the_elements)
{
    for (trial t = trials(300); trial_next(&t);) {
        const tensor *x = random_input("x", random_type(), random_shape((int)random_int(0, DNNB_MAX_RANK), 500));
        CHECK_EQ(dnnb_desc_type(x->desc), x->type);
        CHECK_EQ(dnnb_desc_rank(x->desc), x->shape.rank);
        CHECK_EQ(dnnb_desc_elements(x->desc), x->count);
        CHECK(same_list(x->shape.rank, dnnb_desc_dims(x->desc), x->shape.dims));
        CHECK(x->count == 0 || same_list(x->shape.rank, dnnb_desc_strides(x->desc), x->strides));
        int64_t low = 0, high = 0;
        for (int64_t i = 0; i < x->count; i++) {
            low = x->offsets[i] < low ? x->offsets[i] : low;
            high = x->offsets[i] > high ? x->offsets[i] : high;
        }
        CHECK_EQ(dnnb_desc_span(x->desc), x->count ? high - low + (int64_t)dnnb_dtype_size(x->type) : 0);
        CHECK_EQ(dnnb_desc_span_offset(x->desc), -low);
    }
}

Test(descriptors, equal_means_the_same_places)
{
    const dnnb_desc *desc = desc_new(DNNB_F32, SHAPE(2, 1, 3), NULL);
    CHECK(dnnb_desc_equal(desc, desc_new(DNNB_F32, SHAPE(2, 1, 3), INTS(3, 99, 1))));
    CHECK(!dnnb_desc_equal(desc, desc_new(DNNB_F32, SHAPE(2, 1, 3), INTS(4, 3, 1))));
    CHECK(!dnnb_desc_equal(desc, desc_new(DNNB_S32, SHAPE(2, 1, 3), NULL)));
    CHECK(!dnnb_desc_equal(desc, desc_new(DNNB_F32, SHAPE(2, 3), NULL)));
    CHECK(!dnnb_desc_equal(desc, NULL));
}

Test(descriptors, a_clone_outlives_its_source)
{
    dnnb_desc *source = NULL, *clone = NULL;
    CHECK_OK(dnnb_desc_create(&source, DNNB_U8, 2, INTS(2, 3), INTS(-1, 2)));
    CHECK_OK(dnnb_desc_clone(&clone, source));
    CHECK_OK(dnnb_desc_set(source, DNNB_F64, 0, NULL, NULL));
    CHECK(dnnb_desc_equal(source, desc_new(DNNB_F64, SCALAR, NULL)));
    dnnb_desc_destroy(source);
    CHECK(dnnb_desc_equal(clone, desc_new(DNNB_U8, SHAPE(2, 3), INTS(-1, 2))));
    dnnb_desc_destroy(clone);
}

Test(descriptors, set_accepts_the_descriptors_own_arrays)
{
    dnnb_desc *desc = desc_new(DNNB_F32, SHAPE(2, 3, 4), INTS(1, 2, 6));
    CHECK_OK(dnnb_desc_set(desc, DNNB_F16, 2, dnnb_desc_dims(desc) + 1, dnnb_desc_strides(desc) + 1));
    CHECK(dnnb_desc_equal(desc, desc_new(DNNB_F16, SHAPE(3, 4), INTS(2, 6))));
}

Test(descriptors, null_is_harmless)
{
    dnnb_desc *desc = NULL;
    dnnb_desc_destroy(NULL);
    CHECK(!dnnb_desc_type(NULL) && !dnnb_desc_rank(NULL) && !dnnb_desc_dims(NULL) && !dnnb_desc_strides(NULL));
    CHECK(!dnnb_desc_elements(NULL) && !dnnb_desc_span(NULL) && !dnnb_desc_span_offset(NULL));
    CHECK_REFUSED(dnnb_desc_create(NULL, DNNB_F32, 0, NULL, NULL), DNNB_BAD_ARGUMENT, "dnnb_desc_create", "NULL");
    CHECK_REFUSED(dnnb_desc_set(NULL, DNNB_F32, 0, NULL, NULL), DNNB_BAD_ARGUMENT, "dnnb_desc_set", "NULL");
    CHECK_REFUSED(dnnb_desc_clone(&desc, NULL), DNNB_BAD_ARGUMENT, "dnnb_desc_clone", "NULL");
    CHECK_REFUSED(dnnb_packed_strides(1, INTS(2), NULL), DNNB_BAD_ARGUMENT, "dnnb_packed_strides", "NULL");
}

Test(descriptors, bad_descriptions_are_refused_and_change_nothing)
{
    const int64_t big = INT64_C(1) << 32;
    const struct {
        int type, rank;
        const int64_t *dims, *strides;
        dnnb_status status;
        const char *word;
    } cases[] = {
        {0, 1, INTS(2), NULL, DNNB_BAD_TYPE, "type"},
        {77, 1, INTS(2), NULL, DNNB_BAD_TYPE, "77"},
        {DNNB_F32, -1, INTS(2), NULL, DNNB_BAD_SHAPE, "-1"},
        {DNNB_F32, 13, INTS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), NULL, DNNB_BAD_SHAPE, "13"},
        {DNNB_F32, 2, NULL, NULL, DNNB_BAD_ARGUMENT, "dims"},
        {DNNB_F32, 2, INTS(2, -3), NULL, DNNB_BAD_SHAPE, "-3"},
        {DNNB_F32, 2, INTS(0, INT64_MIN), NULL, DNNB_BAD_SHAPE, "-9223372036854775808"},
        {DNNB_U8, 2, INTS(big, big), NULL, DNNB_TOO_LARGE, "4294967296"},
        {DNNB_U8, 2, INTS(big, big), INTS(0, 0), DNNB_TOO_LARGE, "4294967296"},
        {DNNB_F64, 1, INTS(INT64_MAX / 4), NULL, DNNB_TOO_LARGE, "2305843009213693951"},
        {DNNB_F32, 1, INTS(3), INTS(INT64_MAX), DNNB_TOO_LARGE, "9223372036854775807"},
        {DNNB_U8, 1, INTS(2), INTS(INT64_MIN), DNNB_TOO_LARGE, "-9223372036854775808"},
    };
    dnnb_desc *kept = desc_new(DNNB_S8, SHAPE(5), INTS(2));
    for (int i = 0; i < COUNT(cases); i++) {
        note("case %d", i);
        const dnnb_dtype type = (dnnb_dtype)cases[i].type;
        dnnb_desc *made = kept;
        CHECK_REFUSED(dnnb_desc_create(&made, type, cases[i].rank, cases[i].dims, cases[i].strides), cases[i].status,
                      "dnnb_desc_create: ", cases[i].word);
        CHECK(!made);
        CHECK_REFUSED(dnnb_desc_set(kept, type, cases[i].rank, cases[i].dims, cases[i].strides), cases[i].status,
                      "dnnb_desc_set: ", cases[i].word);
        CHECK(dnnb_desc_equal(kept, desc_new(DNNB_S8, SHAPE(5), INTS(2))));

        dnnb_desc_storage storage;
        const dnnb_desc *invalid = dnnb_desc_init(&storage, type, cases[i].rank, cases[i].dims, cases[i].strides);
        CHECK_REFUSED(dnnb_desc_status(invalid), cases[i].status, "desc is invalid: ", cases[i].word);
        CHECK_REFUSED(dnnb_copy(NULL, NULL, dnnb_in(invalid, &big), DNNB_OUT(&(float){0}, 1)), cases[i].status,
                      "dnnb_copy: x is invalid: ", cases[i].word);
    }
}

Test(descriptors, a_call_is_one_statement)
{
    const float a[] = {1, 2, 3, 4, 5, 6};
    const int8_t b[] = {1, 0, -1};
    double c[2] = {0};
    int rows = 2;
    CHECK_OK(dnnb_matmul_forward(NULL, NULL, DNNB_IN(a, rows++, 3), DNNB_IN(b, 3), DNNB_OUT(c, 2)));
    CHECK(c[0] == -2 && c[1] == -2 && rows == 3);
    CHECK(dnnb_desc_equal(DNNB_DESC(DNNB_BF16, 4, 1, 5), desc_new(DNNB_BF16, SHAPE(4, 1, 5), NULL)));
}

Test(descriptors, storage_is_a_plain_value)
{
    dnnb_desc_storage storage;
    dnnb_desc *desc = dnnb_desc_init(&storage, DNNB_U8, 2, INTS(2, 3), INTS(-1, 2));
    CHECK_OK(dnnb_desc_status(desc));
    const dnnb_desc_storage copy = storage;
    CHECK_OK(dnnb_desc_set(desc, DNNB_F64, 0, NULL, NULL));
    dnnb_desc_destroy(desc);
    CHECK(dnnb_desc_equal(desc, desc_new(DNNB_F64, SCALAR, NULL)));
    CHECK(dnnb_desc_equal((const dnnb_desc *)&copy, desc_new(DNNB_U8, SHAPE(2, 3), INTS(-1, 2))));
    CHECK(!dnnb_desc_init(NULL, DNNB_F32, 0, NULL, NULL));
}

Test(descriptors, storage_of_zeros_is_invalid_until_it_is_set)
{
    dnnb_desc_storage zeros = {{0}};
    dnnb_desc *desc = (dnnb_desc *)&zeros;
    float x = 1, y = 0;
    CHECK_REFUSED(dnnb_desc_status(desc), DNNB_BAD_ARGUMENT, "desc is invalid", "zeros");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, dnnb_in(desc, &x), DNNB_OUT(&y, 1)), DNNB_BAD_ARGUMENT, "x is invalid");
    CHECK_OK(dnnb_desc_set(desc, DNNB_F32, 0, NULL, NULL));
    CHECK_OK(dnnb_copy(NULL, NULL, dnnb_in(desc, &x), DNNB_OUT(&y, 1)));
    CHECK(y == 1);
}

Test(descriptors, an_invalid_one_is_never_taken_for_a_scalar_or_an_absent_tensor)
{
    dnnb_desc *invalid = DNNB_DESC(DNNB_F32, 2, -3), *clone = NULL;
    const dnnb_desc *good = DNNB_DESC(DNNB_F32, 1, 1, 2);
    int rank = 0;
    int64_t dims[DNNB_MAX_RANK];
    float x[2] = {0}, y = 0;
    CHECK_REFUSED(dnnb_linear_forward(NULL, NULL, DNNB_IN(x, 2), DNNB_IN(x, 1, 2), dnnb_in(invalid, NULL),
                                      DNNB_OUT(&y, 1), DNNB_NO_OUTPUT),
                  DNNB_BAD_SHAPE, "bias is invalid", "[2, -3]");
    CHECK_REFUSED(dnnb_binary_output_shape(NULL, good, invalid, &rank, dims), DNNB_BAD_SHAPE, "b is invalid");
    CHECK_REFUSED(dnnb_matmul_output_shape(NULL, invalid, good, &rank, dims), DNNB_BAD_SHAPE, "a is invalid");
    CHECK_REFUSED(dnnb_einsum_output_shape("ijk,->i", good, invalid, &rank, dims), DNNB_BAD_SHAPE, "b is invalid");
    CHECK_REFUSED(dnnb_convolution_output_shape(NULL, good, invalid, &rank, dims), DNNB_BAD_SHAPE, "w is invalid");
    CHECK_REFUSED(dnnb_desc_clone(&clone, invalid), DNNB_BAD_SHAPE, "-3");
    CHECK(!dnnb_desc_equal(invalid, DNNB_DESC(DNNB_F32, -1)));

    CHECK_OK(dnnb_desc_set(invalid, DNNB_F32, 3, INTS(1, 1, 2), NULL));
    CHECK(dnnb_desc_equal(invalid, good));
}
