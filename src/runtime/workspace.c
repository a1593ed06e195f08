#include "runtime/workspace.h"

#include <inttypes.h>

#include "runtime/stream.h"
#include "support/arithmetic.h"
#include "support/memory.h"

/* Requests are rounded up to this, so that slowly growing shapes seldom reallocate. */
enum { GRANULE = 16 * 1024 };

static void release(const dnnb_allocator *allocator, workspace_buffer *buffer)
{
    if (!allocator->deallocate)
        free(buffer->data);
    else if (buffer->data)
        allocator->deallocate(allocator->context, buffer->data, (size_t)buffer->bytes);
    *buffer = (workspace_buffer){0};
}

static dnnb_status allocate(const dnnb_allocator *allocator, int64_t bytes, workspace_buffer *buffer)
{
    void *data = allocator->allocate ? allocator->allocate(allocator->context, (size_t)bytes, CACHE_LINE)
                                     : dnnb_allocate((size_t)bytes, "the workspace");
    if (!data)
        return FAIL(DNNB_NO_MEMORY, "cannot allocate %" PRId64 " bytes for the workspace", bytes);
    *buffer = (workspace_buffer){data, bytes};
    const uintptr_t misalignment = (uintptr_t)data % CACHE_LINE;
    if (misalignment == 0)
        return DNNB_OK;
    release(allocator, buffer);
    return FAIL(DNNB_BAD_ARGUMENT, "the stream's allocator was asked for an alignment of %d, and missed it by %d",
                CACHE_LINE, (int)misalignment);
}

dnnb_status dnnb_workspace(dnnb_stream *stream, workspace_level level, int64_t bytes, void **out)
{
    workspace_buffer *buffer = &stream->workspace[level];
    if (bytes > buffer->bytes) {
        if (bytes > INT64_MAX - GRANULE)
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
        release(&stream->allocator, buffer);
        TRY(allocate(&stream->allocator, round_up(bytes, GRANULE), buffer));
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
        release(&stream->allocator, &stream->workspace[level]);
}
