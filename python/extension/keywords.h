/* Keyword arguments as C values. A function that returns false or NULL has raised an exception. */
#ifndef EXTENSION_KEYWORDS_H
#define EXTENSION_KEYWORDS_H

#include <Python.h>
#include <stdbool.h>

#include "operations.h"
#include "settings.h"

/* Stores one keyword's value in the call or in the settings. */
bool read_keyword(const operation *op, PyObject *name, PyObject *value, call *c, stream_settings *settings);

bool read_choice(PyObject *value, const char *name, const choice *choices, int32_t *out);

/* None keeps the setting. */
bool read_route(PyObject *value, stream_settings *settings);
bool read_math(PyObject *value, stream_settings *settings);

/* A dict from the name of each field of the options to (its default, its choices or None). */
PyObject *describe_options(const operation *op);

#endif
