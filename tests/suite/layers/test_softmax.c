#include <float.h>

#include "operations/softmax.h"
#include "suite.h"

static const dnnb_softmax_options defaults = DNNB_SOFTMAX_OPTIONS_INIT;

/* For short rows whose values are of order 1: two exponentials, a sum and a division. */
static const double few_roundings = 16 * 0x1p-24;

static const tensor *softmax(dnnb_stream *stream, const dnnb_softmax_options *options, const tensor *x)
{
    const tensor *y = tensor_fill(tensor_new("y", x->type, x->shape, PACKED), 7);
    CHECK_OK(dnnb_softmax_forward(stream, options, input_of(x), output_of(y)));
    return y;
}

static const tensor *gradient(dnnb_stream *stream, const dnnb_softmax_options *options, const tensor *y,
                              const tensor *dy)
{
    const tensor *dx = tensor_fill(tensor_new("dx", y->type, y->shape, PACKED), NAN);
    CHECK_OK(dnnb_softmax_backward(stream, options, input_of(y), input_of(dy), output_of(dx)));
    return dx;
}

static const tensor *pair(double first, double second)
{
    return tensor_of("pair", DNNB_F32, SHAPE(2), VALUES(first, second));
}

Test(softmax, forward_small)
{
    check_operation("dnnb_softmax_forward", SMALL_CALL, 1200);
    check_operation("dnnb_logsoftmax_forward", SMALL_CALL, 600);
}

Test(softmax, forward_large)
{
    check_operation("dnnb_softmax_forward", LARGE_CALL, 40);
}

Test(softmax, backward_small)
{
    check_operation("dnnb_softmax_backward", SMALL_CALL, 1000);
    check_operation("dnnb_logsoftmax_backward", SMALL_CALL, 500);
}

Test(softmax, backward_large)
{
    check_operation("dnnb_softmax_backward", LARGE_CALL, 30);
}

Test(softmax, every_short_row_length_on_both_axes)
{
    for (trial t = trials(4 * 70); trial_next(&t);) {
        dnnb_softmax_options options = defaults;
        options.axis = (int32_t)(t.seed / 2 % 2);
        const tensor_shape shape = options.axis ? SHAPE(19, t.seed / 4 % 70 + 1) : SHAPE(t.seed / 4 % 70 + 1, 19);
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F32, shape, PACKED), -5, 5);
        tensor *y = tensor_new("y", DNNB_F32, shape, PACKED);
        const test_call forward = softmax_forward_call(options, x, y);
        check_call(&forward, t.stream);
        const test_call backward = softmax_backward_call(options, y, x, tensor_new("dx", DNNB_F32, shape, PACKED));
        check_call(&backward, t.stream);
    }
}

/* Few terms are staged, and more are used where they lie, in vectors that are partly empty. */
Test(softmax, a_middle_axis_before_a_short_one)
{
    const int teams[] = {1, 3, 64};
    dnnb_softmax_options options = defaults;
    options.axis = 1;
    for (int inner = 2; inner <= 17; inner++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, teams[inner % COUNT(teams)]);
        const tensor_shape shape = SHAPE(90, inner % 2 ? 3 : 70, inner);
        tensor *x = tensor_fill_uniform(tensor_new("x", inner % 4 ? DNNB_F32 : DNNB_BF16, shape, PACKED), -5, 5);
        tensor *y = tensor_clone(x);
        const test_call forward = softmax_forward_call(options, x, y);
        check_call(&forward, stream);
        CHECK(inner < 5 || ran_kernel(stream, "softmax_columns"));
        const test_call backward = softmax_backward_call(options, y, x, tensor_clone(x));
        check_call(&backward, stream);
        CHECK(inner < 5 || ran_kernel(stream, "softmax_backward_columns"));
        scratch_release();
    }
}

