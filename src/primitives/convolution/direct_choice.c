/* Whether the direct method should take a pass. The figures come from timing every method on 300 random layers, in both
   layouts and in f32 and bf16, on Zen 5. */
#include "primitives/convolution/depthwise.h"

enum {
    /* A task lists all the taps and phases, and stages whole windows. These also keep its offsets from overflowing. */
    MAX_TAPS = 4096,
    MAX_STRIDE = 64,
    MAX_REACH = 1 << 16,
    /* These two chose best on 3,000 random passes of one tap. The second counts the elements of x and y. */
    MAX_SHORT_SUM = 128,
    MAX_SMALL_GROUP = 1 << 16,
    /* A shorter depthwise pass takes under 10 us, of which planning the direct method would be a good part. */
    MIN_CYCLES_TO_REPAY_PLAN = 30000
};

/* How much longer than its multiplications such a product takes. */
static const double PRODUCT_OVER_PEAK = 1.5;

static bool is_within_limits(const convolution_pass *pass)
{
    bool is = tap_count(pass) <= MAX_TAPS;
    for (int i = 0; i < SPACE_AXES; i++) {
        const sliding slide = pass->slide[i];
        is &= slide.stride <= MAX_STRIDE && sliding_span(slide) <= MAX_REACH && slide.padding <= MAX_REACH;
    }
    return is;
}

static bool is_plain_product(const convolution_pass *pass)
{
    return tap_count(pass) == 1 && has_unit_strides(pass) && !dnnb_has_padding(pass);
}

static bool has_small_groups(const convolution_pass *pass)
{
    return (image_elements(pass->x.dims) + image_elements(pass->y.dims)) / pass->w.dims[GROUP] < MAX_SMALL_GROUP;
}

bool dnnb_has_large_plain_groups(const convolution_pass *pass)
{
    return is_plain_product(pass) && !has_small_groups(pass);
}

/* The product is faster on a window of one tap, with two exceptions. It runs the groups one after another, which shows
   if they are small. And its short sums in planes take a further pass for a bias, or to be rounded group by group. */
static bool beats_plain_product(const convolution_pass *pass)
{
    const int64_t groups = pass->w.dims[GROUP];
    if (groups > 1 && has_small_groups(pass))
        return true;
    const image *result = result_of(pass), *source = pass->kind == PASS_DATA ? &pass->y : &pass->x;
    return pass->kind != PASS_WEIGHTS && !dnnb_is_channels_last(result) && source->dims[CHANNEL] <= MAX_SHORT_SUM &&
           (pass->bias.data || (groups > 1 && result->type == DNNB_BF16));
}

/* The costs of the depthwise method. They are those that chose best against the direct one on 6,000 random passes. */
static const double DEPTHWISE_MULTIPLY_ADD = 1.25, DEPTHWISE_WEIGHT = 10;
enum { VECTOR_FROM_PLANES = 8, VECTOR_FROM_PIXELS = 10, CONVERTED_VECTOR_FROM_PIXELS = 29 };

/* The depthwise method transposes an image unless its groups lie side by side. */
static double transposing_cycles(const convolution_pass *pass, const image *of)
{
    const group_form form = dnnb_group_form(pass);
    const int64_t channels = of->dims[CHANNEL], side_by_side = form.turns * form.repeats > 1 ? channels : 1;
    const int64_t vectors = ceil_div(of->dims[GROUP] * side_by_side, pass->kernels->lanes) * (channels / side_by_side);
    const double count = (double)image_pixels(of->dims) * (double)vectors;
    if (!dnnb_is_channels_last(of))
        return VECTOR_FROM_PLANES * count;
    if (side_by_side == channels)
        return 0;
    return (of->type == pass->kernels->type ? VECTOR_FROM_PIXELS : CONVERTED_VECTOR_FROM_PIXELS) * count;
}

/* The depthwise method's lanes, of which the last vector may have few. */
static int64_t depthwise_lanes(const convolution_pass *pass)
{
    const group_form form = dnnb_group_form(pass);
    return pass->w.dims[GROUP] * form.turns * form.repeats;
}

/* With several outputs for each input, it also shuffles each vector that it loads, and stages halves. */
static double repeating_cycles(const convolution_pass *pass)
{
    enum { REPEATED_VECTOR = 3, CONVERTED_REPEATED_VECTOR = 6 };
    if (dnnb_group_form(pass).repeats == 1 || !dnnb_is_channels_last(&pass->y))
        return 0;
    const double vectors = (double)image_elements(pass->y.dims) / (double)pass->kernels->lanes;
    return (pass->y.type == pass->kernels->type ? REPEATED_VECTOR : CONVERTED_REPEATED_VECTOR) * vectors;
}

static double rearranging_cycles(const convolution_pass *pass)
{
    return transposing_cycles(pass, &pass->x) + transposing_cycles(pass, &pass->y) + repeating_cycles(pass);
}

