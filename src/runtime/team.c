#include "runtime/team.h"

#include <omp.h>
#include <pthread.h>

#include "support/arithmetic.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define NEVER_HAD_THREADS __libc_single_threaded
#else
#define NEVER_HAD_THREADS false
#endif

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER true
#else
#define UNDER_THREAD_SANITIZER false
#endif

/* Waking a second thread and joining it takes about 8,000 cycles with libgomp, so each must have as much to do. */
static const double MIN_CYCLES_PER_THREAD = 8000;

/* Each further thread passes two barriers, whose counters move from core to core. This is an estimate. */
static const double CYCLES_PER_IDLE_THREAD = 500;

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

/* Set during the tasks of a stream with a pool, so that an output kernel's own calls to dnnb start no team. */
static _Thread_local bool is_in_pool;

/* libgomp ends the threads that a smaller region leaves out, and starts new ones for the next larger region, whoever
   opens that. So there every region has the size that was last settled here, and threads without work return at once.
   The runtimes of LLVM and Intel, which export this function, leave such threads asleep. */
static _Thread_local int settled_size;
__attribute__((weak)) int kmp_get_blocktime(void); /* NOLINT(readability-redundant-declaration): omp.h's is not weak */

static bool wakes_whole_team(const dnnb_stream *stream)
{
    return !stream->pool.parallel_for && !kmp_get_blocktime;
}

static int openmp_team(int requested)
{
    /* libgomp in a forked child waits for ever on the parent's worker threads, whoever started them. */
    if (threads_lost || omp_in_parallel() || omp_get_max_active_levels() == 0)
        return 1;
    const int limit = (int)min(omp_get_thread_limit(), DNNB_MAX_THREADS);
    settled_size = (int)min(requested ? requested : omp_get_max_threads(), limit);
    return settled_size;
}

int dnnb_whole_team(const dnnb_stream *stream)
{
    if (is_in_pool)
        return 1;
    if (!stream->pool.parallel_for)
        return openmp_team(stream->threads);
    return stream->threads ? (int)min(stream->threads, stream->pool.threads) : stream->pool.threads;
}

int dnnb_stream_team(const dnnb_stream *stream, double cycles)
{
    if (cycles < 2 * MIN_CYCLES_PER_THREAD)
        return 1;
    const int available = dnnb_whole_team(stream);
    if (cycles >= available * MIN_CYCLES_PER_THREAD)
        return available;
    const int useful = (int)(cycles / MIN_CYCLES_PER_THREAD);
    const double saved = cycles - cycles / useful, wasted = (available - useful) * CYCLES_PER_IDLE_THREAD;
    /* Only libgomp wakes the idle ones. But a team's size decides how sums are cut, so all runtimes follow its rule. */
    return wasted > saved ? 1 : useful;
}

typedef struct {
    parallel_task *run;
    const void *context;
    int64_t count;
    int threads;
    float_mode callers_mode;
    _Atomic int64_t taken, finished;
} job;

/* One thread's share. The runtime orders the start and the end of the job already. Acquiring and releasing say so again
   where ThreadSanitizer can see it, so that it reports real races only. */
static void run_share(job *shared, int thread, int team)
{
    const float_mode own_mode = float_mode_read();
    float_mode_switch(own_mode, shared->callers_mode);
    int64_t task = thread;
    while (task < shared->count && thread < team) {
        shared->run(shared->context, task, thread);
        if (shared->count <= team)
            break;
        task = team + atomic_fetch_add_explicit(&shared->taken, 1, memory_order_relaxed);
    }
    float_mode_switch(shared->callers_mode, own_mode);
    if (UNDER_THREAD_SANITIZER)
        atomic_fetch_add_explicit(&shared->finished, 1, memory_order_release);
}

static void run_in_openmp(void *data)
{
    job *shared = data;
    (void)atomic_load_explicit(&shared->taken, memory_order_acquire);
    run_share(shared, omp_get_thread_num(), (int)min(omp_get_num_threads(), shared->threads));
}

