/* Where a stream's calls run, and where their tensors live. */
#ifndef DNNB_RUNTIME_DEVICE_H
#define DNNB_RUNTIME_DEVICE_H

#include <dnnb/stream.h>

typedef struct {
    dnnb_device_kind kind;
    int index;
} device;

/* What the runtime needs of a kind of device. */
typedef struct {
    const char *name;
    const char *(*isa)(void); /* the end of the name of one of dnnb's own kernels */
    size_t alignment;         /* that allocate gives, and that the workspace needs */

    /* If there are none, it may say why. */
    int (*count)(const char **why_none);
    /* Readies a new stream. */
    dnnb_status (*open)(dnnb_stream *stream);
    dnnb_status (*synchronize)(dnnb_stream *stream);

    dnnb_status (*allocate)(dnnb_stream *stream, size_t bytes, const char *purpose, void **out);
    /* Of memory that no queued call uses. */
    dnnb_status (*free)(dnnb_stream *stream, void *memory);
    /* In either direction, in the stream's order. */
    dnnb_status (*copy)(dnnb_stream *stream, void *to, const void *from, size_t bytes);
    /* Whether the address is in the device's memory, or in the host's, as far as that can be told. */
    dnnb_status (*check_device_address)(const dnnb_stream *stream, const char *name, const void *address);
    dnnb_status (*check_host_address)(const char *name, const void *address);
} device_driver;

/* The build links one of src/cuda/driver.c and src/cuda/absent.c, which has only a name and a count. */
extern const device_driver dnnb_gpu_driver;

/* Fails unless this build finds such a device. */
dnnb_status dnnb_find_driver(device wanted, const device_driver **out);

#endif
