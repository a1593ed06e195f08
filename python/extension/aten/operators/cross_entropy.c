/* Cross-entropy against labels, which is a composite operator. */
#include "aten/kernel.h"

static shape shape_without(const shape *whole, int axis)
{
    shape rest = {0};
    for (int i = 0; i < whole->rank; i++)
        if (i != axis)
            rest.dims[rest.rank++] = whole->dims[i];
    return rest;
}

static PyObject *cross_entropy(aten_call *call)
{
    /* In the order of ATen's numbers. */
    static const dnnb_reduction reductions[] = {DNNB_REDUCTION_NONE, DNNB_REDUCTION_MEAN, DNNB_REDUCTION_SUM};
    static const char *const reduction_names[] = {"none", "mean", "sum"};

    dnnb_cross_entropy_options options = DNNB_CROSS_ENTROPY_OPTIONS_INIT;
    const tensor *logits = next_tensor(call), *labels = next_tensor(call), *weights = next_optional_tensor(call);
    const int64_t reduction = next_integer(call, 1);
    options.ignore_index = next_integer(call, -100);
    options.label_smoothing = next_real(call, 0);
    options.axis = logits->shape.rank > 1;
    REQUIRE(call, labels->type == DNNB_S64, "targets that are not int64 labels");
    check_floating(call, logits);
    check_type(call, weights, logits->type);
    REQUIRE(call, reduction >= 0 && reduction < (int64_t)Py_ARRAY_LENGTH(reductions), WRONG_SHAPES);
    REQUIRE(call, logits->elements > 0, NO_ELEMENTS);
    const shape rows = shape_without(&logits->shape, options.axis);
    check_shape(call, labels, &rows);
    check_shape(call, weights, &(shape){1, {logits->shape.dims[options.axis]}});
    options.reduction = reductions[reduction];

    if (needs_gradient(call, logits, weights)) {
        check_repays_python(call, logits->elements);
        return call_python(call, "(OOOisLd)", logits->object, labels->object, object_or_none(weights), options.axis,
                           reduction_names[reduction], (long long)options.ignore_index, options.label_smoothing);
    }
    const shape of_loss = options.reduction == DNNB_REDUCTION_NONE ? labels->shape : (shape){0};
    const tensor *loss = make_tensor(call, logits->type, &of_loss, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_cross_entropy_forward, &options, input(logits), input(labels), input(weights), output(loss));
    return answer(call, loss);
}

const aten_operator cross_entropy_operators[] = {
    {"cross_entropy_loss", cross_entropy, 0},
    {0},
};
