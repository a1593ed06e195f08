#include "operations/pooling.h"
#include "suite.h"

static dnnb_pooling_options options_for(dnnb_pooling_mode mode, int64_t window, int64_t stride, int64_t padding)
{
    dnnb_pooling_options options = DNNB_POOLING_OPTIONS_INIT;
    options.mode = (int32_t)mode;
    for (int i = 0; i < DNNB_MAX_SPATIAL_RANK; i++) {
        options.window[i] = window;
        options.stride[i] = stride;
        options.padding_before[i] = options.padding_after[i] = padding;
    }
    return options;
}

Test(pooling, forward_matches_the_reference)
{
    check_operation("dnnb_pooling_forward", SMALL_CALL, 500);
    check_operation("dnnb_pooling_forward", LARGE_CALL, 32);
}

Test(pooling, backward_matches_the_reference)
{
    check_operation("dnnb_pooling_backward", SMALL_CALL, 500);
    check_operation("dnnb_pooling_backward", LARGE_CALL, 32);
}

/* oneDNN gives 1 and the lowest finite number for the first two. */
Test(pooling, a_maximum_keeps_nan_and_minus_infinity_and_takes_the_first_of_a_tie)
{
    const dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, 2, 0, 0);
    for (trial t = each_route(); trial_next(&t);)
        for (int type = 0; type < FLOAT_TYPE_COUNT; type++) {
            const tensor *x =
                tensor_of("x", all_types[type], SHAPE(1, 1, 6), VALUES(1, NAN, -INFINITY, -INFINITY, 5, 5));
            const tensor *y = tensor_new("y", x->type, SHAPE(1, 1, 3), PACKED);
            const tensor *indices = tensor_new("indices", DNNB_S64, y->shape, PACKED);
            CHECK_OK(dnnb_pooling_forward(t.stream, &options, input_of(x), output_of(y), output_of(indices)));
            CHECK(ran_kernel(t.stream, "pooling"));
            check_values(y, 0, VALUES(NAN, -INFINITY, 5));
            check_values(indices, 0, VALUES(1, 2, 4));
        }
}

Test(pooling, adaptive_windows_may_be_uneven_and_the_defaults_are_global)
{
    dnnb_pooling_options options = options_for(DNNB_POOLING_AVERAGE, 0, 0, 0);
    options.output_size[0] = 3;
    const tensor *x = tensor_fill_counting(tensor_new("x", DNNB_F32, SHAPE(1, 1, 5), PACKED), 1);
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 3), PACKED),
                 *one = tensor_new("y", DNNB_F32, SHAPE(1, 1, 1), PACKED);
    CHECK_OK(dnnb_pooling_forward(NULL, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
    check_values(y, 0, VALUES(1.5, 3, 4.5));
    CHECK_OK(dnnb_pooling_forward(NULL, NULL, input_of(x), output_of(one), DNNB_NO_OUTPUT));
    check_values(one, 0, VALUES(5));
    scratch_release();
}

Test(pooling, the_padding_counts_only_if_asked_and_what_ceil_mode_adds_never_does)
{
    dnnb_pooling_options options = options_for(DNNB_POOLING_AVERAGE, 3, 2, 1);
    options.ceil_mode = 1;
    const tensor *x = tensor_of("x", DNNB_F32, SHAPE(1, 1, 4), VALUES(6, 12, 18, 24));
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 3), PACKED);
    CHECK_OK(dnnb_pooling_forward(NULL, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
    check_values(y, 0, VALUES(6, 18, 12));
    options.count_padding = 0;
    CHECK_OK(dnnb_pooling_forward(NULL, &options, input_of(x), output_of(y), DNNB_NO_OUTPUT));
    check_values(y, 0, VALUES(9, 18, 24));
    scratch_release();
}

/* f32 cannot hold the last position. The rows share their memory, and x is larger for a later column. */
Test(pooling, indices_are_exact_beyond_two_to_the_24)
{
    enum { ROWS = 4097, COLUMNS = 4097 };
    dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, 2, ROWS - 2, 0);
    const tensor *row = tensor_fill_counting(tensor_new("row", DNNB_F32, SHAPE(COLUMNS), PACKED), 0);
    const dnnb_input x = dnnb_in(desc_new(DNNB_F32, SHAPE(1, 1, ROWS, COLUMNS), INTS(0, 0, 0, 1)), row->data);
    const tensor *y = tensor_new("y", DNNB_F32, SHAPE(1, 1, 2, 2), PACKED),
                 *indices = tensor_new("indices", DNNB_S32, y->shape, PACKED);
    CHECK_OK(dnnb_pooling_forward(NULL, &options, x, output_of(y), output_of(indices)));
    check_values(indices, 0, VALUES(1, COLUMNS - 1, (ROWS - 2) * COLUMNS + 1, (ROWS - 1) * COLUMNS - 1));
    options.window[0] = 1;
    options.stride[0] = ROWS - 1;
    CHECK_OK(dnnb_pooling_forward(NULL, &options, x, output_of(y), output_of(indices)));
    check_values(indices, 0, VALUES(1, COLUMNS - 1, (ROWS - 1) * COLUMNS + 1, ROWS * COLUMNS - 1));
    scratch_release();
}

