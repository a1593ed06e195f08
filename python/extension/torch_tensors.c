#include "torch_tensors.h"

#include <dnnb/stream.h>

static PyObject *torch_name, *requires_grad_name, *is_neg_name;

/* The references are kept for good. */
static struct {
    PyObject *Tensor, *is_grad_enabled, *get_num_threads, *unpack_dual, *increment_version;
    const DLPackExchangeAPI *exchange_api;
} torch;

bool torch_tensors_init(void)
{
    return (torch_name = PyUnicode_InternFromString("torch")) &&
           (requires_grad_name = PyUnicode_InternFromString("requires_grad")) &&
           (is_neg_name = PyUnicode_InternFromString("is_neg"));
}

static PyObject *find_in(const char *module_name, const char *name)
{
    PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
    return module && !PyErr_Occurred() ? PyObject_GetAttrString(module, name) : NULL;
}

static const DLPackExchangeAPI *look_up_exchange_api(PyObject *type)
{
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    const DLPackExchangeAPI *api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    return api && api->header.version.major == DLPACK_MAJOR_VERSION ? api : NULL;
}

/* False until the program has imported PyTorch. */
static bool has_torch(void)
{
    if (torch.Tensor || !PyDict_GetItem(PyImport_GetModuleDict(), torch_name))
        return torch.Tensor != NULL;
    const bool has_functions = (torch.unpack_dual = find_in("torch.autograd.forward_ad", "unpack_dual")) &&
                               (torch.increment_version = find_in("torch.autograd.graph", "increment_version")) &&
                               (torch.is_grad_enabled = find_in("torch", "is_grad_enabled")) &&
                               (torch.get_num_threads = find_in("torch", "get_num_threads"));
    if (has_functions && (torch.Tensor = find_in("torch", "Tensor")))
        torch.exchange_api = look_up_exchange_api(torch.Tensor);
    PyErr_Clear();
    return torch.Tensor != NULL;
}

bool is_torch_tensor(PyObject *array)
{
    return has_torch() && PyObject_TypeCheck(array, (PyTypeObject *)torch.Tensor);
}

const DLPackExchangeAPI *torch_exchange_api(void)
{
    return has_torch() ? torch.exchange_api : NULL;
}

static bool add_if_tensor(PyObject *tensors, PyObject *array)
{
    return !is_torch_tensor(array) || PyList_Append(tensors, array) == 0;
}

static bool add_tensors_of(PyObject *tensors, PyObject *argument)
{
    const bool is_list = PyList_Check(argument);
    if (!is_list && !PyTuple_Check(argument))
        return add_if_tensor(tensors, argument);
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < Py_SIZE(argument); i++)
        ok = add_if_tensor(tensors, is_list ? PyList_GetItem(argument, i) : PyTuple_GetItem(argument, i));
    return ok;
}

PyObject *find_tensors(PyObject *const *arguments, Py_ssize_t count)
{
    PyObject *tensors = PyList_New(0);
    for (Py_ssize_t i = 0; tensors && i < count; i++)
        if (!add_tensors_of(tensors, arguments[i]))
            Py_CLEAR(tensors);
    return tensors;
}

/* Takes over the reference, which is NULL after an exception. */
static int is_true(PyObject *flag)
{
    const int answer = flag ? flag == Py_True : -1;
    Py_XDECREF(flag);
    return answer;
}

int requires_grad(PyObject *tensor)
{
    return is_true(PyObject_GetAttr(tensor, requires_grad_name));
}

int is_grad_enabled(void)
{
    return is_true(PyObject_CallNoArgs(torch.is_grad_enabled));
}

/* Returns whether the answer is 0. */
static bool refuse_if(int answer, PyObject *type, const char *message)
{
    if (answer > 0)
        PyErr_SetString(type, message);
    return answer == 0;
}

static bool has_no_tangents(PyObject *tensors)
{
    bool ok = true, is_level_open = true;
    for (Py_ssize_t i = 0; ok && is_level_open && i < PyList_Size(tensors); i++) {
        PyObject *tensor = PyList_GetItem(tensors, i), *primal = NULL, *tangent = NULL;
        PyObject *dual = PyObject_CallFunctionObjArgs(torch.unpack_dual, tensor, NULL);
        ok = dual && PyArg_UnpackTuple(dual, "unpack_dual", 2, 2, &primal, &tangent) &&
             refuse_if(tangent != Py_None, PyExc_RuntimeError,
                       "a tensor has a forward-mode tangent, which this call would drop: use backend() or detach()");
        is_level_open = primal != tensor; /* within a dual level, the primal is a new view */
        Py_XDECREF(dual);
    }
    return ok;
}

PyObject *refuse_tangents(PyObject *Py_UNUSED(module), PyObject *tensors)
{
    PyObject *found = find_tensors(&tensors, 1);
    const bool ok = found && has_no_tangents(found);
    Py_XDECREF(found);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static bool admit_tensor(PyObject *tensor, bool is_recording)
{
    return refuse_if(is_recording ? requires_grad(tensor) : 0, PyExc_RuntimeError,
                     "a tensor requires grad, which this call does not record: use dnnb.torch or detach()") &&
           refuse_if(is_true(PyObject_CallMethodObjArgs(tensor, is_neg_name, NULL)), PyExc_ValueError,
                     "a tensor is a lazily negated view: use resolve_neg()");
}

bool admit_tensors(PyObject *tensors, int32_t *threads)
{
    const Py_ssize_t count = PyList_Size(tensors);
    if (count == 0)
        return true;
    const int is_recording = is_grad_enabled();
    bool ok = is_recording >= 0 && has_no_tangents(tensors);
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = admit_tensor(PyList_GetItem(tensors, i), is_recording);
    PyObject *number = ok ? PyObject_CallNoArgs(torch.get_num_threads) : NULL;
    if (!number)
        return false;
    const long wanted = PyLong_AsLong(number);
    *threads = (int32_t)Py_MIN(wanted, DNNB_MAX_THREADS);
    Py_DECREF(number);
    return true;
}

bool mark_as_written(PyObject *tensors)
{
    return PyList_Size(tensors) == 0 ||
           is_true(PyObject_CallFunctionObjArgs(torch.increment_version, tensors, NULL)) >= 0;
}
