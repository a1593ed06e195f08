#include "tensors.h"

#include "errors.h"
#include "spares.h"

#include <string.h>

static PyObject *no_arguments, *max_version_keyword, *dlpack_name, *exchange_name, *offset_name;

bool tensors_init(void)
{
    no_arguments = PyTuple_New(0);
    max_version_keyword = Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
    dlpack_name = PyUnicode_InternFromString("__dlpack__");
    exchange_name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    offset_name = PyUnicode_InternFromString("storage_offset");
    return !PyErr_Occurred();
}

const DLPackExchangeAPI *look_up_exchange_api(PyObject *type)
{
    PyObject *capsule = PyObject_GetAttr(type, exchange_name);
    const DLPackExchangeAPI *api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    PyErr_Clear();
    return api && api->header.version.major == DLPACK_MAJOR_VERSION ? api : NULL;
}

/* A call's arrays are mostly of a type or two, such as Tensor and Parameter, whose answers are remembered. */
static const DLPackExchangeAPI *exchange_api(PyObject *array)
{
    enum { REMEMBERED = 4 };
    static struct {
        PyObject *type;
        const DLPackExchangeAPI *api;
    } answers[REMEMBERED];
    static int oldest;
    PyObject *type = (PyObject *)Py_TYPE(array);
    for (int i = 0; i < REMEMBERED; i++)
        if (answers[i].type == type)
            return answers[i].api;
    const DLPackExchangeAPI *api = look_up_exchange_api(type);
    PyObject *forgotten = answers[oldest].type;
    answers[oldest].type = Py_NewRef(type);
    answers[oldest].api = api;
    oldest = (oldest + 1) % REMEMBERED;
    Py_XDECREF(forgotten);
    return api;
}

static PyObject *export_capsule(PyObject *array, const char *name)
{
    PyObject *method = PyObject_GetAttr(array, dlpack_name);
    if (!method)
        return PyErr_Format(PyExc_TypeError, "%s is a %R, not an array with __dlpack__", name, Py_TYPE(array));
    PyObject *capsule = PyObject_Call(method, no_arguments, max_version_keyword);
    if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) { /* a producer from before DLPack 1.0 */
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    Py_DECREF(method);
    return capsule;
}

/* Sets one of *versioned and *unversioned. A capsule is left unconsumed, so dropping it frees its tensor. */
static bool import_dlpack(tensor_ref *ref, PyObject *array, const char *name,
                          const DLManagedTensorVersioned **versioned, const DLManagedTensor **unversioned)
{
    const DLPackExchangeAPI *api = exchange_api(array);
    if (api) {
        if (api->managed_tensor_from_py_object_no_sync(array, &ref->managed) != 0)
            return false;
        *versioned = ref->managed;
    } else if (!(ref->capsule = export_capsule(array, name))) {
        return false;
    } else if (PyCapsule_IsValid(ref->capsule, "dltensor_versioned")) {
        *versioned = PyCapsule_GetPointer(ref->capsule, "dltensor_versioned");
    } else {
        *unversioned = PyCapsule_GetPointer(ref->capsule, "dltensor");
    }
    return (*versioned || *unversioned) && check_status(borrow_desc(&ref->desc), name);
}

static bool import_shape(tensor_ref *ref, PyObject *shape, const char *name, dnnb_input *input)
{
    int64_t dims[DNNB_MAX_RANK + 1]; /* one more, for the library to refuse */
    const int rank = (int)Py_MIN(PyTuple_Size(shape), DNNB_MAX_RANK + 1);
    for (int i = 0; i < rank; i++)
        if ((dims[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i))) == -1 && PyErr_Occurred())
            return false;
    const dnnb_status status = dnnb_desc_create(&ref->desc, DNNB_F32, rank, dims, NULL);
    *input = dnnb_in(ref->desc, NULL);
    return check_status(status, name);
}

