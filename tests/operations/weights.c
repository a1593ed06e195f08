#include "weights.h"

enum { INT8_BLOCK = 32 };

const weights_format all_formats[FORMAT_COUNT] = {
    {.type = DNNB_F32},
    {.type = DNNB_F16},
    {.type = DNNB_BF16},
    {.bits = 4, .group = 32, .type = DNNB_BF16},
    {.bits = 4, .group = 64, .type = DNNB_F16, .zero_point_type = DNNB_U8},
    {.bits = 4, .group = 128, .type = DNNB_F32, .zero_point_type = DNNB_F16},
    {.bits = 4, .group = 0, .type = DNNB_F32},
    {.bits = 4, .group = 35, .type = DNNB_F32, .zero_point_type = DNNB_U8},
    {.bits = 8, .group = 32, .type = DNNB_F16, .is_signed = true},
    {.bits = 8, .group = 0, .type = DNNB_BF16, .zero_point_type = DNNB_U8},
    {.bits = 8, .group = 96, .type = DNNB_F32, .zero_point_type = DNNB_F32},
    {.bits = 8, .group = 40, .type = DNNB_F32},
    {.bits = 4, .group = 32, .type = DNNB_BF16, .borrowed_width = 32},
    {.bits = 4, .group = 64, .type = DNNB_F32, .borrowed_width = 64}};

static dnnb_dtype random_stored_type(void)
{
    return ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F16, DNNB_BF16);
}

weights_format random_int8_format(void)
{
    weights_format format = {.bits = ONE_OF(int, 4, 8)};
    format.group = ONE_OF(int64_t, 0, 32, 32, 64, 96, 128);
    format.type = random_stored_type();
    format.is_signed = format.bits == 8 && one_in(3);
    if (one_in(2))
        format.zero_point_type = format.is_signed || one_in(2) ? DNNB_U8 : random_stored_type();
    return format;
}

weights_format random_format(void)
{
    weights_format format = {.type = random_stored_type()};
    if (one_in(4))
        return format;
    if (one_in(6)) {
        format.bits = 4;
        format.group = ONE_OF(int64_t, 32, 64, 96, 128);
        format.borrowed_width = ONE_OF(int, 32, 64);
        return format;
    }
    format = random_int8_format();
    if (one_in(4))
        format.group = one_in(2) ? 40 : random_int(33, 150);
    return format;
}

static int64_t pieces_of(int64_t count, int64_t piece)
{
    return (count + piece - 1) / piece;
}

tensor_shape shape_for(weights_format format, int64_t out, int64_t in)
{
    const int64_t width = format.borrowed_width, group = format.group;
    if (!width)
        return SHAPE(out, in);
    return SHAPE(pieces_of(out ? out : 1, width) * width, pieces_of(in ? in : 1, group) * group);
}

tensor *fill_with_noise(tensor *t)
{
    return tensor_fill_uniform(t, -1, 1);
}

tensor *fill_with_whole_numbers(tensor *t)
{
    return tensor_fill_whole(t, -3, 3);
}

/* The header leaves open whether a borrowed weight is rounded once or twice. With 20 bits in a scale, both agree. */
static void shrink_scales(tensor *scales, weights_format format)
{
    const double *values = tensor_values(scales);
    for (int64_t i = 0; i < scales->count; i++) {
        int exponent = 0;
        const double fraction = frexp(values[i], &exponent);
        const double kept = format.borrowed_width ? ldexp(trunc(ldexp(fraction, 20)), -20) : fraction;
        tensor_set(scales, i, one_in(20) ? 0 : ldexp(kept, exponent + 1 - format.bits));
    }
}

