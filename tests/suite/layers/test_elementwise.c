/* Arithmetic, gated activations and rotary embedding. */
#include "suite.h"

Test(binary, calls_match_the_reference)
{
    check_operation("dnnb_binary_forward", SMALL_CALL, 300);
    check_operation("dnnb_binary_forward", LARGE_CALL, 16);
    check_operation("dnnb_binary_backward", SMALL_CALL, 300);
    check_operation("dnnb_binary_backward", LARGE_CALL, 16);
}

/* b has one value for each row, which is not spread over the row, and the rows come in runs. Whole numbers make the
   products and their sums exact. */
Test(binary, a_factor_for_each_row_on_any_team)
{
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_F64};
    dnnb_binary_options options = DNNB_BINARY_OPTIONS_INIT;
    options.operation = DNNB_BINARY_MULTIPLY;
    for (trial t = trials(4 * COUNT(types)); trial_next(&t);) {
        const dnnb_dtype type = types[t.seed % COUNT(types)];
        const int64_t rows = random_int(2, 40), terms = t.seed / 4 % 2 ? random_int(31, 70) : random_int(128, 2000);
        const tensor_shape shape = SHAPE(100000 / rows / terms + 1, rows, terms);
        const tensor *a = tensor_fill_whole(tensor_new("a", type, shape, PACKED), -9, 9), *c = tensor_clone(a);
        const tensor *b = tensor_fill_whole(tensor_new("b", type, SHAPE(rows, 1), PACKED), -9, 9);
        const tensor *db = tensor_new("db", DNNB_F32, b->shape, PACKED);
        estimate *products = SCRATCH(estimate, a->count), *sums = SCRATCH(estimate, rows);
        for (int64_t at = 0; at < a->count; at++) {
            products[at].value = tensor_get(a, at) * tensor_get(b, at / terms % rows);
            sums[at / terms % rows].value += tensor_get(a, at) * products[at].value;
        }
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const bool swaps = t.seed / 8 % 2;
        CHECK_OK(dnnb_binary_forward(stream, &options, input_of(swaps ? b : a), input_of(swaps ? a : b), output_of(c)));
        check_tensor(c, products);
        CHECK_OK(dnnb_binary_backward(stream, &options, input_of(a), input_of(b), input_of(c), DNNB_NO_OUTPUT,
                                      output_of(db)));
        check_tensor(db, sums);
    }
}

/* Rows shorter than a vector are staged if they have gaps, and then taken as one row. */
Test(binary, short_rows_are_joined_on_any_team)
{
    for (trial t = trials(8); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const int64_t terms = random_int(2, 15);
        const tensor_shape shape = SHAPE(60000 / terms, terms);
        const tensor *a = tensor_fill_whole(tensor_strided("a", type, shape, INTS(terms + 3, 1)), -99, 99);
        const tensor *b = tensor_fill_whole(tensor_new("b", type, SHAPE(shape.dims[0], 1), PACKED), -99, 99);
        const tensor *c = t.seed / 2 % 2 ? a : tensor_new("c", type, shape, PACKED);
        estimate *sums = SCRATCH(estimate, a->count);
        for (int64_t at = 0; at < a->count; at++)
            sums[at].value = tensor_get(a, at) + tensor_get(b, at / terms);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        CHECK_OK(dnnb_binary_forward(stream, NULL, input_of(a), input_of(b), output_of(c)));
        check_tensor(c, sums);
        check_gaps(c);
    }
}

/* Every number, NaN included, plus one near it. Many of those sums are ties. */
Test(binary, sums_of_bf16_are_rounded_to_nearest_even)
{
    enum { NUMBERS = 1 << 16 };
    const tensor *a = tensor_new("a", DNNB_BF16, SHAPE(NUMBERS), PACKED), *b = tensor_clone(a), *c = tensor_clone(a);
    const tensor *wide = tensor_new("wide", DNNB_F32, a->shape, PACKED), *expected = tensor_clone(a);
    for (int apart = 1; apart < 700; apart += 131) {
        for (int i = 0; i < NUMBERS; i++) {
            const uint16_t first = (uint16_t)i, second = (uint16_t)(i + apart);
            memcpy((char *)a->data + i * sizeof first, &first, sizeof first);
            memcpy((char *)b->data + i * sizeof second, &second, sizeof second);
        }
        CHECK_OK(dnnb_binary_forward(NULL, NULL, input_of(a), input_of(b), output_of(c)));
        CHECK_OK(dnnb_binary_forward(NULL, NULL, input_of(a), input_of(b), output_of(wide)));
        CHECK_OK(dnnb_copy(NULL, NULL, input_of(wide), output_of(expected)));
        for (int i = 0; i < NUMBERS; i++)
            CHECK(tensor_get(c, i) == tensor_get(expected, i) ||
                  (isnan(tensor_get(c, i)) && isnan(tensor_get(wide, i))));
    }
}

Test(gated_activation, calls_match_the_reference)
{
    check_operation("dnnb_gated_activation_forward", SMALL_CALL, 300);
    check_operation("dnnb_gated_activation_forward", LARGE_CALL, 16);
    check_operation("dnnb_gated_activation_backward", SMALL_CALL, 300);
    check_operation("dnnb_gated_activation_backward", LARGE_CALL, 16);
}

