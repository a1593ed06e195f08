#include "product/indices.h"

#include <string.h>

/* A shorter contiguous index is not worth a transposition of its own. */
enum { MIN_RIVAL_SIZE = 8 };

/* How one tensor lies along the indices. */
typedef struct {
    int64_t strides[MAX_AXES];
    int tightest; /* the index with the shortest stride but 0, or -1 */
    int64_t elements;
} layout;

/* The indices' sizes and the three layouts. Splitting an index appends one. */
typedef struct {
    int count;
    int64_t sizes[MAX_AXES];
    layout of[OPERANDS];
} index_space;

static void lay_out(index_space *space, const index_map *map, product_tensor which, const dnnb_desc *desc)
{
    layout *out = &space->of[which];
    out->tightest = -1;
    out->elements = desc->elements;
    for (int index = 0; index < map->count; index++) {
        const int64_t stride = out->strides[index] = index_stride(map, index, which, desc);
        if (stride != 0 && (out->tightest < 0 || magnitude(stride) < magnitude(out->strides[out->tightest])))
            out->tightest = index;
    }
}

static bool contains(const axis_list *group, int index)
{
    return memchr(group->at, index, (size_t)group->count) != NULL;
}

/* Cuts the last index of a group, if it divides, so that its innermost piece is about a cache line. */
static void split_last(index_space *space, axis_list *group)
{
    enum { LONGEST_PIECE = 16, SHORTEST_PIECE = 8 };
    const int outer = group->at[group->count - 1], inner = space->count;
    int64_t piece = LONGEST_PIECE;
    while (piece >= SHORTEST_PIECE && space->sizes[outer] % piece != 0)
        piece--;
    if (piece < SHORTEST_PIECE || space->sizes[outer] <= piece || inner == MAX_AXES)
        return;
    space->sizes[space->count++] = piece;
    space->sizes[outer] /= piece;
    for (layout *each = space->of; each < space->of + OPERANDS; each++) {
        each->strides[inner] = each->strides[outer];
        each->strides[outer] *= piece;
    }
    axes_append(group, inner);
}

/* Two tensors share a group. Its order matters most to one that is contiguous within it, and then to the larger. If
   each is contiguous along an index of its own, the other's goes second innermost, where staging transposes it. */
static void order_group(index_space *space, axis_list *group, product_tensor one, product_tensor another)
{
    if (group->count < 2)
        return;
    const layout *first = &space->of[one], *second = &space->of[another];
    const bool in_first = contains(group, first->tightest), in_second = contains(group, second->tightest);
    const bool by_first = in_first == in_second ? first->elements >= second->elements : in_first;
    dnnb_axes_sort(group, by_first ? first->strides : second->strides);
    const uint8_t rival = (uint8_t)(by_first ? second->tightest : first->tightest);
    if (!in_first || !in_second || rival == group->at[group->count - 1] || space->sizes[rival] < MIN_RIVAL_SIZE)
        return;
    split_last(space, group);
    for (uint8_t *at = memchr(group->at, rival, (size_t)group->count); at < group->at + group->count - 2; at++) {
        at[0] = at[1];
        at[1] = rival;
    }
}

void dnnb_product_views(product *out, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c, unsigned keep)
{
    index_space space;
    space.count = map->count;
    memcpy(space.sizes, map->sizes, sizeof space.sizes);
    lay_out(&space, map, OPERAND_A, a.desc);
    lay_out(&space, map, OPERAND_B, b.desc);
    lay_out(&space, map, OPERAND_C, c.desc);
    const int64_t *in_a = space.of[OPERAND_A].strides, *in_b = space.of[OPERAND_B].strides;

    /* A batch that shares one factor, by its shape or by a stride of 0, is just more rows or columns of the other. */
    axis_list batch = {0}, m = {0}, n = {0}, k = {0};
    for (int index = 0; index < map->count; index++) {
        const bool moves_a = keep & KEEP_RESULT_ORDER ? map->axes[OPERAND_A][index] != 0 : in_a[index] != 0;
        const bool moves_b = keep & KEEP_RESULT_ORDER ? map->axes[OPERAND_B][index] != 0 : in_b[index] != 0;
        if (map->sizes[index] != 1)
            axes_append(!map->axes[OPERAND_C][index] ? &k : !moves_b ? &m : !moves_a ? &n : &batch, index);
    }
    if (!(keep & KEEP_RESULT_ORDER)) {
        order_group(&space, &batch, OPERAND_C, OPERAND_A);
        order_group(&space, &m, OPERAND_C, OPERAND_A);
        order_group(&space, &n, OPERAND_C, OPERAND_B);
    }
    if (!(keep & KEEP_TERM_ORDER))
        order_group(&space, &k, OPERAND_A, OPERAND_B);

    dnnb_view_init_strided(&out->a, a, space.sizes, in_a, &(grouping){batch, m, k});
    dnnb_view_init_strided(&out->b, b, space.sizes, in_b, &(grouping){batch, k, n});
    dnnb_view_init_strided(&out->c, as_input(c), space.sizes, space.of[OPERAND_C].strides, &(grouping){batch, m, n});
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
