/* What the CPU offers dnnb's kernels. */
#ifndef DNNB_KERNELS_CPU_H
#define DNNB_KERNELS_CPU_H

#include <stdint.h>

enum {
    CPU_AVX2 = 1 << 0, /* with FMA and F16C */
    CPU_AVX2_VNNI = 1 << 1,
    CPU_AVX512 = 1 << 2, /* F, BW, DQ and VL */
    CPU_AVX512_VNNI = 1 << 3,
    CPU_FAST_AVX512_BF16 = 1 << 4, /* it has the instructions, and they make more products in a cycle than f32's do */
    CPU_AMD_AVX2 = 1 << 5          /* no further instructions, but routes differ by the maker */
};

typedef struct {
    unsigned features;
    int64_t l1_bytes, l2_bytes; /* one core's share, on the machine's smallest kind of core */
} cpu_traits;

cpu_traits dnnb_detect_cpu(void);

/* That answer, with only the features that the chosen kernels use. */
const cpu_traits *dnnb_cpu(void);

#endif
