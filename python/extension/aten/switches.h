/* What enable() and this thread's block have set. Everything here needs the GIL. */
#ifndef EXTENSION_ATEN_SWITCHES_H
#define EXTENSION_ATEN_SWITCHES_H

#include <Python.h>
#include <stdbool.h>

#include "settings.h"

/* Each is KEEP_SETTING unless it was given. */
typedef struct {
    int32_t route, math, algorithm;
} given_settings;

/* A report's counters, in the order that set_block takes them. */
typedef enum { COUNTER_FORWARD, COUNTER_BACKWARD, COUNTER_PYTORCH, COUNTER_UNFUSED, COUNTERS } counter;

typedef struct {
    bool is_on, is_in_block;
    given_settings settings; /* the block's, and for what that leaves out, those of enable() */
} switches;

switches read_switches(void);

/* The math mode for products of this type: the given one, or else what PyTorch's precision setting permits. That
   setting is a function of pytorch_names. */
int32_t math_in_force(given_settings given, dnnb_dtype type, PyObject *precision);

/* For a stream that runs a kernel whose first tensor has this type. The route and math that a call gives come first. */
stream_settings kernel_settings(stream_settings of_call, dnnb_dtype type);

/* Count in this thread's block, if it has one. They return false after raising an exception. */
bool count_call(PyObject *name);
bool count_reason(counter which, PyObject *name, const char *reason);

/* Adds the functions that _core.pyi describes. */
bool add_switches(PyObject *module);

#endif
