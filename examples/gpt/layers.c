#include "layers.h"

#include "common.h"

tensor part_of(tensor t, dnnb_desc *shape, int64_t first)
{
    const size_t offset = (size_t)first * dnnb_dtype_size(dnnb_desc_type(shape));
    return (tensor){shape, (char *)t.value + offset, (char *)t.gradient + offset};
}

void embed_forward(dnnb_stream *stream, tensor table, dnnb_input indices, tensor y, double beta)
{
    dnnb_embedding_options options = DNNB_EMBEDDING_OPTIONS_INIT;
    options.beta = beta;
    check(dnnb_embedding_forward(stream, &options, value_in(table), indices, value_out(y)));
}

void embed_backward(dnnb_stream *stream, tensor table, dnnb_input indices, tensor y, double beta)
{
    dnnb_embedding_options options = DNNB_EMBEDDING_OPTIONS_INIT;
    options.beta_dtable = beta;
    check(dnnb_embedding_backward(stream, &options, indices, gradient_in(y), gradient_out(table)));
}

void norm_forward(dnnb_stream *stream, layer l, tensor x, tensor y)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.rms = !l.bias.desc;
    check(dnnb_layer_norm_forward(stream, &options, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y)));
}

void norm_backward(dnnb_stream *stream, layer l, tensor x, tensor y, double beta)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    options.rms = !l.bias.desc;
    options.beta_dx = beta;
    check(dnnb_layer_norm_backward(stream, &options, value_in(x), value_in(l.weight), gradient_in(y), gradient_out(x),
                                   gradient_out(l.weight), gradient_out(l.bias)));
}

void linear_forward(dnnb_stream *stream, layer l, tensor x, tensor y)
{
    check(dnnb_linear_forward(stream, NULL, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y),
                              DNNB_NO_OUTPUT));
}

void linear_backward(dnnb_stream *stream, layer l, tensor x, tensor y)
{
    check(dnnb_linear_backward(stream, NULL, value_in(x), value_in(l.weight), DNNB_NO_INPUT, gradient_in(y),
                               gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

void residual_forward(dnnb_stream *stream, layer l, tensor x, tensor residual, tensor y)
{
    linear_forward(stream, l, x, y);
    check(dnnb_binary_forward(stream, NULL, value_in(y), value_in(residual), value_out(y)));
}

void gelu_linear_forward(dnnb_stream *stream, layer l, tensor x, tensor z, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_linear_forward(stream, &options, value_in(x), value_in(l.weight), value_in(l.bias), value_out(y),
                              value_out(z)));
}

void gelu_linear_backward(dnnb_stream *stream, layer l, tensor x, tensor z, tensor y)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_linear_backward(stream, &options, value_in(x), value_in(l.weight), value_in(z), gradient_in(y),
                               gradient_out(x), gradient_out(l.weight), gradient_out(l.bias)));
}

void gelu_forward(dnnb_stream *stream, tensor z, tensor y)
{
    dnnb_activation_options options = DNNB_ACTIVATION_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_GELU_TANH;
    check(dnnb_activation_forward(stream, &options, value_in(z), value_out(y)));
}

void swiglu_forward(dnnb_stream *stream, tensor gate, tensor x, tensor y)
{
    check(dnnb_gated_activation_forward(stream, NULL, value_in(gate), value_in(x), value_out(y)));
}

void swiglu_backward(dnnb_stream *stream, tensor gate, tensor x, tensor y)
{
    check(dnnb_gated_activation_backward(stream, NULL, value_in(gate), value_in(x), gradient_in(y), gradient_out(gate),
                                         gradient_out(x)));
}

void rotary_forward(dnnb_stream *stream, tensor x, tensor cos, tensor sin)
{
    check(dnnb_rotary_forward(stream, NULL, value_in(x), value_in(cos), value_in(sin), value_out(x)));
}

void rotary_backward(dnnb_stream *stream, tensor x, tensor cos, tensor sin)
{
    check(dnnb_rotary_backward(stream, NULL, gradient_in(x), value_in(cos), value_in(sin), gradient_out(x)));
}

void attention_forward(dnnb_stream *stream, attention a)
{
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    check(dnnb_attention_forward(stream, &options, value_in(a.q), value_in(a.k), value_in(a.v), DNNB_NO_INPUT,
                                 value_out(a.y), value_out(a.lse)));
}

void attention_backward(dnnb_stream *stream, attention a)
{
    dnnb_attention_options options = DNNB_ATTENTION_OPTIONS_INIT;
    options.causal = 1;
    check(dnnb_attention_backward(stream, &options, value_in(a.q), value_in(a.k), value_in(a.v), DNNB_NO_INPUT,
                                  value_in(a.y), value_in(a.lse), gradient_in(a.y), gradient_out(a.q),
                                  gradient_out(a.k), gradient_out(a.v)));
}
