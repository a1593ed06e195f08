/* dnnb's operations on the model's tensors, each with its gradient. A backward function takes its forward one's
   arguments, reads y's gradient and writes the others. */
#ifndef GPT_LAYERS_H
#define GPT_LAYERS_H

#include "gpt.h"

#define REAL DNNB_DTYPE_OF((real)0)

typedef gpt_tensor tensor;

typedef struct {
    tensor weight, bias;
} layer;

static inline dnnb_input value_in(tensor t)
{
    return dnnb_in(t.desc, t.value);
}

static inline dnnb_output value_out(tensor t)
{
    return dnnb_out(t.desc, t.value);
}

static inline dnnb_input gradient_in(tensor t)
{
    return dnnb_in(t.desc, t.gradient);
}

static inline dnnb_output gradient_out(tensor t)
{
    return dnnb_out(t.desc, t.gradient);
}

/* The part of t that starts at this element and has this shape. Nothing moves. */
tensor part_of(tensor t, dnnb_desc *shape, int64_t first);

/* y = table[indices] + beta * y. In backward, beta keeps the table's gradient. */
void embed_forward(dnnb_stream *stream, tensor table, dnnb_input indices, tensor y, double beta);
void embed_backward(dnnb_stream *stream, tensor table, dnnb_input indices, tensor y, double beta);

/* Without a bias it is RMS norm. With a beta of 1, x's gradient joins the one that came round the branch. */
void norm_forward(dnnb_stream *stream, layer l, tensor x, tensor y);
void norm_backward(dnnb_stream *stream, layer l, tensor x, tensor y, double beta);

/* y = x * weight' + bias */
void linear_forward(dnnb_stream *stream, layer l, tensor x, tensor y);
void linear_backward(dnnb_stream *stream, layer l, tensor x, tensor y);

/* The same, plus the residual. That shares its gradient with y, so backward is linear_backward. */
void residual_forward(dnnb_stream *stream, layer l, tensor x, tensor residual, tensor y);

/* z = x * weight' + bias, and y = gelu(z) */
void gelu_linear_forward(dnnb_stream *stream, layer l, tensor x, tensor z, tensor y);
void gelu_linear_backward(dnnb_stream *stream, layer l, tensor x, tensor z, tensor y);
void gelu_forward(dnnb_stream *stream, tensor z, tensor y);

/* y = silu(gate) * x */
void swiglu_forward(dnnb_stream *stream, tensor gate, tensor x, tensor y);
void swiglu_backward(dnnb_stream *stream, tensor gate, tensor x, tensor y);

/* In place. */
void rotary_forward(dnnb_stream *stream, tensor x, tensor cos, tensor sin);
void rotary_backward(dnnb_stream *stream, tensor x, tensor cos, tensor sin);

typedef struct {
    tensor q, k, v, y, lse;
} attention;

/* Causal. */
void attention_forward(dnnb_stream *stream, attention a);
void attention_backward(dnnb_stream *stream, attention a);

#endif
