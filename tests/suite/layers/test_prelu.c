#include "suite.h"

Test(prelu, calls_match_the_reference)
{
    check_operation("dnnb_prelu_forward", SMALL_CALL, 300);
    check_operation("dnnb_prelu_forward", LARGE_CALL, 12);
    check_operation("dnnb_prelu_backward", SMALL_CALL, 300);
    check_operation("dnnb_prelu_backward", LARGE_CALL, 12);
}

Test(prelu, a_slope_for_each_row_applies_up_to_zero)
{
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(2, 3), VALUES(-2, 0, 3, -1, -4, 5)), *out = tensor_clone(x);
    const tensor *slope = tensor_of("slope", DNNB_F32, SHAPE(2, 1), VALUES(0.5, -2)), *dslope = tensor_clone(slope);
    const tensor *dy = tensor_fill_counting(tensor_clone(x), 1);
    CHECK_OK(dnnb_prelu_forward(NULL, NULL, input_of(x), input_of(slope), output_of(out)));
    check_values(out, 0, VALUES(-1, 0, 3, 2, 8, 5));
    CHECK_OK(
        dnnb_prelu_backward(NULL, NULL, input_of(x), input_of(slope), input_of(dy), output_of(out), output_of(dslope)));
    check_values(out, 0, VALUES(0.5, 1, 3, -8, -10, 6));
    check_values(dslope, 0, VALUES(-2, -24));
    scratch_release();
}

/* A product with a mask of zeros would turn each of the infinities into NaN. */
Test(prelu, the_positive_side_is_kept_apart_from_the_slope)
{
    for (trial t = trials(FLOAT_TYPE_COUNT); trial_next(&t);) {
        const dnnb_dtype type = all_types[t.seed % FLOAT_TYPE_COUNT];
        const tensor *x = tensor_of("x", type, SHAPE(2, 3), VALUES(INFINITY, 1, -2, NAN, 1, -2)), *y = tensor_clone(x);
        const tensor *slope = tensor_of("slope", type, SHAPE(2, 1), VALUES(INFINITY, 2)), *dslope = tensor_clone(slope);
        const tensor *dy = tensor_of("dy", type, x->shape, VALUES(1, INFINITY, 3, 1, 1, 1));
        CHECK_OK(dnnb_prelu_forward(t.stream, NULL, input_of(x), input_of(slope), output_of(y)));
        check_values(y, 0, VALUES(INFINITY, 1, -INFINITY, NAN, 1, -4));
        CHECK_OK(dnnb_prelu_backward(t.stream, NULL, input_of(x), input_of(slope), input_of(dy), DNNB_NO_OUTPUT,
                                     output_of(dslope)));
        check_values(dslope, 0, VALUES(-6, NAN));
    }
}

typedef struct {
    tensor *x, *slope, *y;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *pass = context;
    CHECK_OK(dnnb_prelu_forward(NULL, NULL, input_of(pass->x), input_of(pass->slope), output_of(pass->y)));
}

Test(prelu, gradients_match_finite_differences)
{
    const tensor_shape slopes[] = {SCALAR, SHAPE(3, 1), SHAPE(4), SHAPE(2, 3, 4)};
    for (trial t = trials(COUNT(slopes)); trial_next(&t);) {
        tensor *x = tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(2, 3, 4), PERMUTED), -2, 2);
        tensor *slope =
            tensor_fill_uniform(tensor_new("slope", DNNB_F64, slopes[t.seed % COUNT(slopes)], PACKED), -1, 1);
        const tensor *dy = tensor_fill_uniform(tensor_clone(x), -1, 1), *dx = tensor_clone(x),
                     *dslope = tensor_clone(slope);
        const forward_pass pass = {x, slope, tensor_clone(x)};
        CHECK_OK(dnnb_prelu_backward(t.stream, NULL, input_of(x), input_of(slope), input_of(dy), output_of(dx),
                                     output_of(dslope)));
        check_gradient(run_forward, &pass, x, pass.y, dy, dx);
        check_gradient(run_forward, &pass, slope, pass.y, dy, dslope);
    }
}

Test(prelu, bad_input_is_refused)
{
    const tensor *full = tensor_new("x", DNNB_F32, SHAPE(2, 3), PACKED),
                 *row = tensor_new("row", DNNB_F32, SHAPE(3), PACKED);
    const tensor *pair = tensor_new("pair", DNNB_F32, SHAPE(2), PACKED),
                 *integers = tensor_new("integers", DNNB_S8, SHAPE(3), PACKED);
    const dnnb_input x = input_of(full), slope = input_of(row);
    const dnnb_output y = output_of(tensor_clone(full)), short_y = output_of(tensor_clone(row));
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, x, input_of(pair), y), DNNB_BAD_SHAPE, "slope is [2]", "[2, 3]");
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, slope, x, short_y), DNNB_BAD_SHAPE, "slope is [2, 3]");
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, x, slope, short_y), DNNB_BAD_SHAPE, "y is [3]");
    CHECK_REFUSED(dnnb_prelu_forward(NULL, NULL, x, input_of(integers), y), DNNB_BAD_TYPE, "slope is s8");
    CHECK_REFUSED(dnnb_prelu_backward(NULL, NULL, x, slope, slope, y, DNNB_NO_OUTPUT), DNNB_BAD_SHAPE, "dy is [3]");
    CHECK_REFUSED(dnnb_prelu_backward(NULL, NULL, x, slope, x, y, output_of(pair)), DNNB_BAD_SHAPE, "dslope is [2]");
    CHECK_REFUSED(dnnb_prelu_backward(NULL, NULL, x, dnnb_in(row->desc, NULL), x, y, DNNB_NO_OUTPUT), DNNB_BAD_ARGUMENT,
                  "slope.data is NULL");
    scratch_release();
}
