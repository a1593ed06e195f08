/* What a direct sum promises: zeros and small integers stay exact, no value reaches a result whose formula lacks it,
   and equal windows give equal bits. */
#include "operations/convolution.h"
#include "suite.h"

static const int TEAMS[] = {1, 3, 7, 64};

static dnnb_convolution_options padded_by(int64_t padding, bool is_transposed)
{
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.transposed = is_transposed;
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++)
        options.padding_before[i] = options.padding_after[i] = padding;
    return options;
}

static int random_image_layout(void)
{
    return one_in(2) ? CHANNELS_INNERMOST : PACKED;
}

/* A layer that Winograd's method would take, with the same shapes whether it is transposed or not. Values change at
   the column EDGE, which is inside one of its tiles. */
enum { SAMPLES = 4, CHANNELS = 32, SIDE = 16, EDGE = 6 };

static backward_tensors new_layer(void)
{
    const int layout = random_image_layout();
    return (backward_tensors){.x = tensor_new("x", DNNB_F32, SHAPE(SAMPLES, CHANNELS, SIDE, SIDE), layout),
                              .w = tensor_new("w", DNNB_F32, SHAPE(CHANNELS, CHANNELS, 3, 3), layout),
                              .dy = tensor_new("dy", DNNB_F32, SHAPE(SAMPLES, CHANNELS, SIDE, SIDE), layout)};
}

static void fill_columns(tensor *t, int64_t first, double value)
{
    for (int64_t i = 0; i < t->count; i++)
        if (i % SIDE >= first)
            tensor_set(t, i, value);
}

/* The reference allows no error on whole numbers, and on others only one relative to the sum's own terms. */
static void check_every_pass(dnnb_route route, backward_tensors tensors)
{
    for (int is_transposed = 0; is_transposed <= 1; is_transposed++)
        for (int pass = 0; pass < PASSES; pass++) {
            const test_call call = pass_call(pass, padded_by(1, is_transposed), tensors);
            for (int team = 0; team < COUNT(TEAMS); team++)
                check_call(&call, stream_new(route, TEAMS[team]));
        }
}

Test(convolution, counts_and_zeros_are_exact)
{
    SKIP_IN_A_SHORT_RUN();
    for (trial t = each_route_once(); trial_next(&t);) {
        const backward_tensors tensors = new_layer();
        tensor_fill(tensors.w, 1);
        fill_columns(tensor_fill(tensors.x, 1), EDGE, 0);
        fill_columns(tensor_fill(tensors.dy, 1), EDGE, 0);
        check_every_pass(t.route, tensors);
    }
}

/* Or else the tests on it would show nothing. */
Test(convolution, winograds_method_would_take_the_layer_that_must_be_exact)
{
    dnnb_convolution_options options = padded_by(1, false);
    options.algorithm = DNNB_CONVOLUTION_WINOGRAD;
    for (trial t = trials(PASSES); trial_next(&t);) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
        const test_call call = pass_call((int)(t.seed % PASSES), options, new_layer());
        CHECK_OK(call_run(&call, stream));
        check_method(stream, "winograd");
    }
}

Test(convolution, a_fill_value_stays_out_of_its_neighbours)
{
    SKIP_IN_A_SHORT_RUN();
    for (trial t = each_route_once(); trial_next(&t);) {
        const backward_tensors tensors = new_layer();
        tensor_fill_uniform(tensors.w, -1, 1);
        fill_columns(tensor_fill_uniform(tensors.x, -1, 1), EDGE + 1, -1e9);
        fill_columns(tensor_fill_uniform(tensors.dy, -1, 1), EDGE, 0);
        check_every_pass(t.route, tensors);
    }
}

/* The kernel is 0 in the column of taps that would read the next pixel of a row. */
static void check_causal(dnnb_stream *stream, int pass, bool is_transposed)
{
    const bool is_reversed = (pass == DATA) != is_transposed;
    const backward_tensors present = new_layer();
    tensor_fill_uniform(present.x, -1, 1);
    tensor_fill_uniform(present.dy, -1, 1);
    tensor_fill_uniform(present.w, -1, 1);
    for (int64_t i = is_reversed ? 0 : 2; i < present.w->count; i += 3)
        tensor_set(present.w, i, 0);
    const backward_tensors altered = {.x = tensor_clone(present.x), .w = present.w, .dy = tensor_clone(present.dy)};
    fill_columns(pass == DATA ? altered.dy : altered.x, EDGE, 1000);

    const test_call calls[] = {pass_call(pass, padded_by(1, is_transposed), present),
                               pass_call(pass, padded_by(1, is_transposed), altered)};
    for (int i = 0; i < COUNT(calls); i++) {
        CHECK_OK(call_run(&calls[i], stream));
        fill_columns(calls[i].outputs[0], EDGE, 0);
    }
    check_same_bits(calls[0].outputs[0], calls[1].outputs[0]);
}

