/* Layer norm, and RMS norm, which is a composite operator. */
#include "aten/kernel.h"

#include <float.h>
#include <math.h>

/* The first axis of a row, which must have the shape of x's last dimensions. */
static int check_row(aten_call *call, const tensor *x, const shape *row, double epsilon)
{
    const int axis = x->shape.rank - row->rank;
    if (row->rank == 0 || axis < 0)
        decline(call, WRONG_SHAPES);
    for (int i = 0; !call->has_stopped && i < row->rank; i++)
        if (row->dims[i] != x->shape.dims[axis + i] || row->dims[i] == 0)
            decline(call, row->dims[i] == 0 ? NO_ELEMENTS : WRONG_SHAPES);
    if (!(epsilon >= 0 && isfinite(epsilon)))
        decline(call, "an epsilon that is negative or infinite");
    return call->has_stopped ? 0 : axis;
}

static shape shape_of_statistics(const tensor *x, int axis)
{
    shape rows = x->shape;
    for (int i = axis; i < rows.rank; i++)
        rows.dims[i] = 1;
    return rows;
}

static void check_statistic(aten_call *call, const tensor *statistic, const tensor *x, int axis)
{
    const bool keeps_rank = statistic->shape.rank == x->shape.rank;
    const shape rows = keeps_rank ? shape_of_statistics(x, axis) : part_of(&x->shape, 0, axis);
    check_shape(call, statistic, &rows);
}

static PyObject *forward(aten_call *call)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    const tensor *x = next_tensor(call);
    const shape row = next_list(call);
    const tensor *weight = next_optional_tensor(call), *bias = next_optional_tensor(call);
    options.epsilon = next_real(call, 0);
    const dnnb_dtype type = check_parameters(call, x, 2, (const tensor *[]){weight, bias});
    options.axis = check_row(call, x, &row, options.epsilon);
    check_shape(call, weight, &row);
    check_shape(call, bias, &row);

    const shape rows = shape_of_statistics(x, options.axis);
    const tensor *y = make_tensor(call, x->type, &x->shape, FORMAT_CONTIGUOUS);
    const tensor *mean = make_tensor(call, type, &rows, FORMAT_CONTIGUOUS);
    const tensor *rstd = make_tensor(call, type, &rows, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_layer_norm_forward_with_stats, &options, input(x), input(weight), input(bias), output(y),
        output(mean), output(rstd));
    return answer_three(call, y, mean, rstd);
}

static PyObject *backward(aten_call *call)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    const tensor *dy = next_tensor(call), *x = next_tensor(call);
    const shape row = next_list(call);
    const tensor *mean = next_tensor(call), *rstd = next_tensor(call);
    const tensor *weight = next_optional_tensor(call), *bias = next_optional_tensor(call);
    const shape wanted = next_list(call);
    const dnnb_dtype type = check_parameters(call, x, 2, (const tensor *[]){weight, bias});
    options.axis = check_row(call, x, &row, 0);
    REQUIRE(call, dy->type == x->type && mean->type == type && rstd->type == type, MIXED_TYPES);
    check_shape(call, weight, &row);
    check_shape(call, bias, &row);
    check_statistic(call, mean, x, options.axis);
    check_statistic(call, rstd, x, options.axis);
    REQUIRE(call, (weight->object || !wanted.dims[1]) && (bias->object || !wanted.dims[2]), ABSENT_PARAMETER);

    const tensor *dx = make_if(call, wanted.dims[0], x->type, &x->shape, FORMAT_CONTIGUOUS);
    const tensor *dweight = make_if(call, wanted.dims[1], type, &row, FORMAT_CONTIGUOUS);
    const tensor *dbias = make_if(call, wanted.dims[2], type, &row, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_layer_norm_backward_with_stats, &options, input(x), input(weight), input(mean), input(rstd),
        input(dy), output(dx), output(dweight), output(dbias));
    return answer_three(call, dx, dweight, dbias);
}

static PyObject *rms_norm(aten_call *call)
{
    dnnb_layer_norm_options options = DNNB_LAYER_NORM_OPTIONS_INIT;
    const tensor *x = next_tensor(call);
    const shape row = next_list(call);
    const tensor *weight = next_optional_tensor(call);
    options.epsilon = next_real(call, x->type == DNNB_F64 ? DBL_EPSILON : FLT_EPSILON);
    options.rms = true;
    check_floating(call, x);
    check_type(call, weight, x->type);
    options.axis = check_row(call, x, &row, options.epsilon);
    check_shape(call, weight, &row);
    REQUIRE(call, x->elements > 0, NO_ELEMENTS);

    const bool keeps_layout = suggested_format(x) == FORMAT_CHANNELS_LAST; /* PyTorch's result is contiguous if not */
    if (needs_gradient(call, x, weight)) {
        check_repays_python(call, x->elements);
        return call_python(call, "(OOidi)", x->object, object_or_none(weight), options.axis, options.epsilon,
                           keeps_layout);
    }
    const tensor *y =
        keeps_layout ? make_elementwise(call, x, x) : make_tensor(call, x->type, &x->shape, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_layer_norm_forward, &options, input(x), input(weight), DNNB_NO_INPUT, output(y));
    return answer(call, y);
}

const aten_operator layer_norm_operators[] = {
    {"native_layer_norm", forward, 0},
    {"native_layer_norm_backward", backward, 0},
    {"rms_norm", rms_norm, 0},
    {0},
};
