/* A kernel's results, with the strides that PyTorch would have given them. */
#include "aten/kernel.h"

#include <string.h>

#include "pages.h"

/* The dimensions of a tensor, from the innermost outwards. */
typedef struct {
    int axes[DNNB_MAX_RANK];
} order;

static order order_of_format(int rank, memory_format format)
{
    order inner_first = {0};
    int count = 0;
    const bool moves_channels = format == FORMAT_CHANNELS_LAST;
    if (moves_channels)
        inner_first.axes[count++] = 1;
    for (int axis = rank - 1; axis >= 0; axis--)
        if (axis != 1 || !moves_channels)
            inner_first.axes[count++] = axis;
    return inner_first;
}

static void pack_strides(const shape *of, const order *inner_first, int64_t *strides)
{
    int64_t stride = 1;
    for (int i = 0; i < of->rank; i++) {
        const int axis = inner_first->axes[i];
        strides[axis] = stride;
        if (__builtin_mul_overflow(stride, Py_MAX(of->dims[axis], 1), &stride))
            stride = INT64_MAX; /* for PyTorch to refuse */
    }
}

/* The stride of a dimension of size 1 means nothing. */
static bool has_strides(const tensor *x, const int64_t *strides)
{
    for (int i = 0; i < x->shape.rank; i++)
        if (x->shape.dims[i] != 1 && x->strides[i] != strides[i])
            return false;
    return true;
}

bool is_contiguous(const tensor *x, memory_format format)
{
    const int rank = x->shape.rank;
    if (format == FORMAT_CHANNELS_LAST && rank != 4 && rank != 5)
        return false;
    int64_t strides[DNNB_MAX_RANK];
    const order inner_first = order_of_format(rank, format);
    pack_strides(&x->shape, &inner_first, strides);
    return x->elements == 0 || has_strides(x, strides);
}

memory_format suggested_format(const tensor *x)
{
    const int rank = x->shape.rank;
    if ((rank != 4 && rank != 5) || x->elements == 0 || x->strides[1] == 0)
        return FORMAT_CONTIGUOUS;
    const order inner_first = order_of_format(rank, FORMAT_CHANNELS_LAST);
    int64_t reach = 0; /* of the dimensions inside this one */
    for (int i = 0; i < rank; i++) {
        const int axis = inner_first.axes[i];
        const bool is_one_number_a_sample = axis == 0 && reach == x->strides[1];
        if (x->strides[axis] < reach || is_one_number_a_sample)
            return FORMAT_CONTIGUOUS;
        reach = x->strides[axis] * x->shape.dims[axis];
    }
    return FORMAT_CHANNELS_LAST;
}

static PyObject *tuple_of(int count, const int64_t *values)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* The arguments of empty_strided, as a new reference. A model asks for the same few layouts again and again, so the
   latest are remembered. */
static PyObject *request_for(dnnb_dtype type, const shape *of, const int64_t *strides)
{
    enum { REMEMBERED = 61 };
    static struct request {
        dnnb_dtype type;
        shape shape;
        int64_t strides[DNNB_MAX_RANK];
        PyObject *arguments;
    } requests[REMEMBERED];

    uint64_t hash = type;
    for (int i = 0; i < of->rank; i++)
        hash = 31 * hash + (uint64_t)of->dims[i] + 7 * (uint64_t)strides[i];
    struct request *known = &requests[hash % REMEMBERED];
    bool is_known = known->type == type && known->shape.rank == of->rank;
    for (int i = 0; is_known && i < of->rank; i++)
        is_known = known->shape.dims[i] == of->dims[i] && known->strides[i] == strides[i];
    if (is_known)
        return Py_NewRef(known->arguments);

    PyObject *arguments =
        Py_BuildValue("(NNO)", tuple_of(of->rank, of->dims), tuple_of(of->rank, strides), pytorch.dtypes[type]);
    if (arguments) {
        Py_XDECREF(known->arguments);
        *known = (struct request){.type = type, .shape = *of, .arguments = Py_NewRef(arguments)};
        memcpy(known->strides, strides, (size_t)of->rank * sizeof *strides);
    }
    return arguments;
}

