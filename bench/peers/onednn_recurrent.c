/* oneDNN's LSTM and linear-before-reset GRU. Each layer is a primitive, because oneDNN's own stacks do not join the two
   directions between layers. The parameters are kept in oneDNN's order of gates, with its summed biases, as a framework
   built on it would keep them, so converting them is not timed. */
#include "onednn_chain.h"
#include "operands/recurrent.h"

enum { BIAS_GATES = 4 }; /* a GRU's fourth is the hidden bias of n */

typedef struct {
    tensor x, h0, c0, input_weights, hidden_weights, bias, y;
} layer_tensors;

typedef struct {
    layer_tensors values, gradients;
    dnnl_primitive_desc_t forward;
    bound_primitive *forward_step;
} layer;

typedef struct {
    const recurrent_stack *stack;
    layer layers[MAX_LAYERS];
} peer_stack;

/* oneDNN's GRU has z before r. */
static int64_t their_gate(const recurrent_stack *t, int gate)
{
    return t->is_lstm || gate == 2 ? gate : 1 - gate;
}

/* [1, directions, inputs, gates, units], which lies in memory as the matrices of the case do. */
static tensor new_weights(const recurrent_stack *t, int64_t inputs)
{
    const int64_t units = tensor_dim(t->h0, -1), size = t->gates * units * inputs;
    return tensor_zeros(dnnb_desc_type(t->x.desc), SHAPE(1, t->directions, inputs, t->gates, units),
                        LIST(t->directions * size, size, 1, units * inputs, inputs));
}

static void copy_gates(const recurrent_stack *t, tensor matrix, tensor weights, int direction, bool to_onednn)
{
    const int64_t units = tensor_dim(t->h0, -1), inputs = tensor_dim(matrix, 1);
    for (int gate = 0; gate < t->gates; gate++) {
        const int64_t offset = direction * tensor_stride(weights, 1) + their_gate(t, gate) * units * inputs;
        const tensor ours = tensor_slice(matrix, 0, gate * units, units);
        const tensor theirs = tensor_view(weights, offset, SHAPE(units, inputs), NULL);
        must(dnnb_copy(NULL, NULL, as_input(to_onednn ? ours : theirs), as_output(to_onednn ? theirs : ours)));
    }
}

static void sum_biases(const recurrent_stack *t, const cell_parameters *cell, float *sums)
{
    const int64_t units = tensor_dim(t->h0, -1);
    const float *input = tensor_to_f32(cell->input_bias).data, *hidden = tensor_to_f32(cell->hidden_bias).data;
    for (int gate = 0; gate < t->gates; gate++) {
        const int64_t place = their_gate(t, gate), hidden_place = !t->is_lstm && gate == 2 ? 3 : place;
        for (int64_t i = 0; i < units; i++) {
            sums[place * units + i] += input[gate * units + i];
            sums[hidden_place * units + i] += hidden[gate * units + i];
        }
    }
}

static tensor layer_states(const recurrent_stack *t, tensor all, int index)
{
    if (!all.desc)
        return all;
    const int64_t batch = tensor_dim(all, 1), units = tensor_dim(all, 2);
    return tensor_view(all, batch * units * t->directions * index, SHAPE(1, t->directions, batch, units), NULL);
}

/* ends has the whole stack's x, y and states, or their gradients. below is the layer before, if there is one. */
static layer_tensors new_layer(const recurrent_stack *t, int index, layer_tensors ends, const layer_tensors *below)
{
    const int64_t units = tensor_dim(t->h0, -1);
    const tensor x = below ? below->y : ends.x;
    return (layer_tensors){.x = x,
                           .h0 = layer_states(t, ends.h0, index),
                           .c0 = layer_states(t, ends.c0, index),
                           .input_weights = new_weights(t, tensor_dim(x, -1)),
                           .hidden_weights = new_weights(t, units),
                           .bias = tensor_zeros(DNNB_F32, SHAPE(1, t->directions, BIAS_GATES, units), NULL),
                           .y = index == t->layers - 1 ? ends.y : tensor_like(ends.y)};
}