/* Tensors of one type that are dense in one order are used as they lie, which takes no workspace. Only the
   portable kernels stage halves. */
Test(gated_activation, flat_tensors_need_no_workspace_on_any_team)
{
    const int teams[] = {1, 3, 64};
    const dnnb_dtype types[] = {DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_F64};
    dnnb_gated_activation_options options = DNNB_GATED_ACTIVATION_OPTIONS_INIT;
    options.activation = DNNB_ACTIVATION_RELU;
    for (int i = 0; i < COUNT(teams) * COUNT(types); i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, teams[i % COUNT(teams)]);
        const tensor_shape shape = SHAPE(random_int(200, 300), 1, random_int(200, 300));
        tensor *gate =
            tensor_fill_whole(tensor_new("gate", types[i % COUNT(types)], shape, i % 2 ? PACKED : TRANSPOSED), -9, 9);
        const tensor *x = tensor_fill_whole(tensor_clone(gate), -9, 9),
                     *dy = tensor_fill_whole(tensor_clone(gate), -9, 9);
        estimate *dgate = SCRATCH(estimate, x->count), *dx = SCRATCH(estimate, x->count);
        for (int64_t at = 0; at < x->count; at++) {
            dgate[at].value = tensor_get(gate, at) > 0 ? tensor_get(x, at) * tensor_get(dy, at) : 0;
            dx[at].value = fmax(tensor_get(gate, at), 0) * tensor_get(dy, at);
        }
        CHECK_OK(dnnb_gated_activation_backward(stream, &options, input_of(gate), input_of(x), input_of(dy),
                                                output_of(dy), output_of(gate)));
        check_tensor(dy, dgate);
        check_tensor(gate, dx);
        const bool is_half = gate->type == DNNB_BF16 || gate->type == DNNB_F16;
        const bool is_staged = is_half && strstr(dnnb_stream_last_kernel(stream), ":portable");
        CHECK_EQ(stats_of(stream).workspace_bytes > 0, is_staged);
        scratch_release();
    }
}

Test(rotary, calls_match_the_reference)
{
    check_operation("dnnb_rotary_forward", SMALL_CALL, 200);
    check_operation("dnnb_rotary_forward", LARGE_CALL, 12);
    check_operation("dnnb_rotary_backward", SMALL_CALL, 200);
    check_operation("dnnb_rotary_backward", LARGE_CALL, 12);
    check_operation("dnnb_rotary_tables", SMALL_CALL, 200);
    check_operation("dnnb_rotary_tables", LARGE_CALL, 12);
}

Test(binary, division_has_the_special_values_of_ieee)
{
    dnnb_binary_options options = DNNB_BINARY_OPTIONS_INIT;
    options.operation = DNNB_BINARY_DIVIDE;
    const tensor *a = tensor_of("a", DNNB_F32, SHAPE(3), VALUES(-1, 0, 0x1p100));
    const tensor *b = tensor_of("b", DNNB_F32, SHAPE(3), VALUES(0, 0, 0x1p100)), *c = tensor_clone(a);
    CHECK_OK(dnnb_binary_forward(NULL, &options, input_of(a), input_of(b), output_of(c)));
    check_values(c, 0, VALUES(-INFINITY, NAN, 1));
    CHECK_OK(dnnb_binary_backward(NULL, &options, input_of(a), input_of(b), input_of(c), DNNB_NO_OUTPUT, output_of(c)));
    check_values(c, 0, VALUES(-INFINITY, NAN, -0x1p-100));
}

Test(binary, ties_share_the_gradient_of_an_extremum_and_a_nan_gives_it_to_both)
{
    for (trial t = trials(2 * FLOAT_TYPE_COUNT); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed / 2 % FLOAT_TYPE_COUNT];
        const bool is_maximum = t.seed % 2;
        dnnb_binary_options options = DNNB_BINARY_OPTIONS_INIT;
        options.operation = is_maximum ? DNNB_BINARY_MAXIMUM : DNNB_BINARY_MINIMUM;
        const tensor *a = tensor_of("a", type, SHAPE(6), VALUES(1, 3, NAN, 1, INFINITY, -0.0));
        const tensor *b = tensor_of("b", type, SHAPE(6), VALUES(2, 3, 1, NAN, INFINITY, 0));
        const tensor *c = tensor_clone(a), *da = tensor_clone(a), *db = tensor_clone(a),
                     *dc = tensor_fill(tensor_clone(a), 4);
        CHECK_OK(dnnb_binary_forward(t.stream, &options, input_of(a), input_of(b), output_of(c)));
        check_values(c, 0, VALUES(is_maximum ? 2 : 1, 3, NAN, NAN, INFINITY, 0));
        CHECK_OK(dnnb_binary_backward(t.stream, &options, input_of(a), input_of(b), input_of(dc), output_of(da),
                                      output_of(db)));
        check_values(da, 0, VALUES(is_maximum ? 0 : 4, 2, 4, 4, 2, 2));
        check_values(db, 0, VALUES(is_maximum ? 4 : 0, 2, 4, 4, 2, 2));
    }
}

