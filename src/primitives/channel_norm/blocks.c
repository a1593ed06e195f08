/* Turns the tensors of a batch or group norm into the kernels' blocks, which are borrowed if they can be. */
#include "primitives/channel_norm/plan.h"

/* Transposing wants this many lines at a time, which uses all of each cache line on the other side. */
enum { MIN_STAGED_LINES = 32 };

/* Backward may not read x. Then dy stands in for it, and the kernels ignore what they make of that. */
static int list_tensors(const channel_norm_problem *problem, dnnb_input tensors[NORM_TENSORS])
{
    const bool uses_x = channel_norm_reads_x(problem);
    tensors[0] = uses_x ? problem->x : problem->dy;
    tensors[1] = problem->is_backward ? problem->dy : problem->residual;
    tensors[2] = problem->saved_y;
    tensors[NORM_OUT] = as_input(problem->out);
    return tensors[2].desc ? 3 : tensors[1].desc ? 2 : 1;
}

/* Batch norm's samples join its pixels, unless that would break the pixels up into runs. */
static bool joins_samples(const dnnb_input tensors[NORM_TENSORS], const dnnb_desc *lead, const axis_list *joined)
{
    nest index;
    dnnb_nest_init(&index, joined, lead->dims, lead->strides);
    if (lead->dims[0] == 1 || nest_stride(&index) == lead->strides[0])
        return true;
    for (int i = 0; i < NORM_TENSORS && index.depth == 1; i++)
        if (tensors[i].desc && tensors[i].desc != lead)
            dnnb_nest_init(&index, joined, lead->dims, tensors[i].desc->strides);
    return index.depth == 1;
}

static grouping group_axes(const norm_plan *plan, const dnnb_input tensors[NORM_TENSORS], const dnnb_desc *lead)
{
    grouping axes = {.rows = axes_between(1, 2), .columns = axes_outside(1, 2, lead->rank)};
    if (plan->problem->is_batch_norm) {
        dnnb_axes_sort(&axes.columns, lead->strides);
        if (joins_samples(tensors, lead, &axes.columns))
            return axes;
    }
    axes.batch = axes_between(0, 1);
    axes.columns = axes_between(2, lead->rank);
    dnnb_axes_sort(&axes.columns, lead->strides);
    return axes;
}

static bool lies_in_lines(const norm_plan *plan, int tensor)
{
    const view *of = &plan->tensors[tensor];
    const bool is_blended = tensor == NORM_OUT && plan->problem->beta != 0;
    return !is_blended && of->columns.depth == 1 && nest_is_contiguous(plan->across ? &of->rows : &of->columns);
}

static norm_pass plan_pass(const norm_plan *plan, int inputs, bool writes)
{
    const dnnb_dtype type = plan->tensors[0].type, work_type = plan->kernels->type;
    norm_pass pass = {.inputs = inputs, .writes = writes};
    for (int i = 0; i < NORM_TENSORS; i++)
        if (pass_has_tensor(pass, i) && (plan->tensors[i].type != type || !lies_in_lines(plan, i)))
            return pass;
    if (type == work_type || converts_in_kernels(plan->kernels, type))
        pass.type = type;
    return pass;
}

void dnnb_view_norm_tensors(norm_plan *plan)
{
    dnnb_input tensors[NORM_TENSORS];
    const int inputs = list_tensors(plan->problem, tensors);
    /* x is read twice, so its layout leads, unless it is broadcast. */
    const bool writes = tensors[NORM_OUT].desc;
    const int lead = writes && tensors[0].desc->packing == PACKING_OVERLAPPING ? NORM_OUT : 0;
    const grouping axes = group_axes(plan, tensors, tensors[lead].desc);
    for (int i = 0; i < NORM_TENSORS; i++)
        if (tensors[i].desc)
            dnnb_view_init_strided(&plan->tensors[i], tensors[i], tensors[i].desc->dims, tensors[i].desc->strides,
                                   &axes);
    const view *leader = &plan->tensors[lead];
    plan->samples = leader->batch.size;
    plan->channels = leader->rows.size;
    plan->pixels = leader->columns.size;
    plan->across = nest_is_tighter(&leader->rows, &leader->columns);
    plan->measuring = plan_pass(plan, plan->problem->is_backward ? inputs : 1, false);
    plan->applying = plan_pass(plan, inputs, writes);
}

static channel_lines borrow_lines(const norm_plan *plan, int tensor, const norm_box *box)
{
    const view *of = &plan->tensors[tensor];
    const int64_t sample = nest_stride(&of->batch), channel = nest_stride(&of->rows), pixel = nest_stride(&of->columns);
    const int64_t offset = box->samples.begin * sample + box->channels.begin * channel + box->pixels.begin * pixel;
    return (channel_lines){advance(of->data, offset, of->type), sample, plan->across ? pixel : channel};
}

