/* Setting a stream's hooks. workspace.c, team.c and trace.c call them. */
#include "runtime/stream.h"
#include "support/options.h"

ASSERT_NO_PADDING(dnnb_allocator, 4, 0);
ASSERT_NO_PADDING(dnnb_thread_pool, 3, 2);
ASSERT_NO_PADDING(dnnb_logger, 3, 2);

static dnnb_status set_allocator(dnnb_stream *stream, const dnnb_allocator *given)
{
    READ_OPTIONS(dnnb_allocator, allocator, given, DNNB_ALLOCATOR_INIT);
    if (given) {
        REQUIRE_POINTER(allocator.allocate);
        REQUIRE_POINTER(allocator.deallocate);
    }
    TRY(dnnb_stream_resolve(&stream));
    dnnb_workspace_release(stream);
    stream->allocator = allocator;
    return DNNB_OK;
}

static dnnb_status set_thread_pool(dnnb_stream *stream, const dnnb_thread_pool *given)
{
    READ_OPTIONS(dnnb_thread_pool, pool, given, DNNB_THREAD_POOL_INIT);
    if (given)
        REQUIRE_POINTER(pool.parallel_for);
    CHECK_RANGE(pool.threads, 1, DNNB_MAX_THREADS);
    CHECK_RESERVED(pool.reserved);
    TRY(dnnb_stream_resolve(&stream));
    stream->pool = pool;
    return DNNB_OK;
}

static dnnb_status set_logger(dnnb_stream *stream, const dnnb_logger *given)
{
    READ_OPTIONS(dnnb_logger, logger, given, DNNB_LOGGER_INIT);
    if (given)
        REQUIRE_POINTER(logger.write);
    CHECK_RANGE(logger.max_level, DNNB_LOG_ERROR, DNNB_LOG_TRACE);
    CHECK_RESERVED(logger.reserved);
    TRY(dnnb_stream_resolve(&stream));
    stream->logger = logger;
    return DNNB_OK;
}

dnnb_status dnnb_stream_set_allocator(dnnb_stream *stream, const dnnb_allocator *allocator)
{
    return dnnb_name_failure(__func__, set_allocator(stream, allocator));
}

dnnb_status dnnb_stream_set_thread_pool(dnnb_stream *stream, const dnnb_thread_pool *pool)
{
    return dnnb_name_failure(__func__, set_thread_pool(stream, pool));
}

dnnb_status dnnb_stream_set_logger(dnnb_stream *stream, const dnnb_logger *logger)
{
    return dnnb_name_failure(__func__, set_logger(stream, logger));
}
