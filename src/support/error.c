#include "support/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Room for three shapes of the highest rank and the words between them. */
enum { MESSAGE_BYTES = 1024 };

static _Thread_local char last_error[MESSAGE_BYTES];

void dnnb_describe_failure(const char *format, ...)
{
    char message[MESSAGE_BYTES] = ""; /* an argument may be last_error itself */
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    memcpy(last_error, message, sizeof message);
}

dnnb_shape_text dnnb_list_text(int count, const int64_t *values)
{
    dnnb_shape_text list = {"["};
    size_t used = 1;
    for (int i = 0; i < count && i < DNNB_MAX_RANK; i++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%" PRId64, i ? ", " : "", values[i]);
    list.text[used] = ']';
    return list;
}

dnnb_status dnnb_set_last_error(dnnb_status status, const char *function, const char *message)
{
    return FAIL(status, "%s: %s", function ? function : "dnnb", message ? message : dnnb_status_name(status));
}

const char *dnnb_last_error(void)
{
    return last_error;
}

const char *dnnb_status_name(dnnb_status status)
{
    switch (status) {
    case DNNB_OK: return "DNNB_OK";
    case DNNB_BAD_ARGUMENT: return "DNNB_BAD_ARGUMENT";
    case DNNB_BAD_SHAPE: return "DNNB_BAD_SHAPE";
    case DNNB_BAD_TYPE: return "DNNB_BAD_TYPE";
    case DNNB_BAD_LAYOUT: return "DNNB_BAD_LAYOUT";
    case DNNB_TOO_LARGE: return "DNNB_TOO_LARGE";
    case DNNB_UNSUPPORTED: return "DNNB_UNSUPPORTED";
    case DNNB_NO_DEVICE: return "DNNB_NO_DEVICE";
    case DNNB_NO_MEMORY: return "DNNB_NO_MEMORY";
    case DNNB_BACKEND_FAILED: return "DNNB_BACKEND_FAILED";
    }
    return "unknown status";
}
