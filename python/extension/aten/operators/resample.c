/* Nearest and linear upsampling. The variant holds the mode and the number of dimensions of space. */
#include "aten/kernel.h"

enum { MODE_STEP = DNNB_MAX_SPATIAL_RANK + 1 };
enum {
    NEAREST = MODE_STEP * DNNB_RESAMPLE_NEAREST,
    NEAREST_EXACT = MODE_STEP * DNNB_RESAMPLE_NEAREST_EXACT,
    LINEAR = MODE_STEP * DNNB_RESAMPLE_LINEAR
};

/* Below this, a float holds an output's number plus a half. */
enum { MAX_COUNTED_IN_FLOAT = 1 << 23 };

/* One dimension of space. */
typedef struct {
    int64_t inputs, outputs;
    double scale; /* as PyTorch was given it, or 0 */
} extent;

static int space_of(const aten_call *call)
{
    return call->variant % MODE_STEP;
}

/* Whether a position, which is not negative, lies in this pixel. Those beyond the end lie in the last. */
static bool lies_in(const extent *e, double position, int64_t pixel)
{
    return position >= (double)pixel && (position < (double)(pixel + 1) || pixel == e->inputs - 1);
}

/* As resample.h has it. The shift is a half for the exact mode, and otherwise 0. */
static int64_t own_pixel(const extent *e, double scale, double shift, int64_t p)
{
    const double from = (double)p + shift;
    const double position = scale > 0 ? from / scale : from * (double)e->inputs / (double)e->outputs;
    return position < (double)e->inputs ? (int64_t)position : e->inputs - 1;
}

/* PyTorch has one kernel for backward, for small images and for channels last, and a general one, which works in
   double for f64 and then rounds to float. They differ from each other, and all must take dnnb's pixel. */
static bool picks_same_pixels(const extent *e, double scale, bool is_exact, bool is_f64)
{
    if (Py_MAX(e->inputs, e->outputs) >= MAX_COUNTED_IN_FLOAT)
        return false;
    const int64_t factor = e->outputs / e->inputs;
    if (scale == 0 && factor * e->inputs == e->outputs && (factor & (factor - 1)) == 0)
        return true; /* with a power of two, nothing is rounded */

    const double wide_step = e->scale > 0 ? 1 / e->scale : (double)e->inputs / (double)e->outputs;
    const float step = e->scale > 0 ? (float)wide_step : (float)e->inputs / (float)e->outputs;
    const double shift = is_exact ? 0.5 : 0;
    const bool ignores_scale = !is_exact && (e->outputs == e->inputs || e->outputs == 2 * e->inputs);
    for (int64_t p = 0; p < e->outputs; p++) {
        const int64_t pixel = own_pixel(e, scale, shift, p);
        const double from = (double)p + shift, unrounded = from * step;
        /* The general kernel takes the shift off and adds it back, and its compiler may fuse that into the product. */
        const float fused = (float)((float)(unrounded - shift) + shift);
        if (!lies_in(e, (float)unrounded, pixel) || !lies_in(e, is_f64 ? (float)(from * wide_step) : fused, pixel))
            return false;
        if (ignores_scale && pixel != p / factor)
            return false;
    }
    return true;
}

/* 0 where the sizes say the same, or where PyTorch ignores the scale. */
static double scale_for_dnnb(const extent *e, const dnnb_resample_options *options)
{
    const bool is_copy = options->mode == DNNB_RESAMPLE_LINEAR && e->inputs == e->outputs;
    return options->align_corners || is_copy || e->scale * (double)e->inputs == (double)e->outputs ? 0 : e->scale;
}

/* The arguments that follow the sizes. */
static dnnb_resample_options next_options(aten_call *call, dnnb_dtype type, const shape *of_x, const shape *of_y)
{
    dnnb_resample_options options = DNNB_RESAMPLE_OPTIONS_INIT;
    options.mode = call->variant / MODE_STEP;
    const bool is_linear = options.mode == DNNB_RESAMPLE_LINEAR, is_exact = options.mode == DNNB_RESAMPLE_NEAREST_EXACT;
    if (is_linear)
        options.align_corners = (int32_t)next_integer(call, false);
    for (int i = 0; i < space_of(call); i++) {
        const double given = next_real(call, 0);
        const extent e = {of_x->dims[2 + i], of_y->dims[2 + i], given > 0 ? given : 0};
        options.scale[i] = scale_for_dnnb(&e, &options);
        if (e.inputs < 1 || e.outputs < 1)
            decline(call, WRONG_SHAPES);
        else if (!is_linear && !picks_same_pixels(&e, options.scale[i], is_exact, type == DNNB_F64))
            decline(call, "sizes at which PyTorch's rounding picks other pixels");
    }
    return options;
}

