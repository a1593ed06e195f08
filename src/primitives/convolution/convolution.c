/* The convolution calls, and their checks. */
#include "primitives/convolution/convolution.h"

#include "frame/activation.h"

ASSERT_NO_PADDING(dnnb_convolution_options, 9 + 5 * DNNB_MAX_SPATIAL_RANK, 4);

static dnnb_status check_options(const dnnb_convolution_options *given, dnnb_convolution_options *out)
{
    READ_OPTIONS(dnnb_convolution_options, options, given, DNNB_CONVOLUTION_OPTIONS_INIT);
    CHECK_RANGE(options.groups, 1, INT64_MAX);
    CHECK_ACTIVATION(options);
    CHECK_RANGE(options.algorithm, DNNB_CONVOLUTION_AUTO, DNNB_CONVOLUTION_WINOGRAD);
    CHECK_FLAG(options.transposed);
    CHECK_RESERVED(options.reserved);
    *out = options;
    out->alpha_dw = options.alpha_dw != 0 ? options.alpha_dw : 1;
    out->alpha_dbias = options.alpha_dbias != 0 ? options.alpha_dbias : 1;
    return DNNB_OK;
}

static dnnb_status count_channels(const dnnb_convolution_options *options, const dnnb_desc *x, const dnnb_desc *w,
                                  int64_t *out)
{
    const int64_t groups = options->groups, in = x->dims[1];
    if (in % groups != 0 || w->dims[0] % groups != 0)
        return FAIL(DNNB_BAD_SHAPE,
                    "options.groups is %" PRId64 ", which does not divide the %" PRId64 " channels of %s, %s", groups,
                    in % groups != 0 ? in : w->dims[0], in % groups != 0 ? "x" : "w", SHAPE(in % groups != 0 ? x : w));
    if (options->transposed ? w->dims[0] != in : w->dims[1] != in / groups)
        return FAIL(DNNB_BAD_SHAPE, "x is %s and w is %s, but with %" PRId64 " groups w must be %s", SHAPE(x), SHAPE(w),
                    groups, options->transposed ? "[in, out / groups, taps...]" : "[out, in / groups, taps...]");
    *out = w->dims[0];
    if (options->transposed && !checked_multiply(w->dims[1], groups, out))
        return FAIL(DNNB_TOO_LARGE, "w is %s, and %" PRId64 " groups of its channels overflow", SHAPE(w), groups);
    return DNNB_OK;
}

static dnnb_status transposed_size(const sliding_options *along, int64_t extra, int64_t size, int64_t *out)
{
    const sliding slide = along->slide;
    if (extra >= max(slide.stride, slide.dilation))
        return FAIL(DNNB_BAD_ARGUMENT,
                    "options.output_padding[%d] is %" PRId64 ", but must be below the stride, %" PRId64
                    ", or the dilation, %" PRId64,
                    along->dimension, extra, slide.stride, slide.dilation);
    if (size > MAX_PADDED_SIZE / slide.stride)
        return FAIL(DNNB_TOO_LARGE, "in dimension %d of space, %" PRId64 " with a stride of %" PRId64 " is over 2^60",
                    along->dimension, size, slide.stride);
    const int64_t whole = (size - 1) * slide.stride + sliding_span(slide) + extra;
    *out = whole - slide.padding - along->padding_after;
    if (*out < 1)
        return FAIL(DNNB_BAD_SHAPE,
                    "in dimension %d of space, padding of %" PRId64 " and %" PRId64 " leaves nothing of %" PRId64
                    " outputs",
                    along->dimension, slide.padding, along->padding_after, whole);
    return DNNB_OK;
}

static dnnb_status find_size(const dnnb_convolution_options *options, int i, int64_t size, int64_t taps, sliding *slide,
                             int64_t *out)
{
    const sliding_options along = {
        .dimension = i,
        .slide = {taps, options->stride[i], options->dilation[i], options->padding_before[i]},
        .padding_after = options->padding_after[i]};
    const int64_t extra = options->output_padding[i];
    TRY(dnnb_check_sliding(&along));
    TRY(dnnb_check_entry("output_padding", i, extra, 0));
    if (extra != 0 && !options->transposed)
        return FAIL(DNNB_BAD_ARGUMENT, "options.output_padding[%d] is %" PRId64 ", but options.transposed is 0", i,
                    extra);
    TRY(options->transposed ? transposed_size(&along, extra, size, out) : dnnb_count_outputs(&along, size, false, out));
    *slide = sliding_simplified(along.slide, options->transposed ? size : *out);
    return DNNB_OK;
}

