/* The general method for the data pass. For a slab of dx, one product gives what each pixel of dy adds at each of its
   taps. Folding then adds those columns into place:

       columns[pixel, tap, channel] = dy * w        dx[pixel * stride + tap * dilation - padding] += columns[pixel, tap]

   The product has a column for every tap, so it fills its vectors even for an image's three channels. Small groups
   are one batch of products, and are folded as the channels of a single group. */
#include <string.h>

#include "primitives/convolution/pass.h"

#define OUTPUT_MAJOR ((axis_order){{GROUP, SAMPLE, DEPTH, HEIGHT, WIDTH, CHANNEL}})

typedef struct {
    const convolution_pass *pass; /* with the groups of its result as channels */
    image w;
    const axis_list *terms; /* the order of the product's columns */
    /* Undilated taps of one row are neighbours in the columns and in dx, so they are added as one run. */
    int64_t run_taps;

    box slab, sources; /* of dx, and of dy */
    image columns;     /* with a pixel for each of the sources, and as its channels all the taps of all of dx's */
} fold_run;

static int64_t column_count(const convolution_pass *pass)
{
    return tap_count(pass) * pass->x.dims[CHANNEL];
}

static int64_t slab_footprint(const void *context, const int64_t *inputs)
{
    const convolution_pass *pass = context;
    int64_t dims[IMAGE_AXES] = {inputs[SAMPLE], 1, column_count(pass)};
    for (int i = 0; i < SPACE_AXES; i++)
        dims[SPACE + i] = most_outputs_over(pass->slide[i], pass->y.dims[SPACE + i], inputs[SPACE + i]);
    return dnnb_staged_bytes(pass->kernels, dims);
}

/* Pixels of dy that reach into two slabs are multiplied twice, and those that reach into two boxes added twice. */
enum { SPANS_IN_A_SLAB = 4 };

static box_limits slab_limits(const dnnb_stream *stream, const convolution_pass *pass)
{
    const int64_t w_bytes = image_elements(pass->w.dims) * pass->kernels->bytes;
    box_limits limits = {.footprint = slab_footprint, .context = pass, .bytes = max(dnnb_slab_bytes(stream), w_bytes)};
    limits.least[CHANNEL] = pass->x.dims[CHANNEL];
    for (int i = 0; i < SPACE_AXES; i++)
        limits.least[SPACE + i] = SPANS_IN_A_SLAB * (sliding_span(pass->slide[i]) - 1);
    return limits;
}

/* The least slab grows as the square of the taps. */
bool dnnb_fold_fits(const dnnb_stream *stream, const convolution_pass *pass)
{
    enum { MAX_EXCESS = 4 };
    const box_limits limits = slab_limits(stream, pass);
    double bytes = (double)(column_count(pass) * pass->kernels->bytes);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        bytes *= (double)most_outputs_over(pass->slide[axis - SPACE], pass->y.dims[axis],
                                           clamp(limits.least[axis], 1, pass->x.dims[axis]));
    return bytes <= MAX_EXCESS * (double)limits.bytes;
}

int64_t dnnb_groups_to_fold(const dnnb_stream *stream, const convolution_pass *pass)
{
    const int64_t groups = pass->w.dims[GROUP];
    const double columns = (double)image_pixels(pass->y.dims) * (double)column_count(pass);
    const double bytes =
        (columns + (double)image_elements(pass->w.dims) / (double)groups) * (double)pass->kernels->bytes;
    return even_piece(groups, (int64_t)fmax((double)dnnb_slab_bytes(stream) / bytes, 1), 1);
}

static image groups_as_channels(image of)
{
    if (of.dims[CHANNEL] == 1)
        of.strides[CHANNEL] = of.strides[GROUP];
    of.dims[CHANNEL] *= of.dims[GROUP];
    of.dims[GROUP] = 1;
    return of;
}

static dnnb_status multiply(dnnb_stream *stream, fold_run *run, void *buffer)
{
    const convolution_pass *pass = run->pass;
    run->sources = run->slab;
    run->sources.along[GROUP] = (range){0, pass->y.dims[GROUP]};
    run->sources.along[CHANNEL] = (range){0, pass->y.dims[CHANNEL]};
    for (int i = 0; i < SPACE_AXES; i++)
        run->sources.along[SPACE + i] =
            outputs_over(pass->slide[i], pass->y.dims[SPACE + i], run->slab.along[SPACE + i]);
    const image dy = image_crop(pass->y, &run->sources);
    int64_t dims[IMAGE_AXES];
    memcpy(dims, dy.dims, sizeof dims);
    dims[GROUP] = 1;
    dims[CHANNEL] = column_count(pass);
    run->columns = dnnb_staged_image(pass->kernels, buffer, dims);
    memcpy(dims, run->w.dims, sizeof dims);
    dims[SAMPLE] = 1;
    const image of_a_pixel = dnnb_packed_image(buffer, pass->kernels->type, dims, CHANNELS_LAST, 0);

    product problem;
    dnnb_view_images(&problem.a, &dy, ALL_PIXELS, &dy, ALONG(CHANNEL));
    dnnb_view_images(&problem.b, &run->w, ALONG(SAMPLE), &run->w, run->terms);
    dnnb_view_images(&problem.c, &run->columns, ALL_PIXELS, &of_a_pixel, run->terms);
    nest_init_single(&problem.a.batch, dims[GROUP], dy.strides[GROUP]);
    nest_init_single(&problem.b.batch, dims[GROUP], run->w.strides[GROUP]);
    nest_init_single(&problem.c.batch, dims[GROUP], of_a_pixel.strides[GROUP]);
    product_blend(&problem, 1, 0);
    return dnnb_run_own_product(stream, &problem, pass->math);
}

