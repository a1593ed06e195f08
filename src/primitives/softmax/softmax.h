/* Softmax and logsoftmax as jobs for the row frame, which both routes start from. */
#ifndef DNNB_SOFTMAX_INTERNAL_H
#define DNNB_SOFTMAX_INTERNAL_H

#include <math.h>

#include "frame/rows.h"
#include "kernels/rows.h"

/* A job's context is its softmax_rule. Forward reads x. Backward reads dy, then y. */
enum { INPUT_X = 0, INPUT_DY = 0, INPUT_Y = 1 };

/* The measures of the forward pass. */
enum { PEAK, EXPONENTIAL_SUM };
/* Those of the backward pass. The peak of y is taken only to recognise masked rows. */
enum { GRADIENT_SUM, PEAK_OF_Y };

/* What zero_masked_rows puts in a masked row. */
static inline double masked_output(const softmax_rule *rule)
{
    return rule->log ? -INFINITY : 0;
}

/* These set the job's names, cost and steps. A job with statistics has only a part of each row: it measures that, or if
   it has an output, finishes it. */
void dnnb_softmax_forward_steps(row_job *job);
void dnnb_softmax_backward_steps(row_job *job);

/* Merges the peaks and the sums of exp(scale * (x - peak)) of two pieces of the same rows. */
void dnnb_merge_exponentials(double scale, int64_t rows, measures *into, const measures *later);

/* If oneDNN cannot build the primitive, *done is false and nothing is written. */
dnnb_status dnnb_softmax_on_onednn(dnnb_stream *stream, const row_job *job, bool backward, bool *done);

#endif
