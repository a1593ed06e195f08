/* Cuts the result into tiles of some lines by some pixels, and takes each through both sums. */
#include <string.h>

#include "frame/indices.h"
#include "primitives/resample/resample.h"

enum { DEPTH_MAP, HEIGHT_MAP, WIDTH_MAP };

/* Found on Zen 5. */
enum {
    /* With fewer, a pixel would not repay a sum of its own, and lanes pick their terms from the line. */
    MIN_CHANNELS = 32,
    MIN_COPIED_CHANNELS = 8, /* the same, if a pixel is only copied */
    /* Planning the picks of one channel takes as long as so many lines do without them. */
    SUMMED_LINES_FOR_A_PLAN = 2,
    COPIED_LINES_FOR_A_PLAN = 12,
    /* The elements of a tile's line, so that a plan of picks stays in L1 or L2; and of a whole tile. */
    PICKED_LINE = 1024,
    MAX_PICKS = 8 * PICKED_LINE,
    TILE = 8192,
    MIN_PICKED_LINES = 4,
    MIN_TILES_OF_A_PART = 8,
    /* Longer sums are made in f64. */
    MAX_F32_TERMS = 4096
};

typedef struct {
    const kernel_table *kernels;
    double beta;
    view source, result; /* a batch of images, with a row for each line */
    int64_t channels;    /* of a line */
    bool sums_lines, picks, copies;
    segment_list lines; /* of offsets into an image of the source */
    segment_list pixels;

    int64_t tile_lines, tile_pixels, line_tiles, tiles, tasks;
    int64_t most_sources, most_entries; /* of a tile's pixels */
    char *scratch;
    int64_t sums_bytes, results_bytes, thread_bytes;
} resampling;

/* The pixels of the source that some of the result need, of which there is at least one. */
static range sources_of(const resampling *job, range pixels)
{
    const int64_t *starts = job->pixels.starts;
    range sources = {INT64_MAX, 0};
    for (int64_t p = pixels.begin; p < pixels.end; p++)
        if (starts[p + 1] > starts[p])
            sources = (range){min(sources.begin, list_at(job->pixels.rows, starts[p])),
                              max(sources.end, list_at(job->pixels.rows, starts[p + 1] - 1) + 1)};
    return length(sources) > 0 ? sources : (range){0, 1};
}

/* The place is in the result's lines and the source's columns. */
static plane sum_lines(const resampling *job, matrix source, window place, void *buffer)
{
    const kernel_table *kernels = job->kernels;
    const plane sums = {buffer, place.columns};
    if (!job->sums_lines)
        return stage_read(kernels, source, place, sums);
    const segment_list lines = some_segments(job->lines, (range){place.row, place.row + place.rows});
    for (int64_t done = 0, run = 0; done < place.columns; done += run) {
        run = min(place.columns - done, nest_rest_of_run(source.columns, place.column + done));
        const strided_block from = {.data = matrix_at(source, 0, place.column + done),
                                    .type = source.type,
                                    .columns = run,
                                    .row_stride = 1,
                                    .column_stride = nest_stride(source.columns)};
        const strided_block to = as_strided_block(kernels, plane_at(kernels, sums, 0, done), place.rows, run);
        kernels->segments->sum_segments(&from, &lines, &to);
    }
    return sums;
}

static void sum_pixels(const resampling *job, const segment_list *pixels, int64_t first_source, plane from,
                       const strided_block *to)
{
    const int64_t channels = job->channels;
    for (int64_t line = 0; line < to->rows; line++) {
        /* Its row 0 may lie before the buffer. */
        const uintptr_t origin =
            (uintptr_t)from.data + (uintptr_t)((line * from.stride - first_source * channels) * job->kernels->bytes);
        const strided_block sources = as_strided_block(job->kernels, (plane){(void *)origin, channels}, 0, channels);
        const strided_block results = {
            advance(to->data, line * to->row_stride, to->type), to->type, pixels->count, channels, channels, 1};
        job->kernels->segments->sum_segments(&sources, pixels, &results);
    }
}

