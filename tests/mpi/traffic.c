/* Watches and fails allocations, through the linker, and messages, through MPI's profiling interface. */
#include <errno.h>
#include <signal.h>

#include "harness.h"

int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __real_free(void *block);

traffic seen = {.failing_allocation = -1, .failing_sum = -1};

enum { MAX_LIVE = 4096 };
static void *live[MAX_LIVE];

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    if (seen.allocations++ == seen.failing_allocation)
        return ENOMEM;
    CHECK(seen.live_blocks < MAX_LIVE);
    CHECK_EQ(__real_posix_memalign(memory, alignment, bytes), 0);
    live[seen.live_blocks++] = *memory;
    return 0;
}

void __wrap_free(void *block)
{
    for (int i = 0; i < seen.live_blocks; i++)
        if (live[i] == block)
            live[i] = live[--seen.live_blocks];
    __real_free(block);
}

/* Returns false for the integer all-reduces, which are the agreements. */
static bool count_sum(int count, MPI_Datatype datatype, MPI_Comm comm)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(comm, &handler);
    CHECK(comm != MPI_COMM_WORLD && handler == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    if (datatype != MPI_FLOAT && datatype != MPI_DOUBLE)
        return false;
    seen.summed_elements += count;
    seen.longest_sum = count > seen.longest_sum ? count : seen.longest_sum;
    return true;
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    const int code = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    return count_sum(count, datatype, comm) && seen.blocking_sums++ == seen.failing_sum ? MPI_ERR_INTERN : code;
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request)
{
    count_sum(count, datatype, comm);
    seen.started_collectives++;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    static int64_t last_work = -1;
    if (seen.watched) {
        const dnnb_stream_stats stats = stats_of(seen.watched);
        seen.calls_when_polled += stats.hits + stats.misses != last_work;
        last_work = stats.hits + stats.misses;
    }
    *flag = 0;
    return seen.hides_progress ? MPI_SUCCESS : PMPI_Test(request, flag, status);
}

int MPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    seen.started_collectives++;
    return PMPI_Ialltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request)
{
    if (seen.dies_on_sending)
        (void)raise(SIGKILL);
    seen.sent_elements += count;
    if (seen.watched_data)
        seen.watched_when_sent = *seen.watched_data;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    if (seen.watched_data)
        seen.watched_when_waiting = *seen.watched_data;
    return PMPI_Wait(request, status);
}
