/* dnnb._core.aten: what a CPU kernel of ATen's needs of PyTorch, and native kernels for mm and bmm, where one in Python
   would double a small call's time.

   Those take the plain case alone. Any other call goes on to the operator of the same name in aten_in_python::, whose
   Python kernel knows every case, and why one is left to PyTorch. */
#ifndef EXTENSION_ATEN_H
#define EXTENSION_ATEN_H

#include <Python.h>
#include <stdbool.h>

#include "settings.h"
#include "shim.h"

/* For a kernel whose first tensor has this type: those of the thread's block, of enable(), or else PyTorch's. It needs
 * the GIL. */
stream_settings kernel_settings(dnnb_dtype type);

/* Shows a function of the library's in PyTorch's profiler, until the record ends. */
torch_record *start_record(const char *function);
void end_record(torch_record *record);

/* Returns false after raising an exception. */
bool add_aten(PyObject *module);

#endif
