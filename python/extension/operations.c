#include "operations.h"

/* clang-format off */
#define KIND_OF(x) _Generic((x), double: FIELD_REAL, int32_t: FIELD_INT32, int64_t: FIELD_INT64)
#define NUMBER(group, name) {#name, offsetof(call, options.group.name), KIND_OF(((call *)NULL)->options.group.name), NULL}
#define CHOICE(group, name, choices) {#name, offsetof(call, options.group.name), FIELD_CHOICE, choices}
/* clang-format on */

static const char *const activations[] = {"none", "relu", "gelu_erf", "gelu_tanh", "silu", "tanh", "sigmoid", NULL};
static const char *const modes[] = {"axis", "instance", "channel", NULL};
static const char *const reductions[] = {"none", "sum", "mean", NULL};

static const keywords copy_keywords = {{.copy = DNNB_COPY_OPTIONS_INIT}, {NUMBER(copy, alpha), NUMBER(copy, beta)}};

static const keywords matmul_keywords = {{.matmul = DNNB_MATMUL_OPTIONS_INIT},
                                         {NUMBER(matmul, alpha), NUMBER(matmul, beta), NUMBER(matmul, beta_da),
                                          NUMBER(matmul, beta_db), NUMBER(matmul, transpose_a),
                                          NUMBER(matmul, transpose_b), NUMBER(matmul, flatten), NUMBER(matmul, axis_a),
                                          NUMBER(matmul, axis_b)}};

static const keywords linear_keywords = {{.linear = DNNB_LINEAR_OPTIONS_INIT},
                                         {NUMBER(linear, beta), NUMBER(linear, beta_dx), NUMBER(linear, beta_dw),
                                          NUMBER(linear, beta_dbias), CHOICE(linear, activation, activations)}};

static const keywords contract_keywords = {{.contract = DNNB_CONTRACT_OPTIONS_INIT},
                                           {NUMBER(contract, alpha),
                                            NUMBER(contract, beta),
                                            NUMBER(contract, beta_da),
                                            NUMBER(contract, beta_db),
                                            NUMBER(contract, range_begin),
                                            NUMBER(contract, range_end),
                                            NUMBER(contract, use_range),
                                            {"pairs", 0, FIELD_PAIRS, NULL}}};

static const keywords einsum_keywords = {{.contract = DNNB_CONTRACT_OPTIONS_INIT},
                                         {NUMBER(contract, alpha),
                                          NUMBER(contract, beta),
                                          NUMBER(contract, beta_da),
                                          NUMBER(contract, beta_db),
                                          NUMBER(contract, range_begin),
                                          NUMBER(contract, range_end),
                                          NUMBER(contract, use_range),
                                          {"equation", 0, FIELD_EQUATION, NULL}}};

static const keywords softmax_keywords = {{.softmax = DNNB_SOFTMAX_OPTIONS_INIT},
                                          {NUMBER(softmax, alpha), NUMBER(softmax, beta), NUMBER(softmax, beta_dx),
                                           NUMBER(softmax, scale), CHOICE(softmax, mode, modes), NUMBER(softmax, axis),
                                           NUMBER(softmax, zero_masked_rows), NUMBER(softmax, causal),
                                           NUMBER(softmax, causal_offset)}};

static const keywords activation_keywords = {{.activation = DNNB_ACTIVATION_OPTIONS_INIT},
                                             {NUMBER(activation, alpha), NUMBER(activation, beta),
                                              NUMBER(activation, beta_dx),
                                              CHOICE(activation, activation, activations)}};

static const keywords layer_norm_keywords = {{.layer_norm = DNNB_LAYER_NORM_OPTIONS_INIT},
                                             {NUMBER(layer_norm, epsilon), NUMBER(layer_norm, beta),
                                              NUMBER(layer_norm, beta_dx), NUMBER(layer_norm, beta_dweight),
                                              NUMBER(layer_norm, beta_dbias), NUMBER(layer_norm, axis),
                                              NUMBER(layer_norm, rms)}};

