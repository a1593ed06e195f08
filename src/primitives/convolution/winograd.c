/* Winograd's F(4 x 4, 3 x 3), which takes a quarter of the direct sums' multiplications. kernels/loops/winograd.h has
   the transforms. Between them lies a batch of 36 products, one for each point:

       forward    Y[tile, out] = X[tile, in] * W[in, out]
       weights    dW[in, out] += X'[in, tile] * dY[tile, out]

   The tiles are taken a slab at a time, and the output channels a chunk at a time, so that the points stay in cache. */
#include <string.h>

#include "primitives/convolution/pass.h"
#include "primitives/product/indices.h"

enum {
    /* With fewer channels the transforms outweigh the products. */
    MIN_CHANNELS = 16,
    /* A chunk is at least so wide if each must transform x again. */
    MIN_REPEATED_CHUNK = 256,
    /* The points of a slab, and those of a chunk of weights, each take this many slabs' bytes, and so live in L3. */
    SLABS_OF_POINTS = 2
};

/* Cycles to transform one point of one channel, and to take it through the caches. Measured on Zen 5. */
static const double POINT_CYCLES = 0.5;
/* The method is chosen only if it seems to save this much. */
static const double MAX_SHARE_OF_DIRECT = 0.85;
/* Below this sum of squares, no transform, product or sum of them can overflow f32. */
static const double MAX_SUM_OF_SQUARES = 0x1p80;

static void count_tiles(const convolution_pass *pass, int64_t *tiles)
{
    memcpy(tiles, pass->y.dims, sizeof pass->y.dims);
    tiles[CHANNEL] = 1;
    tiles[HEIGHT] = ceil_div(tiles[HEIGHT], WINOGRAD_OUTPUTS);
    tiles[WIDTH] = ceil_div(tiles[WIDTH], WINOGRAD_OUTPUTS);
}

static bool has_winograd_window(const convolution_pass *pass)
{
    for (int i = 1; i < SPACE_AXES; i++)
        if (pass->slide[i].taps != WINOGRAD_TAPS || pass->slide[i].stride != 1 || pass->slide[i].dilation != 1)
            return false;
    return pass->slide[0].taps == 1 && pass->slide[0].stride == 1 && pass->slide[0].padding == 0;
}

bool dnnb_winograd_pays(const convolution_pass *pass)
{
    const int64_t in = pass->w.dims[CHANNEL], out = pass->w.dims[SAMPLE];
    if (pass->must_be_direct || pass->kind == PASS_DATA || pass->kernels->type != DNNB_F32 ||
        !has_winograd_window(pass) || min(in, out) < MIN_CHANNELS)
        return false;
    int64_t dims[IMAGE_AXES];
    count_tiles(pass, dims);
    const microkernel *exact = dnnb_microkernel(OPERANDS_F32), *narrow = dnnb_microkernel(OPERANDS_BF16);
    const double tiles = (double)image_pixels(dims), filters = (double)in * (double)out;
    const double cycles =
        WINOGRAD_POINTS * (tiles * filters / exact->peak_rate + (tiles * (double)(in + out) + filters) * POINT_CYCLES);
    const double direct_rate = pass->math == DNNB_MATH_BF16 && narrow ? narrow->peak_rate : exact->peak_rate;
    return cycles < MAX_SHARE_OF_DIRECT * multiply_adds(pass) / (double)pass->w.dims[GROUP] / direct_rate;
}

static dnnb_status sum_squares(dnnb_stream *stream, const image *of, float *sum)
{
    dnnb_desc terms, scalar;
    TRY(dnnb_describe_image(of, &terms));
    TRY(dnnb_desc_init(&scalar, DNNB_F32, 0, NULL, NULL));
    index_map map = {0};
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        index_append(&map, of->dims[axis], axis_bit(axis), axis_bit(axis), 0);
    const dnnb_input values = dnnb_in(&terms, of->data);
    return dnnb_contract(stream, &map, values, values, dnnb_out(&scalar, sum), 1, 0);
}

/* A transform would spread one NaN or infinity over its whole tile, and turn infinities into NaN. */
dnnb_status dnnb_winograd_is_safe(dnnb_stream *stream, const convolution_pass *pass, bool *is_safe)
{
    float of_x = 0, of_other = 0;
    TRY(sum_squares(stream, pass->kind == PASS_FORWARD ? &pass->w : &pass->y, &of_other));
    TRY(sum_squares(stream, &pass->x, &of_x));
    *is_safe = of_x < MAX_SUM_OF_SQUARES && of_other < MAX_SUM_OF_SQUARES;
    return DNNB_OK;
}

