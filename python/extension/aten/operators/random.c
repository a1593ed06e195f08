/* bernoulli_, whose draw is in Python. */
#include "aten/kernel.h"

/* A mask may be of bool, which the library lacks, so this measures the tensor without importing it. */
static PyObject *bernoulli(aten_call *call)
{
    PyObject *x = next_object(call), *generator = keyword_object(call, "generator");
    const double probability = next_real(call, 0.5);
    REQUIRE(call, x, "an undefined tensor");
    DLTensor view;
    if (pytorch.dlpack->dltensor_from_py_object_no_sync(x, &view) != 0) {
        PyErr_Clear();
        return decline(call, NOT_FLOATING);
    }
    tensor measured = {.elements = 1};
    for (int i = 0; i < view.ndim; i++)
        measured.elements *= view.shape[i];
    check_repays_python(call, &measured);
    return call_python(call, "(OdO)", x, probability, generator ? generator : Py_None);
}

const aten_operator random_operators[] = {{"bernoulli_.float", bernoulli, 0}, {0}};
