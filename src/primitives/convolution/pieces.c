/* Cuts a forward or a weights pass into pieces that multiply little padding, or none. Along one dimension, the terms
   that fall inside x are a band in the table of outputs and taps. With 6 taps, 2 inputs and a padding of 5:

       output    0 1 2 3 | 4 5 6
       tap 0     . . . . | . x x
           1     . . . . | x x .
           2     . . . x | x . .
           3     . . x x | . . .
           4     . x x . | . . .
           5     x x . . | . . .

   The result's index is cut, and each piece keeps only the part of the summed index that meets the band. So no sum is
   split between pieces. The weights pass is the same with outputs and taps exchanged. */
#include "primitives/convolution/pass.h"

/* Setting up a piece takes a core about this long, measured on Zen 5 with one channel. */
static const double PIECE_CYCLES = 10000;

typedef struct {
    sliding slide;
    int64_t outputs, inputs;
} band;

static band exchanged(band of)
{
    const sliding slide = {
        .taps = of.outputs, .stride = of.slide.dilation, .dilation = of.slide.stride, .padding = of.slide.padding};
    return (band){slide, of.slide.taps, of.inputs};
}

/* Its outputs are the index that is cut. */
static band band_along(const convolution_pass *pass, int axis)
{
    const band of = {pass->slide[axis - SPACE], pass->y.dims[axis], pass->x.dims[axis]};
    return pass->kind == PASS_WEIGHTS ? exchanged(of) : of;
}

static range outputs_that_reach(band of)
{
    return outputs_over(of.slide, of.outputs, (range){0, of.inputs});
}

static range outputs_without_padding(band of)
{
    return steps_within(-of.slide.padding, of.slide.stride, of.outputs,
                        (range){0, of.inputs - sliding_span(of.slide) + 1});
}

/* Of the table's terms, from 0 to 1. */
static double share_inside(band of)
{
    if (of.outputs > of.slide.taps)
        of = exchanged(of);
    double inside = 0;
    for (int64_t output = 0; output < of.outputs; output++)
        inside += (double)length(
            steps_within(tap_position(of.slide, output, 0), of.slide.dilation, of.slide.taps, (range){0, of.inputs}));
    return inside / ((double)of.outputs * (double)of.slide.taps);
}

double dnnb_share_inside(const convolution_pass *pass, int axis)
{
    const band of = band_along(pass, axis);
    return length(outputs_without_padding(of)) == of.outputs ? 1 : share_inside(of);
}

bool dnnb_has_padding(const convolution_pass *pass)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const band of = band_along(pass, axis);
        if (length(outputs_without_padding(of)) < of.outputs)
            return true;
    }
    return false;
}

bool dnnb_padding_outweighs(const dnnb_stream *stream, const convolution_pass *pass, int64_t pieces)
{
    /* Fewer output channels than a vector holds take as long as a whole one. */
    const double vector_share = (double)min(pass->w.dims[SAMPLE], pass->kernels->lanes) / (double)pass->kernels->lanes;
    const double cycles = multiply_adds(pass) / vector_share / dnnb_microkernel(OPERANDS_F32)->peak_rate;
    if (cycles < (double)pieces * PIECE_CYCLES)
        return false;
    double useful = 1;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        useful *= share_inside(band_along(pass, axis));
    return useful * MAX_WORK_OVER_USEFUL < 1 && cycles / dnnb_whole_team(stream) >= (double)pieces * PIECE_CYCLES;
}

/* The same pass on some of its outputs, or else on some of its taps. */
static convolution_pass slice_along(convolution_pass pass, int axis, bool of_taps, range part)
{
    sliding *slide = &pass.slide[axis - SPACE];
    if (of_taps) {
        pass.w = image_slice(pass.w, axis, part);
        slide->taps = length(part);
        slide->padding -= part.begin * slide->dilation;
    } else {
        pass.y = image_slice(pass.y, axis, part);
        pass.z = image_slice(pass.z, axis, part);
        slide->padding -= part.begin * slide->stride;
    }
    *slide = sliding_simplified(*slide, pass.y.dims[axis]);
    return pass;
}

convolution_pass dnnb_without_idle_taps(convolution_pass pass)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const range taps = outputs_that_reach(exchanged(band_along(&pass, axis)));
        if (length(taps) > 0 && length(taps) < pass.w.dims[axis])
            pass = slice_along(pass, axis, true, taps);
    }
    return pass;
}

static bool is_within(int64_t cut, int64_t count)
{
    return cut > 0 && cut < count;
}

/* Outputs that have only padding are cut off first, and then the edges of a wide middle that has none. */
static int64_t place_to_cut(band of)
{
    range kept = outputs_that_reach(of);
    if (length(kept) == of.outputs && 2 * length(outputs_without_padding(of)) >= of.outputs)
        kept = outputs_without_padding(of);
    if (is_within(kept.begin, of.outputs))
        return kept.begin;
    return is_within(kept.end, of.outputs) ? kept.end : of.outputs / 2;
}

/* A lone output keeps only the taps that are inside, so an axis that still has padding can always be cut. */
static dnnb_status run_piece(dnnb_stream *stream, const convolution_pass *given)
{
    const bool cuts_taps = given->kind == PASS_WEIGHTS;
    convolution_pass pass = *given;
    int worst_axis = SPACE;
    double worst_share = 1;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const range summed = outputs_that_reach(exchanged(band_along(&pass, axis)));
        if (length(summed) == 0)
            return dnnb_run_empty_sums(stream, &pass);
        pass = slice_along(pass, axis, !cuts_taps, summed);
        const double share = share_inside(band_along(&pass, axis));
        if (share < worst_share) {
            worst_share = share;
            worst_axis = axis;
        }
    }
    if (worst_share == 1 || !(pass.skips_padding || dnnb_padding_outweighs(stream, &pass, 2)))
        return dnnb_convolve_patches(stream, &pass);

    const band worst = band_along(&pass, worst_axis);
    const int64_t cut = place_to_cut(worst);
    const convolution_pass first = slice_along(pass, worst_axis, cuts_taps, (range){0, cut});
    const convolution_pass second = slice_along(pass, worst_axis, cuts_taps, (range){cut, worst.outputs});
    TRY(run_piece(stream, &first));
    return run_piece(stream, &second);
}

/* Each piece of a channels-first dw would write a few elements to every cache line, which took 9 times as long. */
static dnnb_status run_through_staged_dw(dnnb_stream *stream, const convolution_pass *given)
{
    convolution_pass pass = *given;
    pass.w = dnnb_packed_image(NULL, pass.kernels->type, given->w.dims, CHANNELS_LAST, 0);
    pass.beta = 0;
    TRY(dnnb_workspace_array(stream, WORKSPACE_PIECES, image_elements(pass.w.dims), pass.kernels->bytes, &pass.w.data));
    TRY(run_piece(stream, &pass));
    return dnnb_copy_image(stream, pass.w, given->w, given->beta);
}

dnnb_status dnnb_convolve_in_pieces(dnnb_stream *stream, const convolution_pass *pass)
{
    const bool stages_dw = pass->kind == PASS_WEIGHTS && !dnnb_is_channels_last(&pass->w);
    TRY(stages_dw ? run_through_staged_dw(stream, pass) : run_piece(stream, pass));
    stream->own_kernel = "convolution_pieces";
    return DNNB_OK;
}
