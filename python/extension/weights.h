/* _core.Weights, which owns a dnnb_weights. dnnb.Weights derives from it, and _core.pyi describes its methods. */
#ifndef EXTENSION_WEIGHTS_H
#define EXTENSION_WEIGHTS_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/weights.h>

/* Returns false after raising an exception. */
bool add_weights(PyObject *module);

/* NULL for an object of any other type. */
const dnnb_weights *weights_of(PyObject *object);

#endif
