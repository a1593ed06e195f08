/* Depthwise convolution, and groups of few channels. Vectors run across the groups, so a group's input channels are
   only further terms beside its taps. A task takes a box of some groups, stages what is not channels-last in the work
   type, and leaves the rest to regions.c. */
#include "primitives/convolution/depthwise.h"

#include <string.h>

/* A larger window spends so long on each pixel that prefetching only costs it time. */
enum { MAX_PREFETCHING_TAPS = 16 };

typedef struct {
    const convolution_pass *pass;
    image tiled, source; /* dx and dy in the data pass, and otherwise y and x */
    bool borrows_tiled, borrows_source;
    box_tiling boxes;
    image w; /* staged, with tiled's channels for its samples */

    /* The weights pass deals the boxes of each block of groups into parts, each with sums of its own after w's. */
    int64_t parts;
    char *scratch;
    int64_t thread_bytes;
} depthwise_run;

static void source_dims(const depthwise_run *run, const int64_t *dims, int64_t *out)
{
    memcpy(out, dims, IMAGE_AXES * sizeof *out);
    out[CHANNEL] = run->source.dims[CHANNEL];
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const sliding slide = run->pass->slide[axis - SPACE];
        const int64_t size = run->source.dims[axis];
        out[axis] = run->pass->kind == PASS_DATA ? most_outputs_over(slide, size, dims[axis])
                                                 : most_inputs_under(slide, size, dims[axis]);
    }
}

static box sources_of(const depthwise_run *run, box place)
{
    place.along[CHANNEL] = (range){0, run->source.dims[CHANNEL]};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const sliding slide = run->pass->slide[axis - SPACE];
        const int64_t size = run->source.dims[axis];
        place.along[axis] = run->pass->kind == PASS_DATA ? outputs_over(slide, size, place.along[axis])
                                                         : inputs_under(slide, size, place.along[axis]);
    }
    return place;
}

/* Each row of groups starts at a cache line, so that no two tasks share one. */
static image staged_weights(const kernel_table *kernels, void *buffer, const int64_t *dims, int64_t groups)
{
    int64_t padded[IMAGE_AXES];
    memcpy(padded, dims, sizeof padded);
    padded[GROUP] = staggered_stride(kernels, groups);
    image w = dnnb_packed_image(buffer, kernels->type, padded, PIXEL_MAJOR, 0);
    w.dims[GROUP] = groups;
    return w;
}

static int64_t elements_spanned(const image *staged_w)
{
    return staged_w->dims[SAMPLE] * staged_w->strides[SAMPLE];
}

/* What a box keeps in cache, whether it is staged or not. */
static int64_t footprint(const void *context, const int64_t *dims)
{
    const depthwise_run *run = context;
    int64_t sources[IMAGE_AXES];
    source_dims(run, dims, sources);
    return dnnb_staged_bytes(run->pass->kernels, sources) + dnnb_staged_bytes(run->pass->kernels, dims);
}

/* Where a box's buffers start in its scratch, which begins with the list of terms. */
typedef struct {
    int64_t source, tiled, last, end; /* the last is for finishing, or for the box's own sums of the weights pass */
} scratch_layout;

static scratch_layout lay_out(const depthwise_run *run)
{
    const kernel_table *kernels = run->pass->kernels;
    const int64_t *dims = run->boxes.each, terms = most_listed_terms(run->pass, run->source.dims[CHANNEL]);
    const image sums = staged_weights(kernels, NULL, run->pass->w.dims, dims[GROUP]);
    int64_t sources[IMAGE_AXES];
    source_dims(run, dims, sources);
    scratch_layout at = {.source = align_up(terms * (int64_t)sizeof(depthwise_term), CACHE_LINE)};
    at.tiled = at.source + (run->borrows_source ? 0 : dnnb_staged_bytes(kernels, sources));
    at.last = at.tiled + (run->borrows_tiled ? 0 : dnnb_staged_bytes(kernels, dims));
    at.end = at.last + (run->pass->kind == PASS_WEIGHTS ? buffer_bytes(kernels, elements_spanned(&sums))
                                                        : dnnb_finishing_bytes(kernels, dims));
    return at;
}

static image read_box(const depthwise_run *run, image whole, const box *place, void *buffer)
{
    return dnnb_read_image(run->pass->kernels, image_crop(whole, place), buffer);
}

static bool prefetches(const depthwise_run *run)
{
    return run->borrows_source && tap_count(run->pass) <= MAX_PREFETCHING_TAPS;
}

