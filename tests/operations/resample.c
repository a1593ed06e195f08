#include "resample.h"

static dnnb_status run_forward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_resample_forward(stream, options, in[0], out[0]);
}

static dnnb_status run_backward(dnnb_stream *stream, const void *options, const dnnb_input *in, const dnnb_output *out)
{
    return dnnb_resample_backward(stream, options, in[0], out[0]);
}

/* A place along one dimension of x: an element, and how far it is from there to the next. */
typedef struct {
    int64_t index;
    double fraction;
} position;

static position exact_position(const dnnb_resample_options *options, int64_t p, int64_t size, int64_t output_size)
{
    int64_t numerator = (2 * p + 1) * size - output_size, denominator = 2 * output_size;
    if (options->align_corners) {
        numerator = 2 * p * (size - 1);
        denominator = output_size > 1 ? 2 * (output_size - 1) : 2;
    } else if (options->mode == DNNB_RESAMPLE_NEAREST) {
        numerator = 2 * p * size;
    }
    if (options->mode == DNNB_RESAMPLE_NEAREST_EXACT)
        numerator += denominator / 2;
    if (numerator < 0)
        return (position){0, 0};
    return (position){numerator / denominator, (double)(numerator % denominator) / (double)denominator};
}

static position scaled_position(int32_t mode, int64_t p, double scale)
{
    double u = ((double)p + 0.5) / scale - 0.5;
    if (mode != DNNB_RESAMPLE_LINEAR)
        u = mode == DNNB_RESAMPLE_NEAREST ? (double)p / scale : u + 0.5;
    return u < 0 ? (position){0, 0} : (position){(int64_t)u, u - floor(u)};
}

static const position *list_positions(const dnnb_resample_options *options, double scale, int64_t size,
                                      int64_t output_size)
{
    position *list = SCRATCH(position, output_size);
    for (int64_t p = 0; p < output_size; p++) {
        list[p] = scale == 0 || options->align_corners ? exact_position(options, p, size, output_size)
                                                       : scaled_position(options->mode, p, scale);
        if (list[p].index >= size - 1)
            list[p] = (position){size - 1, 0};
        if (options->mode != DNNB_RESAMPLE_LINEAR)
            list[p].fraction = 0;
    }
    return list;
}

typedef struct {
    tensor_shape x, y;
    const position *positions[DNNB_MAX_RANK];
    double weight_error; /* absolute, since a weight may be 1 minus a rounded fraction */
} mapping;

static mapping mapping_of(const dnnb_resample_options *options, dnnb_dtype work, tensor_shape x, tensor_shape y)
{
    mapping map = {.x = x, .y = y};
    for (int d = 2; d < x.rank; d++) {
        const double scale = options->scale[d - 2];
        map.positions[d] = list_positions(options, scale, x.dims[d], y.dims[d]);
        if (options->mode == DNNB_RESAMPLE_LINEAR)
            map.weight_error += 4 * roundoff(work) + (scale == 0 ? 0 : 2 * roundoff(DNNB_F64) * (double)x.dims[d]);
    }
    return map;
}

typedef struct {
    int64_t index;
    double weight;
} tap;

/* The elements of x that have a weight in this element of y. Returns their number. */
static int list_taps(const mapping *map, int64_t element, tap *taps)
{
    int count = 1;
    int64_t step = 1;
    taps[0] = (tap){0, 1};
    for (int d = map->x.rank; d-- > 2;) {
        const position at = map->positions[d][element % map->y.dims[d]];
        for (int i = 0; i < count; i++) {
            taps[i].index += at.index * step;
            taps[count + i] = (tap){taps[i].index + step, taps[i].weight * at.fraction};
            taps[i].weight *= 1 - at.fraction;
        }
        count *= at.fraction > 0 ? 2 : 1;
        element /= map->y.dims[d];
        step *= map->x.dims[d];
    }
    for (int i = 0; i < count; i++)
        taps[i].index += element * step;
    return count;
}

/* The two passes have the same taps, and differ in which end of them is the output. */
static const estimate *reference(const dnnb_resample_options *options, bool is_forward, const tensor *input,
                                 const tensor *output)
{
    const dnnb_dtype work = WORK_TYPE_OF(input, output);
    const tensor *x = is_forward ? input : output, *y = is_forward ? output : input;
    const mapping map = mapping_of(options, work, x->shape, y->shape);
    const double *values = tensor_values(input);
    estimate *results = SCRATCH(estimate, output->count);
    double *magnitudes = SCRATCH(double, output->count);
    int64_t *terms = SCRATCH(int64_t, output->count);
    for (int64_t i = 0; i < y->count; i++) {
        tap taps[1 << DNNB_MAX_SPATIAL_RANK];
        const int count = list_taps(&map, i, taps);
        for (const tap *t = taps; t < taps + count; t++) {
            const int64_t to = is_forward ? i : t->index;
            const double value = values[is_forward ? t->index : i];
            results[to].value += t->weight * value;
            results[to].error += map.weight_error * fabs(value);
            magnitudes[to] += t->weight * fabs(value);
            terms[to]++;
        }
    }
    for (int64_t i = 0; i < output->count; i++)
        if (terms[i] > 1)
            results[i].error += sum_roundoff(work, terms[i]) * magnitudes[i];
    return blend_all(work, results, is_forward ? options->beta : options->beta_dx, output);
}

