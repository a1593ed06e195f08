#include "frame/sliding.h"

#include <string.h>

dnnb_status dnnb_check_spatial_rank(const dnnb_desc *x)
{
    if (x->rank < 3 || x->rank > 2 + DNNB_MAX_SPATIAL_RANK)
        return FAIL(DNNB_BAD_SHAPE, "x is %s, but must be [batch, channels] and 1 to %d dimensions of space", SHAPE(x),
                    DNNB_MAX_SPATIAL_RANK);
    return DNNB_OK;
}

dnnb_status dnnb_check_entry(const char *name, int index, int64_t value, int64_t low)
{
    if (value < low)
        return FAIL(DNNB_BAD_ARGUMENT, "options.%s[%d] is %" PRId64 ", but must be at least %" PRId64, name, index,
                    value, low);
    if (value > MAX_PADDED_SIZE)
        return FAIL(DNNB_TOO_LARGE, "options.%s[%d] is %" PRId64 ", which is over 2^60", name, index, value);
    return DNNB_OK;
}

dnnb_status dnnb_check_sliding(const sliding_options *options)
{
    const sliding slide = options->slide;
    TRY(dnnb_check_entry("stride", options->dimension, slide.stride, 1));
    TRY(dnnb_check_entry("dilation", options->dimension, slide.dilation, 1));
    TRY(dnnb_check_entry("padding_before", options->dimension, slide.padding, 0));
    TRY(dnnb_check_entry("padding_after", options->dimension, options->padding_after, 0));
    if (slide.taps - 1 > (MAX_PADDED_SIZE - 1) / slide.dilation)
        return FAIL(DNNB_TOO_LARGE,
                    "in dimension %d of space, %" PRId64 " taps with a dilation of %" PRId64 " span over 2^60",
                    options->dimension, slide.taps, slide.dilation);
    return DNNB_OK;
}

dnnb_status dnnb_count_outputs(const sliding_options *options, int64_t size, bool rounds_up, int64_t *outputs)
{
    const sliding slide = options->slide;
    if (size > MAX_PADDED_SIZE - slide.padding - options->padding_after)
        return FAIL(DNNB_TOO_LARGE,
                    "in dimension %d of space, %" PRId64 " padded by %" PRId64 " and %" PRId64 " is over 2^60",
                    options->dimension, size, slide.padding, options->padding_after);
    const int64_t padded = slide.padding + size + options->padding_after;
    const int64_t slack = padded - sliding_span(slide) + (rounds_up ? slide.stride - 1 : 0);
    if (slack < 0)
        return FAIL(DNNB_BAD_SHAPE,
                    "in dimension %d of space, the window spans %" PRId64 " (%" PRId64
                    " taps with a dilation of %" PRId64 "), but x has only %" PRId64 " (%" PRId64 " padded by %" PRId64
                    " and %" PRId64 ")",
                    options->dimension, sliding_span(slide), slide.taps, slide.dilation, padded, size, slide.padding,
                    options->padding_after);
    *outputs = slack / slide.stride + 1;
    if (rounds_up && *outputs > 1 && tap_position(slide, *outputs - 1, 0) >= size)
        --*outputs;
    return DNNB_OK;
}

dnnb_status dnnb_answer_shape(int rank, const int64_t *dims, int *out_rank, int64_t *out_dims)
{
    if (!out_rank || !out_dims)
        return FAIL(DNNB_BAD_ARGUMENT, "%s is NULL", out_rank ? "dims" : "rank");
    dnnb_desc result;
    TRY(dnnb_describe(&result, DNNB_U8, rank, dims, NULL));
    *out_rank = rank;
    memcpy(out_dims, dims, (size_t)rank * sizeof *dims);
    return DNNB_OK;
}
