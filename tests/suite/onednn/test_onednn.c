/* The interface to oneDNN, and which calls run on it. */
#include <dnnb/onednn.h>

#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"

#define CHECK_DNNL(call) CHECK_EQ(call, dnnl_success)

Test(onednn, the_type_map_goes_both_ways)
{
    const dnnl_data_type_t theirs[TYPE_COUNT] = {dnnl_f32, dnnl_f16, dnnl_bf16, dnnl_f64, dnnl_s32, dnnl_s8, dnnl_u8};
    dnnl_data_type_t there = dnnl_data_type_undef;
    dnnb_dtype back = DNNB_S64;
    for (int i = 0; i < TYPE_COUNT; i++) {
        CHECK(dnnb_dtype_in_onednn(all_types[i]));
        CHECK_OK(dnnb_dtype_to_onednn(all_types[i], &there));
        CHECK_OK(dnnb_dtype_from_onednn(there, &back));
        CHECK(there == theirs[i] && back == all_types[i]);
    }
    CHECK(!dnnb_dtype_in_onednn((dnnb_dtype)77));
    CHECK_STATUS(dnnb_dtype_to_onednn(DNNB_S64, &there), dnnb_dtype_in_onednn(DNNB_S64) ? DNNB_OK : DNNB_UNSUPPORTED);
    CHECK_REFUSED(dnnb_dtype_to_onednn((dnnb_dtype)77, &there), DNNB_BAD_TYPE, "dnnb_dtype_to_onednn", "77");
    CHECK_REFUSED(dnnb_dtype_from_onednn(dnnl_data_type_undef, &back), DNNB_UNSUPPORTED, "dnnb_dtype_from_onednn");
    CHECK_REFUSED(dnnb_dtype_to_onednn(DNNB_F32, NULL), DNNB_BAD_ARGUMENT, "NULL");
    CHECK_REFUSED(dnnb_dtype_from_onednn(dnnl_f32, NULL), DNNB_BAD_ARGUMENT, "NULL");
}

static void check_round_trip(const dnnb_desc *desc, const dnnb_desc *expected)
{
    const_dnnl_memory_desc_t memory_desc = NULL;
    dnnb_desc *back = NULL;
    CHECK_OK(dnnb_desc_to_onednn(desc, &memory_desc));
    CHECK_OK(dnnb_desc_from_onednn(&back, memory_desc));
    CHECK(dnnb_desc_equal(back, expected));
    dnnb_desc_destroy(back);
}

Test(onednn, its_version_is_told)
{
    CHECK_EQ(dnnb_onednn_version(),
             dnnl_version()->major * 10000 + dnnl_version()->minor * 100 + dnnl_version()->patch);
}

Test(onednn, descriptors_go_there_and_back)
{
    for (trial t = trials(300); trial_next(&t);) {
        const tensor_shape shape = random_shape((int)random_int(1, DNNB_MAX_RANK), 500);
        const tensor *x = tensor_new("x", random_type(), shape, random_layout(ORDINARY_LAYOUTS | SPREAD));
        check_round_trip(x->desc, x->desc);
    }
}

Test(onednn, the_wrapped_descriptor_follows_set_and_a_scalar_has_one_element)
{
    dnnb_desc *desc = desc_new(DNNB_F32, SHAPE(2, 3), NULL);
    check_round_trip(desc, desc);
    CHECK_OK(dnnb_desc_set(desc, DNNB_S8, 0, NULL, NULL));
    check_round_trip(desc, desc_new(DNNB_S8, SHAPE(1), NULL));
}

