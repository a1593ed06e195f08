/* Dropout and the random fills. */
#include "operations/philox.h"
#include "suite.h"

/* The known answers that come with Philox's authors' library, Random123. */
Test(random, the_reference_is_philox)
{
    static const struct {
        uint64_t seed, offset, counter;
        philox_block result;
    } answers[] = {{0, 0, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
                   {UINT64_MAX, UINT64_MAX, UINT64_MAX, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
                   {0x299f31d0a4093822,
                    0x0370734413198a2e,
                    0x85a308d3243f6a88,
                    {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}}};
    for (int i = 0; i < COUNT(answers); i++) {
        const philox_block found = reference_philox(answers[i].seed, answers[i].offset, answers[i].counter);
        CHECK(memcmp(&found, &answers[i].result, sizeof found) == 0);
    }
}

Test(random, calls_match_the_reference)
{
    check_operation("dnnb_uniform", SMALL_CALL, 200);
    check_operation("dnnb_uniform", LARGE_CALL, 16);
    check_operation("dnnb_normal", SMALL_CALL, 200);
    check_operation("dnnb_normal", LARGE_CALL, 16);
    check_operation("dnnb_dropout_forward", SMALL_CALL, 200);
    check_operation("dnnb_dropout_forward", LARGE_CALL, 16);
    check_operation("dnnb_dropout_backward", SMALL_CALL, 200);
    check_operation("dnnb_dropout_backward", LARGE_CALL, 16);
}

/* A mean of this many values is within 5 of its standard errors with a probability of 1 - 6e-7. */
enum { SAMPLES = 1 << 18 };

static void check_moment(const tensor *t, int power, double expected, double variance)
{
    double sum = 0;
    for (int64_t i = 0; i < t->count; i++)
        sum += pow(tensor_get(t, i), power);
    CHECK_THAT(fabs(sum / SAMPLES - expected) <= 5 * sqrt(variance / SAMPLES), "moment %d is %g", power, sum / SAMPLES);
}

Test(random, values_have_their_distributions)
{
    tensor *y = tensor_new("y", DNNB_F32, SHAPE(SAMPLES), PACKED);
    CHECK_OK(dnnb_normal(NULL, NULL, output_of(y)));
    check_moment(y, 1, 0, 1);
    check_moment(y, 2, 1, 2);
    check_moment(y, 4, 3, 96);
    CHECK_OK(dnnb_uniform(NULL, NULL, output_of(y)));
    check_moment(y, 1, 0.5, 1.0 / 12);
    check_moment(y, 2, 1.0 / 3, 4.0 / 45);
    dnnb_dropout_options options = DNNB_DROPOUT_OPTIONS_INIT;
    options.probability = 0.2;
    CHECK_OK(dnnb_dropout_forward(NULL, &options, input_of(tensor_fill(y, 1)), output_of(y)));
    check_moment(y, 1, 1, 0.25);
}

/* Each probability is within half a step of 0 or 1, in the steps of the 16 bits that most elements draw. */
Test(random, rare_drops_and_rare_survivors_come_at_their_rates)
{
    enum { ELEMENTS = 1 << 20, CALLS = 20 };
    const double rate = 7e-6, expected = rate * ELEMENTS * CALLS;
    const float one = 1;
    const dnnb_desc *ones = desc_new(DNNB_F32, SHAPE(ELEMENTS), INTS(0));
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(ELEMENTS), PACKED);
    for (int counts_drops = 0; counts_drops < 2; counts_drops++) {
        dnnb_dropout_options options = DNNB_DROPOUT_OPTIONS_INIT;
        options.probability = counts_drops ? rate : 1 - rate;
        int found = 0;
        for (; options.offset < CALLS; options.offset++) {
            CHECK_OK(dnnb_dropout_forward(NULL, &options, dnnb_in(ones, &one), output_of(y)));
            for (int i = 0; i < ELEMENTS; i++)
                if ((((const float *)y->data)[i] == 0) == counts_drops) {
                    CHECK((reference_dropout_factor(options.probability, 0, options.offset, i) == 0) == counts_drops);
                    found++;
                }
        }
        CHECK_THAT(fabs(found - expected) <= 5 * sqrt(expected), "%d elements, not about %g", found, expected);
    }
}

/* Short rows are drawn several at a time, and long ones in pieces. */
Test(random, dropout_of_rows_with_gaps_on_any_team)
{
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16};
    dnnb_dropout_options options = DNNB_DROPOUT_OPTIONS_INIT;
    options.probability = 0.5;
    for (trial t = trials(2 * COUNT(types)); trial_next(&t);) {
        const int64_t terms = t.seed % 2 ? random_int(3, 99) : random_int(1025, 5000);
        const tensor_shape shape = SHAPE(60000 / terms, terms);
        const tensor *x = tensor_fill_whole(tensor_strided("x", types[t.seed % 3], shape, INTS(terms + 3, 1)), 1, 99);
        estimate *expected = SCRATCH(estimate, x->count);
        for (int64_t at = 0; at < x->count; at++)
            expected[at].value = tensor_get(x, at) * reference_dropout_factor(options.probability, 0, 0, at);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        CHECK_OK(dnnb_dropout_forward(stream, &options, input_of(x), output_of(x)));
        check_tensor(x, expected);
        check_gaps(x);
    }
}

