/* What the references of the linear layer and the convolution share. */
#ifndef TESTS_OPERATIONS_LAYER_H
#define TESTS_OPERATIONS_LAYER_H

#include "activation.h"

/* A factor's elements. whole means that each is a whole number, and has no error even after any rounding of factors. */
typedef struct {
    const double *values, *errors;
    bool whole;
    bool is_bf16; /* or was made from such a tensor */
} factor;

factor factor_of(const tensor *t);
/* The other factor of a plain sum. */
extern const factor ONE;
/* dy, times the activation's slope at z if there is one. */
factor gradient_at(test_activation activation, dnnb_dtype work, const tensor *z, const tensor *dy);

typedef struct {
    double sum, magnitude, inherited;
    double norms; /* of the row of a, times that of the column of b; only a math that scales needs them */
} product_sum;

static inline void add_product(product_sum *to, const factor *left, int64_t index, double right)
{
    to->sum += left->values[index] * right;
    to->magnitude += fabs(left->values[index] * right);
    to->inherited += left->errors[index] * fabs(right);
}

/* start plus a sum of so many products of these factors. */
estimate estimate_of_sum(dnnb_dtype work, int64_t terms, product_sum of, double start, const factor *left,
                         const factor *right);

typedef struct {
    tensor *x, *w, *z, *dy, *dx, *dw, *dbias;
} backward_tensors;

typedef struct {
    dnnb_dtype of_dz, of_dx, of_dw, of_dbias;
} gradient_work;

/* A gradient is computed in f64 at least if a tensor that goes into it is. */
gradient_work gradient_work_of(backward_tensors t);

#endif
