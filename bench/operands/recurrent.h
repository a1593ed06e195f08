/* The operands of a stack of LSTM or GRU layers, with the shapes of dnnb/recurrent.h. */
#ifndef BENCH_RECURRENT_H
#define BENCH_RECURRENT_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

enum { MAX_LAYERS = 2, MAX_CELLS = 2 * MAX_LAYERS }; /* a cell is one direction of one layer */

typedef struct {
    tensor input_weights, hidden_weights, input_bias, hidden_bias;
} cell_parameters;

/* Inference has no gradients, and only an LSTM has c0 and dc0. */
typedef struct {
    bool is_lstm, trains;
    int layers, directions, gates;
    tensor x, h0, c0, y, dy, dx, dh0, dc0;
    cell_parameters parameters[MAX_CELLS], gradients[MAX_CELLS];
} recurrent_stack;

/* oneDNN works on weights in the layouts that it likes best. Training's time includes the reorders. */
void add_onednn_recurrent(const recurrent_stack *t);

/* This exists only if WITH_PYTORCH is 1. */
void add_pytorch_recurrent(const recurrent_stack *t);

DNNB_END_DECLS
#endif
