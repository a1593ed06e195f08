/* Batch norm and group norm. Instance norm comes down to batch norm. */
#include "aten/kernel.h"

#include <math.h>

enum { WITH_RUNNING_STATISTICS, WITHOUT_RUNNING_STATISTICS };

static shape shape_of_channels(const tensor *x)
{
    return (shape){1, {x->shape.dims[1]}};
}

static void check_channels(aten_call *call, const tensor *x, int count, const tensor *const *parameters)
{
    const shape channels = shape_of_channels(x);
    for (int i = 0; i < count; i++)
        check_shape(call, parameters[i], &channels);
}

/* A dense x keeps its format, even where a batch of one has a stride that suggests the other. */
static memory_format format_of_batch_norm(const tensor *x)
{
    for (memory_format format = FORMAT_CONTIGUOUS; format <= FORMAT_CHANNELS_LAST; format++)
        if (is_contiguous(x, format))
            return format;
    return suggested_format(x);
}

static void check_batch(aten_call *call, const tensor *x, double epsilon)
{
    if (x->shape.rank < 2 || x->elements == 0)
        decline(call, x->elements == 0 ? NO_ELEMENTS : WRONG_SHAPES);
    if (!(epsilon > 0 && isfinite(epsilon)))
        decline(call, "an epsilon that is not positive and finite");
}

static PyObject *batch_norm_forward(aten_call *call)
{
    dnnb_batch_norm_options options = DNNB_BATCH_NORM_OPTIONS_INIT;
    const bool has_running = call->variant == WITH_RUNNING_STATISTICS;
    const tensor *x = next_tensor(call), *weight = next_optional_tensor(call), *bias = next_optional_tensor(call);
    const tensor *running_mean = import_tensor(call, has_running ? next_object(call) : NULL);
    const tensor *running_variance = import_tensor(call, has_running ? next_object(call) : NULL);
    const bool is_training = next_integer(call, false);
    options.momentum = next_real(call, 0);
    options.epsilon = next_real(call, 0);
    check_batch(call, x, options.epsilon);
    const tensor *const parameters[] = {weight, bias, running_mean, running_variance};
    const dnnb_dtype type = check_parameters(call, x, 4, parameters);
    check_channels(call, x, 4, parameters);
    REQUIRE(call, !running_mean->object == !running_variance->object, "only one running statistic");

    const shape saved = is_training ? shape_of_channels(x) : (shape){1, {0}};
    const tensor *y = make_tensor(call, x->type, &x->shape, format_of_batch_norm(x));
    const tensor *mean = make_tensor(call, type, &saved, FORMAT_CONTIGUOUS);
    const tensor *rstd = make_tensor(call, type, &saved, FORMAT_CONTIGUOUS);
    if (is_training)
        RUN(call, dnnb_batch_norm_forward, &options, input(x), input(weight), input(bias), DNNB_NO_INPUT, output(y),
            output(running_mean), output(running_variance), output(mean), output(rstd));
    else
        RUN(call, dnnb_batch_norm_inference_forward, &options, input(x), input(weight), input(bias), DNNB_NO_INPUT,
            input(running_mean), input(running_variance), output(y));
    return answer_three(call, y, mean, rstd);
}

/* PyTorch checks even those that the pass does not read. */
static const tensor *next_statistic(aten_call *call)
{
    const tensor *statistic = next_optional_tensor(call);
    if (statistic->object && statistic->shape.rank != 1)
        decline(call, WRONG_SHAPES);
    return statistic;
}

static PyObject *batch_norm_backward(aten_call *call)
{
    dnnb_batch_norm_options options = DNNB_BATCH_NORM_OPTIONS_INIT;
    const tensor *dy = next_tensor(call), *x = next_tensor(call), *weight = next_optional_tensor(call);
    const tensor *running_mean = next_statistic(call), *running_variance = next_statistic(call);
    const tensor *saved_mean = next_statistic(call), *saved_rstd = next_statistic(call);
    const bool is_training = next_integer(call, false);
    options.epsilon = next_real(call, 0);
    const shape wanted = next_list(call);
    const tensor *mean = is_training ? saved_mean : running_mean;
    const tensor *spread = is_training ? saved_rstd : running_variance;
    check_batch(call, x, options.epsilon);
    const dnnb_dtype type = check_parameters(
        call, x, 5, (const tensor *[]){weight, running_mean, running_variance, saved_mean, saved_rstd});
    check_channels(call, x, 1, &weight);
    REQUIRE(call, dy->type == x->type, MIXED_TYPES);

    const shape channels = shape_of_channels(x);
    const tensor *dx = make_if(call, wanted.dims[0], x->type, &x->shape, format_of_batch_norm(x));
    const tensor *dweight = make_if(call, wanted.dims[1], type, &channels, FORMAT_CONTIGUOUS);
    const tensor *dbias = make_if(call, wanted.dims[2], type, &channels, FORMAT_CONTIGUOUS);
    /* Computing rstd again costs nothing, and spares a half's rounding. */
    const bool is_rounded = type == DNNB_F16 || type == DNNB_BF16;
    if (is_training)
        RUN(call, dnnb_batch_norm_backward, &options, input(x), input(weight), input(mean),
            is_rounded ? DNNB_NO_INPUT : input(spread), DNNB_NO_INPUT, input(dy), output(dx), output(dweight),
            output(dbias), DNNB_NO_OUTPUT);
    else
        RUN(call, dnnb_batch_norm_inference_backward, &options, input(x), input(weight), input(mean), input(spread),
            DNNB_NO_INPUT, input(dy), output(dx), output(dweight), output(dbias), DNNB_NO_OUTPUT);
    return answer_three(call, dx, dweight, dbias);
}

