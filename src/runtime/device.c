/* The kinds of device, and the driver of the CPU. */
#include "runtime/device.h"

#include <string.h>

#include "support/memory.h"

static int count_cpus(const char **why_none)
{
    (void)why_none;
    return 1;
}

static dnnb_status do_nothing(dnnb_stream *stream)
{
    (void)stream;
    return DNNB_OK;
}

static dnnb_status allocate_on_host(dnnb_stream *stream, size_t bytes, const char *purpose, void **out)
{
    (void)stream;
    *out = dnnb_allocate(bytes, purpose);
    return *out ? DNNB_OK : DNNB_NO_MEMORY;
}

static dnnb_status free_on_host(dnnb_stream *stream, void *memory)
{
    (void)stream;
    free(memory);
    return DNNB_OK;
}

static dnnb_status copy_on_host(dnnb_stream *stream, void *to, const void *from, size_t bytes)
{
    (void)stream;
    memcpy(to, from, bytes);
    return DNNB_OK;
}

static dnnb_status accept_host_address(const char *name, const void *address)
{
    (void)name, (void)address;
    return DNNB_OK;
}

static dnnb_status accept_device_address(const dnnb_stream *stream, const char *name, const void *address)
{
    (void)stream;
    return accept_host_address(name, address);
}

static const device_driver cpu_driver = {.name = "CPU",
                                         .isa = dnnb_isa,
                                         .alignment = CACHE_LINE,
                                         .count = count_cpus,
                                         .open = do_nothing,
                                         .synchronize = do_nothing,
                                         .allocate = allocate_on_host,
                                         .free = free_on_host,
                                         .copy = copy_on_host,
                                         .check_device_address = accept_device_address,
                                         .check_host_address = accept_host_address};

static const device_driver *driver_of(dnnb_device_kind kind)
{
    switch (kind) {
    case DNNB_CPU: return &cpu_driver;
    case DNNB_GPU: return &dnnb_gpu_driver;
    default: return NULL;
    }
}

int dnnb_device_count(dnnb_device_kind kind)
{
    const device_driver *driver = driver_of(kind);
    const char *why_none = NULL;
    return driver ? driver->count(&why_none) : 0;
}

dnnb_status dnnb_find_driver(device wanted, const device_driver **out)
{
    const device_driver *driver = driver_of(wanted.kind);
    if (!driver)
        return FAIL(DNNB_BAD_ARGUMENT, "kind is %d, which is no dnnb_device_kind", (int)wanted.kind);
    const char *why_none = NULL;
    const int count = driver->count(&why_none);
    if (why_none)
        return FAIL(DNNB_NO_DEVICE, "there is no %s with index %d: %s", driver->name, wanted.index, why_none);
    if (wanted.index < 0 || wanted.index >= count)
        return FAIL(DNNB_NO_DEVICE, "there is no %s with index %d: this build finds %d", driver->name, wanted.index,
                    count);
    *out = driver;
    return DNNB_OK;
}
