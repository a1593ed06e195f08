/* The operations of a GPU stream. Their problems have passed the checks that all devices share, so each tensor is
   floating point and in the GPU's memory, and no output is empty. A call returns once its work is queued. */
#ifndef DNNB_CUDA_OPERATIONS_H
#define DNNB_CUDA_OPERATIONS_H

#include "descriptors/view.h"
#include "kernels/kernels.h"
#include "runtime/stream.h"

/* c = alpha * a * b + beta * c, for each matrix of the batch. */
typedef struct {
    const view *a, *b, *c;
    double alpha, beta;
    bool in_f64;
} cuda_product;

/* Takes the stream's WORKSPACE_KERNEL and WORKSPACE_ROUTE. */
dnnb_status dnnb_cuda_product(dnnb_stream *stream, const cuda_product *problem);

/* Either pass, on the rows of views that hold one matrix each. */
typedef struct {
    bool backward;
    const view *in[2]; /* x, or dy and y */
    const view *out;
    softmax_rule rule;
    double alpha, beta;
    bool in_f64;
    /* If queries is not 0, row r has only its terms up to r % queries + causal_offset. */
    int64_t queries, causal_offset;
} cuda_softmax;

/* Takes the stream's WORKSPACE_KERNEL. */
dnnb_status dnnb_cuda_softmax(dnnb_stream *stream, const cuda_softmax *problem);

#endif
