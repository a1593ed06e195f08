/* Uniform and normal fills, on the element-wise frame. */
#include <dnnb/random.h>

#include <float.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "frame/random.h"

ASSERT_NO_PADDING(dnnb_uniform_options, 5, 0);
ASSERT_NO_PADDING(dnnb_normal_options, 5, 0);

typedef struct {
    random_key key;
    random_rule rule;
    dnnb_output y;
} fill_problem;

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const fill_problem *problem = job->context;
    for (int64_t row = 0; row < tile->place.rows; row++)
        dnnb_random_values(problem->key, &problem->rule, (uint64_t)logical_index(tile, row), tile->place.columns,
                           plane_at(job->kernels, tile->out[0], row, 0).data);
}

/* In f64 whatever y's type, so that every type gets the same values, rounded. */
static dnnb_status run(dnnb_stream *stream, const fill_problem *problem)
{
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = problem->rule.is_normal ? "normal" : "uniform",
                                                           .kernels = dnnb_kernels(IN_F64),
                                                           .cycles_per_element = problem->rule.is_normal ? 10 : 3,
                                                           .outputs = 1,
                                                           .out = &(elementwise_output){problem->y, .alpha = 1},
                                                           .needs_indices = true,
                                                           .apply = apply,
                                                           .context = problem});
}

/* The largest number of the type that is not above a limit. */
static double rounded_down(dnnb_dtype type, double limit)
{
    static const struct {
        int digits, least_exponent;
        double most;
    } formats[] = {[DNNB_F32] = {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX},
                   [DNNB_F16] = {11, -13, 65504},
                   [DNNB_BF16] = {8, FLT_MIN_EXP, 0x1.fep127},
                   [DNNB_F64] = {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX}};
    int exponent = 0;
    (void)frexp(limit, &exponent);
    const int last_place = (int)max(exponent, formats[type].least_exponent) - formats[type].digits;
    return fmin(ldexp(floor(ldexp(limit, -last_place)), last_place), formats[type].most);
}

static dnnb_status check_uniform(dnnb_stream *stream, const dnnb_uniform_options *given, dnnb_output y,
                                 fill_problem *problem)
{
    READ_OPTIONS(dnnb_uniform_options, options, given, DNNB_UNIFORM_OPTIONS_INIT);
    CHECK_FINITE(options.low, -INFINITY);
    CHECK_FINITE(options.high, options.low);
    CHECK_FINITE(options.high - options.low, 0);
    CHECK_ARGUMENTS(stream, ARGUMENT(y, WRITTEN | FLOATING_ONLY));
    random_rule rule = {.shift = options.low,
                        .scale = options.high - options.low,
                        .least = -rounded_down(y.desc->type, -options.low),
                        .most = rounded_down(y.desc->type, nextafter(options.high, -INFINITY))};
    if (rule.least > rule.most) /* the type has no number between them */
        rule.least = rule.most = options.low;
    *problem = (fill_problem){.key = {options.seed, options.offset}, .rule = rule, .y = y};
    return DNNB_OK;
}

static dnnb_status check_normal(dnnb_stream *stream, const dnnb_normal_options *given, dnnb_output y,
                                fill_problem *problem)
{
    READ_OPTIONS(dnnb_normal_options, options, given, DNNB_NORMAL_OPTIONS_INIT);
    CHECK_FINITE(options.mean, -INFINITY);
    CHECK_FINITE(options.deviation, 0);
    CHECK_ARGUMENTS(stream, ARGUMENT(y, WRITTEN | FLOATING_ONLY));
    *problem = (fill_problem){.key = {options.seed, options.offset},
                              .rule = {.is_normal = true,
                                       .shift = options.mean,
                                       .scale = options.deviation,
                                       .least = -INFINITY,
                                       .most = INFINITY},
                              .y = y};
    return DNNB_OK;
}

dnnb_status dnnb_uniform(dnnb_stream *stream, const dnnb_uniform_options *options, dnnb_output y)
{
    fill_problem problem;
    CHECK_THEN_RUN(stream, check_uniform(stream, options, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_normal(dnnb_stream *stream, const dnnb_normal_options *options, dnnb_output y)
{
    fill_problem problem;
    CHECK_THEN_RUN(stream, check_normal(stream, options, y, &problem), run(stream, &problem));
}
