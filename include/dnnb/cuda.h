/* For programs that also call CUDA themselves. dnnb.h leaves this header out. It needs none of CUDA's headers: a
   struct CUstream_st * is a cudaStream_t, and a CUstream too. */
#ifndef DNNB_CUDA_H
#define DNNB_CUDA_H

#include "stream.h"

DNNB_BEGIN_DECLS

struct CUstream_st;

/* A new stream that queues its calls on the caller's, which belongs to the GPU with this index and must outlive it.
   NULL is CUDA's legacy default stream. A stream around cudaStreamPerThread must stay on one thread. On failure *out is
   NULL. */
DNNB_API dnnb_status dnnb_stream_from_cuda(dnnb_stream **out, int index, struct CUstream_st *cuda_stream);

/* The CUDA stream that a GPU stream queues its calls on. Its owner stays the same. */
DNNB_API dnnb_status dnnb_stream_get_cuda_stream(dnnb_stream *stream, struct CUstream_st **out);

DNNB_END_DECLS
#endif
