/* The operands of a convolutional network's layers, each run forward and then backward. All have a square of pixels. */
#ifndef BENCH_VISION_H
#define BENCH_VISION_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

enum { FORWARD = 1, DATA = 2, WEIGHTS = 4, ALL_PASSES = FORWARD | DATA | WEIGHTS };

typedef struct {
    tensor x, w, y, dy, dx, dw;
    int64_t stride, padding, groups;
    unsigned passes;
    dnnb_convolution_algorithm algorithm; /* dnnb's; the peers always sum directly */
} convolution;

/* The tensors of one channel each are f32. */
typedef struct {
    tensor x, weight, bias, y, mean, rstd, dy, dx, dweight, dbias;
} batch_norm;

/* A window of 0 is global. Only a maximum has indices. */
typedef struct {
    tensor x, y, indices, dy, dx;
    int64_t window, stride, padding;
} pooling;

/* oneDNN works in the layout that it likes best, and its time includes the reorders. With keeps_layout, only weights
   are reordered. */
void add_onednn_convolution(const convolution *t, bool keeps_layout);
void add_onednn_batch_norm(const batch_norm *t, bool keeps_layout);
void add_onednn_pooling(const pooling *t, bool keeps_layout);

/* These exist only if WITH_PYTORCH is 1. */
void add_pytorch_convolution(const convolution *t);
void add_pytorch_batch_norm(const batch_norm *t);
void add_pytorch_pooling(const pooling *t);

DNNB_END_DECLS
#endif
