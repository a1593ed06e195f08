/* Attention as a batch of independent problems, one for each key head. The queries of all the heads that share it are
   that problem's rows.

   The keys are taken a block at a time, packed to stay in L2. Against each block the rows go a strip at a time, so that
   a strip's scores stay in L1 from the product that makes them to the one that uses them.

   Within a strip, the weight of a hidden key is a 0 in a product, which would let NaN and infinity through. So sums
   that come out other than finite are taken again by a strict worker, which leaves out each pair that is hidden. */
#ifndef DNNB_ATTENTION_ATTENTION_H
#define DNNB_ATTENTION_ATTENTION_H

#include "frame/random.h"
#include "kernels/elements.h"
#include "product/operand.h"
#include "runtime/team.h"

/* How dmask is summed. The query heads, with the dimensions before them, are numbered in row-major order, and each
   number is the sum of an offset from each of these two. */
typedef struct {
    nest own, shared; /* the dimensions that the mask has, and those that it broadcasts along */
    int64_t queries;  /* of a query head */
    bool sums_queries;
} mask_sharing;

/* Row r sees the keys from r % queries + first_key up to r % queries + diagonal. A rule that is off has values with
   which it hides nothing. */
typedef struct {
    int64_t first_key, diagonal;
} key_band;

typedef struct {
    const kernel_table *kernels;
    /* The microkernel of the work type, that for products of two inputs, as in q * k', and that for products of an
       input with probabilities or their gradients. The last two may be bf16's, and for_inputs the scaled one. */
    const microkernel *plain, *for_inputs, *for_weights;
    int64_t heads, rows, keys, depth, value_depth;
    int64_t queries; /* of a query head; or rows, if no rule tells one query from another */
    int64_t causal_offset, window;
    bool hides_ahead, hides_behind; /* in some sequence */
    key_band band;                  /* of all the sequences, or if they have offsets of their own, of no rule */
    double scale, soft_cap, beta_dq, beta_dk, beta_dv, beta_dmask;
    dropout_rule dropout;
    /* Those that are absent or empty have NULL data. The lengths and the offsets have one element for each head,
       and the sinks one for each row. */
    view q, k, v, mask, dropout_mask, query_lengths, key_lengths, causal_offsets, sinks, out, lse, dout, dq, dk, dv,
        dmask;
    mask_sharing sharing;
    double *dsinks; /* NULL, or for each query head */
    int64_t group;  /* the query heads that share a key head */
} attention;

dnnb_status dnnb_attention_run_forward(dnnb_stream *stream, const attention *problem);
dnnb_status dnnb_attention_run_backward(dnnb_stream *stream, const attention *problem);

/* A strip is four of the microkernel's tiles: 24 KiB of f32 scores against 256 keys. A task has enough rows to make
   packing the keys a hundredth of its work, and leaves the kernels a vector's room after them in a row_total array. */
enum { STRIP = 24, MAX_TASK_ROWS = MAX_TILE_ROWS - 32 };
/* Up to this many rows, as in decoding, packing a key costs more than the products that use it. */
enum { FEW_ROWS = 8 };
/* Causal tasks differ in size, so each thread needs several to even them out. */
enum { TASKS_PER_THREAD = 4 };

/* At most limit rows from begin, of a single query head if a rule tells queries apart. */
static inline range rows_from(const attention *problem, int64_t begin, int64_t limit, int64_t end)
{
    return (range){begin, min(begin + min(limit, problem->queries - begin % problem->queries), end)};
}

static inline bool has_dropout(const attention *problem)
{
    return problem->dropout.probability > 0 || problem->dropout_mask.data;
}

/* From the first key that the rules show to the first query, to the last that they show to the last. */
static inline range keys_in_reach_of_any(const attention *problem)
{
    const int64_t end = clamp(problem->queries - 1 + problem->band.diagonal, 0, problem->keys);
    return (range){clamp(problem->band.first_key, 0, end), end};
}

/* The state of one thread. */
enum {
    QUERIES,
    KEYS_TRANSPOSED,
    SCORES,
    ROUNDED_WEIGHTS,
    VALUES,
    RESULTS,
    DROPOUT_FACTORS,
    SHARED_BUFFERS,
    MAX_BUFFERS = 18
};