Test(pooling, large_windows_and_long_rows_on_teams_of_any_size)
{
    static const struct {
        int64_t channels, size, window, stride, outputs;
    } cases[] = {{3, 50001, 3, 2, 0},
                 {2, 60001, 20000, 15000, 0},
                 {5, 40009, 0, 0, 7},
                 {3, 70001, 0, 0, 1},
                 {20001, 5, 2, 1, 0}};
    for (trial t = trials(4 * COUNT(cases)); trial_next(&t);) {
        const int i = (int)(t.seed / 4 % COUNT(cases));
        dnnb_pooling_options options =
            options_for(t.seed % 2 ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE, cases[i].window, cases[i].stride, 0);
        options.output_size[0] = cases[i].outputs ? cases[i].outputs : 1;
        const int layout = t.seed / 2 % 2 ? CHANNELS_INNERMOST : PACKED;
        tensor *x =
            tensor_fill_uniform(tensor_new("x", DNNB_F32, SHAPE(1, cases[i].channels, cases[i].size), layout), 0, 1);
        tensor *y = tensor_fill_uniform(tensor_new("y", DNNB_F32, pooled_shape(&options, x->shape), layout), 0, 1);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const test_call backward = pooling_backward_call(options, x, NULL, tensor_clone(y), tensor_clone(x));
        check_call(&backward, stream);
        const test_call forward = pooling_forward_call(options, x, y, NULL);
        check_call(&forward, stream);
    }
}

/* Walking each of these windows would take 2^37 steps or more. Every index is the middle of x, which all windows hold.
 */
Test(pooling, a_maximums_gradient_costs_the_same_for_any_window)
{
    static const int64_t windows[] = {1 << 19, 1 << 10, 1 << 7}, outputs[] = {1 << 18, 1 << 9, 1 << 6};
    static const float one = 1;
    for (int i = 0; i < 2 * COUNT(windows); i++) {
        const int space = i / 2 + 1;
        const dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, windows[space - 1], 1, 0);
        tensor_shape x = SHAPE(1, 1 + i % 2), y = x;
        int64_t middle = 0, strides[DNNB_MAX_RANK] = {0, 1}, elements = x.dims[1];
        for (int axis = 0; axis < space; axis++) {
            x = shape_append(x, windows[space - 1] + outputs[space - 1] - 1);
            y = shape_append(y, outputs[space - 1]);
            middle = middle * x.dims[2] + x.dims[2] / 2;
            strides[1 + space - axis] = elements;
            elements *= x.dims[2];
        }
        float *dx = SCRATCH(float, elements);
        const int64_t still[DNNB_MAX_RANK] = {0};
        const dnnb_desc *channels_last = desc_new(DNNB_F32, x, strides);
        CHECK_OK(dnnb_pooling_backward(stream_new(DNNB_ROUTE_AUTO, 3), &options, dnnb_in(channels_last, NULL),
                                       dnnb_in(desc_new(DNNB_S64, y, still), &middle),
                                       dnnb_in(desc_new(DNNB_F32, y, still), &one), dnnb_out(channels_last, dx)));
        CHECK(dx[middle * x.dims[1]] == 1 << 18 && dx[0] == 0);
        scratch_release();
    }
}

