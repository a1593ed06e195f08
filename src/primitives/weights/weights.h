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

/* All of a packed_weights but its arrays, for codes. zero_point_type is 0 if there are none. */
packed_weights dnnb_describe_codes(const dnnb_weights_options *options, int64_t outputs, int64_t inputs,
                                   dnnb_dtype scale_type, dnnb_dtype zero_point_type);

/* One output of packed weights, and a thread's buffers for it. */
typedef struct {
    const packed_weights *of;
    int64_t output;
    int64_t nr;
    uint8_t *codes; /* a byte for each input, and for the spare ones of the last word */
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

/* The row's first word. Its next is nr words further on. */
static inline void *words_of_row(const weight_row *row)
{
    const int64_t into_panel = row->output % row->nr;
    char *panel = words_at((weights_corner){row->of, row->output - into_panel, 0}, row->nr);
    return panel + into_panel * word_bytes_of(row->of->format);
}

/* The same for its first scale or zero point. */
static inline void *values_of_row(const weight_row *row, group_values values)
{
    const int64_t into_panel = row->output % row->nr;
    return advance(values_at(row->of, values, row->output - into_panel, 0, row->nr), into_panel, values.type);
}

/* Element [row, 0] of a caller's tensor. */
static inline void *row_of_tensor(dnnb_input tensor, int64_t row)
{
    return advance(tensor.data, row * desc_step(tensor.desc, 0), tensor.desc->type);
}

/* y = alpha * x + beta * y, for packed weights x. */
dnnb_status dnnb_copy_weights(dnnb_stream *stream, const kernel_table *kernels, dnnb_input x, dnnb_output y,
                              double alpha, double beta);

#endif
