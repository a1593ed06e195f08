/* Between pixels of any type and layout and Winograd's points, a box of tiles at a time. */
#include <string.h>

#include "kernels/pixels.h"
#include "primitives/convolution/winograd.h"

/* A box leaves the rest of L2 to the points. */
enum { BOXES_IN_L2 = 8 };

/* A transform of one subwindow. The steps of y have only one. */
typedef struct {
    const convolution_pass *pass;
    winograd_step step;
    box tiles;
    points points;
    image w;                   /* its taps, which may be fewer than 3 x 3, with the input channels as samples */
    sliding slide[SPACE_AXES]; /* in x */
} subwindow;

static subwindow subwindow_at(const transform *job, int64_t number)
{
    const convolution_pass *pass = job->pass;
    subwindow at = {pass, job->step, job->tiles, points_of(job), image_swap(pass->w, SAMPLE, CHANNEL), {{0}}};
    const int64_t channel_stride = is_of_weights(job->step) ? at.points.tile_stride : 1;
    at.points.data = advance(at.points.data, number * pass->w.dims[CHANNEL] * channel_stride, DNNB_F32);
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        const int64_t count = subwindows_along(pass, axis), taps = axis == DEPTH ? 1 : WINOGRAD_TAPS;
        const range of_window = piece(pass->w.dims[axis], taps, number % count);
        const sliding whole = pass->slide[axis - SPACE];
        at.w = image_slice(at.w, axis, of_window);
        at.slide[axis - SPACE] =
            (sliding){.taps = taps, .stride = 1, .dilation = 1, .padding = -tap_position(whole, 0, of_window.begin)};
        number /= count;
    }
    return at;
}

/* The dims of the pixels of so many tiles. */
static void pixel_dims(winograd_step step, const int64_t *tiles, int64_t *dims)
{
    const int64_t halo = step == WINOGRAD_FROM_X ? WINOGRAD_TAPS - 1 : 0;
    memcpy(dims, tiles, IMAGE_AXES * sizeof *dims);
    for (int axis = HEIGHT; axis <= WIDTH; axis++)
        dims[axis] = is_of_weights(step) ? WINOGRAD_TAPS : tiles[axis] * WINOGRAD_OUTPUTS + halo;
}

static int64_t box_footprint_of(const void *context, const int64_t *tiles)
{
    const transform *job = context;
    int64_t dims[IMAGE_AXES];
    pixel_dims(job->step, tiles, dims);
    return dnnb_staged_bytes(job->pass->kernels, dims) + dnnb_finishing_bytes(job->pass->kernels, dims);
}

/* part counts from the job's first tile. */
static void transform_rows(const subwindow *job, const box *part, const image *pixels)
{
    const points all = job->points;
    const range *tiles = job->tiles.along, *some = part->along;
    winograd_row row = {.tiles = length(some[WIDTH]),
                        .channels = length(some[CHANNEL]),
                        .tile_stride = all.tile_stride,
                        .point_stride = all.point_stride};
    for (int64_t sample = some[SAMPLE].begin; sample < some[SAMPLE].end; sample++)
        for (int64_t depth = some[DEPTH].begin; depth < some[DEPTH].end; depth++)
            for (int64_t height = some[HEIGHT].begin; height < some[HEIGHT].end; height++) {
                const int64_t layer = sample * length(tiles[DEPTH]) + depth;
                const int64_t first =
                    (layer * length(tiles[HEIGHT]) + height) * length(tiles[WIDTH]) + some[WIDTH].begin;
                row.points = advance(all.data, first * all.tile_stride + some[CHANNEL].begin, pixels->type);
                row.pixels = image_row(pixels, sample - some[SAMPLE].begin, depth - some[DEPTH].begin,
                                       (height - some[HEIGHT].begin) * WINOGRAD_OUTPUTS);
                job->pass->kernels->pixels->winograd(&row, job->step);
            }
}

/* The last tiles may reach past the image. */
static box pixels_of(winograd_step step, box tiles)
{
    for (int axis = HEIGHT; axis <= WIDTH; axis++) {
        const range along = tiles.along[axis];
        tiles.along[axis] = is_of_weights(step) ? (range){0, WINOGRAD_TAPS}
                                                : (range){along.begin * WINOGRAD_OUTPUTS, along.end * WINOGRAD_OUTPUTS};
    }
    return tiles;
}

