/* Takes the sums of a method that keeps them in a buffer through the epilogue, and blends them into the result. */
#include "primitives/convolution/pass.h"
#include "product/epilogue.h"

int64_t dnnb_finishing_bytes(const kernel_table *kernels, const int64_t *dims)
{
    return buffer_bytes(kernels, image_channels(dims));
}

/* From the first pixel of sums to its last, with those between its rows. */
static int64_t pixels_spanned(const image *sums)
{
    int64_t last = 0;
    for (int i = 0; i < ALL_PIXELS->count; i++)
        last += (sums->dims[ALL_PIXELS->at[i]] - 1) * sums->strides[ALL_PIXELS->at[i]];
    return last / sums->strides[WIDTH] + 1;
}

typedef struct {
    const convolution_pass *pass;
    const box *place;
    const image *sums;
} box_of_z;

static void store_z(const void *context)
{
    const box_of_z *of = context;
    dnnb_store_image(of->pass->kernels, image_crop(of->pass->z, of->place), *of->sums, 0);
}

void dnnb_finish_box(const convolution_pass *pass, const box *place, image sums, void *buffer)
{
    const kernel_table *kernels = pass->kernels;
    block_epilogue steps = {.kernels = kernels,
                            .activation = pass->activation,
                            .store_z = pass->z.data ? store_z : NULL,
                            .context = &(box_of_z){pass, place, &sums}};
    if (pass->bias.data) {
        const image bias =
            image_slice(image_slice(pass->bias, GROUP, place->along[GROUP]), CHANNEL, place->along[CHANNEL]);
        steps.bias = dnnb_read_image(kernels, bias, buffer).data;
    }
    dnnb_run_epilogue(&steps, (plane){sums.data, sums.strides[WIDTH]}, pixels_spanned(&sums),
                      image_channels(sums.dims));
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
    /* A copy would scale a narrow result's old values in f32. */
    if (pass_edits_sums(pass) || pass->kernels->type == DNNB_F64)
        return dnnb_finish_image(stream, pass, zeros);
    return dnnb_copy_image(stream, zeros, *result_of(pass), pass->beta);
}
