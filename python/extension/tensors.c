#include "tensors.h"

#include "errors.h"
#include "torch_tensors.h"
#include "weights.h"

#include <string.h>

typedef struct {
    DLTensor tensor;
    const DLManagedTensorVersioned *versioned; /* which has flags, or NULL */
} exported;

static PyObject *no_arguments, *max_version_keyword, *dlpack_name, *offset_name;

bool tensors_init(void)
{
    no_arguments = PyTuple_New(0);
    max_version_keyword = Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
    dlpack_name = PyUnicode_InternFromString("__dlpack__");
    offset_name = PyUnicode_InternFromString("storage_offset");
    return !PyErr_Occurred();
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

/* A capsule is left unconsumed, so dropping it frees its tensor. */
static bool export_tensor(tensor_ref *ref, PyObject *array, const char *name, exported *out)
{
    out->versioned = NULL;
    const DLPackExchangeAPI *api = is_torch_tensor(array) ? torch_exchange_api() : NULL;
    ref->owner = api ? Py_NewRef(array) : export_capsule(array, name);
    if (!ref->owner)
        return false;
    if (api)
        return api->dltensor_from_py_object_no_sync(array, &out->tensor) == 0;
    if (PyCapsule_IsValid(ref->owner, "dltensor_versioned")) {
        out->versioned = PyCapsule_GetPointer(ref->owner, "dltensor_versioned");
        if (!check_status(dnnb_check_dlpack_version(out->versioned), name))
            return false;
        out->tensor = out->versioned->dl_tensor;
        return true;
    }
    const DLManagedTensor *unversioned = PyCapsule_GetPointer(ref->owner, "dltensor");
    if (unversioned)
        out->tensor = unversioned->dl_tensor;
    return unversioned != NULL;
}

/* For a conversion from DLPack to set. */
static dnnb_desc *blank_desc(tensor_ref *ref)
{
    return dnnb_desc_init(&ref->storage, DNNB_F32, 0, NULL, NULL);
}

static bool import_shape(tensor_ref *ref, PyObject *shape, const char *name, dnnb_input *input)
{
    int64_t dims[DNNB_MAX_RANK + 1]; /* one more, for the library to refuse */
    const int rank = (int)Py_MIN(PyTuple_Size(shape), DNNB_MAX_RANK + 1);
    for (int i = 0; i < rank; i++)
        if ((dims[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i))) == -1 && PyErr_Occurred())
            return false;
    dnnb_desc *desc = blank_desc(ref);
    *input = dnnb_in(desc, NULL);
    return check_status(dnnb_desc_set(desc, DNNB_F32, rank, dims, NULL), name);
}

/* Asking for the offset is a call of a method, so only an address that could be one is looked into. Linux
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
static bool finish_import(dnnb_desc *desc, PyObject *array, const void *data, const char *name)
{
    return (dnnb_desc_elements(desc) == 0 || check_storage(array, dnnb_desc_type(desc), data, name)) &&
           check_status(dnnb_desc_allow_unaligned(desc), name);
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
    exported from;
    ref->owner = NULL;
    *input = DNNB_NO_INPUT;
    if (array == Py_None)
        return true;
    if (PyTuple_Check(array))
        return import_shape(ref, array, name, input);
    const dnnb_weights *weights = weights_of(array);
    if (weights) {
        ref->owner = Py_NewRef(array);
        *input = dnnb_in_weights(weights);
        return true;
    }
    dnnb_desc *desc = blank_desc(ref);
    return export_tensor(ref, array, name, &from) && check_status(input_from(desc, from.tensor, name, input), name) &&
           finish_import(desc, array, input->data, name);
}

bool import_output(tensor_ref *ref, PyObject *array, const char *name, dnnb_output *output)
{
    exported from;
    ref->owner = NULL;
    *output = DNNB_NO_OUTPUT;
    if (array == Py_None)
        return true;
    if (!export_tensor(ref, array, name, &from))
        return false;
    dnnb_desc *desc = blank_desc(ref);
    const dnnb_status status = from.versioned ? dnnb_output_from_dlpack_versioned(desc, from.versioned, output)
                                              : dnnb_output_from_dlpack(desc, &from.tensor, output);
    if (!check_status(status, name) || !finish_import(desc, array, output->data, name))
        return false;
    if (from.versioned && from.versioned->flags & DLPACK_FLAG_BITMASK_IS_COPIED)
        return check_status(dnnb_set_last_error(DNNB_BAD_ARGUMENT, name, "the array exported a copy of itself"), NULL);
    return true;
}

PyObject *relabel_as_bf16(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    DLManagedTensor *managed = PyCapsule_GetPointer(capsule, "dltensor");
    if (!managed)
        return NULL;
    managed->dl_tensor.dtype.code = kDLBfloat;
    return Py_NewRef(capsule);
}

void release_tensor(tensor_ref *ref)
{
    Py_XDECREF(ref->owner);
}
