/* Gradients that go straight to their places: a maximum's to its index, and an average's along the rows of
   dx. A task clears a box of dx, and adds to it. Nothing is transposed: a box that is staged keeps the order of dx.
 */
#include "kernels/pixels.h"
#include "primitives/pooling/windows.h"

enum {
    /* On Zen 5, scattering a gradient takes about this long, and walking a tap with a whole vector about one cycle. */
    SCATTER_CYCLES = 2,
    /* A partial vector that is added to waits for the store before it, as long as so many taps take. */
    PARTIAL_VECTOR_TAPS = 8,
    /* With so many inputs for each output, rounding each gradient is quicker than rounding all of dx. */
    SPARSE_INPUTS = 16,
    /* With more taps than this, scattering takes next to no time even if several boxes try each gradient. */
    MAX_UNCUT_TAPS = 128,
    /* Listing a long row's spans takes as long as scattering it once or twice. */
    PLANES_TOGETHER = 16,
    /* Starting a line takes about as long as gathering so many gradients and indices. */
    MIN_LINE = 32
};

typedef struct {
    const pooling_problem *problem;
    const kernel_table *kernels;
    image dy, indices, dx;
    axis_order order; /* of dx */
    bool is_max, is_sparse;
} scatter_run;

bool dnnb_scattering_pays(const kernel_table *kernels, const pooling_shape *shape, int64_t channels)
{
    const int64_t partial = channels % kernels->lanes == 0 ? 0 : windows_overlap(shape) ? PARTIAL_VECTOR_TAPS : 1;
    const int64_t vectors = channels / kernels->lanes + partial;
    return channels < kernels->lanes || usual_window_taps(shape) * (double)vectors > (double)channels * SCATTER_CYCLES;
}

bool dnnb_can_scatter_into(const image *dx)
{
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        if (dx->strides[axis] < 0)
            return false;
    return image_span(dx) <= INT32_MAX;
}

/* The kernel's lines run along the innermost axes, as far as both y and the indices are evenly spaced. If their layouts
   differ, that may be a few channels. Then it is quicker to gather along the next axis. */
static void lengthen_lines(const pooling_block *block, int *order)
{
    const int inner = order[POOLED_AXES - 1], next = order[POOLED_AXES - 2];
    const int64_t count = block->dims[inner], *in_y = block->y.strides, *in_indices = block->indices.strides;
    const bool continues = in_y[next] == count * in_y[inner] && in_indices[next] == count * in_indices[inner];
    if (!continues && count < MIN_LINE && block->dims[next] > count) {
        order[POOLED_AXES - 1] = next;
        order[POOLED_AXES - 2] = inner;
    }
}

void dnnb_scatter_block(const kernel_table *kernels, const pooling_block *block)
{
    axis_list single = {0}, longer = {0};
    for (int axis = 0; axis < POOLED_AXES; axis++) {
        if (block->dims[axis] == 0)
            return;
        axes_append(block->dims[axis] > 1 ? &longer : &single, axis);
    }
    dnnb_axes_sort(&longer, block->y.strides);
    int order[POOLED_AXES];
    for (int k = 0; k < POOLED_AXES; k++)
        order[k] = k < single.count ? single.at[k] : longer.at[k - single.count];
    lengthen_lines(block, order);
    kernels->pixels->scatter(block, order);
}

static int64_t footprint(const void *context, const int64_t *dims)
{
    const scatter_run *run = context;
    int64_t outputs[IMAGE_AXES];
    dnnb_most_outputs(&run->problem->shape, dims, outputs);
    return buffer_bytes(run->kernels, image_elements(dims)) + span_bytes(outputs) +
           (run->is_max ? 0 : buffer_bytes(run->kernels, dims[WIDTH] + MAX_LANES));
}

static bool can_borrow(const scatter_run *run, const image *dx)
{
    if (run->problem->options.beta_dx != 0 || !dnnb_can_scatter_into(dx))
        return false;
    if (dx->type == run->kernels->type)
        return true;
    const bool can_add = run->is_sparse && image_span(dx) == image_elements(dx->dims);
    return run->is_max && run->kernels->type == DNNB_F32 && run->dy.type == dx->type &&
           (can_add || !windows_overlap(&run->problem->shape));
}

