#include "operations/matmul.h"
#include "suite.h"

static const dnnb_matmul_options defaults = DNNB_MATMUL_OPTIONS_INIT;

static tensor *filled(const char *name, tensor_shape shape, double value)
{
    return tensor_fill(tensor_new(name, DNNB_F32, shape, PACKED), value);
}

static tensor *counting(const char *name, tensor_shape shape, const int64_t *strides)
{
    return tensor_fill_counting(tensor_strided(name, DNNB_F32, shape, strides), 1);
}

static const tensor *multiply(dnnb_stream *stream, const dnnb_matmul_options *options, const tensor *a, const tensor *b,
                              const tensor *c)
{
    CHECK_OK(dnnb_matmul_forward(stream, options, input_of(a), input_of(b), output_of(c)));
    return c;
}

Test(matmul, forward_small)
{
    check_operation("dnnb_matmul_forward", SMALL_CALL, 1500);
}

Test(matmul, forward_large)
{
    check_operation("dnnb_matmul_forward", LARGE_CALL, 60);
}

Test(matmul, backward_small)
{
    check_operation("dnnb_matmul_backward", SMALL_CALL, 1000);
}

Test(matmul, backward_large)
{
    check_operation("dnnb_matmul_backward", LARGE_CALL, 40);
}

Test(matmul, the_output_shape_is_reported)
{
    for (trial t = trials(500); trial_next(&t);) {
        const matmul_case m = random_matmul(SMALL_CALL);
        tensor_shape c = SCALAR;
        CHECK_OK(dnnb_matmul_output_shape(&m.options, desc_new(DNNB_F32, m.a, NULL), desc_new(DNNB_U8, m.b, NULL),
                                          &c.rank, c.dims));
        CHECK(c.rank == m.c.rank && memcmp(c.dims, m.c.dims, (size_t)c.rank * sizeof(int64_t)) == 0);
    }
}

Test(matmul, beta_zero_overwrites_nans_and_spares_gaps)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *p = counting("p", SHAPE(2, 2), NULL);
        check_values(multiply(t.stream, NULL, p, p, filled("c", SHAPE(2, 2), NAN)), 0, VALUES(7, 10, 15, 22));
        check_values(multiply(t.stream, NULL, p, p, counting("c", SHAPE(2, 2), INTS(4, 2))), 0, VALUES(7, 10, 15, 22));
    }
}

Test(matmul, alpha_zero_never_reads_the_inputs)
{
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_matmul_options options = defaults;
        options.alpha = 0;
        options.beta = 2;
        const tensor *nans = filled("nans", SHAPE(9, 9), NAN), *da = filled("da", SHAPE(9, 9), NAN);
        check_filled(multiply(t.stream, &options, nans, nans, filled("c", SHAPE(9, 9), 3)), 0, 6);
        const dnnb_input in = input_of(nans);
        CHECK_OK(dnnb_matmul_backward(t.stream, &options, in, in, in, output_of(da), DNNB_NO_OUTPUT));
        check_filled(da, 0, 0);
    }
}

Test(matmul, an_empty_sum_is_zero)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *a = filled("a", SHAPE(2, 0), 0), *b = filled("b", SHAPE(0, 2), 0);
        check_filled(multiply(t.stream, NULL, a, b, filled("c", SHAPE(2, 2), 7)), 0, 0);
        dnnb_matmul_options options = defaults;
        options.beta = 0.5;
        check_filled(multiply(t.stream, &options, a, b, filled("c", SHAPE(2, 2), 7)), 0, 3.5);
    }
}

Test(matmul, an_empty_batch_gives_a_zero_weight_gradient)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *a = filled("a", SHAPE(0, 4), 0), *b = filled("b", SHAPE(4, 3), 1);
        const tensor *c = multiply(t.stream, NULL, a, b, filled("c", SHAPE(0, 3), 0));
        const tensor *db = filled("db", SHAPE(4, 3), NAN);
        CHECK_OK(
            dnnb_matmul_backward(t.stream, NULL, input_of(a), input_of(b), input_of(c), output_of(a), output_of(db)));
        check_filled(db, 0, 0);
    }
}

Test(matmul, an_expanded_batch)
{
    for (trial t = each_route(); trial_next(&t);) {
        tensor *a = tensor_strided("a", DNNB_F32, SHAPE(2, 2, 2), INTS(0, 2, 1));
        tensor_assign(a, VALUES(1, 2, 3, 4, 1, 2, 3, 4));
        check_values(multiply(t.stream, NULL, a, counting("b", a->shape, NULL), filled("c", a->shape, NAN)), 0,
                     VALUES(7, 10, 15, 22, 19, 22, 43, 50));
    }
}

Test(matmul, a_unit_batch_dimension_with_an_inner_stride)
{
    for (trial t = each_route(); trial_next(&t);) {
        const test_call call = matmul_forward_call(defaults, counting("a", SHAPE(1, 2, 3, 8), NULL),
                                                   counting("b", SHAPE(1, 2, 8, 8), INTS(16, 8, 16, 1)),
                                                   filled("c", SHAPE(1, 2, 3, 8), NAN));
        check_call(&call, t.stream);
    }
}

