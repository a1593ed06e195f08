/* Chooses the form and the tiles of a forward or a data pass. */
#include "primitives/convolution/direct/plan.h"

#include <string.h>

/* By timings on Zen 5, in which half or twice of each made at most 5% of difference. */
enum {
    /* Across channels, a panel of weights takes this part of L2. Its lists, which have more terms only if it is narrow,
       stay in L1. */
    PANELS_IN_L2 = 6,
    MAX_TERMS = 1024,
    /* Across pixels, a panel of the source stays in L1 while the weights pass by, if it has so many rows of pixels. */
    MAX_SOURCE_ROWS = 64,
    MAX_CHUNK = 256,
    /* With fewer terms, loading and storing the sums shows. */
    MIN_TERMS = 128,
    /* With fewer, staging the weights once more for each thread shows. */
    MIN_PIXELS_FOR_A_THREAD = 256,
    /* A task leaves the rest of L2 to the lines that it stages from and to. */
    TASKS_IN_L2 = 2
};

static bool is_in_words(const direct_plan *plan, const direct_factor *of)
{
    return of->making == WORDS_AS_THEY_ARE && of->first.type == plan->kernel->sums->type;
}

static void choose_chunk(direct_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    const int64_t channels = plan->words, taps = tap_count(plan->pass);
    int64_t most = 0;
    if (plan->is_across_pixels) {
        most = MAX_SOURCE_ROWS / (plan->cover[0].taps * plan->cover[1].taps * plan->cover[2].stride);
    } else {
        const int64_t panel_bytes = align_up(panel_width(plan), kernels->lanes) * kernels->bytes;
        most = min(dnnb_cpu()->l2_bytes / PANELS_IN_L2 / panel_bytes, MAX_TERMS * phase_count(plan)) / taps;
    }
    plan->chunk = even_piece(channels, clamp(most, 1, MAX_CHUNK), most >= kernels->lanes ? kernels->lanes : 1);
    plan->chunk = min(plan->chunk, channels);
}

static void lay_out_factors(direct_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    direct_factor *source = &plan->source, *weights = &plan->weights;
    int64_t dims[IMAGE_AXES];
    memcpy(dims, plan->tiles.each, sizeof dims);
    dims[CHANNEL] = plan->chunk;
    const bool skips = !plan->is_across_pixels;
    const window_use use = {.reads_vectors = plan->is_across_pixels, .skips_padding = {skips, skips, skips}};
    source->layout = skips && is_in_words(plan, source) && dnnb_is_worth_borrowing(kernels, &source->first)
                         ? dnnb_layout_in_place(&source->first, plan->cover)
                         : dnnb_layout_of_windows(kernels, &source->first, plan->cover, dims, use);
    memcpy(dims, weights->first.dims, sizeof dims);
    dims[SAMPLE] = panel_width(plan);
    dims[GROUP] = 1;
    dims[CHANNEL] = plan->chunk;
    weights->layout = plan->is_across_pixels && is_in_words(plan, weights)
                          ? dnnb_layout_in_place(&weights->first, NULL)
                          : dnnb_layout_of_weights(kernels, &weights->first, dims, !plan->is_across_pixels);
}

void dnnb_lay_out_sums(direct_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    const int64_t *each = plan->tiles.each;
    if (plan->is_across_pixels) {
        plan->sums = plan->source.layout.first_copy;
        plan->sums_of_a_phase = each[CHANNEL] * plan->sums.strides[CHANNEL];
        plan->all_sums = phase_count(plan) * plan->sums_of_a_phase + kernels->lanes;
        return;
    }
    int64_t dims[IMAGE_AXES];
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        dims[axis] = axis < SPACE ? each[axis] : min(each[axis] * plan->phases[axis - SPACE], plan->result.dims[axis]);
    const word_layout layout = dnnb_layout_of_pixels(kernels, dims);
    plan->sums = layout.first_copy;
    plan->sums_of_a_phase = 0;
    plan->all_sums = layout.words;
    /* Sums that are written only once need no whole vectors, and without gaps they are stored in one run. */
    if (plan->chunk == plan->words && !plan->scatters && dims[CHANNEL] < kernels->nr)
        plan->sums = dnnb_packed_image(NULL, kernels->type, dims, PIXEL_MAJOR, 0);
}

