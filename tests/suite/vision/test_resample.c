#include "operations/resample.h"
#include "suite.h"
#include "suite/any_team.h"

Test(resample, calls_match_the_reference)
{
    check_operation("dnnb_resample_forward", SMALL_CALL, 400);
    check_operation("dnnb_resample_forward", LARGE_CALL, 24);
    check_operation("dnnb_resample_backward", SMALL_CALL, 400);
    check_operation("dnnb_resample_backward", LARGE_CALL, 24);
}

Test(resample, gradients_are_the_same_on_any_team)
{
    check_same_on_any_team("dnnb_resample_backward", 8);
}

static dnnb_resample_options options_of(int32_t mode, int32_t align_corners, double scale)
{
    return (dnnb_resample_options){sizeof(dnnb_resample_options), 0, 0, {scale, 0, 0}, mode, align_corners};
}

/* Resamples the line 0, 1, 2... so that each output is its own position. */
static void check_positions(dnnb_resample_options options, int64_t size, int count, const double *positions)
{
    const tensor *x = tensor_fill_counting(tensor_new("x", DNNB_F32, SHAPE(1, 1, size), PACKED), 0);
    const tensor *y = tensor_fill(tensor_new("y", DNNB_F32, SHAPE(1, 1, count), PACKED), NAN);
    CHECK_OK(dnnb_resample_forward(NULL, &options, input_of(x), output_of(y)));
    check_values(y, 0, count, positions);
    scratch_release();
}

Test(resample, each_mode_has_its_own_positions)
{
    check_positions(options_of(DNNB_RESAMPLE_NEAREST, 0, 0), 5, VALUES(0, 1, 3));
    check_positions(options_of(DNNB_RESAMPLE_NEAREST_EXACT, 0, 0), 5, VALUES(0, 2, 4));
    check_positions(options_of(DNNB_RESAMPLE_NEAREST, 1, 0), 3, VALUES(0, 0, 1, 1, 2));
    check_positions(options_of(DNNB_RESAMPLE_NEAREST_EXACT, 1, 0), 3, VALUES(0, 1, 1, 2, 2));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 0, 0), 2, VALUES(0, 0.25, 0.75, 1));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 1, 0), 3, VALUES(0, 0.5, 1, 1.5, 2));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 0, 0), 4, VALUES(1.5));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 1, 0), 4, VALUES(0));
}

Test(resample, the_nearest_keeps_the_sign_of_a_zero)
{
    const dnnb_resample_options options = options_of(DNNB_RESAMPLE_NEAREST, 0, 0);
    const tensor *x = tensor_fill(tensor_new("x", DNNB_F32, SHAPE(1, 1, 64), PACKED), -0.0);
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 20), PACKED);
    CHECK_OK(dnnb_resample_forward(NULL, &options, input_of(x), output_of(y)));
    for (int64_t i = 0; i < y->count; i++)
        CHECK(signbit(tensor_get(y, i)));
    scratch_release();
}

Test(resample, a_given_scale_overrules_the_sizes)
{
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 0, 0.5), 5, VALUES(0.5, 2.5));
    check_positions(options_of(DNNB_RESAMPLE_NEAREST, 0, 2), 4, VALUES(0, 0, 1, 1));
    check_positions(options_of(DNNB_RESAMPLE_NEAREST, 0, 1e-300), 4, VALUES(0, 3, 3));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 0, 1e-300), 4, VALUES(3, 3, 3));
    check_positions(options_of(DNNB_RESAMPLE_LINEAR, 0, 1e300), 4, VALUES(0, 0, 0));
}

/* bf16 cannot count past 256. */
Test(resample, positions_are_not_in_the_tensors_type)
{
    enum { SIZE = 600, OUTPUT_SIZE = 1200 };
    const dnnb_resample_options options = options_of(DNNB_RESAMPLE_LINEAR, 0, 0);
    for (trial t = each_route(); trial_next(&t);) {
        tensor *x = tensor_new("x", DNNB_BF16, SHAPE(1, 1, SIZE), PACKED);
        for (int i = 0; i < SIZE; i++)
            tensor_set(x, i, i % 2);
        estimate *expected = SCRATCH(estimate, OUTPUT_SIZE);
        for (int p = 1; p < OUTPUT_SIZE; p++)
            expected[p].value = p % 4 < 2 ? 0.25 : 0.75;
        expected[OUTPUT_SIZE - 1].value = 1;
        const tensor *y = tensor_new("y", DNNB_BF16, SHAPE(1, 1, OUTPUT_SIZE), PACKED);
        CHECK_OK(dnnb_resample_forward(t.stream, &options, input_of(x), output_of(y)));
        check_tensor(y, expected);
    }
}

