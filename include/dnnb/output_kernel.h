/* A function of the caller's that a contraction runs on each block of its result, while the block is in cache. */
#ifndef DNNB_OUTPUT_KERNEL_H
#define DNNB_OUTPUT_KERNEL_H

#include "tensor.h"

DNNB_BEGIN_DECLS

/* A block of the result, seen as a batch of matrices. The row index flattens the dimensions of c that come from a
   alone, the column index those from b alone, and the batch index those from both, each row-major in c's order.
   Element (row + i, column + j) of matrix batch is data[i * row_stride + j * column_stride]. */
typedef struct {
    void *data;
    int64_t batch, row, column;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    dnnb_dtype type; /* DNNB_F64 if a tensor is f64 or both inputs are integers, else DNNB_F32 */
    int32_t reserved;
} dnnb_block;

/* May change the block's values. It sees each element once, as alpha * sum, before beta * c is added and the result is
   rounded to c's type. It may run on several threads at once. It may call dnnb on the NULL stream or a stream of its
   own; a call on the stream that is running it is refused. There, NULL is a stream with the default settings. */
typedef void (*dnnb_output_kernel)(void *context, const dnnb_block *block);

DNNB_END_DECLS
#endif
