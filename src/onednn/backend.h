/* What oneDNN keeps for a stream: an engine, and a stream of its own. */
#ifndef DNNB_ONEDNN_BACKEND_H
#define DNNB_ONEDNN_BACKEND_H

#include <dnnb/onednn.h>

#include "runtime/stream.h"

typedef struct {
    backend base;
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    bool owns_stream;
} onednn_backend;

/* Attaches oneDNN to the stream, unless it is attached already. */
dnnb_status dnnb_onednn_attach(dnnb_stream *stream, onednn_backend **out);

#endif
