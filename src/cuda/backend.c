/* Engines, and the CUDA stream behind each GPU stream. */
#include "cuda/backend.h"

#include <pthread.h>

#include <dnnb/cuda.h>

#include "support/memory.h"

dnnb_status dnnb_cuda_status(cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return DNNB_OK;
    (void)cudaGetLastError(); /* or the caller's next check of its own kernels would find it */
    return FAIL(error == cudaErrorMemoryAllocation ? DNNB_NO_MEMORY : DNNB_BACKEND_FAILED, "CUDA cannot %s: %s", doing,
                cudaGetErrorString(error));
}

dnnb_status dnnb_cublas_status(cublasStatus_t status, const char *doing)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return DNNB_OK;
    return FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? DNNB_NO_MEMORY : DNNB_BACKEND_FAILED, "cuBLAS cannot %s: %s",
                doing, cublasLtGetStatusString(status));
}

/* A new thread has GPU 0 but no context until it sets a GPU, and some of cuBLAS's kernels need one to be there. */
dnnb_status dnnb_cuda_enter(const dnnb_stream *stream, int *callers_gpu)
{
    static _Thread_local bool has_context;
    TRY_CUDA(cudaGetDevice(callers_gpu), "tell the current GPU");
    if (*callers_gpu != stream->device.index || !has_context)
        TRY_CUDA(cudaSetDevice(stream->device.index), "switch to the stream's GPU");
    has_context = true;
    return DNNB_OK;
}

dnnb_status dnnb_cuda_leave(const dnnb_stream *stream, int callers_gpu, dnnb_status status)
{
    if (callers_gpu != stream->device.index)
        TRY_CUDA(cudaSetDevice(callers_gpu), "switch back to the caller's GPU");
    return status;
}

typedef struct listed_engine {
    cuda_engine engine;
    int index;
    struct listed_engine *next;
} listed_engine;

static dnnb_status start_engine(int index, cuda_engine *out)
{
    TRY_CUDA(cudaDeviceGetAttribute(&out->multiprocessors, cudaDevAttrMultiProcessorCount, index), "describe the GPU");
    TRY_CUBLAS(cublasLtCreate(&out->cublas), "start");
    return DNNB_OK;
}

static dnnb_status find_or_add_engine(listed_engine **list, int index, const cuda_engine **out)
{
    while (*list && (*list)->index != index)
        list = &(*list)->next;
    if (!*list) {
        listed_engine *made = dnnb_allocate(sizeof *made, "a GPU's engine");
        if (!made)
            return DNNB_NO_MEMORY;
        *made = (listed_engine){.index = index};
        const dnnb_status status = start_engine(index, &made->engine);
        if (status != DNNB_OK) {
            free(made);
            return status;
        }
        *list = made;
    }
    *out = &(*list)->engine;
    return DNNB_OK;
}

static dnnb_status engine_of(int index, const cuda_engine **out)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static listed_engine *engines;
    pthread_mutex_lock(&lock);
    const dnnb_status status = find_or_add_engine(&engines, index, out);
    pthread_mutex_unlock(&lock);
    return status;
}

static dnnb_status destroy_cuda_stream(dnnb_stream *stream)
{
    RETURN_ON_GPU_OF(stream, dnnb_cuda_status(cudaStreamDestroy(cuda_of(stream)->stream), "destroy a stream"));
}

/* Nobody is left to tell of a failure. */
static void detach(dnnb_stream *stream)
{
    if (cuda_of(stream)->owns_stream)
        (void)destroy_cuda_stream(stream);
    free(stream->backend);
    stream->backend = NULL;
}

static dnnb_status check_is_of_gpu(cudaStream_t cuda_stream, int index)
{
    int found = 0;
    TRY_CUDA(cudaStreamGetDevice(cuda_stream, &found), "tell the GPU of cuda_stream");
    if (found != index)
        return FAIL(DNNB_BAD_ARGUMENT, "cuda_stream is on GPU %d, but index is %d", found, index);
    return DNNB_OK;
}

/* With owns_stream, it makes the CUDA stream. */
static dnnb_status attach_on_current_gpu(dnnb_stream *stream, cudaStream_t cuda_stream, bool owns_stream)
{
    if (!owns_stream)
        TRY(check_is_of_gpu(cuda_stream, stream->device.index));
    const cuda_engine *engine = NULL;
    TRY(engine_of(stream->device.index, &engine));
    cuda_backend *state = dnnb_allocate(sizeof *state, "a stream's back end");
    if (!state)
        return DNNB_NO_MEMORY;
    *state = (cuda_backend){.base = {.name = "cublas", .detach = detach},
                            .engine = engine,
                            .stream = cuda_stream,
                            .owns_stream = owns_stream};
    const cudaError_t error = owns_stream ? cudaStreamCreate(&state->stream) : cudaSuccess;
    if (error == cudaSuccess)
        stream->backend = &state->base;
    else
        free(state);
    return dnnb_cuda_status(error, "create a stream");
}

static dnnb_status attach(dnnb_stream *stream, cudaStream_t cuda_stream, bool owns_stream)
{
    RETURN_ON_GPU_OF(stream, attach_on_current_gpu(stream, cuda_stream, owns_stream));
}

dnnb_status dnnb_cuda_open(dnnb_stream *stream)
{
    return attach(stream, NULL, true);
}

static dnnb_status from_cuda(dnnb_stream **out, int index, cudaStream_t cuda_stream)
{
    TRY(dnnb_stream_new(out, (device){DNNB_GPU, index}));
    return dnnb_stream_keep_if_ready(out, attach(*out, cuda_stream, false));
}

dnnb_status dnnb_stream_from_cuda(dnnb_stream **out, int index, struct CUstream_st *cuda_stream)
{
    return dnnb_name_failure(__func__, from_cuda(out, index, cuda_stream));
}

static dnnb_status get_cuda_stream(dnnb_stream *stream, cudaStream_t *out)
{
    REQUIRE_POINTER(out);
    TRY(dnnb_stream_resolve(&stream));
    if (!is_on_gpu(stream))
        return FAIL(DNNB_UNSUPPORTED, "stream is on the CPU, so it has no CUDA stream");
    *out = cuda_of(stream)->stream;
    return DNNB_OK;
}

dnnb_status dnnb_stream_get_cuda_stream(dnnb_stream *stream, struct CUstream_st **out)
{
    return dnnb_name_failure(__func__, get_cuda_stream(stream, out));
}
