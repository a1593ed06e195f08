/* dnnb._core: a function for each row of the table. It takes the inputs and then the outputs by position, and by
   keyword the options, the number of threads, the route and the math mode. */
#include "aten/aten.h"
#include "aten/switches.h"
#include "errors.h"
#include "generator.h"
#include "keywords.h"
#include "lists.h"
#include "operations.h"
#include "pages.h"
#include "running.h"
#include "tensors.h"
#include "timing.h"
#include "torch_tensors.h"
#include "weights.h"

#include <string.h>

static PyObject *shape_tuple(int rank, const int64_t *dims)
{
    PyObject *shape = PyTuple_New(rank);
    for (int i = 0; shape && i < rank; i++) {
        PyObject *size = PyLong_FromLongLong(dims[i]);
        if (!size || PyTuple_SetItem(shape, i, size) != 0)
            Py_CLEAR(shape);
    }
    return shape;
}

static bool run(const operation *op, call *c, stream_settings settings, const char *profiled_as)
{
    library_visit visit;
    if (!enter_library(&visit, settings, profiled_as, true))
        return false;
    const dnnb_status status = run_operation(op, c);
    leave_library(&visit);
    return check_status(status, NULL);
}

/* The type from which the math mode follows if none is set. bf16 would let a product round packed weights. */
static dnnb_dtype type_of_call(const operation *op, const call *c)
{
    const dnnb_dtype type = dnnb_desc_type(c->in[0].desc);
    for (int i = 1; type == DNNB_BF16 && i < op->input_count; i++)
        if (c->in[i].desc && dnnb_desc_type(c->in[i].desc) == DNNB_PACKED)
            return DNNB_PACKED;
    return type;
}

static bool run_as_kernel(const operation *op, call *c, stream_settings given)
{
    for (int i = 0; i < op->output_count; i++)
        if (c->out[i].data != c->in[0].data)
            prepare_result(c->out[i]);
    return run(op, c, kernel_settings(given, type_of_call(op, c)), op->name);
}

/* What keeps one of a call's arguments alive. */
typedef union {
    tensor_ref tensor;
    list_ref list;
} argument_ref;

static bool import_argument(const operation *op, int place, PyObject *value, argument_ref *ref, call *c)
{
    const int output = place - op->input_count;
    const char *name = output < 0 ? op->inputs[place] : op->outputs[output];
    if (!op->is_list[place])
        return output < 0 ? import_input(&ref->tensor, value, name, &c->in[place])
                          : import_output(&ref->tensor, value, name, &c->out[output]);
    if (!import_list(&ref->list, value, name, output >= 0, &c->count))
        return false;
    if (output < 0)
        c->in_lists[place] = ref->list.inputs;
    else
        c->out_lists[output] = ref->list.outputs;
    return true;
}

static bool check_count(const operation *op, Py_ssize_t count)
{
    if (count == op->input_count + op->output_count)
        return true;
    PyErr_Format(PyExc_TypeError, "%s takes %d inputs and %d outputs, not %zd arrays", op->name, op->input_count,
                 op->output_count, count);
    return false;
}

/* The keywords' values follow the arrays. threads is for a call that gives none. */
static PyObject *invoke(const operation *op, PyObject *const *arguments, PyObject *names, int32_t threads,
                        bool as_kernel)
{
    const int inputs = op->input_count, outputs = op->output_count, count = inputs + outputs;
    call c = {.count = op->is_list[0] ? -1 : 0};
    if (op->default_options)
        memcpy(c.options, op->default_options, op->options_bytes);
    argument_ref refs[MAX_INPUTS + MAX_OUTPUTS]; /* kilobytes, so each is set only as it is imported */
    int imported = 0;
    stream_settings settings = {.threads = threads, .route = KEEP_SETTING, .math = KEEP_SETTING};
    bool ok = true;
    for (; ok && imported < inputs; imported++)
        ok = import_argument(op, imported, arguments[imported], &refs[imported], &c);
    for (Py_ssize_t i = 0; ok && names && i < PyTuple_Size(names); i++)
        ok = read_keyword(op, PyTuple_GetItem(names, i), arguments[count + i], &c, &settings);
    for (; ok && imported < count; imported++)
        ok = import_argument(op, imported, arguments[imported], &refs[imported], &c);
    if (ok && !outputs)
        ok = check_status(op->run(&c), NULL);
    else if (ok)
        ok = as_kernel ? run_as_kernel(op, &c, settings) : run(op, &c, settings, NULL);
    for (int i = 0; i < imported; i++) {
        if (op->is_list[i])
            release_list(&refs[i].list);
        else
            release_tensor(&refs[i].tensor);
    }
    if (!ok)
        return NULL;
    return outputs ? Py_NewRef(Py_None) : shape_tuple(c.rank, c.dims);
}

typedef PyObject *table_function(PyObject *row, PyObject *const *arguments, Py_ssize_t count, PyObject *names);

static PyObject *invoke_query(PyObject *row, PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    const operation *op = &operations[PyLong_AsLong(row)];
    return check_count(op, count) ? invoke(op, arguments, names, 0, false) : NULL;
}

