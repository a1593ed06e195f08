/* Softmax over rows that are split between processes: each measures its part, and finishes it from the whole's
 * measures. */
#include <dnnb/parts.h>

#include "reduction.h"
#include "row_measures.h"

typedef struct {
    dnnb_softmax_options options; /* for a call on the shard */
    dnnb_dtype work;
    row_measures measures;
} softmax_plan;

/* The core library checks the options. Only a bad axis is caught before that, so that its message has the true shape.
 */
static dnnb_status read_options(collective *call, const dnnb_softmax_options *given, const dnnb_desc *whole,
                                dnnb_softmax_options *out)
{
    READ_OPTIONS(dnnb_softmax_options, options, given, DNNB_SOFTMAX_OPTIONS_INIT);
    const int rank = dnnb_desc_rank(whole), axes = rank > 0 ? rank : 1;
    if (options.mode == DNNB_SOFTMAX_AXIS && (options.axis < -axes || options.axis >= axes))
        return FAIL(DNNB_BAD_ARGUMENT, "options.axis is %d, but the tensors are %s, with axes %d to %d", options.axis,
                    LIST(rank, dnnb_desc_dims(whole)), -axes, axes - 1);
    dnnb_output empty;
    TRY(dnnb_mpi_empty_tensor(call->grid, axes, &empty));
    TRY(dnnb_softmax_forward(call->stream, given, LOCAL_IN(empty), empty));
    SAME_REAL_EVERYWHERE(call, options.alpha);
    SAME_REAL_EVERYWHERE(call, options.beta);
    SAME_REAL_EVERYWHERE(call, options.beta_dx);
    SAME_REAL_EVERYWHERE(call, options.scale);
    SAME_EVERYWHERE(call, options.mode);
    SAME_EVERYWHERE(call, options.algorithm);
    SAME_EVERYWHERE(call, options.axis);
    SAME_EVERYWHERE(call, options.zero_masked_rows);
    SAME_EVERYWHERE(call, options.causal);
    SAME_EVERYWHERE(call, options.causal_offset);
    *out = options;
    return DNNB_OK;
}

/* A shard's own mask is the global one, seen from its corner. */
static dnnb_status move_mask(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding,
                             dnnb_softmax_options *options)
{
    const int last = rank_of(sharding) - 1;
    const int64_t queries = extent_of(sharding, last - 1).size, keys = extent_of(sharding, last).size;
    shard mine;
    TRY(dnnb_mpi_locate(grid, "x", sharding, grid->process, &mine));
    options->causal_offset =
        clamp(options->causal_offset, -queries, keys) + mine.offsets[last - 1] - mine.offsets[last];
    return DNNB_OK;
}

/* model is any of the tensors, which are sharded alike. */
static dnnb_status plan_rows(collective *call, const dnnb_softmax_options *given, bool log, dnnb_mpi_input model,
                             softmax_plan *plan)
{
    const int rank = rank_of(model.sharding);
    dnnb_softmax_options *options = &plan->options;
    TRY(read_options(call, given, model.sharding->whole, options));
    if (log)
        options->algorithm = DNNB_SOFTMAX_LOG;
    if (options->causal)
        TRY(move_mask(call->grid, model.sharding, options));
    if (rank == 0)
        return DNNB_OK;
    const int first = options->mode != DNNB_SOFTMAX_AXIS ? 1 : (options->axis + rank) % rank;
    const int end = options->mode == DNNB_SOFTMAX_INSTANCE ? rank : first + 1;
    return dnnb_mpi_prepare_measures(call->grid, model, first, end, &plan->measures);
}

static dnnb_status prepare_forward(collective *call, const dnnb_softmax_options *options, bool log, dnnb_mpi_input x,
                                   dnnb_mpi_output y, softmax_plan *plan)
{
    CHECK_ARGUMENTS(call, ARGUMENT(x, 0), ARGUMENT(y, WRITTEN | IN_PLACE));
    CHECK_ALIKE(y, x);
    plan->work = WORK_TYPE(x.desc, y.desc);
    return plan_rows(call, options, log, x, plan);
}

