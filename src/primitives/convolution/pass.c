/* Chooses the method for a pass. */
#include "primitives/convolution/pass.h"

#include "onednn/route.h"

enum {
    /* A data pass to fewer channels would leave the product's vectors mostly empty, where folding fills them with taps.
     */
    MIN_GATHERED_CHANNELS = 16
};

convolution_pass dnnb_slice_pass(convolution_pass pass, int axis, range part)
{
    pass.x = image_slice(pass.x, axis, part);
    pass.y = image_slice(pass.y, axis, part);
    pass.z = image_slice(pass.z, axis, part);
    if (axis == GROUP) {
        pass.w = image_slice(pass.w, axis, part);
        pass.bias = image_slice(pass.bias, axis, part);
    }
    return pass;
}

void dnnb_view_images(view *out, const image *of_rows, const axis_list *rows, const image *of_columns,
                      const axis_list *columns)
{
    out->data = of_rows->data;
    out->type = of_rows->type;
    nest_init_single(&out->batch, 1, 0);
    dnnb_nest_init(&out->rows, rows, of_rows->dims, of_rows->strides);
    dnnb_nest_init(&out->columns, columns, of_columns->dims, of_columns->strides);
}

static void choose_arithmetic(const dnnb_stream *stream, convolution_pass *pass)
{
    const image *const images[] = {&pass->x, &pass->w, &pass->y, &pass->bias, &pass->z};
    bool needs_f64 = !fits_f32(pass->beta), may_round = true;
    for (int i = 0; i < COUNT_OF(images); i++)
        needs_f64 |= images[i]->type == DNNB_F64;
    for (int i = 0; i < 3; i++) /* the two factors */
        may_round &= images[i] == result_of(pass) || may_pack_as_bf16(stream->math, images[i]->type);
    pass->kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
    if (permits_fast_math(stream->math))
        pass->math = may_round && dnnb_microkernel(OPERANDS_BF16) ? DNNB_MATH_BF16 : DNNB_MATH_FAST;
    else
        pass->math = may_round ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
}

/* Whether dx has far more pixels than the strides account for, as under a window that is nearly as large. Gathering
   would then mostly read the zeros around dy. */
static bool is_mostly_margin(const convolution_pass *pass)
{
    double spread = 1;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        spread *= (double)pass->x.dims[axis] / (double)pass->y.dims[axis] / (double)pass->slide[axis - SPACE].stride;
    return pass->kind == PASS_DATA && spread > MAX_WORK_OVER_USEFUL;
}

/* Turns a data pass into a forward one where that takes a single phase, and pays. */
static convolution_pass gathering(convolution_pass pass)
{
    if (pass.kind != PASS_DATA || !has_unit_strides(&pass))
        return pass;
    const bool has_few_channels = pass.x.dims[CHANNEL] < min(MIN_GATHERED_CHANNELS, pass.y.dims[CHANNEL]);
    const bool prefers_fold = (has_few_channels && tap_count(&pass) > 1) || is_mostly_margin(&pass);
    const convolution_pass gathered = dnnb_gather_phase(&pass, 0);
    /* Without padding, a flat dy gives a flat dx. Folding would add each pixel's terms in an order of its own. */
    return prefers_fold && !dnnb_is_depthwise(&pass) && dnnb_has_padding(&gathered) ? pass : gathered;
}

static dnnb_status run_phases(dnnb_stream *stream, const convolution_pass *pass)
{
    for (int64_t number = 0; number < dnnb_phase_count(pass); number++) {
        const convolution_pass phase = dnnb_gather_phase(pass, number);
        TRY(phase.w.data ? dnnb_convolve_in_pieces(stream, &phase) : dnnb_run_empty_sums(stream, &phase));
    }
    return DNNB_OK;
}

static dnnb_status run_group(dnnb_stream *stream, const convolution_pass *pass)
{
    if (pass->kind == PASS_DATA)
        return run_phases(stream, pass);
    if (pass->skips_padding || dnnb_padding_outweighs(stream, pass, 1))
        return dnnb_convolve_in_pieces(stream, pass);
    bool is_winograd = dnnb_winograd_pays(pass);
    if (is_winograd)
        TRY(dnnb_winograd_is_safe(stream, pass, &is_winograd));
    return is_winograd ? dnnb_convolve_winograd(stream, pass) : dnnb_convolve_patches(stream, pass);
}

