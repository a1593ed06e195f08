#include "onednn/platform.h"

#include <pthread.h>
#include <stdlib.h>

#include <oneapi/dnnl/dnnl.h>

#include "runtime/team.h"

/* exit destroys the tables that oneDNN made for each kind of primitive, and a handler that runs later would crash in
   them. Handlers run last to first, so one that is registered just after a kind's first use gives notice in time. */
static atomic_bool exiting;

static void notice_exit(void)
{
    exiting = true;
}

void dnnb_onednn_watch_for_exit(void (*kind)(void))
{
    enum { MAX_KINDS = 32 };
    static void (*_Atomic watched[MAX_KINDS])(void);
    for (int i = 0; i < MAX_KINDS && watched[i] != kind; i++) {
        void (*none)(void) = NULL;
        if (atomic_compare_exchange_strong(&watched[i], &none, kind)) {
            (void)atexit(notice_exit);
            return;
        }
    }
}

bool dnnb_onednn_is_callable(const dnnb_stream *stream)
{
    /* oneDNN starts threads through OpenMP alone. */
    if (stream->pool.parallel_for)
        return false;
    /* It promises nothing for elements that are not aligned to their type. */
    if (stream->has_unaligned_data)
        return false;
    /* A thread of the parent may have held one of its locks at the fork, and nobody would ever release that. */
    return !dnnb_forked_from_threads() && !atomic_load_explicit(&exiting, memory_order_relaxed);
}

/* What oneDNN's levels include, by the definitions in its cpu_isa_traits.hpp. */
enum {
    LEVEL_AVX2 = HAS_SSE41 | HAS_AVX2,
    LEVEL_AVX512 = LEVEL_AVX2 | HAS_AVX512,
    LEVEL_AVX512_BF16 = LEVEL_AVX512 | HAS_AVX512_VNNI | HAS_AVX512_BF16,
    LEVEL_AVX10 = LEVEL_AVX512_BF16 | HAS_AVX2_VNNI
};

/* The values of dnnl_cpu_isa_t look like sets of bits, but are not: avx10_2_amx_2 has AMX-FP16 without its bit. */
unsigned dnnb_features_of_isa(unsigned isa)
{
    enum { AVX10_2 = 0x201ff, AVX10_2_AMX_2 = 0x22fff, AVX10_2_ACE = 0xa03ff }; /* oneDNN 3.1's headers lack these */
    switch (isa) {
    case dnnl_cpu_isa_default: return 0;
    case dnnl_cpu_isa_sse41:
    case dnnl_cpu_isa_avx: return HAS_SSE41;
    case dnnl_cpu_isa_avx2: return LEVEL_AVX2;
    case dnnl_cpu_isa_avx2_vnni:
    case dnnl_cpu_isa_avx2_vnni_2: return LEVEL_AVX2 | HAS_AVX2_VNNI;
    case dnnl_cpu_isa_avx512_core: return LEVEL_AVX512;
    case dnnl_cpu_isa_avx512_core_vnni: return LEVEL_AVX512 | HAS_AVX512_VNNI;
    case dnnl_cpu_isa_avx512_core_bf16: return LEVEL_AVX512_BF16;
    case dnnl_cpu_isa_avx512_core_fp16:
    case AVX10_2: return LEVEL_AVX10;
    case dnnl_cpu_isa_avx512_core_amx:
    case AVX10_2_ACE: return LEVEL_AVX10 | HAS_AMX;
    case dnnl_cpu_isa_avx512_core_amx_fp16:
    case AVX10_2_AMX_2: return LEVEL_AVX10 | HAS_AMX | HAS_AMX_FP16;
    /* A later level may use tile registers, so it gets AMX's guards, and none of the features that admit a type. */
    default: return HAS_AMX;
    }
}

static platform detected;

int dnnb_onednn_version(void)
{
    const dnnl_version_t *version = dnnl_version();
    return ONEDNN_VERSION(version->major, version->minor, version->patch);
}

static void detect(void)
{
    detected.version = dnnb_onednn_version();
#if defined(__x86_64__)
    detected.features = dnnb_features_of_isa(dnnl_get_effective_cpu_isa());
#endif
}

platform dnnb_platform(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return detected;
}
