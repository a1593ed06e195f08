#include "onednn/platform.h"

#include <pthread.h>
#include <stdlib.h>

#include <oneapi/dnnl/dnnl.h>

#include "runtime/team.h"
#include "support/arithmetic.h"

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
    /* Its workers would compute in the caller's mode, with its rounding and its traps. */
    if (float_mode_for_kernels(stream->callers_mode) != stream->callers_mode)
        return false;
    /* A thread of the parent may have held one of its locks at the fork, and nobody would ever release that. */
    return !dnnb_forked_from_threads() && !atomic_load_explicit(&exiting, memory_order_relaxed);
}

/* Each of oneDNN's values has the bits of all the instruction sets that it includes. */
unsigned dnnb_features_of_isa(unsigned isa)
{
    static const struct {
        unsigned isa, feature;
    } known[] = {{dnnl_cpu_isa_sse41, HAS_SSE41},
                 {dnnl_cpu_isa_avx2, HAS_AVX2},
                 {dnnl_cpu_isa_avx2_vnni, HAS_AVX2_VNNI},
                 {dnnl_cpu_isa_avx512_core, HAS_AVX512},
                 {dnnl_cpu_isa_avx512_core_vnni, HAS_AVX512_VNNI},
                 {dnnl_cpu_isa_avx512_core_bf16, HAS_AVX512_BF16},
                 {dnnl_cpu_isa_avx512_core_amx, HAS_AMX},
                 {dnnl_cpu_isa_avx512_core_amx_fp16, HAS_AMX_FP16}};
    unsigned features = 0;
    for (int i = 0; i < COUNT_OF(known); i++)
        if ((isa & known[i].isa) == known[i].isa)
            features |= known[i].feature;
    return features;
}

static platform detected;

static void detect(void)
{
    const dnnl_version_t *version = dnnl_version();
    detected.version = ONEDNN_VERSION(version->major, version->minor, version->patch);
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