Test(softmax, modes_choose_the_row)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *x = tensor_new("x", DNNB_F32, SHAPE(2, 3, 1, 4), PACKED);
        dnnb_softmax_options options = defaults;
        check_filled(softmax(t.stream, NULL, x), few_roundings / 4, 1.0 / 4);
        options.mode = DNNB_SOFTMAX_INSTANCE;
        check_filled(softmax(t.stream, &options, x), few_roundings / 12, 1.0 / 12);
        options.mode = DNNB_SOFTMAX_CHANNEL;
        check_filled(softmax(t.stream, &options, x), few_roundings / 3, 1.0 / 3);
    }
}

Test(softmax, shorter_options_are_extended_with_zeros)
{
    dnnb_softmax_options options = defaults;
    options.size = offsetof(dnnb_softmax_options, axis);
    check_filled(softmax(NULL, &options, tensor_new("x", DNNB_F32, SHAPE(2, 8), PACKED)), few_roundings, 0.5);
}

Test(softmax, large_logits_lose_nothing)
{
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_softmax_options options = defaults;
        check_values(softmax(t.stream, &options, pair(FLT_MAX, -FLT_MAX)), 0, VALUES(1, 0));
        check_filled(softmax(t.stream, &options, pair(-FLT_MAX, -FLT_MAX)), few_roundings, 0.5);
        options.algorithm = DNNB_SOFTMAX_LOG;
        check_filled(softmax(t.stream, &options, pair(1e8, 1e8)), few_roundings, -log(2));
        options.scale = 4;
        check_filled(softmax(t.stream, &options, pair(FLT_MAX, FLT_MAX)), few_roundings, -log(2));
    }
}

Test(softmax, masks_give_exact_zeros)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *half = pair(0, -INFINITY), *whole = pair(-INFINITY, -INFINITY), *dy = pair(1, 2);
        dnnb_softmax_options options = defaults;
        check_values(softmax(t.stream, &options, half), 0, VALUES(1, 0));
        check_filled(softmax(t.stream, &options, whole), 0, NAN);
        options.zero_masked_rows = 1;
        check_filled(softmax(t.stream, &options, whole), 0, 0);
        check_filled(gradient(t.stream, &options, pair(0, 0), dy), 0, 0);
        check_filled(softmax(t.stream, &options, pair(NAN, -INFINITY)), 0, NAN);
        options.algorithm = DNNB_SOFTMAX_LOG;
        check_values(softmax(t.stream, &options, half), few_roundings, VALUES(0, -INFINITY));
        check_filled(softmax(t.stream, &options, whole), 0, -INFINITY);
        check_filled(gradient(t.stream, &options, whole, dy), 0, 0);
    }
}

Test(softmax, nan_or_infinity_anywhere_spoils_its_row_alone)
{
    enum { SIDE = 35 };
    for (trial t = trials(8 * SIDE); trial_next(&t);) {
        dnnb_softmax_options options = defaults;
        options.axis = (int32_t)(t.seed / 2 % 2);
        options.algorithm = one_in(2) ? DNNB_SOFTMAX_LOG : DNNB_SOFTMAX_ACCURATE;
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F32, SHAPE(SIDE, SIDE), PACKED), -3, 3);
        tensor_set(x, t.seed / 8 % SIDE * (SIDE + 1), t.seed / 4 % 2 ? NAN : INFINITY);
        const test_call call = softmax_forward_call(options, x, one_in(2) ? x : tensor_clone(x));
        check_call(&call, t.stream);
    }
}

Test(softmax, each_tensor_has_its_own_layout)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2, 2), VALUES(0, log(3), 0, 0));
        const tensor *y = tensor_strided("y", DNNB_F32, x->shape, INTS(1, 2)), *dx = tensor_clone(y);
        CHECK_OK(dnnb_softmax_forward(t.stream, NULL, input_of(x), output_of(y)));
        check_values(y, few_roundings, VALUES(0.25, 0.75, 0.5, 0.5));
        CHECK_OK(dnnb_softmax_backward(t.stream, NULL, input_of(softmax(t.stream, NULL, x)),
                                       input_of(tensor_of("dy", DNNB_F32, x->shape, VALUES(1, 0, 1, 0))),
                                       output_of(dx)));
        check_values(dx, few_roundings, VALUES(0.1875, -0.1875, 0.25, -0.25));
    }
}