static void convolve_box(const void *context, const box *place, char *scratch)
{
    const depthwise_run *run = context;
    const kernel_table *kernels = run->pass->kernels;
    const scratch_layout at = lay_out(run);
    region_job job = {.pass = run->pass,
                      .kernel = kernels->depthwise,
                      .place = *place,
                      .is_far = prefetches(run),
                      .sources = sources_of(run, *place),
                      .out = image_crop(run->tiled, place),
                      .w = image_slice(run->w, GROUP, place->along[GROUP])};
    job.in = read_box(run, run->source, &job.sources, scratch + at.source);
    if (!job.in.data) /* only padding, so no region has a term */
        job.in.data = scratch;
    if (!run->borrows_tiled)
        job.out = dnnb_staged_image(kernels, scratch + at.tiled, job.out.dims);
    dnnb_run_regions(&job, (depthwise_term *)(void *)scratch);
    if (!run->borrows_tiled)
        dnnb_finish_box(run->pass, place, job.out, scratch + at.last);
}

static image sums_of_part(const depthwise_run *run, int64_t part)
{
    image sums = run->w;
    sums.data = advance(sums.data, part * elements_spanned(&run->w), sums.type);
    return sums;
}

/* A box has sums of its own, since one running total of a whole batch would lose digits. */
static void add_weights_of_box(const depthwise_run *run, const box *place, image totals, char *scratch)
{
    const kernel_table *kernels = run->pass->kernels;
    const scratch_layout at = lay_out(run);
    region_job job = {.pass = run->pass,
                      .kernel = kernels->depthwise_weights,
                      .place = *place,
                      .is_far = prefetches(run),
                      .sources = sources_of(run, *place),
                      .out = read_box(run, run->tiled, place, scratch + at.tiled),
                      .w = staged_weights(kernels, scratch + at.last, totals.dims, totals.dims[GROUP])};
    job.in = read_box(run, run->source, &job.sources, scratch + at.source);
    if (!job.in.data)
        return;
    memset(job.w.data, 0, (size_t)(elements_spanned(&job.w) * kernels->bytes));
    dnnb_run_regions(&job, (depthwise_term *)(void *)scratch);
    const strided_block to = as_strided_block(kernels, (plane){totals.data, totals.strides[CHANNEL]},
                                              image_elements(totals.dims) / totals.dims[GROUP], totals.dims[GROUP]);
    kernels->store(&to, (plane){job.w.data, job.w.strides[CHANNEL]}, 1, 1);
}

/* A task is one part of one block of groups. */
static void weights_task(const void *context, int64_t task, int thread)
{
    const depthwise_run *run = context;
    const int64_t blocks = boxes_along(&run->boxes, GROUP), part = task / blocks;
    const range groups = piece(run->boxes.total[GROUP], run->boxes.each[GROUP], task % blocks);
    box_tiling of_block = run->boxes;
    of_block.total[GROUP] = of_block.each[GROUP];
    const range numbers = share(dnnb_box_count(&of_block), run->parts, part);
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        box place = dnnb_box_at(&of_block, number);
        place.along[GROUP] = groups;
        add_weights_of_box(run, &place, image_slice(sums_of_part(run, part), GROUP, groups),
                           run->scratch + thread * run->thread_bytes);
    }
}

static dnnb_status run_weights(dnnb_stream *stream, int team, depthwise_run *run)
{
    const kernel_table *kernels = run->pass->kernels;
    const int64_t elements = elements_spanned(&run->w), tasks = run->parts * boxes_along(&run->boxes, GROUP);
    void *scratch = NULL;
    team = (int)min(team, tasks);
    run->thread_bytes = thread_spacing(lay_out(run).end);
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team, run->thread_bytes, &scratch));
    run->scratch = scratch;
    memset(run->w.data, 0, (size_t)(run->parts * elements * kernels->bytes));
    dnnb_parallel_for(stream, team, tasks, weights_task, run);

    const strided_block total = as_strided_block(kernels, (plane){run->w.data, 0}, 1, elements);
    for (int64_t part = 1; part < run->parts; part++)
        kernels->store(&total, (plane){sums_of_part(run, part).data, 0}, 1, 1);
    return dnnb_copy_image(stream, run->w, run->pass->w, run->pass->beta);
}

