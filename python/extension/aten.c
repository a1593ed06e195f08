#include "aten.h"

#include "guard.h"
#include "keywords.h"
#include "pages.h"
#include "spares.h"
#include "tensors.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_RANK = 3,
    MAX_MESSAGE = 1024,
    /* A product with fewer multiply-adds takes about a microsecond. It would gain nothing from bf16 or a team, and
       other threads nothing from the GIL. */
    MIN_LONG_WORK = 1 << 15
};

/* What the Python side has set: for the process, and for each thread that it has met. */
static atomic_bool is_enabled;
static _Atomic int32_t enabled_route = KEEP_SETTING, enabled_math = KEEP_SETTING;
static _Thread_local struct {
    bool is_known;
    PyObject *tallies; /* in a block, a list that starts with the counters of forward and of backward calls */
    stream_settings settings;
    bool has_failed;
    char message[MAX_MESSAGE];
} this_thread = {.settings = {.route = KEEP_SETTING, .math = KEEP_SETTING}};

/* Functions of PyTorch's, written in C. One in Python would run signal handlers, whose exceptions a kernel cannot
   raise. */
static PyObject *current_backward_pass, *f32_precision;

static bool allows_bf16_for_f32(void)
{
    PyObject *precision = PyObject_CallNoArgs(f32_precision);
    if (!precision)
        PyErr_WriteUnraisable(f32_precision);
    const bool allows = precision && PyUnicode_CompareWithASCIIString(precision, "bf16") == 0;
    Py_XDECREF(precision);
    return allows;
}

/* Those of the thread's block, and for what that leaves out, those of enable(). */
static stream_settings given_settings(void)
{
    const stream_settings block = this_thread.settings;
    return (stream_settings){.route = block.route == KEEP_SETTING ? enabled_route : block.route,
                             .math = block.math == KEEP_SETTING ? enabled_math : block.math};
}

stream_settings kernel_settings(dnnb_dtype type)
{
    stream_settings settings = given_settings();
    uint32_t threads = 1;
    torch.get_num_threads(&threads);
    settings.threads = (int32_t)Py_MIN(threads, DNNB_MAX_THREADS);
    if (settings.math == KEEP_SETTING) {
        const bool rounds = type == DNNB_BF16 || (type == DNNB_F32 && allows_bf16_for_f32());
        settings.math = rounds ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
    }
    return settings;
}

torch_record *start_record(const char *function)
{
    torch_record *record = NULL;
    torch.record_function_start(function, NULL, NULL, 0, &record);
    return record;
}

void end_record(torch_record *record)
{
    if (record)
        torch.record_function_end(record);
}

typedef struct {
    const char *name, *overload, *in_python, *in_report;
    int rank;
    bool is_of_bytes; /* int8 into int32, and not one floating-point type throughout */
    PyObject *counted_as;
} product_operator;

typedef struct {
    int32_t dtype;
    const int64_t *sizes, *strides;
} torch_layout;

/* Whether the tensor has this rank. */
static bool read_layout(torch_tensor *tensor, int rank, torch_layout *layout)
{
    int64_t its_rank = 0;
    return torch.get_dim(tensor, &its_rank) == 0 && its_rank == rank && torch.get_dtype(tensor, &layout->dtype) == 0 &&
           torch.get_sizes(tensor, &layout->sizes) == 0 && torch.get_strides(tensor, &layout->strides) == 0;
}

/* 0 unless it is a floating-point type of dnnb's. */
static dnnb_dtype floating_type(int32_t dtype)
{
    if (dtype == torch.dtype_float32())
        return DNNB_F32;
    if (dtype == torch.dtype_bfloat16())
        return DNNB_BF16;
    if (dtype == torch.dtype_float16())
        return DNNB_F16;
    return dtype == torch.dtype_float64() ? DNNB_F64 : 0;
}

/* c = a * b. */
enum { A, B, C, OPERANDS };

typedef struct {
    int rank;
    bool is_of_bytes;
    dnnb_dtype type; /* of a and b */
    torch_tensor *tensors[OPERANDS];
    torch_layout layouts[OPERANDS];
    int64_t sizes_of_c[MAX_RANK], packed_strides[MAX_RANK];
    double work;
} product;

/* 0 unless the operator takes it. */
static dnnb_dtype factor_type(const product *job, int32_t dtype)
{
    if (!job->is_of_bytes)
        return floating_type(dtype);
    return dtype == torch.dtype_int8() ? DNNB_S8 : 0;
}

