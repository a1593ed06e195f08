#include "primitives/product/indices.h"

#include <string.h>

/* How one tensor lies along the indices. */
typedef struct {
    int64_t strides[MAX_AXES];
    int tightest; /* the index with the shortest stride but 0, or -1 */
    int64_t elements;
} layout;

static void lay_out(layout *out, const index_map *map, operand which, const dnnb_desc *desc)
{
    out->tightest = -1;
    out->elements = desc->elements;
    for (int index = 0; index < map->count; index++) {
        int64_t stride = 0;
        for (unsigned axes = map->axes[which][index]; axes; axes &= axes - 1)
            stride += desc_step(desc, __builtin_ctz(axes));
        out->strides[index] = stride;
        if (stride != 0 && (out->tightest < 0 || magnitude(stride) < magnitude(out->strides[out->tightest])))
            out->tightest = index;
    }
}

static bool contains(const axis_list *group, int index)
{
    return memchr(group->at, index, (size_t)group->count) != NULL;
}

/* Two tensors share a group. Its order matters most to one that is contiguous within it, and then to the larger. */
static void order_group(axis_list *group, const layout *first, const layout *second)
{
    if (group->count < 2)
        return;
    const bool in_first = contains(group, first->tightest), in_second = contains(group, second->tightest);
    const bool by_first = in_first == in_second ? first->elements >= second->elements : in_first;
    dnnb_axes_sort(group, by_first ? first->strides : second->strides);
}

void dnnb_product_views(product *out, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c, unsigned keep)
{
    layout in_a, in_b, in_c;
    lay_out(&in_a, map, OPERAND_A, a.desc);
    lay_out(&in_b, map, OPERAND_B, b.desc);
    lay_out(&in_c, map, OPERAND_C, c.desc);

    /* A batch that shares one factor, by its shape or by a stride of 0, is just more rows or columns of the other. */
    axis_list batch = {0}, m = {0}, n = {0}, k = {0};
    for (int index = 0; index < map->count; index++) {
        const bool moves_a = keep & KEEP_RESULT_ORDER ? map->axes[OPERAND_A][index] != 0 : in_a.strides[index] != 0;
        const bool moves_b = keep & KEEP_RESULT_ORDER ? map->axes[OPERAND_B][index] != 0 : in_b.strides[index] != 0;
        if (map->sizes[index] != 1)
            axes_append(!map->axes[OPERAND_C][index] ? &k : !moves_b ? &m : !moves_a ? &n : &batch, index);
    }
    if (!(keep & KEEP_RESULT_ORDER)) {
        order_group(&batch, &in_c, &in_a);
        order_group(&m, &in_c, &in_a);
        order_group(&n, &in_c, &in_b);
    }
    if (!(keep & KEEP_TERM_ORDER))
        order_group(&k, &in_a, &in_b);

    dnnb_view_init_strided(&out->a, a, map->sizes, in_a.strides, &(grouping){batch, m, k});
    dnnb_view_init_strided(&out->b, b, map->sizes, in_b.strides, &(grouping){batch, k, n});
    dnnb_view_init_strided(&out->c, as_input(c), map->sizes, in_c.strides, &(grouping){batch, m, n});
}

/* With b all ones every index of c lands in the rows, and each row is a sum of its own. */
static dnnb_status sum_rows(dnnb_stream *stream, product *problem)
{
    problem->a.batch = problem->a.rows;
    problem->c.batch = problem->c.rows;
    nest_init_single(&problem->a.rows, 1, 0);
    nest_init_single(&problem->c.rows, 1, 0);
    if (problem->alpha == 0 || problem->terms.end == 0)
        return dnnb_run_product(stream, problem);
    return dnnb_product_by_rows(stream, problem, false);
}

dnnb_status dnnb_contract(dnnb_stream *stream, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c,
                          double alpha, double beta)
{
    static const dnnb_desc unread_scalar = {.type = DNNB_U8, .elements = 1};
    product problem;
    dnnb_product_views(&problem, map, a, b.desc ? b : dnnb_in(&unread_scalar, NULL), c, 0);
    product_blend(&problem, alpha, beta);
    if (b.desc)
        return dnnb_run_product(stream, &problem);
    problem.b.type = problem.a.type; /* so that a alone decides the arithmetic */
    return sum_rows(stream, &problem);
}
