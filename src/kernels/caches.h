/* The sizes of the machine's caches. They decide how sums are cut, so they must not depend on which core asks. */
#ifndef DNNB_KERNELS_CACHES_H
#define DNNB_KERNELS_CACHES_H

#include <stdint.h>

/* One core's share of each, or 0 if it is unknown. */
typedef struct {
    int64_t l1_bytes, l2_bytes;
} core_caches;

/* The smallest among the kinds of core that are online. folder is laid out as Linux's /sys/devices/system/cpu. */
core_caches dnnb_read_caches(const char *folder);

#endif
