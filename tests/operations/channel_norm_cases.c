/* Random calls of batch and group norm. */
#include "channel_norm.h"
#include "norm.h"

static tensor_shape random_norm_shape(call_size size)
{
    if (size == SMALL_CALL)
        return random_shape((int)random_int(2, one_in(8) ? DNNB_MAX_RANK : 5), 2000);
    switch (random_int(0, 3)) {
    case 0: return SHAPE(random_int(2, 4), random_int(8, 40), random_int(16, 24), random_int(16, 24));
    case 1: return SHAPE(random_int(2, 5), random_int(100, 600), 7, random_int(3, 7));
    case 2: return SHAPE(random_int(1, 2), random_int(1, 3), random_int(10000, 20000));
    default: return SHAPE(random_int(500, 1500), random_int(10, 70));
    }
}

static tensor *optional_input(const char *name, tensor_shape shape)
{
    return one_in(3) ? NULL : random_input(name, random_float_type(), shape);
}

static tensor *optional_output(const char *name, tensor_shape shape)
{
    return one_in(3) ? NULL : random_output(name, random_float_type(), shape, 0);
}

static tensor *running(const char *name, const norm_case *c, double low, double high)
{
    const tensor_shape shape = SHAPE(c->x->shape.dims[1]);
    return tensor_fill_uniform(tensor_new(name, random_float_type(), shape, random_layout(OUTPUT_LAYOUTS)), low, high);
}

static norm_case random_case(norm_kind kind, call_size size, bool writes_x)
{
    norm_case c = {.kind = kind, .options = DNNB_BATCH_NORM_OPTIONS_INIT};
    c.x = random_norm_input(random_norm_shape(size), random_float_type(), writes_x);
    const int64_t channels = c.x->shape.dims[1];
    c.groups = one_in(4) && channels > 0 ? channels : random_log_int(1, channels + 1);
    while (channels % c.groups != 0)
        c.groups--;
    dnnb_batch_norm_options *o = &c.options;
    o->epsilon = ONE_OF(double, 1e-5, 1e-5, 1e-12, 0.5);
    o->momentum = ONE_OF(double, 0.1, 0.1, 1, 0.7);
    double *const betas[] = {&o->beta, &o->beta_dx, &o->beta_dresidual, &o->beta_dweight, &o->beta_dbias};
    for (int i = 0; i < COUNT(betas); i++)
        *betas[i] = random_beta();
    if (kind != GROUP_NORM && one_in(2))
        o->activation = ONE_OF(int32_t, DNNB_ACTIVATION_RELU, DNNB_ACTIVATION_RELU6, DNNB_ACTIVATION_LEAKY_RELU);
    o->negative_slope = ONE_OF(double, 0.01, 0.2, 0, 3);
    o->biased = one_in(3) || c.x->count == channels;
    c.weight = optional_input("weight", SHAPE(channels));
    if (kind == FROZEN_BATCH_NORM) {
        const double first = c.x->count > 0 ? tensor_get(c.x, 0) : 0;
        c.running_mean = running("running_mean", &c, first - 1, first + 1);
        c.running_variance = running("running_variance", &c, 0.01, 2);
    }
    return c;
}

static tensor_shape statistics_shape(const norm_case *c)
{
    return c->kind == GROUP_NORM ? SHAPE(c->x->shape.dims[0], c->groups) : SHAPE(c->x->shape.dims[1]);
}

static test_call forward_of(norm_kind kind, call_size size)
{
    const bool over_x = one_in(6), over_residual = !over_x && kind != GROUP_NORM && one_in(8);
    norm_case c = random_case(kind, size, over_x);
    c.bias = optional_input("bias", SHAPE(c.x->shape.dims[1]));
    c.y = over_x ? c.x : random_output("y", random_float_type(), c.x->shape, over_residual ? 1 : c.options.beta);
    if (kind != GROUP_NORM)
        c.residual = over_residual ? c.y : one_in(2) ? NULL : random_input("residual", random_float_type(), c.x->shape);
    if (kind != FROZEN_BATCH_NORM) {
        c.mean = optional_output("mean", statistics_shape(&c));
        c.rstd = optional_output("rstd", statistics_shape(&c));
    }
    if (kind == BATCH_NORM) {
        c.running_mean = one_in(3) ? NULL : running("running_mean", &c, -1, 1);
        c.running_variance = one_in(3) ? NULL : running("running_variance", &c, 0, 2);
    }
    return norm_forward_call(c);
}

static test_call backward_of(norm_kind kind, call_size size)
{
    const bool over_x = one_in(8), over_dy = one_in(4), has_residual = kind != GROUP_NORM && one_in(2);
    norm_case c = random_case(kind, size, over_x);
    const tensor_shape shape = c.x->shape, channels = SHAPE(shape.dims[1]);
    const int lowest = c.options.activation == DNNB_ACTIVATION_LEAKY_RELU ? -7 : 0;
    if (c.options.activation != DNNB_ACTIVATION_NONE)
        c.y = tensor_fill_whole(tensor_new("y", random_float_type(), shape, random_layout(INPUT_LAYOUTS)), lowest, 7);
    c.dy =
        over_dy ? random_output("dy", random_float_type(), shape, 1) : random_input("dy", random_float_type(), shape);
    c.dx = over_x ? c.x : over_dy && one_in(2) ? c.dy : random_gradient("dx", shape, c.options.beta_dx);
    if (has_residual)
        c.dresidual = over_dy && c.dx != c.dy ? c.dy : random_gradient("dresidual", shape, c.options.beta_dresidual);
    c.dweight = random_gradient("dweight", channels, c.options.beta_dweight);
    c.dbias = random_gradient("dbias", channels, c.options.beta_dbias);
    if (kind != FROZEN_BATCH_NORM) {
        c.mean = optional_output("mean", statistics_shape(&c));
        c.rstd = one_in(3) ? NULL
                           : random_output("rstd", ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_BF16),
                                           statistics_shape(&c), 0);
    }
    return norm_backward_call(c);
}

#define DRAW(name, pass, kind)            \
    static test_call name(call_size size) \
    {                                     \
        return pass(kind, size);          \
    }

DRAW(draw_batch_forward, forward_of, BATCH_NORM)
DRAW(draw_batch_backward, backward_of, BATCH_NORM)
DRAW(draw_frozen_forward, forward_of, FROZEN_BATCH_NORM)
DRAW(draw_frozen_backward, backward_of, FROZEN_BATCH_NORM)
DRAW(draw_group_forward, forward_of, GROUP_NORM)
DRAW(draw_group_backward, backward_of, GROUP_NORM)

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_batch_norm_forward", .draw = draw_batch_forward},
                               {.name = "dnnb_batch_norm_backward", .draw = draw_batch_backward},
                               {.name = "dnnb_batch_norm_inference_forward", .draw = draw_frozen_forward},
                               {.name = "dnnb_batch_norm_inference_backward", .draw = draw_frozen_backward},
                               {.name = "dnnb_group_norm_forward", .draw = draw_group_forward},
                               {.name = "dnnb_group_norm_backward", .draw = draw_group_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
