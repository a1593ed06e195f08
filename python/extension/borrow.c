#include "borrow.h"

static PyObject *error_type, *no_arguments, *newest_version, *dlpack_name, *exchange_name;

bool borrow_init(PyObject *module)
{
    error_type = PyErr_NewExceptionWithDoc("dnnb.Error", "A call that dnnb refused. status names the dnnb_status.",
                                           PyExc_ValueError, NULL);
    no_arguments = PyTuple_New(0);
    newest_version = Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
    dlpack_name = PyUnicode_InternFromString("__dlpack__");
    exchange_name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    return !PyErr_Occurred() && PyModule_AddObjectRef(module, "Error", error_type) == 0;
}

bool succeeded(dnnb_status status, const char *name)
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

/* The C functions that PyTorch offers beside __dlpack__, which is written in Python and costs more than a small
   product. NULL if the array's type has none. */
static const DLPackExchangeAPI *exchange_api(PyObject *array)
{
    static PyObject *latest_without; /* remembered, since a failed look-up builds an exception */
    PyObject *type = (PyObject *)Py_TYPE(array);
    if (type == latest_without)
        return NULL;
    PyObject *capsule = PyObject_GetAttr(type, exchange_name);
    const DLPackExchangeAPI *api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (api && api->header.version.major == DLPACK_MAJOR_VERSION)
        return api;
    PyErr_Clear();
    PyObject *former = latest_without;
    latest_without = Py_NewRef(type);
    Py_XDECREF(former);
    return NULL;
}

static PyObject *export_capsule(PyObject *array, const char *name)
{
    PyObject *method = PyObject_GetAttr(array, dlpack_name);
    if (!method)
        return PyErr_Format(PyExc_TypeError, "%s is a %R, not an array with __dlpack__", name, Py_TYPE(array));
    PyObject *capsule = PyObject_Call(method, no_arguments, newest_version);
    if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) { /* a producer from before DLPack 1.0 */
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    Py_DECREF(method);
    return capsule;
}

/* Sets one of *versioned and *plain. A capsule is left unconsumed, so dropping it frees its tensor. */
static bool export_tensor(loan *held, PyObject *array, const char *name, const DLManagedTensorVersioned **versioned,
                          const DLManagedTensor **plain)
{
    const DLPackExchangeAPI *api = exchange_api(array);
    if (api) {
        if (api->managed_tensor_from_py_object_no_sync(array, &held->owned) != 0)
            return false;
        *versioned = held->owned;
    } else if (!(held->capsule = export_capsule(array, name))) {
        return false;
    } else if (PyCapsule_IsValid(held->capsule, "dltensor_versioned")) {
        *versioned = PyCapsule_GetPointer(held->capsule, "dltensor_versioned");
    } else {
        *plain = PyCapsule_GetPointer(held->capsule, "dltensor");
    }
    return (*versioned || *plain) && succeeded(dnnb_desc_create(&held->desc, DNNB_F32, 0, NULL, NULL), name);
}

static bool borrow_shape(loan *held, PyObject *shape, const char *name, dnnb_input *input)
{
    int64_t dims[DNNB_MAX_RANK + 1]; /* one more, for the library to refuse */
    const int rank = (int)Py_MIN(PyTuple_Size(shape), DNNB_MAX_RANK + 1);
    for (int i = 0; i < rank; i++)
        if ((dims[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i))) == -1 && PyErr_Occurred())
            return false;
    const dnnb_status status = dnnb_desc_create(&held->desc, DNNB_F32, rank, dims, NULL);
    *input = dnnb_in(held->desc, NULL);
    return succeeded(status, name);
}

bool borrow_input(loan *held, PyObject *array, const char *name, dnnb_input *input)
{
    const DLManagedTensorVersioned *versioned = NULL;
    const DLManagedTensor *plain = NULL;
    *input = DNNB_NO_INPUT;
    if (array == Py_None)
        return true;
    if (PyTuple_Check(array))
        return borrow_shape(held, array, name, input);
    return export_tensor(held, array, name, &versioned, &plain) &&
           succeeded(versioned ? dnnb_input_from_dlpack_versioned(held->desc, versioned, input)
                               : dnnb_input_from_dlpack(held->desc, &plain->dl_tensor, input),
                     name);
}

bool borrow_output(loan *held, PyObject *array, const char *name, dnnb_output *output)
{
    const DLManagedTensorVersioned *versioned = NULL;
    const DLManagedTensor *plain = NULL;
    *output = DNNB_NO_OUTPUT;
    if (array == Py_None)
        return true;
    if (!export_tensor(held, array, name, &versioned, &plain))
        return false;
    if (!versioned)
        return succeeded(dnnb_output_from_dlpack(held->desc, &plain->dl_tensor, output), name);
    if (!succeeded(dnnb_output_from_dlpack_versioned(held->desc, versioned, output), name))
        return false;
    if (versioned->flags & DLPACK_FLAG_BITMASK_IS_COPIED)
        return succeeded(dnnb_set_last_error(DNNB_BAD_ARGUMENT, name, "the array lent a copy of itself"), NULL);
    return true;
}

void give_back(loan *held)
{
    if (held->owned && held->owned->deleter)
        held->owned->deleter(held->owned);
    Py_XDECREF(held->capsule);
    dnnb_desc_destroy(held->desc);
}
