#include "buckets.h"

#include <stdlib.h>
#include <string.h>

void dnnb_mpi_open_buckets(collective *call, axis_set axes, buckets *sum)
{
    const dnnb_mpi_grid *grid = call->grid;
    *sum = (buckets){.first_step = MPI_COMM_NULL, .second_step = MPI_COMM_NULL, .processes = 1};
    const int group = dnnb_mpi_group_along(grid, axes);
    note_mpi_result(call, "MPI_Comm_split", MPI_Comm_split(grid->all, group, grid->process, &sum->first_step));
    note_mpi_result(call, "MPI_Comm_split", MPI_Comm_split(grid->all, group, grid->process, &sum->second_step));
    STEP(call, dnnb_mpi_status_of("MPI_Comm_size", MPI_Comm_size(sum->first_step, &sum->processes)));
    STEP(call, dnnb_mpi_status_of("MPI_Comm_rank", MPI_Comm_rank(sum->first_step, &sum->process)));
}

dnnb_status dnnb_mpi_size_buckets(const dnnb_mpi_grid *grid, dnnb_dtype type, int64_t elements, int64_t bucket_bytes,
                                  buckets *sum)
{
    const int64_t size = (int64_t)dnnb_dtype_size(type), most = min(bucket_bytes / size, grid->message_limit);
    sum->type = type;
    sum->elements = round_up(elements, sum->processes);
    sum->bucket_elements = max(most / sum->processes, 1) * sum->processes;
    sum->count = ceil_div(sum->elements, sum->bucket_elements);
    const size_t bytes = (size_t)(max(sum->elements, 1) * size);
    TRY(dnnb_mpi_allocate(bytes, "the buckets", (void **)&sum->values));
    memset(sum->values, 0, bytes);
    if (type == DNNB_BF16)
        TRY(dnnb_mpi_allocate(bytes, "the buckets' shares", (void **)&sum->shares));
    return dnnb_mpi_allocate((size_t)(sum->count + 1) * sizeof(MPI_Request), "the buckets' requests",
                             (void **)&sum->requests);
}

void dnnb_mpi_close_buckets(buckets *sum)
{
    if (sum->first_step != MPI_COMM_NULL && dnnb_mpi_is_running())
        MPI_Comm_free(&sum->first_step);
    if (sum->second_step != MPI_COMM_NULL && dnnb_mpi_is_running())
        MPI_Comm_free(&sum->second_step);
    free(sum->values);
    free(sum->shares);
    free((void *)sum->requests);
}

static char *element_at(const buckets *sum, char *array, int64_t index)
{
    return array + index * (int64_t)dnnb_dtype_size(sum->type);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request from one function to the next */

static void take_first_step(collective *call, buckets *sum, int64_t number)
{
    const range bucket = piece(sum->elements, sum->bucket_elements, number);
    const int count = (int)length(bucket), share = count / sum->processes;
    char *values = element_at(sum, sum->values, bucket.begin);
    MPI_Request *request = &sum->requests[number];
    *request = MPI_REQUEST_NULL;
    if (sum->type == DNNB_BF16)
        note_mpi_result(call, "MPI_Ialltoall",
                        MPI_Ialltoall(values, share, MPI_UINT16_T, element_at(sum, sum->shares, bucket.begin), share,
                                      MPI_UINT16_T, sum->first_step, request));
    else
        note_mpi_result(call, "MPI_Iallreduce",
                        MPI_Iallreduce(MPI_IN_PLACE, values, count, sum->type == DNNB_F64 ? MPI_DOUBLE : MPI_FLOAT,
                                       MPI_SUM, sum->first_step, request));
}

static void take_second_step(collective *call, buckets *sum, int64_t number)
{
    const range bucket = piece(sum->elements, sum->bucket_elements, number);
    const int64_t share = length(bucket) / sum->processes;
    const dnnb_desc *of_shares = DNNB_DESC(sum->type, sum->processes, share), *of_sum = DNNB_DESC(sum->type, share);
    STEP(call, dnnb_sum(call->stream, NULL, dnnb_in(of_shares, element_at(sum, sum->shares, bucket.begin)),
                        dnnb_out(of_sum, element_at(sum, sum->values, bucket.begin + sum->process * share))));
    note_mpi_result(call, "MPI_Iallgather",
                    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, element_at(sum, sum->values, bucket.begin),
                                   (int)share, MPI_UINT16_T, sum->second_step, &sum->requests[number]));
}

/* A request that fails counts as ended. */
static void poll_once(collective *call, buckets *sum)
{
    int has_ended = 0;
    const int code = MPI_Test(&sum->requests[sum->arrived], &has_ended, MPI_STATUS_IGNORE);
    note_mpi_result(call, "MPI_Test", code);
    if (code == MPI_SUCCESS && !has_ended)
        return;
    sum->requests[sum->arrived] = MPI_REQUEST_NULL;
    if (sum->type == DNNB_BF16)
        take_second_step(call, sum, sum->arrived);
    sum->arrived++;
}

void dnnb_mpi_advance_buckets(collective *call, buckets *sum, int64_t ready)
{
    while (sum->started < sum->count && piece(sum->elements, sum->bucket_elements, sum->started).end <= ready)
        take_first_step(call, sum, sum->started++);
    for (int polls = 0; polls < POLLS && sum->arrived < sum->started; polls++)
        poll_once(call, sum);
}

void dnnb_mpi_finish_buckets(collective *call, buckets *sum)
{
    while (sum->arrived < sum->count)
        dnnb_mpi_advance_buckets(call, sum, sum->elements);
    for (int64_t number = 0; number < sum->count; number++)
        note_mpi_result(call, "MPI_Wait", MPI_Wait(&sum->requests[number], MPI_STATUS_IGNORE));
    sum->started = sum->arrived = 0;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
