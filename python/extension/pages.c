#define _DEFAULT_SOURCE /* NOLINT: the feature test macro that declares madvise */
#include "pages.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 1 << 21 };

void ask_for_huge_pages(dnnb_output result)
{
    const size_t span = result.desc ? dnnb_desc_span(result.desc) : 0;
    if (span < 2 * (size_t)HUGE_PAGE_BYTES ||
        span != (size_t)dnnb_desc_elements(result.desc) * dnnb_dtype_size(dnnb_desc_type(result.desc)))
        return;
    char *start = (char *)result.data - dnnb_desc_span_offset(result.desc);
    const size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    (void)madvise(start + skipped, (span - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}