static void copy_pixels(const resampling *job, matrix source, range lines, const segment_list *pixels,
                        const strided_block *to)
{
    const int64_t bytes = dtype_bytes(source.type);
    for (int64_t line = lines.begin; line < lines.end; line++) {
        const int64_t offset = job->sums_lines ? list_at(job->lines.rows, line) : nest_offset(source.rows, line);
        dnnb_kernels(IN_S64)->lists->copy_rows(
            &(row_copy){.named = advance(source.data, offset, source.type),
                        .in_order = advance(to->data, (line - lines.begin) * to->row_stride, to->type),
                        .named_stride = job->channels * bytes,
                        .in_order_stride = job->channels * bytes,
                        .bytes = job->channels * bytes,
                        .rows = sublist(pixels->rows, (range){pixels->starts[0], pixels->starts[pixels->count]}),
                        .repeats = 1});
    }
}

/* A column is the tiles that have the same pixels, and share a plan. If it has enough, each task takes a part of every
   column, and so a stretch of memory, as the threads of the layers around it do. */
static range tiles_of_task(const resampling *job, int64_t task, int64_t column)
{
    const int64_t per_column = job->result.batch.size * job->line_tiles;
    if (per_column >= job->tasks * MIN_TILES_OF_A_PART)
        return share(per_column, job->tasks, task);
    const range all = share(job->tiles, job->tasks, task);
    return (range){max(all.begin - column * per_column, 0), min(all.end - column * per_column, per_column)};
}

static void run_tiles(const void *context, int64_t task, int thread)
{
    const resampling *job = context;
    const kernel_table *kernels = job->kernels;
    const int64_t channels = job->channels;
    char *sums = job->scratch + thread * job->thread_bytes, *results = sums + job->sums_bytes,
         *plan = results + job->results_bytes;
    for (int64_t column = 0; column * job->tile_pixels < job->pixels.count; column++) {
        const range tiles = tiles_of_task(job, task, column);
        if (length(tiles) <= 0)
            continue;
        const range own = piece(job->pixels.count, job->tile_pixels, column), sources = sources_of(job, own);
        const segment_list pixels = some_segments(job->pixels, own);
        if (job->picks)
            kernels->segments->plan_picks(&pixels, channels, sources.begin, plan);
        for (int64_t number = tiles.begin; number < tiles.end; number++) {
            const int64_t image = number / job->line_tiles;
            const range lines = piece(job->result.rows.size, job->tile_lines, number % job->line_tiles);
            const matrix result = view_matrix(&job->result, image);
            const window place = {lines.begin, own.begin * channels, length(lines), length(own) * channels};
            const strided_block to = writable_rows(kernels, result, place, job->beta != 0, results);
            if (job->copies && to.data != results) {
                copy_pixels(job, view_matrix(&job->source, image), lines, &pixels, &to);
                continue;
            }
            const plane from = sum_lines(
                job, view_matrix(&job->source, image),
                (window){lines.begin, sources.begin * channels, length(lines), length(sources) * channels}, sums);
            if (job->picks)
                kernels->segments->sum_picks(plan, from, &to);
            else
                sum_pixels(job, &pixels, sources.begin, from, &to);
            if (to.data == results)
                dnnb_stage_out(kernels, result, place, (plane){results, place.columns}, 1, job->beta);
        }
    }
}

static bool is_identity(const sparse_map *map)
{
    for (int64_t i = 0; i < map->results; i++)
        if (map->starts[i + 1] != i + 1 || map->entries[i] != i || map->weights[i] != 1)
            return false;
    return map->results == map->sources;
}

static bool has_channels_innermost(const dnnb_desc *desc)
{
    for (int axis = desc->rank - 1; axis >= 2; axis--)
        if (desc->dims[axis] > 1)
            return desc->dims[1] > 1 && desc->strides[1] != 0 &&
                   magnitude(desc->strides[1]) < magnitude(desc->strides[axis]);
    return true;
}

