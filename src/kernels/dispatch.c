/* Picks the kernels for the CPU, once. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include "kernels/microkernel.h"
#include "support/arithmetic.h"

/* A microkernel that needs more than its instruction set, and then takes the place of that set's usual one. */
typedef struct {
    unsigned features;
    operand_kind kind;
    const microkernel *kernel;
} extension;

enum { MAX_EXTENSIONS = 5 };

typedef struct {
    const char *name;
    unsigned features;
    const kernel_table *tables[ARITHMETICS];
    const microkernel *microkernels[ARITHMETICS], *for_bytes, *scaled, *int8;
    extension extensions[MAX_EXTENSIONS];
} isa;

extern const kernel_table dnnb_kernels_portable_f32, dnnb_kernels_portable_f64, dnnb_kernels_portable_s32,
    dnnb_kernels_portable_s64;
extern const microkernel dnnb_microkernel_portable_f32, dnnb_microkernel_portable_f64, dnnb_microkernel_portable_s32,
    dnnb_microkernel_portable_s64, dnnb_microkernel_portable_s16;

static const isa portable = {.name = "portable",
                             .tables = {&dnnb_kernels_portable_f32, &dnnb_kernels_portable_f64,
                                        &dnnb_kernels_portable_s32, &dnnb_kernels_portable_s64},
                             .microkernels = {&dnnb_microkernel_portable_f32, &dnnb_microkernel_portable_f64,
                                              &dnnb_microkernel_portable_s32, &dnnb_microkernel_portable_s64},
                             .for_bytes = &dnnb_microkernel_portable_s16};

#if defined(__x86_64__)
extern const kernel_table dnnb_kernels_avx2_f32, dnnb_kernels_avx2_f64, dnnb_kernels_avx2_s32, dnnb_kernels_avx2_s64;
extern const microkernel dnnb_microkernel_avx2_f32, dnnb_microkernel_avx2_f64, dnnb_microkernel_avx2_s32,
    dnnb_microkernel_avx2_s64, dnnb_microkernel_avx2_s16, dnnb_microkernel_avx2_u8_s8, dnnb_microkernel_avx2_s8_u8,
    dnnb_microkernel_avx2_scaled, dnnb_microkernel_avx2_scaled_vnni, dnnb_microkernel_avx2_int8,
    dnnb_microkernel_avx2_int8_vnni;

static const isa avx2 = {
    .name = "avx2",
    .features = CPU_AVX2,
    .tables = {&dnnb_kernels_avx2_f32, &dnnb_kernels_avx2_f64, &dnnb_kernels_avx2_s32, &dnnb_kernels_avx2_s64},
    .microkernels = {&dnnb_microkernel_avx2_f32, &dnnb_microkernel_avx2_f64, &dnnb_microkernel_avx2_s32,
                     &dnnb_microkernel_avx2_s64},
    .for_bytes = &dnnb_microkernel_avx2_s16,
    .scaled = &dnnb_microkernel_avx2_scaled,
    .int8 = &dnnb_microkernel_avx2_int8,
    .extensions = {{CPU_AVX2_VNNI, OPERANDS_BYTES_BY_S8, &dnnb_microkernel_avx2_u8_s8},
                   {CPU_AVX2_VNNI, OPERANDS_BYTES_BY_U8, &dnnb_microkernel_avx2_s8_u8},
                   {CPU_AVX2_VNNI, OPERANDS_SCALED, &dnnb_microkernel_avx2_scaled_vnni},
                   {CPU_AVX2_VNNI, OPERANDS_INT8, &dnnb_microkernel_avx2_int8_vnni}}};

#if WITH_AVX512
extern const kernel_table dnnb_kernels_avx512_f32, dnnb_kernels_avx512_f64, dnnb_kernels_avx512_s32,
    dnnb_kernels_avx512_s64;
extern const microkernel dnnb_microkernel_avx512_f32, dnnb_microkernel_avx512_f64, dnnb_microkernel_avx512_s32,
    dnnb_microkernel_avx512_s64, dnnb_microkernel_avx512_s16, dnnb_microkernel_avx512_u8_s8,
    dnnb_microkernel_avx512_s8_u8, dnnb_microkernel_avx512_bf16, dnnb_microkernel_avx512_scaled,
    dnnb_microkernel_avx512_scaled_vnni, dnnb_microkernel_avx512_int8, dnnb_microkernel_avx512_int8_vnni;

