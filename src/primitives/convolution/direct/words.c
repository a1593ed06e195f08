/* Chooses the microkernel of a forward or a data pass, and which two channels share a word of bf16. */
#include "primitives/convolution/direct/plan.h"

/* Whether neighbouring channels are the two halves of a word already. */
static bool holds_words(const image *of)
{
    bool holds = of->type == DNNB_BF16 && of->strides[CHANNEL] == 1 && of->dims[CHANNEL] % 2 == 0;
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        holds &= axis == CHANNEL || of->dims[axis] == 1 || (of->strides[axis] != 0 && of->strides[axis] % 2 == 0);
    return holds;
}

/* A word has neighbouring channels, or else one from each half of them. */
static direct_factor in_pairs(image of, bool pairs_neighbours)
{
    const int64_t channels = of.dims[CHANNEL], words = ceil_div(channels, 2);
    if (pairs_neighbours && holds_words(&of)) {
        of.type = DNNB_F32;
        of.dims[CHANNEL] = words;
        for (int axis = 0; axis < IMAGE_AXES; axis++)
            of.strides[axis] = axis == CHANNEL ? 1 : of.strides[axis] / 2;
        return (direct_factor){.first = of};
    }
    const int64_t step = pairs_neighbours ? 2 : 1;
    return (direct_factor){.first = image_steps(of, CHANNEL, 0, step, words),
                           .second = image_steps(of, CHANNEL, pairs_neighbours ? 1 : words, step, channels - words),
                           .making = WORDS_PAIRED};
}

/* Packing takes about 12 cycles for each pixel. It saves multiplications, and a pass to round the sums. */
static bool repays_packing(const direct_plan *plan, const image *weights)
{
    enum { PIXEL_CYCLES = 12 };
    const double outputs = (double)weights->dims[SAMPLE];
    const int64_t words_saved = weights->dims[CHANNEL] / 2 * tap_count(plan->pass);
    const int64_t pixels_for_each = min(stride_product(plan->cover), tap_count(plan->pass));
    return outputs * ((double)words_saved / dnnb_plain_microkernel(plan->pass)->peak_rate + 0.25) >=
           (double)(PIXEL_CYCLES * pixels_for_each);
}

/* Words of bf16 halve the multiplications, and must repay the staging. Pairing a few interleaved channels does not. */
static bool gains_from_pairs(const direct_plan *plan, const image *source, const image *weights)
{
    enum { MIN_USES = 16, MIN_INTERLEAVED_CHANNELS = 16 };
    if (holds_words(source))
        return true;
    if (tap_count(plan->pass) * weights->dims[SAMPLE] < MIN_USES)
        return false;
    if (source->dims[CHANNEL] == 1) /* where only the rounding of the result gains */
        return plan->result.type == DNNB_BF16 && weights->dims[SAMPLE] >= MIN_USES;
    if (!is_interleaved(source) || source->dims[CHANNEL] >= MIN_INTERLEAVED_CHANNELS)
        return true;
    return !plan->is_across_pixels && repays_packing(plan, weights);
}

void dnnb_choose_words(direct_plan *plan)
{
    const convolution_pass *pass = plan->pass;
    const bool is_data = pass->kind == PASS_DATA;
    const image source = is_data ? pass->y : pass->x,
                weights = is_data ? image_swap(pass->w, SAMPLE, CHANNEL) : pass->w;
    plan->kernel = dnnb_pairing_microkernel(pass);
    plan->source = (direct_factor){.first = source};
    plan->weights = (direct_factor){.first = weights};
    if (!plan->kernel || !gains_from_pairs(plan, &source, &weights)) {
        plan->kernel = dnnb_plain_microkernel(pass);
        plan->words = source.dims[CHANNEL];
        return;
    }
    /* Neighbouring channels suit an interleaved source, and halves suit the weights that the forward pass transposes.
     */
    const bool source_decides = is_data || image_elements(source.dims) > image_elements(weights.dims);
    const bool packs = source_decides && !plan->is_across_pixels && is_interleaved(&source) && !holds_words(&source);
    const bool pairs_neighbours = packs || holds_words(&weights) || (source_decides && holds_words(&source));
    plan->words = ceil_div(source.dims[CHANNEL], 2);
    plan->weights = in_pairs(weights, pairs_neighbours);
    if (packs)
        plan->source.making = WORDS_PACKED;
    else
        plan->source = in_pairs(source, pairs_neighbours);
}
