/* Pooling in boxes of its result, which is y or dx. Vectors run across the channels, so a box that is not channels-last
   is transposed as it is staged. Backward takes every window that reaches into its box, and so needs no atomic sums. */
#include <string.h>

#include "frame/boxes.h"
#include "frame/elementwise.h"
#include "primitives/pooling/pooling.h"
#include "product/indices.h"

enum {
    /* The kernel keeps an index in the work type, and a window's sum in one running total. */
    MAX_F32_POSITIONS = 1 << 24,
    MAX_F32_AVERAGED = 1 << 10,
    /* A box has at least a cache line of channels, or if they lie together a stretch worth prefetching, unless the
       windows are so large that this would take more than so many bytes. */
    LINE_CHANNELS = 16,
    PREFETCHED_CHANNELS = 256,
    MAX_LEAST_BYTES = 1 << 22,
    /* Setting up a row takes about as long as pooling a few pixels. */
    MIN_WIDTH = 64,
    /* Taking a gradient straight to its index takes about this long, whatever the window. */
    SCATTER_CYCLES = 8
};

typedef struct {
    const pooling_problem *problem;
    const kernel_table *kernels;
    bool is_backward, is_max;
    image x, y, indices, dx; /* y is dy in backward */
    double beta;
} pooling_run;

/* Where a box's buffers start in its scratch, which begins with the spans of a row. */
typedef struct {
    int64_t x, y, indices, dx, end;
} scratch_layout;

static const pooling_axis *axis_of(const pooling_run *run, int axis)
{
    return &run->problem->shape.axes[axis - SPACE];
}

/* Few channels are not padded, so that a large window takes no more room than it does in x. */
static image staged_image(const pooling_run *run, void *buffer, const int64_t *dims)
{
    return image_channels(dims) <= LINE_CHANNELS ? dnnb_packed_image(buffer, run->kernels->type, dims, PIXEL_MAJOR, 0)
                                                 : dnnb_staged_image(run->kernels, buffer, dims);
}

static int64_t staged_bytes(const pooling_run *run, const int64_t *dims)
{
    return buffer_bytes(run->kernels, dims[SAMPLE] * staged_image(run, NULL, dims).strides[SAMPLE]);
}

static scratch_layout lay_out(const pooling_run *run, const int64_t *dims)
{
    int64_t outputs[IMAGE_AXES], inputs[IMAGE_AXES];
    memcpy(outputs, dims, sizeof outputs);
    memcpy(inputs, dims, sizeof inputs);
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        outputs[axis] = run->is_backward ? most_pooling_outputs(axis_of(run, axis), dims[axis]) : dims[axis];
        inputs[axis] = most_pooled_inputs(axis_of(run, axis), outputs[axis]);
    }
    scratch_layout at = {.x = align_up(outputs[WIDTH] * (int64_t)sizeof(pooling_span), CACHE_LINE)};
    at.y = at.x + (run->problem->x.desc ? staged_bytes(run, inputs) : 0);
    at.indices = at.y + staged_bytes(run, outputs);
    at.dx = at.indices + (run->is_max ? staged_bytes(run, outputs) : 0);
    at.end = at.dx + (run->is_backward ? staged_bytes(run, dims) : 0);
    return at;
}

static int64_t footprint(const void *context, const int64_t *dims)
{
    return lay_out(context, dims).end;
}

/* Windows are found in the coordinates of the whole x and y, of which the tensors may be parts. */
typedef enum { OF_X, OF_Y } side;

static range part_along(const pooling_run *run, side of, int axis)
{
    return of == OF_X ? axis_of(run, axis)->x_part : axis_of(run, axis)->y_part;
}

static box in_whole(const pooling_run *run, side of, box place)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        place.along[axis].begin += part_along(run, of, axis).begin;
        place.along[axis].end += part_along(run, of, axis).begin;
    }
    return place;
}

static range within(range some, range part)
{
    const int64_t begin = clamp(some.begin, part.begin, part.end);
    return (range){begin, clamp(some.end, begin, part.end)};
}

