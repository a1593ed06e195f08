#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

typedef struct deferred {
    void (*release)(void *);
    void *object;
    struct deferred *earlier;
} deferred;

static deferred *latest;

void fail(const char *format, ...)
{
    fflush(stdout);
    fputs("dnnb_bench: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void must(dnnb_status status)
{
    if (status != DNNB_OK)
        fail("%s", dnnb_last_error());
}

void defer(void (*release)(void *), void *object)
{
    deferred *entry = malloc(sizeof *entry);
    if (!entry)
        fail("out of memory");
    *entry = (deferred){release, object, latest};
    latest = entry;
}

void release_all(void)
{
    while (latest) {
        deferred *entry = latest;
        latest = entry->earlier;
        entry->release(entry->object);
        free(entry);
    }
}

void *scoped_alloc(size_t bytes)
{
    void *memory = aligned_alloc(CACHE_LINE, (bytes / CACHE_LINE + 1) * CACHE_LINE);
    if (!memory)
        fail("cannot allocate %zu bytes", bytes);
    defer(free, memory);
    return memset(memory, 0, bytes);
}

void *scoped_copy(const void *object, size_t bytes)
{
    return memcpy(scoped_alloc(bytes), object, bytes);
}

static void release_stream(void *stream)
{
    dnnb_stream_destroy(stream);
}

dnnb_stream *scoped_stream(void)
{
    dnnb_stream *stream;
    must(dnnb_stream_create(&stream, DNNB_CPU, 0));
    defer(release_stream, stream);
    return stream;
}

int parse_sizes(const char **text, int most, int64_t *sizes)
{
    int count = 0;
    while (count < most && (count == 0 || **text == ',')) {
        char *end;
        const long long size = strtoll(*text + (count > 0), &end, 10);
        if (size < 1 || size > INT32_MAX)
            break;
        sizes[count++] = size;
        *text = end;
    }
    return count;
}
