/* Comparisons, and the choice between two tensors. */
#include "suite.h"

Test(compare, calls_match_the_reference)
{
    check_operation("dnnb_compare", SMALL_CALL, 400);
    check_operation("dnnb_compare", LARGE_CALL, 12);
}

Test(select, calls_match_the_reference)
{
    check_operation("dnnb_select_forward", SMALL_CALL, 300);
    check_operation("dnnb_select_forward", LARGE_CALL, 12);
    check_operation("dnnb_select_backward", SMALL_CALL, 300);
    check_operation("dnnb_select_backward", LARGE_CALL, 12);
}

static const tensor *compared(dnnb_stream *stream, int comparison, const tensor *a, const tensor *b)
{
    const dnnb_compare_options options = {sizeof options, comparison, 0};
    const tensor *c = tensor_fill(tensor_new("c", DNNB_U8, a->shape, PACKED), 7);
    CHECK_OK(dnnb_compare(stream, &options, input_of(a), input_of(b), output_of(c)));
    return c;
}

Test(compare, zeros_are_equal_and_nan_is_unordered)
{
    static const double holds[][7] = {
        [DNNB_COMPARISON_EQUAL] = {0, 0, 1, 1, 0, 0, 0},   [DNNB_COMPARISON_NOT_EQUAL] = {1, 1, 0, 0, 1, 1, 1},
        [DNNB_COMPARISON_LESS] = {1, 0, 0, 0, 0, 0, 0},    [DNNB_COMPARISON_LESS_EQUAL] = {1, 0, 1, 1, 0, 0, 0},
        [DNNB_COMPARISON_GREATER] = {0, 1, 0, 0, 0, 0, 0}, [DNNB_COMPARISON_GREATER_EQUAL] = {0, 1, 1, 1, 0, 0, 0}};
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed % FLOAT_TYPE_COUNT];
        const tensor *a = tensor_of("a", type, SHAPE(7), VALUES(1, 2, -0.0, INFINITY, NAN, 1, NAN));
        const tensor *b = tensor_of("b", type, SHAPE(7), VALUES(2, 1, 0, INFINITY, 1, NAN, NAN));
        for (int comparison = 0; comparison < COUNT(holds); comparison++)
            check_values(compared(t.stream, comparison, a, b), 0, COUNT(holds[0]), holds[comparison]);
    }
}

/* In each case a is the greater, but would not be in the type of one of the two, or in f32. */
Test(compare, values_of_different_types_are_compared_exactly)
{
    const struct {
        dnnb_dtype a_type, b_type;
        double a, b;
    } cases[] = {{DNNB_S32, DNNB_S32, INT32_MAX, INT32_MAX - 1},
                 {DNNB_S32, DNNB_F32, 0x1p24 + 1, 0x1p24},
                 {DNNB_F32, DNNB_S32, 0x1p31, INT32_MAX},
                 {DNNB_F64, DNNB_F32, 1 + 0x1p-52, 1},
                 {DNNB_F16, DNNB_BF16, 1 + 0x1p-10, 1},
                 {DNNB_U8, DNNB_S8, 255, -1},
                 {DNNB_F32, DNNB_S8, 0.25, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        const tensor *a = tensor_of("a", cases[i].a_type, SHAPE(1), VALUES(cases[i].a));
        const tensor *b = tensor_of("b", cases[i].b_type, SHAPE(1), VALUES(cases[i].b));
        check_filled(compared(NULL, DNNB_COMPARISON_GREATER, a, b), 0, 1);
        check_filled(compared(NULL, DNNB_COMPARISON_EQUAL, b, a), 0, 0);
    }
    scratch_release();
}

Test(select, what_is_not_chosen_has_no_effect_in_either_pass)
{
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed % FLOAT_TYPE_COUNT];
        const dnnb_input condition = input_of(tensor_of("condition", DNNB_U8, SHAPE(4), VALUES(1, 0, 255, 0)));
        const tensor *a = tensor_of("a", type, SHAPE(4), VALUES(1, NAN, 3, INFINITY)), *c = tensor_clone(a);
        const tensor *b = tensor_of("b", type, SHAPE(4), VALUES(NAN, 2, -INFINITY, 4));
        const tensor *da = tensor_new("da", type, SCALAR, PACKED), *db = tensor_clone(b);
        CHECK_OK(dnnb_select_forward(t.stream, NULL, condition, input_of(a), input_of(b), output_of(c)));
        check_values(c, 0, VALUES(1, 2, 3, 4));
        CHECK_OK(dnnb_select_backward(t.stream, NULL, condition, input_of(a), output_of(da), output_of(db)));
        check_filled(da, 0, 4);
        check_values(db, 0, VALUES(0, NAN, 0, INFINITY));
    }
}

