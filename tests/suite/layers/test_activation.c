#include <float.h>
#include <stddef.h>

#include "operations/activation.h"
#include "suite.h"

static dnnb_activation_options options_for(int kind)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.activation = kind;
    options.negative_slope = 1;
    return options;
}

Test(activation, forward_matches_the_reference)
{
    check_operation("dnnb_activation_forward", SMALL_CALL, 300);
    check_operation("dnnb_activation_forward", LARGE_CALL, 6);
}

Test(activation, backward_matches_the_reference)
{
    check_operation("dnnb_activation_backward", SMALL_CALL, 300);
    check_operation("dnnb_activation_backward", LARGE_CALL, 6);
}

/* From 2^-30 to 2^10 with both signs, evenly in the logarithm. The reference's bound is a relative one. */
Test(activation, tails_and_tiny_arguments_keep_their_relative_accuracy)
{
    enum { POINTS = 6000 };
    const int kinds[] = {DNNB_ACTIVATION_GELU_ERF, DNNB_ACTIVATION_GELU_TANH, DNNB_ACTIVATION_SILU,
                         DNNB_ACTIVATION_TANH,     DNNB_ACTIVATION_SIGMOID,   DNNB_ACTIVATION_ELU,
                         DNNB_ACTIVATION_SOFTPLUS, DNNB_ACTIVATION_MISH};
    for (trial t = trials(2); trial_next(&t);)
        for (int k = 0; k < COUNT(kinds); k++) {
            const int kind = kinds[k];
            const dnnb_dtype type = t.seed % 2 ? DNNB_F64 : DNNB_F32;
            tensor *x = tensor_new("x", type, SHAPE(POINTS), PACKED), *y = tensor_clone(x);
            for (int i = 0; i < POINTS; i++)
                tensor_set(x, i, (i % 2 ? -1 : 1) * exp2(random_real(i < POINTS / 4 ? -30 : -2, 10)));
            const test_call forward = activation_forward_call(options_for(kind), x, y);
            check_call(&forward, t.stream);
            const test_call backward =
                activation_backward_call(options_for(kind), x, tensor_fill(tensor_clone(x), 1), y);
            check_call(&backward, t.stream);
        }
}

Test(activation, nan_stays_and_huge_values_give_the_limits)
{
    /* The limits far below and far above 0, where INFINITY stands for x itself, and those of the slope. */
    static const struct {
        double low, high, low_slope, high_slope;
    } limits[] = {[DNNB_ACTIVATION_NONE] = {INFINITY, INFINITY, 1, 1},
                  [DNNB_ACTIVATION_RELU] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_GELU_ERF] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_GELU_TANH] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_SILU] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_TANH] = {-1, 1, 0, 0},
                  [DNNB_ACTIVATION_SIGMOID] = {0, 1, 0, 0},
                  [DNNB_ACTIVATION_LEAKY_RELU] = {INFINITY, INFINITY, 1, 1},
                  [DNNB_ACTIVATION_RELU6] = {0, 6, 0, 0},
                  [DNNB_ACTIVATION_HARD_SWISH] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_HARD_SIGMOID] = {0, 1, 0, 0},
                  [DNNB_ACTIVATION_ELU] = {-1, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_SOFTPLUS] = {0, INFINITY, 0, 1},
                  [DNNB_ACTIVATION_MISH] = {0, INFINITY, 0, 1}};
    const double huge[] = {1e30, FLT_MAX, DBL_MAX, INFINITY};
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);)
        for (int kind = 0; kind < COUNT(limits); kind++)
            for (int i = 0; i < COUNT(huge); i++) {
                const dnnb_activation_options options = options_for(kind);
                tensor *x =
                    tensor_of("x", all_types[t.seed % FLOAT_TYPE_COUNT], SHAPE(3), VALUES(-huge[i], huge[i], NAN));
                tensor *out = tensor_clone(x), *dy = tensor_fill(tensor_clone(x), 1);
                const double low = limits[kind].low, high = limits[kind].high;
                CHECK_OK(dnnb_activation_forward(t.stream, &options, input_of(x), output_of(out)));
                check_values(out, 0, VALUES(isinf(low) ? -huge[i] : low, isinf(high) ? huge[i] : high, NAN));
                CHECK_OK(dnnb_activation_backward(t.stream, &options, input_of(x), input_of(dy), output_of(out)));
                check_values(out, 0, VALUES(limits[kind].low_slope, limits[kind].high_slope, NAN));
            }
}

