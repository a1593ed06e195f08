/* A stream's scratch memory, which grows to the largest need so far. */
#ifndef DNNB_RUNTIME_WORKSPACE_H
#define DNNB_RUNTIME_WORKSPACE_H

#include <dnnb/stream.h>

/* There is a buffer for each depth of a call, so that a step never takes what its caller still holds. */
typedef enum {
    WORKSPACE_KERNEL,    /* the blocks of one frame, or all that one primitive needs */
    WORKSPACE_ROUTE,     /* what is staged before either side starts, such as a bias */
    WORKSPACE_METHOD,    /* what one of an operation's methods keeps between its steps, such as a convolution's slab */
    WORKSPACE_PIECES,    /* a result that several runs of a method fill, each a piece of it */
    WORKSPACE_UNDO,      /* an output's old values, while a method runs that may have to be replaced by another */
    WORKSPACE_OPERATION, /* what an operation keeps between its steps */
    WORKSPACE_LEVELS
} workspace_level;

typedef struct {
    void *data;
    int64_t bytes;
} workspace_buffer;

/* At least bytes of memory, aligned to a cache line, until the next request at the same level. */
dnnb_status dnnb_workspace(dnnb_stream *stream, workspace_level level, int64_t bytes, void **out);
/* The same for count items of some bytes each, whose product may overflow. */
dnnb_status dnnb_workspace_array(dnnb_stream *stream, workspace_level level, int64_t count, int64_t bytes, void **out);
void dnnb_workspace_release(dnnb_stream *stream);

#endif
