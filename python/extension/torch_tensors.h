/* PyTorch's tensors among the arrays of a call. PyTorch is never imported here: without it, no array is a tensor.
   A function that returns false or NULL has raised an exception. */
#ifndef EXTENSION_TORCH_TENSORS_H
#define EXTENSION_TORCH_TENSORS_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dlpack.h>

bool torch_tensors_init(void);

bool is_torch_tensor(PyObject *array);

/* The C functions that PyTorch has offered since 2.10 beside __dlpack__, which is written in Python and costs more than
   a small product. NULL, with no exception, if there are none. */
const DLPackExchangeAPI *torch_exchange_api(void);

/* A list of the tensors among these arrays and lists of arrays. */
PyObject *find_tensors(PyObject *const *arguments, Py_ssize_t count);

/* Refuses a list of tensors if DLPack would lose a sign or a derivative of theirs. If it has any, sets *threads to
   PyTorch's number. */
bool admit_tensors(PyObject *tensors, int32_t *threads);

/* _core.refuse_tangents, which is the part of that for forward-mode differentiation. */
PyObject *refuse_tangents(PyObject *module, PyObject *tensors);

/* Autograd must learn that a tensor it saved has changed. */
bool mark_as_written(PyObject *tensors);

/* -1 after raising an exception. */
int requires_grad(PyObject *tensor);
int is_grad_enabled(void);

#endif
