/* Python arrays as dnnb arguments, through DLPack. A function that returns false has raised an exception. */
#ifndef EXTENSION_TENSORS_H
#define EXTENSION_TENSORS_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dlpack.h>

/* A reference that keeps one argument's memory and descriptor alive. It starts zeroed, and must be released even if
   the import fails. */
typedef struct {
    dnnb_desc *desc;
    PyObject *capsule;                 /* from __dlpack__ */
    DLManagedTensorVersioned *managed; /* or from the C exchange API */
} tensor_ref;

bool tensors_init(void);

/* None is an absent tensor. As an input, a tuple is a shape with no data. */
bool import_input(tensor_ref *ref, PyObject *array, const char *name, dnnb_input *input);
bool import_output(tensor_ref *ref, PyObject *array, const char *name, dnnb_output *output);
/* PyTorch gives an address even for a tensor with no storage, such as a wrapper subclass, a lazy zero or a parameter
   whose memory was freed. That address is NULL plus the view's offset, which counts elements. */
static inline bool is_offset_from_null(const void *data, int64_t offset, dnnb_dtype type)
{
    return (uintptr_t)data == (uintptr_t)offset * dnnb_dtype_size(type);
}

void release_tensor(tensor_ref *ref);

#endif
