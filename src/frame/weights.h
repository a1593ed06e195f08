/* Packed weights as a tensor. Their descriptor has the type DNNB_PACKED, and their data is the dnnb_weights itself. So
   they go through checks and views like any other tensor, and staging expands them. */
#ifndef DNNB_FRAME_WEIGHTS_H
#define DNNB_FRAME_WEIGHTS_H

#include <dnnb/weights.h>

#include "descriptors/view.h"
#include "kernels/microkernel.h"

/* The descriptor's strides only tell a view's two indices apart, and say which lies closer together. */
enum { WEIGHTS_OUTPUT_STRIDE = 1, WEIGHTS_INPUT_STRIDE = MAX_NR };

struct dnnb_weights {
    dnnb_desc desc; /* whose span is this struct and the arrays that follow it */
    packed_weights packed;
};

static inline const packed_weights *packed_weights_of(const void *data)
{
    return &((const dnnb_weights *)data)->packed;
}

/* Whether a matrix of packed weights has a row for each input, as the b of a forward pass does. */
static inline bool has_inputs_down(matrix weights)
{
    return nest_stride(weights.rows) == WEIGHTS_INPUT_STRIDE || nest_stride(weights.columns) == WEIGHTS_OUTPUT_STRIDE;
}

/* The type that holds the weights' values. */
static inline dnnb_dtype type_of_values(const packed_weights *weights)
{
    if (weights->format == WEIGHTS_F16)
        return DNNB_F16;
    return weights->format == WEIGHTS_BF16 ? DNNB_BF16 : DNNB_F32;
}

/* The same for any tensor. */
static inline dnnb_dtype value_type(dnnb_dtype type, const void *data)
{
    return type == DNNB_PACKED ? type_of_values(packed_weights_of(data)) : type;
}

/* dnnb_stage_panels for a matrix of packed weights. */
void dnnb_stage_weights(const kernel_table *kernels, matrix from, window part, panels to);

#endif
