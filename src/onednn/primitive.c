#include "onednn/primitive.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <oneapi/dnnl/dnnl_debug.h>

#include "onednn/stream.h"
#include "support/parallel.h"

enum { SCALE = KEY_TENSORS, SCRATCHPAD };

/* What lives only while a primitive is being built. */
typedef struct {
    dnnl_memory_desc_t tensors[SCALE + 1];
    dnnl_post_ops_t post_ops;
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t description;
} scaffold;

#define STEP(expression)                           \
    do {                                           \
        const dnnl_status_t result = (expression); \
        if (result != dnnl_success)                \
            return result;                         \
    } while (0)

static dnnl_status_t describe_tensor(const key_tensor *tensor, dnnl_memory_desc_t *out)
{
    dnnl_dims_t dims = {0}, strides = {0};
    dnnl_data_type_t type = dnnl_data_type_undef;
    memcpy(dims, tensor->dims, sizeof tensor->dims);
    memcpy(strides, tensor->strides, sizeof tensor->strides);
    dnnb_dtype_to_onednn((dnnb_dtype)tensor->type, &type);
    return dnnl_memory_desc_create_with_strides(out, tensor->rank, dims, type, strides);
}

static dnnl_alg_kind_t post_op_of(dnnb_activation activation)
{
    switch (activation) {
    case DNNB_ACTIVATION_TANH: return dnnl_eltwise_tanh;
    case DNNB_ACTIVATION_SIGMOID: return dnnl_eltwise_logistic;
    default: return dnnl_alg_kind_undef;
    }
}

static dnnl_status_t describe(const primitive_key *key, dnnl_engine_t engine, scaffold *parts)
{
    for (int i = 0; i < KEY_TENSORS; i++)
        if (key->tensors[i].argument)
            STEP(describe_tensor(&key->tensors[i], &parts->tensors[i]));

    /* oneDNN's own scratchpad is shared between threads, and its default precision comes from the environment. */
    STEP(dnnl_primitive_attr_create(&parts->attributes));
    STEP(dnnl_primitive_attr_set_scratchpad_mode(parts->attributes, dnnl_scratchpad_mode_user));
    STEP(dnnl_primitive_attr_set_fpmath_mode(parts->attributes, dnnl_fpmath_mode_strict));
    if (key->scaled) {
        STEP(describe_tensor(&(key_tensor){0, DNNB_F32, 1, {1}, {1}}, &parts->tensors[SCALE]));
        STEP(dnnl_primitive_attr_set_scales_mask(parts->attributes, DNNL_ARG_WEIGHTS, 0));
    }
    STEP(dnnl_post_ops_create(&parts->post_ops));
    if (key->activation != DNNB_ACTIVATION_NONE)
        STEP(dnnl_post_ops_append_eltwise(parts->post_ops, post_op_of((dnnb_activation)key->activation), 0, 0));
    if (key->sum != 0) /* a sum scaled by 0 would still read the output, and keep its NaNs */
        STEP(dnnl_post_ops_append_sum(parts->post_ops, key->sum, 0, dnnl_data_type_undef));
    STEP(dnnl_primitive_attr_set_post_ops(parts->attributes, parts->post_ops));
    return key->describe(&parts->description, engine, key, parts->tensors, parts->attributes);
}

static dnnl_status_t instantiate(const scaffold *parts, dnnl_engine_t engine, primitive *out)
{
    const char *name = NULL;
    STEP(dnnl_primitive_desc_query(parts->description, dnnl_query_impl_info_str, 0, (void *)&name));
    implementation *offered = &out->offered;
    (void)snprintf(offered->name, sizeof offered->name, "%s", name);
    offered->type = (dnnb_dtype)out->key.tensors[0].type;
    offered->threads = out->key.threads;

    for (int i = 0; i <= SCALE; i++)
        if (parts->tensors[i])
            STEP(dnnl_memory_create(&out->memories[i], parts->tensors[i], engine, DNNL_MEMORY_NONE));
    const_dnnl_memory_desc_t scratchpad = dnnl_primitive_desc_query_md(parts->description, dnnl_query_scratchpad_md, 0);
    offered->scratchpad_bytes = (int64_t)dnnl_memory_desc_get_size(scratchpad);
    if (offered->scratchpad_bytes > 0)
        STEP(dnnl_memory_create(&out->memories[SCRATCHPAD], scratchpad, engine, DNNL_MEMORY_NONE));
    return dnnl_primitive_create(&out->handle, parts->description);
}

/* A failure is cached too, as a primitive without a handle, so that it is paid for once. It need not be the key's
   fault: after one error in its code generator, oneDNN fails every later primitive on that thread. */
