/* What the tests of this folder share. They make sense only under DNNB_TEST_DEVICE=gpu. */
#ifndef TESTS_GPU_H
#define TESTS_GPU_H

#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"

static inline bool gpu_has(const operation *op)
{
    const char *const names[] = {"dnnb_matmul_forward",   "dnnb_matmul_backward",    "dnnb_softmax_forward",
                                 "dnnb_softmax_backward", "dnnb_logsoftmax_forward", "dnnb_logsoftmax_backward"};
    for (int i = 0; i < COUNT(names); i++)
        if (strcmp(op->name, names[i]) == 0)
            return true;
    return false;
}

static inline tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), -1, 1);
}

static inline test_call plain_product(tensor *a, tensor *b, tensor *c)
{
    return matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, b, c);
}

static inline void check_ran(dnnb_stream *stream, const char *kernel)
{
    CHECK_THAT(strcmp(dnnb_stream_last_kernel(stream), kernel) == 0, "%s ran, not %s", dnnb_stream_last_kernel(stream),
               kernel);
}

static inline void check_call_runs(test_call call, dnnb_stream *stream, const char *kernel)
{
    check_call(&call, stream);
    check_ran(stream, kernel);
}

#endif
