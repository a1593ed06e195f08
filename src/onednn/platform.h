/* The CPU as oneDNN sees it, and oneDNN's version. With the problem, they are all that a route depends on. */
#ifndef DNNB_ONEDNN_PLATFORM_H
#define DNNB_ONEDNN_PLATFORM_H

#include <stdbool.h>

/* The instruction sets that oneDNN may use, after ONEDNN_MAX_CPU_ISA. On other architectures it reports none. */
enum {
    HAS_SSE41 = 1 << 0,
    HAS_AVX2 = 1 << 1,
    HAS_AVX2_VNNI = 1 << 2,
    HAS_AVX512 = 1 << 3,
    HAS_AVX512_VNNI = 1 << 4,
    HAS_AVX512_BF16 = 1 << 5,
    HAS_AMX = 1 << 6, /* for int8 and bf16 */
    HAS_AMX_FP16 = 1 << 7
};

#define ONEDNN_VERSION(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))

typedef struct {
    unsigned features;
    int version;
} platform;

static inline bool platform_has(platform on, unsigned features)
{
    return (on.features & features) == features;
}

/* This process's. */
platform dnnb_platform(void);

/* The features of one of oneDNN's dnnl_cpu_isa_t values. */
unsigned dnnb_features_of_isa(unsigned isa);

#endif
