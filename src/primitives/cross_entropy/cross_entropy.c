/* The cross-entropy calls: their checks, their labels and their reductions. */
#include <dnnb/cross_entropy.h>

#include <string.h>

#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/frame/check.h"

ASSERT_NO_PADDING(dnnb_cross_entropy_options, 6, 2);

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_cross_entropy_options options;
    dnnb_input logits, labels, weights, dloss;
    dnnb_output loss, dlogits;
    int64_t count, classes; /* of rows, and in each */
    grouping of_logits;
    grouping of_labels; /* the logits' rows, in the same order, as the columns of a single row */
} loss_problem;

/* The job, and what it points at. */
typedef struct {
    view logits, weights;
    loss_rows rows;
    row_job job;
} loss_run;

static dnnb_status check_options(const dnnb_cross_entropy_options options)
{
    if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
        return FAIL(DNNB_BAD_ARGUMENT, "options.label_smoothing is %g, outside 0 to 1", options.label_smoothing);
    CHECK_RANGE(options.reduction, DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN);
    return DNNB_OK;
}

/* loss is the loss or its gradient. */
static dnnb_status check_shapes(const char *loss_name, const dnnb_desc *loss, loss_problem *problem)
{
    const dnnb_cross_entropy_options *options = &problem->options;
    const dnnb_desc *logits = problem->logits.desc;
    const dnnb_input labels = problem->labels, weights = problem->weights;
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

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                                 dnnb_input labels, dnnb_input weights, dnnb_output loss, loss_problem *problem)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    TRY(check_options(options));
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, 0), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(loss, WRITTEN));
    *problem = (loss_problem){.options = options, .logits = logits, .labels = labels, .weights = weights, .loss = loss};
    return check_shapes("loss", loss.desc, problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                                  dnnb_input labels, dnnb_input weights, dnnb_input dloss, dnnb_output dlogits,
                                  loss_problem *problem)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    TRY(check_options(options));
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, IN_PLACE), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(dloss, OPTIONAL), ARGUMENT(dlogits, GRADIENT | IN_PLACE));
    *problem = (loss_problem){
        .options = options, .logits = logits, .labels = labels, .weights = weights, .dloss = dloss, .dlogits = dlogits};
    TRY(check_shapes("dloss", dloss.desc, problem));
    CHECK_SAME_SHAPE(dlogits, logits);
    return DNNB_OK;
}

static dnnb_status refuse_label(const loss_problem *problem, int64_t row, int64_t label)
{
    const dnnb_desc *labels = problem->labels.desc;
    const axis_list *order = &problem->of_labels.columns;
    int64_t place[DNNB_MAX_RANK];
    for (int i = order->count - 1; i >= 0; i--) {
        place[order->at[i]] = row % labels->dims[order->at[i]];
        row /= labels->dims[order->at[i]];
    }
    return FAIL(DNNB_BAD_ARGUMENT,
                "labels%s is %" PRId64 ", but there are %" PRId64 " classes and options.ignore_index is %" PRId64,
                LIST(labels->rank, place), label, problem->classes, problem->options.ignore_index);
}

/* A tensor with the labels' shape, or a scalar stretched to it, as one value for each row. */
static void view_by_row(const loss_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, problem->labels.desc->rank, problem->labels.desc->dims, &problem->of_labels);
}

static matrix view_as_logits(const loss_problem *problem, dnnb_input tensor, view *out)
{
    dnnb_view_init(out, tensor, tensor.desc->rank, tensor.desc->dims, &problem->of_logits);
    return view_matrix(out, 0);
}

/* The labels are data, so they are checked only now, though still before anything is written. */
static dnnb_status gather_labels(const loss_problem *problem, int64_t *labels)
{
    const int64_t ignore_index = problem->options.ignore_index;
    view line;
    view_by_row(problem, problem->labels, &line);
    for (int64_t row = 0; row < problem->count; row++) {
        const int64_t at = nest_offset(&line.columns, row);
        const int64_t label =
            line.type == DNNB_S32 ? ((const stored_s32 *)line.data)[at] : ((const stored_s64 *)line.data)[at];
        if (label != ignore_index && (label < 0 || label >= problem->classes))
            return refuse_label(problem, row, label);
        labels[row] = label == ignore_index ? IGNORED_LABEL : label;
    }
    return DNNB_OK;
}

