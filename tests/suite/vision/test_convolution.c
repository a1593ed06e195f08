#include "operations/convolution.h"
#include "suite.h"

static const dnnb_convolution_options defaults = DNNB_CONVOLUTION_OPTIONS_INIT;

Test(convolution, forward_matches_the_reference)
{
    check_operation("dnnb_convolution_forward", SMALL_CALL, 500);
    check_operation("dnnb_convolution_forward", LARGE_CALL, 32);
}

Test(convolution, backward_matches_the_reference)
{
    check_operation("dnnb_convolution_backward", SMALL_CALL, 500);
    check_operation("dnnb_convolution_backward", LARGE_CALL, 32);
}

static void convolve(dnnb_stream *stream, const dnnb_convolution_options *options, const tensor *x, const tensor *w,
                     const tensor *y)
{
    CHECK_OK(dnnb_convolution_forward(stream, options, input_of(x), input_of(w), DNNB_NO_INPUT, output_of(y),
                                      DNNB_NO_OUTPUT));
}

Test(convolution, depthwise_with_dilation)
{
    dnnb_convolution_options options = defaults;
    options.groups = options.dilation[0] = options.padding_before[0] = options.padding_after[0] = 2;
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *x = tensor_fill_counting(tensor_new("x", DNNB_F32, SHAPE(1, 2, 5), PACKED), 1),
                     *y = tensor_clone(x);
        convolve(t.stream, &options, x, tensor_of("w", DNNB_F32, SHAPE(2, 1, 3), VALUES(1, 1, 1, 1, 0, -1)), y);
        check_values(y, 0, VALUES(4, 6, 9, 6, 8, -8, -9, -4, 7, 8));
    }
}

Test(convolution, transposed_with_output_padding)
{
    dnnb_convolution_options options = defaults;
    options.stride[0] = 2;
    options.transposed = 1;
    options.padding_before[0] = options.padding_after[0] = options.output_padding[0] = 1;
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 4), PACKED);
        convolve(t.stream, &options, tensor_of("x", DNNB_F32, SHAPE(1, 1, 2), VALUES(1, 2)),
                 tensor_of("w", DNNB_F32, SHAPE(1, 1, 3), VALUES(1, 10, 100)), y);
        check_values(y, 0, VALUES(10, 102, 20, 200));
    }
}

Test(convolution, an_empty_batch_has_zero_gradients)
{
    for (trial t = each_route(); trial_next(&t);) {
        const tensor *x = tensor_new("x", DNNB_F32, SHAPE(0, 1, 4), PACKED),
                     *y = tensor_new("y", DNNB_F32, SHAPE(0, 2, 2), PACKED);
        const tensor *w = tensor_fill(tensor_new("w", DNNB_F32, SHAPE(2, 1, 3), PACKED), NAN), *dw = tensor_clone(w);
        const tensor *dbias = tensor_of("dbias", DNNB_F32, SHAPE(2), VALUES(NAN, NAN));
        convolve(t.stream, NULL, x, w, y);
        CHECK_OK(dnnb_convolution_backward(t.stream, NULL, input_of(x), input_of(w), DNNB_NO_INPUT, input_of(y),
                                           output_of(x), output_of(dw), output_of(dbias)));
        check_filled(dw, 0, 0);
        check_filled(dbias, 0, 0);
    }
}

/* A square layer in two dimensions, padded by half its window. */
typedef struct {
    int64_t batch, in, out, size, taps, stride, groups;
} square_layer;

static dnnb_convolution_options options_of(square_layer l)
{
    dnnb_convolution_options options = defaults;
    options.groups = l.groups;
    for (int i = 0; i < 2; i++) {
        options.stride[i] = l.stride;
        options.padding_before[i] = options.padding_after[i] = l.taps / 2;
    }
    return options;
}

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), -1, 1);
}

