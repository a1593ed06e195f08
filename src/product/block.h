/* The serial block product: c = alpha * a * b + beta * c on one thread, for blocks that fit in the caches.

   A planned product's tiles, attention and Winograd's method all come down to this. It picks the microkernel's entry
   point from the way that the blocks lie, so no caller fills in a microkernel's arguments. */
#ifndef DNNB_PRODUCT_BLOCK_H
#define DNNB_PRODUCT_BLOCK_H

#include "kernels/microkernel.h"

/* k counts terms. */
typedef struct {
    int64_t m, n, k;
} block_shape;

/* The microkernel's words. For dots, each row is contiguous, and its terms may also be of a type that is converted. */
typedef struct {
    const void *data;
    dnnb_dtype type;     /* of a term */
    int64_t row_stride;  /* in terms */
    int64_t word_stride; /* from one word of a row to the next */
} a_block;

typedef enum {
    B_IN_PANELS,  /* words, for outer products. Bytes of the other sign than the microkernel's were toggled */
    B_IN_COLUMNS, /* a row of words for each column, for dots */
    B_UNPACKED,   /* a row for each term, of a type that the microkernel converts. Only a few rows of a repay that */
    B_IN_WEIGHTS  /* packed weights, which the microkernel finds its own way through */
} b_layout;

typedef struct {
    panels words;
    dnnb_dtype type; /* of a term */
    b_layout layout;
    weights_corner weights; /* in the place of words, for B_IN_WEIGHTS */
} b_block;

/* Of the type of the microkernel's sums. Only dots take a column_stride other than 1. */
typedef struct {
    void *data;
    int64_t row_stride, column_stride;
    double alpha, beta;
    const void *bias;       /* NULL, or if can_add_bias and beta is 0, a row to add to each */
    plane rounded;          /* NULL, or if can_round_to_bf16, rows that get the result in the place of data */
    double beta_of_rounded; /* the factor of those rows' old values, which are added before the rounding */
} c_block;

/* prefetch may be NULL. */
void dnnb_multiply_blocks(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c,
                          const prefetch_hints *prefetch);

/* The same for a b that comes from memory, as it lies there. Each pass adds so many of its rows to c, and prefetches
   the next ones. c.rounded must be NULL. */
void dnnb_multiply_in_passes(const microkernel *kernel, block_shape shape, a_block a, b_block b, c_block c,
                             int64_t pass_terms);

static inline bool can_add_bias(const microkernel *kernel, b_block b)
{
    return dtype_is_floating(kernel->sums->type) && (b.layout == B_IN_PANELS || b.layout == B_IN_WEIGHTS);
}

static inline bool can_round_to_bf16(const microkernel *kernel, b_block b)
{
    return kernel->multiply_to_bf16 && b.layout == B_IN_PANELS;
}

/* Blocks from planes of the microkernel's own words. */

static inline a_block a_in_rows(const microkernel *kernel, plane rows)
{
    return (a_block){rows.data, kernel->a_type, rows.stride * kernel->terms_per_word, 1};
}

/* The plane has a row for each of a's words. */
static inline a_block a_in_columns(const microkernel *kernel, plane words)
{
    return (a_block){words.data, kernel->a_type, kernel->terms_per_word, words.stride};
}

static inline b_block b_in_rows(const microkernel *kernel, plane rows)
{
    return (b_block){.words = {rows.data, rows.stride, kernel->nr}, .type = kernel->b_type, .layout = B_IN_PANELS};
}

static inline b_block b_in_columns(const microkernel *kernel, plane columns)
{
    return (b_block){
        .words = {columns.data, columns.stride, kernel->nr}, .type = kernel->b_type, .layout = B_IN_COLUMNS};
}

static inline c_block c_in_rows(plane rows, double alpha, double beta)
{
    return (c_block){.data = rows.data, .row_stride = rows.stride, .column_stride = 1, .alpha = alpha, .beta = beta};
}

/* A block of panels, less its first words of each column. */
static inline b_block b_from_word(const microkernel *kernel, b_block b, int64_t word)
{
    b.words.data = (char *)b.words.data + word * b.words.stride * kernel->sums->bytes;
    return b;
}

#endif
