/* The inside of a stream. */
#ifndef DNNB_RUNTIME_STREAM_H
#define DNNB_RUNTIME_STREAM_H

#include <stdatomic.h>
#include <stdbool.h>

#include <dnnb/hooks.h>

#include "descriptors/desc.h"
#include "runtime/device.h"
#include "runtime/trace.h"
#include "runtime/workspace.h"
#include "support/error.h"
#include "support/float_mode.h"

enum { KERNEL_NAME_BYTES = 64, BACKEND_KERNEL_BYTES = 48 };

/* The most tensors of one call that may come with extra dimensions of size 1: linear_cross_entropy's backward has w,
   bias, their gradients, labels, weights, loss and dloss. */
enum { MAX_FITTED_TENSORS = 8 };

/* The library that a stream hands work to, such as oneDNN, and what that keeps for the stream. A back end attaches
   itself when it is first needed, with this at the start of its own state. */
typedef struct {
    const char *name;
    /* Frees the state. The stream's cache is empty by then. */
    void (*detach)(dnnb_stream *stream);
} backend;

struct dnnb_stream {
    device device;
    bool is_dry_run;
    int threads;
    dnnb_route route;
    dnnb_math math;
    dnnb_allocator allocator; /* each hook's function is NULL unless the caller has set one */
    dnnb_thread_pool pool;
    dnnb_logger logger;

    workspace_buffer workspace[WORKSPACE_LEVELS];
    backend *backend;

    /* The last kernel: dnnb's if own_kernel is set, or else the back end's if that has a name, or else none. */
    const char *own_kernel;
    char backend_kernel[BACKEND_KERNEL_BYTES];
    char kernel_name[KERNEL_NAME_BYTES]; /* what dnnb_kernel_name returns */

    /* The call in progress. */
    atomic_bool busy;
    const char *function;
    float_mode callers_mode;
    bool was_invalid_raised;
    struct {
        int threads; /* how many of OpenMP's threads have been lent this thread's floating-point mode */
        bool changed_any;
    } loan;
    bool has_unaligned_data;
    int fitted_count;
    call_trace trace;

    dnnb_stream *inner; /* the default stream for calls made from within this default stream's calls */
    lru_cache cache;    /* of what the back end builds */

    dnnb_desc fitted[MAX_FITTED_TENSORS]; /* that dnnb_fit_shape has made for the call in progress */
};

static inline bool permits_fast_math(dnnb_math math)
{
    return math == DNNB_MATH_FAST || math == DNNB_MATH_INT8;
}

/* dnnb_stream_create, for use within another public function. */
dnnb_status dnnb_stream_new(dnnb_stream **out, device on);

/* Replaces NULL with this thread's default stream, and refuses a stream that is in the middle of a call. */
dnnb_status dnnb_stream_resolve(dnnb_stream **stream);

#endif