static backward_tensors tensors_of(square_layer l, dnnb_dtype type, int layout)
{
    const dnnb_convolution_options options = options_of(l);
    backward_tensors t = {.x = noise("x", type, SHAPE(l.batch, l.in, l.size, l.size), layout),
                          .w = noise("w", type, SHAPE(l.out, l.in / l.groups, l.taps, l.taps), layout)};
    t.dy = noise("dy", type, convolved_shape(&options, t.x->shape, t.w->shape), layout);
    return t;
}

static const struct {
    square_layer layer;
    const char *methods[PASSES];
} METHODS[] = {
    {{6, 32, 40, 15, 3, 1, 1}, {"winograd", "winograd", "winograd"}},
    {{3, 32, 120, 16, 3, 1, 1}, {"winograd", "winograd", "winograd"}}, /* a last panel that is nearly full */
    {{2, 40, 40, 21, 5, 1, 40}, {"depthwise", "depthwise", "depthwise"}},
    {{2, 48, 48, 17, 3, 2, 12}, {"depthwise", "depthwise", "depthwise"}},
    {{2, 3, 20, 141, 3, 70, 1}, {"patches", "fold", "patches"}}, /* too long a stride for the direct method */
    {{2, 20, 30, 67, 2, 65, 1}, {"patches", "fold", "patches"}},
    {{3, 50, 70, 13, 1, 1, 1}, {"patches", "patches", "patches"}}};

Test(convolution, each_method_is_right_on_teams_of_any_size)
{
    static const int teams[] = {1, 3, 7, 64};
    for (trial t = trials(2 * COUNT(METHODS)); trial_next(&t);) {
        const int i = (int)(t.seed / 2 % COUNT(METHODS));
        const backward_tensors tensors =
            tensors_of(METHODS[i].layer, DNNB_F32, t.seed % 2 ? CHANNELS_INNERMOST : PACKED);
        const bool may_go_direct = METHODS[i].layer.groups > 1 && t.seed % 2 == 0; /* rather than be transposed */
        for (int pass = 0; pass < PASSES; pass++) {
            dnnb_convolution_options options = options_of(METHODS[i].layer);
            options.algorithm = DNNB_CONVOLUTION_WINOGRAD;
            const test_call call = pass_call(pass, options, tensors);
            for (int team = 0; team < COUNT(teams); team++) {
                dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, teams[team]);
                check_call(&call, stream);
                if (!may_go_direct || !strstr(dnnb_stream_last_kernel(stream), "direct"))
                    check_method(stream, METHODS[i].methods[pass]);
            }
        }
    }
}

/* With few pixels the columns are reordered in place of the weights. */
Test(convolution, small_groups_are_folded_together)
{
    static const square_layer layers[] = {
        {2, 15, 120, 67, 2, 65, 3}, {5, 24, 36, 141, 3, 70, 2}, {1, 2, 100, 67, 3, 65, 2}};
    for (trial t = trials(2 * COUNT(layers)); trial_next(&t);) {
        const square_layer layer = layers[t.seed / 2 % COUNT(layers)];
        const backward_tensors tensors =
            tensors_of(layer, ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16), t.seed % 2 ? CHANNELS_INNERMOST : PACKED);
        dnnb_convolution_options options = options_of(layer);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 3, 7, 64));
        const test_call data = pass_call(DATA, options, tensors);
        check_call(&data, stream);
        check_method(stream, "fold");

        options.transposed = 1;
        tensor *y = noise("y", DNNB_F32, convolved_shape(&options, tensors.dy->shape, tensors.w->shape), PERMUTED);
        const test_call transposed = convolution_forward_call(
            options, tensors.dy, tensors.w, noise("bias", DNNB_F32, SHAPE(layer.in), PACKED), y, tensor_clone(y));
        check_call(&transposed, stream);
        check_method(stream, "fold");
    }
}