static image read_box(const pooling_run *run, side of, image tensor, box place, void *buffer)
{
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        place.along[axis].begin -= part_along(run, of, axis).begin;
        place.along[axis].end -= part_along(run, of, axis).begin;
    }
    const image part = image_crop(tensor, &place), staged = staged_image(run, buffer, part.dims);
    if (dnnb_can_borrow_image(run->kernels, &part))
        return part;
    dnnb_load_image(run->kernels, part, staged);
    return staged;
}

/* Some outputs and inputs, as the kernel takes them. */
typedef struct {
    box outputs, inputs;
    image x, y, indices;
} windows;

static void pool(const pooling_run *run, pooling_step step, const windows *of, void *scratch)
{
    const range *outputs = of->outputs.along, *inputs = of->inputs.along;
    const int64_t width = axis_of(run, WIDTH)->size, area = axis_of(run, HEIGHT)->size * width;
    pooling_span *spans = scratch;
    int64_t widest = 0;
    for (int64_t i = 0; i < length(outputs[WIDTH]); i++) {
        spans[i] = span_within(axis_of(run, WIDTH), outputs[WIDTH].begin + i, inputs[WIDTH]);
        widest = max(widest, spans[i].taps);
    }
    pooling_row row = {.pixels = length(outputs[WIDTH]),
                       .channels = image_channels(of->y.dims),
                       .width = spans,
                       .widest = widest,
                       .divisor = run->problem->options.divisor,
                       .first_index = inputs[DEPTH].begin * area + inputs[HEIGHT].begin * width + inputs[WIDTH].begin,
                       .index_strides = {area, width, 1}};
    for (int i = 0; i < SPACE_AXES; i++) {
        /* A step that no window takes could overflow. */
        row.dilation[i] = min(axis_of(run, SPACE + i)->slide.dilation, length(inputs[SPACE + i]));
        row.x_strides[i] = of->x.strides[SPACE + i];
    }
    for (int64_t sample = 0; sample < of->y.dims[SAMPLE]; sample++)
        for (int64_t depth = 0; depth < of->y.dims[DEPTH]; depth++) {
            row.x = image_grid(&of->x, sample, 0).data;
            row.depth = span_within(axis_of(run, DEPTH), outputs[DEPTH].begin + depth, inputs[DEPTH]);
            for (int64_t height = 0; height < of->y.dims[HEIGHT]; height++) {
                row.height = span_within(axis_of(run, HEIGHT), outputs[HEIGHT].begin + height, inputs[HEIGHT]);
                row.y = image_row(&of->y, sample, depth, height);
                row.indices = image_row(&of->indices, sample, depth, height);
                run->kernels->pool(&row, step);
            }
        }
}

/* Takes x to the y and the indices that the windows have been given. */
static void pool_x(const pooling_run *run, windows *of, char *scratch, const scratch_layout *at)
{
    of->inputs = of->outputs;
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        of->inputs.along[axis] =
            within(pooled_inputs(axis_of(run, axis), of->outputs.along[axis]), part_along(run, OF_X, axis));
    of->x = read_box(run, OF_X, run->x, of->inputs, scratch + at->x);
    pool(run, run->is_max ? POOL_MAX : POOL_AVERAGE, of, scratch);
}

static void forward_box(const void *context, const box *place, char *scratch)
{
    const pooling_run *run = context;
    const image y = image_crop(run->y, place);
    const scratch_layout at = lay_out(run, y.dims);
    const bool borrows_y = run->beta == 0 && dnnb_can_borrow_image(run->kernels, &y);
    windows of = {.outputs = in_whole(run, OF_Y, *place),
                  .y = borrows_y ? y : staged_image(run, scratch + at.y, y.dims),
                  .indices = staged_image(run, run->indices.data ? scratch + at.indices : NULL, y.dims)};
    pool_x(run, &of, scratch, &at);
    if (!borrows_y)
        dnnb_store_image(run->kernels, y, of.y, run->beta);
    if (run->indices.data)
        dnnb_store_image(run->kernels, image_crop(run->indices, place), of.indices, 0);
}

