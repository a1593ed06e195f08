/* Pooling that walks each window, in boxes of its result, which is y or dx. Vectors run across the channels, so a box
   that is not channels-last is transposed as it is staged, unless forward's vectors can run along its
   rows. Backward takes every window that reaches into its box, and so needs no atomic sums.

   Large windows that overlap, or whose sums would be long, are taken in two steps: along the width, and the rest. */
#include <string.h>

#include "kernels/pixels.h"
#include "primitives/pooling/windows.h"

enum {
    /* A box has at least a cache line of channels, or if they lie together a stretch worth prefetching. */
    LINE_CHANNELS = 16,
    STAGED_CHANNELS = 256,
    BORROWED_CHANNELS = 1024,
    /* On Zen 5, starting a window and storing its result take as long as so many taps. */
    WINDOW_TAPS = 8
};

typedef struct {
    const pooling_problem *problem;
    const kernel_table *kernels;
    bool is_backward, is_max, is_in_two_steps;
    pooling_method method;
    image x, y, indices, dx; /* y is dy in backward */
    double beta;
} pooling_run;

static const char *const method_names[] = {
    [BY_CHANNELS] = "pooling", [BY_WIDE_WINDOWS] = "pooling_wide", [BY_NEIGHBOURS] = "pooling_rows"};

/* Where a box's buffers start in its scratch, which begins with its spans. */
typedef struct {
    int64_t x, y, indices, dx;
    int64_t step_spans, between, between_indices; /* for two steps */
    int64_t end;
} scratch_layout;

/* Few channels are not padded, so that a large window takes no more room than it does in x. */
static int64_t staged_pitch(const pooling_run *run, const int64_t *dims)
{
    const int64_t channels = image_channels(dims);
    return channels <= LINE_CHANNELS ? channels : staggered_stride(run->kernels, channels);
}

static image staged_image(const pooling_run *run, void *buffer, const int64_t *dims)
{
    return dnnb_packed_image(buffer, run->kernels->type, dims, PIXEL_MAJOR, staged_pitch(run, dims));
}

static int64_t staged_bytes(const pooling_run *run, const int64_t *dims)
{
    return buffer_bytes(run->kernels, image_pixels(dims) * staged_pitch(run, dims));
}

static scratch_layout lay_out(const pooling_run *run, const int64_t *dims)
{
    const pooling_shape *shape = &run->problem->shape;
    int64_t outputs[IMAGE_AXES], inputs[IMAGE_AXES];
    memcpy(outputs, dims, sizeof outputs);
    memcpy(inputs, dims, sizeof inputs);
    if (run->is_backward)
        dnnb_most_outputs(shape, dims, outputs);
    for (int axis = SPACE; axis < IMAGE_AXES && run->problem->x.desc; axis++)
        inputs[axis] = most_pooled_inputs(axis_of(shape, axis), outputs[axis]);
    scratch_layout at = {.x = span_bytes(outputs)};
    at.y = at.x + (run->problem->x.desc ? staged_bytes(run, inputs) : 0);
    at.indices = at.y + staged_bytes(run, outputs);
    at.dx = at.indices + (run->is_max ? staged_bytes(run, outputs) : 0);
    at.end = at.step_spans = at.dx + (run->is_backward ? staged_bytes(run, dims) : 0);
    if (run->is_in_two_steps) {
        inputs[WIDTH] = outputs[WIDTH];
        at.between = at.step_spans + span_bytes(inputs);
        at.between_indices = at.between + staged_bytes(run, inputs);
        at.end = at.between_indices + (run->is_max ? staged_bytes(run, inputs) : 0);
    }
    return at;
}

static int64_t footprint(const void *context, const int64_t *dims)
{
    return lay_out(context, dims).end;
}

/* The kernel converts indices as it goes, and in f32 halves too, which pays if they fill a vector. */
static bool can_borrow(const pooling_run *run, const image *of)
{
    const kernel_table *kernels = run->kernels;
    const bool takes_halves = converts_in_kernels(kernels, of->type) && image_channels(of->dims) >= kernels->lanes;
    if (run->method != BY_CHANNELS)
        return run->method == BY_NEIGHBOURS;
    return is_pixel_major(of) && (of->type == kernels->type || takes_halves || !dtype_is_floating(of->type));
}

static image read_box(const pooling_run *run, image part, void *buffer)
{
    if (can_borrow(run, &part))
        return part;
    const image staged = staged_image(run, buffer, part.dims);
    dnnb_load_image(run->kernels, part, staged);
    return staged;
}

/* Between the two steps, an image has x's rows and y's columns. */
typedef struct {
    pooling_block along_width, along_rest;
    image between;
} two_steps;

