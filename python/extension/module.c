/* dnnb._core: a function for each row of the table. It takes the inputs and then the outputs by position, and by
   keyword the options, the number of threads and the route. */
#include "borrow.h"
#include "operations.h"

static bool read_int32(PyObject *value, const char *name, int32_t *out)
{
    const long long number = PyLong_AsLongLong(value);
    *out = (int32_t)number;
    if (*out != number)
        PyErr_Format(PyExc_OverflowError, "%s is %lld, which does not fit 32 bits", name, number);
    return !PyErr_Occurred();
}

static bool read_choice(PyObject *value, const char *name, const char *const *choices, int32_t *out)
{
    for (*out = 0; PyUnicode_Check(value) && choices[*out]; ++*out)
        if (PyUnicode_CompareWithASCIIString(value, choices[*out]) == 0)
            return true;
    PyObject *listed = PyUnicode_FromFormat("'%s'", choices[0]);
    for (int i = 1; listed && choices[i]; i++)
        PyUnicode_AppendAndDel(&listed, PyUnicode_FromFormat(", '%s'", choices[i]));
    if (listed)
        PyErr_Format(PyExc_ValueError, "there is no %s %R; choose from %U", name, value, listed);
    Py_XDECREF(listed);
    return false;
}

static bool read_pairs(PyObject *value, call *c)
{
    const Py_ssize_t count = PySequence_Size(value);
    if (count > DNNB_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "there are %zd pairs, but a tensor has at most %d axes", count, DNNB_MAX_RANK);
    for (c->pair_count = 0; c->pair_count < count && !PyErr_Occurred(); c->pair_count++) {
        PyObject *pair = PySequence_GetItem(value, c->pair_count);
        if (pair)
            PyArg_Parse(pair, "(ii);a pair is two axes", &c->pairs[c->pair_count].a, &c->pairs[c->pair_count].b);
        Py_XDECREF(pair);
    }
    return !PyErr_Occurred();
}

static bool read_field(PyObject *value, const field *option, call *c)
{
    void *place = (char *)c + option->offset;
    switch (option->kind) {
    case FIELD_REAL: *(double *)place = PyFloat_AsDouble(value); break;
    case FIELD_INT64: *(int64_t *)place = PyLong_AsLongLong(value); break;
    case FIELD_INT32: return read_int32(value, option->name, place);
    case FIELD_CHOICE: return read_choice(value, option->name, option->choices, place);
    case FIELD_EQUATION: return PyArg_Parse(value, "s", &c->equation);
    case FIELD_PAIRS: return read_pairs(value, c);
    }
    return !PyErr_Occurred();
}

/* What a call sets on its thread's stream. */
enum { STREAMS_OWN_ROUTE = -1 };

typedef struct {
    int32_t threads, route;
} stream_settings;

static bool read_keyword(const operation *op, PyObject *name, PyObject *value, call *c, stream_settings *settings)
{
    static const char *const routes[] = {"auto", "onednn", "own", NULL};
    if (PyUnicode_CompareWithASCIIString(name, "threads") == 0)
        return read_int32(value, "threads", &settings->threads);
    if (PyUnicode_CompareWithASCIIString(name, "route") == 0)
        return value == Py_None || read_choice(value, "route", routes, &settings->route);
    for (const field *option = op->keywords->fields; option->name; option++)
        if (PyUnicode_CompareWithASCIIString(name, option->name) == 0)
            return read_field(value, option, c);
    PyErr_Format(PyExc_TypeError, "%s has no option %R", op->name, name);
    return false;
}

static int count_names(const char *const *names)
{
    int count = 0;
    while (names[count])
        count++;
    return count;
}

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

static dnnb_status run_with(const operation *op, call *c, stream_settings settings)
{
    dnnb_status status = dnnb_stream_set_threads(NULL, settings.threads);
    if (status != DNNB_OK || settings.route == STREAMS_OWN_ROUTE)
        return status == DNNB_OK ? op->run(c) : status;

    /* The stream exists by now, so none of these can fail. */
    dnnb_route usual = DNNB_ROUTE_AUTO;
    dnnb_stream_get_route(NULL, &usual);
    dnnb_stream_set_route(NULL, (dnnb_route)settings.route);
    status = op->run(c);
    dnnb_stream_set_route(NULL, usual);
    return status;
}

