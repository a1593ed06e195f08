/* Layer normalisation as a job for the row frame. */
#ifndef DNNB_LAYER_NORM_INTERNAL_H
#define DNNB_LAYER_NORM_INTERNAL_H

#include "primitives/frame/rows.h"

/* The job's context. Forward reads x and then, if it is affine, weight and bias. Backward reads x, dy and then, if it
   is affine, the weight. */
typedef struct {
    double epsilon;
    bool rms, is_affine;
    double *totals; /* [groups, TOTALS, terms], or NULL if no parameter's gradient is wanted */
} norm_rule;

enum { TOTAL_DWEIGHT, TOTAL_DBIAS, TOTALS };

/* These set the job's names, cost and steps. */
void dnnb_layer_norm_forward_steps(row_job *job);
void dnnb_layer_norm_backward_steps(row_job *job);

#endif
