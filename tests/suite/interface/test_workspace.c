#include "operations/matmul.h"
#include "operations/weights.h"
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
    SKIP_IN_A_SHORT_RUN();
    for (trial t = each_route_once(); trial_next(&t);)
        CHECK(workspace_for(t.route, 1 << 21) < workspace_for(t.route, 1 << 19) + MEBIBYTE / 4);
}

static const int teams[] = {2, 3, 16, 64, 128};

static dnnb_output unfilled(dnnb_dtype type, tensor_shape shape, int64_t bytes)
{
    return dnnb_out(desc_new(type, shape, NULL), SCRATCH(char, bytes));
}

/* With a head for each thread, the threads' f32 sums would be as large as an f32 dq. */
static void check_attention_backward(dnnb_dtype type, int threads, const char *kernel)
{
    enum { QUERIES = 4200, KEYS = 2, DEPTH = 64 };
    const tensor_shape q_shape = SHAPE(threads, QUERIES, DEPTH), k_shape = SHAPE(threads, KEYS, DEPTH);
    const int64_t elements = (int64_t)threads * QUERIES * DEPTH, dq_bytes = elements * (type == DNNB_F32 ? 4 : 2);
    const dnnb_input q = constant(type, q_shape, 0), k = constant(type, k_shape, 1), ones = constant(type, q_shape, 1);
    const tensor *dv = tensor_new("dv", DNNB_F32, k_shape, PACKED);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, threads);
    CHECK_OK(dnnb_attention_backward(stream, NULL, q, k, k, DNNB_NO_INPUT, ones,
                                     constant(DNNB_F32, SHAPE(threads, QUERIES), log(KEYS)), ones,
                                     unfilled(type, q_shape, dq_bytes), DNNB_NO_OUTPUT, output_of(dv)));
    check_filled(dv, sum_roundoff(DNNB_F32, QUERIES), (double)QUERIES / KEYS);
    CHECK_HAS(dnnb_stream_last_kernel(stream), kernel);
    CHECK(stats_of(stream).workspace_bytes < elements * (int64_t)sizeof(float) * 2 / 3);
    scratch_release();
}

Test(workspace, attention_backward_keeps_no_long_dq_for_each_thread)
{
    SKIP_IN_A_SHORT_RUN();
    for (int i = 1; i < COUNT(teams); i++) {
        check_attention_backward(DNNB_F32, teams[i], "attention_backward_in_dq");
        check_attention_backward(DNNB_BF16, teams[i], "attention_backward_split");
    }
}

/* One set of totals is a fifth of the size of x, and there could be a set for each row. The rows are so long that
   the threads' tiles, whose size follows L2, count for little beside them. */
Test(workspace, layer_norm_backward_keeps_no_long_totals_for_each_thread)
{
    SKIP_IN_A_SHORT_RUN();
    enum { ROWS = 20, TERMS = 1 << 22 };
    const dnnb_input x = constant(DNNB_F32, SHAPE(ROWS, TERMS), 1);
    const tensor *dweight = tensor_new("dweight", DNNB_F32, SHAPE(TERMS), PACKED), *dbias = tensor_clone(dweight);
    for (int i = 0; i < COUNT(teams); i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i]);
        CHECK_OK(dnnb_layer_norm_backward(stream, NULL, x, DNNB_NO_INPUT, x, DNNB_NO_OUTPUT, output_of(dweight),
                                          output_of(dbias)));
        check_filled(dbias, 0, ROWS);
        note("a team of %d has %" PRId64 " bytes", teams[i], stats_of(stream).workspace_bytes);
        CHECK_HAS(dnnb_stream_last_kernel(stream),
                  teams[i] == 2 ? "layer_norm_backward_rows" : "layer_norm_backward_split");
        CHECK(stats_of(stream).workspace_bytes < (int64_t)sizeof(float) * ROWS * TERMS * 2 / 3);
    }
    scratch_release();
}

