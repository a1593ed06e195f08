/* One of the kernels' combinations of whole tensors, which broadcast. Binary arithmetic, comparisons, select and PReLU
   are all such formulas, and so are their gradients. */
#ifndef DNNB_ARITHMETIC_FORMULA_H
#define DNNB_ARITHMETIC_FORMULA_H

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/elements.h"

/* The terms of a result. Those that are not used are absent. */
typedef struct {
    combination kind;
    dnnb_input in[MAX_TILE_INPUTS];
} formula;

dnnb_status dnnb_evaluate_formula(dnnb_stream *stream, const formula *terms, elementwise_output out);

/* For a formula that has its first term's shape, and an out that broadcasts to that. Takes the stream's
 * WORKSPACE_OPERATION. */
dnnb_status dnnb_sum_formula(dnnb_stream *stream, const formula *terms, elementwise_output out);

#endif