static PyObject *invoke_as_kernel(PyObject *row, PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    const operation *op = &operations[PyLong_AsLong(row)];
    return check_count(op, count) ? invoke(op, arguments, names, 0, true) : NULL;
}

/* Autograd does not see such a call, so PyTorch's tensors need some care. */
static PyObject *invoke_on_arrays(PyObject *row, PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    const operation *op = &operations[PyLong_AsLong(row)];
    PyObject *tensors = check_count(op, count) ? find_tensors(arguments, count) : NULL;
    PyObject *written = tensors ? find_tensors(arguments + op->input_count, op->output_count) : NULL;
    int32_t threads = 0;
    PyObject *result =
        written && admit_tensors(tensors, &threads) ? invoke(op, arguments, names, threads, false) : NULL;
    if (result && !mark_as_written(written))
        Py_CLEAR(result);
    Py_XDECREF(tensors);
    Py_XDECREF(written);
    return result;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *array)
{
    tensor_ref ref;
    dnnb_input input;
    PyObject *result = NULL;
    if (array == Py_None)
        return PyErr_Format(PyExc_TypeError, "an input is None, not an array with __dlpack__");
    if (import_input(&ref, array, "an input", &input))
        result = Py_BuildValue("sN", dnnb_dtype_name(dnnb_desc_type(input.desc)),
                               shape_tuple(dnnb_desc_rank(input.desc), dnnb_desc_dims(input.desc)));
    release_tensor(&ref);
    return result;
}

static PyObject *onednn_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    const int version = dnnb_onednn_version();
    return Py_BuildValue("(iii)", version / 10000, version / 100 % 100, version % 100);
}

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyUnicode_FromString(dnnb_isa());
}

static PyObject *last_kernel(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyUnicode_FromString(dnnb_stream_last_kernel(NULL));
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return check_status(dnnb_stream_trim(NULL), NULL) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *make_function(long index, table_function *body)
{
    /* A function points at its definition for as long as it lives, which may be longer than the module. */
    PyMethodDef *method = PyMem_Malloc(sizeof *method);
    if (!method)
        return PyErr_NoMemory();
    const char *name = operations[index].name;
    *method = (PyMethodDef){name, (PyCFunction)(void (*)(void))body, METH_FASTCALL | METH_KEYWORDS, NULL};
    PyObject *row = PyLong_FromLong(index);
    PyObject *function = row ? PyCFunction_NewEx(method, row, NULL) : NULL;
    Py_XDECREF(row);
    return function;
}

/* Takes over the reference to value, which is NULL if making it failed. */
static bool set_item(PyObject *dict, const char *key, PyObject *value)
{
    const bool ok = value && PyDict_SetItemString(dict, key, value) == 0;
    Py_XDECREF(value);
    return ok;
}

/* The module owns the result. */
static PyObject *add_dict(PyObject *module, const char *name)
{
    PyObject *dict = PyDict_New();
    return set_item(PyModule_GetDict(module), name, dict) ? dict : NULL;
}

static bool add_table(PyObject *module)
{
    PyObject *computations = add_dict(module, "operations");
    PyObject *shape_queries = computations ? add_dict(module, "shape_queries") : NULL;
    PyObject *options = shape_queries ? add_dict(module, "options") : NULL;
    PyObject *kernels = options ? add_dict(module, "kernels") : NULL;
    bool ok = kernels != NULL;
    for (long i = 0; ok && operations[i].name; i++) {
        const operation *op = &operations[i];
        if (op->output_count)
            ok = set_item(computations, op->name, make_function(i, invoke_on_arrays)) &&
                 set_item(kernels, op->name, make_function(i, invoke_as_kernel));
        else
            ok = set_item(shape_queries, op->name, make_function(i, invoke_query));
        ok = ok && set_item(options, op->name, describe_options(op));
    }
    return ok;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef methods[] = {
        {"describe", describe, METH_O, "An array's type, as dnnb names it, and its shape."},
        {"onednn_version", onednn_version, METH_NOARGS, "The major, minor and patch version of dnnb's oneDNN."},
        {"isa", isa, METH_NOARGS, "The instruction set of dnnb's own kernels."},
        {"last_kernel", last_kernel, METH_NOARGS, "The last kernel that this thread's latest call ran."},
        {"refuse_tangents", refuse_tangents, METH_O, "Raises if one of these arrays has a forward-mode tangent."},
        {"relabel_as_bf16", relabel_as_bf16, METH_O, "Makes a DLPack capsule of 16-bit elements one of bfloat16."},
        {"time_in_c", time_in_c, METH_VARARGS, "For benchmarks: repeats and times the calls that a function makes."},
        {"trim", trim, METH_NOARGS, "Frees this thread's workspace and cached primitives."},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "dnnb._core", .m_size = -1, .m_methods = methods};

    PyObject *module = PyModule_Create(&definition);
    const bool ok = module && errors_init(module) && tensors_init() && torch_tensors_init() && add_table(module) &&
                    add_weights(module) && add_aten(module) && add_generator(module) &&
                    PyModule_AddStringConstant(module, "version", dnnb_version_string()) == 0;
    if (!ok)
        Py_CLEAR(module);
    return module;
}