static void backward_box(const void *context, const box *place, char *scratch)
{
    const pooling_run *run = context;
    const image dx = image_crop(run->dx, place);
    const scratch_layout at = lay_out(run, dx.dims);
    const box inputs = in_whole(run, OF_X, *place);
    windows of = {.outputs = inputs};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++)
        of.outputs.along[axis] =
            within(pooling_outputs(axis_of(run, axis), inputs.along[axis]), part_along(run, OF_Y, axis));
    if (run->problem->x.desc) {
        int64_t dims[IMAGE_AXES];
        box_dims(&of.outputs, dims);
        of.y = staged_image(run, scratch + at.y, dims);
        of.indices = staged_image(run, scratch + at.indices, dims);
        pool_x(run, &of, scratch, &at);
    } else if (run->is_max) {
        of.indices = read_box(run, OF_Y, run->indices, of.outputs, scratch + at.indices);
    }
    of.y = read_box(run, OF_Y, run->y, of.outputs, scratch + at.y);
    of.inputs = inputs;
    const bool borrows_dx =
        run->beta == 0 && dnnb_can_borrow_image(run->kernels, &dx) && dx.strides[WIDTH] == image_channels(dx.dims);
    of.x = borrows_dx ? dx : staged_image(run, scratch + at.dx, dx.dims);
    dnnb_clear_image(of.x);
    pool(run, run->is_max ? POOL_MAX_GRADIENT : POOL_AVERAGE_GRADIENT, &of, scratch);
    if (!borrows_dx)
        dnnb_store_image(run->kernels, dx, of.x, run->beta);
}

/* Boxes are no smaller than what they share with their neighbours. */
static box_tiling cut_boxes(const pooling_run *run, const image *result, bool is_channels_last, int team)
{
    box_limits limits = {.footprint = footprint, .context = run, .cuts_channels_first = !is_channels_last};
    int64_t least[IMAGE_AXES] = {1, 1, 1};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const pooling_axis *along = axis_of(run, axis);
        const int64_t shared = most_pooled_inputs(along, 1) - 1;
        if (run->is_backward)
            limits.least[axis] = is_adaptive(along) && !run->problem->x.desc ? 1 : 2 * shared;
        else
            limits.least[axis] = is_adaptive(along) ? 1 : 2 * shared / along->slide.stride;
        least[axis] = clamp(limits.least[axis], 1, result->dims[axis]);
    }
    limits.least[WIDTH] = max(limits.least[WIDTH], MIN_WIDTH);
    limits.least[GROUP] =
        clamp(MAX_LEAST_BYTES / footprint(run, least), 1, is_channels_last ? PREFETCHED_CHANNELS : LINE_CHANNELS);
    limits.least[CHANNEL] = ceil_div(limits.least[GROUP], result->dims[GROUP]);
    return dnnb_cut_team_boxes(result->dims, limits, team);
}

/* The channels become groups. Where they lie apart anyway, the samples help them to fill the vectors. */
static image image_for(dnnb_input tensor, int64_t channels, bool is_channels_last)
{
    const image of = dnnb_image_of(tensor, channels);
    return is_channels_last ? of : image_swap(of, SAMPLE, CHANNEL);
}

static double most_taps(const pooling_shape *shape)
{
    double taps = 1;
    for (int i = 0; i < SPACE_AXES; i++) {
        const pooling_axis *axis = &shape->axes[i];
        taps *= (double)(is_adaptive(axis) ? most_pooled_inputs(axis, 1) : min(axis->slide.taps, axis->size));
    }
    return taps;
}

/* An average of all of x is a sum, which has a frame of its own. Returns its divisor, or 0 for any other pooling. */
static double global_divisor(const pooling_problem *problem)
{
    double divisor = 1;
    for (int i = 0; i < SPACE_AXES; i++) {
        const pooling_axis *axis = &problem->shape.axes[i];
        if (problem->options.mode != DNNB_POOLING_AVERAGE || axis->outputs != 1 || length(axis->y_part) != 1 ||
            axis->size == 0)
            return 0;
        const pooling_span span = span_within(axis, 0, (range){0, axis->size});
        if (span.taps != axis->size)
            return 0;
        divisor *= (double)span.counted;
    }
    return problem->options.divisor ? (double)problem->options.divisor : divisor;
}

/* Room for one value for each of y's elements. */
static dnnb_status reserve_like(dnnb_stream *stream, const dnnb_desc *y, dnnb_dtype type, dnnb_desc *packed,
                                void **data)
{
    TRY(dnnb_desc_init(packed, type, y->rank, y->dims, NULL));
    return dnnb_workspace(stream, WORKSPACE_OPERATION, packed->span, data);
}