typedef struct {
    const attention *problem;
    int team;
    double cycles; /* of the whole pass on one core */
    int64_t block_keys, task_rows;
    int64_t depth_stride, value_stride, score_stride;
    int64_t offsets[MAX_BUFFERS + 1]; /* of a thread's buffers */
    char *buffers;
} attention_plan;

typedef struct {
    const attention *problem;
    const attention_plan *plan;
    char *buffers;
    int64_t head;
    int64_t queries, keys; /* that the head's sequence has */
    key_band band;
    bool is_strict;
} worker;

/* How many keys a row sees from first_key on, if there were no end to them. It can be below 0. */
static inline int64_t visible_keys(const worker *self, int64_t row, int64_t first_key)
{
    return row % self->problem->queries + self->band.diagonal - first_key;
}

/* For a pass that makes so many products of each tile, and gives packed keys and values one l2_share-th of L2. */
void dnnb_attention_plan(const dnnb_stream *stream, const attention *problem, int products, int l2_share,
                         attention_plan *plan);

/* Gives each thread buffers of so many elements, from the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_attention_allocate(dnnb_stream *stream, attention_plan *plan, const int64_t elements[MAX_BUFFERS]);

/* dnnb_parallel_for on the plan's team. Short tasks go to a thread in runs of neighbours. */
void dnnb_attention_run_tasks(const dnnb_stream *stream, const attention_plan *plan, int64_t count, parallel_task *run,
                              const void *context);

/* visibility.c: which keys a query sees. A sequence's own offset is added to the problem's. */
key_band dnnb_attention_band(const attention *problem, int64_t own_offset);

worker dnnb_attention_worker(const attention_plan *plan, int thread, int64_t head);

/* The keys up to the last that the causal rule and the sequence's length let any of the rows see. */
range dnnb_attention_keys_in_reach(const worker *self, range rows, range keys);

/* The same less those at the end that the mask hides, or none if the rows see none. */
range dnnb_attention_keys_seen(const worker *self, range rows, range keys);

/* No row sees a key before this one. */
int64_t dnnb_attention_first_key(const worker *self, range rows);

/* The keys in reach, from the start of the block that has the first. The blocks lie on one grid whichever rows a task
   has, so that a row's sums do not depend on the team. */
range dnnb_attention_blocks_in_reach(const worker *self, range rows, range keys);

/* Those of one query head's rows that the causal rule, the window and the sequence's length let see some of the keys.
 */
range dnnb_attention_rows_in_reach(const worker *self, range rows, range keys);

/* The first stretch of neighbouring keys that a row sees among these, which is empty if it sees none. */
range dnnb_attention_next_seen(const worker *self, int64_t row, range keys);

/* Whether the worker is strict, and some of the keys may be hidden from some of one query head's rows. */
bool dnnb_attention_goes_by_row(const worker *self, range rows, range keys);

/* Whether some sums must be taken again by a strict worker. */
bool dnnb_attention_may_have_leaked(const attention *problem, plane sums, int64_t rows, int64_t columns);

/* Those of one query head's rows that lie within the sequence. */
static inline range rows_in_sequence(const worker *self, range rows)
{
    const int64_t left = self->queries - rows.begin % self->problem->queries;
    return (range){rows.begin, rows.begin + clamp(left, 0, length(rows))};
}

/* Adds a floating-point mask to the scores, and sets those that the window or the mask hides to -inf. */
void dnnb_attention_mask(const worker *self, range rows, range keys, plane scores);

/* Some columns of one of the worker's matrices, in as many of the rows as are evenly spaced from the first. */
static inline strided_block even_rows(const worker *self, const view *of, range rows, range columns)
{
    return (strided_block){.data = matrix_at(view_matrix(of, self->head), rows.begin, columns.begin),
                           .type = of->type,
                           .rows = min(length(rows), nest_rest_of_run(&of->rows, rows.begin)),
                           .columns = length(columns),
                           .row_stride = nest_stride(&of->rows),
                           .column_stride = nest_stride(&of->columns)};
}

static inline plane buffer_of(const worker *self, int which, int64_t stride)
{
    return (plane){self->buffers + self->plan->offsets[which], stride};
}

/* The elements of a buffer that takes a block of keys or values, either way round. */
int64_t dnnb_attention_block_size(const attention_plan *plan, int64_t depth);

