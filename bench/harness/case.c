/* The case that is being put together, and the check that its contenders agree. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "runner.h"

enum { MAX_RESULTS = 4 };

/* Rounding errors add up like a random walk. This allows for the worst of millions of elements, in two contenders. */
static const double EPSILONS_PER_STEP = 8;
/* However short the row, oneDNN's logsoftmax is up to 3.4e-6 from an f64 reference. */
static const double PEER_LOG_ERROR = 4e-6;

/* Two roundings to bf16 in each of two contenders. */
static const double BF16_STEPS_ERROR = 0x1p-6;
static const double FAST_MATH_ERROR = 0x1p-11;

typedef struct {
    tensor actual, expected;
    int64_t terms;
    bool is_added_to;
} checked_result;

static bench_case current;
static checked_result results[MAX_RESULTS];
static int result_count, disagreement_count;
static double rounding_error; /* that a contender may add by rounding its factors */

bool case_begin(const char *name_format, ...)
{
    current = (bench_case){0};
    result_count = 0;
    rounding_error = 0;
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(current.name, sizeof current.name, name_format, arguments);
    va_end(arguments);
    return is_selected(current.name);
}

void case_flops(double flops)
{
    current.flops = flops;
}

void case_bytes(double bytes)
{
    current.bytes = bytes;
}

void case_tag(unsigned tags)
{
    current.tags |= tags;
}

void case_result(tensor result, int64_t terms)
{
    if (result_count == MAX_RESULTS)
        fail("%s has more than %d results", current.name, MAX_RESULTS);
    results[result_count++] = (checked_result){.actual = result, .terms = terms};
}

void case_accumulator(tensor result)
{
    case_result(result, 1);
    results[result_count - 1].is_added_to = true;
}

contender *case_add(const char *name, contender_call *run, void *state)
{
    if (current.count == MAX_CONTENDERS)
        fail("%s has more than %d contenders", current.name, MAX_CONTENDERS);
    contender *added = &current.contenders[current.count++];
    *added = (contender){.name = name, .run = run, .state = state, .kernel = ""};
    return added;
}

contender *case_add_dnnb(const char *name, dnnb_route route, contender_call *run, void *state)
{
    contender *added = case_add(name, run, state);
    added->stream = scoped_stream();
    must(dnnb_stream_set_route(added->stream, route));
    return added;
}

void case_rounds_to_bf16(void)
{
    rounding_error = BF16_STEPS_ERROR;
}

contender *with_math(dnnb_math math, contender *who)
{
    rounding_error = fmax(rounding_error, math == DNNB_MATH_BF16 ? BF16_STEPS_ERROR : FAST_MATH_ERROR);
    must(dnnb_stream_set_math(who->stream, math));
    return who;
}

/* To NaN, so that a contender must write every element, or to 1 if it adds to them. */
static void reset(const checked_result *result)
{
    const tensor value = tensor_f32(0, NULL);
    *(float *)value.data = result->is_added_to ? 1 : NAN;
    must(dnnb_copy(NULL, NULL, as_input(value), as_output(result->actual)));
}

static double tolerance(const checked_result *result)
{
    const dnnb_dtype type = dnnb_desc_type(result->actual.desc);
    const double last_place = type == DNNB_BF16 ? 0x1p-7 : type == DNNB_F16 ? 0x1p-10 : FLT_EPSILON;
    return last_place + rounding_error + PEER_LOG_ERROR + EPSILONS_PER_STEP * FLT_EPSILON * sqrt((double)result->terms);
}

/* The largest difference over the largest expected value, unless that is 0. NaN if there is a NaN. */
static double relative_error(tensor actual, tensor expected)
{
    const float *x = actual.data, *y = expected.data;
    const int64_t count = dnnb_desc_elements(expected.desc);
    float worst = 0, largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const float difference = fabsf(x[i] - y[i]);
        if (isnan(difference))
            return NAN;
        worst = difference > worst ? difference : worst;
        largest = fabsf(y[i]) > largest ? fabsf(y[i]) : largest;
    }
    return largest > 0 ? worst / largest : worst;
}

static bool agrees(const contender *who)
{
    for (int r = 0; r < result_count; r++)
        reset(&results[r]);
    who->run(who);
    if (who->collect)
        who->collect(who);

    for (int r = 0; r < result_count; r++) {
        checked_result *result = &results[r];
        const tensor values = tensor_to_f32(result->actual);
        if (!result->expected.desc)
            result->expected = values;
        const double error = relative_error(values, result->expected);
        if (!(error <= tolerance(result))) {
            printf("%s: DISAGREEMENT: result %d of %s is off by %.2g, where %.2g is allowed\n", current.name, r,
                   who->name, error, tolerance(result));
            return false;
        }
    }
    return true;
}

void case_run(void)
{
    bool all_agree = true;
    for (int i = 0; i < current.count && all_agree; i++)
        all_agree = current.contenders[i].yardstick != 0 || agrees(&current.contenders[i]);

    if (all_agree) {
        time_in_turns(current.contenders, current.count, seconds_per_contender(), NULL, current.seconds);
        for (int i = 0; i < current.count; i++)
            if (current.contenders[i].stream)
                current.contenders[i].kernel = dnnb_stream_last_kernel(current.contenders[i].stream);
        report_case(&current);
    } else {
        disagreement_count++;
    }
    release_all();
}

int disagreements(void)
{
    return disagreement_count;
}
