#include "onednn/platform.h"

#include <pthread.h>

#include <oneapi/dnnl/dnnl.h>

#include "support/arithmetic.h"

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
