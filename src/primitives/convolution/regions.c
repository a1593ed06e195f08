/* Cuts a box of a depthwise pass into regions whose rows all have the same taps. So no padding is staged or multiplied,
   and the data pass gathers like the others. Along the depth or the height, with 3 taps and a padding of 1:

       forward, stride 1    y    0 | 1 2 3 4 | 5         taps 1 2 | 0 1 2 | 0 1
       data, stride 2       dx   0 2 4 | 1 3 | 5         taps 1   | 0 2   | 2

   Along the width the kernel skips the padding itself. There the taps are sorted into runs that share their inputs. */
#include "primitives/convolution/depthwise.h"

static int64_t source_step(const region_job *job, int axis)
{
    return job->kind == PASS_DATA ? 1 : job->slide[axis - SPACE].stride;
}

/* The taps that may join a position to the sources, in the order of the sources that they name. Those are numbered
   from the box's first, and may lie outside it. */
typedef struct {
    progression taps;
    int64_t first_source, sources_apart;
} tap_list;

static tap_list taps_at(const region_job *job, int axis, int64_t in_box)
{
    const sliding slide = job->slide[axis - SPACE];
    const int64_t position = job->place.along[axis].begin + in_box, origin = job->sources.along[axis].begin;
    if (job->kind != PASS_DATA)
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
    tap_run *runs;
    int64_t run_count;
    int64_t tap_stride;
    int64_t last_row;
} region;

static pixel_cube cube_of(const image *of, int64_t depth)
{
    return (pixel_cube){image_grid(of, 0, depth).data, of->strides[SAMPLE], of->strides[HEIGHT], of->strides[WIDTH]};
}

static void run_region(const region_job *job, const region *of)
{
    enum { MAX_FRESH_ROWS = 2 };
    const int64_t *dims = of->out.dims;
    depthwise_block block = {.samples = dims[SAMPLE],
                             .rows = dims[HEIGHT],
                             .pixels = dims[WIDTH],
                             .groups = dims[GROUP],
                             .outputs = dims[CHANNEL],
                             .form = job->form,
                             .first_group = job->place.along[GROUP].begin,
                             .type = of->out.type,
                             .runs = of->runs,
                             .run_count = of->run_count,
                             .weights = job->w.data,
                             .bias = job->bias.data,
                             .output_stride = of->out.strides[CHANNEL],
                             .output_stride_in_weights = job->w.strides[SAMPLE],
                             .output_stride_in_bias = job->bias.strides[CHANNEL],
                             .tap_stride = of->tap_stride,
                             .last_row = of->last_row,
                             .fresh_rows = job->is_far ? min(source_step(job, HEIGHT), MAX_FRESH_ROWS) : 0,
                             .in_row_step = job->in.strides[HEIGHT]};
    for (int64_t depth = 0; depth < dims[DEPTH]; depth++) {
        block.in = cube_of(&of->in, depth);
        block.out = cube_of(&of->out, depth);
        job->kernel(&block);
    }
}

/* The region that starts at the first of the positions. Its runs lie after those of the outer one. */
static region next_region(const region_job *job, const region *outer, int axis, progression positions)
{
    region inner = *outer;
    inner.runs += outer->run_count;
    inner.run_count = 0;
    const tap_list list = taps_at(job, axis, positions.first);
    const int64_t sources = length(job->sources.along[axis]), step = source_step(job, axis);
    const range inside = steps_within(list.first_source, list.sources_apart, list.taps.count, (range){0, sources});
    for (int64_t number = inside.begin; number < inside.end; number++) {
        const int64_t in_pixel = source_of(&list, number) * job->in.strides[axis];
        const int64_t in_weights = (list.taps.first + number * list.taps.step) * job->w.strides[axis];
        inner.last_row = outer->last_row + in_pixel;
        for (int64_t i = 0; i < outer->run_count; i++) {
            tap_run *run = &inner.runs[inner.run_count++];
            *run = outer->runs[i];
            run->in_pixel += in_pixel;
            run->in_weights += in_weights;
        }
    }

    /* The region ends where the tap before these enters the sources, or the last of them leaves. */
    int64_t count = positions.count;
    if (inside.begin > 0)
        count = min(count, ceil_div(-source_of(&list, inside.begin - 1), step));
    if (length(inside) > 0)
        count = min(count, ceil_div(sources - source_of(&list, inside.end - 1), step));
    inner.out = image_steps(outer->out, axis, positions.first, positions.step, count);
    inner.in.strides[axis] *= count > 1 && inner.run_count > 0 ? step : 0;
    return inner;
}

