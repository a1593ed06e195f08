/* Changes of state that Ctrl-C cannot leave half done.

   Python runs signal handlers between any two of its own instructions, even the first of an __exit__ method, but never
   within C. So the retrying is here. What is retried must be safe to run again from its start. */
#ifndef EXTENSION_ATEN_GUARD_H
#define EXTENSION_ATEN_GUARD_H

#include <Python.h>
#include <stdbool.h>

/* Adds run_to_end and Guard, which _core.pyi describes. Returns false after raising an exception. */
bool add_guard(PyObject *module);

#endif
