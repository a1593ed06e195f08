#include <float.h>

#include "operations/unary.h"
#include "suite.h"

enum { POINTS = 8000 };

static dnnb_unary_options options_for(int function)
{
    dnnb_unary_options options = DNNB_UNARY_OPTIONS_INIT;
    options.function = function;
    return options;
}

static dnnb_unary_options power(double exponent)
{
    dnnb_unary_options options = options_for(DNNB_UNARY_POW);
    options.exponent = exponent;
    return options;
}

static dnnb_dtype work_type_for(const trial *t)
{
    return t->seed % 2 ? DNNB_F64 : DNNB_F32;
}

static tensor *new_points(const trial *t)
{
    return tensor_new("x", work_type_for(t), SHAPE(POINTS), PACKED);
}

/* The base 2 logarithms of the smallest subnormal number, and of the first number that overflows. */
static double lowest_power(dnnb_dtype type)
{
    return type == DNNB_F64 ? DBL_MIN_EXP - DBL_MANT_DIG : FLT_MIN_EXP - FLT_MANT_DIG;
}

static double highest_power(dnnb_dtype type)
{
    return type == DNNB_F64 ? DBL_MAX_EXP : FLT_MAX_EXP;
}

/* From 2^low to 2^high, evenly in the logarithm. Every fourth is negative. */
static tensor *fill_by_logarithm(tensor *x, double low, double high)
{
    for (int64_t i = 0; i < x->count; i++)
        tensor_set(x, i, (i % 4 == 3 ? -1 : 1) * exp2(random_real(low, high)));
    return x;
}

static const tensor *check_forward(dnnb_stream *stream, dnnb_unary_options options, tensor *x)
{
    tensor *y = tensor_clone(x);
    const test_call call = unary_forward_call(options, x, y);
    check_call(&call, stream);
    return y;
}

static void check_slopes(dnnb_stream *stream, dnnb_unary_options options, tensor *x)
{
    const test_call call = unary_backward_call(options, x, tensor_fill(tensor_clone(x), 1), tensor_clone(x));
    check_call(&call, stream);
}

Test(unary, forward_matches_the_reference)
{
    check_operation("dnnb_unary_forward", SMALL_CALL, 400);
    check_operation("dnnb_unary_forward", LARGE_CALL, 16);
}

Test(unary, backward_matches_the_reference)
{
    check_operation("dnnb_unary_backward", SMALL_CALL, 400);
    check_operation("dnnb_unary_backward", LARGE_CALL, 16);
}

Test(unary, each_function_keeps_its_bound_from_the_subnormals_to_the_largest_number)
{
    for (trial t = trials(2 * UNARY_COUNT); trial_next(&t);) {
        const dnnb_unary_options options = options_for((int)(t.seed / 2 % UNARY_COUNT));
        const dnnb_dtype type = work_type_for(&t);
        check_forward(t.stream, options, fill_by_logarithm(new_points(&t), lowest_power(type), highest_power(type)));
        check_forward(t.stream, options, tensor_fill_uniform(new_points(&t), -7, 7));
        CHECK(ran_kernel(t.stream, "unary"));
        check_slopes(t.stream, options, fill_by_logarithm(new_points(&t), -30, 6));
        CHECK(ran_kernel(t.stream, "unary_backward"));
    }
}

/* The results run from 0 through the subnormals to infinity. */
Test(unary, exp_keeps_its_bound_over_its_whole_range)
{
    for (trial t = trials(2); trial_next(&t);) {
        const double low = M_LN2 * lowest_power(work_type_for(&t)), high = M_LN2 * highest_power(work_type_for(&t));
        const double ranges[][2] = {{low, high}, {low - 3, low + 40}, {high - 2, high + 1}};
        for (int i = 0; i < COUNT(ranges); i++)
            check_forward(t.stream, options_for(DNNB_UNARY_EXP),
                          tensor_fill_uniform(new_points(&t), ranges[i][0], ranges[i][1]));
    }
}

Test(unary, log_keeps_its_relative_accuracy_near_one)
{
    for (trial t = trials(2); trial_next(&t);) {
        tensor *x = new_points(&t);
        for (int64_t i = 0; i < x->count; i++)
            tensor_set(x, i, 1 + random_real(-1, 1) * exp2(random_real(x->type == DNNB_F64 ? -52 : -23, -1)));
        check_forward(t.stream, options_for(DNNB_UNARY_LOG), x);
    }
}

/* A power that is exp(exponent * log(x)) in the work type loses a digit for each digit of the logarithm. */
Test(unary, powers_keep_their_bound_from_underflow_to_overflow)
{
    const double exponents[] = {2, 3, 7, 16, 17, 100, -1, -2, -3, -16, -17, 0.5, -0.5, 1.5, 1.0 / 3, 0.01, -2.7, 40.5};
    for (trial t = trials(2 * COUNT(exponents)); trial_next(&t);) {
        const double exponent = exponents[t.seed / 2 % COUNT(exponents)];
        const double reach = (2 - lowest_power(work_type_for(&t))) / fmax(fabs(exponent), 1);
        check_forward(t.stream, power(exponent), fill_by_logarithm(new_points(&t), -reach, reach));
    }
}