/* One channel is scattered, and 64 are walked. With a dilation, index 1 is between two taps. Index 4 is past the row's
   last, and 15 below all. */
Test(pooling, an_index_outside_its_window_gets_no_gradient)
{
    dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, 2, 9, 0);
    for (int i = 0; i < 4; i++)
        for (int64_t index = -1; index < 20; index++) {
            const int64_t channels = i % 2 ? 64 : 1, apart = options.dilation[1] = 1 + i / 2;
            const tensor *dx = tensor_new("dx", DNNB_F32, SHAPE(1, channels, 4, 5), CHANNELS_INNERMOST);
            const tensor *dy = tensor_fill(tensor_new("dy", DNNB_F32, SHAPE(1, channels, 1, 1), PACKED), 3);
            const tensor *indices = tensor_fill(tensor_new("indices", DNNB_S32, dy->shape, PACKED), (double)index);
            dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, 1);
            CHECK_OK(dnnb_pooling_backward(stream, &options, dnnb_in(dx->desc, NULL), input_of(indices), input_of(dy),
                                           output_of(dx)));
            CHECK(ran_kernel(stream, channels == 1 ? "pooling_scatter" : "pooling_backward"));
            const bool is_tap = index == 0 || index == apart || index == 5 || index == 5 + apart;
            for (int64_t at = 0; at < dx->count; at++)
                CHECK(tensor_get(dx, at) == (is_tap && at % 20 == index ? 3 : 0));
            scratch_release();
        }
}

/* The first image is nearly the largest whose rows are found by a product with the reciprocal of its width. */
Test(pooling, an_index_at_either_end_of_a_row_stays_in_that_row)
{
    static const float one = 1;
    for (int64_t side = 1447; side < 3000; side += 1500) {
        dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, 1, 0, 0);
        options.window[1] = side;
        int32_t *indices = SCRATCH(int32_t, side);
        for (int64_t row = 0; row < side; row++)
            indices[row] = (int32_t)(row * side + row % 2 * (side - 1));
        float *dx = SCRATCH(float, side *side);
        const dnnb_desc *of_x = desc_new(DNNB_F32, SHAPE(1, 1, side, side), NULL);
        const tensor_shape y = SHAPE(1, 1, side, 1);
        CHECK_OK(dnnb_pooling_backward(NULL, &options, dnnb_in(of_x, NULL),
                                       dnnb_in(desc_new(DNNB_S32, y, NULL), indices),
                                       dnnb_in(desc_new(DNNB_F32, y, INTS(0, 0, 0, 0)), &one), dnnb_out(of_x, dx)));
        for (int64_t row = 0; row < side; row++)
            CHECK(dx[indices[row]] == 1);
        scratch_release();
    }
}

/* A square image. Without a window, it is pooled down to so many outputs. */
typedef struct {
    int layout;
    int64_t batch, channels, size, window, stride, outputs;
    const char *forward, *of_maximum, *of_average;
} method_case;

#define WALKS "pooling_backward"
#define SCATTERS "pooling_scatter"

