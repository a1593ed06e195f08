/* A step of an optimizer that has been checked. */
#ifndef DNNB_OPTIMIZER_INTERNAL_H
#define DNNB_OPTIMIZER_INTERNAL_H

#include "frame/check.h"
#include "frame/staging.h"
#include "kernels/random.h"
#include "kernels/updates.h"

typedef struct {
    const char *name;
    step_rule rule; /* less its gradient_scale and what depends on a tensor's type */
    double gradient_scale, max_norm, gradient_norm;
    random_key key; /* of the rounding: the seed and the step's number */

    int count;
    const dnnb_input *gradients;
    const dnnb_output *updated[UPDATED_TENSORS], *copies; /* NULL for those that are not used */
} step_problem;

dnnb_status dnnb_run_step(dnnb_stream *stream, const step_problem *problem);

dnnb_status dnnb_measure_norm(dnnb_stream *stream, int count, const dnnb_input *tensors, double *norm);

#endif
