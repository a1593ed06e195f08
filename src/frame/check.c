#include "frame/check.h"

#include <math.h>

#include "descriptors/overlap.h"

dnnb_status dnnb_check_axis(const char *name, int axis, const char *tensor, const dnnb_desc *desc, int *out)
{
    const int rank = (int)max(desc->rank, 1);
    if (axis < -rank || axis >= rank)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %d, but %s is %s, with axes %d to %d", name, axis, tensor, SHAPE(desc),
                    -rank, rank - 1);
    *out = axis < 0 ? axis + rank : axis;
    return DNNB_OK;
}

dnnb_status dnnb_check_finite(const char *name, double value, double least)
{
    if (!isfinite(value))
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, but must be finite", name, value);
    if (value < least)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is %g, but must be at least %g", name, value, least);
    return DNNB_OK;
}

dnnb_status dnnb_name_place(dnnb_status status, int place)
{
    return status == DNNB_OK ? DNNB_OK : FAIL(status, "at place %d of the lists, %s", place, dnnb_last_error());
}

dnnb_status dnnb_check_list(const char *name, int count, const void *list)
{
    CHECK_RANGE(count, 0, INT32_MAX);
    return list || count == 0 ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s is NULL, but count is %d", name, count);
}

static dnnb_status check_packed(const argument *given)
{
    const dnnb_input tensor = given->tensor;
    if (!(given->use & MAY_BE_PACKED))
        return FAIL(DNNB_BAD_TYPE, "%s is packed weights, which only a linear layer's w and a copy's x can be",
                    given->name);
    if (tensor.data != tensor.desc)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is packed weights, but not as dnnb_in_weights gives them", given->name);
    return DNNB_OK;
}

static inline dnnb_status check_type(const argument *given)
{
    const dnnb_dtype type = given->tensor.desc->type;
    const char *complaint = NULL;
    if (desc_is_invalid(given->tensor.desc))
        return dnnb_check_desc(given->name, given->tensor.desc);
    if (type == DNNB_PACKED)
        return check_packed(given);
    if (given->use & LABELS)
        complaint = type == DNNB_S32 || type == DNNB_S64 ? NULL : "but must be s32 or s64";
    else if (given->use & FLOATING_ONLY)
        complaint = dtype_is_floating(type) ? NULL : "but must be floating point";
    else if (type == DNNB_S64 && !(given->use & MAY_BE_S64))
        complaint = "which is for class labels and indices only";
    return complaint ? FAIL(DNNB_BAD_TYPE, "%s is %s, %s", given->name, dnnb_dtype_name(type), complaint) : DNNB_OK;
}

static bool is_unaligned(dnnb_input tensor)
{
    return tensor.desc && (uintptr_t)tensor.data & (uintptr_t)(dtype_bytes(tensor.desc->type) - 1);
}

static inline dnnb_status check_alone(const dnnb_stream *stream, const argument *given)
{
    const dnnb_desc *desc = given->tensor.desc;
    const void *data = given->tensor.data;
    if (!desc && data)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.desc is NULL, but %s.data is %p; an absent tensor has neither", given->name,
                    given->name, data);
    if (!desc)
        return given->use & OPTIONAL ? DNNB_OK : FAIL(DNNB_BAD_ARGUMENT, "%s.desc is NULL", given->name);
    TRY(check_type(given));
    if (desc->elements == 0 || given->use & UNREAD)
        return DNNB_OK;
    if (!data && !stream->is_dry_run)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.data is NULL, but %s is %s", given->name, given->name, SHAPE(desc));
    if (is_unaligned(given->tensor) && !desc->allows_unaligned)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.data is %p, which is not aligned for %s", given->name, data,
                    dnnb_dtype_name(desc->type));
    if (given->use & WRITTEN && desc->packing == PACKING_OVERLAPPING)
        return FAIL(DNNB_BAD_LAYOUT, "%s is %s with strides %s, so its elements overlap", given->name, SHAPE(desc),
                    STRIDES(desc));
    return DNNB_OK;
}

static dnnb_status check_apart(const argument *output, const argument *other)
{
    const dnnb_input a = output->tensor, b = other->tensor;
    const unsigned both = output->use & other->use;
    if (both & IN_TURN || !dnnb_surely_overlap(a, b))
        return DNNB_OK;
    const bool may_be_same = both & IN_PLACE && !(both & WRITTEN);
    if (may_be_same && a.data == b.data && dnnb_desc_equal(a.desc, b.desc))
        return DNNB_OK;
    return FAIL(DNNB_BAD_LAYOUT, "%s at %p with strides %s overlaps %s at %p with strides %s%s", output->name, a.data,
                STRIDES(a.desc), other->name, b.data, STRIDES(b.desc),
                may_be_same ? "; in place needs the same pointer, type, shape and strides" : "");
}

dnnb_status dnnb_check_arguments(dnnb_stream *stream, int count, const argument *arguments)
{
    for (int i = 0; i < count && stream->trace.is_on; i++)
        dnnb_trace_tensor(stream, arguments[i].name, arguments[i].tensor.desc);
    stream->has_unaligned_data = false;
    for (int i = 0; i < count; i++) {
        TRY(check_alone(stream, &arguments[i]));
        stream->has_unaligned_data |= is_unaligned(arguments[i].tensor);
    }
    for (const argument *output = arguments; output < arguments + count; output++) {
        if (!(output->use & WRITTEN) || !output->tensor.desc)
            continue;
        for (const argument *other = arguments; other < arguments + count; other++)
            if (other != output && other->tensor.desc && !spans_are_apart(output->tensor, other->tensor))
                TRY(check_apart(output, other));
    }
    return DNNB_OK;
}

