/* Small groups, with their channels side by side in a vector as they are in a channels-last tensor.

   In a square group a lane multiplies only its own input, and after each turn the sums move on by one lane within the
   group. So the product that turn t adds in lane i ends in output i - t:

                   input 0 1 2 3
       output 0          0 1 2 3
              1          3 0 1 2        the turn of each weight
              2          2 3 0 1
              3          1 2 3 0

   A group with several times as many outputs as inputs is so many squares, whose inputs the kernel repeats
   as it loads them. That includes a depthwise convolution with a channel multiplier. */
#include "primitives/convolution/depthwise.h"

enum {
    /* These were found by timing 3 x 3 taps on Zen 5, against a product for each group. With at least as many groups as
       channels in each, the groups fill enough of a vector: */
    MAX_CHANNELS = 16,
    /* Channels that lie side by side fill it however few the groups are: */
    MAX_TURNS = 8,
    /* And a product with so few inputs or outputs is slower than even a mostly empty vector: */
    MAX_THIN_CHANNELS = 4,
    /* Unless its other side has enough channels to fill the vectors that the groups do not: */
    MIN_WIDE_CHANNELS = 48
};

group_form dnnb_group_form(const convolution_pass *pass)
{
    const image *w = &pass->w;
    const int64_t in = w->dims[CHANNEL], out = w->dims[SAMPLE], lanes = pass->kernels->lanes;
    if (lanes % in != 0 || out % in != 0)
        return (group_form){1, 1};
    const bool can_repeat = pass->kind != PASS_DATA && w->strides[GROUP] == out * w->strides[SAMPLE];
    return out == in || can_repeat ? (group_form){in, out / in} : (group_form){1, 1};
}

/* With a single tap, transposing many channels takes longer than the product that reads them as they lie. The
   direct method is faster still if it can read them as pairs of bf16. */
static bool is_long_plain_sum(const convolution_pass *pass)
{
    const image *source = pass->kind == PASS_DATA ? &pass->y : &pass->x;
    const bool is_in_pairs = source->type == DNNB_BF16 && source->dims[CHANNEL] % 2 == 0;
    return pass->kind != PASS_WEIGHTS && source->dims[CHANNEL] > MAX_CHANNELS && source->dims[GROUP] <= MAX_CHANNELS &&
           !is_in_pairs && dnnb_has_large_plain_groups(pass);
}

/* The depthwise kernels try all of a row's taps on each tile of pixels, even those that meet only padding. */
static bool has_mostly_idle_taps(const convolution_pass *pass)
{
    enum { MIN_TAPS = 1024, TAPS_FOR_EACH_PIXEL = 64 };
    const image *source = pass->kind == PASS_DATA ? &pass->y : &pass->x;
    const int64_t taps = pass->w.dims[WIDTH];
    return taps >= MIN_TAPS && taps / TAPS_FOR_EACH_PIXEL > source->dims[WIDTH];
}

bool dnnb_is_depthwise(const convolution_pass *pass)
{
    const int64_t groups = pass->w.dims[GROUP], in = pass->w.dims[CHANNEL], out = pass->w.dims[SAMPLE];
    if (groups == 1 || is_long_plain_sum(pass) || has_mostly_idle_taps(pass))
        return false;
    const bool is_thin = min(in, out) <= min(groups / 2, MAX_THIN_CHANNELS);
    const bool is_wide = max(in, out) >= MIN_WIDE_CHANNELS && groups < pass->kernels->lanes;
    return max(in, out) <= min(groups, MAX_CHANNELS) || (is_thin && !is_wide) ||
           (in == out && in <= MAX_TURNS && pass->kernels->lanes % in == 0);
}

static image channels_as_groups(image of)
{
    of.strides[GROUP] = of.strides[of.dims[CHANNEL] > 1 ? CHANNEL : GROUP];
    of.dims[GROUP] *= of.dims[CHANNEL];
    of.dims[CHANNEL] = 1;
    return of;
}

convolution_pass dnnb_with_channels_as_groups(convolution_pass pass, group_form form)
{
    pass.y = channels_as_groups(pass.y);
    pass.z = channels_as_groups(pass.z);
    pass.bias = channels_as_groups(pass.bias);
    pass.x = channels_as_groups(pass.x);
    if (form.repeats > 1) {
        pass.w.dims[GROUP] *= form.repeats;
        pass.w.dims[SAMPLE] = form.turns;
        pass.w.strides[GROUP] = form.turns * pass.w.strides[SAMPLE];
    }
    return pass;
}

/* Takes a lane's weights from the order of their outputs to that of their turns, or back: both are the same swaps. */
static void exchange_outputs_and_turns(const kernel_table *kernels, image staged)
{
    const int64_t turns = staged.dims[SAMPLE], taps = image_pixels(staged.dims) / turns;
    for (int64_t tap = 0; tap < taps; tap++)
        for (int64_t turn = 0; turn < turns; turn++)
            for (int64_t output = 0; output < turn; output++) {
                const int64_t first = tap * staged.strides[WIDTH] + ((turn + output) & (turns - 1));
                void *one = advance(staged.data, first + turn * staged.strides[SAMPLE], staged.type);
                void *other = advance(staged.data, first + output * staged.strides[SAMPLE], staged.type);
                for (int64_t lane = 0; lane < staged.dims[GROUP]; lane += turns) {
                    const double value = work_value(kernels, one, lane);
                    set_work_value(kernels, one, lane, work_value(kernels, other, lane));
                    set_work_value(kernels, other, lane, value);
                }
            }
}

/* Weights are staged in parts that are one transfer each: an input channel, or with turns an output channel. */
typedef struct {
    image tensor, staged;
} weight_part;

static weight_part part_of(image w, image staged, int64_t turns, int64_t number)
{
    if (turns == 1)
        return (weight_part){image_at(w, CHANNEL, number), image_at(staged, CHANNEL, number)};
    weight_part part = {image_swap(image_swap(image_at(w, SAMPLE, number), SAMPLE, GROUP), GROUP, CHANNEL),
                        image_at(staged, SAMPLE, number)};
    part.staged.dims[SAMPLE] = w.dims[GROUP];
    part.staged.dims[GROUP] = part.staged.strides[SAMPLE] = turns;
    return part;
}

static image weights_of_groups(image w, int64_t turns, range groups)
{
    return image_slice(w, GROUP, (range){groups.begin / turns, groups.end / turns});
}

void dnnb_load_weights(const kernel_table *kernels, image w, image staged, int64_t turns, range groups)
{
    w = weights_of_groups(w, turns, groups);
    staged = image_slice(staged, GROUP, groups);
    for (int64_t number = 0; number < w.dims[CHANNEL]; number++) {
        const weight_part part = part_of(w, staged, turns, number);
        dnnb_load_image(kernels, part.tensor, part.staged);
    }
    if (turns > 1)
        exchange_outputs_and_turns(kernels, staged);
}

void dnnb_store_weights(const kernel_table *kernels, image w, image staged, int64_t turns, range groups, double beta)
{
    w = weights_of_groups(w, turns, groups);
    staged = image_slice(staged, GROUP, groups);
    if (turns > 1)
        exchange_outputs_and_turns(kernels, staged);
    for (int64_t number = 0; number < w.dims[CHANNEL]; number++) {
        const weight_part part = part_of(w, staged, turns, number);
        dnnb_store_image(kernels, part.tensor, part.staged, beta);
    }
}