static int32_t result_dtype(const product *job)
{
    return job->is_of_bytes ? torch.dtype_int32() : job->layouts[A].dtype;
}

/* Whether a and b make a product that has elements. */
static bool read_factors(product *job)
{
    const int rank = job->rank;
    torch_layout *a = &job->layouts[A], *b = &job->layouts[B];
    if (!read_layout(job->tensors[A], rank, a) || !read_layout(job->tensors[B], rank, b))
        return false;
    job->type = factor_type(job, a->dtype);
    const int64_t batch = rank == 3 ? a->sizes[0] : 1, m = a->sizes[rank - 2], k = a->sizes[rank - 1];
    const int64_t n = b->sizes[rank - 1];
    const double elements = (double)batch * (double)m * (double)n;
    if (!job->type || b->dtype != a->dtype || b->sizes[rank - 2] != k || (rank == 3 && b->sizes[0] != batch) ||
        elements == 0 || elements > INT32_MAX)
        return false;
    job->work = elements * (double)k;
    memcpy(job->sizes_of_c, (int64_t[]){batch, m, n} + MAX_RANK - rank, (size_t)rank * sizeof(int64_t));
    memcpy(job->packed_strides, (int64_t[]){m * n, n, 1} + MAX_RANK - rank, (size_t)rank * sizeof(int64_t));
    return true;
}

static bool has_fitting_output(product *job)
{
    torch_layout *c = &job->layouts[C];
    return read_layout(job->tensors[C], job->rank, c) && c->dtype == result_dtype(job) &&
           memcmp(c->sizes, job->sizes_of_c, (size_t)job->rank * sizeof(int64_t)) == 0;
}

static bool make_output(product *job)
{
    const int32_t dtype = result_dtype(job);
    job->layouts[C] = (torch_layout){dtype, job->sizes_of_c, job->packed_strides};
    return torch.empty_strided(job->rank, job->sizes_of_c, job->packed_strides, dtype, torch.device_type_cpu(), -1,
                               &job->tensors[C]) == 0;
}

static bool has_storage(torch_tensor *tensor, const void *data, dnnb_dtype type)
{
    int64_t offset = 0;
    return torch.get_storage_offset(tensor, &offset) == 0 && !is_offset_from_null(data, offset, type);
}

static bool multiply(const product *job, stream_settings settings)
{
    const void *a = NULL, *b = NULL;
    void *c = NULL;
    dnnb_desc *descs[OPERANDS] = {0};
    const dnnb_dtype types[OPERANDS] = {job->type, job->type, job->is_of_bytes ? DNNB_S32 : job->type};
    bool ok = torch.get_const_data_ptr(job->tensors[A], &a) == 0 &&
              torch.get_const_data_ptr(job->tensors[B], &b) == 0 &&
              torch.get_mutable_data_ptr(job->tensors[C], &c) == 0;
    const void *const data[OPERANDS] = {a, b, c};
    for (int i = 0; ok && i < OPERANDS; i++)
        ok = has_storage(job->tensors[i], data[i], types[i]) && borrow_desc(&descs[i]) == DNNB_OK &&
             dnnb_desc_set(descs[i], types[i], job->rank, job->layouts[i].sizes, job->layouts[i].strides) == DNNB_OK &&
             dnnb_desc_allow_unaligned(descs[i]) == DNNB_OK;
    ok = ok && swap_settings(&settings) == DNNB_OK;
    if (ok) {
        torch_record *record = start_record("dnnb_matmul_forward");
        ask_for_huge_pages(dnnb_out(descs[C], c));
        ok = dnnb_matmul_forward(NULL, NULL, dnnb_in(descs[A], a), dnnb_in(descs[B], b), dnnb_out(descs[C], c)) ==
             DNNB_OK;
        end_record(record);
        swap_settings(&settings);
    }
    for (int i = 0; i < OPERANDS; i++)
        return_desc(descs[i]);
    return ok;
}

static bool multiply_short(const product *job)
{
    return multiply(job, (stream_settings){.threads = 1, .route = given_settings().route, .math = KEEP_SETTING});
}

/* A kernel may be entered with the GIL or without it. */
static bool multiply_long(const product *job)
{
    const PyGILState_STATE gil = PyGILState_Ensure();
    const stream_settings settings = kernel_settings(job->type);
    PyThreadState *state = PyEval_SaveThread();
    const bool ok = multiply(job, settings);
    PyEval_RestoreThread(state);
    PyGILState_Release(gil);
    return ok;
}