static const method_case METHOD_CASES[] = {
    {CHANNELS_INNERMOST, 1, 117, 17, 2, 2, 1, "pooling", WALKS, WALKS},    /* overwrites dx */
    {CHANNELS_INNERMOST, 1, 112, 16, 2, 3, 1, "pooling", WALKS, WALKS},    /* with gaps */
    {CHANNELS_INNERMOST, 1, 80, 19, 2, 1, 1, "pooling", WALKS, WALKS},     /* adds to dx */
    {CHANNELS_INNERMOST, 1, 21, 25, 7, 1, 1, "pooling", SCATTERS, WALKS},  /* in two steps */
    {CHANNELS_INNERMOST, 1, 120, 19, 0, 0, 3, "pooling", SCATTERS, WALKS}, /* few gradients, which may meet */
    {CHANNELS_INNERMOST, 1, 9, 70, 0, 0, 2, "pooling", SCATTERS, WALKS},   /* long sums */
    {CHANNELS_INNERMOST, 7, 3, 30, 3, 2, 1, "pooling", SCATTERS, WALKS},   /* samples fill the vectors */
    {PACKED, 2, 90, 9, 3, 2, 1, "pooling", SCATTERS, WALKS},               /* several planes in a line */
    {PACKED, 1, 1, 150, 2, 5, 1, "pooling", SCATTERS, SCATTERS},           /* several lines in a plane */
    {PACKED, 2, 3, 71, 0, 0, 3, "pooling_wide", SCATTERS, SCATTERS},
    {PACKED, 2, 3, 71, 13, 15, 1, "pooling_wide", SCATTERS, SCATTERS}};

/* Tensors of one type and layout are used where they lie. Whole numbers give ties. */
Test(pooling, each_method_keeps_nan_and_ties_on_teams_of_any_size)
{
    for (trial t = trials(6 * COUNT(METHOD_CASES)); trial_next(&t);) {
        const method_case c = METHOD_CASES[t.seed / 6 % COUNT(METHOD_CASES)];
        const bool is_max = t.seed % 2;
        const dnnb_dtype type = t.seed % 6 < 2 ? DNNB_F32 : t.seed % 6 < 4 ? DNNB_BF16 : DNNB_F16;
        dnnb_pooling_options options =
            options_for(is_max ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE, c.window, c.stride, c.window / 3);
        options.output_size[0] = options.output_size[1] = c.outputs;
        options.count_padding = one_in(2);
        tensor *x =
            tensor_fill_whole(tensor_new("x", type, SHAPE(c.batch, c.channels, c.size, c.size), c.layout), -99, 99);
        for (int i = 0; i < 12; i++)
            tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, NAN, INFINITY, -INFINITY));
        tensor *y = tensor_fill_uniform(tensor_new("y", type, pooled_shape(&options, x->shape), c.layout), -1, 1);
        tensor *indices = is_max ? tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, y->shape, c.layout) : NULL;
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const test_call backward = pooling_backward_call(options, x, indices, tensor_clone(y), tensor_clone(x));
        check_call(&backward, stream);
        CHECK(ran_kernel(stream, is_max ? c.of_maximum : c.of_average));
        const test_call forward =
            pooling_forward_call(options, x, y, indices ? tensor_fill(tensor_clone(indices), -7) : NULL);
        check_call(&forward, stream);
        CHECK(ran_kernel(stream, c.forward));
    }
}

