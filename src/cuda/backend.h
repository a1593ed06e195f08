/* What CUDA keeps for a stream, and what the files of this folder share. */
#ifndef DNNB_CUDA_BACKEND_H
#define DNNB_CUDA_BACKEND_H

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "runtime/stream.h"

/* What cudaMalloc gives, and what cuBLASLt asks of its workspace. */
enum { CUDA_ALIGNMENT = 256 };

/* There is one for each GPU, made with its first stream and shared by all its streams until the process ends. */
typedef struct {
    int multiprocessors;
    cublasLtHandle_t cublas;
} cuda_engine;

typedef struct {
    backend base;
    const cuda_engine *engine;
    cudaStream_t stream;
    bool owns_stream;
} cuda_backend;

static inline const cuda_backend *cuda_of(const dnnb_stream *stream)
{
    return (const cuda_backend *)stream->backend;
}

/* Gives a new stream a CUDA stream of its own. */
dnnb_status dnnb_cuda_open(dnnb_stream *stream);

/* Both describe a failure as "CUDA cannot <doing>: <why>". */
dnnb_status dnnb_cuda_status(cudaError_t error, const char *doing);
dnnb_status dnnb_cublas_status(cublasStatus_t status, const char *doing);

#define TRY_CUDA(expression, doing) TRY(dnnb_cuda_status(expression, doing))
#define TRY_CUBLAS(expression, doing) TRY(dnnb_cublas_status(expression, doing))

/* CUDA works on the calling thread's current GPU. The first makes that the stream's, and the second puts the caller's
   back and returns status. */
dnnb_status dnnb_cuda_enter(const dnnb_stream *stream, int *callers_gpu);
dnnb_status dnnb_cuda_leave(const dnnb_stream *stream, int callers_gpu, dnnb_status status);

/* Evaluates the expression, a status, between the two, and returns it from the function. */
#define RETURN_ON_GPU_OF(stream, expression)                     \
    do {                                                         \
        int callers_gpu = 0;                                     \
        TRY(dnnb_cuda_enter(stream, &callers_gpu));              \
        return dnnb_cuda_leave(stream, callers_gpu, expression); \
    } while (0)

#endif
