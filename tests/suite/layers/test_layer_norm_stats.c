/* The layer normalisation calls that save each row's statistics, and use them again. */
#include "operations/layer_norm.h"
#include "suite.h"

static const dnnb_layer_norm_options defaults = DNNB_LAYER_NORM_OPTIONS_INIT;

static tensor *noise(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, PACKED), -1, 1);
}

static dnnb_status forward(const dnnb_layer_norm_options *options, const tensor *x, const tensor *mean,
                           const tensor *rstd)
{
    return dnnb_layer_norm_forward_with_stats(NULL, options, input_of(x), DNNB_NO_INPUT, DNNB_NO_INPUT,
                                              output_of(tensor_clone(x)), output_of(mean), output_of(rstd));
}

static dnnb_status backward(const tensor *x, dnnb_input mean, dnnb_input rstd, const tensor *dy, const tensor *dx)
{
    return dnnb_layer_norm_backward_with_stats(NULL, NULL, input_of(x), DNNB_NO_INPUT, mean, rstd, input_of(dy),
                                               output_of(dx), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT);
}

Test(layer_norm_stats, forward_matches_the_reference)
{
    check_operation("dnnb_layer_norm_forward_with_stats", SMALL_CALL, 400);
    check_operation("dnnb_layer_norm_forward_with_stats", LARGE_CALL, 16);
}

Test(layer_norm_stats, backward_matches_the_reference)
{
    check_operation("dnnb_layer_norm_backward_with_stats", SMALL_CALL, 400);
    check_operation("dnnb_layer_norm_backward_with_stats", LARGE_CALL, 16);
}

Test(layer_norm_stats, values_in_either_shape_and_every_type)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2, 2), VALUES(1, 7, -1, 1));
    const tensor_shape shapes[] = {SHAPE(2), SHAPE(2, 1)};
    dnnb_layer_norm_options options = defaults;
    options.epsilon = 0;
    for (int type = 0; type < FLOAT_TYPE_COUNT; type++)
        for (options.rms = 0; options.rms <= 1; options.rms++) {
            const tensor *mean = tensor_fill(tensor_new("mean", all_types[type], shapes[type % 2], SPREAD), NAN);
            const tensor *rstd = tensor_fill(tensor_new("rstd", all_types[type], shapes[type / 2], NEGATIVE), NAN);
            CHECK_OK(forward(&options, x, mean, rstd));
            CHECK(ran_kernel(NULL, "layer_norm_rows"));
            check_values(mean, 0, VALUES(options.rms ? 0 : 4, 0));
            check_values(rstd, roundoff(DNNB_F64), VALUES(options.rms ? 1.0 / 5 : 1.0 / 3, 1));
        }
    scratch_release();
}

Test(layer_norm_stats, an_empty_row_has_a_mean_of_zero)
{
    dnnb_layer_norm_options options = defaults;
    options.epsilon = 0.25;
    const tensor *mean = noise("mean", SHAPE(3)), *rstd = noise("rstd", SHAPE(3, 1));
    CHECK_OK(forward(&options, noise("x", SHAPE(3, 0)), mean, rstd));
    check_filled(mean, 0, 0);
    check_filled(rstd, 0, 2);
    scratch_release();
}

Test(layer_norm_stats, saving_them_changes_no_bit_of_y)
{
    for (trial t = each_route(); trial_next(&t);) {
        tensor *x = noise("x", SHAPE(70, 333)), *weight = noise("weight", SHAPE(333));
        const test_call plain = layer_norm_forward_call(defaults, x, weight, weight, tensor_clone(x));
        check_call(&plain, t.stream);
        for (int present = 0; present < 4; present++) {
            const row_statistics saved = {present & 1 ? noise("mean", SHAPE(70)) : NULL,
                                          present & 2 ? noise("rstd", SHAPE(70)) : NULL};
            const test_call call =
                layer_norm_forward_with_stats_call(defaults, x, weight, weight, tensor_clone(x), saved);
            check_call(&call, t.stream);
            check_same_bits(call.outputs[0], plain.outputs[0]);
        }
    }
}

Test(layer_norm_stats, an_f64_statistic_makes_the_arithmetic_f64)
{
    for (trial t = trials(4); trial_next(&t);) {
        tensor *x = noise("x", SHAPE(5, 300)), *wide = tensor_new("wide", DNNB_F64, SHAPE(5), PACKED);
        const row_statistics saved = t.seed % 2 ? (row_statistics){.mean = wide} : (row_statistics){.rstd = wide};
        const test_call call = layer_norm_forward_with_stats_call(defaults, x, NULL, NULL, tensor_clone(x), saved);
        check_call(&call, t.stream);
    }
}