static double depthwise_cycles(const convolution_pass *pass)
{
    const int64_t lanes = depthwise_lanes(pass);
    const double vectors = multiply_adds(pass) / (double)lanes * (double)ceil_div(lanes, pass->kernels->lanes);
    return DEPTHWISE_MULTIPLY_ADD * vectors + DEPTHWISE_WEIGHT * (double)image_elements(pass->w.dims) +
           rearranging_cycles(pass);
}

/* The depthwise method wins if it reads its images where they lie, in vectors that are mostly full. */
static bool may_beat_depthwise(const convolution_pass *pass)
{
    return (rearranging_cycles(pass) > 0 || 2 * depthwise_lanes(pass) < pass->kernels->lanes) &&
           depthwise_cycles(pass) >= MIN_CYCLES_TO_REPAY_PLAN;
}

bool dnnb_suits_direct(const convolution_pass *pass)
{
    if (!is_within_limits(pass))
        return false;
    if (dnnb_is_depthwise(pass))
        return may_beat_depthwise(pass);
    return !is_plain_product(pass) || beats_plain_product(pass);
}

/* Passes that are mostly padding are cut into pieces that skip it. */
static double share_multiplied(const convolution_pass *pass)
{
    double inside = 1;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        inside *= dnnb_share_inside(pass, axis);
    return inside * MAX_WORK_OVER_USEFUL < 1 ? inside : 1;
}

/* Each group and each piece is set up by one thread, while the rest of the team waits. */
static double setup_cycles(const dnnb_stream *stream, const convolution_pass *pass, bool is_in_pieces, double work)
{
    enum { PATCHES_SETUP = 10000, FOLD_SETUP = 50000 };
    const int64_t outputs = image_pixels(pass->y.dims) / pass->y.dims[SAMPLE];
    const int64_t pieces = is_in_pieces ? min(tap_count(pass), outputs) : 1;
    const double each = pass->kind == PASS_DATA ? FOLD_SETUP : PATCHES_SETUP;
    return each * (double)(pass->w.dims[GROUP] * pieces) * dnnb_stream_team(stream, work);
}

static double gain_from_scaling(const convolution_pass *pass)
{
    if (pass->math != DNNB_MATH_FAST || pass->kernels->type != DNNB_F32)
        return 0;
    const double pixels = (double)image_pixels(pass->y.dims), outputs = (double)pass->w.dims[SAMPLE];
    const double terms = (double)(tap_count(pass) * pass->w.dims[CHANNEL]), groups = (double)pass->w.dims[GROUP];
    if (pass->kind == PASS_FORWARD)
        return groups * dnnb_gain_from_scaling(pixels, outputs, terms);
    if (pass->kind == PASS_DATA)
        return groups * dnnb_gain_from_scaling(pixels, terms, outputs);
    return groups * dnnb_gain_from_scaling(outputs, terms, pixels);
}

double dnnb_rival_cycles(const dnnb_stream *stream, const convolution_pass *pass)
{
    /* Cycles for each row of a window that is packed or folded, and for a weight that is transposed. */
    enum { PACKED_ROW = 12, FOLDED_ROW = 48, TRANSPOSED_WEIGHT = 2 };
    if (dnnb_is_depthwise(pass))
        return depthwise_cycles(pass);
    if (is_plain_product(pass) || (pass->kind == PASS_DATA && !dnnb_fold_fits(stream, pass)))
        return INFINITY;
    const image *w = &pass->w;
    const microkernel *narrow = pass->math == DNNB_MATH_BF16 ? dnnb_microkernel(OPERANDS_BF16) : NULL;
    const double rate = narrow ? narrow->peak_rate : 2 * (double)pass->kernels->lanes, share = share_multiplied(pass);
    const double taps = (double)(w->dims[GROUP] * image_pixels(pass->y.dims)) * (double)tap_count(pass) * share;
    const double weights = (double)image_elements(w->dims);
    const bool is_transposed = tap_count(pass) > 1 && w->dims[CHANNEL] > 1 && !dnnb_is_channels_last(w);
    double work = PRODUCT_OVER_PEAK * multiply_adds(pass) * share / rate;
    const double gain = share * gain_from_scaling(pass);
    work -= PRODUCT_OVER_PEAK * gain;
    if (pass->kind == PASS_DATA) {
        const double rows = taps / (double)(pass->slide[WIDTH - SPACE].dilation == 1 ? w->dims[WIDTH] : 1);
        work += FOLDED_ROW * rows + (double)image_elements(pass->x.dims) +
                (is_transposed ? TRANSPOSED_WEIGHT * weights : 0);
    } else {
        const bool has_counted_packing = gain > 0 && pass->kind == PASS_FORWARD;
        work += has_counted_packing ? 0 : taps * (double)w->dims[CHANNEL] * (narrow ? 2 : 1);
        work += PACKED_ROW * taps / (double)w->dims[WIDTH];
        work += dnnb_is_channels_last(&pass->x) ? 0 : (double)image_elements(pass->x.dims) / 2; /* transposing it */
        work += (double)image_elements(pass->y.dims) / 4 + (is_transposed ? TRANSPOSED_WEIGHT * weights : weights / 4);
    }
    return work + setup_cycles(stream, pass, share < 1, work);
}
