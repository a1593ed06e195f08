/* The general method for the forward and weights passes. The patches of x are a matrix with a row for each output pixel
   and a column for each tap and channel:

       y = patches * w'        dw = dy' * patches

   That matrix is never written out. It is a view of x in which the rows overlap, and the product packs its blocks from
   there. A view cannot hold padding, so x is staged with its zeros, a slab at a time. */
#include <string.h>

#include "primitives/convolution/pass.h"

typedef struct {
    const convolution_pass *pass;
    bool stages_x;
    box_tiling slabs; /* of y's pixels and x's channels */
    image w;          /* the caller's, or a copy of it, or the sums that go into it */
    void *buffer;     /* for the slab */
} patches_run;

static bool reads_padding(const convolution_pass *pass)
{
    for (int i = 0; i < SPACE_AXES; i++) {
        const sliding slide = pass->slide[i];
        if (slide.padding != 0 ||
            tap_position(slide, pass->y.dims[SPACE + i] - 1, slide.taps - 1) >= pass->x.dims[SPACE + i])
            return true;
    }
    return false;
}

/* Without padding, x serves as it lies if the product can pack it in long runs: along channels, or else along pixels.
 */
static bool needs_staging(const convolution_pass *pass)
{
    const bool is_pointwise = tap_count(pass) == 1 && pass->slide[SPACE_AXES - 1].stride == 1;
    return reads_padding(pass) || !(is_pointwise || dnnb_is_channels_last(&pass->x));
}

static int64_t slab_footprint(const void *context, const int64_t *outputs)
{
    const convolution_pass *pass = context;
    return buffer_bytes(pass->kernels, image_elements(dnnb_padded_shape(pass->slide, outputs).dims));
}

static box_tiling cut_slabs(const dnnb_stream *stream, const convolution_pass *pass, bool stages_x)
{
    int64_t dims[IMAGE_AXES];
    memcpy(dims, pass->y.dims, sizeof dims);
    dims[CHANNEL] = pass->x.dims[CHANNEL];
    /* Each slab reads all the weights, so it is no smaller than they are. */
    const int64_t bytes = max(dnnb_slab_bytes(stream), image_elements(pass->w.dims) * pass->kernels->bytes);
    box_limits limits = {.footprint = slab_footprint, .context = pass, .bytes = stages_x ? bytes : INT64_MAX};
    limits.least[CHANNEL] = dims[CHANNEL];
    return dnnb_cut_boxes(dims, limits);
}

typedef struct {
    const convolution_pass *pass;
    const box *slab;
    image staged;
} slab_staging;

static int64_t part_footprint(const void *context, const int64_t *dims)
{
    return image_elements(dims) * ((const slab_staging *)context)->pass->kernels->bytes;
}

static void stage_part(const void *context, const box *part,
                       char *scratch) /* NOLINT(readability-non-const-parameter) */
{
    (void)scratch;
    const slab_staging *job = context;
    dnnb_stage_padded(job->pass->kernels, job->pass->x, job->pass->slide, job->slab, job->staged, part);
}

static image staged_slab(const patches_run *run, const int64_t *outputs)
{
    const padded_shape padded = dnnb_padded_shape(run->pass->slide, outputs);
    return dnnb_packed_image(run->buffer, run->pass->kernels->type, padded.dims, PIXEL_MAJOR, 0);
}

static dnnb_status stage_slab(dnnb_stream *stream, const patches_run *run, const box *slab)
{
    int64_t outputs[IMAGE_AXES];
    box_dims(slab, outputs);
    const slab_staging job = {run->pass, slab, staged_slab(run, outputs)};
    const int64_t *dims = job.staged.dims;
    const int team = dnnb_stream_team(stream, (double)image_elements(dims) / 2);
    const box_limits limits = {.footprint = part_footprint, .context = &job, .least[CHANNEL] = dims[CHANNEL]};
    const box_tiling parts = dnnb_cut_team_boxes(dims, limits, team);
    return dnnb_run_boxes(stream, team, &parts, 0, stage_part, &job);
}

static void view_patches(const patches_run *run, const box *slab, view *out)
{
    const convolution_pass *pass = run->pass;
    int64_t outputs[IMAGE_AXES];
    box_dims(slab, outputs);
    const padded_shape padded = dnnb_padded_shape(pass->slide, outputs);
    const sliding *slide = run->stages_x ? padded.slide : pass->slide;
    image pixels = run->stages_x ? staged_slab(run, outputs) : pass->x;
    image taps = pixels;
    for (int i = 0; i < SPACE_AXES; i++) {
        pixels.dims[SPACE + i] = outputs[SPACE + i];
        pixels.strides[SPACE + i] *= outputs[SPACE + i] > 1 ? slide[i].stride : 0;
        taps.dims[SPACE + i] = slide[i].taps;
        taps.strides[SPACE + i] *= slide[i].dilation;
    }
    dnnb_view_images(out, &pixels, ALL_PIXELS, &taps, ALL_TERMS);
}

static image pixels_of_slab(image of, box slab)
{
    slab.along[CHANNEL] = (range){0, of.dims[CHANNEL]};
    return image_crop(of, &slab);
}

