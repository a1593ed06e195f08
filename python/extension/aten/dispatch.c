/* The callable that PyTorch's dispatcher gets for an operator. */
#include "aten/aten.h"

#include <string.h>

#include "aten/guard.h"
#include "aten/kernel.h"
#include "aten/steps.h"

static const aten_operator *const table[] = {activation_operators,    attention_operators,     channel_norm_operators,
                                             convolution_operators,   cross_entropy_operators, embedding_operators,
                                             embedding_bag_operators, index_operators,         layer_norm_operators,
                                             pooling_operators,       prelu_operators,         product_operators,
                                             quantized_operators,     random_operators,        recurrent_operators,
                                             resample_operators,      softmax_operators};

/* An operator as the dispatcher has it. It lives as long as the process, so that a call never outlives it. */
typedef struct {
    aten_operator row;
    PyObject *name;     /* in a report */
    PyObject *original; /* PyTorch's kernel */
    PyObject *in_python;
    int64_t min_elements;
    bool is_composite; /* then its first argument is the call's dispatch keys */
    bool is_in_place, is_attention;
} binding;

/* The kernel of an operator that has no row, and is here only for a report to name it. */
static PyObject *pass_by(aten_call *call)
{
    return decline(call, "dnnb does not have it");
}

/* Fusing must not hide PyTorch's own steps from whatever is watching them. */
static void check_plain(aten_call *call)
{
    uint64_t keys = 0;
    const int is_forward = read_dispatch_keys(next_object(call), &keys) == 0 ? is_in_forward_mode() : -1;
    if (is_forward < 0)
        fail(call);
    else if (keys & pytorch.functorch_keys)
        decline(call, "torch.func");
    else if (keys & pytorch.python_keys)
        decline(call, "a dispatch mode or a tensor subclass");
    else if (keys & ~pytorch.plain_keys)
        decline(call, "not a plain dense CPU tensor");
    else if (is_forward)
        decline(call, "forward-mode differentiation");
}

static PyObject *call_original(const binding *op, int32_t math, PyObject *arguments, PyObject *keywords)
{
    PyObject *own = op->is_composite ? PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX) : Py_NewRef(arguments);
    PyObject *original = Py_NewRef(op->original); /* which another thread may replace meanwhile */
    const bool minds_steps = op->is_attention && includes_fast_math(math);
    PyObject *result = own ? (minds_steps ? call_attention_steps : PyObject_Call)(original, own, keywords) : NULL;
    Py_DECREF(original);
    Py_XDECREF(own);
    return result;
}

/* The tensors, which are kilobytes, are set only as they are added. */
static void begin_call(aten_call *call, const binding *op, PyObject *arguments, PyObject *keywords)
{
    call->variant = op->row.variant;
    call->is_in_place = op->is_in_place;
    call->in_python = op->in_python;
    call->min_elements = op->min_elements;
    call->arguments = arguments;
    call->keywords = keywords && PyDict_Size(keywords) > 0 ? keywords : NULL;
    call->next_argument = call->tensor_count = 0;
    call->has_stopped = call->has_raised = false;
    call->reason = NULL;
    call->reason_holder = call->precision = NULL;
}

static void release_tensors(aten_call *call)
{
    for (int i = 0; i < call->tensor_count; i++)
        if (call->tensors[i].is_result)
            Py_DECREF(call->tensors[i].object);
}

/* Nothing is counted for a call that raises, nor for a tracer's tensors, which compute nothing. */
static bool count(const binding *op, const aten_call *call, PyObject *result)
{
    if (!call->has_stopped)
        return count_call(op->name);
    if (!call->reason)
        return true;
    const int is_traced = PyObject_IsInstance(result, pytorch.traced_types);
    if (is_traced != 0)
        return is_traced > 0;
    return count_reason(op->is_composite ? COUNTER_UNFUSED : COUNTER_PYTORCH, op->name, call->reason);
}

