/* Packed weights from a caller's codes, scales and zero points, and back. */
#include <string.h>

#include "primitives/weights/weights.h"

/* Adds 128 to an s8 code, which makes it a u8 with that zero point. */
enum { SIGN_BIT = 0x80 };

/* A group's last word may take some codes that are not its own, and are never used. */
void dnnb_put_codes(const weight_row *row)
{
    const packed_weights *of = row->of;
    const int64_t in_word = weights_in_word(of->format);
    for (int64_t group = 0; group < of->groups; group++) {
        const range inputs = piece(of->inputs, of->group, group);
        uint32_t *to = words_of_row(row, group);
        for (int64_t input = inputs.begin; input < inputs.end; input += in_word, to += of->nr) {
            uint32_t low = 0, high = 0;
            memcpy(&low, row->codes + input, sizeof low);
            if (of->format == WEIGHTS_4_BITS)
                memcpy(&high, row->codes + input + sizeof low, sizeof high);
            *to = low | high << 4;
        }
    }
}

void dnnb_take_codes(const weight_row *row)
{
    const packed_weights *of = row->of;
    const int64_t in_word = weights_in_word(of->format);
    const uint32_t mask = of->format == WEIGHTS_4_BITS ? 0x0f0f0f0f : UINT32_MAX;
    for (int64_t group = 0; group < of->groups; group++) {
        const range inputs = piece(of->inputs, of->group, group);
        const uint32_t *from = words_of_row(row, group);
        for (int64_t input = inputs.begin; input < inputs.end; input += in_word, from += of->nr) {
            const uint32_t low = *from & mask, high = *from >> 4 & mask;
            memcpy(row->codes + input, &low, sizeof low);
            if (of->format == WEIGHTS_4_BITS)
                memcpy(row->codes + input + sizeof low, &high, sizeof high);
        }
    }
}

/* A caller's run of codes. */
typedef struct {
    uint8_t *bytes;
    int64_t stride;
    int bits;
    uint8_t toggle;
    int64_t split; /* 0 if nibbles are adjacent, or else how many are low ones before the high ones start */
} code_run;

static code_run run_of(dnnb_input tensor, int64_t row, int bits)
{
    return (code_run){.bytes = row_of_tensor(tensor, row),
                      .stride = desc_step(tensor.desc, tensor.desc->rank - 1),
                      .bits = bits,
                      .toggle = tensor.desc->type == DNNB_S8 ? SIGN_BIT : 0};
}

static void read_run(code_run from, int64_t count, uint8_t *to, int64_t to_stride)
{
    for (int64_t i = 0; i < count && from.bits == 8; i++)
        to[i * to_stride] = from.bytes[i * from.stride] ^ from.toggle;
    for (int64_t i = 0; i < count && from.bits == 4; i++) {
        const bool is_high = from.split ? i >= from.split : i % 2;
        const int64_t byte = from.split ? i - is_high * from.split : i / 2;
        to[i * to_stride] = from.bytes[byte * from.stride] >> 4 * is_high & 0xf;
    }
}

static void write_run(code_run to, int64_t count, const uint8_t *from, int64_t from_stride)
{
    for (int64_t i = 0; i < count && to.bits == 8; i++)
        to.bytes[i * to.stride] = from[i * from_stride];
    for (int64_t i = 0; i < count && to.bits == 4; i += 2) {
        const int high = i + 1 < count ? from[(i + 1) * from_stride] : 0;
        to.bytes[i / 2 * to.stride] = (uint8_t)(from[i * from_stride] | high << 4);
    }
}

static int64_t bytes_for(int64_t codes, int bits)
{
    return bits == 4 ? ceil_div(codes, 2) : codes;
}

/* A row of a caller's scales or floating-point zero points. */
static strided_block callers_block_of(const weight_row *row, dnnb_input tensor)
{
    return (strided_block){row_of_tensor(tensor, row->output), tensor.desc->type, 1, row->of->groups, 0,
                           desc_step(tensor.desc, 1)};
}

/* Exactly, as the target has the source's type or f32. */
static void move_values(const weight_row *row, strided_block from, strided_block to)
{
    const kernel_table *kernels = dnnb_kernels(IN_F32);
    const plane staged = {row->values, row->of->groups};
    kernels->load(&from, as_panels(kernels, staged));
    kernels->store(&to, staged, 1, 0);
}

typedef struct {
    dnnb_weights_options options;
    dnnb_input codes, scales, zero_points;
    packed_weights model;
} codes_problem;

static void read_codes(const weight_row *row, const codes_problem *problem)
{
    const packed_weights *of = row->of;
    const dnnb_desc *desc = problem->codes.desc;
    code_run run = run_of(problem->codes, row->output, problem->options.bits);
    if (desc->rank == 2) {
        read_run(run, of->inputs, row->codes, 1);
        return;
    }
    const uint8_t *first = run.bytes;
    run.split = problem->options.nibbles == DNNB_NIBBLES_SPLIT ? desc->dims[2] : 0;
    for (int64_t group = 0; group < of->groups; group++) {
        const range inputs = piece(of->inputs, of->group, group);
        run.bytes = (uint8_t *)first + group * desc_step(desc, 1);
        read_run(run, length(inputs), row->codes + inputs.begin, 1);
    }
}

