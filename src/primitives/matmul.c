/* The matrix product and its gradients: NumPy's shapes, or two flattened tensors. */
#include <dnnb/matmul.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_matmul_options, 5, 6);

/* Which of a tensor's dimensions make the rows and the columns of op(tensor). */
typedef struct {
    axis_list rows, columns;
} sides;

typedef struct {
    int rank; /* of c */
    int64_t dims[DNNB_MAX_RANK];
    index_map map; /* unless flattened */
    sides a, b;    /* if flattened */
} matmul_shape;

/* The dimensions of op(tensor) that are summed and kept. A vector keeps none, which is -1. */
typedef struct {
    int summed, kept;
} matrix_axes;

static matrix_axes axes_of_matrix(const dnnb_desc *desc, bool sums_last)
{
    const int last = desc->rank - 1;
    return last == 0 || sums_last ? (matrix_axes){last, last - 1} : (matrix_axes){last - 1, last};
}

static int64_t size_of(const axis_list *axes, const dnnb_desc *desc)
{
    int64_t size = 1;
    for (int i = 0; i < axes->count; i++)
        size *= desc->dims[axes->at[i]];
    return size;
}

static dnnb_status split_at(const char *name, int axis, bool transpose, const dnnb_desc *desc, sides *out)
{
    if (axis < -desc->rank || axis > desc->rank)
        return FAIL(DNNB_BAD_ARGUMENT, "options.axis_%s is %d, but %s is %s, which splits at %d to %d", name, axis,
                    name, SHAPE(desc), -desc->rank, desc->rank);
    const int split = axis < 0 ? axis + desc->rank : axis;
    const axis_list before = axes_between(0, split), after = axes_between(split, desc->rank);
    *out = transpose ? (sides){after, before} : (sides){before, after};
    return DNNB_OK;
}

static void add_result_index(matmul_shape *shape, int64_t size, axis_set in_a, axis_set in_b)
{
    index_append(&shape->map, size, in_a, in_b, axis_bit(shape->rank));
    shape->dims[shape->rank++] = size;
}

static dnnb_status refuse_inner_sizes(const dnnb_desc *a, const dnnb_desc *b, int64_t inner_a, int64_t inner_b)
{
    return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s: inner sizes %" PRId64 " and %" PRId64 " differ", SHAPE(a),
                SHAPE(b), inner_a, inner_b);
}

static dnnb_status map_indices(const dnnb_matmul_options *options, const dnnb_desc *a, const dnnb_desc *b,
                               matmul_shape *shape)
{
    if (a->rank < 1 || b->rank < 1)
        return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s: a scalar is no matrix", SHAPE(a), SHAPE(b));
    const matrix_axes of_a = axes_of_matrix(a, !options->transpose_a), of_b = axes_of_matrix(b, options->transpose_b);
    if (a->dims[of_a.summed] != b->dims[of_b.summed])
        return refuse_inner_sizes(a, b, a->dims[of_a.summed], b->dims[of_b.summed]);
    shape->rank = shape->map.count = 0;
    for (int back = (int)max(a->rank, b->rank); back > 2; back--) {
        const int in_a = a->rank - back, in_b = b->rank - back;
        const int64_t size_a = in_a < 0 ? 1 : a->dims[in_a], size_b = in_b < 0 ? 1 : b->dims[in_b];
        if (size_a != size_b && size_a != 1 && size_b != 1)
            return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s: batch sizes %" PRId64 " and %" PRId64 " do not broadcast",
                        SHAPE(a), SHAPE(b), size_a, size_b);
        const int64_t size = size_a == 1 ? size_b : size_a;
        add_result_index(shape, size, broadcast_bit(a, in_a, size), broadcast_bit(b, in_b, size));
    }
    if (of_a.kept >= 0)
        add_result_index(shape, a->dims[of_a.kept], axis_bit(of_a.kept), 0);
    if (of_b.kept >= 0)
        add_result_index(shape, b->dims[of_b.kept], 0, axis_bit(of_b.kept));
    index_append(&shape->map, a->dims[of_a.summed], axis_bit(of_a.summed), axis_bit(of_b.summed), 0);
    return DNNB_OK;
}

