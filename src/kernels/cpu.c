#include "kernels/cpu.h"

#include <unistd.h>

#include "kernels/caches.h"
#include "support/arithmetic.h"

#if defined(__x86_64__)
#include <cpuid.h>

/* Not every compiler can ask about this one by name. */
static bool has_avx_vnni(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
}

static unsigned find_features(void)
{
    __builtin_cpu_init();
    /* Every CPU with these two has F16C too. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    unsigned features = CPU_AVX2 | (has_avx_vnni() ? CPU_AVX2_VNNI : 0) | (__builtin_cpu_is("amd") ? CPU_AMD_AVX2 : 0);
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return features;
    features |= CPU_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        features |= CPU_AVX512_VNNI;
    /* bf16 doubles the rate on AMD's cores. On Intel's the gain is in AMX, which oneDNN has. */
    if (__builtin_cpu_supports("avx512bf16") && !__builtin_cpu_is("intel"))
        features |= CPU_FAST_AVX512_BF16;
    return features;
}
#else
static unsigned find_features(void)
{
    return 0;
}
#endif

/* For a sandbox without sysfs. glibc asks the core that it runs on, which will do unless the CPU mixes kinds. */
static core_caches caches_of_any_core(void)
{
#if defined(__x86_64__) && defined(_SC_LEVEL2_CACHE_SIZE)
    enum { HYBRID = 1 << 15 };
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !(edx & HYBRID))
        return (core_caches){sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE)};
#endif
    return (core_caches){0};
}

/* Virtual machines report all sorts of things, so only plausible sizes are believed. */
static int64_t plausible(int64_t reported, int64_t low, int64_t usual, int64_t high)
{
    return reported > 0 ? clamp(reported, low, high) : usual;
}

cpu_traits dnnb_detect_cpu(void)
{
    core_caches caches = dnnb_read_caches("/sys/devices/system/cpu");
    if (!caches.l1_bytes && !caches.l2_bytes)
        caches = caches_of_any_core();
    return (cpu_traits){.features = find_features(),
                        .l1_bytes = plausible(caches.l1_bytes, 16 << 10, 32 << 10, 64 << 10),
                        .l2_bytes = plausible(caches.l2_bytes, 256 << 10, 512 << 10, 2 << 20)};
}
