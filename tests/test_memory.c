/* Memory on a stream's device. */
#include "suite.h"

static dnnb_stream *own_stream(void)
{
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, testing_gpu() ? DNNB_GPU : DNNB_CPU, device_index()));
    return stream;
}

DeviceTest(memory, one_program_serves_every_device)
{
    const float a[] = {1, 2, 3, 4};
    float c[4] = {0};
    const dnnb_desc *square = desc_new(DNNB_F32, SHAPE(2, 2), NULL);
    dnnb_stream *stream = own_stream();
    void *on_a = NULL, *on_c = NULL;
    CHECK_OK(dnnb_memory_allocate(stream, sizeof a, &on_a));
    CHECK_OK(dnnb_memory_allocate(stream, sizeof c, &on_c));
    CHECK((uintptr_t)on_a % 64 == 0 && (uintptr_t)on_c % 64 == 0);
    CHECK_OK(dnnb_memory_copy_to_device(stream, on_a, a, sizeof a));
    CHECK_OK(dnnb_matmul_forward(stream, NULL, dnnb_in(square, on_a), dnnb_in(square, on_a), dnnb_out(square, on_c)));
    CHECK_OK(dnnb_memory_copy_to_host(stream, c, on_c, sizeof c));
    CHECK_OK(dnnb_stream_synchronize(stream));
    CHECK(c[0] == 7 && c[1] == 10 && c[2] == 15 && c[3] == 22);

    dnnb_stream_destroy(stream);
    stream = own_stream();
    CHECK_OK(dnnb_memory_free(stream, on_a));
    CHECK_OK(dnnb_memory_free(stream, on_c));
    dnnb_stream_destroy(stream);
    scratch_release();
}

DeviceTest(memory, no_bytes_need_no_pointers)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    void *memory = &stream;
    CHECK_OK(dnnb_memory_allocate(stream, 0, &memory));
    CHECK(!memory);
    CHECK_OK(dnnb_memory_copy_to_device(stream, NULL, NULL, 0));
    CHECK_OK(dnnb_memory_copy_to_host(stream, NULL, NULL, 0));
    CHECK_OK(dnnb_memory_free(stream, NULL));
    scratch_release();
}

DeviceTest(memory, bad_arguments_are_refused)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    void *memory = &stream;
    CHECK_REFUSED(dnnb_memory_allocate(stream, 8, NULL), DNNB_BAD_ARGUMENT, "dnnb_memory_allocate: ", "out is NULL");
    CHECK_REFUSED(dnnb_memory_allocate(stream, SIZE_MAX, &memory), DNNB_TOO_LARGE, "18446744073709551615");
    CHECK(!memory);
    CHECK_REFUSED(dnnb_memory_copy_to_device(stream, NULL, &memory, 8), DNNB_BAD_ARGUMENT, "to is NULL");
    CHECK_REFUSED(dnnb_memory_copy_to_host(stream, &memory, NULL, 8), DNNB_BAD_ARGUMENT, "from is NULL");
    scratch_release();
}