Test(convolution, large_pointwise_groups_with_one_output_are_plain_products)
{
    const square_layer layer = {1, 34, 2, 61, 1, 1, 2};
    for (trial t = trials(2); trial_next(&t);) {
        const backward_tensors tensors = tensors_of(layer, t.seed % 2 ? DNNB_BF16 : DNNB_F32, CHANNELS_INNERMOST);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 3, 7, 64));
        const test_call call = pass_call(FORWARD, options_of(layer), tensors);
        check_call(&call, stream);
        check_method(stream, "patches");
    }
}

Test(convolution, dense_layers_reach_onednn_but_never_its_reference_code)
{
    const square_layer layer = {2, 32, 48, 9, 3, 2, 1};
    for (trial t = trials(2); trial_next(&t);)
        for (int pass = 0; pass < PASSES; pass++) {
            const int layout = t.seed % 2 ? CHANNELS_INNERMOST : PACKED;
            dnnb_stream *stream = stream_new(DNNB_ROUTE_ONEDNN, 3);
            const test_call call = pass_call(pass, options_of(layer), tensors_of(layer, DNNB_F32, layout));
            check_call(&call, stream);
            CHECK(!strstr(dnnb_stream_last_kernel(stream), "ref"));
            CHECK(ran_on_onednn(stream) || !HAS_ONEDNN || !strstr(dnnb_isa(), "avx"));
            const test_call in_f64 = pass_call(pass, options_of(layer), tensors_of(layer, DNNB_F64, layout));
            check_call(&in_f64, stream);
            CHECK(!ran_on_onednn(stream));
        }
}

Test(convolution, winograd_needs_permission_and_leaves_special_values_to_the_direct_sums)
{
    const square_layer layer = {1, 32, 32, 16, 3, 1, 1};
    const double special[] = {NAN, INFINITY, 1e37};
    for (trial t = trials(COUNT(special) + 2); trial_next(&t);) {
        const int i = (int)(t.seed % (COUNT(special) + 2));
        dnnb_convolution_options options = options_of(layer);
        const backward_tensors tensors = tensors_of(layer, DNNB_F32, PACKED);
        if (i < COUNT(special)) {
            tensor_set(tensors.x, 5 * layer.size + 5, special[i]);
            tensor_set(tensors.dy, 9 * layer.size + 9, special[i]);
            options.algorithm = DNNB_CONVOLUTION_WINOGRAD;
        } else {
            options.algorithm = i == COUNT(special) ? DNNB_CONVOLUTION_AUTO : DNNB_CONVOLUTION_DIRECT;
        }
        for (int pass = 0; pass < PASSES; pass++) {
            dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 2);
            dnnb_convolution_options direct = options;
            direct.algorithm = DNNB_CONVOLUTION_DIRECT;
            test_call call = pass_call(pass, direct, tensors); /* for its tighter bound */
            call.options = &options;
            check_call(&call, stream);
            CHECK(!ran_kernel(stream, "convolution_winograd"));
        }
    }
}

/* Whole numbers, so that one lost term shows. */
Test(convolution, long_sums_and_wide_rows_cross_many_slabs)
{
    static const struct {
        int64_t batch, in, out, size, taps, stride, groups;
    } cases[] = {
        {3, 4, 2, 60001, 3, 1, 1}, {1, 2, 3, 400003, 5, 2, 1}, {20001, 3, 3, 4, 2, 1, 3}, {2, 20001, 2, 5, 3, 1, 1}};
    for (trial t = trials(COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed % COUNT(cases));
        dnnb_convolution_options options =
            options_of((square_layer){.taps = cases[i].taps, .stride = cases[i].stride, .groups = cases[i].groups});
        options.activation = DNNB_ACTIVATION_RELU;
        const tensor_shape x = SHAPE(cases[i].batch, cases[i].in, cases[i].size);
        const tensor_shape w = SHAPE(cases[i].out, cases[i].in / cases[i].groups, cases[i].taps);
        backward_tensors of = {.x = tensor_fill_whole(tensor_new("x", DNNB_F32, x, PACKED), -2, 2),
                               .w = tensor_fill_whole(tensor_new("w", DNNB_F32, w, PACKED), -2, 2)};
        of.z = of.dy = tensor_fill_whole(tensor_new("dy", DNNB_F32, convolved_shape(&options, x, w), PACKED), -2, 2);
        for (int pass = 0; pass < PASSES; pass++) {
            const test_call call = pass_call(pass, options, of);
            check_call(&call, t.stream);
            check_call(&call, stream_new(DNNB_ROUTE_OWN, 1));
        }
    }
}

