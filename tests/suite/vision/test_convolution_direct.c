/* The direct method's forms, on the layouts and types that it has special code for. */
#include "operations/convolution.h"
#include "suite.h"

static const int TEAMS[] = {1, 3, 7, 64};

/* Whole numbers, so that one lost term shows. */
static tensor *whole(const char *name, dnnb_dtype type, tensor_shape shape, int layout)
{
    return tensor_fill_whole(tensor_new(name, type, shape, layout), -2, 2);
}

/* The kernel is that of a team of one, on channels-first f32, with any instruction set. */
static const struct {
    cube_layer layer;
    int pass;
    const char *kernel;
} FORMS[] = {
    {{2, 3, 1, 40, 80, 5, 3, 1, 1, 1}, FORWARD, "direct_channels"},  /* edges and corners, and a ragged panel */
    {{2, 2, 1, 131, 32, 4, 3, 1, 1, 1}, FORWARD, "direct_channels"}, /* several chunks, and an odd channel */
    {{2, 1, 1, 32, 8, 20, 7, 1, 1, 0}, DATA, "direct_channels"},     /* scattered sums */
    {{2, 2, 1, 32, 48, 11, 3, 2, 1, 1}, DATA, "direct_channels"},    /* phases */
    {{2, 2, 1, 32, 16, 21, 1, 2, 1, 0}, DATA, "direct_channels"},    /* phases without taps */
    {{2, 1, 2, 12, 20, 47, 3, 1, 1, 1}, FORWARD, "direct"},          /* groups that share cache lines */
    {{2, 2, 15, 7, 12, 24, 1, 3, 1, 0}, FORWARD, "direct"}, /* groups that the depthwise method would transpose */
    {{2, 2, 1, 1, 6, 70, 5, 1, 1, 2}, FORWARD, "direct_pixels"},
    {{1, 1, 1, 150, 1, 700, 3, 1, 200, 200}, FORWARD, "direct_pixels"}, /* several chunks */
    {{2, 1, 1, 3, 1, 97, 7, 2, 1, 3}, FORWARD, "direct_pixels"},        /* a copy for each phase of the stride */
    {{2, 1, 1, 1, 24, 80, 4, 2, 1, 1}, DATA, "direct_pixels"},
    {{3, 3, 1, 1, 2, 17, 3, 1, 1, 1}, WEIGHTS, "direct_pixels"},
    {{2, 1, 1, 20, 1, 45, 3, 1, 1, 1}, WEIGHTS, "direct"},           /* x and dy exchanged, and an odd row to pair */
    {{2, 5, 1, 48, 32, 7, 3, 1, 1, 1}, WEIGHTS, "direct_channels"},  /* each tap apart */
    {{2, 1, 2, 3, 32, 61, 3, 2, 1, 1}, WEIGHTS, "direct_channels"}}; /* padding multiplied */

Test(convolution, each_form_of_the_direct_method_is_right_on_teams_of_any_size)
{
    for (trial t = trials(COUNT(FORMS)); trial_next(&t);)
        for (int variant = 0; variant < 4; variant++) {
            const int i = (int)(t.seed % COUNT(FORMS));
            const backward_tensors tensors = cube_tensors(FORMS[i].layer, variant / 2 ? DNNB_BF16 : DNNB_F32,
                                                          variant % 2 ? CHANNELS_INNERMOST : PACKED);
            const test_call call = pass_call(FORMS[i].pass, cube_options(FORMS[i].layer), tensors);
            dnnb_stream *alone = stream_new(DNNB_ROUTE_OWN, 1);
            check_call(&call, alone);
            if (variant == 0)
                check_method(alone, FORMS[i].kernel);
            check_call(&call, stream_new(DNNB_ROUTE_OWN, TEAMS[1 + (i + variant) % 3]));
        }
}

/* The staged samples are a window apart, and so are the result's, but it has its channels between them. */
Test(convolution, samples_of_one_pixel_keep_to_their_own_channels)
{
    for (trial t = trials(4); trial_next(&t);)
        for (int64_t in = 1; in <= 16; in++) {
            const int64_t taps = 2 + (int64_t)t.seed % 4;
            const cube_layer layer = {1, 2, 1, in, taps, taps, taps, 1, 1, 0};
            const test_call call = pass_call(FORWARD, cube_options(layer), cube_tensors(layer, DNNB_F32, PACKED));
            check_call(&call, stream_new(DNNB_ROUTE_OWN, 1));
        }
}

static int64_t random_channels(void)
{
    return one_in(3) ? random_int(1, 4) : one_in(2) ? 8 * random_int(1, 10) : random_log_int(5, 90);
}

