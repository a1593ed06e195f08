#include "operations/local_response_norm.h"
#include "suite.h"

Test(local_response_norm, calls_match_the_reference)
{
    check_operation("dnnb_local_response_norm_forward", SMALL_CALL, 300);
    check_operation("dnnb_local_response_norm_forward", LARGE_CALL, 16);
    check_operation("dnnb_local_response_norm_backward", SMALL_CALL, 300);
    check_operation("dnnb_local_response_norm_backward", LARGE_CALL, 16);
}

/* The base is the bias plus the plain sum of squares. */
static dnnb_local_response_norm_options options_of(int64_t window, int32_t extra_after, double exponent, double bias)
{
    return (dnnb_local_response_norm_options){
        sizeof(dnnb_local_response_norm_options), 0, 0, (double)window, exponent, bias, window, extra_after, 0};
}

static void check_channels(dnnb_local_response_norm_options options, int count, const double *expected)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(1, 3, 1), VALUES(1, 2, 3)), *y = tensor_clone(x);
    CHECK_OK(dnnb_local_response_norm_forward(NULL, &options, input_of(x), output_of(y)));
    check_values(y, 16 * roundoff(DNNB_F32), count, expected);
    scratch_release();
}

Test(local_response_norm, an_even_window_leans_to_the_chosen_side)
{
    check_channels(options_of(2, 0, 1, 0), VALUES(1, 2.0 / 5, 3.0 / 13));
    check_channels(options_of(2, 1, 1, 0), VALUES(1.0 / 5, 2.0 / 13, 3.0 / 9));
    check_channels(options_of(3, 1, 1, 0), VALUES(1.0 / 5, 2.0 / 14, 3.0 / 13));
}

Test(local_response_norm, a_window_may_be_far_wider_than_the_channels)
{
    check_channels(options_of(INT64_C(1) << 40, 0, 1, 2), VALUES(1.0 / 16, 2.0 / 16, 3.0 / 16));
    check_channels(options_of(INT64_MAX, 1, 1, 2), VALUES(1.0 / 16, 2.0 / 16, 3.0 / 16));
}

/* Both passes, on an x that has this value in its fourth channel. */
static void check_with_outlier(const trial *t, dnnb_dtype type, double outlier)
{
    enum { CHANNELS = 37, PIXELS = 19 };
    const dnnb_local_response_norm_options options = options_of(random_int(2, 5), one_in(2), one_in(2) ? 0.75 : 0.6, 1);
    const int layout = one_in(2) ? CHANNELS_INNERMOST : PACKED;
    tensor *x = tensor_fill_uniform(tensor_new("x", type, SHAPE(1, CHANNELS, PIXELS), layout), -1, 1);
    tensor *dy = tensor_fill_uniform(tensor_clone(x), -1, 1);
    for (int pixel = 0; pixel < PIXELS; pixel += 2)
        tensor_set(x, 3 * PIXELS + pixel, outlier);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, t->threads);
    const test_call forward =
        call_ready(local_response_norm_forward_call(options, x, tensor_new("y", type, x->shape, layout)));
    check_call(&forward, t->stream);
    check_call(&forward, stream);
    CHECK(ran_kernel(stream, "local_response_norm"));
    const test_call backward =
        call_ready(local_response_norm_backward_call(options, x, dy, tensor_new("dx", type, x->shape, layout)));
    check_call(&backward, t->stream);
    check_call(&backward, stream);
    CHECK(ran_kernel(stream, "local_response_norm_backward"));
}

/* A running sum that subtracts what leaves the window would carry these on. The square of 30,000 overflows f16. */
Test(local_response_norm, an_outlier_reaches_only_the_windows_that_hold_it)
{
    for (trial t = trials(12); trial_next(&t);) {
        check_with_outlier(&t, DNNB_F32, 1e6);
        check_with_outlier(&t, DNNB_F16, 30000);
        check_with_outlier(&t, random_float_type(), NAN);
    }
}

static const tensor *gradient_of(dnnb_local_response_norm_options options, const tensor *x, const tensor *dy)
{
    const tensor *dx = tensor_clone(x);
    CHECK_OK(dnnb_local_response_norm_backward(NULL, &options, input_of(x), input_of(dy), output_of(dx)));
    return dx;
}