/* The suite runs on each instruction set. */
Test(random, normal_values_have_the_same_bits_on_every_cpu)
{
    const tensor *y = tensor_new("y", DNNB_F64, SHAPE(1000), PACKED);
    CHECK_OK(dnnb_normal(NULL, NULL, output_of(y)));
    uint64_t sum = 0;
    for (int64_t i = 0; i < y->count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const double *)y->data + i, sizeof bits);
        sum += bits;
    }
    CHECK_THAT(sum == UINT64_C(0x01f1c48b0dfa3b17), "the sum of the bits is %" PRIx64, sum);
}

Test(random, uniform_values_stay_between_limits_that_their_type_lacks)
{
    static const struct {
        dnnb_dtype type;
        double low, high;
    } cases[] = {{DNNB_BF16, 0.7, 0.9}, {DNNB_F16, -1e5, 1e5}};
    for (int i = 0; i < COUNT(cases); i++) {
        const dnnb_uniform_options options = {sizeof options, 1, 0, cases[i].low, cases[i].high};
        const tensor *y = tensor_new("y", cases[i].type, SHAPE(5000), PACKED);
        CHECK_OK(dnnb_uniform(NULL, &options, output_of(y)));
        for (int64_t at = 0; at < y->count; at++)
            CHECK(tensor_get(y, at) >= options.low && tensor_get(y, at) < options.high);
    }
}

Test(random, dropping_everything_gives_zeros)
{
    dnnb_dropout_options options = DNNB_DROPOUT_OPTIONS_INIT;
    options.probability = 1;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(2, -3)), *y = tensor_clone(x), *dx = tensor_clone(x);
    CHECK_OK(dnnb_dropout_forward(NULL, &options, input_of(x), output_of(y)));
    CHECK_OK(dnnb_dropout_backward(NULL, &options, input_of(x), output_of(dx)));
    check_filled(y, 0, 0);
    check_filled(dx, 0, 0);
}

Test(random, bad_input_is_refused)
{
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(2), PACKED),
                 *bytes = tensor_new("bytes", DNNB_U8, SHAPE(2), PACKED);
    dnnb_dropout_options dropout = DNNB_DROPOUT_OPTIONS_INIT;
    dnnb_uniform_options uniform = DNNB_UNIFORM_OPTIONS_INIT;
    dnnb_normal_options normal = DNNB_NORMAL_OPTIONS_INIT;
    dropout.probability = 1.5;
    uniform.low = 2;
    normal.deviation = -1;
    CHECK_REFUSED(dnnb_dropout_forward(NULL, &dropout, input_of(y), output_of(y)), DNNB_BAD_ARGUMENT,
                  "probability is 1.5");
    CHECK_REFUSED(dnnb_uniform(NULL, &uniform, output_of(y)), DNNB_BAD_ARGUMENT, "high is 1, but must be at least 2");
    CHECK_REFUSED(dnnb_normal(NULL, &normal, output_of(y)), DNNB_BAD_ARGUMENT, "deviation is -1");
    CHECK_REFUSED(dnnb_normal(NULL, NULL, output_of(bytes)), DNNB_BAD_TYPE, "y is u8");
}
