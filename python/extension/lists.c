#include "lists.h"

static bool check_length(PyObject *arrays, const char *name, int *count)
{
    if (!PyList_Check(arrays) && !PyTuple_Check(arrays)) { /* an array would be taken apart into its rows */
        PyErr_Format(PyExc_TypeError, "%s is a %R, but must be a list of arrays", name, Py_TYPE(arrays));
        return false;
    }
    const Py_ssize_t length = PySequence_Size(arrays);
    if (*count < 0 && length <= INT_MAX)
        *count = (int)length;
    if (length != *count)
        PyErr_Format(PyExc_ValueError, "%s has %zd arrays, but the first list has %d", name, length, *count);
    return length == *count;
}

bool import_list(list_ref *list, PyObject *arrays, const char *name, bool is_output, int *count)
{
    *list = (list_ref){0};
    if (arrays == Py_None)
        return true;
    if (!check_length(arrays, name, count))
        return false;
    list->refs = PyMem_Malloc((size_t)*count * sizeof *list->refs);
    list->inputs = PyMem_Calloc((size_t)*count, sizeof *list->inputs);
    list->outputs = PyMem_Calloc((size_t)*count, sizeof *list->outputs);
    bool ok = (list->refs && list->inputs && list->outputs) || PyErr_NoMemory();
    while (ok && list->count < *count) {
        PyObject *array = PySequence_GetItem(arrays, list->count);
        if (!array)
            return false;
        const int i = list->count++;
        ok = is_output ? import_output(&list->refs[i], array, name, &list->outputs[i])
                       : import_input(&list->refs[i], array, name, &list->inputs[i]);
        Py_DECREF(array);
    }
    return ok;
}

void release_list(list_ref *list)
{
    for (int i = 0; i < list->count; i++)
        release_tensor(&list->refs[i]);
    PyMem_Free(list->refs);
    PyMem_Free(list->inputs);
    PyMem_Free(list->outputs);
}