static dnnb_status find_shape(const dnnb_convolution_options *options, const dnnb_desc *x, const dnnb_desc *w,
                              convolution_shape *shape)
{
    TRY(dnnb_check_spatial_rank(x));
    if (w->rank != x->rank)
        return FAIL(DNNB_BAD_SHAPE, "x is %s and w is %s: their ranks differ", SHAPE(x), SHAPE(w));
    *shape = (convolution_shape){.rank = x->rank, .dims = {x->dims[0]}, .slide = {SINGLE_TAP, SINGLE_TAP, SINGLE_TAP}};
    TRY(count_channels(options, x, w, &shape->dims[1]));
    for (int axis = 2; axis < x->rank; axis++) {
        if (w->dims[axis] == 0)
            return FAIL(DNNB_BAD_SHAPE, "w is %s, which has no taps", SHAPE(w));
        TRY(find_size(options, axis - 2, x->dims[axis], w->dims[axis], &shape->slide[SPACE_AXES - x->rank + axis],
                      &shape->dims[axis]));
    }
    return DNNB_OK;
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_convolution_options *options, dnnb_input x,
                                 dnnb_input w, dnnb_input bias, dnnb_output y, dnnb_output z,
                                 convolution_problem *problem)
{
    *problem = (convolution_problem){.x = x, .w = w, .bias = bias, .y = y, .z = z};
    TRY(check_options(options, &problem->options));
    CHECK_ARGUMENTS(stream, ARGUMENT(x, FLOATING_ONLY), ARGUMENT(w, FLOATING_ONLY),
                    ARGUMENT(bias, FLOATING_ONLY | OPTIONAL), ARGUMENT(y, WRITTEN | FLOATING_ONLY),
                    ARGUMENT(z, WRITTEN | FLOATING_ONLY | OPTIONAL));
    TRY(find_shape(&problem->options, x.desc, w.desc, &problem->shape));
    CHECK_SHAPE(y, problem->shape.rank, problem->shape.dims);
    FIT_SHAPE(stream, problem, bias, 1, &problem->shape.dims[1]);
    CHECK_SAME_SHAPE(z, y);
    return DNNB_OK;
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_convolution_options *options, dnnb_input x,
                                  dnnb_input w, dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw,
                                  dnnb_output dbias, convolution_problem *problem)
{
    *problem = (convolution_problem){.x = x, .w = w, .dy = dy, .dx = dx, .dw = dw, .dbias = dbias};
    TRY(check_options(options, &problem->options));
    const bool reads_dy = dx.desc || dw.desc || dbias.desc;
    const bool reads_z = reads_dy && problem->options.activation != DNNB_ACTIVATION_NONE;
    CHECK_ARGUMENTS(
        stream, ARGUMENT(x, dw.desc ? FLOATING_ONLY : UNREAD), ARGUMENT(w, dx.desc ? FLOATING_ONLY : UNREAD),
        ARGUMENT(z, reads_z ? FLOATING_ONLY : OPTIONAL | UNREAD), ARGUMENT(dy, reads_dy ? FLOATING_ONLY : UNREAD),
        ARGUMENT(dx, GRADIENT | OPTIONAL), ARGUMENT(dw, GRADIENT | OPTIONAL), ARGUMENT(dbias, GRADIENT | OPTIONAL));
    TRY(find_shape(&problem->options, x.desc, w.desc, &problem->shape));
    CHECK_SHAPE(dy, problem->shape.rank, problem->shape.dims);
    CHECK_SAME_SHAPE(z, dy);
    CHECK_SAME_SHAPE(dx, x);
    CHECK_SAME_SHAPE(dw, w);
    FIT_SHAPE(stream, problem, dbias, 1, &problem->shape.dims[1]);
    if (reads_z)
        problem->saved_z = z;
    return DNNB_OK;
}

static dnnb_status output_shape(const dnnb_convolution_options *given, const dnnb_desc *x, const dnnb_desc *w,
                                int *rank, int64_t *dims)
{
    dnnb_convolution_options options;
    convolution_shape shape;
    TRY(check_options(given, &options));
    REQUIRE_DESC(x);
    REQUIRE_DESC(w);
    TRY(find_shape(&options, x, w, &shape));
    return dnnb_answer_shape(shape.rank, shape.dims, rank, dims);
}

dnnb_status dnnb_convolution_forward(dnnb_stream *stream, const dnnb_convolution_options *options, dnnb_input x,
                                     dnnb_input w, dnnb_input bias, dnnb_output y, dnnb_output z)
{
    convolution_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, x, w, bias, y, z, &problem),
                   dnnb_convolution_run_forward(stream, &problem));
}

dnnb_status dnnb_convolution_backward(dnnb_stream *stream, const dnnb_convolution_options *options, dnnb_input x,
                                      dnnb_input w, dnnb_input z, dnnb_input dy, dnnb_output dx, dnnb_output dw,
                                      dnnb_output dbias)
{
    convolution_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, x, w, z, dy, dx, dw, dbias, &problem),
                   dnnb_convolution_run_backward(stream, &problem));
}

dnnb_status dnnb_convolution_output_shape(const dnnb_convolution_options *options, const dnnb_desc *x,
                                          const dnnb_desc *w, int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(options, x, w, rank, dims));
}
