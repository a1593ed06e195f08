/* The library's statuses as Python exceptions. A function that returns false has raised one. */
#ifndef EXTENSION_ERRORS_H
#define EXTENSION_ERRORS_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/base.h>

/* Adds Error to the module. */
bool errors_init(PyObject *module);

/* Raises the library's latest message unless status is DNNB_OK. name, if not NULL, is the argument at fault. */
bool check_status(dnnb_status status, const char *name);

/* The status that a dnnb.Error carries, or DNNB_OK for any other exception. */
dnnb_status status_of(PyObject *exception);

#endif
