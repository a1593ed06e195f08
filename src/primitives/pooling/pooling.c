/* The pooling calls, and their checks.

   There is no oneDNN route. Its maximum swallows NaN, and turns a window of -inf into the lowest finite number. */
#include "primitives/pooling/pooling.h"

#include "frame/check.h"

ASSERT_NO_PADDING(dnnb_pooling_options, 4 + 6 * DNNB_MAX_SPATIAL_RANK, 4);

static dnnb_status check_options(const dnnb_pooling_options *given, dnnb_pooling_options *out)
{
    READ_OPTIONS(dnnb_pooling_options, options, given, DNNB_POOLING_OPTIONS_INIT);
    CHECK_RANGE(options.divisor, 0, INT64_MAX);
    CHECK_RANGE(options.mode, DNNB_POOLING_MAX, DNNB_POOLING_AVERAGE);
    CHECK_FLAG(options.count_padding);
    CHECK_FLAG(options.ceil_mode);
    CHECK_RESERVED(options.reserved);
    *out = options;
    return DNNB_OK;
}

static dnnb_status find_adaptive_axis(const dnnb_pooling_options *options, int i, int64_t size, pooling_axis *axis)
{
    const int64_t outputs = options->output_size[i];
    int64_t product = 0;
    TRY(dnnb_check_entry("output_size", i, outputs, 0));
    if (options->stride[i] != 0 || options->dilation[i] != 1 || options->padding_before[i] != 0 ||
        options->padding_after[i] != 0)
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.window[%d] is 0, for adaptive pooling, which takes no stride, dilation or padding", i);
    if (size == 0)
        return FAIL(DNNB_BAD_SHAPE, "dimension %d of space is empty, and so has nothing to pool", i);
    if (!checked_multiply(size, outputs, &product) || product > MAX_PADDED_SIZE)
        return FAIL(DNNB_TOO_LARGE,
                    "in dimension %d of space, %" PRId64 " inputs times %" PRId64 " outputs is over 2^60", i, size,
                    outputs);
    *axis =
        (pooling_axis){.size = size, .outputs = outputs, .slide = {.stride = 1, .dilation = 1}, .counted = {0, size}};
    return DNNB_OK;
}

static dnnb_status find_axis(const dnnb_pooling_options *options, int i, int64_t size, pooling_axis *axis)
{
    TRY(dnnb_check_entry("window", i, options->window[i], 0));
    if (options->window[i] == 0)
        return find_adaptive_axis(options, i, size, axis);
    if (options->output_size[i] != 1)
        return FAIL(DNNB_BAD_ARGUMENT, "options.output_size[%d] is %" PRId64 ", but only a window of 0 is adaptive", i,
                    options->output_size[i]);
    const sliding_options along = {.dimension = i,
                                   .slide = {.taps = options->window[i],
                                             .stride = options->stride[i] ? options->stride[i] : options->window[i],
                                             .dilation = options->dilation[i],
                                             .padding = options->padding_before[i]},
                                   .padding_after = options->padding_after[i]};
    TRY(dnnb_check_sliding(&along));
    TRY(dnnb_count_outputs(&along, size, options->ceil_mode, &axis->outputs));
    axis->size = size;
    axis->slide = sliding_simplified(along.slide, axis->outputs);
    axis->counted =
        options->count_padding ? (range){-along.slide.padding, size + along.padding_after} : (range){0, size};
    return DNNB_OK;
}

/* part, which may be NULL, has x's whole size. */
static dnnb_status find_shape(const dnnb_pooling_options *options, const dnnb_image_part *part, const dnnb_desc *x,
                              pooling_shape *shape)
{
    const pooling_axis unused = {
        .size = 1, .outputs = 1, .slide = SINGLE_TAP, .x_part = {0, 1}, .y_part = {0, 1}, .counted = {0, 1}};
    TRY(dnnb_check_spatial_rank(x));
    if (options->divisor != 0 && options->mode == DNNB_POOLING_MAX)
        return FAIL(DNNB_BAD_ARGUMENT, "options.divisor is %" PRId64 ", but a maximum has none", options->divisor);
    *shape = (pooling_shape){.rank = x->rank, .dims = {x->dims[0], x->dims[1]}, .axes = {unused, unused, unused}};
    for (int i = 2; i < x->rank; i++) {
        pooling_axis *axis = &shape->axes[SPACE_AXES - x->rank + i];
        TRY(part ? dnnb_check_range("an entry of part.x_size", part->x_size[i - 2], x->dims[i], INT64_MAX) : DNNB_OK);
        TRY(find_axis(options, i - 2, part ? part->x_size[i - 2] : x->dims[i], axis));
        axis->x_part = (range){0, axis->size};
        axis->y_part = (range){0, axis->outputs};
        shape->dims[i] = axis->outputs;
    }
    return DNNB_OK;
}

