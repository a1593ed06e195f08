/* What the functions of dnnb/weights.h refuse, and where packed weights may not go. */
#include "operations/weights.h"
#include "suite.h"

static dnnb_weights *made;

/* As CHECK_REFUSED, for a call that is given &made and must set it to NULL. */
#define CHECK_NOT_MADE(...) (made = (dnnb_weights *)&made, CHECK_REFUSED(__VA_ARGS__), CHECK(!made))
#define OPTIONS(...) (&(dnnb_weights_options){.size = sizeof(dnnb_weights_options), __VA_ARGS__})

static tensor *zeros(dnnb_dtype type, tensor_shape shape)
{
    return tensor_new("zeros", type, shape, PACKED);
}

static dnnb_input given(dnnb_dtype type, tensor_shape shape)
{
    return input_of(zeros(type, shape));
}

static dnnb_input given_with(dnnb_dtype type, tensor_shape shape, int64_t index, double value)
{
    tensor *t = tensor_new("t", type, shape, TRANSPOSED);
    tensor_set(t, index, value);
    return input_of(t);
}

static dnnb_status create(const dnnb_weights_options *options, dnnb_input w)
{
    return dnnb_weights_create(&made, NULL, options, w);
}

Test(weights_errors, options)
{
    const dnnb_input w = given(DNNB_F32, SHAPE(3, 40));
    CHECK_NOT_MADE(create(OPTIONS(.bits = 5), w), DNNB_BAD_ARGUMENT, "dnnb_weights_create", "bits is 5");
    CHECK_NOT_MADE(create(OPTIONS(.bits = 4, .group = 31), w), DNNB_BAD_ARGUMENT, "group is 31", "32");
    CHECK_NOT_MADE(create(OPTIONS(.bits = 8, .group = -32), w), DNNB_BAD_ARGUMENT, "group is -32");
    CHECK_NOT_MADE(create(OPTIONS(.group = 64), w), DNNB_BAD_ARGUMENT, "group is 64", "bits is 0");
    CHECK_NOT_MADE(create(OPTIONS(.asymmetric = 1), w), DNNB_BAD_ARGUMENT, "asymmetric is 1", "bits is 0");
    CHECK_NOT_MADE(create(OPTIONS(.bits = 4, .asymmetric = 2), w), DNNB_BAD_ARGUMENT, "asymmetric is 2");
    CHECK_NOT_MADE(create(OPTIONS(.bits = 4, .nibbles = 2), w), DNNB_BAD_ARGUMENT, "nibbles is 2");
    CHECK_NOT_MADE(create(OPTIONS(.reserved = 3), w), DNNB_BAD_ARGUMENT, "reserved is 3");
    CHECK_NOT_MADE(create(&(dnnb_weights_options){0}, w), DNNB_BAD_ARGUMENT, "DNNB_WEIGHTS_OPTIONS_INIT");
    CHECK_REFUSED(dnnb_weights_create(NULL, NULL, NULL, w), DNNB_BAD_ARGUMENT, "out is NULL");
    scratch_release();
}

Test(weights_errors, values)
{
    const dnnb_weights_options *quantize = OPTIONS(.bits = 4);
    CHECK_NOT_MADE(create(NULL, DNNB_NO_INPUT), DNNB_BAD_ARGUMENT, "w.desc is NULL");
    CHECK_NOT_MADE(create(NULL, given(DNNB_F64, SHAPE(3, 40))), DNNB_BAD_TYPE, "w is f64");
    CHECK_NOT_MADE(create(NULL, given(DNNB_F32, SHAPE(2, 3, 4))), DNNB_BAD_SHAPE, "[2, 3, 4]");
    CHECK_NOT_MADE(create(quantize, given_with(DNNB_F32, SHAPE(3, 1500), 4499, NAN)), DNNB_BAD_ARGUMENT, "w[2, 1499]",
                   "nan");
    CHECK_NOT_MADE(create(quantize, given_with(DNNB_F16, SHAPE(3, 40), 41, -INFINITY)), DNNB_BAD_ARGUMENT,
                   "w[1, 1] is -inf");
    const float one = 1;
    const dnnb_input huge = dnnb_in(desc_new(DNNB_F32, SHAPE(1 << 25, 1 << 24), INTS(0, 0)), &one);
    CHECK_NOT_MADE(create(quantize, huge), DNNB_TOO_LARGE, "[33554432, 16777216]");
    scratch_release();
}

