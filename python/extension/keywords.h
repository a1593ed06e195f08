/* Keyword arguments as C values. A function that returns false or NULL has raised an exception. */
#ifndef EXTENSION_KEYWORDS_H
#define EXTENSION_KEYWORDS_H

#include <Python.h>
#include <stdbool.h>

#include "operations.h"

enum { KEEP_SETTING = -1 };

/* What the keywords threads, route and math, which every call takes, set on its thread's stream. */
typedef struct {
    int32_t threads;
    int32_t route; /* a dnnb_route, or KEEP_SETTING */
    int32_t math;  /* a dnnb_math, or KEEP_SETTING */
} stream_settings;

/* Stores one keyword's value in the call or in the settings. */
bool read_keyword(const operation *op, PyObject *name, PyObject *value, call *c, stream_settings *settings);

/* A dict from the name of each field of the options to (its default, its choices or None). */
PyObject *describe_options(const operation *op);

#endif
