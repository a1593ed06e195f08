/* A stream's settings and statistics. */
#include <string.h>

#include "runtime/stream.h"
#include "support/options.h"

static dnnb_status resolve_in_range(dnnb_stream **stream, const char *name, int value, int low, int high)
{
    TRY(dnnb_check_range(name, value, low, high));
    return dnnb_stream_resolve(stream);
}

dnnb_status dnnb_stream_get_device(dnnb_stream *stream, dnnb_device_kind *kind, int *index)
{
    TRY(dnnb_name_failure(__func__, dnnb_stream_resolve(&stream)));
    if (kind)
        *kind = stream->device.kind;
    if (index)
        *index = stream->device.index;
    return DNNB_OK;
}

dnnb_status dnnb_stream_set_threads(dnnb_stream *stream, int threads)
{
    TRY(dnnb_name_failure(__func__, resolve_in_range(&stream, "threads", threads, 0, DNNB_MAX_THREADS)));
    stream->threads = threads;
    return DNNB_OK;
}

dnnb_status dnnb_stream_set_route(dnnb_stream *stream, dnnb_route route)
{
    TRY(dnnb_name_failure(__func__, resolve_in_range(&stream, "route", (int)route, DNNB_ROUTE_AUTO, DNNB_ROUTE_OWN)));
    stream->route = route;
    return DNNB_OK;
}

static dnnb_status get_route(dnnb_stream *stream, dnnb_route *route)
{
    REQUIRE_POINTER(route);
    TRY(dnnb_stream_resolve(&stream));
    *route = stream->route;
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_route(dnnb_stream *stream, dnnb_route *route)
{
    return dnnb_name_failure(__func__, get_route(stream, route));
}

dnnb_status dnnb_stream_set_math(dnnb_stream *stream, dnnb_math math)
{
    TRY(dnnb_name_failure(__func__, resolve_in_range(&stream, "math", (int)math, DNNB_MATH_DEFAULT, DNNB_MATH_INT8)));
    stream->math = math;
    return DNNB_OK;
}

static dnnb_status get_math(dnnb_stream *stream, dnnb_math *math)
{
    REQUIRE_POINTER(math);
    TRY(dnnb_stream_resolve(&stream));
    *math = stream->math;
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_math(dnnb_stream *stream, dnnb_math *math)
{
    return dnnb_name_failure(__func__, get_math(stream, math));
}

dnnb_status dnnb_stream_set_cache_capacity(dnnb_stream *stream, int capacity)
{
    TRY(dnnb_name_failure(__func__, resolve_in_range(&stream, "capacity", capacity, 1, INT32_MAX)));
    stream->cache.counts.capacity = capacity;
    dnnb_cache_shrink(&stream->cache, capacity);
    return DNNB_OK;
}

dnnb_status dnnb_stream_trim(dnnb_stream *stream)
{
    TRY(dnnb_name_failure(__func__, dnnb_stream_resolve(&stream)));
    dnnb_cache_shrink(&stream->cache, 0);
    dnnb_workspace_release(stream);
    return DNNB_OK;
}

dnnb_status dnnb_stream_synchronize(dnnb_stream *stream)
{
    return dnnb_name_failure(__func__, dnnb_stream_resolve(&stream));
}

const char *dnnb_stream_last_kernel(dnnb_stream *stream)
{
    if (dnnb_name_failure(__func__, dnnb_stream_resolve(&stream)) != DNNB_OK)
        return "none";
    return dnnb_kernel_name(stream);
}

static dnnb_status get_stats(dnnb_stream *stream, dnnb_stream_stats *stats)
{
    REQUIRE_POINTER(stats);
    if (stats->size < sizeof stats->size)
        return FAIL(DNNB_BAD_ARGUMENT, "stats.size is %zu; start from DNNB_STREAM_STATS_INIT", stats->size);
    TRY(dnnb_stream_resolve(&stream));
    const cache_counts *primitives = &stream->cache.counts;
    dnnb_stream_stats all = {.size = stats->size,
                             .hits = primitives->hits,
                             .misses = primitives->misses,
                             .evictions = primitives->evictions,
                             .entries = primitives->entries,
                             .capacity = primitives->capacity};
    for (int level = 0; level < WORKSPACE_LEVELS; level++)
        all.workspace_bytes += stream->workspace[level].bytes;
    memcpy(stats, &all, stats->size < sizeof all ? stats->size : sizeof all);
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_stats(dnnb_stream *stream, dnnb_stream_stats *stats)
{
    return dnnb_name_failure(__func__, get_stats(stream, stats));
}
