#include "support/options.h"

#include <inttypes.h>
#include <string.h>

/* A longer struct is taken for uninitialised memory, and is not read. */
enum { MAX_OPTIONS_BYTES = 4096 };

dnnb_status dnnb_read_options(const char *name, const void *given, void *out, size_t size, const char *init_macro)
{
    if (!given)
        return DNNB_OK;
    size_t given_size = 0;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > MAX_OPTIONS_BYTES)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.size is %zu; start from %s", name, given_size, init_macro);
    for (size_t at = size; at < given_size; at++)
        if (((const char *)given)[at] != 0)
            return FAIL(DNNB_UNSUPPORTED, "%s.size is %zu and byte %zu is set, but dnnb %s knows only %zu bytes", name,
                        given_size, at, dnnb_version_string(), size);
    if (given_size < size)
        memset(out, 0, size);
    memcpy(out, given, given_size < size ? given_size : size);
    return DNNB_OK;
}

dnnb_status dnnb_refuse_range(const char *name, int64_t value, int64_t low, int64_t high)
{
    if (low == high)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %" PRId64 ", but must be %" PRId64, name, value, low);
    return FAIL(DNNB_BAD_ARGUMENT, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, name, value, low, high);
}
