/* Depthwise convolution, and groups of few channels. Vectors run across the groups, so a group's input channels are
   only further terms beside its taps, unless small_groups.c makes the channels groups of their own. A task takes a box
   of some groups, stages what the kernel cannot use where it lies, and leaves the rest to regions.c. */
#include "primitives/convolution/depthwise.h"
#include "kernels/pixels.h"

#include <string.h>

enum {
    /* A larger window spends so long on each pixel that prefetching only costs it time. */
    MAX_PREFETCHING_TAPS = 16,
    /* On Zen 5, prefetching halves the time of a pass that reads from memory, and adds 15% to one that fits L3. */
    MIN_PREFETCHED_BYTES = 1 << 24
};

typedef struct {
    const convolution_pass *pass;
    image tiled, source; /* dx and dy in the data pass, and otherwise y and x */
    bool borrows_tiled, borrows_source;
    image bias; /* staged, or absent */
    box_tiling boxes;
    group_form form;
    image w; /* staged, with tiled's channels or the turns for its samples */

    /* The weights pass deals the boxes of each block of groups into parts, each with sums of its own after w's. */
    int64_t parts;
    char *scratch;
    int64_t thread_bytes;
} depthwise_run;

static void source_dims(const depthwise_run *run, const int64_t *dims, int64_t *out)
{
    memcpy(out, dims, IMAGE_AXES * sizeof *out);
    out[GROUP] = min(dims[GROUP], run->source.dims[GROUP]);
    out[CHANNEL] = run->w.dims[CHANNEL];
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const sliding slide = run->pass->slide[axis - SPACE];
        const int64_t size = run->source.dims[axis];
        out[axis] = run->pass->kind == PASS_DATA ? most_outputs_over(slide, size, dims[axis])
                                                 : most_inputs_under(slide, size, dims[axis]);
    }
}

