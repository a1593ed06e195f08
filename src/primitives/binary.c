/* Add, subtract, multiply and divide, on the element-wise frame. */
#include <dnnb/binary.h>

#include "frame/check.h"
#include "frame/elementwise.h"
#include "kernels/elements.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_binary_options, 5, 2);
_Static_assert((int)COMBINE_DIVIDE == (int)DNNB_BINARY_DIVIDE, "an operation is its own combination");

/* A call of either pass. The tensors that it does not have, or does not read, are absent. */
typedef struct {
    dnnb_binary_options options;
    dnnb_input a, b, dc;
    dnnb_output c, da, db;
} binary_problem;

/* The terms of a result. Those that are not used are absent. */
typedef struct {
    combination kind;
    dnnb_input in[MAX_TILE_INPUTS];
} formula;

static void apply(const elementwise_job *job, const elementwise_tile *tile)
{
    const formula *terms = job->context;
    row_tile values = as_row_tile(tile, tile->in[0], tile->in[1], tile->out[0]);
    if (job->inputs > 2)
        values.in[2] = tile->in[2];
    job->kernels->elements->combine(&values, terms->kind, tile->repeated);
}

static const kernel_table *kernels_for(const formula *terms, elementwise_output out)
{
    const bool needs_f64 = ANY_IS_F64(terms->in[0].desc, terms->in[1].desc, terms->in[2].desc, out.tensor.desc) ||
                           !fits_f32(out.alpha) || !fits_f32(out.beta);
    return dnnb_kernels(needs_f64 ? IN_F64 : IN_F32);
}

static dnnb_status evaluate(dnnb_stream *stream, const formula *terms, elementwise_output out)
{
    return dnnb_run_elementwise(stream, &(elementwise_job){.name = "binary",
                                                           .kernels = kernels_for(terms, out),
                                                           .cycles_per_element = 0.4,
                                                           .inputs = terms->in[2].desc ? 3 : 2,
                                                           .outputs = 1,
                                                           .in = terms->in,
                                                           .out = &out,
                                                           .takes_halves = true,
                                                           .takes_repeated = true,
                                                           .has_one_pass = true,
                                                           .apply = apply,
                                                           .context = terms});
}

dnnb_status dnnb_run_divide(dnnb_stream *stream, dnnb_input x, double divisor, dnnb_output y, double beta)
{
    static const dnnb_desc f32 = {.type = DNNB_F32, .elements = 1}, f64 = {.type = DNNB_F64, .elements = 1};
    const float narrow = (float)divisor;
    const dnnb_input by = (double)narrow == divisor ? dnnb_in(&f32, &narrow) : dnnb_in(&f64, &divisor);
    return evaluate(stream, &(formula){COMBINE_DIVIDE, {x, by}}, (elementwise_output){y, 1, beta});
}

dnnb_status dnnb_run_multiply(dnnb_stream *stream, dnnb_input a, dnnb_input b, elementwise_output c)
{
    return evaluate(stream, &(formula){COMBINE_MULTIPLY, {a, b}}, c);
}

static dnnb_status run_forward(dnnb_stream *stream, const binary_problem *problem)
{
    const dnnb_binary_options *options = &problem->options;
    return evaluate(stream, &(formula){(combination)options->operation, {problem->a, problem->b}},
                    (elementwise_output){problem->c, options->alpha, options->beta});
}

/* A sum of products is a contraction. */
static dnnb_status sum_products(dnnb_stream *stream, dnnb_input dc, dnnb_input factor, elementwise_output out)
{
    const dnnb_desc *sum = out.tensor.desc;
    index_map map = {0};
    for (int axis = 0; axis < dc.desc->rank; axis++) {
        const int64_t size = dc.desc->dims[axis];
        const int from_end = axis - dc.desc->rank;
        index_append(&map, size, axis_bit(axis), broadcast_bit(factor.desc, from_end + factor.desc->rank, size),
                     broadcast_bit(sum, from_end + sum->rank, size));
    }
    product problem;
    dnnb_product_views(&problem, &map, dc, factor, out.tensor, 0);
    product_blend(&problem, out.alpha, out.beta);
    return dnnb_run_own_product(stream, &problem, DNNB_MATH_DEFAULT);
}