/* Both passes in f32. Each input has so many values that are NaN or infinite. kernel may be NULL. */
static void check_passes(dnnb_stream *stream, dnnb_resample_options options, tensor_shape x_shape, tensor_shape y_shape,
                         int layout, int specials, const char *kernel)
{
    for (int is_forward = 0; is_forward <= 1; is_forward++) {
        tensor *input =
            tensor_fill_uniform(tensor_new("input", DNNB_F32, is_forward ? x_shape : y_shape, layout), -1, 1);
        tensor *output = tensor_fill(tensor_new("output", DNNB_F32, is_forward ? y_shape : x_shape, layout), -77);
        for (int i = 0; i < specials; i++)
            tensor_set(input, random_int(0, input->count - 1), i % 2 ? INFINITY : NAN);
        const test_call call =
            call_ready((is_forward ? resample_forward_call : resample_backward_call)(options, input, output));
        check_call(&call, stream);
        CHECK(!kernel || ran_kernel(stream, kernel));
    }
}

/* Each of the three modes, with and without align_corners. */
static dnnb_resample_options options_in_turn(int64_t turn)
{
    return options_of((int32_t)(turn % 3), (int32_t)(turn / 3 % 2), 0);
}

Test(resample, the_layout_chooses_the_kernel)
{
    for (trial t = trials(6); trial_next(&t);) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, t.threads);
        const dnnb_resample_options options = options_in_turn(t.seed);
        check_passes(stream, options, SHAPE(2, 3, 5, 37), SHAPE(2, 3, 10, 74), PACKED, 0, "resample_lanes");
        check_passes(stream, options, SHAPE(2, 37, 3, 5), SHAPE(2, 37, 6, 10), CHANNELS_INNERMOST, 0,
                     "resample_channels");
    }
}

Test(resample, images_of_one_to_three_channels_last_grow_and_shrink)
{
    for (trial t = trials(18); trial_next(&t);) {
        const int64_t channels = t.seed / 6 % 3 + 1;
        const tensor_shape small = SHAPE(1, channels, 5, 23), large = SHAPE(1, channels, 10, random_int(46, 100));
        check_passes(t.stream, options_in_turn(t.seed), small, large, CHANNELS_INNERMOST, 0, NULL);
        check_passes(t.stream, options_in_turn(t.seed), large, small, CHANNELS_INNERMOST, 0, NULL);
    }
}

Test(resample, a_batch_of_images_of_few_channels_repays_a_plan_for_its_lanes)
{
    for (trial t = trials(18); trial_next(&t);) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, t.threads);
        const int64_t channels = t.seed / 6 % 3 + 1;
        const tensor_shape small = SHAPE(8, channels, 5, 23), large = SHAPE(8, channels, 10, random_int(46, 50));
        check_passes(stream, options_in_turn(t.seed), small, large, CHANNELS_INNERMOST, 0, "resample_lanes");
        check_passes(stream, options_in_turn(t.seed), large, small, CHANNELS_INNERMOST, 0, "resample_lanes");
    }
}

Test(resample, a_single_line_does_not_repay_a_plan_for_its_lanes)
{
    for (trial t = trials(18); trial_next(&t);) {
        const int64_t channels = ONE_OF(int, 1, 3, 16);
        check_passes(stream_new(DNNB_ROUTE_OWN, t.threads), options_in_turn(t.seed), SHAPE(1, channels, 230),
                     SHAPE(1, channels, random_int(100, 700)), CHANNELS_INNERMOST, 0, "resample_channels");
    }
}

/* At this length a position in f32 is off by a thousandth, and its numerator overflows 32 bits. */
Test(resample, long_lines_and_extreme_ratios_keep_exact_positions)
{
    const int64_t sizes[][2] = {{3, 9001}, {9001, 3}, {1, 5000}, {5000, 1}};
    for (trial t = trials(6); trial_next(&t);) {
        const dnnb_resample_options options = options_in_turn(t.seed);
        for (int i = 0; i < COUNT(sizes); i++)
            check_passes(t.stream, options, SHAPE(1, 1, sizes[i][0]), SHAPE(1, 1, sizes[i][1]), PACKED, 0, NULL);
        check_passes(t.stream, options, SHAPE(1, 1, 2, 300), SHAPE(1, 1, 300, 2), PACKED, 0, NULL);
        if (!options.align_corners)
            check_passes(t.stream, options, SHAPE(1, 1, 33001), SHAPE(1, 1, 35003), PACKED, 0, NULL);
    }
}

