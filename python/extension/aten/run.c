/* How a kernel runs the library, or the part of itself that is written in Python. */
#include "aten/kernel.h"

#include "errors.h"
#include "torch_tensors.h"

/* A call whose tensors have fewer elements between them takes a few microseconds at most. Other threads would gain
   nothing from the GIL in that time, and taking it back may cost this one 5 ms. */
enum { MIN_ELEMENTS_WITHOUT_GIL = 1 << 13 };

/* An invalid one needs no check here, since the library refuses the call. */
static const dnnb_desc *desc_of(const tensor *x)
{
    if (!x->object || x->desc)
        return x->desc;
    tensor *own = (tensor *)x; /* it is one of the call's, and const only to kernels */
    own->desc = dnnb_desc_init(&own->storage, x->type, x->shape.rank, x->shape.dims, x->strides);
    if ((uintptr_t)x->data % sizeof(double) != 0) /* weights that are mapped from a file may lie anywhere */
        dnnb_desc_allow_unaligned(own->desc);
    return own->desc;
}

dnnb_input input(const tensor *x)
{
    return dnnb_in(desc_of(x), x->data);
}

dnnb_output output(const tensor *x)
{
    return dnnb_out(desc_of(x), x->data);
}

/* NULL unless the library refused the call. A failure of its own says nothing about the call. */
static const char *reason_for(dnnb_status status)
{
    switch (status) {
    case DNNB_OK:
    case DNNB_NO_MEMORY:
    case DNNB_BACKEND_FAILED: return NULL;
    case DNNB_BAD_LAYOUT: return "an output that overlaps itself or an input";
    case DNNB_NO_DEVICE: return "a tensor with no storage of its own";
    case DNNB_BAD_TYPE: return MIXED_TYPES;
    default: return WRONG_SHAPES;
    }
}

bool accept_status(aten_call *call, dnnb_status status)
{
    if (status == DNNB_OK)
        return true;
    if (reason_for(status)) {
        decline(call, reason_for(status));
    } else {
        check_status(status, NULL);
        fail(call);
    }
    return false;
}

PyObject *accept_exception(aten_call *call)
{
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    const char *reason = NULL;
    if (PyErr_GivenExceptionMatches(type, pytorch.Declined)) {
        call->reason_holder = PyObject_Str(error);
        reason = call->reason_holder ? PyUnicode_AsUTF8AndSize(call->reason_holder, NULL) : NULL;
    } else {
        reason = reason_for(status_of(error));
    }
    if (!reason) {
        PyErr_Restore(type, error, traceback);
        return fail(call);
    }
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return decline(call, reason);
}

static bool is_long(const aten_call *call)
{
    int64_t elements = 0;
    for (int i = 0; i < call->tensor_count && elements < MIN_ELEMENTS_WITHOUT_GIL; i++)
        elements += Py_MIN(call->tensors[i].elements, MIN_ELEMENTS_WITHOUT_GIL);
    return elements >= MIN_ELEMENTS_WITHOUT_GIL;
}

bool begin_run(aten_call *call, const char *function)
{
    if (call->has_stopped)
        return false;
    stream_settings settings = {.threads = pytorch_threads(), .route = call->given.route, .math = KEEP_SETTING};
    if (call->precision)
        settings.math = math_in_force(call->given, call->tensors[0].type, call->precision);
    if (!enter_library(&call->visit, settings, function, is_long(call)))
        fail(call); /* the environment is at fault, and not the call */
    return !call->has_stopped;
}

bool end_run(aten_call *call, dnnb_status status)
{
    leave_library(&call->visit);
    return accept_status(call, status);
}

bool needs_gradient(aten_call *call, const tensor *first, const tensor *second)
{
    if (call->has_stopped)
        return false;
    int needs = requires_grad(first->object);
    if (needs == 0 && second->object)
        needs = requires_grad(second->object);
    if (needs > 0)
        needs = is_grad_enabled();
    if (needs < 0)
        fail(call);
    return needs > 0;
}

void check_repays_python(aten_call *call, int64_t elements)
{
    if (elements < call->min_elements)
        decline(call, "too small to gain");
}

PyObject *call_python(aten_call *call, const char *format, ...)
{
    if (call->has_stopped)
        return NULL;
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *result = arguments ? PyObject_CallObject(call->in_python, arguments) : NULL;
    Py_XDECREF(arguments);
    return result ? result : accept_exception(call);
}