/* Next to a multiple of pi / 2, nearly all of the argument cancels in its reduction. */
Test(unary, sines_and_cosines_keep_their_relative_accuracy_at_their_zeros)
{
    for (trial t = trials(4); trial_next(&t);) {
        const dnnb_unary_options options = options_for(t.seed / 2 % 2 ? DNNB_UNARY_SIN : DNNB_UNARY_COS);
        tensor *x = new_points(&t);
        for (int64_t i = 0; i < x->count; i++) /* rising, so that a vector has arguments of one size */
            tensor_set(x, i, M_PI_2 * ((double)i + floor(exp2(40.0 * (double)i / POINTS))));
        check_forward(t.stream, options, x);
        check_slopes(t.stream, options, x);
    }
}

static void check_special_values(const trial *t, dnnb_unary_options options)
{
    const dnnb_dtype type = all_types[t->seed % FLOAT_TYPE_COUNT];
    const tensor *y = check_forward(
        t->stream, options, tensor_of("x", type, SHAPE(9), VALUES(0, -0.0, NAN, INFINITY, -INFINITY, 1, -1, 2, -2)));
    const bool is_power = options.function == DNNB_UNARY_POW;
    const bool is_odd = is_power ? fabs(fmod(options.exponent, 2)) == 1
                                 : options.function == DNNB_UNARY_SQRT || options.function == DNNB_UNARY_RSQRT ||
                                       options.function == DNNB_UNARY_SIN || options.function >= DNNB_UNARY_ERF;
    if (options.function != DNNB_UNARY_LOG) /* the comparison of values does not see the sign of a zero */
        CHECK(!signbit(tensor_get(y, 0)) && (signbit(tensor_get(y, 1)) != 0) == is_odd);
}

Test(unary, special_values_are_those_of_c)
{
    const double exponents[] = {0, 2, 3, -1, -2, 17, -17, 18, 0.5, -0.5, 2.5, -2.5};
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);) {
        for (int function = 0; function < UNARY_COUNT; function++)
            check_special_values(&t, options_for(function));
        for (int i = 0; i < COUNT(exponents); i++)
            check_special_values(&t, power(exponents[i]));
    }
}

Test(unary, slopes_at_zero_infinity_and_nan)
{
    const double exponents[] = {0, 2, 3, -1, 0.5, 1.5};
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);) {
        tensor *x = tensor_of("x", all_types[t.seed % FLOAT_TYPE_COUNT], SHAPE(3), VALUES(0, INFINITY, NAN));
        for (int function = 0; function < UNARY_COUNT; function++)
            check_slopes(t.stream, options_for(function), x);
        for (int i = 0; i < COUNT(exponents); i++)
            check_slopes(t.stream, power(exponents[i]), x);
    }
}

Test(unary, round_takes_ties_to_even_and_leaves_large_numbers)
{
    const dnnb_unary_options options = options_for(DNNB_UNARY_ROUND);
    for (trial t = trials(2); trial_next(&t);) {
        const double whole = work_type_for(&t) == DNNB_F64 ? 0x1p52 : 0x1p23;
        const tensor *x = tensor_of("x", work_type_for(&t), SHAPE(7),
                                    VALUES(0.5, 1.5, -2.5, 0.5 - 0x1p-25, whole - 0.5, whole + 1, -whole - 3));
        CHECK_OK(dnnb_unary_forward(t.stream, &options, input_of(x), output_of(x)));
        check_values(x, 0, VALUES(0, 2, -2, 0, whole, whole + 1, -whole - 3));
    }
}

Test(unary, a_clamp_includes_its_ends_and_crossed_ends_give_the_upper_one)
{
    dnnb_unary_options options = options_for(DNNB_UNARY_CLAMP);
    options.low = -1;
    options.high = 2;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(6), VALUES(-3, -1, 0, 2, 3, NAN)), *out = tensor_clone(x);
    const dnnb_input dy = input_of(tensor_fill(tensor_clone(x), 5));
    CHECK_OK(dnnb_unary_forward(NULL, &options, input_of(x), output_of(out)));
    check_values(out, 0, VALUES(-1, -1, 0, 2, 2, NAN));
    CHECK_OK(dnnb_unary_backward(NULL, &options, input_of(x), dy, output_of(out)));
    check_values(out, 0, VALUES(0, 5, 5, 5, 0, NAN));
    options.low = 3;
    CHECK_OK(dnnb_unary_forward(NULL, &options, input_of(x), output_of(out)));
    check_values(out, 0, VALUES(2, 2, 2, 2, 2, NAN));
    CHECK_OK(dnnb_unary_backward(NULL, &options, input_of(x), dy, output_of(out)));
    check_values(out, 0, VALUES(0, 0, 0, 0, 0, NAN));
    scratch_release();
}

