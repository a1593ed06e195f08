/* What the two passes of batch and group norm share: where their lines start, and a copy of the loops for each form. */
#ifndef DNNB_KERNELS_LOOPS_CHANNEL_LINES_H
#define DNNB_KERNELS_LOOPS_CHANNEL_LINES_H

#include "kernels/channels.h"
#include "kernels/loops/activation_functions.h"
#include "kernels/loops/sweep.h"

typedef struct {
    /* These must be constants. */
    dnnb_dtype type;
    int inputs;
    bool is_backward;

    real scale;           /* of the sums */
    real low, high;       /* forward's activation */
    real slope_above_six; /* backward's */
    real negative_slope;  /* 0 unless the activation leaks */
    vmask has_trend;
} norm_form;

/* The start of one line in each tensor. */
typedef struct {
    const void *in[MAX_NORM_INPUTS];
    void *out;
} norm_line;

INLINE void *start_of_line(norm_form form, channel_lines of, int64_t sample, int64_t line)
{
    return element_at(form.type, of.data, sample * of.sample_stride + line * of.line_stride);
}

INLINE norm_line line_to_read(norm_form form, const channel_block *block, int64_t sample, int64_t line)
{
    norm_line start = {0};
    UNROLL
    for (int i = 0; i < form.inputs; i++)
        start.in[i] = start_of_line(form, block->in[i], sample, line);
    return start;
}

/* Vectors that run across the channels cut through several lines, which the hardware's prefetchers do not follow. So
   the kernels prefetch the same channels of the line that is this far ahead. */
enum { LINES_AHEAD = 16 };

INLINE void prefetch_later_line(norm_form form, const void *line, int64_t line_stride, int64_t channel)
{
    prefetch((uintptr_t)line +
             (LINES_AHEAD * (uintptr_t)line_stride + (uintptr_t)channel) * (uintptr_t)dtype_bytes(form.type));
}

INLINE void prefetch_later_inputs(norm_form form, const channel_block *block, norm_line line, int64_t channel)
{
    UNROLL
    for (int i = 0; i < form.inputs; i++)
        prefetch_later_line(form, line.in[i], block->in[i].line_stride, channel);
}

INLINE int64_t first_row_of(const channel_block *block, int64_t sample)
{
    return block->first_row + sample * block->rows_per_sample;
}

/* A vector from each input. */
typedef struct {
    vec in[MAX_NORM_INPUTS];
} norm_terms;

INLINE norm_terms load_norm_terms(norm_form form, norm_line line, int64_t at, int64_t lanes)
{
    norm_terms terms = {0};
    UNROLL
    for (int i = 0; i < form.inputs; i++)
        terms.in[i] = load_terms(form.type, line.in[i], at, lanes);
    return terms;
}

/* The even or the odd elements of two vectors of bf16. */
INLINE norm_terms load_norm_pairs(norm_form form, norm_line line, int64_t at, bool is_odd)
{
    norm_terms terms = {0};
    UNROLL
    for (int i = 0; i < form.inputs; i++)
        terms.in[i] = bf16_of_pair(vload(element_at(DNNB_BF16, line.in[i], at)), is_odd);
    return terms;
}

INLINE vec g_of(norm_form form, norm_terms terms)
{
    const vec dy = terms.in[1], y = terms.in[2];
    if (form.inputs == 2)
        return dy;
    return piecewise_gradient(three_pieces(y, 0, 6, form.negative_slope, vsplat(1), form.slope_above_six), dy);
}

INLINE norm_form with_inputs(norm_form form, int inputs, bool is_backward)
{
    form.inputs = inputs;
    form.is_backward = is_backward;
    return form;
}

INLINE norm_form with_type(norm_form form, dnnb_dtype type)
{
    form.type = type;
    return form;
}

/* Gives each type of the block's lines a copy of the loops. */
#define FOR_TYPE_OF_LINES(loops, form, block, ...)                 \
    do {                                                           \
        if (CONVERTS_HALVES && (block)->type == DNNB_BF16)         \
            loops(with_type(form, DNNB_BF16), block, __VA_ARGS__); \
        else if (CONVERTS_HALVES && (block)->type == DNNB_F16)     \
            loops(with_type(form, DNNB_F16), block, __VA_ARGS__);  \
        else                                                       \
            loops(with_type(form, WORK_TYPE), block, __VA_ARGS__); \
    } while (0)

INLINE norm_form form_of_activation(activation_rule rule)
{
    return (norm_form){.low = rule.kind == DNNB_ACTIVATION_NONE ? -INFINITY : 0,
                       .high = rule.kind == DNNB_ACTIVATION_RELU6 ? 6 : INFINITY,
                       .slope_above_six = rule.kind == DNNB_ACTIVATION_RELU6 ? 0 : 1,
                       .negative_slope = rule.kind == DNNB_ACTIVATION_LEAKY_RELU ? (real)rule.parameter : 0};
}

#endif
