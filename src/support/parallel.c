#include "support/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include <dnnb/stream.h>

#include "support/arithmetic.h"
#include "support/float_mode.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define NEVER_HAD_THREADS __libc_single_threaded
#else
#define NEVER_HAD_THREADS false
#endif

static bool threads_lost;

static void after_fork_in_child(void)
{
    threads_lost = threads_lost || !NEVER_HAD_THREADS;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

bool dnnb_forked_from_threads(void)
{
    return threads_lost;
}

/* libgomp ends the threads that a smaller region leaves out, and starts new ones for the next larger region. So every
   region has the size that was last settled here, and the threads that a job does not need return at once. */
static _Thread_local int settled_size;

int dnnb_team_size(int requested)
{
    /* libgomp in a forked child waits for ever on the parent's worker threads, whoever started them. */
    if (threads_lost || omp_in_parallel() || omp_get_max_active_levels() == 0)
        return 1;
    settled_size =
        (int)min(requested ? requested : omp_get_max_threads(), min(omp_get_thread_limit(), DNNB_MAX_THREADS));
    return settled_size;
}

/* What GCC turns a parallel region into, and so what oneDNN calls. Every OpenMP runtime exports it. Clang's pragma
   would tie dnnb to libomp instead, and a process could end up with dnnb on one pool of threads and oneDNN on another.
 */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

typedef struct {
    parallel_task *run;
    const void *context;
    int64_t count;
    int threads;
    float_mode callers_mode;
    _Atomic int64_t taken, finished;
} job;

static void work_on(void *data)
{
    job *shared = data;
    (void)atomic_load_explicit(&shared->taken, memory_order_acquire);
    const int thread = omp_get_thread_num(), team = (int)min(omp_get_num_threads(), shared->threads);
    const float_mode own_mode = float_mode_read();
    float_mode_switch(own_mode, shared->callers_mode);
    for (int64_t task = thread; task < shared->count && thread < team;) {
        shared->run(shared->context, task, thread);
        task = team + (shared->count > team ? atomic_fetch_add_explicit(&shared->taken, 1, memory_order_relaxed) : 0);
    }
    float_mode_switch(shared->callers_mode, own_mode);
    atomic_fetch_add_explicit(&shared->finished, 1, memory_order_release);
}

void dnnb_parallel_for(int threads, int64_t count, parallel_task *run, const void *context)
{
    if (threads == 1 || count <= 1) {
        for (int64_t task = 0; task < count; task++)
            run(context, task, 0);
        return;
    }
    /* The runtime orders the start and the end of the region already. Releasing and acquiring say so again where
       ThreadSanitizer can see it, so that it reports real races only. */
    job shared = {
        .run = run, .context = context, .count = count, .threads = threads, .callers_mode = float_mode_read()};
    atomic_store_explicit(&shared.taken, 0, memory_order_release);
    GOMP_parallel(work_on, &shared, (unsigned)max(threads, settled_size), 0);
    (void)atomic_load_explicit(&shared.finished, memory_order_acquire);
}

team_setting dnnb_team_impose(int threads)
{
    const team_setting callers = {omp_get_max_threads(), omp_get_dynamic()};
    dnnb_team_restore((team_setting){threads, 0});
    return callers;
}

void dnnb_team_restore(team_setting callers)
{
    omp_set_num_threads(callers.threads);
    omp_set_dynamic(callers.dynamic);
}
