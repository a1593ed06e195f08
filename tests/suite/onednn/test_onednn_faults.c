/* Inputs that some oneDNN gets wrong on some CPU, and the states of a process in which it cannot be trusted. */
#include <dnnb/onednn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "operations/matmul.h"
#include "suite.h"

static tensor *ones(const char *name, dnnb_dtype type, tensor_shape shape, const int64_t *strides)
{
    return tensor_fill(tensor_strided(name, type, shape, strides), 1);
}

static void check_on_every_route_and_team(tensor *a, tensor *b, tensor *c, double beta)
{
    const int teams[] = {1, 3, 4, 8, 64};
    dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
    options.beta = beta;
    const test_call call = matmul_forward_call(options, a, b, c);
    for (dnnb_route route = DNNB_ROUTE_AUTO; route <= DNNB_ROUTE_OWN; route++)
        for (int i = 0; i < COUNT(teams); i++) {
            note("route %s, %d threads", route_name(route), teams[i]);
            check_call(&call, stream_new(route, teams[i]));
        }
    notes_clear();
    scratch_release();
}

Test(onednn_faults, a_long_sum_that_is_split_between_threads_keeps_its_batch)
{
    check_on_every_route_and_team(ones("a", DNNB_F32, SHAPE(2, 2, 20000), NULL),
                                  ones("b", DNNB_F32, SHAPE(2, 20000, 2), NULL),
                                  ones("c", DNNB_F32, SHAPE(2, 2, 2), NULL), 0);
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16};
    for (int i = 0; i < COUNT(types); i++)
        check_on_every_route_and_team(ones("a", types[i], SHAPE(2, 8, 2048), INTS(16384, 1, 8)),
                                      ones("b", types[i], SHAPE(2, 2048, 8), NULL),
                                      ones("c", types[i], SHAPE(2, 8, 8), NULL), 0);
}

Test(onednn_faults, vectors_keep_their_strides)
{
    check_on_every_route_and_team(ones("a", DNNB_F32, SHAPE(2, 2, 1), NULL),
                                  tensor_fill_counting(ones("b", DNNB_F32, SHAPE(2, 1, 2), INTS(3, 3, 1)), 0),
                                  ones("c", DNNB_F32, SHAPE(2, 2, 2), NULL), 0);
    check_on_every_route_and_team(ones("a", DNNB_F32, SHAPE(5, 1, 11600), NULL),
                                  ones("b", DNNB_F32, SHAPE(5, 11600, 6), INTS(69600, 1, 11600)),
                                  ones("c", DNNB_F32, SHAPE(5, 1, 6), NULL), 1);
    check_on_every_route_and_team(tensor_fill_counting(ones("a", DNNB_S8, SHAPE(2, 2), INTS(1, 2)), 1),
                                  ones("b", DNNB_S8, SHAPE(2, 1), NULL), ones("c", DNNB_S32, SHAPE(2, 1), INTS(2, 1)),
                                  0);
    check_on_every_route_and_team(tensor_fill_counting(ones("a", DNNB_F32, SHAPE(1, 40), INTS(1, 3)), 1),
                                  ones("b", DNNB_F32, SHAPE(40, 20), NULL), ones("c", DNNB_F32, SHAPE(1, 20), NULL), 0);
}

/* Odd and even sums, whole AMX tiles and ragged ones, with a's rows packed and padded. */
Test(onednn_faults, an_infinity_among_halves_stays_infinite_and_in_its_row)
{
    const int64_t sums[] = {5, 48, 64, 406};
    for (int i = 0; i < 4 * COUNT(sums); i++) {
        const dnnb_dtype type = i % 2 ? DNNB_BF16 : DNNB_F16;
        const int64_t k = sums[i / 4], padding = i / 2 % 2 ? 8 : 0;
        tensor *a = ones("a", type, SHAPE(40, k), INTS(k + padding, 1));
        for (int64_t row = 1; row < 40; row += 2)
            tensor_set(a, row * k + ONE_OF(int64_t, 0, k - 1, k / 2 - 1, random_int(0, k - 1)), INFINITY);
        check_on_every_route_and_team(a, ones("b", type, SHAPE(k, 6), INTS(1, k)),
                                      ones("c", type, SHAPE(40, 6), INTS(8, 1)), 0);
    }
}

/* At this level oneDNN leaves the post-ops to scalar code, whose sigmoid makes 0 of NaN. */
Test(onednn_faults, nan_survives_a_fused_sigmoid_in_reference_code)
{
    dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_SIGMOID;
    CHECK_EQ(setenv("ONEDNN_MAX_CPU_ISA", "SSE41", 1), 0);
    for (trial t = each_route(); trial_next(&t);)
        for (int beta = 0; beta <= 1; beta++) {
            options.beta = beta;
            const tensor *x = ones("x", DNNB_F32, SHAPE(45, 5), INTS(1, 48)),
                         *y = ones("y", DNNB_F32, SHAPE(45, 15), INTS(16, 1));
            const tensor *w = tensor_fill(ones("w", DNNB_F32, SHAPE(15, 5), NULL), NAN);
            CHECK_OK(dnnb_linear_forward(t.stream, &options, input_of(x), input_of(w), DNNB_NO_INPUT, output_of(y),
                                         DNNB_NO_OUTPUT));
            check_filled(y, 0, NAN);
        }
}

