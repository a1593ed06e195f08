#include "runtime/device.h"

#include "support/error.h"

int dnnb_device_count(dnnb_device_kind kind)
{
    return kind == DNNB_CPU;
}

dnnb_status dnnb_check_device(device wanted)
{
    if (wanted.kind != DNNB_CPU && wanted.kind != DNNB_GPU)
        return FAIL(DNNB_BAD_ARGUMENT, "kind is %d, which is no dnnb_device_kind", (int)wanted.kind);
    const int count = dnnb_device_count(wanted.kind);
    if (wanted.index < 0 || wanted.index >= count)
        return FAIL(DNNB_NO_DEVICE, "there is no %s with index %d: this build finds %d",
                    wanted.kind == DNNB_CPU ? "CPU" : "GPU", wanted.index, count);
    return DNNB_OK;
}
