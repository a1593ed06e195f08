/* Making packed weights, and reading them back. Every expected value follows from the header's formulas, so a pass on
   each instruction set shows that codes and scales mean the same on all of them. */
#include <float.h>

#include "operations/weights.h"
#include "suite.h"

static dnnb_weights_options options_for(int bits, int64_t group, bool asymmetric)
{
    dnnb_weights_options options = DNNB_WEIGHTS_OPTIONS_INIT;
    options.bits = bits;
    options.group = group;
    options.asymmetric = asymmetric;
    return options;
}

static const dnnb_weights *create(dnnb_stream *stream, dnnb_weights_options options, const tensor *w)
{
    note("%d bits, group %" PRId64 ", asymmetric %d", options.bits, options.group, options.asymmetric);
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_create(slot, stream, &options, input_of(w)));
    return *slot;
}

static const dnnb_weights *create_from(dnnb_weights_options options, int64_t in, dnnb_input codes, dnnb_input scales,
                                       dnnb_input zero_points)
{
    dnnb_weights **slot = weights_slot();
    CHECK_OK(dnnb_weights_create_from_codes(slot, NULL, &options, in, codes, scales, zero_points));
    return *slot;
}

static tensor *values_of(const dnnb_weights *weights)
{
    tensor *values = tensor_new("values", DNNB_F32, SHAPE(info_of(weights).out, info_of(weights).in), PACKED);
    CHECK_OK(dnnb_copy(NULL, NULL, dnnb_in_weights(weights), output_of(values)));
    return values;
}

/* Whatever their types, and the signs of their zeros. */
static void check_equal(const tensor *actual, const tensor *expected)
{
    check_values(actual, 0, (int)expected->count, tensor_values(expected));
}

static tensor *any_output(const char *name, dnnb_dtype type, int64_t rows, int64_t columns)
{
    return tensor_fill(tensor_new(name, type, SHAPE(rows, columns), random_layout(OUTPUT_LAYOUTS)), 77);
}

/* Every tenth is large enough for a team. */
static tensor_shape weights_shape(const trial *t)
{
    if (t->seed % 10 == 9)
        return SHAPE(random_int(130, 200), random_int(200, 300));
    return SHAPE(one_in(15) ? 0 : random_log_int(1, 70), one_in(15) ? 0 : random_log_int(1, 300));
}

Test(weights, kept_weights_come_back_bit_for_bit)
{
    for (trial t = trials(30); trial_next(&t);) {
        const dnnb_dtype type = all_formats[t.seed % 3].type;
        tensor *w = fill_with_noise(tensor_new("w", type, weights_shape(&t), random_layout(INPUT_LAYOUTS)));
        for (int i = 0; i < 4 && w->count > 0; i++)
            tensor_set(w, random_int(0, w->count - 1), ONE_OF(double, -0.0, INFINITY, 1e-7, 1e-39, 3e38));
        const tensor *original = tensor_clone(w), *back = any_output("back", type, w->shape.dims[0], w->shape.dims[1]);
        const dnnb_weights *weights = pack_as_they_are(t.stream, w)->packed;
        tensor_fill(w, 0); /* the weights have a copy */
        CHECK_OK(dnnb_copy(t.stream, NULL, dnnb_in_weights(weights), output_of(back)));
        check_same_bits(back, original);
        const dnnb_weights_info info = info_of(weights);
        CHECK(info.out == w->shape.dims[0] && info.in == w->shape.dims[1] && info.type == (int32_t)type);
        CHECK(info.bits == 0 && info.group == 0 && info.groups == 0 && info.zero_point_type == 0);
    }
}

/* Signed codes and zero points come back as u8, and absent zero points as the middle code. */
static tensor *as_read_back(const tensor *given, weights_format format, tensor_shape shape)
{
    tensor *back = tensor_new("expected", given && !is_integer(given->type) ? given->type : DNNB_U8, shape, PACKED);
    for (int64_t i = 0; i < back->count; i++)
        tensor_set(back, i, given ? tensor_get(given, i) + 128 * format.is_signed : 1 << (format.bits - 1));
    return back;
}