static peer_stack *new_peer_stack(const recurrent_stack *t)
{
    const layer_tensors values = {.x = t->x, .h0 = t->h0, .c0 = t->c0, .y = t->y};
    const layer_tensors gradients = {.x = t->dx, .h0 = t->dh0, .c0 = t->dc0, .y = t->dy};
    peer_stack *peer = scoped_alloc(sizeof *peer);
    peer->stack = t;
    for (int i = 0; i < t->layers; i++) {
        layer *each = &peer->layers[i];
        each->values = new_layer(t, i, values, i > 0 ? &peer->layers[i - 1].values : NULL);
        if (t->trains)
            each->gradients = new_layer(t, i, gradients, i > 0 ? &peer->layers[i - 1].gradients : NULL);
        for (int direction = 0; direction < t->directions; direction++) {
            const cell_parameters *cell = &t->parameters[i * t->directions + direction];
            copy_gates(t, cell->input_weights, each->values.input_weights, direction, true);
            copy_gates(t, cell->hidden_weights, each->values.hidden_weights, direction, true);
            sum_biases(t, cell, (float *)each->values.bias.data + direction * tensor_stride(each->values.bias, 1));
        }
    }
    return peer;
}

static void collect_gradients(const contender *self)
{
    const peer_stack *peer = ((const chain *)self->state)->state;
    const recurrent_stack *t = peer->stack;
    for (int i = 0; i < t->layers * t->directions; i++) {
        const layer_tensors *from = &peer->layers[i / t->directions].gradients;
        copy_gates(t, t->gradients[i].input_weights, from->input_weights, i % t->directions, false);
        copy_gates(t, t->gradients[i].hidden_weights, from->hidden_weights, i % t->directions, false);
    }
}

typedef struct {
    dnnl_memory_desc_t x, h0, c0, input_weights, hidden_weights, bias, y;
} layer_layouts;

static dnnl_memory_desc_t layout_of(tensor t, bool is_f32, dnnl_format_tag_t tag)
{
    if (!t.desc)
        return NULL;
    return onednn_tagged_layout(is_f32 && dnnb_desc_type(t.desc) != DNNB_F32 ? tensor_to_f32(t) : t, tag);
}

/* Beside bf16 data, oneDNN wants c and all gradients in f32. */
static layer_layouts layouts_of(const layer_tensors *of, bool are_gradients)
{
    return (layer_layouts){layout_of(of->x, are_gradients, dnnl_tnc),
                           layout_of(of->h0, are_gradients, dnnl_ldnc),
                           layout_of(of->c0, true, dnnl_ldnc),
                           layout_of(of->input_weights, are_gradients, dnnl_format_tag_any),
                           layout_of(of->hidden_weights, are_gradients, dnnl_format_tag_any),
                           layout_of(of->bias, true, dnnl_ldgo),
                           layout_of(of->y, are_gradients, dnnl_tnc)};
}

static dnnl_rnn_direction_t direction_of(const recurrent_stack *t)
{
    return t->directions == 2 ? dnnl_bidirectional_concat : dnnl_unidirectional_left2right;
}

static bool add_forward(chain *all, const recurrent_stack *t, layer *each)
{
    const layer_tensors *of = &each->values;
    const layer_layouts v = layouts_of(of, false);
    const dnnl_prop_kind_t kind = t->trains ? dnnl_forward_training : dnnl_forward_inference;
    dnnl_status_t status;
    if (t->is_lstm)
        status = dnnl_lstm_forward_primitive_desc_create(&each->forward, onednn_engine(), kind, direction_of(t), v.x,
                                                         v.h0, v.c0, v.input_weights, v.hidden_weights, NULL, NULL,
                                                         v.bias, v.y, NULL, NULL, 0, onednn_attributes(false));
    else
        status = dnnl_lbr_gru_forward_primitive_desc_create(&each->forward, onednn_engine(), kind, direction_of(t), v.x,
                                                            v.h0, v.input_weights, v.hidden_weights, v.bias, v.y, NULL,
                                                            0, onednn_attributes(false));
    if (!onednn_has(status))
        return false;
    const argument arguments[] = {{DNNL_ARG_SRC_LAYER, of->x, false},
                                  {DNNL_ARG_SRC_ITER, of->h0, false},
                                  {DNNL_ARG_SRC_ITER_C, of->c0, false},
                                  {DNNL_ARG_WEIGHTS_LAYER, of->input_weights, false},
                                  {DNNL_ARG_WEIGHTS_ITER, of->hidden_weights, false},
                                  {DNNL_ARG_BIAS, of->bias, false},
                                  {DNNL_ARG_DST_LAYER, of->y, true},
                                  {0}};
    each->forward_step = chain_step(all, each->forward, arguments);
    return true;
}

