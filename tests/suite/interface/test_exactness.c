/* Zeros and small integers stay exact through averages and norms, and huge values do not overflow their sums. */
#include "suite.h"

static void check_all(const tensor *t, double value)
{
    for (int64_t i = 0; i < t->count; i++)
        CHECK_THAT(tensor_get(t, i) == value, "%s[%" PRId64 "] is %.17g, not %g", t->name, i, tensor_get(t, i), value);
}

/* Many of these sizes times their reciprocal fall short of 1, such as 41 in f32 and 49 in f64. */
Test(exactness, an_average_of_equal_integers_and_its_gradient)
{
    for (trial t = trials(240); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F32 : DNNB_F64;
        const int64_t size = t.seed / 4 % 60 + 1, outputs = t.seed / 2 % 2 + 1;
        const int layout = one_in(2) ? PACKED : CHANNELS_INNERMOST;
        dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
        options.mode = DNNB_POOLING_AVERAGE;
        options.output_size[0] = outputs;
        tensor *x = tensor_fill(tensor_new("x", type, SHAPE(2, 3, size * outputs), layout), 1);
        tensor *y = tensor_new("y", type, SHAPE(2, 3, outputs), layout);
        CHECK_OK(dnnb_pooling_forward(t.stream, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
        check_all(y, 1);
        CHECK_OK(dnnb_pooling_backward(t.stream, &options, dnnb_in(x->desc, NULL), DNNB_NO_INPUT,
                                       input_of(tensor_fill(y, 2 * (double)size)), output_of(x)));
        check_all(x, 2);
    }
}

enum { LAYER_NORM, BATCH_NORM, GROUP_NORM, NORMS };

/* x is [1, channels, terms]. Each of the three then normalises the same rows. */
static void normalise(dnnb_stream *stream, int norm, const tensor *x, const tensor *dy, const tensor *y,
                      const tensor *dx)
{
    const dnnb_input in = input_of(x), none = DNNB_NO_INPUT;
    const dnnb_output out = output_of(y), unwanted = DNNB_NO_OUTPUT;
    dnnb_group_norm_options groups = DNNB_GROUP_NORM_OPTIONS_INIT;
    groups.groups = x->shape.dims[1];
    if (norm == LAYER_NORM) {
        CHECK_OK(dnnb_layer_norm_forward(stream, NULL, in, none, none, out));
        CHECK_OK(dnnb_layer_norm_backward(stream, NULL, in, none, input_of(dy), output_of(dx), unwanted, unwanted));
    } else if (norm == BATCH_NORM) {
        CHECK_OK(
            dnnb_batch_norm_forward(stream, NULL, in, none, none, none, out, unwanted, unwanted, unwanted, unwanted));
        CHECK_OK(dnnb_batch_norm_backward(stream, NULL, in, none, none, none, none, input_of(dy), output_of(dx),
                                          unwanted, unwanted, unwanted));
    } else {
        CHECK_OK(dnnb_group_norm_forward(stream, &groups, in, none, none, out, unwanted, unwanted));
        CHECK_OK(dnnb_group_norm_backward(stream, &groups, in, none, none, none, input_of(dy), output_of(dx), unwanted,
                                          unwanted));
    }
}

Test(exactness, a_constant_row_of_any_size_and_a_constant_gradient_give_zeros)
{
    for (trial t = trials(240); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F32 : DNNB_F64;
        const tensor_shape shape = SHAPE(1, 3, ONE_OF(int64_t, 41, 49, 98, 107, 49L * 401));
        tensor *x = tensor_new("x", type, shape, one_in(2) ? PACKED : CHANNELS_INNERMOST);
        tensor_fill(x, ONE_OF(double, 0, 3, 0.1, type == DNNB_F32 ? 3e38 : 1.7e308));
        const tensor *dy = tensor_fill(tensor_clone(x), ONE_OF(double, 1, 3)), *y = tensor_clone(x),
                     *dx = tensor_clone(x);
        normalise(t.stream, (int)(t.seed / 2 % NORMS), x, dy, y, dx);
        check_all(y, 0);
        check_all(dx, 0);
    }
}

/* x alternates about its mean, and dy is that pattern plus a slower one, which is all that remains in dx. The sums of x
   and of dy * (x - mean) are far beyond f32. */
Test(exactness, norms_take_values_whose_sums_overflow)
{
    for (trial t = trials(8 * NORMS); trial_next(&t);) {
        const double mean = 0x1p126, spread = 0x1p120, size_of_dy = 0x1p30;
        const tensor_shape shape = SHAPE(1, 2, ONE_OF(int64_t, 64, 4096, 40000));
        tensor *x = tensor_new("x", DNNB_F32, shape, one_in(2) ? PACKED : CHANNELS_INNERMOST), *dy = tensor_clone(x);
        const tensor *y = tensor_clone(x), *dx = tensor_clone(x);
        estimate *of_y = SCRATCH(estimate, x->count), *of_dx = SCRATCH(estimate, x->count);
        for (int64_t i = 0; i < x->count; i++) {
            const double fast = i % 2 ? 1 : -1, slow = i / 2 % 2 ? 1 : -1, error = 8 * roundoff(DNNB_F32);
            tensor_set(x, i, mean + fast * spread);
            tensor_set(dy, i, (fast + slow) * size_of_dy);
            of_y[i] = (estimate){fast, error};
            of_dx[i] = (estimate){slow * size_of_dy / spread, error * size_of_dy / spread};
        }
        normalise(t.stream, (int)(t.seed % NORMS), x, dy, y, dx);
        check_tensor(y, of_y);
        check_tensor(dx, of_dx);
    }
}
