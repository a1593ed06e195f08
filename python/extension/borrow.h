/* Python arrays as dnnb arguments, through DLPack. A function that returns false has raised an exception. */
#ifndef EXTENSION_BORROW_H
#define EXTENSION_BORROW_H

#include <Python.h>
#include <stdbool.h>

#include <dnnb/dlpack.h>

/* What keeps one argument's memory and descriptor alive. It starts zeroed, and goes to give_back whatever happens. */
typedef struct {
    dnnb_desc *desc;
    PyObject *capsule;
    DLManagedTensorVersioned *owned;
} loan;

/* Adds Error to the module. */
bool borrow_init(PyObject *module);

/* Raises the library's latest message unless status is DNNB_OK. name, if not NULL, is the argument at fault. */
bool succeeded(dnnb_status status, const char *name);

/* None is an absent tensor. As an input, a tuple is a shape with no data. */
bool borrow_input(loan *held, PyObject *array, const char *name, dnnb_input *input);
bool borrow_output(loan *held, PyObject *array, const char *name, dnnb_output *output);
void give_back(loan *held);

#endif
