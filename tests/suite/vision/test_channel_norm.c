/* Batch norm and group norm. */
#include "operations/channel_norm.h"
#include "suite.h"

static const dnnb_batch_norm_options defaults = DNNB_BATCH_NORM_OPTIONS_INIT;
static const dnnb_input none = {0};
static const dnnb_output skip = {0};

static void check_both_sizes(const char *name)
{
    check_operation(name, SMALL_CALL, 300);
    check_operation(name, LARGE_CALL, 24);
}

Test(batch_norm, training_matches_the_reference)
{
    check_both_sizes("dnnb_batch_norm_forward");
    check_both_sizes("dnnb_batch_norm_backward");
}

Test(batch_norm, inference_matches_the_reference)
{
    check_both_sizes("dnnb_batch_norm_inference_forward");
    check_both_sizes("dnnb_batch_norm_inference_backward");
}

Test(group_norm, both_passes_match_the_reference)
{
    check_both_sizes("dnnb_group_norm_forward");
    check_both_sizes("dnnb_group_norm_backward");
}

/* oneDNN gives -0.775, 0 and 1.549. */
Test(batch_norm, a_large_mean_costs_neither_norm_its_accuracy)
{
    for (trial t = each_route(); trial_next(&t);)
        for (int axis = 0; axis < 3; axis++) {
            tensor_shape shape = SHAPE(1, 1, 1);
            shape.dims[axis] = 3;
            const tensor *x = tensor_of("x", DNNB_F32, shape, VALUES(1e7, 1e7 + 1, 1e7 + 3)), *y = tensor_clone(x);
            CHECK_OK(axis == 0
                         ? dnnb_batch_norm_forward(t.stream, NULL, input_of(x), none, none, none, output_of(y), skip,
                                                   skip, skip, skip)
                         : dnnb_group_norm_forward(t.stream, NULL, input_of(x), none, none, output_of(y), skip, skip));
            check_values(y, 1e-6, VALUES(-1.0690415, -0.2672604, 1.3363019));
        }
}

static dnnb_status update(const dnnb_batch_norm_options *options, const tensor *x, const tensor *mean,
                          const tensor *variance)
{
    return dnnb_batch_norm_forward(NULL, options, input_of(x), none, none, none, output_of(x), output_of(mean),
                                   output_of(variance), skip, skip);
}

Test(batch_norm, running_statistics_are_unbiased_and_need_two_values)
{
    const tensor *mean = tensor_of("running_mean", DNNB_F32, SHAPE(1), VALUES(0));
    const tensor *variance = tensor_of("running_variance", DNNB_F32, SHAPE(1), VALUES(1));
    const tensor *one = tensor_of("x", DNNB_F32, SHAPE(1, 1), VALUES(1.3));
    CHECK_OK(update(NULL, tensor_of("x", DNNB_F32, SHAPE(2, 1), VALUES(1, 5)), mean, variance));
    CHECK_OK(update(NULL, tensor_new("x", DNNB_F32, SHAPE(0, 1, 4), PACKED), mean, variance));
    CHECK_REFUSED(update(NULL, one, mean, variance), DNNB_BAD_SHAPE, "x is [1, 1]", "one value");
    check_values(mean, 1e-7, VALUES(0.3));
    check_values(variance, 1e-7, VALUES(1.7));

    dnnb_batch_norm_options biased = defaults;
    biased.biased = 1;
    CHECK_OK(update(&biased, one, mean, variance));
    check_values(mean, 1e-7, VALUES(0.4));
    check_values(variance, 2e-7, VALUES(1.53));
    scratch_release();
}

static tensor *uniform(const char *name, dnnb_dtype type, tensor_shape shape, int layout, double centre)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), centre - 1, centre + 1);
}