/* With x = -1 and 1 and an rstd of 1/2 in place of 1, n is -1/2 and 1/2. dx = rstd * (dy - 2 - n * 1). */
Test(layer_norm_stats, backward_uses_rstd_as_it_is)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(-1, 1)), *dx = tensor_clone(x);
    const tensor *dy = tensor_of("dy", DNNB_F32, SHAPE(2), VALUES(0, 4));
    CHECK_OK(backward(x, DNNB_NO_INPUT, input_of(tensor_of("rstd", DNNB_F32, SCALAR, VALUES(0.5))), dy, dx));
    check_values(dx, 0, VALUES(-0.75, 0.75));
    scratch_release();
}

/* The spread is about 1, and no type but f64 holds a mean of 1e7 to that. In f16 it is infinite. */
Test(layer_norm_stats, the_rounding_of_a_large_mean_costs_no_accuracy)
{
    const tensor_shape shapes[] = {SHAPE(9, 768), SHAPE(300, 6), SHAPE(2, 40001)};
    for (trial t = trials(COUNT(shapes) * FLOAT_TYPE_COUNT); trial_next(&t);) {
        const tensor_shape shape = shapes[t.seed % COUNT(shapes)], rows = SHAPE(shape.dims[0]);
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F32, shape, PACKED), 1e7, 1e7 + 3);
        tensor *weight = noise("weight", SHAPE(shape.dims[1])), *dy = noise("dy", shape);
        const row_statistics saved = {tensor_new("mean", all_types[t.seed % FLOAT_TYPE_COUNT], rows, PACKED),
                                      noise("rstd", rows)};
        const test_call first = layer_norm_forward_with_stats_call(defaults, x, weight, NULL, tensor_clone(dy), saved);
        check_call(&first, t.stream);
        const test_call second = layer_norm_backward_with_stats_call(defaults, x, weight, saved, dy, tensor_clone(dy),
                                                                     tensor_clone(weight), tensor_clone(weight));
        check_call(&second, t.stream);
        CHECK_HAS(dnnb_stream_last_kernel(t.stream), "layer_norm_backward_");
    }
}

Test(layer_norm_stats, bad_input_is_refused)
{
    const tensor *x = noise("x", SHAPE(2, 3, 4)), *dx = tensor_clone(x), *good = noise("good", SHAPE(2, 3));
    const tensor_shape wrong[] = {SHAPE(6), SHAPE(3, 2), SHAPE(2, 3, 4), SHAPE(2, 1, 1), SHAPE(2, 3, 1, 2), SCALAR};
    for (int i = 0; i < COUNT(wrong); i++) {
        const tensor *bad = noise("bad", wrong[i]);
        CHECK_REFUSED(forward(NULL, x, bad, good), DNNB_BAD_SHAPE, "dnnb_layer_norm_forward_with_stats: ", "mean is");
        CHECK_REFUSED(forward(NULL, x, good, bad), DNNB_BAD_SHAPE, "rstd is");
        CHECK_REFUSED(backward(x, input_of(bad), input_of(good), x, dx), DNNB_BAD_SHAPE,
                      "dnnb_layer_norm_backward_with_stats: ", "mean is");
        CHECK_REFUSED(backward(x, input_of(good), input_of(bad), x, dx), DNNB_BAD_SHAPE, "rstd is");
    }
    const tensor *integers = tensor_new("integers", DNNB_S32, good->shape, PACKED);
    CHECK_REFUSED(forward(NULL, x, integers, NULL), DNNB_BAD_TYPE, "mean", "s32");
    CHECK_REFUSED(forward(NULL, x, NULL, integers), DNNB_BAD_TYPE, "rstd", "s32");
    CHECK_REFUSED(backward(x, input_of(integers), DNNB_NO_INPUT, x, dx), DNNB_BAD_TYPE, "mean", "s32");
    CHECK_REFUSED(backward(x, DNNB_NO_INPUT, input_of(integers), x, dx), DNNB_BAD_TYPE, "rstd", "s32");

    CHECK_REFUSED(forward(NULL, x, good, good), DNNB_BAD_LAYOUT, "mean", "overlaps", "rstd");
    CHECK_REFUSED(forward(NULL, x, tensor_strided("mean", DNNB_F32, good->shape, INTS(0, 1)), NULL), DNNB_BAD_LAYOUT,
                  "mean");
    CHECK_REFUSED(backward(x, dnnb_in(good->desc, dx->data), DNNB_NO_INPUT, x, dx), DNNB_BAD_LAYOUT, "mean", "dx");
    CHECK_REFUSED(backward(x, DNNB_NO_INPUT, dnnb_in(good->desc, NULL), x, dx), DNNB_BAD_ARGUMENT, "rstd", "NULL");
    scratch_release();
}