/* Puts the labels and the weights into the workspace, and sets the job's inputs. */
static dnnb_status prepare(dnnb_stream *stream, const loss_problem *problem, loss_run *run)
{
    const dnnb_input logits = problem->logits, weights = problem->weights;
    const bool needs_f64 =
        ANY_IS_F64(logits.desc, weights.desc, problem->loss.desc, problem->dloss.desc, problem->dlogits.desc);
    const kernel_table *kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    const bool smooths = problem->options.label_smoothing > 0;
    const int64_t count = problem->count, classes = problem->classes;
    const int64_t staged_weights = (weights.desc || smooths) && count > 0 ? classes : 0;
    int64_t words = 0;
    if (!checked_multiply(count, 2, &words) || !checked_add(words, staged_weights + 1, &words))
        return FAIL(DNNB_TOO_LARGE, "logits is %s, for which the workspace would overflow", SHAPE(logits.desc));
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_OPERATION, words, sizeof(double), &workspace));
    double *values = (double *)workspace + count;
    run->rows = (loss_rows){.smoothing = problem->options.label_smoothing,
                            .labels = workspace,
                            .values = values,
                            .weights = staged_weights ? values + count : NULL};
    TRY(gather_labels(problem, run->rows.labels));

    run->job = (row_job){.kernels = kernels,
                         .inputs = smooths ? 2 : 1,
                         .in = {[INPUT_LOGITS] = view_as_logits(problem, logits, &run->logits)},
                         .alpha = 1,
                         .context = &run->rows};
    if (staged_weights) {
        dnnb_view_init(&run->weights, weights.desc ? weights : dnnb_in(logits.desc, NULL), 1, &classes,
                       &(grouping){.columns = axes_between(0, 1)});
        dnnb_stage_parameter(kernels, &run->weights, count, 1, run->rows.weights);
        run->rows.weights = run->weights.data;
        run->job.in[INPUT_WEIGHTS] = view_matrix(&run->weights, 0);
    }
    return DNNB_OK;
}

/* On one thread, so in one order. */
static double sum_of(int64_t count, const double *values)
{
    const row_tile line = {.rows = 1, .terms = count, .diagonal = count, .in = {{(void *)values, 0}}};
    row_total sum[MAX_TILE_ROWS];
    dnnb_kernels(IN_F64)->sum(&line, sum);
    return sum[0].real;
}

/* What the sum of the losses is divided by. Overwrites the values. */
static double divisor_of(const loss_problem *problem, const loss_run *run)
{
    if (problem->options.reduction != DNNB_REDUCTION_MEAN)
        return 1;
    const loss_rows *rows = &run->rows;
    for (int64_t row = 0; row < problem->count; row++)
        rows->values[row] =
            rows->labels[row] == IGNORED_LABEL ? 0 : class_weight(run->job.kernels, rows, rows->labels[row]);
    return sum_of(problem->count, rows->values);
}

static dnnb_status run_forward(dnnb_stream *stream, const loss_problem *problem)
{
    loss_run run;
    TRY(prepare(stream, problem, &run));
    double *values = run.rows.values;
    const double divisor = divisor_of(problem, &run);
    dnnb_cross_entropy_forward_steps(&run.job);
    if (problem->classes > 0)
        TRY(dnnb_run_rows(stream, &run.job, all_rows(&run.job)));
    else /* then every row is ignored */
        memset(values, 0, (size_t)problem->count * sizeof *values);

    const bool reduces = problem->options.reduction != DNNB_REDUCTION_NONE;
    if (reduces)
        values[0] = sum_of(problem->count, values) / divisor;
    const dnnb_desc *loss = problem->loss.desc;
    view line;
    dnnb_view_init(&line, as_input(problem->loss), loss->rank, loss->dims,
                   reduces ? &(grouping){0} : &problem->of_labels);
    dnnb_stage_out(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, loss->elements}, (plane){values, 0},
                   problem->options.alpha, problem->options.beta);
    return DNNB_OK;
}

static dnnb_status run_backward(dnnb_stream *stream, const loss_problem *problem)
{
    loss_run run;
    TRY(prepare(stream, problem, &run));
    if (problem->logits.desc->elements == 0)
        return DNNB_OK;

    /* With alpha in each row's factor, the gradient can be written where it belongs, unstaged. */
    double *values = run.rows.values;
    const double scale = problem->options.alpha / divisor_of(problem, &run);
    view line, out;
    if (problem->dloss.desc) {
        view_by_row(problem, problem->dloss, &line);
        stage_in(dnnb_kernels(IN_F64), view_matrix(&line, 0), (window){0, 0, 1, problem->count}, (plane){values, 0});
    }
    for (int64_t row = 0; row < problem->count; row++)
        values[row] = problem->dloss.desc ? values[row] * scale : scale;

    run.job.out = view_as_logits(problem, as_input(problem->dlogits), &out);
    run.job.beta = problem->options.beta_dlogits;
    dnnb_cross_entropy_backward_steps(&run.job);
    return dnnb_run_rows(stream, &run.job, all_rows(&run.job));
}

dnnb_status dnnb_cross_entropy_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                       dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_output loss)
{
    loss_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, logits, labels, weights, loss, &problem),
                   run_forward(stream, &problem));
}

dnnb_status dnnb_cross_entropy_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                        dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_input dloss,
                                        dnnb_output dlogits)
{
    loss_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, logits, labels, weights, dloss, dlogits, &problem),
                   run_backward(stream, &problem));
}
