/* Add, subtract, multiply, divide, minimum and maximum. */
#include <dnnb/binary.h>

#include "primitives/arithmetic/formula.h"
#include "product/indices.h"

ASSERT_NO_PADDING(dnnb_binary_options, 5, 2);
_Static_assert((int)COMBINE_MAXIMUM == (int)DNNB_BINARY_MAXIMUM, "an operation is its own combination");

/* A call of either pass. The tensors that it does not have, or does not read, are absent. */
typedef struct {
    dnnb_binary_options options;
    dnnb_input a, b, dc;
    dnnb_output c, da, db;
} binary_problem;

static dnnb_status run_forward(dnnb_stream *stream, const binary_problem *problem)
{
    const dnnb_binary_options *options = &problem->options;
    return dnnb_evaluate_formula(stream, &(formula){(combination)options->operation, {problem->a, problem->b}},
                                 (elementwise_output){problem->c, options->alpha, options->beta});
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
        return dnnb_sum_formula(stream, &(formula){COMBINE_MULTIPLY, {dc, is_of_b ? a : b}}, out);
    if (options->operation == DNNB_BINARY_DIVIDE)
        return dnnb_sum_formula(
            stream, is_of_b ? &(formula){COMBINE_DIVISOR_GRADIENT, {dc, b, a}} : &(formula){COMBINE_DIVIDE, {dc, b}},
            out);
    if (options->operation == DNNB_BINARY_MINIMUM || options->operation == DNNB_BINARY_MAXIMUM) {
        const bool wins_if_a_is_larger = is_of_b == (options->operation == DNNB_BINARY_MINIMUM);
        return dnnb_sum_formula(
            stream, &(formula){COMBINE_LARGER_GRADIENT, {dc, wins_if_a_is_larger ? a : b, wins_if_a_is_larger ? b : a}},
            out);
    }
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
    CHECK_RANGE(options.operation, DNNB_BINARY_ADD, DNNB_BINARY_MAXIMUM);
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
    const bool compares = operation == DNNB_BINARY_MINIMUM || operation == DNNB_BINARY_MAXIMUM;
    const bool reads_a = !is_linear && (db.desc || (da.desc && compares));
    const bool reads_b = !is_linear && (da.desc || (db.desc && operation != DNNB_BINARY_MULTIPLY));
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
    REQUIRE_DESC(a);
    REQUIRE_DESC(b);
    REQUIRE_POINTER(rank);
    REQUIRE_POINTER(dims);
    return find_shape(a, b, rank, dims);
}

dnnb_status dnnb_binary_output_shape(const dnnb_binary_options *options, const dnnb_desc *a, const dnnb_desc *b,
                                     int *rank, int64_t *dims)
{
    return dnnb_name_failure(__func__, output_shape(options, a, b, rank, dims));
}
