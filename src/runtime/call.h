/* What surrounds every operation. */
#ifndef DNNB_RUNTIME_CALL_H
#define DNNB_RUNTIME_CALL_H

#include "runtime/stream.h"

/* Resolves and claims the stream, and sets the floating-point mode. */
dnnb_status dnnb_call_begin(const char *function, dnnb_stream **stream);

/* Undoes that, names the function in a failure's message, and writes the call's line to the log. */
dnnb_status dnnb_call_end(dnnb_stream *stream, dnnb_status status);

/* The whole body of an entry point, which returns from it:

       copy problem;
       CHECK_THEN_RUN(stream, check(stream, options, x, y, &problem), run(stream, &problem));

   check fills the problem. It reads no tensor's data and knows no kernels, so that every device can share it.

   A dry run ends after check. So check makes every refusal that needs no values, and allows for NULL data in a tensor
   that is present: it does no arithmetic on data, and takes two equal pointers for one tensor only if they are not
   NULL. */
#define CHECK_THEN_RUN(stream, check, run)                                                           \
    do {                                                                                             \
        TRY(dnnb_call_begin(__func__, &(stream)));                                                   \
        const dnnb_status checked = (check);                                                         \
        return dnnb_call_end(stream, checked == DNNB_OK && !(stream)->is_dry_run ? (run) : checked); \
    } while (0)

#endif
