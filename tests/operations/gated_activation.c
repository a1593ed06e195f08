#include "activation.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_gated_activation_forward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_gated_activation_backward(stream, options, in[0], in[1], in[2], out[0], out[1]);
}

static dnnb_gated_activation_options random_options(void)
{
    const dnnb_gated_activation_options o = {
        sizeof o, random_beta(), random_beta(), random_beta(), random_negative_slope(), random_activation(), 0};
    note("activation %d, betas %g %g %g", o.activation, o.beta, o.beta_dgate, o.beta_dx);
    return o;
}

/* Any of them may take an output too. */
static void draw_inputs(call_size size, int count, tensor **inputs)
{
    static const char *const names[] = {"gate", "x", "dy"};
    const tensor_shape shape = random_call_shape(size);
    for (int i = 0; i < count; i++)
        inputs[i] = random_output(names[i], random_float_type(), shape, 1);
    tensor_fill_uniform(inputs[0], -5, 5);
}

static estimate times(dnnb_dtype work, estimate a, double b)
{
    return (estimate){a.value * b, (a.error + 2 * roundoff(work) * fabs(a.value)) * fabs(b)};
}

static estimate *gated(test_activation act, dnnb_dtype work, const tensor *gate, const tensor *x)
{
    estimate *results = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++)
        results[i] = times(work, reference_activation(act, work, (estimate){tensor_get(gate, i), 0}), tensor_get(x, i));
    return results;
}

static test_call draw_forward(call_size size)
{
    const dnnb_gated_activation_options o = random_options();
    tensor *in[2];
    draw_inputs(size, COUNT(in), in);
    tensor *y = one_in(3) ? in[one_in(2)] : random_output("y", random_float_type(), in[0]->shape, o.beta);
    const dnnb_dtype work = WORK_TYPE_OF(in[0], in[1], y);
    const estimate *expected = blend_all(work, gated(ACTIVATION_IN(o), work, in[0], in[1]), o.beta, y);
    return (test_call){run_forward, scratch_copy(&o, sizeof o), {in[0], in[1]}, {y}, {expected}};
}

static test_call draw_backward(call_size size)
{
    const dnnb_gated_activation_options o = random_options();
    tensor *in[3];
    int places[COUNT(in)];
    draw_inputs(size, COUNT(in), in);
    random_order(COUNT(in), places);
    tensor *dgate = one_in(3) ? in[places[0]] : random_gradient("dgate", in[0]->shape, o.beta_dgate);
    tensor *dx = one_in(3) ? in[places[1]] : random_gradient("dx", in[0]->shape, o.beta_dx);
    const dnnb_dtype work = WORK_TYPE_OF(in[0], dgate ? in[1] : NULL, in[2], dgate, dx);
    estimate *slopes = SCRATCH(estimate, in[0]->count);
    for (int64_t i = 0; i < in[0]->count; i++)
        slopes[i] = times(work, reference_activation_gradient(ACTIVATION_IN(o), work, tensor_get(in[0], i), 1),
                          tensor_get(in[1], i) * tensor_get(in[2], i));
    return (test_call){run_backward,
                       scratch_copy(&o, sizeof o),
                       {in[0], in[1], in[2]},
                       {dgate, dx},
                       {blend_all(work, slopes, o.beta_dgate, dgate),
                        blend_all(work, gated(ACTIVATION_IN(o), work, in[0], in[2]), o.beta_dx, dx)}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_gated_activation_forward", .draw = draw_forward},
                               {.name = "dnnb_gated_activation_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