/* As below a square root or a logarithm, whose gradient at 0 is infinite. */
Test(activation, a_flat_piece_has_no_gradient_whatever_dy_holds)
{
    const dnnb_activation kinds[] = {DNNB_ACTIVATION_RELU, DNNB_ACTIVATION_RELU6, DNNB_ACTIVATION_HARD_SWISH,
                                     DNNB_ACTIVATION_HARD_SIGMOID};
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);)
        for (int i = 0; i < COUNT(kinds); i++) {
            const dnnb_activation_options options = options_for(kinds[i]);
            const dnnb_dtype type = all_types[t.seed % FLOAT_TYPE_COUNT];
            const tensor *x = tensor_of("x", type, SHAPE(4), VALUES(-4, -4, 1, 1)), *dx = tensor_clone(x);
            const tensor *dy = tensor_of("dy", type, SHAPE(4), VALUES(INFINITY, NAN, INFINITY, NAN));
            CHECK_OK(dnnb_activation_backward(t.stream, &options, input_of(x), input_of(dy), output_of(dx)));
            check_values(dx, 0, VALUES(0, 0, INFINITY, NAN));
        }
}

Test(activation, relu_passes_large_integers_on_exactly)
{
    tensor *x = tensor_of("x", DNNB_S32, SHAPE(3), VALUES(INT32_MAX - 1, 0x1p24 + 1, INT32_MIN));
    CHECK_OK(dnnb_activation_forward(NULL, NULL, input_of(x), output_of(x)));
    check_values(x, 0, VALUES(INT32_MAX - 1, 0x1p24 + 1, 0));
    scratch_release();
}

typedef struct {
    dnnb_activation_options options;
    tensor *x, *y;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(dnnb_activation_forward(NULL, &pass->options, input_of(pass->x), output_of(pass->y)));
}

Test(activation, gradients_match_finite_differences)
{
    for (trial t = trials(2 * ACTIVATION_COUNT); trial_next(&t);) {
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(3, 7), PERMUTED), -4, 4);
        tensor *dy = tensor_fill_uniform(tensor_clone(x), -1, 1), *dx = tensor_clone(x);
        forward_pass pass = {options_for((int)(t.seed % ACTIVATION_COUNT)), x, tensor_clone(x)};
        if (t.seed / ACTIVATION_COUNT % 2) {
            pass.options.negative_slope = 0.2;
            pass.options.elu_alpha = 1.5;
            pass.options.softplus_beta = -0.7;
        }
        CHECK_OK(dnnb_activation_backward(t.stream, &pass.options, input_of(x), input_of(dy), output_of(dx)));
        check_gradient(run_forward, &pass, x, pass.y, dy, dx);
        if (!output_determines_slope((dnnb_activation)pass.options.activation))
            continue;
        dnnb_activation_options from_y = pass.options;
        from_y.from_y = 1;
        run_forward(&pass);
        tensor_fill(dx, NAN);
        CHECK_OK(dnnb_activation_backward(t.stream, &from_y, input_of(pass.y), input_of(dy), output_of(dx)));
        check_gradient(run_forward, &pass, x, pass.y, dy, dx);
    }
}

