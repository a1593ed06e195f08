/* Packed weights from floating-point ones, kept or quantized, and back. */
#include <float.h>
#include <string.h>

#include "kernels/half.h"
#include "primitives/weights/weights.h"
#include "runtime/team.h"

typedef struct {
    dnnb_weights_options options;
    dnnb_input w;
    view rows;
} values_problem;

static void keep_row(const weight_row *row, const void *context)
{
    const values_problem *problem = context;
    const void *from = row_of_tensor(problem->w, row->output);
    void *to = words_of_row(row, 0);
    const int64_t step = desc_step(problem->w.desc, 1), inputs = row->of->inputs, nr = row->of->nr;
    for (int64_t i = 0; i < inputs && row->of->format == WEIGHTS_F32; i++)
        ((int32_t *)to)[i * nr] = ((const stored_s32 *)from)[i * step];
    for (int64_t i = 0; i < inputs && row->of->format == WEIGHTS_F16; i++)
        ((uint16_t *)to)[i * nr] = ((const stored_half *)from)[i * step];
    for (int64_t i = 0; i < inputs && row->of->format == WEIGHTS_BF16; i++)
        ((uint16_t *)to)[i / 2 * 2 * nr + i % 2] = ((const stored_half *)from)[i * step];
}

/* The values that a group's codes can stand for. */
typedef struct {
    float scale, zero_point;
} grid;

/* Adding it rounds a float to a whole number, in a form that compilers vectorise. */
#define ROUNDER 0x1.8p23F

/* Towards 0, and so that `reach` steps cannot overflow. Given a branch in the mask's place, GCC 12.2 drops the
   rounding. */
static float narrow_scale(double scale, double reach, dnnb_dtype type)
{
    const float single = (float)fmin(scale, FLT_MAX / (reach + 1));
    const uint32_t kept_bits = type == DNNB_BF16 ? 0xffff0000 : UINT32_MAX;
    return (float_bits){.bits = (float_bits){single}.bits & kept_bits}.value;
}

/* The finest grid that has 0, and a value within half a step of each weight. least and most include 0. */
static grid choose_grid(const packed_weights *of, double least, double most)
{
    const double middle = middle_code(of->format), steps = 2 * middle - 1;
    const double longer = fmax(most, -least), shorter = fmin(most, -least);
    if (of->zero_point_type) {
        const double reach = longer > 0 ? ceil(steps * (longer / (most - least))) : 0;
        const float scale = narrow_scale((most - least) / steps, reach, of->scale_type);
        return (grid){scale, scale > 0 ? (float)fmin(rint(-least / scale), reach) : 0};
    }
    /* There is one more code below the middle than above, and the scale's sign gives it to the longer side. */
    const float scale = narrow_scale(fmax(longer / middle, shorter / (middle - 0.5)), middle, of->scale_type);
    return (grid){most > -least ? -scale : scale, (float)middle};
}

static grid quantize_group(const packed_weights *of, const float *values, int64_t count, uint8_t *codes)
{
    float least = 0, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    const grid chosen = choose_grid(of, least, most);
    const float divisor = chosen.scale != 0 ? chosen.scale : 1; /* only weights that round to 0 have no scale */
    const int zero_point = (int)chosen.zero_point, last = 2 * middle_code(of->format) - 1;
    for (int64_t i = 0; i < count; i++) {
        const int code = (int)(values[i] / divisor + ROUNDER - ROUNDER) + zero_point;
        codes[i] = (uint8_t)(code < 0 ? 0 : code > last ? last : code);
    }
    return chosen;
}

static void quantize_row(const weight_row *row, const void *context)
{
    const values_problem *problem = context;
    const packed_weights *of = row->of;
    stage_in(dnnb_kernels(IN_F32), view_matrix(&problem->rows, 0), (window){row->output, 0, 1, of->inputs},
             (plane){row->values, of->inputs});
    const strided_block scales = scales_of_row(row);
    for (int64_t group = 0; group < of->groups; group++) {
        const range inputs = piece(of->inputs, of->group, group);
        const grid chosen = quantize_group(of, row->values + inputs.begin, length(inputs), row->codes + inputs.begin);
        if (of->scale_type == DNNB_BF16)
            ((uint16_t *)scales.data)[group * scales.column_stride] = (uint16_t)((float_bits){chosen.scale}.bits >> 16);
        else
            ((float *)scales.data)[group * scales.column_stride] = chosen.scale;
        if (of->zero_point_type)
            ((uint8_t *)zero_points_of_row(row).data)[group * of->group_bytes] = (uint8_t)chosen.zero_point;
    }
    dnnb_put_codes(row);
}