static two_steps split_block(const pooling_run *run, const pooling_block *block, const image *x, char *scratch,
                             const scratch_layout *at)
{
    const int width = WIDTH - SPACE;
    int64_t dims[IMAGE_AXES];
    memcpy(dims, x->dims, sizeof dims);
    dims[WIDTH] = block->dims[POOLED_SPACE + width];
    two_steps steps = {*block, *block, staged_image(run, scratch + at->between, dims)};
    pooling_span *spans = (pooling_span *)(void *)(scratch + at->step_spans);
    for (int i = 0; i < SPACE_AXES; i++) {
        pooling_block *leaves_alone = i == width ? &steps.along_rest : &steps.along_width;
        leaves_alone->dims[POOLED_SPACE + i] = dims[SPACE + i];
        leaves_alone->spans[i] = spans;
        for (int64_t p = 0; p < dims[SPACE + i]; p++)
            *spans++ = i == width ? (pooling_span){p, block->spans[i][p].taps > 0, block->spans[i][p].counted}
                                  : (pooling_span){p, 1, 1};
    }
    steps.along_width.divisor = 1;
    steps.along_width.y = steps.along_width.indices = steps.along_rest.x = dnnb_pooled_array(&steps.between);
    steps.along_width.indices.data = steps.along_rest.beside_x =
        block->indices.data ? scratch + at->between_indices : NULL;
    return steps;
}

/* Takes x to the y and the indices that the windows have been given. */
static void pool_x(const pooling_run *run, windows of, char *scratch, const scratch_layout *at)
{
    of.x = dnnb_crop_x(&run->problem->shape, run->x, of.inputs);
    of.method = run->method;
    if (run->method == BY_CHANNELS)
        of.x = read_box(run, of.x, scratch + at->x);
    const pooling_block block = dnnb_pooling_block(run->problem, &of, (pooling_span *)(void *)scratch);
    const pooling_step step = run->is_max ? POOL_MAX : POOL_AVERAGE;
    if (!run->is_in_two_steps) {
        (run->method == BY_CHANNELS ? run->kernels->pixels->pool : run->kernels->pixels->pool_rows)(&block, step);
        return;
    }
    const two_steps steps = split_block(run, &block, &of.x, scratch, at);
    run->kernels->pixels->pool(&steps.along_width, step);
    run->kernels->pixels->pool(&steps.along_rest, block.indices.data ? POOL_MAX_OF_MAXIMA : step);
}

static void forward_box(const void *context, const box *place, char *scratch)
{
    const pooling_run *run = context;
    const image y = image_crop(run->y, place), indices = image_crop(run->indices, place);
    const scratch_layout at = lay_out(run, y.dims);
    const bool borrows_y = run->beta == 0 && can_borrow(run, &y);
    const bool borrows_indices = !indices.data || can_borrow(run, &indices);
    windows of = dnnb_windows_of(&run->problem->shape, place);
    of.y = borrows_y ? y : staged_image(run, scratch + at.y, y.dims);
    of.indices = borrows_indices ? indices : staged_image(run, scratch + at.indices, y.dims);
    pool_x(run, of, scratch, &at);
    if (!borrows_y)
        dnnb_store_image(run->kernels, y, of.y, run->beta);
    if (!borrows_indices)
        dnnb_store_image(run->kernels, indices, of.indices, 0);
}

static image find_indices(const pooling_run *run, box outputs, char *scratch, const scratch_layout *at)
{
    int64_t dims[IMAGE_AXES];
    box_dims(&outputs, dims);
    const windows of = {.outputs = outputs,
                        .inputs = dnnb_inputs_of(&run->problem->shape, outputs),
                        .y = staged_image(run, scratch + at->y, dims),
                        .indices = staged_image(run, scratch + at->indices, dims)};
    pool_x(run, of, scratch, at);
    return of.indices;
}

/* For windows that do not overlap. */
static bool covers(const pooling_block *block, const image *dx)
{
    for (int i = 0; i < SPACE_AXES; i++) {
        int64_t taps = 0;
        for (int64_t p = 0; p < block->dims[POOLED_SPACE + i]; p++)
            taps += block->spans[i][p].taps;
        if (taps < dx->dims[SPACE + i])
            return false;
    }
    return true;
}