/* Tensors of one type and layout are used where they lie, and these are cut into several slabs, bands or parts. */
Test(batch_norm, streamed_tensors_are_right_on_teams_of_any_size)
{
    static const struct {
        int64_t batch, channels, size, groups;
        int threads;
    } cases[] = {
        {3, 40, 5001, 8, 1}, {2, 6, 20011, 2, 3}, {2, 1030, 260, 1, 1}, {5, 24, 700, 24, 7}, {2, 16, 9001, 4, 64}};
    for (trial t = trials(4 * COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed / 4 % COUNT(cases)), layout = t.seed % 2 ? CHANNELS_INNERMOST : PACKED;
        const dnnb_dtype type = one_in(3) ? DNNB_BF16 : DNNB_F32;
        const tensor_shape shape = SHAPE(cases[i].batch, cases[i].channels, cases[i].size);
        norm_case c = {
            .kind = t.seed / 2 % 2 ? GROUP_NORM : BATCH_NORM, .options = defaults, .groups = cases[i].groups};
        c.options.activation = c.kind == BATCH_NORM ? DNNB_ACTIVATION_RELU : DNNB_ACTIVATION_NONE;
        c.x = uniform("x", type, shape, layout, type == DNNB_F32 ? 1e4 : 3);
        c.weight = uniform("weight", DNNB_F32, SHAPE(cases[i].channels), PACKED, 0);
        c.y = tensor_clone(c.x);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, cases[i].threads);
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream);
        CHECK_HAS(dnnb_stream_last_kernel(stream), layout == PACKED ? "channel_norm_rows" : "channel_norm_");

        c.dx = c.dy = uniform("dy", type, shape, layout, 0.5);
        c.dweight = tensor_clone(c.weight);
        c.dbias = tensor_clone(c.weight);
        const test_call backward = norm_backward_call(c);
        check_call(&backward, stream);
    }
}

/* With so many threads, these are cut into sets of samples or of groups, into parts of each, or both. Their lines are
   shorter than a vector, a few vectors, or long. */
Test(batch_norm, every_way_of_sharing_either_norm_between_threads_is_right)
{
    static const struct {
        int64_t batch, channels, size, groups;
        int threads;
    } cases[] = {{700, 96, 1, 12, 3},   {61, 130, 7, 13, 64}, {2, 1100, 49, 2, 12}, {1, 1290, 70, 3, 4},
                 {3, 9000, 2, 9000, 5}, {7, 3, 2500, 1, 32},  {3000, 5, 3, 5, 16},  {4, 6, 1100, 2, 3}};
    for (trial t = trials(6 * COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed / 6 % COUNT(cases)), layout = t.seed % 2 ? CHANNELS_INNERMOST : PACKED;
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_BF16, DNNB_F16, DNNB_F64);
        const tensor_shape shape = SHAPE(cases[i].batch, cases[i].channels, cases[i].size);
        const tensor_shape channels = SHAPE(cases[i].channels);
        const double centre = ONE_OF(double, 0, 5);
        norm_case c = {.kind = (norm_kind)(t.seed / 2 % 3), .options = defaults, .groups = cases[i].groups};
        c.x = uniform("x", type, shape, layout, centre);
        c.weight = uniform("weight", DNNB_F32, channels, PACKED, 0);
        c.bias = uniform("bias", DNNB_F32, channels, PACKED, 0);
        if (c.kind != GROUP_NORM) {
            c.running_mean = uniform("running_mean", DNNB_F32, channels, PACKED, centre);
            c.running_variance = uniform("running_variance", DNNB_F32, channels, PACKED, 2);
        }
        c.y = tensor_clone(c.x);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, cases[i].threads);
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream);
        const bool is_across = layout == CHANNELS_INNERMOST || cases[i].size == 1;
        CHECK_HAS(dnnb_stream_last_kernel(stream), is_across ? "channel_norm_columns" : "channel_norm_rows");

        c.dy = uniform("dy", type, shape, one_in(3) ? PERMUTED : layout, 0.5);
        c.dx = tensor_clone(c.x);
        c.dweight = tensor_clone(c.weight);
        c.dbias = tensor_clone(c.weight);
        const test_call backward = norm_backward_call(c);
        check_call(&backward, stream);
    }
}

