/* Which pixels of the result sum which taps, along one axis. In the data pass,

       pixel + padding = source * stride + tap * dilation

   so a pixel's phase, which is its remainder by the stride, decides its taps. */
#include "primitives/convolution/direct/plan.h"

static int64_t floor_div(int64_t value, int64_t divisor)
{
    return value >= 0 ? value / divisor : -ceil_div(-value, divisor);
}

int64_t dnnb_lay_out_cells(direct_plan *plan, int axis)
{
    const sliding slide = plan->pass->slide[axis - SPACE];
    const bool is_data = plan->pass->kind == PASS_DATA;
    /* A cell of the data pass reads from so many pixels before its own in dy, to so many after. */
    const int64_t before = floor_div(sliding_span(slide) - 1 - slide.padding, slide.stride);
    const int64_t after = floor_div(slide.stride - 1 + slide.padding, slide.stride);
    const int64_t dilation = slide.stride == 1 ? slide.dilation : 1;
    const sliding reversed = {
        .taps = (before + after) / dilation + 1, .stride = 1, .dilation = dilation, .padding = before};
    plan->cover[axis - SPACE] = is_data ? reversed : slide;
    plan->phases[axis - SPACE] = is_data ? slide.stride : 1;
    return ceil_div(plan->result.dims[axis], plan->phases[axis - SPACE]);
}

range dnnb_pixels_of_cells(const direct_plan *plan, int axis, range cells)
{
    const int64_t phases = plan->phases[axis - SPACE];
    return (range){cells.begin * phases, min(cells.end * phases, plan->result.dims[axis])};
}

static strand whole_phase(const direct_plan *plan, int axis, range cells, int64_t phase)
{
    const sliding slide = plan->pass->slide[axis - SPACE], cover = plan->cover[axis - SPACE];
    const progression all = {0, 1, slide.taps};
    if (plan->pass->kind == PASS_FORWARD)
        return (strand){cells, 0, all, all};
    if (slide.stride == 1)
        return (strand){cells, 0, {slide.taps - 1, -1, slide.taps}, all};

    const progression taps = dnnb_taps_in_phase(slide, phase);
    const int64_t last = taps.first + (taps.count - 1) * taps.step;
    return (strand){.cells = {cells.begin, min(cells.end, ceil_div(plan->result.dims[axis] - phase, slide.stride))},
                    .phase = phase,
                    .taps = {last, -taps.step, taps.count},
                    .reads = {cover.padding + (phase - tap_position(slide, 0, last)) / slide.stride,
                              taps.step * slide.dilation / slide.stride, taps.count}};
}

static progression part_of(progression whole, range part)
{
    return (progression){whole.first + part.begin * whole.step, whole.step, length(part)};
}

/* The first cells of a strand, as far as the same taps fall inside the source, and with only those. */
static strand without_padding(const direct_plan *plan, int axis, strand whole)
{
    const sliding cover = plan->cover[axis - SPACE];
    const int64_t size = plan->source.first.dims[axis], step = whole.reads.step * cover.dilation;
    const int64_t first = tap_position(cover, whole.cells.begin, whole.reads.first);
    const range inside = steps_within(first, step, whole.reads.count, (range){0, size});
    int64_t cells = length(whole.cells);
    if (inside.begin > 0) /* until the tap before them comes in */
        cells = min(cells, ceil_div(-(first + (inside.begin - 1) * step), cover.stride));
    if (inside.end > 0) /* or the last of them goes out */
        cells = min(cells, ceil_div(size - (first + (inside.end - 1) * step), cover.stride));
    return (strand){.cells = {whole.cells.begin, whole.cells.begin + cells},
                    .phase = whole.phase,
                    .taps = part_of(whole.taps, inside),
                    .reads = part_of(whole.reads, inside)};
}

static int64_t list_edges(const direct_plan *plan, int axis, strand whole, strand *out)
{
    int64_t count = 0;
    for (; length(whole.cells) > 0; count++) {
        out[count] = plan->is_across_pixels ? whole : without_padding(plan, axis, whole);
        whole.cells.begin = out[count].cells.end;
    }
    return count;
}

static int64_t list_single_taps(const direct_plan *plan, int axis, strand whole, strand *out)
{
    const sliding cover = plan->cover[axis - SPACE];
    int64_t count = 0;
    for (int64_t tap = 0; tap < whole.taps.count; tap++) {
        const progression read = part_of(whole.reads, (range){tap, tap + 1});
        range cells = steps_within(tap_position(cover, 0, read.first), cover.stride, whole.cells.end,
                                   (range){0, plan->source.first.dims[axis]});
        cells.begin = max(cells.begin, whole.cells.begin);
        if (length(cells) > 0)
            out[count++] = (strand){cells, whole.phase, part_of(whole.taps, (range){tap, tap + 1}), read};
    }
    return count;
}

int64_t dnnb_list_strands(const direct_plan *plan, int axis, range cells, strand *out)
{
    int64_t count = 0;
    for (int64_t phase = 0; phase < plan->phases[axis - SPACE]; phase++) {
        const strand whole = whole_phase(plan, axis, cells, phase);
        count += plan->scatters && axis == WIDTH ? list_single_taps(plan, axis, whole, out + count)
                                                 : list_edges(plan, axis, whole, out + count);
    }
    return count;
}
