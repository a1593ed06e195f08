/* AdamW where the squares of the gradients are too small for the state's type. */
#include <float.h>

#include "suite.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

static void flush_subnormals(bool is_on)
{
    const unsigned results_and_operands = 0x8040;
    _mm_setcsr(is_on ? _mm_getcsr() | results_and_operands : _mm_getcsr() & ~results_and_operands);
}
#elif defined(__aarch64__)
static void flush_subnormals(bool is_on)
{
    const uint64_t flush_to_zero = 1 << 24;
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(is_on ? mode | flush_to_zero : mode & ~flush_to_zero) : "memory");
}
#else
#define flush_subnormals(is_on) ((void)(is_on))
#endif

typedef struct {
    dnnb_adamw_options options;
    tensor *gradient, *value, *mean, *square, *max_square;
    bool flushes;
} run;

static run run_new(dnnb_dtype value_type, dnnb_dtype state_type, int64_t count, double epsilon, bool is_amsgrad)
{
    run r = {.options = DNNB_ADAMW_OPTIONS_INIT,
             .gradient = tensor_new("gradient", state_type, SHAPE(count), PACKED),
             .value = tensor_new("value", value_type, SHAPE(count), PACKED),
             .mean = tensor_new("mean", state_type, SHAPE(count), PACKED),
             .square = tensor_new("square", state_type, SHAPE(count), PACKED),
             .max_square = is_amsgrad ? tensor_new("max_square", state_type, SHAPE(count), PACKED) : NULL};
    r.options.epsilon = epsilon;
    r.options.weight_decay = 0;
    return r;
}

static void take_step(run *r)
{
    const dnnb_input gradient = input_of(r->gradient);
    const dnnb_output value = output_of(r->value), mean = output_of(r->mean), square = output_of(r->square);
    const dnnb_output largest = output_of(r->max_square);
    flush_subnormals(r->flushes);
    const dnnb_status status =
        dnnb_adamw_step(NULL, &r->options, 1, &gradient, &value, &mean, &square, r->max_square ? &largest : NULL, NULL);
    flush_subnormals(false);
    CHECK_OK(status);
    r->options.step++;
}

Test(optimizer_underflow, a_subnormal_square_is_kept_where_epsilon_would_not_hide_its_loss)
{
    const struct {
        dnnb_dtype type;
        double gradient, epsilon;
    } cases[] = {{DNNB_F32, 1e-18, 1e-30}, {DNNB_F32, 1e-18, 0}, {DNNB_F32, 1e-18, 1e-60}, {DNNB_F64, 1e-153, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        run r = run_new(cases[i].type, cases[i].type, 1, cases[i].epsilon, false);
        tensor_fill(r.gradient, cases[i].gradient);
        take_step(&r);
        tensor_fill(r.gradient, 0);
        take_step(&r);
        check_filled(r.value, 1e-8, -1e-3 * (1 + 0.09 / 0.19 / sqrt(0.000999 / 0.001999)));
    }
}

/* Each element's gradients are its own size times one sequence of ones and zeros. The exact step follows from that
   sequence and from epsilon over the size, with nothing to underflow. */
static void check_no_step_is_inflated(run r, double least_normal)
{
    enum { STEPS = 48 };
    const int64_t count = r.value->count;
    double *sizes = SCRATCH(double, count), mean = 0, square = 0, largest = 0;
    for (int64_t i = 0; i < count;
         i++) /* most have a square near the least normal number, and the last is that number */
        sizes[i] = i == count - 1 ? least_normal : ldexp(sqrt(least_normal) * 1.25, 30 - 2 * (int)i);
    for (int step = 1; step <= STEPS; step++) {
        const double g = step == 1 || (step > 8 && step < 40), beta1 = r.options.beta1, beta2 = r.options.beta2;
        mean = beta1 * mean + (1 - beta1) * g;
        square = beta2 * square + (1 - beta2) * g;
        largest = fmax(largest, square);
        const double root = sqrt((r.max_square ? largest : square) / (1 - pow(beta2, step)));
        for (int64_t i = 0; i < count; i++)
            tensor_set(r.gradient, i, g * sizes[i]);
        tensor_fill(r.value, 0);
        take_step(&r);
        for (int64_t i = 0; i < count; i++) {
            const double exact = 1e-3 * mean / (1 - pow(beta1, step)) / (root + r.options.epsilon / sizes[i]);
            const double share = -tensor_get(r.value, i) / exact, rounding = 4 * STEPS * FLT_EPSILON;
            /* The last element's mean times the rate is itself subnormal, and has few digits. */
            const double most = i == count - 1 ? 1.01 : 1 + rounding;
            CHECK_THAT(share >= 0 && share <= most && (i > 0 || share >= 1 - rounding),
                       "step %d is %g of the exact one for gradients of %g, with epsilon %g and flushing %d", step,
                       share, sizes[i], r.options.epsilon, r.flushes);
        }
    }
}

Test(optimizer_underflow, no_step_is_inflated)
{
    const dnnb_dtype types[][2] = {{DNNB_F32, DNNB_F32}, {DNNB_F64, DNNB_F32}, {DNNB_F64, DNNB_F64}};
    const double epsilons[] = {0, 1e-300, 1e-155, 1e-30, 1e-19, 1e-15, 1e-8};
    for (int t = 0; t < COUNT(types); t++)
        for (int e = 0; e < COUNT(epsilons); e++)
            for (int variant = 0; variant < 8; variant++) {
                run r = run_new(types[t][0], types[t][1], 35, epsilons[e], variant & 1);
                r.flushes = variant & 2;
                r.options.beta2 = variant & 4 ? 0.5 : 0.999;
                check_no_step_is_inflated(r, types[t][1] == DNNB_F32 ? FLT_MIN : DBL_MIN);
            }
}

Test(optimizer_underflow, a_square_that_was_flushed_elsewhere_does_not_inflate_the_step)
{
    run r = run_new(DNNB_F32, DNNB_F32, 1, 1e-30, false);
    tensor_fill(r.mean, 1e-19);
    r.options.step = 2;
    take_step(&r);
    CHECK(tensor_get(r.value, 0) < 0 && tensor_get(r.value, 0) > -0.00067);
}

Test(optimizer_underflow, a_silent_unit_leaves_the_subnormals)
{
    for (int variant = 0; variant < 8; variant++) {
        run r = run_new(variant & 1 ? DNNB_F64 : DNNB_F32, DNNB_F32, 3, variant & 2 ? 1e-30 : 1e-8, variant & 4);
        r.options.beta1 = 0.5;
        r.options.beta2 = 0.75;
        tensor_assign(r.gradient, VALUES(1e-10, 1e-20, 0));
        take_step(&r);
        tensor_fill(r.gradient, 0);
        for (int step = 0; step < 200; step++)
            take_step(&r);
        check_filled(r.mean, 0, 0);
        const double resting = variant & 2 ? 2 * FLT_MIN : 0;
        check_values(r.square, 0, VALUES(resting, resting, 0));
        CHECK(!r.max_square || tensor_get(r.max_square, 1) == resting);
    }
}
