#include "generator.h"

#include "pages.h"
#include "tensors.h"
#include "twister.h"

#include <pthread.h>
#include <string.h>

/* How c10::GeneratorImpl starts. */
typedef struct {
    const void *virtual_functions;
    uint64_t references;
    pthread_mutex_t mutex;
    int8_t device_type, device_index;
} generator;

/* The fields between the device and the twister differ from one PyTorch to the next, and take fewer bytes than this. */
enum { MAX_SKIPPED_BYTES = 64 };

/* Of at::CPUGeneratorImpl, once they are known. */
static const void *virtual_functions;
static size_t twister_offset;

static twister *twister_at(generator *of, size_t offset)
{
    return (twister *)(void *)((char *)of + offset);
}

static bool starts_as_expected(const generator *probe)
{
    static const unsigned char unlocked[sizeof probe->mutex];
    return memcmp((const char *)&probe->mutex, unlocked, sizeof unlocked) == 0 && probe->device_type == 0 &&
           probe->device_index == -1;
}

static bool is_fresh(const twister *engine, uint64_t seed)
{
    return engine->seed == seed && engine->left == 1 && engine->next == 0 && engine->words[0] == (uint32_t)seed;
}

static PyObject *learn_layout(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *address = NULL;
    unsigned long long seed = 0;
    generator *probe = PyArg_ParseTuple(arguments, "OK", &address, &seed) ? PyLong_AsVoidPtr(address) : NULL;
    if (PyErr_Occurred())
        return NULL;
    if (!probe || !starts_as_expected(probe))
        Py_RETURN_FALSE;
    for (size_t offset = sizeof *probe; offset < sizeof *probe + MAX_SKIPPED_BYTES; offset += _Alignof(twister))
        if (is_fresh(twister_at(probe, offset), seed)) {
            virtual_functions = probe->virtual_functions;
            twister_offset = offset;
            Py_RETURN_TRUE;
        }
    Py_RETURN_FALSE;
}

/* PyTorch's get_state waits for the mutex while it holds the GIL, so the mutex must be let go first. */
static bool draw_under_lock(generator *from, double probability, dnnb_output out)
{
    PyThreadState *state = PyEval_SaveThread();
    prepare_result(out);
    pthread_mutex_lock(&from->mutex);
    const bool has_drawn = draw_bernoulli(twister_at(from, twister_offset), probability, dnnb_desc_type(out.desc),
                                          dnnb_desc_elements(out.desc), out.data);
    pthread_mutex_unlock(&from->mutex);
    PyEval_RestoreThread(state);
    return has_drawn;
}

static PyObject *bernoulli(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *address = NULL, *tensor = NULL;
    double probability = 0;
    generator *from =
        PyArg_ParseTuple(arguments, "OdO", &address, &probability, &tensor) ? PyLong_AsVoidPtr(address) : NULL;
    if (PyErr_Occurred())
        return NULL;
    if (!from || from->virtual_functions != virtual_functions)
        Py_RETURN_FALSE;
    tensor_ref ref;
    dnnb_output out;
    PyObject *result = NULL;
    if (import_output(&ref, tensor, "out", &out))
        result = PyBool_FromLong(draw_under_lock(from, probability, out));
    release_tensor(&ref);
    return result;
}

bool add_generator(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"learn_layout", learn_layout, METH_VARARGS, NULL}, {"bernoulli", bernoulli, METH_VARARGS, NULL}, {0}};
    PyObject *functions = PyModule_New("dnnb._core.generator");
    const bool ok = functions && PyModule_AddFunctions(functions, methods) == 0 &&
                    PyModule_AddObjectRef(module, "generator", functions) == 0;
    Py_XDECREF(functions);
    return ok;
}
