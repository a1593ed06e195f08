/* A data pass as forward ones, which gather. The positions of dx that are a stride apart form a phase, and all meet the
   same taps. Those taps, reversed, slide over dy at stride 1. With 5 taps at stride 2:

       dx 0 2 4 ...    taps 4 2 0
       dx 1 3 5 ...    taps 3 1 */
#include "primitives/convolution/pass.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

static int64_t modulo(int64_t value, int64_t modulus)
{
    return (value % modulus + modulus) % modulus;
}

/* The least t for which t * step leaves this remainder, by Euclid's algorithm. It is -1 if there is none up to most, a
   limit that keeps every product from overflowing. */
static int64_t steps_to_remainder(int64_t step, int64_t remainder, int64_t modulus, int64_t most)
{
    step %= modulus;
    if (remainder == 0)
        return 0;
    if (step == 0)
        return -1;
    const int64_t wraps = steps_to_remainder(modulus, modulo(-remainder, step), step, most * step / modulus);
    const int64_t steps = (remainder + wraps * modulus) / step;
    return wraps >= 0 && steps <= most ? steps : -1;
}

int64_t dnnb_phase_period(sliding slide)
{
    return slide.stride / greatest_common_divisor(slide.stride, slide.dilation);
}

progression dnnb_taps_in_phase(sliding slide, int64_t position)
{
    const int64_t remainder = modulo(position + slide.padding, slide.stride);
    const int64_t first = steps_to_remainder(slide.dilation, remainder, slide.stride, slide.taps - 1);
    const int64_t step = dnnb_phase_period(slide);
    return (progression){first, step, first < 0 ? 0 : ceil_div(slide.taps - first, step)};
}

/* The pass has been turned round already. Its w has NULL data if no tap meets the phase. */
static convolution_pass phase_along(convolution_pass pass, int axis, int64_t first)
{
    const sliding slide = pass.slide[axis - SPACE];
    const int64_t count = ceil_div(pass.y.dims[axis] - first, slide.stride);
    pass.y = image_steps(pass.y, axis, first, slide.stride, count);
    pass.z = image_steps(pass.z, axis, first, slide.stride, count);

    const progression taps = dnnb_taps_in_phase(slide, first);
    if (taps.count == 0) {
        pass.w.data = NULL;
        return pass;
    }
    sliding *reversed = &pass.slide[axis - SPACE];
    *reversed = (sliding){.taps = taps.count, .stride = 1, .dilation = slide.dilation / (slide.stride / taps.step)};
    reversed->padding = sliding_span(*reversed) - 1 - (first - tap_position(slide, 0, taps.first)) / slide.stride;
    pass.w = image_flip(image_steps(pass.w, axis, taps.first, taps.step, taps.count), axis);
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
