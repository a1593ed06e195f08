/* What the machine can do at most: its FMA peak and its copy bandwidth. */
#include <omp.h>
#include <string.h>

#include "harness.h"

enum {
    STEPS = 200000,                  /* about half a millisecond, so starting the threads costs under 1% */
    MIN_THREADED_COPY_BYTES = 65536, /* below this, one thread is done before a team has started */
    CACHE_LINE = 64
};

/* Enough independent chains to fill every FMA pipe, yet all in registers. The compiler cannot know the factor. */
#define FMA_CHAINS(lanes, chains)                                                            \
    typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));              \
    volatile float opaque = 1e-5F;                                                           \
    const vector factor = (vector){0} + opaque;                                              \
    vector sums[chains];                                                                     \
    _Pragma("GCC unroll 24") for (int i = 0; i < (chains); i++) sums[i] = factor + (float)i; \
    for (int step = 0; step < STEPS; step++) {                                               \
        _Pragma("GCC unroll 24") for (int i = 0; i < (chains); i++) FMA_STEP(sums[i]);       \
    }                                                                                        \
    vector total = {0};                                                                      \
    _Pragma("GCC unroll 24") for (int i = 0; i < (chains); i++) total += sums[i];            \
    for (int lane = 0; lane < (lanes); lane++)                                               \
        opaque = total[lane];                                                                \
    return 2.0 * (lanes) * (chains)*STEPS

/* The sum is also the addend, as NEON's instruction wants it. It tends to 0 too slowly to become subnormal. */
#define FMA_STEP(sum) ((sum) -= (sum)*factor)

/* Each returns the flops that it did. */
#ifdef __x86_64__
__attribute__((target("avx512f"))) static double fma_avx512(void)
{
    FMA_CHAINS(16, 24);
}

__attribute__((target("avx2,fma"))) static double fma_avx2(void)
{
    FMA_CHAINS(8, 12);
}

static double fma_sse(void)
{
    FMA_CHAINS(4, 12);
}

static double fma_widest(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return fma_avx512();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? fma_avx2() : fma_sse();
}
#else
static double fma_widest(void)
{
    FMA_CHAINS(4, 24);
}
#endif

static void run_peak(const contender *self)
{
    (void)self;
#pragma omp parallel
    fma_widest();
}

void case_add_peak(double flops)
{
    case_add("peak", run_peak, NULL)->yardstick = flops / (fma_widest() * omp_get_max_threads());
}

typedef struct {
    char *from, *to;
    size_t lines;
} copy_job;

static void run_copy(const contender *self)
{
    const copy_job *job = self->state;
    if (job->lines * CACHE_LINE < MIN_THREADED_COPY_BYTES) {
        memcpy(job->to, job->from, job->lines * CACHE_LINE);
        return;
    }
#pragma omp parallel
    {
        const size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
        const size_t begin = job->lines * thread / threads * CACHE_LINE;
        const size_t end = job->lines * (thread + 1) / threads * CACHE_LINE;
        memcpy(job->to + begin, job->from + begin, end - begin);
    }
}

void case_add_copy(double bytes)
{
    const size_t lines = (size_t)(bytes / 2) / CACHE_LINE + 1, size = lines * CACHE_LINE;
    const copy_job job = {scoped_alloc(size), scoped_alloc(size), lines};
    case_add("copy", run_copy, scoped_copy(&job, sizeof job))->yardstick = bytes / (2 * (double)size);
}