/* Long rows in one to three dimensions, which a large team cuts. Whole numbers give ties. */
Test(pooling, neighbouring_windows_fill_vectors_along_long_rows)
{
    for (trial t = trials(48); trial_next(&t);) {
        const bool is_max = t.seed % 2, is_one_plane = t.seed / 2 % 2;
        const int width = (int)(t.seed / 16 % 3);
        dnnb_pooling_options options = options_for(is_max ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE, 2, 2, 1);
        options.window[0] = width == 2 ? 1 : 2; /* some of which are empty; larger ones would take two steps */
        options.window[width] = random_int(2, 5);
        options.stride[width] = 1 + t.seed / 4 % 4;
        options.dilation[width] = random_int(1, 2);
        options.padding_before[width] = random_int(0, 2);
        options.padding_after[width] = random_int(0, 2);
        options.ceil_mode = one_in(2);
        options.count_padding = one_in(2);
        const int64_t channels = is_one_plane ? 1 : 9, size = random_int(110, 300) * options.stride[width];
        const tensor_shape shapes[] = {SHAPE(1, channels, 4 * size), SHAPE(1, channels, 4, size),
                                       SHAPE(1, channels, 2, 2, size)};
        const dnnb_dtype type = one_in(4) ? DNNB_F64 : DNNB_F32;
        tensor *x = tensor_fill_whole(tensor_new("x", type, shapes[width], PACKED), -9, 9);
        for (int i = 0; i < 30; i++)
            tensor_set(x, random_int(0, x->count - 1), ONE_OF(double, NAN, INFINITY, -INFINITY));
        tensor *y = tensor_fill_uniform(tensor_new("y", type, pooled_shape(&options, x->shape), PACKED), -1, 1);
        tensor *indices = is_max ? tensor_new("indices", one_in(2) ? DNNB_S32 : DNNB_S64, y->shape, PACKED) : NULL;
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const test_call backward = pooling_backward_call(options, x, indices, tensor_clone(y), tensor_clone(x));
        check_call(&backward, stream);
        CHECK(ran_kernel(stream, is_max || is_one_plane ? SCATTERS : WALKS));
        const test_call forward =
            pooling_forward_call(options, x, y, indices && !one_in(3) ? tensor_fill(tensor_clone(indices), -7) : NULL);
        check_call(&forward, stream);
        CHECK(ran_kernel(stream, "pooling_rows"));
    }
}

/* Only a few channels are evenly spaced in both, so the lines run along the width. */
Test(pooling, a_maximum_has_its_gradient_where_dy_and_the_indices_lie_differently)
{
    for (trial t = trials(4); trial_next(&t);) {
        const dnnb_pooling_options options = options_for(DNNB_POOLING_MAX, 3, t.seed % 2 ? 2 : 3, 1);
        const dnnb_dtype type = t.seed / 2 % 2 ? DNNB_BF16 : DNNB_F32;
        tensor *x = tensor_fill_whole(tensor_new("x", type, SHAPE(9, 6, 5, 300), CHANNELS_INNERMOST), -99, 99);
        const tensor_shape shape = pooled_shape(&options, x->shape);
        tensor *dy = tensor_fill_uniform(tensor_new("dy", type, shape, CHANNELS_INNERMOST), -1, 1);
        dnnb_stream *stream = stream_new(DNNB_ROUTE_AUTO, ONE_OF(int, 3, 7, 64));
        const test_call backward =
            pooling_backward_call(options, x, tensor_new("indices", DNNB_S64, shape, PACKED), dy, tensor_clone(x));
        check_call(&backward, stream);
        CHECK(ran_kernel(stream, SCATTERS));
    }
}

typedef struct {
    dnnb_pooling_options options;
    tensor *x, *y;
} forward_pass;

static void run_forward(const void *context)
{
    const forward_pass *p = context;
    CHECK_OK(dnnb_pooling_forward(NULL, &p->options, input_of(p->x), output_of(p->y), DNNB_NO_OUTPUT));
}

Test(pooling, gradients_match_finite_differences)
{
    for (trial t = trials(4); trial_next(&t);) {
        const dnnb_pooling_mode mode = t.seed % 2 ? DNNB_POOLING_MAX : DNNB_POOLING_AVERAGE;
        forward_pass p = {.options = t.seed / 2 % 2 ? options_for(mode, 3, 2, 1) : options_for(mode, 0, 0, 0)};
        p.options.output_size[0] = p.options.window[0] ? 1 : 3;
        p.x = tensor_fill_uniform(tensor_new("x", DNNB_F64, SHAPE(2, 2, 5, 4), PERMUTED), -1, 1);
        p.y = tensor_fill_uniform(tensor_new("y", DNNB_F64, pooled_shape(&p.options, p.x->shape), PERMUTED), -1, 1);
        const tensor *dy = tensor_clone(p.y), *dx = tensor_clone(p.x);
        CHECK_OK(
            dnnb_pooling_backward(t.stream, &p.options, input_of(p.x), DNNB_NO_INPUT, input_of(dy), output_of(dx)));
        check_gradient(run_forward, &p, p.x, p.y, dy, dx);
    }
}

