/* Cross-entropy of logits that are given. */
#include <dnnb/parts.h>

#include "frame/check.h"
#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/softmax/softmax.h"

ASSERT_NO_PADDING(dnnb_cross_entropy_options, 6, 2);

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    loss_problem of_loss;
    dnnb_input logits;
    dnnb_output dlogits;
    double beta_dlogits;
    grouping of_logits;

    bool is_backward, is_a_part;
    dnnb_input peak, sum;
} logits_problem;

static dnnb_status check_part(const logits_problem *problem, int64_t present)
{
    const int64_t classes = problem->of_loss.classes, first_class = problem->of_loss.first_class;
    CHECK_RANGE(classes, present, INT64_MAX);
    CHECK_RANGE(first_class, 0, classes - present);
    TRY(dnnb_check_row_measure("peak", problem->peak.desc, problem->logits.desc, &problem->of_logits.columns));
    return dnnb_check_row_measure("sum", problem->sum.desc, problem->logits.desc, &problem->of_logits.columns);
}

static dnnb_status check_settings_and_shapes(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                             logits_problem *problem)
{
    const dnnb_desc *logits = problem->logits.desc;
    if (logits->rank == 0)
        return FAIL(DNNB_BAD_SHAPE, "logits is %s, which has no class axis", SHAPE(logits));
    int axis = 0;
    TRY(dnnb_check_axis("options.axis", options->axis, "logits", logits, &axis));
    axis_list rows = axes_outside(axis, axis + 1, logits->rank);
    int64_t dims[DNNB_MAX_RANK];
    for (int i = 0; i < rows.count; i++)
        dims[i] = logits->dims[rows.at[i]];

    loss_problem *of_loss = &problem->of_loss;
    dnnb_axes_sort(&rows, logits->strides);
    for (int i = 0; i < rows.count; i++)
        axes_append(&of_loss->order, rows.at[i] - (rows.at[i] > axis));
    TAKE_LOSS_OPTIONS(of_loss, *options);
    problem->beta_dlogits = options->beta_dlogits;
    problem->of_logits = (grouping){.rows = rows, .columns = axes_between(axis, axis + 1)};
    if (problem->is_a_part)
        TRY(check_part(problem, logits->dims[axis]));
    else
        of_loss->classes = logits->dims[axis];
    return dnnb_check_loss(stream, of_loss, rows.count, dims);
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_stream *stream, const dnnb_cross_entropy_options *given, logits_problem *problem)
{
    const loss_problem *of_loss = &problem->of_loss;
    const dnnb_input logits = problem->logits, labels = of_loss->labels, weights = of_loss->weights,
                     dloss = of_loss->dloss;
    const dnnb_input peak = problem->peak, sum = problem->sum;
    const dnnb_output loss = of_loss->loss, dlogits = problem->dlogits;
    const unsigned measure = problem->is_a_part ? 0 : OPTIONAL;
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, IN_PLACE), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(peak, measure), ARGUMENT(sum, measure), ARGUMENT(dloss, OPTIONAL),
                    problem->is_backward ? ARGUMENT(dlogits, GRADIENT | IN_PLACE) : ARGUMENT(loss, WRITTEN));
    TRY(check_settings_and_shapes(stream, &options, problem));
    CHECK_SAME_SHAPE(dlogits, logits);
    return DNNB_OK;
}

static matrix view_as_logits(const logits_problem *problem, dnnb_input tensor, view *out)
{
    if (!tensor.desc)
        return (matrix){0};
    dnnb_view_init(out, tensor, tensor.desc->rank, tensor.desc->dims, &problem->of_logits);
    return view_matrix(out, 0);
}

