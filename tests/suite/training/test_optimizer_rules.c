/* Adam's coupled decay, RMSprop and Adagrad. */
#include <float.h>

#include "suite.h"

Test(optimizer_rules, calls_match_the_reference)
{
    check_operation("dnnb_rmsprop_step", SMALL_CALL, 300);
    check_operation("dnnb_rmsprop_step", LARGE_CALL, 16);
    check_operation("dnnb_adagrad_step", SMALL_CALL, 300);
    check_operation("dnnb_adagrad_step", LARGE_CALL, 16);
}

/* A step lacks the states that are NULL. */
typedef struct {
    tensor *gradient, *value, *square, *mean, *velocity;
} parameter;

static tensor *zeros(const char *name, dnnb_dtype type, int64_t count)
{
    return tensor_new(name, type, SHAPE(count), PACKED);
}

static parameter parameter_of(dnnb_dtype type, int64_t count, double value, double gradient)
{
    return (parameter){.gradient = tensor_fill(zeros("gradient", type, count), gradient),
                       .value = tensor_fill(zeros("value", type, count), value),
                       .square = zeros("square", type == DNNB_F64 ? DNNB_F64 : DNNB_F32, count)};
}

static dnnb_status rmsprop(dnnb_stream *stream, const dnnb_rmsprop_options *options, const parameter *p)
{
    const dnnb_input gradient = input_of(p->gradient);
    const dnnb_output value = output_of(p->value), square = output_of(p->square);
    const dnnb_output mean = output_of(p->mean), velocity = output_of(p->velocity);
    return dnnb_rmsprop_step(stream, options, 1, &gradient, &value, p->square ? &square : NULL, p->mean ? &mean : NULL,
                             p->velocity ? &velocity : NULL, NULL);
}

static dnnb_status adagrad(dnnb_stream *stream, const dnnb_adagrad_options *options, const parameter *p)
{
    const dnnb_input gradient = input_of(p->gradient);
    const dnnb_output value = output_of(p->value), square = output_of(p->square);
    return dnnb_adagrad_step(stream, options, 1, &gradient, &value, p->square ? &square : NULL, NULL);
}

static dnnb_status adamw(const dnnb_adamw_options *options, const parameter *p)
{
    const dnnb_input gradient = input_of(p->gradient);
    const dnnb_output value = output_of(p->value), square = output_of(p->square), mean = output_of(p->mean);
    return dnnb_adamw_step(NULL, options, 1, &gradient, &value, &mean, &square, NULL, NULL);
}

/* Adam's first step is the rate times the sign of what it takes for the gradient. */
Test(optimizer_rules, coupled_decay_joins_the_gradient_after_its_clipping)
{
    dnnb_adamw_options options = DNNB_ADAMW_OPTIONS_INIT;
    options.learning_rate = 0.25;
    options.weight_decay = 0.75;
    options.max_norm = 1;
    for (options.coupled_decay = 0; options.coupled_decay < 2; options.coupled_decay++) {
        parameter p = parameter_of(DNNB_F32, 1, 4, -100);
        p.mean = zeros("mean", DNNB_F32, 1);
        CHECK_OK(adamw(&options, &p));
        check_filled(p.mean, 4 * FLT_EPSILON, options.coupled_decay ? 0.2 : -0.1);
        check_filled(p.value, 16 * FLT_EPSILON, options.coupled_decay ? 3.75 : 3.5);
    }
    parameter p = parameter_of(DNNB_F32, 1, 4, 1);
    p.mean = zeros("mean", DNNB_F32, 1);
    CHECK_REFUSED(adamw(&options, &p), DNNB_BAD_ARGUMENT, "coupled_decay is 2");
    scratch_release();
}

