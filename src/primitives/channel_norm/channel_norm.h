/* Batch and group normalisation, which are one operation. kernels/channels.h says what its rows and groups are. The
   call is cut into slabs of whole groups, which stay in cache through three steps:

       measure    sums each row about its group's centre, and again if that was far from the mean
       solve      gives each group its statistics, and each row a map
       apply      takes each row through its map

   frame/moments.h says why there is a centre. There is no oneDNN route. Its primitive rounds the mean to f32, which is
   wrong by the whole spread of 1e7 + (0, 1, 3). */
#ifndef DNNB_CHANNEL_NORM_INTERNAL_H
#define DNNB_CHANNEL_NORM_INTERNAL_H

#include <dnnb/parts.h>

#include "frame/moments.h"
#include "kernels/elements.h"

/* What a call does. For a part of a batch, measuring and the rest are two calls. */
typedef enum { WHOLE_NORM, MEASURE_PART, FINISH_PART } norm_stage;

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    bool is_batch_norm, is_backward;
    bool is_frozen; /* the running statistics stand in for the batch's */
    int64_t groups;
    double epsilon, momentum;
    bool is_biased;
    activation_rule activation;

    dnnb_input x, weight, bias, residual, saved_y, dy;
    dnnb_input mean, rstd, running_mean, running_variance; /* which a training forward writes */
    dnnb_output out, dresidual, dweight, dbias;            /* out is y or dx */
    double beta, beta_dresidual, beta_dweight, beta_dbias;

    norm_stage stage;
    dnnb_input moments; /* which measuring writes */
    dnnb_dtype work_type;
    int64_t count; /* of each channel's values in all the parts */
} channel_norm_problem;

static inline bool channel_norm_reads_x(const channel_norm_problem *problem)
{
    return !problem->is_backward || problem->stage == MEASURE_PART || problem->dweight.desc ||
           (problem->out.desc && !problem->is_frozen);
}

static inline bool channel_norm_measures(const channel_norm_problem *problem)
{
    return problem->stage != FINISH_PART && (!problem->is_frozen || problem->dweight.desc || problem->dbias.desc);
}

/* check.c: epsilon, and the shapes of all but the saved statistics. */
dnnb_status dnnb_check_channel_norm(dnnb_stream *stream, channel_norm_problem *problem);

dnnb_status dnnb_run_channel_norm(dnnb_stream *stream, const channel_norm_problem *problem);

#endif