static dnnb_status flatten(const dnnb_matmul_options *options, const dnnb_desc *a, const dnnb_desc *b,
                           matmul_shape *shape)
{
    TRY(split_at("a", options->axis_a, options->transpose_a, a, &shape->a));
    TRY(split_at("b", options->axis_b, options->transpose_b, b, &shape->b));
    const int64_t inner_a = size_of(&shape->a.columns, a), inner_b = size_of(&shape->b.rows, b);
    if (inner_a != inner_b)
        return refuse_inner_sizes(a, b, inner_a, inner_b);
    shape->rank = 2;
    shape->dims[0] = size_of(&shape->a.rows, a);
    shape->dims[1] = size_of(&shape->b.columns, b);
    return DNNB_OK;
}

static inline dnnb_status find_shape(const dnnb_matmul_options options, const dnnb_desc *a, const dnnb_desc *b,
                                     matmul_shape *shape)
{
    CHECK_FLAG(options.transpose_a);
    CHECK_FLAG(options.transpose_b);
    CHECK_FLAG(options.flatten);
    CHECK_RESERVED(options.reserved);
    return options.flatten ? flatten(&options, a, b, shape) : map_indices(&options, a, b, shape);
}

/* A flattened tensor as a factor or a result. The two sides of a sum may split into dimensions differently. */
typedef struct {
    dnnb_input tensor;
    axis_list rows, columns;
} flat;

static dnnb_status multiply_flat(dnnb_stream *stream, flat a, flat b, flat c, double alpha, double beta)
{
    product problem;
    const flat *from[] = {&a, &b, &c};
    view *to[] = {&problem.a, &problem.b, &problem.c};
    for (int i = 0; i < OPERANDS; i++) {
        const dnnb_desc *desc = from[i]->tensor.desc;
        dnnb_view_init(to[i], from[i]->tensor, desc->rank, desc->dims,
                       &(grouping){.rows = from[i]->rows, .columns = from[i]->columns});
    }
    product_blend(&problem, alpha, beta);
    return dnnb_run_product(stream, &problem);
}

static const axis_list FIRST = {1, {0}}, SECOND = {1, {1}};

/* A call of either pass, which sets only its own tensors. */
typedef struct {
    dnnb_matmul_options options;
    matmul_shape shape;
    dnnb_input a, b, dc;
    dnnb_output c, da, db;
} matmul_problem;

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_matmul_options *given, dnnb_input a, dnnb_input b,
                                 dnnb_output c, matmul_problem *problem)
{
    READ_OPTIONS(dnnb_matmul_options, options, given, DNNB_MATMUL_OPTIONS_INIT);
    const unsigned factor = options.alpha == 0 ? UNREAD : 0;
    CHECK_ARGUMENTS(stream, ARGUMENT(a, factor), ARGUMENT(b, factor), ARGUMENT(c, WRITTEN));
    TRY(find_shape(options, a.desc, b.desc, &problem->shape));
    CHECK_SHAPE(c, problem->shape.rank, problem->shape.dims);
    problem->options = options;
    problem->a = a;
    problem->b = b;
    problem->c = c;
    return DNNB_OK;
}

static dnnb_status run_forward(dnnb_stream *stream, const matmul_problem *problem)
{
    const dnnb_matmul_options *options = &problem->options;
    const matmul_shape *shape = &problem->shape;
    if (!options->flatten)
        return dnnb_contract(stream, &shape->map, problem->a, problem->b, problem->c, options->alpha, options->beta);
    const flat a = {problem->a, shape->a.rows, shape->a.columns}, b = {problem->b, shape->b.rows, shape->b.columns};
    return multiply_flat(stream, a, b, (flat){as_input(problem->c), FIRST, SECOND}, options->alpha, options->beta);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_matmul_options *given, dnnb_input a, dnnb_input b,
                                  dnnb_input dc, dnnb_output da, dnnb_output db, matmul_problem *problem)
{
    READ_OPTIONS(dnnb_matmul_options, options, given, DNNB_MATMUL_OPTIONS_INIT);
    TRY(dnnb_check_gradient_arguments(stream, options.alpha, a, b, dc, da, db));
    REQUIRE_POINTER(b.desc);
    problem->options = options;
    problem->a = a;
    problem->b = b;
    problem->dc = dc;
    problem->da = da;
    problem->db = db;
    TRY(find_shape(options, a.desc, b.desc, &problem->shape));
    CHECK_SHAPE(dc, problem->shape.rank, problem->shape.dims);
    return DNNB_OK;
}