static void fill_row(const weight_row *row, const void *context)
{
    const codes_problem *problem = context;
    const packed_weights *of = row->of;
    read_codes(row, problem);
    dnnb_put_codes(row);
    move_values(row, callers_block_of(row, problem->scales), scales_of_row(row));
    if (of->zero_point_type == DNNB_U8)
        read_run(run_of(problem->zero_points, row->output, problem->options.bits), of->groups,
                 zero_points_of_row(row).data, of->group_bytes);
    else if (of->zero_point_type)
        move_values(row, callers_block_of(row, problem->zero_points), zero_points_of_row(row));
}

static dnnb_status check_codes(const dnnb_weights_options *options, int64_t in, const dnnb_desc *codes, int64_t groups)
{
    const int bits = options->bits;
    if (codes->type != DNNB_U8 && (codes->type != DNNB_S8 || bits != 8))
        return FAIL(DNNB_BAD_TYPE, "codes is %s, but must be u8, or with 8 bits also s8", dnnb_dtype_name(codes->type));
    const int64_t group = options->group ? options->group : in;
    const int64_t in_rows[] = {codes->dims[0], bytes_for(in, bits)};
    const int64_t in_groups[] = {codes->dims[0], groups, bytes_for(group, bits)};
    if (options->nibbles == DNNB_NIBBLES_SPLIT && (bits != 4 || codes->rank != 3 || group % 2 != 0))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "codes is %s, of %d bits in groups of %" PRId64
                    ", but DNNB_NIBBLES_SPLIT needs three dimensions, 4 bits and an even group",
                    SHAPE(codes), bits, group);
    if (!dnnb_has_shape(codes, 2, in_rows) && !dnnb_has_shape(codes, 3, in_groups))
        return FAIL(DNNB_BAD_SHAPE,
                    "codes is %s, but %" PRId64 " codes of %d bits in groups of %" PRId64 " need %s or %s",
                    SHAPE(codes), in, bits, group, LIST(2, in_rows), LIST(3, in_groups));
    return DNNB_OK;
}

/* Whole numbers lie as codes do. */
static dnnb_status check_zero_points_shape(const dnnb_desc *zero_points, const packed_weights *of)
{
    const bool are_codes = zero_points && dtype_is_byte(zero_points->type);
    const int64_t dims[] = {of->outputs, are_codes ? bytes_for(of->groups, code_bits(of->format)) : of->groups};
    return dnnb_check_shape("zero_points", zero_points, 2, dims);
}

static dnnb_status find_zero_point_type(const dnnb_desc *zero_points, dnnb_dtype of_codes, dnnb_dtype *out)
{
    *out = (dnnb_dtype)0;
    if (!zero_points)
        return DNNB_OK;
    const dnnb_dtype type = zero_points->type;
    if (type != of_codes && (of_codes != DNNB_U8 || (type != DNNB_F32 && !dtype_is_half(type))))
        return FAIL(DNNB_BAD_TYPE, "zero_points is %s, but must be %s as the codes are%s", dnnb_dtype_name(type),
                    dnnb_dtype_name(of_codes), of_codes == DNNB_U8 ? ", or f32, f16 or bf16" : "");
    *out = type == of_codes ? DNNB_U8 : type;
    return DNNB_OK;
}

/* The problem comes with its tensors. */
static dnnb_status check(dnnb_weights **out, dnnb_stream *stream, const dnnb_weights_options *given, int64_t in,
                         codes_problem *problem)
{
    const dnnb_input codes = problem->codes, scales = problem->scales, zero_points = problem->zero_points;
    const dnnb_weights_options *options = &problem->options;
    REQUIRE_POINTER(out);
    TRY(dnnb_check_weights_options(given, &problem->options));
    if (options->bits == 0)
        return FAIL(DNNB_BAD_ARGUMENT, "options.bits is 0, but codes have 4 or 8");
    CHECK_ARGUMENTS(stream, ARGUMENT(codes, 0), ARGUMENT(scales, 0), ARGUMENT(zero_points, OPTIONAL));
    if (codes.desc->rank != 2 && codes.desc->rank != 3)
        return FAIL(DNNB_BAD_SHAPE, "codes is %s, but must have two or three dimensions", SHAPE(codes.desc));
    const int64_t outputs = codes.desc->dims[0];
    dnnb_dtype zero_point_type;
    TRY(dnnb_check_weights_size(outputs, in));
    TRY(dnnb_check_weights_type("scales", scales.desc));
    TRY(find_zero_point_type(zero_points.desc, codes.desc->type, &zero_point_type));
    problem->model = dnnb_lay_out_weights(format_of_codes(options->bits), outputs, in, options->group,
                                          scales.desc->type, zero_point_type);
    TRY(check_codes(options, in, codes.desc, problem->model.groups));
    CHECK_SHAPE(scales, 2, ((int64_t[]){outputs, problem->model.groups}));
    return check_zero_points_shape(zero_points.desc, &problem->model);
}

