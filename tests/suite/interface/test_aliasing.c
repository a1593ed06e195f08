#include "suite.h"

static tensor *counting(const char *name, tensor_shape shape)
{
    return tensor_fill_counting(tensor_new(name, DNNB_F32, shape, PACKED), 1);
}

/* Part of a packed f32 buffer, from this element on. */
static dnnb_output part(const tensor *buffer, int64_t first, tensor_shape shape, const int64_t *strides)
{
    return dnnb_out(desc_new(DNNB_F32, shape, strides), (float *)buffer->data + first);
}

static dnnb_input as_input(dnnb_output output)
{
    return dnnb_in(output.desc, output.data);
}

Test(aliasing, an_output_may_not_repeat_an_element)
{
    const dnnb_input p = input_of(counting("p", SHAPE(2, 2)));
    const dnnb_output y = output_of(tensor_strided("y", DNNB_F32, SHAPE(2, 2), INTS(0, 1)));
    CHECK_REFUSED(dnnb_matmul_forward(NULL, NULL, p, p, y), DNNB_BAD_LAYOUT, "dnnb_matmul_forward: c", "[0, 1]");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, p, p, p, DNNB_NO_OUTPUT, y), DNNB_BAD_LAYOUT, "db");
    CHECK_REFUSED(dnnb_softmax_forward(NULL, NULL, p, y), DNNB_BAD_LAYOUT, "[0, 1]");
    CHECK_REFUSED(dnnb_softmax_backward(NULL, NULL, p, p, y), DNNB_BAD_LAYOUT, "dx");
    CHECK_REFUSED(dnnb_copy(NULL, NULL, p, y), DNNB_BAD_LAYOUT, "[0, 1]");
    CHECK_REFUSED(dnnb_sum(NULL, NULL, p, y), DNNB_BAD_LAYOUT, "[0, 1]");
    const dnnb_output window = output_of(tensor_strided("window", DNNB_F32, SHAPE(2, 2), INTS(1, 1)));
    CHECK_REFUSED(dnnb_copy(NULL, NULL, p, window), DNNB_BAD_LAYOUT, "[1, 1]");
}

Test(aliasing, a_product_cannot_run_in_place)
{
    const tensor *p = counting("p", SHAPE(2, 2)), *q = counting("q", SHAPE(2, 2)), *r = counting("r", SHAPE(2, 2));
    const dnnb_input a = input_of(p), b = input_of(q), dc = input_of(r);
    CHECK_REFUSED(dnnb_matmul_forward(NULL, NULL, a, b, output_of(p)), DNNB_BAD_LAYOUT, "c", " a");
    CHECK_REFUSED(dnnb_matmul_forward(NULL, NULL, a, b, output_of(q)), DNNB_BAD_LAYOUT, "c", " b");
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, dc, output_of(r), DNNB_NO_OUTPUT), DNNB_BAD_LAYOUT, "da",
                  "dc");
    const dnnb_output db = output_of(counting("db", SHAPE(2, 2)));
    CHECK_REFUSED(dnnb_matmul_backward(NULL, NULL, a, b, dc, output_of(p), db), DNNB_BAD_LAYOUT, "da");
}

Test(aliasing, in_place_needs_the_same_type_and_strides)
{
    const tensor *x = counting("x", SHAPE(2, 2));
    const dnnb_output others[] = {part(x, 0, SHAPE(2, 2), INTS(1, 2)),
                                  dnnb_out(desc_new(DNNB_F16, SHAPE(2, 2), NULL), x->data)};
    const dnnb_input y = input_of(counting("y", SHAPE(2, 2)));
    for (int i = 0; i < COUNT(others); i++) {
        CHECK_REFUSED(dnnb_softmax_forward(NULL, NULL, input_of(x), others[i]), DNNB_BAD_LAYOUT, "x", "y");
        CHECK_REFUSED(dnnb_softmax_backward(NULL, NULL, y, input_of(x), others[i]), DNNB_BAD_LAYOUT, "dx", "dy");
        CHECK_REFUSED(dnnb_copy(NULL, NULL, input_of(x), others[i]), DNNB_BAD_LAYOUT, "x", "y");
    }
    CHECK_REFUSED(dnnb_sum(NULL, NULL, input_of(x), part(x, 0, SHAPE(2), NULL)), DNNB_BAD_LAYOUT, "x", "y");
    CHECK_OK(dnnb_copy(NULL, NULL, input_of(x), part(x, 0, SHAPE(2, 2), NULL)));
    check_values(x, 0, VALUES(1, 2, 3, 4));
}

