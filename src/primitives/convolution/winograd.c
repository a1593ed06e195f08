/* Runs a pass by Winograd's method. The points are 2.25 times as large as the pixels, and passing them from one core to
   another costs as much as the products do where the cores share no cache. So each thread takes its own part of the
   tiles and of the output channels through every step:

       for each chunk of its channels        W or dW, which stays in L2 or L3
           for each slab of its tiles        X and Y, which stay in L2
               transform, multiply, transform

   The price is that threads with the same tiles each transform x, and those with the same channels each transform w. */
#include "primitives/convolution/winograd.h"

#include "product/indices.h"

enum {
    /* The points of a chunk of weights take this many times L2, or more if each chunk must transform x again. */
    L2_SIZES_IN_A_CHUNK = 3,
    MIN_REPEATED_CHUNK = 128,
    /* Each slab goes through all of a chunk's points, so it has a tile for every two input channels, up to this many.
     */
    ENOUGH_SLAB_TILES = 128,
    /* Both of those give way to this limit on a thread's points, or on a small team to its share of the second. */
    MAX_THREAD_BYTES = 8 << 20,
    MAX_SMALL_TEAM_BYTES = 56 << 20,
    MIN_SLAB_TILES = 24
};

/* Cycles for one point of one channel, measured on Zen 5: to transform it and take it through the caches, the same for
   a weight, which comes from further away, and to scale either. A slab of more channels than FAR_CHANNELS leaves L2,
   and its points of x take twice as long. */
static const double POINT_CYCLES = 0.9, WEIGHT_CYCLES = 1.8, SCALING_CYCLES = 0.35;
enum { FAR_CHANNELS = 256 };

static double part_cycles(const convolution_pass *pass, double tiles, double out)
{
    const microkernel *kernel = dnnb_winograd_microkernel(pass);
    const double in = (double)stacked_channels(pass), scaling = kernel->words == SCALED_WORDS ? SCALING_CYCLES : 0;
    const double of_x = in * (POINT_CYCLES + scaling) * (in > FAR_CHANNELS ? 2 : 1), of_y = out * POINT_CYCLES;
    const double each_tile = of_x + in * out / kernel->peak_rate + of_y;
    return WINOGRAD_POINTS * (tiles * each_tile + in * out * (WEIGHT_CYCLES + scaling));
}

double dnnb_winograd_cycles(const convolution_pass *pass)
{
    return part_cycles(pass, (double)total_tiles(pass), (double)pass->w.dims[SAMPLE]);
}

typedef struct {
    const convolution_pass *pass;
    box_tiling slabs;
    int64_t slab_parts, channel_parts; /* a task has one of each */
    int64_t part_channels, chunk;

    /* Where the weights pass has several parts of slabs, each gives a dw of its own, and these are added up. */
    image first_dw;

    /* A thread's scratch has the points of x, of w and of y, their packed forms, and what a transform takes. */
    char *scratch;
    int64_t x_bytes, w_bytes, y_bytes, packed_bytes, thread_bytes;
} winograd_run;

static bool has_several_slabs_in_a_part(const winograd_run *run)
{
    return dnnb_box_count(&run->slabs) > run->slab_parts;
}

static bool keeps_packed_w(const winograd_run *run)
{
    return run->pass->kind == PASS_FORWARD && has_several_slabs_in_a_part(run);
}