/* For rows of 70 codes. */
static dnnb_status load(const dnnb_weights_options *options, dnnb_input codes, dnnb_input scales,
                        dnnb_input zero_points)
{
    return dnnb_weights_create_from_codes(&made, NULL, options, 70, codes, scales, zero_points);
}

Test(weights_errors, codes)
{
    const dnnb_weights_options *four = OPTIONS(.bits = 4, .group = 32), *eight = OPTIONS(.bits = 8, .group = 32);
    const dnnb_input codes = given(DNNB_U8, SHAPE(2, 35)), scales = given(DNNB_F32, SHAPE(2, 3)), none = DNNB_NO_INPUT;
    CHECK_NOT_MADE(load(NULL, codes, scales, none), DNNB_BAD_ARGUMENT, "dnnb_weights_create_from_codes", "bits is 0");
    CHECK_NOT_MADE(dnnb_weights_create_from_codes(&made, NULL, four, -7, codes, scales, none), DNNB_BAD_SHAPE, "-7");
    CHECK_NOT_MADE(dnnb_weights_create_from_codes(&made, NULL, four, INT64_MAX, codes, scales, none), DNNB_TOO_LARGE,
                   "9223372036854775807");
    CHECK_NOT_MADE(load(four, given(DNNB_U8, SHAPE(70)), scales, none), DNNB_BAD_SHAPE, "codes is [70]");
    CHECK_NOT_MADE(load(four, given(DNNB_U8, SHAPE(2, 36)), scales, none), DNNB_BAD_SHAPE, "[2, 36]", "[2, 35]",
                   "[2, 3, 16]");
    CHECK_NOT_MADE(load(eight, codes, scales, none), DNNB_BAD_SHAPE, "[2, 35]", "[2, 70]", "[2, 3, 32]");
    CHECK_NOT_MADE(load(four, given(DNNB_S8, SHAPE(2, 35)), scales, none), DNNB_BAD_TYPE, "codes is s8");
    CHECK_NOT_MADE(load(OPTIONS(.bits = 4, .group = 32, .nibbles = DNNB_NIBBLES_SPLIT), codes, scales, none),
                   DNNB_BAD_ARGUMENT, "[2, 35]", "DNNB_NIBBLES_SPLIT");
    CHECK_NOT_MADE(load(OPTIONS(.bits = 4, .group = 33, .nibbles = DNNB_NIBBLES_SPLIT), given(DNNB_U8, SHAPE(2, 3, 17)),
                        scales, none),
                   DNNB_BAD_ARGUMENT, "groups of 33");

    CHECK_NOT_MADE(load(four, codes, none, none), DNNB_BAD_ARGUMENT, "scales.desc is NULL");
    CHECK_NOT_MADE(load(four, codes, given(DNNB_F32, SHAPE(2, 2)), none), DNNB_BAD_SHAPE, "[2, 2]", "[2, 3]");
    CHECK_NOT_MADE(load(four, codes, given(DNNB_F64, SHAPE(2, 3)), none), DNNB_BAD_TYPE, "scales is f64");
    CHECK_NOT_MADE(load(four, codes, given_with(DNNB_BF16, SHAPE(2, 3), 5, INFINITY), none), DNNB_BAD_ARGUMENT,
                   "scales[1, 2] is inf");

    CHECK_NOT_MADE(load(four, codes, scales, given(DNNB_U8, SHAPE(2, 3))), DNNB_BAD_SHAPE, "zero_points", "[2, 2]");
    CHECK_NOT_MADE(load(four, codes, scales, given(DNNB_F16, SHAPE(2, 2))), DNNB_BAD_SHAPE, "zero_points", "[2, 3]");
    CHECK_NOT_MADE(load(four, codes, scales, given(DNNB_S8, SHAPE(2, 2))), DNNB_BAD_TYPE, "zero_points is s8");
    CHECK_NOT_MADE(load(eight, given(DNNB_S8, SHAPE(2, 70)), scales, scales), DNNB_BAD_TYPE, "zero_points is f32");
    CHECK_NOT_MADE(load(four, codes, scales, given_with(DNNB_F32, SHAPE(2, 3), 1, NAN)), DNNB_BAD_ARGUMENT,
                   "zero_points[0, 1]", "nan");
    scratch_release();
}

