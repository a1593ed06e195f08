/* The life of a stream: making it, ending it, and finding a thread's default. */
#include "runtime/stream.h"

#include <pthread.h>
#include <strings.h>

#include "support/arithmetic.h"
#include "support/memory.h"

static const char *const ROUTES[] = {
    [DNNB_ROUTE_AUTO] = "auto", [DNNB_ROUTE_ONEDNN] = "onednn", [DNNB_ROUTE_OWN] = "own"};
static const char *const MATH_MODES[] = {
    [DNNB_MATH_DEFAULT] = "default", [DNNB_MATH_BF16] = "bf16", [DNNB_MATH_FAST] = "fast", [DNNB_MATH_INT8] = "int8"};

/* The place of a variable's value among the names. One that is not set has the first. */
static dnnb_status read_environment(const char *variable, int count, const char *const *names, const char *all_names,
                                    int *choice)
{
    const char *value = getenv(variable);
    for (*choice = 0; *choice < count; ++*choice)
        if (!value || !*value || strcasecmp(value, names[*choice]) == 0)
            return DNNB_OK;
    return FAIL(DNNB_BAD_ARGUMENT, "the environment variable %s is '%.64s', but must be %s", variable, value,
                all_names);
}

dnnb_status dnnb_stream_new(dnnb_stream **out, device on)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    TRY(dnnb_check_device(on));
    int route = 0, math = 0;
    TRY(read_environment("DNNB_ROUTE", COUNT_OF(ROUTES), ROUTES, "auto, onednn or own", &route));
    TRY(read_environment("DNNB_MATH", COUNT_OF(MATH_MODES), MATH_MODES, "default, bf16, fast or int8", &math));
    *out = dnnb_allocate(sizeof **out, "a stream");
    if (!*out)
        return DNNB_NO_MEMORY;
    **out = (dnnb_stream){.device = on,
                          .route = (dnnb_route)route,
                          .math = (dnnb_math)math,
                          .cache.counts.capacity = DEFAULT_CACHE_CAPACITY};
    return DNNB_OK;
}

dnnb_status dnnb_stream_create(dnnb_stream **out, dnnb_device_kind kind, int index)
{
    return dnnb_name_failure(__func__, dnnb_stream_new(out, (device){kind, index}));
}

dnnb_status dnnb_stream_create_dry_run(dnnb_stream **out, dnnb_device_kind kind, int index)
{
    TRY(dnnb_name_failure(__func__, dnnb_stream_new(out, (device){kind, index})));
    (*out)->is_dry_run = true;
    return DNNB_OK;
}

int dnnb_stream_is_dry_run(const dnnb_stream *stream)
{
    return stream && stream->is_dry_run;
}

void dnnb_stream_destroy(dnnb_stream *stream)
{
    while (stream) {
        dnnb_stream *inner = stream->inner;
        dnnb_cache_shrink(&stream->cache, 0);
        if (stream->backend)
            stream->backend->detach(stream);
        dnnb_workspace_release(stream);
        free(stream);
        stream = inner;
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
        TRY(dnnb_stream_new(link, (device){DNNB_CPU, 0}));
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