static void run_chunk(const winograd_run *run, const convolution_pass *pass, range slabs, range channels,
                      bool has_x_already,
                      char *scratch) /* NOLINT(readability-non-const-parameter): x.data is written */
{
    const bool is_forward = pass->kind == PASS_FORWARD;
    const int64_t in = pass->x.dims[CHANNEL];
    transform x = {.pass = pass, .step = WINOGRAD_FROM_X, .data = scratch};
    transform w = {.pass = pass,
                   .step = is_forward ? WINOGRAD_FROM_W : WINOGRAD_TO_DW,
                   .tiles = whole_box((int64_t[]){in, 1, 1, 1, 1, 1}),
                   .data = scratch + run->x_bytes};
    transform y = {.pass = pass,
                   .step = is_forward ? WINOGRAD_TO_Y : WINOGRAD_FROM_DY,
                   .data = scratch + run->x_bytes + run->w_bytes};
    point_products products = {.kernel = dnnb_winograd_microkernel(pass),
                               .is_forward = is_forward,
                               .room = (char *)y.data + run->y_bytes,
                               .keeps_b = keeps_packed_w(run)};
    char *boxes = products.room + run->packed_bytes;

    w.tiles.along[CHANNEL] = channels;
    if (is_forward)
        dnnb_run_transform(&w, boxes);
    for (int64_t number = slabs.begin; number < slabs.end; number++) {
        x.tiles = y.tiles = dnnb_box_at(&run->slabs, number);
        x.tiles.along[CHANNEL] = (range){0, in};
        y.tiles.along[CHANNEL] = channels;
        if (!has_x_already)
            dnnb_run_transform(&x, boxes);
        if (!is_forward)
            dnnb_run_transform(&y, boxes);
        products.a = points_of(&x);
        products.b = points_of(is_forward ? &w : &y);
        products.c = points_of(is_forward ? &y : &w);
        products.adds = !is_forward && number > slabs.begin;
        products.has_b_already = products.keeps_b && number > slabs.begin;
        dnnb_multiply_points(&products);
        if (is_forward)
            dnnb_run_transform(&y, boxes);
    }
    if (!is_forward)
        dnnb_run_transform(&w, boxes);
}

static void run_part(const void *context, int64_t task, int thread)
{
    const winograd_run *run = context;
    const int64_t slab_part = task / run->channel_parts;
    const range slabs = share(dnnb_box_count(&run->slabs), run->slab_parts, slab_part);
    const range channels = piece(run->pass->y.dims[CHANNEL], run->part_channels, task % run->channel_parts);
    convolution_pass pass = *run->pass;
    if (run->first_dw.data) {
        pass.w = run->first_dw;
        pass.w.data = advance(pass.w.data, slab_part * image_elements(pass.w.dims), DNNB_F32);
        pass.beta = 0;
    }
    for (int64_t first = channels.begin; first < channels.end; first += run->chunk)
        run_chunk(run, &pass, slabs, (range){first, min(first + run->chunk, channels.end)},
                  length(slabs) == 1 && first > channels.begin, run->scratch + thread * run->thread_bytes);
}

static int64_t tile_count(const void *context, const int64_t *tiles)
{
    (void)context;
    return image_pixels(tiles);
}

/* Tries each number of parts of the channels, and keeps the one whose longest part is shortest. */
static void cut_parts(winograd_run *run, int team)
{
    const kernel_table *kernels = run->pass->kernels;
    const int64_t in = stacked_channels(run->pass), out = run->pass->y.dims[CHANNEL];
    const int64_t room = dnnb_cpu()->l2_bytes / (WINOGRAD_POINTS * kernels->bytes);
    const int64_t most_lines =
        max(MAX_THREAD_BYTES, MAX_SMALL_TEAM_BYTES / team) / (WINOGRAD_POINTS * kernels->bytes * in);
    const int64_t wanted_tiles = min(min(in / 2, ENOUGH_SLAB_TILES), max(most_lines / 3, MIN_SLAB_TILES));
    int64_t tiles[IMAGE_AXES];
    count_tiles(run->pass, tiles);
    double shortest = INFINITY;
    for (int64_t parts = 1; parts <= min(team, ceil_div(out, kernels->nr)); parts++) {
        const int64_t channels = min(round_up(ceil_div(out, parts), kernels->nr), out);
        const int64_t best_tiles = max(room / (in + channels), wanted_tiles);
        const int64_t most_tiles = min(best_tiles, ceil_div(image_pixels(tiles), team / parts));
        const box_tiling slabs = dnnb_cut_boxes(tiles, (box_limits){.footprint = tile_count, .bytes = most_tiles});
        const int64_t count = dnnb_box_count(&slabs), slab_parts = min(team / parts, count);
        const double part_tiles = (double)image_pixels(tiles) * (double)ceil_div(count, slab_parts) / (double)count;
        const double cycles = part_cycles(run->pass, part_tiles, (double)channels);
        if (cycles >= shortest)
            continue;
        shortest = cycles;
        run->slabs = slabs;
        run->slab_parts = slab_parts;
        run->part_channels = channels;
    }
    run->channel_parts = ceil_div(out, run->part_channels);
    const bool repeats_x = has_several_slabs_in_a_part(run);
    const int64_t least_chunk = repeats_x && most_lines >= 2L * MIN_REPEATED_CHUNK ? MIN_REPEATED_CHUNK : kernels->nr;
    run->chunk = even_piece(run->part_channels, max(L2_SIZES_IN_A_CHUNK * room / in, least_chunk), kernels->nr);
}

