/* What a GPU stream refuses. Each refusal leaves it usable. */
#include <dnnb/cuda.h>
#include <dnnb/onednn.h>

#include "gpu.h"

/* Some tests' run functions read an input themselves, so these tensors stay on the host. */
static dnnb_status run_unmirrored(const test_call *call, dnnb_stream *stream)
{
    dnnb_input inputs[MAX_CALL_INPUTS] = {0};
    dnnb_output outputs[MAX_CALL_OUTPUTS] = {0};
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        if (call->inputs[i])
            inputs[i] = dnnb_in(call->inputs[i]->desc, call->inputs[i]->data);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        if (call->outputs[i])
            outputs[i] = dnnb_out(call->outputs[i]->desc, call->outputs[i]->data);
    return call->run(stream, call->options, inputs, outputs);
}

DeviceTest(refusals, every_other_operation_is_unsupported)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(gpu_has(op) ? 0 : 1); trial_next(&t);) {
            const test_call call = call_draw(op, SMALL_CALL);
            CHECK_REFUSED(run_unmirrored(&call, t.stream), DNNB_UNSUPPORTED, "dnnb_", "stream is on GPU",
                          "a CPU stream");
        }
    const tensor *x = noise("x", DNNB_F32, SHAPE(1), PACKED), *y = tensor_clone(x);
    CHECK_REFUSED(dnnb_gemv(stream_new(DNNB_ROUTE_AUTO, 1), DNNB_ROW_MAJOR, DNNB_NO_TRANS, 1, 1, 1, input_of(x).data,
                            DNNB_F32, 1, input_of(x).data, DNNB_F32, 1, 0, output_of(y).data, DNNB_F32, 1),
                  DNNB_UNSUPPORTED, "dnnb_gemv: ", "a CPU stream");
}

DeviceTest(refusals, integers_are_unsupported)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    const tensor *x = noise("x", DNNB_F32, SHAPE(2, 2), PACKED), *y = tensor_clone(x);
    for (int i = FLOAT_TYPE_COUNT; i < TYPE_COUNT; i++) {
        const tensor *whole = tensor_new("whole", all_types[i], x->shape, PACKED);
        const char *name = dnnb_dtype_name(whole->type);
        CHECK_REFUSED(dnnb_matmul_forward(stream, NULL, input_of(x), input_of(whole), output_of(y)), DNNB_UNSUPPORTED,
                      "b is ", name, "on a GPU");
        CHECK_REFUSED(dnnb_softmax_forward(stream, NULL, input_of(x), output_of(whole)), DNNB_UNSUPPORTED, "y is ",
                      name);
    }
}

/* Runs the call with one of its tensors at the host's address. They are numbered inputs first. */
static dnnb_status run_with_host_pointer(const test_call *call, dnnb_stream *stream, int number)
{
    dnnb_input inputs[MAX_CALL_INPUTS];
    dnnb_output outputs[MAX_CALL_OUTPUTS];
    for (int i = 0; i < MAX_CALL_INPUTS; i++)
        inputs[i] = input_of(call->inputs[i]);
    for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
        outputs[i] = output_of(call->outputs[i]);
    if (number < MAX_CALL_INPUTS)
        inputs[number].data = call->inputs[number]->data;
    else
        outputs[number - MAX_CALL_INPUTS].data = call->outputs[number - MAX_CALL_INPUTS]->data;
    return call->run(stream, call->options, inputs, outputs);
}

static tensor *square(const char *name)
{
    return noise(name, DNNB_F32, SHAPE(5, 5), PACKED);
}

DeviceTest(refusals, a_host_pointer_is_an_error_in_every_place)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    const dnnb_matmul_options matmul = DNNB_MATMUL_OPTIONS_INIT;
    const dnnb_softmax_options softmax = DNNB_SOFTMAX_OPTIONS_INIT;
    const test_call calls[] = {
        matmul_forward_call(matmul, square("a"), square("b"), square("c")),
        matmul_backward_call(matmul, square("a"), square("b"), square("dc"), square("da"), square("db")),
        softmax_forward_call(softmax, square("x"), square("y")),
        softmax_backward_call(softmax, square("y"), square("dy"), square("dx"))};
    for (const test_call *call = calls; call < calls + COUNT(calls); call++) {
        for (int i = 0; i < MAX_CALL_INPUTS + MAX_CALL_OUTPUTS; i++) {
            const tensor *t = i < MAX_CALL_INPUTS ? call->inputs[i] : call->outputs[i - MAX_CALL_INPUTS];
            if (t)
                CHECK_REFUSED(run_with_host_pointer(call, stream, i), DNNB_BAD_ARGUMENT, t->name, "host pointer");
        }
        check_call(call, stream);
    }
    const float on_stack[1] = {1};
    const tensor *c = square("c");
    CHECK_REFUSED(dnnb_gemm(stream, DNNB_ROW_MAJOR, DNNB_NO_TRANS, DNNB_NO_TRANS, 1, 1, 1, 1, on_stack, DNNB_F32, 1,
                            on_stack, DNNB_F32, 1, 0, output_of(c).data, DNNB_F32, 1),
                  DNNB_BAD_ARGUMENT, "dnnb_gemm: a is at ", "host pointer");
}

DeviceTest(refusals, copies_and_frees_know_the_two_sides_apart)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    const tensor *x = square("x");
    void *host = x->data, *device = output_of(square("y")).data;
    CHECK_REFUSED(dnnb_memory_copy_to_device(stream, host, device, 4), DNNB_BAD_ARGUMENT, "to is at", "host pointer");
    CHECK_REFUSED(dnnb_memory_copy_to_host(stream, device, host, 4), DNNB_BAD_ARGUMENT, "to is at", "on GPU");
    CHECK_REFUSED(dnnb_memory_copy_to_host(stream, host, &stream, 4), DNNB_BAD_ARGUMENT, "from is at", "host pointer");
    CHECK_REFUSED(dnnb_memory_free(stream, host), DNNB_BAD_ARGUMENT, "dnnb_memory_free: ", "host pointer");
}

DeviceTest(refusals, a_stream_has_only_its_own_devices_handles)
{
    dnnl_engine_t engine = NULL;
    dnnl_stream_t onednn_stream = NULL;
    struct CUstream_st *cuda_stream = NULL;
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    CHECK_REFUSED(dnnb_stream_get_onednn_engine(stream, &engine), DNNB_UNSUPPORTED, "a CPU stream");
    CHECK_REFUSED(dnnb_stream_get_onednn_stream(stream, &onednn_stream), DNNB_UNSUPPORTED, "a CPU stream");
    CHECK_REFUSED(dnnb_stream_get_cuda_stream(stream, NULL), DNNB_BAD_ARGUMENT, "out is NULL");
    CHECK_REFUSED(dnnb_stream_get_cuda_stream(NULL, &cuda_stream), DNNB_UNSUPPORTED, "on the CPU");
}
