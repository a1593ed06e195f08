#include "reduction.h"

typedef struct {
    void *data;
    int count;
    MPI_Datatype type;
} message;

/* The piece that follows the *sent elements that have gone. */
static message next_piece(const dnnb_mpi_grid *grid, dnnb_dtype type, int64_t count, void *values, int64_t *sent)
{
    const int64_t first = *sent, length = min(count - first, grid->message_limit);
    *sent += length;
    return (message){(char *)values + (size_t)first * dnnb_dtype_size(type), (int)length,
                     type == DNNB_F64 ? MPI_DOUBLE : MPI_FLOAT};
}

void dnnb_mpi_all_reduce(collective *call, axis_set axes, MPI_Op op, dnnb_dtype type, int64_t count, void *values)
{
    for (int64_t sent = 0; axes && !call->is_dry_run && sent < count;) {
        const message piece = next_piece(call->grid, type, count, values, &sent);
        note_mpi_result(call, "MPI_Allreduce",
                        MPI_Allreduce(MPI_IN_PLACE, piece.data, piece.count, piece.type, op, call->grid->along[axes]));
    }
}

dnnb_status dnnb_mpi_prepare_reduction(dnnb_mpi_grid *grid, int which, axis_set axes, dnnb_dtype work,
                                       dnnb_output output, double beta, reduction *sum)
{
    const int64_t count = dnnb_desc_elements(output.desc);
    *sum = (reduction){output, beta, output, 1, beta, count > 0 ? axes & grid->long_axes : 0, 0, MPI_REQUEST_NULL};
    if (!sum->axes)
        return DNNB_OK;
    dnnb_desc *packed = spare_desc(grid, which);
    TRY(dnnb_desc_set(packed, work, dnnb_desc_rank(output.desc), dnnb_desc_dims(output.desc), NULL));
    if (beta == 0 && dnnb_desc_equal(packed, output.desc))
        return DNNB_OK;
    sum->term.desc = packed;
    sum->term_beta = 0;
    return dnnb_mpi_reserve(grid, which, count, dnnb_dtype_size(work), &sum->term.data);
}

static void deliver(collective *call, const reduction *sum)
{
    dnnb_copy_options options = DNNB_COPY_OPTIONS_INIT;
    options.alpha = sum->alpha;
    options.beta = sum->beta;
    if (sum->term.data != sum->output.data || (sum->axes && sum->alpha != 1))
        STEP(call, dnnb_copy(call->stream, &options, dnnb_in(sum->term.desc, sum->term.data), sum->output));
}

void dnnb_mpi_reduce(collective *call, reduction *sum)
{
    dnnb_mpi_all_reduce(call, sum->axes, MPI_SUM, dnnb_desc_type(sum->term.desc), dnnb_desc_elements(sum->term.desc),
                        sum->term.data);
    deliver(call, sum);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test completes a request */

/* Starts the next piece if the last has arrived. Returns whether any is left to wait for. */
static bool poll_once(collective *call, reduction *sum)
{
    const int64_t count = sum->axes && !call->is_dry_run ? dnnb_desc_elements(sum->term.desc) : 0;
    int arrived = 0;
    const int code = MPI_Test(&sum->request, &arrived, MPI_STATUS_IGNORE);
    note_mpi_result(call, "MPI_Test", code);
    if (code == MPI_SUCCESS && !arrived)
        return true;
    sum->request = MPI_REQUEST_NULL;
    if (sum->sent == count)
        return false;
    const message piece = next_piece(call->grid, dnnb_desc_type(sum->term.desc), count, sum->term.data, &sum->sent);
    note_mpi_result(call, "MPI_Iallreduce",
                    MPI_Iallreduce(MPI_IN_PLACE, piece.data, piece.count, piece.type, MPI_SUM,
                                   call->grid->along[sum->axes], &sum->request));
    return true;
}

void dnnb_mpi_advance_reduction(collective *call, reduction *sum)
{
    for (int polls = 0; polls < POLLS && poll_once(call, sum);)
        polls++;
}

void dnnb_mpi_finish_reduction(collective *call, reduction *sum)
{
    while (poll_once(call, sum))
        continue;
    deliver(call, sum);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