/* The positions of dx that are a stride apart have the same taps. */
static int64_t phase_count(const region_job *job, int axis)
{
    return job->kind == PASS_DATA ? job->slide[axis - SPACE].stride : 1;
}

static void cut_regions(const region_job *job, const region *outer, int axis)
{
    if (axis == WIDTH) {
        run_region(job, outer);
        return;
    }
    const int64_t size = outer->out.dims[axis], step = phase_count(job, axis);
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

/* The region of some positions along the width, whose sources are step apart. Taps that are as far apart form runs. */
static region list_runs(const region_job *job, progression positions, int64_t step, tap_run *runs)
{
    const tap_list list = taps_at(job, WIDTH, positions.first);
    const int64_t sources = length(job->sources.along[WIDTH]), taps = list.taps.count;
    const int64_t every = step % list.sources_apart == 0 ? min(step / list.sources_apart, taps) : taps;
    region columns = {.in = job->in,
                      .out = image_steps(job->out, WIDTH, positions.first, positions.step, positions.count),
                      .runs = runs,
                      .tap_stride = every < taps ? every * list.taps.step * job->w.strides[WIDTH] : 0};
    columns.in.strides[WIDTH] *= step < sources ? step : 0;
    for (int64_t first = 0; first < every; first++) {
        const int64_t count = ceil_div(taps - first, every), pieces = ceil_div(count, MAX_RUN_TAPS);
        for (int64_t piece = 0; piece < pieces; piece++) {
            const range part = share(count, pieces, piece);
            const int64_t number = first + part.begin * every, source = source_of(&list, number);
            const range inputs = steps_within(source, step, positions.count + length(part) - 1, (range){0, sources});
            for (int64_t channel = 0; channel < job->in.dims[CHANNEL] && length(inputs) > 0; channel++)
                runs[columns.run_count++] =
                    (tap_run){.taps = length(part),
                              .inputs = inputs,
                              .in_pixel = (source + inputs.begin * step) * job->in.strides[WIDTH] +
                                          channel * job->in.strides[CHANNEL],
                              .in_weights = (list.taps.first + number * list.taps.step) * job->w.strides[WIDTH] +
                                            channel * job->w.strides[CHANNEL]};
        }
    }
    return columns;
}

/* Dilated taps share their inputs only between pixels that are as far apart. */
static int64_t pixels_apart(const region_job *job)
{
    enum { MIN_PIXELS_IN_A_PHASE = 4 }; /* fewer share too little to repay a pass of their own */
    const sliding slide = job->slide[WIDTH - SPACE];
    const int64_t pixels = job->out.dims[WIDTH] / phase_count(job, WIDTH);
    return slide.stride % slide.dilation != 0 && pixels / slide.dilation >= MIN_PIXELS_IN_A_PHASE ? slide.dilation : 1;
}

static box box_swap(box of, int one, int other)
{
    const range first = of.along[one];
    of.along[one] = of.along[other];
    of.along[other] = first;
    return of;
}

/* The kernel's tiles lie along the width, so a box of a few long columns has its axes exchanged. */
static void lengthen_rows(region_job *job)
{
    enum { MIN_WIDTH = 7 }; /* from there on, a tile's multiply-adds do not wait for each other */
    const int64_t *dims = job->out.dims;
    const int axis = dims[DEPTH] > dims[HEIGHT] ? DEPTH : HEIGHT;
    if (dims[WIDTH] >= MIN_WIDTH || dims[axis] <= dims[WIDTH])
        return;
    const sliding along_width = job->slide[WIDTH - SPACE];
    job->slide[WIDTH - SPACE] = job->slide[axis - SPACE];
    job->slide[axis - SPACE] = along_width;
    job->place = box_swap(job->place, axis, WIDTH);
    job->sources = box_swap(job->sources, axis, WIDTH);
    job->in = image_swap(job->in, axis, WIDTH);
    job->out = image_swap(job->out, axis, WIDTH);
    job->w = image_swap(job->w, axis, WIDTH);
    job->is_far = false;
}

void dnnb_run_regions(region_job *job, tap_run *runs)
{
    lengthen_rows(job);
    const int64_t size = job->out.dims[WIDTH], apart = pixels_apart(job), step = apart * phase_count(job, WIDTH);
    for (int64_t first = 0; first < min(step, size); first++) {
        const progression positions = {first, step, ceil_div(size - first, step)};
        const region columns = list_runs(job, positions, apart * source_step(job, WIDTH), runs);
        cut_regions(job, &columns, DEPTH);
    }
}
