/* Comparisons and select. */
#include <dnnb/compare.h>

#include "primitives/arithmetic/formula.h"

ASSERT_NO_PADDING(dnnb_compare_options, 1, 2);
ASSERT_NO_PADDING(dnnb_select_options, 4, 0);
_Static_assert(COMBINE_GREATER_EQUAL - COMBINE_EQUAL == DNNB_COMPARISON_GREATER_EQUAL, "they are in one order");

static dnnb_status check_compare(dnnb_stream *stream, const dnnb_compare_options *given, dnnb_input a, dnnb_input b,
                                 dnnb_output c, formula *terms)
{
    READ_OPTIONS(dnnb_compare_options, options, given, DNNB_COMPARE_OPTIONS_INIT);
    CHECK_RANGE(options.comparison, DNNB_COMPARISON_EQUAL, DNNB_COMPARISON_GREATER_EQUAL);
    CHECK_RESERVED(options.reserved);
    CHECK_ARGUMENTS(stream, ARGUMENT(a, IN_PLACE), ARGUMENT(b, IN_PLACE), ARGUMENT(c, WRITTEN | IN_PLACE));
    CHECK_BROADCAST(a, c);
    CHECK_BROADCAST(b, c);
    *terms = (formula){(combination)(COMBINE_EQUAL + options.comparison), {a, b}};
    return DNNB_OK;
}

dnnb_status dnnb_compare(dnnb_stream *stream, const dnnb_compare_options *options, dnnb_input a, dnnb_input b,
                         dnnb_output c)
{
    formula terms;
    CHECK_THEN_RUN(stream, check_compare(stream, options, a, b, c, &terms),
                   dnnb_evaluate_formula(stream, &terms, (elementwise_output){c, .alpha = 1}));
}

static dnnb_status check_forward(dnnb_stream *stream, const dnnb_select_options *given, dnnb_input condition,
                                 dnnb_input a, dnnb_input b, dnnb_output c, elementwise_output *out)
{
    READ_OPTIONS(dnnb_select_options, options, given, DNNB_SELECT_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(condition, IN_PLACE), ARGUMENT(a, IN_PLACE), ARGUMENT(b, IN_PLACE),
                    ARGUMENT(c, WRITTEN | IN_PLACE));
    CHECK_BROADCAST(condition, c);
    CHECK_BROADCAST(a, c);
    CHECK_BROADCAST(b, c);
    *out = (elementwise_output){c, 1, options.beta};
    return DNNB_OK;
}

dnnb_status dnnb_select_forward(dnnb_stream *stream, const dnnb_select_options *options, dnnb_input condition,
                                dnnb_input a, dnnb_input b, dnnb_output c)
{
    const formula terms = {COMBINE_SELECT, {a, b, condition}};
    elementwise_output out;
    CHECK_THEN_RUN(stream, check_forward(stream, options, condition, a, b, c, &out),
                   dnnb_evaluate_formula(stream, &terms, out));
}

typedef struct {
    dnnb_input condition, dc;
    elementwise_output da, db;
} select_gradients;

static dnnb_status check_backward(dnnb_stream *stream, const dnnb_select_options *given, dnnb_input condition,
                                  dnnb_input dc, dnnb_output da, dnnb_output db, select_gradients *problem)
{
    READ_OPTIONS(dnnb_select_options, options, given, DNNB_SELECT_OPTIONS_INIT);
    CHECK_ARGUMENTS(stream, ARGUMENT(condition, IN_PLACE), ARGUMENT(dc, IN_PLACE),
                    ARGUMENT(da, GRADIENT | OPTIONAL | IN_PLACE), ARGUMENT(db, GRADIENT | OPTIONAL | IN_PLACE));
    CHECK_BROADCAST(condition, dc);
    CHECK_BROADCAST(da, dc);
    CHECK_BROADCAST(db, dc);
    const bool overwrites_condition = condition.data && (da.data == condition.data || db.data == condition.data);
    if (dc.desc->elements > 0 && overwrites_condition && da.desc && db.desc)
        return FAIL(DNNB_BAD_LAYOUT, "one of two gradients is condition, but may take the place only of dc");
    *problem = (select_gradients){condition, dc, {da, 1, options.beta_da}, {db, 1, options.beta_db}};
    return DNNB_OK;
}

static dnnb_status find_gradient(dnnb_stream *stream, const select_gradients *problem, bool is_of_b)
{
    const elementwise_output out = is_of_b ? problem->db : problem->da;
    const formula terms = {is_of_b ? COMBINE_UNLESS : COMBINE_WHERE, {problem->dc, problem->condition}};
    return out.tensor.desc ? dnnb_sum_formula(stream, &terms, out) : DNNB_OK;
}

/* Whichever gradient takes the place of dc comes last. */
static dnnb_status run_backward(dnnb_stream *stream, const select_gradients *problem)
{
    const bool b_is_first = problem->da.tensor.data == problem->dc.data;
    TRY(find_gradient(stream, problem, b_is_first));
    return find_gradient(stream, problem, !b_is_first);
}

dnnb_status dnnb_select_backward(dnnb_stream *stream, const dnnb_select_options *options, dnnb_input condition,
                                 dnnb_input dc, dnnb_output da, dnnb_output db)
{
    select_gradients problem;
    CHECK_THEN_RUN(stream, check_backward(stream, options, condition, dc, da, db, &problem),
                   run_backward(stream, &problem));
}
