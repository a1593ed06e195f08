#include "support/memory.h"

void *dnnb_allocate(size_t bytes, const char *purpose)
{
    void *memory = NULL;
    if (posix_memalign(&memory, CACHE_LINE, bytes) == 0)
        return memory;
    dnnb_describe_failure("cannot allocate %zu bytes for %s", bytes, purpose);
    return NULL;
}
