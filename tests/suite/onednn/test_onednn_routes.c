/* Which side runs a call on this machine. tests/internal/test_route*.c have the decisions for other machines. */
#include <dnnb/onednn.h>
#include <sys/resource.h>

#include "suite.h"

/* On Arm, an f32 product may have nothing but reference code, which the automatic route avoids. */
#if defined(__x86_64__)
enum { HAS_VECTOR_MATMUL = 1 };
#else
enum { HAS_VECTOR_MATMUL = 0 };
#endif

static bool is_amd_avx2(void)
{
#if defined(__x86_64__)
    const bool onednn_has_avx512 =
        (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core;
    return __builtin_cpu_is("amd") && strcmp(dnnb_isa(), "avx2") == 0 && !onednn_has_avx512;
#else
    return false;
#endif
}

static void check_side(const trial *t, bool is_large)
{
    note("ran %s", dnnb_stream_last_kernel(t->stream));
    if (t->route != DNNB_ROUTE_AUTO)
        CHECK_EQ(ran_on_onednn(t->stream), t->route == DNNB_ROUTE_ONEDNN);
    else if (!is_large || HAS_VECTOR_MATMUL)
        CHECK_EQ(ran_on_onednn(t->stream), is_large && !is_amd_avx2());
}

static void check_layer(const trial *t, int64_t size, bool is_large)
{
    const tensor *ones = tensor_fill(tensor_new("ones", DNNB_F32, SHAPE(size, size), PACKED), 1);
    const tensor *bias = tensor_fill(tensor_new("bias", DNNB_F32, SHAPE(size), PACKED), -2);
    const tensor *y = tensor_clone(ones), *z = tensor_clone(ones);
    CHECK_OK(dnnb_matmul_forward(t->stream, NULL, input_of(ones), input_of(ones), output_of(y)));
    check_side(t, is_large);
    check_filled(y, 0, (double)size);

    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_RELU;
    CHECK_OK(dnnb_linear_forward(t->stream, &options, input_of(ones), input_of(ones), input_of(bias), output_of(y),
                                 output_of(z)));
    check_side(t, is_large);
    check_filled(y, 0, (double)size - 2);
    check_filled(z, 0, (double)size - 2);

    CHECK_OK(dnnb_linear_backward(t->stream, &options, input_of(ones), input_of(ones), input_of(z), input_of(ones),
                                  DNNB_NO_OUTPUT, output_of(y), DNNB_NO_OUTPUT));
    check_side(t, is_large);
    check_filled(y, 0, (double)size);

    CHECK_OK(dnnb_softmax_forward(t->stream, NULL, input_of(ones), output_of(y)));
    check_side(t, false);
    check_filled(y, 0, 1 / (double)size);
}

Test(onednn_routes, by_default_only_large_products_go_to_onednn)
{
    for (trial t = each_route(); trial_next(&t);) {
        check_layer(&t, 64, false);
        check_layer(&t, 512, true);
    }
}

static int64_t peak_resident_bytes(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return (int64_t)usage.ru_maxrss * 1024;
}

Test(onednn_routes, thousands_of_small_shapes_build_nothing)
{
    SKIP_IN_A_SHORT_RUN();
    enum { MAX_ROWS = 1000, WIDTH = 64, MAX_GROWTH = 20 << 20 };
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_S8};
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 4);
    dnnb_desc *in = desc_new(DNNB_F32, SCALAR, NULL), *out = desc_new(DNNB_F32, SCALAR, NULL);
    const int64_t before = peak_resident_bytes();
    for (int i = 0; i < COUNT(types); i++) {
        const dnnb_dtype sum_type = is_integer(types[i]) ? DNNB_S32 : types[i];
        const tensor *a = tensor_fill(tensor_new("a", types[i], SHAPE(MAX_ROWS, WIDTH), PACKED), 1);
        const tensor *b = tensor_fill(tensor_new("b", types[i], SHAPE(WIDTH, WIDTH), PACKED), 1);
        const tensor *c = tensor_new("c", sum_type, a->shape, PACKED);
        for (int64_t rows = 1; rows <= MAX_ROWS; rows++) {
            CHECK_OK(dnnb_desc_set(in, types[i], 2, INTS(rows, WIDTH), NULL));
            CHECK_OK(dnnb_desc_set(out, sum_type, 2, INTS(rows, WIDTH), NULL));
            CHECK_OK(dnnb_softmax_forward(stream, NULL, dnnb_in(in, a->data), dnnb_out(out, c->data)));
            CHECK_OK(dnnb_matmul_forward(stream, NULL, dnnb_in(in, a->data), input_of(b), dnnb_out(out, c->data)));
        }
        check_filled(c, 0, WIDTH);
    }
    CHECK_EQ(stats_of(stream).misses, 0);
    CHECK(peak_resident_bytes() - before < MAX_GROWTH);
}

#if defined(__x86_64__)
Test(onednn_routes, small_calls_leave_onednn_free_to_be_configured)
{
    trial t = {.stream = stream_new(DNNB_ROUTE_AUTO, 3), .route = DNNB_ROUTE_AUTO};
    check_layer(&t, 64, false);
    CHECK_EQ(dnnl_set_max_cpu_isa(dnnl_cpu_isa_sse41), dnnl_success);
}
#endif