/* Folding them would take memory that grows as the square of the taps. */
Test(convolution, very_long_filters_are_gathered_phase_by_phase)
{
    for (trial t = trials(6); trial_next(&t);) {
        dnnb_convolution_options options = defaults;
        options.stride[0] = 1 + t.seed % 3;
        options.dilation[0] = 1 + t.seed % 2; /* with a stride of 2, no tap meets every other position */
        options.padding_before[0] = random_int(0, 1000);
        backward_tensors tensors = {.x = noise("x", DNNB_F32, SHAPE(1, 4, 7000), PACKED),
                                    .w = noise("w", DNNB_F32, SHAPE(5, 4, 1501), PACKED)};
        tensors.dy = noise("dy", DNNB_F32, convolved_shape(&options, tensors.x->shape, tensors.w->shape), PACKED);
        const test_call call = pass_call(DATA, options, tensors);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 2);
        check_call(&call, stream);
        CHECK(stats_of(stream).workspace_bytes < 16 << 20);
    }
}

static int64_t workspace_of_a_step(square_layer l, dnnb_route route)
{
    dnnb_convolution_options options = options_of(l);
    options.activation = DNNB_ACTIVATION_RELU;
    options.algorithm = DNNB_CONVOLUTION_WINOGRAD; /* which only the first layer can use */
    const tensor_shape x_shape = SHAPE(l.batch, l.in, l.size, l.size);
    const tensor *w = tensor_new("w", DNNB_F32, SHAPE(l.out, l.in / l.groups, l.taps, l.taps), PACKED),
                 *dw = tensor_clone(w);
    const tensor_shape y_shape = convolved_shape(&options, x_shape, w->shape);
    const dnnb_output x = dnnb_out(desc_new(DNNB_F32, x_shape, NULL), SCRATCH(float, shape_count(x_shape)));
    const dnnb_output y = dnnb_out(desc_new(DNNB_F32, y_shape, NULL), SCRATCH(float, shape_count(y_shape)));
    const dnnb_input x_in = dnnb_in(x.desc, x.data), y_in = dnnb_in(y.desc, y.data);
    dnnb_stream *stream = stream_new(route, 1);
    CHECK_OK(dnnb_convolution_forward(stream, &options, x_in, input_of(w), DNNB_NO_INPUT, y, DNNB_NO_OUTPUT));
    CHECK_OK(dnnb_convolution_backward(stream, &options, dnnb_in(x.desc, NULL), input_of(w), y_in, y_in, x,
                                       DNNB_NO_OUTPUT, DNNB_NO_OUTPUT));
    CHECK_OK(dnnb_convolution_backward(stream, &options, x_in, input_of(w), y_in, y_in, DNNB_NO_OUTPUT, output_of(dw),
                                       DNNB_NO_OUTPUT));
    const int64_t bytes = stats_of(stream).workspace_bytes;
    scratch_release();
    return bytes;
}

