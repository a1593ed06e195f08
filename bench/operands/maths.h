/* The operands of element-wise functions and of reductions. Without dy or dc, only the forward pass runs. */
#ifndef BENCH_MATHS_H
#define BENCH_MATHS_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

typedef enum {
    FUNCTION_EXP,
    FUNCTION_LOG,
    FUNCTION_SQRT,
    FUNCTION_CUBE,
    FUNCTION_SIN,
    FUNCTION_ERF,
    FUNCTION_ELU,
    FUNCTION_SOFTPLUS,
    FUNCTION_MISH
} function_kind;

/* It always has both passes. The slopes of exp and sqrt come from y. */
typedef struct {
    function_kind kind;
    tensor x, y, dy, dx;
} function_call;

typedef enum { PAIR_MINIMUM, PAIR_LESS, PAIR_SELECT } pair_kind;

/* A selection's condition is s8 and a comparison's c is u8. Both hold 0 or 1. */
typedef struct {
    pair_kind kind;
    tensor condition, a, b, c, dc, da, db;
} pair_call;

typedef enum { REDUCE_MEAN, REDUCE_MAXIMUM, REDUCE_NORM, REDUCE_ARGMAX } reduction_kind;

/* x is a matrix, and y has a size of 1 along what is reduced. Argmax takes one axis, and its y is s64. */
typedef struct {
    reduction_kind kind;
    tensor x, y, dy, dx;
} reduction_call;

/* Each adds nothing where oneDNN has no primitive. Its binary and reduction primitives have no backward pass. */
void add_onednn_function(const function_call *t);
void add_onednn_pair(const pair_call *t);
void add_onednn_reduction(const reduction_call *t);

/* These exist only if WITH_PYTORCH is 1. */
void add_pytorch_function(const function_call *t);
void add_pytorch_pair(const pair_call *t);
void add_pytorch_reduction(const reduction_call *t);

DNNB_END_DECLS
#endif
