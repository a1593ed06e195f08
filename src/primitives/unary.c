/* Elementary functions, on the element-wise frame. */
#include <dnnb/unary.h>

#include <float.h>

#include "frame/activation.h"
#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/functions.h"

ASSERT_NO_PADDING(dnnb_unary_options, 7, 2);

typedef struct {
    unary_rule rule;
    unary_form form;
    dnnb_input in[2]; /* x, and any dy */
    elementwise_output out;
} unary_problem;

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const unary_problem *problem = job->context;
    const row_tile values = as_row_tile(tile, tile->in[0], tile->in[job->inputs - 1], tile->out[0]);
    job->kernels->functions->unary(&values, &problem->rule, problem->form);
}

static dnnb_status run(dnnb_stream *stream, const unary_problem *problem)
{
    const dnnb_unary_function function = problem->rule.function;
    const bool is_short = function == DNNB_UNARY_ABS || function == DNNB_UNARY_CLAMP || function == DNNB_UNARY_ROUND;
    const bool needs_f64 = ANY_IS_F64(problem->in[0].desc, problem->in[1].desc, problem->out.tensor.desc) ||
                           !fits_f32(problem->out.alpha) || !fits_f32(problem->out.beta);
    return dnnb_run_elementwise(stream,
                                &(elementwise_job){.name = problem->form == UNARY_PLAIN ? "unary" : "unary_backward",
                                                   .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                   .cycles_per_element = is_short ? 0.25 : 1,
                                                   .inputs = problem->form == UNARY_PLAIN ? 1 : 2,
                                                   .outputs = 1,
                                                   .in = problem->in,
                                                   .out = &problem->out,
                                                   .takes_halves = true,
                                                   .has_one_pass = true,
                                                   .apply = apply,
                                                   .context = problem});
}

static dnnb_status check_options(const dnnb_unary_options *given, dnnb_unary_options *out, unary_problem *problem)
{
    READ_OPTIONS(dnnb_unary_options, options, given, DNNB_UNARY_OPTIONS_INIT);
    CHECK_RANGE(options.function, DNNB_UNARY_EXP, DNNB_UNARY_ROUND);
    CHECK_FLAG(options.from_y);
    if (!(fabs(options.exponent) <= FLT_MAX))
        return FAIL(DNNB_BAD_ARGUMENT, "options.exponent is %g, but must be finite in f32", options.exponent);
    if (isnan(options.low) || isnan(options.high))
        return FAIL(DNNB_BAD_ARGUMENT, "options.low is %g and options.high is %g, but neither may be NaN", options.low,
                    options.high);
    problem->rule = (unary_rule){(dnnb_unary_function)options.function, options.exponent, options.low, options.high};
    *out = options;
    return DNNB_OK;
}

enum { READ = FLOATING_ONLY | IN_PLACE };

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_unary_options *given, dnnb_input x, dnnb_output y,
                                 unary_problem *problem)
{
    dnnb_unary_options options;
    TRY(check_options(given, &options, problem));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    problem->form = UNARY_PLAIN;
    problem->out = (elementwise_output){y, options.alpha, options.beta};
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_unary_options *given, dnnb_input x, dnnb_input dy,
                                  dnnb_output dx, unary_problem *problem)
{
    dnnb_unary_options options;
    TRY(check_options(given, &options, problem));
    TRY(dnnb_check_unscaled_result(options.from_y, options.alpha));
    if (options.from_y && options.function != DNNB_UNARY_EXP && options.function != DNNB_UNARY_SQRT &&
        options.function != DNNB_UNARY_RSQRT)
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.from_y is 1 and options.function is %d, but only exp, sqrt and rsqrt can go back from y",
                    options.function);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, READ), ARGUMENT(dy, READ), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    problem->form = options.from_y ? UNARY_GRADIENT_FROM_Y : UNARY_GRADIENT;
    problem->out = (elementwise_output){dx, options.alpha, options.beta_dx};
    return DNNB_OK;
}

dnnb_status dnnb_unary_forward(dnnb_stream *stream, const dnnb_unary_options *options, dnnb_input x, dnnb_output y)
{
    unary_problem problem = {.in = {x}};
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_unary_backward(dnnb_stream *stream, const dnnb_unary_options *options, dnnb_input x, dnnb_input dy,
                                dnnb_output dx)
{
    unary_problem problem = {.in = {x, dy}};
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, dy, dx, &problem), run(stream, &problem));
}
