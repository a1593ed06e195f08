/* Whether oneDNN can be called, the CPU as it sees it, and its version. With the problem, they decide a route. */
#ifndef DNNB_ONEDNN_PLATFORM_H
#define DNNB_ONEDNN_PLATFORM_H

#include "runtime/stream.h"

/* The instruction sets that oneDNN may use, after ONEDNN_MAX_CPU_ISA. On other architectures it reports none. */
enum {
    HAS_SSE41 = 1 << 0,
    HAS_AVX2 = 1 << 1,
    HAS_AVX2_VNNI = 1 << 2,
    HAS_AVX512 = 1 << 3,
    HAS_AVX512_VNNI = 1 << 4,
    HAS_AVX512_BF16 = 1 << 5,
    HAS_AMX = 1 << 6, /* it may use tile registers, for int8 and bf16 */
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

/* Whether the call in progress may call into oneDNN at all, dnnb_platform included. */
bool dnnb_onednn_is_callable(const dnnb_stream *stream);

/* To be called after each use of a kind of primitive, with a function that stands for that kind. */
void dnnb_onednn_watch_for_exit(void (*kind)(void));

/* This process's. */
platform dnnb_platform(void);

/* The features of one of oneDNN's dnnl_cpu_isa_t values. */
unsigned dnnb_features_of_isa(unsigned isa);

#endif
