#include "frame/activation.h"

#include "frame/elementwise.h"
#include "kernels/elements.h"

enum { INPUT_X, INPUT_DY };

/* A rectifier's result lies on the same piece as its x. */
static activation_form form_of(const activation_problem *problem)
{
    if (!problem->backward)
        return ACTIVATION_PLAIN;
    const dnnb_activation kind = problem->activation.kind;
    const bool is_rectifier = kind == DNNB_ACTIVATION_NONE || kind == DNNB_ACTIVATION_RELU ||
                              kind == DNNB_ACTIVATION_LEAKY_RELU || kind == DNNB_ACTIVATION_RELU6;
    return problem->from_y && !is_rectifier ? ACTIVATION_GRADIENT_AT_RESULT : ACTIVATION_GRADIENT;
}

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const activation_problem *problem = job->context;
    const plane dy = problem->backward ? tile->in[INPUT_DY] : (plane){0};
    const row_tile values = as_row_tile(tile, tile->in[INPUT_X], dy, tile->out[0]);
    job->kernels->elements->activate(&values, problem->activation, form_of(problem));
}

dnnb_status dnnb_run_activation(dnnb_stream *stream, const activation_problem *problem)
{
    const dnnb_input in[] = {[INPUT_X] = problem->x, [INPUT_DY] = problem->dy};
    const elementwise_output out = {.tensor = problem->out, .alpha = problem->alpha, .beta = problem->beta};
    /* f32 would round the s32 values that ReLU only passes on. */
    const bool needs_f64 = ANY_IS_F64(problem->x.desc, problem->dy.desc, problem->out.desc) ||
                           problem->x.desc->type == DNNB_S32 || !fits_f32(problem->alpha) || !fits_f32(problem->beta);
    const dnnb_activation kind = problem->activation.kind;
    const bool has_exponential =
        (kind >= DNNB_ACTIVATION_GELU_ERF && kind <= DNNB_ACTIVATION_SIGMOID) || kind >= DNNB_ACTIVATION_ELU;
    return dnnb_run_elementwise(stream,
                                &(elementwise_job){.name = problem->backward ? "activation_backward" : "activation",
                                                   .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                   .cycles_per_element = has_exponential ? 1.5 : 0.25,
                                                   .inputs = problem->backward ? 2 : 1,
                                                   .outputs = 1,
                                                   .in = in,
                                                   .out = &out,
                                                   .takes_halves = true,
                                                   .has_one_pass = true,
                                                   .apply = apply,
                                                   .context = problem});
}

dnnb_status dnnb_check_activation_parameter(const char *name, double value)
{
    if (value != 0 && !isnormal((float)value))
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, which is outside f32's normal range", name, value);
    return DNNB_OK;
}

/* Forward's result would hold alpha too, and a slope that was read from it would be wrong. */
dnnb_status dnnb_check_unscaled_result(bool from_y, double alpha)
{
    if (from_y && alpha != 1)
        return FAIL(DNNB_BAD_ARGUMENT, "options.alpha is %g, but must be 1 under options.from_y", alpha);
    return DNNB_OK;
}

dnnb_status dnnb_check_activation(int32_t activation, double negative_slope)
{
    TRY(dnnb_check_range("options.activation", activation, DNNB_ACTIVATION_NONE, DNNB_ACTIVATION_MISH));
    return dnnb_check_activation_parameter("options.negative_slope", negative_slope);
}
