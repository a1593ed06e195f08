/* Selecting and adding by index along any axis. Each call is the other's gradient.

   indices, s32 or s64, has any shape. selected has the shape of whole, with the dimensions of indices in the place of
   the axis. Each tensor has its own strides, and no output may overlap an input. An index outside the axis is
   DNNB_BAD_ARGUMENT, and then nothing is written. */
#ifndef DNNB_INDEX_H
#define DNNB_INDEX_H

#include "stream.h"
#include "tensor.h"

DNNB_BEGIN_DECLS

typedef struct {
    size_t size;
    double beta;   /* 0 */
    int32_t axis;  /* of whole; 0 */
    int32_t wraps; /* whether an index may be negative, and then counts from the end, as in ONNX and NumPy; 0 */
} dnnb_index_select_options;

typedef struct {
    size_t size;
    double alpha, beta; /* 1 and 1; a beta of 0 gives the gradient of a selection */
    int32_t axis;       /* 0 */
    int32_t wraps;      /* 0 */
} dnnb_index_add_options;

/* clang-format off */
#define DNNB_INDEX_SELECT_OPTIONS_INIT {sizeof(dnnb_index_select_options), 0, 0, 0}
#define DNNB_INDEX_ADD_OPTIONS_INIT {sizeof(dnnb_index_add_options), 1, 1, 0, 0}
/* clang-format on */

/* selected[..., i, ...] = whole[..., indices[i], ...] + beta * selected[..., i, ...]

   With one type and a beta of 0, that type may be any. Otherwise both are floating point. */
DNNB_API dnnb_status dnnb_index_select(dnnb_stream *stream, const dnnb_index_select_options *options, dnnb_input whole,
                                       dnnb_input indices, dnnb_output selected);

/* whole[..., r, ...] = alpha * (the sum of selected[..., i, ...] where indices[i] is r) + beta * whole[..., r, ...]

   Each has its own floating-point type. The sums are f64 and in the order of i, so they are the same on any team. With
   a beta of 1, places that no index names are not touched. */
DNNB_API dnnb_status dnnb_index_add(dnnb_stream *stream, const dnnb_index_add_options *options, dnnb_input indices,
                                    dnnb_input selected, dnnb_output whole);

DNNB_END_DECLS
#endif
