/* The library's one allocator. Memory goes back through free. */
#ifndef DNNB_SUPPORT_MEMORY_H
#define DNNB_SUPPORT_MEMORY_H

#include <stdlib.h>

#include "support/error.h"

enum { CACHE_LINE = 64 };

/* Uninitialised memory, aligned to a cache line. NULL after describing the failure, which is DNNB_NO_MEMORY. */
__attribute__((malloc)) void *dnnb_allocate(size_t bytes, const char *purpose);

#endif
