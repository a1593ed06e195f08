/* The tasks of a forward or a data pass. */
#include <string.h>

#include "primitives/convolution/direct/plan.h"
#include "product/epilogue.h"

/* Where the parts of a task's scratch start, in bytes. */
typedef struct {
    int64_t source, weights, sums, bias, rows, terms, strips, strands[SPACE_AXES], end;
} scratch_map;

typedef struct {
    direct_plan plan;
    scratch_map scratch;
} direct_run;

typedef struct {
    const direct_plan *plan;
    const scratch_map *map;
    char *scratch;
    box cells, pixels;
    const strand *strands[SPACE_AXES];
    int64_t strand_counts[SPACE_AXES];
    image c; /* the tile of the result, or its sums */

    /* Those at hand. */
    range chunk, panel;
    word_origin source;
    const void *weights;
} direct_task;

/* One strand along each axis. */
typedef struct {
    const strand *along[SPACE_AXES];
    int64_t number;
} region;

static int64_t take(int64_t *end, int64_t bytes)
{
    const int64_t start = *end;
    *end += align_up(bytes, CACHE_LINE);
    return start;
}

static scratch_map map_scratch(const direct_plan *plan)
{
    const kernel_table *kernels = plan->kernel->sums;
    const int64_t cells = image_pixels(plan->tiles.each), channels = plan->tiles.each[CHANNEL];
    const int64_t pair = sizeof(offset_pair);
    scratch_map map = {0};
    map.source = take(&map.end, staging_bytes(plan->kernel, &plan->source.layout, plan->source.making));
    map.weights = take(&map.end, staging_bytes(plan->kernel, &plan->weights.layout, plan->weights.making));
    map.sums = take(&map.end, plan->writes_result ? 0 : plan->all_sums * kernels->bytes);
    map.bias = take(&map.end, channels * (plan->is_across_pixels ? kernels->lanes : 1) * kernels->bytes);
    map.rows = take(&map.end, (plan->is_across_pixels ? channels : cells) * pair);
    map.terms = take(&map.end, plan->chunk * tap_count(plan->pass) * pair);
    map.strips = take(&map.end, plan->is_across_pixels ? cells / plan->tiles.each[WIDTH] * pair : 0);
    for (int i = 0; i < SPACE_AXES; i++)
        map.strands[i] = take(&map.end, most_strands(plan, SPACE + i) * (int64_t)sizeof(strand));
    return map;
}

static offset_pair *list_room(const direct_task *task, int64_t start)
{
    return (offset_pair *)(void *)(task->scratch + start);
}

/* The microkernel's a is the source across channels, and the weights across pixels. */
static offset_pair term_offsets(const direct_plan *plan, int64_t in_source, int64_t in_weights)
{
    return plan->is_across_pixels ? (offset_pair){in_weights, in_source} : (offset_pair){in_source, in_weights};
}

static void list_taps(const direct_plan *plan, int axis, const strand *of, offset_list *terms)
{
    const word_layout *source = &plan->source.layout;
    const int64_t count = terms->count, first = tap_offset(source, axis, of->reads.first);
    const int64_t step = of->taps.step * plan->weights.layout.first_copy.strides[axis];
    if (source->along[axis - SPACE].copies == 1) {
        list_repeat(terms, of->taps.count, term_offsets(plan, tap_offset(source, axis, of->reads.step), step));
        return;
    }
    for (int64_t i = 1; i < of->taps.count; i++) {
        const int64_t read = tap_offset(source, axis, of->reads.first + i * of->reads.step);
        list_again(terms, count, term_offsets(plan, read - first, i * step));
    }
}

