#include "aten/steps.h"

#include "aten/pytorch.h"

static _Thread_local int open_calls;

PyObject *call_attention_steps(PyObject *original, PyObject *arguments, PyObject *keywords)
{
    open_calls++;
    PyObject *result = PyObject_Call(original, arguments, keywords);
    open_calls--;
    PyObject *done = result ? PyObject_CallFunctionObjArgs(pytorch.mark_steps, result, arguments, NULL) : NULL;
    if (!done)
        Py_CLEAR(result);
    Py_XDECREF(done);
    return result;
}

int is_in_attention_step(void)
{
    if (open_calls > 0)
        return true;
    PyObject *node = PyObject_CallNoArgs(pytorch.current_node);
    if (node == Py_None) {
        Py_DECREF(node);
        return false;
    }
    PyObject *metadata = node ? PyObject_GetAttrString(node, "metadata") : NULL;
    const int is_marked = metadata ? PyDict_Contains(metadata, pytorch.step_mark) : -1;
    Py_XDECREF(metadata);
    Py_XDECREF(node);
    return is_marked;
}