static dnnb_status borrow(dnnb_input codes, dnnb_input scales_and_offsets)
{
    return dnnb_weights_borrow_int4(&made, codes, scales_and_offsets);
}

Test(weights_errors, borrowing)
{
    const dnnb_input codes = given(DNNB_U8, SHAPE(2, 96, 16)), pairs = given(DNNB_BF16, SHAPE(3, 64, 2));
    CHECK_NOT_MADE(borrow(DNNB_NO_INPUT, pairs), DNNB_BAD_ARGUMENT, "dnnb_weights_borrow_int4", "codes.desc is NULL");
    CHECK_NOT_MADE(borrow(codes, dnnb_in(pairs.desc, NULL)), DNNB_BAD_ARGUMENT, "scales_and_offsets.data is NULL");
    CHECK_NOT_MADE(borrow(given(DNNB_U8, SHAPE(64, 48)), pairs), DNNB_BAD_SHAPE, "codes is [64, 48]");
    CHECK_NOT_MADE(borrow(given(DNNB_S8, SHAPE(2, 96, 16)), pairs), DNNB_BAD_TYPE, "codes is s8");
    CHECK_NOT_MADE(borrow(codes, given(DNNB_F64, SHAPE(3, 64, 2))), DNNB_BAD_TYPE, "scales_and_offsets is f64");
    CHECK_NOT_MADE(borrow(given(DNNB_U8, SHAPE(4, 96, 8)), pairs), DNNB_BAD_SHAPE, "[4, 96, 8]", "[3, 64, 2]");
    CHECK_NOT_MADE(borrow(codes, given(DNNB_F32, SHAPE(2, 64, 2))), DNNB_BAD_SHAPE, "[2, 64, 2]", "multiple of 32");
    CHECK_NOT_MADE(borrow(codes, given(DNNB_F32, SHAPE(3, 32, 2))), DNNB_BAD_SHAPE, "[3, 32, 2]");
    CHECK_NOT_MADE(borrow(codes, given(DNNB_F32, SHAPE(3, 64, 1))), DNNB_BAD_SHAPE, "[3, 64, 1]");
    CHECK_NOT_MADE(borrow(codes, given_with(DNNB_F32, SHAPE(3, 64, 2), 0, 0)), DNNB_BAD_LAYOUT, "[128, 1, 64]");
    scratch_release();
}

static const dnnb_weights *any_weights(weights_format format)
{
    return random_weights(format, SHAPE(32, 96), fill_with_noise)->packed;
}

static dnnb_output room(dnnb_dtype type, tensor_shape shape)
{
    return output_of(zeros(type, shape));
}

Test(weights_errors, reading_back)
{
    const dnnb_weights *kept = any_weights((weights_format){.type = DNNB_F16});
    const dnnb_weights *borrowed =
        any_weights((weights_format){.bits = 4, .group = 32, .type = DNNB_F32, .borrowed_width = 32});
    const dnnb_weights *own =
        any_weights((weights_format){.bits = 4, .group = 32, .type = DNNB_BF16, .zero_point_type = DNNB_F16});
    const dnnb_output codes = room(DNNB_U8, SHAPE(32, 48)), none = DNNB_NO_OUTPUT;
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, NULL, codes, none, none), DNNB_BAD_ARGUMENT, "weights is NULL");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, kept, codes, none, none), DNNB_BAD_ARGUMENT, "not quantized");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, borrowed, codes, none, none), DNNB_BAD_ARGUMENT, "borrowed");
    const dnnb_output wide = room(DNNB_U8, SHAPE(32, 96)), narrow = room(DNNB_U8, SHAPE(32, 2));
    const dnnb_output halves = room(DNNB_F16, SHAPE(32, 3)), few = room(DNNB_F32, SHAPE(32, 2));
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, wide, none, none), DNNB_BAD_SHAPE, "[32, 96]", "[32, 48]");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, few, none, none), DNNB_BAD_TYPE, "codes is f32");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, codes, halves, none), DNNB_BAD_TYPE, "f16", "bf16 or f32");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, codes, few, none), DNNB_BAD_SHAPE, "scales", "[32, 3]");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, codes, none, narrow), DNNB_BAD_TYPE, "u8", "f16 or f32");
    CHECK_REFUSED(dnnb_weights_get_codes(NULL, own, codes, none, few), DNNB_BAD_SHAPE, "zero_points", "[32, 3]");

    dnnb_weights_info info = {0};
    CHECK_REFUSED(dnnb_weights_get_info(own, &info), DNNB_BAD_ARGUMENT, "size is 0", "DNNB_WEIGHTS_INFO_INIT");
    CHECK_REFUSED(dnnb_weights_get_info(own, NULL), DNNB_BAD_ARGUMENT, "info is NULL");
    CHECK_REFUSED(dnnb_weights_get_info(NULL, &info), DNNB_BAD_ARGUMENT, "weights is NULL");
    CHECK(!dnnb_in_weights(NULL).desc);
    dnnb_weights_destroy(NULL);
    scratch_release();
}