Test(softmax, backward_of_known_rows)
{
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_softmax_options options = defaults;
        check_values(gradient(t.stream, NULL, pair(0.25, 0.75), pair(1, 0)), 0, VALUES(0.1875, -0.1875));
        check_filled(gradient(t.stream, NULL, pair(1, 0), pair(1, NAN)), 0, NAN);
        options.algorithm = DNNB_SOFTMAX_LOG;
        check_values(gradient(t.stream, &options, pair(log(0.25), log(0.75)), pair(1, 0)), few_roundings,
                     VALUES(0.75, -0.75));
        check_filled(gradient(t.stream, &options, pair(NAN, NAN), pair(1, 0)), 0, NAN);
    }
}

Test(softmax, half_precision_rows_are_summed_in_f32)
{
    for (trial t = each_route(); trial_next(&t);) {
        check_filled(softmax(t.stream, NULL, tensor_new("x", DNNB_F16, SHAPE(4096), PACKED)), 0, 0x1p-12);
        check_filled(softmax(t.stream, NULL, tensor_new("x", DNNB_BF16, SHAPE(4096), PACKED)), 0, 0x1p-12);
    }
}

Test(softmax, a_long_outer_axis)
{
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_softmax_options options = defaults;
        options.axis = 0;
        const tensor *x = tensor_new("x", DNNB_F32, SHAPE(30000, 8), PACKED);
        check_filled(softmax(t.stream, &options, x), few_roundings / 30000, 1.0 / 30000);
    }
}

/* Nearly equal terms round the same way again and again, which is the worst case for a running sum. */
Test(softmax, rows_of_millions_stay_accurate)
{
    const tensor_shape shapes[] = {SHAPE(2000003, 1), SHAPE(500001, 2)};
    for (int i = 0; i < COUNT(shapes); i++) {
        dnnb_softmax_options options = defaults;
        options.axis = 0;
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F32, shapes[i], PACKED), 0.1, 0.101);
        tensor_set(x, 0, 0.45);
        tensor *y = tensor_new("y", DNNB_F32, shapes[i], PACKED);
        const test_call forward = softmax_forward_call(options, x, y);
        check_call(&forward, stream_new(DNNB_ROUTE_ONEDNN, 1));
        check_call(&forward, stream_new(DNNB_ROUTE_AUTO, 3));
        const test_call backward = softmax_backward_call(options, y, x, tensor_clone(x));
        check_call(&backward, stream_new(DNNB_ROUTE_ONEDNN, 2));
        scratch_release();
    }
}

typedef struct {
    dnnb_stream *stream;
    dnnb_softmax_options options;
    tensor *x, *y;
} forward_pass;

static void forward(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(dnnb_softmax_forward(pass->stream, &pass->options, input_of(pass->x), output_of(pass->y)));
}

Test(softmax, gradients_match_finite_differences)
{
    enum { MAX_ELEMENTS = 80 };
    for (trial t = trials(80); trial_next(&t);) {
        softmax_case s;
        do
            s = random_softmax(SMALL_CALL);
        while (shape_count(s.shape) > MAX_ELEMENTS);
        s.options.beta = s.options.beta_dx = 0;
        forward_pass pass = {t.stream, s.options, random_output("x", DNNB_F64, s.shape, 1),
                             random_output("y", DNNB_F64, s.shape, 0)};
        const tensor *dy = random_input("dy", DNNB_F64, s.shape);
        pass.options.alpha = 1; /* backward takes the unblended result */
        forward(&pass);
        pass.options = s.options;
        check_gradient(forward, &pass, pass.x, pass.y, dy, gradient(t.stream, &s.options, pass.y, dy));
    }
}