static void build(const primitive_key *key, dnnl_engine_t engine, primitive *out)
{
    scaffold parts = {0};
    *out = (primitive){.key = *key};
    const team_setting callers = dnnb_team_impose(key->threads);
    dnnl_status_t status = describe(key, engine, &parts);
    if (status == dnnl_success)
        status = instantiate(&parts, engine, out);
    dnnb_team_restore(callers);

    for (int i = 0; i <= SCALE; i++)
        dnnl_memory_desc_destroy(parts.tensors[i]);
    dnnl_post_ops_destroy(parts.post_ops);
    dnnl_primitive_attr_destroy(parts.attributes);
    dnnl_primitive_desc_destroy(parts.description);
    if (status != dnnl_success)
        dnnb_primitive_release(out);
}

/* A forked child leaves its parent's primitives alone, for fear of oneDNN's locks. */
void dnnb_primitive_release(primitive *which)
{
    if (dnnb_forked_from_threads())
        return;
    dnnl_primitive_destroy(which->handle);
    which->handle = NULL;
    for (int i = 0; i < PRIMITIVE_ARGUMENTS; i++) {
        dnnl_memory_destroy(which->memories[i]);
        which->memories[i] = NULL;
    }
}

/* exit destroys the tables that oneDNN made for each kind of primitive, and a handler that runs later would crash in
   them. Handlers run last to first, so one that is registered just after a kind's first use gives notice in time. */
static atomic_bool exiting;

static void notice_exit(void)
{
    exiting = true;
}

static void watch_for_exit(primitive_describer *kind)
{
    enum { MAX_KINDS = 16 };
    static primitive_describer *_Atomic watched[MAX_KINDS];
    for (int i = 0; i < MAX_KINDS && watched[i] != kind; i++) {
        primitive_describer *none = NULL;
        if (atomic_compare_exchange_strong(&watched[i], &none, kind)) {
            (void)atexit(notice_exit);
            return;
        }
    }
}

int dnnb_primitive_threads(const dnnb_stream *stream, int useful)
{
    return useful > 1 ? dnnb_team_size(stream->threads) : 1;
}

bool dnnb_onednn_is_callable(const dnnb_stream *stream)
{
    /* oneDNN's workers would compute in the caller's mode, with its rounding and its traps. */
    const bool has_usual_mode = float_mode_for_kernels(stream->callers_mode) == stream->callers_mode;
    /* A thread of the parent may have held one of oneDNN's locks at the fork, and nobody would ever release it. */
    return has_usual_mode && !dnnb_forked_from_threads() && !atomic_load_explicit(&exiting, memory_order_relaxed);
}

dnnb_status dnnb_primitive_get(dnnb_stream *stream, const primitive_key *key, primitive **out)
{
    primitive *found = dnnb_cache_find(&stream->cache, key);
    if (!found) {
        primitive made;
        TRY(dnnb_stream_connect(stream));
        build(key, stream->engine, &made);
        watch_for_exit(key->describe);
        TRY(dnnb_cache_insert(&stream->cache, &made, &found));
    }
    *out = found->handle ? found : NULL;
    return DNNB_OK;
}

dnnb_status dnnb_primitive_run(dnnb_stream *stream, primitive *which, void *const *data, float scale)
{
    void *scratchpad = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, which->offered.scratchpad_bytes, &scratchpad));

    dnnl_exec_arg_t arguments[PRIMITIVE_ARGUMENTS];
    int count = 0;
    for (int i = 0; i < PRIMITIVE_ARGUMENTS; i++) {
        if (!which->memories[i])
            continue;
        const int name = i == SCRATCHPAD ? DNNL_ARG_SCRATCHPAD
                         : i == SCALE    ? DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS
                                         : which->key.tensors[i].argument;
        void *pointer = i == SCRATCHPAD ? scratchpad : i == SCALE ? &scale : data[i];
        TRY_ONEDNN(dnnl_memory_set_data_handle(which->memories[i], pointer), "bind an argument");
        arguments[count++] = (dnnl_exec_arg_t){name, which->memories[i]};
    }
    const team_setting callers = dnnb_team_impose(which->key.threads);
    const dnnl_status_t status = dnnl_primitive_execute(which->handle, stream->onednn, count, arguments);
    dnnb_team_restore(callers);
    if (status != dnnl_success) {
        dnnb_primitive_release(which);
        return FAIL(DNNB_BACKEND_FAILED, "oneDNN cannot run %s: %s", which->offered.name, dnnl_status2str(status));
    }
    stream->own_kernel = NULL;
    memcpy(stream->onednn_kernel, which->offered.name, sizeof stream->onednn_kernel);
    return DNNB_OK;
}
