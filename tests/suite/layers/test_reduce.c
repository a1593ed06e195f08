#include "operations/reduce.h"
#include "suite.h"

Test(reduce, calls_match_the_reference)
{
    check_operation("dnnb_reduce_forward", SMALL_CALL, 600);
    check_operation("dnnb_reduce_forward", LARGE_CALL, 32);
    check_operation("dnnb_reduce_backward", SMALL_CALL, 600);
    check_operation("dnnb_reduce_backward", LARGE_CALL, 32);
}

static dnnb_reduce_options options_for(dnnb_reduce_operation kind, double order)
{
    dnnb_reduce_options options = DNNB_REDUCE_OPTIONS_INIT;
    options.operation = (int32_t)kind;
    options.order = order;
    return options;
}

static tensor *filled(const char *name, dnnb_dtype type, tensor_shape shape, double value)
{
    return tensor_fill(tensor_new(name, type, shape, PACKED), value);
}

static tensor *list(dnnb_dtype type, int count, const double *values)
{
    return tensor_of("x", type, SHAPE(count), count, values);
}

static dnnb_status forward(dnnb_reduce_options options, const tensor *x, const tensor *y, const tensor *indices)
{
    return dnnb_reduce_forward(NULL, &options, input_of(x), output_of(y), output_of(indices));
}

static dnnb_status backward(dnnb_reduce_options options, const tensor *x, const tensor *indices, const tensor *dy,
                            const tensor *dx)
{
    return dnnb_reduce_backward(NULL, &options, input_of(x), input_of(indices), input_of(dy), output_of(dx));
}

/* These three reduce all of x. */
static const tensor *result_of(dnnb_reduce_options options, const tensor *x)
{
    const tensor *y = filled("y", x->type, SCALAR, 77);
    CHECK_OK(forward(options, x, y, NULL));
    return y;
}

static double index_of(dnnb_reduce_operation kind, bool is_last, const tensor *x)
{
    dnnb_reduce_options options = options_for(kind, 2);
    options.last_index = is_last;
    const tensor *index = filled("indices", DNNB_S64, SCALAR, 77);
    CHECK_OK(forward(options, x, NULL, index));
    return tensor_get(index, 0);
}

static const tensor *slopes_of(dnnb_reduce_options options, const tensor *x)
{
    const tensor *dx = filled("dx", x->type, x->shape, 77);
    CHECK_OK(backward(options, x, NULL, filled("dy", x->type, SCALAR, 1), dx));
    return dx;
}

Test(reduce, a_long_mean_of_halves_is_exact)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F16;
        const tensor *x = filled("x", type, SHAPE(70000, t.seed % 3 + 1), 3),
                     *y = filled("y", type, SHAPE(t.seed % 3 + 1), 0);
        CHECK_OK(dnnb_reduce_forward(t.stream, NULL, input_of(x), output_of(y), DNNB_NO_OUTPUT));
        check_filled(y, 0, 3);
    }
}

Test(reduce, indices_of_special_values)
{
    for (int i = 0; i < FLOAT_TYPE_COUNT; i++) {
        const dnnb_dtype type = all_types[i];
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, list(type, VALUES(INFINITY, NAN, 2))), 1);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MINIMUM, false, list(type, VALUES(-INFINITY, NAN, NAN, 2))), 1);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MINIMUM, true, list(type, VALUES(2, NAN, NAN, -INFINITY))), 2);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, filled("x", type, SHAPE(37), -INFINITY)), 0);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, true, filled("x", type, SHAPE(37), -INFINITY)), 36);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MINIMUM, false, filled("x", type, SHAPE(37), INFINITY)), 0);
        CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, list(type, VALUES(-1, -0.0, 0.0))), 1);
    }
    scratch_release();
}

/* In f32 these are equal. */
Test(reduce, large_integers_are_told_apart)
{
    const tensor *x = list(DNNB_S32, VALUES(0x1p24, 0x1p24 + 1, 5));
    CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, x), 1);
    check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_MAXIMUM, 2), x), 0, 0x1p24 + 1);
    scratch_release();
}