static box sources_of(const depthwise_run *run, box place)
{
    const int64_t turns = run->form.turns, sharing = turns * run->form.repeats;
    if (run->form.repeats > 1)
        place.along[GROUP] =
            (range){place.along[GROUP].begin / sharing * turns, ceil_div(place.along[GROUP].end, sharing) * turns};
    place.along[CHANNEL] = (range){0, run->w.dims[CHANNEL]};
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

/* Where a box's buffers start in its scratch, which begins with the list of runs. */
typedef struct {
    int64_t source, tiled, last, end; /* the last is for finishing, or for the box's own sums of the weights pass */
} scratch_layout;

static scratch_layout lay_out(const depthwise_run *run)
{
    const kernel_table *kernels = run->pass->kernels;
    const int64_t *dims = run->boxes.each, runs = most_listed_runs(run->pass, run->w.dims[CHANNEL]);
    const image sums = staged_weights(kernels, NULL, run->w.dims, dims[GROUP]);
    int64_t sources[IMAGE_AXES];
    source_dims(run, dims, sources);
    scratch_layout at = {.source = align_up(runs * (int64_t)sizeof(tap_run), CACHE_LINE)};
    at.tiled = at.source + (run->borrows_source ? 0 : dnnb_staged_bytes(kernels, sources));
    at.last = at.tiled + (run->borrows_tiled ? 0 : dnnb_staged_bytes(kernels, dims));
    at.end = at.last + (run->pass->kind == PASS_WEIGHTS ? buffer_bytes(kernels, elements_spanned(&sums))
                                                        : dnnb_finishing_bytes(kernels, dims));
    return at;
}

/* Channels-last pixels that do not fill a vector stay end to end, so that they are converted as one row. */
static image staged_like(const depthwise_run *run, const image *part, void *buffer)
{
    const kernel_table *kernels = run->pass->kernels;
    if (is_pixel_major(part) && image_channels(part->dims) < kernels->lanes)
        return dnnb_packed_image(buffer, kernels->type, part->dims, PIXEL_MAJOR, 0);
    return dnnb_staged_image(kernels, buffer, part->dims);
}

static image read_box(const depthwise_run *run, image whole, bool is_borrowed, const box *place, void *buffer)
{
    const image part = image_crop(whole, place);
    if (is_borrowed)
        return part;
    const image staged = staged_like(run, &part, buffer);
    dnnb_load_image(run->pass->kernels, part, staged);
    return staged;
}

static bool prefetches(const depthwise_run *run)
{
    const int64_t elements = image_elements(run->source.dims) + image_elements(run->tiled.dims);
    return run->borrows_source && run->form.repeats == 1 && tap_count(run->pass) <= MAX_PREFETCHING_TAPS &&
           elements >= MIN_PREFETCHED_BYTES / dtype_bytes(run->source.type);
}

/* The job of a box, with its sources read. */
static region_job job_for(const depthwise_run *run, const box *place, void *buffer)
{
    const convolution_pass *pass = run->pass;
    region_job job = {.kind = pass->kind,
                      .slide = {pass->slide[0], pass->slide[1], pass->slide[2]},
                      .kernel = pass->kind == PASS_WEIGHTS ? pass->kernels->pixels->depthwise_weights
                                                           : pass->kernels->pixels->depthwise,
                      .form = run->form,
                      .place = *place,
                      .sources = sources_of(run, *place),
                      .is_far = prefetches(run)};
    job.in = read_box(run, run->source, run->borrows_source, &job.sources, buffer);
    if (!job.in.data) /* only padding, so no region has a run */
        job.in.data = buffer;
    return job;
}

static void convolve_box(const void *context, const box *place, char *scratch)
{
    const depthwise_run *run = context;
    const scratch_layout at = lay_out(run);
    const image tiled = image_crop(run->tiled, place);
    const image sums = run->borrows_tiled ? tiled : staged_like(run, &tiled, scratch + at.tiled);
    region_job job = job_for(run, place, scratch + at.source);
    job.out = sums;
    job.w = image_slice(run->w, GROUP, place->along[GROUP]);
    job.bias = image_slice(run->bias, GROUP, place->along[GROUP]);
    dnnb_run_regions(&job, (tap_run *)(void *)scratch);
    if (!run->borrows_tiled)
        dnnb_finish_box(run->pass, place, sums, scratch + at.last);
}

static image sums_of_part(const depthwise_run *run, int64_t part)
{
    image sums = run->w;
    sums.data = advance(sums.data, part * elements_spanned(&run->w), sums.type);
    return sums;
}

static void add_staged_weights(const kernel_table *kernels, const image *from, const image *to, double beta)
{
    const strided_block rows = as_strided_block(kernels, (plane){to->data, to->strides[CHANNEL]},
                                                image_elements(to->dims) / to->dims[GROUP], to->dims[GROUP]);
    kernels->store(&rows, (plane){from->data, from->strides[CHANNEL]}, 1, beta);
}

/* A box has sums of its own, since one running total of a whole batch would lose digits. */
static void add_weights_of_box(const depthwise_run *run, const box *place, image totals, bool is_first, char *scratch)
{
    const kernel_table *kernels = run->pass->kernels;
    const scratch_layout at = lay_out(run);
    const image sums = staged_weights(kernels, scratch + at.last, totals.dims, totals.dims[GROUP]);
    region_job job = job_for(run, place, scratch + at.source);
    job.out = read_box(run, run->tiled, run->borrows_tiled, place, scratch + at.tiled);
    job.w = sums;
    memset(sums.data, 0, (size_t)(elements_spanned(&sums) * kernels->bytes));
    dnnb_run_regions(&job, (tap_run *)(void *)scratch);
    add_staged_weights(kernels, &sums, &totals, !is_first);
}

/* Adds up the parts of some groups, and blends them into dw. */
static void total_groups(const depthwise_run *run, range groups)
{
    const convolution_pass *pass = run->pass;
    const image total = image_slice(run->w, GROUP, groups);
    for (int64_t part = 1; part < run->parts; part++) {
        const image sums = image_slice(sums_of_part(run, part), GROUP, groups);
        add_staged_weights(pass->kernels, &sums, &total, 1);
    }
    dnnb_store_weights(pass->kernels, pass->w, run->w, run->form.turns, groups, pass->beta);
}

static range groups_of_block(const depthwise_run *run, int64_t block)
{
    return piece(run->boxes.total[GROUP], run->boxes.each[GROUP], block);
}

static void total_task(const void *context, int64_t task, int thread)
{
    (void)thread;
    total_groups(context, groups_of_block(context, task));
}

/* A task is one part of one block of groups. */
static void weights_task(const void *context, int64_t task, int thread)
{
    const depthwise_run *run = context;
    const int64_t blocks = boxes_along(&run->boxes, GROUP), part = task / blocks;
    const range groups = groups_of_block(run, task % blocks);
    box_tiling of_block = run->boxes;
    of_block.total[GROUP] = of_block.each[GROUP];
    const range numbers = share(dnnb_box_count(&of_block), run->parts, part);
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        box place = dnnb_box_at(&of_block, number);
        place.along[GROUP] = groups;
        add_weights_of_box(run, &place, image_slice(sums_of_part(run, part), GROUP, groups), number == numbers.begin,
                           run->scratch + thread * run->thread_bytes);
    }
    if (run->parts == 1)
        total_groups(run, groups);
}

