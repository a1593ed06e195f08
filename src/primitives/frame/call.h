/* What surrounds every operation. An entry point reads

       TRY(dnnb_call_begin(__func__, &stream));
       return dnnb_call_end(stream, forward(stream, ...));

   and forward checks everything, with the functions of check.h, before it writes anything. */
#ifndef DNNB_FRAME_CALL_H
#define DNNB_FRAME_CALL_H

#include "onednn/stream.h"
#include "primitives/frame/check.h"

/* Resolves and claims the stream, and sets the floating-point mode. */
dnnb_status dnnb_call_begin(const char *function, dnnb_stream **stream);

/* Undoes that, names the function in a failure's message, and prints the line for DNNB_VERBOSE. */
dnnb_status dnnb_call_end(dnnb_stream *stream, dnnb_status status);

/* Notes the call's tensors for that line. */
void dnnb_call_trace(dnnb_stream *stream, int count, const argument *arguments);

#endif
