/* A kernel's arguments as C values, and the checks on them. */
#include "aten/kernel.h"

#include <string.h>

#include "pages.h"
#include "tensors.h"

static const tensor absent;

PyObject *decline(aten_call *call, const char *reason)
{
    if (!call->has_stopped)
        call->reason = reason;
    call->has_stopped = true;
    return NULL;
}

PyObject *fail(aten_call *call)
{
    call->has_stopped = call->has_raised = true;
    return NULL;
}

PyObject *next_object(aten_call *call)
{
    if (call->has_stopped || call->next_argument >= PyTuple_Size(call->arguments))
        return NULL;
    PyObject *argument = PyTuple_GetItem(call->arguments, call->next_argument++);
    return argument == Py_None ? NULL : argument;
}

static tensor *add_tensor(aten_call *call)
{
    if (call->tensor_count == MAX_TENSORS)
        Py_FatalError("a kernel of dnnb's has more than MAX_TENSORS tensors");
    tensor *added = &call->tensors[call->tensor_count++];
    added->object = NULL;
    added->is_result = false;
    added->desc = NULL;
    return added;
}

/* 0 if dnnb lacks it. */
static dnnb_dtype type_from(DLDataType type)
{
    dnnb_dtype found = 0;
    if (type.code == kDLFloat && type.bits == 32) /* the usual one, which this spares a search */
        return DNNB_F32;
    if (type.code == kDLBool)
        return DNNB_U8;
    return dnnb_dtype_from_dlpack(type, &found) == DNNB_OK ? found : 0;
}

const tensor *import_tensor(aten_call *call, PyObject *object)
{
    DLTensor view;
    if (call->has_stopped || !object)
        return &absent;
    if (pytorch.dlpack->dltensor_from_py_object_no_sync(object, &view) != 0) {
        PyErr_Clear();
        decline(call, "a tensor that DLPack cannot describe");
        return &absent;
    }
    const dnnb_dtype type = type_from(view.dtype);
    if (!type || view.ndim > DNNB_MAX_RANK) {
        decline(call, type ? "more than 12 dimensions" : NOT_FLOATING);
        return &absent;
    }

    tensor *x = add_tensor(call);
    x->object = object;
    x->type = type;
    x->is_boolean = view.dtype.code == kDLBool;
    x->data = view.data ? (char *)view.data + view.byte_offset : NULL;
    x->shape.rank = view.ndim;
    x->elements = 1;
    for (int i = 0; i < view.ndim; i++) {
        x->shape.dims[i] = view.shape[i];
        x->strides[i] = view.strides[i];
        x->elements *= view.shape[i];
    }
    if (x->elements > 0 && !check_storage(object, type, x->data, "a tensor"))
        accept_exception(call);
    return x;
}

const tensor *next_tensor(aten_call *call)
{
    PyObject *object = next_object(call);
    if (!object)
        decline(call, "an undefined tensor");
    return import_tensor(call, object);
}

const tensor *next_optional_tensor(aten_call *call)
{
    return import_tensor(call, next_object(call));
}

static int64_t as_integer(aten_call *call, PyObject *object)
{
    const int64_t value = PyLong_AsLongLong(object);
    if (value == -1 && PyErr_Occurred())
        fail(call);
    return value;
}

int64_t next_integer(aten_call *call, int64_t by_default)
{
    PyObject *object = next_object(call);
    return object ? as_integer(call, object) : by_default;
}

static double as_real(aten_call *call, PyObject *object, double by_default)
{
    if (!object)
        return by_default;
    if (PyFloat_Check(object) || PyLong_Check(object))
        return PyFloat_AsDouble(object);
    decline(call, "a scalar that is not real");
    return by_default;
}

double next_real(aten_call *call, double by_default)
{
    return as_real(call, next_object(call), by_default);
}

shape next_list(aten_call *call)
{
    shape values = {0};
    PyObject *list = next_object(call);
    const Py_ssize_t length = list ? PyList_Size(list) : 0;
    if (length < 0)
        fail(call);
    if (length > DNNB_MAX_RANK)
        decline(call, "more than 12 dimensions");
    for (; !call->has_stopped && values.rank < length; values.rank++)
        values.dims[values.rank] = as_integer(call, PyList_GetItem(list, values.rank));
    return values;
}

void next_sizes(aten_call *call, int space, int64_t *sizes)
{
    if (call->next_argument >= PyTuple_Size(call->arguments))
        return;
    const shape given = next_list(call);
    if (given.rank != 1 && given.rank != space)
        decline(call, WRONG_SHAPES);
    for (int i = 0; !call->has_stopped && i < space; i++)
        sizes[i] = given.dims[given.rank == 1 ? 0 : i];
}