static dnnb_status run_weights(dnnb_stream *stream, int team, depthwise_run *run)
{
    const int64_t tasks = run->parts * boxes_along(&run->boxes, GROUP);
    void *scratch = NULL;
    team = (int)min(team, tasks);
    run->thread_bytes = thread_spacing(lay_out(run).end);
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team, run->thread_bytes, &scratch));
    run->scratch = scratch;
    dnnb_parallel_for(stream, team, tasks, weights_task, run);
    if (run->parts > 1)
        dnnb_parallel_for(stream, dnnb_stream_team(stream, (double)(run->parts * elements_spanned(&run->w)) / 2),
                          boxes_along(&run->boxes, GROUP), total_task, run);
    return DNNB_OK;
}

/* The groups of a channels-last pixel are one stretch of memory, which should not be short. But their weights should
   stay in L1, and threads that sum different groups' weights have nothing to add up afterwards. With many pixels that
   saves less than it costs to read what another core has in its cache. */
static int64_t groups_together(const depthwise_run *run, int team)
{
    enum { MIN_GROUPS = 64, MIN_GROUPS_FOR_A_THREAD = 256, MAX_STAGED_GROUPS = 256, MANY_PIXELS = 1024 };
    const convolution_pass *pass = run->pass;
    const int64_t groups = run->w.dims[GROUP], lanes = pass->kernels->lanes;
    const int64_t bytes = image_elements(run->w.dims) / groups * pass->kernels->bytes;
    const int64_t in_l1 = max(dnnb_cpu()->l1_bytes / 2 / bytes, MIN_GROUPS);
    int64_t blocks = ceil_div(groups, run->borrows_source ? in_l1 : min(in_l1, MAX_STAGED_GROUPS));
    const bool shares_groups =
        groups / team >= MIN_GROUPS_FOR_A_THREAD && image_pixels(run->tiled.dims) / team < MANY_PIXELS;
    if (pass->kind == PASS_WEIGHTS && (blocks >= team || shares_groups))
        blocks = round_up(blocks, team);
    int64_t each = round_up(ceil_div(groups, blocks), 2 * lanes); /* whole cache lines of halves */
    while (each < groups && groups % each > 0 && groups % each < lanes)
        each += 2 * lanes;
    return min(each, groups);
}

static box_tiling cut_boxes(const depthwise_run *run, int team)
{
    /* Listing the runs of a box takes about as long as a few of its rows. */
    enum { MIN_HEIGHT = 6, MIN_WIDTH = 64 };
    const convolution_pass *pass = run->pass;
    int64_t dims[IMAGE_AXES];
    memcpy(dims, run->tiled.dims, sizeof dims);
    box_limits limits = {.footprint = footprint, .context = run, .cuts_channels_first = true};
    limits.least[GROUP] = pass->kernels->lanes;
    if (run->borrows_source || dnnb_is_channels_last(&run->tiled))
        limits.least[GROUP] = dims[GROUP] = groups_together(run, team);
    limits.least[CHANNEL] = dims[CHANNEL];
    for (int i = 0; i < SPACE_AXES; i++)
        limits.least[SPACE + i] =
            2 * (pass->kind == PASS_DATA ? sliding_span(pass->slide[i]) - 1 : sliding_halo(pass->slide[i]));
    limits.least[HEIGHT] = max(limits.least[HEIGHT], MIN_HEIGHT);
    limits.least[WIDTH] = max(limits.least[WIDTH], MIN_WIDTH);
    const int64_t blocks = ceil_div(run->tiled.dims[GROUP], dims[GROUP]);
    box_tiling boxes = dnnb_cut_team_boxes(dims, limits, blocks % team == 0 ? 1 : team);
    boxes.total[GROUP] = run->tiled.dims[GROUP];
    return boxes;
}

/* Enough for the threads to even out their work, unless adding up so many would cost more than that saves. */
static int64_t count_parts(const box_tiling *boxes, int team)
{
    enum { MAX_TASKS_PER_THREAD = 4, PIXELS_PER_TASK = 4096 };
    const int64_t blocks = boxes_along(boxes, GROUP);
    if (blocks % team == 0 || blocks >= (int64_t)team * MAX_TASKS_PER_THREAD)
        return 1;
    const int64_t each = clamp(image_pixels(boxes->total) / team / PIXELS_PER_TASK, 1, MAX_TASKS_PER_THREAD);
    return min(ceil_div(team * (blocks == 1 ? each : MAX_TASKS_PER_THREAD), blocks), dnnb_box_count(boxes) / blocks);
}

