/* Chooses the words, the form, the tiles and the boxes of a weights pass. */
#include <string.h>

#include "primitives/convolution/direct/weights.h"

/* By timings on Zen 5, in which half or twice of each made at most 3% of difference. */
enum { SUMS_IN_L2 = 3, BOXES_IN_L2 = 3, MAX_BOX_PIXELS = 512, MAX_BOX_PIXELS_FOR_DOTS = 2048, MAX_BORROWED_PITCH = 64 };

/* The axis whose halves are about even. */
static int axis_to_pair(const int64_t *dims)
{
    enum { LONG_ENOUGH = 16 };
    int best = SAMPLE;
    for (int axis = SPACE; axis < IMAGE_AXES && dims[best] % 2 != 0 && dims[best] < LONG_ENOUGH; axis++)
        if (dims[axis] % 2 == 0 || dims[axis] > dims[best])
            best = axis;
    return best;
}

static void choose_words(weights_plan *plan)
{
    const convolution_pass *pass = &plan->pass;
    const microkernel *pairing = dnnb_pairing_microkernel(pass);
    int64_t *pixels = plan->boxes.total;
    memcpy(pixels, pass->y.dims, sizeof plan->boxes.total);
    pixels[GROUP] = pixels[CHANNEL] = 1;
    plan->making = pairing && image_pixels(pixels) > 1 ? WORDS_PAIRED : WORDS_AS_THEY_ARE;
    plan->kernel = pairs_pixels(plan) ? pairing : dnnb_plain_microkernel(pass);
    plan->pair_axis = axis_to_pair(pixels);
    if (pairs_pixels(plan))
        pixels[plan->pair_axis] = ceil_div(pixels[plan->pair_axis], 2);
}

/* Halving dw's outputs stages x once more, and halving its channels dy. */
static bool halve_tiles(weights_plan *plan, bool may_halve_outputs)
{
    int64_t *each = plan->tasks.each;
    const int64_t spread = min(tap_count(&plan->pass), stride_product(plan->pass.slide)), nr = plan->kernel->nr;
    const int64_t run = each[CHANNEL] * (is_interleaved(&plan->pass.w) ? 1 : tap_count(&plan->pass));
    if (may_halve_outputs && (each[SAMPLE] > each[CHANNEL] * spread || run <= MIN_COLUMN_RUN || each[CHANNEL] == 1))
        each[SAMPLE] = align_up(ceil_div(each[SAMPLE], 2), nr);
    else if (each[CHANNEL] > 1)
        each[CHANNEL] = align_up(ceil_div(each[CHANNEL], 2), each[CHANNEL] > MAX_LANES ? MAX_LANES : 1);
    else
        return false;
    return true;
}

static void cut_tasks(weights_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    const int64_t *w = plan->pass.w.dims, taps = tap_count(&plan->pass), pixels = image_pixels(plan->boxes.total);
    const int64_t most_sums = dnnb_cpu()->l2_bytes / SUMS_IN_L2 / kernels->bytes;
    plan->tasks =
        (box_tiling){.total = {w[SAMPLE], w[GROUP], w[CHANNEL], 1, 1, 1}, .each = {w[SAMPLE], 1, w[CHANNEL], 1, 1, 1}};
    const int64_t *each = plan->tasks.each;
    int64_t *shares = &plan->tasks.total[SHARE];
    while (align_up(each[SAMPLE], kernels->lanes) * each[CHANNEL] * taps > most_sums &&
           halve_tiles(plan, each[SAMPLE] > kernels->nr))
        continue;
    while (!dnnb_shares_evenly(&plan->tasks, plan->team)) {
        /* Another share stores the tile once more, reads it back and adds it. Half a tile stages a factor again. */
        const bool outputs_halve_evenly = 2 * each[SAMPLE] > 3 * kernels->nr;
        const int64_t longer = outputs_halve_evenly ? max(each[SAMPLE], each[CHANNEL]) : each[CHANNEL];
        const bool share_costs_less = 3 * longer * taps < image_pixels(plan->pass.y.dims) / *shares;
        if (!share_costs_less && halve_tiles(plan, outputs_halve_evenly))
            continue;
        if (*shares == pixels)
            return;
        ++*shares;
    }
}

