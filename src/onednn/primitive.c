/* Finding a primitive, and running it. */
#include "onednn/primitive.h"

#include <omp.h>
#include <string.h>

#include <oneapi/dnnl/dnnl_debug.h>

#include "onednn/backend.h"
#include "runtime/team.h"

_Static_assert((int)IMPLEMENTATION_NAME_BYTES == (int)BACKEND_KERNEL_BYTES, "a name is copied whole");

/* oneDNN plans for OpenMP's setting, and assumes that it gets that many threads. */
typedef struct {
    int threads, dynamic;
} openmp_setting;

/* Returns the setting that it replaces. */
static openmp_setting impose(openmp_setting wanted)
{
    const openmp_setting before = {omp_get_max_threads(), omp_get_dynamic()};
    omp_set_num_threads(wanted.threads);
    omp_set_dynamic(wanted.dynamic);
    return before;
}

int dnnb_primitive_threads(const dnnb_stream *stream, int useful)
{
    return useful > 1 ? dnnb_whole_team(stream) : 1;
}

/* A failure stays in the cache, as a primitive without a handle, so that it is paid for once. It need not be the key's
   fault: after one error in its code generator, oneDNN fails every new primitive on that thread. */
static void build(const dnnb_stream *stream, dnnl_engine_t engine, primitive *out)
{
    const openmp_setting callers = impose((openmp_setting){.threads = out->key.settings.threads});
    const dnnl_status_t status = dnnb_primitive_build(out, engine);
    impose(callers);
    dnnb_onednn_watch_for_exit((void (*)(void))out->key.settings.describe);
    if (status == dnnl_success)
        return;
    dnnb_primitive_release(out);
    if (status != dnnl_unimplemented && status != dnnl_invalid_arguments)
        dnnb_log_line(stream, DNNB_LOG_WARNING, "%s: oneDNN cannot build a primitive: %s", stream->function,
                      dnnl_status2str(status));
}

/* Most keys differ in their tensors' sizes or strides, so the rest is left to the comparison. */
static cache_key as_cache_key(const primitive_key *key)
{
    uint64_t hash = 0;
    for (const key_tensor *tensor = key->tensors; tensor < key->tensors + key->tensor_count; tensor++)
        for (int axis = 0; axis < tensor->rank; axis++)
            hash = hash_with(hash_with(hash, tensor->dims[axis]), tensor->strides[axis]);
    return (cache_key){key, key_bytes(key), hash};
}

static void release_cached(void *value)
{
    dnnb_primitive_release(value);
}

dnnb_status dnnb_primitive_get(dnnb_stream *stream, const primitive_key *key, primitive **out)
{
    onednn_backend *state = NULL;
    *out = NULL;
    const dnnb_status attached = dnnb_onednn_attach(stream, &state);
    if (attached != DNNB_OK) /* without an engine or a stream, oneDNN can build nothing */
        return attached == DNNB_BACKEND_FAILED ? DNNB_OK : attached;
    const cache_key wanted = as_cache_key(key);
    primitive *found = dnnb_cache_find(&stream->cache, wanted);
    if (!found) {
        found = dnnb_cache_add(&stream->cache, wanted, sizeof *found, release_cached);
        if (!found)
            return DNNB_NO_MEMORY;
        build(stream, state->engine, found);
    }
    *out = found->operation.handle ? found : NULL;
    return DNNB_OK;
}

/* One run of a primitive. After a failure, the steps that are left do nothing. */
typedef struct {
    dnnl_stream_t stream;
    void *scratchpad;
    dnnl_status_t status;
} run_state;

static void point_at(run_state *run, dnnl_memory_t memory, void *data)
{
    if (memory && run->status == dnnl_success)
        run->status = dnnl_memory_set_data_handle(memory, data);
}

/* arguments has room for one more. */
static void execute(run_state *run, executable which, int count, dnnl_exec_arg_t *arguments)
{
    point_at(run, which.scratchpad, run->scratchpad);
    if (which.scratchpad)
        arguments[count++] = (dnnl_exec_arg_t){DNNL_ARG_SCRATCHPAD, which.scratchpad};
    if (run->status == dnnl_success)
        run->status = dnnl_primitive_execute(which.handle, run->stream, count, arguments);
}

static void reorder(run_state *run, executable which, dnnl_memory_t from, dnnl_memory_t to)
{
    if (which.handle)
        execute(run, which, 2, (dnnl_exec_arg_t[3]){{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

static void run_steps(run_state *run, const primitive *which, void *const *data, float *scale, char *workspace)
{
    dnnl_exec_arg_t arguments[MAX_KEY_TENSORS + 2]; /* with the scale and the scratchpad */
    const int tensors = (int)which->key.tensor_count;
    for (int i = 0; i < tensors; i++) {
        const binding *each = &which->bindings[i];
        arguments[i] = (dnnl_exec_arg_t){which->key.tensors[i].argument, each->callers};
        point_at(run, each->callers, data[i]);
        if (each->reordered) {
            arguments[i].memory = each->reordered;
            point_at(run, each->reordered, workspace + each->offset);
            reorder(run, each->reorder_in, each->callers, each->reordered);
        }
    }
    point_at(run, which->scale, scale);
    arguments[tensors] = (dnnl_exec_arg_t){DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, which->scale};
    execute(run, which->operation, which->scale ? tensors + 1 : tensors, arguments);
    for (const binding *each = which->bindings; each < which->bindings + tensors; each++)
        reorder(run, each->reorder_out, each->reordered, each->callers);
}

dnnb_status dnnb_primitive_run(dnnb_stream *stream, primitive *which, void *const *data, float scale, bool *ran)
{
    void *workspace = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_KERNEL, which->reordered_bytes + which->offered.scratchpad_bytes, &workspace));
    run_state run = {.stream = ((const onednn_backend *)stream->backend)->stream,
                     .scratchpad = workspace ? (char *)workspace + which->reordered_bytes : NULL,
                     .status = dnnl_success};
    dnnb_lend_float_mode(stream, which->key.settings.threads);
    const openmp_setting callers = impose((openmp_setting){.threads = which->key.settings.threads});
    run_steps(&run, which, data, &scale, workspace);
    impose(callers);
    *ran = run.status == dnnl_success;
    if (!*ran) {
        dnnb_primitive_release(which);
        dnnb_log_line(stream, DNNB_LOG_WARNING, "%s: oneDNN cannot run %s: %s", stream->function, which->offered.name,
                      dnnl_status2str(run.status));
        return DNNB_OK;
    }
    stream->own_kernel = NULL;
    memcpy(stream->backend_kernel, which->offered.name, sizeof stream->backend_kernel);
    return DNNB_OK;
}
