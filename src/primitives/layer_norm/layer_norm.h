/* Layer normalisation as a job for the row frame. */
#ifndef DNNB_LAYER_NORM_INTERNAL_H
#define DNNB_LAYER_NORM_INTERNAL_H

#include <dnnb/layer_norm.h>

#include "frame/moments.h"

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_layer_norm_options options;
    int axis; /* counted from the start */
    dnnb_input x, weight, bias, dy;
    dnnb_output y, dx, dweight, dbias;
    dnnb_input mean, rstd; /* which forward writes */
} norm_problem;

dnnb_status dnnb_layer_norm_run_forward(dnnb_stream *stream, const norm_problem *problem);
dnnb_status dnnb_layer_norm_run_backward(dnnb_stream *stream, const norm_problem *problem);

enum { TOTAL_DWEIGHT, TOTAL_DBIAS, TOTALS };

/* The job's context. Forward reads x and then, if it is affine, weight and bias. Backward reads x, dy and then, if it
   is affine, the weight. */
typedef struct {
    double epsilon;
    bool rms, is_affine;
    bool has_mean, has_rstd; /* backward is given them, as statistics */

    /* The parameters' gradients are single rows, with NULL data if they are not wanted. They are summed in totals,
       [groups, TOTALS, terms], unless one tile has all the rows and can write them itself. */
    matrix gradients[TOTALS];
    double betas[TOTALS];
    double *totals;
} norm_rule;

/* The measures that a job may have as statistics. */
enum { MEAN = MOMENT_MEASURES, RSTD };

/* Each of backward's tiles is added to the totals, so as a rule it has at least this many rows, or all of them. */
enum { MIN_BACKWARD_ROWS = 16 };

/* These set the job's names, cost and steps. */
void dnnb_layer_norm_forward_steps(row_job *job);
void dnnb_layer_norm_backward_steps(row_job *job);

#endif
