/* What the makers and readers of packed weights share. kernels/weights.h has the layout. */
#ifndef DNNB_PRIMITIVES_WEIGHTS_H
#define DNNB_PRIMITIVES_WEIGHTS_H

#include "frame/check.h"
#include "frame/staging.h"
#include "frame/weights.h"

dnnb_status dnnb_check_weights_options(const dnnb_weights_options *given, dnnb_weights_options *out);

dnnb_status dnnb_check_weights_size(int64_t outputs, int64_t inputs);

/* The type is f32, f16 or bf16. */
dnnb_status dnnb_check_weights_type(const char *name, const dnnb_desc *desc);

/* Names the first element of a matrix that is NaN or infinite. An absent one passes. */
dnnb_status dnnb_check_all_finite(const char *name, dnnb_input tensor);

/* All of a packed_weights but its data. Weights without codes have a group and both types of 0. */
packed_weights dnnb_lay_out_weights(weight_format format, int64_t outputs, int64_t inputs, int64_t group,
                                    dnnb_dtype scale_type, dnnb_dtype zero_point_type);

static inline weight_format format_of_codes(int bits)
{
    return bits == 4 ? WEIGHTS_4_BITS : WEIGHTS_8_BITS;
}

/* One output of packed weights, and a thread's buffers for it. */
typedef struct {
    const packed_weights *of;
    int64_t output;
    char *panel;
    int64_t lane;   /* the output's place in its panel */
    uint8_t *codes; /* a byte for each input, and room for a word more */
    float *values;  /* one for each input */
} weight_row;

typedef void row_visitor(const weight_row *row, const void *context);

/* Visits every output, on a team. */
dnnb_status dnnb_visit_weights(dnnb_stream *stream, const packed_weights *weights, row_visitor *visit,
                               const void *context);

/* Makes weights like the model, and visits each output to fill it. On failure *out is NULL. */
dnnb_status dnnb_make_weights(dnnb_weights **out, dnnb_stream *stream, packed_weights model, row_visitor *fill,
                              const void *context);

/* Between the row's buffer of codes and its words. */
void dnnb_put_codes(const weight_row *row);
void dnnb_take_codes(const weight_row *row);

/* The row's first word of a group. Its next is nr words further on. */
static inline void *words_of_row(const weight_row *row, int64_t group)
{
    const packed_weights *of = row->of;
    return row->panel + group * of->group_bytes + of->head_bytes + row->lane * word_bytes_of(of->format);
}

/* A value of each of the row's groups, from so far into their heads. */
static inline strided_block values_of_row(const weight_row *row, int64_t offset, dnnb_dtype type)
{
    return (strided_block){.data = row->panel + offset + row->lane * dtype_bytes(type),
                           .type = type,
                           .rows = 1,
                           .columns = row->of->groups,
                           .column_stride = row->of->group_bytes / dtype_bytes(type)};
}

static inline strided_block scales_of_row(const weight_row *row)
{
    return values_of_row(row, 0, row->of->scale_type);
}

static inline strided_block zero_points_of_row(const weight_row *row)
{
    return values_of_row(row, zero_points_offset(row->of), row->of->zero_point_type);
}

/* Element [row, 0] of a caller's tensor, which is not empty. */
static inline void *row_of_tensor(dnnb_input tensor, int64_t row)
{
    return (char *)tensor.data + row * desc_step(tensor.desc, 0) * dtype_bytes(tensor.desc->type);
}

/* y = alpha * x + beta * y, for packed weights x. */
dnnb_status dnnb_copy_weights(dnnb_stream *stream, const kernel_table *kernels, dnnb_input x, dnnb_output y,
                              double alpha, double beta);

#endif
