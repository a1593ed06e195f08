/* The backward pass makes each tile of probabilities again, and from it

       p  = exp(s - lse)                          dv += p' * dout
       ds = scale * p * (dout * v' - delta)       dk += ds' * q
       delta = sum(dout * out), for each row      dq += ds * k

   With dropout's factors f, p' becomes (p * f)' and dout * v' is multiplied by f. With a soft cap, ds is multiplied by
   its slope. dmask is ds without that and the scale, and has a pass of its own (backward_mask.c).

   First each row gets its delta, and a peak and a sum in place of its lse (backward_rows.c). Then:

       for each task                         a head, or some of its keys, or some of its rows     backward.c
           for each block of keys            k and v are packed; dk and dv are summed             backward_sums.c
               for each tile that sees it    q and dout are staged                                backward_tiles.c
                   for each strip of rows    its p and ds, and its share of dq
                   for each strip of keys    its share of dk and dv, from the whole tile */
#ifndef DNNB_ATTENTION_BACKWARD_H
#define DNNB_ATTENTION_BACKWARD_H

#include "primitives/attention/attention.h"

/* A tile's rows are the terms of dk's and dv's products, which need this many to hide the update of their sums. */
enum { TILE_ROWS = 4 * STRIP };

/* A thread's buffers, beyond those that it shares with the forward pass. dq's sums take the place of its results. */
enum {
    DQ = RESULTS,
    KEYS = SHARED_BUFFERS,
    DOUT,
    OUT,
    SCORE_GRADIENTS,
    /* With the bf16 microkernel, a tile's factors of dk and dv are packed apart from those of the scores. */
    ROUNDED_P,
    ROUNDED_DS,
    SECOND_FACTOR,
    DK,
    DV,
    CAP_SLOPES,
    DMASK
};
_Static_assert((int)DMASK < (int)MAX_BUFFERS, "too many buffers");

/* For each row: p = exp(s - peak) / sum, and its delta. A row that sees no key has a sum of 0. */
typedef struct {
    row_total *peaks, *sums, *deltas;
} row_measures;

static inline row_measures measures_from(row_measures all, int64_t row)
{
    return (row_measures){.peaks = all.peaks + row, .sums = all.sums + row, .deltas = all.deltas + row};
}

/* The kernels load whole vectors of measures, from any row on. A gap after each head's keeps those loads clear of the
   next head's, which another thread may be writing. */
static inline row_measures measures_of_head(const attention *problem, row_measures all, int64_t head)
{
    return measures_from(all, head * (problem->rows + MAX_LANES));
}

/* Fills the measures of up to task_rows rows. */
void dnnb_attention_measure_rows(const worker *self, range rows, row_measures out);

/* One task, at one block of its keys. */
typedef struct {
    worker self;
    row_measures measures; /* of the head */
    range rows, keys;
    plane dq, dk, dv; /* the sums for those rows and keys; NULL data for a gradient that is not this task's */
    plane dmask;      /* likewise, but never together with those; with a stride of 0 the rows are summed */
} key_block;

/* Adds the block's terms to its sums. */
void dnnb_attention_add_block(const key_block *block);

/* A short row of sums gets a whole vector, or a load of it would wait for the stores to the rows that it overlaps. */
static inline int64_t stride_of_sums(const attention *problem, int64_t columns)
{
    return round_up(columns, problem->kernels->lanes);
}

void dnnb_attention_clear(const worker *self, plane sums, int64_t rows, int64_t columns);

/* Takes a block's rows through these keys. It adds to the block's dq, and if asked writes the keys' dk and dv. */
void dnnb_attention_add_keys(key_block *block, range keys, bool with_dk_and_dv);

/* Writes the block's dq, which has been through all the keys, unless it is the gradient itself. */
void dnnb_attention_finish_dq(key_block *block);

/* Runs the pass with a task for each block of keys. sums has rows for each head, or each thread if they are more. */
void dnnb_attention_run_rounds(dnnb_stream *stream, const attention_plan *plan, row_measures measures, plane sums);

/* Fills the problem's dsinks, from the measures of all the heads. */
void dnnb_attention_sum_sinks(const attention_plan *plan, row_measures measures);

/* Takes the plan's DMASK, of task_rows by block_keys. measures are those of all the heads. */
void dnnb_attention_run_mask(dnnb_stream *stream, const attention_plan *plan, row_measures measures);

#endif
