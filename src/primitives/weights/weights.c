/* The life of a dnnb_weights: its memory, its rows, and what it says of itself. */
#include "primitives/weights/weights.h"

#include <string.h>

#include "kernels/rows.h"
#include "runtime/team.h"

ASSERT_NO_PADDING(dnnb_weights_options, 2, 4);
ASSERT_NO_PADDING(dnnb_weights_info, 6, 4);

#define CYCLES_PER_WEIGHT 2.0 /* to pack it or read it back */

dnnb_status dnnb_check_weights_options(const dnnb_weights_options *given, dnnb_weights_options *out)
{
    READ_OPTIONS(dnnb_weights_options, options, given, DNNB_WEIGHTS_OPTIONS_INIT);
    if (options.bits != 0 && options.bits != 4 && options.bits != 8)
        return FAIL(DNNB_BAD_ARGUMENT, "options.bits is %d, but must be 4 or 8, or 0 for no quantizing", options.bits);
    if (options.group != 0 && options.group < DNNB_MIN_WEIGHT_GROUP)
        return FAIL(DNNB_BAD_ARGUMENT, "options.group is %" PRId64 ", but must be at least %d, or 0 for whole rows",
                    options.group, DNNB_MIN_WEIGHT_GROUP);
    CHECK_FLAG(options.asymmetric);
    CHECK_RANGE(options.nibbles, DNNB_NIBBLES_ADJACENT, DNNB_NIBBLES_SPLIT);
    CHECK_RESERVED(options.reserved);
    if (options.bits == 0 && (options.group != 0 || options.asymmetric))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.group is %" PRId64
                    " and options.asymmetric is %d, but options.bits is 0, for no quantizing",
                    options.group, options.asymmetric);
    *out = options;
    return DNNB_OK;
}

/* Strides of 0 can describe any size, and below this one no count of bytes overflows. */
dnnb_status dnnb_check_weights_size(int64_t outputs, int64_t inputs)
{
    const int64_t most = (int64_t)1 << 48;
    if (inputs < 0)
        return FAIL(DNNB_BAD_SHAPE, "in is %" PRId64 ", which is negative", inputs);
    if (outputs > most || inputs > most / max(outputs, 1))
        return FAIL(DNNB_TOO_LARGE, "the weights are [%" PRId64 ", %" PRId64 "], more than 2^48", outputs, inputs);
    return DNNB_OK;
}

dnnb_status dnnb_check_weights_type(const char *name, const dnnb_desc *desc)
{
    if (desc->type != DNNB_F32 && !dtype_is_half(desc->type))
        return FAIL(DNNB_BAD_TYPE, "%s is %s, but must be f32, f16 or bf16", name, dnnb_dtype_name(desc->type));
    return DNNB_OK;
}

dnnb_status dnnb_check_all_finite(const char *name, dnnb_input tensor)
{
    enum { PIECE = 1024 };
    if (!tensor.desc || !dtype_is_floating(tensor.desc->type) || tensor.desc->elements == 0)
        return DNNB_OK;
    const kernel_table *kernels = dnnb_kernels(IN_F32);
    view rows = {0};
    view_rows(&rows, tensor);
    _Alignas(CACHE_LINE) float values[PIECE];
    for (int64_t row = 0; row < rows.rows.size; row++)
        for (int64_t column = 0; column < rows.columns.size; column += PIECE) {
            const window piece = {row, column, 1, min(PIECE, rows.columns.size - column)};
            stage_in(kernels, view_matrix(&rows, 0), piece, (plane){values, PIECE});
            if (kernels->rows->is_finite((plane){values, PIECE}, 1, piece.columns))
                continue;
            for (int64_t i = 0; i < piece.columns; i++)
                if (!isfinite(values[i]))
                    return FAIL(DNNB_BAD_ARGUMENT, "%s[%" PRId64 ", %" PRId64 "] is %g, but must be finite", name, row,
                                column + i, values[i]);
        }
    return DNNB_OK;
}

