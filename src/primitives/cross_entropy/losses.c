/* What lies around the row job: the labels, the weights, and the reduction. */
#include <dnnb/cross_entropy.h>

#include <string.h>

#include "frame/check.h"
#include "kernels/lists.h"
#include "primitives/cross_entropy/cross_entropy.h"

dnnb_status dnnb_check_loss(dnnb_stream *stream, loss_problem *problem, int rank, const int64_t *dims)
{
    if (!(problem->smoothing >= 0 && problem->smoothing <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "options.label_smoothing is %g, outside 0 to 1", problem->smoothing);
    TRY(dnnb_check_range("options.reduction", problem->reduction, DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN));
    const int loss_rank = problem->reduction == DNNB_REDUCTION_NONE ? rank : 0;
    FIT_SHAPE(stream, problem, labels, rank, dims);
    FIT_SHAPE(stream, problem, weights, 1, &problem->classes);
    FIT_SHAPE(stream, problem, loss, loss_rank, dims);
    FIT_SHAPE(stream, problem, dloss, loss_rank, dims);
    return DNNB_OK;
}

static int64_t row_count(const loss_problem *problem)
{
    return problem->labels.desc->elements;
}

/* *counted is the number of labels that are not ignored. */
static dnnb_status read_labels(const loss_problem *problem, int64_t *buffer, index_list *labels, int64_t *counted)
{
    if (!dnnb_borrow_indices(problem->labels, &problem->order, labels))
        *labels = dnnb_copy_indices(problem->labels, &problem->order, buffer);
    *counted = dnnb_kernels(IN_S64)->lists->count_indices(labels, problem->classes, &problem->ignore_index);
    if (*counted >= 0)
        return DNNB_OK;
    const int64_t row = dnnb_first_bad_index(*labels, problem->classes, &problem->ignore_index);
    return FAIL(DNNB_BAD_ARGUMENT,
                "labels%s is %" PRId64 ", but there are %" PRId64 " classes and options.ignore_index is %" PRId64,
                PLACE(problem->labels.desc, &problem->order, row), list_at(*labels, row), problem->classes,
                problem->ignore_index);
}

/* On one thread, so in one order. */
static double sum_of(int64_t count, const double *values)
{
    const row_tile line = {.rows = 1, .terms = count, .diagonal = count, .in = {{(void *)values, 0}}};
    row_total sum[MAX_TILE_ROWS];
    dnnb_kernels(IN_F64)->sum(&line, sum);
    return sum[0].real;
}

/* Overwrites the losses. */
static double total_weight(const kernel_table *kernels, const loss_rows rows, int64_t counted)
{
    if (!rows.weights)
        return (double)counted;
    for (int64_t row = 0; row < rows.labels.count; row++) {
        const int64_t label = list_at(rows.labels, row);
        rows.losses[row] = label == rows.ignore_index ? 0 : class_weight(kernels, &rows, label);
    }
    return sum_of(rows.labels.count, rows.losses);
}

/* With alpha in each row's factor, the gradient can be written where it belongs, unstaged. */
static void read_dloss(const loss_problem *problem, double *buffer, loss_state *state)
{
    const dnnb_desc *dloss = problem->dloss.desc;
    state->rows.dloss_scale = problem->alpha / state->divisor;
    if (!dloss)
        return;
    const bool reduces = problem->reduction != DNNB_REDUCTION_NONE;
    view line;
    dnnb_view_init(&line, problem->dloss, dloss->rank, dloss->dims,
                   reduces ? &(grouping){0} : &(grouping){.columns = problem->order});
    stage_in(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, dloss->elements}, (plane){buffer, 0});
    if (reduces)
        state->rows.dloss_scale *= buffer[0];
    else
        state->rows.dlosses = buffer;
}

dnnb_status dnnb_begin_loss(dnnb_stream *stream, const loss_problem *problem, const kernel_table *kernels,
                            loss_state *state)
{
    const dnnb_input weights = problem->weights;
    const int64_t count = row_count(problem);
    const int64_t staged_weights = (weights.desc || problem->smoothing > 0) && count > 0 ? problem->classes : 0;
    int64_t words = 0;
    if (!checked_multiply(count, 3, &words) || !checked_add(words, staged_weights + 1, &words))
        return FAIL(DNNB_TOO_LARGE, "labels is %s, for which the workspace would overflow",
                    SHAPE(problem->labels.desc));
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, words, sizeof(double), &workspace));
    double *values = (double *)workspace + count;
    state->kernels = kernels;
    state->statistics = problem->statistics;
    state->rows = (loss_rows){.smoothing = problem->smoothing,
                              .classes = problem->classes,
                              .first_class = problem->first_class,
                              .ignore_index = problem->ignore_index,
                              .losses = values};
    int64_t counted = 0;
    TRY(read_labels(problem, workspace, &state->rows.labels, &counted));
    if (staged_weights) {
        view_rows(&state->weights, weights);
        state->weights.columns.size = staged_weights;
        dnnb_stage_parameter(kernels, &state->weights, count, 1, values + 2 * count);
        nest_init_single(&state->weights.batch, 1, 0);
        state->rows.weights = state->weights.data;
        for (int64_t c = 0; c < staged_weights && problem->statistics; c++)
            state->rows.weight_sum += class_weight(kernels, &state->rows, c);
    }
    state->divisor = problem->reduction == DNNB_REDUCTION_MEAN ? total_weight(kernels, state->rows, counted) : 1;
    read_dloss(problem, values + count, state);
    return DNNB_OK;
}

dnnb_status dnnb_run_loss_rows(dnnb_stream *stream, const loss_state *state, int64_t first_row, matrix logits,
                               matrix dlogits, double beta)
{
    loss_rows rows = state->rows;
    rows.losses += first_row;
    rows.dlosses = advance(rows.dlosses, first_row, DNNB_F64);
    if (logits.columns->size == 0 || logits.rows->size == 0) { /* any row is ignored */
        memset(rows.losses, 0, (size_t)logits.rows->size * sizeof *rows.losses);
        return DNNB_OK;
    }
    rows.labels = sublist(rows.labels, (range){first_row, rows.labels.count});
    row_job job = {.kernels = state->kernels,
                   .inputs = 1,
                   .in = {logits},
                   .out = dlogits,
                   .alpha = 1,
                   .beta = beta,
                   .statistic_count = state->statistics ? 2 : 0,
                   .statistics = state->statistics,
                   .context = &rows};
    view weights;
    if (rows.smoothing > 0) {
        weights = state->weights;
        weights.data = advance(weights.data, rows.first_class, weights.type);
        nest_init_single(&weights.columns, logits.columns->size, 1);
        job.in[job.inputs++] = view_matrix(&weights, 0);
    }
    if (dlogits.data)
        dnnb_cross_entropy_backward_steps(&job);
    else
        dnnb_cross_entropy_forward_steps(&job);
    return dnnb_run_rows(stream, &job, all_rows(&job));
}

void dnnb_finish_loss(const loss_problem *problem, const loss_state *state)
{
    double *values = state->rows.losses;
    const bool reduces = problem->reduction != DNNB_REDUCTION_NONE;
    if (reduces)
        values[0] = sum_of(row_count(problem), values) / state->divisor;
    const dnnb_desc *loss = problem->loss.desc;
    view line;
    dnnb_view_init(&line, as_input(problem->loss), loss->rank, loss->dims,
                   reduces ? &(grouping){0} : &(grouping){.columns = problem->order});
    dnnb_stage_out(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, loss->elements}, (plane){values, 0},
                   problem->alpha, problem->beta);
}
