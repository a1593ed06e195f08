#include "onednn/backend.h"

#include <oneapi/dnnl/dnnl_debug.h>

#include "descriptors/interop.h"
#include "runtime/team.h"
#include "support/memory.h"

static dnnb_status from_onednn_status(dnnl_status_t status, const char *doing)
{
    if (status == dnnl_success)
        return DNNB_OK;
    return FAIL(status == dnnl_out_of_memory ? DNNB_NO_MEMORY : DNNB_BACKEND_FAILED, "oneDNN cannot %s: %s", doing,
                dnnl_status2str(status));
}

#define TRY_ONEDNN(expression, doing) TRY(from_onednn_status(expression, doing))

/* Made on first use and shared by all streams until the process ends. */
static dnnb_status cpu_engine(dnnl_engine_t *out)
{
    static _Atomic dnnl_engine_t shared;
    if (!shared) {
        dnnl_engine_t made = NULL, none = NULL;
        TRY_ONEDNN(dnnl_engine_create(&made, dnnl_cpu, 0), "create the CPU engine");
        if (!atomic_compare_exchange_strong(&shared, &none, made))
            dnnl_engine_destroy(made);
    }
    *out = shared;
    return DNNB_OK;
}

static void detach(dnnb_stream *stream)
{
    onednn_backend *state = (onednn_backend *)stream->backend;
    if (state->owns_stream && !dnnb_forked_from_threads())
        dnnl_stream_destroy(state->stream);
    free(state);
    stream->backend = NULL;
}

/* With a NULL onednn_stream, it makes one. */
static dnnb_status attach(dnnb_stream *stream, dnnl_engine_t engine, dnnl_stream_t onednn_stream)
{
    onednn_backend *state = dnnb_allocate(sizeof *state, "a stream's back end");
    if (!state)
        return DNNB_NO_MEMORY;
    *state = (onednn_backend){.base = {.name = "onednn", .detach = detach},
                              .engine = engine,
                              .stream = onednn_stream,
                              .owns_stream = !onednn_stream};
    const dnnl_status_t status =
        onednn_stream ? dnnl_success : dnnl_stream_create(&state->stream, engine, dnnl_stream_in_order);
    if (status == dnnl_success)
        stream->backend = &state->base;
    else
        free(state);
    return from_onednn_status(status, "create a stream");
}

dnnb_status dnnb_onednn_attach(dnnb_stream *stream, onednn_backend **out)
{
    if (!stream->backend) {
        dnnl_engine_t engine = NULL;
        TRY(cpu_engine(&engine));
        TRY(attach(stream, engine, NULL));
    }
    *out = (onednn_backend *)stream->backend;
    return DNNB_OK;
}

static dnnb_status resolve_and_attach(dnnb_stream *stream, const void *out, onednn_backend **state)
{
    REQUIRE_POINTER(out);
    TRY(dnnb_check_programs_onednn());
    TRY(dnnb_stream_resolve(&stream));
    return dnnb_onednn_attach(stream, state);
}

dnnb_status dnnb_stream_get_onednn_engine(dnnb_stream *stream, dnnl_engine_t *out)
{
    onednn_backend *state = NULL;
    TRY(dnnb_name_failure(__func__, resolve_and_attach(stream, out, &state)));
    *out = state->engine;
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_onednn_stream(dnnb_stream *stream, dnnl_stream_t *out)
{
    onednn_backend *state = NULL;
    TRY(dnnb_name_failure(__func__, resolve_and_attach(stream, out, &state)));
    *out = state->stream;
    return DNNB_OK;
}

static dnnb_status from_onednn(dnnb_stream **out, dnnl_stream_t onednn_stream)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    REQUIRE_POINTER(onednn_stream);
    TRY(dnnb_check_programs_onednn());
    dnnl_engine_t engine = NULL;
    dnnl_engine_kind_t kind = dnnl_any_engine;
    TRY_ONEDNN(dnnl_stream_get_engine(onednn_stream, &engine), "find the stream's engine");
    TRY_ONEDNN(dnnl_engine_get_kind(engine, &kind), "tell the engine's kind");
    if (kind != dnnl_cpu)
        return FAIL(DNNB_UNSUPPORTED, "onednn_stream is on an engine of kind %d, not on a CPU", (int)kind);
    TRY(dnnb_stream_new(out, (device){DNNB_CPU, 0}));
    const dnnb_status status = attach(*out, engine, onednn_stream);
    if (status != DNNB_OK) {
        dnnb_stream_destroy(*out);
        *out = NULL;
    }
    return status;
}

dnnb_status dnnb_stream_from_onednn(dnnb_stream **out, dnnl_stream_t onednn_stream)
{
    return dnnb_name_failure(__func__, from_onednn(out, onednn_stream));
}