static void scatter_box(const void *context, const box *place, char *scratch)
{
    const scatter_run *run = context;
    const pooling_shape *shape = &run->problem->shape;
    const image dx = image_crop(run->dx, place);
    const bool borrows = can_borrow(run, &dx);
    windows over = dnnb_windows_over(shape, place);
    over.x = borrows ? dx : dnnb_packed_image(scratch, run->kernels->type, dx.dims, run->order, 0);
    over.y = dnnb_crop_y(shape, run->dy, over.outputs);
    over.indices = dnnb_crop_y(shape, run->indices, over.outputs);
    if (dnnb_has_wide_windows(run->kernels, shape, &run->dx))
        over.method = BY_WIDE_WINDOWS;
    char *spans = scratch + buffer_bytes(run->kernels, image_elements(dx.dims));
    pooling_block block = dnnb_pooling_block(run->problem, &over, (pooling_span *)(void *)spans);
    dnnb_clear_elements(over.x);
    if (run->is_max) {
        block.beside_x = over.x.type == run->kernels->type || block.overwrites ? NULL : scratch;
        dnnb_scatter_block(run->kernels, &block);
    } else {
        block.beside_x = spans + span_bytes(over.y.dims);
        run->kernels->pixels->pool_rows(&block, POOL_AVERAGE_GRADIENT);
    }
    if (!borrows)
        dnnb_store_image(run->kernels, dnnb_as_pixel_major(dx, run->order), dnnb_as_pixel_major(over.x, run->order),
                         run->problem->options.beta_dx);
}

/* A box is one stretch of dx if it can be, and no smaller than what its windows share with its neighbours. */
static box_tiling cut_boxes(const scatter_run *run, int team)
{
    const bool is_channels_last = dnnb_is_channels_last(&run->dx);
    box_limits limits = {.footprint = footprint, .context = run, .cuts_channels_first = !is_channels_last};
    const bool has_small_windows = usual_window_taps(&run->problem->shape) <= MAX_UNCUT_TAPS;
    int64_t least[IMAGE_AXES] = {1, 1, 1};
    for (int axis = SPACE; axis < IMAGE_AXES; axis++) {
        const pooling_axis *along = axis_of(&run->problem->shape, axis);
        limits.least[axis] = 2 * (has_small_windows && along->outputs > 1 ? most_taps(along) : shared_inputs(along));
        limits.least[axis] = max(limits.least[axis], axis == WIDTH ? MIN_POOLED_WIDTH : 1);
        least[axis] = min(limits.least[axis], run->dx.dims[axis]);
    }
    const int64_t most_planes = MAX_LEAST_BYTES / (image_elements(least) * run->kernels->bytes);
    const bool is_one_row = run->dy.dims[DEPTH] * run->dy.dims[HEIGHT] == 1 && !run->is_sparse;
    const int64_t wanted = is_channels_last ? run->dx.dims[GROUP] : is_one_row ? PLANES_TOGETHER : 1;
    limits.least[GROUP] = clamp(most_planes, 1, wanted);
    if (is_one_row && run->dx.dims[GROUP] < PLANES_TOGETHER)
        limits.least[SAMPLE] = clamp(most_planes, 1, PLANES_TOGETHER) / run->dx.dims[GROUP];
    return dnnb_cut_team_boxes(run->dx.dims, limits, team);
}

dnnb_status dnnb_scatter_gradient(dnnb_stream *stream, const pooling_problem *problem, const kernel_table *kernels)
{
    const int64_t channels = problem->shape.dims[1];
    const int64_t inputs = problem->dx.desc->elements, outputs = problem->dy.desc->elements;
    scatter_run run = {.problem = problem,
                       .kernels = kernels,
                       .dy = dnnb_image_of(problem->dy, channels),
                       .indices = dnnb_image_of(problem->indices, channels),
                       .dx = dnnb_image_of(as_input(problem->dx), channels),
                       .is_max = problem->options.mode == DNNB_POOLING_MAX,
                       .is_sparse = outputs <= inputs / SPARSE_INPUTS};
    run.order = dnnb_memory_order(&run.dx);
    const int team = dnnb_stream_team(stream, (double)outputs * SCATTER_CYCLES + (double)inputs / 4);
    const box_tiling boxes = cut_boxes(&run, team);
    stream->own_kernel = "pooling_scatter";
    return dnnb_run_boxes(stream, team, &boxes, footprint(&run, boxes.each), scatter_box, &run);
}
