/* Embedding bags. Forward, a bag is a segment of the table's rows. Backward is the indexed frame's scatter-add. */
#ifndef DNNB_EMBEDDING_BAG_EMBEDDING_BAG_H
#define DNNB_EMBEDDING_BAG_EMBEDDING_BAG_H

#include <dnnb/embedding_bag.h>

#include "frame/indexed.h"
#include "kernels/segments.h"

/* A call of either pass. The tensors that it does not have are absent. */
typedef struct {
    dnnb_embedding_bag_options options;
    int64_t bags;
    dnnb_input table, indices, offsets, weights, max_indices, dy; /* forward writes max_indices */
    dnnb_output y, dtable, dweights;
} bag_problem;

/* The bags, without any padding. Only the entries from the first start to the last are in a bag. */
typedef struct {
    segment_list segments;
    const int64_t *tokens; /* NULL, or if padding was left out, each entry's place among the indices */
} bag_list;

/* Checks the indices and the offsets. Any weights come in the kernels' work type. Takes the stream's
   WORKSPACE_OPERATION and WORKSPACE_METHOD. */
dnnb_status dnnb_read_bags(dnnb_stream *stream, const bag_problem *problem, const kernel_table *kernels, bag_list *out);

/* A tensor of the indices' shape, as one row. */
static inline matrix view_by_token(view *out, dnnb_input tensor)
{
    dnnb_view_init(out, tensor, tensor.desc->rank, tensor.desc->dims,
                   &(grouping){.columns = axes_between(0, tensor.desc->rank)});
    return view_matrix(out, 0);
}

/* One of so many sets of bags that have about equally many entries. */
range dnnb_share_of_bags(const segment_list *bags, int64_t parts, int64_t part);

dnnb_status dnnb_run_bags_forward(dnnb_stream *stream, const bag_problem *problem);
dnnb_status dnnb_run_bags_backward(dnnb_stream *stream, const bag_problem *problem);

#endif
