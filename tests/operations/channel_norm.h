/* Calls of batch and group norm on given tensors, with their expected results. Optional tensors may be NULL. */
#ifndef TESTS_OPERATIONS_CHANNEL_NORM_H
#define TESTS_OPERATIONS_CHANNEL_NORM_H

#include "support/support.h"

typedef enum { BATCH_NORM, FROZEN_BATCH_NORM, GROUP_NORM } norm_kind;

/* Batch norm's options stand for group norm's too. */
typedef struct {
    norm_kind kind;
    dnnb_batch_norm_options options;
    int64_t groups; /* of group norm */
    tensor *x, *weight, *bias, *residual, *y, *running_mean, *running_variance, *mean, *rstd;
    tensor *dy, *dx, *dweight, *dbias, *dresidual;
} norm_case;

test_call norm_forward_call(norm_case c);
/* Fills mean and rstd with forward's. */
test_call norm_backward_call(norm_case c);

#endif
