/* Comparisons, and the choice between two tensors. The inputs broadcast to the output's shape as in NumPy. Each tensor
   has its own strides and its own type, which is not s64. An output may be an input, with the same pointer, type, shape
   and strides. */
#ifndef DNNB_COMPARE_H
#define DNNB_COMPARE_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef enum {
    DNNB_COMPARISON_EQUAL = 0,
    DNNB_COMPARISON_NOT_EQUAL = 1, /* the only one that holds beside a NaN */
    DNNB_COMPARISON_LESS = 2,
    DNNB_COMPARISON_LESS_EQUAL = 3,
    DNNB_COMPARISON_GREATER = 4,
    DNNB_COMPARISON_GREATER_EQUAL = 5
} dnnb_comparison;

typedef struct {
    size_t size;
    int32_t comparison; /* DNNB_COMPARISON_EQUAL */
    int32_t reserved;
} dnnb_compare_options;

typedef struct {
    size_t size;
    double beta, beta_da, beta_db; /* 0 */
} dnnb_select_options;

/* clang-format off */
#define DNNB_COMPARE_OPTIONS_INIT {sizeof(dnnb_compare_options), DNNB_COMPARISON_EQUAL, 0}
#define DNNB_SELECT_OPTIONS_INIT {sizeof(dnnb_select_options), 0, 0, 0}
/* clang-format on */

/* c = 1 where the comparison of a with b holds, and otherwise 0. The values are compared exactly, whatever their types.
 */
DNNB_API dnnb_status dnnb_compare(dnnb_stream *stream, const dnnb_compare_options *options, dnnb_input a, dnnb_input b,
                                  dnnb_output c);

/* c = (a where condition is not 0, and otherwise b) + beta * c. What is not chosen has no effect, even if it is NaN. */
DNNB_API dnnb_status dnnb_select_forward(dnnb_stream *stream, const dnnb_select_options *options, dnnb_input condition,
                                         dnnb_input a, dnnb_input b, dnnb_output c);

/* Each gradient is optional, is floating point, broadcasts to dc's shape and is summed over that, and is blended with
   its own beta. */
DNNB_API dnnb_status dnnb_select_backward(dnnb_stream *stream, const dnnb_select_options *options, dnnb_input condition,
                                          dnnb_input dc, dnnb_output da, dnnb_output db);

DNNB_END_DECLS
#endif
