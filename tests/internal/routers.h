/* Routers for CPUs and oneDNN versions that this machine need not have. */
#ifndef TESTS_INTERNAL_ROUTERS_H
#define TESTS_INTERNAL_ROUTERS_H

#include <dnnb/onednn.h>

#include "onednn/route.h"

typedef struct {
    const char *name;
    unsigned isa;
} cpu;

static const cpu ARM = {"Arm", 0}, AVX2 = {"AVX2", dnnl_cpu_isa_avx2};
static const cpu AVX2_VNNI = {"AVX2 with VNNI", dnnl_cpu_isa_avx2_vnni};
static const cpu AVX512 = {"AVX-512", dnnl_cpu_isa_avx512_core};
static const cpu AVX512_VNNI = {"AVX-512 with VNNI", dnnl_cpu_isa_avx512_core_vnni};
static const cpu AVX512_BF16 = {"AVX-512 with bf16", dnnl_cpu_isa_avx512_core_bf16};
static const cpu AMX = {"AMX", dnnl_cpu_isa_avx512_core_amx};
static const cpu AMX_FP16 = {"AMX with f16", dnnl_cpu_isa_avx512_core_amx_fp16};

static const cpu *const cpus[] = {&ARM, &AVX2, &AVX2_VNNI, &AVX512, &AVX512_VNNI, &AVX512_BF16, &AMX, &AMX_FP16};

enum {
    V3_1 = ONEDNN_VERSION(3, 1, 0),
    V3_2 = ONEDNN_VERSION(3, 2, 0),
    V3_7 = ONEDNN_VERSION(3, 7, 0),
    V3_11 = ONEDNN_VERSION(3, 11, 1),
    V3_13_0 = ONEDNN_VERSION(3, 13, 0),
    NEWEST = ONEDNN_VERSION(3, 13, 4)
};

static inline router router_for(dnnb_route route, const cpu *on, int version)
{
    return (router){.route = route, .platform = {dnnb_features_of_isa(on->isa), version}};
}

/* The routes on which a problem goes to oneDNN. */
typedef enum { NEVER, ON_REQUEST, BY_DEFAULT } verdict;

#endif
