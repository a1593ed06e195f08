/* Devices and streams. A stream owns a workspace and a cache of primitives, and serves one thread at a time.
   Wherever a function takes a stream, NULL means this thread's default CPU stream, which is freed when the thread
   ends. A call on a CPU stream is complete when it returns. */
#ifndef DNNB_STREAM_H
#define DNNB_STREAM_H

#include "base.h"

#define DNNB_MAX_THREADS 1024

DNNB_BEGIN_DECLS

typedef enum { DNNB_CPU = 0, DNNB_GPU = 1 } dnnb_device_kind;

/* Who computes a call. No route gives oneDNN a call that it is known to get wrong. */
typedef enum {
    DNNB_ROUTE_AUTO = 0,   /* the faster side, judged from the problem and the CPU, never from timings */
    DNNB_ROUTE_ONEDNN = 1, /* oneDNN whenever it can give the specified result */
    DNNB_ROUTE_OWN = 2     /* dnnb's own kernels, always */
} dnnb_route;

/* What precision a call may trade for speed. */
typedef enum {
    DNNB_MATH_DEFAULT = 0, /* none: factors are multiplied as they are */
    /* Where the CPU gains from it, the f32 factors of a matrix product are first rounded to bf16. They include
       attention's probabilities and linear's dz. Sums stay f32. With factors in bf16's normal range, a sum of products
       is off by at most 2^-7 * sum(|a * b|) more. */
    DNNB_MATH_BF16 = 1,
    /* Where the CPU gains from it, the f32, f16 and bf16 factors of a large product are multiplied as 16-bit integers,
       with a scale for each block of 128 terms of one row of a or one column of b. Sums are exact within a block and
       f32 between blocks. A sum of products is off by at most 2^-11 * norm(row of a) * norm(column of b) more, in
       2-norms, and for terms of like size by about 1e-4 of a typical sum. So a term that is under 2^-16 of its block's
       norm may count as 0. NaN and infinity appear where they do by default.

       Convolutions may use Winograd's method too. Attention scales only q * k' and dout * v', where no two keys share
       a scale. On a CPU that gains from bf16, a call whose factors are all bf16 tensors, not counting attention's dout,
       runs as under DNNB_MATH_BF16. */
    DNNB_MATH_FAST = 2,
    /* All of DNNB_MATH_FAST. And where the CPU gains from it, the x of a forward pass with quantized weights is rounded
       to 8-bit integers, with a scale for each block of 32 terms of one row. Each x is then off by at most 1/254 of
       the largest magnitude in its block, so a sum is off by at most sum(largest * |w|) / 254 more. If the weights'
       values are finite in f32, NaN and infinity appear where they do by default. */
    DNNB_MATH_INT8 = 3
} dnnb_math;

typedef struct dnnb_stream dnnb_stream;

/* How many devices of this kind this build can run on. */
DNNB_API int dnnb_device_count(dnnb_device_kind kind);

/* On failure *out is NULL. */
DNNB_API dnnb_status dnnb_stream_create(dnnb_stream **out, dnnb_device_kind kind, int index);
DNNB_API void dnnb_stream_destroy(dnnb_stream *stream);

/* A stream on which every operation makes its checks, and returns the real call's status and message without reading
   or writing any tensor. So any tensor's data may be NULL, except that packed weights are still dnnb_in_weights's.
   Data that is given is checked for alignment and overlap as usual. A call that would make packed weights leaves *out
   NULL, and any other result is left as it was.

   A dry run cannot know values or memory. The real call may still refuse an index, a label, a length or an offset that
   is out of range, or weights that are not finite. It may also fail to get its workspace, with DNNB_NO_MEMORY or
   DNNB_TOO_LARGE, or fail in oneDNN. */
DNNB_API dnnb_status dnnb_stream_create_dry_run(dnnb_stream **out, dnnb_device_kind kind, int index);
/* 1 for such a stream, which stays one for life. 0 for any other, and for NULL. */
DNNB_API int dnnb_stream_is_dry_run(const dnnb_stream *stream);

/* The device that the stream's calls run on, and that their tensors live on. Either output may be NULL. */
DNNB_API dnnb_status dnnb_stream_get_device(dnnb_stream *stream, dnnb_device_kind *kind, int *index);

/* The most threads that a call may use, up to DNNB_MAX_THREADS. 0, the default, follows OpenMP's current setting. */
DNNB_API dnnb_status dnnb_stream_set_threads(dnnb_stream *stream, int threads);

/* A stream starts on the route that the environment variable DNNB_ROUTE names: auto, which is the default, onednn or
   own. With any other value there, making a stream is DNNB_BAD_ARGUMENT. */
DNNB_API dnnb_status dnnb_stream_set_route(dnnb_stream *stream, dnnb_route route);
DNNB_API dnnb_status dnnb_stream_get_route(dnnb_stream *stream, dnnb_route *route);

/* Likewise, a stream starts in the mode that DNNB_MATH names: default, bf16, fast or int8. */
DNNB_API dnnb_status dnnb_stream_set_math(dnnb_stream *stream, dnnb_math math);
DNNB_API dnnb_status dnnb_stream_get_math(dnnb_stream *stream, dnnb_math *math);

/* Waits until the stream's calls are complete. */
DNNB_API dnnb_status dnnb_stream_synchronize(dnnb_stream *stream);

/* The last kernel that the latest call ran, such as "onednn:brg_matmul:avx2" or "dnnb:softmax_rows:avx2";
   "none" if it ran none. Valid until the stream's next call. */
DNNB_API const char *dnnb_stream_last_kernel(dnnb_stream *stream);

/* How many primitives the stream keeps: at least 1, and 256 by default. The least recently used go first. */
DNNB_API dnnb_status dnnb_stream_set_cache_capacity(dnnb_stream *stream, int capacity);

/* Frees the workspace and the cached primitives. Later calls make them again. */
DNNB_API dnnb_status dnnb_stream_trim(dnnb_stream *stream);

typedef struct {
    size_t size;
    int64_t hits, misses, evictions; /* of the primitive cache, since the stream was made */
    int64_t entries, capacity;
    int64_t workspace_bytes;
} dnnb_stream_stats;

/* clang-format off */
#define DNNB_STREAM_STATS_INIT {sizeof(dnnb_stream_stats), 0, 0, 0, 0, 0, 0}
/* clang-format on */

/* Fills as much of *stats as stats->size covers. */
DNNB_API dnnb_status dnnb_stream_get_stats(dnnb_stream *stream, dnnb_stream_stats *stats);

DNNB_END_DECLS
#endif
