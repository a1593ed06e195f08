/* bernoulli_, whose draw is in Python. */
#include "aten/kernel.h"

static PyObject *bernoulli(aten_call *call)
{
    const tensor *x = next_tensor(call);
    const double probability = next_real(call, 0.5);
    PyObject *generator = keyword_object(call, "generator");
    check_repays_python(call, x->elements);
    return call_python(call, "(OdO)", x->object, probability, generator ? generator : Py_None);
}

const aten_operator random_operators[] = {{"bernoulli_.float", bernoulli, 0}, {0}};
