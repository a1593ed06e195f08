/* SIMD loops on plain pointers. They know nothing of threads, descriptors or oneDNN.

   One source, in loops/, is compiled into a table for each instruction set and each kind of arithmetic. A table
   computes in one type, its work type. load and store see any other, and most f32 tables convert halves as they
   go. microkernel.h has the product's kernels. */
#ifndef DNNB_KERNELS_H
#define DNNB_KERNELS_H

#include <stdbool.h>

#include <dnnb/tensor.h>

#include "kernels/cpu.h"
#include "support/arithmetic.h"
#include "support/dtype.h"

typedef enum { IN_F32, IN_F64, IN_S32 /* wraps */, IN_S64, ARITHMETICS } arithmetic;

/* A block of the caller's memory, of any type. Strides count elements. */
typedef struct {
    void *data;
    dnnb_dtype type;
    int64_t rows, columns, row_stride, column_stride;
} strided_block;

/* Rows of the work type, each contiguous, stride elements apart. */
typedef struct {
    void *data;
    int64_t stride;
} plane;

/* A plane whose columns are cut into panels of the table's nr: column j starts at
       j / nr * panel_stride + j % nr
   so a panel_stride equal to nr gives an ordinary plane. */
typedef struct {
    void *data;
    int64_t stride, panel_stride;
} panels;

enum { MAX_TILE_ROWS = 512, MAX_TILE_INPUTS = 3 };

/* A set of a tile's planes. */
enum { TILE_IN_0 = 1 << 0, TILE_IN_1 = 1 << 1, TILE_IN_2 = 1 << 2, TILE_OUT = 1 << MAX_TILE_INPUTS };

/* Some rows of terms, such as the classes of a softmax. Vectors run along each row, with term t of row r at
   [r * stride + t], or across the rows, with it at [t * stride + r]. */
typedef struct {
    int64_t rows, terms;
    bool across;
    int64_t diagonal; /* row r has only its first diagonal + r terms; below terms only if not across */
    plane in[MAX_TILE_INPUTS], out, second_out;
    /* 0, or f16 or bf16 if the table converts them. The planes of tensors then have that type, and those of parameters,
       such as a norm's weight, keep the work type. */
    dnnb_dtype halves;
    plane kept;      /* of the work type, for what one step leaves for the next; it may be out */
    bool prefetches; /* all of them are far from the core, and the next tile lies right after this one */
} row_tile;

/* A sum over a row: floating point for the floating tables, and wrapping for the others. Kernels take arrays of
   MAX_TILE_ROWS of them, and may use what lies past the tile's rows. */
typedef union {
    double real;
    uint64_t integer;
} row_total;

/* No vector has more. */
enum { MAX_LANES = 16, MAX_VECTOR_BYTES = 64 };

typedef struct {
    dnnb_dtype type; /* the work type */
    int64_t bytes;   /* of one element of it */
    int64_t lanes;   /* of a vector */
    int64_t nr;      /* the width of a panel */
    /* Its kernels on rows, channels and pixels can take f16 and bf16 as they lie. Only an f32 table's do. */
    bool converts_halves;

    /* Convert, and transpose or gather as the strides demand. store is to = alpha * from + beta * to, rounded once. */
    void (*load)(const strided_block *from, panels to);
    void (*store)(const strided_block *to, plane from, double alpha, double beta);
    /* store with one value for each row. The rows are contiguous, and the work type holds every value of theirs. */
    void (*fill)(const strided_block *to, const void *values, double alpha, double beta);

    /* Each row's sum of in[0], or of in[0] * in[1]. */
    void (*sum)(const row_tile *tile, row_total *sums);
    void (*dot)(const row_tile *tile, row_total *sums);

    /* The other kernels come in families. Each has the header of its name, and a file in tables/. */

    /* For the floating tables only. */
    const struct row_kernels *rows;
    const struct element_kernels *elements;
    const struct channel_kernels *channels;
    const struct pixel_kernels *pixels;
    const struct update_kernels *updates;
    const struct function_kernels *functions;
    const struct reduction_kernels *reductions;
    const struct segment_kernels *segments;
    const struct cell_kernels *cells;

    /* For the f64 table only. */
    const struct statistic_kernels *statistics;

    /* For the f64 and s64 tables only. */
    const struct random_kernels *random;

    /* For the s64 table only. */
    const struct list_kernels *lists;
} kernel_table;

static inline bool converts_in_kernels(const kernel_table *kernels, dnnb_dtype type)
{
    return kernels->converts_halves && (type == DNNB_F16 || type == DNNB_BF16);
}

/* For the best instruction set that the CPU has and DNNB_MAX_ISA allows. */
const kernel_table *dnnb_kernels(arithmetic kind);

#endif
