/* Tensors of s32 or s64 whose values say where to look: labels, indices and lengths. Being data, they are checked only
   when a call runs, though still before it writes anything. */
#ifndef DNNB_FRAME_INDICES_H
#define DNNB_FRAME_INDICES_H

#include "descriptors/view.h"
#include "kernels/lists.h"
#include "runtime/stream.h"

/* Whether the values lie contiguous, with all the dimensions flattened in this order. If so, they are *out. */
bool dnnb_borrow_indices(dnnb_input tensor, const axis_list *order, index_list *out);
/* The same list of any tensor, in a buffer with room for it. */
index_list dnnb_copy_indices(dnnb_input tensor, const axis_list *order, int64_t *buffer);

/* For a list that the kernels' count_indices has refused, the position of the first value at fault. */
int64_t dnnb_first_bad_index(index_list list, int64_t limit, const int64_t *skipped);

/* Of a list that is not empty. */
static inline index_list sublist(index_list list, range positions)
{
    return (index_list){(const char *)list.data + positions.begin * dtype_bytes(list.type), list.type,
                        length(positions)};
}

/* What indices may name. For messages, `owner` has `count` `things`. */
typedef struct {
    int64_t count;
    bool wraps; /* an index below 0 counts from the end */
    const char *owner, *things;
} index_range;

#define ROWS_OF_TABLE(rows) ((index_range){rows, false, "the table has", "rows"})

/* Borrows the tensor's values in row-major order, or else copies them into the stream's WORKSPACE_OPERATION. Fails
   unless each is in the range. The list has none below 0. */
dnnb_status dnnb_read_indices(dnnb_stream *stream, dnnb_input indices, index_range allowed, index_list *out);

/* From a plane of s64, whose values fit the matrix's type. */
void dnnb_write_indices(matrix to, window part, plane from);

/* Fails unless each of the values is from 0 to most. An absent tensor passes. */
dnnb_status dnnb_check_lengths(const char *name, dnnb_input lengths, int64_t most);

/* "[1, 2]": where the value that comes at this position of that order lies. For messages, like LIST. */
dnnb_shape_text dnnb_place_text(const dnnb_desc *desc, const axis_list *order, int64_t position);

#define PLACE(desc, order, position) (dnnb_place_text(desc, order, position).text)

#endif
