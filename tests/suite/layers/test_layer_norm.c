#include "operations/layer_norm.h"
#include "suite.h"

static const dnnb_layer_norm_options defaults = DNNB_LAYER_NORM_OPTIONS_INIT;

Test(layer_norm, forward_matches_the_reference)
{
    check_operation("dnnb_layer_norm_forward", SMALL_CALL, 400);
    check_operation("dnnb_layer_norm_forward", LARGE_CALL, 16);
}

Test(layer_norm, backward_matches_the_reference)
{
    check_operation("dnnb_layer_norm_backward", SMALL_CALL, 400);
    check_operation("dnnb_layer_norm_backward", LARGE_CALL, 16);
}

/* The mean of 1e7 and 1e7 + 1 is no f32, and rounding it gives 0 and 1.41, as oneDNN does. The squares of 1e30 overflow
   f32, and those of 1e-30 vanish. */
Test(layer_norm, two_alternating_values_become_minus_one_and_one_at_any_magnitude)
{
    static const struct {
        double low, high, epsilon;
    } cases[] = {{1e7, 1e7 + 1, 1e-12}, {-1e30, 1e30, 1e-5}, {-1e-30, 1e-30, 0}};
    for (trial t = each_route(); trial_next(&t);)
        for (int c = 0; c < COUNT(cases); c++) {
            dnnb_layer_norm_options options = defaults;
            options.epsilon = cases[c].epsilon;
            tensor *x = tensor_new("x", DNNB_F32, SHAPE(9, 768), t.threads == 1 ? PACKED : PERMUTED);
            estimate *expected = SCRATCH(estimate, x->count);
            for (int64_t i = 0; i < x->count; i++) {
                tensor_set(x, i, i % 2 ? cases[c].high : cases[c].low);
                expected[i] = (estimate){i % 2 ? 1 : -1, sum_roundoff(DNNB_F32, 768)};
            }
            CHECK_OK(
                dnnb_layer_norm_forward(t.stream, &options, input_of(x), DNNB_NO_INPUT, DNNB_NO_INPUT, output_of(x)));
            check_tensor(x, expected);
        }
}

Test(layer_norm, a_constant_row_gives_the_bias_and_special_values_stay_in_their_rows)
{
    tensor *x = tensor_of("x", DNNB_F32, SHAPE(3, 3), VALUES(1, NAN, 2, 1e8 / 3, 1e8 / 3, 1e8 / 3, 1, 2, -INFINITY));
    const tensor *bias = tensor_of("bias", DNNB_F32, SHAPE(3), VALUES(4, 5, 6));
    CHECK_OK(dnnb_layer_norm_forward(NULL, NULL, input_of(x), DNNB_NO_INPUT, input_of(bias), output_of(x)));
    check_values(x, 0, VALUES(NAN, NAN, NAN, 4, 5, 6, NAN, NAN, NAN));
    scratch_release();
}

Test(layer_norm, a_constant_row_whose_squares_underflow_gives_zeros)
{
    tensor *x = tensor_fill(tensor_new("x", DNNB_F64, SHAPE(77), PACKED), 1e-170);
    CHECK_OK(dnnb_layer_norm_forward(NULL, NULL, input_of(x), DNNB_NO_INPUT, DNNB_NO_INPUT, output_of(x)));
    for (int64_t i = 0; i < x->count; i++)
        CHECK(tensor_values(x)[i] == 0);
    scratch_release();
}

/* The row climbs, so the pieces that are merged have different means. */
Test(layer_norm, accuracy_holds_on_a_long_row_with_a_large_mean)
{
    enum { TERMS = 1000003 };
    tensor *x = tensor_fill_counting(tensor_new("x", DNNB_F32, SHAPE(TERMS), PACKED), 1e9);
    tensor *y = tensor_clone(x), *dy = tensor_fill_uniform(tensor_clone(x), 0, 1);
    const test_call forward = layer_norm_forward_call(defaults, x, NULL, NULL, y);
    check_call(&forward, stream_new(DNNB_ROUTE_AUTO, 1));
    const test_call backward = layer_norm_backward_call(defaults, x, y, dy, dy, tensor_clone(y), NULL);
    check_call(&backward, stream_new(DNNB_ROUTE_AUTO, 3));
    scratch_release();
}