static PyObject *dispatch(PyObject *capsule, PyObject *arguments, PyObject *keywords)
{
    const binding *op = PyCapsule_GetPointer(capsule, NULL);
    const switches now = read_switches();
    if (!now.is_on)
        return call_original(op, KEEP_SETTING, arguments, keywords);

    aten_call call;
    begin_call(&call, op, arguments, keywords);
    call.given = now.settings;
    if (op->is_composite)
        check_plain(&call);
    PyObject *result = call.has_stopped ? NULL : op->row.kernel(&call);
    release_tensors(&call);
    if (call.has_stopped && !call.has_raised)
        result = call_original(op, now.settings.math, arguments, keywords);
    if (result && now.is_in_block && !count(op, &call, result))
        Py_CLEAR(result);
    Py_XDECREF(call.reason_holder);
    return result;
}

static aten_operator find_row(const char *name)
{
    for (size_t i = 0; i < Py_ARRAY_LENGTH(table); i++)
        for (const aten_operator *row = table[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return *row;
    return (aten_operator){.kernel = pass_by};
}

static PyObject *make_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    static PyMethodDef method = {"dnnb_kernel", (PyCFunction)(void (*)(void))dispatch, METH_VARARGS | METH_KEYWORDS,
                                 NULL};
    const char *row = NULL, *name = NULL;
    PyObject *in_python = NULL;
    long long min_elements = 0;
    int is_composite = false;
    if (!PyArg_ParseTuple(arguments, "ssOLp", &row, &name, &in_python, &min_elements, &is_composite))
        return NULL;
    binding *op = PyMem_Malloc(sizeof *op);
    if (!op)
        return PyErr_NoMemory();
    *op = (binding){.row = find_row(row),
                    .name = PyUnicode_InternFromString(name),
                    .original = Py_NewRef(Py_None),
                    .in_python = in_python == Py_None ? NULL : Py_NewRef(in_python),
                    .min_elements = min_elements,
                    .is_composite = is_composite,
                    .is_in_place = *name && name[strlen(name) - 1] == '_',
                    .is_attention = strcmp(row, "scaled_dot_product_attention") == 0};
    PyObject *capsule = op->name ? PyCapsule_New(op, NULL, NULL) : NULL;
    PyObject *kernel = capsule ? PyCFunction_NewEx(&method, capsule, NULL) : NULL;
    Py_XDECREF(capsule);
    return kernel;
}

static PyObject *set_original(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *kernel = NULL, *original = NULL;
    PyObject *capsule = PyArg_ParseTuple(arguments, "OO", &kernel, &original) ? PyCFunction_GetSelf(kernel) : NULL;
    binding *op = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    if (!op)
        return NULL;
    PyObject *previous = op->original;
    op->original = Py_NewRef(original);
    Py_DECREF(previous);
    Py_RETURN_NONE;
}

static bool add_operator_names(PyObject *module)
{
    PyObject *names = PyList_New(0);
    bool ok = PyModule_AddObjectRef(module, "operators", names) == 0;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(table); i++)
        for (const aten_operator *row = table[i]; ok && row->name; row++) {
            PyObject *name = PyUnicode_FromString(row->name);
            ok = name && PyList_Append(names, name) == 0;
            Py_XDECREF(name);
        }
    Py_XDECREF(names);
    return ok;
}

bool add_aten(PyObject *module)
{
    static PyMethodDef methods[] = {{"connect", connect_to_pytorch, METH_O, NULL},
                                    {"make_kernel", make_kernel, METH_VARARGS, NULL},
                                    {"set_original", set_original, METH_VARARGS, NULL},
                                    {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "dnnb._core.aten", .m_size = -1,
                                     .m_methods = methods};
    PyObject *aten = PyModule_Create(&definition);
    pytorch.Declined = aten ? PyErr_NewException("dnnb._core.aten.Declined", NULL, NULL) : NULL;
    const bool ok = pytorch.Declined && PyModule_AddObjectRef(aten, "Declined", pytorch.Declined) == 0 &&
                    PyModule_AddObjectRef(module, "aten", aten) == 0 && add_operator_names(aten) &&
                    add_switches(aten) && add_guard(aten);
    Py_XDECREF(aten);
    return ok;
}
