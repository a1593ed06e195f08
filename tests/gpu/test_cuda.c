/* dnnb in a program that calls CUDA itself. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <cuda_runtime_api.h>
#include <dnnb/cuda.h>

#include "gpu.h"

#define CHECK_CUDA(call) CHECK_EQ(call, cudaSuccess)

/* One call of each kind that is queued in a way of its own: cuBLAS's, staged, dnnb's, and a softmax in slices. */
enum { CALLS = 4 };

typedef struct {
    test_call call;
    dnnb_input inputs[2];
    dnnb_output output;
} queued_call;

static test_call product_of(dnnb_dtype b_type, int64_t side)
{
    const tensor_shape shape = SHAPE(side, side);
    return plain_product(noise("a", DNNB_BF16, shape, 0), noise("b", b_type, shape, 0), noise("c", DNNB_F32, shape, 0));
}

/* A first run makes the plans and the workspace, and loads the kernels. The tensors are then lent again, with their
   outputs as they were, so that queueing the calls copies nothing. */
static const queued_call *warm_calls(dnnb_stream *stream)
{
    const tensor_shape row = SHAPE(1, 200000);
    const test_call calls[CALLS] = {product_of(DNNB_BF16, 192), product_of(DNNB_F32, 192), product_of(DNNB_BF16, 8),
                                    softmax_forward_call((dnnb_softmax_options)DNNB_SOFTMAX_OPTIONS_INIT,
                                                         noise("x", DNNB_F32, row, 0), noise("y", DNNB_F32, row, 0))};
    queued_call *warm = SCRATCH(queued_call, CALLS);
    for (int i = 0; i < CALLS; i++) {
        CHECK_OK(call_run(&calls[i], stream));
        CHECK_OK(dnnb_stream_synchronize(stream));
        tensor_restore(calls[i].outputs[0]);
        warm[i] = (queued_call){
            calls[i], {input_of(calls[i].inputs[0]), input_of(calls[i].inputs[1])}, output_of(calls[i].outputs[0])};
    }
    return warm;
}

static void queue_calls(const queued_call *calls, dnnb_stream *stream)
{
    for (const queued_call *each = calls; each < calls + CALLS; each++)
        CHECK_OK(each->call.run(stream, each->call.options, each->inputs, &each->output));
}

static void check_results(const queued_call *calls)
{
    for (int i = 0; i < CALLS; i++)
        check_outputs(&calls[i].call);
}

/* The calls' outputs are as they were before any run. */
static void check_nothing_ran(const queued_call *calls)
{
    for (const queued_call *each = calls; each < calls + CALLS; each++) {
        float first = 0;
        CHECK_CUDA(cudaMemcpy(&first, each->output.data, sizeof first, cudaMemcpyDeviceToHost));
        CHECK(first == *(const float *)each->call.outputs[0]->data);
    }
}

/* It does not wait for the default stream, nor that for it. */
static cudaStream_t callers_stream(dnnb_stream **around)
{
    cudaStream_t stream = NULL, told = NULL;
    CHECK_CUDA(cudaSetDevice(device_index()));
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK_OK(dnnb_stream_from_cuda(around, device_index(), stream));
    CHECK_OK(dnnb_stream_get_cuda_stream(*around, &told));
    CHECK(told == stream);
    return stream;
}

static void wait_at_gate(void *gate)
{
    sem_wait(gate);
}

DeviceTest(cuda, calls_return_at_once_and_wait_their_turn_on_the_callers_stream)
{
    dnnb_stream *stream = NULL;
    cudaStream_t callers = callers_stream(&stream);
    const queued_call *calls = warm_calls(stream);
    sem_t gate;
    CHECK_EQ(sem_init(&gate, 0, 0), 0);
    CHECK_CUDA(cudaLaunchHostFunc(callers, wait_at_gate, &gate));
    queue_calls(calls, stream);
    check_nothing_ran(calls);
    CHECK_EQ(sem_post(&gate), 0);
    CHECK_OK(dnnb_stream_synchronize(stream));
    CHECK_CUDA(cudaStreamQuery(callers));
    check_results(calls);

    dnnb_stream_destroy(stream);
    CHECK_CUDA(cudaStreamDestroy(callers));
}

DeviceTest(cuda, calls_that_have_run_once_can_be_captured_in_a_graph)
{
    dnnb_stream *stream = NULL;
    cudaStream_t callers = callers_stream(&stream);
    const queued_call *calls = warm_calls(stream);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;
    CHECK_CUDA(cudaStreamBeginCapture(callers, cudaStreamCaptureModeGlobal));
    queue_calls(calls, stream);
    CHECK_CUDA(cudaStreamEndCapture(callers, &graph));
    check_nothing_ran(calls);
    CHECK_CUDA(cudaGraphInstantiate(&replay, graph, 0));
    CHECK_CUDA(cudaGraphLaunch(replay, callers));
    CHECK_OK(dnnb_stream_synchronize(stream));
    check_results(calls);

    CHECK_CUDA(cudaGraphExecDestroy(replay));
    CHECK_CUDA(cudaGraphDestroy(graph));
    dnnb_stream_destroy(stream);
    CHECK_CUDA(cudaStreamDestroy(callers));
}

typedef struct {
    const queued_call *calls;
    dnnb_stream *stream;
} handover;

static void *queue_on_this_thread(void *argument)
{
    const handover *given = argument;
    queue_calls(given->calls, given->stream);
    return NULL;
}

