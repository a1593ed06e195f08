/* The frame for operations that measure each row and then write it: softmax, sums, norms and losses. It picks the way
   that vectors run, cuts the rows into tiles, stages them and shares them between threads. For each row:

       measure each piece    a row is in one piece, unless it is too long for a tile or the threads outnumber the rows
       merge the pieces
       conclude              turns the whole row's measures into what finish and the caller want, such as a variance
       finish each piece */
#ifndef DNNB_FRAME_ROWS_H
#define DNNB_FRAME_ROWS_H

#include "frame/staging.h"
#include "runtime/team.h"

enum { MAX_MEASURES = 8 };
/* Threads that share a row each want this many terms, a page of f32, to repay the set-up of their tiles. */
enum { MIN_SLICE_TERMS = 1024 };

/* What an operation knows of the rows of a tile. It numbers its measures as it likes. */
typedef struct {
    row_total per_row[MAX_MEASURES][MAX_TILE_ROWS];
} measures;

/* A floating-point measure that outlives the call, in a tensor of any type and layout. */
typedef struct {
    int measure;
    matrix tensor; /* one row, with a column for each of the job's rows */
    bool is_given; /* read before each piece is measured, for merge to leave alone; otherwise written after conclude */
} row_statistic;

typedef struct {
    row_tile tile;
    window place;  /* in the operation's matrices */
    bool whole;    /* the tile holds whole rows, and finish will see it as measure left it, its out included */
    int64_t group; /* in finish, if the job has groups */
} placed_tile;

typedef struct row_job row_job;

struct row_job {
    const char *name, *name_across; /* for dnnb_stream_last_kernel */
    const kernel_table *kernels;
    double cycles_per_term; /* roughly, to size the team */
    int64_t tile_bytes;     /* of an input, if tiles that need no staging are to be larger than L1 allows */
    int64_t min_band_rows;  /* if tiles are to be so tall however long the rows are; no more rows are one band */

    /* Matrices of one shape, with at least one term in a row. */
    int inputs;
    matrix in[MAX_TILE_INPUTS];
    matrix out;           /* NULL data if there is none */
    double alpha, beta;   /* out = alpha * what finish writes + beta * out */
    unsigned half_planes; /* those that the steps can take as halves, all or none; the rest are parameters */

    int statistic_count;
    const row_statistic *statistics;

    /* If queries is not 0, row r has only its terms up to r % queries + causal_offset, and the rest are never read. */
    int64_t queries, causal_offset;

    /* For sums down the columns. If groups is not 0, the rows are dealt into at most so many, and each term of a group
       is finished by one thread, in the order of the rows. finish then runs on each tile even without an output.
       Fewer groups than threads cost a second reading of the rows, and each gets team / groups threads. */
    int64_t groups;

    /* NULL if finish needs no measures but those that are given. */
    void (*measure)(const row_job *job, const placed_tile *at, measures *out);
    /* Adds the measures of a later piece of the same rows. */
    void (*merge)(const row_job *job, int64_t rows, measures *into, const measures *later);
    /* May be NULL. */
    void (*conclude)(const row_job *job, int64_t rows, measures *whole);
    /* With an output it runs on each tile and fills tile.out. Without one it runs once for each set of rows, and only
       at->place is valid; if the statistics are all that is wanted, it may be NULL. */
    void (*finish)(const row_job *job, const placed_tile *at, const measures *whole);
    const void *context;
};

/* Runs the job on some of its rows: all of them if it is causal. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_rows(dnnb_stream *stream, const row_job *job, range rows);

static inline range all_rows(const row_job *job)
{
    return (range){0, job->in[0].rows->size};
}

/* The job's operands are numbered: its inputs, and then its output if it has one. */
static inline int operand_count(const row_job *job)
{
    return job->inputs + (job->out.data != NULL);
}

static inline matrix operand_of(const row_job *job, int number)
{
    return number < job->inputs ? job->in[number] : job->out;
}

/* The type of the planes of a tile's tensors. */
static inline dnnb_dtype tensor_type(const kernel_table *kernels, const row_tile *tile)
{
    return tile->halves ? tile->halves : kernels->type;
}

/* A statistic in a tensor that has a job's dimensions, but for 1 within a row. rows are the others, in the job's order.
 */
static inline row_statistic statistic_in(dnnb_input tensor, axis_list rows, int measure, bool is_given, view *out)
{
    dnnb_view_init_strided(out, tensor, tensor.desc->dims, tensor.desc->strides, &(grouping){.columns = rows});
    return (row_statistic){.measure = measure, .tensor = view_matrix(out, 0), .is_given = is_given};
}

/* The rows of x are the dimensions that reduced has too, and their terms those along which it broadcasts. Both go in
   the order of x's memory, unless the terms must keep theirs. */
grouping dnnb_group_for_reduction(const dnnb_desc *x, const dnnb_desc *reduced, bool keeps_term_order);

/* A tensor that broadcasts to x, as one row with a column for each of those rows. An absent one has NULL data. */
matrix dnnb_view_by_row(view *out, dnnb_input reduced, const dnnb_desc *x, const grouping *groups);

/* Writes a value for each of a tile's rows into such a matrix. */
static inline void write_by_row(matrix to, window place, const row_total *values, double alpha, double beta)
{
    dnnb_stage_out(dnnb_kernels(IN_F64), to, (window){0, place.row, 1, place.rows}, (plane){(void *)values, 0}, alpha,
                   beta);
}

/* A merge for operations whose only measure is a floating-point sum. */
void dnnb_merge_sums(const row_job *job, int64_t rows, measures *into, const measures *later);

#endif