static cube_layer random_layer(void)
{
    for (;;) {
        cube_layer l = {.space = (int)random_int(1, 3), .batch = random_log_int(1, 7), .groups = one_in(5) ? 3 : 1};
        l.in = random_channels();
        l.out = random_channels();
        l.taps = random_int(1, 5);
        l.stride = ONE_OF(int64_t, 1, 1, 1, 2, 2, 3, 4);
        l.dilation = ONE_OF(int64_t, 1, 1, 1, 2, 9);
        const int64_t span = (l.taps - 1) * l.dilation + 1;
        l.padding = ONE_OF(int64_t, 0, span / 2, span / 2, span);
        l.size = random_log_int(1, l.space == 1 ? 3000 : l.space == 2 ? 70 : 14);
        const double outputs = (double)(l.size + 2 * l.padding - span + l.stride) / (double)l.stride;
        const double terms = (double)(l.in * l.out) * pow(outputs * (double)l.taps, l.space);
        const double elements = (double)l.in * pow((double)l.size, l.space) + (double)l.out * pow(outputs, l.space);
        if (outputs >= 1 && (double)(l.batch * l.groups) * (terms + 30 * elements) < 2e6)
            return l;
    }
}

/* The operation's own random calls mix their types and layouts, so they seldom make words of bf16 or borrow a tensor.
 */
Test(convolution, the_direct_method_is_right_on_plain_tensors_of_one_type)
{
    int direct = 0, calls = 0;
    for (trial t = trials(150); trial_next(&t);) {
        const cube_layer l = random_layer();
        const dnnb_dtype type = ONE_OF(dnnb_dtype, DNNB_F32, DNNB_BF16, DNNB_BF16);
        const int layout = one_in(2) ? CHANNELS_INNERMOST : PACKED;
        const backward_tensors of = cube_tensors(l, type, layout);
        dnnb_convolution_options options = cube_options(l), fused = options;
        options.beta_dx = options.beta_dw = fused.beta = one_in(4);
        fused.activation = one_in(4) ? DNNB_ACTIVATION_RELU : DNNB_ACTIVATION_NONE;
        fused.transposed = one_in(3) && (l.size + 2 * l.padding - (l.taps - 1) * l.dilation - 1) % l.stride == 0;
        tensor *in = fused.transposed ? of.dy : of.x, *out = tensor_clone(fused.transposed ? of.x : of.dy);
        tensor *bias = whole("bias", type, SHAPE(out->shape.dims[1]), PACKED);
        const test_call passes[] = {
            convolution_forward_call(fused, in, of.w, bias, out, one_in(4) ? tensor_clone(out) : NULL),
            pass_call(DATA, options, of), pass_call(WEIGHTS, options, of)};
        dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, TEAMS[t.seed % COUNT(TEAMS)]);
        CHECK_OK(dnnb_stream_set_math(stream, one_in(4) ? DNNB_MATH_BF16 : DNNB_MATH_DEFAULT));
        for (int pass = 0; pass < PASSES; pass++, calls++) {
            check_call(&passes[pass], stream);
            direct += strstr(dnnb_stream_last_kernel(stream), "direct") != NULL;
        }
    }
    CHECK(calls < 100 || 2 * direct > calls);
}

/* Dot products, an exchanged x and dy, and half a word of bf16 all multiply x with zeros. */
Test(convolution, an_infinity_in_x_reaches_only_the_weights_that_meet_it)
{
    static const cube_layer layers[] = {
        {2, 2, 1, 1, 2, 40, 3, 1, 1, 0}, {2, 1, 1, 32, 3, 12, 3, 1, 1, 0}, {2, 1, 1, 8, 32, 47, 3, 1, 1, 1}};
    for (trial t = trials(4 * COUNT(layers)); trial_next(&t);) {
        const cube_layer l = layers[t.seed / 4 % COUNT(layers)];
        for (int is_finite = 0; is_finite <= 1; is_finite++) {
            const backward_tensors of =
                cube_tensors(l, t.seed % 2 ? DNNB_BF16 : DNNB_F32, t.seed / 2 % 2 ? CHANNELS_INNERMOST : PACKED);
            tensor_set(of.x, of.x->count - 1, is_finite ? 1 : INFINITY);
            const test_call call = pass_call(WEIGHTS, cube_options(l), of);
            dnnb_stream *stream = stream_new(DNNB_ROUTE_OWN, 1);
            check_call(&call, stream);
            if (is_finite)
                check_method(stream, "direct");
        }
    }
}