/* The thread's first use of CUDA is a product on a plan that is there already. */
DeviceTest(cuda, a_stream_can_pass_to_a_new_thread)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    handover given = {warm_calls(stream), stream};
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, queue_on_this_thread, &given), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    check_results(given.calls);
}

DeviceTest(cuda, a_new_stream_has_a_cuda_stream_of_its_own)
{
    dnnb_stream *first = NULL, *second = NULL;
    cudaStream_t of_first = NULL, of_second = NULL;
    dnnb_device_kind kind = DNNB_CPU;
    int index = -1, current = -1;
    CHECK_CUDA(cudaSetDevice(0));
    CHECK_OK(dnnb_stream_create(&first, DNNB_GPU, device_index()));
    CHECK_OK(dnnb_stream_create(&second, DNNB_GPU, device_index()));
    CHECK_OK(dnnb_stream_get_device(first, &kind, &index));
    CHECK_OK(dnnb_stream_get_cuda_stream(first, &of_first));
    CHECK_OK(dnnb_stream_get_cuda_stream(second, &of_second));
    CHECK(kind == DNNB_GPU && index == device_index() && of_first && of_second && of_first != of_second);
    CHECK_CUDA(cudaGetDevice(&current));
    CHECK_EQ(current, 0);
    dnnb_stream_destroy(first);
    dnnb_stream_destroy(second);
}

DeviceTest(cuda, managed_memory_is_taken_and_pinned_memory_is_not)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    const dnnb_desc *pair = desc_new(DNNB_F32, SHAPE(2), NULL);
    void *managed = NULL, *pinned = NULL;
    CHECK_CUDA(cudaMallocManaged(&managed, dnnb_desc_span(pair), cudaMemAttachGlobal));
    CHECK_CUDA(cudaMallocHost(&pinned, dnnb_desc_span(pair)));
    memset(managed, 0, dnnb_desc_span(pair));
    CHECK_REFUSED(dnnb_softmax_forward(stream, NULL, dnnb_in(pair, managed), dnnb_out(pair, pinned)), DNNB_BAD_ARGUMENT,
                  "y is at", "host pointer");
    CHECK_OK(dnnb_softmax_forward(stream, NULL, dnnb_in(pair, managed), dnnb_out(pair, managed)));
    CHECK_OK(dnnb_memory_copy_to_host(stream, pinned, managed, dnnb_desc_span(pair)));
    CHECK_OK(dnnb_stream_synchronize(stream));
    CHECK(((float *)pinned)[0] == 0.5F && ((float *)pinned)[1] == 0.5F);
    CHECK_CUDA(cudaFree(managed));
    CHECK_CUDA(cudaFreeHost(pinned));
}

DeviceTest(cuda, running_out_of_memory_leaves_no_error_behind)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    void *memory = &stream;
    CHECK_REFUSED(dnnb_memory_allocate(stream, (size_t)1 << 46, &memory), DNNB_NO_MEMORY, "70368744177664", "on GPU");
    CHECK(!memory);
    CHECK_CUDA(cudaGetLastError());
    check_call_runs(product_of(DNNB_BF16, 8), stream, "dnnb:gemm:cuda");
}

typedef struct {
    bool is_pinned;
    int64_t live_bytes;
} arena;

static void *arena_allocate(void *context, size_t bytes, size_t alignment)
{
    arena *self = context;
    void *memory = NULL;
    CHECK_EQ(alignment, 256);
    CHECK_CUDA(self->is_pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes));
    CHECK_CUDA(cudaMemset(memory, 0xff, bytes)); /* a framework's memory is not fresh */
    self->live_bytes += (int64_t)bytes;
    return memory;
}

static void arena_deallocate(void *context, void *memory, size_t bytes)
{
    arena *self = context;
    CHECK_CUDA(cudaStreamQuery(NULL));
    self->live_bytes -= (int64_t)bytes;
    CHECK_CUDA(self->is_pinned ? cudaFreeHost(memory) : cudaFree(memory));
}

static void keep_busy(void *unused)
{
    (void)unused;
    usleep(100 * 1000);
}

/* The harness's streams queue on CUDA's default stream, which must be idle whenever memory comes back. */
DeviceTest(cuda, the_allocator_supplies_the_gpus_memory)
{
    arena memory = {.is_pinned = true};
    const dnnb_allocator allocator = {sizeof allocator, arena_allocate, arena_deallocate, &memory};
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const test_call staged = product_of(DNNB_F32, 101);
    CHECK_CUDA(cudaSetDevice(device_index()));
    CHECK_OK(dnnb_stream_set_allocator(stream, &allocator));
    CHECK_REFUSED(call_run(&staged, stream), DNNB_BAD_ARGUMENT, "allocator", "host pointer");
    memory.is_pinned = false;
    check_call_runs(staged, stream, "cublas:staged_matmul");
    CHECK(memory.live_bytes > 0 && memory.live_bytes == stats_of(stream).workspace_bytes);

    const test_call larger = product_of(DNNB_F32, 201);
    const dnnb_input inputs[] = {input_of(larger.inputs[0]), input_of(larger.inputs[1])};
    const dnnb_output output = output_of(larger.outputs[0]);
    CHECK_CUDA(cudaLaunchHostFunc(NULL, keep_busy, NULL));
    CHECK_OK(larger.run(stream, larger.options, inputs, &output));
    CHECK_CUDA(cudaLaunchHostFunc(NULL, keep_busy, NULL));
    CHECK_OK(dnnb_stream_set_allocator(stream, NULL));
    CHECK_EQ(memory.live_bytes, 0);
    check_outputs(&larger);
}
