/* A pooling that has been checked, and the windows of one of its dimensions. */
#ifndef DNNB_POOLING_INTERNAL_H
#define DNNB_POOLING_INTERNAL_H

#include <dnnb/parts.h>

#include "frame/boxes.h"
#include "frame/sliding.h"
#include "kernels/pixels.h"

typedef struct {
    int64_t size, outputs;
    sliding slide;        /* with no taps if the dimension is adaptive */
    range x_part, y_part; /* the inputs and the outputs that the tensors hold */
    range counted;        /* the positions that count towards an average's divisor */
} pooling_axis;

typedef struct {
    int rank;
    int64_t dims[2 + DNNB_MAX_SPATIAL_RANK]; /* of y */
    pooling_axis axes[SPACE_AXES];
} pooling_shape;

/* A call of either pass. The tensors that it does not have, or does not read, are absent. */
typedef struct {
    dnnb_pooling_options options;
    pooling_shape shape;
    dnnb_input x, dy;
    dnnb_input indices; /* which forward writes */
    dnnb_output y, dx;
} pooling_problem;

dnnb_status dnnb_run_pooling(dnnb_stream *stream, const pooling_problem *problem);

/* Refuses an index that is neither -1 nor below positions. */
dnnb_status dnnb_check_pooling_indices(dnnb_stream *stream, dnnb_input indices, int64_t positions);

static inline const pooling_axis *axis_of(const pooling_shape *shape, int axis)
{
    return &shape->axes[axis - SPACE];
}

static inline int64_t position_count(const pooling_shape *shape)
{
    return shape->axes[0].size * shape->axes[1].size * shape->axes[2].size;
}

static inline bool is_adaptive(const pooling_axis *axis)
{
    return axis->slide.taps == 0;
}

/* The inputs that the windows of some outputs span. */
static inline range pooled_inputs(const pooling_axis *axis, range outputs)
{
    if (length(outputs) == 0)
        return (range){0, 0};
    if (is_adaptive(axis))
        return (range){outputs.begin * axis->size / axis->outputs, ceil_div(outputs.end * axis->size, axis->outputs)};
    return inputs_under(axis->slide, axis->size, outputs);
}

/* The outputs whose windows span some of these inputs. */
static inline range pooling_outputs(const pooling_axis *axis, range inputs)
{
    if (is_adaptive(axis))
        return (range){inputs.begin * axis->outputs / axis->size, ceil_div(inputs.end * axis->outputs, axis->size)};
    return outputs_over(axis->slide, axis->outputs, inputs);
}

/* The most that those two can be, for ranges of these lengths. */
static inline int64_t most_pooled_inputs(const pooling_axis *axis, int64_t outputs)
{
    if (outputs == 0 || axis->outputs == 0)
        return 0;
    return is_adaptive(axis) ? min(ceil_div(outputs * axis->size, axis->outputs) + 1, axis->size)
                             : most_inputs_under(axis->slide, axis->size, outputs);
}

static inline int64_t most_pooling_outputs(const pooling_axis *axis, int64_t inputs)
{
    return is_adaptive(axis) ? min(ceil_div(inputs * axis->outputs, axis->size) + 1, axis->outputs)
                             : most_outputs_over(axis->slide, axis->outputs, inputs);
}

/* The most inputs that two neighbouring windows both span. */
static inline int64_t shared_inputs(const pooling_axis *axis)
{
    if (axis->outputs <= 1)
        return 0;
    if (is_adaptive(axis))
        return axis->size % axis->outputs != 0;
    return clamp(sliding_span(axis->slide) - axis->slide.stride, 0, axis->size);
}

static inline bool windows_overlap(const pooling_shape *shape)
{
    return shared_inputs(&shape->axes[0]) + shared_inputs(&shape->axes[1]) + shared_inputs(&shape->axes[2]) > 0;
}

/* The most taps of a window. */
static inline int64_t most_taps(const pooling_axis *axis)
{
    return is_adaptive(axis) ? most_pooled_inputs(axis, 1) : min(axis->slide.taps, axis->size);
}

/* For estimates of time. */
static inline double usual_taps(const pooling_axis *axis)
{
    return (double)(is_adaptive(axis) ? axis->size / max(axis->outputs, 1) + shared_inputs(axis) : most_taps(axis));
}

static inline double usual_window_taps(const pooling_shape *shape)
{
    return usual_taps(&shape->axes[0]) * usual_taps(&shape->axes[1]) * usual_taps(&shape->axes[2]);
}

/* The taps of one output that fall within some inputs, from whose start they count. */
static inline pooling_span span_within(const pooling_axis *axis, int64_t output, range inputs)
{
    const range whole = is_adaptive(axis) ? pooled_inputs(axis, (range){output, output + 1}) : (range){0, 0};
    const int64_t first = is_adaptive(axis) ? whole.begin : tap_position(axis->slide, output, 0);
    const int64_t taps = is_adaptive(axis) ? length(whole) : axis->slide.taps, step = axis->slide.dilation;
    const range within = steps_within(first, step, taps, inputs);
    return (pooling_span){.first = first + within.begin * step - inputs.begin,
                          .taps = length(within),
                          .counted = length(steps_within(first, step, taps, axis->counted))};
}

#endif
