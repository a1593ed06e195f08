/* Winograd's method on windows that it cuts into subwindows. Layers that really gain from that are too large for a
   reference, so the planner is told that transforms cost nothing. */
#include "kernels/microkernel.h"

#include "internal/pretence.h"
#include "operations/convolution.h"
#include "suite.h"

static const tensor_shape WINDOWS[] = {{2, {3, 3}},    {2, {4, 4}},    {2, {5, 5}},    {2, {7, 7}},
                                       {2, {3, 5}},    {2, {8, 3}},    {3, {3, 3, 3}}, {3, {2, 3, 5}},
                                       {3, {1, 5, 4}}, {3, {5, 5, 5}}, {3, {4, 3, 3}}};

typedef struct {
    dnnb_convolution_options options;
    tensor_shape x, w;
} layer;

/* Whole vectors of channels, whose subwindows stack up to a sum that is worth scaling. */
static int64_t channels_to_sum(tensor_shape window)
{
    const int64_t *last = &window.dims[window.rank - 2];
    const int64_t subwindows = (window.rank == 3 ? window.dims[0] : 1) * ceil_div(last[0], 3) * ceil_div(last[1], 3);
    return round_up(ceil_div(64, subwindows), 16);
}

/* The pass gives so many channels in a group. */
static layer draw_layer(tensor_shape window, int pass, int64_t channels)
{
    layer l = {.options = DNNB_CONVOLUTION_OPTIONS_INIT};
    dnnb_convolution_options *o = &l.options;
    o->transposed = one_in(3);
    o->groups = one_in(4) ? 2 : 1;
    o->beta = o->beta_dx = o->beta_dw = random_beta();
    const bool gives_wide = pass != WEIGHTS && (pass == DATA) != o->transposed;
    const int64_t stacked = channels_to_sum(window);
    const int64_t wide = gives_wide ? channels : stacked, narrow = gives_wide ? stacked : channels;
    l.w = SHAPE(o->groups * narrow, wide);
    l.x = SHAPE(window.rank == 2 && one_in(2) ? 2 : 1, o->groups * (o->transposed ? narrow : wide));
    for (int i = 0; i < window.rank; i++) {
        const bool is_depth = i < window.rank - 2;
        const int64_t taps = window.dims[i], outputs = is_depth ? random_int(2, 3) : 4 * random_int(2, 3) - one_in(2);
        o->dilation[i] = is_depth && taps < 4 ? random_int(1, 2) : 1;
        const int64_t reach = (taps - 1) * o->dilation[i];
        o->padding_before[i] = random_int(0, reach / 2);
        o->padding_after[i] = random_int(0, reach / 2);
        const int64_t growth = reach - o->padding_before[i] - o->padding_after[i];
        const int64_t of_narrow = gives_wide && !is_depth ? outputs - growth : outputs;
        l.x = shape_append(l.x, o->transposed ? of_narrow : of_narrow + growth);
        l.w = shape_append(l.w, taps);
    }
    return l;
}

static tensor *noise(const char *name, tensor_shape shape)
{
    const int layout = one_in(4) ? random_layout(OUTPUT_LAYOUTS) : one_in(2) ? CHANNELS_INNERMOST : PACKED;
    return tensor_fill_uniform(tensor_new(name, DNNB_F32, shape, layout), -1, 1);
}

static test_call draw_call(layer l, int pass)
{
    backward_tensors t = {.x = noise("x", l.x)};
    t.w = noise("w", l.w);
    t.dy = noise("dy", convolved_shape(&l.options, l.x, l.w));
    if (pass != FORWARD || one_in(2))
        return pass_call(pass, l.options, t);
    l.options.activation = DNNB_ACTIVATION_RELU;
    return convolution_forward_call(l.options, t.x, t.w, noise("bias", SHAPE(t.dy->shape.dims[1])), t.dy, NULL);
}

/* Each window and pass is drawn until Winograd's method takes it, as much padding can make another method cheaper. */
static void check_windows(dnnb_math math, const char *method, double most_error)
{
    enum { MAX_DRAWS = 20 };
    static const int teams[] = {1, 3, 7, 64};
    for (trial t = counted_trials(COUNT(WINDOWS) * PASSES, math); trial_next(&t);) {
        const int pass = (int)(t.seed % PASSES);
        pretend_caches(32 << 10, one_in(2) ? 64 << 10 : 1 << 20);
        bool ran = false;
        for (int draw = 0; !ran; draw++) {
            CHECK_THAT(draw < MAX_DRAWS, "%s never ran", method);
            const int64_t channels = math == DNNB_MATH_FAST ? random_int(64, 70) : random_int(16, 40);
            layer l = draw_layer(WINDOWS[t.seed / PASSES % COUNT(WINDOWS)], pass, channels);
            l.options.algorithm = math == DNNB_MATH_FAST ? DNNB_CONVOLUTION_AUTO : DNNB_CONVOLUTION_WINOGRAD;
            const test_call call = draw_call(l, pass);
            for (int i = 0; i < COUNT(teams); i++) {
                dnnb_stream *stream = stream_with(math, teams[i]);
                check_call(&call, stream);
                ran = ran_kernel(stream, method);
                const double error = relative_error(call.outputs[pass == WEIGHTS], call.expected[pass == WEIGHTS]);
                CHECK_THAT(error < most_error, "the error is %g on a team of %d", error, teams[i]);
            }
        }
    }
}

Test(winograd, subwindows_add_up_in_f32)
{
    pretend_that_only_multiplying_counts(NULL);
    check_windows(DNNB_MATH_DEFAULT, "convolution_winograd", 4e-6);
}

Test(winograd, subwindows_add_up_under_fast_math)
{
    const microkernel *scaled = dnnb_microkernel(OPERANDS_SCALED);
    pretend_that_only_multiplying_counts(scaled);
    check_windows(DNNB_MATH_FAST, scaled ? "convolution_winograd_scaled" : "convolution_winograd", 6e-4);
}
