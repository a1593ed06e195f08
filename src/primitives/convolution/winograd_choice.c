/* Whether Winograd's method should take a pass. */
#include "primitives/convolution/winograd.h"
#include "product/indices.h"

/* With fewer channels the transforms outweigh the products. */
enum { MIN_CHANNELS = 16 };

/* With more, x is transformed again for each panel of outputs, and 7 x 7 took 1.25 times as long as the direct sums. */
enum { MAX_STACKED_CHANNELS = 1024 };

/* Below this sum of squares, no transform, product or sum of them can overflow f32. */
static const double MAX_SUM_OF_SQUARES = 0x1p80;

/* The transforms write whole vectors of channels, so one subwindow's would run into the next one's. */
static bool has_winograd_window(const convolution_pass *pass)
{
    for (int i = 1; i < SPACE_AXES; i++)
        if (pass->slide[i].taps < WINOGRAD_TAPS || pass->slide[i].dilation != 1)
            return false;
    return has_unit_strides(pass) &&
           (subwindow_count(pass) == 1 ||
            (stacked_channels(pass) <= MAX_STACKED_CHANNELS && pass->w.dims[CHANNEL] % pass->kernels->lanes == 0));
}

bool dnnb_winograd_pays(const convolution_pass *pass)
{
    const int64_t in = pass->w.dims[CHANNEL], out = pass->w.dims[SAMPLE];
    if (!pass->permits_winograd || pass->kind == PASS_DATA || pass->kernels->type != DNNB_F32 ||
        !has_winograd_window(pass) || min(in, out) < MIN_CHANNELS)
        return false;
    const microkernel *exact = dnnb_microkernel(OPERANDS_F32), *narrow = dnnb_microkernel(OPERANDS_BF16);
    const double direct_rate = pass->math == DNNB_MATH_BF16 && narrow ? narrow->peak_rate : exact->peak_rate;
    return dnnb_winograd_cycles(pass) < multiply_adds(pass) / (double)pass->w.dims[GROUP] / direct_rate;
}

static dnnb_status sum_squares(dnnb_stream *stream, const image *of, float *sum)
{
    dnnb_desc terms, scalar;
    TRY(dnnb_describe_image(of, &terms));
    TRY(dnnb_describe(&scalar, DNNB_F32, 0, NULL, NULL));
    index_map map = {0};
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        index_append(&map, of->dims[axis], axis_bit(axis), axis_bit(axis), 0);
    const dnnb_input values = dnnb_in(&terms, of->data);
    return dnnb_contract(stream, &map, values, values, dnnb_out(&scalar, sum), 1, 0);
}

/* A transform would spread one NaN or infinity over its whole tile, and turn infinities into NaN. */
dnnb_status dnnb_winograd_is_safe(dnnb_stream *stream, const convolution_pass *pass, bool *is_safe)
{
    float of_x = 0, of_other = 0;
    TRY(sum_squares(stream, pass->kind == PASS_FORWARD ? &pass->w : &pass->y, &of_other));
    TRY(sum_squares(stream, &pass->x, &of_x));
    *is_safe = of_x < MAX_SUM_OF_SQUARES && of_other < MAX_SUM_OF_SQUARES;
    return DNNB_OK;
}