/* A tile reads its inputs again in each turn, which is slow if they all fall into one or two sets of L1. */
static bool thrashes_l1(const depthwise_run *run)
{
    enum { CONFLICTING_BYTES = 2048, MIN_TURNS = 4 };
    return run->form.turns >= MIN_TURNS &&
           run->source.strides[WIDTH] * dtype_bytes(run->source.type) % CONFLICTING_BYTES == 0;
}

/* Halves are used as they lie only if both sides can be, and have a whole vector of groups. */
static void choose_borrowing(depthwise_run *run)
{
    const convolution_pass *pass = run->pass;
    const kernel_table *kernels = pass->kernels;
    const bool keeps_sums = pass->kind == PASS_WEIGHTS || (pass->beta == 0 && !pass_edits_sums(pass));
    const bool can_stay = !thrashes_l1(run);
    const bool takes_halves = keeps_sums && can_borrow_halves(kernels, &run->source, &run->tiled) &&
                              run->tiled.dims[GROUP] >= kernels->lanes && run->form.repeats == 1 && can_stay;
    run->borrows_source = takes_halves || (dnnb_can_borrow_image(kernels, &run->source) && can_stay);
    run->borrows_tiled = takes_halves || (keeps_sums && dnnb_can_borrow_image(kernels, &run->tiled));
}

typedef struct {
    const depthwise_run *run;
    image w;
    int64_t each; /* groups of a task */
} weights_to_stage;

static void staging_task(const void *context, int64_t task, int thread)
{
    (void)thread;
    const weights_to_stage *job = context;
    const depthwise_run *run = job->run;
    dnnb_load_weights(run->pass->kernels, job->w, run->w, run->form.turns, piece(run->w.dims[GROUP], job->each, task));
}

static void stage_weights(dnnb_stream *stream, const depthwise_run *run, image w)
{
    const int team = dnnb_stream_team(stream, (double)image_elements(w.dims) / (run->form.turns > 1 ? 1 : 4));
    const int64_t groups = run->w.dims[GROUP], each = align_up(ceil_div(groups, team), MAX_LANES);
    dnnb_parallel_for(stream, team, ceil_div(groups, each), staging_task, &(weights_to_stage){run, w, each});
}

static dnnb_status run_pass(dnnb_stream *stream, const convolution_pass *pass, group_form form, image bias)
{
    const kernel_table *kernels = pass->kernels;
    const bool is_data = pass->kind == PASS_DATA, is_weights = pass->kind == PASS_WEIGHTS;
    const double moved = (double)image_elements(pass->x.dims) + (double)image_elements(pass->y.dims);
    const int team = dnnb_stream_team(stream, multiply_adds(pass) / (double)kernels->lanes + moved / 2);
    const image w = is_data ? image_swap(pass->w, SAMPLE, CHANNEL) : pass->w;
    const image of_a_lane = form.turns > 1 ? image_at(w, CHANNEL, 0) : w;
    depthwise_run run = {
        .pass = pass, .tiled = is_data ? pass->x : pass->y, .source = is_data ? pass->y : pass->x, .form = form};
    run.w = staged_weights(kernels, NULL, of_a_lane.dims, run.tiled.dims[GROUP]);
    choose_borrowing(&run);
    run.boxes = cut_boxes(&run, team);
    run.parts = is_weights ? count_parts(&run.boxes, team) : 1;

    const int64_t elements = elements_spanned(&run.w), biases = bias.data ? image_channels(run.tiled.dims) : 0;
    TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, run.parts * kernels->bytes, elements + biases, &run.w.data));
    if (is_weights)
        return run_weights(stream, team, &run);
    stage_weights(stream, &run, w);
    if (biases > 0)
        run.bias = dnnb_read_image(kernels, bias, advance(run.w.data, elements, kernels->type));
    return dnnb_run_boxes(stream, team, &run.boxes, lay_out(&run).end, convolve_box, &run);
}

dnnb_status dnnb_convolve_depthwise(dnnb_stream *stream, const convolution_pass *pass)
{
    const group_form form = dnnb_group_form(pass);
    convolution_pass regrouped = form.turns * form.repeats > 1 ? dnnb_with_channels_as_groups(*pass, form) : *pass;
    const image bias = regrouped.bias;
    regrouped.bias.data = NULL; /* the kernel adds it, and not the epilogue */
    stream->own_kernel = "convolution_depthwise";
    return run_pass(stream, &regrouped, form, bias);
}
