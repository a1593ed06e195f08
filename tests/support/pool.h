/* Stand-ins for a framework's own threads. */
#ifndef TESTS_POOL_H
#define TESTS_POOL_H

#include <dnnb/dnnb.h>
#include <pthread.h>
#include <stdbool.h>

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

void pool_open(pool *self, int size);
void pool_close(pool *self);

/* Two ways to run a job: on the pool that is the context, or on the calling thread from the last index to the first. */
void run_on_workers(void *context, int count, dnnb_pool_task task, void *data);
void run_backwards(void *context, int count, dnnb_pool_task task, void *data);

/* A stream that needs no destroying. It asks for oneDNN, which a pool must overrule. */
dnnb_stream *stream_on(void (*parallel_for)(void *, int, dnnb_pool_task, void *), void *context, int threads);

#endif
