#include "onednn/engine.h"

#include <stdatomic.h>

#include <oneapi/dnnl/dnnl_debug.h>

int dnnb_device_count(dnnb_device_kind kind)
{
    return kind == DNNB_CPU;
}

dnnb_status dnnb_cpu_engine(dnnl_engine_t *out)
{
    static _Atomic dnnl_engine_t shared;
    if (!shared) {
        dnnl_engine_t made = NULL, none = NULL;
        TRY_ONEDNN(dnnl_engine_create(&made, dnnl_cpu, 0), "create the CPU engine");
        if (!atomic_compare_exchange_strong(&shared, &none, made))
            dnnl_engine_destroy(made);
    }
    *out = shared;
    return DNNB_OK;
}

dnnb_status dnnb_from_onednn_status(dnnl_status_t status, const char *doing)
{
    if (status == dnnl_success)
        return DNNB_OK;
    return FAIL(status == dnnl_out_of_memory ? DNNB_NO_MEMORY : DNNB_BACKEND_FAILED, "oneDNN cannot %s: %s", doing,
                dnnl_status2str(status));
}
