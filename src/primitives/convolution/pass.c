/* Chooses the method for a pass. */
#include "primitives/convolution/pass.h"

#include "primitives/route.h"

enum {
    /* With no more channels than this in a group, and at least as many groups, vectors run across the groups. */
    MAX_DEPTHWISE_CHANNELS = 16,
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
    pass->math = may_round ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT;
}

static bool is_depthwise(const convolution_pass *pass)
{
    const int64_t groups = pass->w.dims[GROUP], in = pass->w.dims[CHANNEL], out = pass->w.dims[SAMPLE];
    return groups > 1 && max(in, out) <= min(groups, MAX_DEPTHWISE_CHANNELS);
}

static bool has_unit_strides(const convolution_pass *pass)
{
    return pass->slide[0].stride == 1 && pass->slide[1].stride == 1 && pass->slide[2].stride == 1;
}

/* Turns a data pass into a forward one where that takes a single phase, and pays. */
static convolution_pass gathering(convolution_pass pass)
{
    const bool has_few_channels = pass.x.dims[CHANNEL] < min(MIN_GATHERED_CHANNELS, pass.y.dims[CHANNEL]);
    if (pass.kind != PASS_DATA || !has_unit_strides(&pass) ||
        (has_few_channels && tap_count(&pass) > 1 && !is_depthwise(&pass)))
        return pass;
    return dnnb_gather_phase(&pass, 0);
}

static dnnb_status run_empty_sums(dnnb_stream *stream, const convolution_pass *pass)
{
    const image zeros = dnnb_image_of_zeros(result_of(pass)->dims);
    return pass_edits_sums(pass) ? dnnb_finish_image(stream, pass, zeros)
                                 : dnnb_copy_image(stream, zeros, *result_of(pass), pass->beta);
}

static dnnb_status run_phases(dnnb_stream *stream, const convolution_pass *pass)
{
    for (int64_t number = 0; number < dnnb_phase_count(pass); number++) {
        const convolution_pass phase = dnnb_gather_phase(pass, number);
        TRY(phase.w.data ? dnnb_convolve_patches(stream, &phase) : run_empty_sums(stream, &phase));
    }
    return DNNB_OK;
}

static dnnb_status run_group(dnnb_stream *stream, const convolution_pass *pass)
{
    bool is_winograd = dnnb_winograd_pays(pass);
    if (is_winograd)
        TRY(dnnb_winograd_is_safe(stream, pass, &is_winograd));
    if (is_winograd)
        return dnnb_convolve_winograd(stream, pass);
    if (pass->kind != PASS_DATA)
        return dnnb_convolve_patches(stream, pass);
    return dnnb_fold_fits(stream, pass) ? dnnb_convolve_fold(stream, pass) : run_phases(stream, pass);
}

static dnnb_status run_own(dnnb_stream *stream, const convolution_pass *given)
{
    const convolution_pass pass = gathering(*given);
    if (is_depthwise(&pass))
        return dnnb_convolve_depthwise(stream, &pass);
    for (int64_t group = 0; group < pass.w.dims[GROUP]; group++) {
        const convolution_pass of_group = dnnb_slice_pass(pass, GROUP, (range){group, group + 1});
        TRY(run_group(stream, &of_group));
    }
    return DNNB_OK;
}

static bool goes_to_onednn(const dnnb_stream *stream, const convolution_pass *pass, plain_convolution *plain)
{
    if (!dnnb_route_considers_convolution(dnnb_route_of(stream), multiply_adds(pass)) ||
        !dnnb_pass_as_plain(pass, plain))
        return false;
    const convolution_pass own = gathering(*pass);
    return dnnb_route_convolution(dnnb_router(stream), plain, dnnb_winograd_pays(&own));
}

dnnb_status dnnb_run_pass(dnnb_stream *stream, convolution_pass pass)
{
    if (!result_of(&pass)->data)
        return DNNB_OK;
    choose_arithmetic(stream, &pass);
    if (!pass.x.data || !pass.w.data || !pass.y.data)
        return run_empty_sums(stream, &pass);

    plain_convolution plain;
    range left = {0, pass.x.dims[SAMPLE]};
    if (goes_to_onednn(stream, &pass, &plain))
        TRY(dnnb_convolution_on_onednn(stream, &pass, &plain, &left.begin));
    if (length(left) == 0)
        return DNNB_OK;
    pass = dnnb_slice_pass(pass, SAMPLE, left);
    return run_own(stream, &pass);
}