/* Dense, with its dimensions in the same order of memory. */
static dnnb_status pack_like(const dnnb_desc *model, dnnb_dtype type, dnnb_desc *packed)
{
    axis_list order = axes_between(0, model->rank);
    dnnb_axes_sort(&order, model->strides);
    int64_t strides[DNNB_MAX_RANK], step = 1;
    for (int i = order.count - 1; i >= 0; i--) {
        strides[order.at[i]] = step;
        step *= model->elements > 0 ? model->dims[order.at[i]] : 1;
    }
    return dnnb_desc_init(packed, type, model->rank, model->dims, strides);
}

/* The terms have dc's shape. Quotients that must be summed go through the workspace. */
static dnnb_status sum_terms(dnnb_stream *stream, const formula *terms, elementwise_output out)
{
    const dnnb_desc *dc = terms->in[0].desc;
    if (dnnb_has_shape(out.tensor.desc, dc->rank, dc->dims))
        return evaluate(stream, terms, out);
    if (terms->kind == COMBINE_MULTIPLY)
        return sum_products(stream, terms->in[0], terms->in[1], out);
    dnnb_desc packed;
    void *buffer = NULL;
    TRY(pack_like(dc, kernels_for(terms, out)->type, &packed));
    TRY(dnnb_workspace(stream, WORKSPACE_OPERATION, packed.span, &buffer));
    TRY(evaluate(stream, terms, (elementwise_output){dnnb_out(&packed, buffer), .alpha = 1}));
    return dnnb_run_sum(stream, dnnb_in(&packed, buffer), out.tensor, out.alpha, out.beta);
}

static dnnb_status find_gradient(dnnb_stream *stream, const binary_problem *problem, bool is_of_b)
{
    const dnnb_binary_options *options = &problem->options;
    const dnnb_input a = problem->a, b = problem->b, dc = problem->dc;
    elementwise_output out = {is_of_b ? problem->db : problem->da, options->alpha,
                              is_of_b ? options->beta_db : options->beta_da};
    if (!out.tensor.desc)
        return DNNB_OK;
    if (options->operation == DNNB_BINARY_MULTIPLY)
        return sum_terms(stream, &(formula){COMBINE_MULTIPLY, {dc, is_of_b ? a : b}}, out);
    if (options->operation == DNNB_BINARY_DIVIDE)
        return sum_terms(
            stream, is_of_b ? &(formula){COMBINE_DIVISOR_GRADIENT, {dc, b, a}} : &(formula){COMBINE_DIVIDE, {dc, b}},
            out);
    if (is_of_b && options->operation == DNNB_BINARY_SUBTRACT)
        out.alpha = -out.alpha;
    return dnnb_has_shape(out.tensor.desc, dc.desc->rank, dc.desc->dims)
               ? dnnb_run_copy(stream, dc, out.tensor, out.alpha, out.beta)
               : dnnb_run_sum(stream, dc, out.tensor, out.alpha, out.beta);
}

/* Whichever gradient takes the place of dc comes last. */
static dnnb_status run_backward(dnnb_stream *stream, const binary_problem *problem)
{
    const bool b_is_first = problem->da.data == problem->dc.data;
    TRY(find_gradient(stream, problem, b_is_first));
    return find_gradient(stream, problem, !b_is_first);
}

static dnnb_status check_options(const dnnb_binary_options *given, dnnb_binary_options *out)
{
    READ_OPTIONS(dnnb_binary_options, options, given, DNNB_BINARY_OPTIONS_INIT);
    CHECK_RANGE(options.operation, DNNB_BINARY_ADD, DNNB_BINARY_DIVIDE);
    CHECK_RESERVED(options.reserved);
    *out = options;
    return DNNB_OK;
}

static int64_t size_from_end(const dnnb_desc *desc, int back)
{
    return back <= desc->rank ? desc->dims[desc->rank - back] : 1;
}