/* 36 matrices, each with a row for each tile. The weights count as tiles too, one for each input channel. */
typedef struct {
    void *data;
    int64_t rows, channels;
    int64_t tile_stride, point_stride;
} points;

/* Each point's matrix lies by itself, an odd number of cache lines from the next. */
static points points_for(const kernel_table *kernels, int64_t rows, int64_t channels)
{
    const int64_t tile_stride = align_up(channels, kernels->lanes);
    return (points){.rows = rows,
                    .channels = channels,
                    .tile_stride = tile_stride,
                    .point_stride = staggered_stride(kernels, rows * tile_stride)};
}

static int64_t points_bytes(const kernel_table *kernels, int64_t rows, int64_t channels)
{
    return WINOGRAD_POINTS * points_for(kernels, rows, channels).point_stride * kernels->bytes;
}

/* One step, between some tiles of an image and their points. */
typedef struct {
    const convolution_pass *pass;
    winograd_step step;
    box tiles;
    void *data;
} transform;

static bool is_of_weights(winograd_step step)
{
    return step == WINOGRAD_FROM_W || step == WINOGRAD_TO_DW;
}

static points points_of(const transform *job)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&job->tiles, dims);
    points of = points_for(job->pass->kernels, image_pixels(dims), dims[CHANNEL]);
    of.data = job->data;
    return of;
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
static void transform_rows(const transform *job, const box *part, const image *pixels)
{
    const points all = points_of(job);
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
                job->pass->kernels->winograd(&row, job->step);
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

static void transform_box(const void *context, const box *part, char *scratch)
{
    const sliding one_to_one[SPACE_AXES] = {SINGLE_TAP, SINGLE_TAP, SINGLE_TAP};
    const transform *job = context;
    const convolution_pass *pass = job->pass;
    const kernel_table *kernels = pass->kernels;
    int64_t tiles[IMAGE_AXES], dims[IMAGE_AXES];
    box_dims(part, tiles);
    pixel_dims(job->step, tiles, dims);
    const image staged = dnnb_staged_image(kernels, scratch, dims), w = image_swap(pass->w, SAMPLE, CHANNEL);
    const box place = pixels_of(job->step, box_within(part, &job->tiles)), all = whole_box(dims);

    if (job->step == WINOGRAD_FROM_X)
        dnnb_stage_padded(kernels, pass->x, pass->slide, &place, staged, &all);
    else if (job->step == WINOGRAD_FROM_DY)
        dnnb_stage_padded(kernels, pass->y, one_to_one, &place, staged, &all);
    else if (job->step == WINOGRAD_FROM_W)
        dnnb_load_image(kernels, image_crop(w, &place), staged);
    transform_rows(job, part, &staged);
    if (job->step == WINOGRAD_TO_Y)
        finish_outputs(pass, place, staged, scratch + dnnb_staged_bytes(kernels, dims));
    else if (job->step == WINOGRAD_TO_DW)
        dnnb_store_image(kernels, image_crop(w, &place), staged, pass->beta);
}

static dnnb_status run_transform(dnnb_stream *stream, const transform *job)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&job->tiles, dims);
    const int team = dnnb_stream_team(stream, WINOGRAD_POINTS * POINT_CYCLES * (double)image_elements(dims));
    box_limits limits = {.footprint = box_footprint_of, .context = job};
    limits.cuts_channels_first = !is_of_weights(job->step) && !dnnb_is_channels_last(&job->pass->x);
    limits.least[CHANNEL] = job->pass->kernels->nr;
    const box_tiling boxes = dnnb_cut_team_boxes(dims, limits, team);
    return dnnb_run_boxes(stream, team, &boxes, box_footprint_of(job, boxes.each), transform_box, job);
}

static void view_points(view *out, const transform *of, bool is_transposed)
{
    const points all = points_of(of);
    out->data = all.data;
    out->type = of->pass->kernels->type;
    nest_init_single(&out->batch, WINOGRAD_POINTS, all.point_stride);
    nest_init_single(is_transposed ? &out->columns : &out->rows, all.rows, all.tile_stride);
    nest_init_single(is_transposed ? &out->rows : &out->columns, all.channels, 1);
}

