/* Memory on a stream's device, and copies between it and the host's. On a CPU stream both are the host's, so one
   program serves every device. Tensors may as well lie in memory that the caller got from the device's own library. */
#ifndef DNNB_MEMORY_H
#define DNNB_MEMORY_H

#include "stream.h"

DNNB_BEGIN_DECLS

/* Uninitialised, and aligned to at least 64 bytes. *out is NULL for 0 bytes, and on failure. The memory may outlive the
   stream, and any stream of the same device may use it or free it. */
DNNB_API dnnb_status dnnb_memory_allocate(dnnb_stream *stream, size_t bytes, void **out);

/* First waits for the stream's calls. Ignores a NULL memory. */
DNNB_API dnnb_status dnnb_memory_free(dnnb_stream *stream, void *memory);

/* A copy takes its turn among the stream's calls, so leave the host's bytes alone until dnnb_stream_synchronize has
   returned. The two ranges must not overlap. With 0 bytes, the pointers may be NULL. */
DNNB_API dnnb_status dnnb_memory_copy_to_device(dnnb_stream *stream, void *to, const void *from, size_t bytes);
DNNB_API dnnb_status dnnb_memory_copy_to_host(dnnb_stream *stream, void *to, const void *from, size_t bytes);

DNNB_END_DECLS
#endif
