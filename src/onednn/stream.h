/* The inside of a stream. */
#ifndef DNNB_ONEDNN_STREAM_H
#define DNNB_ONEDNN_STREAM_H

#include <stdatomic.h>

#include "onednn/cache.h"
#include "support/float_mode.h"

/* The workspace has a buffer for each depth of a call, so that a step never takes what its caller still holds. */
typedef enum {
    WORKSPACE_KERNEL,    /* the blocks of one frame, or the scratchpad of one primitive */
    WORKSPACE_ROUTE,     /* what is staged for a primitive */
    WORKSPACE_OPERATION, /* what an operation keeps between its steps */
    WORKSPACE_LEVELS
} workspace_level;

enum { TRACE_BYTES = 512, KERNEL_NAME_BYTES = 64 };

/* What DNNB_VERBOSE notes at the start of a call. */
typedef struct {
    double start;
    int64_t hits, misses;
    char tensors[TRACE_BYTES];
} call_trace;

struct dnnb_stream {
    int threads;
    dnnb_route route;
    struct {
        void *data;
        int64_t bytes;
    } workspace[WORKSPACE_LEVELS];

    dnnl_engine_t engine; /* both are NULL until dnnb_stream_connect */
    dnnl_stream_t onednn;
    bool borrows_onednn;

    /* The last kernel: dnnb's if own_kernel is set, or else oneDNN's if there is a name, or else none. */
    const char *own_kernel;
    char onednn_kernel[IMPLEMENTATION_NAME_BYTES];
    char kernel_name[KERNEL_NAME_BYTES]; /* what dnnb_stream_last_kernel returns */

    /* The call in progress. */
    atomic_bool busy;
    const char *function;
    float_mode callers_mode;
    call_trace trace;

    dnnb_stream *inner; /* the default stream for calls made from within this default stream's calls */
    cache cache;
};

/* Replaces NULL with this thread's default stream, and refuses a stream that is in the middle of a call. */
dnnb_status dnnb_stream_resolve(dnnb_stream **stream);

dnnb_status dnnb_stream_connect(dnnb_stream *stream);

/* At least bytes of memory, aligned to a cache line, until the next request at the same level. */
dnnb_status dnnb_workspace(dnnb_stream *stream, workspace_level level, int64_t bytes, void **out);
/* The same for count items of some bytes each, whose product may overflow. */
dnnb_status dnnb_workspace_array(dnnb_stream *stream, workspace_level level, int64_t count, int64_t bytes, void **out);
void dnnb_workspace_release(dnnb_stream *stream);

/* The team for a job of about this many processor cycles on one core. */
int dnnb_stream_team(const dnnb_stream *stream, double cycles);

#endif