static const tensor *next_images(aten_call *call)
{
    const tensor *x = next_tensor(call);
    check_floating(call, x);
    if (x->shape.rank != space_of(call) + 2)
        decline(call, WRONG_SHAPES);
    if (x->elements == 0)
        decline(call, NO_ELEMENTS);
    return x;
}

/* The batch and the channels of these images, with the output's sizes in space. */
static shape next_output_shape(aten_call *call, const tensor *images)
{
    const shape sizes = next_list(call);
    if (sizes.rank != space_of(call))
        decline(call, WRONG_SHAPES);
    shape of_y = images->shape;
    for (int i = 0; !call->has_stopped && i < sizes.rank; i++)
        of_y.dims[2 + i] = sizes.dims[i];
    return of_y;
}

static PyObject *forward(aten_call *call)
{
    const tensor *x = next_images(call);
    const shape of_y = next_output_shape(call, x);
    if (call->has_stopped)
        return NULL;
    const dnnb_resample_options options = next_options(call, x->type, &x->shape, &of_y);
    const tensor *y = make_tensor(call, x->type, &of_y, suggested_format(x));
    RUN(call, dnnb_resample_forward, &options, input(x), output(y));
    return answer(call, y);
}

static PyObject *backward(aten_call *call)
{
    const tensor *dy = next_images(call);
    const shape of_y = next_output_shape(call, dy), of_x = next_list(call);
    REQUIRE(call, is_same_shape(&of_y, &dy->shape) && of_x.rank == of_y.rank, WRONG_SHAPES);
    REQUIRE(call, of_x.dims[0] == of_y.dims[0] && of_x.dims[1] == of_y.dims[1], WRONG_SHAPES);
    const dnnb_resample_options options = next_options(call, dy->type, &of_x, &of_y);
    /* In three dimensions, only PyTorch's linear gradient keeps channels last. */
    const bool keeps_format = space_of(call) < 3 || options.mode == DNNB_RESAMPLE_LINEAR;
    const tensor *dx = make_tensor(call, dy->type, &of_x, keeps_format ? suggested_format(dy) : FORMAT_CONTIGUOUS);
    RUN(call, dnnb_resample_backward, &options, input(dy), output(dx));
    return answer(call, dx);
}

const aten_operator resample_operators[] = {
    {"upsample_nearest1d", forward, NEAREST + 1},
    {"upsample_nearest2d", forward, NEAREST + 2},
    {"upsample_nearest3d", forward, NEAREST + 3},
    {"_upsample_nearest_exact1d", forward, NEAREST_EXACT + 1},
    {"_upsample_nearest_exact2d", forward, NEAREST_EXACT + 2},
    {"_upsample_nearest_exact3d", forward, NEAREST_EXACT + 3},
    {"upsample_linear1d", forward, LINEAR + 1},
    {"upsample_bilinear2d", forward, LINEAR + 2},
    {"upsample_trilinear3d", forward, LINEAR + 3},
    {"upsample_nearest1d_backward", backward, NEAREST + 1},
    {"upsample_nearest2d_backward", backward, NEAREST + 2},
    {"upsample_nearest3d_backward", backward, NEAREST + 3},
    {"_upsample_nearest_exact1d_backward", backward, NEAREST_EXACT + 1},
    {"_upsample_nearest_exact2d_backward", backward, NEAREST_EXACT + 2},
    {"_upsample_nearest_exact3d_backward", backward, NEAREST_EXACT + 3},
    {"upsample_linear1d_backward", backward, LINEAR + 1},
    {"upsample_bilinear2d_backward", backward, LINEAR + 2},
    {"upsample_trilinear3d_backward", backward, LINEAR + 3},
    {0},
};
