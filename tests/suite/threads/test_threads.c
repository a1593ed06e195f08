/* Callers' threads. ThreadSanitizer runs these. */
#include <dnnb/onednn.h>
#include <pthread.h>

#include "operations/linear.h"
#include "operations/weights.h"
#include "suite.h"

enum { THREADS = 4, REPEATS = 3 };

static void on_threads(void *(*body)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, body, argument), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

typedef struct {
    test_call call;
    dnnb_route route;
    int threads;
} shared_call;

/* On the thread's default stream, which nothing but the end of the thread frees. */
static void *repeat_call(void *argument)
{
    const shared_call *shared = argument;
    const test_call call = call_clone(&shared->call);
    CHECK_OK(dnnb_stream_set_route(NULL, shared->route));
    CHECK_OK(dnnb_stream_set_threads(NULL, shared->threads));
    for (int i = 0; i < (shared->threads == 1 ? REPEATS : 1); i++)
        check_call(&call, NULL);
    scratch_release();
    return NULL;
}

Test(threads, many_threads_share_descriptors_and_inputs)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(10); trial_next(&t);) {
            const bool large = t.seed % 10 == 2 || t.seed % 10 == 5;
            shared_call shared = {call_draw(op, large ? LARGE_CALL : SMALL_CALL), t.route, large ? 2 : 1};
            const test_call warm_up = call_clone(&shared.call);
            if (one_in(2))
                CHECK_OK(call_run(&warm_up, t.stream));
            on_threads(repeat_call, &shared);
        }
}

typedef struct {
    test_call calls[2];
    const tensor *codes;
} shared_weights;

static void *use_weights(void *argument)
{
    const shared_weights *shared = argument;
    const dnnb_weights *weights = shared->calls[0].inputs[1]->packed;
    for (int i = 0; i < COUNT(shared->calls); i++) {
        const test_call call = call_clone(&shared->calls[i]);
        check_call(&call, stream_with(DNNB_MATH_DEFAULT, 1));
        check_call(&call, stream_with(DNNB_MATH_INT8, 3));
    }
    const tensor *codes = tensor_new("codes", DNNB_U8, shared->codes->shape, PACKED);
    CHECK_OK(dnnb_weights_get_codes(NULL, weights, output_of(codes), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    check_same_bits(codes, shared->codes);
    scratch_release();
    return NULL;
}

/* A team packs them, on a stream that is gone before they are used. */
Test(threads, many_threads_use_the_same_packed_weights_in_every_way)
{
    for (trial t = trials_with_math(4, DNNB_MATH_INT8); trial_next(&t);) {
        weights_format format = random_int8_format();
        format.is_signed = false;
        const plain_codes codes = random_codes(format, SHAPE(200, 300), fill_with_noise);
        dnnb_stream *maker = NULL;
        CHECK_OK(dnnb_stream_create(&maker, DNNB_CPU, 0));
        CHECK_OK(dnnb_stream_set_threads(maker, 3));
        backward_tensors of = {.w = pack_codes(maker, codes)};
        dnnb_stream_destroy(maker);

        const int64_t rows = t.seed % 2 ? 2 : 20;
        const dnnb_linear_options options = DNNB_LINEAR_OPTIONS_INIT;
        of.x = random_input("x", DNNB_F32, SHAPE(rows, 300));
        of.dy = random_input("dy", DNNB_F32, SHAPE(rows, 200));
        of.dx = random_output("dx", DNNB_F32, of.x->shape, 0);
        tensor *y = random_output("y", DNNB_F32, of.dy->shape, 0);
        shared_weights shared = {
            {linear_forward_call(options, of.x, of.w, NULL, y, NULL), linear_backward_call(options, of)},
            codes_in_bytes(codes.codes, format.bits, 0)};
        on_threads(use_weights, &shared);
    }
}

static void *fail_and_configure(void *unused)
{
    CHECK(strcmp(dnnb_last_error(), "") == 0);
    CHECK_EQ(stats_of(NULL).capacity, 256);
    CHECK_OK(dnnb_stream_set_cache_capacity(NULL, 3));
    CHECK_REFUSED(dnnb_stream_set_threads(NULL, -22), DNNB_BAD_ARGUMENT, "-22");
    return unused;
}

Test(threads, each_thread_has_its_own_message_and_default_stream)
{
    CHECK_STATUS(dnnb_stream_set_threads(NULL, -11), DNNB_BAD_ARGUMENT);
    CHECK_OK(dnnb_stream_set_cache_capacity(NULL, 5));
    on_threads(fail_and_configure, NULL);
    CHECK_HAS(dnnb_last_error(), "-11");
    CHECK_EQ(stats_of(NULL).capacity, 5);
}

static void *unwrap(void *desc)
{
    const_dnnl_memory_desc_t memory_desc = NULL;
    CHECK_OK(dnnb_desc_to_onednn(desc, &memory_desc));
    CHECK_EQ(dnnl_memory_desc_get_size(memory_desc), dnnb_desc_span(desc));
    return NULL;
}

Test(threads, threads_unwrap_one_descriptor_at_once)
{
    for (int i = 1; i <= 30; i++)
        on_threads(unwrap, desc_new(DNNB_F32, SHAPE(i, 3), NULL));
}

static void *start_up(void *unused)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(4), PACKED);
    CHECK_OK(dnnb_softmax_forward(stream, NULL, input_of(x), output_of(x)));
    check_filled(x, 0, 0.25);
    scratch_release();
    return unused;
}

Test(threads, the_first_calls_of_a_process_may_race)
{
    on_threads(start_up, NULL);
}
