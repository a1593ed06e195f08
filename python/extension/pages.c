#define _DEFAULT_SOURCE /* NOLINT: the feature test macro that declares madvise */
#include "pages.h"

#include <stdlib.h>
#include <sys/mman.h>

/* On Zen 5, free_scraps takes about a microsecond, and writing a smaller result may take less than twenty. */
enum { MIN_BYTES_FOR_REUSE = 1 << 20 };
enum { HUGE_PAGE_BYTES = 1 << 21 };

/* To align a block, glibc cuts a scrap off each end. A scrap that stays in the thread's cache of small blocks cannot
   merge with the freed block, which is then too short for the next request of its size. So a loop would walk through
   eight cold buffers. This takes each size of scrap out of that cache, and frees it once others have filled the cache.
 */
static void free_scraps(void)
{
    enum { CACHED_BLOCKS = 7, MIN_SCRAP_BYTES = 24, MAX_SCRAP_BYTES = 104, SIZE_STEP = 16 };
    for (size_t size = MIN_SCRAP_BYTES; size <= MAX_SCRAP_BYTES; size += SIZE_STEP) {
        void *volatile blocks[2 * CACHED_BLOCKS]; /* or the compiler would drop both loops */
        for (int i = 0; i < 2 * CACHED_BLOCKS; i++)
            blocks[i] = malloc(size);
        for (int i = 2 * CACHED_BLOCKS - 1; i >= 0; i--)
            free(blocks[i]);
    }
}

/* Only for those that lie wholly within the block. */
static void ask_for_huge_pages(char *start, size_t bytes)
{
    const size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    (void)madvise(start + skipped, (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

void prepare_result(dnnb_output result)
{
    const size_t span = result.desc ? dnnb_desc_span(result.desc) : 0;
    if (span < MIN_BYTES_FOR_REUSE ||
        span != (size_t)dnnb_desc_elements(result.desc) * dnnb_dtype_size(dnnb_desc_type(result.desc)))
        return;
    free_scraps();
    if (span >= 2 * (size_t)HUGE_PAGE_BYTES)
        ask_for_huge_pages((char *)result.data - dnnb_desc_span_offset(result.desc), span);
}