typedef struct {
    dnnb_binary_options options;
    tensor *a, *b, *c;
} binary_pass;

static void run_binary(const void *context)
{
    const binary_pass *pass = context;
    CHECK_OK(dnnb_binary_forward(NULL, &pass->options, input_of(pass->a), input_of(pass->b), output_of(pass->c)));
}

/* Among whole numbers there are ties, where a central difference is the even share too. */
Test(binary, gradients_of_the_extrema_match_finite_differences)
{
    for (trial t = trials(4); trial_next(&t);) {
        binary_pass pass = {.options = DNNB_BINARY_OPTIONS_INIT};
        pass.options.operation = t.seed % 2 ? DNNB_BINARY_MAXIMUM : DNNB_BINARY_MINIMUM;
        pass.a = tensor_fill_whole(tensor_new("a", DNNB_F64, SHAPE(4, 1), PACKED), -2, 2);
        pass.b = tensor_fill_whole(tensor_new("b", DNNB_F64, SHAPE(5), PACKED), -2, 2);
        pass.c = tensor_new("c", DNNB_F64, SHAPE(4, 5), PERMUTED);
        const tensor *dc = tensor_fill_uniform(tensor_clone(pass.c), -1, 1), *da = tensor_clone(pass.a),
                     *db = tensor_clone(pass.b);
        CHECK_OK(dnnb_binary_backward(t.stream, &pass.options, input_of(pass.a), input_of(pass.b), input_of(dc),
                                      output_of(da), output_of(db)));
        check_gradient(run_binary, &pass, pass.a, pass.c, dc, da);
        check_gradient(run_binary, &pass, pass.b, pass.c, dc, db);
    }
}

Test(binary, either_gradient_of_an_extremum_needs_both_inputs)
{
    const tensor *a = tensor_new("a", DNNB_F32, SHAPE(3), PACKED);
    const dnnb_input given = input_of(a), unread = dnnb_in(a->desc, NULL);
    const dnnb_output gradient = output_of(tensor_clone(a));
    dnnb_binary_options options = DNNB_BINARY_OPTIONS_INIT;
    options.operation = DNNB_BINARY_MINIMUM;
    CHECK_REFUSED(dnnb_binary_backward(NULL, &options, unread, given, given, gradient, DNNB_NO_OUTPUT),
                  DNNB_BAD_ARGUMENT, "a.data is NULL");
    CHECK_REFUSED(dnnb_binary_backward(NULL, &options, given, unread, given, DNNB_NO_OUTPUT, gradient),
                  DNNB_BAD_ARGUMENT, "b.data is NULL");
    options.operation = DNNB_BINARY_MAXIMUM + 1;
    CHECK_REFUSED(dnnb_binary_forward(NULL, &options, given, given, gradient), DNNB_BAD_ARGUMENT, "operation is 6");
    scratch_release();
}

Test(binary, shapes_broadcast_both_ways_or_are_refused)
{
    const tensor *column = tensor_new("column", DNNB_F32, SHAPE(2, 1), PACKED);
    const tensor *row = tensor_new("row", DNNB_F32, SHAPE(3), PACKED),
                 *pair = tensor_new("pair", DNNB_F32, SHAPE(2), PACKED);
    int rank = 0;
    int64_t dims[2];
    CHECK_OK(dnnb_binary_output_shape(NULL, column->desc, row->desc, &rank, dims));
    CHECK(rank == 2 && dims[0] == 2 && dims[1] == 3);
    CHECK_REFUSED(dnnb_binary_output_shape(NULL, pair->desc, row->desc, &rank, dims), DNNB_BAD_SHAPE,
                  "a is [2] and b is [3]");
    CHECK_REFUSED(dnnb_binary_forward(NULL, NULL, input_of(column), input_of(row), output_of(pair)), DNNB_BAD_SHAPE,
                  "c is [2], but must be [2, 3]");
}

Test(rotary, a_quarter_turn_in_both_pairings)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(5), VALUES(1, 2, 3, 4, 5)), *y = tensor_clone(x);
    const dnnb_input cosines = input_of(tensor_of("cos", DNNB_F32, SHAPE(2), VALUES(0, 1)));
    const dnnb_input sines = input_of(tensor_of("sin", DNNB_F32, SHAPE(2), VALUES(1, 0)));
    dnnb_rotary_options options = DNNB_ROTARY_OPTIONS_INIT;
    CHECK_OK(dnnb_rotary_forward(NULL, &options, input_of(x), cosines, sines, output_of(y)));
    check_values(y, 0, VALUES(-3, 2, 1, 4, 5));
    options.pairing = DNNB_ROTARY_INTERLEAVED;
    CHECK_OK(dnnb_rotary_forward(NULL, &options, input_of(x), cosines, sines, output_of(y)));
    check_values(y, 0, VALUES(-2, 1, 3, 4, 5));
    CHECK_REFUSED(dnnb_rotary_forward(NULL, NULL, input_of(x), input_of(x), input_of(x), output_of(y)), DNNB_BAD_SHAPE,
                  "x is [5] and cos is [5]");
}