/* The larger tensor decides what a line is. If no lines are summed, they need not be told from the images. */
static void view_lines(const resample_problem *problem, resampling *job)
{
    const dnnb_desc *source = problem->source.desc, *result = problem->result.desc;
    const bool has_channels = has_channels_innermost(source->elements > result->elements ? source : result);
    const int width = source->rank - 1;
    grouping groups = {.columns = axes_between(width, width + 1)};
    axis_list *images = job->sums_lines ? &groups.batch : &groups.rows;
    axes_append(images, 0);
    axes_append(has_channels ? &groups.columns : images, 1);
    for (int axis = 2; axis < width; axis++)
        axes_append(&groups.rows, axis);
    job->channels = has_channels ? source->dims[1] : 1;
    dnnb_view_init(&job->source, problem->source, source->rank, source->dims, &groups);
    dnnb_view_init(&job->result, as_input(problem->result), result->rank, result->dims, &groups);
}

/* One map for the lines, from those of the depth and the height. */
static dnnb_status list_lines(dnnb_stream *stream, const sparse_map *depth, const sparse_map *height, resampling *job)
{
    const int64_t lines = depth->results * height->results, most = entry_count(depth) * entry_count(height);
    void *workspace = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, lines + 1 + 2 * most, sizeof(int64_t), &workspace));
    int64_t *starts = workspace, *offsets = starts + lines + 1, count = 0;
    job->lines =
        (segment_list){.rows = {offsets, DNNB_S64, most}, .starts = starts, .count = lines, .weights = offsets + most};
    for (int64_t line = 0; line < lines; line++) {
        const int64_t d = line / height->results, h = line % height->results;
        starts[line] = count;
        for (int64_t i = depth->starts[d]; i < depth->starts[d + 1]; i++)
            for (int64_t j = height->starts[h]; j < height->starts[h + 1]; j++) {
                set_work_value(job->kernels, offsets + most, count, depth->weights[i] * height->weights[j]);
                offsets[count++] =
                    nest_offset(&job->source.rows, depth->entries[i] * height->sources + height->entries[j]);
            }
    }
    starts[lines] = count;
    return DNNB_OK;
}

static void cut_pixels(resampling *job, int64_t tile_pixels)
{
    job->tile_pixels = even_piece(job->pixels.count, max(tile_pixels, 1), 1);
    job->most_sources = job->most_entries = 0;
    for (int64_t first = 0; first < job->pixels.count; first += job->tile_pixels) {
        const range own = {first, min(first + job->tile_pixels, job->pixels.count)};
        job->most_sources = max(job->most_sources, length(sources_of(job, own)));
        job->most_entries = max(job->most_entries, job->pixels.starts[own.end] - job->pixels.starts[own.begin]);
    }
}

static bool picks_pay(const resampling *job)
{
    const int64_t lines = job->result.batch.size * job->result.rows.size;
    if (job->copies)
        return job->channels < MIN_COPIED_CHANNELS && lines >= job->channels * COPIED_LINES_FOR_A_PLAN;
    return job->channels < MIN_CHANNELS && lines >= job->channels * SUMMED_LINES_FOR_A_PLAN;
}

