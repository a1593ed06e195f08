/* A framework's own threads in the place of OpenMP's. ThreadSanitizer runs these. */
#include <dirent.h>

#include "operations/copy.h"
#include "operations/matmul.h"
#include "operations/softmax.h"
#include "suite.h"
#include "support/pool.h"

static int threads_in_process(void)
{
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    int count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

Test(pool, every_operation_runs_on_it_and_on_no_other_thread)
{
    const int sizes[] = {3, MAX_WORKERS};
    for (int i = 0; i < COUNT(sizes); i++) {
        pool workers;
        pool_open(&workers, sizes[i]);
        const int threads = threads_in_process();
        for (const operation *op = operations(); op; op = op->next)
            for (trial t = trials(2); trial_next(&t);) {
                dnnb_stream *stream = stream_on(run_on_workers, &workers, sizes[i]);
                const test_call call = call_draw(op, LARGE_CALL);
                check_call(&call, stream);
                CHECK(!ran_on_onednn(stream) && stats_of(stream).misses == 0);
            }
        CHECK(threads_in_process() <= threads);
        CHECK(workers.jobs > 0 && workers.widest_job > 2 && workers.widest_job <= sizes[i]);
        pool_close(&workers);
    }
}

static void check_pool_against_openmp(const test_call *call, int threads)
{
    const test_call again = call_clone(call);
    note("a team of %d", threads);
    CHECK_OK(call_run(call, stream_new(DNNB_ROUTE_OWN, threads)));
    CHECK_OK(call_run(&again, stream_on(run_backwards, NULL, threads)));
    check_same_outputs(call, &again);
}

/* On a large team, most of these calls have work for only some of the threads. */
Test(pool, tasks_run_one_after_another_give_the_bits_of_an_openmp_team)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(12); trial_next(&t);) {
            const test_call call = call_draw(op, t.seed % 3 ? LARGE_CALL : SMALL_CALL);
            check_pool_against_openmp(&call, t.seed % 6 == 1 ? 5 : (int)random_int(32, 64));
        }
}

static void square_ones(dnnb_stream *stream, const dnnb_contract_options *options)
{
    enum { SIZE = 200 };
    const tensor *ones = tensor_fill(tensor_new("ones", DNNB_F32, SHAPE(SIZE, SIZE), PACKED), 1),
                 *c = tensor_clone(ones);
    CHECK_OK(dnnb_einsum_forward(stream, options, "ik,kj", input_of(ones), input_of(ones), output_of(c)));
    check_filled(c, 0, SIZE);
}

Test(pool, the_streams_setting_lowers_the_team_and_null_restores_openmp)
{
    pool workers;
    pool_open(&workers, 8);
    dnnb_stream *stream = stream_on(run_on_workers, &workers, 8);
    CHECK_OK(dnnb_stream_set_threads(stream, 3));
    square_ones(stream, NULL);
    const int jobs = workers.jobs;
    CHECK(jobs > 0 && workers.widest_job == 3);
    CHECK_OK(dnnb_stream_set_thread_pool(stream, NULL));
    square_ones(stream, NULL);
    CHECK(workers.jobs == jobs && ran_on_onednn(stream));
    pool_close(&workers);
}

/* The most threads that the call asks of a pool of 64, or 0 if it stays on the calling thread. */
static int widest_job_of(test_call call)
{
    pool workers;
    pool_open(&workers, MAX_WORKERS);
    check_call(&call, stream_on(run_on_workers, &workers, MAX_WORKERS));
    pool_close(&workers);
    return workers.widest_job;
}

static tensor *noise(tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new("noise", DNNB_F32, shape, PACKED), -1, 1);
}

static test_call product_of_size(int64_t size)
{
    tensor *a = noise(SHAPE(size, size));
    return matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, a, tensor_clone(a));
}

static test_call softmax_of_size(int64_t size)
{
    tensor *x = noise(SHAPE(size, 2 * size));
    return softmax_forward_call((dnnb_softmax_options)DNNB_SOFTMAX_OPTIONS_INIT, x, x);
}

static test_call copy_of_size(int64_t size)
{
    tensor *x = noise(SHAPE(size, 8 * size));
    return copy_call((dnnb_copy_options)DNNB_COPY_OPTIONS_INIT, x, tensor_clone(x));
}

/* A long sum is cut by the team's size. These lengths cross those at which a second thread begins to pay. */
Test(pool, a_sum_that_barely_repays_threads_has_the_bits_of_an_openmp_team)
{
    for (int threads = 32; threads <= 64; threads += 16)
        for (int64_t terms = 500; terms < 20000; terms += terms / 4) {
            const test_call call =
                call_ready(matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, noise(SHAPE(3, terms)),
                                               noise(SHAPE(terms, 16)), noise(SHAPE(3, 16))));
            check_pool_against_openmp(&call, threads);
            scratch_release();
        }
}

Test(pool, a_small_call_asks_for_only_the_threads_that_it_needs)
{
    test_call (*const calls[])(int64_t) = {product_of_size, softmax_of_size, copy_of_size};
    const int64_t small_sizes[] = {112, 160, 160};
    for (int i = 0; i < COUNT(calls); i++) {
        const int tiny = widest_job_of(calls[i](16)), small = widest_job_of(calls[i](small_sizes[i]));
        const int larger = widest_job_of(calls[i](224));
        CHECK_THAT(tiny == 0 && small >= 2 && small < MAX_WORKERS && larger > small,
                   "call %d took %d, %d and %d threads", i, tiny, small, larger);
        scratch_release();
    }
}

typedef struct {
    test_call call;
    dnnb_stream *stream;
} nested_call;

static void call_dnnb(void *context, const dnnb_block *block)
{
    const nested_call *nested = context;
    if (block->row == 0 && block->column == 0)
        CHECK_OK(call_run(&nested->call, nested->stream));
}

Test(pool, a_call_from_within_a_task_starts_no_team)
{
    pool workers;
    pool_open(&workers, 3);
    const int threads = threads_in_process();
    dnnb_contract_options options = DNNB_CONTRACT_OPTIONS_INIT;
    tensor *a = tensor_fill(tensor_new("a", DNNB_F32, SHAPE(150, 150), PACKED), 1);
    nested_call nested = {matmul_forward_call((dnnb_matmul_options)DNNB_MATMUL_OPTIONS_INIT, a, a, tensor_clone(a)),
                          stream_new(DNNB_ROUTE_OWN, 4)};
    options.output_kernel = call_dnnb;
    options.output_kernel_context = &nested;
    square_ones(stream_on(run_on_workers, &workers, 3), &options);
    square_ones(stream_on(run_on_workers, &workers, 1), &options);
    CHECK_EQ(threads_in_process(), threads);
    check_outputs(&nested.call);
    pool_close(&workers);
}
