/* For programs that also call oneDNN themselves, and so link dnnb::onednn too. dnnb.h leaves this header out.

   Objects of one oneDNN mean nothing to another. So where the program's calls reach another build than dnnb's, the
   functions that pass descriptors, engines and streams return DNNB_UNSUPPORTED. */
#ifndef DNNB_ONEDNN_H
#define DNNB_ONEDNN_H

#include <oneapi/dnnl/dnnl.h>

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

/* The type map. A type that the other library lacks is DNNB_UNSUPPORTED. */
DNNB_API dnnb_status dnnb_dtype_to_onednn(dnnb_dtype type, dnnl_data_type_t *out);
DNNB_API dnnb_status dnnb_dtype_from_onednn(dnnl_data_type_t type, dnnb_dtype *out);
/* 1 if oneDNN has a name for the type, else 0. Whether it can compute in it depends on the CPU. */
DNNB_API int dnnb_dtype_in_onednn(dnnb_dtype type);

/* The memory descriptor that desc wraps, owned by desc and valid until it is set or destroyed. A scalar appears as
   [1]. Negative, zero and overlapping strides are DNNB_UNSUPPORTED, as is a desc that is not on the heap. Threads may
   call this on a shared descriptor. */
DNNB_API dnnb_status dnnb_desc_to_onednn(const dnnb_desc *desc, const_dnnl_memory_desc_t *out);
/* A new descriptor for a plain, strided memory descriptor. Blocked formats, padding and the offsets of sub-memories
   are DNNB_UNSUPPORTED. */
DNNB_API dnnb_status dnnb_desc_from_onednn(dnnb_desc **out, const_dnnl_memory_desc_t memory_desc);

/* The engine and the oneDNN stream that a stream runs on. Both stay dnnb's. */
DNNB_API dnnb_status dnnb_stream_get_onednn_engine(dnnb_stream *stream, dnnl_engine_t *out);
DNNB_API dnnb_status dnnb_stream_get_onednn_stream(dnnb_stream *stream, dnnl_stream_t *out);
/* A new stream around the caller's CPU stream, which must outlive it, as must its engine. */
DNNB_API dnnb_status dnnb_stream_from_onednn(dnnb_stream **out, dnnl_stream_t onednn_stream);

DNNB_END_DECLS
#endif