static dnnb_status create(dnnb_weights **out, dnnb_stream *stream, const codes_problem *problem)
{
    TRY(dnnb_check_all_finite("scales", problem->scales));
    TRY(dnnb_check_all_finite("zero_points", problem->zero_points));
    return dnnb_make_weights(out, stream, problem->model, fill_row, problem);
}

dnnb_status dnnb_weights_create_from_codes(dnnb_weights **out, dnnb_stream *stream, const dnnb_weights_options *options,
                                           int64_t in, dnnb_input codes, dnnb_input scales, dnnb_input zero_points)
{
    codes_problem problem = {.codes = codes, .scales = scales, .zero_points = zero_points};
    if (out)
        *out = NULL;
    CHECK_THEN_RUN(stream, check(out, stream, options, in, &problem), create(out, stream, &problem));
}

typedef struct {
    dnnb_output codes, scales, zero_points;
} plain_codes;

static void give_zero_points(const weight_row *row, dnnb_input to)
{
    const packed_weights *of = row->of;
    uint8_t middle = (uint8_t)middle_code(of->format);
    const strided_block from =
        of->zero_point_type ? zero_points_of_row(row) : (strided_block){&middle, DNNB_U8, 1, of->groups, 0, 0};
    if (to.desc->type == DNNB_U8)
        write_run(run_of(to, row->output, code_bits(of->format)), of->groups, from.data, from.column_stride);
    else
        move_values(row, from, callers_block_of(row, to));
}

static void give_row(const weight_row *row, const void *context)
{
    const plain_codes *to = context;
    const packed_weights *of = row->of;
    if (to->codes.desc) {
        dnnb_take_codes(row);
        write_run(run_of(as_input(to->codes), row->output, code_bits(of->format)), of->inputs, row->codes, 1);
    }
    if (to->scales.desc)
        move_values(row, scales_of_row(row), callers_block_of(row, as_input(to->scales)));
    if (to->zero_points.desc)
        give_zero_points(row, as_input(to->zero_points));
}

/* An absent tensor passes. */
static dnnb_status check_holds(const char *name, const dnnb_desc *desc, dnnb_dtype own, dnnb_dtype other)
{
    if (!desc || desc->type == own || desc->type == other)
        return DNNB_OK;
    return FAIL(DNNB_BAD_TYPE, "%s is %s, but must be %s%s%s", name, dnnb_dtype_name(desc->type), dnnb_dtype_name(own),
                own == other ? "" : " or ", own == other ? "" : dnnb_dtype_name(other));
}

static dnnb_status check_reading(dnnb_stream *stream, const dnnb_weights *weights, const plain_codes *to)
{
    const dnnb_output codes = to->codes, scales = to->scales, zero_points = to->zero_points;
    REQUIRE_POINTER(weights);
    const packed_weights *of = &weights->packed;
    if (of->format != WEIGHTS_4_BITS && of->format != WEIGHTS_8_BITS)
        return FAIL(DNNB_BAD_ARGUMENT, "the weights are %s, so they have no codes of their own",
                    of->format == WEIGHTS_BORROWED ? "borrowed" : "not quantized");
    CHECK_ARGUMENTS(stream, ARGUMENT(codes, WRITTEN | OPTIONAL), ARGUMENT(scales, WRITTEN | OPTIONAL),
                    ARGUMENT(zero_points, WRITTEN | OPTIONAL));
    TRY(check_holds("codes", codes.desc, DNNB_U8, DNNB_U8));
    TRY(check_holds("scales", scales.desc, of->scale_type, DNNB_F32));
    TRY(check_holds("zero_points", zero_points.desc, of->zero_point_type ? of->zero_point_type : DNNB_U8, DNNB_F32));
    CHECK_SHAPE(codes, 2, ((int64_t[]){of->outputs, bytes_for(of->inputs, code_bits(of->format))}));
    CHECK_SHAPE(scales, 2, ((int64_t[]){of->outputs, of->groups}));
    return check_zero_points_shape(zero_points.desc, of);
}

dnnb_status dnnb_weights_get_codes(dnnb_stream *stream, const dnnb_weights *weights, dnnb_output codes,
                                   dnnb_output scales, dnnb_output zero_points)
{
    const plain_codes to = {codes, scales, zero_points};
    CHECK_THEN_RUN(stream, check_reading(stream, weights, &to),
                   dnnb_visit_weights(stream, &weights->packed, give_row, &to));
}