static bool run_without_gil(const operation *op, call *c, stream_settings settings)
{
    PyThreadState *state = PyEval_SaveThread();
    const dnnb_status status = run_with(op, c, settings);
    PyEval_RestoreThread(state);
    return succeeded(status, NULL);
}

static PyObject *invoke(PyObject *row, PyObject *const *arguments, Py_ssize_t count, PyObject *names)
{
    const operation *op = &operations[PyLong_AsLong(row)];
    const int inputs = count_names(op->inputs), outputs = count_names(op->outputs);
    if (count != inputs + outputs)
        return PyErr_Format(PyExc_TypeError, "%s takes %d inputs and %d outputs, not %zd arrays", op->name, inputs,
                            outputs, count);

    call c = {.options = op->keywords->defaults};
    loan loans[MAX_INPUTS + MAX_OUTPUTS] = {0};
    stream_settings settings = {.route = STREAMS_OWN_ROUTE};
    bool ok = true;
    for (Py_ssize_t i = 0; ok && names && i < PyTuple_Size(names); i++)
        ok = read_keyword(op, PyTuple_GetItem(names, i), arguments[count + i], &c, &settings);
    for (int i = 0; ok && i < inputs; i++)
        ok = borrow_input(&loans[i], arguments[i], op->inputs[i], &c.in[i]);
    for (int i = 0; ok && i < outputs; i++)
        ok = borrow_output(&loans[inputs + i], arguments[inputs + i], op->outputs[i], &c.out[i]);
    ok = ok && (outputs ? run_without_gil(op, &c, settings) : succeeded(op->run(&c), NULL));
    for (int i = 0; i < count; i++)
        give_back(&loans[i]);
    if (!ok)
        return NULL;
    return outputs ? Py_NewRef(Py_None) : shape_tuple(c.rank, c.dims);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *array)
{
    loan held = {0};
    dnnb_input input;
    PyObject *result = NULL;
    if (array == Py_None)
        return PyErr_Format(PyExc_TypeError, "an input is None, not an array with __dlpack__");
    if (borrow_input(&held, array, "an input", &input))
        result = Py_BuildValue("sN", dnnb_dtype_name(dnnb_desc_type(input.desc)),
                               shape_tuple(dnnb_desc_rank(input.desc), dnnb_desc_dims(input.desc)));
    give_back(&held);
    return result;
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
    return succeeded(dnnb_stream_trim(NULL), NULL) ? Py_NewRef(Py_None) : NULL;
}

static bool add_operation(PyObject *module, long index)
{
    /* A function points at its definition for as long as it lives, which may be longer than the module. */
    PyMethodDef *method = PyMem_Malloc(sizeof *method);
    if (!method) {
        PyErr_NoMemory();
        return false;
    }
    const char *name = operations[index].name;
    *method = (PyMethodDef){name, (PyCFunction)(void (*)(void))invoke, METH_FASTCALL | METH_KEYWORDS, NULL};
    PyObject *row = PyLong_FromLong(index);
    PyObject *function = row ? PyCFunction_NewEx(method, row, NULL) : NULL;
    const bool added = PyModule_AddObjectRef(module, name, function) == 0;
    Py_XDECREF(function);
    Py_XDECREF(row);
    return added;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef methods[] = {
        {"describe", describe, METH_O, "An array's type, as dnnb names it, and its shape."},
        {"isa", isa, METH_NOARGS, "The instruction set of dnnb's own kernels."},
        {"last_kernel", last_kernel, METH_NOARGS, "The last kernel that this thread's latest call ran."},
        {"trim", trim, METH_NOARGS, "Frees this thread's workspace and cached primitives."},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "dnnb._core", .m_size = -1, .m_methods = methods};

    PyObject *module = PyModule_Create(&definition);
    bool ok =
        module && borrow_init(module) && PyModule_AddStringConstant(module, "version", dnnb_version_string()) == 0;
    for (long i = 0; ok && operations[i].name; i++)
        ok = add_operation(module, i);
    if (!ok)
        Py_CLEAR(module);
    return module;
}
