/* Recurrent layers, stacked and bidirectional, with PyTorch's formulas and order of gates.

       x                [steps, batch, inputs]               h0, c0, h, c    [count, batch, units]
       y                [steps, batch, directions * units]   lengths         [batch], s32 or s64
       input_weights    [gates * units, the layer's inputs]  hidden_weights  [gates * units, units]

   The lists have count = layers * directions entries, layer by layer, with the reverse direction second. A later
   layer's inputs are the y of the one before. Each bias is [gates * units]; a list of biases may be NULL, or have
   absent entries. h0 and c0 are optional, and count as zeros. c0 and c are for an LSTM only. Each tensor has its own
   floating-point type and its own strides, so a batch-first x is a matter of strides. No output may overlap an input or
   another output. The biases and their gradients take extra 1s, as tensor.h says.

   lengths is optional. A sequence has only its first so many steps, from none to all. What lies past them is never read
   and costs no arithmetic, and y and dx get zeros there. The reverse direction starts at each sequence's last step.

   x and y may instead be packed, as [rows, ...]: step by step, with only the sequences that have that step. That needs
   lengths, which do not rise, and whose sum is rows.

   The stream's math mode applies to the products, whose factors include h. The states stay f32 or f64 between steps. */
#ifndef DNNB_RECURRENT_H
#define DNNB_RECURRENT_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

/* With a = input_weights * x + input_bias and b = hidden_weights * h + hidden_bias, each cut into its gates: */
typedef enum {
    /* Gates i, f, g, o. c = sigmoid(a_f + b_f) * c + sigmoid(a_i + b_i) * tanh(a_g + b_g); h = sigmoid(a_o + b_o) *
       tanh(c) */
    DNNB_RECURRENT_LSTM = 0,
    /* Gates r, z, n. With r = sigmoid(a_r + b_r) and z alike: h = z * h + (1 - z) * tanh(a_n + r * b_n) */
    DNNB_RECURRENT_GRU = 1,
    /* One gate. h = tanh(a + b), or relu(a + b) */
    DNNB_RECURRENT_TANH = 2,
    DNNB_RECURRENT_RELU = 3,
    /* The GRU that is ONNX's default: in the place of r * b_n, it has the b_n of r * h. */
    DNNB_RECURRENT_GRU_RESET_FIRST = 4
} dnnb_recurrent_cell;

typedef struct {
    size_t size;
    double beta_dx;        /* 0 */
    double beta_dstates;   /* of dh0 and dc0; 0 */
    double beta_dweights;  /* of all four lists of gradients; 0 */
    int32_t cell;          /* DNNB_RECURRENT_LSTM */
    int32_t bidirectional; /* 0 */
} dnnb_recurrent_options;

/* clang-format off */
#define DNNB_RECURRENT_OPTIONS_INIT {sizeof(dnnb_recurrent_options), 0, 0, 0, DNNB_RECURRENT_LSTM, 0}
/* clang-format on */

/* y gets the last layer's h at each step, and h and c each sequence's final states. Every output is optional.

   saved is what backward needs. It is packed row-major, with the shape [count, gates + 3, rows, units], where rows is
   steps * batch unless x is packed. It is f64 if any other tensor of either pass is, and otherwise f32; an f64 one
   makes the call compute in f64. Its contents are for dnnb_recurrent_backward alone, and not all of it is written. */
DNNB_API dnnb_status dnnb_recurrent_forward(dnnb_stream *stream, const dnnb_recurrent_options *options, int count,
                                            const dnnb_input *input_weights, const dnnb_input *hidden_weights,
                                            const dnnb_input *input_biases, const dnnb_input *hidden_biases,
                                            dnnb_input x, dnnb_input lengths, dnnb_input h0, dnnb_input c0,
                                            dnnb_output y, dnnb_output h, dnnb_output c, dnnb_output saved);

/* dy, dh and dc are optional, and count as zeros. Each gradient is optional; a list may be NULL, or have absent
   entries. saved is only read, so the call can be repeated. */
DNNB_API dnnb_status dnnb_recurrent_backward(dnnb_stream *stream, const dnnb_recurrent_options *options, int count,
                                             const dnnb_input *input_weights, const dnnb_input *hidden_weights,
                                             dnnb_input x, dnnb_input lengths, dnnb_input saved, dnnb_input dy,
                                             dnnb_input dh, dnnb_input dc, dnnb_output dx, dnnb_output dh0,
                                             dnnb_output dc0, const dnnb_output *dinput_weights,
                                             const dnnb_output *dhidden_weights, const dnnb_output *dinput_biases,
                                             const dnnb_output *dhidden_biases);

DNNB_END_DECLS
#endif