/* What a task keeps in L2. A borrowed source counts as if its tile's cells were staged. */
static int64_t footprint(const direct_plan *plan)
{
    const direct_factor *source = &plan->source;
    const int64_t borrowed = is_borrowed(&source->layout) ? image_pixels(plan->tiles.each) * plan->chunk : 0;
    return (plan->all_sums + borrowed) * plan->kernel->sums->bytes +
           staging_bytes(plan->kernel, &source->layout, source->making) +
           staging_bytes(plan->kernel, &plan->weights.layout, plan->weights.making) / 2;
}

/* Each tile stages its own weights and its own source. So halving the pixels stages the weights once more, and halving
   the channels the source. */
static bool halve_tiles(direct_plan *plan)
{
    int64_t *each = plan->tiles.each;
    const int64_t unit = plan->is_across_pixels ? plan->kernel->mr : plan->kernel->nr;
    const int64_t pixels = image_pixels(each), spread = stride_product(plan->cover);
    const int64_t weights = each[CHANNEL] * tap_count(plan->pass);
    if (each[CHANNEL] > unit && (pixels * spread < weights || pixels == 1)) {
        each[CHANNEL] = round_up(ceil_div(each[CHANNEL], 2), unit);
        return true;
    }
    return dnnb_halve_pixels(each);
}

/* Shorter chunks cost little while their sums stay long, and save staging the weights for more tiles. */
static bool halve_chunk(direct_plan *plan)
{
    const int64_t staged = staging_bytes(plan->kernel, &plan->source.layout, plan->source.making);
    const int64_t lanes = plan->kernel->sums->lanes, half = ceil_div(plan->chunk, 2);
    if (2 * staged < footprint(plan) || half * tap_count(plan->pass) < MIN_TERMS * phase_count(plan) ||
        half == plan->chunk || (half < lanes && is_interleaved(&plan->source.first)))
        return false;
    plan->chunk = half;
    return true;
}

/* The groups of a channels-last result may share cache lines. Then one task takes them all, if the pixels suffice, and
   otherwise each thread takes neighbouring ones. */
box_tiling dnnb_direct_tasks(const direct_plan *plan)
{
    const image *result = &plan->result;
    const bool groups_share_lines =
        dnnb_is_channels_last(result) && result->dims[CHANNEL] * dtype_bytes(result->type) % CACHE_LINE != 0;
    box_tiling tasks = plan->tiles;
    const bool pixels_suffice = image_pixels(tasks.total) >= (int64_t)MIN_PIXELS_FOR_A_THREAD * plan->team;
    if (groups_share_lines)
        tasks.each[GROUP] = ceil_div(tasks.total[GROUP], pixels_suffice ? 1 : plan->team);
    return tasks;
}

static bool suffices_for_team(const direct_plan *plan)
{
    const box_tiling tasks = dnnb_direct_tasks(plan);
    return dnnb_shares_evenly(&tasks, plan->team);
}

static bool cut_tiles(direct_plan *plan)
{
    memcpy(plan->tiles.each, plan->tiles.total, sizeof plan->tiles.each);
    plan->tiles.each[GROUP] = 1;
    choose_chunk(plan);
    const int64_t bytes = dnnb_cpu()->l2_bytes / TASKS_IN_L2;
    while (image_elements(plan->tiles.each) > bytes / plan->kernel->sums->bytes && halve_tiles(plan))
        continue;
    while (!suffices_for_team(plan) && halve_tiles(plan))
        continue;
    for (;;) {
        lay_out_factors(plan);
        dnnb_lay_out_sums(plan);
        if (footprint(plan) <= bytes)
            return true;
        if (!halve_chunk(plan) && !halve_tiles(plan))
            return false;
    }
}

static bool plan_form(direct_plan *plan, bool is_across_pixels)
{
    plan->is_across_pixels = is_across_pixels;
    dnnb_choose_words(plan);
    if (!cut_tiles(plan))
        return false;
    dnnb_estimate_direct(plan);
    return true;
}

bool dnnb_plan_direct(const dnnb_stream *stream, const convolution_pass *pass, direct_plan *plan)
{
    plan->pass = pass;
    plan->result = *result_of(pass);
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        plan->tiles.total[axis] = axis < SPACE ? plan->result.dims[axis] : dnnb_lay_out_cells(plan, axis);
    for (int i = 0; i < SPACE_AXES; i++)
        plan->inside[i] = dnnb_share_inside(pass, SPACE + i);
    plan->scatters = false;
    plan->team = dnnb_direct_team(stream, pass);

    direct_plan other = *plan;
    const bool fits = plan_form(plan, false);
    if (is_mostly_padding(plan->inside) || !plan_form(&other, true) || (fits && plan->cycles <= other.cycles))
        return fits;
    *plan = other;
    return true;
}
