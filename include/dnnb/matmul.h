/* The matrix product and its gradients.

   Shapes follow NumPy's matmul: the last two dimensions are the matrix, the others are batch dimensions that
   broadcast, and a vector is a row on the left or a column on the right, whatever its transpose flag says. Each tensor
   has its own type and strides. An empty sum is 0. No output may overlap an input. */
#ifndef DNNB_MATMUL_H
#define DNNB_MATMUL_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double alpha, beta;      /* 1 and 0 */
    double beta_da, beta_db; /* 0 */
    int32_t transpose_a, transpose_b;
    int32_t flatten;        /* view each input as a matrix, split before its axis, then transpose; c is [M, N] */
    int32_t axis_a, axis_b; /* 1 and 1; from -rank to rank, negative counting from the end */
    int32_t reserved;
} dnnb_matmul_options;

/* clang-format off */
#define DNNB_MATMUL_OPTIONS_INIT {sizeof(dnnb_matmul_options), 1, 0, 0, 0, 0, 0, 0, 1, 1, 0}
/* clang-format on */

/* c = alpha * op(a) * op(b) + beta * c
   beta = 0 never reads c, and alpha = 0 never reads a or b. */
DNNB_API dnnb_status dnnb_matmul_forward(dnnb_stream *stream, const dnnb_matmul_options *options, dnnb_input a,
                                         dnnb_input b, dnnb_output c);

/* op(da) = alpha * dc * op(b)' + beta_da * op(da)
   op(db) = alpha * op(a)' * dc + beta_db * op(db)
   Each gradient is optional, is floating point, has its input's shape, and is summed over what was broadcast. Without
   db, a's data may be NULL, and without da, b's. da is written first, so with beta_db = 1 one buffer can take both. */
DNNB_API dnnb_status dnnb_matmul_backward(dnnb_stream *stream, const dnnb_matmul_options *options, dnnb_input a,
                                          dnnb_input b, dnnb_input dc, dnnb_output da, dnnb_output db);

/* The shape of c. dims has room for DNNB_MAX_RANK sizes. */
DNNB_API dnnb_status dnnb_matmul_output_shape(const dnnb_matmul_options *options, const dnnb_desc *a,
                                              const dnnb_desc *b, int *rank, int64_t *dims);

DNNB_END_DECLS
#endif