static box_tiling cut_boxes(const depthwise_run *run, int team)
{
    enum {
        /* A region at a corner has one pixel in each sample, and one at an edge one in each row. The kernel wants this
           many together. */
        PIXELS_TOGETHER = 6,
        /* Where corners are more than one pixel in this many, boxes take several samples. */
        PIXELS_PER_CORNER = 24,
        /* The weights' sums go to memory after each region, so that pass wants more. */
        SUMMED_TOGETHER = 16,
        /* The groups of a channels-last pixel are one stretch of memory, which should not be short. */
        MIN_GROUPS_AMONG_CORNERS = 64,
        MIN_STAGED_GROUPS = 256,
        MIN_BORROWED_GROUPS = 1024,
        MIN_WIDTH = 64
    };
    const convolution_pass *pass = run->pass;
    const int64_t *dims = run->tiled.dims;
    const int64_t corners = (pass->w.dims[HEIGHT] - 1) * (pass->w.dims[WIDTH] - 1);
    const bool has_many_corners = corners * PIXELS_PER_CORNER > dims[HEIGHT] * dims[WIDTH];
    box_limits limits = {
        .footprint = footprint, .context = run, .cuts_channels_first = !dnnb_is_channels_last(&pass->x)};
    limits.least[GROUP] = 2 * pass->kernels->lanes;
    if (has_many_corners)
        limits.least[SAMPLE] = pass->kind == PASS_WEIGHTS ? SUMMED_TOGETHER : PIXELS_TOGETHER;
    if (!limits.cuts_channels_first && limits.least[SAMPLE] < SUMMED_TOGETHER)
        limits.least[GROUP] = has_many_corners      ? MIN_GROUPS_AMONG_CORNERS
                              : run->borrows_source ? MIN_BORROWED_GROUPS
                                                    : MIN_STAGED_GROUPS;
    limits.least[CHANNEL] = dims[CHANNEL];
    for (int i = 0; i < SPACE_AXES; i++)
        limits.least[SPACE + i] =
            2 * (pass->kind == PASS_DATA ? sliding_span(pass->slide[i]) - 1 : sliding_halo(pass->slide[i]));
    limits.least[HEIGHT] = max(limits.least[HEIGHT], PIXELS_TOGETHER);
    limits.least[WIDTH] = max(limits.least[WIDTH], MIN_WIDTH);
    return dnnb_cut_team_boxes(dims, limits, team);
}

/* Enough for the threads to even out their work. */
static int64_t count_parts(const box_tiling *boxes, int team)
{
    enum { TASKS_PER_THREAD = 4 };
    const int64_t blocks = boxes_along(boxes, GROUP);
    return team == 1 ? 1 : min(ceil_div((int64_t)team * TASKS_PER_THREAD, blocks), dnnb_box_count(boxes) / blocks);
}

dnnb_status dnnb_convolve_depthwise(dnnb_stream *stream, const convolution_pass *pass)
{
    const kernel_table *kernels = pass->kernels;
    const bool is_data = pass->kind == PASS_DATA, is_weights = pass->kind == PASS_WEIGHTS;
    const double moved = (double)image_elements(pass->x.dims) + (double)image_elements(pass->y.dims);
    const int team = dnnb_stream_team(stream, multiply_adds(pass) / (double)kernels->lanes + moved / 2);
    depthwise_run run = {.pass = pass, .tiled = is_data ? pass->x : pass->y, .source = is_data ? pass->y : pass->x};
    run.borrows_source = dnnb_can_borrow_image(kernels, &run.source);
    run.borrows_tiled =
        dnnb_can_borrow_image(kernels, &run.tiled) && (is_weights || (pass->beta == 0 && !pass_edits_sums(pass)));
    run.boxes = cut_boxes(&run, team);
    run.parts = is_weights ? count_parts(&run.boxes, team) : 1;

    const image w = is_data ? image_swap(pass->w, SAMPLE, CHANNEL) : pass->w;
    run.w = staged_weights(kernels, NULL, w.dims, w.dims[GROUP]);
    TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, run.parts * kernels->bytes, elements_spanned(&run.w),
                             &run.w.data));
    if (is_weights) {
        TRY(run_weights(stream, team, &run));
    } else {
        TRY(dnnb_copy_image(stream, w, run.w, 0));
        TRY(dnnb_run_boxes(stream, team, &run.boxes, lay_out(&run).end, convolve_box, &run));
    }
    stream->own_kernel = "convolution_depthwise";
    return DNNB_OK;
}
