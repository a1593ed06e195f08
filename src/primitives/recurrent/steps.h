/* How a team takes a layer through its steps, and the product that each step has.

   Threads may share the directions, the sequences and the units. The first two need no meeting until the last step, but
   each thread then reads all the weights. Sharing the units divides the weights between the caches, for a meeting after
   each turn. A turn is a step, or half of one in a GRU that resets first. */
#ifndef DNNB_RECURRENT_STEPS_H
#define DNNB_RECURRENT_STEPS_H

#include "primitives/recurrent/recurrent.h"

/* Units go in blocks of whole panels. */
enum { UNIT_BLOCK = MAX_NR };

/* A part of one direction's hidden weights, as the second factor of each step: a line for each unit. */
typedef struct {
    matrix weights;
    int64_t first_line;
    range terms;
    plane packed; /* in panels, one after another; its stride is a panel's */
} step_factor;

typedef struct {
    const schedule *rows;
    const microkernel *kernel;
    bool packs; /* or else the weights are read where they lie */
    bool is_backward;
    int turns_per_step;
    int team;
    int64_t sequence_parts, unit_parts;

    view weights[MAX_DIRECTIONS];
    int factor_count;
    step_factor factors[MAX_DIRECTIONS][MAX_GATES];
    plane words; /* a row for each thread, where it packs its first factors if the microkernel needs that */
} step_plan;

/* Forward has a factor for each gate. Backward has one, and for a GRU that resets first, a second for the last gate. */
void dnnb_plan_steps(const dnnb_stream *stream, const schedule *rows, bool is_backward, step_plan *out);
void dnnb_place_step_buffers(step_plan *plan, arena *room);

/* Points the factors at a layer's weights, and packs them. */
void dnnb_begin_layer(const dnnb_stream *stream, step_plan *plan, int layer);

/* One thread's share of a turn. */
typedef struct {
    int direction, thread;
    int64_t turn;
    range sequences, blocks;
} turn_share;

typedef void turn_function(const void *context, const turn_share *own);

void dnnb_run_turns(const dnnb_stream *stream, const step_plan *plan, int64_t turns, turn_function *run,
                    const void *context);

/* The units of the i-th block that a share takes. Every other step takes them backwards, starting with the weights that
   the last one left in cache. */
static inline range units_of(const step_plan *plan, const turn_share *own, int64_t i)
{
    const bool goes_back = own->turn / plan->turns_per_step % 2;
    return piece(plan->rows->problem->units, UNIT_BLOCK, goes_back ? own->blocks.end - 1 - i : own->blocks.begin + i);
}

static inline cell_kind cell_at_turn(const step_plan *plan, int64_t turn)
{
    static const cell_kind whole_steps[] = {[DNNB_RECURRENT_LSTM] = CELL_LSTM,
                                            [DNNB_RECURRENT_GRU] = CELL_GRU,
                                            [DNNB_RECURRENT_TANH] = CELL_TANH,
                                            [DNNB_RECURRENT_RELU] = CELL_RELU};
    if (plan->turns_per_step == 1)
        return whole_steps[plan->rows->problem->options.cell];
    const cell_kind forward[] = {CELL_RESET, CELL_CANDIDATE}, backward[] = {CELL_CANDIDATE, CELL_RESET};
    return (plan->is_backward ? backward : forward)[turn % 2];
}

/* plane_at, for a plane that may have no data. */
static inline plane part_of(const step_plan *plan, plane whole, int64_t row, int64_t column)
{
    return whole.data ? plane_at(plan->rows->kernels, whole, row, column) : whole;
}

/* Some rows of terms, as the first factor. */
typedef struct {
    plane words;
    int64_t rows;
} step_rows;

step_rows dnnb_prepare_rows(const step_plan *plan, const turn_share *own, plane from, int64_t rows, int64_t terms);

/* sums = rows * the factor's lines for these units + beta * sums. sums starts at the first of them. */
void dnnb_multiply_step(const step_plan *plan, step_rows rows, const step_factor *factor, range units, plane sums,
                        double beta);

#endif
