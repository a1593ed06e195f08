#include <float.h>

#include "suite.h"

Test(optimizer, calls_match_the_reference)
{
    check_operation("dnnb_adamw_step", SMALL_CALL, 300);
    check_operation("dnnb_adamw_step", LARGE_CALL, 16);
    check_operation("dnnb_sgd_step", SMALL_CALL, 300);
    check_operation("dnnb_sgd_step", LARGE_CALL, 16);
}

static tensor *pair(const char *name, dnnb_dtype type, double first, double second)
{
    return tensor_of(name, type, SHAPE(2), VALUES(first, second));
}

/* In f16 the square of 1e-4 is 0, and so is epsilon. */
Test(optimizer, half_parameters_have_wide_state)
{
    const tensor *value = pair("value", DNNB_F16, 1, 1);
    const dnnb_input gradient = input_of(pair("gradient", DNNB_F16, 0, 1e-4));
    const dnnb_output values = output_of(value), mean = output_of(pair("mean", DNNB_F32, 0, 0));
    dnnb_output square = output_of(pair("square", DNNB_F32, 0, 0));
    dnnb_adamw_options options = DNNB_ADAMW_OPTIONS_INIT;
    options.learning_rate = 0.1;
    options.weight_decay = 0.5;
    CHECK_OK(dnnb_adamw_step(NULL, &options, 1, &gradient, &values, &mean, &square, NULL, NULL));
    check_values(value, 0x1p-12 /* either neighbour */, VALUES(0.95, 0.85));
    square = output_of(pair("square", DNNB_F16, 0, 0));
    CHECK_REFUSED(dnnb_adamw_step(NULL, &options, 1, &gradient, &values, &mean, &square, NULL, NULL), DNNB_BAD_TYPE,
                  "square is f16");
}

Test(optimizer, clipping_is_by_the_norm_of_the_whole_list)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *first = pair("first", DNNB_F32, 0, 0), *second = pair("second", DNNB_F64, 0, 0);
        const tensor *copy = pair("copy", DNNB_BF16, 9, 9), *norm = tensor_new("norm", DNNB_F32, SCALAR, PACKED);
        const dnnb_input gradients[] = {input_of(pair("g", DNNB_BF16, 0x3p100, 0)),
                                        input_of(pair("g", DNNB_F32, 0, 0x4p100))};
        const dnnb_output values[] = {output_of(first), output_of(second)},
                          copies[] = {DNNB_NO_OUTPUT, output_of(copy)};
        CHECK_OK(dnnb_global_norm(t.stream, COUNT(gradients), gradients, output_of(norm)));
        check_filled(norm, 0, 0x5p100);
        dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
        options.learning_rate = 1;
        options.max_norm = 10;
        CHECK_OK(dnnb_sgd_step(t.stream, &options, COUNT(values), gradients, values, NULL, copies));
        check_values(first, 16 * FLT_EPSILON, VALUES(-6, 0));
        check_values(second, 16 * DBL_EPSILON, VALUES(0, -8));
        check_values(copy, 0, VALUES(0, -8));
    }
}

/* Whole numbers make the sum exact. The pieces of the dense tensors are shared by one team. */
Test(optimizer, the_norm_of_a_list_counts_each_element_once_on_any_team)
{
    enum { TENSORS = 12 };
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_F64};
    dnnb_input list[TENSORS];
    double squares = 0;
    for (int i = 0; i < TENSORS; i++) {
        const tensor_shape shape = SHAPE(i == 5 ? 0 : random_int(1, 300), i % 3 ? random_int(100, 300) : 3);
        const int layout = i == 2 ? PADDED : i == 7 ? NEGATIVE : i == 8 ? TRANSPOSED : PACKED;
        const tensor *each = tensor_fill_whole(tensor_new("tensor", types[i % COUNT(types)], shape, layout), -99, 99);
        for (int64_t at = 0; at < each->count; at++)
            squares += pow(tensor_get(each, at), 2);
        list[i] = input_of(each);
    }
    const int teams[] = {1, 3, 7, 64};
    for (int i = 0; i < COUNT(teams); i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i]);
        const tensor *norm = tensor_new("norm", DNNB_F64, SCALAR, PACKED);
        CHECK_OK(dnnb_global_norm(stream, TENSORS, list, output_of(norm)));
        CHECK(tensor_get(norm, 0) == sqrt(squares) && ran_kernel(stream, "global_norm"));
    }
}

