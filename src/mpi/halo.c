#include "halo.h"

enum { HALO_TAG = 1, CACHE_LINE = 64 };

static int64_t bytes_of(const box *part, dnnb_dtype type)
{
    return round_up(dnnb_mpi_box_elements(part) * (int64_t)dnnb_dtype_size(type), CACHE_LINE);
}

dnnb_status dnnb_mpi_prepare_exchange(dnnb_mpi_grid *grid, int which, neighbours with, dnnb_dtype type,
                                      bool is_gradient, halo_exchange *out)
{
    int64_t bytes = 0, requests = 0;
    for (const neighbour *each = with.all; each < with.all + with.count; each++) {
        if (!checked_add(bytes, bytes_of(&each->theirs, type), &bytes) ||
            !checked_add(bytes, bytes_of(&each->mine, type), &bytes))
            return FAIL(DNNB_TOO_LARGE, "the halos' sizes overflow");
        requests += ceil_div(dnnb_mpi_box_elements(&each->theirs), grid->message_limit);
        requests += ceil_div(dnnb_mpi_box_elements(&each->mine), grid->message_limit);
    }
    const int64_t of_regions = 2L * with.count * (int64_t)sizeof(region),
                  of_requests = requests * (int64_t)sizeof(MPI_Request);
    char *next = NULL;
    TRY(dnnb_mpi_reserve(grid, which, bytes + of_regions + of_requests, 1, (void **)&next));
    region *regions = (region *)(next + bytes);
    *out = (halo_exchange){.with = with,
                           .is_gradient = is_gradient,
                           .theirs = regions,
                           .mine = regions + with.count,
                           .requests = (MPI_Request *)(next + bytes + of_regions)};
    for (int i = 0; i < with.count; i++) {
        out->theirs[i] = dnnb_mpi_packed_region(type, with.all[i].theirs, false, next);
        next += bytes_of(&with.all[i].theirs, type);
        out->mine[i] = dnnb_mpi_packed_region(type, with.all[i].mine, false, next);
        next += bytes_of(&with.all[i].mine, type);
    }
    return DNNB_OK;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request from one function to the next */

/* Pieces between two processes arrive in the order in which they were sent. */
static void post(collective *call, halo_exchange *exchange, const region *of, int process, bool sends)
{
    const int64_t elements = dnnb_mpi_box_elements(&of->holds), limit = call->grid->message_limit;
    const int64_t bytes = (int64_t)dnnb_dtype_size(of->type);
    MPI_Datatype type = bytes == 2 ? MPI_UINT16_T : bytes == 4 ? MPI_UINT32_T : MPI_UINT64_T;
    for (int64_t first = 0; first < elements; first += limit) {
        char *data = of->data + first * bytes;
        const int count = (int)min(elements - first, limit);
        MPI_Request *request = &exchange->requests[exchange->request_count++];
        *request = MPI_REQUEST_NULL;
        if (sends)
            note_mpi_result(call, "MPI_Isend",
                            MPI_Isend(data, count, type, process, HALO_TAG, call->grid->all, request));
        else
            note_mpi_result(call, "MPI_Irecv",
                            MPI_Irecv(data, count, type, process, HALO_TAG, call->grid->all, request));
    }
}

void dnnb_mpi_start_exchange(collective *call, halo_exchange *exchange)
{
    if (call->is_dry_run)
        return;
    const region *incoming = exchange->is_gradient ? exchange->mine : exchange->theirs;
    const region *outgoing = exchange->is_gradient ? exchange->theirs : exchange->mine;
    for (int i = 0; i < exchange->with.count; i++)
        post(call, exchange, &incoming[i], exchange->with.all[i].process, false);
    for (int i = 0; i < exchange->with.count; i++)
        post(call, exchange, &outgoing[i], exchange->with.all[i].process, true);
}

void dnnb_mpi_advance_exchange(collective *call, halo_exchange *exchange)
{
    for (int polls = 0; polls < POLLS && exchange->done < exchange->request_count; polls++) {
        int is_done = 0;
        note_mpi_result(call, "MPI_Test", MPI_Test(&exchange->requests[exchange->done], &is_done, MPI_STATUS_IGNORE));
        exchange->done += is_done != 0;
    }
}

void dnnb_mpi_finish_exchange(collective *call, halo_exchange *exchange)
{
    for (int64_t i = exchange->done; i < exchange->request_count; i++)
        note_mpi_result(call, "MPI_Wait", MPI_Wait(&exchange->requests[i], MPI_STATUS_IGNORE));
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
