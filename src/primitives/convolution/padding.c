/* Stages what some outputs read, with the zeros around it. */
#include <string.h>

#include "primitives/convolution/pass.h"

padded_shape dnnb_padded_shape(const sliding *slide, const int64_t *outputs)
{
    padded_shape shape;
    memcpy(shape.dims, outputs, sizeof shape.dims);
    for (int i = 0; i < SPACE_AXES; i++) {
        const sliding of = slide[i];
        const int64_t count = outputs[SPACE + i], stretch = (count - 1) * of.stride + sliding_span(of);
        shape.is_by_taps[i] = of.taps < stretch / count;
        shape.dims[SPACE + i] = shape.is_by_taps[i] ? of.taps * count : stretch;
        shape.slide[i] = (sliding){.taps = of.taps,
                                   .stride = shape.is_by_taps[i] ? 1 : of.stride,
                                   .dilation = shape.is_by_taps[i] ? count : of.dilation};
    }
    return shape;
}

typedef struct {
    const kernel_table *kernels;
    const sliding *slide;
    const box *outputs, *part;
    padded_shape shape;
} padding_job;

static void fill(const padding_job *job, int axis, image x, image staged);

/* Fills all of staged's positions along the axis, from those of x that start at first and are step apart. */
static void fill_run(const padding_job *job, int axis, image x, image staged, int64_t first, int64_t step)
{
    const int64_t count = staged.dims[axis];
    const range inside = steps_within(first, step, count, (range){0, x.dims[axis]});
    image zeros = staged;
    for (int inner = axis + 1; inner < IMAGE_AXES; inner++)
        zeros = image_slice(zeros, inner, job->part->along[inner]);
    dnnb_clear_image(image_slice(zeros, axis, (range){0, inside.begin}));
    dnnb_clear_image(image_slice(zeros, axis, (range){inside.end, count}));
    if (length(inside) == 0)
        return;
    fill(job, axis + 1, image_steps(x, axis, first + inside.begin * step, step, length(inside)),
         image_slice(staged, axis, inside));
}

static void fill(const padding_job *job, int axis, image x, image staged)
{
    if (axis == IMAGE_AXES) {
        dnnb_load_image(job->kernels, x, staged);
        return;
    }
    const sliding slide = job->slide[axis - SPACE];
    const range outputs = job->outputs->along[axis], part = job->part->along[axis];
    if (!job->shape.is_by_taps[axis - SPACE]) {
        fill_run(job, axis, x, image_slice(staged, axis, part), tap_position(slide, outputs.begin, 0) + part.begin, 1);
        return;
    }
    for (int64_t at = part.begin; at < part.end;) {
        const int64_t tap = at / length(outputs), end = min((tap + 1) * length(outputs), part.end);
        fill_run(job, axis, x, image_slice(staged, axis, (range){at, end}),
                 tap_position(slide, outputs.begin + at % length(outputs), tap), slide.stride);
        at = end;
    }
}

void dnnb_stage_padded(const kernel_table *kernels, image x, const sliding *slide, const box *outputs, image staged,
                       const box *part)
{
    int64_t dims[IMAGE_AXES];
    box_dims(outputs, dims);
    const padding_job job = {kernels, slide, outputs, part, dnnb_padded_shape(slide, dims)};
    for (int axis = 0; axis < SPACE; axis++)
        x = image_slice(x, axis, outputs->along[axis]);
    fill(&job, SPACE, image_slice(x, SAMPLE, part->along[SAMPLE]), image_slice(staged, SAMPLE, part->along[SAMPLE]));
}
