/* What every example needs: a way to give up, memory, a clock and random numbers. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <dnnb/dnnb.h>

__attribute__((format(printf, 1, 2))) static inline _Noreturn void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* A failed dnnb call leaves a message that names the function, the argument and the values. */
static inline void check(dnnb_status status)
{
    if (status != DNNB_OK)
        die("%s", dnnb_last_error());
}

/* Zeroed memory for count items. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        die("no memory for %zu items of %zu bytes", count, size);
    return memory;
}

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Uniform in [0, 1), from the top bits of Knuth's 64-bit linear congruential generator. Any seed will do. */
static inline double random_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

#endif