typedef struct {
    box_tiling slabs;
    transform x, w, y;
} winograd_run;

/* The transforms would magnify a rounding to bf16, so the products have none. */
static dnnb_status multiply(dnnb_stream *stream, const winograd_run *run, bool adds)
{
    const bool is_forward = run->x.pass->kind == PASS_FORWARD;
    product problem;
    view_points(&problem.a, &run->x, !is_forward);
    view_points(&problem.b, is_forward ? &run->w : &run->y, false);
    view_points(&problem.c, is_forward ? &run->y : &run->w, false);
    product_blend(&problem, 1, adds);
    return dnnb_run_own_product(stream, &problem, DNNB_MATH_DEFAULT);
}

static dnnb_status run_chunk(dnnb_stream *stream, winograd_run *run, range channels)
{
    const convolution_pass *pass = run->x.pass;
    const bool is_forward = pass->kind == PASS_FORWARD;
    const int64_t slabs = dnnb_box_count(&run->slabs);
    run->w.tiles.along[CHANNEL] = channels;
    if (is_forward)
        TRY(run_transform(stream, &run->w));
    for (int64_t number = 0; number < slabs; number++) {
        run->x.tiles = run->y.tiles = dnnb_box_at(&run->slabs, number);
        run->x.tiles.along[CHANNEL] = (range){0, pass->x.dims[CHANNEL]};
        run->y.tiles.along[CHANNEL] = channels;
        if (slabs > 1 || channels.begin == 0)
            TRY(run_transform(stream, &run->x));
        if (!is_forward)
            TRY(run_transform(stream, &run->y));
        TRY(multiply(stream, run, !is_forward && number > 0));
        if (is_forward)
            TRY(run_transform(stream, &run->y));
    }
    return is_forward ? DNNB_OK : run_transform(stream, &run->w);
}

static int64_t tile_count(const void *context, const int64_t *tiles)
{
    (void)context;
    return image_pixels(tiles);
}

dnnb_status dnnb_convolve_winograd(dnnb_stream *stream, const convolution_pass *pass)
{
    const kernel_table *kernels = pass->kernels;
    const int64_t in = pass->x.dims[CHANNEL], out = pass->y.dims[CHANNEL];
    const int64_t room = SLABS_OF_POINTS * dnnb_slab_bytes(stream) / (WINOGRAD_POINTS * kernels->bytes);
    const bool is_forward = pass->kind == PASS_FORWARD;
    winograd_run run = {.x = {.pass = pass, .step = WINOGRAD_FROM_X},
                        .w = {.pass = pass,
                              .step = is_forward ? WINOGRAD_FROM_W : WINOGRAD_TO_DW,
                              .tiles = whole_box((int64_t[]){in, 1, out, 1, 1, 1})},
                        .y = {.pass = pass, .step = is_forward ? WINOGRAD_TO_Y : WINOGRAD_FROM_DY}};

    /* Each slab reads all of a chunk's weights, so it has at least as many points. */
    int64_t tiles[IMAGE_AXES];
    count_tiles(pass, tiles);
    const int64_t most_tiles = max(room / (in + out), min(min(in, out), MIN_REPEATED_CHUNK));
    run.slabs = dnnb_cut_boxes(tiles, (box_limits){.footprint = tile_count, .bytes = most_tiles});
    const int64_t least_chunk = dnnb_box_count(&run.slabs) > 1 ? MIN_REPEATED_CHUNK : kernels->nr;
    const int64_t chunk = even_piece(out, max(room / in, least_chunk), kernels->nr);

    const int64_t rows = image_pixels(run.slabs.each);
    const int64_t x_bytes = points_bytes(kernels, rows, in), w_bytes = points_bytes(kernels, in, chunk);
    TRY(dnnb_workspace(stream, WORKSPACE_METHOD, x_bytes + w_bytes + points_bytes(kernels, rows, chunk), &run.x.data));
    run.w.data = (char *)run.x.data + x_bytes;
    run.y.data = (char *)run.w.data + w_bytes;
    for (int64_t number = 0; number * chunk < out; number++)
        TRY(run_chunk(stream, &run, piece(out, chunk, number)));
    stream->own_kernel = "convolution_winograd";
    return DNNB_OK;
}