/* In the order of the weights. The source's offsets count from the first term. */
static offset_list list_terms(const direct_task *task, const region *of)
{
    const direct_plan *plan = task->plan;
    const int64_t *strides = plan->weights.layout.first_copy.strides;
    int64_t first = 0;
    for (int i = 0; i < SPACE_AXES; i++) {
        if (of->along[i]->taps.count == 0)
            return (offset_list){list_room(task, task->map->terms), 0};
        first += of->along[i]->taps.first * strides[SPACE + i];
    }
    const offset_pair start = term_offsets(plan, 0, first);
    const offset_pair channel = term_offsets(plan, plan->source.layout.first_copy.strides[CHANNEL], strides[CHANNEL]);
    const bool are_channels_inner = strides[CHANNEL] < strides[WIDTH];
    offset_list terms = list_of_one(list_room(task, task->map->terms), start);
    list_repeat(&terms, are_channels_inner ? length(task->chunk) : 1, channel);
    for (int axis = WIDTH; axis >= SPACE; axis--)
        list_taps(plan, axis, of->along[axis - SPACE], &terms);
    list_repeat(&terms, are_channels_inner ? 1 : length(task->chunk), channel);
    return terms;
}

/* The region's pixels in c. Sums that lie in planes have one for each phase, whose pixels are neighbours. */
static image region_of(const direct_task *task, const region *of, image tile, bool is_by_phases)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const strand *along = of->along[axis - SPACE];
        const int64_t cell = along->cells.begin - task->cells.along[axis].begin, count = length(along->cells);
        const int64_t phases = task->plan->phases[axis - SPACE];
        tile = is_by_phases ? image_steps(tile, axis, cell, 1, count)
                            : image_steps(tile, axis, cell * phases + along->phase, phases, count);
    }
    if (is_by_phases)
        tile.data = advance(tile.data, of->number * task->plan->sums_of_a_phase, tile.type);
    return tile;
}

/* From the source to the first term of the region's first pixel. */
static int64_t first_read(const direct_task *task, const region *of)
{
    const word_layout *source = &task->plan->source.layout;
    int64_t offset = task->source.offset;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const strand *along = of->along[axis - SPACE];
        offset += (along->cells.begin - task->cells.along[axis].begin) * output_stride(source, axis) +
                  tap_offset(source, axis, along->reads.first);
    }
    return offset;
}

/* The offsets in the source and in c of the pixels along the axes before this one. */
static offset_list list_pixels(const direct_task *task, const image *c, int end_axis, offset_pair *room)
{
    offset_list pixels = list_of_one(room, (offset_pair){0});
    for (int axis = end_axis - 1; axis >= 0; axis--)
        if (axis == SAMPLE || axis >= SPACE)
            list_repeat(&pixels, c->dims[axis],
                        (offset_pair){output_stride(&task->plan->source.layout, axis), c->strides[axis]});
    return pixels;
}

static void multiply_across_channels(const direct_task *task, const image *c, const void *source,
                                     indirect_product *block)
{
    const kernel_table *kernels = task->plan->kernel->sums;
    const int64_t column = task->panel.begin - task->cells.along[CHANNEL].begin;
    const offset_list pixels = list_pixels(task, c, IMAGE_AXES, list_room(task, task->map->rows));
    block->m = pixels.count;
    block->n = length(task->panel);
    block->rows = pixels.at;
    block->a = source;
    block->b = task->weights;
    block->c = advance(c->data, column, c->type);
    block->bias = block->bias ? advance(block->bias, column, kernels->type) : NULL;
    task->plan->kernel->multiply_indirect(block);
}

static void multiply_across_pixels(const direct_task *task, const image *c, const void *source, indirect_product *block)
{
    const direct_plan *plan = task->plan;
    offset_list rows = list_of_one(list_room(task, task->map->rows), (offset_pair){0});
    list_repeat(&rows, length(task->panel),
                (offset_pair){plan->weights.layout.first_copy.strides[SAMPLE], c->strides[CHANNEL]});
    block->m = rows.count;
    block->n = 1;
    for (int axis = plan->strip_axis; axis < IMAGE_AXES; axis = next_pixel_axis(axis))
        block->n += (c->dims[axis] - 1) * plan->sums.strides[axis];
    block->rows = rows.at;
    block->a = task->weights;
    block->is_bias_by_rows = true;
    const offset_list strips = list_pixels(task, c, plan->strip_axis, list_room(task, task->map->strips));
    for (int64_t i = 0; i < strips.count; i++) {
        block->b = advance(source, strips.at[i].in_a, plan->sums.type);
        block->c = advance(c->data, strips.at[i].in_other, c->type);
        plan->kernel->multiply_indirect(block);
    }
}