static void spread_gradient(const pooling_run *run, const windows *over, char *scratch, const scratch_layout *at)
{
    const kernel_table *kernels = run->kernels;
    const pooling_shape *shape = &run->problem->shape;
    pooling_block block = dnnb_pooling_block(run->problem, over, (pooling_span *)(void *)scratch);
    const bool scatters = run->is_max && over->x.type == kernels->type && dnnb_can_scatter_into(&over->x) &&
                          dnnb_scattering_pays(kernels, shape, block.dims[POOLED_CHANNEL]);
    if (scatters || !block.overwrites || !covers(&block, &over->x))
        dnnb_clear_elements(over->x);
    if (scatters) {
        dnnb_scatter_block(kernels, &block);
    } else if (run->is_max || !run->is_in_two_steps) {
        kernels->pixels->pool(&block, run->is_max ? POOL_MAX_GRADIENT : POOL_AVERAGE_GRADIENT);
    } else {
        const two_steps steps = split_block(run, &block, &over->x, scratch, at);
        dnnb_clear_image(steps.between);
        kernels->pixels->pool(&steps.along_rest, POOL_AVERAGE_GRADIENT);
        kernels->pixels->pool(&steps.along_width, POOL_AVERAGE_GRADIENT);
    }
}

static void backward_box(const void *context, const box *place, char *scratch)
{
    const pooling_run *run = context;
    const pooling_shape *shape = &run->problem->shape;
    const image dx = image_crop(run->dx, place);
    const scratch_layout at = lay_out(run, dx.dims);
    windows over = dnnb_windows_over(shape, place);
    if (run->problem->x.desc)
        over.indices = find_indices(run, over.outputs, scratch, &at);
    else if (run->is_max)
        over.indices = read_box(run, dnnb_crop_y(shape, run->indices, over.outputs), scratch + at.indices);
    over.y = read_box(run, dnnb_crop_y(shape, run->y, over.outputs), scratch + at.y);
    const bool rounds_once = dx.type == run->kernels->type || !windows_overlap(shape);
    const bool borrows_dx = run->beta == 0 && rounds_once && can_borrow(run, &dx);
    over.x = borrows_dx ? dx : staged_image(run, scratch + at.dx, dx.dims);
    spread_gradient(run, &over, scratch, &at);
    if (!borrows_dx)
        dnnb_store_image(run->kernels, dx, over.x, run->beta);
}

/* Boxes are no smaller than what they share with their neighbours. */
static box_tiling cut_boxes(const pooling_run *run, const image *result, bool is_channels_last, int team)
{
    box_limits limits = {.footprint = footprint, .context = run, .cuts_channels_first = !is_channels_last};
    int64_t least[IMAGE_AXES] = {1, 1, 1};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const pooling_axis *along = axis_of(&run->problem->shape, axis);
        if (!run->is_backward)
            limits.least[axis] = is_adaptive(along) ? 1 : 2 * shared_inputs(along) / along->slide.stride;
        else
            limits.least[axis] = 2 * (run->problem->x.desc ? most_pooled_inputs(along, 1) - 1 : shared_inputs(along));
        least[axis] = clamp(limits.least[axis], 1, result->dims[axis]);
    }
    limits.least[WIDTH] = max(limits.least[WIDTH], MIN_POOLED_WIDTH);
    if (run->method == BY_WIDE_WINDOWS)
        limits.least[WIDTH] = 1;
    if (run->method != BY_CHANNELS)
        return dnnb_cut_team_boxes(result->dims, limits, team);
    const int64_t most_channels = max(MAX_LEAST_BYTES / footprint(run, least), 1), groups = result->dims[GROUP];
    limits.least[GROUP] = min(most_channels, !is_channels_last                    ? LINE_CHANNELS
                                             : result->type == run->kernels->type ? BORROWED_CHANNELS
                                                                                  : STAGED_CHANNELS);
    limits.least[CHANNEL] = ceil_div(limits.least[GROUP], groups);
    if (groups < LINE_CHANNELS && groups * LINE_CHANNELS <= most_channels) /* enough samples for whole vectors */
        limits.least[CHANNEL] = LINE_CHANNELS / (groups & -groups);
    return dnnb_cut_team_boxes(result->dims, limits, team);
}

/* The channels become groups. Where they lie apart anyway, the samples help them to fill the vectors. */
static image image_for(dnnb_input tensor, int64_t channels, bool keeps_samples)
{
    const image of = dnnb_image_of(tensor, channels);
    return keeps_samples ? of : image_swap(of, SAMPLE, CHANNEL);
}

/* The time of an output in two steps, counted in taps. */
static double taps_in_two_steps(const pooling_shape *shape)
{
    const pooling_axis *axes = shape->axes;
    const double rows = (double)axes[0].size * (double)axes[1].size;
    const double pooled_rows = (double)max(axes[0].outputs, 1) * (double)max(axes[1].outputs, 1);
    return usual_taps(&axes[0]) * usual_taps(&axes[1]) +
           (usual_taps(&axes[2]) + WINDOW_TAPS) * fmax(rows / pooled_rows, 1);
}