static void check_small_product(dnnb_stream *stream, int64_t rows)
{
    const tensor *a = ones("a", DNNB_F32, SHAPE(rows, 8), NULL), *b = ones("b", DNNB_F32, SHAPE(8, 8), NULL);
    const tensor *c = tensor_clone(a);
    CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(a), input_of(b), output_of(c)));
    check_filled(c, 0, 8);
}

enum { FAR = 1 << 25 };

Test(onednn_faults, a_huge_stride_costs_neither_its_call_nor_the_next)
{
    const size_t bytes = 4 * sizeof(float) * FAR;
    float *far = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(far != MAP_FAILED);
    for (int i = 0; i < 16; i++)
        far[i / 4 * FAR + i % 4] = 2;
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *near = ones("near", DNNB_F32, SHAPE(4, 4), NULL), *c = tensor_clone(near);
        for (int i = 0; i < 4; i++) {
            const dnnb_input wide = dnnb_in(desc_new(DNNB_F32, SHAPE(4, 4), i % 2 ? INTS(FAR, 1) : INTS(1, FAR)), far);
            CHECK_OK(dnnb_matmul_forward(t.stream, NULL, i / 2 ? wide : input_of(near), i / 2 ? input_of(near) : wide,
                                         output_of(c)));
            check_filled(c, 0, 8);
        }
        check_small_product(t.stream, 2 + t.seed);
        CHECK_EQ(ran_on_onednn(t.stream), t.route == DNNB_ROUTE_ONEDNN);
    }
    CHECK_EQ(munmap(far, bytes), 0);
}

/* oneDNN 3.13.4 fails at this on AVX-512, and then at every new primitive on the thread. Elsewhere it may succeed, and
   only the failures that tests/internal/ injects cover the case. */
static dnnl_status_t build_with_a_huge_stride(dnnb_stream *stream)
{
    dnnl_engine_t engine = NULL;
    dnnl_memory_desc_t near = NULL, far = NULL;
    dnnl_primitive_desc_t description = NULL;
    dnnl_primitive_t primitive = NULL;
    CHECK_OK(dnnb_stream_get_onednn_engine(stream, &engine));
    CHECK_EQ(dnnl_memory_desc_create_with_strides(&near, 2, (dnnl_dims_t){4, 4}, dnnl_f32, NULL), dnnl_success);
    CHECK_EQ(dnnl_memory_desc_create_with_strides(&far, 2, (dnnl_dims_t){4, 4}, dnnl_f32, (dnnl_dims_t){1, FAR}),
             dnnl_success);
    dnnl_status_t status = dnnl_matmul_primitive_desc_create(&description, engine, near, far, NULL, near, NULL);
    if (status == dnnl_success)
        status = dnnl_primitive_create(&primitive, description);
    dnnl_primitive_destroy(primitive);
    dnnl_primitive_desc_destroy(description);
    dnnl_memory_desc_destroy(near);
    dnnl_memory_desc_destroy(far);
    return status;
}

Test(onednn_faults, calls_go_on_after_the_caller_has_broken_onednns_code_generator)
{
    const bool is_broken = build_with_a_huge_stride(NULL) == dnnl_runtime_error;
    check_operation("dnnb_matmul_forward", SMALL_CALL, 60);
    check_operation("dnnb_softmax_forward", SMALL_CALL, 20);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 3);
    check_small_product(stream, 77);
    CHECK_EQ(ran_on_onednn(stream), !is_broken);
}

/* AddressSanitizer's own allocator can hang a child that is forked while another thread allocates. */
#ifndef UNDER_ADDRESS_SANITIZER
static atomic_bool building;

static void *build_primitives(void *unused)
{
    for (int64_t rows = 2; building; rows = rows % 3000 + 1) {
        check_small_product(stream_new(DNNB_ROUTE_ONEDNN, 1), rows);
        scratch_release();
    }
    return unused;
}

static int run_in_child(dnnb_stream *stream, const tensor *a, const tensor *c)
{
    enum { SECONDS = 120 }; /* only a hang takes this long */
    alarm(SECONDS);
    const bool is_right = dnnb_matmul_forward(stream, NULL, input_of(a), input_of(a), output_of(c)) == DNNB_OK &&
                          tensor_get(c, 0) == (double)a->shape.dims[0];
    return !is_right ? 1 : ran_on_onednn(stream) ? 2 : 0;
}

Test(onednn_faults, a_child_forked_during_a_build_stays_out_of_onednn)
{
    enum { CHILDREN = 30 };
    const tensor *a = ones("a", DNNB_F32, SHAPE(20, 20), NULL), *c = tensor_clone(a);
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
    CHECK_OK(dnnb_matmul_forward(stream, NULL, input_of(a), input_of(a), output_of(c)));
    CHECK_OK(dnnb_stream_set_route(stream, DNNB_ROUTE_ONEDNN));

    pthread_t builder;
    building = true;
    CHECK_EQ(pthread_create(&builder, NULL, build_primitives, NULL), 0);
    for (int i = 0; i < CHILDREN; i++) {
        const pid_t child = fork();
        if (child == 0)
            _exit(run_in_child(stream, a, c));
        int status = -1;
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        CHECK_EQ(status, 0);
    }
    building = false;
    CHECK_EQ(pthread_join(builder, NULL), 0);
    check_small_product(stream, 20);
    CHECK(ran_on_onednn(stream));
}
#endif
