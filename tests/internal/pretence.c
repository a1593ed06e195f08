#include "internal/pretence.h"

#include "kernels/cpu.h"

static _Thread_local cpu_traits pretended;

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
