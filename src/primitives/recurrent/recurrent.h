/* Recurrent layers. The sequences are ranked by falling length, so those that have a step are the first so many. A row
   is one step of one sequence, and the rows go step by step with no padding between them.

       for each layer
           the inputs of all rows meet their weights in one product            forward.c, backward.c
           for each step, in each direction                                    steps.c
               for each block of units: h meets their weights, and their cells follow while the sums are in L1

   Backward takes the steps the other way, and then finds each of the other gradients in one product. */
#ifndef DNNB_RECURRENT_RECURRENT_H
#define DNNB_RECURRENT_RECURRENT_H

#include <dnnb/recurrent.h>

#include "kernels/cells.h"
#include "product/product.h"

enum { MAX_DIRECTIONS = 2, MAX_GATES = 4 };

/* A call of either pass. The tensors that it does not have are absent, and the lists NULL. */
typedef struct {
    dnnb_recurrent_options options;
    int count;
    const dnnb_input *input_weights, *hidden_weights, *input_biases, *hidden_biases;
    const dnnb_output *dinput_weights, *dhidden_weights, *dinput_biases, *dhidden_biases;
    dnnb_input x, lengths, saved; /* forward writes saved */
    dnnb_input h0, c0, dy, dh, dc;
    dnnb_output y, h, c, dx, dh0, dc0;

    /* What the checks find. */
    int directions, gates;
    int64_t batch, inputs, units;
    int64_t most_rows; /* with any padding */
    bool is_packed, needs_f64;
} recurrent_problem;

/* Describes a bias or its gradient, which may have come with more dimensions of size 1, as [gates * units]. */
static inline const dnnb_desc *plain_bias(const dnnb_desc *given, dnnb_desc *room)
{
    if (given->rank == 1)
        return given;
    dnnb_describe_with_other_ones(room, given, 1, &given->elements);
    return room;
}

/* sequences.c: the order of the rows. */
typedef struct {
    const recurrent_problem *problem;
    const kernel_table *kernels;
    int64_t steps, rows;
    int64_t *starts;          /* each step's first row, and then the end */
    int64_t *order, *lengths; /* by rank: the sequence's place in the batch, and its length */
    bool is_in_order;         /* the caller's rows and sequences are these */
} schedule;

/* Checks the lengths. Takes the stream's WORKSPACE_OPERATION. */
dnnb_status dnnb_schedule_steps(dnnb_stream *stream, const recurrent_problem *problem, schedule *out);

/* Those of some sequences that have a step. */
static inline range having_step(const schedule *of, int64_t step, range sequences)
{
    return (range){sequences.begin, clamp(of->starts[step + 1] - of->starts[step], sequences.begin, sequences.end)};
}

/* Tensors with x's steps and sequences. The first borrows what it can, and the last gives padding a sum of 0. */
plane dnnb_read_steps(const schedule *of, dnnb_input tensor, void *buffer);
void dnnb_view_steps(const schedule *of, dnnb_input tensor, void *buffer, view *out);
void dnnb_write_steps(const schedule *of, plane from, dnnb_output tensor, double beta);

/* One entry of a tensor of states, which may be absent. The planes have a row for each rank. */
void dnnb_read_states(const schedule *of, dnnb_input tensor, int entry, plane to);
void dnnb_write_states(const schedule *of, plane from, range ranks, dnnb_output tensor, int entry, double beta);

/* What forward leaves of one direction of a layer, with a row for each of the schedule's. kernels/cells.h has the first
   three. Both directions share the output. */
typedef struct {
    plane gates, extra, earlier_h, output;
} saved_rows;

saved_rows dnnb_saved_rows(const schedule *of, int entry);

static inline void view_plane(view *out, const kernel_table *kernels, plane of, int64_t rows, int64_t columns)
{
    out->data = of.data;
    out->type = kernels->type;
    nest_init_single(&out->batch, 1, 0);
    nest_init_single(&out->rows, rows, of.stride);
    nest_init_single(&out->columns, columns, 1);
}

static inline void transpose_view(view *of)
{
    const nest rows = of->rows;
    of->rows = of->columns;
    of->columns = rows;
}

/* Deals out one buffer. Without a start it only adds up the sizes. */
typedef struct {
    const kernel_table *kernels;
    char *start;
    int64_t bytes;
} arena;

static inline plane take_plane(arena *from, int64_t rows, int64_t columns)
{
    const plane taken = {from->start ? from->start + from->bytes : NULL, columns};
    from->bytes += buffer_bytes(from->kernels, rows * columns);
    return taken;
}

dnnb_status dnnb_run_recurrent_forward(dnnb_stream *stream, const recurrent_problem *problem);
dnnb_status dnnb_run_recurrent_backward(dnnb_stream *stream, const recurrent_problem *problem);

#endif
