/* The frame for operations that measure each row and then write it: softmax, sums, norms and losses. It picks the way
   that vectors run, cuts the rows into tiles, stages them and shares them between threads. A row too long for a tile,
   or one of too few rows to occupy the threads, is measured in pieces, which are then merged. */
#ifndef DNNB_FRAME_ROWS_H
#define DNNB_FRAME_ROWS_H

#include "onednn/stream.h"
#include "primitives/frame/staging.h"

enum { MAX_MEASURES = 6 };

/* What an operation knows of each row of a tile. */
typedef struct {
    row_total of[MAX_MEASURES][MAX_TILE_ROWS];
} measures;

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

    /* Matrices of one shape, with at least one term in a row. */
    int inputs;
    matrix in[MAX_TILE_INPUTS];
    matrix out;         /* NULL data if there is none */
    double alpha, beta; /* out = alpha * what finish writes + beta * out */

    /* If queries is not 0, row r has only its terms up to r % queries + causal_offset, and the rest are never read. */
    int64_t queries, causal_offset;

    /* For sums down the columns. If groups is not 0, the rows are dealt into at most so many, and each term of a group
       is finished by one thread, in the order of the rows. finish then runs on each tile even without an output. */
    int64_t groups;

    void (*measure)(const row_job *job, const placed_tile *at, measures *out);
    /* Adds the measures of a later piece of the same rows. */
    void (*merge)(const row_job *job, int64_t rows, measures *into, const measures *later);
    /* Gets the whole rows' measures. With an output it runs on each tile and fills tile.out. Without one it runs once
       for each set of rows, and only at->place is valid. */
    void (*finish)(const row_job *job, const placed_tile *at, const measures *whole);
    const void *context;
};

/* Runs the job on some of its rows: all of them if it is causal. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_rows(dnnb_stream *stream, const row_job *job, range rows);

static inline range all_rows(const row_job *job)
{
    return (range){0, job->in[0].rows->size};
}

/* A merge for operations whose only measure is a floating-point sum. */
void dnnb_merge_sums(const row_job *job, int64_t rows, measures *into, const measures *later);

#endif