packed_weights dnnb_lay_out_weights(weight_format format, int64_t outputs, int64_t inputs, int64_t group,
                                    dnnb_dtype scale_type, dnnb_dtype zero_point_type)
{
    const int64_t unit = has_codes(format) ? TERMS_PER_INT8_SCALE : 1, in_word = weights_in_word(format);
    packed_weights of = {.format = format,
                         .outputs = outputs,
                         .inputs = inputs,
                         .nr = dnnb_kernels(IN_F32)->nr,
                         .group = group == 0 || group >= inputs ? align_up(max(inputs, 1), unit) : group,
                         .scale_type = scale_type,
                         .zero_point_type = zero_point_type};
    of.groups = ceil_div(inputs, of.group);
    of.head_bytes = of.nr * (int64_t)(dnnb_dtype_size(scale_type) + dnnb_dtype_size(zero_point_type));
    of.group_bytes = of.head_bytes + ceil_div(of.group, in_word) * bytes_in_row_of_words(&of);
    if (of.groups > 0) {
        const int64_t last_group = min(align_up(inputs - (of.groups - 1) * of.group, unit), of.group);
        const int64_t last_bytes = of.head_bytes + ceil_div(last_group, in_word) * bytes_in_row_of_words(&of);
        of.panel_bytes = (of.groups - 1) * of.group_bytes + last_bytes;
    }
    return of;
}

typedef struct {
    const packed_weights *weights;
    row_visitor *visit;
    const void *context;
    bool clears;
    char *scratch;
    int64_t code_bytes, thread_bytes;
} panel_visit;

static void visit_panel(const void *context, int64_t panel, int thread)
{
    const panel_visit *job = context;
    char *scratch = job->scratch + thread * job->thread_bytes;
    weight_row row = {.of = job->weights,
                      .panel = job->weights->data + panel * job->weights->panel_bytes,
                      .codes = (uint8_t *)scratch,
                      .values = (float *)(void *)(scratch + job->code_bytes)};
    const range outputs = piece(job->weights->outputs, row.of->nr, panel);
    if (job->clears)
        memset(row.panel, 0, (size_t)row.of->panel_bytes);
    memset(row.codes, 0, (size_t)job->code_bytes);
    for (row.output = outputs.begin; row.output < outputs.end; row.output++, row.lane++)
        job->visit(&row, job->context);
}

static dnnb_status visit_panels(dnnb_stream *stream, panel_visit job)
{
    const packed_weights *of = job.weights;
    const int64_t panels_of_weights = ceil_div(of->outputs, of->nr);
    if (panels_of_weights == 0 || of->inputs == 0)
        return DNNB_OK;
    const double cycles = CYCLES_PER_WEIGHT * (double)of->outputs * (double)of->inputs;
    const int team = (int)min(dnnb_stream_team(stream, cycles), panels_of_weights);
    job.code_bytes = align_up(of->inputs + weights_in_word(of->format), CACHE_LINE);
    job.thread_bytes = thread_spacing(job.code_bytes * (1 + (int64_t)sizeof(float)));
    TRY(dnnb_workspace_array(stream, WORKSPACE_KERNEL, team, job.thread_bytes, (void **)&job.scratch));
    stream->own_kernel = "weights";
    dnnb_parallel_for(stream, team, panels_of_weights, visit_panel, &job);
    return DNNB_OK;
}

dnnb_status dnnb_visit_weights(dnnb_stream *stream, const packed_weights *weights, row_visitor *visit,
                               const void *context)
{
    return visit_panels(stream, (panel_visit){.weights = weights, .visit = visit, .context = context});
}

static dnnb_status allocate(dnnb_weights **out, const packed_weights *model, int64_t bytes)
{
    dnnb_desc desc;
    TRY(dnnb_describe(&desc, DNNB_F32, 2, (int64_t[]){model->outputs, model->inputs},
                      (int64_t[]){WEIGHTS_OUTPUT_STRIDE, WEIGHTS_INPUT_STRIDE}));
    desc.type = DNNB_PACKED;
    desc.span = bytes;
    desc.packing = PACKING_DENSE;
    *out = dnnb_allocate((size_t)bytes, "packed weights");
    if (!*out)
        return DNNB_NO_MEMORY;
    **out = (dnnb_weights){.desc = desc, .packed = *model};
    return DNNB_OK;
}

dnnb_status dnnb_make_weights(dnnb_weights **out, dnnb_stream *stream, packed_weights model, row_visitor *fill,
                              const void *context)
{
    const int64_t start = align_up(sizeof(dnnb_weights), CACHE_LINE);
    dnnb_weights *weights = NULL;
    TRY(allocate(&weights, &model, start + ceil_div(model.outputs, model.nr) * model.panel_bytes));
    packed_weights *packed = &weights->packed;
    packed->data = (char *)weights + start;
    const dnnb_status status =
        visit_panels(stream, (panel_visit){.weights = packed, .visit = fill, .context = context, .clears = true});
    if (status == DNNB_OK)
        *out = weights;
    else
        free(weights);
    return status;
}

