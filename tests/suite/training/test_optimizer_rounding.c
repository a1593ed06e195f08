/* The stochastic rounding of f16 and bf16 values. */
#include <stddef.h>
#include <stdlib.h>

#include "suite.h"

static const dnnb_dtype HALVES[] = {DNNB_BF16, DNNB_F16};
static const double DEVIATIONS = 5; /* that a seeded mean may be from its expectation */

static double spacing_above_one(dnnb_dtype type)
{
    return type == DNNB_BF16 ? 0x1p-7 : 0x1p-10;
}

static tensor *filled(const char *name, dnnb_dtype type, int64_t count, double value)
{
    return tensor_fill(tensor_new(name, type, SHAPE(count), PACKED), value);
}

static double mean_of(const tensor *t)
{
    double sum = 0;
    for (int64_t i = 0; i < t->count; i++)
        sum += tensor_get(t, i);
    return sum / (double)t->count;
}

/* A step with these adds the gradient to the value. */
static dnnb_sgd_options adding(int64_t step)
{
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    options.learning_rate = -1;
    options.step = step;
    return options;
}

static void sgd(dnnb_stream *stream, dnnb_sgd_options options, const tensor *gradient, const tensor *value)
{
    CHECK_OK(dnnb_sgd_step(stream, &options, 1, (dnnb_input[]){input_of(gradient)}, (dnnb_output[]){output_of(value)},
                           NULL, NULL));
}

Test(optimizer_rounding, small_updates_add_up)
{
    enum { ELEMENTS = 1000, STEPS = 1000, ADAMW = 0, COUNTED_SGD, UNCOUNTED_SGD, KINDS };
    for (int h = 0; h < COUNT(HALVES); h++)
        for (int kind = 0; kind < KINDS; kind++) {
            const tensor *value = filled("value", HALVES[h], ELEMENTS, 1), *zeros = filled("g", HALVES[h], ELEMENTS, 0);
            const dnnb_output mean = output_of(filled("mean", DNNB_F32, ELEMENTS, 0));
            const dnnb_output square = output_of(filled("square", DNNB_F32, ELEMENTS, 0));
            dnnb_adamw_options adamw = DNNB_ADAMW_OPTIONS_INIT;
            dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
            adamw.weight_decay = options.weight_decay = 0.1;
            if (kind == UNCOUNTED_SGD)
                options.size = offsetof(dnnb_sgd_options, step);
            for (int step = 1; step <= STEPS; step++) {
                adamw.step = options.step = step;
                if (kind == ADAMW)
                    CHECK_OK(dnnb_adamw_step(NULL, &adamw, 1, (dnnb_input[]){input_of(zeros)},
                                             (dnnb_output[]){output_of(value)}, &mean, &square, NULL, NULL));
                else
                    sgd(NULL, options, zeros, value);
            }
            /* Each step adds a variance below its size times the spacing. Bits that repeated would add far more. */
            const double exact = pow(1 - 1e-4, STEPS), deviation = sqrt(0.1 * spacing_above_one(HALVES[h]) / 2);
            CHECK_THAT(fabs(mean_of(value) - exact) < DEVIATIONS * deviation / sqrt(ELEMENTS), "kind %d has mean %g",
                       kind, mean_of(value));
            check_filled(value, DEVIATIONS * deviation, exact);
        }
}

/* Takes steps of 2^-10 down from bf16 ones, whose spacing is 2^-8, with a new optimizer after each period. */
static void descend(bool is_adamw, int steps, int period, const tensor *gradient, const tensor *value)
{
    tensor *mean = filled("mean", DNNB_F32, value->count, 0), *square = filled("square", DNNB_F32, value->count, 0);
    dnnb_adamw_options adamw = DNNB_ADAMW_OPTIONS_INIT;
    dnnb_sgd_options options = DNNB_SGD_OPTIONS_INIT;
    adamw.learning_rate = options.learning_rate = 0x1p-10;
    adamw.weight_decay = 0;
    for (int step = 0; step < steps; step++) {
        adamw.step = options.step = step % period + 1;
        if (!is_adamw) {
            sgd(NULL, options, gradient, value);
            continue;
        }
        if (adamw.step == 1) {
            tensor_fill(mean, 0);
            tensor_fill(square, 0);
        }
        CHECK_OK(dnnb_adamw_step(NULL, &adamw, 1, (dnnb_input[]){input_of(gradient)}, (dnnb_output[]){output_of(value)},
                                 (dnnb_output[]){output_of(mean)}, (dnnb_output[]){output_of(square)}, NULL, NULL));
    }
}