static const keywords cross_entropy_keywords = {
    {.cross_entropy = DNNB_CROSS_ENTROPY_OPTIONS_INIT},
    {NUMBER(cross_entropy, alpha), NUMBER(cross_entropy, beta), NUMBER(cross_entropy, beta_dlogits),
     NUMBER(cross_entropy, label_smoothing), NUMBER(cross_entropy, ignore_index), NUMBER(cross_entropy, axis),
     CHOICE(cross_entropy, reduction, reductions)}};

static const keywords attention_keywords = {{.attention = DNNB_ATTENTION_OPTIONS_INIT},
                                            {NUMBER(attention, scale), NUMBER(attention, beta_dq),
                                             NUMBER(attention, beta_dk), NUMBER(attention, beta_dv),
                                             NUMBER(attention, causal), NUMBER(attention, causal_offset)}};

static dnnb_status copy(call *c)
{
    return dnnb_copy(NULL, &c->options.copy, c->in[0], c->out[0]);
}

static dnnb_status sum(call *c)
{
    return dnnb_sum(NULL, &c->options.copy, c->in[0], c->out[0]);
}

static dnnb_status matmul_output_shape(call *c)
{
    return dnnb_matmul_output_shape(&c->options.matmul, c->in[0].desc, c->in[1].desc, &c->rank, c->dims);
}

