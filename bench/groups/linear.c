/* The fused linear layer against the same work in separate dnnb calls. A name ends in ROWSxOUTPUTSxINPUTS. */
#include <inttypes.h>

#include "harness/harness.h"

typedef struct {
    const char *label;
    int64_t rows, outputs, inputs;
    dnnb_activation activation;
} layer_shape;

static const layer_shape shapes[] = {
    {"mlp-relu", 128, 256, 784, DNNB_ACTIVATION_RELU},       {"dlrm-relu", 2048, 512, 13, DNNB_ACTIVATION_RELU},
    {"dlrm-sigmoid", 2048, 1, 256, DNNB_ACTIVATION_SIGMOID}, {"bert-bias", 512, 768, 768, DNNB_ACTIVATION_NONE},
    {"bert-gelu", 512, 3072, 768, DNNB_ACTIVATION_GELU_ERF}, {"gpt2-gelu", 256, 3072, 768, DNNB_ACTIVATION_GELU_TANH},
    {"llama-silu", 16, 5632, 2048, DNNB_ACTIVATION_SILU},
};

/* Without an activation, z is y and dz is dy. */
typedef struct {
    dnnb_linear_options linear;
    dnnb_activation_options activation;
    tensor x, w, w_transposed, bias, z, y, dy, dz, dx, dw, dw_transposed, dbias;
} layer;

static bool activates(const layer *l)
{
    return l->linear.activation != DNNB_ACTIVATION_NONE;
}

static void fused_forward(const contender *self)
{
    const layer *l = self->state;
    must(dnnb_linear_forward(self->stream, &l->linear, as_input(l->x), as_input(l->w), as_input(l->bias),
                             as_output(l->y), activates(l) ? as_output(l->z) : DNNB_NO_OUTPUT));
}

static void separate_forward(const contender *self)
{
    const layer *l = self->state;
    dnnb_copy_options add = DNNB_COPY_OPTIONS_INIT;
    add.beta = 1;
    must(dnnb_matmul_forward(self->stream, NULL, as_input(l->x), as_input(l->w_transposed), as_output(l->z)));
    must(dnnb_copy(self->stream, &add, as_input(l->bias), as_output(l->z)));
    if (activates(l))
        must(dnnb_activation_forward(self->stream, &l->activation, as_input(l->z), as_output(l->y)));
}

static void fused_backward(const contender *self)
{
    const layer *l = self->state;
    must(dnnb_linear_backward(self->stream, &l->linear, as_input(l->x), as_input(l->w),
                              activates(l) ? as_input(l->z) : DNNB_NO_INPUT, as_input(l->dy), as_output(l->dx),
                              as_output(l->dw), as_output(l->dbias)));
}

static void separate_backward(const contender *self)
{
    const layer *l = self->state;
    if (activates(l))
        must(dnnb_activation_backward(self->stream, &l->activation, as_input(l->z), as_input(l->dy), as_output(l->dz)));
    must(dnnb_matmul_backward(self->stream, NULL, as_input(l->x), as_input(l->w_transposed), as_input(l->dz),
                              as_output(l->dx), as_output(l->dw_transposed)));
    must(dnnb_sum(self->stream, NULL, as_input(l->dz), as_output(l->dbias)));
}

static layer new_layer(layer_shape s)
{
    layer l = {.linear = DNNB_LINEAR_OPTIONS_INIT, .activation = DNNB_ACTIVATION_OPTIONS_INIT};
    l.linear.activation = l.activation.activation = (int32_t)s.activation;
    l.x = tensor_f32(SHAPE(s.rows, s.inputs));
    l.w = tensor_f32(SHAPE(s.outputs, s.inputs));
    l.bias = tensor_f32(SHAPE(s.outputs));
    l.y = tensor_f32(SHAPE(s.rows, s.outputs));
    l.dy = tensor_f32(SHAPE(s.rows, s.outputs));
    l.z = activates(&l) ? tensor_f32(SHAPE(s.rows, s.outputs)) : l.y;
    l.dz = activates(&l) ? tensor_f32(SHAPE(s.rows, s.outputs)) : l.dy;
    l.dx = tensor_to_f32(l.x);
    l.dw = tensor_to_f32(l.w);
    l.dbias = tensor_to_f32(l.bias);
    l.w_transposed = tensor_transposed(l.w);
    l.dw_transposed = tensor_transposed(l.dw);
    return l;
}

static void compete(layer_shape s, bool backward)
{
    if (!case_begin("linear/%s/%s/%" PRId64 "x%" PRId64 "x%" PRId64, backward ? "bwd" : "fwd", s.label, s.rows,
                    s.outputs, s.inputs))
        return;
    layer l = new_layer(s);
    const double flops = (backward ? 4 : 2) * (double)(s.rows * s.outputs * s.inputs);
    case_flops(flops);
    if (backward) {
        case_result(l.dx, s.outputs);
        case_result(l.dw, s.rows);
        case_result(l.dbias, s.rows);
    } else {
        case_result(l.y, s.inputs);
        case_result(l.z, s.inputs);
    }
    case_add_dnnb("dnnb", DNNB_ROUTE_AUTO, backward ? fused_backward : fused_forward, &l);
    case_add_dnnb("separate", DNNB_ROUTE_AUTO, backward ? separate_backward : separate_forward, &l);
    case_add_peak(flops);
    case_run();
}

static void run_cases(void)
{
    for (int backward = 0; backward <= 1; backward++)
        for (size_t i = 0; i < COUNT(shapes); i++)
            compete(shapes[i], backward);
}

static const summary summaries[] = {{"fused linear against dnnb's separate calls", 0, {"separate"}}};

REGISTER_GROUP(.name = "linear", .position = 70, .run_cases = run_cases, .summaries = summaries,
               .summary_count = COUNT(summaries))
