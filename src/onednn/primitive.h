/* The one way to build and run a oneDNN primitive. An operation supplies a key, which includes the function that
   describes the primitive, and a pointer for each of the key's tensors. */
#ifndef DNNB_ONEDNN_PRIMITIVE_H
#define DNNB_ONEDNN_PRIMITIVE_H

#include <stdbool.h>

#include "onednn/engine.h"
#include "onednn/faults.h"

enum { KEY_TENSORS = 4, KEY_RANK = 3 };

typedef struct {
    int32_t argument; /* DNNL_ARG_SRC and so on; 0 leaves the place unused */
    int16_t type, rank;
    int64_t dims[KEY_RANK], strides[KEY_RANK];
} key_tensor;

typedef struct primitive_key primitive_key;

/* tensors are the key's, in order, and NULL where unused. attributes hold its scale and post-ops. */
typedef dnnl_status_t primitive_describer(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                          const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes);

/* oneDNN checks nothing when it executes, so all that a primitive depends on is here. Keys are compared as bytes. */
struct primitive_key {
    primitive_describer *describe;
    key_tensor tensors[KEY_TENSORS];
    int32_t threads;
    int32_t algorithm;  /* for the describer */
    int32_t scaled;     /* whether the weights have a scale. Its value comes with each run, so that it may vary. */
    int32_t activation; /* a post-op, if dnnb_post_op_is_faithful */
    float sum;          /* the share of the old output that is added last, or 0 */
    float epsilon;      /* for the describer */
};

_Static_assert(sizeof(primitive_key) == sizeof(void *) + KEY_TENSORS * sizeof(key_tensor) + 6 * sizeof(int32_t),
               "a key has no padding");

enum { PRIMITIVE_ARGUMENTS = KEY_TENSORS + 2 /* the scale and the scratchpad */ };

typedef struct {
    primitive_key key;
    dnnl_primitive_t handle; /* NULL if oneDNN could not build it */
    implementation offered;
    dnnl_memory_t memories[PRIMITIVE_ARGUMENTS];
} primitive;

/* A key's threads, for a job that could use this many: one or the whole team, so that OpenMP keeps its pool. */
int dnnb_primitive_threads(const dnnb_stream *stream, int useful);

/* Whether the call in progress may call into oneDNN at all. Nothing below is for a call that may not. */
bool dnnb_onednn_is_callable(const dnnb_stream *stream);

/* Looks the key up in the stream's cache, and builds its primitive on a miss. *out is NULL if oneDNN cannot build it,
   for whatever reason. It is valid until the stream's next look-up. */
dnnb_status dnnb_primitive_get(dnnb_stream *stream, const primitive_key *key, primitive **out);

/* data has a pointer for each of the key's tensors. Takes the stream's WORKSPACE_KERNEL. Some primitives generate their
 * code only now. If that fails, the status is DNNB_BACKEND_FAILED and the key counts as one that oneDNN cannot build.
 */
dnnb_status dnnb_primitive_run(dnnb_stream *stream, primitive *which, void *const *data, float scale);

void dnnb_primitive_release(primitive *which);

#endif
