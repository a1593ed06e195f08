/* The bias, the saved z, the activation and the blend, for methods that sum in a buffer. */
#include "primitives/convolution/pass.h"

int64_t dnnb_finishing_bytes(const kernel_table *kernels, const int64_t *dims)
{
    return buffer_bytes(kernels, image_channels(dims));
}

/* All the pixels from the first of sums to its last. */
static row_tile tile_of(const image *sums)
{
    int64_t last = 0;
    for (int i = 0; i < ALL_PIXELS->count; i++)
        last += (sums->dims[ALL_PIXELS->at[i]] - 1) * sums->strides[ALL_PIXELS->at[i]];
    const plane pixels = {sums->data, sums->strides[WIDTH]};
    const int64_t channels = image_channels(sums->dims);
    return (row_tile){
        .rows = last / pixels.stride + 1, .terms = channels, .diagonal = channels, .in = {pixels}, .out = pixels};
}

void dnnb_finish_box(const convolution_pass *pass, const box *place, image sums, void *buffer)
{
    const kernel_table *kernels = pass->kernels;
    row_tile tile = tile_of(&sums);
    activation_form form = ACTIVATION_PLAIN;
    if (pass->bias.data) {
        const image bias =
            image_slice(image_slice(pass->bias, GROUP, place->along[GROUP]), CHANNEL, place->along[CHANNEL]);
        tile.in[1] = (plane){dnnb_read_image(kernels, bias, buffer).data, 0};
        form = ACTIVATION_OF_SUM;
    }
    if (pass->z.data) {
        if (form == ACTIVATION_OF_SUM)
            kernels->activate(&tile, NO_ACTIVATION, form);
        dnnb_store_image(kernels, image_crop(pass->z, place), sums, 0);
        form = ACTIVATION_PLAIN;
    }
    if (form == ACTIVATION_OF_SUM || pass->activation.kind != DNNB_ACTIVATION_NONE)
        kernels->activate(&tile, pass->activation, form);
    dnnb_store_image(kernels, image_crop(*result_of(pass), place), sums, pass->beta);
}

typedef struct {
    const convolution_pass *pass;
    image sums;
} finishing;

static int64_t footprint(const void *context, const int64_t *dims)
{
    const kernel_table *kernels = ((const finishing *)context)->pass->kernels;
    return dnnb_staged_bytes(kernels, dims) + dnnb_finishing_bytes(kernels, dims);
}

static void load_and_finish(const void *context, const box *place, char *scratch)
{
    const finishing *job = context;
    const kernel_table *kernels = job->pass->kernels;
    const image from = image_crop(job->sums, place), sums = dnnb_staged_image(kernels, scratch, from.dims);
    dnnb_load_image(kernels, from, sums);
    dnnb_finish_box(job->pass, place, sums, scratch + dnnb_staged_bytes(kernels, from.dims));
}

dnnb_status dnnb_finish_image(dnnb_stream *stream, const convolution_pass *pass, image sums)
{
    const finishing job = {pass, sums};
    const int team = dnnb_stream_team(stream, (double)image_elements(sums.dims));
    const box_limits limits = {.footprint = footprint, .context = &job, .least[CHANNEL] = pass->kernels->nr};
    const box_tiling boxes = dnnb_cut_team_boxes(sums.dims, limits, team);
    stream->own_kernel = "convolution_finish";
    return dnnb_run_boxes(stream, team, &boxes, footprint(&job, boxes.each), load_and_finish, &job);
}

dnnb_status dnnb_run_empty_sums(dnnb_stream *stream, const convolution_pass *pass)
{
    const image zeros = dnnb_image_of_zeros(result_of(pass)->dims);
    return pass_edits_sums(pass) ? dnnb_finish_image(stream, pass, zeros)
                                 : dnnb_copy_image(stream, zeros, *result_of(pass), pass->beta);
}