static dnnb_status check(dnnb_weights **out, dnnb_stream *stream, const dnnb_weights_options *options, dnnb_input w,
                         values_problem *problem)
{
    REQUIRE_POINTER(out);
    TRY(dnnb_check_weights_options(options, &problem->options));
    CHECK_ARGUMENTS(stream, ARGUMENT(w, 0));
    TRY(dnnb_check_weights_type("w", w.desc));
    if (w.desc->rank != 2)
        return FAIL(DNNB_BAD_SHAPE, "w is %s, but must be [out, in]", SHAPE(w.desc));
    problem->w = w;
    view_rows(&problem->rows, w);
    return dnnb_check_weights_size(w.desc->dims[0], w.desc->dims[1]);
}

static weight_format format_for(dnnb_dtype type)
{
    if (type == DNNB_F16)
        return WEIGHTS_F16;
    return type == DNNB_BF16 ? WEIGHTS_BF16 : WEIGHTS_F32;
}

static dnnb_status create(dnnb_weights **out, dnnb_stream *stream, const values_problem *problem)
{
    const dnnb_weights_options *options = &problem->options;
    const int64_t outputs = problem->w.desc->dims[0], inputs = problem->w.desc->dims[1];
    if (options->bits == 0) {
        const packed_weights model = dnnb_lay_out_weights(format_for(problem->w.desc->type), outputs, inputs, 0, 0, 0);
        return dnnb_make_weights(out, stream, model, keep_row, problem);
    }
    TRY(dnnb_check_all_finite("w", problem->w));
    /* A scale of bf16 has all of f32's range. It moves the last of 16 steps by a tenth of a step at most, but would
       move the last of 256 by a whole one. */
    const dnnb_dtype scale_type = options->bits == 4 ? DNNB_BF16 : DNNB_F32;
    const dnnb_dtype zero_point_type = options->asymmetric ? DNNB_U8 : (dnnb_dtype)0;
    const packed_weights model = dnnb_lay_out_weights(format_of_codes(options->bits), outputs, inputs, options->group,
                                                      scale_type, zero_point_type);
    return dnnb_make_weights(out, stream, model, quantize_row, problem);
}

dnnb_status dnnb_weights_create(dnnb_weights **out, dnnb_stream *stream, const dnnb_weights_options *options,
                                dnnb_input w)
{
    values_problem problem;
    if (out)
        *out = NULL;
    CHECK_THEN_RUN(stream, check(out, stream, options, w, &problem), create(out, stream, &problem));
}

enum { PIECE_OUTPUTS = MAX_NR, PIECE_INPUTS = 32 };

typedef struct {
    const kernel_table *kernels;
    view x, y;
    double alpha, beta;
} weights_copy;

static void copy_outputs(const void *context, int64_t number, int thread)
{
    (void)thread;
    const weights_copy *job = context;
    const range outputs = piece(job->y.rows.size, PIECE_OUTPUTS, number);
    _Alignas(CACHE_LINE) double buffer[PIECE_OUTPUTS * PIECE_INPUTS];
    for (int64_t input = 0; input < job->y.columns.size; input += PIECE_INPUTS) {
        const window part = {outputs.begin, input, length(outputs), min(PIECE_INPUTS, job->y.columns.size - input)};
        const plane values = {buffer, PIECE_INPUTS};
        stage_in(job->kernels, view_matrix(&job->x, 0), part, values);
        dnnb_stage_out(job->kernels, view_matrix(&job->y, 0), part, values, job->alpha, job->beta);
    }
}

dnnb_status dnnb_copy_weights(dnnb_stream *stream, const kernel_table *kernels, dnnb_input x, dnnb_output y,
                              double alpha, double beta)
{
    if (y.desc->elements == 0)
        return DNNB_OK;
    weights_copy job = {.kernels = kernels, .alpha = alpha, .beta = beta};
    view_rows(&job.x, x);
    view_rows(&job.y, as_input(y));
    stream->own_kernel = "weights";
    dnnb_parallel_for(stream, dnnb_stream_team(stream, (double)y.desc->elements),
                      ceil_div(job.y.rows.size, PIECE_OUTPUTS), copy_outputs, &job);
    return DNNB_OK;
}
