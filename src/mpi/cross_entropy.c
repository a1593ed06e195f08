/* Cross-entropy where the classes, the rows or both are split. The logits never move. */
#include <dnnb/parts.h>
#include <math.h>

#include "reduction.h"
#include "row_measures.h"

typedef struct {
    dnnb_mpi_input logits, labels, weights;
    dnnb_cross_entropy_options options; /* for a call on the shard, which cannot take a mean */
    int axis;
    int64_t classes, first_class;
    dnnb_dtype work;
    row_measures measures;
    double total_weight;
} loss_plan;

static dnnb_status read_options(collective *call, const dnnb_cross_entropy_options *given, loss_plan *plan)
{
    READ_OPTIONS(dnnb_cross_entropy_options, options, given, DNNB_CROSS_ENTROPY_OPTIONS_INIT);
    const int rank = rank_of(plan->logits.sharding);
    if (options.axis < -rank || options.axis >= rank)
        return FAIL(DNNB_BAD_ARGUMENT, "options.axis is %d, but logits is %s", options.axis,
                    LIST(rank, dnnb_desc_dims(plan->logits.sharding->whole)));
    SAME_REAL_EVERYWHERE(call, options.alpha);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_dlogits);
    SAME_REAL_EVERYWHERE(call, options.label_smoothing);
    SAME_EVERYWHERE(call, options.ignore_index);
    SAME_EVERYWHERE(call, options.axis);
    SAME_EVERYWHERE(call, options.reduction);
    plan->options = options;
    plan->axis = (options.axis + rank) % rank;
    return DNNB_OK;
}

/* loss is the loss or its gradient. Counting the labels' weight also checks them, and the options, in good time. */
static dnnb_status plan_loss(collective *call, const dnnb_cross_entropy_options *options, dnnb_mpi_input loss,
                             loss_plan *plan)
{
    const dnnb_mpi_input logits = plan->logits, labels = plan->labels, weights = plan->weights;
    TRY(read_options(call, options, plan));
    const int rank = rank_of(logits.sharding) - 1;
    extent rows[DNNB_MAX_RANK];
    for (int dim = 0; dim < rank; dim++)
        rows[dim] = extent_of(logits.sharding, dim + (dim >= plan->axis));
    plan->classes = extent_of(logits.sharding, plan->axis).size;
    CHECK_EXTENTS(labels, rank, rows);
    CHECK_EXTENTS(weights, 1, &WHOLE_EXTENT(plan->classes));
    TRY(dnnb_cross_entropy_total_weight(call->stream, options, plan->classes, LOCAL_IN(labels), LOCAL_IN(weights),
                                        &plan->total_weight));
    CHECK_EXTENTS(loss, plan->options.reduction == DNNB_REDUCTION_NONE ? rank : 0, rows);

    shard mine;
    TRY(dnnb_mpi_locate(call->grid, "logits", logits.sharding, call->grid->process, &mine));
    plan->first_class = mine.offsets[plan->axis];
    return dnnb_mpi_prepare_measures(call->grid, logits, plan->axis, plan->axis + 1, &plan->measures);
}

/* What both passes need of the other processes: the mean's divisor, and the rows' measures. */
static void exchange(collective *call, loss_plan *plan)
{
    if (plan->options.reduction == DNNB_REDUCTION_MEAN) {
        const axis_set of_rows = axes_of(plan->labels.sharding) & call->grid->long_axes;
        dnnb_mpi_all_reduce(call, of_rows, MPI_SUM, DNNB_F64, 1, &plan->total_weight);
        plan->options.reduction = DNNB_REDUCTION_SUM;
        plan->options.alpha /= call->is_dry_run ? 1 : plan->total_weight;
    }
    if (!plan->measures.axes)
        return;
    dnnb_softmax_options softmax = DNNB_SOFTMAX_OPTIONS_INIT;
    softmax.axis = plan->axis;
    STEP(call, dnnb_softmax_measure(call->stream, &softmax, plan->work, LOCAL_IN(plan->logits), plan->measures.peak,
                                    plan->measures.sum));
    dnnb_mpi_merge_exponentials(call, &plan->measures, 1);
}

