/* NVIDIA's GPUs as the runtime sees them: how many there are, and their memory. */
#include "cuda/backend.h"

static const char *isa(void)
{
    return "cuda";
}

static int count(const char **why_none)
{
    int gpus = 0;
    const cudaError_t error = cudaGetDeviceCount(&gpus);
    if (error == cudaSuccess)
        return gpus;
    (void)cudaGetLastError();
    *why_none = cudaGetErrorString(error);
    return 0;
}

static dnnb_status synchronize(dnnb_stream *stream)
{
    RETURN_ON_GPU_OF(stream,
                     dnnb_cuda_status(cudaStreamSynchronize(cuda_of(stream)->stream), "finish the stream's calls"));
}

static dnnb_status allocate_on_current_gpu(int index, size_t bytes, const char *purpose, void **out)
{
    void *memory = NULL;
    const dnnb_status status = dnnb_cuda_status(cudaMalloc(&memory, bytes), "allocate");
    if (status == DNNB_NO_MEMORY)
        return FAIL(status, "cannot allocate %zu bytes on GPU %d for %s", bytes, index, purpose);
    if (status == DNNB_OK)
        *out = memory;
    return status;
}

static dnnb_status allocate(dnnb_stream *stream, size_t bytes, const char *purpose, void **out)
{
    RETURN_ON_GPU_OF(stream, allocate_on_current_gpu(stream->device.index, bytes, purpose, out));
}

static dnnb_status release(dnnb_stream *stream, void *memory)
{
    RETURN_ON_GPU_OF(stream, dnnb_cuda_status(cudaFree(memory), "free the memory"));
}

static dnnb_status copy(dnnb_stream *stream, void *to, const void *from, size_t bytes)
{
    RETURN_ON_GPU_OF(
        stream, dnnb_cuda_status(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda_of(stream)->stream), "copy"));
}

/* Pinned host memory is refused too. A kernel could reach it, but at a small fraction of its speed. */
static dnnb_status check_device_address(const dnnb_stream *stream, const char *name, const void *address)
{
    const int index = stream->device.index;
    struct cudaPointerAttributes found;
    TRY_CUDA(cudaPointerGetAttributes(&found, address), "tell where an address is");
    if (found.type == cudaMemoryTypeManaged || (found.type == cudaMemoryTypeDevice && found.device == index))
        return DNNB_OK;
    if (found.type == cudaMemoryTypeDevice)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is at %p on GPU %d, but the stream is on GPU %d", name, address,
                    found.device, index);
    return FAIL(DNNB_BAD_ARGUMENT, "%s is at %p, which is a host pointer, but the stream is on GPU %d", name, address,
                index);
}

static dnnb_status check_host_address(const char *name, const void *address)
{
    struct cudaPointerAttributes found;
    TRY_CUDA(cudaPointerGetAttributes(&found, address), "tell where an address is");
    if (found.type == cudaMemoryTypeDevice)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is at %p on GPU %d, but must be a host pointer", name, address,
                    found.device);
    return DNNB_OK;
}

const device_driver dnnb_gpu_driver = {.name = "GPU",
                                       .isa = isa,
                                       .alignment = CUDA_ALIGNMENT,
                                       .count = count,
                                       .open = dnnb_cuda_open,
                                       .synchronize = synchronize,
                                       .allocate = allocate,
                                       .free = release,
                                       .copy = copy,
                                       .check_device_address = check_device_address,
                                       .check_host_address = check_host_address};