static dnnb_status run_own(dnnb_stream *stream, const convolution_pass *given)
{
    const convolution_pass pass = gathering(*given);
    if (dnnb_is_depthwise(&pass))
        return dnnb_convolve_depthwise(stream, &pass);
    const convolution_pass first = dnnb_slice_pass(pass, GROUP, (range){0, 1});
    const bool folds = pass.kind == PASS_DATA && dnnb_fold_fits(stream, &first) &&
                       !dnnb_padding_outweighs(stream, &first, dnnb_phase_count(&first));
    const int64_t groups = pass.w.dims[GROUP], together = folds ? dnnb_groups_to_fold(stream, &pass) : 1;
    for (int64_t number = 0; number * together < groups; number++) {
        const convolution_pass some = dnnb_slice_pass(pass, GROUP, piece(groups, together, number));
        TRY(folds ? dnnb_convolve_fold(stream, &some) : run_group(stream, &some));
    }
    return DNNB_OK;
}

static bool goes_to_onednn(const dnnb_stream *stream, const convolution_pass *pass, plain_convolution *plain)
{
    if (!dnnb_route_considers(dnnb_route_of(stream), multiply_adds(pass)) || !dnnb_pass_as_plain(pass, plain))
        return false;
    const convolution_pass own = gathering(*pass);
    return dnnb_route_convolution(dnnb_router(stream), plain, dnnb_winograd_pays(&own));
}

dnnb_status dnnb_run_method(dnnb_stream *stream, const convolution_pass *pass)
{
    plain_convolution plain;
    range left = {0, pass->x.dims[SAMPLE]};
    if (!pass->skips_padding && goes_to_onednn(stream, pass, &plain))
        TRY(dnnb_convolution_on_onednn(stream, pass, &plain, &left.begin));
    if (length(left) == 0)
        return DNNB_OK;
    const convolution_pass rest = dnnb_slice_pass(*pass, SAMPLE, left);
    return run_own(stream, &rest);
}

/* A data pass that gathers has zeros around dy, and between its pixels. */
bool dnnb_meets_zeros(const convolution_pass *pass)
{
    if (pass->kind == PASS_DATA && (tap_count(pass) > 1 || image_pixels(pass->x.dims) != image_pixels(pass->y.dims)))
        return true;
    return dnnb_has_padding(pass);
}

static dnnb_status run_method(dnnb_stream *stream, const void *pass)
{
    return dnnb_run_method(stream, pass);
}

static dnnb_status try_direct(dnnb_stream *stream, const convolution_pass *pass, bool *ran)
{
    const convolution_pass rival = gathering(*pass);
    if (!dnnb_suits_direct(pass) || dnnb_winograd_pays(&rival))
        return DNNB_OK;
    const double cycles = dnnb_rival_cycles(stream, &rival);
    return pass->kind == PASS_WEIGHTS ? dnnb_convolve_direct_weights(stream, pass, cycles, ran)
                                      : dnnb_convolve_direct(stream, pass, cycles, ran);
}

dnnb_status dnnb_run_pass(dnnb_stream *stream, convolution_pass pass)
{
    if (!result_of(&pass)->data)
        return DNNB_OK;
    choose_arithmetic(stream, &pass);
    if (!pass.x.data || !pass.w.data || !pass.y.data)
        return dnnb_run_empty_sums(stream, &pass);
    plain_convolution plain;
    const bool is_for_onednn = goes_to_onednn(stream, &pass, &plain);
    bool ran = false;
    if (!is_for_onednn)
        TRY(try_direct(stream, &pass, &ran));
    if (ran)
        return DNNB_OK;
    /* The depthwise method never multiplies by zeros. */
    const bool suspects_both = is_for_onednn && dnnb_convolution_spreads_non_finite(&plain);
    if (suspects_both || (!dnnb_is_depthwise(&pass) && dnnb_meets_zeros(&pass)))
        return dnnb_run_minding_non_finite(stream, pass, suspects_both, run_method, &pass);
    return dnnb_run_method(stream, &pass);
}