/* x is gathered into the output first, unless that holds dy. */
Test(group_norm, both_norms_of_a_slice_of_each_row)
{
    for (trial t = trials(12); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_BF16 : DNNB_F32;
        const tensor_shape shape = SHAPE(9, 60, 14, 5), channels = SHAPE(60);
        norm_case c = {.kind = t.seed / 2 % 2 ? GROUP_NORM : BATCH_NORM, .options = defaults, .groups = 4};
        c.x = tensor_fill_uniform(tensor_strided("x", type, shape, INTS(6720, 112, 8, 1)), -1, 1);
        c.weight = uniform("weight", DNNB_F32, channels, PACKED, 0);
        c.y = uniform("y", type, shape, PACKED, 0);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream);

        c.dy = uniform("dy", type, shape, PACKED, 0.5);
        c.dx = t.seed / 4 % 3 ? tensor_clone(c.y) : c.dy;
        c.dweight = tensor_clone(c.weight);
        const test_call backward = norm_backward_call(c);
        check_call(&backward, stream);
        CHECK(ran_kernel(stream, "channel_norm_backward_rows"));
    }
}

/* Four channels or samples are dealt out to five threads, and the two types have them staged. */
Test(batch_norm, a_thread_may_get_an_empty_part)
{
    for (trial t = trials(2); trial_next(&t);) {
        const bool has_groups = t.seed % 2;
        const tensor_shape shape = has_groups ? SHAPE(1, 4, 30000) : SHAPE(4, 2, 15000);
        const norm_case c = {.kind = has_groups ? GROUP_NORM : BATCH_NORM,
                             .options = defaults,
                             .groups = 1,
                             .x = uniform("x", DNNB_BF16, shape, PACKED, 0),
                             .y = uniform("y", DNNB_F32, shape, PACKED, 0)};
        const test_call forward = norm_forward_call(c);
        check_call(&forward, stream_new(DNNB_ROUTE_AUTO, 5));
    }
}

/* The second channel makes them both be measured again: its mean is far from 0, or its squares overflow. */
Test(batch_norm, a_channel_does_not_change_the_bits_of_its_neighbour)
{
    for (trial t = trials(8); trial_next(&t);) {
        const int64_t size = t.seed / 2 % 2 ? 100 : 3000;
        tensor *x = uniform("x", DNNB_F32, SHAPE(1, 2, size), t.seed % 2 ? CHANNELS_INNERMOST : PACKED, 0.2);
        const tensor *before = tensor_clone(x);
        CHECK_OK(update(NULL, before, NULL, NULL));
        for (int64_t i = size; i < 2 * size; i++)
            tensor_set(x, i, t.seed / 4 % 2 ? tensor_get(x, i) * 1e30 : tensor_get(x, i) + 1e4);
        CHECK_OK(update(NULL, x, NULL, NULL));
        for (int64_t i = 0; i < size; i++)
            CHECK(tensor_get(x, i) == tensor_get(before, i));
    }
}

/* Rounding such a NaN to bf16 by adding to its bits would carry into its sign, and give -0. */
Test(batch_norm, a_nan_of_all_ones_in_a_weight_gives_nan_in_bf16)
{
    const tensor *x = uniform("x", DNNB_BF16, SHAPE(2, 64, 5), CHANNELS_INNERMOST, 0), *y = tensor_clone(x);
    const tensor *weight = tensor_new("weight", DNNB_F32, SHAPE(64), PACKED);
    memset(weight->data, 0xff, 64 * sizeof(float));
    CHECK_OK(dnnb_batch_norm_forward(NULL, NULL, input_of(x), input_of(weight), none, none, output_of(y), skip, skip,
                                     skip, skip));
    for (int64_t i = 0; i < y->count; i++)
        CHECK(isnan(tensor_get(y, i)));
    scratch_release();
}

/* A large channels-last image has its centres guessed from a few pixels. */
Test(batch_norm, the_mean_of_small_integers_is_exact)
{
    for (trial t = trials(8); trial_next(&t);) {
        const int64_t pairs = random_int(300, 3000);
        tensor *x = tensor_new("x", DNNB_F32, SHAPE(1, 2, 2 * pairs), CHANNELS_INNERMOST);
        for (int64_t i = 0; i < x->count; i += 2) {
            const double step = (double)random_int(0, 9);
            tensor_set(x, i, 1 + step);
            tensor_set(x, i + 1, 1 - step);
        }
        const tensor *mean = tensor_new("mean", DNNB_F32, SHAPE(2), PACKED);
        CHECK_OK(dnnb_batch_norm_forward(t.stream, NULL, input_of(x), none, none, none, output_of(x), skip, skip,
                                         output_of(mean), skip));
        check_values(mean, 0, VALUES(1, 1));
    }
}