static dnnb_status run(dnnb_stream *stream, const logits_problem *problem)
{
    loss_problem with_statistics = problem->of_loss, *of_loss = &with_statistics;
    view of_peak, of_sum;
    row_statistic statistics[2];
    if (problem->is_a_part) {
        statistics[0] = statistic_in(problem->peak, problem->of_logits.rows, PEAK, true, &of_peak);
        statistics[1] = statistic_in(problem->sum, problem->of_logits.rows, EXPONENTIAL_SUM, true, &of_sum);
        of_loss->statistics = statistics;
    }
    const bool needs_f64 = ANY_IS_F64(problem->logits.desc, of_loss->weights.desc, of_loss->loss.desc,
                                      of_loss->dloss.desc, problem->dlogits.desc);
    loss_state state;
    view logits, dlogits;
    TRY(dnnb_begin_loss(stream, of_loss, dnnb_kernels(needs_f64 ? IN_F64 : IN_F32), &state));
    TRY(dnnb_run_loss_rows(stream, &state, 0, view_as_logits(problem, problem->logits, &logits),
                           view_as_logits(problem, as_input(problem->dlogits), &dlogits),
                           problem->dlogits.desc ? problem->beta_dlogits : 0));
    if (of_loss->loss.desc)
        dnnb_finish_loss(of_loss, &state);
    return DNNB_OK;
}

dnnb_status dnnb_cross_entropy_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                       dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_output loss)
{
    logits_problem problem = {.logits = logits, .of_loss = {.labels = labels, .weights = weights, .loss = loss}};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}

dnnb_status dnnb_cross_entropy_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                        dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_input dloss,
                                        dnnb_output dlogits)
{
    logits_problem problem = {.is_backward = true,
                              .logits = logits,
                              .dlogits = dlogits,
                              .of_loss = {.labels = labels, .weights = weights, .dloss = dloss}};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}

dnnb_status dnnb_cross_entropy_forward_part(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                            int64_t classes, int64_t first_class, dnnb_input logits, dnnb_input labels,
                                            dnnb_input weights, dnnb_input peak, dnnb_input sum, dnnb_output loss)
{
    logits_problem problem = {
        .is_a_part = true,
        .logits = logits,
        .peak = peak,
        .sum = sum,
        .of_loss = {
            .labels = labels, .weights = weights, .loss = loss, .classes = classes, .first_class = first_class}};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}

dnnb_status dnnb_cross_entropy_backward_part(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                             int64_t classes, int64_t first_class, dnnb_input logits, dnnb_input labels,
                                             dnnb_input weights, dnnb_input peak, dnnb_input sum, dnnb_input dloss,
                                             dnnb_output dlogits)
{
    logits_problem problem = {
        .is_backward = true,
        .is_a_part = true,
        .logits = logits,
        .dlogits = dlogits,
        .peak = peak,
        .sum = sum,
        .of_loss = {
            .labels = labels, .weights = weights, .dloss = dloss, .classes = classes, .first_class = first_class}};
    CHECK_THEN_RUN(stream, check(stream, options, &problem), run(stream, &problem));
}

static dnnb_status check_total_weight(dnnb_stream *stream, const dnnb_cross_entropy_options *given, const double *total,
                                      loss_problem *problem)
{
    const dnnb_input labels = problem->labels, weights = problem->weights;
    const int64_t classes = problem->classes;
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    REQUIRE_POINTER(total);
    CHECK_RANGE(classes, 0, INT64_MAX);
    CHECK_ARGUMENTS(stream, ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL));
    TAKE_LOSS_OPTIONS(problem, options);
    problem->order = axes_between(0, labels.desc->rank);
    return dnnb_check_loss(stream, problem, labels.desc->rank, labels.desc->dims);
}

static dnnb_status run_total_weight(dnnb_stream *stream, loss_problem problem, double *total)
{
    loss_state state;
    problem.reduction = DNNB_REDUCTION_MEAN;
    problem.smoothing = 0;
    TRY(dnnb_begin_loss(stream, &problem, dnnb_kernels(IN_F64), &state));
    *total = state.divisor;
    return DNNB_OK;
}

dnnb_status dnnb_cross_entropy_total_weight(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                            int64_t classes, dnnb_input labels, dnnb_input weights, double *total)
{
    loss_problem problem = {.labels = labels, .weights = weights, .classes = classes};
    CHECK_THEN_RUN(stream, check_total_weight(stream, options, total, &problem),
                   run_total_weight(stream, problem, total));
}