/* Slabs are evened out, so the first few batches that are cut into them may have slabs of half the size. */
Test(convolution, the_workspace_does_not_grow_with_the_batch)
{
    SKIP_IN_A_SHORT_RUN();
    static const square_layer layers[] = {{0, 16, 16, 32, 3, 1, 1}, {0, 16, 16, 32, 3, 1, 16}, {0, 2, 64, 32, 2, 2, 1}};
    for (int i = 0; i < COUNT(layers); i++)
        for (dnnb_route route = DNNB_ROUTE_ONEDNN; route <= DNNB_ROUTE_OWN; route++) {
            square_layer small = layers[i], large = layers[i];
            small.batch = 256;
            large.batch = 3 * small.batch;
            note("layer %d, route %s", i, route_name(route));
            CHECK(workspace_of_a_step(large, route) < workspace_of_a_step(small, route) * 3 / 2);
        }
}

typedef struct {
    dnnb_convolution_options options;
    tensor *x, *w, *bias, *y, *z;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(dnnb_convolution_forward(NULL, &p->options, input_of(p->x), input_of(p->w), input_of(p->bias),
                                      output_of(p->y), output_of(p->z)));
}

Test(convolution, gradients_match_finite_differences)
{
    for (trial t = trials(8); trial_next(&t);) {
        forward_pass p = {.options = options_of((square_layer){.taps = 3, .stride = 1 + t.seed % 2, .groups = 2})};
        p.options.dilation[1] = 2;
        p.options.padding_after[0] = 0;
        p.options.transposed = (int32_t)(t.seed / 2 % 2);
        p.options.activation = t.seed / 4 % 2 ? DNNB_ACTIVATION_SILU : DNNB_ACTIVATION_NONE;
        p.x = noise("x", DNNB_F64, SHAPE(2, 4, 4, 3), PERMUTED);
        p.w = noise("w", DNNB_F64, SHAPE(4, 2, 3, 2), PERMUTED);
        p.bias = noise("bias", DNNB_F64, SHAPE(4), PACKED);
        p.y = noise("y", DNNB_F64, convolved_shape(&p.options, p.x->shape, p.w->shape), PERMUTED);
        p.z = tensor_clone(p.y);
        const tensor *dy = tensor_clone(p.y), *dx = tensor_clone(p.x), *dw = tensor_clone(p.w),
                     *dbias = tensor_clone(p.bias);
        run_forward(&p);
        CHECK_OK(dnnb_convolution_backward(t.stream, &p.options, input_of(p.x), input_of(p.w), input_of(p.z),
                                           input_of(dy), output_of(dx), output_of(dw), output_of(dbias)));
        check_gradient(run_forward, &p, p.x, p.y, dy, dx);
        check_gradient(run_forward, &p, p.w, p.y, dy, dw);
        check_gradient(run_forward, &p, p.bias, p.y, dy, dbias);
    }
}

Test(convolution, huge_strides_dilations_and_paddings_cost_nothing)
{
    const int64_t huge = INT64_C(1) << 50;
    for (trial t = each_route(); trial_next(&t);) {
        dnnb_convolution_options options = defaults;
        options.stride[0] = options.dilation[0] = options.padding_before[0] = options.padding_after[0] = huge;
        options.groups = 1 + t.seed % 2;
        const tensor_shape w = SHAPE(2, 2 / options.groups, 2);
        const backward_tensors of = {.x = noise("x", DNNB_F32, SHAPE(2, 2, 5), PACKED),
                                     .w = noise("w", DNNB_F32, w, PACKED),
                                     .dy = noise("dy", DNNB_F32, SHAPE(2, 2, 2), PACKED)};
        for (int pass = 0; pass < PASSES; pass++) {
            const test_call call = pass_call(pass, options, of);
            check_call(&call, t.stream);
        }
    }
}

static dnnb_status query(const dnnb_convolution_options *options, tensor_shape x, tensor_shape w, tensor_shape *y)
{
    return dnnb_convolution_output_shape(options, desc_new(DNNB_F32, x, NULL), desc_new(DNNB_F32, w, NULL), &y->rank,
                                         y->dims);
}

