/* The one way to build and run a oneDNN primitive. An operation supplies a key, which includes the function that
   describes the primitive, and a pointer for each of the key's tensors. None of this is for a call in which
   dnnb_onednn_is_callable is false. */
#ifndef DNNB_ONEDNN_PRIMITIVE_H
#define DNNB_ONEDNN_PRIMITIVE_H

#include "onednn/faults.h"
#include "onednn/key.h"

/* One thing that oneDNN executes: the operation, or a reorder. */
typedef struct {
    dnnl_primitive_t handle;
    dnnl_memory_t scratchpad; /* NULL if it needs none */
} executable;

/* How one of the key's tensors reaches the operation. */
typedef struct {
    dnnl_memory_t callers;
    dnnl_memory_t reordered; /* NULL unless oneDNN chose another layout than the caller's */
    int64_t offset;          /* of the reordered copy, in the workspace */
    executable reorder_in, reorder_out;
} binding;

typedef struct {
    primitive_key key;
    implementation offered;
    executable operation; /* with a NULL handle if oneDNN could not build it */
    binding bindings[MAX_KEY_TENSORS];
    dnnl_memory_t scale;
    int64_t reordered_bytes; /* the workspace holds the reordered copies, and then a scratchpad */
} primitive;

/* A key's threads, for a job that could use this many: one or the whole team, so that OpenMP keeps its pool. */
int dnnb_primitive_threads(const dnnb_stream *stream, int useful);

/* Looks the key up in the stream's cache, and builds its primitive on a miss. *out is NULL if oneDNN cannot build it,
   for whatever reason. It is valid until the stream's next look-up. */
dnnb_status dnnb_primitive_get(dnnb_stream *stream, const primitive_key *key, primitive **out);

/* data has a pointer for each of the key's tensors. Takes the stream's WORKSPACE_KERNEL.

   Some primitives generate their code only now. If that fails, *ran is false, the outputs may be partly written, and
   the key counts from then on as one that oneDNN cannot build. */
dnnb_status dnnb_primitive_run(dnnb_stream *stream, primitive *which, void *const *data, float scale, bool *ran);

/* The rest is for this folder. */

/* Fills a primitive that has only its key. After a failure it must still be released. */
dnnl_status_t dnnb_primitive_build(primitive *out, dnnl_engine_t engine);

/* Leaves a primitive that counts as one that could not be built. */
void dnnb_primitive_release(primitive *which);

#endif