static void run_in_pool(void *data, int index)
{
    job *shared = data;
    (void)atomic_load_explicit(&shared->taken, memory_order_acquire);
    const bool was_in_pool = is_in_pool;
    is_in_pool = true;
    run_share(shared, index, shared->threads);
    is_in_pool = was_in_pool;
}

static void run_alone(const dnnb_stream *stream, int64_t count, parallel_task *run, const void *context)
{
    const bool enters_pool = stream->pool.parallel_for && !is_in_pool;
    if (enters_pool)
        is_in_pool = true;
    for (int64_t task = 0; task < count; task++)
        run(context, task, 0);
    if (enters_pool)
        is_in_pool = false;
}

/* What GCC turns a parallel region into, and so what oneDNN calls. Every OpenMP runtime exports it. Clang's pragma
   would tie dnnb to libomp instead, and a process could end up with dnnb on one pool of threads and oneDNN on another.
 */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

void dnnb_parallel_for(const dnnb_stream *stream, int threads, int64_t count, parallel_task *run, const void *context)
{
    if (threads == 1 || count <= 1) {
        run_alone(stream, count, run, context);
        return;
    }
    job shared = {.run = run,
                  .context = context,
                  .count = count,
                  .threads = (int)min(threads, count),
                  .callers_mode = float_mode_read()};
    atomic_store_explicit(&shared.taken, 0, memory_order_release);
    if (stream->pool.parallel_for)
        stream->pool.parallel_for(stream->pool.context, shared.threads, run_in_pool, &shared);
    else
        GOMP_parallel(run_in_openmp, &shared,
                      (unsigned)(wakes_whole_team(stream) ? max(threads, settled_size) : shared.threads), 0);
    (void)atomic_load_explicit(&shared.finished, memory_order_acquire);
}

static void run_on_each_thread(void (*body)(void *), void *data, int threads)
{
    const int dynamic = omp_get_dynamic();
    omp_set_dynamic(0);
    GOMP_parallel(body, data, (unsigned)threads, 0);
    omp_set_dynamic(dynamic);
}

/* A worker's own mode, while it has been lent the caller's. */
static _Thread_local struct {
    bool is_saved;
    float_mode mode;
} workers_own;

typedef struct {
    float_mode mode;
    atomic_int changed;
} loan;

static void borrow_mode(void *data)
{
    loan *offered = data;
    (void)atomic_load_explicit(&offered->changed, memory_order_acquire);
    const float_mode own_mode = float_mode_read();
    const bool differs = float_modes_differ(own_mode, offered->mode);
    if (differs) {
        workers_own.is_saved = true;
        workers_own.mode = own_mode;
        float_mode_write(offered->mode);
    }
    if (differs || UNDER_THREAD_SANITIZER)
        atomic_fetch_add_explicit(&offered->changed, differs, memory_order_release);
}

static void return_mode(void *unused)
{
    (void)unused;
    if (workers_own.is_saved)
        float_mode_write(workers_own.mode);
    workers_own.is_saved = false;
}

void dnnb_lend_float_mode(dnnb_stream *stream, int threads)
{
    if (threads == 1 || stream->loan.threads)
        return;
    loan offered = {.mode = float_mode_read()};
    atomic_store_explicit(&offered.changed, 0, memory_order_release);
    run_on_each_thread(borrow_mode, &offered, threads);
    stream->loan.threads = threads;
    stream->loan.changed_any = atomic_load_explicit(&offered.changed, memory_order_acquire) > 0;
}

void dnnb_end_float_mode_loan(dnnb_stream *stream)
{
    if (stream->loan.changed_any)
        run_on_each_thread(return_mode, NULL, stream->loan.threads);
    stream->loan.threads = 0;
    stream->loan.changed_any = false;
}
