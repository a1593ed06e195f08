#include "internal/pretence.h"

#include "kernels/cpu.h"

static cpu_traits pretended;

const cpu_traits *__real_dnnb_cpu(void);

const cpu_traits *__wrap_dnnb_cpu(void)
{
    return pretended.l2_bytes ? &pretended : __real_dnnb_cpu();
}

void pretend_caches(int64_t l1_bytes, int64_t l2_bytes)
{
    pretended = (cpu_traits){.features = __wrap_dnnb_cpu()->features, .l1_bytes = l1_bytes, .l2_bytes = l2_bytes};
}

void pretend_to_lack(unsigned features)
{
    pretended = *__wrap_dnnb_cpu();
    pretended.features &= ~features;
}

/* One without a name stands for none. */
static struct {
    bool is_replaced;
    microkernel kernel;
} replacements[OPERAND_KINDS];

const microkernel *__real_dnnb_microkernel(operand_kind kind);

const microkernel *__wrap_dnnb_microkernel(operand_kind kind)
{
    if (!replacements[kind].is_replaced)
        return __real_dnnb_microkernel(kind);
    return replacements[kind].kernel.name ? &replacements[kind].kernel : NULL;
}

void pretend_microkernel(operand_kind kind, const microkernel *kernel, double peak_rate)
{
    replacements[kind].kernel = kernel ? *kernel : (microkernel){0};
    replacements[kind].kernel.peak_rate = peak_rate;
    replacements[kind].is_replaced = true;
}

void pretend_that_only_multiplying_counts(const microkernel *scaled)
{
    const double slow = 1.0 / 16;
    pretend_microkernel(OPERANDS_F32, __real_dnnb_microkernel(OPERANDS_F32), slow);
    pretend_microkernel(OPERANDS_SCALED, scaled, 2 * slow);
    pretend_microkernel(OPERANDS_BF16, NULL, 0);
}

/* A build for another CPU has none of them, and one without AVX-512 has half. */
extern __attribute__((weak)) const microkernel dnnb_microkernel_avx2_scaled, dnnb_microkernel_avx2_scaled_vnni,
    dnnb_microkernel_avx512_scaled, dnnb_microkernel_avx512_scaled_vnni, dnnb_microkernel_avx2_int8,
    dnnb_microkernel_avx2_int8_vnni, dnnb_microkernel_avx512_int8, dnnb_microkernel_avx512_int8_vnni;

enum { VARIANTS = 4 };

/* Of one kernel's variants, in the order of the features below. NULL sums allow any table. */
static int list_runnable(const microkernel *const variants[VARIANTS], const kernel_table *sums, const microkernel **out)
{
    static const unsigned needs[VARIANTS] = {CPU_AVX2, CPU_AVX2 | CPU_AVX2_VNNI, CPU_AVX512,
                                             CPU_AVX512 | CPU_AVX512_VNNI};
    const unsigned features = dnnb_detect_cpu().features;
    int count = 0;
    for (int i = 0; i < VARIANTS; i++)
        if (variants[i] && (features & needs[i]) == needs[i] && (!sums || variants[i]->sums == sums))
            out[count++] = variants[i];
    return count;
}

int list_scaled_kernels(const microkernel *kernels[MAX_SCALED_KERNELS])
{
    const microkernel *const variants[VARIANTS] = {&dnnb_microkernel_avx2_scaled, &dnnb_microkernel_avx2_scaled_vnni,
                                                   &dnnb_microkernel_avx512_scaled,
                                                   &dnnb_microkernel_avx512_scaled_vnni};
    return list_runnable(variants, NULL, kernels);
}

int list_int8_kernels(const microkernel *kernels[MAX_INT8_KERNELS])
{
    const microkernel *const variants[VARIANTS] = {&dnnb_microkernel_avx2_int8, &dnnb_microkernel_avx2_int8_vnni,
                                                   &dnnb_microkernel_avx512_int8, &dnnb_microkernel_avx512_int8_vnni};
    return list_runnable(variants, dnnb_kernels(IN_F32), kernels);
}
