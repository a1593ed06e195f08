/* Gated activations, in one pass of the element-wise frame. */
#include <dnnb/gated_activation.h>

#include "frame/activation.h"
#include "frame/elementwise.h"
#include "kernels/elements.h"

ASSERT_NO_PADDING(dnnb_gated_activation_options, 5, 2);

enum { GATE, X, DY, INPUTS };

typedef struct {
    activation_rule activation;
    dnnb_input in[INPUTS];     /* the gate stands in for an x that is not read */
    elementwise_output out[2]; /* y, or those that are wanted of dgate and dx */
    int outputs;
    bool gives_dgate;
} gated_problem;

static void activate(const elementwise_job *job, const row_tile *values, activation_form form)
{
    job->kernels->elements->activate(values, ((const gated_problem *)job->context)->activation, form);
}

/* Without dgate, dx is the forward formula with dy for x. */
static void apply_product(const elementwise_job *job, const elementwise_tile *tile)
{
    const row_tile values = as_row_tile(tile, tile->in[GATE], tile->in[job->inputs - 1], tile->out[0]);
    activate(job, &values, ACTIVATION_GATED);
}

static void apply_gradients(const elementwise_job *job, const elementwise_tile *tile)
{
    tile_buffer unwanted_dx;
    row_tile values = as_row_tile(tile, tile->in[GATE], tile->in[X], tile->out[0]);
    values.in[DY] = tile->in[DY];
    values.second_out = job->outputs > 1 ? tile->out[1] : (plane){&unwanted_dx, 0};
    activate(job, &values, ACTIVATION_GATED_GRADIENTS);
}

static dnnb_status run(dnnb_stream *stream, const gated_problem *problem)
{
    const dnnb_input *in = problem->in;
    const elementwise_output *out = problem->out;
    if (problem->outputs == 0)
        return DNNB_OK;
    const bool is_backward = in[DY].desc;
    const bool needs_f64 = ANY_IS_F64(in[GATE].desc, in[X].desc, in[DY].desc, out[0].tensor.desc, out[1].tensor.desc) ||
                           !fits_f32(out[0].beta) || !fits_f32(out[1].beta);
    return dnnb_run_elementwise(
        stream, &(elementwise_job){.name = is_backward ? "gated_activation_backward" : "gated_activation",
                                   .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                   .cycles_per_element = 2.0 * problem->outputs,
                                   .inputs = is_backward ? 3 : 2,
                                   .outputs = problem->outputs,
                                   .in = in,
                                   .out = out,
                                   .takes_halves = true,
                                   .has_one_pass = !problem->gives_dgate || problem->outputs > 1,
                                   .apply = problem->gives_dgate ? apply_gradients : apply_product,
                                   .context = problem});
}

static void add_output(gated_problem *problem, dnnb_output tensor, double beta)
{
    if (tensor.desc)
        problem->out[problem->outputs++] = (elementwise_output){tensor, 1, beta};
}

enum { READ = FLOATING_ONLY | IN_PLACE };

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_gated_activation_options *given, dnnb_input gate,
                                 dnnb_input x, dnnb_output y, gated_problem *problem)
{
    READ_OPTIONS(dnnb_gated_activation_options, options, given, DNNB_GATED_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(gate, READ), ARGUMENT(x, READ), ARGUMENT(y, WRITTEN | FLOATING_ONLY | IN_PLACE));
    CHECK_SAME_SHAPE(x, gate);
    CHECK_SAME_SHAPE(y, gate);
    *problem = (gated_problem){.activation = ACTIVATION_OF(options), .in = {gate, x}};
    add_output(problem, y, options.beta);
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_gated_activation_options *given, dnnb_input gate,
                                  dnnb_input x, dnnb_input dy, dnnb_output dgate, dnnb_output dx,
                                  gated_problem *problem)
{
    READ_OPTIONS(dnnb_gated_activation_options, options, given, DNNB_GATED_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(gate, READ), ARGUMENT(x, READ | (dgate.desc ? 0 : UNREAD)), ARGUMENT(dy, READ),
                    ARGUMENT(dgate, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(dx, GRADIENT | OPTIONAL | IN_PLACE));
    CHECK_SAME_SHAPE(x, gate);
    CHECK_SAME_SHAPE(dy, gate);
    CHECK_SAME_SHAPE(dgate, gate);
    CHECK_SAME_SHAPE(dx, gate);
    *problem = (gated_problem){
        .activation = ACTIVATION_OF(options), .in = {gate, dgate.desc ? x : gate, dy}, .gives_dgate = dgate.desc};
    add_output(problem, dgate, options.beta_dgate);
    add_output(problem, dx, options.beta_dx);
    return DNNB_OK;
}

dnnb_status dnnb_gated_activation_forward(dnnb_stream *stream, const dnnb_gated_activation_options *options,
                                          dnnb_input gate, dnnb_input x, dnnb_output y)
{
    gated_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, gate, x, y, &problem), run(stream, &problem));
}

dnnb_status dnnb_gated_activation_backward(dnnb_stream *stream, const dnnb_gated_activation_options *options,
                                           dnnb_input gate, dnnb_input x, dnnb_input dy, dnnb_output dgate,
                                           dnnb_output dx)
{
    gated_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, gate, x, dy, dgate, dx, &problem), run(stream, &problem));
}
