#include "support/support.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_prelu_forward(stream, options, in[0], in[1], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_prelu_backward(stream, options, in[0], data_if(out[0].desc, in[1]), in[2], out[0], out[1]);
}

static dnnb_prelu_options random_options(void)
{
    const dnnb_prelu_options o = {sizeof o, random_beta(), random_beta(), random_beta()};
    note("betas %g %g %g", o.beta, o.beta_dx, o.beta_dslope);
    return o;
}

static tensor *random_operand(const char *name, tensor_shape shape, bool in_place)
{
    return in_place ? random_output(name, random_float_type(), shape, 1)
                    : random_input(name, random_float_type(), shape);
}

/* values where x is above 0, and otherwise slope * values, blended into out. */
static estimate *sloped(const tensor *x, const tensor *slope, const tensor *values, const tensor *out, double beta)
{
    if (!out)
        return NULL;
    const dnnb_dtype work = WORK_TYPE_OF(slope, values, out);
    estimate *results = SCRATCH(estimate, x->count);
    for (int64_t i = 0; i < x->count; i++) {
        const double value = tensor_get(values, i);
        const double product = value * tensor_get(slope, shape_source(slope->shape, x->shape, i));
        results[i] = tensor_get(x, i) > 0 ? (estimate){value, 0} : (estimate){product, roundoff(work) * fabs(product)};
    }
    return blend_all(work, results, beta, out);
}

static estimate *slope_gradient(const tensor *x, const tensor *dy, const tensor *dslope, double beta)
{
    if (!dslope)
        return NULL;
    const dnnb_dtype work = WORK_TYPE_OF(x, dy, dslope);
    const double relative = 2 * roundoff(work) + sum_roundoff(work, dslope->count ? x->count / dslope->count : 0);
    estimate *sums = SCRATCH(estimate, dslope->count);
    for (int64_t i = 0; i < x->count; i++) {
        const double term = fmin(tensor_get(x, i), 0) * tensor_get(dy, i);
        estimate *sum = &sums[shape_source(dslope->shape, x->shape, i)];
        *sum = (estimate){sum->value + term, sum->error + relative * fabs(term)};
    }
    return blend_all(work, sums, beta, dslope);
}

static test_call draw_forward(call_size size)
{
    const dnnb_prelu_options o = random_options();
    const bool in_place = one_in(5);
    tensor *x = random_operand("x", random_call_shape(size), in_place);
    tensor *slope = random_operand("slope", random_broadcast(x->shape), false);
    tensor *y = in_place ? x : random_output("y", random_float_type(), x->shape, o.beta);
    return (test_call){run_forward, scratch_copy(&o, sizeof o), {x, slope}, {y}, {sloped(x, slope, x, y, o.beta)}};
}

static test_call draw_backward(call_size size)
{
    const dnnb_prelu_options o = random_options();
    const bool over_x = one_in(6), over_dy = !over_x && one_in(5);
    tensor *x = random_operand("x", random_call_shape(size), over_x);
    tensor *slope = random_operand("slope", random_broadcast(x->shape), false);
    tensor *dy = random_operand("dy", x->shape, over_dy);
    tensor *dx = over_x ? x : over_dy ? dy : random_gradient("dx", x->shape, o.beta_dx);
    tensor *dslope = random_gradient("dslope", slope->shape, o.beta_dslope);
    return (test_call){run_backward,
                       scratch_copy(&o, sizeof o),
                       {x, slope, dy},
                       {dx, dslope},
                       {sloped(x, slope, dy, dx, o.beta_dx), slope_gradient(x, dy, dslope, o.beta_dslope)}};
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_prelu_forward", .draw = draw_forward},
                               {.name = "dnnb_prelu_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
