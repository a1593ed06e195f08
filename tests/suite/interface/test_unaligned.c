/* Data that is not aligned to its type, which a descriptor can allow. */
#include "operations/matmul.h"
#include "suite.h"

Test(unaligned, every_operation_takes_it)
{
    tensors_misalign(true);
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(12); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 4 ? SMALL_CALL : LARGE_CALL);
            check_call(&call, t.stream);
        }
}

Test(unaligned, weights_are_read_where_they_lie_and_never_by_onednn)
{
    enum { SIZE = 512 };
    for (trial t = trials(2L * FLOAT_TYPE_COUNT); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed / 2 % FLOAT_TYPE_COUNT];
        tensors_misalign(true);
        tensor *w = tensor_fill_random(tensor_new("w", type, SHAPE(SIZE, SIZE), t.seed % 2 ? TRANSPOSED : PACKED));
        tensors_misalign(false);
        tensor *x = tensor_fill_random(tensor_new("x", type, SHAPE(2, SIZE), PACKED));
        const test_call call = matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, x, w,
                                                   random_output("y", type, SHAPE(2, SIZE), 0));
        dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
        check_call(&call, stream);
        CHECK_HAS(dnnb_stream_last_kernel(stream), "dnnb:gemm");
        dnnb_stream_stats stats = DNNB_STREAM_STATS_INIT;
        CHECK_OK(dnnb_stream_get_stats(stream, &stats));
        CHECK(stats.workspace_bytes < (int64_t)dnnb_desc_span(w->desc) / 4);
    }
}

Test(unaligned, the_permission_lasts_until_the_descriptor_is_set)
{
    _Alignas(float) const char bytes[2 * sizeof(float)] = {0};
    float y = 1;
    dnnb_desc *desc = desc_new(DNNB_F32, SHAPE(1), NULL);
    CHECK_OK(dnnb_desc_allow_unaligned(desc));
    CHECK_OK(dnnb_copy(NULL, NULL, dnnb_in(desc, bytes + 1), dnnb_out(desc, &y)));
    CHECK(y == 0);
    CHECK_OK(dnnb_desc_set(desc, DNNB_F32, 0, NULL, NULL));
    CHECK_REFUSED(dnnb_copy(NULL, NULL, dnnb_in(desc, bytes + 1), dnnb_out(desc, &y)), DNNB_BAD_ARGUMENT, "aligned");
    CHECK_REFUSED(dnnb_desc_allow_unaligned(NULL), DNNB_BAD_ARGUMENT, "desc");
    scratch_release();
}
