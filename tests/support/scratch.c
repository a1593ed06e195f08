#include "scratch.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"

typedef struct block {
    struct block *older;
    void (*finish)(void *);
    max_align_t payload[];
} block;

static _Thread_local block *newest;

void *scratch_new(size_t bytes, void (*finish)(void *))
{
    block *made = calloc(1, sizeof(block) + bytes);
    CHECK(made);
    made->older = newest;
    made->finish = finish;
    newest = made;
    return made->payload;
}

void *scratch_copy(const void *source, size_t bytes)
{
    return memcpy(scratch_new(bytes, NULL), source, bytes);
}

void scratch_visit(void (*finish)(void *), void (*visit)(void *))
{
    for (block *b = newest; b; b = b->older)
        if (b->finish == finish)
            visit(b->payload);
}

void scratch_release(void)
{
    while (newest) {
        block *b = newest;
        newest = b->older;
        if (b->finish)
            b->finish(b->payload);
        free(b);
    }
}