/* The same for so many rows of words of weights, if those are rounded. */
static inline int64_t rounded_size(const attention_plan *plan, int64_t rows)
{
    return plan->problem->for_weights->pack ? rows * plan->score_stride : 0;
}

static inline window whole_rows(const view *of, range rows)
{
    return (window){rows.begin, 0, length(rows), of->columns.size};
}

/* Whether whole rows of one of the worker's matrices are contiguous and evenly spaced. If so, they are *out. */
static inline bool find_rows(const worker *self, const view *of, range rows, plane *out)
{
    const strided_block block = even_rows(self, of, rows, (range){0, of->columns.size});
    *out = (plane){block.data, block.row_stride};
    return block.data && block.rows == length(rows) && nest_is_contiguous(&of->columns);
}

/* The same, if they are of the work type too. */
static inline bool borrow_rows(const worker *self, const view *of, range rows, plane *out)
{
    return of->type == self->problem->kernels->type && find_rows(self, of, rows, out);
}

/* Whole rows of one of the worker's matrices in the work type, borrowed if possible. */
plane dnnb_attention_read(const worker *self, const view *from, range rows, int buffer);

/* Rows of q or dout as the first factor of the scores or of dp: borrowed, or else packed into to. */
plane dnnb_attention_pack_rows(const worker *self, const view *from, range rows, plane to);

/* The second factor of a product. */
typedef struct {
    const microkernel *kernel;
    b_block block; /* which for few rows may be the caller's halves */
} packed_factor;

/* Rows of an input as a second factor: as they are, or transposed for the scores and dp. */
packed_factor dnnb_attention_pack(const worker *self, const microkernel *kernel, const view *from, range rows,
                                  int buffer);
packed_factor dnnb_attention_pack_transposed(const worker *self, const view *from, range keys, int buffer);

/* Packs rows of k or v for dnnb_attention_weigh. */
packed_factor dnnb_attention_pack_keys(const worker *self, const view *from, range keys, int buffer);

/* A strict worker starts and stops at any term, so its words hold one each. */
static inline const microkernel *kernel_for_weights(const worker *self)
{
    return self->is_strict ? self->problem->plain : self->problem->for_weights;
}

/* to = cap(scale * q * k') + mask. slopes, if it has data, gets those of the cap. A score is the same to the bit in
 * whatever strip it falls. */
void dnnb_attention_scores(const worker *self, range rows, range keys, plane q, packed_factor k, plane to,
                           plane slopes);

/* to = dout * v' */
void dnnb_attention_dp(const worker *self, range rows, range keys, plane dout, packed_factor v, plane to);

/* The dropout's factors for at most a strip, in DROPOUT_FACTORS. */
plane dnnb_attention_dropout_factors(const worker *self, range rows, range keys);

/* Multiplies a tile by those or other factors, in place. */
static inline void scale_weights(const attention *problem, row_tile tile, plane factors)
{
    tile.in[1] = factors;
    problem->kernels->elements->combine(&tile, COMBINE_MULTIPLY, 0);
}

static inline int64_t dropout_size(const attention_plan *plan)
{
    return has_dropout(plan->problem) ? STRIP * plan->block_keys + MAX_LANES : 0;
}

/* c += weights * b, for at most a strip of weights in the work type. For a strict worker, a strip that has hidden keys
   is one row. */
void dnnb_attention_weigh(const worker *self, range rows, range keys, int64_t depth, plane weights, packed_factor b,
                          plane c);

/* Takes up to task_rows rows through some keys, for each row's peak score and sum of exponentials. With values, RESULTS
   gets their sum weighted by those exponentials. The arrays need a vector's room after the last row. */
void dnnb_attend(const worker *self, range rows, range keys, bool with_values, row_total *peaks, row_total *sums);

/* sinks.c: takes the sinks into the rows' peaks and sums. divisors, unless it is NULL, gets what RESULTS, which was
   made with the peaks as they were, is to be divided by. */
void dnnb_attention_add_sinks(const worker *self, range rows, row_total *peaks, row_total *sums, row_total *divisors);

/* A tile along whole rows, to be changed in place. */
static inline row_tile tile_in_place(plane of, int64_t rows, int64_t terms, int64_t diagonal)
{
    return (row_tile){.rows = rows, .terms = terms, .diagonal = diagonal, .in = {of}, .out = of, .kept = of};
}

#endif
