/* Cuts a box of a depthwise pass into regions whose pixels all have the same taps. So no padding is staged or
   multiplied, and the data pass gathers like the others. Along one dimension, with 3 taps and a padding of 1:

       forward, stride 1    y    0 | 1 2 3 4 | 5         taps 1 2 | 0 1 2 | 0 1
       data, stride 2       dx   0 2 4 | 1 3 | 5         taps 1   | 0 2   | 2 */
#include "primitives/convolution/depthwise.h"

static int64_t source_step(const region_job *job, int axis)
{
    return job->pass->kind == PASS_DATA ? 1 : job->pass->slide[axis - SPACE].stride;
}

/* The taps that may join a position to the sources, in the order of the sources that they name. Those are numbered
   from the box's first, and may lie outside it. */
typedef struct {
    progression taps;
    int64_t first_source, sources_apart;
} tap_list;

static tap_list taps_at(const region_job *job, int axis, int64_t in_box)
{
    const sliding slide = job->pass->slide[axis - SPACE];
    const int64_t position = job->place.along[axis].begin + in_box, origin = job->sources.along[axis].begin;
    if (job->pass->kind != PASS_DATA)
        return (tap_list){{0, 1, slide.taps}, tap_position(slide, position, 0) - origin, slide.dilation};
    const progression taps = dnnb_taps_in_phase(slide, position);
    if (taps.count == 0)
        return (tap_list){.sources_apart = 1};
    const int64_t last = taps.first + (taps.count - 1) * taps.step;
    return (tap_list){.taps = {last, -taps.step, taps.count},
                      .first_source = (position - tap_position(slide, 0, last)) / slide.stride - origin,
                      .sources_apart = slide.dilation / (slide.stride / taps.step)};
}

static int64_t source_of(const tap_list *list, int64_t number)
{
    return list->first_source + number * list->sources_apart;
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
    const tap_list list = taps_at(job, axis, positions.first);
    const int64_t sources = length(job->sources.along[axis]), step = source_step(job, axis);
    const range inside = steps_within(list.first_source, list.sources_apart, list.taps.count, (range){0, sources});
    for (int64_t number = inside.begin; number < inside.end; number++) {
        const int64_t in_pixel = source_of(&list, number) * job->in.strides[axis];
        const int64_t in_weights = (list.taps.first + number * list.taps.step) * job->w.strides[axis];
        for (int64_t i = 0; i < outer->term_count; i++)
            inner.terms[inner.term_count++] =
                (depthwise_term){outer->terms[i].in_pixel + in_pixel, outer->terms[i].in_weights + in_weights};
    }

    /* The region ends where the tap before these enters the sources, or the last of them leaves. */
    int64_t count = positions.count;
    if (inside.begin > 0)
        count = min(count, ceil_div(-source_of(&list, inside.begin - 1), step));
    if (length(inside) > 0)
        count = min(count, ceil_div(sources - source_of(&list, inside.end - 1), step));
    inner.out = image_steps(outer->out, axis, positions.first, positions.step, count);
    inner.in.strides[axis] *= count > 1 && inner.term_count > 0 ? step : 0;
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