Test(convolution, a_masked_kernel_does_not_leak_the_future)
{
    SKIP_IN_A_SHORT_RUN();
    for (trial t = each_route_once(); trial_next(&t);)
        for (int team = 0; team < COUNT(TEAMS); team++)
            for (int pass = FORWARD; pass <= DATA; pass++)
                check_causal(stream_new(t.route, TEAMS[team]), pass, one_in(2));
}

/* x has one value for each channel, so y must too. */
static void check_flat(dnnb_stream *stream, const dnnb_convolution_options *options, tensor_shape x_shape,
                       tensor_shape w_shape, int layout)
{
    tensor *x = tensor_new("x", DNNB_F32, x_shape, layout);
    const tensor *w = tensor_fill_uniform(tensor_new("w", DNNB_F32, w_shape, layout), -1, 1);
    const tensor *y = tensor_new("y", DNNB_F32, convolved_shape(options, x_shape, w_shape), layout);
    const int64_t x_pixels = shape_product(x_shape, 2, x_shape.rank),
                  y_pixels = shape_product(y->shape, 2, x_shape.rank);
    for (int64_t i = 0; i < x->count; i++)
        tensor_set(x, i, 1 / (double)(3 + i / x_pixels % x_shape.dims[1]));
    CHECK_OK(dnnb_convolution_forward(stream, options, input_of(x), input_of(w), DNNB_NO_INPUT, output_of(y),
                                      DNNB_NO_OUTPUT));
    for (int64_t i = 0; i < y->count; i++)
        CHECK_THAT(tensor_get(y, i) == tensor_get(y, i / y_pixels % y->shape.dims[1] * y_pixels),
                   "y[%" PRId64 "] differs from its channel's first pixel", i);
}

Test(convolution, a_flat_image_stays_flat)
{
    for (trial t = trials(60); trial_next(&t);) {
        const bool is_transposed = one_in(3);
        const int64_t taps = ONE_OF(int64_t, 1, 3, 3, 5), groups = ONE_OF(int64_t, 1, 1, 1, 2, 20);
        const int64_t in = random_log_int(1, 80 / groups), out = random_log_int(1, 80 / groups);
        dnnb_convolution_options options = padded_by(is_transposed ? taps - 1 : 0, is_transposed);
        options.groups = groups;
        check_flat(stream_new(t.route, TEAMS[t.seed % COUNT(TEAMS)]), &options,
                   SHAPE(random_int(1, 3), groups * in, random_int(taps, 24), random_int(taps, 40)),
                   is_transposed ? SHAPE(groups * in, out, taps, taps) : SHAPE(groups * out, in, taps, taps),
                   random_image_layout());
    }
}

/* Few pixels with long sums, which a team splits into as many parts as the size of each slab's product repays. */
Test(convolution, a_flat_batch_stays_flat_in_a_short_last_slab)
{
    dnnb_convolution_options options = padded_by(0, false);
    options.stride[0] = 2;
    for (trial t = trials(6); trial_next(&t);) {
        const int64_t length = 101 + 80 * (t.seed % 6);
        check_flat(stream_new(DNNB_ROUTE_OWN, 3), &options, SHAPE(5, 512, length), SHAPE(3, 512, 3), PACKED);
    }
}

static tensor *noise_with_specials(const char *name, dnnb_dtype type, tensor_shape shape, bool has_specials)
{
    tensor *t = tensor_fill_uniform(tensor_new(name, type, shape, random_image_layout()), -1, 1);
    if (has_specials) { /* in the corners, which meet the most padding */
        tensor_set(t, 0, ONE_OF(double, INFINITY, -INFINITY, NAN));
        tensor_set(t, t->count - 1, INFINITY);
    }
    return t;
}

static void check_specials(dnnb_stream *stream, dnnb_convolution_options options, dnnb_dtype type, tensor_shape x,
                           tensor_shape w)
{
    const int64_t special = random_int(0, 2);
    const backward_tensors tensors = {
        .x = noise_with_specials("x", type, x, special == 0),
        .w = noise_with_specials("w", type, w, special == 1),
        .dy = noise_with_specials("dy", type, convolved_shape(&options, x, w), special == 2)};
    for (int pass = 0; pass < PASSES; pass++) {
        const test_call call = pass_call(pass, options, tensors);
        check_call(&call, stream);
    }
}

