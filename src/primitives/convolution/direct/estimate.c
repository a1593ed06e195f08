/* How long a forward or a data pass would take in its tiles. A few choices are made on the way, by their cost. */
#include "primitives/convolution/direct/plan.h"

/* Setting up a region and a strip, on Zen 5. Listing an offset takes about a cycle. */
enum { REGION_CYCLES = 150, STRIP_CYCLES = 20 };

/* Scattered sums must also be started from the bias and stored, which their estimate leaves out. */
static const double MAX_SHARE_OF_GATHERING = 0.87;

/* Whether the sums are the result as soon as the bias is added, and its type is one that the microkernel writes. */
static bool needs_no_finishing(const direct_plan *plan)
{
    const convolution_pass *pass = plan->pass;
    return plan->chunk == plan->words && !plan->scatters && pass->beta == 0 && !pass->z.data &&
           pass->activation.kind == DNNB_ACTIVATION_NONE &&
           (plan->result.type == plan->kernel->sums->type || plan->result.type == plan->kernel->a_type);
}

static double reading_cycles(const direct_plan *plan, const direct_factor *of)
{
    return dnnb_reading_cycles(plan->kernel, &of->layout, &of->first, of->making);
}

/* Across pixels, each phase is stored apart. */
static double finishing_cycles(const direct_plan *plan)
{
    image tile = plan->result;
    for (int axis = 0; axis < IMAGE_AXES; axis++) {
        tile.dims[axis] = plan->is_across_pixels ? plan->tiles.each[axis] : plan->sums.dims[axis];
        tile.strides[axis] *= plan->is_across_pixels && axis >= SPACE ? plan->phases[axis - SPACE] : 1;
    }
    return dnnb_block_cycles(plan->kernel->sums, &tile, &plan->sums);
}

static int64_t terms_of_a_phase(const direct_plan *plan)
{
    return ceil_div(plan->chunk * tap_count(plan->pass), phase_count(plan));
}

static double chunk_count(const direct_plan *plan)
{
    return (double)plan->words / (double)plan->chunk;
}

/* Roughly how many strands a phase of a tile has along an axis, if they are cut wherever their taps change. */
static double edge_strands(const direct_plan *plan, int axis)
{
    const sliding cover = plan->cover[axis - SPACE];
    const int64_t cells = plan->tiles.total[axis];
    const int64_t edges =
        min(2 * min(ceil_div(cover.padding, max(cover.stride, cover.dilation)), cover.taps), cells - 1);
    return 1 + (double)(edges * (plan->tiles.each[axis] - 1)) / (double)max(cells - 1, 1);
}

/* The cycles of one phase, chunk and panel. */
static double phase_cycles(const direct_plan *plan, bool scatters)
{
    double regions = 1, terms = (double)terms_of_a_phase(plan), rows = (double)image_pixels(plan->tiles.each);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        /* The data pass has the forward pass's terms, which it deals out to its own cells. */
        const double inside =
            plan->inside[axis - SPACE] * (double)plan->pass->y.dims[axis] / (double)plan->tiles.total[axis];
        const double taps = (double)plan->pass->w.dims[axis] / (double)plan->phases[axis - SPACE];
        const bool is_by_taps = scatters && axis == WIDTH;
        const double strands = is_by_taps ? taps : edge_strands(plan, axis);
        regions *= strands;
        rows *= is_by_taps ? inside : 1 / strands;
        terms *= is_by_taps ? 1 / taps : inside;
    }
    const int64_t vectors = ceil_div(panel_width(plan), plan->kernel->sums->lanes), m = (int64_t)rows + 1;
    const double call = dnnb_indirect_cycles(plan->kernel, ALIGNED_B, m, vectors, (int64_t)terms + 1);
    const double lone_row = dnnb_indirect_cycles(plan->kernel, ALIGNED_B, 1, vectors, (int64_t)terms + 1);
    const double short_last_tile = scatters ? 0 : lone_row / 4;
    return regions * (fmax(call * rows / (double)m, lone_row) + short_last_tile + terms + rows + REGION_CYCLES);
}

static double tile_cycles_across_channels(direct_plan *plan)
{
    const int64_t *each = plan->tiles.each;
    const double gathering = phase_cycles(plan, false);
    const double scattering = plan->cover[WIDTH - SPACE].padding > 0 ? phase_cycles(plan, true) : INFINITY;
    plan->scatters = scattering < MAX_SHARE_OF_GATHERING * gathering;
    if (plan->scatters)
        dnnb_lay_out_sums(plan);
    const double phase = plan->scatters ? scattering : gathering;
    plan->writes_result = needs_no_finishing(plan) && (plan->result.strides[CHANNEL] == 1 || each[CHANNEL] == 1);
    const double panel = (double)phase_count(plan) * phase + reading_cycles(plan, &plan->weights);
    const double chunk =
        panel * (double)each[CHANNEL] / (double)panel_width(plan) + reading_cycles(plan, &plan->source);
    return chunk_count(plan) * chunk + (plan->writes_result ? 0 : finishing_cycles(plan));
}

/* Whether a strip's columns are the result's own pixels, with no padding between the rows. */
static bool strip_lies_like_result(const direct_plan *plan, int strip_axis)
{
    int64_t pixels = 1;
    for (int axis = WIDTH; axis >= strip_axis; axis--) {
        const int64_t each = plan->tiles.each[axis];
        if (each == 1 || axis == GROUP || axis == CHANNEL)
            continue;
        const bool has_phases = axis >= SPACE && plan->phases[axis - SPACE] > 1;
        if (has_phases || plan->sums.strides[axis] != pixels || plan->result.strides[axis] != pixels)
            return false;
        pixels *= each;
    }
    return plan->phases[WIDTH - SPACE] == 1;
}

static double tile_cycles_across_pixels(direct_plan *plan)
{
    const int64_t *each = plan->tiles.each, terms = terms_of_a_phase(plan);
    const double finishing = finishing_cycles(plan);
    double least = INFINITY;
    for (int axis = SAMPLE; axis < IMAGE_AXES; axis = next_pixel_axis(axis)) {
        int64_t strips = image_pixels(each), columns = 1;
        for (int inner = axis; inner < IMAGE_AXES; inner = next_pixel_axis(inner)) {
            strips /= each[inner];
            columns += (each[inner] - 1) * plan->sums.strides[inner];
        }
        const bool writes_result = needs_no_finishing(plan) && strip_lies_like_result(plan, axis);
        const int64_t vectors = ceil_div(columns, plan->kernel->sums->lanes);
        const double strip = dnnb_indirect_cycles(plan->kernel, UNALIGNED_B, each[CHANNEL], vectors, terms);
        const double chunk = (double)strips * (STRIP_CYCLES + strip);
        const double cycles =
            chunk_count(plan) * (chunk + (double)(terms + REGION_CYCLES)) + (writes_result ? 0 : finishing);
        if (cycles < least) {
            least = cycles;
            plan->strip_axis = axis;
            plan->writes_result = writes_result;
        }
    }
    const double staging = reading_cycles(plan, &plan->source) + reading_cycles(plan, &plan->weights);
    return (double)phase_count(plan) * least + chunk_count(plan) * staging;
}

void dnnb_estimate_direct(direct_plan *plan)
{
    const double tile = plan->is_across_pixels ? tile_cycles_across_pixels(plan) : tile_cycles_across_channels(plan);
    plan->cycles = tile * whole_boxes(&plan->tiles);
}
