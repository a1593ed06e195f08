#include "product/indices.h"

#include <string.h>

/* A shorter contiguous index is not worth a transposition of its own. */
enum { MIN_RIVAL_SIZE = 8 };

/* How one tensor lies along the indices. */
typedef struct {
    int64_t strides[MAX_AXES];
    int64_t elements;
} layout;

/* The indices' sizes and the three layouts. Splitting an index appends one. */
typedef struct {
    int count;
    int64_t sizes[MAX_AXES];
    layout of[OPERANDS];
} index_space;

/* The index with the shortest stride but 0, or -1. */
static int tightest_index(const index_space *space, const layout *of)
{
    int tightest = -1;
    for (int index = 0; index < space->count; index++) {
        const int64_t stride = magnitude(of->strides[index]);
        if (stride != 0 && (tightest < 0 || stride < magnitude(of->strides[tightest])))
            tightest = index;
    }
    return tightest;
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
    const layout *first = &space->of[one], *second = &space->of[another];
    const int firsts_tightest = tightest_index(space, first), seconds_tightest = tightest_index(space, second);
    const bool in_first = contains(group, firsts_tightest), in_second = contains(group, seconds_tightest);
    const bool by_first = in_first == in_second ? first->elements >= second->elements : in_first;
    dnnb_axes_sort(group, by_first ? first->strides : second->strides);
    const uint8_t rival = (uint8_t)(by_first ? seconds_tightest : firsts_tightest);
    if (!in_first || !in_second || rival == group->at[group->count - 1] || space->sizes[rival] < MIN_RIVAL_SIZE)
        return;
    split_last(space, group);
    for (uint8_t *at = memchr(group->at, rival, (size_t)group->count); at < group->at + group->count - 2; at++) {
        at[0] = at[1];
        at[1] = rival;
    }
}

/* Makes a group of indices into a nest of each of two tensors. */
static inline void flatten_group(index_space *space, axis_list *group, bool keeps_order, product_tensor one,
                                 nest *in_one, product_tensor another, nest *in_another)
{
    if (group->count > 1 && !keeps_order)
        order_group(space, group, one, another);
    dnnb_nest_init(in_one, group, space->sizes, space->of[one].strides);
    dnnb_nest_init(in_another, group, space->sizes, space->of[another].strides);
}

static void set_tensor(view *out, dnnb_input tensor)
{
    out->data = (void *)tensor.data;
    out->type = tensor.desc->type;
}

void dnnb_product_views(product *out, const index_map *map, dnnb_input a, dnnb_input b, dnnb_output c, unsigned keep)
{
    const bool keeps_result = keep & KEEP_RESULT_ORDER;
    index_space space;
    space.count = map->count;
    space.of[OPERAND_A].elements = a.desc->elements;
    space.of[OPERAND_B].elements = b.desc->elements;
    space.of[OPERAND_C].elements = c.desc->elements;
    axis_list batch, m, n, k;
    batch.count = m.count = n.count = k.count = 0;
    for (int index = 0; index < map->count; index++) {
        const int64_t in_a = space.of[OPERAND_A].strides[index] = index_stride(map, index, OPERAND_A, a.desc);
        const int64_t in_b = space.of[OPERAND_B].strides[index] = index_stride(map, index, OPERAND_B, b.desc);
        space.of[OPERAND_C].strides[index] = index_stride(map, index, OPERAND_C, c.desc);
        space.sizes[index] = map->sizes[index];
        /* A batch that shares one factor, by its shape or by a stride of 0, is just more rows or columns of the other.
         */
        const bool moves_a = keeps_result ? map->axes[OPERAND_A][index] != 0 : in_a != 0;
        const bool moves_b = keeps_result ? map->axes[OPERAND_B][index] != 0 : in_b != 0;
        if (map->sizes[index] != 1)
            axes_append(!map->axes[OPERAND_C][index] ? &k : !moves_b ? &m : !moves_a ? &n : &batch, index);
    }

    set_tensor(&out->a, a);
    set_tensor(&out->b, b);
    set_tensor(&out->c, as_input(c));
    flatten_group(&space, &batch, keeps_result, OPERAND_C, &out->c.batch, OPERAND_A, &out->a.batch);
    dnnb_nest_init(&out->b.batch, &batch, space.sizes, space.of[OPERAND_B].strides);
    flatten_group(&space, &m, keeps_result, OPERAND_C, &out->c.rows, OPERAND_A, &out->a.rows);
    flatten_group(&space, &n, keeps_result, OPERAND_C, &out->c.columns, OPERAND_B, &out->b.columns);
    flatten_group(&space, &k, keep & KEEP_TERM_ORDER, OPERAND_A, &out->a.columns, OPERAND_B, &out->b.rows);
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