static void check_read_back(dnnb_stream *stream, const dnnb_weights *weights, plain_codes given)
{
    const weights_format format = given.format;
    const int64_t out = given.codes->shape.dims[0], groups = given.scales->shape.dims[1];
    const tensor *codes = codes_in_bytes(as_read_back(given.codes, format, given.codes->shape), format.bits, 0);
    const tensor *zero_points = as_read_back(given.zero_points, format, given.scales->shape);
    const dnnb_dtype zero_point_type = one_in(2) ? DNNB_F32 : zero_points->type;
    if (zero_point_type == DNNB_U8)
        zero_points = codes_in_bytes(zero_points, format.bits, 0);

    const tensor *expected[] = {codes, given.scales, zero_points};
    const tensor *got[] = {any_output("codes", DNNB_U8, out, codes->shape.dims[1]),
                           any_output("scales", one_in(2) ? DNNB_F32 : format.type, out, groups),
                           any_output("zero_points", zero_point_type, out, zero_points->shape.dims[1])};
    if (one_in(3))
        got[random_int(0, 2)] = NULL;
    CHECK_OK(dnnb_weights_get_codes(stream, weights, output_of(got[0]), output_of(got[1]), output_of(got[2])));
    for (int i = 0; i < COUNT(got); i++)
        if (got[i])
            check_equal(got[i], expected[i]);
}

/* Down to those that are subnormal in each type. */
static tensor *fill_with_any_magnitude(tensor *t)
{
    const int least = t->type == DNNB_F16 ? -20 : -130, most = t->type == DNNB_F16 ? 15 : 110;
    for (int64_t i = 0; i < t->count; i++)
        tensor_set(t, i, ldexp(random_real(-1, 1), (int)(one_in(5) ? least : random_int(least, most))));
    return t;
}

Test(weights, codes_load_and_come_back_exactly)
{
    for (trial t = trials(100); trial_next(&t);) {
        weights_format format = random_int8_format();
        format.group = one_in(3) ? random_int(33, 150) : format.group;
        const plain_codes given = random_codes(format, weights_shape(&t), fill_with_any_magnitude);
        const tensor *w = pack_codes(t.stream, given);
        check_equal(values_of(w->packed), w);
        check_read_back(t.stream, w->packed, given);

        const dnnb_weights_info info = info_of(w->packed);
        CHECK(info.bits == format.bits && info.groups == given.scales->shape.dims[1]);
        CHECK(info.type == (int32_t)format.type && info.zero_point_type == (int32_t)format.zero_point_type);
        if (info.in > 0)
            CHECK_EQ(info.group, info.groups > 1 ? format.group : (info.in + 31) / 32 * 32);
    }
}

/* A file's blocks are read where they lie: an f16 scale, and then 32 codes. */
Test(weights, gguf_blocks_load_exactly)
{
    enum { OUT = 3, GROUPS = 2, GROUP = 32 };
    for (trial t = trials(2); trial_next(&t);) {
        const int bits = t.seed % 2 ? 4 : 8, code_bytes = GROUP * bits / 8, block_bytes = 2 + code_bytes;
        uint8_t *file = SCRATCH(uint8_t, OUT * GROUPS * block_bytes);
        double expected[OUT * GROUPS * GROUP];
        for (int64_t block = 0; block < OUT * (int64_t)GROUPS; block++) {
            uint8_t *bytes = file + block * block_bytes;
            double *values = expected + block * GROUP;
            number_store(DNNB_F16, bytes, random_real(-1, 1));
            const double scale = number_load(DNNB_F16, bytes);
            for (int i = 0; i < code_bytes; i++) {
                const uint8_t byte = bytes[2 + i] = (uint8_t)random_int(0, UINT8_MAX);
                values[i] = scale * (bits == 8 ? (int8_t)byte : byte % 16 - 8);
                if (bits == 4)
                    values[i + GROUP / 2] = scale * ((byte >> 4) - 8);
            }
        }
        dnnb_weights_options options = options_for(bits, GROUP, false);
        options.nibbles = bits == 4 ? DNNB_NIBBLES_SPLIT : DNNB_NIBBLES_ADJACENT;
        const dnnb_desc *codes = desc_new(bits == 4 ? DNNB_U8 : DNNB_S8, SHAPE(OUT, GROUPS, code_bytes),
                                          INTS((int64_t)GROUPS * block_bytes, block_bytes, 1));
        const dnnb_desc *scales =
            desc_new(DNNB_F16, SHAPE(OUT, GROUPS), INTS(GROUPS * block_bytes / 2, block_bytes / 2));
        const dnnb_weights *weights = create_from(options, (int64_t)GROUPS * GROUP, dnnb_in(codes, file + 2),
                                                  dnnb_in(scales, file), DNNB_NO_INPUT);
        check_values(values_of(weights), 0, COUNT(expected), expected);
    }
}