Test(reduce, an_index_follows_the_shape_and_not_the_memory)
{
    tensor *x = tensor_strided("x", DNNB_F32, SHAPE(2, 3), INTS(1, -2));
    tensor_assign(x, VALUES(0, 5, 0, 5, 0, 5));
    CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, x), 1);
    CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MINIMUM, true, x), 4);
    scratch_release();
}

Test(reduce, no_terms_give_the_identity_and_a_nan_gives_nan)
{
    const double identities[] = {NAN, INFINITY, -INFINITY, 1, 0};
    const tensor *empty = filled("x", DNNB_F32, SHAPE(3, 0), 0);
    for (int kind = 0; kind < COUNT(identities); kind++) {
        const dnnb_reduce_options options = options_for((dnnb_reduce_operation)kind, 2);
        check_filled(result_of(options, empty), 0, identities[kind]);
        check_filled(result_of(options, list(DNNB_F32, VALUES(0, INFINITY, NAN, -INFINITY))), 0, NAN);
    }
    check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_NORM, INFINITY), list(DNNB_F32, VALUES(1, NAN, 2))), 0,
                 NAN);
    CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MAXIMUM, false, empty), -1);
    CHECK_EQ(index_of(DNNB_REDUCE_OPERATION_MINIMUM, true, empty), -1);
    scratch_release();
}

Test(reduce, a_norm_stays_in_range_where_its_powers_do_not)
{
    const struct {
        dnnb_dtype type;
        double unit;
    } cases[] = {{DNNB_F32, 0x1p120}, {DNNB_F32, 0x1p-120}, {DNNB_F64, 0x1p1000}, {DNNB_F64, 0x1p-1000}};
    const double orders[] = {1, 2, 3, 7.5, 200};
    for (int i = 0; i < COUNT(cases); i++)
        for (int o = 0; o < COUNT(orders); o++) {
            const double unit = cases[i].unit, p = orders[o], norm = pow(pow(3, p) + pow(4, p), 1 / p);
            const double error = 32 * roundoff(cases[i].type);
            const tensor *x = list(cases[i].type, VALUES(3 * unit, 0, -4 * unit));
            const dnnb_reduce_options options = options_for(DNNB_REDUCE_OPERATION_NORM, p);
            check_filled(result_of(options, x), error * norm * unit, norm * unit);
            check_values(slopes_of(options, x), error * p, VALUES(pow(3 / norm, p - 1), 0, -pow(4 / norm, p - 1)));
        }
    check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_NORM, 3), list(DNNB_F32, VALUES(1, -INFINITY))), 0,
                 INFINITY);
    scratch_release();
}

Test(reduce, a_norm_of_small_order_feels_every_term)
{
    const double norm = pow(exp2(80 * 0.0625) + exp2(-80 * 0.0625), 16);
    check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_NORM, 0.0625), list(DNNB_F32, VALUES(0x1p80, 0x1p-80))),
                 roundoff(DNNB_F32) * norm, norm);
    const tensor *tiny = filled("x", DNNB_F64, SHAPE(1024), 0x1p-1024);
    check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_NORM, 0x1p-7), tiny), 1024 * roundoff(DNNB_F64) * 0x1p256,
                 0x1p256);
    scratch_release();
}

Test(reduce, a_slope_needs_no_norm_in_range)
{
    const double error = 8 * roundoff(DNNB_F32), half = pow(2, 1e-6 - 1);
    check_filled(slopes_of(options_for(DNNB_REDUCE_OPERATION_NORM, 2), filled("x", DNNB_F32, SHAPE(4), 3e38)), error,
                 0.5);
    check_values(slopes_of(options_for(DNNB_REDUCE_OPERATION_NORM, 1e6), list(DNNB_F32, VALUES(3, 3, 1))), error,
                 VALUES(half, half, 0));
    scratch_release();
}

