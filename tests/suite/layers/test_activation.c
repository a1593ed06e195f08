#include <float.h>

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
    for (trial t = trials(2); trial_next(&t);)
        for (int kind = DNNB_ACTIVATION_GELU_ERF; kind <= DNNB_ACTIVATION_SIGMOID; kind++) {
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
                  [DNNB_ACTIVATION_HARD_SIGMOID] = {0, 1, 0, 0}};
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
        const forward_pass pass = {options_for((int)(t.seed % ACTIVATION_COUNT)), x, tensor_clone(x)};
        CHECK_OK(dnnb_activation_backward(t.stream, &pass.options, input_of(x), input_of(dy), output_of(dx)));
        check_gradient(run_forward, &pass, x, pass.y, dy, dx);
    }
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
                  "options.activation is 11");
    CHECK_REFUSED(dnnb_activation_backward(NULL, &unknown, input_of(x), input_of(x), output_of(y)), DNNB_BAD_ARGUMENT,
                  "options.activation is 11");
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
