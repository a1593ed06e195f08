/* A framework's allocator and log. test_pool.c has its threads. */
#include <stdio.h>
#include <stdlib.h>

#include "suite.h"

typedef struct {
    int64_t requests, failing_request, live_bytes;
    size_t misalignment;
} arena;

static void *arena_allocate(void *context, size_t bytes, size_t alignment)
{
    arena *self = context;
    char *memory = NULL;
    if (++self->requests == self->failing_request)
        return NULL;
    CHECK_EQ(posix_memalign((void **)&memory, alignment, bytes + self->misalignment), 0);
    self->live_bytes += (int64_t)bytes;
    return memset(memory + self->misalignment, 0xff, bytes); /* a framework's memory is not fresh */
}

static void arena_deallocate(void *context, void *memory, size_t bytes)
{
    arena *self = context;
    self->live_bytes -= (int64_t)bytes;
    free((char *)memory - self->misalignment);
}

static dnnb_allocator allocator_of(arena *self)
{
    dnnb_allocator allocator = DNNB_ALLOCATOR_INIT;
    allocator.allocate = arena_allocate;
    allocator.deallocate = arena_deallocate;
    allocator.context = self;
    return allocator;
}

Test(hooks, the_allocator_supplies_every_operations_workspace)
{
    int64_t requests = 0;
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = each_route(); trial_next(&t);) {
            arena memory = {0};
            const dnnb_allocator allocator = allocator_of(&memory);
            const test_call call = call_draw(op, t.seed == 4 ? LARGE_CALL : SMALL_CALL);
            check_call(&call, t.stream); /* so that there is a workspace from before to return */
            CHECK_OK(dnnb_stream_set_allocator(t.stream, &allocator));
            check_call(&call, t.stream);
            CHECK_EQ(memory.live_bytes, stats_of(t.stream).workspace_bytes);
            CHECK_OK(dnnb_stream_set_allocator(t.stream, NULL));
            CHECK_EQ(memory.live_bytes, 0);
            requests += memory.requests;
        }
    CHECK(requests > 0);
}

static dnnb_status run_softmax(dnnb_stream *stream, int64_t terms)
{
    const tensor *x = tensor_new("x", DNNB_F16, SHAPE(2, 8), PACKED),
                 *y = tensor_new("y", DNNB_F32, SHAPE(2, terms), 0);
    const dnnb_status status = dnnb_softmax_forward(stream, NULL, input_of(x), output_of(y));
    check_filled(y, 0, status == DNNB_OK ? 0.125 : 0);
    return status;
}

Test(hooks, an_allocator_that_fails_or_misaligns_costs_one_call)
{
    arena memory = {.failing_request = 1};
    const dnnb_allocator allocator = allocator_of(&memory);
    dnnb_stream *stream = NULL;
    CHECK_OK(dnnb_stream_create(&stream, DNNB_CPU, 0));
    CHECK_OK(dnnb_stream_set_allocator(stream, &allocator));
    CHECK_STATUS(run_softmax(stream, 8), DNNB_NO_MEMORY);
    CHECK_HAS(dnnb_last_error(), "dnnb_softmax_forward", "workspace");
    memory.misalignment = 16;
    CHECK_STATUS(run_softmax(stream, 8), DNNB_BAD_ARGUMENT);
    CHECK_HAS(dnnb_last_error(), "allocator", "alignment of 64", "16");
    CHECK_EQ(memory.live_bytes, 0);
    memory.misalignment = 0;

    CHECK_OK(run_softmax(stream, 8));
    CHECK(memory.live_bytes > 0);
    CHECK_OK(dnnb_stream_trim(stream));
    CHECK_EQ(memory.live_bytes, 0);
    CHECK_OK(run_softmax(stream, 8));
    dnnb_stream_destroy(stream);
    CHECK_EQ(memory.live_bytes, 0);
}

typedef struct {
    int lines;
    dnnb_log_level level;
    char message[512];
} journal;

static void journal_write(void *context, dnnb_log_level level, const char *message)
{
    journal *self = context;
    self->lines++;
    self->level = level;
    snprintf(self->message, sizeof self->message, "%s", message);
}

Test(hooks, the_log_gets_the_lines_up_to_its_level)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
    journal seen = {0};
    dnnb_logger logger = DNNB_LOGGER_INIT;
    logger.write = journal_write;
    logger.context = &seen;
    CHECK_OK(dnnb_stream_set_logger(stream, &logger));
    CHECK_OK(run_softmax(stream, 8));
    CHECK_EQ(seen.lines, 0);
    CHECK_STATUS(run_softmax(stream, 9), DNNB_BAD_SHAPE);
    CHECK(seen.lines == 1 && seen.level == DNNB_LOG_ERROR);
    CHECK_HAS(seen.message, dnnb_last_error(), "[2, 9]", "DNNB_BAD_SHAPE");

    logger.max_level = DNNB_LOG_TRACE;
    CHECK_OK(dnnb_stream_set_logger(stream, &logger));
    CHECK_OK(run_softmax(stream, 8));
    CHECK(seen.lines == 2 && seen.level == DNNB_LOG_TRACE && !strchr(seen.message, '\n'));
    CHECK_HAS(seen.message, "dnnb_softmax_forward x=f16[2, 8] y=f32[2, 8] kernel=dnnb:softmax", "time=");

    CHECK_OK(dnnb_stream_set_logger(stream, NULL));
    CHECK_STATUS(run_softmax(stream, 9), DNNB_BAD_SHAPE);
    CHECK_EQ(seen.lines, 2);
}

static void run_nothing(void *context, int count, dnnb_pool_task task, void *data)
{
    (void)context, (void)count, (void)task, (void)data;
}

Test(hooks, incomplete_hooks_are_refused)
{
    dnnb_allocator allocator = DNNB_ALLOCATOR_INIT;
    allocator.allocate = arena_allocate;
    CHECK_REFUSED(dnnb_stream_set_allocator(NULL, &allocator), DNNB_BAD_ARGUMENT,
                  "dnnb_stream_set_allocator: allocator.deallocate is NULL");
    CHECK_REFUSED(dnnb_stream_set_allocator(NULL, &(dnnb_allocator){0}), DNNB_BAD_ARGUMENT, "DNNB_ALLOCATOR_INIT");

    dnnb_thread_pool pool = DNNB_THREAD_POOL_INIT;
    CHECK_REFUSED(dnnb_stream_set_thread_pool(NULL, &pool), DNNB_BAD_ARGUMENT, "pool.parallel_for is NULL");
    pool.parallel_for = run_nothing;
    pool.threads = 0;
    CHECK_REFUSED(dnnb_stream_set_thread_pool(NULL, &pool), DNNB_BAD_ARGUMENT, "pool.threads is 0");

    dnnb_logger logger = DNNB_LOGGER_INIT;
    CHECK_REFUSED(dnnb_stream_set_logger(NULL, &logger), DNNB_BAD_ARGUMENT, "logger.write is NULL");
    logger.write = journal_write;
    logger.max_level = 3;
    CHECK_REFUSED(dnnb_stream_set_logger(NULL, &logger), DNNB_BAD_ARGUMENT, "logger.max_level is 3");
}
