/* Rules that hold for each operation that a GPU has. */
#include <pthread.h>

#include "gpu.h"
#include "operations/campaign.h"

DeviceTest(every_call, the_campaigns_cases_are_right)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(gpu_has(op) ? 100 * op->campaign.weight : 0); trial_next(&t);) {
            campaign_begin_case(t.seed);
            const test_call call = call_ready(op->campaign.draw());
            check_call(&call, t.stream);
        }
}

DeviceTest(every_call, results_repeat_bit_for_bit_whatever_ran_before)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(gpu_has(op) ? 12 : 0); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 3 ? LARGE_CALL : SMALL_CALL);
            CHECK_OK(call_run(&call, t.stream));
            const test_call first = call_clone(&call);
            CHECK_OK(call_run(&call, stream_new(t.route, t.threads)));
            check_same_outputs(&call, &first);
        }
}

DeviceTest(every_call, unaligned_data_is_taken)
{
    tensors_misalign(true);
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(gpu_has(op) ? 24 : 0); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 4 ? SMALL_CALL : LARGE_CALL);
            check_call(&call, t.stream);
        }
    tensors_misalign(false);
}

/* cuBLAS gets the first of these strides as it is. It faults on the second, so that is staged like the third. */
DeviceTest(every_call, strides_may_pass_32_bits)
{
    const int64_t strides[] = {INT64_C(1) << 22, (INT64_C(1) << 31) - 8, (INT64_C(1) << 31) + 8};
    for (trial t = counted_trials(2 * COUNT(strides), DNNB_MATH_DEFAULT); trial_next(&t);) {
        const int64_t far = strides[t.seed / 2 % COUNT(strides)];
        tensor *x = tensor_fill_uniform(tensor_strided("x", DNNB_BF16, SHAPE(2, 200), INTS(far, 1)), -1, 1);
        const test_call into_x =
            plain_product(noise("a", DNNB_BF16, SHAPE(2, 96), 0), noise("b", DNNB_BF16, SHAPE(96, 200), 0), x);
        check_call(&into_x, t.stream);
        const test_call softmax = softmax_forward_call((dnnb_softmax_options)DNNB_SOFTMAX_OPTIONS_INIT, x, x);
        check_call(&softmax, t.stream);
        const test_call from_x =
            plain_product(x, noise("b", DNNB_BF16, SHAPE(200, 8), 0), noise("c", DNNB_BF16, SHAPE(2, 8), 0));
        check_call(&from_x, t.stream);
        if (t.route != DNNB_ROUTE_OWN)
            check_ran(t.stream, far == strides[0] ? "cublas:matmul" : "cublas:staged_matmul");
    }
}

static float read_bf16(dnnb_stream *stream, const void *data, int64_t index)
{
    uint16_t bits = 0;
    CHECK_OK(dnnb_memory_copy_to_host(stream, &bits, (const uint16_t *)data + index, sizeof bits));
    CHECK_OK(dnnb_stream_synchronize(stream));
    return (float)number_load(DNNB_BF16, &bits);
}

/* Each call rewrites the whole tensor with another value. */
DeviceTest(every_call, tensors_may_pass_2_to_the_31_elements)
{
    enum { ROWS = (1 << 21) + 8, TERMS = 1024 };
    const int64_t last = (int64_t)ROWS * TERMS - 1;
    const tensor *ones = tensor_fill(tensor_new("ones", DNNB_BF16, SHAPE(ROWS, 2), PACKED), 1);
    const dnnb_input a = input_of(ones), b = dnnb_in(desc_new(DNNB_BF16, SHAPE(2, TERMS), NULL), a.data);
    const dnnb_desc *large = desc_new(DNNB_BF16, SHAPE(ROWS, TERMS), NULL);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    void *data = NULL;
    CHECK_OK(dnnb_memory_allocate(stream, dnnb_desc_span(large), &data));
    for (int axis = 0; axis < 2; axis++) {
        CHECK_OK(dnnb_stream_set_route(stream, axis ? DNNB_ROUTE_OWN : DNNB_ROUTE_ONEDNN));
        CHECK_OK(dnnb_matmul_forward(stream, NULL, a, b, dnnb_out(large, data)));
        CHECK(read_bf16(stream, data, 0) == 2 && read_bf16(stream, data, last) == 2);
        dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
        options.axis = axis;
        CHECK_OK(dnnb_softmax_forward(stream, &options, dnnb_in(large, data), dnnb_out(large, data)));
        const double share = number_round(DNNB_BF16, 1.0 / (axis ? TERMS : ROWS));
        CHECK(read_bf16(stream, data, 0) == share && read_bf16(stream, data, last) == share);
    }
    CHECK_OK(dnnb_memory_free(stream, data));
}

/* Each step doubles a matrix by multiplying it with 2 * I. */
static void *double_on_own_stream(void *seed)
{
    enum { SIDE = 160, STEPS = 20 };
    const size_t bytes = sizeof(float) * SIDE * SIDE;
    float *values = scratch_new(bytes, NULL);
    const dnnb_desc *square = desc_new(DNNB_F32, SHAPE(SIDE, SIDE), NULL);
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_GPU, device_index()));
    void *memory[3];
    for (int i = 0; i < COUNT(memory); i++) {
        for (int at = 0; at < SIDE * SIDE; at++)
            values[at] = (float)(i < 2 ? *(int *)seed + at : at % (SIDE + 1) == 0 ? 2 : 0);
        CHECK_OK(dnnb_memory_allocate(stream, bytes, &memory[i]));
        CHECK_OK(dnnb_memory_copy_to_device(stream, memory[i], values, bytes));
        CHECK_OK(dnnb_stream_synchronize(stream));
    }
    for (int step = 0; step < STEPS; step++)
        CHECK_OK(dnnb_matmul_forward(stream, NULL, dnnb_in(square, memory[step % 2]), dnnb_in(square, memory[2]),
                                     dnnb_out(square, memory[1 - step % 2])));
    CHECK_OK(dnnb_memory_copy_to_host(stream, values, memory[STEPS % 2], bytes));
    for (int i = 0; i < COUNT(memory); i++)
        CHECK_OK(dnnb_memory_free(stream, memory[i]));
    for (int at = 0; at < SIDE * SIDE; at++)
        CHECK(values[at] == ldexpf((float)(*(int *)seed + at), STEPS));
    dnnb_stream_destroy(stream);
    scratch_release();
    return NULL;
}

DeviceTest(every_call, threads_share_a_gpu_on_streams_of_their_own)
{
    pthread_t threads[7];
    int seeds[COUNT(threads)];
    for (int i = 0; i < COUNT(threads); i++) {
        seeds[i] = 1000 * i;
        CHECK_EQ(pthread_create(&threads[i], NULL, double_on_own_stream, &seeds[i]), 0);
    }
    for (int i = 0; i < COUNT(threads); i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}
