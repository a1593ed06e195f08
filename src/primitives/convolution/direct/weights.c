/* The tasks of a weights pass. */
#include "primitives/convolution/direct/weights.h"

#include <string.h>

#include "product/indices.h"

typedef struct {
    const weights_plan *plan;
    int64_t dy_start, sums_start, rows_start, terms_start; /* in a task's scratch, which starts with x */
    image shares; /* the first of the partial results, which lie end to end, or NULL data */
} weights_run;

/* One box, on its way through a tile. */
typedef struct {
    const weights_plan *plan;
    const box *pixels;
    word_origin x, dy;
    void *sums, *terms;
    offset_list rows;
    int64_t outputs;
} box_product;

/* The rows of one call: every tap along the axes whose padding is multiplied. They are in the order in which x lies, so
   that a tile of them reads few cache lines. */
static offset_list list_rows(const weights_plan *plan, int64_t channels, void *room)
{
    const int64_t *in_sums = plan->sums.first_copy.strides;
    const offset_pair channel = {plan->x.first_copy.strides[CHANNEL], in_sums[CHANNEL]};
    const bool are_channels_inner = is_interleaved(&plan->x.first_copy);
    offset_list rows = list_of_one(room, (offset_pair){0});
    list_repeat(&rows, are_channels_inner ? channels : 1, channel);
    for (int axis = WIDTH; axis >= SPACE; axis--) {
        const int64_t count = rows.count, taps = plan->use.skips_padding[axis - SPACE] ? 1 : plan->pass.w.dims[axis];
        for (int64_t tap = 1; tap < taps; tap++)
            list_again(&rows, count, (offset_pair){tap_offset(&plan->x, axis, tap), tap * in_sums[axis]});
    }
    list_repeat(&rows, are_channels_inner ? 1 : channels, channel);
    return rows;
}

/* A term is a pixel, or else a vector of them, which runs on from row to row. */
static offset_list list_terms(const weights_plan *plan, const int64_t *pixels, void *room)
{
    const int64_t lanes = plan->kernel->sums->lanes;
    offset_list terms = list_of_one(room, (offset_pair){0});
    if (plan->use.reads_vectors)
        list_repeat(&terms, ceil_div((pixels[HEIGHT] - 1) * output_stride(&plan->dy, HEIGHT) + pixels[WIDTH], lanes),
                    (offset_pair){lanes, lanes});
    for (int axis = plan->use.reads_vectors ? DEPTH : WIDTH; axis >= 0; axis--)
        if (axis == SAMPLE || axis >= SPACE)
            list_repeat(&terms, pixels[axis],
                        (offset_pair){output_stride(&plan->x, axis), output_stride(&plan->dy, axis)});
    return terms;
}

/* The part of a box that meets x at the taps chosen so far. */
typedef struct {
    int64_t pixels[IMAGE_AXES];
    int64_t in_x, in_dy, in_sums;
} box_part;

static void multiply_part(const box_product *of, const box_part *part)
{
    const weights_plan *plan = of->plan;
    const kernel_table *kernels = plan->kernel->sums;
    const offset_list terms = list_terms(plan, part->pixels, of->terms);
    const indirect_product block = {.m = of->rows.count,
                                    .n = plan->use.reads_vectors ? of->outputs : align_up(of->outputs, kernels->lanes),
                                    .k = terms.count,
                                    .rows = of->rows.at,
                                    .terms = terms.at,
                                    .a = advance(of->x.data, part->in_x, kernels->type),
                                    .b = advance(of->dy.data, part->in_dy, kernels->type),
                                    .c = advance(of->sums, part->in_sums, kernels->type),
                                    .c_type = kernels->type};
    if (plan->use.reads_vectors)
        plan->kernel->multiply_indirect_dots(&block, plan->dy.first_copy.strides[CHANNEL]);
    else
        plan->kernel->multiply_indirect(&block);
}