plain_codes random_codes(weights_format format, tensor_shape shape, tensor_filler *fill)
{
    const int64_t out = shape.dims[0], in = shape.dims[1];
    const int least = format.is_signed ? INT8_MIN : 0, most = least + (1 << format.bits) - 1;
    plain_codes made = {.format = format, .group = format.group ? format.group : in + (in == 0)};
    const tensor_shape of_groups = SHAPE(out, pieces_of(in, made.group));
    note("%d bits, group %" PRId64 ", borrowed width %d", format.bits, format.group, format.borrowed_width);
    made.codes = tensor_fill_whole(tensor_new("plain", format.is_signed ? DNNB_S8 : DNNB_U8, shape, 0), least, most);
    made.scales = fill(tensor_new("scales", format.type, of_groups, random_layout(INPUT_LAYOUTS)));
    const bool is_whole = all_whole(made.scales->count, tensor_values(made.scales));
    if (!is_whole)
        shrink_scales(made.scales, format);
    if (format.borrowed_width) {
        made.zero_points = fill(tensor_new("offsets", format.type, of_groups, PACKED));
    } else if (format.zero_point_type) {
        const dnnb_dtype type = format.zero_point_type == DNNB_U8 ? made.codes->type : format.zero_point_type;
        made.zero_points = tensor_new("zero_points", type, of_groups, random_layout(INPUT_LAYOUTS));
        if (is_whole || is_integer(type))
            tensor_fill_whole(made.zero_points, least, most);
        else
            tensor_fill_uniform(made.zero_points, least - 2, most + 2);
    }
    return made;
}

tensor *values_of_codes(plain_codes of)
{
    const int64_t in = of.codes->shape.dims[1], groups = of.scales->shape.dims[1];
    const float middle = of.format.is_signed ? 0 : (float)(1 << (of.format.bits - 1));
    const double *scales = tensor_values(of.scales);
    const double *zero_points = of.zero_points ? tensor_values(of.zero_points) : NULL;
    tensor *w = tensor_new("w", DNNB_F32, of.codes->shape, PACKED);
    for (int64_t i = 0; i < w->count; i++) {
        const int64_t group = i / in * groups + i % in / of.group;
        const float code = (float)tensor_get(of.codes, i), scale = (float)scales[group];
        const float zero_point = zero_points ? (float)zero_points[group] : middle;
        tensor_set(w, i,
                   of.format.borrowed_width ? fmaf(code - middle, scale, zero_point) : (code - zero_point) * scale);
    }
    return w;
}

/* Bytes in runs, of which each holds a piece of a row. Whatever fills a run up is the spare code. */
static tensor *lay_out(const tensor *codes, int bits, tensor_shape shape, int64_t piece, bool is_split, int spare)
{
    tensor *bytes = tensor_new("bytes", codes->type, shape, random_layout(OUTPUT_LAYOUTS));
    const int64_t in = codes->shape.dims[1], run = shape.dims[shape.rank - 1];
    const int64_t runs = shape.rank == 3 ? shape.dims[1] : 1;
    for (int64_t i = 0; i < bytes->count; i++) {
        const int64_t row = i / run / runs, first = i / run % runs * piece, at = i % run;
        const int64_t places[] = {bits == 8 || is_split ? at : 2 * at, is_split ? at + run : 2 * at + 1};
        double byte = 0;
        for (int half = 0; half < (bits == 4 ? 2 : 1); half++) {
            const bool is_there = places[half] < piece && first + places[half] < in;
            byte += (is_there ? tensor_get(codes, row * in + first + places[half]) : spare) * (half ? 16 : 1);
        }
        tensor_set(bytes, i, byte);
    }
    return bytes;
}

tensor *codes_in_bytes(const tensor *codes, int bits, int spare)
{
    const int64_t count = codes->shape.dims[1];
    return lay_out(codes, bits, SHAPE(codes->shape.dims[0], pieces_of(count * bits, 8)), count, false, spare);
}

static void finish_weights(void *slot)
{
    dnnb_weights_destroy(*(dnnb_weights **)slot);
}

dnnb_weights **weights_slot(void)
{
    return scratch_new(sizeof(dnnb_weights *), finish_weights);
}

static const dnnb_weights *borrow(plain_codes of)
{
    const int64_t out = of.codes->shape.dims[0], in = of.codes->shape.dims[1], groups = in / of.group;
    const int64_t width = of.format.borrowed_width, half = width / 2;
    tensor *codes = tensor_new("codes", DNNB_U8, SHAPE(out / width, in, half), PACKED);
    for (int64_t i = 0; i < codes->count; i++) {
        const int64_t low = (i / half / in * width + i % half) * in + i / half % in;
        tensor_set(codes, i, tensor_get(of.codes, low) + 16 * tensor_get(of.codes, low + half * in));
    }
    tensor *pairs = tensor_new("scales_and_offsets", of.format.type, SHAPE(groups, out, 2), PACKED);
    for (int64_t i = 0; i < pairs->count; i++)
        tensor_set(pairs, i, tensor_get(i % 2 ? of.zero_points : of.scales, i / 2 % out * groups + i / 2 / out));
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_borrow_int4(slot, input_of(tensor_freeze(codes)), input_of(tensor_freeze(pairs))));
    return *slot;
}