/* A box's sums have a margin on each side of a row, for the ends of runs that reach into it. */
static image sums_with_margins(const fold_run *run, void *buffer, const int64_t *dims)
{
    int64_t wider[IMAGE_AXES];
    memcpy(wider, dims, sizeof wider);
    wider[WIDTH] += 2 * (run->run_taps - 1);
    return dnnb_packed_image(buffer, run->pass->kernels->type, wider, PIXEL_MAJOR, 0);
}

static int64_t sums_bytes(const fold_run *run, const int64_t *dims)
{
    return buffer_bytes(run->pass->kernels, image_elements(sums_with_margins(run, NULL, dims).dims));
}

static int64_t box_footprint_of(const void *context, const int64_t *dims)
{
    const fold_run *run = context;
    return sums_bytes(run, dims) + dnnb_finishing_bytes(run->pass->kernels, dims);
}

/* Those of the slab's sources along an axis whose tap falls within some positions of dx. They count from the first. */
static range sources_at_tap(const fold_run *run, int axis, int64_t tap, range within)
{
    const sliding slide = run->pass->slide[axis - SPACE];
    const range sources = run->sources.along[axis];
    return steps_within(tap_position(slide, sources.begin, tap), slide.stride, length(sources), within);
}

static int64_t position_of(const fold_run *run, int axis, int64_t source, int64_t tap)
{
    return tap_position(run->pass->slide[axis - SPACE], run->sources.along[axis].begin + source, tap);
}

/* Adds one row of taps, of one row of the columns, to a row of sums that covers these positions. */
/* NOLINTNEXTLINE(readability-non-const-parameter): sums is written through a struct */
static void fold_row(const fold_run *run, const char *columns, char *sums, range covered)
{
    const kernel_table *kernels = run->pass->kernels;
    const sliding slide = run->pass->slide[WIDTH - SPACE];
    const int64_t channels = run->pass->x.dims[CHANNEL], pitch = run->columns.strides[WIDTH];
    /* A load that overlaps a recent store stalls, so neighbours whose runs overlap are added in separate rounds. */
    const int64_t rounds =
        ceil_div(ceil_div(align_up(run->run_taps * channels, kernels->lanes), channels), slide.stride);
    for (int64_t tap = 0; tap < slide.taps; tap += run->run_taps) {
        const range sources = sources_at_tap(run, WIDTH, tap, (range){covered.begin, covered.end - run->run_taps + 1});
        for (int64_t first = sources.begin; first < min(sources.begin + rounds, sources.end); first++) {
            const int64_t count = ceil_div(sources.end - first, rounds);
            const strided_block to = {.data = sums + (position_of(run, WIDTH, first, tap) - covered.begin) * channels *
                                                         kernels->bytes,
                                      .type = kernels->type,
                                      .rows = count,
                                      .columns = run->run_taps * channels,
                                      .row_stride = count > 1 ? rounds * slide.stride * channels : 0,
                                      .column_stride = 1};
            kernels->store(
                &to, (plane){advance(columns, first * pitch + tap * channels, kernels->type), rounds * pitch}, 1, 1);
        }
    }
}

/* The same for one plane of taps, of one plane of the columns. */
static void fold_plane(const fold_run *run, const box *place, pixel_grid columns, pixel_grid sums)
{
    const dnnb_dtype type = run->pass->kernels->type;
    const int64_t *taps = run->pass->w.dims, margin = run->run_taps - 1, channels = run->pass->x.dims[CHANNEL];
    const range covered = {place->along[WIDTH].begin - margin, place->along[WIDTH].end + margin};
    for (int64_t tap = 0; tap < taps[HEIGHT]; tap++) {
        const range sources = sources_at_tap(run, HEIGHT, tap, place->along[HEIGHT]);
        for (int64_t source = sources.begin; source < sources.end; source++) {
            const int64_t row = position_of(run, HEIGHT, source, tap) - place->along[HEIGHT].begin;
            fold_row(run, advance(columns.data, source * columns.row_stride + tap * taps[WIDTH] * channels, type),
                     advance(sums.data, row * sums.row_stride, type), covered);
        }
    }
}

