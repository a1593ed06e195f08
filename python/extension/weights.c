#include "weights.h"

#include "errors.h"
#include "keywords.h"
#include "running.h"
#include "tensors.h"
#include "torch_tensors.h"

typedef struct {
    PyObject base;
    dnnb_weights *weights;
} weights_object;

static PyObject *weights_type;

const dnnb_weights *weights_of(PyObject *object)
{
    return PyObject_TypeCheck(object, (PyTypeObject *)weights_type) ? ((weights_object *)object)->weights : NULL;
}

static void destroy(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    dnnb_weights_destroy(((weights_object *)self)->weights);
    (PyType_IS_GC(type) ? PyObject_GC_Del : PyObject_Free)(self);
    Py_DECREF(type);
}

/* Checks PyTorch's tensors among the arrays, as an operation does, and releases the GIL. */
static bool enter_with(library_visit *visit, PyObject *const *arrays, int count, int32_t threads)
{
    stream_settings settings = {.route = KEEP_SETTING, .math = KEEP_SETTING};
    PyObject *tensors = find_tensors(arrays, count);
    const bool ok = tensors && admit_tensors(tensors, &settings.threads);
    Py_XDECREF(tensors);
    if (threads)
        settings.threads = threads;
    return ok && enter_library(visit, settings, NULL, true);
}

static bool leave_with(library_visit *visit, dnnb_status status)
{
    leave_library(visit);
    return check_status(status, NULL);
}

/* Takes over the weights, which are NULL after an exception. */
static PyObject *wrap(PyObject *type, dnnb_weights *weights)
{
    PyObject *self = weights ? PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (self)
        ((weights_object *)self)->weights = weights;
    else
        dnnb_weights_destroy(weights);
    return self;
}

static PyObject *create(PyObject *type, PyObject *arguments)
{
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    PyObject *array = NULL;
    int32_t threads = 0;
    if (!PyArg_ParseTuple(arguments, "OiLpi", &array, &options.bits, &options.group, &options.asymmetric, &threads))
        return NULL;
    tensor_ref ref;
    dnnb_input w;
    dnnb_weights *weights = NULL;
    library_visit visit;
    if (import_input(&ref, array, "w", &w) && enter_with(&visit, &array, 1, threads))
        leave_with(&visit, dnnb_weights_create(&weights, NULL, &options, w));
    release_tensor(&ref);
    return wrap(type, weights);
}

enum { CODES, SCALES, ZERO_POINTS, PARTS };
static const char *const part_names[PARTS] = {"codes", "scales", "zero_points"};

static PyObject *create_from_codes(PyObject *type, PyObject *arguments)
{
    static const choice orders[] = {{"adjacent", DNNB_NIBBLES_ADJACENT}, {"split", DNNB_NIBBLES_SPLIT}, {0}};
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    PyObject *arrays[PARTS], *nibbles = NULL;
    long long columns = 0;
    int32_t threads = 0;
    bool ok = PyArg_ParseTuple(arguments, "OOOiLLOi", &arrays[CODES], &arrays[SCALES], &arrays[ZERO_POINTS],
                               &options.bits, &options.group, &columns, &nibbles, &threads) &&
              read_choice(nibbles, "nibbles", orders, &options.nibbles);
    tensor_ref refs[PARTS] = {0};
    dnnb_input in[PARTS];
    for (int i = 0; ok && i < PARTS; i++)
        ok = import_input(&refs[i], arrays[i], part_names[i], &in[i]);
    dnnb_weights *weights = NULL;
    library_visit visit;
    if (ok && enter_with(&visit, arrays, PARTS, threads))
        leave_with(&visit, dnnb_weights_create_from_codes(&weights, NULL, &options, columns, in[CODES], in[SCALES],
                                                          in[ZERO_POINTS]));
    for (int i = 0; i < PARTS; i++)
        release_tensor(&refs[i]);
    return wrap(type, weights);
}

static PyObject *get_codes(PyObject *self, PyObject *arguments)
{
    PyObject *arrays[PARTS];
    bool ok = PyArg_ParseTuple(arguments, "OOO", &arrays[CODES], &arrays[SCALES], &arrays[ZERO_POINTS]);
    tensor_ref refs[PARTS] = {0};
    dnnb_output out[PARTS];
    for (int i = 0; ok && i < PARTS; i++)
        ok = import_output(&refs[i], arrays[i], part_names[i], &out[i]);
    const dnnb_weights *weights = weights_of(self);
    library_visit visit;
    ok = ok && enter_with(&visit, arrays, PARTS, 0) &&
         leave_with(&visit, dnnb_weights_get_codes(NULL, weights, out[CODES], out[SCALES], out[ZERO_POINTS]));
    for (int i = 0; i < PARTS; i++)
        release_tensor(&refs[i]);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *get_info(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    dnnb_weights_info info = DNNB_WEIGHTS_INFO_INIT;
    if (!check_status(dnnb_weights_get_info(weights_of(self), &info), NULL))
        return NULL;
    return Py_BuildValue("(LL)iLLLsz", (long long)info.out, (long long)info.in, info.bits, (long long)info.group,
                         (long long)info.groups, (long long)info.bytes, dnnb_dtype_name((dnnb_dtype)info.type),
                         info.zero_point_type ? dnnb_dtype_name((dnnb_dtype)info.zero_point_type) : NULL);
}

bool add_weights(PyObject *module)
{
    static PyMethodDef methods[] = {{"_create", create, METH_VARARGS | METH_CLASS, NULL},
                                    {"_create_from_codes", create_from_codes, METH_VARARGS | METH_CLASS, NULL},
                                    {"_get_codes", get_codes, METH_VARARGS, NULL},
                                    {"_get_info", get_info, METH_NOARGS, NULL},
                                    {0}};
    static PyType_Slot slots[] = {{Py_tp_dealloc, __extension__(void *) destroy}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"dnnb._core.Weights", sizeof(weights_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    weights_type = PyType_FromSpec(&spec);
    return PyModule_AddObjectRef(module, "Weights", weights_type) == 0;
}
