/* All that a build without DNNB_CUDA has of this folder. It finds no GPU, so no stream is ever on one. */
#include <dnnb/cuda.h>

#include "cuda/operations.h"

static const char reason[] = "this build has no GPU back end; CMake's option DNNB_CUDA adds it";

static int count_none(const char **why_none)
{
    *why_none = reason;
    return 0;
}

const device_driver dnnb_gpu_driver = {.name = "GPU", .count = count_none};

dnnb_status dnnb_cuda_product(dnnb_stream *stream, const cuda_product *problem)
{
    (void)stream, (void)problem;
    return FAIL(DNNB_NO_DEVICE, "%s", reason);
}

dnnb_status dnnb_cuda_softmax(dnnb_stream *stream, const cuda_softmax *problem)
{
    (void)stream, (void)problem;
    return FAIL(DNNB_NO_DEVICE, "%s", reason);
}

dnnb_status dnnb_stream_from_cuda(dnnb_stream **out, int index, struct CUstream_st *cuda_stream)
{
    (void)cuda_stream;
    return dnnb_name_failure(__func__, dnnb_stream_new(out, (device){DNNB_GPU, index}));
}

dnnb_status dnnb_stream_get_cuda_stream(dnnb_stream *stream, struct CUstream_st **out)
{
    (void)stream, (void)out;
    return dnnb_set_last_error(DNNB_UNSUPPORTED, __func__, reason);
}
