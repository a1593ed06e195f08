/* Gated activations: an activation and a product on each tile of the element-wise frame, while it is in L1. */
#include <dnnb/gated_activation.h>

#include "frame/activation.h"
#include "frame/elementwise.h"

ASSERT_NO_PADDING(dnnb_gated_activation_options, 5, 2);

enum { GATE, X, DY, INPUTS };

typedef struct {
    activation_rule activation;
    dnnb_input in[INPUTS];     /* the gate stands in for an x that is not read */
    elementwise_output out[2]; /* y, or those that are wanted of dgate and dx */
    int outputs;
    bool gives_dgate, gives_dx;
} gated_problem;

static void multiply(const elementwise_job *job, const elementwise_tile *tile, plane a, plane b, plane out)
{
    const row_tile values = as_row_tile(tile, a, b, out);
    job->kernels->combine(&values, COMBINE_MULTIPLY);
}

static void activate(const elementwise_job *job, const elementwise_tile *tile, activation_form form, plane in_out)
{
    const row_tile values = as_row_tile(tile, tile->in[GATE], in_out, in_out);
    job->kernels->activate(&values, ((const gated_problem *)job->context)->activation, form);
}

static void apply_forward(const elementwise_job *job, const elementwise_tile *tile)
{
    tile_buffer buffer;
    const plane activated = {&buffer, tile->place.columns};
    activate(job, tile, ACTIVATION_PLAIN, activated);
    multiply(job, tile, activated, tile->in[X], tile->out[0]);
}

/* dgate waits in a buffer, since either gradient may take the place of any input. */
static void apply_backward(const elementwise_job *job, const elementwise_tile *tile)
{
    const gated_problem *problem = job->context;
    tile_buffer buffers[2];
    const plane dgate = {&buffers[0], tile->place.columns}, activated = {&buffers[1], tile->place.columns};
    if (problem->gives_dgate) {
        multiply(job, tile, tile->in[X], tile->in[DY], dgate);
        activate(job, tile, ACTIVATION_GRADIENT, dgate);
    }
    if (problem->gives_dx) {
        activate(job, tile, ACTIVATION_PLAIN, activated);
        multiply(job, tile, activated, tile->in[DY], tile->out[job->outputs - 1]);
    }
    if (problem->gives_dgate) {
        const row_tile copy = as_row_tile(tile, dgate, dgate, tile->out[0]);
        job->kernels->activate(&copy, NO_ACTIVATION, ACTIVATION_PLAIN);
    }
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
                                   .apply = is_backward ? apply_backward : apply_forward,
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
    *problem = (gated_problem){.activation = ACTIVATION_OF(options),
                               .in = {gate, dgate.desc ? x : gate, dy},
                               .gives_dgate = dgate.desc,
                               .gives_dx = dx.desc};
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
