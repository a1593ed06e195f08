/* Finds out about the CPU and picks the kernels, once. */
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "kernels/kernels.h"
#include "support/arithmetic.h"

typedef struct {
    const char *name;
    bool (*runs_here)(void);
    const kernel_table *tables[ARITHMETICS];
} isa;

static bool always(void)
{
    return true;
}

extern const kernel_table dnnb_kernels_portable_f32, dnnb_kernels_portable_f64, dnnb_kernels_portable_s32,
    dnnb_kernels_portable_s64, dnnb_kernels_portable_int8;

#if defined(__x86_64__)
extern const kernel_table dnnb_kernels_avx2_f32, dnnb_kernels_avx2_f64, dnnb_kernels_avx2_s32, dnnb_kernels_avx2_s64,
    dnnb_kernels_avx2_int8;
extern const kernel_table dnnb_kernels_avx512_f32, dnnb_kernels_avx512_f64, dnnb_kernels_avx512_s32,
    dnnb_kernels_avx512_s64, dnnb_kernels_avx512_int8;

/* Every CPU with these two has F16C, which not every compiler can ask about. */
static bool has_avx2(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#if WITH_AVX512
static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif
#elif defined(__aarch64__)
extern const kernel_table dnnb_kernels_neon_f32, dnnb_kernels_neon_f64, dnnb_kernels_neon_s32, dnnb_kernels_neon_s64,
    dnnb_kernels_neon_int8;
#endif

/* clang-format off */
static const isa isas[] = {
    {"portable", always, {&dnnb_kernels_portable_f32, &dnnb_kernels_portable_f64, &dnnb_kernels_portable_s32,
                          &dnnb_kernels_portable_s64, &dnnb_kernels_portable_int8}},
#if defined(__x86_64__)
    {"avx2", has_avx2, {&dnnb_kernels_avx2_f32, &dnnb_kernels_avx2_f64, &dnnb_kernels_avx2_s32,
                        &dnnb_kernels_avx2_s64, &dnnb_kernels_avx2_int8}},
#if WITH_AVX512
    {"avx512", has_avx512, {&dnnb_kernels_avx512_f32, &dnnb_kernels_avx512_f64, &dnnb_kernels_avx512_s32,
                            &dnnb_kernels_avx512_s64, &dnnb_kernels_avx512_int8}},
#endif
#elif defined(__aarch64__)
    {"neon", always, {&dnnb_kernels_neon_f32, &dnnb_kernels_neon_f64, &dnnb_kernels_neon_s32,
                      &dnnb_kernels_neon_s64, &dnnb_kernels_neon_int8}},
#endif
};
/* clang-format on */

static const isa *chosen;
static cpu_traits traits = {.l1_bytes = 32 << 10, .l2_bytes = 512 << 10};

/* Virtual machines report all sorts of things, so only plausible sizes are believed. */
static void read_cache_size(int name, int64_t low, int64_t high, int64_t *bytes)
{
    const int64_t reported = sysconf(name);
    if (reported > 0)
        *bytes = clamp(reported, low, high);
}

static void detect(void)
{
    const char *cap = getenv("DNNB_MAX_ISA");
    bool capped = false;
    for (int i = 0; i < COUNT_OF(isas) && isas[i].runs_here(); i++) {
        chosen = capped ? chosen : &isas[i];
        capped = capped || (cap && strcasecmp(cap, isas[i].name) == 0);
    }
#ifdef _SC_LEVEL2_CACHE_SIZE
    read_cache_size(_SC_LEVEL1_DCACHE_SIZE, 16 << 10, 64 << 10, &traits.l1_bytes);
    read_cache_size(_SC_LEVEL2_CACHE_SIZE, 256 << 10, 2 << 20, &traits.l2_bytes);
#endif
}

static const isa *current_isa(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return chosen;
}

const kernel_table *dnnb_kernels(arithmetic kind)
{
    return current_isa()->tables[kind];
}

const cpu_traits *dnnb_cpu(void)
{
    current_isa();
    return &traits;
}

const char *dnnb_isa(void)
{
    return current_isa()->name;
}
