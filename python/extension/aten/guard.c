#include "aten/guard.h"

/* A handler may raise any exception, so a failure is known for the function's own only when it keeps coming. */
enum { MAX_ATTEMPTS = 8 };

/* The first exception stays raised, and that includes one from before the call. */
static PyObject *call_to_end(PyObject *target, const char *method)
{
    PyObject *type = NULL, *value = NULL, *traceback = NULL, *result = NULL;
    for (int attempt = 0; !result && attempt < MAX_ATTEMPTS; attempt++) {
        if (type)
            PyErr_Clear();
        else
            PyErr_Fetch(&type, &value, &traceback);
        result = PyObject_CallMethod(target, method, NULL);
    }
    Py_XDECREF(result);
    if (!type)
        Py_RETURN_NONE;
    PyErr_Restore(type, value, traceback);
    return NULL;
}

static PyObject *run_to_end(PyObject *Py_UNUSED(module), PyObject *function)
{
    return call_to_end(function, "__call__");
}

static PyObject *enter_guard(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    PyObject *result = PyObject_CallMethod(self, "check", NULL);
    if (!result)
        return NULL;
    Py_DECREF(result);
    result = PyObject_CallMethod(self, "open", NULL);
    return result ? result : call_to_end(self, "close");
}

static PyObject *exit_guard(PyObject *self, PyObject *Py_UNUSED(exception))
{
    return call_to_end(self, "close");
}

bool add_guard(PyObject *module)
{
    static PyMethodDef functions[] = {{"run_to_end", run_to_end, METH_O, NULL}, {0}};
    static PyMethodDef methods[] = {
        {"__enter__", enter_guard, METH_NOARGS, NULL}, {"__exit__", exit_guard, METH_VARARGS, NULL}, {0}};
    static PyType_Slot slots[] = {{Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "dnnb._core.aten.Guard", .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);
    const bool ok = PyModule_AddObjectRef(module, "Guard", type) == 0 && PyModule_AddFunctions(module, functions) == 0;
    Py_XDECREF(type);
    return ok;
}