/* Takes the taps apart along this axis and the later ones, wherever the padding is skipped. */
static void multiply_taps(const box_product *of, int axis, const box_part *whole)
{
    const weights_plan *plan = of->plan;
    while (axis < IMAGE_AXES && !plan->use.skips_padding[axis - SPACE])
        axis++;
    if (axis == IMAGE_AXES) {
        multiply_part(of, whole);
        return;
    }
    const sliding slide = plan->pass.slide[axis - SPACE];
    for (int64_t tap = 0; tap < slide.taps; tap++) {
        const range inside = steps_within(tap_position(slide, of->pixels->along[axis].begin, tap), slide.stride,
                                          whole->pixels[axis], (range){0, plan->pass.x.dims[axis]});
        box_part part = *whole;
        part.pixels[axis] = length(inside);
        part.in_x += inside.begin * output_stride(&plan->x, axis) + tap_offset(&plan->x, axis, tap);
        part.in_dy += inside.begin * output_stride(&plan->dy, axis);
        part.in_sums += tap * plan->sums.first_copy.strides[axis];
        if (length(inside) > 0)
            multiply_taps(of, axis + 1, &part);
    }
}

/* Whether the microkernel will read words that lie outside the image. */
static bool reads_gaps(const weights_plan *plan, const word_layout *layout, const excerpt *of)
{
    bool does = plan->use.reads_vectors || of->outputs.along[SAMPLE].end > of->of->dims[SAMPLE];
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const sliding slide = layout->along[axis - SPACE].slide;
        const range outputs = of->outputs.along[axis];
        does |= !plan->use.skips_padding[axis - SPACE] &&
                (tap_position(slide, outputs.begin, 0) < 0 ||
                 tap_position(slide, outputs.end - 1, slide.taps - 1) >= of->of->dims[axis]);
    }
    return does;
}

static word_origin read_box(const weights_plan *plan, const image *of, const word_layout *layout, const box *pixels,
                            bool is_first, void *buffer)
{
    const int64_t half = plan->boxes.total[plan->pair_axis];
    word_source from = {plan->making, {of, *pixels}, {of, *pixels}};
    from.second.outputs.along[plan->pair_axis].begin += half;
    from.second.outputs.along[plan->pair_axis].end += half;
    const bool clears = is_first || reads_gaps(plan, layout, &from.first) ||
                        (pairs_pixels(plan) && reads_gaps(plan, layout, &from.second));
    return dnnb_read_words(plan->kernel, layout, &from, clears, buffer);
}

static void run_task(const void *context, const box *task, char *scratch)
{
    const weights_run *run = context;
    const weights_plan *plan = run->plan;
    const kernel_table *kernels = plan->kernel->sums;
    box pixels;
    box_product step = {.plan = plan,
                        .pixels = &pixels,
                        .sums = scratch + run->sums_start,
                        .terms = scratch + run->terms_start,
                        .rows = list_rows(plan, length(task->along[CHANNEL]), scratch + run->rows_start),
                        .outputs = length(task->along[SAMPLE])};
    memset(step.sums, 0, (size_t)(plan->sums.words * kernels->bytes));
    const range numbers = share(dnnb_box_count(&plan->boxes), plan->tasks.total[SHARE], task->along[SHARE].begin);
    for (int64_t number = numbers.begin; number < numbers.end; number++) {
        pixels = dnnb_box_at(&plan->boxes, number);
        pixels.along[GROUP] = task->along[GROUP];
        pixels.along[CHANNEL] = task->along[CHANNEL];
        step.x = read_box(plan, &plan->pass.x, &plan->x, &pixels, number == numbers.begin, scratch);
        pixels.along[CHANNEL] = task->along[SAMPLE];
        step.dy = read_box(plan, &plan->pass.y, &plan->dy, &pixels, number == numbers.begin, scratch + run->dy_start);
        box_part whole = {.in_x = step.x.offset, .in_dy = step.dy.offset};
        box_dims(&pixels, whole.pixels);
        multiply_taps(&step, SPACE, &whole);
    }

    image sums = plan->sums.first_copy, to = run->shares.data ? run->shares : plan->pass.w;
    sums.data = step.sums;
    to.data = advance(to.data, task->along[SHARE].begin * image_elements(to.dims), to.type);
    for (int axis = 0; axis < SPACE; axis++)
        to = image_slice(to, axis, task->along[axis]);
    dnnb_store_block(kernels, &to, &sums, run->shares.data ? 0 : plan->pass.beta);
}

