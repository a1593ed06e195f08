/* dnnb._core.generator: draws from PyTorch's CPU generators, in place and under their own locks.

   A state that was read with get_state and put back with set_state would lose the draws that another thread made in
   between, and hand their numbers out twice. So this does what PyTorch asks of a C++ extension, and locks the
   generator's mutex. Where that and the twister lie is learnt from a generator with a known seed. */
#ifndef EXTENSION_GENERATOR_H
#define EXTENSION_GENERATOR_H

#include <Python.h>
#include <stdbool.h>

/* Returns false if it has raised an exception. */
bool add_generator(PyObject *module);

#endif
