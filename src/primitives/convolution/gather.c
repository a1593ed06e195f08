/* A data pass as forward ones, which gather. The positions of dx that are a stride apart form a phase, and all meet the
   same taps. Those taps, reversed, slide over dy at stride 1. With 5 taps at stride 2:

       dx 0 2 4 ...    taps 4 2 0
       dx 1 3 5 ...    taps 3 1 */
#include "primitives/convolution/pass.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The pass has been turned round already. Its w has NULL data if no tap meets the phase. */
static convolution_pass phase_along(convolution_pass pass, int axis, int64_t first)
{
    const sliding slide = pass.slide[axis - SPACE];
    const int64_t common = greatest_common_divisor(slide.stride, slide.dilation), tap_step = slide.stride / common;
    const int64_t count = ceil_div(pass.y.dims[axis] - first, slide.stride);
    pass.y = image_steps(pass.y, axis, first, slide.stride, count);
    pass.z = image_steps(pass.z, axis, first, slide.stride, count);

    int64_t tap = 0;
    while (tap < slide.taps && (first - tap_position(slide, 0, tap)) % slide.stride != 0)
        tap++;
    if (tap == slide.taps) {
        pass.w.data = NULL;
        return pass;
    }
    sliding *reversed = &pass.slide[axis - SPACE];
    *reversed =
        (sliding){.taps = ceil_div(slide.taps - tap, tap_step), .stride = 1, .dilation = slide.dilation / common};
    reversed->padding = sliding_span(*reversed) - 1 - (first - tap_position(slide, 0, tap)) / slide.stride;
    pass.w = image_flip(image_steps(pass.w, axis, tap, tap_step, reversed->taps), axis);
    return pass;
}

static int64_t phases_along(const convolution_pass *pass, int axis)
{
    return min(pass->slide[axis - SPACE].stride, pass->x.dims[axis]);
}

int64_t dnnb_phase_count(const convolution_pass *pass)
{
    return phases_along(pass, DEPTH) * phases_along(pass, HEIGHT) * phases_along(pass, WIDTH);
}

convolution_pass dnnb_gather_phase(const convolution_pass *pass, int64_t number)
{
    convolution_pass phase = *pass;
    phase.kind = PASS_FORWARD;
    phase.x = pass->y;
    phase.y = pass->x;
    phase.w = image_swap(pass->w, SAMPLE, CHANNEL);
    for (int axis = WIDTH; axis >= SPACE; axis--) {
        phase = phase_along(phase, axis, number % phases_along(pass, axis));
        number /= phases_along(pass, axis);
    }
    return phase;
}