/* A sum is scaled in f64, so the rounding of the divisor's reciprocal shows only in an f64 result. */
static dnnb_status average_all(dnnb_stream *stream, const pooling_problem *problem, double divisor)
{
    if (problem->y.desc->type != DNNB_F64)
        return dnnb_run_sum(stream, problem->x, problem->y, 1 / divisor, problem->options.beta);
    dnnb_desc packed;
    void *sums = NULL;
    TRY(reserve_like(stream, problem->y.desc, DNNB_F64, &packed, &sums));
    TRY(dnnb_run_sum(stream, problem->x, dnnb_out(&packed, sums), 1, 0));
    return dnnb_run_divide(stream, dnnb_in(&packed, sums), divisor, problem->y, problem->options.beta);
}

static dnnb_status spread_average(dnnb_stream *stream, const pooling_problem *problem, double divisor)
{
    const double beta = problem->options.beta_dx;
    const bool needs_f64 = ANY_IS_F64(problem->dy.desc, problem->dx.desc) || !fits_f32(beta);
    dnnb_desc packed;
    void *shares = NULL;
    TRY(reserve_like(stream, problem->dy.desc, needs_f64 ? DNNB_F64 : DNNB_F32, &packed, &shares));
    TRY(dnnb_run_divide(stream, problem->dy, divisor, dnnb_out(&packed, shares), 0));
    return dnnb_run_copy(stream, dnnb_in(&packed, shares), problem->dx, 1, beta);
}

static dnnb_status run_in_boxes(dnnb_stream *stream, const pooling_problem *problem)
{
    const bool is_backward = problem->dx.desc, is_max = problem->options.mode == DNNB_POOLING_MAX;
    const dnnb_input large = is_backward ? as_input(problem->dx) : problem->x;
    const dnnb_input small = is_backward ? problem->dy : as_input(problem->y);
    const int64_t channels = problem->shape.dims[1];
    const image lead = dnnb_image_of(large, 1);
    const bool is_channels_last = dnnb_is_channels_last(&lead);
    const double beta = is_backward ? problem->options.beta_dx : problem->options.beta,
                 taps = most_taps(&problem->shape);
    const bool needs_f64 = ANY_IS_F64(problem->x.desc, large.desc, small.desc) || !fits_f32(beta) ||
                           (is_max ? position_count(&problem->shape) > MAX_F32_POSITIONS : taps > MAX_F32_AVERAGED);
    const pooling_run run = {.problem = problem,
                             .kernels = dnnb_kernels(needs_f64 ? IN_F64 : IN_F32),
                             .is_backward = is_backward,
                             .is_max = is_max,
                             .x = image_for(problem->x, channels, is_channels_last),
                             .y = image_for(small, channels, is_channels_last),
                             .indices = image_for(problem->indices, channels, is_channels_last),
                             .dx = image_for(as_input(problem->dx), channels, is_channels_last),
                             .beta = beta};
    const double walk = taps / (double)run.kernels->lanes;
    const double per_output = is_backward && problem->indices.desc ? fmin(walk, SCATTER_CYCLES) : walk;
    const double cycles = (double)small.desc->elements * (1 + per_output) + (double)large.desc->elements / 2;
    const int team = dnnb_stream_team(stream, cycles);
    const box_tiling boxes = cut_boxes(&run, is_backward ? &run.dx : &run.y, is_channels_last, team);
    stream->own_kernel = is_backward ? "pooling_backward" : "pooling";
    return dnnb_run_boxes(stream, team, &boxes, footprint(&run, boxes.each), is_backward ? backward_box : forward_box,
                          &run);
}

dnnb_status dnnb_run_pooling(dnnb_stream *stream, const pooling_problem *problem)
{
    const dnnb_desc *dx = problem->dx.desc;
    if ((dx ? dx : problem->y.desc)->elements == 0)
        return DNNB_OK;
    const double divisor = global_divisor(problem);
    if (divisor != 0)
        return dx ? spread_average(stream, problem, divisor) : average_all(stream, problem, divisor);
    if (dx && problem->indices.desc)
        TRY(dnnb_check_pooling_indices(stream, problem->indices, position_count(&problem->shape)));
    return run_in_boxes(stream, problem);
}
