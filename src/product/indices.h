/* Contractions in index notation, which is how front ends describe a product. An index runs along some dimensions of a,
   of b and of c, and is summed if it runs along none of c's. The same map gives both gradients, with the roles changed:
   whatever was broadcast forward is then summed, with no temporary. */
#ifndef DNNB_PRODUCT_INDICES_H
#define DNNB_PRODUCT_INDICES_H

#include "product/product.h"

typedef enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS } product_tensor;

/* A set of one tensor's dimensions. With two or more, the index runs along their diagonal. */
typedef uint16_t axis_set;

typedef struct {
    int count;
    int64_t sizes[MAX_AXES];
    axis_set axes[OPERANDS][MAX_AXES];
} index_map;

static inline void index_append(index_map *map, int64_t size, axis_set a, axis_set b, axis_set c)
{
    map->sizes[map->count] = size;
    map->axes[OPERAND_A][map->count] = a;
    map->axes[OPERAND_B][map->count] = b;
    map->axes[OPERAND_C][map->count++] = c;
}

/* The empty set for a negative axis. */
static inline axis_set axis_bit(int axis)
{
    return axis < 0 ? 0 : (axis_set)(1U << axis);
}

/* The empty set too if the dimension is broadcast to an index of this size. */
static inline axis_set broadcast_bit(const dnnb_desc *desc, int axis, int64_t size)
{
    return axis >= 0 && desc->dims[axis] == size ? axis_bit(axis) : 0;
}

/* How far a tensor moves along an index. */
static inline int64_t index_stride(const index_map *map, int index, product_tensor which, const dnnb_desc *desc)
{
    int64_t stride = 0;
    for (unsigned axes = map->axes[which][index]; axes; axes &= axes - 1)
        stride += desc_step(desc, __builtin_ctz(axes));
    return stride;
}

/* The map of the gradient of a, which is dc times b, or of b, which is a times dc. */
index_map dnnb_gradient_map(const index_map *map, product_tensor of);

enum {
    KEEP_RESULT_ORDER = 1, /* batch, rows and columns flatten their indices in the map's order */
    KEEP_TERM_ORDER = 2    /* so does k */
};

/* Sets the product's views, with indices grouped and ordered as suits the tensors' layouts, but for what keep asks. */
void dnnb_product_views(product *out, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c, unsigned keep);

/* c = alpha * a * b + beta * c. An absent b counts as ones; then an index of c that a lacks repeats a. */
dnnb_status dnnb_contract(dnnb_stream *stream, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c,
                          double alpha, double beta);

/* All checks of a backward call but that of dc's shape. b may be absent if db is. */
dnnb_status dnnb_check_gradient_arguments(dnnb_stream *stream, double alpha, dnnb_input a, dnnb_input b, dnnb_input dc,
                                          dnnb_output da, dnnb_output db);

/* da and then db, each if present, for a map in which no index runs along a diagonal. */
dnnb_status dnnb_contract_gradients(dnnb_stream *stream, const index_map *map, dnnb_input a, dnnb_input b,
                                    dnnb_input dc, dnnb_output da, dnnb_output db, double alpha, double beta_da,
                                    double beta_db);

/* dnnb_sum without its checks. */
dnnb_status dnnb_run_sum(dnnb_stream *stream, dnnb_input x, dnnb_output y, double alpha, double beta);

#endif