/* Sizes vary so that the result is sometimes far smaller than the factor, and is searched in its place. */
Test(convolution, infinity_and_nan_are_never_multiplied_with_padding)
{
    for (trial t = trials(150); trial_next(&t);) {
        const int64_t taps = ONE_OF(int64_t, 1, 2, 3, 3, 5), groups = ONE_OF(int64_t, 1, 1, 1, 2, 8);
        const int64_t channels = groups * ONE_OF(int64_t, 1, 3, 16 / groups, 32 / groups);
        dnnb_convolution_options options = padded_by(random_int(0, taps), one_in(3));
        options.groups = groups;
        options.stride[0] = options.stride[1] = ONE_OF(int64_t, 1, 1, 2, 3);
        options.dilation[1] = random_int(1, 2);
        options.algorithm = one_in(3) ? DNNB_CONVOLUTION_WINOGRAD : DNNB_CONVOLUTION_AUTO;
        options.beta = options.beta_dx = options.beta_dw = ONE_OF(double, 0, 0, 1, 0.5);
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_BF16, DNNB_F64);
        const tensor_shape x = SHAPE(random_int(1, 2), channels, taps + 2, random_log_int(2 * taps + 1, 30));
        const tensor_shape w = SHAPE(channels, channels / groups, taps, taps);
        check_specials(t.stream, options, type, x, w);
    }
}

Test(convolution, infinity_stays_in_place_in_odd_sums_of_bf16)
{
    for (trial t = trials(40); trial_next(&t);) {
        dnnb_convolution_options options = padded_by(0, false);
        options.stride[1] = random_int(1, 3);
        const int64_t in = ONE_OF(int64_t, 1, 3, 8), out = ONE_OF(int64_t, 1, 16, 17), taps = random_int(1, 3);
        check_specials(stream_new(DNNB_ROUTE_ONEDNN, t.threads), options, DNNB_BF16, SHAPE(2, in, 4, random_int(5, 12)),
                       SHAPE(out, in, taps, taps));
    }
}

typedef struct {
    int64_t size, taps, stride, before, after;
} window_case;

/* One axis has this window, and the others have a single tap. */
static void check_window(dnnb_stream *stream, dnnb_dtype type, int layout, int axis, window_case of)
{
    dnnb_convolution_options options = padded_by(0, false);
    options.stride[axis] = of.stride;
    options.padding_before[axis] = of.before;
    options.padding_after[axis] = of.after;
    tensor_shape x = SHAPE(2, 16, 2, 2, 2), w = SHAPE(16, 16, 1, 1, 1);
    x.dims[2 + axis] = of.size;
    w.dims[2 + axis] = of.taps;
    const backward_tensors tensors = {
        .x = tensor_fill_whole(tensor_new("x", type, x, layout), 1, 3),
        .w = tensor_fill_whole(tensor_new("w", type, w, layout), 1, 3),
        .dy = tensor_fill_whole(tensor_new("dy", type, convolved_shape(&options, x, w), layout), 1, 3)};
    for (int pass = 0; pass < PASSES; pass++) {
        const test_call call = pass_call(pass, options, tensors);
        check_call(&call, stream);
    }
}

/* oneDNN's dw runs out of bounds on these. */
Test(convolution, a_stride_may_go_from_one_padding_straight_to_the_other)
{
    const window_case cases[] = {{4, 4, 2, 3, 3}, {7, 7, 2, 3, 3}, {6, 5, 3, 4, 4}};
    for (int i = 0; i < COUNT(cases); i++)
        check_window(stream_new(DNNB_ROUTE_ONEDNN, 1), DNNB_F32, PACKED, 0, cases[i]);
}

/* oneDNN's y runs out of bounds on these. */
Test(convolution, windows_may_leave_as_much_unread_as_they_have_padding)
{
    const window_case cases[] = {{10, 6, 4, 3, 0}, {8, 4, 4, 3, 0}, {21, 5, 8, 3, 3}};
    for (int i = 0; i < COUNT(cases); i++)
        check_window(stream_new(DNNB_ROUTE_ONEDNN, 1), DNNB_BF16, CHANNELS_INNERMOST, 2, cases[i]);
}