dnnb_status dnnb_check_shape(const char *name, const dnnb_desc *desc, int rank, const int64_t *dims)
{
    if (!desc || dnnb_has_shape(desc, rank, dims))
        return DNNB_OK;
    return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must be %s", name, SHAPE(desc), LIST(rank, dims));
}

dnnb_status dnnb_check_same_shape(const char *name, const dnnb_desc *desc, const char *model_name,
                                  const dnnb_desc *model)
{
    if (!desc || dnnb_has_shape(desc, model->rank, model->dims))
        return DNNB_OK;
    return FAIL(DNNB_BAD_SHAPE, "%s is %s and %s is %s: their shapes differ", name, SHAPE(desc), model_name,
                SHAPE(model));
}

dnnb_status dnnb_check_broadcast(const char *name, const dnnb_desc *desc, const char *whole_name,
                                 const dnnb_desc *whole)
{
    if (!desc || dnnb_broadcasts_to(desc, whole->rank, whole->dims))
        return DNNB_OK;
    return FAIL(DNNB_BAD_SHAPE, "%s is %s, which does not broadcast to %s, %s", name, SHAPE(desc), whole_name,
                SHAPE(whole));
}

static dnnb_status redescribe(dnnb_stream *stream, const dnnb_desc **desc, int rank, const int64_t *dims)
{
    if (stream->fitted_count == MAX_FITTED_TENSORS)
        return FAIL(DNNB_UNSUPPORTED, "more than %d tensors have extra dimensions of size 1", MAX_FITTED_TENSORS);
    dnnb_desc *fitted = &stream->fitted[stream->fitted_count++];
    dnnb_describe_with_other_ones(fitted, *desc, rank, dims);
    *desc = fitted;
    return DNNB_OK;
}

dnnb_status dnnb_fit_shape(dnnb_stream *stream, const char *name, const dnnb_desc **desc, int rank, const int64_t *dims)
{
    if (!*desc || dnnb_has_shape(*desc, rank, dims))
        return DNNB_OK;
    if (dnnb_has_shape_but_for_ones(*desc, rank, dims))
        return redescribe(stream, desc, rank, dims);
    return dnnb_check_shape(name, *desc, rank, dims);
}

static int64_t first_size_other_than_one(const dnnb_desc *desc)
{
    for (int axis = 0; axis < desc->rank; axis++)
        if (desc->dims[axis] != 1)
            return desc->dims[axis];
    return 1;
}

dnnb_status dnnb_fit_weights(dnnb_stream *stream, const dnnb_desc *x, const char *rows, const dnnb_desc **w)
{
    const dnnb_desc *given = *w;
    if (x->rank > 0 && given->rank == 2 && given->dims[1] == x->dims[x->rank - 1])
        return DNNB_OK;
    if (x->rank > 0 && given->type != DNNB_PACKED) {
        int64_t dims[] = {1, x->dims[x->rank - 1]};
        if (!dnnb_has_shape_but_for_ones(given, 2, dims)) /* more than one output */
            dims[0] = first_size_other_than_one(given);
        if (dnnb_has_shape_but_for_ones(given, 2, dims))
            return redescribe(stream, w, 2, dims);
    }
    return FAIL(DNNB_BAD_SHAPE, "x is %s and w is %s, but they must be [..., in] and [%s, in]", SHAPE(x), SHAPE(given),
                rows);
}

dnnb_status dnnb_fit_weight_gradient(dnnb_stream *stream, const dnnb_desc *w, const dnnb_desc **dw)
{
    if (*dw && w->type == DNNB_PACKED)
        return FAIL(DNNB_BAD_ARGUMENT, "dw is present, but w is packed weights, which have no gradient");
    return dnnb_fit_shape(stream, "dw", dw, w->rank, w->dims);
}

dnnb_status dnnb_fit_broadcast(dnnb_stream *stream, const dnnb_desc **desc, int rank, const int64_t *dims)
{
    const dnnb_desc *given = *desc;
    if (!given || rank > 2 || given->rank <= 2 || given->elements == 1)
        return DNNB_OK;
    int64_t as_image[4] = {1, 1, 1, 1};
    for (int axis = 0; axis < rank; axis++)
        as_image[axis] = dims[axis];
    if (dnnb_broadcasts_to(given, rank + 2, as_image))
        return redescribe(stream, desc, given->rank - 2, given->dims);
    return DNNB_OK;
}

dnnb_status dnnb_check_measure(const char *name, const dnnb_desc *desc, int rank, const int64_t *dims)
{
    if (desc && desc->type != DNNB_F64)
        return FAIL(DNNB_BAD_TYPE, "%s is %s, but must be f64", name, dnnb_dtype_name(desc->type));
    return dnnb_check_shape(name, desc, rank, dims);
}

dnnb_status dnnb_check_row_measure(const char *name, const dnnb_desc *desc, const dnnb_desc *of,
                                   const axis_list *within)
{
    int64_t dims[DNNB_MAX_RANK];
    for (int axis = 0; axis < of->rank; axis++)
        dims[axis] = of->dims[axis];
    for (int i = 0; i < within->count; i++)
        dims[within->at[i]] = 1;
    return dnnb_check_measure(name, desc, of->rank, dims);
}

dnnb_status dnnb_check_work_type(dnnb_dtype work_type)
{
    if (work_type != DNNB_F32 && work_type != DNNB_F64)
        return FAIL(DNNB_BAD_TYPE, "work_type is %d, but must be DNNB_F32 or DNNB_F64", (int)work_type);
    return DNNB_OK;
}