static const isa avx512 = {
    .name = "avx512",
    .features = CPU_AVX512,
    .tables = {&dnnb_kernels_avx512_f32, &dnnb_kernels_avx512_f64, &dnnb_kernels_avx512_s32, &dnnb_kernels_avx512_s64},
    .microkernels = {&dnnb_microkernel_avx512_f32, &dnnb_microkernel_avx512_f64, &dnnb_microkernel_avx512_s32,
                     &dnnb_microkernel_avx512_s64},
    .for_bytes = &dnnb_microkernel_avx512_s16,
    .scaled = &dnnb_microkernel_avx512_scaled,
    .int8 = &dnnb_microkernel_avx512_int8,
    .extensions = {{CPU_AVX512_VNNI, OPERANDS_BYTES_BY_S8, &dnnb_microkernel_avx512_u8_s8},
                   {CPU_AVX512_VNNI, OPERANDS_BYTES_BY_U8, &dnnb_microkernel_avx512_s8_u8},
                   {CPU_AVX512_VNNI, OPERANDS_SCALED, &dnnb_microkernel_avx512_scaled_vnni},
                   {CPU_AVX512_VNNI, OPERANDS_INT8, &dnnb_microkernel_avx512_int8_vnni},
                   {CPU_FAST_AVX512_BF16, OPERANDS_BF16, &dnnb_microkernel_avx512_bf16}}};

static const isa *const isas[] = {&portable, &avx2, &avx512};
#else
static const isa *const isas[] = {&portable, &avx2};
#endif

#elif defined(__aarch64__)
extern const kernel_table dnnb_kernels_neon_f32, dnnb_kernels_neon_f64, dnnb_kernels_neon_s32, dnnb_kernels_neon_s64;
extern const microkernel dnnb_microkernel_neon_f32, dnnb_microkernel_neon_f64, dnnb_microkernel_neon_s32,
    dnnb_microkernel_neon_s64, dnnb_microkernel_neon_s16;

static const isa neon = {
    .name = "neon",
    .tables = {&dnnb_kernels_neon_f32, &dnnb_kernels_neon_f64, &dnnb_kernels_neon_s32, &dnnb_kernels_neon_s64},
    .microkernels = {&dnnb_microkernel_neon_f32, &dnnb_microkernel_neon_f64, &dnnb_microkernel_neon_s32,
                     &dnnb_microkernel_neon_s64},
    .for_bytes = &dnnb_microkernel_neon_s16};

static const isa *const isas[] = {&portable, &neon};

#else
static const isa *const isas[] = {&portable};
#endif

static struct {
    cpu_traits cpu;
    const isa *isa;
    const microkernel *microkernels[OPERAND_KINDS];
} chosen;

static bool cpu_has(unsigned features)
{
    return (chosen.cpu.features & features) == features;
}

static void choose(void)
{
    chosen.cpu = dnnb_detect_cpu();
    const char *cap = getenv("DNNB_MAX_ISA");
    for (int i = 0; i < COUNT_OF(isas) && cpu_has(isas[i]->features); i++) {
        chosen.isa = isas[i];
        if (cap && strcasecmp(cap, isas[i]->name) == 0)
            break;
    }
    unsigned usable = chosen.isa->features;
    if (usable == CPU_AVX2)
        usable |= chosen.cpu.features & CPU_AMD_AVX2;
    for (int kind = 0; kind < ARITHMETICS; kind++)
        chosen.microkernels[kind] = chosen.isa->microkernels[kind];
    chosen.microkernels[OPERANDS_BYTES_BY_S8] = chosen.microkernels[OPERANDS_BYTES_BY_U8] = chosen.isa->for_bytes;
    chosen.microkernels[OPERANDS_SCALED] = chosen.isa->scaled;
    chosen.microkernels[OPERANDS_INT8] = chosen.isa->int8;
    for (int i = 0; i < MAX_EXTENSIONS; i++) {
        const extension *each = &chosen.isa->extensions[i];
        if (each->kernel && cpu_has(each->features)) {
            chosen.microkernels[each->kind] = each->kernel;
            usable |= each->features;
        }
    }
    chosen.cpu.features = usable;
}

static void choose_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_bool is_done; /* a tiny call asks several times, and this is cheaper than a call into libc */
    if (!atomic_load_explicit(&is_done, memory_order_acquire)) {
        pthread_once(&once, choose);
        atomic_store_explicit(&is_done, true, memory_order_release);
    }
}

const kernel_table *dnnb_kernels(arithmetic kind)
{
    choose_once();
    return chosen.isa->tables[kind];
}

const microkernel *dnnb_microkernel(operand_kind kind)
{
    choose_once();
    return chosen.microkernels[kind];
}

const cpu_traits *dnnb_cpu(void)
{
    choose_once();
    return &chosen.cpu;
}

const char *dnnb_isa(void)
{
    choose_once();
    return chosen.isa->name;
}