Test(reduce, a_product_of_bytes_is_exact_in_s32)
{
    const tensor *y = filled("y", DNNB_S32, SHAPE(1, 40), 0);
    CHECK_OK(forward(options_for(DNNB_REDUCE_OPERATION_PRODUCT, 2), filled("x", DNNB_S8, SHAPE(4, 40), 127), y, NULL));
    check_filled(y, 0, 127.0 * 127 * 127 * 127);
    scratch_release();
}

/* All the large factors come first, so every partial product overflows, in any lane and on any thread. */
Test(reduce, a_product_stays_in_range_where_its_parts_do_not)
{
    for (trial t = trials(24); trial_next(&t);) {
        const dnnb_dtype type = one_in(2) ? DNNB_F32 : DNNB_F64;
        const int64_t half = ONE_OF(int64_t, 3, 100, 5000), columns = ONE_OF(int64_t, 1, 5);
        const double large = type == DNNB_F32 ? 0x1p100 : 0x1p900;
        tensor *x = filled("x", type, SHAPE(2 * half + 1, columns), -3);
        for (int64_t i = 0; i < 2 * half * columns; i++)
            tensor_set(x, i, i < half * columns ? large : 1 / large);
        const dnnb_reduce_options options = options_for(DNNB_REDUCE_OPERATION_PRODUCT, 2);
        tensor *y = filled("y", type, SHAPE(columns), 0), *dx = tensor_clone(x);
        CHECK_OK(dnnb_reduce_forward(t.stream, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
        check_filled(y, 0, -3);
        const test_call call = reduce_backward_call(options, x, NULL, tensor_fill(y, 1), dx);
        check_call(&call, t.stream);
    }
}

Test(reduce, a_product_with_zeros_or_out_of_range)
{
    const dnnb_reduce_options options = options_for(DNNB_REDUCE_OPERATION_PRODUCT, 2);
    check_values(slopes_of(options, list(DNNB_F32, VALUES(2, 0, -3))), 0, VALUES(0, -6, 0));
    check_filled(slopes_of(options, list(DNNB_F32, VALUES(2, 0, 0))), 0, 0);
    check_filled(result_of(options, list(DNNB_F32, VALUES(0x1p100, 0x1p100, 0))), 0, 0);
    check_filled(result_of(options, list(DNNB_F32, VALUES(0x1p100, -0x1p100))), 0, -INFINITY);
    check_filled(result_of(options, list(DNNB_F32, VALUES(0, INFINITY))), 0, NAN);
    check_filled(slopes_of(options, list(DNNB_F32, VALUES(0x1p-100, 0x1p-100))), 0, 0x1p-100);
    scratch_release();
}

Test(reduce, ties_share_a_gradient_unless_an_index_names_one)
{
    const tensor *x = list(DNNB_F32, VALUES(3, -3, 1, 3, 3)), *dx = tensor_clone(x);
    const dnnb_reduce_options maximum = options_for(DNNB_REDUCE_OPERATION_MAXIMUM, 2);
    check_values(slopes_of(maximum, x), roundoff(DNNB_F32), VALUES(1.0 / 3, 0, 0, 1.0 / 3, 1.0 / 3));
    check_values(slopes_of(options_for(DNNB_REDUCE_OPERATION_NORM, INFINITY), x), 0,
                 VALUES(0.25, -0.25, 0, 0.25, 0.25));
    CHECK_OK(backward(maximum, x, filled("indices", DNNB_S32, SCALAR, 3), filled("dy", DNNB_F32, SCALAR, 5), dx));
    check_values(dx, 0, VALUES(0, 0, 0, 5, 0));
    scratch_release();
}

Test(reduce, a_norm_of_zeros_has_no_slope)
{
    const double orders[] = {0.5, 1, 2, 3, INFINITY};
    const tensor *x = filled("x", DNNB_F32, SHAPE(19), 0);
    for (int i = 0; i < COUNT(orders); i++) {
        check_filled(result_of(options_for(DNNB_REDUCE_OPERATION_NORM, orders[i]), x), 0, 0);
        check_filled(slopes_of(options_for(DNNB_REDUCE_OPERATION_NORM, orders[i]), x), 0, 0);
    }
    scratch_release();
}

static void check_both_passes(dnnb_stream *stream, dnnb_reduce_options options, tensor *x, tensor_shape reduced,
                              bool is_indexed)
{
    tensor *indices = is_indexed ? filled("indices", DNNB_S32, reduced, 77) : NULL;
    const test_call first = reduce_forward_call(options, x, filled("y", x->type, reduced, 77), indices);
    check_call(&first, stream);
    const test_call second = reduce_backward_call(options, x, indices, filled("dy", x->type, reduced, 2),
                                                  filled("dx", x->type, x->shape, 77));
    check_call(&second, stream);
}

/* The extremes recur in several threads' parts. The other terms are 1 or -1, which keeps a product in range. */
Test(reduce, a_long_row_is_cut_between_any_team)
{
    for (trial t = trials(20); trial_next(&t);) {
        dnnb_reduce_options options = options_for((dnnb_reduce_operation)(t.seed % 5), ONE_OF(double, 2, 3, INFINITY));
        const bool is_indexed =
            options.operation == DNNB_REDUCE_OPERATION_MINIMUM || options.operation == DNNB_REDUCE_OPERATION_MAXIMUM;
        options.last_index = is_indexed && one_in(2);
        const int64_t columns = t.seed / 5 % 2 ? 3 : 1;
        tensor *x = filled("x", DNNB_F32, SHAPE(random_int(90000, 130000) / columns, columns), 1);
        for (int i = 0; i < 60; i++)
            tensor_set(x, random_int(0, x->count - 1), i < 40 ? -1 : i % 2 ? 2 : -2);
        for (int i = 0; i < 6 && is_indexed && t.seed % 3 == 0; i++)
            tensor_set(x, random_int(0, x->count - 1), NAN);
        check_both_passes(stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 3, 7, 64)), options, x, SHAPE(columns),
                          is_indexed && t.seed % 3 != 1);
    }
}