static void describe_forward(const patches_run *run, const box *slab, product *problem, epilogue *steps)
{
    const convolution_pass *pass = run->pass;
    const image y = pixels_of_slab(pass->y, *slab), z = pixels_of_slab(pass->z, *slab);
    view_patches(run, slab, &problem->a);
    dnnb_view_images(&problem->b, &run->w, ALL_TERMS, &run->w, ALONG(SAMPLE));
    dnnb_view_images(&problem->c, &y, ALL_PIXELS, &y, ALONG(CHANNEL));
    product_blend(problem, 1, pass->beta);
    if (!pass_edits_sums(pass))
        return;
    steps->activation = pass->activation;
    dnnb_view_images(&steps->bias, &pass->bias, ALONG(SAMPLE), &pass->bias, ALONG(CHANNEL));
    dnnb_view_images(&steps->z, &z, ALL_PIXELS, &z, ALONG(CHANNEL));
    problem->epilogue = steps;
}

/* Equal patches should give equal bits, or a norm turns a flat image into noise. A short slab may be planned otherwise
   than the full ones. It is then extended back over pixels that are already done, which a blend would not allow. */
static box slab_to_run(dnnb_stream *stream, const patches_run *run, int64_t number)
{
    const box slab = dnnb_box_at(&run->slabs, number);
    box full = slab;
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        full.along[axis].begin = full.along[axis].end - run->slabs.each[axis];
    if (run->pass->kind != PASS_FORWARD || run->pass->beta != 0 || memcmp(&slab, &full, sizeof slab) == 0)
        return slab;
    product of_slab, of_full;
    epilogue steps;
    describe_forward(run, &slab, &of_slab, &steps);
    describe_forward(run, &full, &of_full, &steps);
    return dnnb_own_products_sum_alike(stream, &of_slab, &of_full, run->pass->math) ? slab : full;
}

static dnnb_status multiply_forward(dnnb_stream *stream, const patches_run *run, const box *slab)
{
    product problem;
    epilogue steps;
    describe_forward(run, slab, &problem, &steps);
    return dnnb_run_own_product(stream, &problem, run->pass->math);
}

static dnnb_status multiply_weights(dnnb_stream *stream, const patches_run *run, const box *slab, double beta)
{
    const image dy = pixels_of_slab(run->pass->y, *slab);
    product problem;
    dnnb_view_images(&problem.a, &dy, ALONG(CHANNEL), &dy, ALL_PIXELS);
    view_patches(run, slab, &problem.b);
    dnnb_view_images(&problem.c, &run->w, ALONG(SAMPLE), &run->w, ALL_TERMS);
    product_blend(&problem, 1, beta);
    return dnnb_run_own_product(stream, &problem, run->pass->math);
}

/* Weights are copied if the product would meet them again and again, or could not walk them in one run. A piece
   of dw is written only once, so long runs of channels will do. */
static bool needs_copy_of_w(const convolution_pass *pass, int64_t slabs)
{
    nest terms;
    dnnb_nest_init(&terms, ALL_TERMS, pass->w.dims, pass->w.strides);
    const bool writes_long_runs =
        pass->kind == PASS_WEIGHTS && nest_stride(&terms) == 1 && nest_run(&terms) >= MIN_COLUMN_RUN;
    return slabs > 1 || (terms.depth > 1 && !writes_long_runs);
}

dnnb_status dnnb_convolve_patches(dnnb_stream *stream, const convolution_pass *pass)
{
    const kernel_table *kernels = pass->kernels;
    patches_run run = {.pass = pass, .stages_x = needs_staging(pass), .w = pass->w};
    run.slabs = cut_slabs(stream, pass, run.stages_x);
    const int64_t slabs = dnnb_box_count(&run.slabs);
    const bool copies_w = needs_copy_of_w(pass, slabs), is_forward = pass->kind == PASS_FORWARD;
    const int64_t slab_bytes = run.stages_x ? slab_footprint(pass, run.slabs.each) : 0;
    const int64_t w_bytes = copies_w ? buffer_bytes(kernels, image_elements(pass->w.dims)) : 0;
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, slab_bytes + w_bytes, &run.buffer));
    if (copies_w)
        run.w = dnnb_packed_image((char *)run.buffer + slab_bytes, kernels->type, pass->w.dims, TERM_MAJOR, 0);

    if (copies_w && is_forward)
        TRY(dnnb_copy_image(stream, pass->w, run.w, 0));
    for (int64_t number = 0; number < slabs; number++) {
        const box slab = slab_to_run(stream, &run, number);
        if (run.stages_x)
            TRY(stage_slab(stream, &run, &slab));
        TRY(is_forward ? multiply_forward(stream, &run, &slab)
                       : multiply_weights(stream, &run, &slab, copies_w ? number > 0 : pass->beta));
    }
    if (copies_w && !is_forward)
        TRY(dnnb_copy_image(stream, run.w, pass->w, pass->beta));
    stream->own_kernel = "convolution_patches";
    return DNNB_OK;
}
