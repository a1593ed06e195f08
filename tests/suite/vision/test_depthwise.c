/* The depthwise method, on tensors of one type and layout, which it reads and writes where they lie. */
#include "operations/convolution.h"
#include "suite.h"

typedef struct {
    int64_t groups, in, out;
} grouping;

/* Whole and partial vectors of groups, several blocks of them, squares, multipliers, and groups that are neither. */
static const grouping GROUPINGS[] = {{3, 1, 1},  {16, 1, 1}, {37, 1, 1},   {258, 1, 1}, {9, 2, 2},
                                     {8, 4, 4},  {8, 8, 8},  {16, 16, 16}, {2, 1, 3},   {19, 1, 2},
                                     {3, 1, 40}, {9, 2, 6},  {8, 4, 20},   {6, 3, 3},   {5, 4, 1}};

static tensor *noise(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_uniform(tensor_new(name, type, shape, layout), -1, 1);
}

/* Adds a dimension of space to x and w. */
static void draw_dimension(dnnb_convolution_options *options, int64_t most, tensor_shape *x, tensor_shape *w)
{
    const int i = x->rank - 2;
    const int64_t taps = random_log_int(1, most / 3 + 2);
    options->stride[i] = ONE_OF(int64_t, 1, 1, 1, 2, 2, 3);
    options->dilation[i] = ONE_OF(int64_t, 1, 1, 1, 2, 3);
    const int64_t span = (taps - 1) * options->dilation[i] + 1;
    options->padding_before[i] = random_int(0, span);
    options->padding_after[i] = random_int(0, span);
    const int64_t least = span - options->padding_before[i] - options->padding_after[i];
    *x = shape_append(*x, (least > 1 ? least : 1) + random_int(0, most));
    *w = shape_append(*w, taps);
}

/* A pass that the depthwise method would have to transpose may go to the direct one. This returns how many did. */
static int check_passes(dnnb_stream *stream, dnnb_convolution_options options, backward_tensors of)
{
    int by_direct = 0;
    tensor *bias = one_in(2) ? noise("bias", of.x->type, SHAPE(of.dy->shape.dims[1]), PACKED) : NULL;
    for (int pass = 0; pass < PASSES; pass++) {
        const test_call call = pass == FORWARD
                                   ? convolution_forward_call(options, of.x, of.w, bias, tensor_clone(of.dy), NULL)
                                   : pass_call(pass, options, of);
        check_call(&call, stream);
        if (strstr(dnnb_stream_last_kernel(stream), "direct"))
            by_direct++;
        else
            check_method(stream, "depthwise");
    }
    return by_direct;
}

/* An infinity in each factor shows whether it is multiplied by padding, or by what lies past the end of a tile. */
Test(depthwise, every_kind_of_group_with_any_window_and_infinities)
{
    enum { TRIALS = 10 * COUNT(GROUPINGS) };
    int by_direct = 0;
    for (trial t = trials(TRIALS); trial_next(&t);) {
        const grouping g = GROUPINGS[t.seed % COUNT(GROUPINGS)];
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_F32, DNNB_BF16, DNNB_BF16, DNNB_F16, DNNB_F64);
        const int layout = one_in(4) ? PACKED : CHANNELS_INNERMOST, space = (int)random_int(1, 3);
        const int longest = (int)random_int(0, space - 1);
        dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
        options.groups = g.groups;
        tensor_shape x = SHAPE(random_int(1, 2), g.groups * g.in), w = SHAPE(g.groups * g.out, g.in);
        for (int i = 0; i < space; i++)
            draw_dimension(&options, i != longest ? 1 : g.in * g.out > 32 ? 12 : 36, &x, &w);
        const backward_tensors of = {.x = noise("x", type, x, layout),
                                     .w = noise("w", type, w, layout),
                                     .dy = noise("dy", type, convolved_shape(&options, x, w), layout)};
        tensor *const factors[] = {of.x, of.w, of.dy};
        for (int i = 0; i < 3 * COUNT(factors); i++)
            if (one_in(3))
                tensor_set(factors[i / 3], random_int(0, factors[i / 3]->count - 1), INFINITY);
        by_direct += check_passes(stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 1, 3, 7, 64)), options, of);
    }
    CHECK(by_direct < TRIALS * PASSES / 4);
}

/* Long enough for a team, which cuts the groups into blocks and the weights' sums into parts. 512 channels put a
   square's inputs into the same sets of the cache. */
Test(depthwise, teams_of_any_size_share_the_groups_and_the_pixels)
{
    static const grouping groupings[] = {{1031, 1, 1}, {128, 4, 4}, {130, 1, 6}, {20, 1, 1}};
    for (trial t = trials(4 * COUNT(groupings)); trial_next(&t);) {
        const grouping g = groupings[t.seed / 4 % COUNT(groupings)];
        const dnnb_dtype type = t.seed % 2 ? DNNB_F32 : DNNB_BF16;
        const int layout = t.seed / 2 % 2 ? PACKED : CHANNELS_INNERMOST;
        dnnb_convolution_options options = DNNB_CONVOLUTION_OPTIONS_INIT;
        options.groups = g.groups;
        options.padding_before[0] = 4;
        options.beta_dw = one_in(2);
        const tensor_shape x = SHAPE(2, g.groups * g.in, 40000 / (g.groups * g.out)),
                           w = SHAPE(g.groups * g.out, g.in, 7);
        const int by_direct =
            check_passes(stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 3, 4, 7, 64)), options,
                         (backward_tensors){.x = noise("x", type, x, layout),
                                            .w = noise("w", type, w, layout),
                                            .dy = noise("dy", type, convolved_shape(&options, x, w), layout)});
        CHECK(by_direct == 0 || layout == PACKED || g.out != g.in);
    }
}

Test(depthwise, thin_groups_with_vectors_of_outputs_go_to_the_direct_method)
{
    for (trial t = trials(2); trial_next(&t);) {
        const dnnb_dtype type = t.seed % 2 ? DNNB_F32 : DNNB_BF16;
        const cube_layer layer = {2, 1, 16, 4, 64, 14, 3, 1, 1, 0};
        const test_call call = pass_call(FORWARD, cube_options(layer), cube_tensors(layer, type, CHANNELS_INNERMOST));
        dnnb_stream *alone = stream_new(DNNB_ROUTE_OWN, 1);
        check_call(&call, alone);
        check_method(alone, "direct");
    }
}

/* A window of one tap has a loop of its own. Its last vector overlaps the one before, and padding is not for it. */
Test(depthwise, a_single_tap_scales_each_channel_on_any_team)
{
    for (trial t = trials(24); trial_next(&t);) {
        const cube_layer l = {.space = 2,
                              .batch = 2,
                              .groups = ONE_OF(int64_t, 16, 17, 62, 130),
                              .in = 1,
                              .out = 1,
                              .size = random_int(1, 24),
                              .taps = 1,
                              .stride = random_int(1, 3),
                              .dilation = 1,
                              .padding = one_in(4)};
        const backward_tensors of = cube_tensors(l, all_types[t.seed % FLOAT_TYPE_COUNT], CHANNELS_INNERMOST);
        CHECK_EQ(check_passes(stream_new(DNNB_ROUTE_OWN, ONE_OF(int, 3, 7, 64)), cube_options(l), of), 0);
    }
}
