#include "runtime/workspace.h"

#include <inttypes.h>

#include "runtime/stream.h"
#include "support/arithmetic.h"

/* Requests are rounded up, so that slowly growing shapes seldom reallocate. A GPU stops for each reallocation, so there
   the granule grows with the request, to at most a quarter of it. */
static int64_t granule_for(const dnnb_stream *stream, int64_t bytes)
{
    int64_t granule = INT64_C(16) * 1024;
    while (is_on_gpu(stream) && granule <= bytes / 8)
        granule *= 2;
    return granule;
}

/* No queued call uses the buffer. A device that fails to free it is beyond use, and says so in every later call. */
static void release(dnnb_stream *stream, workspace_buffer *buffer)
{
    const dnnb_allocator *allocator = &stream->allocator;
    if (!buffer->data)
        return;
    if (allocator->deallocate)
        allocator->deallocate(allocator->context, buffer->data, (size_t)buffer->bytes);
    else
        (void)stream->driver->free(stream, buffer->data);
    *buffer = (workspace_buffer){0};
}

static dnnb_status check_callers_memory(const dnnb_stream *stream, const void *data)
{
    const size_t alignment = stream->driver->alignment, misalignment = (uintptr_t)data % alignment;
    if (misalignment != 0)
        return FAIL(DNNB_BAD_ARGUMENT, "the stream's allocator was asked for an alignment of %zu, and missed it by %zu",
                    alignment, misalignment);
    return stream->driver->check_device_address(stream, "what the stream's allocator gave", data);
}

static dnnb_status allocate(dnnb_stream *stream, int64_t bytes, workspace_buffer *buffer)
{
    const dnnb_allocator *allocator = &stream->allocator;
    if (!allocator->allocate) {
        TRY(stream->driver->allocate(stream, (size_t)bytes, "the workspace", &buffer->data));
        buffer->bytes = bytes;
        return DNNB_OK;
    }
    void *data = allocator->allocate(allocator->context, (size_t)bytes, stream->driver->alignment);
    if (!data)
        return FAIL(DNNB_NO_MEMORY, "cannot allocate %" PRId64 " bytes for the workspace", bytes);
    *buffer = (workspace_buffer){data, bytes};
    const dnnb_status status = check_callers_memory(stream, data);
    if (status != DNNB_OK)
        release(stream, buffer);
    return status;
}

dnnb_status dnnb_workspace(dnnb_stream *stream, workspace_level level, int64_t bytes, void **out)
{
    workspace_buffer *buffer = &stream->workspace[level];
    if (bytes > buffer->bytes) {
        const int64_t granule = granule_for(stream, bytes);
        if (bytes > INT64_MAX - granule)
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
        if (buffer->data)
            TRY(stream->driver->synchronize(stream));
        release(stream, buffer);
        TRY(allocate(stream, round_up(bytes, granule), buffer));
    }
    *out = buffer->data;
    return DNNB_OK;
}

dnnb_status dnnb_workspace_array(dnnb_stream *stream, workspace_level level, int64_t count, int64_t bytes, void **out)
{
    int64_t total = 0;
    return dnnb_workspace(stream, level, checked_multiply(count, bytes, &total) ? total : INT64_MAX, out);
}

void dnnb_workspace_release(dnnb_stream *stream)
{
    for (int level = 0; level < WORKSPACE_LEVELS; level++)
        release(stream, &stream->workspace[level]);
}