/* Many tests count the threads that their calls start. */
static dnnb_stream *or_one_thread(dnnb_stream *stream)
{
    return stream ? stream : stream_new(DNNB_ROUTE_AUTO, 1);
}

static const dnnb_weights *load(dnnb_stream *stream, plain_codes of)
{
    const int bits = of.format.bits, spare = (int)random_int(1, 15);
    const int64_t in = of.codes->shape.dims[1], group = of.format.group ? of.format.group : in;
    const bool is_in_groups = one_in(2), is_split = is_in_groups && bits == 4 && group % 2 == 0 && one_in(2);
    const tensor_shape in_groups = shape_append(of.scales->shape, pieces_of(group * bits, 8));
    tensor *codes = is_in_groups ? lay_out(of.codes, bits, in_groups, group, is_split, spare)
                                 : codes_in_bytes(of.codes, bits, spare);
    const tensor *zero_points = of.zero_points;
    if (zero_points && is_integer(zero_points->type))
        zero_points = codes_in_bytes(zero_points, bits, spare);

    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    options.bits = bits;
    options.group = of.format.group;
    options.nibbles = is_split ? DNNB_NIBBLES_SPLIT : DNNB_NIBBLES_ADJACENT;
    note("split nibbles %d", is_split);
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_create_from_codes(slot, or_one_thread(stream), &options, in, input_of(codes),
                                            input_of(of.scales), input_of(zero_points)));
    tensor_fill(codes, 0); /* the weights have a copy */
    return *slot;
}

tensor *pack_codes(dnnb_stream *stream, plain_codes of)
{
    tensor *w = values_of_codes(of);
    w->packed = of.format.borrowed_width ? borrow(of) : load(stream, of);
    return w;
}

tensor *pack_as_they_are(dnnb_stream *stream, tensor *w)
{
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_create(slot, or_one_thread(stream), NULL, dnnb_in(w->desc, w->data)));
    w->packed = *slot;
    return w;
}

tensor *random_weights(weights_format format, tensor_shape shape, tensor_filler *fill)
{
    if (format.bits)
        return pack_codes(NULL, random_codes(format, shape, fill));
    return pack_as_they_are(NULL, fill(tensor_new("w", format.type, shape, random_layout(INPUT_LAYOUTS))));
}

dnnb_weights_info info_of(const dnnb_weights *weights)
{
    dnnb_weights_info info = DNNB_WEIGHTS_INFO_INIT;
    CHECK_OK(dnnb_weights_get_info(weights, &info));
    return info;
}

static int64_t terms_in_block(const tensor *x, int64_t first)
{
    const int64_t in = x->shape.dims[x->shape.rank - 1], left = in - first % in;
    return left < INT8_BLOCK ? left : INT8_BLOCK;
}

const double *int8_errors(dnnb_dtype work, const tensor *x, const tensor *w)
{
    if (int8_roundoff(work) == 0 || !w->packed || info_of(w->packed).bits == 0)
        return NULL;
    double *errors = SCRATCH(double, x->count);
    for (int64_t first = 0, end = 0; first < x->count; first = end) {
        end = first + terms_in_block(x, first);
        double largest = 0;
        for (int64_t i = first; i < end; i++)
            largest = fmax(largest, fabs(tensor_get(x, i)));
        for (int64_t i = first; i < end; i++)
            errors[i] = int8_roundoff(work) * largest;
    }
    return errors;
}

tensor *fill_for_exact_int8(tensor *x)
{
    for (int64_t first = 0, end = 0; first < x->count; first = end) {
        end = first + terms_in_block(x, first);
        const double unit = ldexp(1, (int)random_int(-8, -6));
        for (int64_t i = first; i < end; i++)
            tensor_set(x, i, (double)random_int(-INT8_MAX, INT8_MAX) * unit);
        tensor_set(x, random_int(first, end - 1), (one_in(2) ? INT8_MAX : -INT8_MAX) * unit);
    }
    return x;
}