Test(layer_norm, the_workspace_does_not_grow_with_the_rows)
{
    int64_t bytes[2];
    for (int i = 0; i < 2; i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 2);
        const tensor *x = tensor_strided("x", DNNB_F32, SHAPE(i ? 10240 : 1024, 128), INTS(0, 1));
        const tensor *dweight = tensor_new("dweight", DNNB_F32, SHAPE(128), PACKED);
        CHECK_OK(dnnb_layer_norm_backward(stream, NULL, input_of(x), DNNB_NO_INPUT, input_of(x), DNNB_NO_OUTPUT,
                                          output_of(dweight), DNNB_NO_OUTPUT));
        bytes[i] = (int64_t)stats_of(stream).workspace_bytes;
    }
    CHECK_EQ(bytes[1], bytes[0]);
    scratch_release();
}

static tensor *noise(const char *name, tensor_shape shape, int layouts)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, layouts), -1, 1);
}

/* These have one group or several, with rows that are measured whole or in parts. */
Test(layer_norm, threads_that_share_totals_match_the_reference_and_repeat)
{
    static const struct {
        int threads;
        int64_t rows, terms;
    } cases[] = {{3, 17, 20001}, {3, 20, 9000},    {4, 31, 1500},    {7, 18, 30011},  {16, 100, 3001},
                 {64, 64, 6007}, {127, 600, 1200}, {128, 600, 1200}, {128, 17, 50001}};
    for (trial t = trials(2 * COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed / 2 % COUNT(cases));
        const bool in_place = t.seed % 2;
        const tensor_shape shape = SHAPE(cases[i].rows, cases[i].terms), row = SHAPE(cases[i].terms);
        tensor *x = noise("x", shape, in_place ? PERMUTED : PACKED), *dy = noise("dy", shape, PACKED);
        tensor *weight = noise("weight", row, PACKED), *dx = in_place ? dy : tensor_clone(dy);
        dnnb_layer_norm_options options = defaults;
        options.rms = one_in(3);
        const test_call call =
            layer_norm_backward_call(options, x, weight, dy, dx, tensor_clone(weight), tensor_clone(weight));
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, cases[i].threads);
        check_call(&call, stream);
        CHECK_HAS(dnnb_stream_last_kernel(stream), "layer_norm_backward_split");

        const tensor *first[3];
        for (int output = 0; output < 3; output++)
            first[output] = tensor_clone(call.outputs[output]);
        CHECK_OK(call_run(&call, stream));
        for (int output = 0; output < 3; output++)
            check_same_bits(call.outputs[output], first[output]);
    }
}

/* Up to 16 rows make one band, which writes the parameters' gradients itself, whatever the team. */
Test(layer_norm, few_rows_write_the_parameter_gradients_directly)
{
    static const struct {
        int threads;
        int64_t rows, terms;
    } cases[] = {{1, 1, 1025}, {1, 16, 7}, {2, 16, 2049}, {3, 3, 20001}, {7, 9, 30011}, {128, 5, 70001}};
    for (trial t = trials(4 * COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed / 4 % COUNT(cases)), layout = t.seed % 2 ? TRANSPOSED : PACKED;
        const tensor_shape shape = SHAPE(cases[i].rows, cases[i].terms), row = SHAPE(cases[i].terms);
        dnnb_layer_norm_options options = defaults;
        options.beta_dweight = ONE_OF(double, 0, 1, -0.5);
        options.beta_dbias = ONE_OF(double, 0, 1, -0.5);
        tensor *x = noise("x", shape, layout), *dy = noise("dy", shape, layout), *weight = noise("weight", row, PACKED);
        tensor *dx = t.seed / 2 % 2 ? dy : one_in(3) ? NULL : tensor_clone(dy);
        tensor *dweight = random_output("dweight", DNNB_F32, row, options.beta_dweight);
        tensor *dbias = random_output("dbias", DNNB_F32, row, options.beta_dbias);
        const test_call call = layer_norm_backward_call(options, x, weight, dy, dx, dweight, dbias);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, cases[i].threads);
        check_call(&call, stream);
        CHECK(ran_kernel(stream, "layer_norm_backward_rows") || ran_kernel(stream, "layer_norm_backward_columns"));
    }
}

