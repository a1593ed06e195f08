/* Plain f64 references. Each gives, for every element, the true value and a bound on the error of the arithmetic before
   the result is rounded. An output is right if it is the rounding of some value within the bound, so where the bound is
   0 there is one right answer. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <stdbool.h>

#include "tensor.h"

typedef struct {
    double value, error;
} estimate;

/* The type that arithmetic on these tensors is done in: f64 if any is, else f32. NULLs are skipped. */
dnnb_dtype work_type(const tensor *a, const tensor *b, const tensor *c);
/* The same for any number of them. */
#define WORK_TYPE_OF(...) work_type_of(COUNT(((const void *[]){__VA_ARGS__})), (const tensor *[]){__VA_ARGS__})
dnnb_dtype work_type_of(int count, const tensor *const *tensors);
/* The relative error of one rounding. For f64 it is doubled, as the reference rounds too. */
double roundoff(dnnb_dtype work);
/* The error of a sum of this many terms, relative to the sum of their magnitudes. */
double sum_roundoff(dnnb_dtype work, int64_t terms);
/* The math that this thread's later references allow for. It starts as the default. */
void references_allow(dnnb_math math);
/* What that math may add to the error of a sum of products by rounding to bf16, relative to the sum of their
   magnitudes. are_bf16 says whether all the call's factors come from bf16 tensors. */
double factor_roundoff(dnnb_dtype work, bool are_bf16);
/* What it may add by scaling to 16-bit integers, relative to the 2-norm of the row of a times that of the column of b.
 */
double scaling_roundoff(dnnb_dtype work);
/* How far it may move an x that meets quantized weights, relative to the largest magnitude in its block. */
double int8_roundoff(dnnb_dtype work);
/* Infinities and NaNs count as whole: they decide the sums that they enter, and leave the others exact. */
bool all_whole(int64_t count, const double *values);
/* Whether the values are whole, and that math leaves them as they are. */
bool are_exact_factors(dnnb_dtype work, int64_t count, const double *values);
/* Small multiples of a quarter add up exactly in any order, so that one lost term in millions shows. */
bool quarters_sum_exactly(dnnb_dtype work, double magnitude);
/* alpha * result + beta * old, where a beta of 0 ignores old. */
estimate blend(dnnb_dtype work, double alpha, estimate result, double beta, double old);
/* The same for each of an output's elements, with alpha = 1. An absent output has none. Returns results. */
estimate *blend_all(dnnb_dtype work, estimate *results, double beta, const tensor *output);

/* Every element is within its bound, NaN is exactly where it is expected, and the gaps are untouched. */
void check_tensor(const tensor *t, const estimate *expected);
/* Likewise with values that are written out, and one absolute bound: check_values(c, 0, VALUES(7, 10, 15, 22)). */
void check_values(const tensor *t, double error, int count, const double *values);
void check_filled(const tensor *t, double error, double value);
/* The 2-norm of t's error, over that of the expected values. It shows what a worst-case bound is too loose for. */
double relative_error(const tensor *t, const estimate *expected);

/* Any product, as loops over three tensors: each loop moves the row-major index of each tensor by its step. A product
   and its two gradients share their loops, and differ in which tensor is the output. */
enum { MAX_LOOPS = 2 * DNNB_MAX_RANK + 3 };
typedef struct {
    int count;
    struct {
        int64_t size, steps[3];
    } loops[MAX_LOOPS];
} loop_nest;

void nest_add(loop_nest *nest, int64_t size, int64_t step0, int64_t step1, int64_t step2);
/* tensors[out] = alpha * sum(the other two, multiplied) + beta * tensors[out], under the type rules of a product. It
   reads the output's old values, so it comes before the call. */
estimate *reference_product(const loop_nest *nest, const tensor *const tensors[3], int out, double alpha, double beta);

/* dx is the gradient of sum(y * dy) with respect to x, by central differences. forward computes y from x. x, y and dx
   are f64, x does not overlap itself, and the function's first three derivatives are of order 1. */
void check_gradient(void (*forward)(const void *context), const void *context, tensor *x, const tensor *y,
                    const tensor *dy, const tensor *dx);

#endif
