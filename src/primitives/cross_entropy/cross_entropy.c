/* The cross-entropy calls: their checks, their labels and their reductions. */
#include <dnnb/cross_entropy.h>

#include <string.h>

#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/frame/call.h"

ASSERT_NO_PADDING(dnnb_cross_entropy_options, 6, 2);

typedef struct {
    int64_t count, classes; /* of rows, and in each */
    grouping of_logits;
    grouping of_labels; /* the logits' rows, in the same order, as the columns of a single row */
    view logits, weights;
    loss_rows rows;
    row_job job;
} loss_problem;

static dnnb_status check_options(const dnnb_cross_entropy_options options)
{
    if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "options.label_smoothing is %g, outside 0 to 1", options.label_smoothing);
    CHECK_RANGE(options.reduction, DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);
    return DNNB_OK;
}

static dnnb_status check_shapes(const dnnb_cross_entropy_options *options, const dnnb_desc *logits, dnnb_input labels,
                                dnnb_input weights, const char *loss_name, const dnnb_desc *loss, loss_problem *problem)
{
    if (logits->rank == 0)
        return FAIL(DNNB_BAD_SHAPE, "logits is %s, which has no class axis", SHAPE(logits));
    int axis = 0;
    TRY(dnnb_check_axis("options.axis", options->axis, "logits", logits, &axis));
    axis_list rows = axes_outside(axis, axis + 1, logits->rank);
    int64_t dims[DNNB_MAX_RANK];
    for (int i = 0; i < rows.count; i++)
        dims[i] = logits->dims[rows.at[i]];
    CHECK_SHAPE(labels, rows.count, dims);
    CHECK_SHAPE(weights, 1, &logits->dims[axis]);
    TRY(dnnb_check_shape(loss_name, loss, options->reduction == DNNB_REDUCTION_NONE ? rows.count : 0, dims));

    dnnb_axes_sort(&rows, logits->strides);
    problem->count = labels.desc->elements;
    problem->classes = logits->dims[axis];
    problem->of_logits = (grouping){.rows = rows, .columns = axes_between(axis, axis + 1)};
    problem->of_labels = (grouping){0};
    for (int i = 0; i < rows.count; i++)
        axes_append(&problem->of_labels.columns, rows.at[i] - (rows.at[i] > axis));
    return DNNB_OK;
}

static dnnb_status refuse_label(const loss_problem *problem, const dnnb_desc *labels, int64_t row, int64_t label,
                                int64_t ignore_index)
{
    const axis_list *order = &problem->of_labels.columns;
    int64_t place[DNNB_MAX_RANK];
    for (int i = order->count - 1; i >= 0; i--) {
        place[order->at[i]] = row % labels->dims[order->at[i]];
        row /= labels->dims[order->at[i]];
    }
    return FAIL(DNNB_BAD_ARGUMENT,
                "labels%s is %" PRId64 ", but there are %" PRId64 " classes and options.ignore_index is %" PRId64,
                LIST(labels->rank, place), label, problem->classes, ignore_index);
}

/* A tensor with the labels' shape, or a scalar stretched to it, as one value for each row. */
static void view_by_row(const loss_problem *problem, const dnnb_desc *labels, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, labels->rank, labels->dims, &problem->of_labels);
}

static dnnb_status gather_labels(loss_problem *problem, dnnb_input labels, int64_t ignore_index)
{
    view line;
    view_by_row(problem, labels.desc, labels, &line);
    for (int64_t row = 0; row < problem->count; row++) {
        const int64_t at = nest_offset(&line.columns, row);
        const int64_t label =
            line.type == DNNB_S32 ? ((const int32_t *)line.data)[at] : ((const int64_t *)line.data)[at];
        if (label != ignore_index && (label < 0 || label >= problem->classes))
            return refuse_label(problem, labels.desc, row, label, ignore_index);
        problem->rows.labels[row] = label == ignore_index ? IGNORED_LABEL : label;
    }
    return DNNB_OK;
}

/* Checks the labels, puts them and the weights into the workspace, and sets the job's inputs. */
static dnnb_status prepare(dnnb_stream *stream, const dnnb_cross_entropy_options *options, dnnb_input logits,
                           dnnb_input labels, dnnb_input weights, bool needs_f64, loss_problem *problem)
{
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    const bool smooths = options->label_smoothing > 0;
    const int64_t count = problem->count, classes = problem->classes;
    const int64_t staged_weights = (weights.desc || smooths) && count > 0 ? classes : 0;
    int64_t words = 0;
    if (!checked_multiply(count, 2, &words) || !checked_add(words, staged_weights + 1, &words))
        return FAIL(DNNB_TOO_LARGE, "logits is %s, for which the workspace would overflow", SHAPE(logits.desc));
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, words, sizeof(double), &workspace));
    double *values = (double *)workspace + count;
    problem->rows = (loss_rows){options->label_smoothing, workspace, values, staged_weights ? values + count : NULL};
    TRY(gather_labels(problem, labels, options->ignore_index));

    dnnb_view_init(&problem->logits, logits, logits.desc->rank, logits.desc->dims, &problem->of_logits);
    problem->job = (row_job){.kernels = kernels,
                             .inputs = smooths ? 2 : 1,
                             .in = {view_matrix(&problem->logits, 0)},
                             .alpha = 1,
                             .context = &problem->rows};
    if (staged_weights) {
        dnnb_view_init(&problem->weights, weights.desc ? weights : dnnb_in(logits.desc, NULL), 1, &classes,
                       &(grouping){.columns = axes_between(0, 1)});
        dnnb_stage_parameter(kernels, &problem->weights, count, 1, problem->rows.weights);
        problem->rows.weights = problem->weights.data;
        problem->job.in[INPUT_WEIGHTS] = view_matrix(&problem->weights, 0);
    }
    return DNNB_OK;
}

