/* Reads the values of the flags that the examples share. A mistake ends the program. */
#ifndef EXAMPLES_FLAGS_H
#define EXAMPLES_FLAGS_H

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common.h"

static inline int64_t parse_count(const char *flag, const char *text, int64_t least, int64_t most)
{
    char *rest = NULL;
    errno = 0;
    const int64_t value = strtoll(text, &rest, 10);
    if (errno || rest == text || *rest || value < least || value > most)
        die("--%s is '%s', not a whole number from %" PRId64 " to %" PRId64, flag, text, least, most);
    return value;
}

static inline dnnb_math parse_math(const char *text)
{
    if (strcmp(text, "default") == 0)
        return DNNB_MATH_DEFAULT;
    if (strcmp(text, "bf16") == 0)
        return DNNB_MATH_BF16;
    if (strcmp(text, "fast") == 0)
        return DNNB_MATH_FAST;
    die("--math is '%s', not default, bf16 or fast", text);
}

#endif