static int64_t points_bytes(const kernel_table *kernels, int64_t rows, int64_t channels)
{
    return WINOGRAD_POINTS * points_for(kernels, NULL, rows, channels).point_stride * kernels->bytes;
}

/* The total lies after the parts. */
static dnnb_status add_parts(dnnb_stream *stream, const winograd_run *run)
{
    image parts = run->first_dw, total = run->first_dw;
    parts.dims[GROUP] = run->slab_parts;
    parts.strides[GROUP] = image_elements(total.dims);
    total.data = advance(total.data, image_elements(parts.dims), total.type);
    dnnb_desc of_parts, of_total;
    TRY(dnnb_describe_image(&parts, &of_parts));
    TRY(dnnb_describe_image(&total, &of_total));
    TRY(dnnb_run_sum(stream, dnnb_in(&of_parts, parts.data), dnnb_out(&of_total, total.data), 1, 0));
    return dnnb_copy_image(stream, total, run->pass->w, run->pass->beta);
}

dnnb_status dnnb_convolve_winograd(dnnb_stream *stream, const convolution_pass *pass)
{
    const kernel_table *kernels = pass->kernels;
    winograd_run run = {.pass = pass};
    cut_parts(&run, dnnb_stream_team(stream, dnnb_winograd_cycles(pass)));

    const int64_t in = stacked_channels(pass), tiles = image_pixels(run.slabs.each);
    const int tasks = (int)(run.slab_parts * run.channel_parts);
    run.x_bytes = points_bytes(kernels, tiles, in);
    run.w_bytes = points_bytes(kernels, in, run.chunk);
    run.y_bytes = points_bytes(kernels, tiles, run.chunk);
    const microkernel *kernel = dnnb_winograd_microkernel(pass);
    const block_shape largest =
        pass->kind == PASS_FORWARD ? (block_shape){tiles, run.chunk, in} : (block_shape){in, run.chunk, tiles};
    run.packed_bytes = dnnb_packed_points_bytes(kernel, largest, keeps_packed_w(&run));
    run.thread_bytes =
        thread_spacing(run.x_bytes + run.w_bytes + run.y_bytes + run.packed_bytes + dnnb_transform_bytes(kernels));
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, tasks, run.thread_bytes, (void **)&run.scratch));
    if (pass->kind == PASS_WEIGHTS && run.slab_parts > 1) {
        const axis_order outputs_last = {{GROUP, CHANNEL, DEPTH, HEIGHT, WIDTH, SAMPLE}};
        run.first_dw = dnnb_packed_image(NULL, DNNB_F32, pass->w.dims, outputs_last, 0);
        TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, (run.slab_parts + 1) * kernels->bytes,
                                 image_elements(pass->w.dims), &run.first_dw.data));
    }
    dnnb_parallel_for(stream, tasks, tasks, run_part, &run);
    if (run.first_dw.data)
        TRY(add_parts(stream, &run));
    stream->own_kernel = kernel->words == SCALED_WORDS ? "convolution_winograd_scaled" : "convolution_winograd";
    return DNNB_OK;
}