static void count(const product_operator *op)
{
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *pass = PyObject_CallNoArgs(current_backward_pass);
    PyObject *counter = pass ? PyList_GetItem(this_thread.tallies, PyLong_AsLong(pass) >= 0) : NULL;
    PyObject *before = counter ? PyDict_GetItem(counter, op->counted_as) : NULL;
    PyObject *after = counter ? PyLong_FromLongLong(before ? PyLong_AsLongLong(before) + 1 : 1) : NULL;
    if (!after || PyDict_SetItem(counter, op->counted_as, after) != 0)
        PyErr_WriteUnraisable(op->counted_as);
    Py_XDECREF(after);
    Py_XDECREF(pass);
    PyGILState_Release(gil);
}

/* Leaves the stack as it was, unless it returns true. */
static bool run_plain_case(const product_operator *op, torch_value *stack)
{
    const bool has_out = op->overload[0] != '\0';
    product job = {.rank = op->rank,
                   .is_of_bytes = op->is_of_bytes,
                   .tensors = {stack[A].tensor, stack[B].tensor, has_out ? stack[C].tensor : NULL}};
    if (!read_factors(&job) || !(has_out ? has_fitting_output(&job) : make_output(&job)))
        return false;
    if (!(job.work >= MIN_LONG_WORK ? multiply_long(&job) : multiply_short(&job))) {
        if (!has_out)
            torch.delete_tensor_object(job.tensors[C]);
        return false;
    }
    torch.delete_tensor_object(job.tensors[A]);
    torch.delete_tensor_object(job.tensors[B]);
    stack[0].tensor = job.tensors[C];
    if (this_thread.tallies)
        count(op);
    return true;
}

/* The dispatcher's C interface would swallow an exception, so call_behind_native leaves its message instead. */
static void run_in_python(const product_operator *op, torch_value *stack)
{
    const bool has_returned = torch.call_dispatcher(op->in_python, op->overload, stack) == 0;
    torch.check(has_returned, op->name, __FILE__, __LINE__, "dnnb's kernel was interrupted");
    if (!this_thread.has_failed)
        return;
    this_thread.has_failed = false;
    torch.delete_tensor_object(stack[0].tensor);
    torch.check(false, op->name, __FILE__, __LINE__, this_thread.message);
}

static void run(const product_operator *op, torch_value *stack)
{
    const bool is_on = this_thread.tallies || (this_thread.is_known && is_enabled);
    if (!is_on || !run_plain_case(op, stack))
        run_in_python(op, stack);
}

static product_operator operators[] = {
    {"mm", "", "aten_in_python::mm", "mm", .rank = 2},
    {"mm.out", "out", "aten_in_python::mm", "mm", .rank = 2},
    {"bmm", "", "aten_in_python::bmm", "bmm", .rank = 3},
    {"bmm.out", "out", "aten_in_python::bmm", "bmm", .rank = 3},
    {"_int_mm", "", "aten_in_python::_int_mm", "int_mm", .rank = 2, .is_of_bytes = true}};
enum { OPERATORS = sizeof operators / sizeof operators[0] };

/* A kernel gets no context, so each operator has its own. */
#define KERNEL(name, index)                                                                          \
    static void name(torch_value *stack, uint64_t Py_UNUSED(arguments), uint64_t Py_UNUSED(results)) \
    {                                                                                                \
        run(&operators[index], stack);                                                               \
    }
KERNEL(mm, 0)
KERNEL(mm_out, 1)
KERNEL(bmm, 2)
KERNEL(bmm_out, 3)
KERNEL(int_mm, 4)
static torch_kernel *const kernels[OPERATORS] = {mm, mm_out, bmm, bmm_out, int_mm};

static torch_library *library;

static PyObject *remove_kernels(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (library)
        torch.delete_library_object(library);
    library = NULL;
    Py_RETURN_NONE;
}

static PyObject *install_kernels(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    if (library)
        Py_RETURN_NONE;
    bool ok = torch.library_init_impl("aten", "CPU", __FILE__, __LINE__, &library) == 0;
    for (int i = 0; ok && i < OPERATORS; i++)
        ok = torch.library_impl(library, operators[i].name, kernels[i]) == 0;
    return ok ? Py_NewRef(Py_None) : PyErr_Format(PyExc_RuntimeError, "PyTorch refused dnnb's native kernels");
}