static dnnb_status matmul_forward(call *c)
{
    return dnnb_matmul_forward(NULL, &c->options.matmul, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status matmul_backward(call *c)
{
    return dnnb_matmul_backward(NULL, &c->options.matmul, c->in[0], c->in[1], c->in[2], c->out[0], c->out[1]);
}

static dnnb_status contract_output_shape(call *c)
{
    return dnnb_contract_output_shape(c->pair_count, c->pairs, c->in[0].desc, c->in[1].desc, &c->rank, c->dims);
}

static dnnb_status contract_forward(call *c)
{
    return dnnb_contract_forward(NULL, &c->options.contract, c->pair_count, c->pairs, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status contract_backward(call *c)
{
    return dnnb_contract_backward(NULL, &c->options.contract, c->pair_count, c->pairs, c->in[0], c->in[1], c->in[2],
                                  c->out[0], c->out[1]);
}

static dnnb_status einsum_output_shape(call *c)
{
    return dnnb_einsum_output_shape(c->equation, c->in[0].desc, c->in[1].desc, &c->rank, c->dims);
}

static dnnb_status einsum_forward(call *c)
{
    return dnnb_einsum_forward(NULL, &c->options.contract, c->equation, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status einsum_backward(call *c)
{
    return dnnb_einsum_backward(NULL, &c->options.contract, c->equation, c->in[0], c->in[1], c->in[2], c->out[0],
                                c->out[1]);
}

static dnnb_status linear_forward(call *c)
{
    return dnnb_linear_forward(NULL, &c->options.linear, c->in[0], c->in[1], c->in[2], c->out[0], c->out[1]);
}

static dnnb_status linear_backward(call *c)
{
    return dnnb_linear_backward(NULL, &c->options.linear, c->in[0], c->in[1], c->in[2], c->in[3], c->out[0], c->out[1],
                                c->out[2]);
}

static dnnb_status softmax_forward(call *c)
{
    return dnnb_softmax_forward(NULL, &c->options.softmax, c->in[0], c->out[0]);
}

static dnnb_status softmax_backward(call *c)
{
    return dnnb_softmax_backward(NULL, &c->options.softmax, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status logsoftmax_forward(call *c)
{
    return dnnb_logsoftmax_forward(NULL, &c->options.softmax, c->in[0], c->out[0]);
}

static dnnb_status logsoftmax_backward(call *c)
{
    return dnnb_logsoftmax_backward(NULL, &c->options.softmax, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status activation_forward(call *c)
{
    return dnnb_activation_forward(NULL, &c->options.activation, c->in[0], c->out[0]);
}

static dnnb_status activation_backward(call *c)
{
    return dnnb_activation_backward(NULL, &c->options.activation, c->in[0], c->in[1], c->out[0]);
}

static dnnb_status layer_norm_forward(call *c)
{
    return dnnb_layer_norm_forward(NULL, &c->options.layer_norm, c->in[0], c->in[1], c->in[2], c->out[0]);
}

static dnnb_status layer_norm_backward(call *c)
{
    return dnnb_layer_norm_backward(NULL, &c->options.layer_norm, c->in[0], c->in[1], c->in[2], c->out[0], c->out[1],
                                    c->out[2]);
}

static dnnb_status cross_entropy_forward(call *c)
{
    return dnnb_cross_entropy_forward(NULL, &c->options.cross_entropy, c->in[0], c->in[1], c->in[2], c->out[0]);
}

static dnnb_status cross_entropy_backward(call *c)
{
    return dnnb_cross_entropy_backward(NULL, &c->options.cross_entropy, c->in[0], c->in[1], c->in[2], c->in[3],
                                       c->out[0]);
}

static dnnb_status attention_forward(call *c)
{
    return dnnb_attention_forward(NULL, &c->options.attention, c->in[0], c->in[1], c->in[2], c->in[3], c->out[0],
                                  c->out[1]);
}

static dnnb_status attention_backward(call *c)
{
    return dnnb_attention_backward(NULL, &c->options.attention, c->in[0], c->in[1], c->in[2], c->in[3], c->in[4],
                                   c->in[5], c->in[6], c->out[0], c->out[1], c->out[2]);
}

/* clang-format off */
const operation operations[] = {
    {"copy", copy, &copy_keywords, {"x"}, {"y"}},
    {"sum", sum, &copy_keywords, {"x"}, {"y"}},
    {"matmul_output_shape", matmul_output_shape, &matmul_keywords, {"a", "b"}, {NULL}},
    {"matmul_forward", matmul_forward, &matmul_keywords, {"a", "b"}, {"c"}},
    {"matmul_backward", matmul_backward, &matmul_keywords, {"a", "b", "dc"}, {"da", "db"}},
    {"contract_output_shape", contract_output_shape, &contract_keywords, {"a", "b"}, {NULL}},
    {"contract_forward", contract_forward, &contract_keywords, {"a", "b"}, {"c"}},
    {"contract_backward", contract_backward, &contract_keywords, {"a", "b", "dc"}, {"da", "db"}},
    {"einsum_output_shape", einsum_output_shape, &einsum_keywords, {"a", "b"}, {NULL}},
    {"einsum_forward", einsum_forward, &einsum_keywords, {"a", "b"}, {"c"}},
    {"einsum_backward", einsum_backward, &einsum_keywords, {"a", "b", "dc"}, {"da", "db"}},
    {"linear_forward", linear_forward, &linear_keywords, {"x", "w", "bias"}, {"y", "z"}},
    {"linear_backward", linear_backward, &linear_keywords, {"x", "w", "z", "dy"}, {"dx", "dw", "dbias"}},
    {"softmax_forward", softmax_forward, &softmax_keywords, {"x"}, {"y"}},
    {"softmax_backward", softmax_backward, &softmax_keywords, {"y", "dy"}, {"dx"}},
    {"logsoftmax_forward", logsoftmax_forward, &softmax_keywords, {"x"}, {"y"}},
    {"logsoftmax_backward", logsoftmax_backward, &softmax_keywords, {"y", "dy"}, {"dx"}},
    {"activation_forward", activation_forward, &activation_keywords, {"x"}, {"y"}},
    {"activation_backward", activation_backward, &activation_keywords, {"x", "dy"}, {"dx"}},
    {"layer_norm_forward", layer_norm_forward, &layer_norm_keywords, {"x", "weight", "bias"}, {"y"}},
    {"layer_norm_backward", layer_norm_backward, &layer_norm_keywords,
     {"x", "weight", "dy"}, {"dx", "dweight", "dbias"}},
    {"cross_entropy_forward", cross_entropy_forward, &cross_entropy_keywords,
     {"logits", "labels", "weights"}, {"loss"}},
    {"cross_entropy_backward", cross_entropy_backward, &cross_entropy_keywords,
     {"logits", "labels", "weights", "dloss"}, {"dlogits"}},
    {"attention_forward", attention_forward, &attention_keywords, {"q", "k", "v", "mask"}, {"out", "lse"}},
    {"attention_backward", attention_backward, &attention_keywords,
     {"q", "k", "v", "mask", "out", "lse", "dout"}, {"dq", "dk", "dv"}},
    {0},
};
/* clang-format on */