bool skip_empty_list(aten_call *call)
{
    const bool is_empty = !call->has_stopped && call->next_argument < PyTuple_Size(call->arguments) &&
                          PyList_Size(PyTuple_GetItem(call->arguments, call->next_argument)) == 0;
    call->next_argument += is_empty;
    return is_empty;
}

PyObject *keyword_object(aten_call *call, const char *name)
{
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t place = 0; call->keywords && PyDict_Next(call->keywords, &place, &key, &value);)
        if (PyUnicode_CompareWithASCIIString(key, name) == 0)
            return value == Py_None ? NULL : value;
    return NULL;
}

double keyword_real(aten_call *call, const char *name, double by_default)
{
    return as_real(call, keyword_object(call, name), by_default);
}

const tensor *destination(aten_call *call, dnnb_dtype type, const shape *of)
{
    if (call->has_stopped)
        return &absent;
    const tensor *given = &call->tensors[0];
    if (!call->is_in_place) {
        PyObject *out = keyword_object(call, "out");
        given = import_tensor(call, out ? out : keyword_object(call, "grad_input"));
    }
    check_type(call, given, type);
    if (given->object && !is_same_shape(&given->shape, of))
        decline(call, "an out= that PyTorch must resize");
    if (!call->has_stopped && !call->is_in_place) /* Inductor's out= is as fresh as a result */
        prepare_result(output(given));
    return given;
}

static tensor *add_view(aten_call *call, const tensor *x)
{
    tensor *view = add_tensor(call);
    memcpy(view, x, offsetof(tensor, desc));
    view->is_result = false;
    return view;
}

const tensor *unsqueezed(aten_call *call, const tensor *x, int axis)
{
    if (call->has_stopped || !x->object)
        return &absent;
    tensor *view = add_view(call, x);
    for (int i = view->shape.rank++; i > axis; i--) {
        view->shape.dims[i] = x->shape.dims[i - 1];
        view->strides[i] = x->strides[i - 1];
    }
    view->shape.dims[axis] = 1;
    view->strides[axis] = x->shape.dims[axis] * x->strides[axis];
    return view;
}

const tensor *transposed(aten_call *call, const tensor *matrix)
{
    tensor *view = add_view(call, matrix);
    for (int i = 0; i < 2; i++) {
        view->shape.dims[i] = matrix->shape.dims[1 - i];
        view->strides[i] = matrix->strides[1 - i];
    }
    return view;
}

const tensor *reshaped(aten_call *call, const tensor *x, const shape *to)
{
    tensor *view = add_view(call, x);
    view->shape = *to;
    for (int64_t i = to->rank - 1, stride = 1; i >= 0; stride *= to->dims[i--])
        view->strides[i] = stride;
    return view;
}

const tensor *as_vector(aten_call *call, const tensor *x, int64_t length, int64_t stride)
{
    tensor *view = add_view(call, x);
    view->shape = (shape){1, {length}};
    view->strides[0] = stride;
    view->elements = length;
    return view;
}

static bool is_half(dnnb_dtype type)
{
    return type == DNNB_F16 || type == DNNB_BF16;
}

void check_floating(aten_call *call, const tensor *x)
{
    if (x->object && x->type != DNNB_F32 && x->type != DNNB_F64 && !is_half(x->type))
        decline(call, NOT_FLOATING);
}

void check_type(aten_call *call, const tensor *x, dnnb_dtype type)
{
    if (x->object && x->type != type)
        decline(call, MIXED_TYPES);
}

void check_shape(aten_call *call, const tensor *x, const shape *expected)
{
    if (x->object && !is_same_shape(&x->shape, expected))
        decline(call, WRONG_SHAPES);
}

dnnb_dtype check_parameters(aten_call *call, const tensor *x, int count, const tensor *const *parameters)
{
    int first = 0;
    while (first < count && !parameters[first]->object)
        first++;
    const bool is_mixed = is_half(x->type) && first < count && parameters[first]->type == DNNB_F32;
    const dnnb_dtype type = is_mixed ? DNNB_F32 : x->type;
    check_floating(call, x);
    for (int i = first; i < count; i++)
        check_type(call, parameters[i], type);
    return type;
}

bool is_same_shape(const shape *a, const shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

bool broadcasts_to(const shape *from, const shape *to)
{
    const int missing = to->rank - from->rank;
    for (int i = 0; missing >= 0 && i < from->rank; i++)
        if (from->dims[i] != 1 && from->dims[i] != to->dims[missing + i])
            return false;
    return missing >= 0;
}

shape part_of(const shape *whole, int first, int end)
{
    shape part = {0};
    for (int i = first; i < end; i++)
        part.dims[part.rank++] = whole->dims[i];
    return part;
}
