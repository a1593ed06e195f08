#include "primitives/frame/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool is_verbose(void)
{
    enum { UNKNOWN, QUIET, VERBOSE };
    static atomic_int setting;
    if (setting == UNKNOWN) {
        const char *value = getenv("DNNB_VERBOSE");
        setting = value && *value && strcmp(value, "0") != 0 ? VERBOSE : QUIET;
    }
    return setting == VERBOSE;
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

dnnb_status dnnb_call_begin(const char *function, dnnb_stream **stream)
{
    TRY(dnnb_blame(function, dnnb_stream_resolve(stream)));
    dnnb_stream *claimed = *stream;
    atomic_store_explicit(&claimed->busy, true, memory_order_relaxed);
    claimed->function = function;
    claimed->callers_mode = float_mode_read();
    float_mode_switch(claimed->callers_mode, float_mode_for_kernels(claimed->callers_mode));
    claimed->own_kernel = NULL;
    claimed->onednn_kernel[0] = '\0';
    if (is_verbose())
        claimed->trace = (call_trace){microseconds(), claimed->cache.hits, claimed->cache.misses, ""};
    return DNNB_OK;
}

void dnnb_call_trace(dnnb_stream *stream, int count, const argument *arguments)
{
    if (!is_verbose())
        return;
    char *text = stream->trace.tensors;
    for (const argument *each = arguments; each < arguments + count; each++) {
        const dnnb_desc *desc = each->tensor.desc;
        const size_t used = strlen(text);
        if (desc)
            (void)snprintf(text + used, TRACE_BYTES - used, " %s=%s%s", each->name, dnnb_dtype_name(desc->type),
                           SHAPE(desc));
    }
}

static void print_trace(dnnb_stream *stream, dnnb_status status)
{
    const call_trace *trace = &stream->trace;
    const double elapsed = microseconds() - trace->start;
    const char *cached = stream->cache.misses > trace->misses ? "miss"
                         : stream->cache.hits > trace->hits   ? "hit"
                                                              : "none";
    if (status == DNNB_OK)
        (void)fprintf(stderr, "%s%s kernel=%s cache=%s time=%.1fus\n", stream->function, trace->tensors,
                      dnnb_stream_last_kernel(stream), cached, elapsed);
    else
        (void)fprintf(stderr, "%s (%s)\n", dnnb_last_error(), dnnb_status_name(status));
}

dnnb_status dnnb_call_end(dnnb_stream *stream, dnnb_status status)
{
    atomic_store_explicit(&stream->busy, false, memory_order_relaxed);
    dnnb_blame(stream->function, status);
    if (is_verbose())
        print_trace(stream, status);
    float_mode_switch(float_mode_for_kernels(stream->callers_mode), stream->callers_mode);
    return status;
}
