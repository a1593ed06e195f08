/* Rules that hold for each operation that tests/operations/ enlists. */
#include <fenv.h>
#include <float.h>

#include "suite.h"

enum { OPTIONS_TAIL = 24 };

static size_t options_size(const test_call *call)
{
    return *(const size_t *)call->options;
}

/* The call's options in a block of exactly this size, cut short or filled up with zeros. */
static unsigned char *resized_options(const test_call *call, size_t size)
{
    unsigned char *options = SCRATCH(unsigned char, size);
    memcpy(options, call->options, size < options_size(call) ? size : options_size(call));
    memcpy(options, &size, sizeof size);
    return options;
}

Test(every_operation, longer_options_pass_only_with_a_zero_tail)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = each_route(); trial_next(&t);) {
            test_call call = call_draw(op, SMALL_CALL);
            const size_t size = options_size(&call) + OPTIONS_TAIL;
            unsigned char *options = resized_options(&call, size);
            call.options = options;
            options[size - 1] = 1;
            CHECK_REFUSED(call_run(&call, t.stream), DNNB_UNSUPPORTED, op->name, "options");
            options[size - 1] = 0;
            check_call(&call, t.stream);
        }
}

Test(every_operation, zeroed_options_are_refused_with_a_pointer_to_init)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(1); trial_next(&t);) {
            test_call call = call_draw(op, SMALL_CALL);
            call.options = SCRATCH(unsigned char, options_size(&call));
            CHECK_REFUSED(call_run(&call, t.stream), DNNB_BAD_ARGUMENT, op->name, "_OPTIONS_INIT");
        }
}

Test(every_operation, results_repeat_bit_for_bit_whatever_ran_before)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(6); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 3 ? LARGE_CALL : SMALL_CALL), again = call_clone(&call);
            CHECK_OK(call_run(&call, t.stream));
            CHECK_OK(call_run(&again, stream_new(t.route, t.threads)));
            check_same_outputs(&call, &again);
            CHECK_OK(call_run(&again, t.stream));
            check_same_outputs(&call, &again);
        }
}

Test(every_operation, a_trimmed_stream_with_a_tiny_cache_works)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(20); trial_next(&t);) {
            CHECK_OK(dnnb_stream_set_cache_capacity(t.stream, 1));
            const test_call call = call_draw(op, SMALL_CALL);
            check_call(&call, t.stream);
            CHECK(stats_of(t.stream).entries <= 1);
            CHECK_OK(dnnb_stream_trim(t.stream));
            CHECK(stats_of(t.stream).entries == 0 && stats_of(t.stream).workspace_bytes == 0);
        }
}

static bool keeps_subnormals(void)
{
    volatile float tiny = FLT_MIN;
    tiny /= 4;
    return tiny * 4 == FLT_MIN;
}

Test(every_operation, the_callers_floating_point_mode_is_left_alone)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = each_route(); trial_next(&t);) {
            const test_call call = call_draw(op, t.threads == 1 ? SMALL_CALL : LARGE_CALL);
            CHECK_EQ(fesetround(FE_UPWARD), 0);
            CHECK_OK(call_run(&call, t.stream));
            volatile float one = 1;
            CHECK(fegetround() == FE_UPWARD && one + FLT_MIN > one && keeps_subnormals());
            CHECK_EQ(fesetround(FE_TONEAREST), 0);
        }
}

static const test_call *intact_call;
static int forgotten_place; /* among the inputs, and then the outputs */

static dnnb_status run_without_a_descriptor(dnnb_stream *stream, const void *options, const dnnb_input *inputs,
                                            const dnnb_output *outputs)
{
    dnnb_input in[MAX_CALL_INPUTS];
    dnnb_output out[MAX_CALL_OUTPUTS];
    memcpy(in, inputs, sizeof in);
    memcpy(out, outputs, sizeof out);
    static double data;
    if (forgotten_place < MAX_CALL_INPUTS)
        in[forgotten_place] = dnnb_in(NULL, &data);
    else
        out[forgotten_place - MAX_CALL_INPUTS] = dnnb_out(NULL, &data);
    return intact_call->run(stream, options, in, out);
}

/* In each place that the operation has been seen to use, whether or not this call has a tensor there. */
Test(every_operation, data_without_a_descriptor_is_refused)
{
    for (const operation *op = operations(); op; op = op->next) {
        bool is_used[MAX_CALL_INPUTS + MAX_CALL_OUTPUTS] = {false};
        for (trial t = trials(30); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            test_call forgetful = call;
            forgetful.run = run_without_a_descriptor;
            intact_call = &call;
            for (int i = 0; i < MAX_CALL_INPUTS + MAX_CALL_OUTPUTS; i++) {
                forgotten_place = i;
                const tensor *given = i < MAX_CALL_INPUTS ? call.inputs[i] : call.outputs[i - MAX_CALL_INPUTS];
                is_used[i] |= given && strcmp(given->name, "case") != 0; /* a contraction's equation travels as one */
                if (is_used[i])
                    CHECK_REFUSED(call_run(&forgetful, t.stream), DNNB_BAD_ARGUMENT, op->name, ".desc is NULL");
            }
        }
    }
}
