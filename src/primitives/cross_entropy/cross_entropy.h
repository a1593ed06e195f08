/* Cross-entropy as a job for the row frame. */
#ifndef DNNB_CROSS_ENTROPY_INTERNAL_H
#define DNNB_CROSS_ENTROPY_INTERNAL_H

#include "primitives/frame/rows.h"

/* The job reads the logits and, only if it smooths, the weights. */
enum { INPUT_LOGITS, INPUT_WEIGHTS };

enum { IGNORED_LABEL = -1 };

/* The job's context. */
typedef struct {
    double smoothing;
    int64_t *labels; /* for each row: a class, or IGNORED_LABEL */
    double *values;  /* for each row: forward leaves its loss here, and backward finds the gradient of that loss */
    void *weights;   /* for each class, in the work type; NULL stands for ones, unless the job smooths */
} loss_rows;

static inline double class_weight(const kernel_table *kernels, const loss_rows *of, int64_t label)
{
    return of->weights ? work_value(kernels, of->weights, label) : 1;
}

/* These set the job's names, cost and three steps. */
void dnnb_cross_entropy_forward_steps(row_job *job);
void dnnb_cross_entropy_backward_steps(row_job *job);

#endif