Test(unary, a_flat_piece_has_no_gradient_whatever_dy_holds)
{
    dnnb_unary_options flat[] = {options_for(DNNB_UNARY_CLAMP), options_for(DNNB_UNARY_ROUND), power(0)};
    flat[0].high = 0;
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);)
        for (int i = 0; i < COUNT(flat); i++) {
            const tensor *dy = tensor_of("dy", all_types[t.seed % FLOAT_TYPE_COUNT], SHAPE(2), VALUES(INFINITY, NAN));
            const tensor *x = tensor_fill(tensor_clone(dy), 1.25);
            CHECK_OK(dnnb_unary_backward(t.stream, &flat[i], input_of(x), input_of(dy), output_of(dy)));
            check_filled(dy, 0, 0);
        }
}

typedef struct {
    dnnb_unary_options options;
    tensor *x, *y;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(dnnb_unary_forward(NULL, &pass->options, input_of(pass->x), output_of(pass->y)));
}

Test(unary, gradients_match_finite_differences)
{
    for (trial t = trials(2 * UNARY_COUNT); trial_next(&t);) {
        const int function = (int)(t.seed / 2 % UNARY_COUNT);
        const bool needs_positive = function >= DNNB_UNARY_LOG && function <= DNNB_UNARY_POW;
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(3, 7), PERMUTED), needs_positive ? 1 : -2, 2);
        const tensor *dy = tensor_fill_uniform(tensor_clone(x), -1, 1), *dx = tensor_clone(x);
        forward_pass pass = {options_for(function), x, tensor_clone(x)};
        pass.options.exponent = t.seed % 2 ? 3 : -0.7;
        pass.options.low = -1;
        pass.options.high = 0.5;
        run_forward(&pass);
        dnnb_unary_options options = pass.options;
        options.from_y = unary_takes_y(function) && t.seed % 2;
        CHECK_OK(dnnb_unary_backward(t.stream, &options, input_of(options.from_y ? pass.y : x), input_of(dy),
                                     output_of(dx)));
        check_gradient(run_forward, &pass, x, pass.y, dy, dx);
    }
}

Test(unary, bad_options_are_refused)
{
    const tensor *t = tensor_new("x", DNNB_F32, SHAPE(3), PACKED);
    const dnnb_input x = input_of(t);
    const dnnb_output y = output_of(tensor_clone(t));
    const size_t size = sizeof(dnnb_unary_options);
    const struct {
        dnnb_unary_options options;
        const char *complaint;
    } cases[] = {{options_for(UNARY_COUNT), "function is 11"},
                 {options_for(-1), "function is -1"},
                 {power(NAN), "exponent is nan"},
                 {power(1e39), "exponent is 1e+39"},
                 {{.size = size, .function = DNNB_UNARY_CLAMP, .low = NAN}, "low"},
                 {{.size = size, .function = DNNB_UNARY_CLAMP, .high = NAN}, "high"},
                 {{.size = size, .from_y = 2}, "from_y is 2"}};
    for (int i = 0; i < COUNT(cases); i++) {
        CHECK_REFUSED(dnnb_unary_forward(NULL, &cases[i].options, x, y), DNNB_BAD_ARGUMENT, cases[i].complaint);
        CHECK_REFUSED(dnnb_unary_backward(NULL, &cases[i].options, x, x, y), DNNB_BAD_ARGUMENT, cases[i].complaint);
    }
    for (int function = 0; function < UNARY_COUNT; function++) {
        dnnb_unary_options options = options_for(function);
        options.from_y = 1;
        if (!unary_takes_y(function))
            CHECK_REFUSED(dnnb_unary_backward(NULL, &options, x, x, y), DNNB_BAD_ARGUMENT, "from_y");
        options.alpha = 2;
        CHECK_REFUSED(dnnb_unary_backward(NULL, &options, x, x, y), DNNB_BAD_ARGUMENT, "alpha is 2");
    }
    scratch_release();
}

Test(unary, bad_tensors_are_refused)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(2, 3), PACKED), *y = tensor_clone(x);
    const tensor *row = tensor_new("row", DNNB_F32, SHAPE(3), PACKED);
    const tensor *integers = tensor_new("integers", DNNB_S32, x->shape, PACKED);
    CHECK_REFUSED(dnnb_unary_forward(NULL, NULL, input_of(row), output_of(y)), DNNB_BAD_SHAPE, "[3]", "[2, 3]");
    CHECK_REFUSED(dnnb_unary_backward(NULL, NULL, input_of(x), input_of(row), output_of(y)), DNNB_BAD_SHAPE,
                  "dy is [3]");
    CHECK_REFUSED(dnnb_unary_forward(NULL, NULL, input_of(integers), output_of(y)), DNNB_BAD_TYPE, "x is s32");
    CHECK_REFUSED(dnnb_unary_forward(NULL, NULL, input_of(x), output_of(integers)), DNNB_BAD_TYPE, "y is s32");
    const dnnb_desc *transposed = desc_new(DNNB_F32, x->shape, INTS(1, 2));
    CHECK_REFUSED(dnnb_unary_forward(NULL, NULL, input_of(x), dnnb_out(transposed, x->data)), DNNB_BAD_LAYOUT,
                  "in place");
    scratch_release();
}
