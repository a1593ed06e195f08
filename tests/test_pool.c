/* A framework's own threads in the place of OpenMP's. ThreadSanitizer runs these. */
#include <dirent.h>
#include <pthread.h>

#include "operations/matmul.h"
#include "suite.h"

enum { MAX_WORKERS = 64 };

/* A plain pool, whose workers take the indices of one job at a time. The calling thread only waits. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t workers[MAX_WORKERS];
    int size;
    bool is_closing;
    dnnb_pool_task task;
    void *data;
    int count, started, finished;
    int jobs, widest_job;
} pool;

static void *work(void *context)
{
    pool *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->is_closing) {
        if (self->started == self->count) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const int index = self->started++;
        pthread_mutex_unlock(&self->lock);
        self->task(self->data, index);
        pthread_mutex_lock(&self->lock);
        if (++self->finished == self->count)
            pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void run_on_workers(void *context, int count, dnnb_pool_task task, void *data)
{
    pool *self = context;
    pthread_mutex_lock(&self->lock);
    self->task = task;
    self->data = data;
    self->count = count;
    self->started = self->finished = 0;
    self->jobs++;
    self->widest_job = count > self->widest_job ? count : self->widest_job;
    pthread_cond_broadcast(&self->changed);
    while (self->finished < count)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void pool_open(pool *self, int size)
{
    *self = (pool){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .size = size};
    for (int i = 0; i < size; i++)
        CHECK_EQ(pthread_create(&self->workers[i], NULL, work, self), 0);
}

static void pool_close(pool *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < self->size; i++)
        CHECK_EQ(pthread_join(self->workers[i], NULL), 0);
}

static dnnb_stream *stream_on(void (*parallel_for)(void *, int, dnnb_pool_task, void *), void *context, int threads)
{
    dnnb_thread_pool hook = DNNB_THREAD_POOL_INIT;
    hook.parallel_for = parallel_for;
    hook.context = context;
    hook.threads = threads;
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 0);
    CHECK_OK(dnnb_stream_set_thread_pool(stream, &hook));
    return stream;
}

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

static void run_backwards(void *context, int count, dnnb_pool_task task, void *data)
{
    (void)context;
    for (int index = count - 1; index >= 0; index--)
        task(data, index);
}

Test(pool, tasks_run_one_after_another_give_the_bits_of_an_openmp_team)
{
    for (const operation *op = operations(); op; op = op->next)
        for (trial t = trials(2); trial_next(&t);) {
            const test_call call = call_draw(op, LARGE_CALL), again = call_clone(&call);
            CHECK_OK(call_run(&call, stream_new(DNNB_ROUTE_OWN, 5)));
            CHECK_OK(call_run(&again, stream_on(run_backwards, NULL, 5)));
            for (int i = 0; i < MAX_CALL_OUTPUTS; i++)
                if (call.outputs[i])
                    check_same_bits(call.outputs[i], again.outputs[i]);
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
