/* The life of a stream: making it, finding a thread's default, and connecting it to oneDNN. */
#include "onednn/stream.h"

#include <pthread.h>
#include <strings.h>

#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/parallel.h"

static dnnb_status route_from_environment(dnnb_route *route)
{
    static const char *const names[] = {
        [DNNB_ROUTE_AUTO] = "auto", [DNNB_ROUTE_ONEDNN] = "onednn", [DNNB_ROUTE_OWN] = "own"};
    const char *name = getenv("DNNB_ROUTE");
    if (!name || !*name)
        name = names[DNNB_ROUTE_AUTO];
    for (*route = DNNB_ROUTE_AUTO; *route <= DNNB_ROUTE_OWN; ++*route)
        if (strcasecmp(name, names[*route]) == 0)
            return DNNB_OK;
    return FAIL(DNNB_BAD_ARGUMENT, "the environment variable DNNB_ROUTE is '%.64s', but must be auto, onednn or own",
                name);
}

static dnnb_status create(dnnb_stream **out, dnnb_device_kind kind, int index)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    if (kind != DNNB_CPU && kind != DNNB_GPU)
        return FAIL(DNNB_BAD_ARGUMENT, "kind is %d, which is no dnnb_device_kind", (int)kind);
    if (index < 0 || index >= dnnb_device_count(kind))
        return FAIL(DNNB_NO_DEVICE, "there is no %s with index %d: this build finds %d",
                    kind == DNNB_CPU ? "CPU" : "GPU", index, dnnb_device_count(kind));
    dnnb_route route = DNNB_ROUTE_AUTO;
    TRY(route_from_environment(&route));
    *out = dnnb_allocate(sizeof **out, "a stream");
    if (!*out)
        return DNNB_NO_MEMORY;
    **out = (dnnb_stream){.route = route, .cache.capacity = DEFAULT_CACHE_CAPACITY};
    return DNNB_OK;
}

dnnb_status dnnb_stream_create(dnnb_stream **out, dnnb_device_kind kind, int index)
{
    return dnnb_blame(__func__, create(out, kind, index));
}

void dnnb_stream_destroy(dnnb_stream *stream)
{
    for (dnnb_stream *inner = NULL; stream; stream = inner) {
        inner = stream->inner;
        dnnb_cache_shrink(&stream->cache, 0);
        dnnb_workspace_release(stream);
        if (stream->onednn && !stream->borrows_onednn && !dnnb_forked_from_threads())
            dnnl_stream_destroy(stream->onednn);
        free(stream);
    }
}

/* The key's only job is to have default_stream destroyed when its thread ends. */
static _Thread_local dnnb_stream *default_stream;
static pthread_key_t thread_end;
static bool has_thread_end;

static void destroy_default(void *unused)
{
    (void)unused;
    dnnb_stream_destroy(default_stream);
    default_stream = NULL;
}

__attribute__((constructor)) static void make_thread_end(void)
{
    has_thread_end = pthread_key_create(&thread_end, destroy_default) == 0;
}

/* An output kernel may call dnnb while the default stream is busy calling it, and then gets the next one in. */
static dnnb_status find_default(dnnb_stream **out)
{
    dnnb_stream **link = &default_stream;
    while (*link && atomic_load_explicit(&(*link)->busy, memory_order_relaxed))
        link = &(*link)->inner;
    if (!*link) {
        if (has_thread_end && pthread_setspecific(thread_end, &thread_end) != 0)
            return FAIL(DNNB_NO_MEMORY, "cannot register this thread's default stream");
        TRY(create(link, DNNB_CPU, 0));
    }
    *out = *link;
    return DNNB_OK;
}

dnnb_status dnnb_stream_resolve(dnnb_stream **stream)
{
    if (!*stream)
        return find_default(stream);
    if (atomic_load_explicit(&(*stream)->busy, memory_order_relaxed))
        return FAIL(DNNB_BAD_ARGUMENT, "stream is busy with another call; use NULL or a stream for each thread");
    return DNNB_OK;
}

/* Waking a second thread and joining it takes about 8,000 cycles with libgomp, so each must have as much to do.
 */
static const double MIN_CYCLES_PER_THREAD = 8000;

int dnnb_stream_team(const dnnb_stream *stream, double cycles)
{
    if (cycles < 2 * MIN_CYCLES_PER_THREAD)
        return 1;
    const int available = dnnb_team_size(stream->threads);
    return cycles >= available * MIN_CYCLES_PER_THREAD ? available : (int)(cycles / MIN_CYCLES_PER_THREAD);
}

dnnb_status dnnb_stream_connect(dnnb_stream *stream)
{
    if (stream->onednn)
        return DNNB_OK;
    TRY(dnnb_cpu_engine(&stream->engine));
    TRY_ONEDNN(dnnl_stream_create(&stream->onednn, stream->engine, dnnl_stream_in_order), "create a stream");
    return DNNB_OK;
}

static dnnb_status resolve_and_connect(dnnb_stream **stream, const void *out)
{
    REQUIRE_POINTER(out);
    TRY(dnnb_stream_resolve(stream));
    return dnnb_stream_connect(*stream);
}

dnnb_status dnnb_stream_get_onednn_engine(dnnb_stream *stream, dnnl_engine_t *out)
{
    TRY(dnnb_blame(__func__, resolve_and_connect(&stream, out)));
    *out = stream->engine;
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_onednn_stream(dnnb_stream *stream, dnnl_stream_t *out)
{
    TRY(dnnb_blame(__func__, resolve_and_connect(&stream, out)));
    *out = stream->onednn;
    return DNNB_OK;
}

static dnnb_status from_onednn(dnnb_stream **out, dnnl_stream_t onednn_stream)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_POINTER(onednn_stream);
    dnnl_engine_t engine = NULL;
    dnnl_engine_kind_t kind = dnnl_any_engine;
    TRY_ONEDNN(dnnl_stream_get_engine(onednn_stream, &engine), "find the stream's engine");
    TRY_ONEDNN(dnnl_engine_get_kind(engine, &kind), "tell the engine's kind");
    if (kind != dnnl_cpu)
        return FAIL(DNNB_UNSUPPORTED, "onednn_stream is on an engine of kind %d, not on a CPU", (int)kind);
    TRY(create(out, DNNB_CPU, 0));
    (*out)->engine = engine;
    (*out)->onednn = onednn_stream;
    (*out)->borrows_onednn = true;
    return DNNB_OK;
}

dnnb_status dnnb_stream_from_onednn(dnnb_stream **out, dnnl_stream_t onednn_stream)
{
    return dnnb_blame(__func__, from_onednn(out, onednn_stream));
}
