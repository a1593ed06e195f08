#include "timing.h"

#include <time.h>

typedef struct {
    long repeats;
    double seconds;
} stopwatch;

static _Thread_local stopwatch *running;

dnnb_status run_operation(const operation *op, call *c)
{
    stopwatch *watch = running;
    if (!watch)
        return op->run(c);
    dnnb_status status = DNNB_OK;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < watch->repeats && status == DNNB_OK; i++)
        status = op->run(c);
    clock_gettime(CLOCK_MONOTONIC, &end);
    watch->seconds += (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
    return status;
}

PyObject *time_in_c(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *work;
    stopwatch watch = {0}, *outer = running;
    if (!PyArg_ParseTuple(arguments, "Ol", &work, &watch.repeats))
        return NULL;
    running = &watch;
    PyObject *result = PyObject_CallNoArgs(work);
    running = outer;
    if (!result)
        return NULL;
    Py_DECREF(result);
    return PyFloat_FromDouble(watch.seconds);
}
