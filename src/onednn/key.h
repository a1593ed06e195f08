/* All that a primitive depends on. oneDNN checks nothing when it executes, so whatever a key leaves out could give one
   problem another's primitive. Keys have no padding, and are compared as bytes. */
#ifndef DNNB_ONEDNN_KEY_H
#define DNNB_ONEDNN_KEY_H

#include <stdbool.h>

#include <dnnb/onednn.h>

#include "support/options.h"

enum { MAX_KEY_TENSORS = 8, MAX_WINDOW_RANK = 3 };

/* Who settles the layout that the primitive works in. Where oneDNN's choice is not the caller's layout, the tensor is
   reordered through the workspace: an input before each run, and an output after it. */
typedef enum { LAYOUT_CALLERS, LAYOUT_CHOSEN_FOR_INPUT, LAYOUT_CHOSEN_FOR_OUTPUT } key_layout;

/* A tensor as the caller has it. Entries past its rank are 0. */
typedef struct {
    int32_t argument; /* DNNL_ARG_SRC and so on */
    int32_t type, rank;
    int32_t layout; /* a key_layout */
    int64_t dims[DNNB_MAX_RANK], strides[DNNB_MAX_RANK];
} key_tensor;

/* The sliding window of a convolution or a pooling, for each dimension of space, in oneDNN's terms. */
typedef struct {
    int64_t size[MAX_WINDOW_RANK], stride[MAX_WINDOW_RANK];
    int64_t dilation[MAX_WINDOW_RANK]; /* the gap between taps, so 0 for none */
    int64_t padding_before[MAX_WINDOW_RANK], padding_after[MAX_WINDOW_RANK];
} key_window;

typedef struct primitive_key primitive_key;

/* tensors are the key's, in order, and then NULLs. attributes hold its scale and post-ops. */
typedef dnnl_status_t primitive_describer(dnnl_primitive_desc_t *out, dnnl_engine_t engine, const primitive_key *key,
                                          const dnnl_memory_desc_t *tensors, const_dnnl_primitive_attr_t attributes);

/* The part of a key that has one size for every primitive. */
typedef struct {
    primitive_describer *describe;
    int32_t threads;
    int32_t scaled;     /* whether the weights have a scale. Its value comes with each run, so that it may vary. */
    int32_t activation; /* a post-op, if dnnb_post_op_is_faithful */
    float sum;          /* the share of the old output that is added last, or 0 */
    /* The describer gives the rest their meaning. */
    int32_t algorithm;
    float epsilon;
    key_window window;
} key_settings;

/* Only the first tensor_count tensors are set or read, which keeps a small key cheap. */
struct primitive_key {
    key_settings settings;
    int64_t tensor_count;
    key_tensor tensors[MAX_KEY_TENSORS];
};

ASSERT_NO_PADDING(key_tensor, 2 * DNNB_MAX_RANK, 4);
ASSERT_NO_PADDING(key_settings, 1 + 5 * MAX_WINDOW_RANK, 6);

static inline void key_init(primitive_key *key, const key_settings *settings)
{
    key->settings = *settings;
    key->tensor_count = 0;
}

static inline void key_add(primitive_key *key, const key_tensor *tensor)
{
    key->tensors[key->tensor_count++] = *tensor;
}

static inline size_t key_bytes(const primitive_key *key)
{
    return offsetof(primitive_key, tensors) + (size_t)key->tensor_count * sizeof(key_tensor);
}

#endif
