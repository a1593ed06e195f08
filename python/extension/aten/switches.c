#include "aten/switches.h"

#include "aten/pytorch.h"
#include "keywords.h"

static bool is_enabled;
static given_settings of_enable = {KEEP_SETTING, KEEP_SETTING, KEEP_SETTING};

/* The threads that have come through a kernel and have not ended. One that Python did not start, such as those of
   torch.jit.fork, gives no sign of its end and counts for good. */
static int threads_met;

static _Thread_local struct {
    bool is_met;
    PyObject *counters; /* a tuple, or NULL outside a block */
    given_settings of_block;
    int32_t math_of_environment;
} this_thread = {.of_block = {KEEP_SETTING, KEEP_SETTING, KEEP_SETTING}};

static int32_t inherit(int32_t inner, int32_t outer)
{
    return inner == KEEP_SETTING ? outer : inner;
}

static void forget_thread(PyObject *Py_UNUSED(mark))
{
    threads_met--;
}

static void meet_thread(void)
{
    this_thread.is_met = true;
    threads_met++;
    /* DNNB_MATH counts as a mode that was given, and so gets the same care. A bad value fails the first call. */
    dnnb_math initial = DNNB_MATH_DEFAULT;
    dnnb_stream_get_math(NULL, &initial);
    this_thread.math_of_environment = initial == DNNB_MATH_DEFAULT ? KEEP_SETTING : (int32_t)initial;
    PyObject *until_thread_ends = PyEval_GetFrame() ? PyThreadState_GetDict() : NULL;
    PyObject *mark = until_thread_ends ? PyCapsule_New(&threads_met, NULL, NULL) : NULL;
    if (mark && PyDict_SetItemString(until_thread_ends, "dnnb", mark) == 0)
        PyCapsule_SetDestructor(mark, forget_thread);
    Py_XDECREF(mark);
    PyErr_Clear(); /* without a mark, the thread counts for good */
}

switches read_switches(void)
{
    if (!this_thread.is_met)
        meet_thread();
    const given_settings of_block = this_thread.of_block;
    const bool is_in_block = this_thread.counters != NULL;
    const int32_t usual_math = inherit(of_enable.math, this_thread.math_of_environment);
    return (switches){.is_on = is_enabled || is_in_block,
                      .is_in_block = is_in_block,
                      .settings = {.route = inherit(of_block.route, of_enable.route),
                                   .math = inherit(of_block.math, usual_math),
                                   .algorithm = inherit(of_block.algorithm, of_enable.algorithm)}};
}

static bool says_bf16(PyObject *precision)
{
    PyObject *answer = PyObject_CallNoArgs(precision);
    if (!answer)
        PyErr_WriteUnraisable(precision);
    const bool is_bf16 = answer && PyUnicode_CompareWithASCIIString(answer, "bf16") == 0;
    Py_XDECREF(answer);
    return is_bf16;
}

int32_t math_in_force(given_settings given, dnnb_dtype type, PyObject *precision)
{
    if (given.math != KEEP_SETTING)
        return given.math;
    return type == DNNB_BF16 || (type == DNNB_F32 && says_bf16(precision)) ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
}

stream_settings kernel_settings(stream_settings of_call, dnnb_dtype type)
{
    given_settings given = read_switches().settings;
    given.route = inherit(of_call.route, given.route);
    given.math = inherit(of_call.math, given.math);
    return (stream_settings){.threads = pytorch_threads(),
                             .route = given.route,
                             .math = math_in_force(given, type, pytorch.precision_of_products)};
}

static bool add_one(counter which, PyObject *key)
{
    PyObject *counts = PyTuple_GetItem(this_thread.counters, which);
    PyObject *before = PyDict_GetItem(counts, key);
    PyObject *after = PyLong_FromLongLong(before ? PyLong_AsLongLong(before) + 1 : 1);
    const bool ok = after && PyDict_SetItem(counts, key, after) == 0;
    Py_XDECREF(after);
    return ok;
}

bool count_call(PyObject *name)
{
    if (!this_thread.counters)
        return true;
    PyObject *pass = PyObject_CallNoArgs(pytorch.current_backward_pass);
    const bool ok = pass && add_one(PyLong_AsLong(pass) >= 0 ? COUNTER_BACKWARD : COUNTER_FORWARD, name);
    Py_XDECREF(pass);
    return ok;
}

bool count_reason(counter which, PyObject *name, const char *reason)
{
    PyObject *key = Py_BuildValue("(Os)", name, reason);
    const bool ok = key && (!this_thread.counters || add_one(which, key));
    Py_XDECREF(key);
    return ok;
}

/* Both setters take a value of their own, and then a route, a math mode and an algorithm. */
static bool read_setter_arguments(PyObject *arguments, PyObject **value, given_settings *given)
{
    static const choice algorithms[] = {{"auto", DNNB_CONVOLUTION_AUTO},
                                        {"direct", DNNB_CONVOLUTION_DIRECT},
                                        {"winograd", DNNB_CONVOLUTION_WINOGRAD},
                                        {0}};
    PyObject *route = NULL, *math = NULL, *algorithm = NULL;
    stream_settings of_stream = {.route = KEEP_SETTING, .math = KEEP_SETTING};
    if (!PyArg_ParseTuple(arguments, "OOOO", value, &route, &math, &algorithm) || !read_route(route, &of_stream) ||
        !read_math(math, &of_stream))
        return false;
    *given = (given_settings){.route = of_stream.route, .math = of_stream.math, .algorithm = KEEP_SETTING};
    return algorithm == Py_None || read_choice(algorithm, "algorithm", algorithms, &given->algorithm);
}

static PyObject *set_enabled(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *value = NULL;
    given_settings given;
    if (!read_setter_arguments(arguments, &value, &given))
        return NULL;
    is_enabled = value == Py_True;
    of_enable = given;
    Py_RETURN_NONE;
}

static PyObject *set_block(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *counters = NULL, *previous = this_thread.counters;
    given_settings given;
    if (!read_setter_arguments(arguments, &counters, &given))
        return NULL;
    this_thread.counters = counters == Py_None ? NULL : Py_NewRef(counters);
    this_thread.of_block = given;
    Py_XDECREF(previous);
    Py_RETURN_NONE;
}

static PyObject *count(PyObject *Py_UNUSED(module), PyObject *name)
{
    return count_call(name) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *serves_other_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyBool_FromLong(threads_met > this_thread.is_met);
}

bool add_switches(PyObject *module)
{
    static PyMethodDef functions[] = {{"set_enabled", set_enabled, METH_VARARGS, NULL},
                                      {"set_block", set_block, METH_VARARGS, NULL},
                                      {"count", count, METH_O, NULL},
                                      {"serves_other_threads", serves_other_threads, METH_NOARGS, NULL},
                                      {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
