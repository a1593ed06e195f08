/* Looks up bags of a table's rows, and reduces each bag to one row.

   table is [rows, width] and y is [bags, width]. Without offsets, indices is [bags, length]. With them it is [count],
   and bag b runs from offsets[b] up to offsets[b + 1]. offsets is [bags], and the last bag runs to the end; or it is
   [bags + 1], under has_last_offset. Offsets do not fall, and are from 0 to count. weights is optional, is for sums
   only, and has the shape of indices.

   indices, offsets and max_indices are s32 or s64. Each other tensor has its own floating-point type, and each tensor
   its own strides. No output may overlap an input. A bad index or offset is DNNB_BAD_ARGUMENT, and then nothing is
   written. Sums are in the order of the indices, so they are the same on any team. */
#ifndef DNNB_EMBEDDING_BAG_H
#define DNNB_EMBEDDING_BAG_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

/* An empty bag gives zeros. */
typedef enum {
    DNNB_EMBEDDING_BAG_SUM = 0,
    DNNB_EMBEDDING_BAG_MEAN = 1,
    DNNB_EMBEDDING_BAG_MAX = 2 /* NaN if the bag has one */
} dnnb_embedding_bag_mode;

typedef struct {
    size_t size;
    double alpha, beta;                /* 1 and 0 */
    double beta_dtable, beta_dweights; /* 0 */
    int64_t padding_index;             /* a row that is left out of every bag, and of a mean's count; -1, for none */
    int32_t mode;                      /* DNNB_EMBEDDING_BAG_MEAN, as in PyTorch */
    int32_t has_last_offset;           /* 0 */
} dnnb_embedding_bag_options;

/* clang-format off */
#define DNNB_EMBEDDING_BAG_OPTIONS_INIT {sizeof(dnnb_embedding_bag_options), 1, 0, 0, 0, -1, DNNB_EMBEDDING_BAG_MEAN, 0}
/* clang-format on */

/* y = alpha * the bags + beta * y

   max_indices is optional, is for a maximum only, and has y's shape. It gets the row of the table that each maximum
   came from: the bag's first among equal ones or NaNs, or 0 for an empty bag. */
DNNB_API dnnb_status dnnb_embedding_bag_forward(dnnb_stream *stream, const dnnb_embedding_bag_options *options,
                                                dnnb_input table, dnnb_input indices, dnnb_input offsets,
                                                dnnb_input weights, dnnb_output y, dnnb_output max_indices);

/* Each gradient is optional, is multiplied by alpha and is blended with its own beta. A maximum needs forward's
   max_indices. Only dweights reads the table, whose data may otherwise be NULL.

   dtable's sums are f64. With a beta_dtable of 1, rows that no bag has are not touched. So with the table for dtable,
   and no dweights, an alpha of minus the learning rate makes a sparse step of SGD. */
DNNB_API dnnb_status dnnb_embedding_bag_backward(dnnb_stream *stream, const dnnb_embedding_bag_options *options,
                                                 dnnb_input table, dnnb_input indices, dnnb_input offsets,
                                                 dnnb_input weights, dnnb_input max_indices, dnnb_input dy,
                                                 dnnb_output dtable, dnnb_output dweights);

DNNB_END_DECLS
#endif