Test(reduce, vectors_follow_the_unit_stride)
{
    dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
    const tensor *x = filled("x", DNNB_F32, SHAPE(100, 100), 2), *dx = tensor_clone(x);
    const dnnb_reduce_options options = options_for(DNNB_REDUCE_OPERATION_NORM, 2);
    for (int across = 0; across < 2; across++) {
        const tensor *y = filled("y", DNNB_F32, across ? SHAPE(1, 100) : SHAPE(100, 1), 0);
        CHECK_OK(dnnb_reduce_forward(stream, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
        CHECK(ran_kernel(stream, across ? "reduce_columns" : "reduce_rows"));
        check_filled(y, 0, 20);
        CHECK_OK(dnnb_reduce_backward(stream, &options, input_of(x), DNNB_NO_INPUT, input_of(y), output_of(dx)));
        CHECK(ran_kernel(stream, across ? "reduce_backward_columns" : "reduce_backward_rows"));
        check_filled(dx, 8 * roundoff(DNNB_F32), 2);
    }
    scratch_release();
}

typedef struct {
    dnnb_reduce_options options;
    tensor *x, *y;
} forward_pass;

static void evaluate(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(forward(p->options, p->x, p->y, NULL));
}

/* The magnitudes are distinct and near 1, so no step crosses a tie or a zero. */
Test(reduce, gradients_match_finite_differences)
{
    const double orders[] = {1, 1.5, 2, 3, INFINITY};
    for (trial t = trials(25); trial_next(&t);) {
        forward_pass p = {options_for((dnnb_reduce_operation)(t.seed % 5), orders[t.seed / 5 % COUNT(orders)]),
                          tensor_new("x", DNNB_F64, SHAPE(2, 3, 4), PERMUTED),
                          filled("y", DNNB_F64, one_in(2) ? SHAPE(3, 1) : SHAPE(2, 1, 4), 0)};
        p.options.alpha = 0.7;
        int order[24];
        random_order(COUNT(order), order);
        for (int i = 0; i < COUNT(order); i++)
            tensor_set(p.x, i, (one_in(2) ? 1 : -1) * (0.75 + 0.02 * order[i]));
        const tensor *dy = tensor_fill_uniform(tensor_clone(p.y), -1, 1), *dx = tensor_clone(p.x);
        CHECK_OK(backward(p.options, p.x, NULL, dy, dx));
        check_gradient(evaluate, &p, p.x, p.y, dy, dx);
    }
}

Test(reduce, bad_options_are_refused)
{
    const tensor *x = filled("x", DNNB_F32, SHAPE(2, 3), 1), *y = filled("y", DNNB_F32, SHAPE(3), 7);
    const double orders[] = {0, -1, NAN};
    for (int i = 0; i < COUNT(orders); i++)
        CHECK_REFUSED(forward(options_for(DNNB_REDUCE_OPERATION_NORM, orders[i]), x, y, NULL), DNNB_BAD_ARGUMENT,
                      "order");
    dnnb_reduce_options o = options_for(DNNB_REDUCE_OPERATION_MAXIMUM, 2);
    o.last_index = 2;
    CHECK_REFUSED(forward(o, x, y, NULL), DNNB_BAD_ARGUMENT, "last_index is 2");
    o.last_index = 0;
    o.operation = 5;
    CHECK_REFUSED(forward(o, x, y, NULL), DNNB_BAD_ARGUMENT, "operation is 5");
    scratch_release();
}

Test(reduce, bad_tensors_are_refused)
{
    const dnnb_reduce_options o = options_for(DNNB_REDUCE_OPERATION_MAXIMUM, 2);
    const tensor *x = filled("x", DNNB_F32, SHAPE(2, 3), 1), *dx = tensor_clone(x);
    const tensor *y = filled("y", DNNB_F32, SHAPE(3), 7), *pair = filled("pair", DNNB_F32, SHAPE(2), 7);
    tensor *indices = filled("indices", DNNB_S64, SHAPE(3), 0);
    CHECK_REFUSED(forward(o, x, pair, NULL), DNNB_BAD_SHAPE, "[2]", "[2, 3]");
    CHECK_REFUSED(forward(o, x, y, filled("indices", DNNB_S32, SHAPE(2, 1), 0)), DNNB_BAD_SHAPE, "indices", "[2, 1]");
    CHECK_REFUSED(forward(o, x, NULL, y), DNNB_BAD_TYPE, "indices is f32");
    CHECK_REFUSED(forward(o, x, indices, NULL), DNNB_BAD_TYPE, "y is s64");
    CHECK_REFUSED(forward(o, x, x, NULL), DNNB_BAD_LAYOUT, "overlaps");
    CHECK_REFUSED(forward(options_for(DNNB_REDUCE_OPERATION_MEAN, 2), x, y, indices), DNNB_BAD_ARGUMENT, "indices");
    CHECK_REFUSED(backward(o, x, NULL, y, pair), DNNB_BAD_SHAPE, "dx is [2]");
    CHECK_REFUSED(dnnb_reduce_backward(NULL, &o, dnnb_in(x->desc, NULL), DNNB_NO_INPUT, input_of(y), output_of(dx)),
                  DNNB_BAD_ARGUMENT, "x.data is NULL");
    const double nowhere[] = {2, -1, 0x1p32};
    for (int i = 0; i < COUNT(nowhere); i++) {
        tensor_set(indices, 2, nowhere[i]);
        CHECK_REFUSED(backward(o, x, indices, y, dx), DNNB_BAD_ARGUMENT, "indices");
    }
    scratch_release();
}
