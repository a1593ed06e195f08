/* A framework's own allocator, thread pool and log, for one stream.

   Each struct starts from its _INIT macro, and is copied. Its context must last until the hook is replaced or the
   stream is destroyed, which for the NULL stream is after the thread's function has returned. NULL in the place of a
   struct restores the default. */
#ifndef DNNB_HOOKS_H
#define DNNB_HOOKS_H

#include "stream.h"

DNNB_BEGIN_DECLS

/* Supplies the stream's workspace, which it keeps between calls until it is trimmed. That includes oneDNN's
   scratchpads, but not the primitives themselves, nor the buffers that oneDNN's GEMM code allocates for itself. Both
   functions are called on the thread that is using the stream, and must not call dnnb on it. */
typedef struct {
    size_t size;
    /* alignment is a power of two. NULL makes the call fail with DNNB_NO_MEMORY. */
    void *(*allocate)(void *context, size_t bytes, size_t alignment);
    /* bytes is what was asked for. */
    void (*deallocate)(void *context, void *memory, size_t bytes);
    void *context;
} dnnb_allocator;

typedef void (*dnnb_pool_task)(void *data, int index);

/* Takes the place of OpenMP. oneDNN cannot run on it, so the stream uses dnnb's own kernels whatever its route. A
   forked child goes on calling the pool, so replace or remove one that does not survive a fork. */
typedef struct {
    size_t size;
    /* Calls task(data, index) once for each index from 0 to count - 1, and returns when all have returned. It may use
       any threads and any order, or run them one after another: no task waits for another. count is at most threads. */
    void (*parallel_for)(void *context, int count, dnnb_pool_task task, void *data);
    void *context;
    int32_t threads; /* how many can run at once, the calling one included: 1 to DNNB_MAX_THREADS */
    int32_t reserved;
} dnnb_thread_pool;

typedef enum {
    DNNB_LOG_ERROR = 0,   /* an operation failed */
    DNNB_LOG_WARNING = 1, /* something failed that may cost speed, such as building a primitive */
    DNNB_LOG_TRACE = 2    /* an operation succeeded: its shapes, kernel and time */
} dnnb_log_level;

/* Gets the lines that DNNB_VERBOSE=1 would print to standard error. */
typedef struct {
    size_t size;
    /* message is one line with no newline, and lasts until write returns. It is called on the thread that is using the
       stream, and must not call dnnb on it. */
    void (*write)(void *context, dnnb_log_level level, const char *message);
    void *context;
    int32_t max_level; /* a dnnb_log_level. DNNB_VERBOSE=1 raises it to DNNB_LOG_TRACE. */
    int32_t reserved;
} dnnb_logger;

/* clang-format off */
#define DNNB_ALLOCATOR_INIT {sizeof(dnnb_allocator), NULL, NULL, NULL}
#define DNNB_THREAD_POOL_INIT {sizeof(dnnb_thread_pool), NULL, NULL, 1, 0}
#define DNNB_LOGGER_INIT {sizeof(dnnb_logger), NULL, NULL, DNNB_LOG_WARNING, 0}
/* clang-format on */

/* First returns the workspace to the allocator that it came from. */
DNNB_API dnnb_status dnnb_stream_set_allocator(dnnb_stream *stream, const dnnb_allocator *allocator);
/* dnnb_stream_set_threads can still lower the number of threads. */
DNNB_API dnnb_status dnnb_stream_set_thread_pool(dnnb_stream *stream, const dnnb_thread_pool *pool);
DNNB_API dnnb_status dnnb_stream_set_logger(dnnb_stream *stream, const dnnb_logger *logger);

DNNB_END_DECLS
#endif