static dnnb_status forward(const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream,
                           const dnnb_softmax_options *options, bool log, dnnb_mpi_input x, dnnb_mpi_output y)
{
    collective call;
    softmax_plan plan = {0};
    const row_measures *of = &plan.measures;
    TRY(dnnb_mpi_begin(&call, function, grid, stream));
    STEP(&call, prepare_forward(&call, options, log, x, y, &plan));
    TRY(dnnb_mpi_agree(&call));
    if (!of->axes) {
        STEP(&call, dnnb_softmax_forward(stream, &plan.options, LOCAL_IN(x), LOCAL_OUT(y)));
        return dnnb_mpi_agree(&call);
    }
    STEP(&call, dnnb_softmax_measure(stream, &plan.options, plan.work, LOCAL_IN(x), of->peak, of->sum));
    dnnb_mpi_merge_exponentials(&call, of, plan.options.scale);
    STEP(&call, dnnb_softmax_forward_part(stream, &plan.options, LOCAL_IN(x), LOCAL_IN(of->peak), LOCAL_IN(of->sum),
                                          LOCAL_OUT(y)));
    return dnnb_mpi_agree(&call);
}

static dnnb_status prepare_backward(collective *call, const dnnb_softmax_options *options, bool log, dnnb_mpi_input y,
                                    dnnb_mpi_input dy, dnnb_mpi_output dx, softmax_plan *plan)
{
    CHECK_ARGUMENTS(call, ARGUMENT(y, 0), ARGUMENT(dy, 0), ARGUMENT(dx, WRITTEN | IN_PLACE));
    CHECK_ALIKE(dy, y);
    CHECK_ALIKE(dx, y);
    plan->work = WORK_TYPE(y.desc, dy.desc, dx.desc);
    return plan_rows(call, options, log, y, plan);
}

static dnnb_status backward(const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream,
                            const dnnb_softmax_options *options, bool log, dnnb_mpi_input y, dnnb_mpi_input dy,
                            dnnb_mpi_output dx)
{
    collective call;
    softmax_plan plan = {0};
    const row_measures *of = &plan.measures;
    TRY(dnnb_mpi_begin(&call, function, grid, stream));
    STEP(&call, prepare_backward(&call, options, log, y, dy, dx, &plan));
    TRY(dnnb_mpi_agree(&call));
    if (!of->axes) {
        STEP(&call, dnnb_softmax_backward(stream, &plan.options, LOCAL_IN(y), LOCAL_IN(dy), LOCAL_OUT(dx)));
        return dnnb_mpi_agree(&call);
    }
    STEP(&call,
         dnnb_softmax_backward_measure(stream, &plan.options, plan.work, LOCAL_IN(y), LOCAL_IN(dy), of->peak, of->sum));
    dnnb_mpi_all_reduce(&call, of->axes, MPI_SUM, DNNB_F64, of->rows, of->sum.data);
    if (plan.options.zero_masked_rows)
        dnnb_mpi_all_reduce(&call, of->axes, MPI_MAX, DNNB_F64, of->rows, of->peak.data);
    STEP(&call, dnnb_softmax_backward_part(stream, &plan.options, LOCAL_IN(y), LOCAL_IN(dy), LOCAL_IN(of->peak),
                                           LOCAL_IN(of->sum), LOCAL_OUT(dx)));
    return dnnb_mpi_agree(&call);
}

dnnb_status dnnb_mpi_softmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                     dnnb_mpi_input x, dnnb_mpi_output y)
{
    return forward(__func__, grid, stream, options, false, x, y);
}

dnnb_status dnnb_mpi_softmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                      dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx)
{
    return backward(__func__, grid, stream, options, false, y, dy, dx);
}

dnnb_status dnnb_mpi_logsoftmax_forward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                        dnnb_mpi_input x, dnnb_mpi_output y)
{
    return forward(__func__, grid, stream, options, true, x, y);
}

dnnb_status dnnb_mpi_logsoftmax_backward(dnnb_mpi_grid *grid, dnnb_stream *stream, const dnnb_softmax_options *options,
                                         dnnb_mpi_input y, dnnb_mpi_input dy, dnnb_mpi_output dx)
{
    return backward(__func__, grid, stream, options, true, y, dy, dx);
}