static void multiply_region(const direct_task *task, const region *of)
{
    const direct_plan *plan = task->plan;
    const offset_list terms = list_terms(task, of);
    const bool is_first = task->chunk.begin == 0 && !plan->scatters;
    if (terms.count == 0 && !is_first)
        return;
    const image c = region_of(task, of, task->c, plan->is_across_pixels && !plan->writes_result);
    const void *source = advance(task->source.data, terms.count > 0 ? first_read(task, of) : 0, plan->sums.type);
    indirect_product block = {.k = terms.count,
                              .terms = terms.at,
                              .c_type = c.type,
                              .bias = is_first ? task->scratch + task->map->bias : NULL};
    if (plan->is_across_pixels)
        multiply_across_pixels(task, &c, source, &block);
    else
        multiply_across_channels(task, &c, source, &block);
}

static void for_each_region(const direct_task *task, void (*visit)(const direct_task *task, const region *of))
{
    int64_t number = 0;
    for (int64_t d = 0; d < task->strand_counts[0]; d++)
        for (int64_t h = 0; h < task->strand_counts[1]; h++)
            for (int64_t w = 0; w < task->strand_counts[2]; w++)
                visit(task, &(region){{task->strands[0] + d, task->strands[1] + h, task->strands[2] + w}, number++});
}

static word_origin read_factor(const direct_plan *plan, const direct_factor *of, const box *outputs, bool clears,
                               void *buffer)
{
    const word_source from = {of->making, {&of->first, *outputs}, {&of->second, *outputs}};
    return dnnb_read_words(plan->kernel, &of->layout, &from, clears, buffer);
}

/* Padding and spare lanes stay zeros from one chunk to the next. */
static void multiply_chunk(direct_task *task)
{
    const direct_plan *plan = task->plan;
    const bool is_first = task->chunk.begin == 0;
    box of_source = task->cells, of_weights = whole_box(plan->weights.first.dims);
    of_source.along[CHANNEL] = of_weights.along[CHANNEL] = task->chunk;
    of_weights.along[GROUP] = task->cells.along[GROUP];
    task->source = read_factor(plan, &plan->source, &of_source, is_first && plan->is_across_pixels,
                               task->scratch + task->map->source);

    const range channels = task->cells.along[CHANNEL];
    const int64_t width = panel_width(plan);
    for (int64_t first = channels.begin; first < channels.end; first += width) {
        task->panel = of_weights.along[SAMPLE] = (range){first, min(first + width, channels.end)};
        const bool has_spare_lanes = !plan->is_across_pixels && length(task->panel) % plan->kernel->sums->lanes != 0;
        const word_origin weights =
            read_factor(plan, &plan->weights, &of_weights, is_first && first == channels.begin && has_spare_lanes,
                        task->scratch + task->map->weights);
        task->weights = advance(weights.data, weights.offset, plan->sums.type);
        for_each_region(task, multiply_region);
    }
}

/* Sums that are scattered start from the bias. Otherwise the microkernel adds it to their first terms. */
static void stage_bias(const direct_task *task)
{
    const direct_plan *plan = task->plan;
    const kernel_table *kernels = plan->kernel->sums;
    const scratch_map *map = task->map;
    memset(task->scratch + map->bias, 0, (size_t)(map->rows - map->bias));
    if (!plan->pass->bias.data)
        return;
    image bias = image_slice(plan->pass->bias, GROUP, task->cells.along[GROUP]);
    bias = image_slice(bias, CHANNEL, task->cells.along[CHANNEL]);
    bias.dims[WIDTH] = plan->is_across_pixels ? kernels->lanes : 1;
    const image staged = dnnb_packed_image(task->scratch + map->bias, kernels->type, bias.dims, CHANNELS_FIRST, 0);
    if (plan->scatters)
        memcpy(bias.dims, task->c.dims, sizeof bias.dims);
    dnnb_load_block(kernels, &bias, plan->scatters ? &task->c : &staged);
}