static dnnb_status prepare_forward(collective *call, const dnnb_cross_entropy_options *options, dnnb_mpi_output loss,
                                   loss_plan *plan, reduction *sum)
{
    const dnnb_mpi_input logits = plan->logits, labels = plan->labels, weights = plan->weights;
    CHECK_ARGUMENTS(call, ARGUMENT(logits, 0), ARGUMENT(labels, INDICES), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(loss, WRITTEN));
    plan->work = WORK_TYPE(logits.desc, weights.desc, loss.desc);
    TRY(plan_loss(call, options, AS_INPUT(loss), plan));
    TRY(dnnb_mpi_prepare_reduction(call->grid, 0, axes_of(logits.sharding) & ~axes_of(loss.sharding), plan->work,
                                   LOCAL_OUT(loss), plan->options.beta, sum));
    plan->options.beta = sum->term_beta;
    return DNNB_OK;
}

dnnb_status dnnb_mpi_cross_entropy_forward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                           const dnnb_cross_entropy_options *options, dnnb_mpi_input logits,
                                           dnnb_mpi_input labels, dnnb_mpi_input weights, dnnb_mpi_output loss)
{
    collective call;
    loss_plan plan = {.logits = logits, .labels = labels, .weights = weights};
    reduction sum = {0};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_forward(&call, options, loss, &plan, &sum));
    TRY(dnnb_mpi_agree(&call));
    exchange(&call, &plan);
    if (sum.axes && isinf(plan.options.alpha)) { /* a mean over no weight, by which a term of 0 must not be scaled */
        sum.alpha = plan.options.alpha;
        plan.options.alpha = 1;
    }
    if (plan.measures.axes)
        STEP(&call, dnnb_cross_entropy_forward_part(
                        stream, &plan.options, plan.classes, plan.first_class, LOCAL_IN(logits), LOCAL_IN(labels),
                        LOCAL_IN(weights), LOCAL_IN(plan.measures.peak), LOCAL_IN(plan.measures.sum), sum.term));
    else
        STEP(&call, dnnb_cross_entropy_forward(stream, &plan.options, LOCAL_IN(logits), LOCAL_IN(labels),
                                               LOCAL_IN(weights), sum.term));
    dnnb_mpi_reduce(&call, &sum);
    return dnnb_mpi_agree(&call);
}

static dnnb_status prepare_backward(collective *call, const dnnb_cross_entropy_options *options, dnnb_mpi_input dloss,
                                    dnnb_mpi_output dlogits, loss_plan *plan)
{
    const dnnb_mpi_input logits = plan->logits, labels = plan->labels, weights = plan->weights;
    CHECK_ARGUMENTS(call, ARGUMENT(logits, 0), ARGUMENT(labels, INDICES), ARGUMENT(weights, OPTIONAL),
                    ARGUMENT(dloss, OPTIONAL), ARGUMENT(dlogits, WRITTEN | IN_PLACE));
    CHECK_ALIKE(dlogits, logits);
    plan->work = WORK_TYPE(logits.desc, weights.desc, dloss.desc, dlogits.desc);
    return plan_loss(call, options, dloss, plan);
}

dnnb_status dnnb_mpi_cross_entropy_backward(dnnb_mpi_grid *grid, dnnb_stream *stream,
                                            const dnnb_cross_entropy_options *options, dnnb_mpi_input logits,
                                            dnnb_mpi_input labels, dnnb_mpi_input weights, dnnb_mpi_input dloss,
                                            dnnb_mpi_output dlogits)
{
    collective call;
    loss_plan plan = {.logits = logits, .labels = labels, .weights = weights};
    TRY(dnnb_mpi_begin(&call, __func__, grid, stream));
    STEP(&call, prepare_backward(&call, options, dloss, dlogits, &plan));
    TRY(dnnb_mpi_agree(&call));
    exchange(&call, &plan);
    if (plan.measures.axes)
        STEP(&call,
             dnnb_cross_entropy_backward_part(stream, &plan.options, plan.classes, plan.first_class, LOCAL_IN(logits),
                                              LOCAL_IN(labels), LOCAL_IN(weights), LOCAL_IN(plan.measures.peak),
                                              LOCAL_IN(plan.measures.sum), LOCAL_IN(dloss), LOCAL_OUT(dlogits)));
    else
        STEP(&call, dnnb_cross_entropy_backward(stream, &plan.options, LOCAL_IN(logits), LOCAL_IN(labels),
                                                LOCAL_IN(weights), LOCAL_IN(dloss), LOCAL_OUT(dlogits)));
    return dnnb_mpi_agree(&call);
}
