#include "errors.h"

static PyObject *error_type;

bool errors_init(PyObject *module)
{
    error_type = PyErr_NewExceptionWithDoc("dnnb.Error", "A call that dnnb refused. status names the dnnb_status.",
                                           PyExc_ValueError, NULL);
    return PyModule_AddObjectRef(module, "Error", error_type) == 0;
}

bool check_status(dnnb_status status, const char *name)
{
    if (status == DNNB_OK)
        return true;
    PyObject *type = status == DNNB_NO_MEMORY ? PyExc_MemoryError : error_type;
    PyObject *error = PyObject_CallFunction(
        type, "N", PyUnicode_FromFormat("%s%s%s", name ? name : "", name ? ": " : "", dnnb_last_error()));
    PyObject *status_name = error ? PyUnicode_FromString(dnnb_status_name(status)) : NULL;
    if (status_name && PyObject_SetAttrString(error, "status", status_name) == 0)
        PyErr_SetObject(type, error);
    Py_XDECREF(status_name);
    Py_XDECREF(error);
    return false;
}

dnnb_status status_of(PyObject *exception)
{
    PyObject *name =
        PyErr_GivenExceptionMatches(exception, error_type) ? PyObject_GetAttrString(exception, "status") : NULL;
    dnnb_status found = DNNB_OK;
    for (dnnb_status status = DNNB_OK; name && status <= DNNB_BACKEND_FAILED; status++)
        if (PyUnicode_CompareWithASCIIString(name, dnnb_status_name(status)) == 0)
            found = status;
    Py_XDECREF(name);
    PyErr_Clear();
    return found;
}