/* MatMulNBits fills up the last of its blocks, and each row's last byte of zero points. */
Test(weights, onnx_blobs_load_exactly)
{
    enum { IN = 67 };
    const tensor *blobs = tensor_fill(tensor_new("B", DNNB_U8, SHAPE(2, 3, 16), PACKED), 0x2b);
    const tensor *scales = tensor_of("scales", DNNB_F32, SHAPE(2, 3), VALUES(1, 2, 4, -1, 0.5, 3));
    const tensor *zero_points = tensor_of("zero_points", DNNB_U8, SHAPE(2, 2), VALUES(0x10, 0xff, 0x83, 0x02));
    static const double of_groups[][2] = {{11, 2}, {20, 2}, {-16, -52}, {-8, 1}, {1.5, -3}, {27, 0}};
    const tensor *values =
        values_of(create_from(options_for(4, 32, false), IN, input_of(blobs), input_of(scales), input_of(zero_points)));
    for (int64_t i = 0; i < values->count; i++)
        CHECK(tensor_get(values, i) == of_groups[i / IN * 3 + i % IN / 32][i % IN % 2]);
}

/* What a user stores. The zero points are f32, one for each group. */
typedef struct {
    dnnb_weights_info info;
    tensor *codes, *scales, *zero_points;
} stored_weights;

static stored_weights store(const dnnb_weights *weights)
{
    const dnnb_weights_info info = info_of(weights);
    const stored_weights stored = {info, any_output("codes", DNNB_U8, info.out, (info.in * info.bits + 7) / 8),
                                   any_output("scales", (dnnb_dtype)info.type, info.out, info.groups),
                                   any_output("zero_points", DNNB_F32, info.out, info.groups)};
    CHECK_OK(dnnb_weights_get_codes(NULL, weights, output_of(stored.codes), output_of(stored.scales),
                                    output_of(stored.zero_points)));
    return stored;
}

/* The steps span the weights and 0. A 4-bit scale is cut to bf16, which moves the last of 16 steps by under 1/8. */
static void check_group(const double *given, const double *got, int64_t count, dnnb_weights_options options,
                        double scale, double zero_point)
{
    const double last = (1 << options.bits) - 1, step = fabs(scale);
    double least = 0, most = 0;
    for (int64_t i = 0; i < count; i++) {
        const double code = scale == 0 ? zero_point : fmin(fmax(rint(given[i] / scale) + zero_point, 0), last);
        const double error = fabs(got[i] - given[i]), least_error = fabs((code - zero_point) * scale - given[i]);
        CHECK_THAT(error <= least_error + 1e-4 * step && error <= (options.bits == 4 ? 0.625 : 0.501) * step,
                   "%.9g became %.9g, in steps of %.9g", given[i], got[i], step);
        CHECK(given[i] != 0 || got[i] == 0);
        least = fmin(least, given[i]);
        most = fmax(most, given[i]);
    }
    const double span = options.asymmetric ? most - least : 2 * fmax(most, -least);
    CHECK_THAT(step <= 1.0001 * span / last, "weights from %g to %g have steps of %g", least, most, step);
}

/* Some rows are all of one sign, and some runs are zeros. */
static tensor *weights_to_quantize(tensor_shape shape)
{
    const dnnb_dtype type = all_formats[random_int(0, 2)].type;
    tensor *w = tensor_fill_unevenly(tensor_new("w", type, shape, random_layout(OUTPUT_LAYOUTS)));
    const double size = type == DNNB_F16 ? 1 : ONE_OF(double, 1, 1e-20, 1e33);
    for (int64_t i = 0; i < w->count; i++) {
        const int64_t row = i / shape.dims[1];
        const double value = i / 70 % 5 == 4 || i % 11 == 5 ? 0 : size * tensor_get(w, i);
        tensor_set(w, i, row % 4 == 1 ? fabs(value) : row % 4 == 2 ? -fabs(value) : value);
    }
    return w;
}

Test(weights, quantizing_takes_the_nearest_code_and_survives_storing)
{
    for (trial t = trials(60); trial_next(&t);) {
        const tensor *w = weights_to_quantize(weights_shape(&t));
        const int bits = ONE_OF(int, 4, 8);
        const int64_t group = ONE_OF(int64_t, 0, 32, 35, 40, 128, INT64_MAX);
        const dnnb_weights_options options = options_for(bits, group, one_in(2));
        const dnnb_weights *weights = create(t.stream, options, w);
        const stored_weights stored = store(weights);
        const dnnb_weights_info info = stored.info;
        const tensor *values = values_of(weights);
        const double *given = tensor_values(w), *got = tensor_values(values);
        for (int64_t i = 0; i < stored.scales->count; i++) {
            const int64_t input = i % info.groups * info.group, first = i / info.groups * info.in + input;
            check_group(given + first, got + first, info.in - input < info.group ? info.in - input : info.group,
                        options, tensor_get(stored.scales, i), tensor_get(stored.zero_points, i));
        }
        const dnnb_weights *loaded = create_from(options_for(bits, info.group, false), info.in, input_of(stored.codes),
                                                 input_of(stored.scales), input_of(stored.zero_points));
        check_same_bits(values_of(loaded), values);
    }
}

