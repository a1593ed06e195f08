/* What the campaign's cases are drawn from. The suite's trials spread evenly over all that the interface allows. These
   favour what can reach oneDNN, and go on to the sizes and strides at which its kernels change their plans. */
#ifndef TESTS_OPERATIONS_CAMPAIGN_H
#define TESTS_OPERATIONS_CAMPAIGN_H

#include "support/support.h"

/* Seeds the generator, and draws what all the tensors of the case share. Returns the case's math. */
dnnb_math campaign_begin_case(int64_t seed, bool has_packed_weights);
/* Whether the case should be large enough for DNNB_MATH_FAST to scale its factors. */
bool campaign_aims_at_scaling(void);

typedef struct {
    tensor_shape batch;
    int64_t m, n, k;
} product_sizes;

/* Each index runs from 1 to 60,000, but most cases are cheap: one or two are long at a time. */
product_sizes campaign_product_sizes(void);
tensor_shape campaign_shape(int rank);

typedef struct {
    dnnb_dtype left, right, result;
} product_types;

product_types campaign_product_types(void);
/* Likewise, with a floating-point result. */
product_types campaign_gradient_types(void);
dnnb_dtype campaign_float_type(void);

/* Multiples of a quarter, which keep a product exact. */
double campaign_alpha(product_types types);
double campaign_beta(void);

/* Mostly matrices with a unit stride, and now and then any of the allowed layouts. */
int campaign_layout(int allowed);
/* Small whole numbers. An output holds NaNs instead if beta is 0. */
tensor *campaign_input(const char *name, dnnb_dtype type, tensor_shape shape);
tensor *campaign_output(const char *name, dnnb_dtype type, tensor_shape shape, double beta);
/* The same for [batch, channels, space...], mostly packed with its channels first or last. An input has a beta of 1. */
tensor *campaign_image(const char *name, dnnb_dtype type, tensor_shape shape, double beta);
/* Under DNNB_MATH_FAST no sum need be exact, so this gives most factors uneven values instead. Returns t. */
tensor *campaign_vary(tensor *t);
/* In some cases, puts a few infinities or NaNs into t. */
void campaign_add_non_finite(tensor *t);

#endif