static void cut_tiles(resampling *job, const sparse_map *width)
{
    const int64_t channels = job->channels, shrinkage = ceil_div(width->sources, width->results);
    job->picks = picks_pay(job) && entry_count(width) <= 2 * job->kernels->lanes * width->results;
    if (job->picks)
        cut_pixels(job, max(PICKED_LINE / shrinkage, MAX_LANES) / channels);
    job->picks = job->picks && job->most_entries * channels <= MAX_PICKS;
    job->copies = job->copies && !job->picks;
    /* Summing whole lines would be wasted on pixels that no result needs. */
    const bool skips_pixels = !job->copies && 2 * entry_count(width) < width->sources;
    if (!job->picks)
        cut_pixels(job, skips_pixels ? 1 : TILE / channels / shrinkage);

    const int64_t line = max(job->most_sources, job->tile_pixels) * channels, least = job->picks ? MIN_PICKED_LINES : 1;
    job->tile_lines = min(job->result.rows.size, max(TILE / line / least, 1) * least);
    job->line_tiles = ceil_div(job->result.rows.size, job->tile_lines);
    job->tiles = ceil_div(job->pixels.count, job->tile_pixels) * job->result.batch.size * job->line_tiles;
    job->sums_bytes = buffer_bytes(job->kernels, job->tile_lines * job->most_sources * channels);
    job->results_bytes = buffer_bytes(job->kernels, job->tile_lines * job->tile_pixels * channels);
    const int64_t plan_bytes = job->picks ? (job->most_entries + job->tile_pixels) * channels * PICK_BYTES : 0;
    job->thread_bytes = thread_spacing(job->sums_bytes + job->results_bytes + plan_bytes);
}

/* To the work type, where they are. */
static void narrow_weights(const kernel_table *kernels, const sparse_map *map)
{
    for (int64_t i = 0; kernels->type == DNNB_F32 && i < entry_count(map); i++) {
        const float weight = (float)map->weights[i];
        memcpy((char *)map->weights + i * (int64_t)sizeof weight, &weight, sizeof weight);
    }
}

static int64_t longest_sum(const sparse_map *map)
{
    int64_t longest = 0;
    for (int64_t i = 0; i < map->results; i++)
        longest = max(longest, map->starts[i + 1] - map->starts[i]);
    return longest;
}

static bool has_contiguous_lines(const view *of)
{
    return of->columns.depth == 1 && nest_is_contiguous(&of->columns);
}

dnnb_status dnnb_run_resample(dnnb_stream *stream, const resample_problem *problem)
{
    const dnnb_desc *source = problem->source.desc, *result = problem->result.desc;
    sparse_map maps[DNNB_MAX_SPATIAL_RANK];
    TRY(dnnb_resample_maps(stream, problem, maps));
    const sparse_map *width = &maps[WIDTH_MAP];
    const int64_t terms = max(longest_sum(&maps[DEPTH_MAP]) * longest_sum(&maps[HEIGHT_MAP]), longest_sum(width));
    const bool needs_f64 = ANY_IS_F64(source, result) || !fits_f32(problem->beta) || terms > MAX_F32_TERMS;
    resampling job = {.kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                      .beta = problem->beta,
                      .sums_lines = !is_identity(&maps[DEPTH_MAP]) || !is_identity(&maps[HEIGHT_MAP]),
                      .pixels = {.rows = {width->entries, DNNB_S64, entry_count(width)},
                                 .starts = width->starts,
                                 .count = width->results,
                                 .weights = width->weights}};
    narrow_weights(job.kernels, width);
    view_lines(problem, &job);
    if (job.sums_lines)
        TRY(list_lines(stream, &maps[DEPTH_MAP], &maps[HEIGHT_MAP], &job));
    job.copies = !problem->is_backward && problem->options.mode != DNNB_RESAMPLE_LINEAR && problem->beta == 0 &&
                 source->type == result->type && has_contiguous_lines(&job.source) && has_contiguous_lines(&job.result);
    cut_tiles(&job, width);

    const double read = fmin((double)source->elements, (double)result->elements * (double)(2 * terms));
    const int team = (int)min(dnnb_stream_team(stream, (read + (double)result->elements) / 2), job.tiles);
    void *scratch = NULL;
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team, job.thread_bytes, &scratch));
    job.scratch = scratch;
    job.tasks = team;
    stream->own_kernel = job.picks ? "resample_lanes" : "resample_channels";
    dnnb_parallel_for(stream, team, job.tasks, run_tiles, &job);
    return DNNB_OK;
}
