#include "collective.h"

#include <stdio.h>
#include <string.h>

enum { WORD_BYTES = 64 };

static uint64_t mix(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
    return digest ^ digest >> 32;
}

dnnb_status dnnb_mpi_begin(collective *call, const char *function, dnnb_mpi_grid *grid, dnnb_stream *stream)
{
    if (!grid) {
        dnnb_set_last_error(DNNB_BAD_ARGUMENT, function, "grid is NULL");
        return DNNB_BAD_ARGUMENT;
    }
    call->function = function;
    call->grid = grid;
    call->stream = stream;
    call->is_dry_run = dnnb_stream_is_dry_run(stream);
    call->status = DNNB_OK;
    call->count = 0;

    uint64_t name = 0;
    for (const char *letter = function; *letter; letter++)
        name = mix(name, (unsigned char)*letter);
    dnnb_mpi_add_fact(call, (fact){.name = function}, (int64_t)(name >> 1));
    SAME_EVERYWHERE(call, dnnb_stream_is_dry_run(stream));
    return DNNB_OK;
}

void dnnb_mpi_add_fact(collective *call, fact about, int64_t value)
{
    call->facts[call->count] = about;
    call->values[call->count++] = value;
}

void dnnb_mpi_add_real_fact(collective *call, const char *name, double value)
{
    const double unsigned_zero = value == 0 ? 0 : value;
    int64_t bits = 0;
    memcpy(&bits, &unsigned_zero, sizeof bits);
    dnnb_mpi_add_fact(call, (fact){.name = name, .is_real = true}, bits);
}

void dnnb_mpi_add_facts(collective *call, const char *name, int count, const int64_t *values)
{
    for (int i = 0; i < count; i++)
        dnnb_mpi_add_fact(call, (fact){.name = name, .index = i, .indexed = true}, values[i]);
}

static const char *value_text(char *text, const fact *about, int64_t value)
{
    double real = 0;
    memcpy(&real, &value, sizeof real);
    if (about->is_type)
        return value ? dnnb_dtype_name((dnnb_dtype)value) : "absent";
    if (about->is_real)
        (void)snprintf(text, WORD_BYTES, "%.17g", real);
    else
        (void)snprintf(text, WORD_BYTES, "%" PRId64, value);
    return text;
}

/* A list's length comes before its items, so two processes' facts line up as far as their first difference. */
static dnnb_status compare_facts(const collective *call, const int64_t *first_process)
{
    if (call->values[0] != first_process[0])
        return FAIL(DNNB_BAD_ARGUMENT, "it called %s, but process 0 called another function", call->function);
    for (int i = 1; i < call->count; i++) {
        const fact *about = &call->facts[i];
        if (call->values[i] == first_process[i])
            continue;
        char index[WORD_BYTES] = "", here[WORD_BYTES], there[WORD_BYTES];
        if (about->indexed)
            (void)snprintf(index, sizeof index, " %d", about->index);
        const bool is_shape = about->owner || about->indexed;
        const dnnb_status status = about->is_type ? DNNB_BAD_TYPE : is_shape ? DNNB_BAD_SHAPE : DNNB_BAD_ARGUMENT;
        return FAIL(status, "%s%s%s%s is %s, but %s on process 0", about->name, index, about->owner ? " of " : "",
                    about->owner ? about->owner : "", value_text(here, about, call->values[i]),
                    value_text(there, about, first_process[i]));
    }
    return DNNB_OK;
}

typedef struct {
    int failed; /* the lowest process that has, or the number of processes */
    bool facts_differ;
} verdict;

/* The least digest and the least complement of one are each other's complement only if all digests are equal. */
static dnnb_status vote(const collective *call, verdict *result)
{
    const dnnb_mpi_grid *grid = call->grid;
    uint64_t digest = 0;
    for (int i = 0; i < call->count; i++)
        digest = mix(digest + 1, (uint64_t)call->values[i]);
    int64_t least[] = {call->status == DNNB_OK ? grid->processes : grid->process, (int64_t)digest, (int64_t)~digest};
    TRY(dnnb_mpi_status_of("MPI_Allreduce", MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, grid->all)));
    *result = (verdict){(int)least[0], least[1] != ~least[2]};
    return DNNB_OK;
}

static dnnb_status find_odd_process(collective *call, verdict *result)
{
    int64_t first_process[MAX_FACTS] = {0};
    memcpy(first_process, call->values, (size_t)call->count * sizeof *call->values);
    TRY(dnnb_mpi_status_of("MPI_Bcast", MPI_Bcast(first_process, MAX_FACTS, MPI_INT64_T, 0, call->grid->all)));
    call->status = compare_facts(call, first_process);
    return vote(call, result);
}

static dnnb_status share_failure(const collective *call, int process)
{
    struct {
        int32_t status;
        char reason[REASON_BYTES];
    } failure = {(int32_t)call->status, ""};
    (void)snprintf(failure.reason, sizeof failure.reason, "%s", dnnb_last_error());
    TRY(dnnb_mpi_status_of("MPI_Bcast", MPI_Bcast(&failure, sizeof failure, MPI_BYTE, process, call->grid->all)));
    return FAIL((dnnb_status)failure.status, "process %d: %s", process, failure.reason);
}

static dnnb_status agree(collective *call)
{
    const int nobody = call->grid->processes;
    verdict result;
    TRY(vote(call, &result));
    if (result.failed == nobody && result.facts_differ)
        TRY(find_odd_process(call, &result));
    call->count = 0;
    return result.failed == nobody ? DNNB_OK : share_failure(call, result.failed);
}

dnnb_status dnnb_mpi_agree(collective *call)
{
    return dnnb_name_failure(call->function, agree(call));
}