/* Fills the lines of an input, or empties those of the output. */
static void stage_lines(const norm_plan *plan, int tensor, const norm_box *box, channel_lines lines)
{
    const window part = {box->channels.begin, box->pixels.begin, length(box->channels), length(box->pixels)};
    const window place = plan->across ? flipped(part) : part;
    for (int64_t sample = 0; sample < length(box->samples); sample++) {
        const matrix image = view_matrix(&plan->tensors[tensor], box->samples.begin + sample);
        const matrix of_lines = plan->across ? transposed(image) : image;
        const plane staged = {advance(lines.data, sample * lines.sample_stride, plan->kernels->type),
                              lines.line_stride};
        if (tensor == NORM_OUT)
            dnnb_stage_out(plan->kernels, of_lines, place, staged, 1, plan->problem->beta);
        else
            stage_in(plan->kernels, of_lines, place, staged);
    }
}

static bool is_staged(const block_walk *walk, int tensor)
{
    const norm_plan *plan = walk->plan;
    return !walk->pass.type && (plan->tensors[tensor].type != plan->kernels->type || !lies_in_lines(plan, tensor));
}

static void join_pixels(channel_block *block, int64_t count)
{
    block->pixels /= count;
    block->channels *= count;
    for (int i = 0; i < MAX_NORM_INPUTS; i++)
        block->in[i].line_stride *= count;
    block->out.line_stride *= count;
}

static void visit_block(const block_walk *walk, const norm_box *box, int64_t pixels_per_line)
{
    const norm_plan *plan = walk->plan;
    channel_block block;
    block.samples = length(box->samples);
    block.channels = length(box->channels);
    block.pixels = length(box->pixels);
    block.rows_per_sample = plan->problem->is_batch_norm ? 0 : length(walk->slab->channels);
    block.first_row = (box->samples.begin - walk->slab->samples.begin) * block.rows_per_sample +
                      (box->channels.begin - walk->slab->channels.begin);
    block.across = plan->across;
    block.is_far = plan->is_far && walk->pass.type;
    block.bypasses_caches = plan->bypasses_caches && walk->pass.type;
    block.type = walk->pass.type ? walk->pass.type : plan->kernels->type;
    block.inputs = walk->pass.inputs;
    block.activation = plan->problem->activation;
    for (int i = 0; i < NORM_TENSORS; i++) {
        channel_lines *lines = i == NORM_OUT ? &block.out : &block.in[i];
        if (!pass_has_tensor(walk->pass, i)) {
            *lines = (channel_lines){0};
        } else if (!is_staged(walk, i)) {
            *lines = borrow_lines(plan, i, box);
        } else {
            *lines = (channel_lines){.data = walk->buffers + i * buffer_bytes(plan->kernels, STAGED_ELEMENTS),
                                     .sample_stride = block.channels * block.pixels,
                                     .line_stride = plan->across ? block.channels : block.pixels};
            if (i != NORM_OUT)
                stage_lines(plan, i, box, *lines);
        }
    }
    if (pixels_per_line > 1)
        join_pixels(&block, pixels_per_line);
    walk->visit(walk->context, &block);
    if (walk->pass.writes && is_staged(walk, NORM_OUT))
        stage_lines(plan, NORM_OUT, box, block.out);
}

static range up_to(int64_t first, int64_t count, range within)
{
    return (range){first, min(first + count, within.end)};
}

static bool transposes(const block_walk *walk)
{
    for (int i = 0; i < NORM_TENSORS; i++) {
        const view *of = &walk->plan->tensors[i];
        if (pass_has_tensor(walk->pass, i) && nest_is_tighter(&of->rows, &of->columns) != walk->plan->across)
            return true;
    }
    return false;
}

static void walk_in_pieces(const block_walk *walk, const norm_box *box)
{
    const bool across = walk->plan->across;
    const int64_t all_lines = length(across ? box->pixels : box->channels);
    const int64_t whole_line = length(across ? box->channels : box->pixels);
    const int64_t least_lines = transposes(walk) ? min(all_lines, MIN_STAGED_LINES) : 1;
    const int64_t line = min(whole_line, STAGED_ELEMENTS / least_lines);
    const int64_t lines = min(all_lines, STAGED_ELEMENTS / line), samples = STAGED_ELEMENTS / (lines * line);
    const int64_t channels = across ? line : lines, pixels = across ? lines : line;
    for (int64_t sample = box->samples.begin; sample < box->samples.end; sample += samples)
        for (int64_t pixel = box->pixels.begin; pixel < box->pixels.end; pixel += pixels)
            for (int64_t channel = box->channels.begin; channel < box->channels.end; channel += channels)
                visit_block(walk,
                            &(norm_box){.samples = up_to(sample, samples, box->samples),
                                        .channels = up_to(channel, channels, box->channels),
                                        .pixels = up_to(pixel, pixels, box->pixels)},
                            1);
}

void dnnb_walk_norm_blocks(const block_walk *walk, const norm_box *box)
{
    if (length(box->samples) == 0 || length(box->channels) == 0 || length(box->pixels) == 0)
        return;
    if (!walk->pass.type) {
        walk_in_pieces(walk, box);
        return;
    }
    const int64_t pixels_per_line = walk->plan->pixels_per_line;
    norm_box joined = *box, rest = *box;
    joined.pixels.end = rest.pixels.begin = box->pixels.end - length(box->pixels) % pixels_per_line;
    visit_block(walk, &joined, pixels_per_line);
    if (length(rest.pixels) > 0)
        visit_block(walk, &rest, 1);
}