/* Each element's moves must be binomial. As in an embedding, only one short run of a large tensor has a gradient. */
Test(optimizer_rounding, a_count_that_starts_again_draws_new_bits)
{
    enum { ELEMENTS = 20000, FIRST = 12345, TOUCHED = 500, STEPS = 200 };
    const int periods[] = {1, 5, 100};
    const double exact = 1 - STEPS * 0x1p-10, variance = STEPS * 0.25 * 0.75 * 0x1p-16;
    tensor *gradient = filled("gradient", DNNB_BF16, ELEMENTS, 0), *value = filled("value", DNNB_BF16, ELEMENTS, 1);
    for (int i = FIRST; i < FIRST + TOUCHED; i++)
        tensor_set(gradient, i, 1);
    for (int variant = 0; variant < 2 * COUNT(periods); variant++) {
        descend(variant & 1, STEPS, periods[variant / 2], gradient, tensor_fill(value, 1));
        double sum = 0, squares = 0;
        for (int i = FIRST; i < FIRST + TOUCHED; i++) {
            sum += tensor_get(value, i) - exact;
            squares += pow(tensor_get(value, i) - exact, 2);
        }
        CHECK_THAT(fabs(sum) < DEVIATIONS * sqrt(TOUCHED * variance), "variant %d is off by %g", variant,
                   sum / TOUCHED);
        CHECK_THAT(fabs(squares / TOUCHED / variance - 1) < DEVIATIONS * sqrt(2.0 / TOUCHED),
                   "variant %d has %g times the variance", variant, squares / TOUCHED / variance);
    }
}

Test(optimizer_rounding, a_new_step_seed_or_gradient_keeps_a_scalar_moving)
{
    enum { STEPS = 200, NEW_STEP = 0, NEW_SEED, NEW_GRADIENT, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        tensor *gradient = filled("gradient", DNNB_F32, 1, 0), *value = filled("value", DNNB_BF16, 1, 1);
        for (int step = 0; step < STEPS; step++) {
            dnnb_sgd_options options = adding(kind == NEW_STEP ? step : 0);
            options.seed = kind == NEW_SEED ? (uint64_t)step : 0;
            /* These differences are lost in the sum with the value. */
            sgd(NULL, options, tensor_fill(gradient, -0x1p-10 - (kind == NEW_GRADIENT) * step * 0x1p-33), value);
        }
        check_filled(value, DEVIATIONS * sqrt(STEPS * 0.25 * 0.75) * 0x1p-8, 1 - STEPS * 0x1p-10);
    }
}

static void check_chance(dnnb_dtype type, dnnb_dtype work, double near, double far, double chance)
{
    enum { ELEMENTS = 4099 };
    const tensor *value = filled("value", type, ELEMENTS, near);
    sgd(NULL, adding(1), filled("gradient", work, ELEMENTS, chance * (far - near)), value);
    for (int64_t i = 0; i < ELEMENTS; i++)
        CHECK(tensor_get(value, i) == near || tensor_get(value, i) == far);
    const double share = (mean_of(value) - near) / (far - near);
    CHECK_THAT(fabs(share - chance) < DEVIATIONS * sqrt(chance * (1 - chance) / ELEMENTS), "%g went from %a to %a",
               share, near, far);
}

Test(optimizer_rounding, each_neighbour_has_its_chance_in_all_of_the_range)
{
    const struct {
        dnnb_dtype type;
        double near, far;
    } cases[] = {{DNNB_BF16, 1, 0x1.02p0},         {DNNB_BF16, 1, 0x1.fep-1},
                 {DNNB_BF16, 0, 0x1p-133},         {DNNB_BF16, 0x1.fcp127, 0x1.fep127},
                 {DNNB_F16, 1, 0x1.004p0},         {DNNB_F16, 0, 0x1p-24},
                 {DNNB_F16, 0x5p-24, 0x4p-24},     {DNNB_F16, 0x3ffp-24, 0x1p-14},
                 {DNNB_F16, 0x1p-14, 0x1.004p-14}, {DNNB_F16, 65472, 65504}};
    for (int i = 0; i < COUNT(cases); i++)
        for (int sign = -1; sign <= 1; sign += 2) {
            check_chance(cases[i].type, DNNB_F32, sign * cases[i].near, sign * cases[i].far, 0.25);
            check_chance(cases[i].type, DNNB_F64, sign * cases[i].near, sign * cases[i].far, 0.875);
        }
}

Test(optimizer_rounding, every_number_of_the_type_is_left_alone)
{
    enum { PATTERNS = 1 << 16 };
    for (int variant = 0; variant < 4; variant++) {
        const tensor *value = filled("value", HALVES[variant & 1], PATTERNS, 0);
        for (int bits = 0; bits < PATTERNS; bits++)
            memcpy((char *)value->data + value->offsets[bits], &(uint16_t){(uint16_t)bits}, sizeof(uint16_t));
        const double *before = tensor_values(value);
        sgd(NULL, adding(1), filled("gradient", variant & 2 ? DNNB_F64 : DNNB_F32, PATTERNS, -0.0), value);
        for (int i = 0; i < PATTERNS; i++) {
            const double after = tensor_get(value, i);
            CHECK(isnan(before[i]) ? isnan(after) : after == before[i] && !signbit(after) == !signbit(before[i]));
        }
    }
}