/* Each call of the microkernel lists its terms, at about the cost of one more row, which the skipped padding must
   repay. Half of a word may lie in the padding when the other half does not. */
static void choose_axes_to_skip(weights_plan *plan)
{
    const convolution_pass *pass = &plan->pass;
    const double most_inside = 0.97;
    int64_t rows = plan->tasks.each[CHANNEL] * tap_count(pass);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const double inside = plan->inside[axis - SPACE];
        const int64_t fewer = rows / pass->w.dims[axis];
        const bool pays = inside < most_inside && (double)fewer * (1 - inside) >= inside;
        const bool skips = !plan->use.reads_vectors && pays && !(pairs_pixels(plan) && axis == plan->pair_axis);
        plan->use.skips_padding[axis - SPACE] = skips;
        rows = skips ? fewer : rows;
    }
}

bool dnnb_weights_meet_padding(const weights_plan *plan)
{
    for (int i = 0; i < SPACE_AXES; i++)
        if (!plan->use.skips_padding[i] && plan->inside[i] < 1)
            return true;
    return false;
}

/* Each term is another pixel, so wide pixels would crowd a few sets of the caches. */
static bool can_borrow(const weights_plan *plan, const image *of)
{
    return !plan->use.reads_vectors && !pairs_pixels(plan) && of->type == plan->kernel->sums->type &&
           (!is_interleaved(of) || of->strides[WIDTH] <= MAX_BORROWED_PITCH);
}

static bool can_borrow_x(const weights_plan *plan)
{
    return can_borrow(plan, &plan->pass.x) && !dnnb_weights_meet_padding(plan);
}

static bool can_borrow_dy(const weights_plan *plan)
{
    const image *dy = &plan->pass.y;
    return can_borrow(plan, dy) && dy->strides[CHANNEL] == 1 && dy->dims[CHANNEL] % plan->kernel->sums->lanes == 0;
}

/* Returns the bytes that a box is staged in. */
static int64_t lay_out_box(weights_plan *plan)
{
    const convolution_pass *pass = &plan->pass;
    const kernel_table *kernels = plan->kernel->sums;
    int64_t dims[IMAGE_AXES];
    memcpy(dims, plan->boxes.each, sizeof dims);
    dims[CHANNEL] = plan->tasks.each[CHANNEL];
    plan->x = can_borrow_x(plan) ? dnnb_layout_in_place(&pass->x, pass->slide)
                                 : dnnb_layout_of_windows(kernels, &pass->x, pass->slide, dims, plan->use);
    dims[CHANNEL] = plan->tasks.each[SAMPLE];
    if (plan->use.reads_vectors)
        plan->dy = dnnb_layout_of_planes(kernels, dims, plan->x.first_copy.strides[HEIGHT]);
    else
        plan->dy = can_borrow_dy(plan) ? dnnb_layout_in_place(&pass->y, NULL) : dnnb_layout_of_pixels(kernels, dims);
    return staging_bytes(plan->kernel, &plan->x, plan->making) + staging_bytes(plan->kernel, &plan->dy, plan->making);
}

/* A panel of dy stays in L1. */
static bool cut_boxes(weights_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    const int64_t panel = align_up(min(plan->tasks.each[SAMPLE], kernels->nr), kernels->lanes);
    const int64_t most_pixels = plan->use.reads_vectors
                                    ? MAX_BOX_PIXELS_FOR_DOTS
                                    : min(dnnb_cpu()->l1_bytes / kernels->bytes / panel, MAX_BOX_PIXELS);
    int64_t *each = plan->boxes.each, *shares = &plan->tasks.total[SHARE];
    memcpy(each, plan->boxes.total, sizeof plan->boxes.each);
    while ((image_pixels(each) > most_pixels || !dnnb_shares_evenly(&plan->boxes, *shares)) && dnnb_halve_pixels(each))
        continue;
    *shares = min(*shares, dnnb_box_count(&plan->boxes));
    while (lay_out_box(plan) > dnnb_cpu()->l2_bytes / BOXES_IN_L2)
        if (!dnnb_halve_pixels(each))
            return false;
    return true;
}