Test(optimizer_rules, the_defaults_are_pytorchs)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    parameter p = parameter_of(DNNB_F64, 3, 1, 2);
    CHECK_OK(rmsprop(stream, NULL, &p));
    CHECK(ran_kernel(stream, "rmsprop"));
    check_filled(p.value, 16 * DBL_EPSILON, 1 - 0.02 / (0.2 + 1e-8));
    p = parameter_of(DNNB_F64, 3, 1, 2);
    CHECK_OK(adagrad(stream, NULL, &p));
    CHECK(ran_kernel(stream, "adagrad"));
    check_filled(p.value, 16 * DBL_EPSILON, 1 - 0.02 / (2 + 1e-10));
    scratch_release();
}

/* Under a steady gradient, rounding can leave the square below the mean's. */
Test(optimizer_rules, a_negative_variance_counts_as_zero)
{
    dnnb_rmsprop_options options = DNNB_RMSPROP_OPTIONS_INIT;
    options.learning_rate = 1;
    options.smoothing = 0.5;
    options.epsilon = 0.25;
    parameter p = parameter_of(DNNB_F32, 19, 0, 1);
    p.mean = tensor_fill(zeros("mean", DNNB_F32, 19), 1);
    CHECK_OK(rmsprop(NULL, &options, &p));
    check_filled(p.value, 8 * FLT_EPSILON, -4);
    tensor_fill(p.square, NAN);
    CHECK_OK(rmsprop(NULL, &options, &p));
    check_filled(p.value, 0, NAN);
    scratch_release();
}

/* Each element has a steady gradient of its own size, from one whose square is normal to one whose square is 0. The
   exact step follows from epsilon over that size, with nothing to underflow. */
static void check_no_step_is_inflated(dnnb_dtype type, double epsilon, bool is_rmsprop)
{
    enum { SIZES = 35, STEPS = 6 };
    const parameter p = parameter_of(type, SIZES, 0, 0);
    for (int i = 0; i < SIZES; i++)
        tensor_set(p.gradient, i, ldexp(1.25 * sqrt(type == DNNB_F32 ? FLT_MIN : DBL_MIN), 30 - 2 * i));
    dnnb_rmsprop_options of_rmsprop = DNNB_RMSPROP_OPTIONS_INIT;
    dnnb_adagrad_options of_adagrad = DNNB_ADAGRAD_OPTIONS_INIT;
    of_rmsprop.epsilon = of_adagrad.epsilon = epsilon;
    for (int step = 1; step <= STEPS; step++) {
        tensor_fill(p.value, 0);
        CHECK_OK(is_rmsprop ? rmsprop(NULL, &of_rmsprop, &p) : adagrad(NULL, &of_adagrad, &p));
        const double root = sqrt(is_rmsprop ? 1 - pow(0.99, step) : step), rounding = 8 * STEPS * FLT_EPSILON;
        for (int i = 0; i < SIZES; i++) {
            const double size = tensor_get(p.gradient, i),
                         share = -tensor_get(p.value, i) * (root + epsilon / size) / 0.01;
            CHECK_THAT(share >= 0 && share <= 1 + rounding && (i > 0 || share >= 1 - rounding),
                       "%s's step %d is %g of the exact one for gradients of %g, with epsilon %g",
                       is_rmsprop ? "RMSprop" : "Adagrad", step, share, size, epsilon);
        }
    }
}

Test(optimizer_rules, squares_that_underflow_inflate_no_step)
{
    const double epsilons[] = {0, 1e-300, 1e-155, 1e-30, 1e-19, 1e-15, 1e-8};
    for (int e = 0; e < COUNT(epsilons); e++)
        for (int variant = 0; variant < 4; variant++)
            check_no_step_is_inflated(variant & 1 ? DNNB_F64 : DNNB_F32, epsilons[e], variant & 2);
    scratch_release();
}