/* A negative scale gives the longer side the extra code, and ties go to even steps. */
Test(weights, known_weights_get_known_codes)
{
    const tensor *w = tensor_of("w", DNNB_F32, SHAPE(2, 5), VALUES(-8, 7, 0.5, 1.5, -2.6, 4, -3.5, 0, 0.3, 1.25));
    const stored_weights symmetric = store(create(NULL, options_for(4, 0, false), w));
    check_values(symmetric.codes, 0, VALUES(0xf0, 0xa8, 0x05, 0xf0, 0x78, 0x06));
    check_values(symmetric.scales, 0, VALUES(1, -0.5));
    check_values(symmetric.zero_points, 0, VALUES(8, 8));

    /* The scale is cut from 1.005 to 1 before it divides, or else 4.52 would be under 4.5 steps. */
    w = tensor_of("w", DNNB_F32, SHAPE(1, 2), VALUES(-8.04, 4.52));
    check_values(values_of(create(NULL, options_for(4, 0, false), w)), 0, VALUES(-8, 5));

    w = tensor_of("w", DNNB_BF16, SHAPE(2, 4), VALUES(-55, 200, 0, 7.5, 63.75, 1, 0.125, 20));
    const stored_weights asymmetric = store(create(NULL, options_for(8, 32, true), w));
    check_values(asymmetric.codes, 0, VALUES(0, 255, 55, 63, 255, 4, 0, 80));
    check_values(asymmetric.scales, 0, VALUES(1, 0.25));
    check_values(asymmetric.zero_points, 0, VALUES(55, 0));
}

/* No code may stand for an infinity, which costs the largest weights a little. The smallest have subnormal scales. */
Test(weights, quantizing_takes_the_ends_of_f32)
{
    static const double sizes[] = {FLT_MAX, 1e38, 1e-38, 1e-42, FLT_TRUE_MIN};
    static const double others[] = {-1, -0.3, 0, 0.5};
    for (trial t = trials(4); trial_next(&t);)
        for (int i = 0; i < COUNT(sizes) * COUNT(others) * 2; i++) {
            const int bits = t.seed % 2 ? 4 : 8;
            const double size = sizes[i / 2 / COUNT(others)] * (i % 2 ? -1 : 1), other = others[i / 2 % COUNT(others)];
            notes_clear();
            const tensor *w = tensor_of("w", DNNB_F32, SHAPE(1, 4), VALUES(size, other * size, 0, size / 3));
            const tensor *values = values_of(create(NULL, options_for(bits, 0, t.seed / 2 % 2), w));
            const double least_scale = bits == 4 ? 0x1p-133 : FLT_TRUE_MIN;
            const double error = 4 * fabs(size) / (1 << bits) + least_scale * (1 << bits);
            check_values(values, error, (int)w->count, tensor_values(w));
            CHECK(tensor_get(values, 2) == 0);
        }
}

Test(weights, a_4_bit_weight_takes_at_most_5_and_a_half_bits)
{
    static const int64_t shapes[][2] = {{192, 576}, {576, 1536}, {1000, 300}};
    for (trial t = trials(2 * COUNT(shapes)); trial_next(&t);) {
        const int64_t *dims = shapes[t.seed / 2 % COUNT(shapes)];
        const float one = 1;
        const dnnb_weights_options options = options_for(4, 32, t.seed % 2);
        dnnb_weights **slot = weights_slot();
        const dnnb_desc *ones = desc_new(DNNB_F32, SHAPE(dims[0], dims[1]), INTS(0, 0));
        CHECK_OK(dnnb_weights_create(slot, t.stream, &options, dnnb_in(ones, &one)));
        const double bits = 8 * (double)info_of(*slot).bytes / (double)(dims[0] * dims[1]);
        CHECK_THAT(bits >= 4.5 && bits <= 5.5, "a weight takes %g bits", bits);
    }
}

Test(weights, info_fills_only_what_its_size_covers)
{
    const weights_format borrowed = {.bits = 4, .group = 64, .type = DNNB_F16, .borrowed_width = 32};
    const tensor *w = random_weights(borrowed, SHAPE(96, 128), fill_with_noise);
    dnnb_weights_info info = info_of(w->packed);
    CHECK(info.out == 96 && info.in == 128 && info.bits == 4 && info.group == 64 && info.groups == 2);
    CHECK(info.type == DNNB_F16 && info.bytes < w->count / 8);
    info = (dnnb_weights_info){.size = offsetof(dnnb_weights_info, in), .in = -1};
    CHECK_OK(dnnb_weights_get_info(w->packed, &info));
    CHECK(info.size == offsetof(dnnb_weights_info, in) && info.out == 96 && info.in == -1);
    scratch_release();
}
