#include "suite.h"

Test(copy, small)
{
    check_operation("dnnb_copy", SMALL_CALL, 2000);
}

Test(copy, large)
{
    check_operation("dnnb_copy", LARGE_CALL, 40);
}

Test(copy, a_scalar_fills_and_a_row_is_added)
{
    const tensor *y = tensor_fill(tensor_new("y", DNNB_F16, SHAPE(2, 3), PERMUTED), NAN);
    CHECK_OK(dnnb_copy(NULL, NULL, input_of(tensor_of("x", DNNB_F64, SCALAR, VALUES(10))), output_of(y)));
    const dnnb_copy_options add = {sizeof add, 1, 1, 0};
    CHECK_OK(dnnb_copy(NULL, &add, input_of(tensor_of("bias", DNNB_S8, SHAPE(3), VALUES(1, 2, 3))), output_of(y)));
    check_values(y, 0, VALUES(11, 12, 13, 11, 12, 13));
}

Test(copy, alpha_zero_never_reads_x)
{
    const dnnb_copy_options halve = {sizeof halve, 0, 0.5, 0};
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2), VALUES(NAN, INFINITY));
    const tensor *y = tensor_of("y", DNNB_F32, SHAPE(2), VALUES(2, 4));
    CHECK_OK(dnnb_copy(NULL, &halve, input_of(x), output_of(y)));
    check_values(y, 0, VALUES(1, 2));
}

Test(copy, s32_is_exact_and_saturates)
{
    const dnnb_copy_options add = {sizeof add, 1, 1, 0};
    const tensor *x = tensor_of("x", DNNB_S32, SHAPE(3), VALUES(0x1p30 + 1, INT32_MAX, INT32_MIN));
    const tensor *y = tensor_of("y", DNNB_S32, SHAPE(3), VALUES(2, 1, -1));
    CHECK_OK(dnnb_copy(NULL, &add, input_of(x), output_of(y)));
    check_values(y, 0, VALUES(0x1p30 + 3, INT32_MAX, INT32_MIN));
}

Test(copy, the_sign_of_zero_survives)
{
    for (int from = 0; from < FLOAT_TYPE_COUNT; from++)
        for (int to = 0; to < FLOAT_TYPE_COUNT; to++) {
            const tensor *x = tensor_of("x", all_types[from], SHAPE(2), VALUES(-0.0, 0));
            const tensor *y = tensor_new("y", all_types[to], SHAPE(2), PACKED);
            CHECK_OK(dnnb_copy(NULL, NULL, input_of(x), output_of(y)));
            CHECK(signbit(tensor_get(y, 0)) && !signbit(tensor_get(y, 1)));
        }
}

Test(sum, small)
{
    check_operation("dnnb_sum", SMALL_CALL, 1500);
}

Test(sum, large)
{
    check_operation("dnnb_sum", LARGE_CALL, 40);
}

Test(sum, rows_columns_and_nothing)
{
    const dnnb_input x = input_of(tensor_of("x", DNNB_F32, SHAPE(2, 3), VALUES(1, 2, 3, 4, 5, 6)));
    const tensor *row = tensor_new("row", DNNB_F32, SHAPE(3), 0),
                 *column = tensor_new("column", DNNB_U8, SHAPE(2, 1), 0);
    CHECK_OK(dnnb_sum(NULL, NULL, x, output_of(row)));
    check_values(row, 0, VALUES(5, 7, 9));
    CHECK_OK(dnnb_sum(NULL, NULL, x, output_of(column)));
    check_values(column, 0, VALUES(6, 15));
    CHECK_OK(dnnb_sum(NULL, NULL, input_of(tensor_new("empty", DNNB_F32, SHAPE(0, 3), PACKED)), output_of(row)));
    check_filled(row, 0, 0);
}

/* The terms of a sum lie in long runs with gaps between them. Whole numbers make it exact. */
Test(sum, of_a_slice_on_any_team)
{
    for (trial t = trials(8); trial_next(&t);) {
        const int64_t rows = t.seed % 2 ? 1 : random_int(2, 30), runs = 300 / rows, run = random_int(256, 900);
        const tensor *x = tensor_fill_whole(tensor_strided("x", t.seed / 2 % 2 ? DNNB_BF16 : DNNB_F32,
                                                           SHAPE(runs, rows, run), INTS(rows * (run + 5), run + 5, 1)),
                                            -99, 99);
        const tensor *y = tensor_new("y", DNNB_F32, SHAPE(rows, 1), PACKED);
        estimate *sums = SCRATCH(estimate, rows);
        for (int64_t at = 0; at < x->count; at++)
            sums[at / run % rows].value += tensor_get(x, at);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 1, 3, 7, 64));
        CHECK_OK(dnnb_sum(stream, NULL, input_of(x), output_of(y)));
        check_tensor(y, sums);
        CHECK(ran_kernel(stream, "sum_rows"));
    }
}

/* A tile of short columns takes many runs of them, and one of long columns a single run. */
Test(sum, down_a_middle_axis_on_any_team)
{
    for (trial t = trials(12); trial_next(&t);) {
        const int64_t terms = t.seed % 2 ? 3 : 40, run = ONE_OF(int64_t, 6, 16, 50), outer = 90000 / terms / run;
        const tensor *x = tensor_fill_whole(
            tensor_new("x", t.seed / 2 % 2 ? DNNB_BF16 : DNNB_F32, SHAPE(outer, terms, run), PACKED), -99, 99);
        const tensor *y = tensor_new("y", DNNB_F32, SHAPE(outer, 1, run), PERMUTED);
        estimate *sums = SCRATCH(estimate, y->count);
        for (int64_t at = 0; at < x->count; at++)
            sums[at / (terms * run) * run + at % run].value += tensor_get(x, at);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        CHECK_OK(dnnb_sum(stream, NULL, input_of(x), output_of(y)));
        check_tensor(y, sums);
        CHECK(ran_kernel(stream, "sum_columns"));
    }
}

Test(sum, integers_follow_the_rules_of_a_product)
{
    const dnnb_input x = input_of(tensor_of("x", DNNB_S32, SHAPE(2), VALUES(INT32_MAX, 2)));
    const tensor *wrapped = tensor_new("y", DNNB_S32, SCALAR, PACKED),
                 *wide = tensor_new("y", DNNB_F64, SCALAR, PACKED);
    CHECK_OK(dnnb_sum(NULL, NULL, x, output_of(wrapped)));
    check_filled(wrapped, 0, INT32_MIN + 1);
    CHECK_OK(dnnb_sum(NULL, NULL, x, output_of(wide)));
    check_filled(wide, 0, 0x1p31 + 1);
}
