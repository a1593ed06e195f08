/* Calls from exit handlers, which run before or after the destructors of oneDNN's own statics according to when they
   were registered. Under LeakSanitizer this also shows that a process ends clean. */
#include <stdlib.h>

#include "support/support.h"

static dnnb_stream *kept;
static int64_t next_seed;

/* Each round draws new shapes, which no cache has seen. */
static void call_everything(void)
{
    dnnb_stream *streams[] = {NULL, kept};
    for (const operation *op = operations(); op; op = op->next)
        for (int i = 0; i < 12; i++) {
            notes_clear();
            note("seed %" PRId64, next_seed);
            random_seed((uint64_t)next_seed++);
            const test_call call = call_draw(op, SMALL_CALL);
            check_call(&call, i % 3 < 2 ? streams[i % 3] : stream_new(DNNB_ROUTE_ONEDNN, 2));
            scratch_release();
        }

    const int64_t n = 100 + next_seed % 64;
    const tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(n, n), PACKED), 1), *c = tensor_clone(a);
    CHECK_OK(dnnb_matmul_forward(kept, NULL, input_of(a), input_of(a), output_of(c)));
    check_filled(c, 0, (double)n);
    CHECK_OK(dnnb_softmax_forward(kept, NULL, input_of(a), output_of(c)));
    check_filled(c, 16 * roundoff(DNNB_F32) / (double)n, 1 / (double)n);
    scratch_release();
}

static void last_handler(void)
{
    call_everything();
    dnnb_stream_destroy(kept);
}

int main(void)
{
    notes_print_on_crash();
    CHECK_EQ(atexit(last_handler), 0);
    CHECK_OK(dnnb_stream_create(&kept, DNNB_CPU, 0));
    CHECK_OK(dnnb_stream_set_route(kept, DNNB_ROUTE_ONEDNN));
    CHECK_OK(dnnb_stream_set_route(NULL, DNNB_ROUTE_ONEDNN));
    CHECK_EQ(atexit(call_everything), 0);
    call_everything();
    CHECK_EQ(atexit(call_everything), 0);
    return EXIT_SUCCESS;
}