/* Few windows with much padding are where oneDNN's kernels have their special cases. */
Test(convolution, wide_windows_on_short_axes_are_right_on_onednn)
{
    for (trial t = trials(200); trial_next(&t);) {
        const int64_t taps = random_int(2, 8), stride = random_int(1, 6);
        const window_case of = {taps + random_int(0, stride), taps, stride, random_int(0, taps - 1),
                                random_int(0, taps - 1)};
        check_window(stream_new(DNNB_ROUTE_ONEDNN, t.threads), one_in(2) ? DNNB_F32 : DNNB_BF16, random_image_layout(),
                     (int)random_int(0, 2), of);
    }
}

static void check_strided_dw(dnnb_dtype type, tensor_shape x, tensor_shape w, int64_t dilation, int64_t padding)
{
    dnnb_convolution_options options = padded_by(padding, false);
    options.stride[0] = 2;
    options.dilation[0] = dilation;
    const backward_tensors tensors = {
        .x = tensor_fill_whole(tensor_new("x", type, x, PACKED), 1, 3),
        .w = tensor_fill_whole(tensor_new("w", type, w, PACKED), 1, 3),
        .dy = tensor_fill_whole(tensor_new("dy", type, convolved_shape(&options, x, w), PACKED), 1, 3)};
    const test_call call = pass_call(WEIGHTS, options, tensors);
    check_call(&call, stream_new(DNNB_ROUTE_ONEDNN, 1));
}

/* oneDNN's dw is wrong on these two. */
Test(convolution, a_strided_and_dilated_dw_is_right_with_much_padding)
{
    check_strided_dw(DNNB_F32, SHAPE(1, 16, 45), SHAPE(16, 16, 3), 8, 16);
}

Test(convolution, a_strided_first_layers_dw_is_right_with_much_padding)
{
    check_strided_dw(DNNB_BF16, SHAPE(1, 2, 19), SHAPE(16, 2, 18), 1, 17);
}

/* oneDNN's dw writes out of bounds on this. */
Test(convolution, a_strided_single_taps_dw_stays_with_dnnb)
{
    dnnb_convolution_options options = padded_by(0, false);
    options.stride[0] = options.stride[1] = 2;
    const backward_tensors tensors = {
        .x = tensor_fill_whole(tensor_new("x", DNNB_BF16, SHAPE(1, 8, 84, 84), CHANNELS_INNERMOST), -1, 1),
        .w = tensor_new("w", DNNB_BF16, SHAPE(33, 8, 1, 1), CHANNELS_INNERMOST),
        .dy = tensor_fill_whole(tensor_new("dy", DNNB_BF16, SHAPE(1, 33, 42, 42), CHANNELS_INNERMOST), -1, 1)};
    const test_call call = pass_call(WEIGHTS, options, tensors);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 2);
    check_call(&call, stream);
    CHECK(!ran_on_onednn(stream));
}

/* oneDNN 3.1 crashes on this. */
Test(convolution, dx_is_right_under_a_window_as_long_as_x)
{
    dnnb_convolution_options options = padded_by(33, false);
    options.padding_after[0] = 18;
    const tensor_shape x = SHAPE(1, 15, 41), w = SHAPE(16, 15, 40), y = convolved_shape(&options, x, w);
    const backward_tensors tensors = {.x = tensor_fill_whole(tensor_new("x", DNNB_F32, x, CHANNELS_INNERMOST), 1, 3),
                                      .w = tensor_fill_whole(tensor_new("w", DNNB_F32, w, CHANNELS_INNERMOST), 1, 3),
                                      .dy = tensor_fill_whole(tensor_new("dy", DNNB_F32, y, CHANNELS_INNERMOST), 1, 3)};
    const test_call call = pass_call(DATA, options, tensors);
    check_call(&call, stream_new(DNNB_ROUTE_ONEDNN, 7));
}

Test(convolution, a_call_with_f64_blends_in_f64_when_it_has_nothing_to_sum)
{
    tensor *dx = tensor_fill_counting(tensor_new("dx", DNNB_F32, SHAPE(1, 2, 50), PACKED), 1);
    const tensor *w = tensor_new("w", DNNB_F32, SHAPE(0, 2, 1), PACKED);
    const tensor *dy = tensor_new("dy", DNNB_F64, SHAPE(1, 0, 50), PACKED);
    dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
    options.beta_dx = 0.7;
    CHECK_OK(dnnb_convolution_backward(NULL, &options, dnnb_in(dx->desc, NULL), input_of(w), DNNB_NO_INPUT,
                                       input_of(dy), output_of(dx), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    for (int64_t i = 0; i < dx->count; i++)
        CHECK(tensor_get(dx, i) == (float)(0.7 * (double)(i + 1)));
}