static PyObject *connect(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *failure = load_shim();
    if (failure)
        return PyErr_Format(PyExc_ImportError, "dnnb cannot find PyTorch's C interface: %s", failure);
    if (!PyArg_ParseTuple(arguments, "OO", &current_backward_pass, &f32_precision))
        return NULL;
    Py_INCREF(arguments); /* which keeps the two for good */
    PyObject *names = PyList_New(0);
    for (int i = 0; names && i < OPERATORS; i++) {
        operators[i].counted_as = PyUnicode_InternFromString(operators[i].in_report);
        PyObject *name = operators[i].counted_as ? PyUnicode_FromString(operators[i].name) : NULL;
        if (!name || PyList_Append(names, name) != 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

/* Both setters take a value of their own, and then a route and a math mode. */
static bool read_setter_arguments(PyObject *arguments, PyObject **value, stream_settings *settings)
{
    PyObject *route = NULL, *math = NULL;
    *settings = (stream_settings){.route = KEEP_SETTING, .math = KEEP_SETTING};
    return PyArg_ParseTuple(arguments, "OOO", value, &route, &math) && read_route(route, settings) &&
           read_math(math, settings);
}

static PyObject *set_enabled(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *value = NULL;
    stream_settings settings;
    if (!read_setter_arguments(arguments, &value, &settings))
        return NULL;
    enabled_route = settings.route;
    enabled_math = settings.math;
    is_enabled = value == Py_True;
    Py_RETURN_NONE;
}

static PyObject *set_thread(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *tallies = NULL;
    stream_settings settings;
    if (!read_setter_arguments(arguments, &tallies, &settings))
        return NULL;
    PyObject *previous = this_thread.tallies;
    this_thread.is_known = true;
    this_thread.tallies = tallies == Py_None ? NULL : Py_NewRef(tallies);
    this_thread.settings = settings;
    Py_XDECREF(previous);
    Py_RETURN_NONE;
}

static PyObject *math_for(PyObject *Py_UNUSED(module), PyObject *tensor)
{
    tensor_ref ref = {0};
    dnnb_input input;
    const bool ok = import_input(&ref, tensor, "a tensor", &input);
    const bool rounds = ok && kernel_settings(dnnb_desc_type(input.desc)).math == DNNB_MATH_BF16;
    release_tensor(&ref);
    return ok ? PyUnicode_FromString(rounds ? "bf16" : "default") : NULL;
}

/* In C, because a signal handler may raise on entry to a Python function, before any try. */
static PyObject *call_behind_native(PyObject *kernel, PyObject *arguments, PyObject *keywords)
{
    PyObject *result = call_deferring_exit(kernel, arguments, keywords);
    if (result)
        return result;
    PyObject *error = take_exception(), *message = PyObject_Str(error);
    const char *text = message ? PyUnicode_AsUTF8AndSize(message, NULL) : NULL;
    PyErr_Clear();
    snprintf(this_thread.message, sizeof this_thread.message, "%s", text && *text ? text : "the call was interrupted");
    this_thread.has_failed = true;
    Py_XDECREF(message);
    Py_DECREF(error);
    PyObject *out = keywords ? PyDict_GetItemString(keywords, "out") : NULL;
    return Py_XNewRef(out ? out : PyTuple_GetItem(arguments, 0)); /* the dispatcher needs some result */
}

static PyObject *behind_native(PyObject *Py_UNUSED(module), PyObject *kernel)
{
    static PyMethodDef method = {"call_behind_native", (PyCFunction)(void (*)(void))call_behind_native,
                                 METH_VARARGS | METH_KEYWORDS, NULL};
    return PyCFunction_NewEx(&method, kernel, NULL);
}

bool add_aten(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"connect", connect, METH_VARARGS, NULL},       {"install", install_kernels, METH_NOARGS, NULL},
        {"remove", remove_kernels, METH_NOARGS, NULL},  {"set_enabled", set_enabled, METH_VARARGS, NULL},
        {"set_thread", set_thread, METH_VARARGS, NULL}, {"math_for", math_for, METH_O, NULL},
        {"behind_native", behind_native, METH_O, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "dnnb._core.aten", .m_size = -1,
                                     .m_methods = methods};
    PyObject *aten = PyModule_Create(&definition);
    const bool ok = PyModule_AddObjectRef(module, "aten", aten) == 0 && add_guard(aten);
    Py_XDECREF(aten);
    return ok;
}
