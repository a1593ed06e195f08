/* Lets a benchmark time the library's calls as a C program makes them, with Python only to set them up. */
#ifndef EXTENSION_TIMING_H
#define EXTENSION_TIMING_H

#include <Python.h>

#include "operations.h"

/* _core.time_in_c(work, repeats): calls work() once. Each operation that it calls on this thread runs `repeats` times
   on the same arguments. Returns the seconds that those runs took. */
PyObject *time_in_c(PyObject *module, PyObject *arguments);

/* op->run(c): once, unless time_in_c is waiting for it. */
dnnb_status run_operation(const operation *op, call *c);

#endif
