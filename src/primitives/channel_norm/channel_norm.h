/* Batch and group normalisation, which are one operation. A row is one channel of one sample, or for batch norm of all
   the samples, and a group is some neighbouring rows. For each slab of whole groups:

       measure    the row frame takes each row's moments
       solve      each group's rows are combined, which gives its statistics and a map for each row
       apply      the row frame takes each row through its map

   There is no oneDNN route. Its primitive rounds the mean to f32, which is wrong by the whole spread of 1e7 + (0, 1,
   3). */
#ifndef DNNB_CHANNEL_NORM_INTERNAL_H
#define DNNB_CHANNEL_NORM_INTERNAL_H

#include <dnnb/parts.h>

#include "frame/moments.h"

/* What a call does. For a part of a batch, measuring and the rest are two calls. */
typedef enum { WHOLE_NORM, MEASURE_PART, FINISH_PART } norm_stage;

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    bool is_batch_norm, is_backward;
    bool is_frozen; /* the running statistics stand in for the batch's */
    int64_t groups;
    double epsilon, momentum;
    bool is_biased;
    dnnb_activation activation;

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

/* check.c: epsilon, and the shapes of all but the saved statistics. */
dnnb_status dnnb_check_channel_norm(const channel_norm_problem *problem);

dnnb_status dnnb_run_channel_norm(dnnb_stream *stream, const channel_norm_problem *problem);

/* What measuring finds of a row. frame/moments.h has the meanings. g is dy, taken back through the activation. */
typedef struct {
    double centre, rest, squared_deviations, g, g_times_deviations;
} row_moments;
_Static_assert(sizeof(row_moments) == sizeof(double[DNNB_MOMENTS]), "these are the moments of parts.h, in order");

/* With line(x) = (x - centre) * scale + shift, forward is line(x), and backward is rstd * (g * weight - line(x)). */
typedef struct {
    double centre, scale, shift, weight, rstd;
} row_map;

enum { GROUP_MEAN, GROUP_RSTD, GROUP_VARIANCE, GROUP_STATISTICS };
enum { OF_WEIGHT, OF_BIAS, PARAMETERS };

typedef struct {
    const channel_norm_problem *problem;
    const kernel_table *kernels;
    int64_t group_rows, terms;
    int64_t count;         /* the terms that a row's moments are of, which are more if it is only a part */
    range samples, groups; /* batch norm has one sample */

    double *parameters[PARAMETERS], *gradients[PARAMETERS]; /* for each channel of x */
    double *statistics[GROUP_STATISTICS];                   /* for each group of the slab */
    row_moments *moments;                                   /* for each of its rows */
    row_map *maps;
} norm_slab;

/* solve.c: takes the slab's moments, and the statistics that are given, to its maps, statistics and gradients. */
void dnnb_solve_norm_slab(dnnb_stream *stream, const norm_slab *slab);

/* steps.c: these set the names, cost and steps of a job whose context is the slab. */
void dnnb_channel_norm_measuring_steps(row_job *job);
void dnnb_channel_norm_applying_steps(row_job *job);

#endif
