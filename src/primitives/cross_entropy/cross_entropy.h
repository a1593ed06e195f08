/* Cross-entropy as a job for the row frame, on logits that are given or that a linear layer makes. */
#ifndef DNNB_CROSS_ENTROPY_INTERNAL_H
#define DNNB_CROSS_ENTROPY_INTERNAL_H

#include "frame/indices.h"
#include "frame/rows.h"
#include "kernels/lists.h"

/* The job reads the logits and, only if it smooths, the weights. */
enum { INPUT_LOGITS, INPUT_WEIGHTS };

/* The job's context. */
typedef struct {
    double smoothing;
    int64_t classes, first_class; /* of all the logits, and the first of the job's */
    double weight_sum;            /* over all the classes, if the job smooths a part of them */
    index_list labels;            /* for each row: a class, or ignore_index */
    int64_t ignore_index;
    double *losses;  /* for each row, which forward finds */
    double *dlosses; /* the gradient of each row's loss is this times dloss_scale; NULL stands for ones */
    double dloss_scale;
    void *weights; /* for each class, in the work type; NULL stands for ones, unless the job smooths */
} loss_rows;

static inline double class_weight(const kernel_table *kernels, const loss_rows *of, int64_t label)
{
    return of->weights ? work_value(kernels, of->weights, label) : 1;
}

/* All of a call but its logits. The tensors that it does not have are absent. */
typedef struct {
    double alpha, beta, smoothing;
    int64_t ignore_index;
    int32_t reduction;
    dnnb_input labels, weights, dloss;
    dnnb_output loss;
    int64_t classes;
    axis_list order; /* of the labels' dimensions, in which they make the rows */

    /* If the logits are only a part of each row: where that begins, and the whole rows' peaks and sums. */
    int64_t first_class;
    const row_statistic *statistics;
} loss_problem;

#define TAKE_LOSS_OPTIONS(problem, options)                                                              \
    ((problem)->alpha = (options).alpha, (problem)->beta = (options).beta,                               \
     (problem)->smoothing = (options).label_smoothing, (problem)->ignore_index = (options).ignore_index, \
     (problem)->reduction = (options).reduction)

/* What is known of all the rows, in the stream's WORKSPACE_OPERATION. */
typedef struct {
    const kernel_table *kernels;
    loss_rows rows;
    view weights;
    const row_statistic *statistics;
    double divisor; /* of the losses' sum */
} loss_state;

/* losses.c. Checks the settings, and fits the shapes of the tensors, given that of the labels. */
dnnb_status dnnb_check_loss(dnnb_stream *stream, loss_problem *problem, int rank, const int64_t *dims);

/* Checks the labels' values, and works out the gradient of each row's loss. */
dnnb_status dnnb_begin_loss(dnnb_stream *stream, const loss_problem *problem, const kernel_table *kernels,
                            loss_state *state);

/* For the logits of the rows from first_row on. If dlogits has data it is filled, and otherwise the losses are found.
 */
dnnb_status dnnb_run_loss_rows(dnnb_stream *stream, const loss_state *state, int64_t first_row, matrix logits,
                               matrix dlogits, double beta);

/* Reduces the rows' losses into the problem's loss. */
void dnnb_finish_loss(const loss_problem *problem, const loss_state *state);

/* steps.c. These set the job's names, cost and three steps. */
void dnnb_cross_entropy_forward_steps(row_job *job);
void dnnb_cross_entropy_backward_steps(row_job *job);

#endif