Test(activation, elu_softplus_and_mish_at_known_points)
{
    /* At -ln 2, 0 and ln 3, where exp(x) is 1/2, 1 and 3. */
    const double ln3 = log(3), ln1_5 = log(1.5);
    const struct {
        int kind;
        double parameter, y[3];
    } cases[] = {{DNNB_ACTIVATION_ELU, 1, {-0.5, 0, ln3}},
                 {DNNB_ACTIVATION_ELU, 0, {0, 0, ln3}},
                 {DNNB_ACTIVATION_ELU, 3, {-1.5, 0, ln3}},
                 {DNNB_ACTIVATION_SOFTPLUS, 1, {ln1_5, M_LN2, 2 * M_LN2}},
                 {DNNB_ACTIVATION_SOFTPLUS, 2, {log(1.25) / 2, M_LN2 / 2, M_LN10 / 2}},
                 {DNNB_ACTIVATION_SOFTPLUS, -1, {-ln3, -M_LN2, log(0.75)}},
                 {DNNB_ACTIVATION_MISH, 3, {-M_LN2 * 5 / 13, 0, ln3 * 15 / 17}}};
    const tensor *x = tensor_of("x", DNNB_F64, SHAPE(3), VALUES(-M_LN2, 0, ln3)), *y = tensor_clone(x);
    for (int i = 0; i < COUNT(cases); i++) {
        dnnb_activation_options options = options_for(cases[i].kind);
        options.elu_alpha = options.softplus_beta = cases[i].parameter;
        CHECK_OK(dnnb_activation_forward(NULL, &options, input_of(x), output_of(y)));
        check_values(y, 16 * DBL_EPSILON, COUNT(cases[i].y), cases[i].y);
    }
    scratch_release();
}

/* beta * x overflows, though the result does not. */
Test(activation, softplus_of_the_largest_numbers_is_finite)
{
    for (trial t = trials(4); trial_next(&t);) {
        const bool is_wide = t.seed % 2, is_mirrored = t.seed / 2 % 2;
        const double largest = is_wide ? DBL_MAX : FLT_MAX;
        dnnb_activation_options options = options_for(DNNB_ACTIVATION_SOFTPLUS);
        options.softplus_beta = is_mirrored ? -4 : 4;
        const tensor *x = tensor_of("x", is_wide ? DNNB_F64 : DNNB_F32, SHAPE(2), VALUES(-largest, largest));
        CHECK_OK(dnnb_activation_forward(t.stream, &options, input_of(x), output_of(x)));
        check_values(x, 0, VALUES(is_mirrored ? -largest : 0, is_mirrored ? 0 : largest));
    }
}

Test(activation, options_may_end_at_the_negative_slope)
{
    dnnb_activation_options options = options_for(DNNB_ACTIVATION_LEAKY_RELU);
    options.size = offsetof(dnnb_activation_options, elu_alpha);
    options.negative_slope = 0.25;
    options.elu_alpha = NAN;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(-4, 2));
    CHECK_OK(dnnb_activation_forward(NULL, &options, input_of(x), output_of(x)));
    check_values(x, 0, VALUES(-1, 2));
    scratch_release();
}

Test(activation, an_alpha_outside_the_range_of_f32_is_not_narrowed)
{
    dnnb_activation_options options = options_for(DNNB_ACTIVATION_RELU);
    options.alpha = 0x1p140;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(-1, 0x1p-100)), *y = tensor_clone(x);
    CHECK_OK(dnnb_activation_forward(NULL, &options, input_of(x), output_of(y)));
    check_values(y, 0, VALUES(0, 0x1p40));
    scratch_release();
}

