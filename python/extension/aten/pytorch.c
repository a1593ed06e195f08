#include "aten/pytorch.h"

#include <dlfcn.h>
#include <string.h>

#include "torch_tensors.h"

pytorch_names pytorch;

/* From PyTorch's stable C interface, as it has been since 2.10. Each returns 0 for success. */
static int32_t (*get_num_threads)(uint32_t *threads);
static int32_t (*record_function_start)(const char *name, void *keywords, const void *inputs, uint64_t input_count,
                                        torch_record **made);
static int32_t (*record_function_end)(torch_record *record);

static PyObject *current_level_name, *is_profiling_name, *raw_repr_name;

static bool find_c_functions(void)
{
    const struct {
        const char *symbol;
        void *pointer;
    } functions[] = {{"torch_get_num_threads", (void *)&get_num_threads},
                     {"aoti_record_function_start", (void *)&record_function_start},
                     {"aoti_record_function_end", (void *)&record_function_end}};
    void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(functions); i++) {
        void *function = library ? dlsym(library, functions[i].symbol) : NULL;
        if (!function) {
            PyErr_Format(PyExc_ImportError, "dnnb cannot find %s in libtorch_cpu.so", functions[i].symbol);
            return false;
        }
        memcpy(functions[i].pointer, (const void *)&function, sizeof function);
    }
    return true;
}

/* The references are kept for good. */
static bool find_objects(PyObject *internals)
{
    const struct {
        const char *name;
        PyObject **object;
    } objects[] = {{"empty_strided", &pytorch.empty_strided},
                   {"current_backward_pass", &pytorch.current_backward_pass},
                   {"precision_of_products", &pytorch.precision_of_products},
                   {"precision_of_convolutions", &pytorch.precision_of_convolutions},
                   {"forward_ad", &pytorch.forward_ad},
                   {"profiler", &pytorch.profiler},
                   {"choose_attention_backend", &pytorch.choose_attention_backend},
                   {"current_node", &pytorch.current_node},
                   {"mark_steps", &pytorch.mark_steps},
                   {"STEP_MARK", &pytorch.step_mark},
                   {"TRACED_TYPES", &pytorch.traced_types}};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(objects); i++)
        if (!(*objects[i].object = PyObject_GetAttrString(internals, objects[i].name)))
            return false;
    return true;
}

static bool find_keys(PyObject *internals, const char *name, uint64_t *bits)
{
    PyObject *keys = PyObject_GetAttrString(internals, name);
    const bool ok = keys && read_dispatch_keys(keys, bits) == 0;
    Py_XDECREF(keys);
    return ok;
}

static bool find_integer(PyObject *internals, const char *name, int64_t *value)
{
    PyObject *integer = PyObject_GetAttrString(internals, name);
    *value = integer ? PyLong_AsLongLong(integer) : -1;
    Py_XDECREF(integer);
    return *value != -1 || !PyErr_Occurred();
}

static bool find_types(void)
{
    static const char *const names[] = {
        [DNNB_F32] = "float32", [DNNB_F16] = "float16", [DNNB_BF16] = "bfloat16", [DNNB_F64] = "float64",
        [DNNB_S32] = "int32",   [DNNB_S8] = "int8",     [DNNB_U8] = "uint8",      [DNNB_S64] = "int64"};
    PyObject *torch = PyImport_ImportModule("torch");
    bool ok = torch != NULL;
    for (int type = DNNB_F32; ok && type <= DNNB_S64; type++)
        ok = (pytorch.dtypes[type] = PyObject_GetAttrString(torch, names[type])) != NULL;
    if (ok && !(pytorch.dlpack = torch_exchange_api())) {
        PyErr_SetString(PyExc_ImportError, "dnnb cannot find version 1 of DLPack's exchange API on torch.Tensor");
        ok = false;
    }
    Py_XDECREF(torch);
    return ok;
}

PyObject *connect_to_pytorch(PyObject *Py_UNUSED(module), PyObject *internals)
{
    const bool ok = (current_level_name = PyUnicode_InternFromString("_current_level")) &&
                    (is_profiling_name = PyUnicode_InternFromString("_is_profiler_enabled")) &&
                    (raw_repr_name = PyUnicode_InternFromString("raw_repr")) && find_c_functions() && find_types() &&
                    find_objects(internals) && find_keys(internals, "PLAIN_KEYS", &pytorch.plain_keys) &&
                    find_keys(internals, "FUNCTORCH_KEYS", &pytorch.functorch_keys) &&
                    find_keys(internals, "PYTHON_KEYS", &pytorch.python_keys) &&
                    find_integer(internals, "INT4_BLOCK_ROWS", &pytorch.int4_block_rows) &&
                    find_integer(internals, "INT_MM_TAKES_UINT8", &pytorch.int_mm_takes_uint8);
    return ok ? Py_NewRef(Py_None) : NULL;
}

int32_t pytorch_threads(void)
{
    uint32_t threads = 1;
    get_num_threads(&threads);
    return (int32_t)Py_MIN(threads, DNNB_MAX_THREADS);
}

/* PyTorch allocates a record even if nothing is profiling. */
torch_record *start_record(const char *function)
{
    torch_record *record = NULL;
    if (PyDict_GetItem(PyModule_GetDict(pytorch.profiler), is_profiling_name) != Py_False)
        record_function_start(function, NULL, NULL, 0, &record);
    return record;
}

void end_record(torch_record *record)
{
    if (record)
        record_function_end(record);
}

int is_in_forward_mode(void)
{
    PyObject *level = PyObject_GetAttr(pytorch.forward_ad, current_level_name);
    const int answer = level ? PyLong_AsLong(level) >= 0 : -1;
    Py_XDECREF(level);
    return answer;
}

int read_dispatch_keys(PyObject *keys, uint64_t *bits)
{
    PyObject *number = PyObject_CallMethodObjArgs(keys, raw_repr_name, NULL);
    if (!number)
        return -1;
    *bits = PyLong_AsUnsignedLongLongMask(number);
    Py_DECREF(number);
    return 0;
}