Test(weights_errors, misuse_of_the_descriptor)
{
    const dnnb_input w = dnnb_in_weights(any_weights((weights_format){.bits = 8, .type = DNNB_F32}));
    const dnnb_input x = given(DNNB_F32, SHAPE(5, 96)), dy = given(DNNB_F32, SHAPE(5, 32));
    const dnnb_output dw = room(DNNB_F32, SHAPE(32, 96)), batch = room(DNNB_F32, SHAPE(2, 32, 96)),
                      none = DNNB_NO_OUTPUT;
    const dnnb_input labels = given(DNNB_S32, SHAPE(5)), absent = DNNB_NO_INPUT;
    CHECK_REFUSED(dnnb_linear_backward(NULL, NULL, x, w, absent, dy, none, dw, none), DNNB_BAD_ARGUMENT, "no gradient");
    CHECK_REFUSED(
        dnnb_linear_cross_entropy_backward(NULL, NULL, x, w, absent, labels, absent, absent, none, dw, none, none),
        DNNB_BAD_ARGUMENT, "no gradient");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, w, batch), DNNB_BAD_SHAPE, "[2, 32, 96]", "[32, 96]");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, dnnb_in(w.desc, x.data), dw), DNNB_BAD_ARGUMENT, "dnnb_in_weights");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, dnnb_in(dw.desc, dw.data), dnnb_out(w.desc, (void *)w.data)), DNNB_BAD_TYPE,
                  "y is packed weights");
    CHECK_NOT_MADE(create(NULL, w), DNNB_BAD_TYPE, "w is packed weights");
    dnnb_desc *desc = NULL;
    CHECK_REFUSED(dnnb_desc_create(&desc, DNNB_PACKED, 2, INTS(32, 96), NULL), DNNB_BAD_TYPE, "DNNB_PACKED");
    scratch_release();
}

static bool takes_packed_weights(const operation *op, int input)
{
    return strcmp(op->name, "dnnb_copy") == 0 ||
           (strncmp(op->name, "dnnb_linear", strlen("dnnb_linear")) == 0 && input == 1);
}

/* The weights are smaller than their descriptor would make a plain tensor, so a call that read them would run over. */
Test(weights_errors, no_other_input_takes_packed_weights)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(op->has_packed_weights ? 0 : 4); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            for (int i = 0; i < MAX_CALL_INPUTS; i++) {
                const tensor *plain = call.inputs[i];
                if (!plain || takes_packed_weights(op, i) || strcmp(plain->name, "case") == 0)
                    continue;
                test_call misused = call;
                misused.inputs[i] =
                    pack_as_they_are(NULL, zeros(DNNB_F16, plain->shape.rank == 2 ? plain->shape : SHAPE(2, 3)));
                note("input %d is packed", i);
                const dnnb_status status = call_run(&misused, t.stream);
                CHECK_THAT(status != DNNB_OK, "the call passed");
                CHECK_HAS(dnnb_last_error(), op->name, "packed");
            }
        }
}
