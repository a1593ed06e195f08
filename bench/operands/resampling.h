/* The operands of resampling, PReLU and local response norm, each run forward and then backward. */
#ifndef BENCH_RESAMPLING_H
#define BENCH_RESAMPLING_H

#include "harness/harness.h"

DNNB_BEGIN_DECLS

/* Nearest is for whole factors upwards, where it equals nearest-exact, which is what oneDNN has. Nearest-exact is for
   two dimensions of space. */
typedef struct {
    tensor x, y, dy, dx;
    dnnb_resample_mode mode;
} resampling;

/* slope is [1, channels, 1, 1]. */
typedef struct {
    tensor x, slope, y, dy, dx, dslope;
} prelu_layer;

/* The window is odd. */
typedef struct {
    tensor x, y, dy, dx;
    dnnb_local_response_norm_options options;
} response_norm;

/* oneDNN works on blocks of channels, and its time includes the reorders, unless it keeps the layout. */
void add_onednn_resampling(const resampling *t, bool keeps_layout);
void add_onednn_prelu(const prelu_layer *t, bool keeps_layout);
void add_onednn_response_norm(const response_norm *t, bool keeps_layout);

/* These exist only if WITH_PYTORCH is 1. */
void add_pytorch_resampling(const resampling *t);
void add_pytorch_prelu(const prelu_layer *t);
void add_pytorch_response_norm(const response_norm *t);

DNNB_END_DECLS
#endif
