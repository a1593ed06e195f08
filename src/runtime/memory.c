/* The caller's memory on a stream's device. */
#include <dnnb/memory.h>

#include "runtime/stream.h"

static dnnb_status allocate(dnnb_stream *stream, size_t bytes, void **out)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    if (bytes > INT64_MAX)
        return FAIL(DNNB_TOO_LARGE, "bytes is %zu, which overflows 63 bits", bytes);
    TRY(dnnb_stream_resolve(&stream));
    return bytes == 0 ? DNNB_OK : stream->driver->allocate(stream, bytes, "the caller", out);
}

static dnnb_status release(dnnb_stream *stream, void *memory)
{
    TRY(dnnb_stream_resolve(&stream));
    if (!memory)
        return DNNB_OK;
    TRY(stream->driver->check_device_address(stream, "memory", memory));
    TRY(stream->driver->synchronize(stream));
    return stream->driver->free(stream, memory);
}

static dnnb_status copy(dnnb_stream *stream, void *to, const void *from, size_t bytes, bool is_to_device)
{
    TRY(dnnb_stream_resolve(&stream));
    if (bytes == 0)
        return DNNB_OK;
    REQUIRE_POINTER(to);
    REQUIRE_POINTER(from);
    const device_driver *driver = stream->driver;
    if (is_to_device) {
        TRY(driver->check_device_address(stream, "to", to));
        TRY(driver->check_host_address("from", from));
    } else {
        TRY(driver->check_host_address("to", to));
        TRY(driver->check_device_address(stream, "from", from));
    }
    return driver->copy(stream, to, from, bytes);
}

dnnb_status dnnb_memory_allocate(dnnb_stream *stream, size_t bytes, void **out)
{
    return dnnb_name_failure(__func__, allocate(stream, bytes, out));
}

dnnb_status dnnb_memory_free(dnnb_stream *stream, void *memory)
{
    return dnnb_name_failure(__func__, release(stream, memory));
}

dnnb_status dnnb_memory_copy_to_device(dnnb_stream *stream, void *to, const void *from, size_t bytes)
{
    return dnnb_name_failure(__func__, copy(stream, to, from, bytes, true));
}

dnnb_status dnnb_memory_copy_to_host(dnnb_stream *stream, void *to, const void *from, size_t bytes)
{
    return dnnb_name_failure(__func__, copy(stream, to, from, bytes, false));
}
