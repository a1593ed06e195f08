/* Recurrent layers: their tensors, the calls on those, and the expected results. */
#ifndef TESTS_OPERATIONS_RECURRENT_H
#define TESTS_OPERATIONS_RECURRENT_H

#include "support/support.h"

/* Four entries in each list fill a test_call. */
enum { CELL_COUNT = DNNB_RECURRENT_GRU_RESET_FIRST + 1, MAX_ENTRIES = 4 };
enum { INPUT_WEIGHTS, HIDDEN_WEIGHTS, INPUT_BIASES, HIDDEN_BIASES, LIST_COUNT };

typedef struct {
    dnnb_recurrent_options options;
    int layers;
    int64_t steps, batch, inputs, units;
    const int64_t *lengths; /* or NULL */
    bool is_packed;
} recurrent_problem;

/* A tensor is NULL where it is absent. */
typedef struct {
    recurrent_problem problem;
    tensor *parameters[LIST_COUNT][MAX_ENTRIES], *x, *lengths, *h0, *c0, *y, *h, *c;
    tensor *gradients[LIST_COUNT][MAX_ENTRIES], *dy, *dh, *dc, *dx, *dh0, *dc0;
} recurrent_case;

static inline int directions_of(const recurrent_problem *p)
{
    return p->options.bidirectional ? 2 : 1;
}

static inline int entries_of(const recurrent_problem *p)
{
    return p->layers * directions_of(p);
}

static inline int gates_of(const recurrent_problem *p)
{
    if (p->options.cell == DNNB_RECURRENT_TANH || p->options.cell == DNNB_RECURRENT_RELU)
        return 1;
    return p->options.cell == DNNB_RECURRENT_LSTM ? 4 : 3;
}

static inline int64_t length_of(const recurrent_problem *p, int64_t sequence)
{
    return p->lengths ? p->lengths[sequence] : p->steps;
}

/* The row of x and y that holds this step of this sequence. Sequence 0 of the step after the last gives their count. */
int64_t recurrent_row(const recurrent_problem *p, int64_t step, int64_t sequence);

/* Random values in every tensor of both passes, all packed and of one type. The padding of x and dy is NaN. */
recurrent_case recurrent_plain_case(recurrent_problem p, dnnb_dtype type);
/* Of the shape and type that the case needs, and full of NaN. */
tensor *recurrent_saved(const recurrent_case *c);

/* saved may be NULL for forward. */
dnnb_status recurrent_run_forward(dnnb_stream *stream, const recurrent_case *c, tensor *saved);
dnnb_status recurrent_run_backward(dnnb_stream *stream, const recurrent_case *c, tensor *saved);

/* Has no saved. */
test_call recurrent_forward_call(const recurrent_case *c);
/* Runs forward, to make saved. */
test_call recurrent_backward_call(const recurrent_case *c);

/* Before any blending. */
typedef struct {
    estimate *y, *h, *c;
    estimate *dx, *dh0, *dc0, *gradients[LIST_COUNT][MAX_ENTRIES];
} recurrent_results;

recurrent_results recurrent_reference(const recurrent_case *c, dnnb_dtype work, bool with_gradients);

#endif