static void fold_box(const void *context, const box *in_slab, char *scratch)
{
    const fold_run *run = context;
    const int64_t *taps = run->pass->w.dims;
    const box place = box_within(in_slab, &run->slab);
    int64_t dims[IMAGE_AXES];
    box_dims(&place, dims);
    const image sums = sums_with_margins(run, scratch, dims);
    memset(scratch, 0, (size_t)sums_bytes(run, dims));
    for (int64_t sample = 0; sample < dims[SAMPLE]; sample++)
        for (int64_t tap = 0; tap < taps[DEPTH]; tap++) {
            const range sources = sources_at_tap(run, DEPTH, tap, place.along[DEPTH]);
            for (int64_t source = sources.begin; source < sources.end; source++) {
                pixel_grid columns = image_grid(&run->columns, in_slab->along[SAMPLE].begin + sample, source);
                columns.data = advance(columns.data, tap * taps[HEIGHT] * taps[WIDTH] * dims[CHANNEL], sums.type);
                const int64_t depth = position_of(run, DEPTH, source, tap) - place.along[DEPTH].begin;
                fold_plane(run, &place, columns, image_grid(&sums, sample, depth));
            }
        }
    const range without_margins = {run->run_taps - 1, run->run_taps - 1 + dims[WIDTH]};
    dnnb_finish_box(run->pass, &place, image_slice(sums, WIDTH, without_margins), scratch + sums_bytes(run, dims));
}

static dnnb_status fold_slab(dnnb_stream *stream, const fold_run *run)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&run->slab, dims);
    const int team = dnnb_stream_team(stream, (double)(image_elements(run->columns.dims) + image_elements(dims)) / 2);
    const box_limits limits = {.footprint = box_footprint_of,
                               .context = run,
                               .least = {[CHANNEL] = dims[CHANNEL], [WIDTH] = SPANS_IN_A_SLAB * run->run_taps}};
    const box_tiling boxes = dnnb_cut_team_boxes(dims, limits, team);
    return dnnb_run_boxes(stream, team, &boxes, box_footprint_of(run, boxes.each), fold_box, run);
}

/* The columns have the taps outside the channels, and weights usually have them inside. The smaller of the two is
   reordered: the weights by a copy, or the columns as the product writes them. */
static dnnb_status place_weights(dnnb_stream *stream, fold_run *run, void *buffer)
{
    static const axis_list taps_outside = {4, {DEPTH, HEIGHT, WIDTH, CHANNEL}},
                           taps_inside = {4, {CHANNEL, DEPTH, HEIGHT, WIDTH}};
    const convolution_pass *pass = run->pass;
    if (image_pixels(pass->y.dims) <= pass->w.dims[SAMPLE]) {
        run->w = pass->w;
        run->terms = dnnb_is_channels_last(&pass->w) ? &taps_outside : &taps_inside;
        return DNNB_OK;
    }
    /* Rows of a few channels would be gathered one element at a time. Two transpositions take less. */
    const bool has_few_channels = 2 * pass->w.dims[CHANNEL] <= pass->kernels->lanes;
    run->w =
        dnnb_packed_image(buffer, pass->kernels->type, pass->w.dims, has_few_channels ? TERM_MAJOR : OUTPUT_MAJOR, 0);
    run->terms = &taps_outside;
    return dnnb_copy_image(stream, pass->w, run->w, 0);
}

dnnb_status dnnb_convolve_fold(dnnb_stream *stream, const convolution_pass *given)
{
    convolution_pass joined = *given;
    joined.x = groups_as_channels(given->x);
    joined.z = groups_as_channels(given->z);
    joined.bias = groups_as_channels(given->bias);
    const convolution_pass *pass = &joined;
    const sliding along_rows = pass->slide[WIDTH - SPACE];
    const box_tiling slabs = dnnb_cut_boxes(pass->x.dims, slab_limits(stream, pass));
    const int64_t slab_bytes = slab_footprint(pass, slabs.each);
    void *buffer = NULL;
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, slab_bytes + image_elements(pass->w.dims) * pass->kernels->bytes,
                       &buffer));
    fold_run run = {.pass = pass, .run_taps = along_rows.dilation == 1 ? along_rows.taps : 1};
    TRY(place_weights(stream, &run, (char *)buffer + slab_bytes));
    for (int64_t number = 0; number < dnnb_box_count(&slabs); number++) {
        run.slab = dnnb_box_at(&slabs, number);
        TRY(multiply(stream, &run, buffer));
        TRY(fold_slab(stream, &run));
    }
    stream->own_kernel = "convolution_fold";
    return DNNB_OK;
}
