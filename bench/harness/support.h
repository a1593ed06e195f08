/* Failure, memory that lasts for one case, and parsing. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <dnnb/dnnb.h>

DNNB_BEGIN_DECLS

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((format(printf, 1, 2), noreturn)) void fail(const char *format, ...);
void must(dnnb_status status);

/* Each of these lasts until release_all, which ends every case. */
void *scoped_alloc(size_t bytes); /* zeroed, and aligned to a cache line */
void *scoped_copy(const void *object, size_t bytes);
dnnb_stream *scoped_stream(void);
void defer(void (*release)(void *), void *object);
void release_all(void);

/* Reads up to most positive sizes with commas between them, and moves *text past them. Returns how many. */
int parse_sizes(const char **text, int most, int64_t *sizes);

DNNB_END_DECLS
#endif
