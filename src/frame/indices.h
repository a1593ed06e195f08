/* Tensors of s32 or s64 whose values say where to look: labels, indices and lengths. Being data, they are checked only
   when a call runs, though still before it writes anything. */
#ifndef DNNB_FRAME_INDICES_H
#define DNNB_FRAME_INDICES_H

#include "descriptors/view.h"

static inline int64_t index_at(dnnb_dtype type, const void *data, int64_t offset)
{
    return type == DNNB_S32 ? ((const stored_s32 *)data)[offset] : ((const stored_s64 *)data)[offset];
}

/* Copies all the values, with the dimensions flattened in this order. */
void dnnb_gather_indices(dnnb_input tensor, const axis_list *order, int64_t *out);

/* "[1, 2]": where the value that comes at this position of that order lies. For messages, like LIST. */
dnnb_shape_text dnnb_place_text(const dnnb_desc *desc, const axis_list *order, int64_t position);

#define PLACE(desc, order, position) (dnnb_place_text(desc, order, position).text)

#endif
