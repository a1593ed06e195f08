/* The product of two matrices with plain strides, as BLAS has them. A small one takes less time than making its views,
   so it goes straight to the microkernel. */
#ifndef DNNB_PRODUCT_PLAIN_H
#define DNNB_PRODUCT_PLAIN_H

#include "kernels/kernels.h"
#include "runtime/stream.h"

/* c = alpha * a * b + beta * c. A stride may be anything along a dimension of size 1. */
typedef struct {
    strided_block a, b, c;
    double alpha, beta;
} plain_product;

dnnb_status dnnb_run_plain_product(dnnb_stream *stream, const plain_product *problem);

#endif
