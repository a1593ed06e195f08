#include "operations/matmul.h"
#include "suite.h"

enum { MEBIBYTE = 1 << 20 };

/* One value under any shape, so that a large input costs no memory. */
static dnnb_input constant(dnnb_dtype type, tensor_shape shape, double value)
{
    const int64_t zeros[DNNB_MAX_RANK] = {0};
    return dnnb_in(desc_new(type, shape, zeros), tensor_of("constant", type, SCALAR, VALUES(value))->data);
}

/* Unreduced, db would be 2000 matrices of 16 KiB. */
Test(workspace, a_broadcast_gradient_needs_no_full_size_temporary)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(1000, 2, 2, 64), PACKED), 1);
        const tensor *db = tensor_new("db", DNNB_F32, SHAPE(2, 64, 64), PACKED);
        CHECK_OK(dnnb_matmul_backward(t.stream, NULL, input_of(a), dnnb_in(db->desc, NULL), input_of(a), DNNB_NO_OUTPUT,
                                      output_of(db)));
        check_filled(db, 0, 2000);
        CHECK(stats_of(t.stream).workspace_bytes < 8 * (int64_t)MEBIBYTE);
    }
}

static int64_t workspace_for(dnnb_route route, int64_t length)
{
    dnnb_stream *stream = stream_new(route, 2);
    const tensor *c = tensor_new("c", DNNB_BF16, SHAPE(8, 8), SPREAD);
    CHECK_OK(dnnb_matmul_forward(stream, NULL, constant(DNNB_F16, SHAPE(8, length), 1),
                                 constant(DNNB_S8, SHAPE(length, 8), 1), output_of(c)));
    check_filled(c, 0, (double)length);
    CHECK_OK(dnnb_sum(stream, NULL, constant(DNNB_F16, SHAPE(length / 8, 8, 8), 8), output_of(c)));
    check_filled(c, 0, (double)length);

    const dnnb_output y = dnnb_out(desc_new(DNNB_F16, SHAPE(length), NULL), SCRATCH(uint16_t, length));
    CHECK_OK(dnnb_softmax_forward(stream, NULL, constant(DNNB_BF16, SHAPE(length), 3), y));
    CHECK(number_load(DNNB_F16, y.data) == 1 / (double)length);
    return stats_of(stream).workspace_bytes;
}

Test(workspace, staging_does_not_grow_with_the_tensors)
{
    for (trial t = each_route_once(); trial_next(&t);)
        CHECK(workspace_for(t.route, 1 << 21) < workspace_for(t.route, 1 << 19) + MEBIBYTE / 4);
}

Test(workspace, memory_levels_off_over_thousands_of_shapes)
{
    enum { MAX_ROWS = 5000, CAPACITY = 32 };
    for (trial t = each_route_once(); trial_next(&t);) {
        const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(MAX_ROWS, 8), PACKED), 1);
        const tensor *b = tensor_fill(tensor_new("b", DNNB_F32, SHAPE(8, 8), PACKED), 1), *c = tensor_clone(a);
        dnnb_desc *rows = desc_new(DNNB_F32, SCALAR, NULL);
        CHECK_OK(dnnb_stream_set_cache_capacity(t.stream, CAPACITY));
        const int64_t step = t.route == DNNB_ROUTE_ONEDNN ? 5 : 1; /* each new shape costs oneDNN a compilation */
        int64_t halfway = 0;
        for (int64_t m = step; m <= MAX_ROWS; m += step) {
            CHECK_OK(dnnb_desc_set(rows, DNNB_F32, 2, INTS(m, 8), NULL));
            CHECK_OK(dnnb_matmul_forward(t.stream, NULL, dnnb_in(rows, a->data), input_of(b), dnnb_out(rows, c->data)));
            CHECK(tensor_get(c, 8 * m - 1) == 8 && stats_of(t.stream).entries <= CAPACITY);
            halfway = m == MAX_ROWS / 2 ? stats_of(t.stream).workspace_bytes : halfway;
        }
        CHECK(stats_of(t.stream).workspace_bytes <= halfway + MEBIBYTE / 16);
    }
}
