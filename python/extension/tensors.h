/* Python arrays as dnnb arguments, through DLPack. A function that returns false has raised an exception. */
#ifndef EXTENSION_TENSORS_H
#define EXTENSION_TENSORS_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dlpack.h>

/* A reference that keeps one argument's memory and descriptor alive, so it must not move. An import takes it
   uninitialised, and it must then be released even if the import fails. */
typedef struct {
    PyObject *owner; /* a tensor of PyTorch's, a Weights, or the capsule from another array's __dlpack__ */
    dnnb_desc_storage storage;
} tensor_ref;

bool tensors_init(void);

/* None is an absent tensor. As an input, a tuple is a shape with no data, and a Weights is its packed weights. */
bool import_input(tensor_ref *ref, PyObject *array, const char *name, dnnb_input *input);
bool import_output(tensor_ref *ref, PyObject *array, const char *name, dnnb_output *output);
void release_tensor(tensor_ref *ref);

/* Refuses an array that has elements and no storage: a wrapper subclass, a lazy zero, or one whose memory was freed. */
bool check_storage(PyObject *array, dnnb_dtype type, const void *data, const char *name);

/* _core.relabel_as_bf16, for NumPy, which has no such type. */
PyObject *relabel_as_bf16(PyObject *module, PyObject *capsule);

#endif