Test(convolution, the_shape_query_agrees_with_the_calls)
{
    for (trial t = trials(100); trial_next(&t);) {
        const test_call call = call_draw(operation_named("dnnb_convolution_forward"), SMALL_CALL);
        tensor_shape y = SCALAR;
        CHECK_OK(query(call.options, call.inputs[0]->shape, call.inputs[1]->shape, &y));
        CHECK(y.rank == call.outputs[0]->shape.rank && memcmp(y.dims, call.outputs[0]->shape.dims, sizeof y.dims) == 0);
    }
}

Test(convolution, bad_input_is_refused_with_its_values)
{
    const tensor_shape x = SHAPE(1, 6, 5, 5), w = SHAPE(4, 6, 3, 3);
    tensor_shape y;
    dnnb_convolution_options o = defaults;
    CHECK_REFUSED(query(&o, SHAPE(6, 5), SHAPE(4, 6), &y), DNNB_BAD_SHAPE, "x is [6, 5]");
    CHECK_REFUSED(query(&o, x, SHAPE(4, 6, 3), &y), DNNB_BAD_SHAPE, "ranks differ");
    CHECK_REFUSED(query(&o, x, SHAPE(4, 5, 3, 3), &y), DNNB_BAD_SHAPE, "[1, 6, 5, 5]", "[4, 5, 3, 3]");
    CHECK_REFUSED(query(&o, x, SHAPE(4, 6, 3, 0), &y), DNNB_BAD_SHAPE, "no taps");
    o.groups = 4;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_BAD_SHAPE, "options.groups is 4", "6 channels of x");
    o = defaults;
    o.dilation[1] = 4;
    o.padding_before[1] = 1;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_BAD_SHAPE, "dimension 1", "spans 9", "only 6");
    o.dilation[1] = INT64_C(1) << 60;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_TOO_LARGE, "3 taps", "1152921504606846976");
    o = defaults;
    o.padding_after[0] = o.padding_after[1] = INT64_C(1) << 40;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_TOO_LARGE, "1099511627779");
    o.stride[0] = 0;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_BAD_ARGUMENT, "options.stride[0] is 0");
    o = defaults;
    o.output_padding[0] = 1;
    CHECK_REFUSED(query(&o, x, w, &y), DNNB_BAD_ARGUMENT, "options.transposed is 0");
    o.transposed = 1;
    CHECK_REFUSED(query(&o, SHAPE(1, 4, 5, 5), w, &y), DNNB_BAD_ARGUMENT, "options.output_padding[0] is 1");

    const tensor *image = tensor_new("x", DNNB_F32, SHAPE(1, 1, 3), PACKED),
                 *one = tensor_new("w", DNNB_F32, SHAPE(1, 1, 1), PACKED);
    const tensor *bytes = tensor_new("bytes", DNNB_S8, SHAPE(1, 1, 3), PACKED);
    const dnnb_input none = DNNB_NO_INPUT;
    const dnnb_output skip = DNNB_NO_OUTPUT;
    CHECK_REFUSED(dnnb_convolution_forward(NULL, NULL, input_of(image), input_of(image), none, output_of(image), skip),
                  DNNB_BAD_LAYOUT, "overlaps");
    CHECK_REFUSED(dnnb_convolution_forward(NULL, NULL, input_of(bytes), input_of(one), none, output_of(image), skip),
                  DNNB_BAD_TYPE, "x is s8");
    CHECK_REFUSED(dnnb_convolution_forward(NULL, NULL, input_of(one), input_of(one), none, output_of(image), skip),
                  DNNB_BAD_SHAPE, "y is [1, 1, 3]", "[1, 1, 1]");
    o = defaults;
    o.activation = DNNB_ACTIVATION_RELU;
    CHECK_REFUSED(dnnb_convolution_backward(NULL, &o, input_of(image), input_of(one), none, input_of(image), skip,
                                            output_of(one), skip),
                  DNNB_BAD_ARGUMENT, "z.desc is NULL");
    scratch_release();
}