typedef struct {
    dnnb_layer_norm_options options;
    tensor *x, *weight, *bias, *y;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(dnnb_layer_norm_forward(NULL, &p->options, input_of(p->x), input_of(p->weight), input_of(p->bias),
                                     output_of(p->y)));
}

static tensor *smooth(const char *name, tensor_shape shape)
{
    return tensor_fill_uniform(tensor_new(name, DNNB_F64, shape, PERMUTED), -2, 2);
}

Test(layer_norm, gradients_match_finite_differences)
{
    for (trial t = trials(8); trial_next(&t);) {
        tensor *x = smooth("x", SHAPE(3, 2, 5)), *weight = smooth("weight", SHAPE(2, 5)),
               *bias = smooth("bias", SHAPE(2, 5));
        const tensor *dy = smooth("dy", x->shape), *dx = tensor_clone(x), *dweight = tensor_clone(bias),
                     *dbias = tensor_clone(bias);
        forward_pass p = {defaults, x, weight, bias, tensor_clone(x)};
        p.options.axis = 1;
        p.options.rms = (int32_t)(t.seed % 2);
        CHECK_OK(dnnb_layer_norm_backward(t.stream, &p.options, input_of(x), input_of(weight), input_of(dy),
                                          output_of(dx), output_of(dweight), output_of(dbias)));
        check_gradient(run_forward, &p, x, p.y, dy, dx);
        check_gradient(run_forward, &p, weight, p.y, dy, dweight);
        check_gradient(run_forward, &p, bias, p.y, dy, dbias);
    }
}

Test(layer_norm, bad_input_is_refused)
{
    const tensor *pair = smooth("pair", SHAPE(2)), *row = smooth("row", SHAPE(3));
    const dnnb_input x = input_of(smooth("x", SHAPE(2, 3))), none = DNNB_NO_INPUT;
    const dnnb_output y = output_of(smooth("y", SHAPE(2, 3))), skip = DNNB_NO_OUTPUT;
    CHECK_REFUSED(dnnb_layer_norm_forward(NULL, NULL, x, input_of(pair), none, y), DNNB_BAD_SHAPE, "weight is [2]",
                  "[3]");
    CHECK_REFUSED(dnnb_layer_norm_forward(NULL, NULL, x, none, input_of(pair), y), DNNB_BAD_SHAPE, "bias is [2]");
    CHECK_REFUSED(dnnb_layer_norm_forward(NULL, NULL, x, none, none, output_of(row)), DNNB_BAD_SHAPE, "y is [3]");
    CHECK_REFUSED(dnnb_layer_norm_backward(NULL, NULL, x, none, x, y, output_of(pair), skip), DNNB_BAD_SHAPE,
                  "dweight is [2]");
    CHECK_REFUSED(dnnb_layer_norm_backward(NULL, NULL, x, none, x, y, output_of(row), output_of(row)), DNNB_BAD_LAYOUT,
                  "overlaps dbias");

    dnnb_layer_norm_options o = defaults;
    o.axis = -3;
    CHECK_REFUSED(dnnb_layer_norm_forward(NULL, &o, x, none, none, y), DNNB_BAD_ARGUMENT, "options.axis is -3");
    o.rms = 2;
    CHECK_REFUSED(dnnb_layer_norm_forward(NULL, &o, x, none, none, y), DNNB_BAD_ARGUMENT, "options.rms is 2");
    const double epsilons[] = {-1e-5, INFINITY, NAN};
    for (int i = 0; i < COUNT(epsilons); i++) {
        o.epsilon = epsilons[i];
        CHECK_REFUSED(dnnb_layer_norm_backward(NULL, &o, x, none, x, y, skip, skip), DNNB_BAD_ARGUMENT,
                      "options.epsilon");
    }
    scratch_release();
}
