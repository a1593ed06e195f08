/* A product as cuBLAS can take it. An operand whose type or layout cuBLAS lacks is staged through the workspace, in
   blocks that keep the workspace small whatever the size of the product:

       for each block of the batch, of m and of n
           for each block of k
               stage the blocks of a and b, if need be
               multiply them into c, or into its staged sums
           blend the staged sums into c, in its one rounding

   Most products are one block with nothing staged. */
#ifndef DNNB_CUDA_BLOCKS_H
#define DNNB_CUDA_BLOCKS_H

#include "cuda/operations.h"

/* Takes views that are such as cublas.h asks for. */
typedef dnnb_status block_multiplier(dnnb_stream *stream, const cuda_product *block);

typedef struct {
    dnnb_dtype factors; /* the type that a and b are multiplied in */
    bool realigns;      /* an operand that is not aligned to vectors is staged too */
    block_multiplier *multiply;
} block_method;

/* The product has terms, and the stream's GPU is the current one. Takes the stream's WORKSPACE_ROUTE. */
dnnb_status dnnb_cuda_product_in_blocks(dnnb_stream *stream, const cuda_product *problem, block_method method,
                                        bool *staged);

#endif
