/* The frame for operations in which each element of the outputs depends on the same element of the inputs. It orders
   the dimensions, cuts them into tiles that fit in L1, stages the tiles and shares them between threads. */
#ifndef DNNB_FRAME_ELEMENTWISE_H
#define DNNB_FRAME_ELEMENTWISE_H

#include "frame/staging.h"
#include "runtime/team.h"

/* Some elements, in the work type. Which elements share a row depends on the tensors' layouts. */
typedef struct {
    window place;
    const plane *in, *out; /* one for each of the job's inputs and outputs */
    dnnb_dtype halves;     /* 0, or the type of all those planes */
    unsigned half_inputs;  /* a bit for each input that is read as halves, although the others are not */
    unsigned repeated;     /* a bit for each input whose rows are one value, which they hold MAX_VECTOR_BYTES of */
    const view *indices;   /* for logical_index, if the job needs that */
    double *total;         /* for apply to add to, if the job has one */
} elementwise_tile;

/* tensor = alpha * what apply writes + beta * tensor */
typedef struct {
    dnnb_output tensor;
    double alpha, beta;
} elementwise_output;

enum { ELEMENTWISE_BUFFER = 2048 };

typedef struct elementwise_job elementwise_job;

struct elementwise_job {
    const char *name; /* for dnnb_stream_last_kernel */
    const kernel_table *kernels;
    double cycles_per_element; /* roughly, to size the team */

    /* Any number of each. The outputs have one shape, or without any the first input has it, and the inputs broadcast
       to it. */
    int inputs, outputs;
    const dnnb_input *in;
    const elementwise_output *out;
    bool needs_indices;
    bool takes_halves;    /* where all the tensors are f16, or all bf16, and can be used as they lie */
    bool reads_halves;    /* it takes a tile's half_inputs */
    bool takes_repeated;  /* it takes a tile's repeated inputs */
    bool has_one_pass;    /* apply makes one pass and needs no tile_buffer, so its tiles may be larger than one */
    bool has_fixed_tiles; /* its results depend on where tiles begin, so those are the same on any team */

    /* NULL, or grows by the sum of what apply adds to its tiles' totals, in an order that does not depend on
       scheduling. Such a job also takes the stream's WORKSPACE_ROUTE. */
    double *total;

    /* Fills the tile's outputs. One that is in place shares its plane with its input. */
    void (*apply)(const elementwise_job *job, const elementwise_tile *tile);
    /* In its place, for a job of one input and one output that does its own staging. It gets larger windows, each of
       whose rows is one run, and a buffer of ELEMENTWISE_BUFFER elements. */
    void (*move)(const elementwise_job *job, matrix from, matrix to, window place, void *buffer);
    const void *context;
};

/* Where a row of a tile starts in the row-major order of the outputs' shape, whatever their layouts. Its other elements
   follow in that order. */
static inline int64_t logical_index(const elementwise_tile *tile, int64_t row)
{
    return nest_offset(&tile->indices->rows, tile->place.row + row) + tile->place.column;
}

/* For the kernels on rows. */
static inline row_tile as_row_tile(const elementwise_tile *tile, plane first, plane second, plane out)
{
    const int64_t terms = tile->place.columns;
    return (row_tile){.rows = tile->place.rows,
                      .terms = terms,
                      .diagonal = terms,
                      .in = {first, second},
                      .out = out,
                      .halves = tile->halves};
}

/* Room for a plane of any tile, and a vector more. */
typedef union {
    _Alignas(CACHE_LINE) float f32[ELEMENTWISE_BUFFER + MAX_LANES];
    double f64[ELEMENTWISE_BUFFER + MAX_LANES];
} tile_buffer;

/* Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_run_elementwise(dnnb_stream *stream, const elementwise_job *job);

/* dnnb_copy without its checks. */
dnnb_status dnnb_run_copy(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta);

/* y = x / divisor + beta * y. Unlike a product with the reciprocal, it is exact wherever the quotient is. */
dnnb_status dnnb_run_divide(dnnb_stream *stream, dnnb_input x, double divisor, dnnb_output y, double beta);

/* dnnb_binary_forward's product, without its checks. */
dnnb_status dnnb_run_multiply(dnnb_stream *stream, dnnb_input a, dnnb_input b, elementwise_output c);

/* y = value + beta * y, unless y is absent. */
dnnb_status dnnb_run_fill(dnnb_stream *stream, dnnb_output y, double value, double beta);

#endif
