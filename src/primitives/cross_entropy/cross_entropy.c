/* Cross-entropy of logits that are given. */
#include <dnnb/cross_entropy.h>

#include "primitives/cross_entropy/cross_entropy.h"
#include "primitives/frame/check.h"

ASSERT_NO_PADDING(dnnb_cross_entropy_options, 6, 2);

/* A call of either pass. */
typedef struct {
    loss_problem of_loss;
    dnnb_input logits;
    dnnb_output dlogits;
    double beta_dlogits;
    grouping of_logits;
} logits_problem;

/* The problem comes with its tensors. */
static dnnb_status check_settings_and_shapes(const dnnb_cross_entropy_options *options, logits_problem *problem)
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
    of_loss->classes = logits->dims[axis];
    TAKE_LOSS_OPTIONS(of_loss, *options);
    problem->beta_dlogits = options->beta_dlogits;
    problem->of_logits = (grouping){.rows = rows, .columns = axes_between(axis, axis + 1)};
    return dnnb_check_loss(of_loss, rows.count, dims);
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                                 dnnb_input labels, dnnb_input weights, dnnb_output loss, logits_problem *problem)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, 0), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(loss, WRITTEN));
    *problem = (logits_problem){.logits = logits, .of_loss = {.labels = labels, .weights = weights, .loss = loss}};
    return check_settings_and_shapes(&options, problem);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *given, dnnb_input logits,
                                  dnnb_input labels, dnnb_input weights, dnnb_input dloss, dnnb_output dlogits,
                                  logits_problem *problem)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(logits, IN_PLACE), ARGUMENT(labels, LABELS), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(dloss, OPTIONAL), ARGUMENT(dlogits, GRADIENT | IN_PLACE));
    *problem = (logits_problem){
        .logits = logits, .dlogits = dlogits, .of_loss = {.labels = labels, .weights = weights, .dloss = dloss}};
    TRY(check_settings_and_shapes(&options, problem));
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
    const loss_problem *of_loss = &problem->of_loss;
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
    logits_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, logits, labels, weights, loss, &problem),
                   run(stream, &problem));
}

dnnb_status dnnb_cross_entropy_backward(dnnb_stream *stream, const dnnb_cross_entropy_options *options,
                                        dnnb_input logits, dnnb_input labels, dnnb_input weights, dnnb_input dloss,
                                        dnnb_output dlogits)
{
    logits_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, logits, labels, weights, dloss, dlogits, &problem),
                   run(stream, &problem));
}
