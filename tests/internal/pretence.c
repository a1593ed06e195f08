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

/* A build for another CPU has none of them, and one without AVX-512 has two. */
extern __attribute__((weak)) const microkernel dnnb_microkernel_avx2_scaled, dnnb_microkernel_avx2_scaled_vnni,
    dnnb_microkernel_avx512_scaled, dnnb_microkernel_avx512_scaled_vnni;

int list_scaled_kernels(const microkernel *kernels[MAX_SCALED_KERNELS])
{
    const struct {
        const microkernel *kernel;
        unsigned needs;
    } all[MAX_SCALED_KERNELS] = {{&dnnb_microkernel_avx2_scaled, CPU_AVX2},
                                 {&dnnb_microkernel_avx2_scaled_vnni, CPU_AVX2 | CPU_AVX2_VNNI},
                                 {&dnnb_microkernel_avx512_scaled, CPU_AVX512},
                                 {&dnnb_microkernel_avx512_scaled_vnni, CPU_AVX512 | CPU_AVX512_VNNI}};
    const unsigned features = dnnb_detect_cpu().features;
    int count = 0;
    for (int i = 0; i < MAX_SCALED_KERNELS; i++)
        if (all[i].kernel && (features & all[i].needs) == all[i].needs)
            kernels[count++] = all[i].kernel;
    return count;
}
