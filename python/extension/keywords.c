#include "keywords.h"

#include <string.h>

/* The value of one field. Each member starts at the first byte, so field_bytes of it can be copied to or from a struct.
 */
typedef union {
    double real;
    int32_t int32;
    int64_t int64;
    uint64_t uint64;
    int64_t sizes[DNNB_MAX_SPATIAL_RANK];
    double scales[DNNB_MAX_SPATIAL_RANK];
} field_value;

/* 0 for a keyword that is no field. */
static size_t field_bytes(keyword_kind kind)
{
    switch (kind) {
    case KEYWORD_DOUBLE: return sizeof(double);
    case KEYWORD_INT32:
    case KEYWORD_ENUM: return sizeof(int32_t);
    case KEYWORD_INT64:
    case KEYWORD_UINT64: return sizeof(int64_t);
    case KEYWORD_SIZES: return sizeof(int64_t[DNNB_MAX_SPATIAL_RANK]);
    case KEYWORD_SCALES: return sizeof(double[DNNB_MAX_SPATIAL_RANK]);
    case KEYWORD_EQUATION:
    case KEYWORD_PAIRS: break;
    }
    return 0;
}

/* Python's own TypeError would not name the option. Returns false. */
static bool refuse_type(PyObject *value, const char *name, const char *wanted)
{
    if (PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%s is %R, but must be %s", name, value, wanted);
    }
    return false;
}

static bool read_double(PyObject *value, const char *name, double *out)
{
    *out = PyFloat_AsDouble(value);
    return !PyErr_Occurred() || refuse_type(value, name, "a number");
}

/* Unlike Python's, NumPy's booleans are no integers. */
static bool is_numpy_bool(PyObject *value)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    PyObject *type = numpy ? PyObject_GetAttrString(numpy, "bool") : NULL;
    const bool is_bool = type == (PyObject *)Py_TYPE(value);
    Py_XDECREF(type);
    Py_XDECREF(numpy);
    return is_bool;
}

static bool read_integer(PyObject *value, const char *name, int bits, int64_t *out)
{
    if (!PyLong_Check(value) && is_numpy_bool(value))
        value = PyObject_IsTrue(value) ? Py_True : Py_False;
    int overflow = 0;
    *out = PyErr_Occurred() ? 0 : PyLong_AsLongLongAndOverflow(value, &overflow);
    if (PyErr_Occurred())
        return refuse_type(value, name, "an integer");
    if (overflow || (bits == 32 && (int32_t)*out != *out))
        PyErr_Format(PyExc_OverflowError, "%s is %R, which does not fit %d bits", name, value, bits);
    return !PyErr_Occurred();
}

static bool read_int32(PyObject *value, const char *name, int32_t *out)
{
    int64_t number = 0;
    const bool ok = read_integer(value, name, 32, &number);
    *out = (int32_t)number;
    return ok;
}

static bool read_uint64(PyObject *value, const char *name, uint64_t *out)
{
    PyObject *integer = PyNumber_Index(value);
    if (!integer)
        return refuse_type(value, name, "an integer");
    *out = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%s is %R, but must be from 0 up to 2**64", name, value);
    return false;
}

bool read_choice(PyObject *value, const char *name, const choice *choices, int32_t *out)
{
    for (const choice *each = choices; PyUnicode_Check(value) && each->name; each++)
        if (PyUnicode_CompareWithASCIIString(value, each->name) == 0) {
            *out = each->value;
            return true;
        }
    PyObject *listed = PyUnicode_FromFormat("'%s'", choices[0].name);
    for (int i = 1; listed && choices[i].name; i++)
        PyUnicode_AppendAndDel(&listed, PyUnicode_FromFormat(", '%s'", choices[i].name));
    if (listed)
        PyErr_Format(PyExc_ValueError, "there is no %s %R; choose from %U", name, value, listed);
    Py_XDECREF(listed);
    return false;
}

/* One number, alone or in a sequence, stands for every dimension. An x of a bad rank is the library's to refuse. */
static bool read_for_each_dimension(PyObject *value, const keyword *key, const dnnb_desc *x, field_value *out)
{
    const bool is_sequence = PyTuple_Check(value) || PyList_Check(value);
    const Py_ssize_t count = is_sequence ? PySequence_Size(value) : 1, space = x ? dnnb_desc_rank(x) - 2 : 0;
    if (space < 1 || space > DNNB_MAX_SPATIAL_RANK)
        return true;
    if (count != 1 && count != space)
        PyErr_Format(PyExc_ValueError, "%s is %R, but x has %zd dimensions of space", key->name, value, space);
    for (Py_ssize_t i = 0; i < space && !PyErr_Occurred(); i++) {
        PyObject *number = is_sequence ? PySequence_GetItem(value, i % count) : Py_NewRef(value);
        if (number && key->kind == KEYWORD_SCALES)
            read_double(number, key->name, &out->scales[i]);
        else if (number)
            read_integer(number, key->name, 64, &out->sizes[i]);
        Py_XDECREF(number);
    }
    return !PyErr_Occurred();
}