/* At equal sizes, at three times the size and at the edges, outputs lie exactly on inputs. */
Test(resample, a_special_value_reaches_only_where_it_has_weight)
{
    for (trial t = trials(48); trial_next(&t);) {
        const bool is_last = one_in(2);
        const int64_t channels = is_last ? ONE_OF(int64_t, 3, 33) : 2;
        const int64_t height = ONE_OF(int64_t, 1, 3, 5, 9), width = ONE_OF(int64_t, 3, 9, 17, 18, 27);
        check_passes(t.stream, options_in_turn(t.seed), SHAPE(1, channels, 3, 9), SHAPE(1, channels, height, width),
                     is_last ? CHANNELS_INNERMOST : PACKED, 6, NULL);
    }
}

/* In bf16 a running sum would stop at 256. */
Test(resample, a_gradient_is_summed_before_it_is_rounded)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *dy = tensor_fill(tensor_new("dy", DNNB_BF16, SHAPE(1, 1, 512, 4), PACKED), 1);
        const tensor *dx = tensor_new("dx", DNNB_BF16, SHAPE(1, 1, 1, 2), PACKED);
        CHECK_OK(dnnb_resample_backward(t.stream, NULL, input_of(dy), output_of(dx)));
        check_filled(dx, 0, 1024);
    }
}

typedef struct {
    dnnb_resample_options options;
    tensor *x, *y;
} resampling;

static void forward_again(const void *context)
{
    const resampling *r = context;
    CHECK_OK(dnnb_resample_forward(NULL, &r->options, input_of(r->x), output_of(r->y)));
}

Test(resample, gradients_match_finite_differences)
{
    for (trial t = trials(18); trial_next(&t);) {
        tensor_shape x = SHAPE(1, 2), y = x;
        for (int64_t d = 0; d <= t.seed / 6 % 3; d++) {
            x = shape_append(x, random_int(1, 4));
            y = shape_append(y, random_int(1, 6));
        }
        resampling r = {options_in_turn(t.seed), tensor_fill_uniform(tensor_new("x", DNNB_F64, x, PACKED), -1, 1),
                        tensor_new("y", DNNB_F64, y, PACKED)};
        r.options.scale[0] = one_in(3) ? 1.3 : 0;
        const tensor *dy = tensor_fill_uniform(tensor_clone(r.y), -1, 1), *dx = tensor_clone(r.x);
        CHECK_OK(dnnb_resample_backward(t.stream, &r.options, input_of(dy), output_of(dx)));
        check_gradient(forward_again, &r, r.x, r.y, dy, dx);
    }
}

static void check_both_refuse(dnnb_resample_options options, const tensor *x, const tensor *y, dnnb_status status,
                              const char *word)
{
    CHECK_REFUSED(dnnb_resample_forward(NULL, &options, input_of(x), output_of(y)), status, "dnnb_resample_forward",
                  word);
    CHECK_REFUSED(dnnb_resample_backward(NULL, &options, input_of(y), output_of(x)), status, "dnnb_resample_backward",
                  word);
}

static tensor *noise(tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new("noise", DNNB_F32, shape, PACKED), -1, 1);
}

Test(resample, bad_options_shapes_types_and_overlaps_are_refused)
{
    const dnnb_resample_options plain = DNNB_RESAMPLE_OPTIONS_INIT;
    const tensor *x = noise(SHAPE(1, 2, 3)), *y = noise(SHAPE(1, 2, 6));
    check_both_refuse(options_of(3, 0, 0), x, y, DNNB_BAD_ARGUMENT, "mode");
    const double scales[] = {-1, NAN, INFINITY};
    for (int i = 0; i < COUNT(scales); i++)
        check_both_refuse(options_of(DNNB_RESAMPLE_LINEAR, 0, scales[i]), x, y, DNNB_BAD_ARGUMENT, "scale");
    const tensor_shape shapes[][2] = {
        {SHAPE(1, 2, 3), SHAPE(1, 3, 6)},    {SHAPE(1, 2, 3), SHAPE(2, 2, 6)},
        {SHAPE(1, 2, 3), SHAPE(1, 2, 3, 1)}, {SHAPE(1, 2, 0), SHAPE(1, 2, 6)},
        {SHAPE(1, 2), SHAPE(1, 2)},          {SHAPE(1, 1, 1, 1, 1, 2), SHAPE(1, 1, 1, 1, 1, 2)}};
    for (int i = 0; i < COUNT(shapes); i++)
        check_both_refuse(plain, noise(shapes[i][0]), noise(shapes[i][1]), DNNB_BAD_SHAPE, "[");
    check_both_refuse(plain, x, tensor_new("y", DNNB_U8, y->shape, PACKED), DNNB_BAD_TYPE, "u8");
    check_both_refuse(plain, x, x, DNNB_BAD_LAYOUT, "overlaps");
    scratch_release();
}