/* ATen repeats x's batch, channels and pixels before the number of groups. */
static int64_t next_groups(aten_call *call, const tensor *x)
{
    const int64_t batch = next_integer(call, 0), channels = next_integer(call, 0), pixels = next_integer(call, 0);
    const int64_t groups = next_integer(call, 0), *dims = x->shape.dims;
    if (x->elements == 0)
        decline(call, NO_ELEMENTS);
    else if (x->shape.rank < 2 || batch != dims[0] || channels != dims[1] || pixels != x->elements / batch / channels ||
             groups < 1 || groups > channels)
        decline(call, WRONG_SHAPES);
    return groups;
}

static PyObject *group_norm_forward(aten_call *call)
{
    dnnb_group_norm_options options = DNNB_GROUP_NORM_OPTIONS_INIT;
    const tensor *x = next_tensor(call), *weight = next_optional_tensor(call), *bias = next_optional_tensor(call);
    options.groups = next_groups(call, x);
    options.epsilon = next_real(call, 0);
    const dnnb_dtype type = check_parameters(call, x, 2, (const tensor *[]){weight, bias});
    check_channels(call, x, 2, (const tensor *[]){weight, bias});
    REQUIRE(call, options.epsilon >= 0 && isfinite(options.epsilon), "an epsilon that is negative or infinite");

    const shape groups = {2, {x->shape.dims[0], options.groups}};
    const tensor *y = make_tensor(call, x->type, &x->shape, suggested_format(x));
    const tensor *mean = make_tensor(call, type, &groups, FORMAT_CONTIGUOUS);
    const tensor *rstd = make_tensor(call, type, &groups, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_group_norm_forward, &options, input(x), input(weight), input(bias), output(y), output(mean),
        output(rstd));
    return answer_three(call, y, mean, rstd);
}

static PyObject *group_norm_backward(aten_call *call)
{
    dnnb_group_norm_options options = DNNB_GROUP_NORM_OPTIONS_INIT;
    const tensor *dy = next_tensor(call), *x = next_tensor(call), *mean = next_tensor(call), *rstd = next_tensor(call);
    const tensor *weight = next_optional_tensor(call);
    options.groups = next_groups(call, x);
    const shape wanted = next_list(call);
    const dnnb_dtype type = check_parameters(call, x, 3, (const tensor *[]){mean, rstd, weight});
    const shape groups = {2, {x->shape.dims[0], options.groups}};
    check_shape(call, mean, &groups);
    check_shape(call, rstd, &groups);
    check_channels(call, x, 1, &weight);
    REQUIRE(call, weight->object || !wanted.dims[1], ABSENT_PARAMETER);
    REQUIRE(call, dy->type == x->type, MIXED_TYPES);

    const shape channels = shape_of_channels(x);
    const tensor *dx = make_if(call, wanted.dims[0], x->type, &x->shape, suggested_format(x));
    const tensor *dweight = make_if(call, wanted.dims[1], type, &channels, FORMAT_CONTIGUOUS);
    const tensor *dbias = make_if(call, wanted.dims[2], type, &channels, FORMAT_CONTIGUOUS);
    RUN(call, dnnb_group_norm_backward, &options, input(x), input(weight), input(mean), input(rstd), input(dy),
        output(dx), output(dweight), output(dbias));
    return answer_three(call, dx, dweight, dbias);
}

const aten_operator channel_norm_operators[] = {
    {"native_batch_norm", batch_norm_forward, WITH_RUNNING_STATISTICS},
    {"_native_batch_norm_legit", batch_norm_forward, WITH_RUNNING_STATISTICS},
    {"_native_batch_norm_legit.no_stats", batch_norm_forward, WITHOUT_RUNNING_STATISTICS},
    {"native_batch_norm_backward", batch_norm_backward, 0},
    {"native_group_norm", group_norm_forward, 0},
    {"native_group_norm_backward", group_norm_backward, 0},
    {0},
};