static void finish_outputs(const convolution_pass *pass, box place, image sums, void *buffer)
{
    for (int axis = HEIGHT; axis <= WIDTH; axis++) {
        place.along[axis].end = min(place.along[axis].end, pass->y.dims[axis]);
        sums.dims[axis] = length(place.along[axis]);
    }
    dnnb_finish_box(pass, &place, sums, buffer);
}

/* A data pass has its taps reversed. They are staged in the order of memory, which takes no gathering, and the result
   is a view that reverses them again. */
static image load_taps(const subwindow *job, const box *place, image staged)
{
    sliding slide[SPACE_AXES] = {SINGLE_TAP, SINGLE_TAP, SINGLE_TAP};
    image w = job->w, in_order = staged;
    for (int axis = HEIGHT; axis <= WIDTH; axis++) {
        if (w.strides[axis] >= 0)
            continue;
        w = image_flip(w, axis);
        in_order = image_flip(in_order, axis);
        slide[axis - SPACE].padding = WINOGRAD_TAPS - w.dims[axis];
    }
    const box all = whole_box(staged.dims);
    dnnb_stage_padded(job->pass->kernels, w, slide, place, staged, &all);
    return in_order;
}

static void store_taps(const subwindow *job, box place, image sums)
{
    for (int axis = HEIGHT; axis <= WIDTH; axis++)
        place.along[axis].end = sums.dims[axis] = job->w.dims[axis];
    dnnb_store_image(job->pass->kernels, image_crop(job->w, &place), sums, job->pass->beta);
}

static void transform_box(const subwindow *job, const box *part, char *scratch)
{
    const sliding one_to_one[SPACE_AXES] = {SINGLE_TAP, SINGLE_TAP, SINGLE_TAP};
    const convolution_pass *pass = job->pass;
    const kernel_table *kernels = pass->kernels;
    int64_t tiles[IMAGE_AXES], dims[IMAGE_AXES];
    box_dims(part, tiles);
    pixel_dims(job->step, tiles, dims);
    image staged = dnnb_staged_image(kernels, scratch, dims);
    const box place = pixels_of(job->step, box_within(part, &job->tiles)), all = whole_box(dims);

    if (job->step == WINOGRAD_FROM_X)
        dnnb_stage_padded(kernels, pass->x, job->slide, &place, staged, &all);
    else if (job->step == WINOGRAD_FROM_DY)
        dnnb_stage_padded(kernels, pass->y, one_to_one, &place, staged, &all);
    else if (job->step == WINOGRAD_FROM_W)
        staged = load_taps(job, &place, staged);
    transform_rows(job, part, &staged);
    if (job->step == WINOGRAD_TO_Y)
        finish_outputs(pass, place, staged, scratch + dnnb_staged_bytes(kernels, dims));
    else if (job->step == WINOGRAD_TO_DW)
        store_taps(job, place, staged);
}

/* The least box is one tile of a panel's channels. */
int64_t dnnb_transform_bytes(const kernel_table *kernels)
{
    const int64_t least[IMAGE_AXES] = {1, 1, kernels->nr, 1, WINOGRAD_SIDE, WINOGRAD_SIDE};
    return max(align_up(dnnb_cpu()->l2_bytes / BOXES_IN_L2, CACHE_LINE),
               dnnb_staged_bytes(kernels, least) + dnnb_finishing_bytes(kernels, least));
}

void dnnb_run_transform(const transform *job, char *scratch)
{
    const kernel_table *kernels = job->pass->kernels;
    int64_t dims[IMAGE_AXES];
    box_dims(&job->tiles, dims);
    box_limits limits = {.footprint = box_footprint_of, .context = job, .bytes = dnnb_transform_bytes(kernels)};
    limits.cuts_channels_first = !is_of_weights(job->step) && !dnnb_is_channels_last(&job->pass->x);
    limits.least[CHANNEL] = kernels->nr;
    const box_tiling boxes = dnnb_cut_boxes(dims, limits);
    const bool is_of_y = job->step == WINOGRAD_FROM_DY || job->step == WINOGRAD_TO_Y;
    for (int64_t i = 0; i < (is_of_y ? 1 : subwindow_count(job->pass)); i++) {
        const subwindow each = subwindow_at(job, i);
        for (int64_t number = 0; number < dnnb_box_count(&boxes); number++) {
            const box part = dnnb_box_at(&boxes, number);
            transform_box(&each, &part, scratch);
        }
    }
}
