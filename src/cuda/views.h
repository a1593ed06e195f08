/* From views to what a kernel takes: their compact form, and what decides how threads share them. */
#ifndef DNNB_CUDA_VIEWS_H
#define DNNB_CUDA_VIEWS_H

#include "cuda/kernels/jobs.h"
#include "descriptors/view.h"

/* With transpose, rows and columns change places. */
void dnnb_gpu_view(gpu_view *out, const view *of, bool transpose);

/* Whether a view's elements lie closer together down its columns than along its rows. */
static inline bool is_column_major(const view *of)
{
    return nest_is_tighter(&of->rows, &of->columns);
}

static inline int vector_terms(dnnb_dtype type)
{
    return VECTOR_BYTES / (int)dtype_bytes(type);
}

/* The least log2 for which 2^log2 is at least count. */
static inline int ceil_log2(int64_t count)
{
    return count <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)count - 1);
}

#endif