const tensor *make_strided(aten_call *call, dnnb_dtype type, const shape *of, const int64_t *strides)
{
    if (call->has_stopped)
        return import_tensor(call, NULL);
    PyObject *arguments = request_for(type, of, strides);
    PyObject *made = arguments ? PyObject_Call(pytorch.empty_strided, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    if (!made)
        fail(call);
    const tensor *result = import_tensor(call, made);
    if (!result->object) {
        Py_XDECREF(made);
        return result;
    }
    call->tensors[call->tensor_count - 1].is_result = true;
    prepare_result(output(result));
    return result;
}

const tensor *make_tensor(aten_call *call, dnnb_dtype type, const shape *of, memory_format format)
{
    int64_t strides[DNNB_MAX_RANK] = {0};
    const order inner_first = order_of_format(of->rank, call->has_stopped ? FORMAT_CONTIGUOUS : format);
    pack_strides(of, &inner_first, strides);
    return make_strided(call, type, of, strides);
}

const tensor *make_if(aten_call *call, bool is_wanted, dnnb_dtype type, const shape *of, memory_format format)
{
    return is_wanted ? make_tensor(call, type, of, format) : import_tensor(call, NULL);
}

/* Above 0 if one dimension goes outside the other, below 0 if it goes inside, and 0 if x does not tell. */
static int compare_axes(const tensor *x, int one, int other)
{
    const int64_t stride = x->strides[one], other_stride = x->strides[other];
    if (stride == 0 || other_stride == 0)
        return 0;
    if (stride != other_stride)
        return stride > other_stride ? 1 : -1;
    return x->shape.dims[one] > x->shape.dims[other];
}

/* By an insertion sort that passes over ties. The first input that tells two dimensions apart decides. */
static order order_of_inputs(const tensor *first, const tensor *second)
{
    order inner_first = order_of_format(first->shape.rank, FORMAT_CONTIGUOUS);
    int *axes = inner_first.axes;
    for (int start = 1; start < first->shape.rank; start++)
        for (int place = start, inner = start - 1; inner >= 0; inner--) {
            int comparison = compare_axes(first, axes[inner], axes[place]);
            if (comparison == 0)
                comparison = compare_axes(second, axes[inner], axes[place]);
            if (comparison < 0)
                break;
            if (comparison > 0) {
                const int outer = axes[inner];
                axes[inner] = axes[place];
                axes[place] = outer;
                place = inner;
            }
        }
    return inner_first;
}

const tensor *make_like(aten_call *call, const tensor *first, const tensor *second)
{
    int64_t strides[DNNB_MAX_RANK] = {0};
    const order inner_first = order_of_inputs(first, second);
    pack_strides(&first->shape, &inner_first, strides);
    bool are_dense_alike = has_strides(first, strides);
    for (int i = 0; i < first->shape.rank; i++)
        are_dense_alike &= first->strides[i] == second->strides[i];
    return make_strided(call, first->type, &first->shape, are_dense_alike ? first->strides : strides);
}

const tensor *make_elementwise(aten_call *call, const tensor *first, const tensor *second)
{
    const memory_format last = first->shape.rank == 4 ? FORMAT_CHANNELS_LAST : FORMAT_CONTIGUOUS;
    for (memory_format format = FORMAT_CONTIGUOUS; format <= last; format++)
        if (is_contiguous(first, format) && (second == first || is_contiguous(second, format)))
            return make_tensor(call, first->type, &first->shape, format);
    return make_like(call, first, second);
}

const tensor *make_output(aten_call *call, dnnb_dtype type, const shape *of, memory_format format)
{
    const tensor *given = destination(call, type, of);
    return given->object ? given : make_tensor(call, type, of, format);
}

PyObject *answer(aten_call *call, const tensor *result)
{
    return call->has_stopped ? NULL : Py_NewRef(object_or_none(result));
}

PyObject *answer_tuple(aten_call *call, int count, const tensor *const *results)
{
    if (call->has_stopped)
        return NULL;
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(object_or_none(results[i])));
    return tuple ? tuple : fail(call);
}

PyObject *answer_two(aten_call *call, const tensor *first, const tensor *second)
{
    return answer_tuple(call, 2, (const tensor *[]){first, second});
}

PyObject *answer_three(aten_call *call, const tensor *first, const tensor *second, const tensor *third)
{
    return answer_tuple(call, 3, (const tensor *[]){first, second, third});
}