Test(activation, bad_input_is_refused)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(2, 3), PACKED), *y = tensor_clone(x);
    const tensor *other = tensor_new("other", DNNB_F32, SHAPE(3, 2), PACKED);
    const tensor *integers = tensor_new("integers", DNNB_S32, SHAPE(2, 3), PACKED);
    const dnnb_activation_options unknown = options_for(ACTIVATION_COUNT);
    CHECK_REFUSED(dnnb_activation_forward(NULL, &unknown, input_of(x), output_of(y)), DNNB_BAD_ARGUMENT,
                  "options.activation is 14");
    CHECK_REFUSED(dnnb_activation_backward(NULL, &unknown, input_of(x), input_of(x), output_of(y)), DNNB_BAD_ARGUMENT,
                  "options.activation is 14");
    dnnb_activation_options leaky = options_for(DNNB_ACTIVATION_LEAKY_RELU);
    leaky.negative_slope = NAN;
    CHECK_REFUSED(dnnb_activation_forward(NULL, &leaky, input_of(x), output_of(y)), DNNB_BAD_ARGUMENT,
                  "options.negative_slope is nan");
    CHECK_REFUSED(dnnb_activation_forward(NULL, NULL, input_of(x), output_of(other)), DNNB_BAD_SHAPE, "[3, 2]",
                  "[2, 3]");
    CHECK_REFUSED(dnnb_activation_backward(NULL, NULL, input_of(x), input_of(other), output_of(y)), DNNB_BAD_SHAPE,
                  "dy is [3, 2]");
    CHECK_REFUSED(dnnb_activation_backward(NULL, NULL, input_of(x), input_of(y), output_of(integers)), DNNB_BAD_TYPE,
                  "dx is s32");
    const dnnb_desc *transposed = desc_new(DNNB_F32, SHAPE(2, 3), INTS(1, 2));
    CHECK_REFUSED(dnnb_activation_forward(NULL, NULL, input_of(x), dnnb_out(transposed, x->data)), DNNB_BAD_LAYOUT,
                  "in place");
    scratch_release();
}

Test(activation, from_y_is_refused_where_the_output_does_not_determine_the_slope)
{
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(3), PACKED);
    const dnnb_input dy = input_of(tensor_clone(y));
    const dnnb_output dx = output_of(tensor_clone(y));
    const int kinds[] = {DNNB_ACTIVATION_GELU_ERF,   DNNB_ACTIVATION_GELU_TANH, DNNB_ACTIVATION_SILU,
                         DNNB_ACTIVATION_HARD_SWISH, DNNB_ACTIVATION_MISH,      DNNB_ACTIVATION_LEAKY_RELU,
                         DNNB_ACTIVATION_ELU};
    for (int i = 0; i < COUNT(kinds); i++) {
        dnnb_activation_options options = options_for(kinds[i]);
        options.negative_slope = kinds[i] == DNNB_ACTIVATION_LEAKY_RELU ? -0.5 : 0;
        options.elu_alpha = kinds[i] == DNNB_ACTIVATION_ELU ? -0.5 : 0;
        CHECK_OK(dnnb_activation_backward(NULL, &options, input_of(y), dy, dx));
        options.from_y = 1;
        CHECK_REFUSED(dnnb_activation_backward(NULL, &options, input_of(y), dy, dx), DNNB_BAD_ARGUMENT, "from_y");
    }
    dnnb_activation_options options = options_for(DNNB_ACTIVATION_RELU);
    options.from_y = 1;
    options.alpha = 2;
    CHECK_REFUSED(dnnb_activation_backward(NULL, &options, input_of(y), dy, dx), DNNB_BAD_ARGUMENT, "alpha is 2");
    options.from_y = 2;
    CHECK_REFUSED(dnnb_activation_backward(NULL, &options, input_of(y), dy, dx), DNNB_BAD_ARGUMENT, "from_y is 2");
    scratch_release();
}

Test(activation, parameters_must_give_finite_results)
{
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(3), PACKED);
    dnnb_activation_options elu = options_for(DNNB_ACTIVATION_ELU), softplus = options_for(DNNB_ACTIVATION_SOFTPLUS);
    elu.elu_alpha = INFINITY;
    softplus.softplus_beta = NAN;
    CHECK_REFUSED(dnnb_activation_forward(NULL, &elu, input_of(x), output_of(x)), DNNB_BAD_ARGUMENT,
                  "elu_alpha is inf");
    CHECK_REFUSED(dnnb_activation_forward(NULL, &softplus, input_of(x), output_of(x)), DNNB_BAD_ARGUMENT,
                  "softplus_beta is nan");
    softplus.softplus_beta = 0;
    CHECK_REFUSED(dnnb_activation_forward(NULL, &softplus, input_of(x), output_of(x)), DNNB_BAD_ARGUMENT,
                  "softplus_beta is 0");
    scratch_release();
}
