/* Calls of layer normalisation on given tensors, with their expected results. Optional tensors may be NULL. */
#ifndef TESTS_OPERATIONS_LAYER_NORM_H
#define TESTS_OPERATIONS_LAYER_NORM_H

#include "support/support.h"

test_call layer_norm_forward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *bias, tensor *y);
test_call layer_norm_backward_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *dy, tensor *dx,
                                   tensor *dweight, tensor *dbias);

typedef struct {
    tensor *mean, *rstd;
} row_statistics;

test_call layer_norm_forward_with_stats_call(dnnb_layer_norm_options options, tensor *x, tensor *weight, tensor *bias,
                                             tensor *y, row_statistics saved);
/* Fills the statistics from the reference first. The results are those of rstd as its type has rounded it. */
test_call layer_norm_backward_with_stats_call(dnnb_layer_norm_options options, tensor *x, tensor *weight,
                                              row_statistics saved, tensor *dy, tensor *dx, tensor *dweight,
                                              tensor *dbias);

#endif
