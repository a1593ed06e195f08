/* The stochastic rounding of f16 and bf16 values. */
#include <stddef.h>

#include "operations/philox.h"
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

/* The 16 bits of an element, from the plain generator. */
static uint32_t reference_bits(dnnb_sgd_options options, int place, int64_t index)
{
    const philox_block key = reference_philox(options.seed, options.offset + (uint64_t)place, (uint64_t)options.step);
    const philox_block block = reference_philox(key.words[0] | (uint64_t)key.words[1] << 32,
                                                key.words[2] | (uint64_t)key.words[3] << 32, (uint64_t)index / 8);
    return block.words[index % 8 / 2] >> index % 2 * 16 & 0xffff;
}

Test(optimizer_rounding, the_bits_follow_from_seed_step_place_and_index_alone)
{
    for (trial t = trials(40); trial_next(&t);) {
        const tensor_shape shape = random_call_shape(t.seed % 8 ? SMALL_CALL : LARGE_CALL);
        const dnnb_dtype type = HALVES[random_int(0, 1)];
        const double spacing = spacing_above_one(type);
        const tensor *values[] = {tensor_fill(random_output("first", type, shape, 1), 1),
                                  tensor_fill(random_output("second", type, shape, 1), 1)};
        const dnnb_input gradient =
            input_of(tensor_fill(random_input("gradient", random_float_type(), shape), spacing / 4));
        dnnb_sgd_options options = adding(random_log_int(1, INT64_C(1) << 40));
        options.seed = random_key_part();
        options.offset = random_key_part();
        CHECK_OK(dnnb_sgd_step(stream_new(t.route, ONE_OF(int, 1, 3, 64)), &options, 2,
                               (dnnb_input[]){gradient, gradient},
                               (dnnb_output[]){output_of(values[0]), output_of(values[1])}, NULL, NULL));
        for (int place = 0; place < COUNT(values); place++)
            for (int64_t i = 0; i < values[place]->count; i++)
                CHECK(tensor_get(values[place], i) == 1 + spacing * (reference_bits(options, place, i) >= 0xc000));
    }
}

Test(optimizer_rounding, an_uncounted_step_does_not_depend_on_layout_or_threads)
{
    for (trial t = trials(24); trial_next(&t);) {
        const tensor_shape shape = random_call_shape(t.seed % 4 ? SMALL_CALL : LARGE_CALL);
        const tensor *value = random_output("value", HALVES[random_int(0, 1)], shape, 1);
        const tensor *gradient = random_input("gradient", random_float_type(), shape);
        tensor *packed[] = {tensor_new("value", value->type, shape, PACKED),
                            tensor_new("gradient", gradient->type, shape, PACKED)};
        tensor_assign(packed[0], (int)value->count, tensor_values(value));
        tensor_assign(packed[1], (int)value->count, tensor_values(gradient));
        dnnb_stream *team = stream_new(t.route, ONE_OF(int, 3, 64));
        sgd(team, (dnnb_sgd_options)DNNB_SGD_OPTIONS_INIT, gradient, value);
        CHECK(value->count == 0 || ran_kernel(team, "sgd"));
        sgd(stream_new(t.route, 1), (dnnb_sgd_options)DNNB_SGD_OPTIONS_INIT, packed[1], packed[0]);
        check_same_bits(value, packed[0]);
    }
}
