#include "primitives/pooling/windows.h"

#include <string.h>

static range shifted(range of, int64_t by)
{
    return (range){of.begin + by, of.end + by};
}

static range within(range some, range part)
{
    const int64_t begin = clamp(some.begin, part.begin, part.end);
    return (range){begin, clamp(some.end, begin, part.end)};
}

box dnnb_inputs_of(const pooling_shape *shape, box outputs)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const pooling_axis *along = axis_of(shape, axis);
        outputs.along[axis] = within(pooled_inputs(along, outputs.along[axis]), along->x_part);
    }
    return outputs;
}

windows dnnb_windows_of(const pooling_shape *shape, const box *of_y)
{
    box outputs = *of_y;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        outputs.along[axis] = shifted(outputs.along[axis], axis_of(shape, axis)->y_part.begin);
    return (windows){.outputs = outputs, .inputs = dnnb_inputs_of(shape, outputs)};
}

windows dnnb_windows_over(const pooling_shape *shape, const box *of_x)
{
    windows over = {.outputs = *of_x, .inputs = *of_x};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const pooling_axis *along = axis_of(shape, axis);
        over.inputs.along[axis] = shifted(of_x->along[axis], along->x_part.begin);
        over.outputs.along[axis] = within(pooling_outputs(along, over.inputs.along[axis]), along->y_part);
    }
    return over;
}

image dnnb_crop_x(const pooling_shape *shape, image x, box inputs)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        inputs.along[axis] = shifted(inputs.along[axis], -axis_of(shape, axis)->x_part.begin);
    return image_crop(x, &inputs);
}

image dnnb_crop_y(const pooling_shape *shape, image y, box outputs)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        outputs.along[axis] = shifted(outputs.along[axis], -axis_of(shape, axis)->y_part.begin);
    return image_crop(y, &outputs);
}

void dnnb_most_outputs(const pooling_shape *shape, const int64_t *inputs, int64_t *outputs)
{
    memcpy(outputs, inputs, IMAGE_AXES * sizeof *outputs);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        outputs[axis] = most_pooling_outputs(axis_of(shape, axis), inputs[axis]);
}

/* Most sliding windows lie wholly within the inputs, and need no division. Returns those, of which it lists at most so
   many. */
static range list_spans(const pooling_axis *axis, range outputs, range inputs, int64_t most_whole, pooling_span *spans)
{
    const sliding slide = axis->slide;
    const int64_t first = tap_position(slide, outputs.begin, 0) - inputs.begin;
    const range starts = {0, is_adaptive(axis) ? 0 : length(inputs) - sliding_span(slide) + 1};
    const range whole = steps_within(first, slide.stride, length(outputs), starts);
    for (int64_t i = 0; i < whole.begin; i++)
        spans[i] = span_within(axis, outputs.begin + i, inputs);
    for (int64_t i = whole.begin; i < whole.begin + min(length(whole), most_whole); i++)
        spans[i] = (pooling_span){first + i * slide.stride, slide.taps, slide.taps};
    for (int64_t i = whole.end; i < length(outputs); i++)
        spans[i] = span_within(axis, outputs.begin + i, inputs);
    return whole;
}

bool dnnb_has_wide_windows(const kernel_table *kernels, const pooling_shape *shape, const image *x)
{
    enum { MIN_TAPS = 64 }; /* fewer do not repay merging the lanes, on Zen 5 */
    const pooling_axis *width = axis_of(shape, WIDTH);
    for (int i = 0; i < SPACE_AXES; i++)
        if (shared_inputs(&shape->axes[i]) > 1)
            return false;
    return x->strides[WIDTH] == 1 && width->slide.dilation == 1 &&
           4 * usual_taps(width) >= 3 * (double)kernels->lanes && usual_window_taps(shape) >= MIN_TAPS;
}

pooled_array dnnb_pooled_array(const image *of)
{
    const int64_t *strides = of->strides, across = is_pixel_major(of) ? 1 : strides[GROUP];
    return (pooled_array){
        of->data, of->type, {strides[SAMPLE], across, strides[DEPTH], strides[HEIGHT], strides[WIDTH]}};
}

pooling_block dnnb_pooling_block(const pooling_problem *problem, const windows *of, pooling_span *spans)
{
    pooling_block block = {.dims = {of->y.dims[SAMPLE], image_channels(of->y.dims)},
                           .divisor = problem->options.divisor,
                           .x_width = length(of->inputs.along[WIDTH]),
                           .row_stride = axis_of(&problem->shape, WIDTH)->slide.stride,
                           .has_wide_windows = of->method == BY_WIDE_WINDOWS,
                           .overwrites = !windows_overlap(&problem->shape),
                           .x = dnnb_pooled_array(&of->x),
                           .y = dnnb_pooled_array(&of->y),
                           .indices = dnnb_pooled_array(&of->indices)};
    for (int i = 0; i < SPACE_AXES; i++) {
        const pooling_axis *axis = &problem->shape.axes[i];
        const range outputs = of->outputs.along[SPACE + i], inputs = of->inputs.along[SPACE + i];
        const bool goes_in_vectors = of->method == BY_NEIGHBOURS && SPACE + i == WIDTH;
        block.whole_windows = list_spans(axis, outputs, inputs, goes_in_vectors ? MAX_LANES : INT64_MAX, spans);
        block.dims[POOLED_SPACE + i] = length(outputs);
        block.spans[i] = spans;
        block.dilation[i] = min(axis->slide.dilation, length(inputs)); /* a step that no window takes could overflow */
        block.origin[i] = inputs.begin;
        block.sizes[i] = axis->size;
        spans += length(outputs);
    }
    return block;
}