/* A dot product's gradient has no sum. It is the other factor times dc, which the product would pack and plan for. */
static dnnb_status scale_factor(dnnb_stream *stream, const matmul_problem *problem, dnnb_input other,
                                dnnb_output gradient, double beta)
{
    const elementwise_output out = {gradient, problem->options.alpha, beta};
    return gradient.desc ? dnnb_run_multiply(stream, other, problem->dc, out) : DNNB_OK;
}

static bool is_floating_dot(const matmul_problem *problem)
{
    return problem->shape.rank == 0 && problem->options.alpha != 0 && dtype_is_floating(problem->a.desc->type) &&
           dtype_is_floating(problem->b.desc->type) && dtype_is_floating(problem->dc.desc->type);
}

static dnnb_status run_backward(dnnb_stream *stream, const matmul_problem *problem)
{
    const dnnb_matmul_options *options = &problem->options;
    const matmul_shape *shape = &problem->shape;
    if (is_floating_dot(problem)) {
        TRY(scale_factor(stream, problem, problem->b, problem->da, options->beta_da));
        return scale_factor(stream, problem, problem->a, problem->db, options->beta_db);
    }
    if (!options->flatten)
        return dnnb_contract_gradients(stream, &shape->map, problem->a, problem->b, problem->dc, problem->da,
                                       problem->db, options->alpha, options->beta_da, options->beta_db);
    const flat dc = {problem->dc, FIRST, SECOND};
    if (problem->da.desc) {
        const flat b_transposed = {problem->b, shape->b.columns, shape->b.rows};
        const flat da = {as_input(problem->da), shape->a.rows, shape->a.columns};
        TRY(multiply_flat(stream, dc, b_transposed, da, options->alpha, options->beta_da));
    }
    if (problem->db.desc) {
        const flat a_transposed = {problem->a, shape->a.columns, shape->a.rows};
        const flat db = {as_input(problem->db), shape->b.rows, shape->b.columns};
        TRY(multiply_flat(stream, a_transposed, dc, db, options->alpha, options->beta_db));
    }
    return DNNB_OK;
}

static dnnb_status output_shape(const dnnb_matmul_options *given, const dnnb_desc *a, const dnnb_desc *b, int *rank,
                                int64_t *dims)
{
    READ_OPTIONS(dnnb_matmul_options, options, given, DNNB_MATMUL_OPTIONS_INIT);
    REQUIRE_DESC(a);
    REQUIRE_DESC(b);
    REQUIRE_POINTER(rank);
    REQUIRE_POINTER(dims);
    matmul_shape shape;
    TRY(find_shape(options, a, b, &shape));
    *rank = shape.rank;
    for (int i = 0; i < shape.rank; i++)
        dims[i] = shape.dims[i];
    return DNNB_OK;
}

dnnb_status dnnb_matmul_forward(dnnb_stream *stream, const dnnb_matmul_options *options, dnnb_input a, dnnb_input b,
                                dnnb_output c)
{
    matmul_problem problem;
    CHECK_THEN_RUN(stream, check_forward(stream, options, a, b, c, &problem), run_forward(stream, &problem));
}

dnnb_status dnnb_matmul_backward(dnnb_stream *stream, const dnnb_matmul_options *options, dnnb_input a, dnnb_input b,
                                 dnnb_input dc, dnnb_output da, dnnb_output db)
{
    matmul_problem problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, a, b, dc, da, db, &problem), run_backward(stream, &problem));
}

dnnb_status dnnb_matmul_output_shape(const dnnb_matmul_options *options, const dnnb_desc *a, const dnnb_desc *b,
                                     int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(options, a, b, rank, dims));
}
