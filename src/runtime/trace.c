#include "runtime/trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "descriptors/desc.h"
#include "runtime/stream.h"

/* Room for the longest error message, or for a call's tensors and the words around them. */
enum { LINE_BYTES = 1200 };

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

static bool is_wanted(const dnnb_stream *stream, dnnb_log_level level)
{
    return is_verbose() || (stream->logger.write && (int32_t)level <= stream->logger.max_level);
}

void dnnb_log_line(const dnnb_stream *stream, dnnb_log_level level, const char *format, ...)
{
    if (!is_wanted(stream, level))
        return;
    char line[LINE_BYTES];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line, sizeof line, format, values);
    va_end(values);
    if (stream->logger.write)
        stream->logger.write(stream->logger.context, level, line);
    else
        (void)fprintf(stderr, "%s\n", line);
}

const char *dnnb_kernel_name(dnnb_stream *stream)
{
    char *name = stream->kernel_name;
    if (stream->own_kernel)
        (void)snprintf(name, KERNEL_NAME_BYTES, "dnnb:%s:%s", stream->own_kernel, dnnb_isa());
    else if (stream->backend_kernel[0])
        (void)snprintf(name, KERNEL_NAME_BYTES, "%.15s:%s", stream->backend->name, stream->backend_kernel);
    else
        return "none";
    return name;
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

void dnnb_trace_begin(dnnb_stream *stream)
{
    stream->trace.is_on = false;
    if (is_wanted(stream, DNNB_LOG_TRACE))
        stream->trace = (call_trace){.is_on = true, .start = microseconds(), .cache_before = stream->cache.counts};
}

void dnnb_trace_tensor(dnnb_stream *stream, const char *name, const dnnb_desc *desc)
{
    char *text = stream->trace.tensors;
    const size_t used = strlen(text);
    if (desc)
        (void)snprintf(text + used, TRACE_BYTES - used, " %s=%s%s", name, dnnb_dtype_name(desc->type), SHAPE(desc));
}

static const char *cache_outcome(cache_counts before, cache_counts after)
{
    if (after.misses > before.misses)
        return "miss";
    return after.hits > before.hits ? "hit" : "none";
}

void dnnb_trace_end(dnnb_stream *stream, dnnb_status status)
{
    const call_trace *trace = &stream->trace;
    if (status != DNNB_OK) {
        dnnb_log_line(stream, DNNB_LOG_ERROR, "%s (%s)", dnnb_last_error(), dnnb_status_name(status));
    } else if (trace->is_on) {
        const double elapsed = microseconds() - trace->start;
        dnnb_log_line(stream, DNNB_LOG_TRACE, "%s%s kernel=%s cache=%s time=%.1fus", stream->function, trace->tensors,
                      dnnb_kernel_name(stream), cache_outcome(trace->cache_before, stream->cache.counts), elapsed);
    }
}