static dnnb_status query(dnnb_pooling_options options, tensor_shape x, tensor_shape *y)
{
    return dnnb_pooling_output_shape(&options, desc_new(DNNB_F32, x, NULL), &y->rank, y->dims);
}

Test(pooling, the_shape_query_agrees_with_the_calls)
{
    for (trial t = trials(100); trial_next(&t);) {
        const test_call call = call_draw(operation_named("dnnb_pooling_forward"), SMALL_CALL);
        tensor_shape y = SCALAR;
        CHECK_OK(query(*(const dnnb_pooling_options *)call.options, call.inputs[0]->shape, &y));
        CHECK(y.rank == call.outputs[0]->shape.rank && memcmp(y.dims, call.outputs[0]->shape.dims, sizeof y.dims) == 0);
    }
}

Test(pooling, bad_input_is_refused_with_its_values)
{
    const dnnb_pooling_mode max = DNNB_POOLING_MAX;
    tensor_shape shape;
    CHECK_REFUSED(query(options_for(max, 2, 0, 0), SHAPE(4, 4), &shape), DNNB_BAD_SHAPE, "x is [4, 4]");
    CHECK_REFUSED(query(options_for(max, 7, 1, 1), SHAPE(1, 1, 4), &shape), DNNB_BAD_SHAPE, "spans 7", "only 6");
    CHECK_REFUSED(query(options_for(max, -1, 1, 0), SHAPE(1, 1, 4), &shape), DNNB_BAD_ARGUMENT,
                  "options.window[0] is -1");
    CHECK_REFUSED(query(options_for(max, 0, 2, 0), SHAPE(1, 1, 4), &shape), DNNB_BAD_ARGUMENT, "adaptive");
    CHECK_REFUSED(query(options_for(max, 0, 0, 0), SHAPE(1, 1, 4, 0), &shape), DNNB_BAD_SHAPE,
                  "dimension 1 of space is empty");
    CHECK_REFUSED(query(options_for(max, 2, 1, INT64_C(1) << 60), SHAPE(1, 1, 4), &shape), DNNB_TOO_LARGE,
                  "4 padded by 1152921504606846976");

    const dnnb_pooling_options largest = options_for(max, 2, 0, 0),
                               average = options_for(DNNB_POOLING_AVERAGE, 2, 0, 0);
    const tensor *x = tensor_new("x", DNNB_F32, SHAPE(1, 2, 4), PACKED),
                 *y = tensor_new("y", DNNB_F32, SHAPE(1, 2, 2), PACKED);
    tensor *indices = tensor_new("indices", DNNB_S64, y->shape, PERMUTED);
    CHECK_REFUSED(dnnb_pooling_forward(NULL, &average, input_of(x), output_of(y), output_of(indices)),
                  DNNB_BAD_ARGUMENT, "only max pooling");
    CHECK_REFUSED(dnnb_pooling_forward(NULL, NULL, input_of(x), output_of(y), DNNB_NO_OUTPUT), DNNB_BAD_SHAPE,
                  "y is [1, 2, 2]", "[1, 2, 1]");
    const dnnb_input unread = dnnb_in(x->desc, NULL);
    tensor_assign(indices, VALUES(-1, 3, 4, -2));
    CHECK_REFUSED(dnnb_pooling_backward(NULL, &largest, unread, input_of(indices), input_of(y), output_of(x)),
                  DNNB_BAD_ARGUMENT, "element 2 of indices is 4", "from -1 to 3");
    tensor_set(indices, 2, 0);
    CHECK_REFUSED(dnnb_pooling_backward(NULL, &largest, unread, input_of(indices), input_of(y), output_of(x)),
                  DNNB_BAD_ARGUMENT, "element 3 of indices is -2");
    CHECK_REFUSED(dnnb_pooling_backward(NULL, &largest, unread, DNNB_NO_INPUT, input_of(y), output_of(x)),
                  DNNB_BAD_ARGUMENT, "x.data is NULL");
    scratch_release();
}
