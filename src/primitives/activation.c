/* Activations on the element-wise frame. */
#include "primitives/activation.h"

#include "primitives/frame/call.h"
#include "primitives/frame/elementwise.h"

ASSERT_NO_PADDING(dnnb_activation_options, 4, 2);

static void apply(const elementwise_job *job, const row_tile *tile)
{
    job->kernels->activate(tile, *(const dnnb_activation *)job->context,
                           job->inputs == 2 ? ACTIVATION_GRADIENT : ACTIVATION_PLAIN);
}

dnnb_status dnnb_run_activation(dnnb_stream *stream, dnnb_activation kind, dnnb_input x, dnnb_input dy, dnnb_output out,
                                double alpha, double beta)
{
    /* f32 would round the s32 values that ReLU only passes on. */
    const bool needs_f64 =
        ANY_IS_F64(x.desc, dy.desc, out.desc) || x.desc->type == DNNB_S32 || !fits_f32(alpha) || !fits_f32(beta);
    return dnnb_run_elementwise(stream,
                                &(elementwise_job){.name = dy.desc ? "activation_backward" : "activation",
                                                   .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                                                   .cycles_per_element = kind > DNNB_ACTIVATION_RELU ? 1.5 : 0.25,
                                                   .inputs = dy.desc ? 2 : 1,
                                                   .in = {x, dy},
                                                   .out = out,
                                                   .alpha = alpha,
                                                   .beta = beta,
                                                   .apply = apply,
                                                   .context = &kind});
}

static dnnb_status forward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x, dnnb_output y)
{
    READ_OPTIONS(dnnb_activation_options, options, given, DNNB_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options.activation);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_SAME_SHAPE(y, x);
    return dnnb_run_activation(stream, options.activation, x, DNNB_NO_INPUT, y, options.alpha, options.beta);
}

static dnnb_status backward(dnnb_stream *stream, const dnnb_activation_options *given, dnnb_input x, dnnb_input dy,
                            dnnb_output dx)
{
    READ_OPTIONS(dnnb_activation_options, options, given, DNNB_ACTIVATION_OPTIONS_INIT);
    CHECK_ACTIVATION(options.activation);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(x, IN_PLACE), ARGUMENT(dy, IN_PLACE), ARGUMENT(dx, GRADIENT | IN_PLACE));
    CHECK_SAME_SHAPE(dy, x);
    CHECK_SAME_SHAPE(dx, x);
    return dnnb_run_activation(stream, options.activation, x, dy, dx, options.alpha, options.beta_dx);
}

dnnb_status dnnb_activation_forward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                    dnnb_output y)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, x, y));
}

dnnb_status dnnb_activation_backward(dnnb_stream *stream, const dnnb_activation_options *options, dnnb_input x,
                                     dnnb_input dy, dnnb_output dx)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, x, dy, dx));
}
