/* Attention that PyTorch runs in steps. Its products by v, and by k in backward, sum over the keys. Fast math would
   share a scale between them, hidden or not, so these products must be told from others. Everything here needs the GIL.
 */
#ifndef EXTENSION_ATEN_STEPS_H
#define EXTENSION_ATEN_STEPS_H

#include <Python.h>

/* Calls PyTorch's composite operator, and marks the nodes that autograd records for its steps. */
PyObject *call_attention_steps(PyObject *original, PyObject *arguments, PyObject *keywords);

/* Whether this thread is in such a call, or in such a node. -1 after raising an exception. */
int is_in_attention_step(void);

#endif
