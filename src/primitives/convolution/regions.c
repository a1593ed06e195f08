/* Cuts a box of a depthwise pass into regions whose pixels all have the same taps. So no padding is staged or
   multiplied, and the data pass gathers like the others. Along one dimension, with 3 taps and a padding of 1:

       forward, stride 1    y    0 | 1 2 3 4 | 5         taps 1 2 | 0 1 2 | 0 1
       data, stride 2       dx   0 2 4 | 1 3 | 5         taps 1   | 0 2   | 2 */
#include "primitives/convolution/depthwise.h"

/* Evenly spaced positions of the box along one axis. */
typedef struct {
    int64_t first, step, count;
} progression;

/* Those of the positions that a tap joins to the sources, and the source of the first position. */
typedef struct {
    range reached;
    int64_t source;
} tap_reach;

static int64_t source_step(const region_job *job, int axis)
{
    return job->pass->kind == PASS_DATA ? 1 : job->pass->slide[axis - SPACE].stride;
}

static tap_reach reach_of(const region_job *job, int axis, progression positions, int64_t tap)
{
    const sliding slide = job->pass->slide[axis - SPACE];
    const int64_t first = job->place.along[axis].begin + positions.first,
                  distance = first - tap_position(slide, 0, tap);
    if (job->pass->kind == PASS_DATA && distance % slide.stride != 0)
        return (tap_reach){{0, 0}, 0};
    const int64_t source = job->pass->kind == PASS_DATA ? distance / slide.stride : tap_position(slide, first, tap);
    const range sources = job->sources.along[axis];
    return (tap_reach){steps_within(source, source_step(job, axis), positions.count, sources), source - sources.begin};
}

/* In an undilated data pass, only every stride-th tap can reach a position. The count is not set. */
static progression taps_to_try(const region_job *job, int axis, int64_t position)
{
    const sliding slide = job->pass->slide[axis - SPACE];
    if (job->pass->kind != PASS_DATA || slide.dilation != 1 || slide.padding < 0)
        return (progression){.first = 0, .step = 1};
    return (progression){.first = (job->place.along[axis].begin + position + slide.padding) % slide.stride,
                         .step = slide.stride};
}

/* A region that has been settled along the axes so far. */
typedef struct {
    image in, out; /* in has the strides from one of out's pixels to the next */
    depthwise_term *terms;
    int64_t term_count;
} region;

static pixel_cube cube_of(const image *of, int64_t depth)
{
    return (pixel_cube){image_grid(of, 0, depth).data, of->strides[SAMPLE], of->strides[HEIGHT], of->strides[WIDTH]};
}

static void plan_prefetching(const region_job *job, depthwise_block *block)
{
    enum { MAX_FRESH_ROWS = 2 };
    if (!job->is_far || block->term_count == 0 || block->pixels == 1 || job->in.strides[WIDTH] != block->groups)
        return;
    for (int64_t i = 0; i < block->term_count; i++)
        block->last_term = max(block->last_term, block->terms[i].in_pixel);
    block->fresh_rows = min(source_step(job, HEIGHT), MAX_FRESH_ROWS);
    block->in_row_step = job->in.strides[HEIGHT];
}

static void run_region(const region_job *job, const region *of)
{
    const int64_t *dims = of->out.dims;
    depthwise_block block = {.samples = dims[SAMPLE],
                             .rows = dims[HEIGHT],
                             .pixels = dims[WIDTH],
                             .groups = dims[GROUP],
                             .outputs = dims[CHANNEL],
                             .terms = of->terms,
                             .term_count = of->term_count,
                             .weights = job->w.data,
                             .output_stride = of->out.strides[CHANNEL],
                             .output_stride_in_weights = job->w.strides[SAMPLE]};
    plan_prefetching(job, &block);
    for (int64_t depth = 0; depth < dims[DEPTH]; depth++) {
        block.in = cube_of(&of->in, depth);
        block.out = cube_of(&of->out, depth);
        job->kernel(&block);
    }
}

/* The region that starts at the first of the positions. Its terms lie after those of the outer one. */
static region next_region(const region_job *job, const region *outer, int axis, progression positions)
{
    region inner = *outer;
    inner.terms += outer->term_count;
    inner.term_count = 0;
    int64_t count = positions.count;
    const progression taps = taps_to_try(job, axis, positions.first);
    for (int64_t tap = taps.first; tap < job->w.dims[axis]; tap += taps.step) {
        const tap_reach reach = reach_of(job, axis, positions, tap);
        if (length(reach.reached) > 0)
            count = min(count, reach.reached.begin > 0 ? reach.reached.begin : reach.reached.end);
        for (int64_t i = 0; reach.reached.begin == 0 && reach.reached.end > 0 && i < outer->term_count; i++)
            inner.terms[inner.term_count++] =
                (depthwise_term){.in_pixel = outer->terms[i].in_pixel + reach.source * job->in.strides[axis],
                                 .in_weights = outer->terms[i].in_weights + tap * job->w.strides[axis]};
    }
    inner.out = image_steps(outer->out, axis, positions.first, positions.step, count);
    inner.in.strides[axis] *= count > 1 && inner.term_count > 0 ? source_step(job, axis) : 0;
    return inner;
}

static void cut_regions(const region_job *job, const region *outer, int axis)
{
    if (axis == IMAGE_AXES) {
        run_region(job, outer);
        return;
    }
    const int64_t size = outer->out.dims[axis];
    const int64_t step = job->pass->kind == PASS_DATA ? job->pass->slide[axis - SPACE].stride : 1;
    for (int64_t first = 0; first < min(step, size); first++) {
        progression left = {first, step, ceil_div(size - first, step)};
        while (left.count > 0) {
            const region inner = next_region(job, outer, axis, left);
            cut_regions(job, &inner, axis + 1);
            left.first += inner.out.dims[axis] * step;
            left.count -= inner.out.dims[axis];
        }
    }
}

void dnnb_run_regions(const region_job *job, depthwise_term *terms)
{
    const region whole = {.in = job->in, .out = job->out, .terms = terms, .term_count = job->in.dims[CHANNEL]};
    for (int64_t channel = 0; channel < whole.term_count; channel++)
        terms[channel] = (depthwise_term){channel * job->in.strides[CHANNEL], channel * job->w.strides[CHANNEL]};
    cut_regions(job, &whole, SPACE);
}