/* Asking for the offset would add a tenth to a small call, so only an address that could be one is looked into. Linux
   puts most memory above this on x86-64 and on Arm's servers, and no tensor is this large. */
static const uintptr_t MAX_OFFSET_BYTES = UINT64_C(1) << 46;

/* PyTorch gives an address even for a tensor with no storage. That address is NULL plus the view's offset. */
bool check_storage(PyObject *array, dnnb_dtype type, const void *data, const char *name)
{
    if ((uintptr_t)data >= MAX_OFFSET_BYTES || !PyObject_HasAttr(array, offset_name))
        return true;
    PyObject *answer = PyObject_CallMethodObjArgs(array, offset_name, NULL);
    const int64_t offset = answer ? PyLong_AsLongLong(answer) : -1;
    Py_XDECREF(answer);
    if (offset < 0 || (uintptr_t)data != (uintptr_t)offset * dnnb_dtype_size(type))
        return !PyErr_Occurred();
    const char *cause = "the tensor has no storage of its own: it wraps others, is a lazy zero, or has been freed";
    return check_status(dnnb_set_last_error(DNNB_NO_DEVICE, name, cause), NULL);
}

/* Weights that a framework has mapped from a file may lie at any address. */
static bool finish_import(const tensor_ref *ref, PyObject *array, const void *data, const char *name)
{
    return (dnnb_desc_elements(ref->desc) == 0 || check_storage(array, dnnb_desc_type(ref->desc), data, name)) &&
           check_status(dnnb_desc_allow_unaligned(ref->desc), name);
}

/* dnnb has no boolean type, and takes a boolean mask as bytes. */
static dnnb_status input_from(dnnb_desc *desc, DLTensor tensor, const char *name, dnnb_input *input)
{
    if (tensor.dtype.code == kDLBool && strstr(name, "mask"))
        tensor.dtype.code = kDLUInt;
    return dnnb_input_from_dlpack(desc, &tensor, input);
}

bool import_input(tensor_ref *ref, PyObject *array, const char *name, dnnb_input *input)
{
    const DLManagedTensorVersioned *versioned = NULL;
    const DLManagedTensor *unversioned = NULL;
    *input = DNNB_NO_INPUT;
    if (array == Py_None)
        return true;
    if (PyTuple_Check(array))
        return import_shape(ref, array, name, input);
    if (!import_dlpack(ref, array, name, &versioned, &unversioned) ||
        (versioned && !check_status(dnnb_check_dlpack_version(versioned), name)))
        return false;
    const DLTensor tensor = versioned ? versioned->dl_tensor : unversioned->dl_tensor;
    return check_status(input_from(ref->desc, tensor, name, input), name) &&
           finish_import(ref, array, input->data, name);
}

bool import_output(tensor_ref *ref, PyObject *array, const char *name, dnnb_output *output)
{
    const DLManagedTensorVersioned *versioned = NULL;
    const DLManagedTensor *unversioned = NULL;
    *output = DNNB_NO_OUTPUT;
    if (array == Py_None)
        return true;
    if (!import_dlpack(ref, array, name, &versioned, &unversioned))
        return false;
    const dnnb_status status = versioned ? dnnb_output_from_dlpack_versioned(ref->desc, versioned, output)
                                         : dnnb_output_from_dlpack(ref->desc, &unversioned->dl_tensor, output);
    if (!check_status(status, name) || !finish_import(ref, array, output->data, name))
        return false;
    if (versioned && versioned->flags & DLPACK_FLAG_BITMASK_IS_COPIED)
        return check_status(dnnb_set_last_error(DNNB_BAD_ARGUMENT, name, "the array exported a copy of itself"), NULL);
    return true;
}

void release_tensor(tensor_ref *ref)
{
    if (ref->managed && ref->managed->deleter)
        ref->managed->deleter(ref->managed);
    Py_XDECREF(ref->capsule);
    return_desc(ref->desc);
}