Test(group_norm, the_workspace_does_not_grow_with_the_batch)
{
    SKIP_IN_A_SHORT_RUN();
    int64_t bytes[2];
    for (int i = 0; i < 2; i++) {
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
        const tensor *sample = uniform("x", DNNB_F32, SHAPE(64, 16), PACKED, 0),
                     *dweight = uniform("dweight", DNNB_F32, SHAPE(64), PACKED, 0);
        const dnnb_input x = dnnb_in(desc_new(DNNB_F32, SHAPE(i ? 12000 : 4000, 64, 16), INTS(0, 16, 1)), sample->data);
        CHECK_OK(dnnb_group_norm_backward(stream, NULL, x, none, none, none, x, skip, output_of(dweight), skip));
        bytes[i] = stats_of(stream).workspace_bytes;
    }
    CHECK(bytes[1] < bytes[0] * 3 / 2);
    scratch_release();
}

static void run_forward(const void *context)
{
    const norm_case *c = context;
    const dnnb_input x = input_of(c->x), weight = input_of(c->weight), bias = input_of(c->bias),
                     residual = input_of(c->residual);
    dnnb_group_norm_options of_groups = DNNB_GROUP_NORM_OPTIONS_INIT;
    of_groups.groups = c->groups;
    if (c->kind == GROUP_NORM)
        CHECK_OK(dnnb_group_norm_forward(NULL, &of_groups, x, weight, bias, output_of(c->y), skip, skip));
    else if (c->kind == BATCH_NORM)
        CHECK_OK(dnnb_batch_norm_forward(NULL, &c->options, x, weight, bias, residual, output_of(c->y), skip, skip,
                                         skip, skip));
    else
        CHECK_OK(dnnb_batch_norm_inference_forward(NULL, &c->options, x, weight, bias, residual,
                                                   input_of(c->running_mean), input_of(c->running_variance),
                                                   output_of(c->y)));
}

Test(batch_norm, gradients_of_both_norms_match_finite_differences)
{
    const tensor_shape shape = SHAPE(3, 4, 5), channels = SHAPE(4);
    for (trial t = trials(9); trial_next(&t);) {
        norm_case c = {.kind = (norm_kind)(t.seed % 3), .options = defaults, .groups = 2};
        tensor **const like_x[] = {&c.x, &c.residual, &c.y, &c.dy, &c.dx, &c.dresidual};
        tensor **const of_channels[] = {&c.weight, &c.bias, &c.running_mean, &c.running_variance, &c.dweight, &c.dbias};
        for (int i = 0; i < COUNT(like_x); i++) {
            *like_x[i] = uniform("like x", DNNB_F64, shape, PERMUTED, 0);
            *of_channels[i] =
                uniform("of channels", DNNB_F64, channels, PACKED, of_channels[i] == &c.running_variance ? 2 : 0);
        }
        if (c.kind != GROUP_NORM && t.seed / 3 % 3)
            c.options.activation = t.seed / 3 % 3 == 1 ? DNNB_ACTIVATION_RELU : DNNB_ACTIVATION_LEAKY_RELU;
        c.options.negative_slope = 0.2;
        run_forward(&c);
        norm_case frozen_inputs = c;
        frozen_inputs.x = tensor_clone(c.x);
        frozen_inputs.weight = tensor_clone(c.weight);
        frozen_inputs.y = tensor_clone(c.y);
        const test_call backward = norm_backward_call(frozen_inputs);
        CHECK_OK(call_run(&backward, t.stream));
        check_gradient(run_forward, &c, c.x, c.y, c.dy, c.dx);
        check_gradient(run_forward, &c, c.weight, c.y, c.dy, c.dweight);
        check_gradient(run_forward, &c, c.bias, c.y, c.dy, c.dbias);
        if (c.kind != GROUP_NORM)
            check_gradient(run_forward, &c, c.residual, c.y, c.dy, c.dresidual);
    }
}

