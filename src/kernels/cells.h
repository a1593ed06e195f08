/* The kernels of recurrent cells: all that a step does after its products. dnnb/recurrent.h has the formulas. */
#ifndef DNNB_KERNELS_CELLS_H
#define DNNB_KERNELS_CELLS_H

#include "kernels/kernels.h"

/* An LSTM's gates, and a GRU's. */
enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE };
enum { RESET_GATE, UPDATE_GATE, NEW_GATE };

/* A GRU that resets first has a product between the two halves of its step. */
typedef enum { CELL_LSTM, CELL_GRU, CELL_TANH, CELL_RELU, CELL_RESET, CELL_CANDIDATE } cell_kind;

/* Some units of some sequences at one step. Each plane has a row for each sequence. */
typedef struct {
    cell_kind kind;
    int64_t rows, units;
    int64_t gate_stride; /* from a unit's place in one gate to that in the next */

    /* What forward leaves for backward. It finds the gates' sums, and activates them in place. The extra is an LSTM's
       earlier c; a GRU's b_n, which forward finds without its bias; or after a reset, r * h. Forward writes the earlier
       h, and an LSTM's extra, only if they have data. */
    plane gates, extra, earlier_h;

    /* Forward. */
    const void *extra_bias;
    plane old_h, new_h, c;

    /* Backward. dy may have no data. dh and dc come from the later step, and become this step's share of the earlier
       one's: all that does not pass through the product. da and db are the gradients of a and of a GRU's b. For a
       reset, da's first gate comes with the gradient of r * h. */
    plane dy, dh, dc, da, db;
} cell_block;

struct cell_kernels {
    void (*forward)(const cell_block *block);
    void (*backward)(const cell_block *block);
};

#endif
