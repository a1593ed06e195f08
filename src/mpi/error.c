#include "error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char reason[REASON_BYTES];

void dnnb_mpi_describe_failure(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
}

const char *dnnb_mpi_reason(void)
{
    return reason;
}

dnnb_status dnnb_mpi_status_of(const char *function, int code)
{
    if (code == MPI_SUCCESS)
        return DNNB_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return FAIL(DNNB_BACKEND_FAILED, "%s failed: %s", function, text);
}

const char *dnnb_mpi_list_text(char *text, int count, const int64_t *values)
{
    int used = snprintf(text, LIST_BYTES, "[");
    for (int i = 0; i < count; i++)
        used += snprintf(text + used, (size_t)(LIST_BYTES - used), "%s%" PRId64, i ? ", " : "", values[i]);
    (void)snprintf(text + used, (size_t)(LIST_BYTES - used), "]");
    return text;
}
