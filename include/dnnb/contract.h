/* Tensor contraction, by pairs of axes or by an einsum equation. Each tensor has its own type and strides, and no
   output may overlap an input. Gradients follow the rules of dnnb_matmul_backward. */
#ifndef DNNB_CONTRACT_H
#define DNNB_CONTRACT_H

#include "output_kernel.h"
#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

/* An axis of a and the axis of b that it is summed with. Negative counts from the end. */
typedef struct {
    int32_t a, b;
} dnnb_axis_pair;

typedef struct {
    size_t size;
    double alpha, beta;               /* 1 and 0 */
    double beta_da, beta_db;          /* 0 */
    dnnb_output_kernel output_kernel; /* NULL; forward only */
    void *output_kernel_context;
    /* With use_range, only terms range_begin <= k < range_end are summed. k flattens the summed indices row-major, in
       the order of the pairs, or of their first appearance in the equation. */
    int64_t range_begin, range_end;
    int32_t use_range;
    int32_t reserved;
} dnnb_contract_options;

/* clang-format off */
#define DNNB_CONTRACT_OPTIONS_INIT {sizeof(dnnb_contract_options), 1, 0, 0, 0, NULL, NULL, 0, 0, 0, 0}
/* clang-format on */

/* c = alpha * (sum of a * b over the paired axes) + beta * c
   c's dimensions are a's free ones, then b's. No pairs give an outer product, and all pairs a scalar. */
DNNB_API dnnb_status dnnb_contract_forward(dnnb_stream *stream, const dnnb_contract_options *options, int count,
                                           const dnnb_axis_pair *pairs, dnnb_input a, dnnb_input b, dnnb_output c);
DNNB_API dnnb_status dnnb_contract_backward(dnnb_stream *stream, const dnnb_contract_options *options, int count,
                                            const dnnb_axis_pair *pairs, dnnb_input a, dnnb_input b, dnnb_input dc,
                                            dnnb_output da, dnnb_output db);
/* The shape of c. dims has room for DNNB_MAX_RANK sizes. */
DNNB_API dnnb_status dnnb_contract_output_shape(int count, const dnnb_axis_pair *pairs, const dnnb_desc *a,
                                                const dnnb_desc *b, int *rank, int64_t *dims);

/* c = alpha * einsum(equation, a, b) + beta * c, in NumPy's notation. With one operand, b and db are absent.
   The equation is at most 255 characters long. */
DNNB_API dnnb_status dnnb_einsum_forward(dnnb_stream *stream, const dnnb_contract_options *options,
                                         const char *equation, dnnb_input a, dnnb_input b, dnnb_output c);
DNNB_API dnnb_status dnnb_einsum_backward(dnnb_stream *stream, const dnnb_contract_options *options,
                                          const char *equation, dnnb_input a, dnnb_input b, dnnb_input dc,
                                          dnnb_output da, dnnb_output db);
DNNB_API dnnb_status dnnb_einsum_output_shape(const char *equation, const dnnb_desc *a, const dnnb_desc *b, int *rank,
                                              int64_t *dims);

DNNB_END_DECLS
#endif
