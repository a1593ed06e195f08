/* From a key to oneDNN's objects, and their release. */
#include <stdio.h>
#include <string.h>

#include "onednn/primitive.h"
#include "runtime/team.h"
#include "support/arithmetic.h"
#include "support/memory.h"

/* What lives only while a primitive is being built. */
typedef struct {
    dnnl_engine_t engine;
    dnnl_memory_desc_t callers[MAX_KEY_TENSORS];
    dnnl_memory_desc_t requested[MAX_KEY_TENSORS]; /* the caller's again, or a request that oneDNN choose */
    dnnl_memory_desc_t scale;
    dnnl_post_ops_t post_ops;
    dnnl_primitive_attr_t attributes, reorder_attributes;
    dnnl_primitive_desc_t description;
} builder;

#define STEP(expression)                           \
    do {                                           \
        const dnnl_status_t result = (expression); \
        if (result != dnnl_success)                \
            return result;                         \
    } while (0)

static dnnl_status_t describe_tensor(const key_tensor *tensor, bool onednn_chooses, dnnl_memory_desc_t *out)
{
    dnnl_data_type_t type = dnnl_data_type_undef;
    dnnb_dtype_to_onednn((dnnb_dtype)tensor->type, &type);
    if (onednn_chooses)
        return dnnl_memory_desc_create_with_tag(out, tensor->rank, tensor->dims, type, dnnl_format_tag_any);
    return dnnl_memory_desc_create_with_strides(out, tensor->rank, tensor->dims, type, tensor->strides);
}

/* oneDNN's own scratchpad is shared between threads, and its default precision comes from the environment. */
static dnnl_status_t create_attributes(dnnl_primitive_attr_t *out)
{
    STEP(dnnl_primitive_attr_create(out));
    STEP(dnnl_primitive_attr_set_scratchpad_mode(*out, dnnl_scratchpad_mode_user));
    return dnnl_primitive_attr_set_fpmath_mode(*out, dnnl_fpmath_mode_strict);
}

static dnnl_status_t describe(const primitive_key *key, builder *parts)
{
    const key_settings *settings = &key->settings;
    for (int i = 0; i < key->tensor_count; i++) {
        const key_tensor *tensor = &key->tensors[i];
        STEP(describe_tensor(tensor, false, &parts->callers[i]));
        STEP(describe_tensor(tensor, tensor->layout != LAYOUT_CALLERS, &parts->requested[i]));
    }
    STEP(create_attributes(&parts->attributes));
    if (settings->scaled) {
        const key_tensor scalar = {.type = DNNB_F32, .rank = 1, .dims = {1}, .strides = {1}};
        STEP(describe_tensor(&scalar, false, &parts->scale));
        STEP(dnnl_primitive_attr_set_scales_mask(parts->attributes, DNNL_ARG_WEIGHTS, 0));
    }
    STEP(dnnl_post_ops_create(&parts->post_ops));
    if (settings->activation == DNNB_ACTIVATION_TANH)
        STEP(dnnl_post_ops_append_eltwise(parts->post_ops, dnnl_eltwise_tanh, 0, 0));
    if (settings->sum != 0) /* a sum scaled by 0 would still read the output, and keep its NaNs */
        STEP(dnnl_post_ops_append_sum(parts->post_ops, settings->sum, 0, dnnl_data_type_undef));
    STEP(dnnl_primitive_attr_set_post_ops(parts->attributes, parts->post_ops));
    return settings->describe(&parts->description, parts->engine, key, parts->requested, parts->attributes);
}

/* A primitive's executables run one after another, so they share the largest scratchpad. */
static dnnl_status_t instantiate(const builder *parts, const_dnnl_primitive_desc_t description, primitive *owner,
                                 executable *out)
{
    const_dnnl_memory_desc_t scratchpad = dnnl_primitive_desc_query_md(description, dnnl_query_scratchpad_md, 0);
    const int64_t bytes = (int64_t)dnnl_memory_desc_get_size(scratchpad);
    owner->offered.scratchpad_bytes = max(owner->offered.scratchpad_bytes, bytes);
    if (bytes > 0)
        STEP(dnnl_memory_create(&out->scratchpad, scratchpad, parts->engine, DNNL_MEMORY_NONE));
    return dnnl_primitive_create(&out->handle, description);
}

