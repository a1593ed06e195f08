/* Looks up rows of a table.

   table is [rows, width]. indices, s32 or s64, has any shape, and y has that shape with width appended. Each other
   tensor has its own floating-point type, and each tensor its own strides. An index outside [0, rows) is
   DNNB_BAD_ARGUMENT. No output may overlap an input. */
#ifndef DNNB_EMBEDDING_H
#define DNNB_EMBEDDING_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta, beta_dtable; /* 0 */
    int64_t padding_index;    /* a row that is looked up like any other, but gets no gradient; -1, for none */
} dnnb_embedding_options;

/* clang-format off */
#define DNNB_EMBEDDING_OPTIONS_INIT {sizeof(dnnb_embedding_options), 0, 0, -1}
/* clang-format on */

/* y[i] = table[indices[i]] + beta * y[i] */
DNNB_API dnnb_status dnnb_embedding_forward(dnnb_stream *stream, const dnnb_embedding_options *options,
                                            dnnb_input table, dnnb_input indices, dnnb_output y);

/* dtable[r] = the sum of dy[i] where indices[i] is r, + beta_dtable * dtable[r]

   The sums are f64 and in the order of i, so they are the same on any team. With a beta_dtable of 1, rows that no index
   names are not touched. */
DNNB_API dnnb_status dnnb_embedding_backward(dnnb_stream *stream, const dnnb_embedding_options *options,
                                             dnnb_input indices, dnnb_input dy, dnnb_output dtable);

DNNB_END_DECLS
#endif
