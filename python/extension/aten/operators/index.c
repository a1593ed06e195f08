/* Selecting and adding by index.

   These operators also do much bookkeeping: on integers, scalars and empty tensors, and with an index for each element.
   That is no work of dnnb's, so it is declined without a word in the report. */
#include "aten/kernel.h"

#include <float.h>
#include <math.h>

static bool is_floating(const tensor *x)
{
    return x->type == DNNB_F32 || x->type == DNNB_F64 || x->type == DNNB_F16 || x->type == DNNB_BF16;
}

/* The first two arguments of each operator. The axis is counted from the front. */
static const tensor *next_whole(aten_call *call, int32_t *axis)
{
    const tensor *whole = next_tensor(call);
    const int64_t given = next_integer(call, 0), rank = whole->shape.rank;
    if (!is_floating(whole) || rank == 0 || whole->elements == 0)
        decline(call, NULL);
    if (given < -rank || given >= rank)
        decline(call, WRONG_SHAPES);
    *axis = call->has_stopped ? 0 : (int32_t)(given < 0 ? given + rank : given);
    return whole;
}

/* A list of indices, or a scalar as a list of one. */
static const tensor *next_indices(aten_call *call)
{
    const tensor *indices = next_tensor(call);
    if (indices->elements == 0)
        decline(call, NULL);
    if (indices->shape.rank > 1)
        decline(call, WRONG_SHAPES);
    return call->has_stopped || indices->shape.rank == 1 ? indices : as_vector(call, indices, 1, 1);
}

static shape selected_shape(const tensor *whole, int axis, int64_t count)
{
    shape selected = whole->shape;
    selected.dims[axis] = count;
    return selected;
}

/* An index for each element, which must be one list that is expanded over all of whole's other dimensions. */
static const tensor *next_expanded_indices(aten_call *call, const tensor *whole, int axis)
{
    const tensor *indices = next_tensor(call);
    if (indices->type != DNNB_S64 || indices->elements == 0 || indices->shape.rank != whole->shape.rank)
        decline(call, NULL);
    for (int i = 0; !call->has_stopped && i < whole->shape.rank; i++) {
        const int64_t size = indices->shape.dims[i];
        if (i != axis && (size != whole->shape.dims[i] || (size > 1 && indices->strides[i] != 0)))
            decline(call, NULL);
    }
    return call->has_stopped ? indices : as_vector(call, indices, indices->shape.dims[axis], indices->strides[axis]);
}

static PyObject *select_from(aten_call *call, const tensor *whole, int32_t axis, const tensor *indices)
{
    dnnb_index_select_options options = DNNB_INDEX_SELECT_OPTIONS_INIT;
    options.axis = axis;
    const shape of_selected = selected_shape(whole, axis, indices->shape.dims[0]);
    const tensor *selected = make_output(call, whole->type, &of_selected, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_index_select, &options, input(whole), input(indices), output(selected));
    return answer(call, selected);
}

/* Whether an index names single elements, and not rows. */
static bool is_innermost(const tensor *whole, int axis)
{
    for (int i = axis + 1; i < whole->shape.rank; i++)
        if (whole->shape.dims[i] > 1)
            return false;
    return true;
}

static PyObject *add_to(aten_call *call, const tensor *whole, const dnnb_index_add_options *options,
                        const tensor *indices, const tensor *selected)
{
    check_type(call, selected, whole->type);
    /* PyTorch adds many single elements faster, since it rounds each sum. In halves that costs it more than it saves.
     */
    enum { MANY = 1024 };
    const bool is_half = whole->type == DNNB_F16 || whole->type == DNNB_BF16;
    REQUIRE(call, is_half || selected->elements < MANY || !is_innermost(whole, options->axis), NULL);
    const tensor *sums = make_output(call, whole->type, &whole->shape, FORMAT_CONTIGUOUS);
    if (sums->object != whole->object)
        RUN(call, dnnb_copy, NULL, input(whole), output(sums));
    RUN(call, dnnb_index_add, options, input(indices), input(selected), output(sums));
    return answer(call, sums);
}

static PyObject *index_select(aten_call *call)
{
    int32_t axis = 0;
    const tensor *whole = next_whole(call, &axis);
    return select_from(call, whole, axis, next_indices(call));
}

static PyObject *gather(aten_call *call)
{
    int32_t axis = 0;
    const tensor *whole = next_whole(call, &axis);
    return select_from(call, whole, axis, next_expanded_indices(call, whole, axis));
}

static PyObject *index_add(aten_call *call)
{
    dnnb_index_add_options options = DNNB_INDEX_ADD_OPTIONS_INIT;
    const tensor *whole = next_whole(call, &options.axis), *indices = next_indices(call), *selected = next_tensor(call);
    options.alpha = keyword_real(call, "alpha", 1);
    REQUIRE(call, fabs(options.alpha) <= FLT_MAX, "an alpha beyond float32");
    const shape of_selected = selected_shape(whole, options.axis, indices->shape.dims[0]);
    REQUIRE(call, is_same_shape(&selected->shape, &of_selected), WRONG_SHAPES);
    return add_to(call, whole, &options, indices, selected);
}

static PyObject *scatter_add(aten_call *call)
{
    dnnb_index_add_options options = DNNB_INDEX_ADD_OPTIONS_INIT;
    const tensor *whole = next_whole(call, &options.axis);
    const tensor *indices = next_expanded_indices(call, whole, options.axis), *selected = next_tensor(call);
    const shape of_selected = selected_shape(whole, options.axis, indices->shape.dims[0]);
    REQUIRE(call, is_same_shape(&selected->shape, &of_selected), NULL); /* PyTorch takes a corner of a larger one */
    return add_to(call, whole, &options, indices, selected);
}

const aten_operator index_operators[] = {
    {"index_select", index_select, 0}, {"index_select.out", index_select, 0}, {"gather", gather, 0},
    {"index_add", index_add, 0},       {"index_add.out", index_add, 0},       {"index_add_", index_add, 0},
    {"scatter_add", scatter_add, 0},   {"scatter_add_", scatter_add, 0},      {0},
};