Test(aliasing, shifted_packed_tensors_are_refused)
{
    const tensor *buffer = counting("buffer", SHAPE(8));
    const dnnb_input x = as_input(part(buffer, 0, SHAPE(2, 2), NULL));
    const dnnb_output y = part(buffer, 3, SHAPE(2, 2), NULL);
    CHECK_REFUSED(dnnb_copy(NULL, NULL, x, y), DNNB_BAD_LAYOUT, "x", "y");
    CHECK_REFUSED(dnnb_matmul_forward(NULL, NULL, x, x, y), DNNB_BAD_LAYOUT, "c");
    CHECK_OK(dnnb_matmul_forward(NULL, NULL, x, x, part(buffer, 4, SHAPE(2, 2), NULL)));
    check_values(buffer, 0, VALUES(1, 2, 3, 4, 7, 10, 15, 22));
}

Test(aliasing, gradients_may_be_alternate_columns_of_one_buffer)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_input p = input_of(counting("p", SHAPE(2, 2)));
        const tensor *buffer = counting("buffer", SHAPE(8));
        CHECK_OK(dnnb_matmul_backward(t.stream, NULL, p, p, p, part(buffer, 0, SHAPE(2, 2), INTS(4, 2)),
                                      part(buffer, 1, SHAPE(2, 2), INTS(4, 2))));
        check_values(buffer, 0, VALUES(5, 10, 11, 14, 11, 14, 25, 20));
    }
}

Test(aliasing, one_buffer_takes_both_gradients)
{
    for (trial t = each_route(); trial_next(&t);) {
        const dnnb_input p = input_of(counting("p", SHAPE(2, 2)));
        const tensor *dp = tensor_fill(counting("dp", SHAPE(2, 2)), NAN);
        dnnb_matmul_options options = DNNB_MATMUL_OPTIONS_INIT;
        options.beta_db = 1;
        CHECK_OK(dnnb_matmul_backward(t.stream, &options, p, p, p, output_of(dp), output_of(dp)));
        check_values(dp, 0, VALUES(15, 25, 25, 45));
    }
}

/* Views are drawn at random from a small buffer. Whenever a list of their elements shows none shared, the copy must be
   accepted and right. */
Test(aliasing, tensors_that_share_no_element_are_never_refused)
{
    enum { LENGTH = 160 };
    int accepted = 0;
    for (trial t = counted_trials(1500, DNNB_MATH_DEFAULT); trial_next(&t);) {
        const tensor *buffer = counting("buffer", SHAPE(LENGTH));
        const tensor_shape shape = SHAPE(random_int(1, 4), random_int(1, 4));
        const int64_t x[] = {random_int(-9, 9), random_int(-9, 9), random_int(74, 86)};
        const int64_t y[] = {random_int(-9, 9), random_int(-9, 9), random_int(74, 86)};
        note("[%d, %d]; strides and start: x %d %d %d, y %d %d %d", (int)shape.dims[0], (int)shape.dims[1], (int)x[0],
             (int)x[1], (int)x[2], (int)y[0], (int)y[1], (int)y[2]);
        double *expected = tensor_values(buffer);
        bool read[LENGTH] = {0}, written[LENGTH] = {0}, shared = false;
        for (int64_t i = 0; i < shape_count(shape); i++) {
            const int64_t row = i / shape.dims[1], column = i % shape.dims[1];
            const int64_t from = x[2] + row * x[0] + column * x[1], to = y[2] + row * y[0] + column * y[1];
            read[from] = true;
            shared = shared || written[from] || written[to] || read[to];
            written[to] = true;
            expected[to] = (double)from + 1;
        }
        if (shared)
            continue;
        CHECK_OK(dnnb_copy(t.stream, NULL, as_input(part(buffer, x[2], shape, x)), part(buffer, y[2], shape, y)));
        check_values(buffer, 0, LENGTH, expected);
        accepted++;
    }
    CHECK(accepted > 300);
}