static void store_sums(const direct_task *task, const region *of, const image *to, double beta)
{
    image tile = image_crop(*to, &task->pixels), sums = task->c;
    if (of) {
        tile = region_of(task, of, tile, false);
        sums = region_of(task, of, sums, true);
    }
    dnnb_store_block(task->plan->kernel->sums, &tile, &sums, beta);
}

static void store_z(const direct_task *task, const region *of)
{
    store_sums(task, of, &task->plan->pass->z, 0);
}

static void store_result(const direct_task *task, const region *of)
{
    store_sums(task, of, &task->plan->result, task->plan->pass->beta);
}

/* Sums across channels lie as the result's pixels do, and are stored at once. */
static void for_each_phase(const direct_task *task, void (*visit)(const direct_task *task, const region *of))
{
    if (task->plan->is_across_pixels)
        for_each_region(task, visit);
    else
        visit(task, NULL);
}

static void finish(const direct_task *task)
{
    const direct_plan *plan = task->plan;
    if (plan->pass->z.data)
        for_each_phase(task, store_z);
    const block_epilogue steps = {.kernels = plan->kernel->sums, .activation = plan->pass->activation};
    dnnb_run_epilogue(&steps, (plane){task->c.data, 0}, 1, plan->all_sums);
    for_each_phase(task, store_result);
}

static void run_tile(const direct_run *run, const box *cells, char *scratch)
{
    const direct_plan *plan = &run->plan;
    direct_task task = {.plan = plan, .map = &run->scratch, .scratch = scratch, .cells = *cells, .pixels = *cells};
    for (int i = 0; i < SPACE_AXES; i++) {
        const range along = cells->along[SPACE + i];
        strand *strands = (strand *)(void *)(scratch + run->scratch.strands[i]);
        task.strands[i] = strands;
        task.strand_counts[i] = dnnb_list_strands(plan, SPACE + i, along, strands);
        task.pixels.along[SPACE + i] = dnnb_pixels_of_cells(plan, SPACE + i, along);
    }
    task.c = image_crop(plan->result, &task.pixels);
    if (!plan->writes_result) {
        task.c.data = scratch + run->scratch.sums;
        task.c.type = plan->sums.type;
        memcpy(task.c.strides, plan->sums.strides, sizeof task.c.strides);
        /* An activation also meets the gaps between the sums. */
        if (plan->scatters || plan->pass->activation.kind != DNNB_ACTIVATION_NONE)
            memset(task.c.data, 0, (size_t)(plan->all_sums * plan->kernel->sums->bytes));
    }
    stage_bias(&task);
    const int64_t channels = plan->words;
    for (int64_t number = 0; number * plan->chunk < channels; number++) {
        task.chunk = piece(channels, plan->chunk, number);
        multiply_chunk(&task);
    }
    if (!plan->writes_result)
        finish(&task);
}

static void run_task(const void *context, const box *task, char *scratch)
{
    box cells = *task;
    for (int64_t group = task->along[GROUP].begin; group < task->along[GROUP].end; group++) {
        cells.along[GROUP] = (range){group, group + 1};
        run_tile(context, &cells, scratch);
    }
}

static dnnb_status run_tiles(dnnb_stream *stream, const void *context)
{
    const direct_run *run = context;
    stream->own_kernel = direct_kernel_name(run->plan.is_across_pixels);
    const box_tiling tasks = dnnb_direct_tasks(&run->plan);
    return dnnb_run_boxes(stream, run->plan.team, &tasks, run->scratch.end, run_task, run);
}

dnnb_status dnnb_convolve_direct(dnnb_stream *stream, const convolution_pass *pass, double rival_cycles, bool *ran)
{
    const convolution_pass trimmed = dnnb_without_idle_taps(*pass);
    direct_run run;
    *ran = dnnb_plan_direct(stream, &trimmed, &run.plan) && run.plan.cycles < rival_cycles;
    if (!*ran)
        return DNNB_OK;
    run.scratch = map_scratch(&run.plan);
    if (run.plan.is_across_pixels && dnnb_meets_zeros(&trimmed))
        return dnnb_run_minding_non_finite(stream, trimmed, false, run_tiles, &run);
    return run_tiles(stream, &run);
}
