/* What a stream tells of its calls: to its log if it has one, or under DNNB_VERBOSE to standard error. */
#ifndef DNNB_RUNTIME_TRACE_H
#define DNNB_RUNTIME_TRACE_H

#include <stdbool.h>

#include <dnnb/hooks.h>
#include <dnnb/tensor.h>

#include "runtime/cache.h"

enum { TRACE_BYTES = 512 };

/* What is noted while a call runs. The rest is valid only if it is on. */
typedef struct {
    bool is_on;
    double start;
    cache_counts cache_before;
    char tensors[TRACE_BYTES];
} call_trace;

void dnnb_trace_begin(dnnb_stream *stream);
/* Only for a trace that is on. */
void dnnb_trace_tensor(dnnb_stream *stream, const char *name, const dnnb_desc *desc);
void dnnb_trace_end(dnnb_stream *stream, dnnb_status status);

__attribute__((format(printf, 3, 4))) void dnnb_log_line(const dnnb_stream *stream, dnnb_log_level level,
                                                         const char *format, ...);

/* What dnnb_stream_last_kernel gives. */
const char *dnnb_kernel_name(dnnb_stream *stream);

#endif