Test(select, neither_the_condition_nor_an_integer_is_narrowed)
{
    const dnnb_input condition = input_of(tensor_of("condition", DNNB_F64, SHAPE(3), VALUES(1e-300, -0.0, NAN)));
    const tensor *a = tensor_of("a", DNNB_S32, SCALAR, VALUES(INT32_MAX - 1)),
                 *b = tensor_of("b", DNNB_S32, SCALAR, VALUES(0x1p24 + 1));
    const tensor *c = tensor_new("c", DNNB_S32, SHAPE(3), PACKED);
    const tensor *bytes = tensor_of("bytes", DNNB_U8, SHAPE(3), VALUES(0, 1, 0));
    CHECK_OK(dnnb_select_forward(NULL, NULL, input_of(bytes), input_of(a), input_of(b), output_of(c)));
    check_values(c, 0, VALUES(0x1p24 + 1, INT32_MAX - 1, 0x1p24 + 1));

    const tensor *ones = tensor_of("ones", DNNB_F32, SHAPE(3), VALUES(1, 1, 1)), *out = tensor_clone(ones);
    CHECK_OK(dnnb_select_forward(NULL, NULL, condition, input_of(ones), input_of(tensor_fill(tensor_clone(ones), 2)),
                                 output_of(out)));
    check_values(out, 0, VALUES(1, 2, 1));
    CHECK_OK(dnnb_select_backward(NULL, NULL, condition, input_of(ones), output_of(out), DNNB_NO_OUTPUT));
    check_values(out, 0, VALUES(1, 0, 1));
    scratch_release();
}

typedef struct {
    tensor *condition, *a, *b, *c;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(dnnb_select_forward(NULL, NULL, input_of(pass->condition), input_of(pass->a), input_of(pass->b),
                                 output_of(pass->c)));
}

Test(select, gradients_match_finite_differences)
{
    const tensor_shape shape = SHAPE(2, 3, 4);
    for (trial t = trials(6); trial_next(&t);) {
        forward_pass pass = {.c = tensor_new("c", DNNB_F64, shape, PERMUTED)};
        pass.condition = tensor_fill_whole(tensor_new("condition", DNNB_U8, SHAPE(3, 4), PACKED), 0, 1);
        pass.a = tensor_fill_uniform(tensor_new("a", DNNB_F64, random_broadcast(shape), PACKED), -1, 1);
        pass.b = tensor_fill_uniform(tensor_new("b", DNNB_F64, random_broadcast(shape), PACKED), -1, 1);
        const tensor *dc = tensor_fill_uniform(tensor_clone(pass.c), -1, 1), *da = tensor_clone(pass.a),
                     *db = tensor_clone(pass.b);
        CHECK_OK(
            dnnb_select_backward(t.stream, NULL, input_of(pass.condition), input_of(dc), output_of(da), output_of(db)));
        check_gradient(run_forward, &pass, pass.a, pass.c, dc, da);
        check_gradient(run_forward, &pass, pass.b, pass.c, dc, db);
    }
}

Test(compare, bad_input_to_it_or_to_select_is_refused)
{
    const tensor *full = tensor_new("full", DNNB_F32, SHAPE(2, 3), PACKED),
                 *pair = tensor_new("pair", DNNB_F32, SHAPE(2), PACKED);
    const tensor *wide = tensor_new("wide", DNNB_S64, full->shape, PACKED),
                 *bytes = tensor_new("bytes", DNNB_U8, full->shape, PACKED);
    const dnnb_input x = input_of(full);
    const dnnb_output c = output_of(tensor_clone(full));
    const dnnb_compare_options unknown = {sizeof unknown, DNNB_COMPARISON_GREATER_EQUAL + 1, 0},
                               reserved = {sizeof reserved, DNNB_COMPARISON_EQUAL, 1};
    CHECK_REFUSED(dnnb_compare(NULL, &unknown, x, x, c), DNNB_BAD_ARGUMENT, "comparison is 6");
    CHECK_REFUSED(dnnb_compare(NULL, &reserved, x, x, c), DNNB_BAD_ARGUMENT, "reserved is 1");
    CHECK_REFUSED(dnnb_compare(NULL, NULL, x, input_of(pair), c), DNNB_BAD_SHAPE, "b is [2]", "[2, 3]");
    CHECK_REFUSED(dnnb_compare(NULL, NULL, x, x, output_of(pair)), DNNB_BAD_SHAPE, "[2]", "[2, 3]");
    CHECK_REFUSED(dnnb_compare(NULL, NULL, input_of(wide), x, c), DNNB_BAD_TYPE, "a is s64");
    CHECK_REFUSED(dnnb_select_forward(NULL, NULL, input_of(pair), x, x, c), DNNB_BAD_SHAPE, "condition is [2]");
    CHECK_REFUSED(dnnb_select_forward(NULL, NULL, x, x, x, output_of(wide)), DNNB_BAD_TYPE, "c is s64");
    CHECK_REFUSED(dnnb_select_backward(NULL, NULL, x, x, c, output_of(pair)), DNNB_BAD_SHAPE, "db is [2]");
    CHECK_REFUSED(dnnb_select_backward(NULL, NULL, x, x, c, output_of(bytes)), DNNB_BAD_TYPE, "db is u8");
    scratch_release();
}
