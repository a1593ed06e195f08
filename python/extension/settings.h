/* What a call sets on its thread's stream, for as long as it lasts. Nothing here knows of Python. */
#ifndef EXTENSION_SETTINGS_H
#define EXTENSION_SETTINGS_H

#include <stdbool.h>

#include <dnnb/dnnb.h>

enum { KEEP_SETTING = -1 };

typedef struct {
    int32_t threads;
    int32_t route; /* a dnnb_route, or KEEP_SETTING */
    int32_t math;  /* a dnnb_math, or KEEP_SETTING */
} stream_settings;

static inline bool includes_fast_math(int32_t math)
{
    return math == DNNB_MATH_FAST || math == DNNB_MATH_INT8;
}

/* Applies *settings, and leaves there those that they replace. After a success, a second call undoes the first. */
dnnb_status swap_settings(stream_settings *settings);

#endif