static dnnb_status check_borrowed(const char *name, dnnb_input tensor)
{
    const dnnb_desc *desc = tensor.desc;
    if (!desc || !tensor.data)
        return FAIL(DNNB_BAD_ARGUMENT, "%s.%s is NULL", name, desc ? "data" : "desc");
    if (desc->rank != 3 || desc->elements == 0)
        return FAIL(DNNB_BAD_SHAPE, "%s is %s, but must have three dimensions and not be empty", name, SHAPE(desc));
    dnnb_desc row_major;
    TRY(dnnb_describe(&row_major, desc->type, desc->rank, desc->dims, NULL));
    if (!dnnb_desc_equal(desc, &row_major))
        return FAIL(DNNB_BAD_LAYOUT, "%s is %s with strides %s, but must be packed row-major", name, SHAPE(desc),
                    STRIDES(desc));
    return DNNB_OK;
}

static dnnb_status borrow_int4(dnnb_weights **out, dnnb_input codes, dnnb_input scales_and_offsets)
{
    REQUIRE_POINTER(out);
    *out = NULL;
    TRY(check_borrowed("codes", codes));
    TRY(check_borrowed("scales_and_offsets", scales_and_offsets));
    if (codes.desc->type != DNNB_U8)
        return FAIL(DNNB_BAD_TYPE, "codes is %s, but must be u8", dnnb_dtype_name(codes.desc->type));
    TRY(dnnb_check_weights_type("scales_and_offsets", scales_and_offsets.desc));
    const int64_t *dims = codes.desc->dims, *of_scales = scales_and_offsets.desc->dims;
    const int64_t width = 2 * dims[2], outputs = dims[0] * width, inputs = dims[1], groups = of_scales[0];
    if ((width != 32 && width != 64) || of_scales[1] != outputs || of_scales[2] != 2 || inputs % groups != 0 ||
        inputs / groups % DNNB_MIN_WEIGHT_GROUP != 0)
        return FAIL(DNNB_BAD_SHAPE,
                    "codes is %s and scales_and_offsets is %s, but they must be [out / width, in, width / 2] and "
                    "[in / group, out, 2], for a width of 32 or 64 and a group that is a multiple of 32",
                    SHAPE(codes.desc), SHAPE(scales_and_offsets.desc));
    const packed_weights model = {.format = WEIGHTS_BORROWED,
                                  .outputs = outputs,
                                  .inputs = inputs,
                                  .nr = dnnb_kernels(IN_F32)->nr,
                                  .group = inputs / groups,
                                  .groups = groups,
                                  .scale_type = scales_and_offsets.desc->type,
                                  .data = (char *)codes.data,
                                  .borrowed_scales = scales_and_offsets.data,
                                  .borrowed_width = width};
    return allocate(out, &model, sizeof(dnnb_weights));
}

dnnb_status dnnb_weights_borrow_int4(dnnb_weights **out, dnnb_input codes, dnnb_input scales_and_offsets)
{
    return dnnb_name_failure(__func__, borrow_int4(out, codes, scales_and_offsets));
}

void dnnb_weights_destroy(dnnb_weights *weights)
{
    free(weights);
}

dnnb_input dnnb_in_weights(const dnnb_weights *weights)
{
    return weights ? dnnb_in(&weights->desc, weights) : DNNB_NO_INPUT;
}

static dnnb_status get_info(const dnnb_weights *weights, dnnb_weights_info *info)
{
    REQUIRE_POINTER(weights);
    REQUIRE_POINTER(info);
    if (info->size < sizeof info->size)
        return FAIL(DNNB_BAD_ARGUMENT, "info.size is %zu; start from DNNB_WEIGHTS_INFO_INIT", info->size);
    const packed_weights *of = &weights->packed;
    const bool is_quantized = has_codes(of->format);
    const dnnb_weights_info all = {.size = info->size,
                                   .out = of->outputs,
                                   .in = of->inputs,
                                   .group = is_quantized ? of->group : 0,
                                   .groups = is_quantized ? of->groups : 0,
                                   .bytes = weights->desc.span,
                                   .bits = is_quantized ? code_bits(of->format) : 0,
                                   .type = (int32_t)(is_quantized ? of->scale_type : type_of_values(of)),
                                   .zero_point_type = (int32_t)of->zero_point_type};
    memcpy(info, &all, info->size < sizeof all ? info->size : sizeof all);
    return DNNB_OK;
}

dnnb_status dnnb_weights_get_info(const dnnb_weights *weights, dnnb_weights_info *info)
{
    return dnnb_name_failure(__func__, get_info(weights, info));
}
