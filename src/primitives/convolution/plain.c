/* A pass in the terms in which oneDNN would get it, for the routes to judge. */
#include "primitives/convolution/pass.h"

static bool is_packed(const image *of, axis_order order)
{
    const image packed = dnnb_packed_image(NULL, of->type, of->dims, order, 0);
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        if (of->dims[axis] > 1 && of->strides[axis] != packed.strides[axis])
            return false;
    return true;
}

static bool as_plain(const image *of, plain_image *out)
{
    *out = (plain_image){.type = of->type,
                         .count = of->dims[SAMPLE],
                         .channels = of->dims[CHANNEL],
                         .space = {of->dims[DEPTH], of->dims[HEIGHT], of->dims[WIDTH]},
                         .is_channels_last = is_packed(of, PIXEL_MAJOR)};
    return out->is_channels_last || is_packed(of, CHANNELS_FIRST);
}

bool dnnb_pass_as_plain(const convolution_pass *pass, plain_convolution *out)
{
    out->kind = pass->kind;
    for (int i = 0; i < SPACE_AXES; i++) {
        const sliding slide = pass->slide[i];
        const int64_t last = tap_position(slide, pass->y.dims[SPACE + i] - 1, slide.taps - 1);
        out->stride[i] = slide.stride;
        out->dilation[i] = slide.dilation;
        out->padding_before[i] = slide.padding;
        out->padding_after[i] = last + 1 - pass->x.dims[SPACE + i];
    }
    return pass->w.dims[GROUP] == 1 && pass->kernels->type == DNNB_F32 && as_plain(&pass->x, &out->x) &&
           as_plain(&pass->w, &out->w) && as_plain(&pass->y, &out->y);
}
