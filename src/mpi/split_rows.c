#include "split_rows.h"

/* A scale further than this from 1 would overflow or vanish in f32. */
static const double MAX_F32_SCALE = 0x1p100;

/* The core library checks the options. Only a bad axis is caught before that, so that its message has the true shape.
 */
static dnnb_status read_options(collective *call, const dnnb_softmax_options *given, const dnnb_desc *whole,
                                split_rows *plan)
{
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    dnnb_mpi_copy_options(given, &options, sizeof options);
    const int rank = dnnb_desc_rank(whole), axes = rank > 0 ? rank : 1;
    if (options.mode == DNNB_SOFTMAX_AXIS && (options.axis < -axes || options.axis >= axes))
        return FAIL(DNNB_BAD_ARGUMENT, "options.axis is %d, but the tensors are %s, with axes %d to %d", options.axis,
                    LIST(rank, dnnb_desc_dims(whole)), -axes, axes - 1);
    dnnb_output empty;
    TRY(dnnb_mpi_empty_tensor(call->grid, axes, &empty));
    TRY(from_core(dnnb_softmax_forward(call->stream, given, LOCAL_IN(empty), empty)));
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
    plan->options = options;
    return DNNB_OK;
}

/* A shard's own mask is the global one, seen from its corner. */
static dnnb_status move_mask(const dnnb_mpi_grid *grid, const dnnb_mpi_sharding *sharding, split_rows *plan)
{
    const int last = rank_of(sharding) - 1;
    const int64_t queries = extent_of(sharding, last - 1).size, keys = extent_of(sharding, last).size;
    const int64_t given = plan->options.causal_offset;
    const int64_t offset = given < -queries ? -queries : given > keys ? keys : given;
    shard mine;
    TRY(dnnb_mpi_locate(grid, "x", sharding, grid->process, &mine));
    plan->options.causal_offset = offset + mine.offsets[last - 1] - mine.offsets[last];
    plan->queries = mine.dims[last - 1];
    return DNNB_OK;
}

/* Dimensions first to end - 1 go innermost, and the others keep their order. */
static dnnb_status lay_out(dnnb_mpi_grid *grid, const dnnb_desc *local, int first, int end, dnnb_dtype work,
                           split_rows *plan)
{
    const int rank = dnnb_desc_rank(local);
    const int64_t *dims = dnnb_desc_dims(local);
    int64_t strides[DNNB_MAX_RANK] = {0};
    plan->rows = plan->length = 1;
    for (int dim = end - 1; dim >= first; dim--) {
        strides[dim] = plan->length;
        plan->length *= dims[dim];
    }
    for (int dim = rank - 1; dim >= 0; dim--)
        if (dim < first || dim >= end) {
            strides[dim] = plan->rows * plan->length;
            plan->rows *= dims[dim];
        }
    plan->desc = grid->descs[0];
    plan->loops = work == DNNB_F64 ? &dnnb_mpi_rows_f64 : &dnnb_mpi_rows_f32;
    TRY(from_core(dnnb_desc_set(grid->descs[0], work, rank, dims, strides)));

    void *numbers = NULL;
    TRY(dnnb_mpi_reserve(grid, BUFFERS - 1, plan->rows, ROW_NUMBERS * sizeof(double), &numbers));
    for (int i = 0; i < ROW_NUMBERS; i++)
        plan->numbers[i] = (double *)numbers + i * plan->rows;
    return DNNB_OK;
}

dnnb_status dnnb_mpi_plan_rows(collective *call, const dnnb_softmax_options *given, bool log, dnnb_mpi_input model,
                               dnnb_dtype work, split_rows *plan)
{
    const int rank = rank_of(model.sharding);
    dnnb_softmax_options *options = &plan->options;
    TRY(read_options(call, given, model.sharding->whole, plan));
    if (log)
        options->algorithm = DNNB_SOFTMAX_LOG;
    plan->log = options->algorithm == DNNB_SOFTMAX_LOG;
    if (options->causal)
        TRY(move_mask(call->grid, model.sharding, plan));
    if (rank == 0 || dnnb_desc_elements(model.sharding->whole) == 0)
        return DNNB_OK;

    const int first = options->mode != DNNB_SOFTMAX_AXIS ? 1 : (options->axis + rank) % rank;
    const int end = options->mode == DNNB_SOFTMAX_INSTANCE ? rank : first + 1;
    plan->axes = dnnb_mpi_axes_between(model.sharding, first, end) & call->grid->long_axes;
    if (options->scale > MAX_F32_SCALE || options->scale < 1 / MAX_F32_SCALE)
        work = DNNB_F64;
    return plan->axes ? lay_out(call->grid, model.desc, first, end, work, plan) : DNNB_OK;
}