Test(optimizer_rounding, chance_makes_no_infinity_and_loses_no_nan)
{
    enum { ELEMENTS = 200 };
    for (int h = 0; h < COUNT(HALVES); h++) {
        const double largest = HALVES[h] == DNNB_F16 ? 65504 : 0x1.fep127, gap = HALVES[h] == DNNB_F16 ? 32 : 0x1p120;
        tensor *value = filled("value", HALVES[h], ELEMENTS, largest);
        tensor *gradient = filled("gradient", DNNB_F32, ELEMENTS, 0.49 * gap);
        sgd(NULL, adding(1), gradient, value);
        check_filled(value, 0, largest);
        sgd(NULL, adding(2), tensor_fill(gradient, gap / 2), value);
        check_filled(value, 0, INFINITY);
        for (int64_t i = 0; i < ELEMENTS; i++)
            memcpy((char *)gradient->data + gradient->offsets[i], &(uint32_t){0x7fffffff}, sizeof(uint32_t));
        sgd(NULL, adding(3), gradient, tensor_fill(value, 1));
        check_filled(value, 0, NAN);
    }
}

Test(optimizer_rounding, copies_are_rounded_to_nearest)
{
    const tensor *value = filled("value", DNNB_BF16, 100, 1), *copy = filled("copy", DNNB_BF16, 100, 0);
    const dnnb_sgd_options options = adding(1);
    CHECK_OK(dnnb_sgd_step(NULL, &options, 1, (dnnb_input[]){input_of(filled("gradient", DNNB_F32, 100, 0x1p-9))},
                           (dnnb_output[]){output_of(value)}, NULL, (dnnb_output[]){output_of(copy)}));
    check_filled(copy, 0, 1);
    CHECK(mean_of(value) > 1);
}

Test(optimizer_rounding, equal_elements_are_rounded_independently)
{
    enum { ELEMENTS = 1 << 16 };
    for (int in_f64 = 0; in_f64 < 2; in_f64++) {
        const tensor *value = filled("value", DNNB_BF16, ELEMENTS, 1);
        sgd(NULL, adding(0), filled("gradient", in_f64 ? DNNB_F64 : DNNB_F32, ELEMENTS, 0x1p-8), value);
        const double *after = tensor_values(value);
        for (int distance = 1; distance < ELEMENTS; distance = distance < 32 ? distance + 1 : 2 * distance) {
            const int pairs = ELEMENTS - distance;
            int alike = 0;
            for (int i = 0; i < pairs; i++)
                alike += after[i] == after[i + distance];
            CHECK_THAT(abs(2 * alike - pairs) < DEVIATIONS * sqrt(pairs), "%d of %d are alike at a distance of %d",
                       alike, pairs, distance);
        }
    }
}

Test(optimizer_rounding, the_bits_do_not_depend_on_the_team_or_the_rest_of_the_call)
{
    for (trial t = trials(24); trial_next(&t);) {
        const tensor_shape shape = random_call_shape(t.seed % 4 ? SMALL_CALL : LARGE_CALL);
        tensor *value = random_output("value", HALVES[random_int(0, 1)], shape, 1);
        const tensor *other = random_output("other", value->type, shape, 1);
        const tensor *gradient = random_input("gradient", random_float_type(), shape);
        const dnnb_sgd_options options = adding(random_int(0, 1));
        const double *before = tensor_values(value);
        sgd(stream_new(t.route, 1), options, gradient, value);
        const double *alone = tensor_values(value);

        tensor_assign(value, (int)value->count, before);
        dnnb_stream *team = stream_new(t.route, ONE_OF(int, 3, 64));
        CHECK_OK(dnnb_sgd_step(team, &options, 2, (dnnb_input[]){input_of(gradient), input_of(gradient)},
                               (dnnb_output[]){output_of(other), output_of(value)}, NULL, NULL));
        CHECK(value->count == 0 || ran_kernel(team, "sgd"));
        for (int64_t i = 0; i < value->count; i++)
            CHECK(tensor_get(value, i) == alone[i]);
    }
}

/* Replicas may run on different CPUs. The digest was recorded, and changes with the hashes and the size of a block. */
Test(optimizer_rounding, the_bits_are_the_same_on_every_instruction_set)
{
    enum { ELEMENTS = 20011 };
    uint32_t digest = 0;
    for (int in_f64 = 0; in_f64 < 2; in_f64++) {
        tensor *gradient = filled("gradient", in_f64 ? DNNB_F64 : DNNB_F32, ELEMENTS, 0);
        const tensor *value = filled("value", DNNB_BF16, ELEMENTS, 1);
        for (int i = 0; i < ELEMENTS; i++)
            tensor_set(gradient, i, i % 7 - 2);
        descend(true, 3, 2, gradient, value);
        for (int i = 0; i < ELEMENTS; i++)
            digest = 31 * digest + (uint32_t)(256 * tensor_get(value, i));
    }
    CHECK_THAT(digest == 0x95c3979d, "the digest is %#x", digest);
}