static double box_cycles(const weights_plan *plan)
{
    enum { CALL_CYCLES = 50, STEPS_TO_ADD_LANES = 4 };
    const convolution_pass *pass = &plan->pass;
    const int64_t *tile = plan->tasks.each, *each = plan->boxes.each, lanes = plan->kernel->sums->lanes;
    const double staging = dnnb_reading_cycles(plan->kernel, &plan->x, &pass->x, plan->making) +
                           dnnb_reading_cycles(plan->kernel, &plan->dy, &pass->y, plan->making);
    int64_t rows = tile[CHANNEL] * tap_count(pass), calls = 1;
    if (plan->use.reads_vectors) {
        const int64_t vectors = each[SAMPLE] * plan->dy.first_copy.strides[SAMPLE] / lanes;
        return staging + (double)(plan->x.words + plan->dy.words) / (double)lanes +
               dnnb_indirect_cycles(plan->kernel, UNALIGNED_A, rows, tile[SAMPLE], vectors + STEPS_TO_ADD_LANES);
    }
    double terms = (double)image_pixels(each);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        if (plan->use.skips_padding[axis - SPACE]) {
            calls *= pass->w.dims[axis];
            terms *= plan->inside[axis - SPACE];
        }
    const double call =
        dnnb_indirect_cycles(plan->kernel, ALIGNED_B, rows / calls, ceil_div(tile[SAMPLE], lanes), (int64_t)terms + 1);
    return staging + (double)calls * (call + terms + CALL_CYCLES);
}

static bool plan_form(weights_plan *plan, const convolution_pass *pass, bool is_exchanged, bool is_across_pixels)
{
    plan->pass = is_exchanged ? with_factors_exchanged(pass) : *pass;
    plan->is_exchanged = is_exchanged;
    plan->use.reads_vectors = is_across_pixels;
    for (int i = 0; i < SPACE_AXES; i++)
        plan->inside[i] = dnnb_share_inside(&plan->pass, SPACE + i);
    if (is_across_pixels && is_mostly_padding(plan->inside))
        return false;
    choose_words(plan);
    cut_tasks(plan);
    choose_axes_to_skip(plan);
    if (!cut_boxes(plan))
        return false;
    image tile = plan->pass.w;
    memcpy(tile.dims, plan->tasks.each, SPACE * sizeof *tile.dims);
    plan->sums = dnnb_layout_of_weights(plan->kernel->sums, &plan->pass.w, tile.dims, true);
    const double storing = dnnb_block_cycles(plan->kernel->sums, &tile, &plan->sums.first_copy);
    plan->cycles = whole_boxes(&plan->tasks) *
                   (whole_boxes(&plan->boxes) / (double)plan->tasks.total[SHARE] * box_cycles(plan) + storing);
    return true;
}

bool dnnb_plan_direct_weights(const dnnb_stream *stream, const convolution_pass *pass, weights_plan *plan)
{
    const int64_t in = pass->w.dims[CHANNEL], out = pass->w.dims[SAMPLE], lanes = pass->kernels->lanes;
    /* Two vectors of outputs that are nearly full run at the peak rate, so no other form is worth planning. */
    const bool fills_tiles = out >= 2 * lanes && 8 * out >= 7 * align_up(out, lanes);
    const bool may_exchange = !fills_tiles && in > out && has_unit_strides(pass);
    weights_plan other = {.team = dnnb_direct_team(stream, pass)};
    bool fits = false;
    for (int is_exchanged = 0; is_exchanged <= may_exchange; is_exchanged++)
        for (int is_across_pixels = 0; is_across_pixels <= !fills_tiles; is_across_pixels++)
            if (plan_form(&other, pass, is_exchanged, is_across_pixels) && (!fits || other.cycles < plan->cycles)) {
                *plan = other;
                fits = true;
            }
    return fits;
}