Test(onednn, layouts_that_the_other_side_lacks_are_refused)
{
    const int64_t strides[][2] = {{-3, 1}, {0, 1}, {1, 1}};
    const_dnnl_memory_desc_t wrapped = NULL;
    for (int i = 0; i < COUNT(strides); i++)
        CHECK_REFUSED(dnnb_desc_to_onednn(desc_new(DNNB_F32, SHAPE(2, 3), strides[i]), &wrapped), DNNB_UNSUPPORTED,
                      "dnnb_desc_to_onednn", "[2, 3]");
    CHECK_REFUSED(dnnb_desc_to_onednn(DNNB_DESC(DNNB_F32, 2, 3), &wrapped), DNNB_UNSUPPORTED, "heap");

    const dnnl_dims_t dims = {2, 16, 3, 3}, part = {1, 16, 3, 3}, offsets = {1, 0, 0, 0};
    dnnl_memory_desc_t odd[3], plain = NULL;
    CHECK_DNNL(dnnl_memory_desc_create_with_tag(&plain, 4, dims, dnnl_f32, dnnl_nchw));
    CHECK_DNNL(dnnl_memory_desc_create_with_tag(&odd[0], 4, dims, dnnl_f32, dnnl_nChw8c));
    CHECK_DNNL(dnnl_memory_desc_create_with_tag(&odd[1], 4, dims, dnnl_f32, dnnl_format_tag_any));
    CHECK_DNNL(dnnl_memory_desc_create_submemory(&odd[2], plain, part, offsets));
    dnnb_desc *desc = NULL;
    for (int i = 0; i < COUNT(odd); i++) {
        CHECK_REFUSED(dnnb_desc_from_onednn(&desc, odd[i]), DNNB_UNSUPPORTED, "dnnb_desc_from_onednn");
        CHECK_DNNL(dnnl_memory_desc_destroy(odd[i]));
    }
    CHECK_DNNL(dnnl_memory_desc_destroy(plain));
    CHECK_REFUSED(dnnb_desc_from_onednn(&desc, NULL), DNNB_BAD_ARGUMENT, "NULL");
    CHECK_REFUSED(dnnb_desc_to_onednn(NULL, &wrapped), DNNB_BAD_ARGUMENT, "NULL");
}

Test(onednn, streams_share_the_engine_and_nothing_else)
{
    dnnb_stream *streams[] = {stream_new(DNNB_ROUTE_AUTO, 1), NULL};
    dnnl_engine_t engines[2];
    dnnl_stream_t theirs[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(dnnb_stream_get_onednn_engine(streams[i], &engines[i]));
        CHECK_OK(dnnb_stream_get_onednn_stream(streams[i], &theirs[i]));
    }
    CHECK(engines[0] && engines[0] == engines[1] && theirs[0] && theirs[1] && theirs[0] != theirs[1]);
}

static tensor *plain(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, PACKED), -1, 1);
}

static test_call plain_product(int64_t rows)
{
    return matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, plain("a", SHAPE(rows, 24)),
                               plain("b", SHAPE(24, 16)), plain("c", SHAPE(rows, 16)));
}

Test(onednn, a_stream_runs_on_the_callers_own)
{
    dnnl_engine_t engine = NULL, engine_used = NULL;
    dnnl_stream_t own = NULL, used = NULL;
    dnnb_stream *stream = NULL;
    CHECK_DNNL(dnnl_engine_create(&engine, dnnl_cpu, 0));
    CHECK_DNNL(dnnl_stream_create(&own, engine, dnnl_stream_default_flags));
    CHECK_REFUSED(dnnb_stream_from_onednn(&stream, NULL), DNNB_BAD_ARGUMENT, "dnnb_stream_from_onednn", "NULL");
    CHECK_OK(dnnb_stream_from_onednn(&stream, own));
    CHECK_OK(dnnb_stream_get_onednn_engine(stream, &engine_used));
    CHECK_OK(dnnb_stream_get_onednn_stream(stream, &used));
    CHECK(engine_used == engine && used == own);
    CHECK_OK(dnnb_stream_set_route(stream, DNNB_ROUTE_ONEDNN));
    const test_call call = plain_product(8);
    check_call(&call, stream);
    CHECK(ran_on_onednn(stream));
    dnnb_stream_destroy(stream);
    CHECK_DNNL(dnnl_stream_wait(own));
    CHECK_DNNL(dnnl_stream_destroy(own));
    CHECK_DNNL(dnnl_engine_destroy(engine));
}

static void check_cached(test_call call)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 2);
    check_call(&call, stream);
    const dnnb_stream_stats first = stats_of(stream);
    CHECK(ran_on_onednn(stream) && first.misses > 0 && first.entries == first.misses);
    check_call(&call, stream);
    const dnnb_stream_stats second = stats_of(stream);
    CHECK(ran_on_onednn(stream));
    CHECK_EQ(second.misses, first.misses);
    CHECK_EQ(second.hits, 2 * first.hits + first.misses);
}

Test(onednn, matmul_runs_on_cached_primitives)
{
    for (int pair = 0; pair < 4; pair++) {
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.transpose_a = pair / 2;
        options.transpose_b = pair % 2;
        const tensor_shape a = pair / 2 ? SHAPE(3, 20, 12) : SHAPE(3, 12, 20);
        const tensor_shape b = pair % 2 ? SHAPE(3, 9, 20) : SHAPE(3, 20, 9), c = SHAPE(3, 12, 9);
        check_cached(matmul_forward_call(options, plain("a", a), plain("b", b), plain("c", c)));
        check_cached(matmul_backward_call(options, plain("a", a), plain("b", b), plain("dc", c), plain("da", a), NULL));
        check_cached(matmul_backward_call(options, plain("a", a), plain("b", b), plain("dc", c), NULL, plain("db", b)));
        scratch_release();
    }
}