static dnnb_status find_shape(const dnnb_desc *a, const dnnb_desc *b, int *rank, int64_t *dims)
{
    const int longer = (int)max(a->rank, b->rank);
    for (int back = 1; back <= longer; back++) {
        const int64_t of_a = size_from_end(a, back), of_b = size_from_end(b, back);
        if (of_a != of_b && of_a != 1 && of_b != 1)
            return FAIL(DNNB_BAD_SHAPE, "a is %s and b is %s, which do not broadcast", SHAPE(a), SHAPE(b));
    }
    for (int back = 1; back <= longer; back++)
        dims[longer - back] = size_from_end(a, back) == 1 ? size_from_end(b, back) : size_from_end(a, back);
    *rank = longer;
    return DNNB_OK;
}

static dnnb_status check_result(const binary_problem *problem, const char *name, const dnnb_desc *result)
{
    int rank = 0;
    int64_t dims[DNNB_MAX_RANK];
    TRY(find_shape(problem->a.desc, problem->b.desc, &rank, dims));
    return dnnb_check_shape(name, result, rank, dims);
}

/* The problem comes with its tensors. */
static dnnb_status check_forward(dnnb_stream *stream, const dnnb_binary_options *options, binary_problem *problem)
{
    const dnnb_input a = problem->a, b = problem->b;
    const dnnb_output c = problem->c;
    TRY(check_options(options, &problem->options));
    CHECK_ARGUMENTS(stream, ARGUMENT(a, FLOATING_ONLY | IN_PLACE), ARGUMENT(b, FLOATING_ONLY | IN_PLACE),
                    ARGUMENT(c, WRITTEN | FLOATING_ONLY | IN_PLACE));
    return check_result(problem, "c", c.desc);
}

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_binary_options *options, binary_problem *problem)
{
    const dnnb_input a = problem->a, b = problem->b, dc = problem->dc;
    const dnnb_output da = problem->da, db = problem->db;
    TRY(check_options(options, &problem->options));
    const int32_t operation = problem->options.operation;
    const bool is_linear = operation == DNNB_BINARY_ADD || operation == DNNB_BINARY_SUBTRACT;
    const bool reads_a = !is_linear && db.desc;
    const bool reads_b = !is_linear && (da.desc || (db.desc && operation == DNNB_BINARY_DIVIDE));
    CHECK_ARGUMENTS(stream, ARGUMENT(a, FLOATING_ONLY | (reads_a ? 0 : UNREAD)),
                    ARGUMENT(b, FLOATING_ONLY | (reads_b ? 0 : UNREAD)), ARGUMENT(dc, FLOATING_ONLY | IN_PLACE),
                    ARGUMENT(da, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(db, GRADIENT | OPTIONAL | IN_PLACE));
    CHECK_SAME_SHAPE(da, a);
    CHECK_SAME_SHAPE(db, b);
    return check_result(problem, "dc", dc.desc);
}

dnnb_status dnnb_binary_forward(dnnb_stream *stream, const dnnb_binary_options *options, dnnb_input a, dnnb_input b,
                                dnnb_output c)
{
    binary_problem problem = {.a = a, .b = b, .c = c};
    CHECK_THEN_RUN(stream, check_forward(stream, options, &problem), run_forward(stream, &problem));
}

dnnb_status dnnb_binary_backward(dnnb_stream *stream, const dnnb_binary_options *options, dnnb_input a, dnnb_input b,
                                 dnnb_input dc, dnnb_output da, dnnb_output db)
{
    binary_problem problem = {.a = a, .b = b, .dc = dc, .da = da, .db = db};
    CHECK_THEN_RUN(stream, check_backward(stream, options, &problem), run_backward(stream, &problem));
}

static dnnb_status output_shape(const dnnb_binary_options *given, const dnnb_desc *a, const dnnb_desc *b, int *rank,
                                int64_t *dims)
{
    dnnb_binary_options options;
    TRY(check_options(given, &options));
    REQUIRE_POINTER(a);
    REQUIRE_POINTER(b);
    REQUIRE_POINTER(rank);
    REQUIRE_POINTER(dims);
    return find_shape(a, b, rank, dims);
}

dnnb_status dnnb_binary_output_shape(const dnnb_binary_options *options, const dnnb_desc *a, const dnnb_desc *b,
                                     int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(options, a, b, rank, dims));
}
