/* The operands of a product and of a softmax, and a way to enter each library with them. */
#ifndef BENCH_OPERATIONS_H
#define BENCH_OPERATIONS_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

/* c = a * b. All three have one rank, and transposes are in the strides. */
typedef struct {
    tensor a, b, c;
} product;

/* layout is "nn", "nt", "tn" or "tt": whether a and b are stored transposed. */
typedef struct {
    int64_t m, n, k, batch;
    const char *layout;
} product_shape;

/* Reads M,N,K[,BATCH][,LAYOUT]. */
bool product_parse(const char *text, product_shape *shape);
/* Starts a case named after the shape, or returns false. */
bool product_case_begin(const char *group_name, const char *label, product_shape shape);
product product_new(product_shape shape);
product product_of_types(product_shape shape, dnnb_dtype factors, dnnb_dtype result);
double product_flops(product p);
/* Gives the case the product's flops and result. */
void product_declare(product p);

/* The last axis of [rows, n], or the middle one of [rows, n, inner]. Forward, dy is absent and input is x. Backward,
   input is y. */
typedef struct {
    tensor input, dy, output;
    bool log;
} softmax;

contender *add_dnnb_matmul(const char *name, dnnb_route route, product p);
contender *add_dnnb_softmax(const char *name, softmax s);

contender *add_onednn_matmul(product p);
contender *add_onednn_softmax(softmax s);

/* These exist only if WITH_PYTORCH is 1. */
const char *pytorch_version(void);
void add_pytorch_matmul(product p);
/* y = x, or y += x. x broadcasts. */
void add_pytorch_copy(tensor x, tensor y, bool adds);
void add_pytorch_softmax(softmax s);

DNNB_END_DECLS
#endif
