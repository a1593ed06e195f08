/* The operands of a transformer's operations, each run forward and then backward. */
#ifndef BENCH_TRANSFORMER_H
#define BENCH_TRANSFORMER_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

typedef struct {
    tensor q, k, v, out, lse, dout, dq, dk, dv;
    bool causal;
} attention;

typedef struct {
    tensor x, w, bias, z, y, dy, dx, dw, dbias;
    dnnb_activation activation;
} linear;

typedef struct {
    tensor logits, labels, loss, dlogits;
} cross_entropy;

typedef struct {
    tensor x, weight, bias, y, mean, rstd, dy, dx, dweight, dbias;
} layer_norm;

/* These exist only if WITH_PYTORCH is 1. */
void add_pytorch_attention(const attention *t);
void add_pytorch_linear(const linear *t);
void add_pytorch_cross_entropy(const cross_entropy *t);
void add_pytorch_layer_norm(const layer_norm *t);

DNNB_END_DECLS
#endif