Test(optimizer_rules, a_silent_unit_leaves_the_subnormals)
{
    dnnb_rmsprop_options options = DNNB_RMSPROP_OPTIONS_INIT;
    options.smoothing = options.momentum = 0.75;
    parameter p = parameter_of(DNNB_F32, 3, 0, 0);
    tensor_fill(p.square, FLT_MIN);
    p.mean = tensor_clone(p.square);
    p.velocity = tensor_clone(p.square);
    CHECK_OK(rmsprop(NULL, &options, &p));
    check_filled(p.square, 0, 0);
    check_filled(p.mean, 0, 0);
    check_filled(p.velocity, 0, 0);
    scratch_release();
}

/* The step is an eighth of the spacing below 1, which rounding to nearest would lose. */
Test(optimizer_rules, small_steps_of_bf16_values_count_in_the_mean_on_any_team)
{
    enum { LENGTH = 40000 };
    const double step = 0x1p-11, spacing = 0x1p-8;
    dnnb_rmsprop_options of_rmsprop = DNNB_RMSPROP_OPTIONS_INIT;
    dnnb_adagrad_options of_adagrad = DNNB_ADAGRAD_OPTIONS_INIT;
    of_rmsprop.smoothing = 0;
    of_rmsprop.learning_rate = of_adagrad.learning_rate = step;
    for (int is_rmsprop = 0; is_rmsprop < 2; is_rmsprop++) {
        parameter p[2];
        for (int i = 0; i < COUNT(p); i++) {
            dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, i == 0 ? 1 : 7);
            p[i] = parameter_of(DNNB_BF16, LENGTH, 1, 1);
            CHECK_OK(is_rmsprop ? rmsprop(stream, &of_rmsprop, &p[i]) : adagrad(stream, &of_adagrad, &p[i]));
        }
        check_same_bits(p[0].value, p[1].value);
        double moved = 0;
        for (int64_t i = 0; i < LENGTH; i++)
            moved += 1 - tensor_get(p[0].value, i);
        const double deviation = sqrt(step * spacing / LENGTH);
        CHECK(fabs(moved / LENGTH - step) < 6 * deviation);
    }
    scratch_release();
}

Test(optimizer_rules, bad_input_is_refused)
{
    parameter p = parameter_of(DNNB_F32, 2, 1, 1);
    dnnb_rmsprop_options r = DNNB_RMSPROP_OPTIONS_INIT;
    r.momentum = 0.9;
    CHECK_REFUSED(rmsprop(NULL, &r, &p), DNNB_BAD_ARGUMENT, "velocities is NULL");
    r.momentum = -1;
    CHECK_REFUSED(rmsprop(NULL, &r, &p), DNNB_BAD_ARGUMENT, "momentum is -1");
    r.momentum = 0;
    r.smoothing = 1.5;
    CHECK_REFUSED(rmsprop(NULL, &r, &p), DNNB_BAD_ARGUMENT, "smoothing is 1.5");
    dnnb_adagrad_options a = DNNB_ADAGRAD_OPTIONS_INIT;
    a.step = 0;
    CHECK_REFUSED(adagrad(NULL, &a, &p), DNNB_BAD_ARGUMENT, "step is 0");
    a.step = 1;
    a.rate_decay = -1;
    CHECK_REFUSED(adagrad(NULL, &a, &p), DNNB_BAD_ARGUMENT, "rate_decay is -1");
    p.mean = zeros("mean", DNNB_F32, 3);
    CHECK_REFUSED(rmsprop(NULL, NULL, &p), DNNB_BAD_SHAPE, "[3]");
    p.mean = p.square;
    CHECK_REFUSED(rmsprop(NULL, NULL, &p), DNNB_BAD_LAYOUT, "overlaps");
    p.mean = NULL;
    p.square = zeros("square", DNNB_BF16, 2);
    CHECK_REFUSED(adagrad(NULL, NULL, &p), DNNB_BAD_TYPE, "square is bf16");
    p.square = NULL;
    CHECK_REFUSED(rmsprop(NULL, NULL, &p), DNNB_BAD_ARGUMENT, "squares is NULL");
    CHECK_REFUSED(adagrad(NULL, NULL, &p), DNNB_BAD_ARGUMENT, "squares is NULL");
    scratch_release();
}