Test(matmul, a_broadcast_gradient_is_summed)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *da = filled("da", SHAPE(1, 2), NAN);
        CHECK_OK(dnnb_matmul_backward(t.stream, NULL, dnnb_in(da->desc, NULL),
                                      input_of(counting("b", SHAPE(2, 2, 1), NULL)),
                                      input_of(filled("dc", SHAPE(2, 1, 1), 1)), output_of(da), DNNB_NO_OUTPUT));
        check_values(da, 0, VALUES(4, 6));
    }
}

/* Whole numbers make it exact. */
Test(matmul, a_dot_products_gradients_are_its_factors_scaled)
{
    for (trial t = trials(6); trial_next(&t);) {
        const tensor_shape shape = SHAPE(random_int(1, 200000));
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16, DNNB_F64);
        const tensor *a = tensor_fill_whole(tensor_new("a", type, shape, PACKED), -9, 9);
        const tensor *b = tensor_fill_whole(tensor_new("b", type, shape, PACKED), -9, 9);
        const tensor *dc = tensor_fill(tensor_new("dc", DNNB_F32, (tensor_shape){0}, PACKED), 3);
        const tensor *da = tensor_fill(tensor_clone(a), NAN), *db = tensor_fill(tensor_clone(b), 5);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.alpha = 2;
        options.beta_db = -1;
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        CHECK_OK(dnnb_matmul_backward(stream, &options, input_of(a), input_of(b), input_of(dc), output_of(da),
                                      output_of(db)));
        CHECK(ran_kernel(stream, "binary"));
        for (int64_t at = 0; at < a->count; at++)
            CHECK(tensor_get(da, at) == 6 * tensor_get(b, at) && tensor_get(db, at) == 6 * tensor_get(a, at) - 5);
    }
}

Test(matmul, flattening_keeps_the_shapes_of_the_gradients)
{
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_matmul_options options = defaults;
        options.flatten = 1;
        options.axis_a = 2;
        tensor *a = counting("a", SHAPE(2, 3, 4), NULL), *b = counting("b", SHAPE(4, 5), NULL);
        tensor *c = filled("c", SHAPE(6, 5), NAN);
        CHECK(tensor_get(multiply(t.stream, &options, a, b, c), 0) == 110 && tensor_get(c, 29) == 1150);
        const test_call backward =
            matmul_backward_call(options, a, b, c, filled("da", a->shape, NAN), filled("db", b->shape, NAN));
        check_call(&backward, t.stream);
    }
}

Test(matmul, shorter_options_are_extended_with_zeros)
{
    dnnb_matmul_options options = defaults;
    options.size = offsetof(dnnb_matmul_options, beta);
    options.alpha = 2;
    options.beta = 5;
    options.transpose_a = 1;
    const tensor *p = counting("p", SHAPE(2, 2), NULL);
    check_values(multiply(NULL, &options, p, p, filled("c", p->shape, 1)), 0, VALUES(14, 20, 30, 44));
    check_values(multiply(NULL, scratch_copy(&options, options.size), p, p, filled("c", p->shape, 1)), 0,
                 VALUES(14, 20, 30, 44));
}

Test(matmul, nan_and_infinity_reach_their_row_even_through_zeros)
{
    for (trial t = trials(60); trial_next(&t);) {
        const int64_t m = random_int(1, 40), n = random_int(1, 40), k = random_int(1, 40);
        tensor *a = random_input("a", random_float_type(), SHAPE(m, k)),
               *b = random_input("b", random_type(), SHAPE(k, n));
        tensor_set(a, random_int(0, m * k - 1), one_in(2) ? NAN : INFINITY);
        const test_call call = matmul_forward_call(defaults, a, b, random_output("c", random_type(), SHAPE(m, n), 0));
        check_call(&call, t.stream);
    }
}

typedef struct {
    dnnb_stream *stream;
    dnnb_matmul_options options;
    tensor *a, *b, *c;
} product;

static void forward(const void *context)
{
    const product *p = context;
    multiply(p->stream, &p->options, p->a, p->b, p->c);
}

Test(matmul, gradients_match_finite_differences)
{
    enum { MAX_ELEMENTS = 120 };
    for (trial t = trials(60); trial_next(&t);) {
        matmul_case m;
        do
            m = random_matmul(SMALL_CALL);
        while (shape_count(m.a) + shape_count(m.b) + shape_count(m.c) > MAX_ELEMENTS);
        m.options.beta = m.options.beta_da = m.options.beta_db = 0;
        const product p = {t.stream, m.options, random_output("a", DNNB_F64, m.a, 1),
                           random_output("b", DNNB_F64, m.b, 1), random_output("c", DNNB_F64, m.c, 0)};
        const tensor *dc = random_input("dc", DNNB_F64, m.c);
        const tensor *da = random_output("da", DNNB_F64, m.a, 0), *db = random_output("db", DNNB_F64, m.b, 0);
        CHECK_OK(dnnb_matmul_backward(t.stream, &m.options, input_of(p.a), input_of(p.b), input_of(dc), output_of(da),
                                      output_of(db)));
        check_gradient(forward, &p, p.a, p.c, dc, da);
        check_gradient(forward, &p, p.b, p.c, dc, db);
    }
}
