/* Where a stream's calls run, and where their tensors live. */
#ifndef DNNB_RUNTIME_DEVICE_H
#define DNNB_RUNTIME_DEVICE_H

#include <dnnb/stream.h>

typedef struct {
    dnnb_device_kind kind;
    int index;
} device;

/* Whether this build finds such a device. */
dnnb_status dnnb_check_device(device wanted);

#endif