static dnnb_status run_tasks(dnnb_stream *stream, weights_run *run)
{
    const weights_plan *plan = run->plan;
    const int64_t pair = sizeof(offset_pair);
    run->dy_start = staging_bytes(plan->kernel, &plan->x, plan->making);
    run->sums_start = run->dy_start + staging_bytes(plan->kernel, &plan->dy, plan->making);
    run->rows_start = run->sums_start + buffer_bytes(plan->kernel->sums, plan->sums.words);
    run->terms_start = run->rows_start + plan->tasks.each[CHANNEL] * tap_count(&plan->pass) * pair;
    const int64_t terms = max(image_pixels(plan->boxes.each), plan->dy.words / plan->kernel->sums->lanes);
    return dnnb_run_boxes(stream, plan->team, &plan->tasks, run->terms_start + terms * pair, run_task, run);
}

/* Each share has a whole dw of its own, and the descriptor of them all gets an axis for the shares. */
static dnnb_status run_in_shares(dnnb_stream *stream, weights_run *run, const convolution_pass *pass)
{
    const int64_t count = run->plan->tasks.total[SHARE], elements = image_elements(pass->w.dims);
    const axis_order channels_last = {{GROUP, SAMPLE, DEPTH, HEIGHT, WIDTH, CHANNEL}};
    const axis_order channels_first = {{GROUP, SAMPLE, CHANNEL, DEPTH, HEIGHT, WIDTH}};
    convolution_pass first = *pass;
    first.w = dnnb_packed_image(NULL, pass->kernels->type, pass->w.dims,
                                is_interleaved(&pass->w) ? channels_last : channels_first, 0);
    TRY(dnnb_workspace_array(stream, WORKSPACE_METHOD, count * elements, pass->kernels->bytes, &first.w.data));
    run->shares = run->plan->is_exchanged ? with_factors_exchanged(&first).w : first.w;
    TRY(run_tasks(stream, run));

    int64_t dims[1 + IMAGE_AXES] = {count}, strides[1 + IMAGE_AXES] = {elements};
    memcpy(dims + 1, first.w.dims, sizeof first.w.dims);
    memcpy(strides + 1, first.w.strides, sizeof first.w.strides);
    dnnb_desc terms, sums;
    TRY(dnnb_describe(&terms, first.w.type, COUNT_OF(dims), dims, strides));
    TRY(dnnb_describe_image(&pass->w, &sums));
    return dnnb_run_sum(stream, dnnb_in(&terms, first.w.data), dnnb_out(&sums, pass->w.data), 1, pass->beta);
}

typedef struct {
    const convolution_pass *pass;
    const weights_plan *plan;
} planned_pass;

static dnnb_status run_planned(dnnb_stream *stream, const void *context)
{
    const planned_pass *of = context;
    weights_run run = {.plan = of->plan};
    TRY(of->plan->tasks.total[SHARE] > 1 ? run_in_shares(stream, &run, of->pass) : run_tasks(stream, &run));
    stream->own_kernel = direct_kernel_name(of->plan->use.reads_vectors);
    return DNNB_OK;
}

/* Whether x meets zeros: those between the rows of dy or around it, or the half of a word that has no pixel. */
static bool multiplies_x_with_zeros(const weights_plan *plan)
{
    const bool has_odd_pixel =
        pairs_pixels(plan) && plan->pair_axis != SAMPLE && plan->pass.y.dims[plan->pair_axis] % 2 != 0;
    return plan->use.reads_vectors || plan->is_exchanged || has_odd_pixel;
}

dnnb_status dnnb_convolve_direct_weights(dnnb_stream *stream, const convolution_pass *pass, double rival_cycles,
                                         bool *ran)
{
    weights_plan plan;
    *ran = dnnb_plan_direct_weights(stream, pass, &plan) && plan.cycles < rival_cycles;
    if (!*ran)
        return DNNB_OK;
    const planned_pass planned = {pass, &plan};
    const bool suspects_both = multiplies_x_with_zeros(&plan);
    if (suspects_both || dnnb_weights_meet_padding(&plan))
        return dnnb_run_minding_non_finite(stream, *pass, suspects_both, run_planned, &planned);
    return run_planned(stream, &planned);
}
