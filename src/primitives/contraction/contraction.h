/* Contraction by pairs of axes and by einsum. The two differ only in how they arrive at an index_map. */
#ifndef DNNB_CONTRACTION_H
#define DNNB_CONTRACTION_H

#include <dnnb/contract.h>

#include "product/indices.h"

/* Both list first the summed indices, in the order that a range counts them, and then c's, in c's order. */
dnnb_status dnnb_map_pairs(int count, const dnnb_axis_pair *pairs, const dnnb_desc *a, const dnnb_desc *b,
                           index_map *map);
dnnb_status dnnb_map_equation(const char *equation, const dnnb_desc *a, const dnnb_desc *b, index_map *map);

/* How many indices such a map sums. */
static inline int summed_indices(const index_map *map)
{
    int count = 0;
    while (count < map->count && !map->axes[OPERAND_C][count])
        count++;
    return count;
}

/* c = alpha * a * b + beta * c, forward or as a gradient. */
typedef struct {
    index_map map;
    dnnb_input tensors[OPERANDS]; /* an absent b counts as ones */
    double alpha, beta;
    range terms; /* of the indices that c lacks, flattened in the map's order */
    dnnb_output_kernel output_kernel;
    void *output_kernel_context;
} contraction;

/* The number of positions of the indices from first on that a tensor lacks. */
static inline int64_t size_without(const index_map *map, product_tensor which, int first)
{
    int64_t size = 1;
    for (int index = first; index < map->count; index++)
        size *= map->axes[which][index] ? 1 : map->sizes[index];
    return size;
}

/* Describes one of the job's tensors with a dimension for each index of c. */
dnnb_status dnnb_describe_along_result(const contraction *job, product_tensor which, dnnb_desc *out);

/* Both take the stream's WORKSPACE_OPERATION. In the second, forward holds dc in c's place. */
dnnb_status dnnb_run_contraction(dnnb_stream *stream, const contraction *job);
dnnb_status dnnb_run_contraction_gradient(dnnb_stream *stream, const contraction *forward, product_tensor of,
                                          dnnb_output gradient, double beta);

#endif
