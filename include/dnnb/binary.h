/* Element-wise arithmetic on two tensors, which broadcast against each other as in NumPy.

   Each tensor has its own floating-point type and its own strides. A call may run in place: c = a, c = b, da = dc or
   db = dc, with the same pointer, type, shape and strides. */
#ifndef DNNB_BINARY_H
#define DNNB_BINARY_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_BINARY_ADD = 0,
    DNNB_BINARY_SUBTRACT = 1,
    DNNB_BINARY_MULTIPLY = 2,
    DNNB_BINARY_DIVIDE = 3,
    /* These two are NaN if a or b is. Equal values share the gradient evenly, and beside a NaN both get all of it. */
    DNNB_BINARY_MINIMUM = 4,
    DNNB_BINARY_MAXIMUM = 5
} dnnb_binary_operation;

typedef struct {
    size_t size;
    double alpha, beta;      /* 1 and 0 */
    double beta_da, beta_db; /* 0 */
    int32_t operation;       /* DNNB_BINARY_ADD */
    int32_t reserved;
} dnnb_binary_options;

/* clang-format off */
#define DNNB_BINARY_OPTIONS_INIT {sizeof(dnnb_binary_options), 1, 0, 0, 0, DNNB_BINARY_ADD, 0}
/* clang-format on */

/* c = alpha * operation(a, b) + beta * c */
DNNB_API dnnb_status dnnb_binary_forward(dnnb_stream *stream, const dnnb_binary_options *options, dnnb_input a,
                                         dnnb_input b, dnnb_output c);

/* Each gradient is optional, is summed over what was broadcast, and is blended with its own beta. The data of an input
   that no wanted gradient reads may be NULL, as both may for a sum or a difference. */
DNNB_API dnnb_status dnnb_binary_backward(dnnb_stream *stream, const dnnb_binary_options *options, dnnb_input a,
                                          dnnb_input b, dnnb_input dc, dnnb_output da, dnnb_output db);

/* The shape of c. dims has room for the larger rank. */
DNNB_API dnnb_status dnnb_binary_output_shape(const dnnb_binary_options *options, const dnnb_desc *a,
                                              const dnnb_desc *b, int *rank, int64_t *dims);

DNNB_END_DECLS
#endif