Test(batch_norm, leaky_relu_comes_after_the_residual)
{
    dnnb_batch_norm_options o = defaults;
    o.epsilon = 0;
    o.activation = DNNB_ACTIVATION_LEAKY_RELU;
    o.negative_slope = 0.25;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(4, 1), VALUES(1, 1, 5, 5)), *y = tensor_clone(x);
    const tensor *residual = tensor_of("residual", DNNB_F32, x->shape, VALUES(0, 3, 0, -3));
    const tensor *dy = tensor_fill(tensor_clone(x), 4), *dresidual = tensor_clone(x);
    CHECK_OK(dnnb_batch_norm_forward(NULL, &o, input_of(x), none, none, input_of(residual), output_of(y), skip, skip,
                                     skip, skip));
    check_values(y, 8 * roundoff(DNNB_F32), VALUES(-0.25, 2, 1, -0.5));
    CHECK_OK(dnnb_batch_norm_backward(NULL, &o, input_of(x), none, none, none, input_of(y), input_of(dy), skip, skip,
                                      skip, output_of(dresidual)));
    check_values(dresidual, 0, VALUES(1, 4, 4, 1));
    o.negative_slope = -0.25;
    CHECK_REFUSED(update(&o, x, NULL, NULL), DNNB_BAD_ARGUMENT, "negative_slope is -0.25");
    o.negative_slope = NAN;
    CHECK_REFUSED(update(&o, x, NULL, NULL), DNNB_BAD_ARGUMENT, "negative_slope is nan");
    scratch_release();
}

Test(batch_norm, bad_input_to_either_norm_is_refused_with_its_values)
{
    const tensor *images = uniform("x", DNNB_F32, SHAPE(2, 6, 3), PACKED, 0),
                 *pair = uniform("pair", DNNB_F32, SHAPE(2), PACKED, 0);
    const dnnb_input x = input_of(images), dy = input_of(tensor_clone(images));
    const dnnb_output y = output_of(tensor_clone(images));
    CHECK_REFUSED(dnnb_batch_norm_forward(NULL, NULL, x, input_of(pair), none, none, y, skip, skip, skip, skip),
                  DNNB_BAD_SHAPE, "weight is [2]", "[6]");
    CHECK_REFUSED(dnnb_batch_norm_forward(NULL, NULL, x, none, none, input_of(pair), y, skip, skip, skip, skip),
                  DNNB_BAD_SHAPE, "residual is [2]");
    CHECK_REFUSED(update(NULL, pair, NULL, NULL), DNNB_BAD_SHAPE, "x is [2]", "[batch, channels, ...]");
    CHECK_REFUSED(dnnb_batch_norm_inference_forward(NULL, NULL, x, none, none, none, none, none, y), DNNB_BAD_ARGUMENT,
                  "running_mean.desc is NULL");
    CHECK_REFUSED(dnnb_batch_norm_backward(NULL, NULL, x, none, none, none, none, dy, y, skip, skip, output_of(images)),
                  DNNB_BAD_LAYOUT, "dresidual is x");

    dnnb_batch_norm_options o = defaults;
    o.activation = DNNB_ACTIVATION_RELU;
    CHECK_REFUSED(dnnb_batch_norm_backward(NULL, &o, x, none, none, none, none, dy, y, skip, skip, skip),
                  DNNB_BAD_ARGUMENT, "y.desc is NULL");
    o.activation = DNNB_ACTIVATION_TANH;
    CHECK_REFUSED(update(&o, images, NULL, NULL), DNNB_BAD_ARGUMENT, "options.activation is 5", "ReLU6");
    o.momentum = NAN;
    CHECK_REFUSED(update(&o, images, NULL, NULL), DNNB_BAD_ARGUMENT, "options.momentum is nan");

    dnnb_group_norm_options g = DNNB_GROUP_NORM_OPTIONS_INIT;
    g.groups = 2;
    CHECK_REFUSED(dnnb_group_norm_forward(NULL, &g, x, none, none, y, output_of(pair), skip), DNNB_BAD_SHAPE,
                  "mean is [2]", "[2, 2]");
    g.groups = 4;
    CHECK_REFUSED(dnnb_group_norm_forward(NULL, &g, x, none, none, y, skip, skip), DNNB_BAD_SHAPE,
                  "options.groups is 4", "6 channels");
    g.epsilon = -1;
    CHECK_REFUSED(dnnb_group_norm_backward(NULL, &g, x, none, none, none, dy, y, skip, skip), DNNB_BAD_ARGUMENT,
                  "options.epsilon is -1");
    scratch_release();
}
