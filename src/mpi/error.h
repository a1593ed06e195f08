/* A failure is described where it is found. The description becomes dnnb_last_error on the way out of the library, once
   the processes have settled whose to report. */
#ifndef DNNB_MPI_ERROR_H
#define DNNB_MPI_ERROR_H

#include <dnnb/mpi.h>
#include <inttypes.h>
#include <stdbool.h>

enum { REASON_BYTES = 1024 };

#define TRY(expression)                         \
    do {                                        \
        const dnnb_status tried = (expression); \
        if (tried != DNNB_OK)                   \
            return tried;                       \
    } while (0)

#define FAIL(status, ...) (dnnb_mpi_describe_failure(__VA_ARGS__), (status))
#define REQUIRE_POINTER(pointer) TRY((pointer) ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s is NULL", #pointer))

__attribute__((cold, format(printf, 1, 2))) void dnnb_mpi_describe_failure(const char *format, ...);
/* This thread's latest description. */
const char *dnnb_mpi_reason(void);

/* The result of a call to MPI, as a status. */
dnnb_status dnnb_mpi_status_of(const char *function, int code);

/* The result of a call to the core library. */
static inline dnnb_status from_core(dnnb_status status)
{
    return status == DNNB_OK ? DNNB_OK : FAIL(status, "%s", dnnb_last_error());
}

static inline dnnb_status name_failure(const char *function, dnnb_status status)
{
    if (status != DNNB_OK)
        dnnb_set_last_error(status, function, dnnb_mpi_reason());
    return status;
}

/* Numbers as "[2, 3]", valid to the end of the block. */
enum { LIST_BYTES = 22 * DNNB_MAX_RANK + 3 };
#define LIST(count, values) dnnb_mpi_list_text((char[LIST_BYTES]){0}, count, values)
const char *dnnb_mpi_list_text(char *text, int count, const int64_t *values);

#endif