Test(workspace, layer_norm_backward_keeps_no_totals_for_few_rows)
{
    enum { ROWS = 16, TERMS = 1 << 20 };
    const dnnb_input x = constant(DNNB_F32, SHAPE(ROWS, TERMS), 1);
    const tensor *dweight = tensor_new("dweight", DNNB_F32, SHAPE(TERMS), PACKED), *dbias = tensor_clone(dweight);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 3);
    CHECK_OK(dnnb_layer_norm_backward(stream, NULL, x, DNNB_NO_INPUT, x, DNNB_NO_OUTPUT, output_of(dweight),
                                      output_of(dbias)));
    check_filled(dbias, 0, ROWS);
    CHECK(ran_kernel(stream, "layer_norm_backward_rows"));
    CHECK(stats_of(stream).workspace_bytes < (int64_t)sizeof(double) * TERMS);
    scratch_release();
}

Test(workspace, memory_levels_off_over_thousands_of_shapes)
{
    SKIP_IN_A_SHORT_RUN();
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

enum { WEIGHTS_SIDE = 4096 };

/* Every weight is 0.5. Strides of 0 spare the test their memory, which would be 64 MiB as f32. */
static dnnb_input large_weights(void)
{
    static const uint8_t code = 0x99;
    static const float scale = 0.5F;
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    options.bits = 4;
    options.group = 128;
    const dnnb_desc *codes = desc_new(DNNB_U8, SHAPE(WEIGHTS_SIDE, WEIGHTS_SIDE / 2), INTS(0, 0));
    const dnnb_desc *scales = desc_new(DNNB_F32, SHAPE(WEIGHTS_SIDE, WEIGHTS_SIDE / options.group), INTS(0, 0));
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_create_from_codes(slot, NULL, &options, WEIGHTS_SIDE, dnnb_in(codes, &code),
                                            dnnb_in(scales, &scale), DNNB_NO_INPUT));
    return dnnb_in_weights(*slot);
}

Test(workspace, no_call_expands_all_of_its_packed_weights)
{
    const dnnb_input w = large_weights(), absent = DNNB_NO_INPUT;
    const int64_t expanded_bytes = dnnb_desc_elements(w.desc) * (int64_t)sizeof(float);
    for (int i = 0; i < 3; i++) {
        const int64_t rows = INTS(1, 9, 40)[i];
        dnnb_stream *stream = stream_with(i == 2 ? DNNB_MATH_INT8 : DNNB_MATH_DEFAULT, 3);
        const tensor *ones = tensor_fill(tensor_new("ones", DNNB_F32, SHAPE(rows, WEIGHTS_SIDE), PACKED), 1);
        const tensor *y = tensor_clone(ones), *dx = tensor_clone(ones);
        const dnnb_input x = input_of(ones), labels = input_of(tensor_new("labels", DNNB_S32, SHAPE(rows), PACKED));
        const dnnb_output none = DNNB_NO_OUTPUT;
        CHECK_OK(dnnb_linear_forward(stream, NULL, x, w, absent, output_of(y), none));
        CHECK_OK(dnnb_linear_backward(stream, NULL, x, w, absent, x, output_of(dx), none, none));
        check_filled(y, 0x1p-11 * WEIGHTS_SIDE, WEIGHTS_SIDE / 2.0);
        check_filled(dx, 0x1p-11 * WEIGHTS_SIDE, WEIGHTS_SIDE / 2.0);
        CHECK_OK(dnnb_linear_cross_entropy_backward(stream, NULL, x, w, absent, labels, absent, absent, output_of(dx),
                                                    none, none, none));
        const int64_t bytes = stats_of(stream).workspace_bytes;
        CHECK_THAT(bytes < expanded_bytes / 8, "%" PRId64 " rows take a workspace of %" PRId64 " bytes", rows, bytes);
    }
    scratch_release();
}