/* The gradients of weights are cleared and added to, since oneDNN's fastest kernels refuse to overwrite them. */
static bool add_backward(chain *all, const recurrent_stack *t, const layer *each)
{
    const layer_tensors *of = &each->values, *gradient = &each->gradients;
    const layer_layouts v = layouts_of(of, false), g = layouts_of(gradient, true);
    dnnl_primitive_desc_t plan;
    dnnl_status_t status;
    if (t->is_lstm)
        status = dnnl_lstm_backward_primitive_desc_create(
            &plan, onednn_engine(), dnnl_backward, direction_of(t), v.x, v.h0, v.c0, v.input_weights, v.hidden_weights,
            NULL, NULL, v.bias, v.y, NULL, NULL, g.x, g.h0, g.c0, g.input_weights, g.hidden_weights, NULL, NULL, g.bias,
            g.y, NULL, NULL, 0, each->forward, onednn_attributes(false));
    else
        status = dnnl_lbr_gru_backward_primitive_desc_create(&plan, onednn_engine(), dnnl_backward, direction_of(t),
                                                             v.x, v.h0, v.input_weights, v.hidden_weights, v.bias, v.y,
                                                             NULL, g.x, g.h0, g.input_weights, g.hidden_weights, g.bias,
                                                             g.y, NULL, 0, each->forward, onednn_attributes(false));
    if (!onednn_has(status))
        return false;
    const argument arguments[] = {{DNNL_ARG_SRC_LAYER, of->x, false},
                                  {DNNL_ARG_SRC_ITER, of->h0, false},
                                  {DNNL_ARG_SRC_ITER_C, of->c0, false},
                                  {DNNL_ARG_WEIGHTS_LAYER, of->input_weights, false},
                                  {DNNL_ARG_WEIGHTS_ITER, of->hidden_weights, false},
                                  {DNNL_ARG_BIAS, of->bias, false},
                                  {DNNL_ARG_DST_LAYER, of->y, false},
                                  {DNNL_ARG_DIFF_DST_LAYER, gradient->y, false},
                                  {DNNL_ARG_DIFF_SRC_LAYER, gradient->x, true},
                                  {DNNL_ARG_DIFF_SRC_ITER, gradient->h0, true},
                                  {DNNL_ARG_DIFF_SRC_ITER_C, gradient->c0, true},
                                  {DNNL_ARG_DIFF_WEIGHTS_LAYER, gradient->input_weights, true},
                                  {DNNL_ARG_DIFF_WEIGHTS_ITER, gradient->hidden_weights, true},
                                  {DNNL_ARG_DIFF_BIAS, gradient->bias, true},
                                  {0}};
    share_workspace(each->forward_step, each->forward, chain_accumulating_step(all, plan, arguments), plan);
    return true;
}

void add_onednn_recurrent(const recurrent_stack *t)
{
    peer_stack *peer = new_peer_stack(t);
    chain *all = scoped_alloc(sizeof *all);
    all->state = peer;
    all->has_frozen_weights = !t->trains;
    for (int i = 0; i < t->layers; i++)
        if (!add_forward(all, t, &peer->layers[i]))
            return;
    for (int i = t->layers - 1; i >= 0 && t->trains; i--)
        if (!add_backward(all, t, &peer->layers[i]))
            return;
    add_onednn_chain(all, false)->collect = t->trains ? collect_gradients : NULL;
}