static dnnb_status find_parts(const dnnb_image_part *part, const dnnb_desc *x, const dnnb_desc *y, pooling_shape *shape)
{
    dnnb_desc whole;
    TRY(dnnb_describe(&whole, DNNB_U8, x->rank - 2, part->x_size, NULL)); /* whose positions must have numbers */
    for (int i = 2; i < x->rank && y->rank == x->rank; i++) {
        pooling_axis *axis = &shape->axes[SPACE_AXES - x->rank + i];
        const int64_t x_origin = part->x_origin[i - 2], y_origin = part->y_origin[i - 2];
        CHECK_RANGE(x_origin, 0, axis->size - x->dims[i]);
        CHECK_RANGE(y_origin, 0, axis->outputs - y->dims[i]);
        axis->x_part = (range){x_origin, x_origin + x->dims[i]};
        axis->y_part = (range){y_origin, y_origin + y->dims[i]};
        shape->dims[i] = y->dims[i];
        const range spanned = pooled_inputs(axis, axis->y_part);
        if (length(spanned) > 0 && (spanned.begin < axis->x_part.begin || spanned.end > axis->x_part.end))
            return FAIL(DNNB_BAD_SHAPE,
                        "in dimension %d of space, the windows span %" PRId64 " up to %" PRId64 ", but x has %" PRId64
                        " up to %" PRId64,
                        i - 2, spanned.begin, spanned.end, axis->x_part.begin, axis->x_part.end);
    }
    return DNNB_OK;
}

static dnnb_status check_indices(const pooling_problem *problem, const dnnb_desc *x, const dnnb_desc *indices)
{
    if (!indices)
        return DNNB_OK;
    if (problem->options.mode != DNNB_POOLING_MAX)
        return FAIL(DNNB_BAD_ARGUMENT, "indices is given, but only max pooling has indices");
    if (indices->type == DNNB_S32 && x->elements > 0 && position_count(&problem->shape) > INT32_MAX)
        return FAIL(DNNB_BAD_TYPE, "indices is s32, which cannot number the positions of x, %s", SHAPE(x));
    return dnnb_check_shape("indices", indices, problem->shape.rank, problem->shape.dims);
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_pooling_options *options, const dnnb_image_part *part,
                                 dnnb_input x, dnnb_output y, dnnb_output indices, pooling_problem *problem)
{
    *problem = (pooling_problem){.x = x, .indices = as_input(indices), .y = y};
    TRY(check_options(options, &problem->options));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY), ARGUMENT(y, WRITTEN | FLOATING_ONLY),
                    ARGUMENT(indices, WRITTEN | LABELS | OPTIONAL));
    TRY(find_shape(&problem->options, part, x.desc, &problem->shape));
    TRY(part ? find_parts(part, x.desc, y.desc, &problem->shape) : DNNB_OK);
    CHECK_SHAPE(y, problem->shape.rank, problem->shape.dims);
    return check_indices(problem, x.desc, indices.desc);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_pooling_options *options, const dnnb_image_part *part,
                                  dnnb_input x, dnnb_input indices, dnnb_input dy, dnnb_output dx,
                                  pooling_problem *problem)
{
    *problem = (pooling_problem){.indices = indices, .dy = dy, .dx = dx};
    TRY(check_options(options, &problem->options));
    const bool reads_x = problem->options.mode == DNNB_POOLING_MAX && !indices.desc;
    CHECK_ARGUMENTS(stream, ARGUMENT(x, reads_x ? FLOATING_ONLY : UNREAD), ARGUMENT(indices, LABELS | OPTIONAL),
                    ARGUMENT(dy, FLOATING_ONLY), ARGUMENT(dx, GRADIENT));
    TRY(find_shape(&problem->options, part, x.desc, &problem->shape));
    TRY(part ? find_parts(part, x.desc, dy.desc, &problem->shape) : DNNB_OK);
    CHECK_SHAPE(dy, problem->shape.rank, problem->shape.dims);
    CHECK_SAME_SHAPE(dx, x);
    if (reads_x)
        problem->x = x;
    return check_indices(problem, x.desc, indices.desc);
}

static dnnb_status output_shape(const dnnb_pooling_options *given, const dnnb_desc *x, int *rank, int64_t *dims)
{
    dnnb_pooling_options options;
    pooling_shape shape;
    TRY(check_options(given, &options));
    REQUIRE_DESC(x);
    TRY(find_shape(&options, NULL, x, &shape));
    return dnnb_answer_shape(shape.rank, shape.dims, rank, dims);
}

dnnb_status dnnb_pooling_forward(dnnb_stream *stream, const dnnb_pooling_options *options, dnnb_input x, dnnb_output y,
                                 dnnb_output indices)
{
    pooling_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, NULL, x, y, indices, &problem),
                   dnnb_run_pooling(stream, &problem));
}

dnnb_status dnnb_pooling_backward(dnnb_stream *stream, const dnnb_pooling_options *options, dnnb_input x,
                                  dnnb_input indices, dnnb_input dy, dnnb_output dx)
{
    pooling_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, NULL, x, indices, dy, dx, &problem),
                   dnnb_run_pooling(stream, &problem));
}

dnnb_status dnnb_pooling_output_shape(const dnnb_pooling_options *options, const dnnb_desc *x, int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(options, x, rank, dims));
}

dnnb_status dnnb_pooling_forward_part(dnnb_stream *stream, const dnnb_pooling_options *options,
                                      const dnnb_image_part *part, dnnb_input x, dnnb_output y, dnnb_output indices)
{
    pooling_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, part, x, y, indices, &problem),
                   dnnb_run_pooling(stream, &problem));
}

dnnb_status dnnb_pooling_backward_part(dnnb_stream *stream, const dnnb_pooling_options *options,
                                       const dnnb_image_part *part, dnnb_input x, dnnb_input indices, dnnb_input dy,
                                       dnnb_output dx)
{
    pooling_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, part, x, indices, dy, dx, &problem),
                   dnnb_run_pooling(stream, &problem));
}
