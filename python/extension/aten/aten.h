/* dnnb._core.aten: dnnb's kernels for PyTorch's dispatcher.

   A kernel is a Python callable written in C, which torch.library can register. So it receives every kind of argument
   and raises real exceptions, and the wheel is built without PyTorch and serves every version of it.

       dispatch.c      what every kernel does: pass the call on if dnnb is off, run a row of the table, fall back, count
       kernel.h        what a row's function is written with; arguments.c, results.c and run.c implement that
       operators/      the table, with a file for each kind of operator
       switches.c      whether dnnb is on for a thread, with which settings, and where its calls are counted
       steps.c         tells the products of attention that runs in steps from others
       pytorch.c       the functions of PyTorch's that all those call
       guard.c         changes of the switches that Ctrl-C cannot leave half done */
#ifndef EXTENSION_ATEN_ATEN_H
#define EXTENSION_ATEN_ATEN_H

#include <Python.h>
#include <stdbool.h>

/* Returns false after raising an exception. */
bool add_aten(PyObject *module);

#endif
