/* Fails the Nth allocation of the library, for every N, and counts what is left. The library allocates through
   posix_memalign alone, which the linker wraps, as it does free. */
#include <dnnb/onednn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/support.h"

int __real_posix_memalign(void **out, size_t alignment, size_t bytes);
void __real_free(void *block);

enum { MAX_LIVE = 4096 };
static void *live[MAX_LIVE];
static int live_count;
static int64_t requests, failing_request = -1;

int __wrap_posix_memalign(void **out, size_t alignment, size_t bytes)
{
    if (requests++ == failing_request)
        return ENOMEM;
    CHECK(live_count < MAX_LIVE);
    CHECK_EQ(__real_posix_memalign(out, alignment, bytes), 0);
    live[live_count++] = *out;
    return 0;
}

void __wrap_free(void *block)
{
    for (int i = 0; i < live_count; i++)
        if (live[i] == block)
            live[i] = live[--live_count];
    __real_free(block);
}

/* Returns false once the call makes fewer than n + 1 allocations. */
static bool fail_allocation(int64_t n, const char *name, const test_call *call, const trial *t)
{
    const int live_before = live_count;
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
    CHECK_OK(dnnb_stream_set_route(stream, t->route));
    CHECK_OK(dnnb_stream_set_threads(stream, t->threads));

    failing_request = requests + n;
    const dnnb_status status = call_run(call, stream);
    const bool failed = requests > failing_request;
    failing_request = -1;
    CHECK_STATUS(status, failed ? DNNB_NO_MEMORY : DNNB_OK);
    if (failed) {
        CHECK_HAS(dnnb_last_error(), name);
        CHECK_OK(call_run(call, stream));
    }

    const int64_t warm = requests, misses = stats_of(stream).misses;
    check_call(call, stream);
    CHECK_THAT(requests == warm && stats_of(stream).misses == misses, "a repeated call allocated or built something");
    dnnb_stream_destroy(stream);
    CHECK_EQ(live_count, live_before);
    return failed;
}

static void check_operations(void)
{
    int64_t failures = 0;
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(40); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 13 == 2 ? LARGE_CALL : SMALL_CALL);
            for (int64_t n = 0; fail_allocation(n, op->name, &call, &t); n++)
                failures++;
        }
    CHECK(failures > 0);
}

/* Makes one of each object, and stops at the first failure. */
static dnnb_status make_objects(void)
{
    dnnb_desc *descs[3] = {NULL};
    dnnb_stream *streams[2] = {NULL};
    const_dnnl_memory_desc_t memory_desc = NULL;
    dnnl_stream_t onednn_stream = NULL;
    dnnb_status status = dnnb_desc_create(&descs[0], DNNB_F32, 2, INTS(2, 3), NULL);
    status = status ? status : dnnb_desc_clone(&descs[1], descs[0]);
    status = status ? status : dnnb_desc_to_onednn(descs[1], &memory_desc);
    status = status ? status : dnnb_desc_from_onednn(&descs[2], memory_desc);
    status = status ? status : dnnb_stream_create(&streams[0], DNNB_CPU, 0);
    status = status ? status : dnnb_stream_set_cache_capacity(streams[0], 1000);
    status = status ? status : dnnb_stream_get_onednn_stream(streams[0], &onednn_stream);
    status = status ? status : dnnb_stream_from_onednn(&streams[1], onednn_stream);
    for (int i = 0; i < COUNT(descs); i++)
        dnnb_desc_destroy(descs[i]);
    dnnb_stream_destroy(streams[1]);
    dnnb_stream_destroy(streams[0]);
    return status;
}

/* The same for each way to make packed weights, and to read them back. */
static dnnb_status make_weights(void)
{
    enum { OUT = 32, IN = 32 };
    static float values[OUT * IN];
    static uint8_t bytes[OUT * IN / 2];
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    options.bits = 4;
    dnnb_desc *desc[3] = {NULL};
    dnnb_stream *stream = NULL;
    dnnb_weights *weights[3] = {NULL};
    dnnb_status status = dnnb_stream_create(&stream, DNNB_CPU, 0);
    status = status ? status : dnnb_desc_create(&desc[0], DNNB_F32, 2, INTS(OUT, IN), NULL);
    status = status ? status : dnnb_desc_create(&desc[1], DNNB_U8, 2, INTS(OUT, IN / 2), NULL);
    status = status ? status : dnnb_desc_create(&desc[2], DNNB_F32, 2, INTS(OUT, 1), NULL);
    const dnnb_input codes = dnnb_in(desc[1], bytes), scales = dnnb_in(desc[2], values);
    status = status ? status : dnnb_weights_create(&weights[0], stream, &options, dnnb_in(desc[0], values));
    status = status ? status : dnnb_stream_trim(stream);
    status = status
                 ? status
                 : dnnb_weights_get_codes(stream, weights[0], dnnb_out(desc[1], bytes), DNNB_NO_OUTPUT, DNNB_NO_OUTPUT);
    status = status ? status : dnnb_stream_trim(stream);
    status = status ? status
                    : dnnb_weights_create_from_codes(&weights[1], stream, &options, IN, codes, scales, DNNB_NO_INPUT);
    status = status ? status : dnnb_desc_set(desc[1], DNNB_U8, 3, INTS(1, IN, OUT / 2), NULL);
    status = status ? status : dnnb_desc_set(desc[2], DNNB_F32, 3, INTS(1, OUT, 2), NULL);
    status = status ? status : dnnb_weights_borrow_int4(&weights[2], codes, scales);
    for (int i = 0; i < COUNT(weights); i++) {
        dnnb_weights_destroy(weights[i]);
        dnnb_desc_destroy(desc[i]);
    }
    dnnb_stream_destroy(stream);
    return status;
}

static void fail_each_allocation(dnnb_status (*make)(void))
{
    bool failed = true;
    for (int64_t n = 0; failed; n++) {
        failing_request = requests + n;
        const dnnb_status status = make();
        failed = requests > failing_request;
        CHECK_STATUS(status, failed ? DNNB_NO_MEMORY : DNNB_OK);
        CHECK(live_count == 0 && (failed || n > 0));
    }
    failing_request = -1;
}

static void check_objects(void)
{
    fail_each_allocation(make_objects);
    fail_each_allocation(make_weights);

    dnnb_desc *desc = desc_new(DNNB_F32, SCALAR, NULL);
    const int64_t before = requests;
    CHECK_OK(dnnb_desc_set(desc, DNNB_F16, 2, INTS(2, 3), NULL));
    CHECK_EQ(requests, before);
    scratch_release();
}

static void *use_default_stream(void *unused)
{
    failing_request = requests;
    CHECK_STATUS(dnnb_stream_set_route(NULL, DNNB_ROUTE_ONEDNN), DNNB_NO_MEMORY);
    CHECK_OK(dnnb_stream_set_route(NULL, DNNB_ROUTE_ONEDNN));
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(4, 40), PACKED);
    CHECK_OK(dnnb_softmax_forward(NULL, NULL, input_of(x), output_of(x)));
    scratch_release();
    CHECK(live_count > 0);
    return unused;
}

static void check_thread_exit(void)
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, use_default_stream, NULL), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    CHECK_EQ(live_count, 0);
}

int main(void)
{
    notes_print_on_crash();
    check_objects();
    check_thread_exit();
    check_operations();
    return EXIT_SUCCESS;
}