static dnnl_status_t build_reorder(builder *parts, const_dnnl_memory_desc_t from, const_dnnl_memory_desc_t to,
                                   primitive *owner, executable *out)
{
    if (!parts->reorder_attributes)
        STEP(create_attributes(&parts->reorder_attributes));
    dnnl_primitive_desc_t description = NULL;
    STEP(dnnl_reorder_primitive_desc_create(&description, from, parts->engine, to, parts->engine,
                                            parts->reorder_attributes));
    const dnnl_status_t status = instantiate(parts, description, owner, out);
    dnnl_primitive_desc_destroy(description);
    return status;
}

static dnnl_status_t build_binding(builder *parts, int index, primitive *owner)
{
    const key_tensor *tensor = &owner->key.tensors[index];
    binding *out = &owner->bindings[index];
    const_dnnl_memory_desc_t callers = parts->callers[index];
    STEP(dnnl_memory_create(&out->callers, callers, parts->engine, DNNL_MEMORY_NONE));
    if (tensor->layout == LAYOUT_CALLERS)
        return dnnl_success;
    const_dnnl_memory_desc_t chosen =
        dnnl_primitive_desc_query_md(parts->description, dnnl_query_exec_arg_md, tensor->argument);
    if (dnnl_memory_desc_equal(chosen, callers))
        return dnnl_success;

    STEP(dnnl_memory_create(&out->reordered, chosen, parts->engine, DNNL_MEMORY_NONE));
    out->offset = owner->reordered_bytes;
    owner->reordered_bytes += round_up((int64_t)dnnl_memory_desc_get_size(chosen), CACHE_LINE);
    const bool is_output = tensor->layout == LAYOUT_CHOSEN_FOR_OUTPUT;
    if (!is_output || owner->key.settings.sum != 0)
        STEP(build_reorder(parts, callers, chosen, owner, &out->reorder_in));
    return is_output ? build_reorder(parts, chosen, callers, owner, &out->reorder_out) : dnnl_success;
}

static dnnl_status_t build(builder *parts, primitive *out)
{
    STEP(describe(&out->key, parts));
    const char *name = NULL;
    STEP(dnnl_primitive_desc_query(parts->description, dnnl_query_impl_info_str, 0, (void *)&name));
    (void)snprintf(out->offered.name, sizeof out->offered.name, "%s", name);
    out->offered.type = (dnnb_dtype)out->key.tensors[0].type;
    out->offered.threads = out->key.settings.threads;

    for (int i = 0; i < out->key.tensor_count; i++)
        STEP(build_binding(parts, i, out));
    if (parts->scale)
        STEP(dnnl_memory_create(&out->scale, parts->scale, parts->engine, DNNL_MEMORY_NONE));
    return instantiate(parts, parts->description, out, &out->operation);
}

dnnl_status_t dnnb_primitive_build(primitive *out, dnnl_engine_t engine)
{
    builder parts = {.engine = engine};
    const dnnl_status_t status = build(&parts, out);
    for (int i = 0; i < MAX_KEY_TENSORS; i++) {
        dnnl_memory_desc_destroy(parts.callers[i]);
        dnnl_memory_desc_destroy(parts.requested[i]);
    }
    dnnl_memory_desc_destroy(parts.scale);
    dnnl_post_ops_destroy(parts.post_ops);
    dnnl_primitive_attr_destroy(parts.attributes);
    dnnl_primitive_attr_destroy(parts.reorder_attributes);
    dnnl_primitive_desc_destroy(parts.description);
    return status;
}

static void release_executable(executable which)
{
    dnnl_primitive_destroy(which.handle);
    dnnl_memory_destroy(which.scratchpad);
}

/* A forked child leaves its parent's objects alone, for fear of oneDNN's locks. */
void dnnb_primitive_release(primitive *which)
{
    if (dnnb_forked_from_threads())
        return;
    release_executable(which->operation);
    for (int i = 0; i < which->key.tensor_count; i++) {
        const binding *each = &which->bindings[i];
        release_executable(each->reorder_in);
        release_executable(each->reorder_out);
        dnnl_memory_destroy(each->callers);
        dnnl_memory_destroy(each->reordered);
    }
    dnnl_memory_destroy(which->scale);
    which->operation = (executable){0};
    memset(which->bindings, 0, sizeof which->bindings);
    which->scale = NULL;
}