test_call resample_forward_call(dnnb_resample_options options, tensor *x, tensor *y)
{
    return (test_call){
        run_forward, scratch_copy(&options, sizeof options), {x}, {y}, {reference(&options, true, x, y)}};
}

test_call resample_backward_call(dnnb_resample_options options, tensor *dy, tensor *dx)
{
    return (test_call){
        run_backward, scratch_copy(&options, sizeof options), {dy}, {dx}, {reference(&options, false, dy, dx)}};
}

typedef struct {
    dnnb_resample_options options;
    tensor_shape x, y;
} resample_case;

/* Neither size exceeds the longest. The ratio is 1, whole, or anything up to the whole length. */
static void add_dimension(resample_case *c, int64_t longest)
{
    const int64_t other = one_in(2) ? random_int(1, longest) : random_log_int(1, longest);
    const int64_t factor = ONE_OF(int64_t, 1, 2, 2, 3, 4, 8);
    const bool is_whole = one_in(2) && factor <= longest, grows = !one_in(3);
    const int64_t shorter = is_whole ? longest / factor : other, longer = is_whole ? shorter * factor : longest;
    const int64_t size = grows ? shorter : longer, output_size = grows ? longer : shorter;
    const double near = ((double)output_size + random_real(0, 1)) / (double)size;
    if (one_in(4))
        c->options.scale[c->x.rank - 2] = ONE_OF(double, near, near, near, 0.25, 0.5, 1, 1.5, 2, 3);
    c->x = shape_append(c->x, size);
    c->y = shape_append(c->y, output_size);
}

static resample_case random_case(call_size size)
{
    resample_case c = {.options = DNNB_RESAMPLE_OPTIONS_INIT};
    c.options.beta = random_beta();
    c.options.beta_dx = random_beta();
    c.options.mode = one_in(2) ? DNNB_RESAMPLE_LINEAR : one_in(2) ? DNNB_RESAMPLE_NEAREST : DNNB_RESAMPLE_NEAREST_EXACT;
    c.options.align_corners = one_in(3);
    const int64_t batch = random_int(1, 3), channels = one_in(2) ? random_int(1, 3) : random_log_int(4, 80);
    c.x = c.y = SHAPE(batch, channels);
    int64_t room = (size == SMALL_CALL ? random_log_int(20, 1500) : 30000) / (batch * channels) + 1;
    for (int left = (int)random_int(1, DNNB_MAX_SPATIAL_RANK); left > 0; left--) {
        const int64_t even_share = (int64_t)pow((double)room, 1.0 / left);
        const int64_t longest = left == 1 ? room : random_int((even_share + 1) / 2, even_share);
        add_dimension(&c, longest);
        room /= longest;
    }
    if (size == SMALL_CALL && one_in(25)) {
        const int64_t d = random_int(0, c.x.rank - 1);
        c.y.dims[d] = 0;
        c.x.dims[d] = d < 2 || one_in(2) ? 0 : c.x.dims[d];
    }
    note("mode %d, align_corners %d, scales %.17g %.17g %.17g, betas %g %g", c.options.mode, c.options.align_corners,
         c.options.scale[0], c.options.scale[1], c.options.scale[2], c.options.beta, c.options.beta_dx);
    return c;
}

static test_call draw_forward(call_size size)
{
    const resample_case c = random_case(size);
    tensor *x = random_input("x", random_float_type(), c.x);
    return resample_forward_call(c.options, x, random_output("y", random_float_type(), c.y, c.options.beta));
}

static test_call draw_backward(call_size size)
{
    const resample_case c = random_case(size);
    tensor *dy = random_input("dy", random_float_type(), c.y);
    return resample_backward_call(c.options, dy, random_output("dx", random_float_type(), c.x, c.options.beta_dx));
}

__attribute__((constructor)) static void enlist(void)
{
    static operation list[] = {{.name = "dnnb_resample_forward", .draw = draw_forward},
                               {.name = "dnnb_resample_backward", .draw = draw_backward}};
    for (int i = 0; i < COUNT(list); i++)
        operation_enlist(&list[i]);
}
