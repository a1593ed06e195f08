#include "pool.h"

#include "trial.h"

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

void run_on_workers(void *context, int count, dnnb_pool_task task, void *data)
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

void pool_open(pool *self, int size)
{
    *self = (pool){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .size = size};
    for (int i = 0; i < size; i++)
        CHECK_EQ(pthread_create(&self->workers[i], NULL, work, self), 0);
}

void pool_close(pool *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < self->size; i++)
        CHECK_EQ(pthread_join(self->workers[i], NULL), 0);
}

dnnb_stream *stream_on(void (*parallel_for)(void *, int, dnnb_pool_task, void *), void *context, int threads)
{
    dnnb_thread_pool hook = DNNB_THREAD_POOL_INIT;
    hook.parallel_for = parallel_for;
    hook.context = context;
    hook.threads = threads;
    dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 0);
    CHECK_OK(dnnb_stream_set_thread_pool(stream, &hook));
    return stream;
}

void run_backwards(void *context, int count, dnnb_pool_task task, void *data)
{
    (void)context;
    for (int index = count - 1; index >= 0; index--)
        task(data, index);
}