/* On one thread, so in one order. */
static double sum_of_values(const loss_problem *problem)
{
    const row_tile line = {
        .rows = 1, .terms = problem->count, .diagonal = problem->count, .in = {{problem->rows.values, 0}}};
    row_total sum[MAX_TILE_ROWS];
    dnnb_kernels(IN_F64)->sum(&line, sum);
    return sum[0].real;
}

/* What the sum of the losses is divided by. Overwrites the values. */
static double divisor_of(const loss_problem *problem, dnnb_reduction reduction)
{
    if (reduction != DNNB_REDUCTION_MEAN)
        return 1;
    const loss_rows *rows = &problem->rows;
    for (int64_t row = 0; row < problem->count; row++)
        rows->values[row] =
            rows->labels[row] == IGNORED_LABEL ? 0 : class_weight(problem->job.kernels, rows, rows->labels[row]);
    return sum_of_values(problem);
}

static dnnb_status forward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                           dnnb_input labels, dnnb_input weights, dnnb_output loss)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    TRY(check_options(options));
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, 0), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(loss, WRITTEN));
    loss_problem problem;
    TRY(check_shapes(&options, logits.desc, labels, weights, "loss", loss.desc, &problem));
    TRY(prepare(stream, &options, logits, labels, weights, ANY_IS_F64(logits.desc, weights.desc, loss.desc), &problem));

    double *values = problem.rows.values;
    const double divisor = divisor_of(&problem, options.reduction);
    dnnb_cross_entropy_forward_steps(&problem.job);
    if (problem.classes > 0)
        TRY(dnnb_run_rows(stream, &problem.job, all_rows(&problem.job)));
    else /* then every row is ignored */
        memset(values, 0, (size_t)problem.count * sizeof *values);
    if (options.reduction != DNNB_REDUCTION_NONE)
        values[0] = sum_of_values(&problem) / divisor;

    view line;
    dnnb_view_init(&line, as_input(loss), loss.desc->rank, loss.desc->dims,
                   options.reduction == DNNB_REDUCTION_NONE ? &problem.of_labels : &(grouping){0});
    dnnb_stage_out(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, loss.desc->elements},
                   (plane){values, 0}, options.alpha, options.beta);
    return DNNB_OK;
}

static dnnb_status backward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                            dnnb_input labels, dnnb_input weights, dnnb_input dloss, dnnb_output dlogits)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    TRY(check_options(options));
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, IN_PLACE), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(dloss, OPTIONAL), ARGUMENT(dlogits, GRADIENT | IN_PLACE));
    loss_problem problem;
    TRY(check_shapes(&options, logits.desc, labels, weights, "dloss", dloss.desc, &problem));
    CHECK_SAME_SHAPE(dlogits, logits);
    TRY(prepare(stream, &options, logits, labels, weights,
                ANY_IS_F64(logits.desc, weights.desc, dloss.desc, dlogits.desc), &problem));
    if (logits.desc->elements == 0)
        return DNNB_OK;

    /* With alpha in each row's factor, the gradient can be written where it belongs, unstaged. */
    double *values = problem.rows.values;
    const double scale = options.alpha / divisor_of(&problem, options.reduction);
    view line, out;
    if (dloss.desc) {
        view_by_row(&problem, labels.desc, dloss, &line);
        stage_in(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, problem.count}, (plane){values, 0});
    }
    for (int64_t row = 0; row < problem.count; row++)
        values[row] = dloss.desc ? values[row] * scale : scale;

    dnnb_view_init(&out, as_input(dlogits), logits.desc->rank, logits.desc->dims, &problem.of_logits);
    problem.job.out = view_matrix(&out, 0);
    problem.job.beta = options.beta_dlogits;
    dnnb_cross_entropy_backward_steps(&problem.job);
    return dnnb_run_rows(stream, &problem.job, all_rows(&problem.job));
}

dnnb_status dnnb_cross_entropy_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                       dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_output loss)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, forward(stream, options, logits, labels, weights, loss));
}

dnnb_status dnnb_cross_entropy_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                        dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_input dloss,
                                        dnnb_output dlogits)
{
    TRY(dnnb_call_begin(__func__, &stream));
    return dnnb_call_end(stream, backward(stream, options, logits, labels, weights, dloss, dlogits));
}
