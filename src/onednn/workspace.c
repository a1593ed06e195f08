#include "onednn/stream.h"
#include "support/arithmetic.h"
#include "support/memory.h"

/* Requests are rounded up to this, so that slowly growing shapes seldom reallocate. */
enum { GRANULE = 16 * 1024 };

static void release_level(dnnb_stream *stream, int level)
{
    free(stream->workspace[level].data);
    stream->workspace[level].data = NULL;
    stream->workspace[level].bytes = 0;
}

dnnb_status dnnb_workspace(dnnb_stream *stream, workspace_level level, int64_t bytes, void **out)
{
    if (bytes > stream->workspace[level].bytes) {
        if (bytes > INT64_MAX - GRANULE)
            return FAIL(DNNB_TOO_LARGE, "the workspace would overflow");
        release_level(stream, (int)level);
        bytes = round_up(bytes, GRANULE);
        stream->workspace[level].data = dnnb_allocate((size_t)bytes, "the workspace");
        if (!stream->workspace[level].data)
            return DNNB_NO_MEMORY;
        stream->workspace[level].bytes = bytes;
    }
    *out = stream->workspace[level].data;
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
        release_level(stream, level);
}
