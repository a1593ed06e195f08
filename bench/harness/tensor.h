/* The tensors that contenders share. Each lasts until the end of its case. */
#ifndef BENCH_TENSOR_H
#define BENCH_TENSOR_H

#include "support.h"

DNNB_BEGIN_DECLS

typedef struct {
    dnnb_desc *desc;
    void *data;
} tensor;

/* Stands for two arguments: a rank and its sizes. */
#define LIST(...) ((const int64_t[]){__VA_ARGS__})
#define SHAPE(...) (int)COUNT(LIST(__VA_ARGS__)), LIST(__VA_ARGS__)

/* NULL strides mean packed. */
tensor tensor_zeros(dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides);
/* These hold random values: within 1 of zero, or within 127 for an integer type. */
tensor tensor_strided(dnnb_dtype type, int rank, const int64_t *dims, const int64_t *strides);
tensor tensor_f32(int rank, const int64_t *dims);
/* Random values with t's type, shape and strides. */
tensor tensor_like(tensor t);
/* A packed f32 tensor with t's shape and values. */
tensor tensor_to_f32(tensor t);

/* offset counts elements. */
tensor tensor_view(tensor t, int64_t offset, int rank, const int64_t *dims, const int64_t *strides);
tensor tensor_slice(tensor t, int axis, int64_t begin, int64_t size);
/* Swaps the last two dimensions. */
tensor tensor_transposed(tensor t);

/* A negative axis counts from the end. */
int64_t tensor_dim(tensor t, int axis);
int64_t tensor_stride(tensor t, int axis);
double tensor_bytes(tensor t);

static inline dnnb_input as_input(tensor t)
{
    return dnnb_in(t.desc, t.data);
}

static inline dnnb_output as_output(tensor t)
{
    return dnnb_out(t.desc, t.data);
}

DNNB_END_DECLS
#endif