Test(local_response_norm, a_nan_in_dy_passes_through_a_zero)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(1, 3, 1), VALUES(1, 0, 1));
    const tensor *dx =
        gradient_of(options_of(3, 0, 0.75, 1), x, tensor_of("dy", DNNB_F32, x->shape, VALUES(1, NAN, 1)));
    for (int64_t i = 0; i < dx->count; i++)
        CHECK(isnan(tensor_get(dx, i)));
    scratch_release();
}

/* With a window of 1 and no bias, y is 1 / x. */
Test(local_response_norm, a_gradient_in_range_has_no_step_out_of_it)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(1, 1, 1), VALUES(0x1p-40));
    check_filled(gradient_of(options_of(1, 0, 1, 0), x, tensor_fill(tensor_clone(x), 1)), 0, -0x1p80);
    scratch_release();
}

typedef struct {
    dnnb_local_response_norm_options options;
    tensor *x, *y;
} normalisation;

static void forward_again(const void *context)
{
    const normalisation *n = context;
    CHECK_OK(dnnb_local_response_norm_forward(NULL, &n->options, input_of(n->x), output_of(n->y)));
}

Test(local_response_norm, gradients_match_finite_differences)
{
    for (trial t = trials(16); trial_next(&t);) {
        const normalisation n = {
            options_of(t.seed / 2 % 8 + 1, (int32_t)(t.seed % 2), ONE_OF(double, 0.5, 0.75, 1.3), 2),
            tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(2, 6, 2), PACKED), -1, 1),
            tensor_new("y", DNNB_F64, SHAPE(2, 6, 2), PACKED)};
        const tensor *dy = tensor_fill_uniform(tensor_clone(n.x), -1, 1), *dx = tensor_clone(n.x);
        CHECK_OK(dnnb_local_response_norm_backward(t.stream, &n.options, input_of(n.x), input_of(dy), output_of(dx)));
        check_gradient(forward_again, &n, n.x, n.y, dy, dx);
    }
}

static void check_both_refuse(dnnb_local_response_norm_options options, const tensor *x, const tensor *output,
                              dnnb_status status, const char *word)
{
    const tensor *dy = tensor_clone(x);
    CHECK_REFUSED(dnnb_local_response_norm_forward(NULL, &options, input_of(x), output_of(output)), status,
                  "dnnb_local_response_norm_forward", word);
    CHECK_REFUSED(dnnb_local_response_norm_backward(NULL, &options, input_of(x), input_of(dy), output_of(output)),
                  status, "dnnb_local_response_norm_backward", word);
}

Test(local_response_norm, bad_options_shapes_types_and_overlaps_are_refused)
{
    const dnnb_local_response_norm_options plain = DNNB_LOCAL_RESPONSE_NORM_OPTIONS_INIT;
    const tensor *x = tensor_fill(tensor_new("x", DNNB_F32, SHAPE(1, 3, 2), PACKED), 9), *y = tensor_clone(x);
    check_both_refuse(options_of(0, 0, 1, 1), x, y, DNNB_BAD_ARGUMENT, "window");
    check_both_refuse(options_of(3, 0, NAN, 1), x, y, DNNB_BAD_ARGUMENT, "exponent");
    const double bad[] = {-1, NAN, INFINITY};
    for (int i = 0; i < COUNT(bad); i++) {
        dnnb_local_response_norm_options options = plain;
        options.scale = bad[i];
        check_both_refuse(options, x, y, DNNB_BAD_ARGUMENT, "scale");
        check_both_refuse(options_of(3, 0, 1, bad[i]), x, y, DNNB_BAD_ARGUMENT, "bias");
    }
    const tensor *line = tensor_new("x", DNNB_F32, SHAPE(3), PACKED);
    check_both_refuse(plain, line, tensor_clone(line), DNNB_BAD_SHAPE, "[3]");
    check_both_refuse(plain, x, tensor_new("y", DNNB_F32, SHAPE(1, 2, 3), PACKED), DNNB_BAD_SHAPE, "[1, 2, 3]");
    check_both_refuse(plain, x, tensor_new("y", DNNB_S8, x->shape, PACKED), DNNB_BAD_TYPE, "s8");
    check_both_refuse(plain, x, x, DNNB_BAD_LAYOUT, "overlaps");
    scratch_release();
}