Test(optimizer, a_nan_in_one_gradient_reaches_all_that_is_clipped_with_it)
{
    const tensor *value = pair("value", DNNB_F32, 1, 1);
    const dnnb_input gradient = input_of(pair("gradient", DNNB_F32, NAN, 1));
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    options.max_norm = 1;
    CHECK_OK(dnnb_sgd_step(NULL, &options, 1, &gradient, (dnnb_output[]){output_of(value)}, NULL, NULL));
    check_filled(value, 0, NAN);
}

Test(optimizer, a_velocity_never_lingers_among_the_subnormals)
{
    const tensor *velocity = pair("velocity", DNNB_F32, FLT_MIN, -4 * FLT_MIN);
    const dnnb_input gradient = input_of(pair("gradient", DNNB_F32, 0, 0));
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    options.momentum = 0.5;
    CHECK_OK(dnnb_sgd_step(NULL, &options, 1, &gradient, (dnnb_output[]){output_of(pair("value", DNNB_F32, 1, 1))},
                           (dnnb_output[]){output_of(velocity)}, NULL));
    check_values(velocity, 0, VALUES(0, -2 * FLT_MIN));
    /* f64 values make the arithmetic f64, where FLT_MIN is an ordinary number. */
    options.momentum = 0.25;
    CHECK_OK(dnnb_sgd_step(NULL, &options, 1, &gradient, (dnnb_output[]){output_of(pair("value", DNNB_F64, 1, 1))},
                           (dnnb_output[]){output_of(velocity)}, NULL));
    check_filled(velocity, 0, 0);
}

Test(optimizer, a_given_norm_takes_the_place_of_the_measured_one)
{
    const dnnb_input gradient = input_of(pair("gradient", DNNB_F32, 3, 4));
    const struct {
        double gradient_norm, max_norm, share;
    } cases[] = {{0, 2, 0.2}, {5, 2, 0.2}, {50, 2, 0.02}, {50, 0, 1}, {50, INFINITY, 1}, {NAN, 2, NAN}};
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    options.learning_rate = 0.5;
    options.gradient_scale = -2;
    for (int i = 0; i < COUNT(cases); i++) {
        const tensor *value = pair("value", DNNB_F32, 0, 0);
        options.gradient_norm = cases[i].gradient_norm;
        options.max_norm = cases[i].max_norm;
        CHECK_OK(dnnb_sgd_step(NULL, &options, 1, &gradient, (dnnb_output[]){output_of(value)}, NULL, NULL));
        check_values(value, 1e-6, VALUES(3 * cases[i].share, 4 * cases[i].share));
    }
    options.gradient_norm = -1;
    CHECK_REFUSED(dnnb_sgd_step(NULL, &options, 0, NULL, NULL, NULL, NULL), DNNB_BAD_ARGUMENT, "gradient_norm is -1");
}

Test(optimizer, a_fault_anywhere_in_the_lists_is_refused_before_any_step)
{
    const dnnb_input gradient = input_of(pair("gradient", DNNB_F32, 1, 1)), gradients[] = {gradient, gradient};
    const dnnb_output values[] = {output_of(pair("value", DNNB_F32, 1, 1)),
                                  output_of(tensor_new("value", DNNB_F32, SHAPE(3), PACKED))};
    CHECK_REFUSED(dnnb_sgd_step(NULL, NULL, 2, gradients, values, NULL, NULL), DNNB_BAD_SHAPE, "place 1",
                  "value is [3]");
    CHECK_REFUSED(dnnb_sgd_step(NULL, NULL, -1, gradients, values, NULL, NULL), DNNB_BAD_ARGUMENT, "count is -1");
    CHECK_REFUSED(dnnb_adamw_step(NULL, NULL, 1, gradients, values, NULL, NULL, NULL, NULL), DNNB_BAD_ARGUMENT,
                  "means is NULL");
    dnnb_adamw_options options = DNNB_ADAMW_OPTIONS_INIT;
    CHECK_OK(dnnb_adamw_step(NULL, &options, 0, NULL, NULL, NULL, NULL, NULL, NULL));
    options.step = 0;
    CHECK_REFUSED(dnnb_adamw_step(NULL, &options, 0, NULL, NULL, NULL, NULL, NULL, NULL), DNNB_BAD_ARGUMENT,
                  "step is 0");
}