static bool read_pairs(PyObject *value, call *c)
{
    const Py_ssize_t count = PySequence_Size(value);
    if (count < 0)
        return refuse_type(value, "pairs", "a sequence of pairs of axes");
    if (count > DNNB_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "there are %zd pairs, but a tensor has at most %d axes", count, DNNB_MAX_RANK);
    for (c->count = 0; c->count < count && !PyErr_Occurred(); c->count++) {
        PyObject *pair = PySequence_GetItem(value, c->count);
        if (pair)
            PyArg_Parse(pair, "(ii);a pair is two axes", &c->pairs[c->count].a, &c->pairs[c->count].b);
        Py_XDECREF(pair);
    }
    return !PyErr_Occurred();
}

static bool read_value(PyObject *value, const keyword *key, call *c)
{
    field_value field = {0};
    switch (key->kind) {
    case KEYWORD_DOUBLE: read_double(value, key->name, &field.real); break;
    case KEYWORD_INT32: read_int32(value, key->name, &field.int32); break;
    case KEYWORD_INT64: read_integer(value, key->name, 64, &field.int64); break;
    case KEYWORD_UINT64: read_uint64(value, key->name, &field.uint64); break;
    case KEYWORD_ENUM: read_choice(value, key->name, key->choices, &field.int32); break;
    case KEYWORD_SIZES:
    case KEYWORD_SCALES: read_for_each_dimension(value, key, c->in[0].desc, &field); break;
    case KEYWORD_EQUATION: return PyArg_Parse(value, "s", &c->equation) || refuse_type(value, key->name, "a string");
    case KEYWORD_PAIRS: return read_pairs(value, c);
    }
    memcpy(c->options + key->offset, &field, field_bytes(key->kind));
    return !PyErr_Occurred();
}

bool read_route(PyObject *value, stream_settings *settings)
{
    static const choice routes[] = {
        {"auto", DNNB_ROUTE_AUTO}, {"onednn", DNNB_ROUTE_ONEDNN}, {"own", DNNB_ROUTE_OWN}, {0}};
    return value == Py_None || read_choice(value, "route", routes, &settings->route);
}

bool read_math(PyObject *value, stream_settings *settings)
{
    static const choice modes[] = {{"default", DNNB_MATH_DEFAULT},
                                   {"bf16", DNNB_MATH_BF16},
                                   {"fast", DNNB_MATH_FAST},
                                   {"int8", DNNB_MATH_INT8},
                                   {0}};
    return value == Py_None || read_choice(value, "math", modes, &settings->math);
}

bool read_keyword(const operation *op, PyObject *name, PyObject *value, call *c, stream_settings *settings)
{
    if (PyUnicode_CompareWithASCIIString(name, "threads") == 0)
        return read_int32(value, "threads", &settings->threads);
    if (PyUnicode_CompareWithASCIIString(name, "route") == 0)
        return read_route(value, settings);
    if (PyUnicode_CompareWithASCIIString(name, "math") == 0)
        return read_math(value, settings);
    for (const keyword *key = op->keywords; key->name; key++)
        if (PyUnicode_CompareWithASCIIString(name, key->name) == 0)
            return read_value(value, key, c);
    PyErr_Format(PyExc_TypeError, "%s has no option %R", op->name, name);
    return false;
}

static PyObject *describe_enum(const choice *choices, int32_t default_value)
{
    const char *default_name = NULL;
    PyObject *names = PyList_New(0);
    for (const choice *each = choices; names && each->name; each++) {
        PyObject *name = PyUnicode_FromString(each->name);
        if (!name || PyList_Append(names, name) != 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
        if (each->value == default_value)
            default_name = each->name;
    }
    return Py_BuildValue("sN", default_name, names);
}

static PyObject *describe_field(const operation *op, const keyword *key)
{
    field_value field = {0};
    memcpy(&field, (const char *)op->default_options + key->offset, field_bytes(key->kind));
    switch (key->kind) {
    case KEYWORD_DOUBLE: return Py_BuildValue("dO", field.real, Py_None);
    case KEYWORD_INT32: return Py_BuildValue("iO", field.int32, Py_None);
    case KEYWORD_INT64: return Py_BuildValue("LO", (long long)field.int64, Py_None);
    case KEYWORD_UINT64: return Py_BuildValue("KO", (unsigned long long)field.uint64, Py_None);
    case KEYWORD_SIZES: return Py_BuildValue("(L)O", (long long)field.sizes[0], Py_None);
    case KEYWORD_SCALES: return Py_BuildValue("(d)O", field.scales[0], Py_None);
    case KEYWORD_ENUM: return describe_enum(key->choices, field.int32);
    case KEYWORD_EQUATION:
    case KEYWORD_PAIRS: break;
    }
    return PyErr_Format(PyExc_SystemError, "%s is no field", key->name);
}

PyObject *describe_options(const operation *op)
{
    PyObject *options = PyDict_New();
    for (const keyword *key = op->keywords; options && key->name; key++) {
        if (field_bytes(key->kind) == 0)
            continue;
        PyObject *description = describe_field(op, key);
        if (!description || PyDict_SetItemString(options, key->name, description) != 0)
            Py_CLEAR(options);
        Py_XDECREF(description);
    }
    return options;
}