static dnnb_status log_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    (void)options;
    return dnnb_logsoftmax_forward(stream, NULL, in[0], out[0]);
}

static dnnb_status log_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    (void)options;
    return dnnb_logsoftmax_backward(stream, NULL, in[0], in[1], out[0]);
}

Test(onednn, the_softmaxes_run_on_cached_primitives)
{
    const tensor_shape shape = SHAPE(12, 50);
    dnnb_softmax_options options = DNNB_SOFTMAX_OPTIONS_INIT;
    check_cached(softmax_forward_call(options, plain("x", shape), plain("y", shape)));
    check_cached(softmax_backward_call(options, plain("y", shape), plain("dy", shape), plain("dx", shape)));

    options.algorithm = DNNB_SOFTMAX_LOG;
    test_call forward = softmax_forward_call(options, plain("x", shape), plain("y", shape));
    test_call backward = softmax_backward_call(options, plain("y", shape), plain("dy", shape), plain("dx", shape));
    forward.run = log_forward;
    backward.run = log_backward;
    check_cached(forward);
    check_cached(backward);
}

/* oneDNN does not check a tensor against its primitive, so calls that differ in one respect must not share one. */
Test(onednn, the_cache_tells_near_twins_apart)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const tensor_shape square = SHAPE(16, 16);
    for (int twin = 0; twin < 128; twin++) {
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = twin & 1 ? 1 + (twin & 2) + 0.5 : 1;
        options.beta = (double[]){0, 1, 0.5, 2}[twin / 2 % 4];
        options.transpose_a = twin / 8 % 2;
        tensor *t[3];
        for (int i = 0; i < 3; i++)
            t[i] = tensor_fill_uniform(tensor_strided("t", DNNB_F32, square, INTS(twin & 16 << i ? 20 : 16, 1)), -1, 1);
        const test_call call = matmul_forward_call(options, t[0], t[1], t[2]);
        check_call(&call, stream);
        notes_clear();
    }
}

Test(onednn, an_odd_stride_on_a_unit_dimension_keeps_the_kernel)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *b = tensor_fill_counting(tensor_new("b", DNNB_F32, SHAPE(2, 2, 2), PACKED), 1);
        const char *kernels[2];
        for (int odd = 0; odd < 2; odd++) {
            tensor *a = tensor_fill_counting(tensor_strided("a", DNNB_F32, SHAPE(2, 1, 2), INTS(2, 2 - odd, 1)), 1);
            const tensor *c = tensor_new("c", DNNB_F32, SHAPE(2, 1, 2), PACKED);
            CHECK_OK(dnnb_matmul_forward(t.stream, NULL, input_of(a), input_of(b), output_of(c)));
            check_values(c, 0, VALUES(7, 10, 43, 50));
            const char *kernel = dnnb_stream_last_kernel(t.stream);
            kernels[odd] = scratch_copy(kernel, strlen(kernel) + 1);
        }
        CHECK(strcmp(kernels[0], kernels[1]) == 0);
    }
}

Test(onednn, the_least_recently_used_primitive_goes_first)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 1);
    const test_call calls[] = {plain_product(8), plain_product(9), plain_product(10)};
    const struct {
        int call, hits, misses, evictions;
    } steps[] = {{0, 0, 1, 0}, {1, 0, 2, 0}, {0, 1, 2, 0}, {2, 1, 3, 1}, {0, 2, 3, 1}, {1, 2, 4, 2}, {0, 3, 4, 2}};
    CHECK_OK(dnnb_stream_set_cache_capacity(stream, 2));
    for (int i = 0; i < COUNT(steps); i++) {
        check_call(&calls[steps[i].call], stream);
        const dnnb_stream_stats stats = stats_of(stream);
        CHECK_EQ(stats.hits, steps[i].hits);
        CHECK_EQ(stats.misses, steps[i].misses);
        CHECK_EQ(stats.evictions, steps[i].evictions);
        CHECK_EQ(stats.entries, stats.misses - stats.evictions);
    }

    CHECK_OK(dnnb_stream_set_cache_capacity(stream, 1));
    CHECK(stats_of(stream).entries == 1 && stats_of(stream).capacity == 1);
    check_call(&calls[0], stream);
    CHECK_EQ(stats_of(stream).hits, 4);
    CHECK_OK(dnnb_stream_trim(stream));
    CHECK_EQ(stats_of(stream).entries, 0);
    check_call(&calls[0], stream);
    CHECK_EQ(stats_of(stream).misses, 5);
}
