/* Products on cuBLASLt, through plans that the stream caches. The stream's GPU is the current one. */
#ifndef DNNB_CUDA_CUBLAS_H
#define DNNB_CUDA_CUBLAS_H

#include "cuda/operations.h"

/* cuBLAS counts in 32 bits, and gives the batch to a dimension of the grid that has 16. */
enum { MAX_CUBLAS_SIDE = 1 << 30, MAX_CUBLAS_BATCH = 65535 };

/* Whether cuBLAS can address the view: evenly spaced matrices, each with a unit stride and a leading dimension. */
bool dnnb_cublas_can_address(const view *of);

/* Whether each line of such a view starts on a vector's boundary, which its fastest kernels need. */
bool dnnb_cublas_is_aligned(const view *of);

/* Whether it writes this type from factors of that, with sums of at least f32 that are rounded once. */
static inline bool cublas_can_write(dnnb_dtype result, dnnb_dtype factors)
{
    return result == factors || (result == DNNB_F32 && dtype_is_half(factors));
}

/* The views are such as cuBLAS can address and write, within its limits, and a and b have one type. If it has no fit
   algorithm, *done is false and nothing is queued. Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_cublas_product(dnnb_stream *stream, const cuda_product *problem, bool *done);

#endif