static bool takes_two_steps(const pooling_problem *problem)
{
    const pooling_shape *shape = &problem->shape;
    const double terms =
        (double)most_taps(&shape->axes[0]) * (double)most_taps(&shape->axes[1]) * (double)most_taps(&shape->axes[2]);
    const bool is_long_sum = problem->options.mode == DNNB_POOLING_AVERAGE && terms > MAX_F32_AVERAGED;
    if (!windows_overlap(shape))
        return is_long_sum && !problem->dx.desc;
    return is_long_sum || taps_in_two_steps(shape) < usual_window_taps(shape);
}

/* Whether x and the results can be used as they lie, by vectors of neighbouring outputs. */
static bool suits_neighbours(const pooling_problem *problem, const kernel_table *kernels, const image *x)
{
    const pooling_axis *width = axis_of(&problem->shape, WIDTH);
    const image y = dnnb_image_of(as_input(problem->y), 1), indices = dnnb_image_of(problem->indices, 1);
    return !is_adaptive(width) && width->slide.stride <= MAX_POOLED_STRIDE && problem->options.beta == 0 &&
           x->type == kernels->type && y.type == kernels->type && x->strides[WIDTH] == 1 && y.strides[WIDTH] == 1 &&
           (!indices.data || indices.strides[WIDTH] == 1) && !takes_two_steps(problem);
}

/* On Zen 5, they beat transposing from rows of so many outputs, and so many more for each that meets the padding. */
static bool neighbours_pay(const pooling_shape *shape, const kernel_table *kernels)
{
    enum { MIN_OUTPUTS = 32, OUTPUTS_FOR_AN_EDGE = 16 };
    const pooling_axis *width = axis_of(shape, WIDTH);
    const int64_t outputs = length(width->y_part);
    const int64_t edges = 2 * ceil_div(clamp(width->slide.padding, 0, outputs), width->slide.stride);
    if (has_few_planes(kernels, shape))
        return outputs - edges >= MAX_LANES;
    return outputs >= MIN_OUTPUTS + OUTPUTS_FOR_AN_EDGE * edges;
}

static pooling_method choose_method(const pooling_problem *problem, const kernel_table *kernels, const image *x)
{
    if (problem->dx.desc)
        return BY_CHANNELS;
    if ((x->type == kernels->type || kernels->type == DNNB_F32) && dnnb_has_wide_windows(kernels, &problem->shape, x))
        return BY_WIDE_WINDOWS;
    return suits_neighbours(problem, kernels, x) && neighbours_pay(&problem->shape, kernels) ? BY_NEIGHBOURS
                                                                                             : BY_CHANNELS;
}

dnnb_status dnnb_walk_windows(dnnb_stream *stream, const pooling_problem *problem, const kernel_table *kernels)
{
    const bool is_backward = problem->dx.desc;
    const dnnb_input large = is_backward ? as_input(problem->dx) : problem->x;
    const dnnb_input small = is_backward ? problem->dy : as_input(problem->y);
    const int64_t channels = problem->shape.dims[1];
    const image lead = dnnb_image_of(large, 1);
    const pooling_method method = choose_method(problem, kernels, &lead);
    const bool is_along_rows = method != BY_CHANNELS;
    const bool adds_partial_vectors = is_backward && windows_overlap(&problem->shape) && 2 * channels <= kernels->lanes;
    const bool is_channels_last = dnnb_is_channels_last(&lead) && !adds_partial_vectors;
    const pooling_run run = {.problem = problem,
                             .kernels = kernels,
                             .is_backward = is_backward,
                             .is_max = problem->options.mode == DNNB_POOLING_MAX,
                             .is_in_two_steps = !is_along_rows && takes_two_steps(problem),
                             .method = method,
                             .x = image_for(problem->x, channels, is_channels_last || is_along_rows),
                             .y = image_for(small, channels, is_channels_last || is_along_rows),
                             .indices = image_for(problem->indices, channels, is_channels_last || is_along_rows),
                             .dx = image_for(as_input(problem->dx), channels, is_channels_last || is_along_rows),
                             .beta = is_backward ? problem->options.beta_dx : problem->options.beta};
    const int64_t filled = is_along_rows ? kernels->lanes : clamp(image_channels(run.y.dims), 1, kernels->lanes);
    const double taps = run.is_in_two_steps ? taps_in_two_steps(&problem->shape) : usual_window_taps(&problem->shape);
    const double per_output = (taps + WINDOW_TAPS) * 2 / (double)filled;
    const int team =
        dnnb_stream_team(stream, (double)small.desc->elements * per_output + (double)large.desc->elements / 2);
    const box_tiling boxes = cut_boxes(&run, is_backward ? &run.dx : &run.y, is_channels_last, team);
    stream->own_kernel = is_backward ? "pooling_backward" : method_names[method];
    return dnnb_run_boxes(stream, team, &boxes, footprint(&run, boxes.each), is_backward ? backward_box : forward_box,
                          &run);
}
